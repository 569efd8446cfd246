"""Static lighting: probes, irradiance volumes and lightmaps, as `lampion bake` makes them.

Each function takes the keywords of `BakeSettings`, and with `output` also writes the command's files.
"""

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeVar, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import Floats, Path, floats
from ._errors import SceneWarning, SettingError
from ._render import Progress, ProgressCallback, invalid_samples_warning, require_scene
from ._scene import Scene
from ._settings import Transport, texts, to_native

__all__ = ["BakeSettings", "Lightmap", "Probes", "Volume", "grid", "lightmaps", "probes", "triangles", "volume"]

_Result = TypeVar("_Result")


class BakeSettings(Transport, total=False):
    """Each has the meaning and the default of the flag of `lampion bake` with its name."""

    light: Literal["both", "direct", "indirect"] | None
    punctual: Literal["all", "indirect", "none"] | None
    time: float | None
    output: Path | None
    progress: ProgressCallback | None
    """Is called after each pass. If it returns False, the bake ends with an error."""


class Probes(NamedTuple):
    """The light at n points."""

    positions: Floats
    """(n, 3)."""
    normals: Floats | None
    values: Floats
    """With normals the irradiance (n, 3), and else the spherical harmonics of radiance (n, 9, 3)."""
    standard_errors: Floats
    buried: NDArray[np.bool_]
    triangles: NDArray[np.int64] | None
    """For probes on triangles, the index of each one's instance and of its triangle there (n, 2)."""


class Volume(NamedTuple):
    """An ambient cube in each cell of a grid."""

    irradiance: Floats
    """(6, z, y, x, 3), on sides that face +x, -x, +y, -y, +z and -z."""
    buried: NDArray[np.bool_]
    """(z, y, x)."""


class Lightmap(NamedTuple):
    """The light on the front of one instance, with UV (0, 0) at the top left."""

    instance: int
    node: str
    mesh: str
    material: str
    irradiance: Floats
    """(height, width, 3), dilated beyond the covered texels."""
    standard_error: Floats
    covered: NDArray[np.bool_]


def probes(
    scene: Scene, positions: ArrayLike, normals: ArrayLike | None = None, **settings: Unpack[BakeSettings]
) -> Probes:
    """Bakes irradiance at `positions` (n, 3) with `normals` (n, 3), or without those spherical harmonics."""
    points = floats("positions", positions, None, 3, error=SettingError)
    facing = None if normals is None else floats("normals", normals, len(points), 3, error=SettingError)
    columns = _bake(_native.bake_probes, scene, settings, positions=points, normals=facing)
    return _probes(columns, has_normals=facing is not None)


def grid(
    scene: Scene, resolution: tuple[int, int, int], bounds: ArrayLike | None = None, **settings: Unpack[BakeSettings]
) -> Probes:
    """Bakes spherical harmonics in the middle of each cell of `bounds` (2, 3), or of the scene's. x runs fastest."""
    _refuse_output(settings, ".ktx2", "harmonics are written as JSON; `volume` writes KTX2")
    columns = _bake(_native.bake_probes, scene, settings, resolution=resolution, bounds=_corners(bounds))
    return _probes(columns, has_normals=False)


def triangles(scene: Scene, only: str | Sequence[str] = (), **settings: Unpack[BakeSettings]) -> Probes:
    """Bakes irradiance at the centroid of each triangle, or of those whose node, mesh or material `only` names."""
    return _probes(_bake(_native.bake_probes, scene, settings, only=texts(only)), has_normals=True)


def volume(
    scene: Scene,
    resolution: tuple[int, int, int],
    bounds: ArrayLike | None = None,
    *,
    fill_buried: bool = False,
    **settings: Unpack[BakeSettings],
) -> Volume:
    """Bakes an ambient cube at each probe of a `grid`. Its `output` is a KTX2 file for Bevy."""
    _refuse_output(settings, ".json", "a volume is written as KTX2; `grid` writes JSON")
    sides, buried = _bake(
        _native.bake_volume, scene, settings, resolution=resolution, bounds=_corners(bounds), fill_buried=fill_buried
    )
    x, y, z = resolution
    return Volume(sides.reshape(6, z, y, x, 3), np.array(buried).reshape(z, y, x))


def lightmaps(
    scene: Scene,
    only: str | Sequence[str] = (),
    *,
    size: int | tuple[int, int] | None = None,
    texels_per_unit: float | None = None,
    uv_set: int | None = None,
    padding: int | None = None,
    format: Literal["exr", "ktx2"] | None = None,
    **settings: Unpack[BakeSettings],
) -> list[Lightmap]:
    """Bakes a lightmap for each instance, or for those that `only` names. Its `output` is a folder."""
    if size is not None and texels_per_unit is not None:
        raise SettingError("size and texels_per_unit exclude each other")
    rows, notes = _bake(
        _native.bake_lightmaps,
        scene,
        settings,
        only=texts(only),
        size=(size, size) if size is not None and np.ndim(size) == 0 else size,
        texels_per_unit=texels_per_unit,
        uv_set=uv_set,
        padding=padding,
        format=format,
    )
    for note in notes:
        warnings.warn(note, SceneWarning, stacklevel=2)
    baked = []
    for instance, (node, mesh, material), width, irradiance, error, covered in rows:
        irradiance, error = irradiance.reshape(-1, width, 3), error.reshape(-1, width, 3)
        baked.append(Lightmap(instance, node, mesh, material, irradiance, error, covered.reshape(-1, width)))
    return baked


def _bake(
    native: Callable[[_native.Scene, Mapping[str, Any]], tuple[_Result, int]],
    scene: Scene,
    settings: BakeSettings,
    **places: object,
) -> _Result:
    keywords = to_native(settings, BakeSettings) | places
    if settings.get("time") is not None and settings.get("spp") is not None:
        raise SettingError("time and spp exclude each other")
    if (progress := settings.get("progress")) is not None:
        keywords["progress"] = lambda samples, fraction: progress(Progress(samples, fraction))
    result, invalid = native(require_scene(scene)._native, keywords)
    if invalid:
        warnings.warn(invalid_samples_warning(invalid), SceneWarning, stacklevel=3)
    return result


def _refuse_output(settings: BakeSettings, extension: str, reason: str) -> None:
    """The command chooses between a grid and a volume by the extension, so the other's is a mistake."""
    if (output := settings.get("output")) is not None and os.fsdecode(output).lower().endswith(extension):
        raise SettingError(f"{os.fsdecode(output)}: {reason}")


def _corners(bounds: ArrayLike | None) -> object:
    return None if bounds is None else floats("bounds", bounds, 2, 3, error=SettingError).tolist()


def _probes(columns: tuple[Floats, Floats, Floats, Floats, list[bool], list[list[int]]], has_normals: bool) -> Probes:
    positions, normals, values, errors, buried, indices = columns
    shape = (-1, 3) if has_normals else (-1, 9, 3)
    return Probes(
        positions.reshape(-1, 3),
        normals.reshape(-1, 3) if has_normals else None,
        values.reshape(shape),
        errors.reshape(shape),
        np.array(buried, dtype=np.bool_),
        np.array(indices, dtype=np.int64) if indices else None,
    )
