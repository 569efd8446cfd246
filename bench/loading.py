"""Time Lampion and Mitsuba as they load one large mesh from each format."""

import argparse
import struct
import subprocess
import tempfile
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import BinaryIO

import mitsuba as mi
import numpy as np

from peers import clocks
from terrain import PLY_HEADER, terrain, write_binary_ply


def write_rows(file: BinaryIO, pattern: str, rows: np.ndarray) -> None:
    for block in np.array_split(rows, 100):
        file.write(((pattern + "\n") * len(block) % tuple(block.ravel().tolist())).encode())


def write_files(folder: Path, triangles: int) -> None:
    vertices, faces = terrain(triangles)
    positions, normals, uvs = np.hsplit(vertices, [3, 6])
    with open(folder / "mesh.obj", "wb") as file:
        for pattern, rows in [("v %f %f %f", positions), ("vn %.4f %.4f %.4f", normals), ("vt %f %f", uvs)]:
            write_rows(file, pattern, rows)
        write_rows(file, "f" + " %d/%d/%d" * 3, (faces + 1).repeat(3, axis=1))
    with open(folder / "ascii.ply", "wb") as file:
        file.write(PLY_HEADER.format("ascii", len(vertices), len(faces)).encode())
        write_rows(file, " ".join(["%f"] * 8), vertices)
        write_rows(file, "3 %d %d %d", faces)
    write_binary_ply(folder / "mesh.ply", triangles)
    arrays = b"".join(array.tobytes() for array in [positions, normals, uvs, faces])
    stream = zlib.compress(struct.pack("<IxQQ", 0x1003, len(vertices), len(faces)) + arrays)
    (folder / "mesh.serialized").write_bytes(struct.pack("<HH", 0x041C, 4) + stream + struct.pack("<QI", 0, 1))
    (folder / "ply.pbrt").write_text('WorldBegin Shape "plymesh" "string filename" "mesh.ply"')
    for kind in ["obj", "ply", "serialized"]:
        shape = f'<shape type="{kind}"><string name="filename" value="mesh.{kind}"/></shape>'
        (folder / f"{kind}.xml").write_text(f'<scene version="3.0.0">{shape}</scene>')


def least(action: Callable[[], object], repeats: int) -> np.ndarray:
    """The least CPU and wall seconds of several runs."""

    def once() -> np.ndarray:
        start = clocks()
        action()
        return clocks() - start

    return np.min([once() for _ in range(repeats)], axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lampion", default="lampion", help="the program")
    parser.add_argument("--triangles", type=int, default=5_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--files", type=Path, help="keep the files in this folder, and reuse them")
    args = parser.parse_args()
    mi.set_variant("scalar_rgb")
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.files or Path(scratch)
        if not (folder / "serialized.xml").exists():
            folder.mkdir(exist_ok=True)
            write_files(folder, args.triangles)
        print("scene            Lampion CPU, wall    Mitsuba CPU, wall   ratio CPU, wall")
        cases = {"mesh.obj": "mesh.obj", "mesh.ply": "mesh.ply", "ascii.ply": "ascii.ply", "ply.pbrt": "mesh.ply"}
        for scene, mesh in (cases | {f"{kind}.xml": f"mesh.{kind}" for kind in ["obj", "ply", "serialized"]}).items():
            command = [args.lampion, "info", folder / scene]
            ours = least(partial(subprocess.run, command, check=True, capture_output=True), args.repeats)
            # The shape alone, since Mitsuba's loading of a scene also builds its BVH.
            shape = {"type": Path(mesh).suffix[1:], "filename": str(folder / mesh)}
            theirs = least(partial(mi.load_dict, shape), args.repeats)
            print(
                f"{scene:16}", *(f"{cpu:9.3f} {wall:9.3f}" for cpu, wall in [ours, theirs, theirs / ours]), flush=True
            )


if __name__ == "__main__":
    main()
