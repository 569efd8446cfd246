"""An unbiased path tracer for scenes lit by thousands to millions of emissive triangles.

>>> import lampion
>>> scene = lampion.load("builtin:cornell")
>>> lampion.render(scene, size=(64, 48), spp=4).image.shape
(48, 64, 3)
"""

from . import _native, bake, distributed, sampling
from ._capture import Capture, merge, read
from ._errors import (
    CaptureError,
    DeviceError,
    FileError,
    LampionError,
    MissingFileError,
    SceneError,
    SceneWarning,
    SettingError,
)
from ._render import Device, Progress, devices, render
from ._scene import Scene, load
from ._settings import Settings

__version__: str = _native.VERSION

__all__ = [
    "Capture",
    "CaptureError",
    "Device",
    "DeviceError",
    "FileError",
    "LampionError",
    "MissingFileError",
    "Progress",
    "Scene",
    "SceneError",
    "SceneWarning",
    "SettingError",
    "Settings",
    "bake",
    "devices",
    "distributed",
    "load",
    "merge",
    "read",
    "render",
    "sampling",
]
