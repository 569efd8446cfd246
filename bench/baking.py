"""The error of a lightmap of the whole floor of `rooms`, under `uniform-area` and `adaptive` at equal time."""

import argparse
import json
import subprocess
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from geometry import Mesh
from glb import encode
from peers import read_exr
from scenes import PAINTS, rooms


def write_scene(path: Path) -> None:
    """`rooms`, in which the floor is the only mesh with texture coordinates."""
    scene = rooms(Random(1))
    painted = scene.triangles[PAINTS[3]]
    points = np.array([painted.pop(0), painted.pop(0)]).reshape(-1, 3)
    floor = Mesh(PAINTS[3], points, np.arange(6).reshape(2, 3), points[:, ::2] / 48 + 0.5)
    path.write_bytes(encode(scene, [floor, *scene.meshes()]))


def bake(args: argparse.Namespace, name: str, flags: str) -> tuple[np.ndarray, dict[str, Any]]:
    """The floor's irradiance over pi, and the command's summary."""
    folder = args.out / name
    command = [args.lampion, "bake", args.out / "rooms.glb", "--lightmaps", "--uv-set", "0", "-o", folder, "--json"]
    command += f"--size {args.size} --device {args.device} {flags}".split()
    summary = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    return read_exr(next(folder.glob("*.exr"))).astype(float) / np.pi, summary


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--lampion", default="lampion")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--size", type=int, default=128)
    parser.add_argument("--seconds", type=float, default=5)
    parser.add_argument("--reference-spp", type=int, default=1024)
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    write_scene(args.out / "rooms.glb")
    for depth in (1, 4):
        reference, _ = bake(args, f"reference-{depth}", f"--depth {depth} --spp {args.reference_spp} --seed 99")
        errors = []
        for mode in ("uniform-area", "adaptive"):
            found, summary = bake(
                args, f"{mode}-{depth}", f"--depth {depth} --time {args.seconds} --light-sampling {mode}"
            )
            errors.append(np.mean((found - reference) ** 2 / (reference**2 + 0.01)))
            print(
                f"depth {depth}, {mode}: {summary['samples']} spp in {summary['seconds']['total']:.2f} s, "
                f"relMSE {errors[-1]:.3g}, mean {found.mean() / reference.mean():.4f} of the reference's"
            )
        print(f"depth {depth}: {errors[0] / errors[1]:.1f} times lower")


if __name__ == "__main__":
    main()
