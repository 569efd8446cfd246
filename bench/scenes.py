"""Deterministic many-light test scenes, written as standard glTF 2.0 binaries.

Every emitter is closed or sealed behind by a black cap, so one-sided and two-sided emission give the same picture.
"""

import argparse
import json
import math
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

import pictures
from geometry import Material, Mesh, Scene, Vec, X, Y, Z, axes, rectangle
from glb import encode

TINTS: list[Vec] = [(1.0, 0.62, 0.3), (1.0, 1.0, 1.0), (0.4, 0.62, 1.0)]
NEON: list[Vec] = [(1, 0.1, 0.1), (0.1, 1, 0.3), (0.15, 0.3, 1), (1, 0.15, 0.8), (0.1, 0.9, 1), (1, 0.7, 0.1)]


WHITE = Material((0.73, 0.73, 0.73))
PAINTS = [WHITE, Material((0.6, 0.3, 0.2)), Material((0.3, 0.45, 0.6)), Material((0.55, 0.5, 0.35))]


def glow(tint: Vec, strength: float) -> Material:
    return Material(tint=tint, strength=strength)


def emitter_field(rng: Random, metal: bool = False, mixed: bool = False) -> Scene:
    """An open-fronted Cornell room under a grid of emitters whose total area is fixed."""
    scene = Scene((0, 1, 2.55), (0, 1, 0), 0.8)
    white, red, green = WHITE, Material((0.63, 0.07, 0.05)), Material((0.14, 0.45, 0.09))
    if metal:
        white = red = green = Material((0.9, 0.9, 0.9), roughness=0.2, metallic=1)
    if mixed:
        scene.sun, scene.sky = ((rng.uniform(-0.5, 0.5), -0.5, -1), 2.0), (0.2, 0.3, 0.45)
    for material, u, v in ((white, Z, X), (white, X, Z), (white, X, Y), (red, Y, Z), (green, Z, Y)):
        scene.quad(material, Y - np.cross(u, v), u, v)
    for x, z, height in ((-0.38, -0.35, 0.6), (0.38, 0.2, 0.3)):
        centre = (x + rng.uniform(-0.08, 0.08), height - 0.01, z + rng.uniform(-0.15, 0.15))
        scene.box(white, centre, (0.27, height, 0.27), rng.uniform(-0.6, 0.6))
    count = 5 if mixed else 40
    half, pitch = 0.015 * 40 / count, 1.8 / count
    for i, j in product(range(count), repeat=2):
        centre = ((i + 0.5) * pitch - 0.9, 1.99, (j + 0.5) * pitch - 0.9)
        scene.panel(glow(rng.choice(TINTS), 0.15 * 4 ** rng.randrange(4)), centre, half * X, half * Z, 0.005)
    return scene


def city(rng: Random) -> Scene:
    """Ten by ten blocks at night, seen from above a wet street."""
    scene = Scene((rng.uniform(-2, 2), 7, 52), (rng.uniform(-9, 9), -3, 10), 0.75)
    scene.quad(Material((0.16, 0.16, 0.17), roughness=0.25, specular=1), (0, 0, 0), 230 * Z, 230 * X)
    for i, j in product(range(-5, 5), repeat=2):
        block = np.array([i + 0.5, 0, j + 0.5]) * 44
        scene.box(Material((0.35, 0.35, 0.35)), block, (17.5, 0.15, 17.5))
        for dx, dz in product((-8, 8), repeat=2):
            base, floors = block + (dx, 0, dz), rng.randint(4, 16)
            scene.box(rng.choice(PAINTS), base + 1.6 * floors * Y, (7, 1.6 * floors + 1, 7))
            for u, n in (axes(side * math.pi / 2) for side in range(4)):
                for floor, column in product(range(1, floors), range(6)):
                    if rng.random() < 0.46:
                        centre = base + 7.03 * n + (column - 2.5) * 2.2 * u + (3.2 * floor + 2) * Y
                        material = glow(rng.choice(TINTS), 0.4 * 3 ** rng.randrange(3))
                        scene.panel(material, centre, 0.5 * u, 0.7 * Y, 0.05)
                if rng.random() < 0.5:
                    neon, start = glow(rng.choice(NEON), 25), rng.uniform(-6, 2)
                    for letter in range(rng.randint(3, 8)):
                        centre = base + 7.2 * n + (start + 0.55 * letter) * u + 3.4 * Y
                        scene.panel(neon, centre, 0.18 * u, 0.3 * Y, 0.05)
        for u, n in (axes(side * math.pi / 2) for side in range(4)):
            for along in (-9, 9):
                foot = block + 17 * n + (along + rng.uniform(-2, 2)) * u
                scene.box(PAINTS[2], foot + 2.4 * Y, (0.06, 2.4, 0.06))
                scene.ball(glow(TINTS[0], 160), foot + 5.1 * Y, 0.25, 3)
                if rng.random() < 0.6:
                    car = foot + 1.8 * n + rng.uniform(-4, 4) * u + 0.85 * Y
                    scene.box(rng.choice(PAINTS), car, (2, 0.6, 0.85), math.atan2(n[0], n[2]))
    return scene


def rooms(rng: Random) -> Scene:
    """Twelve by twelve closed Lambert rooms. One door joins the camera's room to the next."""
    scene = Scene((rng.uniform(1.2, 2.8), 1.5, 3.7), (2, 1.1, 0), 0.95)
    scene.quad(PAINTS[3], (0, 0, 0), 24 * Z, 24 * X)
    scene.quad(WHITE, (0, 2.8, 0), 24 * X, 24 * Z)
    for k in range(-6, 7):
        scene.box(WHITE, (4 * k, 1.4, 0), (0.06, 1.5, 24))
        if k:
            scene.box(WHITE, (0, 1.4, 4 * k), (24, 1.5, 0.06))
    for centre, half in (((-11.3, 1.4, 0), (12.7, 1.5)), ((13.3, 1.4, 0), (10.7, 1.5)), ((2, 2.5, 0), (0.6, 0.4))):
        scene.box(WHITE, centre, (*half, 0.06))
    for i, j in product(range(-6, 6), repeat=2):
        corner = np.array([4.0 * i, 0, 4.0 * j])
        for dx, dz in product((0.7, 3.3), repeat=2):
            spot = corner + (dx + rng.uniform(-0.2, 0.2), 0, dz + rng.uniform(-0.2, 0.2))
            height = rng.uniform(0.2, 0.55)
            scene.box(rng.choice(PAINTS), spot + (height - 0.01) * Y, (0.3, height, 0.3), rng.uniform(0, 1.5))
            spot = corner + (dx + rng.uniform(-0.4, 0.4), rng.uniform(1.4, 2.55), dz + rng.uniform(-0.4, 0.4))
            scene.ball(glow(rng.choice(TINTS), 15 * 2 ** rng.randrange(4)), spot, 0.08, 5)
    return scene


def panels(rng: Random) -> Scene:
    """A closed studio with 24 large panels and 24 neon tubes, each close to a surface."""
    scene = Scene((0, 1.7, 3.8), (0, 0.7, -1), 0.85)
    metals = [
        Material((0.9, 0.9, 0.9), 0.3, 1),
        Material((0.95, 0.7, 0.35), 0.15, 1),
        Material((0.7, 0.7, 0.75), 0.5, 1),
    ]
    scene.quad(metals[0], (-2, 0, 0), 4 * Z, 2 * X)
    scene.quad(WHITE, (2, 0, 0), 4 * Z, 2 * X)
    scene.quad(WHITE, (0, 3, 0), 4 * X, 4 * Z)
    for side, finish in enumerate((WHITE, PAINTS[2], WHITE, metals[2])):
        u, n = axes(side * math.pi / 2)
        scene.quad(finish, 1.5 * Y - 4 * n, 4 * u, 1.5 * Y)
        for k in range(3):
            half = rng.uniform(0.3, 0.6)
            centre = -3.9 * n + ((k - 1) * 2.6 + rng.uniform(-0.5, 0.5)) * u + (half + 0.05) * Y
            material = glow(rng.choice(TINTS), 0.5 * 2 ** rng.randrange(3))
            scene.panel(material, centre, rng.uniform(0.3, 0.7) * u, half * Y, 0.03)
            centre = -3.94 * n + rng.uniform(-2, 2) * u + (1.6 + 0.5 * k) * Y
            scene.box(glow(rng.choice(NEON), 20), centre, (rng.uniform(1, 1.9), 0.008, 0.008), side * math.pi / 2)
    for i, j in product(range(4), range(3)):
        spot = np.array([(i - 1.5) * 1.8 + rng.uniform(-0.2, 0.2), 0, (j - 1.4) * 1.8 + rng.uniform(-0.2, 0.2)])
        material = glow(rng.choice(TINTS), 0.5 * 2 ** rng.randrange(3))
        scene.panel(material, spot + 2.9 * Y, rng.uniform(0.3, 0.6) * X, rng.uniform(0.3, 0.6) * Z, 0.03)
        size, finish = rng.uniform(0.22, 0.4), rng.choice(metals + PAINTS[:2])
        if (i + j) % 2:
            scene.ball(finish, spot + size * Y, size, 24)
        else:
            scene.box(finish, spot + (size - 0.01) * Y, (size, size, size), rng.uniform(0, 1.5))
        tube = spot + (0, 0.04 + 0.02 * i, 0.7)
        scene.box(glow(rng.choice(NEON), 20), tube, (rng.uniform(0.5, 0.9), 0.008, 0.008), rng.uniform(-0.2, 0.2))
    return scene


Placement = tuple[np.ndarray, np.ndarray]  # a screen's centre, and the direction from its left to its right


def hang_screens(
    scene: Scene, placements: list[Placement], tiles: list[np.ndarray], width: float, strength: float
) -> None:
    """Screens of one size, as one mesh whose texture holds a tile for each.

    No texel appears twice, because Mitsuba samples a texel and then looks for its one place on the mesh.
    """
    points, (rows, columns, _) = [], tiles[0].shape
    for centre, right in placements:
        u, v = width / 2 * right, width / 2 * rows / columns * Y
        points += rectangle(centre, u, v)
        scene.seal(centre, u, v, 0.04)
    picture, uvs = pictures.atlas(tiles)
    faces = 4 * np.arange(len(tiles))[:, None, None] + [[0, 1, 2], [0, 2, 3]]
    material = Material(tint=(1, 1, 1), strength=strength, picture=pictures.encode_png(picture))
    scene.indexed.append(Mesh(material, np.array(points), faces.reshape(-1, 3), uvs))


def screens(rng: Random) -> Scene:
    """A closed Lambert arcade, lit only by 16 billboards, 64 signs and 64 monitors of two triangles each."""
    scene = Scene((rng.uniform(-0.8, 0.8), 1.9, 15), (rng.uniform(-2, 2), 1.2, 5), 0.85)
    scene.box(WHITE, (0, 2.5, 0), (4, 2.5, 16))
    billboards: list[Placement] = []
    signs: list[Placement] = []
    monitors: list[Placement] = []
    for angle, bay in product((math.pi / 2, -math.pi / 2), range(8)):
        u, n = axes(angle)
        foot = (4 * bay - 14) * u - 4 * n
        pillar = foot + 1.8 * u + 0.3 * n
        scene.box(rng.choice(PAINTS), pillar + 2.5 * Y, (0.15, 2.6, 0.4), angle)
        billboards.append((foot + 0.25 * n + rng.uniform(-0.3, 0.3) * u + rng.uniform(3.6, 4.2) * Y, u))
        for side in (-1, 1):
            signs.append((foot + 0.15 * n + 0.85 * side * u + rng.uniform(2.1, 2.6) * Y, u))
            signs.append((pillar + 1.05 * n + 0.05 * side * u + 2.9 * Y, -side * n))
        for k in range(4):
            cabinet = foot + (0.8 * k - 1.3) * u + rng.uniform(0.4, 0.9) * n
            height = rng.uniform(0.45, 0.8)
            scene.box(rng.choice(PAINTS), cabinet + (height - 0.01) * Y, (0.34, height, 0.3), angle)
            monitors.append((cabinet + 0.35 * n + (2 * height - 0.3) * Y, u))
    hang_screens(scene, billboards, [pictures.billboard(rng, NEON + TINTS) for _ in billboards], 2.6, 30)
    hang_screens(scene, signs, [pictures.sign(rng, NEON) for _ in signs], 1.2, 60)
    hang_screens(scene, monitors, [pictures.monitor(rng, NEON + TINTS) for _ in monitors], 0.56, 75)
    return scene


def grove(rng: Random, triangles: int) -> Scene:
    """A Lambert park of 500 trees whose crowns are tetrahedral lamps. Their number changes neither layout nor power."""
    scene = Scene((rng.uniform(-1, 1), 2.6, 30), (rng.uniform(-4, 4), -0.4, 20), 0.75)
    scene.quad(Material((0.45, 0.45, 0.42)), (0, 0, 0), 90 * Z, 90 * X)
    crowns: dict[Material, list[np.ndarray]] = defaultdict(list)
    for i, j in product(range(-10, 10), range(-17, 8)):
        foot = np.array([6 * i + 3 + rng.uniform(-1, 1), 0, 6 * j + rng.uniform(-1, 1)])
        height, size = rng.uniform(3.8, 5), rng.uniform(0.25, 0.6)
        scene.box(PAINTS[3], foot + height / 2 * Y, (0.14, height / 2 + 0.01, 0.14), rng.uniform(0, 1.5))
        bench = foot + 1.8 * axes(rng.uniform(0, 2 * math.pi))[0] + (size - 0.01) * Y
        scene.box(rng.choice(PAINTS), bench, (0.8, size, 0.3), rng.uniform(0, math.pi))
        crowns[glow(rng.choice(TINTS * 3 + NEON), 5 * 8 ** rng.randrange(3))].append(foot + height * Y)

    def directions(count: int) -> np.ndarray:
        vectors = random.normal(size=(count, 3))
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    random = np.random.RandomState(rng.getrandbits(32))  # unlike NumPy's newer generators, frozen across versions
    per_tree = triangles // (4 * 500)
    tetrahedron = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]) * 0.2 / math.sqrt(per_tree)
    for material, centres in crowns.items():
        count = per_tree * len(centres)
        lamps = np.repeat(centres, per_tree, axis=0) + directions(count) * random.uniform(0.6, 1.5, (count, 1))
        a = directions(count)
        b = np.cross(a, directions(count))
        b /= np.linalg.norm(b, axis=1, keepdims=True)
        corners = lamps[:, None] + tetrahedron @ np.stack([a, b, np.cross(a, b)], axis=1)
        faces = 4 * np.arange(count)[:, None, None] + [[0, 1, 2], [0, 3, 1], [0, 2, 3], [1, 3, 2]]
        scene.indexed.append(Mesh(material, corners.reshape(-1, 3), faces.reshape(-1, 3)))
    return scene


# At depths 1 and 4, these are the twelve cases of the headline figure.
HEADLINE_SCENES: dict[str, Callable[[Random], Scene]] = {
    "field-diffuse": emitter_field,
    "field-metal": partial(emitter_field, metal=True),
    "field-mixed": partial(emitter_field, mixed=True),
    "city": city,
    "rooms": rooms,
    "panels": panels,
}
SCENES: dict[str, Callable[[Random], Scene]] = HEADLINE_SCENES | {
    "screens": screens,
    "hundred-thousand": partial(grove, triangles=100_000),
    "million": partial(grove, triangles=1_000_000),
}


def generate(name: str, seed: int, path: Path) -> dict[str, Any]:
    """Write one instance of a scene and return its metadata."""
    scene = SCENES[name](Random(seed))
    meshes = scene.meshes()
    path.write_bytes(encode(scene, meshes))
    return {
        "name": name,
        "seed": seed,
        "sky": scene.sky,
        "triangles": sum(len(mesh.faces) for mesh in meshes),
        "emissive_triangles": sum(len(mesh.faces) for mesh in meshes if mesh.material.strength),
        "materials": len(meshes),
        "lambert": not any(mesh.material.metallic or mesh.material.specular for mesh in meshes),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=SCENES)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seed", type=int, default=0, help="changes the layout")
    args = parser.parse_args()
    print(json.dumps(generate(args.name, args.seed, args.out)))
