"""One large mesh, for timing importers and builders."""

from pathlib import Path

import numpy as np

PLY_HEADER = (
    "ply\nformat {} 1.0\nelement vertex {}\n"
    + "".join(f"property float {name}\n" for name in ["x", "y", "z", "nx", "ny", "nz", "u", "v"])
    + "element face {}\nproperty list uchar int vertex_indices\nend_header\n"
)


def terrain(triangles: int) -> tuple[np.ndarray, np.ndarray]:
    """Vertices with a position, a normal and texture coordinates, and triangles."""
    side = round((triangles / 2) ** 0.5) + 1
    v, u = np.mgrid[:side, :side] / side
    height = 0.1 * np.sin(16 * u) * np.cos(20 * v)
    normals = np.stack([*-side * np.array(np.gradient(height))[::-1], np.ones_like(u)])
    vertices = np.stack([u, v, height, *normals / np.linalg.norm(normals, axis=0), u, v], axis=-1)
    first = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    faces = first + [0, 1, side, 1, side + 1, side]
    return vertices.reshape(-1, 8).astype("<f4"), faces.reshape(-1, 3).astype("<u4")


def write_binary_ply(path: Path, triangles: int) -> None:
    vertices, faces = terrain(triangles)
    lists = np.hstack([np.full((len(faces), 1), 3, np.uint8), faces.view(np.uint8)])
    header = PLY_HEADER.format("binary_little_endian", len(vertices), len(faces)).encode()
    path.write_bytes(header + vertices.tobytes() + lists.tobytes())
