"""Render one scene with Mitsuba, Cycles and a command in the same CPU time, and join the pictures in a PNG."""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

from duel import at_samples, at_time
from geometry import ASPECT
from peers import PEERS, Command, Job
from scenes import SCENES, generate
from score import isolated, write_png


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("template", help="shell command, as for duel.py")
    add("picture", type=Path, help="PNG to write: Mitsuba, Cycles, the command")
    add("--out", type=Path, required=True, help="folder for the scene")
    add("--scene", choices=SCENES, default="city")
    for name, default in {"scene-seed": 7, "depth": 4, "spp": 4, "width": 432}.items():
        add(f"--{name}", type=int, default=default)
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    path = (args.out / f"{args.scene}-{args.scene_seed}.glb").resolve()
    generate(args.scene, args.scene_seed, path)
    job = Job(path, args.depth, args.width, round(args.width / ASPECT))
    (ours,) = at_samples(partial(Command, template=args.template), job, args.spp, 1)
    print(f"command: {args.spp} spp in {ours.cpu:.2f} s")
    images = []
    for peer in ("mitsuba", "cycles"):
        spp, (frame,) = isolated(at_time, PEERS[peer], job, ours.cpu, "cpu", 1)
        print(f"{peer}: {spp} spp in {frame.cpu:.2f} s")
        images.append(frame.image)
    write_png(args.picture, np.hstack([*images, ours.image]))


if __name__ == "__main__":
    main()
