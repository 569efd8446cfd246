"""Loading, building and changing scenes."""

import operator
import warnings
from collections.abc import Mapping
from os import PathLike
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Floats, Path, floats, rgb, texels, triangle_indices, vector, with_alpha
from ._errors import SceneError, SceneWarning
from ._settings import View, to_native


class Scene:
    """Geometry, materials, lights and cameras. `Scene()` is empty.

    A scene keeps what its last render has built, so a change of the camera or of an emitter's brightness is quick.
    Colours are scene-linear, and one number stands for a grey. It can be pickled and copied.
    """

    def __init__(self) -> None:
        self._native = _native.Scene()
        self._view: View = {}

    def __getstate__(self) -> tuple[bytes, View]:
        return self._native.to_bytes(), self._view

    def __setstate__(self, state: tuple[bytes, View]) -> None:
        self._native, self._view = _native.Scene.from_bytes(state[0]), state[1]

    def __repr__(self) -> str:
        triangles, emissive = self._native.triangle_counts()
        return f"<lampion.Scene: {triangles} triangles, {emissive} emissive; {len(self.lights)} punctual lights>"

    @property
    def notes(self) -> list[str]:
        """What the importer approximated or left out."""
        return self._native.notes()

    @property
    def bounds(self) -> Floats | None:
        """The lowest and the highest corner of a box around the geometry."""
        bounds = self._native.bounds()
        return None if bounds is None else np.array(bounds, dtype=np.float32)

    @property
    def cameras(self) -> list[str]:
        """The name of each camera."""
        return self._native.cameras()

    @property
    def materials(self) -> list[str]:
        """The name of each material."""
        return [name for name, _ in self._native.materials()]

    @property
    def emitters(self) -> dict[int, Floats]:
        """The radiance of each material that emits, by its index."""
        materials = enumerate(self._native.materials())
        return {index: np.array(radiance, dtype=np.float32) for index, (_, radiance) in materials if any(radiance)}

    @property
    def lights(self) -> list[str]:
        """The name of each punctual light."""
        return [name for name, _ in self._native.lights()]

    def add_material(
        self,
        name: str = "",
        *,
        color: ArrayLike = 0.8,
        roughness: float = 0.5,
        metallic: float = 0.0,
        specular: float = 0.0,
        transmission: float = 0.0,
        ior: float = 1.5,
        emission: ArrayLike = 0.0,
        double_sided: bool = False,
        color_texture: ArrayLike | None = None,
        emission_texture: ArrayLike | None = None,
    ) -> int:
        """Adds a glTF material, by default a diffuse one, and returns its index.

        `specular=1` gives a dielectric its Fresnel reflection, and `transmission` makes it solid glass. Only the front
        emits, unless it is `double_sided`. A texture multiplies its colour, and has the shape (height, width, 3):
        sRGB if it is uint8, and else linear.
        """
        textures = {"color_texture": color_texture, "emission_texture": emission_texture}
        return self._native.add_material(
            {
                "name": name,
                "color": rgb("color", color),
                "roughness": roughness,
                "metallic": metallic,
                "specular": specular,
                "transmission": transmission,
                "ior": ior,
                "emission": rgb("emission", emission),
                "double_sided": double_sided,
                **{slot: texels(slot, image) for slot, image in textures.items() if image is not None},
            }
        )

    def add_mesh(
        self,
        positions: ArrayLike,
        triangles: ArrayLike,
        material: int | str,
        *,
        name: str = "",
        normals: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        lightmap_uvs: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        transforms: ArrayLike | None = None,
    ) -> None:
        """Adds `triangles` (m, 3), counter-clockwise from the front, over `positions` (n, 3).

        `normals` (n, 3), `uvs` (n, 2) and `colors` (n, 3 or 4) belong to the positions. `transforms` is an affine
        matrix (4, 4), or a stack of them that places one shared copy each. `lightmap_uvs` (n, 2) is the second UV set,
        and also the first if there are no `uvs`.
        """
        matrices = np.eye(4) if transforms is None else np.asarray(transforms)
        matrices = floats("transforms", matrices[None] if matrices.ndim == 2 else matrices, None, 4, 4)
        if np.any(matrices[:, 3] != (0, 0, 0, 1)):
            raise SceneError("the last row of each transform must be 0, 0, 0, 1")
        keywords = {
            "name": name,
            "positions": floats("positions", positions, None, 3),
            "triangles": triangle_indices(triangles),
            "normals": None if normals is None else floats("normals", normals, None, 3),
            "uvs": None if uvs is None else floats("uvs", uvs, None, 2),
            "lightmap_uvs": None if lightmap_uvs is None else floats("lightmap_uvs", lightmap_uvs, None, 2),
            "colors": None if colors is None else floats("colors", with_alpha(np.asarray(colors), 1), None, 4),
            "transforms": matrices,
        }
        found = _indices("material", material, self.materials) if isinstance(material, str) else [_index(material)]
        self._native.add_mesh(found[-1], keywords)

    def add_light(
        self,
        intensity: ArrayLike,
        *,
        position: ArrayLike | None = None,
        direction: ArrayLike | None = None,
        cone: tuple[float, float] = (0.0, 45.0),
        name: str = "",
    ) -> int:
        """Adds a point light at `position`, a sun that shines along `direction`, or with both a spot.

        A spot fades between the angles of `cone`, in degrees from its axis. Returns the light's index.
        """
        places = {"position": position, "direction": direction}
        keywords: dict[str, Any] = {key: vector(key, value) for key, value in places.items() if value is not None}
        return self._native.add_light(name, {**keywords, "intensity": rgb("intensity", intensity), "cone": cone})

    def set_emission(self, material: int | str, radiance: ArrayLike) -> None:
        """Changes what a material emits, or every material with this name."""
        for index in _indices("material", material, self.materials):
            self._native.set_emission(index, rgb("radiance", radiance))

    def set_intensity(self, light: int | str, intensity: ArrayLike) -> None:
        """Changes a punctual light, or every one with this name."""
        for index in _indices("light", light, self.lights):
            self._native.set_intensity(index, rgb("intensity", intensity))

    def set_environment(self, radiance: ArrayLike = 1.0, *, image: ArrayLike | Path | None = None) -> None:
        """Sets the light from afar: `radiance`, times an equirectangular `image` or its .hdr or .exr file."""
        source = image if image is None or isinstance(image, str | PathLike) else texels("image", image)
        self._native.set_environment(rgb("radiance", radiance), source)

    def set_camera(self, **view: Unpack[View]) -> None:
        """Changes the camera of later renders. What is not given stays, and None goes back to the scene's own."""
        changed = self._view | view
        _native.planned_samples(self._native, to_native(changed, View))
        self._view = changed


def load(
    source: Path,
    *,
    scene: str | int | None = None,
    variant: str | int | None = None,
    at: float | None = None,
    animation: str | int | None = None,
    definitions: Mapping[str, object] | None = None,
    punctual_scale: float | None = None,
    strict: bool = False,
) -> Scene:
    """Loads a glTF, OBJ, PLY, pbrt-v4 or Mitsuba 3 file, or "builtin:NAME".

    The keywords are the command line's scene flags. Each of the importer's notes is a `SceneWarning`.
    """
    choices = {"scene": scene, "variant": variant, "animation": animation}
    keywords = {
        **{name: str(choice) for name, choice in choices.items() if choice is not None},
        "at": at,
        "definitions": [(key, str(value)) for key, value in (definitions or {}).items()],
        "punctual_scale": punctual_scale,
        "strict": strict,
    }
    loaded = Scene()
    loaded._native = _native.Scene.load(source, keywords)
    for note in loaded.notes:
        warnings.warn(note, SceneWarning, stacklevel=2)
    return loaded


def _index(key: int) -> int:
    if operator.index(key) < 0:
        raise SceneError(f"the index {key} is negative")
    return operator.index(key)


def _indices(kind: str, key: int | str, names: list[str]) -> list[int]:
    """The index that is given, or those of all items with the name."""
    if not isinstance(key, str):
        return [_index(key)]
    found = [index for index, name in enumerate(names) if name == key]
    if not found:
        raise SceneError(f"there is no {kind} {key!r}; the names are {sorted(set(names) - {''})[:20]}")
    return found
