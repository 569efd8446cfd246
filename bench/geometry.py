"""The materials and shapes that scenes are made of. Units are metres, +Y is up and shading is flat."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Vec = tuple[float, float, float]
X, Y, Z = np.eye(3)
ASPECT = 1.5


@dataclass(frozen=True)
class Material:
    """Pure Lambert unless `metallic` or `specular` is set; emits `tint` times `strength` times `picture`."""

    color: Vec = (0, 0, 0)
    roughness: float = 1.0
    metallic: float = 0.0
    specular: float = 0.0
    tint: Vec = (0, 0, 0)
    strength: float = 0.0
    picture: bytes = b""  # a PNG file


BLACK = Material()


@dataclass(frozen=True)
class Mesh:
    """Indexed triangles. Texture coordinates start at a picture's top left."""

    material: Material
    points: np.ndarray
    faces: np.ndarray
    uvs: np.ndarray | None = None


def axes(angle: float) -> tuple[np.ndarray, np.ndarray]:
    """X and Z, turned by `angle` about Y."""
    return math.cos(angle) * X - math.sin(angle) * Z, math.sin(angle) * X + math.cos(angle) * Z


def rectangle(centre: ArrayLike, u: np.ndarray, v: np.ndarray) -> list[np.ndarray]:
    """The corners around half-edges `u` and `v`, counter-clockwise from the bottom left."""
    return [np.asarray(centre) + offset for offset in (-u - v, u - v, u + v, v - u)]


@dataclass
class Scene:
    """Loose triangles by material, and meshes that are already indexed."""

    eye: Vec
    target: Vec
    yfov: float
    sun: tuple[Vec, float] | None = None  # direction of travel, irradiance
    sky: Vec = (0, 0, 0)
    triangles: dict[Material, list[Any]] = field(default_factory=lambda: defaultdict(list))
    indexed: list[Mesh] = field(default_factory=list)

    def meshes(self) -> list[Mesh]:
        """All geometry, with the loose triangles of each material welded into one mesh."""
        welded = []
        for material, triangles in self.triangles.items():
            corners = (np.array(triangles).reshape(-1, 3).round(6) + 0.0).astype("<f4")
            points, indices = np.unique(corners, axis=0, return_inverse=True)
            welded.append(Mesh(material, points, indices.reshape(-1, 3)))
        return welded + self.indexed

    def quad(self, material: Material, centre: ArrayLike, u: np.ndarray, v: np.ndarray) -> None:
        """A rectangle with half-edges `u` and `v`, facing along their cross product."""
        a, b, c, d = rectangle(centre, u, v)
        self.triangles[material] += [(a, b, c), (a, c, d)]

    def panel(self, material: Material, centre: ArrayLike, u: np.ndarray, v: np.ndarray, cap: float) -> None:
        """A rectangle whose back is sealed by a black pyramid `cap` deep."""
        self.quad(material, centre, u, v)
        self.seal(centre, u, v, cap)

    def seal(self, centre: ArrayLike, u: np.ndarray, v: np.ndarray, cap: float) -> None:
        """The black pyramid behind a rectangle."""
        corners, normal = rectangle(centre, u, v), np.cross(u, v)
        apex = np.asarray(centre) - normal * cap / np.linalg.norm(normal)
        self.triangles[BLACK] += [(corners[i], corners[i - 1], apex) for i in range(4)]

    def box(self, material: Material, centre: ArrayLike, half: Vec, angle: float = 0.0) -> None:
        x, z = axes(angle)
        u, v, w = x * half[0], Y * half[1], z * half[2]
        for a, b, n in ((u, v, w), (v, w, u), (w, u, v)):
            self.quad(material, np.asarray(centre) + n, a, b)
            self.quad(material, np.asarray(centre) - n, b, a)

    def ball(self, material: Material, centre: ArrayLike, radius: float, rings: int) -> None:
        def point(i: int, j: int) -> np.ndarray:
            polar = math.pi * i / rings
            return centre + radius * (math.sin(polar) * axes(math.pi * j / rings)[0] + math.cos(polar) * Y)

        for i, j in product(range(rings), range(2 * rings)):
            a, b, c, d = point(i, j), point(i + 1, j), point(i + 1, j + 1), point(i, j + 1)
            self.triangles[material] += [(a, b, c)] * (i < rings - 1) + [(a, c, d)] * (i > 0)
