"""Rendering on many machines, through Ray: `pip install "lampion[ray]"`."""

import os
import pickle
import site
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, Unpack

from . import _native, _render
from ._capture import Capture, merge
from ._errors import DeviceError, LampionError, SceneWarning, SettingError
from ._render import Progress, ProgressCallback
from ._scene import Scene
from ._settings import Settings

__all__ = ["local_cluster_environment", "render"]

_SHARDS_PER_SLOT = 4
_TASKS_PER_SLOT = 2
_RETRIES = 8


def render(
    scene: Scene,
    *,
    address: str | None = None,
    shards: int | None = None,
    progress: ProgressCallback | None = None,
    task_options: Mapping[str, Any] | None = None,
    **settings: Unpack[Settings],
) -> Capture:
    """Renders shards of the samples as Ray tasks, and merges them into the picture that `lampion.render` gives.

    The scene is sent once. Ray runs the shards of a worker that dies again.

    Args:
        address: The cluster, as for `ray.init`. Without one, a connection that is already open is used, or else Ray is
            started on this machine for the duration of the call.
        shards: The number of tasks; by default four for each that can run at once.
        progress: Is called after each shard is merged. If it returns False, those so far are returned, unfinished.
        task_options: Ray's options for each task. By default a task takes `threads` CPUs, or else all those of the
            smallest machine; with device="gpu" it takes one GPU.
        settings: See `Settings`.
    """
    keywords = {**_render.native_settings(scene, settings), "shard": (1, 1)}
    samples = _native.planned_samples(scene._native, keywords)
    if shards is not None and not 1 <= shards <= samples:
        raise SettingError(f"shards is {shards}; it must be from 1 to the {samples} samples")
    with _connection(address) as ray:
        options, slots = _plan(ray, settings, task_options or {})
        count = shards or min(samples, _SHARDS_PER_SLOT * slots)
        if settings.get("threads") is None:
            settings["threads"] = int(options["num_cpus"])
        # Within a list, Ray passes the reference itself, so a worker that has the scene does not fetch it again.
        sent = [ray.put(pickle.dumps(scene))]
        task = ray.remote(_render_shard).options(**options)
        tasks = (task.remote(sent, (index, count), settings) for index in range(1, count + 1))
        capture = merge(_reporting(_results(ray, tasks, _TASKS_PER_SLOT * slots), samples, progress))
    _render.warn_of_surprises(scene, capture)
    return capture


def _plan(ray: Any, settings: Settings, task_options: Mapping[str, Any]) -> tuple[dict[str, Any], int]:
    """The options of a task, and how many such tasks the cluster can run at once."""
    machines = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    gpus = task_options.get("num_gpus", 1 if settings.get("device") == "gpu" else 0)
    whole_machine = min((machine["CPU"] for machine in machines if machine.get("CPU")), default=1)
    cpus = task_options.get("num_cpus", settings.get("threads") or (1 if gpus else whole_machine))
    needs = {kind: amount for kind, amount in (("CPU", cpus), ("GPU", gpus)) if amount}
    slots = sum(min((int(has.get(kind, 0) / needs[kind]) for kind in needs), default=1) for has in machines)
    # Ray would wait forever, unless the cluster grows; whoever expects that says so with options of their own.
    if not slots and not task_options:
        raise DeviceError(f"no machine of the cluster has {cpus:g} CPUs and {gpus:g} GPUs; task_options can ask anyway")
    return {"num_cpus": cpus, "num_gpus": gpus, "max_retries": _RETRIES, **task_options}, max(slots, 1)


def _results(ray: Any, tasks: Iterator[Any], most_unfinished: int) -> Iterator[Capture]:
    """The results in the tasks' order, so that the sums do not depend on which finishes first.

    Few tasks are submitted ahead, so a render that is given up leaves little to run. They are not cancelled, because
    Ray aborts the caller's process if `ray.cancel` meets a task that is just finishing.
    """
    submitted: list[Any] = []
    unfinished: list[Any] = []
    while True:
        new = list(islice(tasks, most_unfinished - len(unfinished)))
        submitted += new
        if not submitted:
            return
        _, unfinished = ray.wait(unfinished + new, fetch_local=False)
        while submitted and submitted[0] not in unfinished:
            yield _fetch(ray, submitted.pop(0))


def _fetch(ray: Any, task: Any) -> Capture:
    try:
        shard: Capture = ray.get(task)
    except ray.exceptions.RayError as error:
        if isinstance(cause := getattr(error, "cause", None), LampionError):
            raise cause from None
        raise DeviceError(f"the cluster could not render a shard: {error}") from error
    return shard


def _reporting(shards: Iterator[Capture], samples: int, progress: ProgressCallback | None) -> Iterator[Capture]:
    done = 0
    for shard in shards:
        done += shard.info["samples"]
        yield shard
        if progress is not None and progress(Progress(done, done / samples)) is False:
            return


def _render_shard(sent: list[Any], shard: tuple[int, int], settings: Settings) -> Capture:
    with warnings.catch_warnings(action="ignore", category=SceneWarning):
        return _render.render(_received(sent[0]), shard=shard, **settings)


@lru_cache(maxsize=1)
def _received(reference: Any) -> Scene:
    """A worker keeps its last scene, and with it the BVH."""
    scene: Scene = pickle.loads(_import_ray().get(reference))
    return scene


def _import_ray() -> Any:
    try:
        import ray
    except ImportError as error:
        raise ImportError('lampion.distributed needs Ray; install it with `pip install "ray>=2.61"`') from error
    return ray


@contextmanager
def _connection(address: str | None) -> Iterator[Any]:
    """Ray, connected. A connection that is opened here is also closed."""
    ray = _import_ray()
    if ray.is_initialized():
        if address not in (None, "auto", ray.get_runtime_context().gcs_address):
            raise SettingError(f"Ray is already connected; leave out the address {address!r}, or call ray.shutdown()")
        yield ray
        return
    try:
        if address is not None:
            ray.init(address)
            yield ray
        else:
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
                _start_locally(ray, Path(home))
                yield ray
    finally:
        ray.shutdown()


def _start_locally(ray: Any, home: Path) -> None:
    # It is slow to import, and only this needs it.
    from unittest import mock

    # Ray reads its choice of the loopback interface when it is imported, which may have happened already.
    on_loopback = mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False)
    with mock.patch.dict(os.environ, local_cluster_environment(home)), on_loopback:
        ray.init("local", include_dashboard=False)


def local_cluster_environment(home: Path) -> dict[str, str]:
    """The variables under which Ray's processes stay on the loopback interface and report to nobody.

    `home` is an empty folder. Even without usage statistics, Ray asks cloud providers' metadata services where it is,
    unless its home holds a cluster's description.
    """
    (home / "ray_bootstrap_config.yaml").write_text("{}\n")
    return {
        "HOME": str(home),
        "PYTHONUSERBASE": site.getuserbase(),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
    }
