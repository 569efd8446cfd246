"""Rendering, its callbacks and its interruptions."""

import _thread
import multiprocessing
import pickle
import signal
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pytest

import lampion

SMALL: lampion.Settings = {"size": (12, 8), "depth": 2, "device": "cpu"}
ENDLESS = 2**25


def test_layers_are_arrays_and_the_parts_add_up(cornell: lampion.Scene) -> None:
    groups = {"sky": "@environment"}
    capture = lampion.render(cornell, spp=4, env=1, layers=["depth", "normal"], light_groups=groups, **SMALL)
    assert (capture.image.shape, capture["depth"].shape, capture.image.dtype) == ((8, 12, 3), (8, 12), np.float32)
    for parts in (["emission", "direct", "indirect"], ["light_sky", "light_other"]):
        np.testing.assert_allclose(sum(capture[part] for part in parts), np.asarray(capture), rtol=1e-5)
    assert "normal" in capture and "albedo" not in capture
    with pytest.raises(lampion.CaptureError, match="no layer"):
        capture["albedo"]


def test_a_capture_survives_files_and_pickling_and_shows_as_a_png(cornell: lampion.Scene, tmp_path: Path) -> None:
    capture = lampion.render(cornell, spp=2, seed=2**64 - 1, **SMALL)
    for name in ("a.exr", "a.luhdr", "a.png"):
        capture.save(tmp_path / name)
    for other in (
        lampion.read(tmp_path / "a.exr"),
        lampion.read(tmp_path / "a.luhdr"),
        pickle.loads(pickle.dumps(capture)),
    ):
        np.testing.assert_array_equal(other.image, capture.image)
        assert other.info["seed"] == 2**64 - 1
    assert capture._repr_png_() == (tmp_path / "a.png").read_bytes() != capture.png(exposure="auto")


def test_progress_stops_a_render_that_can_be_resumed(cornell: lampion.Scene) -> None:
    seen: list[lampion.Progress] = []
    whole = lampion.render(cornell, spp=600, progress=seen.append, **SMALL)
    assert len(seen) > 1 and seen == sorted(seen) and seen[-1] == (600, 1.0)
    part = lampion.render(cornell, spp=600, progress=lambda _: False, **SMALL)
    assert (part.info["samples"], part.info["finished"]) == (seen[0].samples, False)
    np.testing.assert_allclose(lampion.render(cornell, resume=part, **SMALL).image, whole.image, rtol=1e-6)
    with pytest.raises(lampion.CaptureError, match="seed"):
        lampion.render(cornell, resume=part, seed=1, **SMALL)


def test_shards_merge(cornell: lampion.Scene, tmp_path: Path) -> None:
    lampion.render(cornell, spp=9, shard=(1, 2), output=tmp_path / "1.exr", **SMALL)
    merged = lampion.merge([lampion.render(cornell, spp=9, shard=(2, 2), **SMALL), tmp_path / "1.exr"])
    np.testing.assert_allclose(merged.image, lampion.render(cornell, spp=9, **SMALL).image, rtol=1e-5)
    with pytest.raises(lampion.CaptureError, match="overlap"):
        lampion.merge([merged, tmp_path / "1.exr"])


def test_an_exception_in_the_callback_comes_out_and_the_output_keeps_the_samples(
    cornell: lampion.Scene, tmp_path: Path
) -> None:
    output = tmp_path / "a.exr"
    with pytest.raises(ZeroDivisionError):
        lampion.render(cornell, spp=ENDLESS, progress=lambda _: 1 / 0, output=output, **SMALL)
    done = lampion.read(output).info["samples"]
    with pytest.raises(lampion.FileError, match="resume=True"):
        lampion.render(cornell, output=output, **SMALL)
    assert lampion.render(cornell, spp=done + 1, output=output, resume=True, **SMALL).info["samples"] == done + 1


@pytest.mark.parametrize("saves", [False, True])
def test_other_threads_run_and_ctrl_c_ends_a_render(cornell: lampion.Scene, tmp_path: Path, saves: bool) -> None:
    # A background job starts with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The render is endless and has no callback, so the timer can only fire if the GIL is released.
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        lampion.render(cornell, spp=ENDLESS, output=tmp_path / "a.exr" if saves else None, **SMALL)
    assert not saves or lampion.read(tmp_path / "a.exr").info["finished"] is False
    assert lampion.render(cornell, spp=1, **SMALL).info["finished"]


def test_a_callback_may_change_and_render_the_scene(cornell: lampion.Scene) -> None:
    expected, inner = lampion.render(cornell, spp=300, **SMALL).image, []

    def meddle(_: lampion.Progress) -> None:
        cornell.set_environment(1)
        inner.append(lampion.render(cornell, spp=1, **SMALL).image.mean())

    np.testing.assert_array_equal(lampion.render(cornell, spp=300, progress=meddle, **SMALL).image, expected)
    assert inner[0] > expected.mean()


def mean_of_cornell(device: Any) -> float:
    return float(lampion.render(lampion.load("builtin:cornell"), size=8, spp=2, device=device).image.mean())


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_a_forked_process_renders(device: str, absent: Callable[[str], NoReturn]) -> None:
    try:
        expected = mean_of_cornell(device)
    except lampion.DeviceError as error:
        absent(str(error))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(mean_of_cornell, [device]).get(120) == expected


def test_a_graph_with_history_resumes_and_refuses_shards(cornell: lampion.Scene) -> None:
    settings: lampion.Settings = {"size": (12, 8), "graph": "restir-di", "device": "cpu"}
    start = pickle.loads(pickle.dumps(lampion.render(cornell, spp=3, **settings)))
    whole = lampion.render(cornell, spp=7, **settings)
    np.testing.assert_allclose(lampion.render(cornell, spp=7, resume=start, **settings).image, whole.image, rtol=1e-5)
    with pytest.raises(lampion.SettingError, match="history"):
        lampion.render(cornell, shard=(1, 2), **settings)


def test_a_graph_takes_settings_and_any_traversal_gives_its_layers(cornell: lampion.Scene) -> None:
    settings: lampion.Settings = {"size": 8, "spp": 2, "graph": "ris-projected-solid-angle", "device": "cpu"}
    plain, looped = (lampion.render(cornell, traversal=kind, **settings) for kind in (None, "triangle-loop"))
    np.testing.assert_array_equal(looped["light_only"], plain["light_only"])
    changed = lampion.render(cornell, graph_settings={"RIS_CANDIDATE_COUNT": 1}, **settings)
    assert changed.info["graph"] != plain.info["graph"] and np.any(changed.image != plain.image)


def test_time_and_noise_end_a_render(cornell: lampion.Scene) -> None:
    assert lampion.render(cornell, time=0.001, **SMALL).info["finished"]
    capture = lampion.render(cornell, noise=0.05, **SMALL)
    assert np.mean(capture["error"] ** 2 / (capture.image**2 + 0.01)) <= 0.05**2


def test_the_gpu_agrees_with_the_cpu(cornell: lampion.Scene, absent: Callable[[str], NoReturn]) -> None:
    if not any(device.kind == "gpu" and device.refusal is None for device in lampion.devices()):
        absent("a GPU adapter")
    gpu, cpu = (lampion.render(cornell, size=8, spp=4, depth=1, learning=False, device=on) for on in ("gpu", "cpu"))
    assert gpu.info["device"] == "gpu" and gpu.image.mean() == pytest.approx(cpu.image.mean(), rel=0.01)


@pytest.mark.parametrize(
    ("keywords", "error", "words"),
    [
        ({"spp": 0}, lampion.SettingError, "0 samples"),
        ({"spp": -1}, lampion.SettingError, "spp"),
        ({"spp": 1.5}, TypeError, "spp"),
        ({"size": (1, 2, 3)}, lampion.SettingError, "size"),
        ({"size": 10**5}, lampion.SettingError, "16384"),
        ({"fov": 200}, lampion.SettingError, "fov"),
        ({"eye": (1, 2)}, lampion.SettingError, "eye"),
        ({"time": float("nan")}, lampion.SettingError, "time"),
        ({"noise": 0}, lampion.SettingError, "noise"),
        ({"shard": (0, 0)}, lampion.SettingError, "shard"),
        ({"layers": ["fog"]}, lampion.SettingError, "albedo"),
        ({"light_sampling": "best"}, lampion.SettingError, "adaptive"),
        ({"graph": "restir-di"}, lampion.SettingError, "depth 1"),
        ({"graph_settings": {"A": 1}}, lampion.SettingError, "need a graph"),
        ({"resume": True}, lampion.SettingError, "output"),
        ({"output": "nowhere/a.exr"}, FileNotFoundError, "nowhere"),
        ({"samples": 4}, TypeError, "samples"),
    ],
)
def test_bad_settings_are_named(cornell: lampion.Scene, keywords: dict[str, Any], error: type, words: str) -> None:
    with pytest.raises(error, match=words):
        lampion.render(cornell, **{**SMALL, **keywords})
