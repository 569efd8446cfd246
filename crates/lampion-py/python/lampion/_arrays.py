"""Checks the shapes of users' arrays, and gives them the layout that the native half reads."""

from os import PathLike
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import LampionError, SceneError

Floats: TypeAlias = NDArray[np.float32]
Path: TypeAlias = str | PathLike[str]


def floats(name: str, values: ArrayLike, *shape: int | None, error: type[LampionError] = SceneError) -> Floats:
    """A contiguous array of this shape, in which None stands for any length."""
    array = np.asarray(values, dtype=np.float32, order="C")
    require_shape(name, array, shape, error)
    return array


def require_shape(name: str, array: NDArray[Any], shape: tuple[int | None, ...], error: type[LampionError]) -> None:
    if array.ndim != len(shape) or any(want not in (None, got) for want, got in zip(shape, array.shape, strict=True)):
        wanted = ", ".join("n" if length is None else str(length) for length in shape)
        raise error(f"{name} must have the shape ({wanted}), not {array.shape}")


def vector(name: str, value: ArrayLike, error: type[LampionError] = SceneError) -> list[float]:
    return [float(number) for number in floats(name, value, 3, error=error)]


def rgb(name: str, value: ArrayLike, error: type[LampionError] = SceneError) -> list[float]:
    """A colour, or a grey from one number."""
    return vector(name, np.full(3, value) if np.ndim(value) == 0 else value, error)


def triangle_indices(values: ArrayLike) -> NDArray[np.uint32]:
    array = np.asarray(values)
    require_shape("triangles", array, (None, 3), SceneError)
    if array.size and (array.dtype.kind not in "iu" or array.min() < 0 or array.max() >= 2**32):
        raise SceneError("triangles must be whole numbers from 0 up")
    return np.ascontiguousarray(array, dtype=np.uint32)


def with_alpha(array: NDArray[Any], opaque: float) -> NDArray[Any]:
    """Adds a fourth channel to three."""
    if array.shape[-1:] != (3,):
        return array
    return np.concatenate([array, np.full_like(array[..., :1], opaque)], axis=-1)


def texels(name: str, values: ArrayLike) -> NDArray[Any]:
    """RGBA bytes from uint8, or else linear RGB floats."""
    array = np.asarray(values)
    if array.dtype == np.uint8:
        array = with_alpha(array, 255)
        require_shape(name, array, (None, None, 4), SceneError)
        return np.ascontiguousarray(array)
    colors = floats(name, array, None, None, 3)
    if not np.all(np.isfinite(colors) & (colors >= 0)):
        raise SceneError(f"{name} must be finite and not negative")
    return colors
