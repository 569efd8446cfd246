"""The headline figure: the peer's relMSE over a command's, at equal time.

The command is charged for its whole run: start, load, build, training, render and write.
The peer gets all of that time for rendering alone.
"""

import argparse
import math
import sys
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np

from geometry import ASPECT
from peers import PEERS, Command, Frame, Job
from scenes import HEADLINE_SCENES, SCENES, generate
from score import REFERENCES, Factory, agreement, cached, errors, isolated, scored_pixels


def at_samples(factory: Factory, job: Job, spp: int, seeds: int) -> list[Frame]:
    renderer = factory(job)
    return [renderer.render(spp, 1 + seed) for seed in range(seeds)]


def at_time(factory: Factory, job: Job, seconds: float, clock: str, seeds: int) -> tuple[int, list[Frame]]:
    """Frames at the square sample count that takes about `seconds`, with kernel compilation left out."""
    renderer, spp = factory(job), 16
    most = math.isqrt((2**32 - 1) // (job.width * job.height))  # Mitsuba counts a picture's samples in 32 bits
    for _ in range(2):
        renderer.render(spp, 0)
        side = round(math.sqrt(spp * seconds / getattr(renderer.render(spp, 0), clock)))
        spp = min(max(1, side), most) ** 2
    renderer.render(spp, 0)
    return spp, [renderer.render(spp, 1 + seed) for seed in range(seeds)]


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("template", help="shell command with {scene} {spp} {seed} {depth} {width} {height} {sky} {out}")
    add("--out", type=Path, required=True, help="folder for scenes and references")
    add("--peer", choices=PEERS, default="mitsuba", help="mitsuba-cuda is timed by the wall clock, others by CPU time")
    add("--scenes", nargs="+", choices=SCENES, default=list(HEADLINE_SCENES))
    add("--scene-seed", type=int, default=0, help="changes the layout of every scene")
    add("--depths", nargs="+", type=int, default=[1, 4])
    add("--spp", type=int, default=64, help="the command's sample count")
    add("--seeds", type=int, default=2, help="independent renders by each side")
    add("--width", type=int, default=288, help="the height is two thirds of it")
    add("--need", nargs=2, type=float, default=[0, 0], metavar=("MEAN", "WORST"), help="exit 1 below these ratios")
    return parser.parse_args()


def main() -> None:
    args = arguments()
    args.out.mkdir(parents=True, exist_ok=True)
    gpu = args.peer == "mitsuba-cuda"
    clock, mask_peer = ("wall", args.peer) if gpu else ("cpu", "mitsuba")
    ratios, drifts = [], []
    print("| scene | depth | seconds | relMSE | peer spp | peer seconds | peer relMSE | ratio | mean/peer |")
    print("|---" * 9 + "|")
    for scene in args.scenes:
        path = (args.out / f"{scene}-{args.scene_seed}.glb").resolve()
        isolated(generate, scene, args.scene_seed, path)
        reference_peer, reference_spp = (args.peer, 512) if gpu else REFERENCES.get(scene, ("mitsuba", 512))
        for depth in args.depths:
            job = Job(path, depth, args.width, round(args.width / ASPECT))
            keep, reference = scored_pixels(mask_peer, job), cached(reference_peer, job, reference_spp)
            ours = at_samples(partial(Command, template=args.template), job, args.spp, args.seeds)
            seconds = np.mean([getattr(frame, clock) for frame in ours])
            spp, theirs = isolated(at_time, PEERS[args.peer], job, seconds, clock, args.seeds)
            peer_seconds = np.mean([getattr(frame, clock) for frame in theirs])
            error, peer_error = (errors(frames, reference, keep)["relmse"] for frames in (ours, theirs))
            mean, peer_mean = (agreement(frames, reference, keep)["mean"] for frames in (ours, theirs))
            ratios.append(peer_error * peer_seconds / (error * seconds))
            drifts.append(abs(mean / peer_mean - 1))
            cells = f"{seconds:.2f} | {error:.3g} | {spp} | {peer_seconds:.2f} "
            cells += f"| {peer_error:.3g} | {ratios[-1]:.2f} | {mean / peer_mean:.4f}"
            print(f"| {scene} | {depth} | {cells} |", flush=True)
    overall, worst = geometric_mean(ratios), min(ratios)
    print(
        f"against {args.peer}: geometric mean {overall:.2f}x, worst {worst:.2f}x, image means within {max(drifts):.1%}"
    )
    sys.exit(int(overall < args.need[0] or worst < args.need[1]))


if __name__ == "__main__":
    main()
