"""Building and changing scenes."""

import copy
import math
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import lampion

SQUARE = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]], dtype=float)
TRIANGLES = [[0, 1, 2], [0, 2, 3]]
QUICK: lampion.Settings = {"size": (8, 8), "spp": 4, "depth": 1, "device": "cpu"}


def wall(**material: Any) -> lampion.Scene:
    """A square that exactly fills the picture."""
    scene = lampion.Scene()
    scene.add_material("wall", **material)
    scene.add_mesh(SQUARE, TRIANGLES, "wall", uvs=[[0, 1], [1, 1], [1, 0], [0, 0]])
    scene.set_camera(eye=(0, 0, 1), target=(0, 0, 0), fov=90)
    return scene


def test_a_diffuse_wall_reflects_a_sun_by_its_albedo() -> None:
    scene = wall(color=(0.2, 0.4, 0.8))
    scene.add_light(math.pi, direction=(0, 0, -2), name="sun")
    np.testing.assert_allclose(lampion.render(scene, **QUICK).image[4, 4], [0.2, 0.4, 0.8], rtol=1e-5)
    scene.set_intensity("sun", 2 * math.pi)
    np.testing.assert_allclose(lampion.render(scene, **QUICK).image[4, 4], [0.4, 0.8, 1.6], rtol=1e-5)


@pytest.mark.parametrize(("dtype", "white"), [(np.uint8, 255), (np.float64, 1)])
def test_a_texture_has_its_top_row_first(dtype: type, white: int) -> None:
    texture = np.zeros((8, 16, 3), dtype)
    texture[:4, :8, 0] = texture[4:, 8:, 2] = white
    image = lampion.render(wall(emission=2, color=0, emission_texture=texture), **QUICK).image
    np.testing.assert_allclose([image[1, 1], image[6, 6], image[1, 6]], [[2, 0, 0], [0, 0, 2], [0, 0, 0]], atol=0.01)


def test_transforms_place_copies_and_any_memory_layout_is_read() -> None:
    scene = lampion.Scene()
    places = np.tile(np.eye(4), (2, 1, 1))
    places[:, :3, 3] = [[5, 0, 0], [0, 0, -7]]
    positions = np.asfortranarray(SQUARE.astype(">f8"))
    scene.add_mesh(positions, np.array(TRIANGLES)[::-1], scene.add_material(emission=1), transforms=places)
    np.testing.assert_array_equal(scene.bounds, [[-1, -1, -7], [6, 1, 0]])
    assert "4 triangles, 4 emissive" in repr(scene)


def test_emitters_camera_and_environment_change_later_renders(cornell: lampion.Scene) -> None:
    before = lampion.render(cornell, **QUICK).image
    [(index, radiance)] = cornell.emitters.items()
    cornell.set_emission(index, 4 * radiance)
    np.testing.assert_allclose(lampion.render(cornell, **QUICK).image, 4 * before, rtol=1e-4)

    cornell.set_camera(eye=(0, 1, 9), target=(0, 1, 20))
    cornell.set_environment(2, image=np.full((2, 4, 3), (0.5, 1, 2)))
    np.testing.assert_allclose(lampion.render(copy.deepcopy(cornell), **QUICK).image[0, 0], [1, 2, 4], rtol=1e-5)
    cornell.set_camera(eye=None, target=None)
    assert lampion.render(cornell, **QUICK).info["camera"]["eye"] == [0, 1, 6.8]


def test_a_dark_scene_gets_daylight_with_a_warning_until_it_has_a_light() -> None:
    scene = wall()
    with pytest.warns(lampion.SceneWarning, match="sun"):
        assert lampion.render(scene, **QUICK).image.min() > 0
    scene.add_light(1, position=(0, 0, -1))
    assert lampion.render(scene, **QUICK).image.max() == 0


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"positions": SQUARE[:, :2]}, "positions must have the shape"),
        ({"positions": SQUARE * np.nan}, "finite"),
        ({"triangles": [[0, 1, 9]]}, "vertex 9"),
        ({"triangles": [[0, 1, -1]]}, "from 0 up"),
        ({"triangles": [[0, 1, 1.5]]}, "whole"),
        ({"material": 3}, "no material 3"),
        ({"material": "silk"}, "'wall'"),
        ({"normals": SQUARE[:2]}, "2 normals"),
        ({"transforms": np.ones((4, 4))}, "last row"),
    ],
)
def test_a_bad_mesh_is_refused_and_changes_nothing(changes: dict[str, Any], words: str) -> None:
    scene = wall()
    with pytest.raises(lampion.SceneError, match=words):
        scene.add_mesh(**{"positions": SQUARE, "triangles": TRIANGLES, "material": 0, **changes})
    assert "2 triangles" in repr(scene)


def test_other_mistakes_raise_their_own_exceptions(tmp_path: Path) -> None:
    scene = wall()
    (tmp_path / "cut.gltf").write_text("{")
    for error, words, call in [
        (FileNotFoundError, "missing.glb", lambda: lampion.load(tmp_path / "missing.glb")),
        (lampion.SceneError, "cut.gltf", lambda: lampion.load(tmp_path / "cut.gltf")),
        (ValueError, "roughness", lambda: scene.add_material(roughness=2)),
        (ValueError, "no texels", lambda: scene.add_material(color_texture=np.zeros((0, 0, 3)))),
        (ValueError, "not negative", lambda: scene.set_emission(0, -1)),
        (ValueError, "position", lambda: scene.add_light(1)),
        (ValueError, "no camera", lambda: scene.set_camera(camera="top")),
        (TypeError, "'spp'", lambda: scene.set_camera(spp=3)),
    ]:
        with pytest.raises(error, match=words):
            call()
    assert scene.materials == ["wall"]
