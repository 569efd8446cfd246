"""Score renderers by efficiency, 1 / (relMSE x time), on the scenes of scenes.py."""

import argparse
import hashlib
import json
import math
import multiprocessing
import os
import resource
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from geometry import ASPECT
from peers import PEERS, Command, Frame, Job, Mitsuba, Renderer, clocks, read_exr, write_exr
from pictures import encode_png
from scenes import HEADLINE_SCENES, SCENES, generate

T = TypeVar("T")
Factory = Callable[[Job], Renderer]
PASS_SPP, WARM_SPP, MASK_SPP, TILE = 64, 4, 1024, 16
# The peer and sample count of each scene's reference, where it is not Mitsuba at 512.
REFERENCES = dict.fromkeys(("city", "rooms", "hundred-thousand", "million"), ("cycles", 128))


def silence() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


def isolated(function: Callable[..., T], *args: Any) -> T:
    """Run in a fresh process, so that renderers share no threads, libraries or peak memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), silence) as pool:
        return pool.submit(function, *args).result()


def converge(factory: Factory, job: Job, spp: int) -> np.ndarray:
    renderer = factory(job)
    return np.mean([renderer.render(PASS_SPP, 1000 + k).image for k in range(max(1, spp // PASS_SPP))], axis=0)


def cached(peer: str, job: Job, spp: int) -> np.ndarray:
    """A long render, from seeds that no scored image uses, kept beside the scene."""
    digest = hashlib.sha256(job.scene.read_bytes()).hexdigest()[:8]
    path = job.scene.with_name(f"{job.scene.stem}-{digest}-d{job.depth}-{job.width}-{peer}-{spp}.exr")
    if not path.exists():
        write_exr(path, isolated(converge, PEERS[peer], job, spp))
    return read_exr(path)


def scored_pixels(peer: str, job: Job) -> np.ndarray:
    return away_from_emitters(cached(peer, replace(job, depth=0), MASK_SPP))


def away_from_emitters(emission: np.ndarray) -> np.ndarray:
    """False where a pixel, or one of its eight neighbours, sees an emissive triangle."""
    lit = np.pad(emission.max(axis=-1) > 0, 1)
    return ~np.lib.stride_tricks.sliding_window_view(lit, (3, 3)).any(axis=(-2, -1))


def run(factory: Factory, job: Job, counts: list[int], seeds: int) -> tuple[list[list[Frame]], np.ndarray, float]:
    """Frames by sample count and seed, then the clocks and peak MiB up to the end of a warm-up render."""
    start = clocks()
    renderer = factory(job)
    renderer.render(WARM_SPP, 0)
    first = clocks() - start
    peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)) / 1024
    if isinstance(renderer, Mitsuba):  # it compiles a kernel for each sample count
        for spp in counts:
            renderer.render(spp, 0)
    rounds = [[renderer.render(spp, 1 + 2 * seed + k) for k, spp in enumerate(counts)] for seed in range(seeds)]
    return [list(frames) for frames in zip(*rounds, strict=True)], first, peak


def errors(frames: list[Frame], reference: np.ndarray, keep: np.ndarray) -> dict[str, float]:
    """Noise from the differences between seeds. The reference only scales it."""
    noise = np.diff([frame.image[keep].astype(float) for frame in frames], axis=0) / np.sqrt(2)
    r = reference[keep]
    relative = (noise**2 / (r**2 + 0.01)).mean(axis=(0, 2))
    return {
        "relmse": relative.mean(),
        "relmse_stderr": relative.std() / np.sqrt(relative.size),
        "mape": (np.abs(noise) / (r + 0.01)).mean(),
        "rmse": np.sqrt((noise**2).mean()),
    }


def agreement(frames: list[Frame], reference: np.ndarray, keep: np.ndarray) -> dict[str, float]:
    """What noise cannot show: whether the image is the same as the reference, overall and by tile."""

    def tiles(image: np.ndarray) -> np.ndarray:
        rows, columns = (np.arange(0, size, TILE) for size in keep.shape)
        return np.add.reduceat(np.add.reduceat(image * keep[..., None], rows, 0), columns, 1) / TILE**2

    images = np.array([frame.image for frame in frames], float)
    mean = images.mean(axis=0)
    variance = images[:, keep].mean(axis=-1).var(axis=0, ddof=1).mean()
    return {
        "mean": mean[keep].mean(),
        "mean_stderr": np.sqrt(variance / (len(frames) * keep.sum())),
        "mean_ratio": mean[keep].mean() / reference[keep].mean(dtype=float),
        "tile_error": (np.abs(tiles(mean) - tiles(reference)) / (tiles(reference) + 0.01)).mean(),
    }


def measure(
    factory: Factory, job: Job, counts: list[int], seeds: int, reference: np.ndarray, keep: np.ndarray
) -> tuple[dict[str, Any], np.ndarray]:
    (low, high), first, peak = isolated(run, factory, job, counts, seeds)
    noise = {spp: errors(frames, reference, keep) for spp, frames in zip(counts, (low, high), strict=True)}
    row: dict[str, Any] = {"errors": noise, "peak_mib": peak, **agreement(high, reference, keep)}
    for clock, elapsed in zip(("cpu", "wall"), first, strict=True):
        slopes = np.array([getattr(b, clock) - getattr(a, clock) for a, b in zip(low, high, strict=True)]) / (
            counts[1] - counts[0]
        )
        per_spp = np.median(slopes) if np.median(slopes) > 0 else np.nan
        row[clock] = {
            "ns_per_sample": per_spp * 1e9 / keep.size,
            "ns_per_sample_by_seed": (slopes * 1e9 / keep.size).tolist(),
            "setup_s": elapsed - WARM_SPP * per_spp,
            "efficiency": 1 / (noise[counts[1]]["relmse"] * per_spp * counts[1]),
        }
    return row, np.mean([frame.image for frame in high], axis=0)


def write_png(path: Path, image: np.ndarray) -> None:
    path.write_bytes(encode_png(image.clip(0, 1) ** (1 / 2.2)))


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--out", type=Path, required=True, help="folder for scenes, references, pictures and results.jsonl")
    add("--scenes", nargs="+", choices=SCENES, default=list(HEADLINE_SCENES))
    add("--scene-seed", type=int, default=0, help="changes the layout of every scene")
    add("--depths", nargs="+", type=int, default=[1, 4])
    add("--peers", nargs="*", choices=PEERS, default=["cycles", "cycles-notree", "mitsuba"])
    add("--command", nargs=2, action="append", default=[], metavar=("NAME", "TEMPLATE"), help="a further renderer")
    add("--spp", nargs=2, type=int, default=[16, 64], metavar=("LOW", "HIGH"), help="square numbers")
    add("--seeds", type=int, default=2, help="independent renders at each sample count")
    add("--width", type=int, default=288, help="the height is two thirds of it")
    add("--reference-scale", type=int, default=1, help="multiplies the references' sample counts")
    add("--reference-peer", choices=("mitsuba", "mitsuba-cuda"), help="renders every reference and mask")
    add("--clock", choices=("cpu", "wall"), default="cpu", help="the clock to print; both are saved")
    args = parser.parse_args()
    if args.seeds < 2 or min(args.depths) < 1 or args.width % 3 or args.spp[0] >= args.spp[1]:
        parser.error("need two or more seeds, depths from 1, a width divisible by 3, and LOW below HIGH")
    if any(spp < 1 or math.isqrt(spp) ** 2 != spp for spp in args.spp):
        parser.error("sample counts must be square numbers, or Mitsuba's sampler may round them up")
    return args


def main() -> None:
    args = arguments()
    args.out.mkdir(parents=True, exist_ok=True)
    renderers = {name: PEERS[name] for name in args.peers} | {
        name: partial(Command, template=text) for name, text in args.command
    }
    low, high = args.spp
    print(
        f"| scene | depth | renderer | ns/sample | relMSE@{low} | relMSE@{high} "
        f"| MAPE@{high} | RMSE@{high} | efficiency | mean/ref | tile error | set-up s |"
    )
    print("|---" * 12 + "|")
    for scene in args.scenes:
        path = (args.out / f"{scene}-{args.scene_seed}.glb").resolve()
        metadata = isolated(generate, scene, args.scene_seed, path)
        peer, spp = REFERENCES.get(scene, ("mitsuba", 512))
        if args.reference_peer:
            peer, spp = args.reference_peer, 512
        for depth in args.depths:
            job = Job(path, depth, args.width, round(args.width / ASPECT))
            keep, reference = (
                scored_pixels(args.reference_peer or "mitsuba", job),
                cached(peer, job, spp * args.reference_scale),
            )
            write_png(args.out / f"{path.stem}-d{depth}-reference.png", reference)
            for name, factory in renderers.items():
                row, image = measure(factory, job, args.spp, args.seeds, reference, keep)
                write_png(args.out / f"{path.stem}-d{depth}-{name}.png", image)
                context = {
                    "scene": metadata,
                    "depth": depth,
                    "renderer": name,
                    "width": job.width,
                    "scored": keep.mean(),
                }
                with (args.out / "results.jsonl").open("a") as results:
                    print(json.dumps(context | row), file=results)
                cost, noise = row[args.clock], row["errors"]
                figures = [
                    noise[low]["relmse"],
                    *(noise[high][key] for key in ("relmse", "mape", "rmse")),
                    cost["efficiency"],
                ]
                cells = [
                    f"{cost['ns_per_sample']:.4g}",
                    *(f"{x:.3g}" for x in figures),
                    f"{row['mean_ratio']:.4f}",
                    f"{row['tile_error']:.4f}",
                    f"{cost['setup_s']:.2f}",
                ]
                print(f"| {scene} | {depth} | {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
