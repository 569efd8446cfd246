"""Rendered pictures."""

import json
from collections.abc import Iterable
from functools import cached_property
from os import PathLike
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._arrays import Floats, Path

Exposure: TypeAlias = float | Literal["auto"]
ToneView: TypeAlias = Literal["agx", "aces", "srgb"]


class Capture:
    """A picture with its layers, and the record of how it was rendered. A notebook shows it tone-mapped.

    Arrays are scene-linear float32, with the top row first. It can be pickled.
    """

    def __init__(self, native: _native.Capture) -> None:
        self._native = native

    def __getstate__(self) -> bytes:
        return self._native.to_exr()

    def __setstate__(self, state: bytes) -> None:
        self._native = _native.Capture.from_exr(state)

    def __repr__(self) -> str:
        width, height = self._native.size()
        samples = f", {self.info['samples']} spp" if self.info else ""
        return f"<lampion.Capture: {width}x{height}{samples}; layers {', '.join(self.layers) or 'none'}>"

    def _repr_png_(self) -> bytes:
        return self.png()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.image, dtype=dtype) if copy else np.asarray(self.image, dtype=dtype)

    def __getitem__(self, layer: str) -> Floats:
        """A layer: (height, width) for "alpha" and "depth", and else (height, width, 3)."""
        array = self._native.layer(layer)
        return array[..., 0] if array.shape[2] == 1 else array

    def __contains__(self, layer: str) -> bool:
        return layer in self.layers

    @cached_property
    def image(self) -> Floats:
        """The picture, of the shape (height, width, 3). It is a copy, which `save` does not look at."""
        return self._native.layer(None)

    @property
    def layers(self) -> list[str]:
        """The names of the layers."""
        return self._native.layer_names()

    @property
    def info(self) -> dict[str, Any]:
        """The identity that `lampion info --json` prints. It is empty for another program's picture."""
        return dict(json.loads(self._native.identity_json()))

    def png(
        self, *, exposure: Exposure = 0.0, view: ToneView = "agx", layer: str | None = None, transparent: bool = False
    ) -> bytes:
        """The content of a PNG file of the picture, or of a layer. `exposure` is in stops."""
        return self._native.to_png(_looks(exposure, view, layer, transparent))

    def save(
        self,
        path: Path,
        *,
        exposure: Exposure = 0.0,
        view: ToneView = "agx",
        layer: str | None = None,
        transparent: bool = False,
        force: bool = False,
    ) -> None:
        """Writes an .exr, a .luhdr, or a .png as `png` makes it. Only `force` overwrites an unfinished render."""
        self._native.save(path, {**_looks(exposure, view, layer, transparent), "force": force})

    def denoised(self) -> "Capture":
        """A copy with the biased layer "denoised", by Open Image Denoise. The layers "albedo" and "normal" help it."""
        return Capture(self._native.denoised())


def _looks(exposure: Exposure, view: ToneView, layer: str | None, transparent: bool) -> dict[str, Any]:
    return {
        "exposure": None if exposure == "auto" else exposure,
        "view": view,
        "layer": layer,
        "transparent": transparent,
    }


def read(path: Path) -> Capture:
    """Reads an .exr, .luhdr or .png file."""
    return Capture(_native.Capture.read(path))


def merge(parts: Iterable[Capture | Path]) -> Capture:
    """Combines captures, or EXR files, that hold different samples of one picture. It takes one at a time."""
    if isinstance(parts, str | PathLike | Capture):
        raise TypeError("merge takes a list of captures or paths")
    merger = _native.Merger()
    for part in parts:
        merger.add((part if isinstance(part, Capture) else read(part))._native)
    return Capture(merger.finish())
