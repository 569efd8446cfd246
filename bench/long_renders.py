"""Measure what checkpoints, Python and merging cost, and what a killed render loses. Needs the Python package."""

import argparse
import json
import os
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import lampion

SCENE = "builtin:emitter-field"


def render(command: str, flags: str) -> dict[str, Any]:
    line = [command, "render", SCENE, "--device", "cpu", "--json", *flags.split()]
    return dict(json.loads(subprocess.run(line, check=True, capture_output=True).stdout))


def checkpoints(command: str) -> None:
    """The share of a render with the default interval that is not spent on transport."""
    for size, seconds in (("1920x1080", 130), ("3840x2160", 200)):
        report = render(command, f"-o a.exr -o a.png --force --size {size} --time {seconds} --depth 1")
        spent = report["seconds"]["render"] - report["seconds"]["kernel"]
        print(
            f"{size}: {report['checkpoints']} checkpoints in {spent:.2f} s, {spent / report['seconds']['render']:.2%}"
        )


def python(command: str) -> None:
    """Loading, building, rendering and writing, in alternation. The interpreter is already running."""

    def in_python() -> None:
        lampion.render(lampion.load(SCENE), size=(288, 192), spp=8, device="cpu", progress=lambda _: None).save("b.exr")

    def timed(work: Callable[[], object]) -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    pairs = [
        (timed(lambda: render(command, "-o a.exr --force --size 288x192 --spp 8")), timed(in_python)) for _ in range(31)
    ]
    ratio = statistics.median(ours / theirs for theirs, ours in pairs)
    print(f"command {statistics.median(pair[0] for pair in pairs):.2f} s; median ratio of Python {ratio:.3f}")


def kills(command: str) -> None:
    """How old the checkpoint is at each of 50 kills, and whether the end result is the uninterrupted one."""
    interval, flags, ages = 0.5, "--size 256x192 --depth 2 --device cpu", []
    generator = random.Random(1)
    for _ in range(50):
        line = [command, "render", SCENE, *f"{flags} -o k.exr --resume --spp 1000000 --checkpoint {interval}".split()]
        start = time.time()
        with subprocess.Popen(line, stderr=subprocess.DEVNULL) as process:
            time.sleep(generator.uniform(0.05, 1.5))
            process.kill()
            killed = time.time()
        saved = os.stat("k.exr").st_mtime if os.path.exists("k.exr") and lampion.read("k.exr").info else 0
        ages.append(killed - max(saved, start))
    resumed = lampion.read("k.exr")
    whole = lampion.render(lampion.load(SCENE), size=(256, 192), depth=2, spp=resumed.info["samples"], device="cpu")
    difference = np.max(np.abs(resumed.image - whole.image) / np.maximum(whole.image, 1e-30))
    print(f"oldest checkpoint {max(ages):.2f} s of {interval} s; {whole.info['samples']} spp, off by {difference:.1e}")


def merging(command: str) -> None:
    """The peak memory of merging 100 shards at 4K. To spare the disk, they are sparse, black copies of one."""
    width, height, count = 3840, 2160, 100
    # Each shard's range has as many digits as the first's, so only those change in the header.
    render(command, f"-o s.exr --force --size {width}x{height} --spp 400 --shard 200/400 --depth 0")
    size, row = os.path.getsize("s.exr"), 8 + width * 15 * 4
    with open("s.exr", "rb") as shard:
        header = shard.read(size - height * row)
    for index in range(count):
        with open(f"s{index}.exr", "wb") as copy:
            copy.write(header.replace(b"[[199,200]]", f"[[{100 + index},{101 + index}]]".encode()))
            for y in range(height):
                copy.seek(len(header) + y * row)
                copy.write(y.to_bytes(4, "little") + (row - 8).to_bytes(4, "little"))
            copy.truncate(size)
    start = time.perf_counter()
    process = subprocess.Popen([command, "merge", *(f"s{index}.exr" for index in range(count)), "-o", "m.exr"])
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0 and lampion.read("m.exr").info["samples"] == count
    peak = usage.ru_maxrss * 1024
    print(
        f"{peak / 1e9:.2f} GB, {peak / size:.1f} shards of {size / 1e9:.2f} GB, in {time.perf_counter() - start:.0f} s"
    )


def main() -> None:
    measurements = {each.__name__: each for each in (checkpoints, python, kills, merging)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measurement", choices=measurements)
    parser.add_argument("--lampion", default="target/release/lampion", type=Path)
    args = parser.parse_args()
    command = str(args.lampion.resolve())
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        measurements[args.measurement](command)


if __name__ == "__main__":
    main()
