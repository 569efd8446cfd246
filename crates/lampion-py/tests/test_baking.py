"""Probes, volumes and lightmaps of a floor under a sun."""

import json
from pathlib import Path

import numpy as np
import pytest

import lampion
from lampion import bake

SUN = np.array([1.0, 2.0, 3.0])
QUICK: bake.BakeSettings = {"device": "cpu", "spp": 4, "depth": 1}


@pytest.fixture
def floor() -> lampion.Scene:
    scene = lampion.Scene()
    corners = [(-9, 0, -9), (-9, 0, 9), (9, 0, 9), (9, 0, -9)]
    uvs = [(0, 0), (0, 1), (0.5, 1), (0.5, 0)]
    scene.add_mesh(corners, [(0, 1, 2), (0, 2, 3)], scene.add_material("paint"), name="floor", lightmap_uvs=uvs)
    scene.add_light(SUN, direction=(0, -1, 0))
    return scene


def test_probes_are_arrays_and_a_file(floor: lampion.Scene, tmp_path: Path) -> None:
    found = bake.probes(floor, [(0, 0, 0), (0, -1, 0)], [(0, 1, 0)] * 2, output=tmp_path / "probes.json", **QUICK)
    np.testing.assert_allclose(found.values, [SUN, 0 * SUN], rtol=1e-3)
    assert found.buried.tolist() == [False, True]
    np.testing.assert_allclose(json.loads((tmp_path / "probes.json").read_text())[0]["irradiance"], found.values[0])

    on_triangles = bake.triangles(floor, "paint", **QUICK)
    assert on_triangles.triangles is not None and on_triangles.triangles.tolist() == [[0, 0], [0, 1]]


def test_a_grid_has_harmonics_or_ambient_cubes(floor: lampion.Scene) -> None:
    bounds = [(-1, -1, -1), (1, 1, 1)]
    harmonics = bake.grid(floor, (1, 2, 1), bounds, **QUICK).values
    assert harmonics.shape == (2, 9, 3)
    np.testing.assert_allclose(harmonics[1, 1], 0.4886 * SUN, rtol=0.02)
    volume = bake.volume(floor, (3, 2, 1), bounds, **QUICK)
    assert volume.buried.tolist() == [[[True] * 3, [False] * 3]]
    np.testing.assert_allclose(volume.irradiance[2, 0, :, 2], [0 * SUN, SUN], rtol=1e-3)


def test_a_lightmap_is_dilated(floor: lampion.Scene) -> None:
    (lightmap,) = bake.lightmaps(floor, size=(8, 2), padding=1, **QUICK)
    assert lightmap.mesh == "floor"
    assert lightmap.covered.tolist() == [[True] * 4 + [False] * 4] * 2
    np.testing.assert_allclose(lightmap.irradiance[1, 3:6], [SUN, SUN, 0 * SUN], rtol=1e-3)


def test_an_output_is_not_written_in_another_format_than_it_names(floor: lampion.Scene, tmp_path: Path) -> None:
    bounds = [(-1, -1, -1), (1, 1, 1)]
    with pytest.raises(lampion.SettingError, match="`volume` writes KTX2"):
        bake.grid(floor, (1, 1, 1), bounds, output=tmp_path / "grid.KTX2")
    with pytest.raises(lampion.SettingError, match="`grid` writes JSON"):
        bake.volume(floor, (1, 1, 1), bounds, output=tmp_path / "volume.json")
    assert not list(tmp_path.iterdir())


def test_mistakes_and_stops_raise(floor: lampion.Scene) -> None:
    with pytest.raises(lampion.SettingError, match="time and spp exclude"):
        bake.triangles(floor, time=1, spp=4)
    with pytest.raises(lampion.SettingError, match='missing from the mesh "floor"'):
        bake.lightmaps(floor, uv_set=2, **QUICK)
    with pytest.raises(lampion.SettingError, match="normals must have the shape"):
        bake.probes(floor, [(0, 1, 0)], [(0, 1, 0)] * 2)
    with pytest.raises(lampion.CaptureError, match="stopped"):
        bake.triangles(floor, progress=lambda _: False, **QUICK)
    with pytest.raises(ZeroDivisionError):
        bake.triangles(floor, progress=lambda _: 1 / 0, **QUICK)
