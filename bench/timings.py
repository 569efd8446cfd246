"""Time each feature through the command, the library and Python, and the speed-up from more threads."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from scenes import generate
from terrain import write_binary_ply

MODES = ["adaptive", "uniform-area", "projected-solid-angle", "form-factor"]
TEMPLATES = [
    "veach-guibas-mis",
    "ris-projected-solid-angle",
    "polygonal-light-sampling",
    "tiled-vbuffer-nee",
    "restir-di",
]
CORNELL, FIELD = "builtin:cornell", "builtin:emitter-field"
EIGHT_K = {"size": (7680, 4320), "spp": 1, "depth": 1, "light_sampling": "uniform-area"}
Case = tuple[str, str, dict[str, Any]]


def cases(folder: Path, models: list[Path]) -> list[Case]:
    """Each has a name, a scene, and the keywords of `lampion.render`."""
    plain: dict[str, Any] = {"size": (288, 192), "spp": 8}
    return [
        ("start-up", CORNELL, {"size": (1, 1), "spp": 1}),
        ("first picture", CORNELL, {"size": (256, 256), "spp": 1}),
        ("`city`, one pixel", str(folder / "city.glb"), {"size": (1, 1), "spp": 1}),
        ("20M triangles", str(folder / "terrain.ply"), plain | {"spp": 1}),
        ("8K", CORNELL, EIGHT_K),
        *((f"`{mode}`", FIELD, plain | {"depth": 4, "light_sampling": mode}) for mode in MODES),
        *((f"`{name}`", FIELD, plain | {"spp": 1 if "polygonal" in name else 8, "graph": name}) for name in TEMPLATES),
        *((model.stem, str(model.resolve()), plain) for model in models),
    ]


def flags(keywords: dict[str, Any]) -> list[str]:
    text = {name: "x".join(map(str, value)) if name == "size" else value for name, value in keywords.items()}
    return [f"--{name.replace('_', '-')}={value}" for name, value in text.items()]


def fastest(work: Callable[[], Any], repeats: int) -> tuple[float, Any]:
    """The least wall time of `work`, and what that run returned. A slow job runs less often."""
    runs: list[tuple[float, Any]] = []
    while len(runs) < repeats and sum(seconds for seconds, _ in runs[1:]) < 2:
        for old in [*Path().glob("out*.exr"), *Path().glob("out*.png")]:
            old.unlink()
        start = time.perf_counter()
        result = work()
        runs.append((time.perf_counter() - start, result))
    return min(runs, key=lambda run: run[0])


class Timer:
    def __init__(self, args: argparse.Namespace) -> None:
        self.program, self.device, self.repeats = args.lampion, args.device, args.repeats

    def command(self, *words: str) -> tuple[float, bytes]:
        line = [self.program, *words]
        return fastest(lambda: subprocess.run(line, check=True, capture_output=True).stdout, self.repeats)

    def render(self, scene: str, *words: str, out: str = "out.exr") -> tuple[float, dict[str, float]]:
        """The whole command's time, and that of each of its calls to the library."""
        seconds, report = self.command("render", scene, "--json", f"--device={self.device}", "-o", out, *words)
        return seconds, json.loads(report)["seconds"]

    def in_python(self, scene: str, keywords: dict[str, Any]) -> float:
        import lampion

        def work() -> None:
            lampion.render(lampion.load(scene), device=self.device, **keywords).save("out.exr")

        return fastest(work, self.repeats)[0]


def renders(timer: Timer, folder: Path, args: argparse.Namespace) -> None:
    print("| Case | Command | Library | Load | Build | Render | Write | Python |\n" + "|---" * 8 + "|")
    for name, scene, keywords in cases(folder, args.models):
        whole, calls = timer.render(scene, *flags(keywords))
        parts = [calls[call] for call in ("load", "build", "render", "write")]
        python = f"{timer.in_python(scene, keywords):.3f}" if args.python else ""
        print(f"| {name} |", *(f"{seconds:.3f} |" for seconds in [whole, sum(parts), *parts]), python, "|", flush=True)


def other_commands(timer: Timer, folder: Path, _: argparse.Namespace) -> None:
    device, city = f"--device={timer.device}", str(folder / "city.glb")
    print(f"| 8K as a PNG | {timer.render(CORNELL, *flags(EIGHT_K), out='out.png')[0]:.3f} |")
    shards = [f"shard{index}.exr" for index in range(1, 5)]
    for index, shard in enumerate(shards):
        line = [timer.program, "render", CORNELL, device, *flags(EIGHT_K | {"size": (3840, 2160), "spp": 4})]
        subprocess.run([*line, f"--shard={index + 1}/4", "-o", shard], check=True, capture_output=True)
    lightmap = ["--lightmaps", "--uv-set=0", "--size=256", "--spp=4", "--env=1,1,1", "-o", "lightmaps"]
    for name, words in {
        "`merge`, four 4K shards": ["merge", *shards, "-o", "out.exr"],
        "`bake`, 256 probes in `city`": ["bake", city, device, "--grid=8x4x8", "--spp=256", "-o", "grid.json"],
        "`bake`, a lightmap of 200,000 triangles": ["bake", str(folder / "hills.ply"), device, *lightmap],
    }.items():
        print(f"| {name} | {timer.command(*words)[0]:.3f} |", flush=True)


def threads(timer: Timer, folder: Path, args: argparse.Namespace) -> None:
    """Whole commands. Processes side by side, one on each core, show what the machine itself allows."""
    cores = len(os.sched_getaffinity(0))
    for scene in (FIELD, str(folder / "city.glb")):
        line = [args.lampion, "render", scene, "--device=cpu", "--size=288x192", "--depth=4", f"--spp={args.spp}"]

        def side_by_side(processes: int, count: int, line: list[str] = line) -> float:
            def work() -> None:
                lines = [[*line, f"--threads={count}", "-o", f"out{index}.exr"] for index in range(processes)]
                for job in [subprocess.Popen(words, stderr=subprocess.DEVNULL) for words in lines]:
                    if job.wait():
                        sys.exit("a render has failed")

            return fastest(work, timer.repeats if count > 2 else 1)[0]

        alone = side_by_side(1, 1)
        gains = [f"{count} threads {alone / side_by_side(1, count):.2f}x" for count in sorted({2, cores})]
        limit = cores * alone / side_by_side(cores, 1)
        print(f"{Path(scene).name}: {alone:.1f} s;", *gains, f"({cores} processes {limit:.2f}x)", flush=True)


def main() -> None:
    parts = {"renders": renders, "others": other_commands, "threads": threads}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lampion", help="the program, by its absolute path or on PATH")
    parser.add_argument("models", type=Path, nargs="*", help="more scenes to time")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--spp", type=int, default=32, help="for the threads")
    parser.add_argument("--python", action="store_true", help="time the Python package too")
    parser.add_argument("--files", type=Path, help="keep the scenes in this folder, and reuse them")
    args = parser.parse_intermixed_args()
    args.models = [model.resolve() for model in args.models]
    with tempfile.TemporaryDirectory() as scratch:
        folder = (args.files or Path(scratch)).resolve()
        if not (folder / "terrain.ply").exists():
            folder.mkdir(exist_ok=True)
            generate("city", 7, folder / "city.glb")
            write_binary_ply(folder / "hills.ply", 200_000)
            write_binary_ply(folder / "terrain.ply", 20_000_000)
        os.chdir(scratch)
        for part in args.parts:
            parts[part](Timer(args), folder, args)


if __name__ == "__main__":
    main()
