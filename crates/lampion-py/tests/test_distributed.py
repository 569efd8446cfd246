"""Rendering through Ray, on the loopback interface only."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pytest
import ray
from manual import ROOT, blocks, run_python
from ray.cluster_utils import Cluster

import lampion
from lampion import distributed

SMALL: lampion.Settings = {"size": (12, 8), "spp": 21, "depth": 2, "layers": ["error", "depth"], "device": "cpu"}
WORKER = {"num_cpus": 1, "object_store_memory": 80 * 2**20}


def assert_same(found: lampion.Capture, expected: lampion.Capture) -> None:
    assert found.info == expected.info
    np.testing.assert_allclose(found.image, expected.image, rtol=1e-5)
    for layer in expected.layers:
        np.testing.assert_allclose(found[layer], expected[layer], rtol=1e-3, atol=1e-5, err_msg=layer)


def test_without_an_address_ray_is_started_on_loopback_and_stopped(cornell: lampion.Scene) -> None:
    cornell.set_camera(eye=(0.5, 1, 5))
    environment, hosts = dict(os.environ), set()

    def note_hosts(_: lampion.Progress) -> None:
        hosts.update(node["NodeManagerAddress"] for node in ray.nodes())

    assert_same(distributed.render(cornell, progress=note_hosts, **SMALL), lampion.render(cornell, **SMALL))
    assert hosts == {"127.0.0.1"} and not ray.is_initialized() and os.environ["HOME"] == environment["HOME"]


@pytest.fixture(scope="class")
def cluster(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Any]:
    """A head that runs no tasks, and two workers."""
    environment = distributed.local_cluster_environment(Path(tmp_path_factory.mktemp("home")))
    with mock.patch.dict(os.environ, environment), mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False):
        # A dead machine is noticed within two seconds, instead of twenty.
        checks = {
            "health_check_initial_delay_ms": 0,
            "health_check_period_ms": 500,
            "health_check_failure_threshold": 3,
        }
        head = {**WORKER, "num_cpus": 0, "include_dashboard": False, "_system_config": checks}
        started = Cluster(initialize_head=True, head_node_args=head)
        try:
            for _ in range(2):
                started.add_node(**WORKER)
            yield started
        finally:
            ray.shutdown()
            started.shutdown()


class TestTwoWorkers:
    def test_an_address_is_connected_to_and_left(self, cluster: Any, cornell: lampion.Scene) -> None:
        assert cluster.address.startswith("127.0.0.1:")
        assert_same(distributed.render(cornell, address=cluster.address, **SMALL), lampion.render(cornell, **SMALL))
        assert not ray.is_initialized()

    def test_every_mode_gives_the_local_picture(self, cluster: Any, cornell: lampion.Scene) -> None:
        ray.init(cluster.address, ignore_reinit_error=True)
        for mode in ("uniform-area", "projected-solid-angle", "form-factor"):
            found = distributed.render(cornell, shards=5, light_sampling=mode, **SMALL)
            assert_same(found, lampion.render(cornell, light_sampling=mode, **SMALL))

    def test_the_manuals_example_runs(self, cluster: Any, cornell: lampion.Scene) -> None:
        ray.init(cluster.address, ignore_reinit_error=True)
        [example] = [block for block in blocks(ROOT / "docs/python.md", "python") if "distributed" in block]
        run_python([example, "assert capture.info['finished']"], lampion=lampion, scene=cornell)

    def test_mistakes_come_back_as_our_exceptions(self, cluster: Any, cornell: lampion.Scene) -> None:
        ray.init(cluster.address, ignore_reinit_error=True)
        for keywords, error, words in [
            ({"shards": 22}, lampion.SettingError, "21 samples"),
            ({"light_groups": {"key": "Lamp"}}, lampion.SettingError, "no light is named"),
            ({"device": "gpu"}, lampion.DeviceError, "1 GPUs"),
        ]:
            with pytest.raises(error, match=words):
                distributed.render(cornell, **{**SMALL, **keywords})
        part = distributed.render(cornell, shards=3, progress=lambda _: False, **SMALL)
        assert (part.info["samples"], part.info["finished"]) == (7, False)

    def test_killing_a_worker_changes_no_bit(self, cluster: Any, cornell: lampion.Scene) -> None:
        ray.init(cluster.address, ignore_reinit_error=True)
        settings = {**SMALL, "size": (96, 64), "spp": 96, "shards": 12}
        undisturbed = distributed.render(cornell, **settings)

        def kill_once(_: lampion.Progress) -> None:
            if len(cluster.worker_nodes) == 2:
                cluster.remove_node(next(iter(cluster.worker_nodes)), allow_graceful=False)

        disturbed = distributed.render(cornell, progress=kill_once, **settings)
        assert len(cluster.worker_nodes) == 1 and disturbed.info == undisturbed.info
        for layer in undisturbed.layers:
            np.testing.assert_array_equal(disturbed[layer], undisturbed[layer])
