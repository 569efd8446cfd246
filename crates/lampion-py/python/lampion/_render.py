"""Rendering on this machine."""

import warnings
from collections.abc import Callable
from typing import NamedTuple, TypeAlias, Unpack

from . import _native
from ._arrays import Path
from ._capture import Capture
from ._errors import SceneWarning, SettingError
from ._scene import Scene
from ._settings import Settings, to_native


class Progress(NamedTuple):
    """How far a render has come."""

    samples: int
    """The samples in every pixel so far."""
    fraction: float
    """How near the nearest goal is, from 0 to 1."""


ProgressCallback: TypeAlias = Callable[[Progress], object]


class Device(NamedTuple):
    """A device of this machine."""

    kind: str
    name: str
    details: str
    refusal: str | None
    """Why it cannot be used, if it cannot."""


def devices() -> list[Device]:
    """The CPU, every GPU adapter from the best down, and the oracle."""
    return [Device(*device) for device in _native.devices()]


def render(
    scene: Scene,
    *,
    progress: ProgressCallback | None = None,
    time: float | None = None,
    noise: float | None = None,
    shard: tuple[int, int] | None = None,
    output: Path | None = None,
    checkpoint: float | None = None,
    resume: bool | Capture = False,
    force: bool = False,
    **settings: Unpack[Settings],
) -> Capture:
    """Renders `scene`. Other threads run meanwhile, and Ctrl-C raises KeyboardInterrupt.

    Args:
        progress: Is called after each pass. If it returns False, the samples so far are returned, unfinished.
        time: Stops after this many seconds.
        noise: Stops at this relative error.
        shard: Renders only share i of n, counted from 1, for `merge`.
        output: A file for the result and for checkpoints, which Ctrl-C also writes.
        checkpoint: The longest time between those checkpoints, in seconds.
        resume: True continues the render in `output`, if there is one. A capture is continued in memory.
        force: Overwrites an unfinished render in `output`.
        settings: See `Settings`.
    """
    if output is None and (resume is True or checkpoint is not None):
        raise SettingError("resume=True and checkpoint need an output")
    keywords = {
        **native_settings(scene, settings),
        "progress": None if progress is None else lambda samples, fraction: progress(Progress(samples, fraction)),
        "time": time,
        "noise": noise,
        "shard": shard,
        "output": output,
        "checkpoint": checkpoint,
        "force": force,
        **({"earlier": resume._native} if isinstance(resume, Capture) else {"resume": resume}),
    }
    capture = Capture(_native.render_scene(scene._native, keywords))
    warn_of_surprises(scene, capture)
    return capture


def native_settings(scene: Scene, settings: Settings) -> dict[str, object]:
    """The settings, over the scene's changes to its camera."""
    return to_native(require_scene(scene)._view) | to_native(settings)


def require_scene(scene: Scene) -> Scene:
    if not isinstance(scene, Scene):
        raise TypeError(f"scene must be a Scene, such as lampion.load gives, not {type(scene).__name__}")
    return scene


def invalid_samples_warning(count: int) -> str:
    return f"{count} invalid samples (not finite, or negative) were counted as black"


def warn_of_surprises(scene: Scene, capture: Capture) -> None:
    """Tells the caller's caller what the render has added or dropped."""
    known = "\n".join(scene.notes).splitlines()
    messages = [note for note in capture._native.notes() if note not in known]
    if invalid := capture.info["invalid_samples"]:
        messages.append(invalid_samples_warning(invalid))
    for message in messages:
        warnings.warn(message, SceneWarning, stacklevel=3)
