"""The keywords that decide a picture."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Path, rgb, vector
from ._errors import SettingError

LayerName: TypeAlias = Literal["alpha", "albedo", "normal", "depth", "variance", "error"]


class View(TypedDict, total=False):
    """Changes to the scene's own camera."""

    camera: str | int | None
    """One of the scene's cameras."""
    eye: ArrayLike | None
    """Moves the camera. It looks at `target`, or at the middle of the scene."""
    target: ArrayLike | None
    fov: float | None
    """The vertical field of view, in degrees."""
    aperture: float | None
    """The lens's radius; 0 is a pinhole."""
    focus: float | None


class Transport(TypedDict, total=False):
    """What pictures and bakes share."""

    spp: int | None
    depth: int | None
    seed: int | None
    light_sampling: Literal["adaptive", "uniform-area", "projected-solid-angle", "form-factor"] | None
    learning: bool | None
    roulette_start: int | None
    secondary_range: float | None
    env: ArrayLike | None
    """Constant radiance in place of the scene's environment."""
    env_strength: float | None
    env_rotation: float | None
    """In degrees."""
    traversal: Literal["triangle-loop", "compute-bvh", "native-query"] | None
    device: Literal["auto", "cpu", "gpu", "oracle"] | None
    threads: int | None


class Settings(View, Transport, total=False):
    """Each has the meaning and the default of the flag of `lampion render` with its name."""

    size: int | tuple[int, int] | None
    """The width, or the width and the height."""
    crop: tuple[int, int, int, int] | None
    """x, y, width and height."""
    filter: Literal["box", "tent", "gaussian", "blackman-harris", "mitchell", "lanczos"] | None
    layers: Sequence[LayerName] | None
    light_groups: Mapping[str, str | Sequence[str]] | None
    """For each group's name, the patterns of its materials' or nodes' names."""
    graph: Path | None
    """A render graph in the path integrator's place: a template's name, or a file."""
    graph_settings: Mapping[str, object] | None


def to_native(settings: Mapping[str, Any], known: type = Settings) -> dict[str, Any]:
    """The keywords in the one form that the native half reads."""
    native = {}
    for name, value in settings.items():
        if name not in known.__annotations__:
            raise TypeError(f"unexpected keyword argument {name!r}")
        if value is not None:
            native[name] = _convert(name, value)
    return native


def _convert(name: str, value: Any) -> Any:
    match name:
        case "size":
            return (value, None) if np.ndim(value) == 0 else tuple(value)
        case "camera":
            return str(value)
        case "eye" | "target":
            return vector(name, value, SettingError)
        case "env":
            return rgb(name, value, SettingError)
        case "layers":
            return texts(value)
        case "graph_settings":
            return [(key, str(setting)) for key, setting in dict(value).items()]
        case "light_groups":
            return [(group, texts(patterns)) for group, patterns in dict(value).items()]
    return value


def texts(value: str | Sequence[str]) -> list[str]:
    return [value] if isinstance(value, str) else list(value)
