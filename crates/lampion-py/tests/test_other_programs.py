"""The command, the OpenEXR package, oiiotool and Open Image Denoise."""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

import numpy as np
import OpenEXR
import pytest
from manual import COMMAND

import lampion

GROUP = "a_name_that_is_longer_than_31_bytes_é"


@pytest.fixture
def stored(cornell: lampion.Scene, tmp_path: Path) -> tuple[lampion.Capture, str]:
    """A crop with every layer, and its file."""
    layers = ["albedo", "normal", "depth", "error"]
    settings = {"size": (12, 8), "crop": (2, 1, 7, 5), "spp": 8, "depth": 2, "seed": 5, "env": 0.5, "device": "cpu"}
    path = str(tmp_path / "a.exr")
    return lampion.render(cornell, layers=layers, light_groups={GROUP: "@env*"}, output=path, **settings), path


def test_the_openexr_package_reads_every_layer_and_the_identity(stored: tuple[lampion.Capture, str]) -> None:
    capture, path = stored
    with OpenEXR.File(path, separate_channels=True) as file:
        header, channels = dict(file.header()), {name: each.pixels for name, each in file.channels().items()}
    np.testing.assert_array_equal(
        [header["dataWindow"], header["displayWindow"]], [[[2, 1], [8, 5]], [[0, 0], [11, 7]]]
    )
    assert (header["lampion:format_version"], header["lampion:seed"]) == ("2", "5")
    assert json.loads(header["lampion:camera"]) == capture.info["camera"]
    np.testing.assert_array_equal(np.dstack([channels[name] for name in "RGB"]), capture.image)
    assert f"light_{GROUP}" in capture
    for layer in capture.layers:
        names = {"alpha": ["A"], "depth": ["Z"]}.get(layer, [f"{layer}.{name}" for name in "RGB"])
        np.testing.assert_array_equal(np.dstack([channels[name] for name in names]).squeeze(), capture[layer])


def test_oiiotool_reads_layers_and_its_compressed_copy_still_merges(
    stored: tuple[lampion.Capture, str], tmp_path: Path, absent: Callable[[str], NoReturn]
) -> None:
    capture, path = stored
    tool = shutil.which("oiiotool", path=Path(sys.executable).parent) or shutil.which("oiiotool") or absent("oiiotool")
    albedo, zipped = tmp_path / "albedo.exr", tmp_path / "zip.exr"
    subprocess.run([tool, path, "--ch", "R=albedo.R,G=albedo.G,B=albedo.B", "-o", albedo], check=True)
    np.testing.assert_array_equal(lampion.read(albedo).image, capture["albedo"])
    subprocess.run([tool, path, "--compression", "zip", "-o", zipped], check=True)
    np.testing.assert_allclose(lampion.merge([zipped]).image, capture.image, rtol=1e-6)
    subprocess.run([tool, path, "--crop", "2x2+3+2", "-o", zipped], check=True)
    assert lampion.read(zipped).image.shape == (2, 2, 3) and not lampion.read(zipped).info


def test_the_command_writes_the_same_file(tmp_path: Path, absent: Callable[[str], NoReturn]) -> None:
    if not COMMAND.exists():
        absent("the lampion command")
    flags = "--size 9 --spp 3 --seed 4 --eye 1,1,5 --fov 30 --aperture 0.1 --filter tent --layers normal --device cpu"
    subprocess.run([COMMAND, "render", "builtin:penumbra", "-o", tmp_path / "a.exr", *flags.split()], check=True)
    scene = lampion.load("builtin:penumbra")
    scene.set_camera(eye=(1, 1, 5), fov=30, aperture=0.1)
    lampion.render(scene, size=9, spp=3, seed=4, filter="tent", layers=["normal"], device="cpu").save(
        tmp_path / "b.exr"
    )
    assert (tmp_path / "a.exr").read_bytes() == (tmp_path / "b.exr").read_bytes()


def test_denoising_adds_a_biased_layer(cornell: lampion.Scene, absent: Callable[[str], NoReturn]) -> None:
    capture = lampion.render(cornell, size=32, spp=2, depth=2, layers=["albedo", "normal"], device="cpu")
    try:
        denoised = capture.denoised()
    except lampion.DeviceError:
        absent("Open Image Denoise")
    np.testing.assert_array_equal(denoised.image, capture.image)
    assert denoised.info["biased_layers"] == ["denoised"] and "denoised" not in capture
    assert np.median(denoised["denoised"]) == pytest.approx(np.median(capture.image), rel=0.2)
