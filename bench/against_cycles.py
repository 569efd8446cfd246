"""Hold Lampion's pictures against Cycles': of glTF models, or else of a lit room exported with default units."""

import argparse
import json
import subprocess
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from peers import Job, match_cycles, read_exr

WIDTH, HEIGHT, DEPTH, TILE = 120, 80, 12, 20
FOV = 0.6
LIGHTS = ("point", "spot", "sun", "mesh")


def paint(color: tuple[float, float, float], **inputs: Any) -> None:
    """Give the active object a Principled material."""
    material = bpy.data.materials.new("paint")
    for name, value in {"Base Color": (*color, 1), **inputs}.items():
        material.node_tree.nodes["Principled BSDF"].inputs[name].default_value = value
    bpy.context.object.data.materials.append(material)


def lamp(kind: str, location: tuple[float, ...], rotation: tuple[float, ...], **settings: Any) -> None:
    bpy.ops.object.light_add(type=kind, location=location, rotation=rotation)
    for name, value in settings.items():
        setattr(bpy.context.object.data, name, value)


def build(lights: list[str]) -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.mesh.primitive_plane_add(size=12)
    paint((0.6, 0.6, 0.6))
    bpy.ops.mesh.primitive_plane_add(size=12, location=(0, 3, 0), rotation=(np.pi / 2, 0, 0))
    paint((0.3, 0.5, 0.6))
    bpy.ops.mesh.primitive_cube_add(size=1.4, location=(-1.3, 0.5, 0.71), rotation=(0, 0, 0.5))
    paint((0.7, 0.2, 0.1))
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.8, location=(1.2, 0, 0.8))
    bpy.ops.object.shade_smooth()
    paint((0.8, 0.7, 0.3))
    if "point" in lights:
        lamp("POINT", (0, -2, 2.5), (0, 0, 0), energy=100, color=(1, 0.8, 0.6), shadow_soft_size=0)
    if "spot" in lights:
        lamp("SPOT", (2, -2, 4), (0.5, 0.3, 0), energy=300, spot_size=1.1, spot_blend=0.15, shadow_soft_size=0)
    if "sun" in lights:
        lamp("SUN", (0, 0, 5), (0.7, -0.5, 0), energy=1, angle=0)
    if "mesh" in lights:
        bpy.ops.mesh.primitive_plane_add(size=1, location=(0, 1.5, 2), rotation=(0.6, 0, 0))
        paint((0, 0, 0), **{"Emission Color": (0.4, 1, 0.6, 1), "Emission Strength": 10})
    bpy.ops.object.camera_add(location=(0, -8, 3.5), rotation=(1.25, 0, 0))
    bpy.context.scene.camera = bpy.context.object


def nodes(kind: str) -> list[Any]:
    return [node for material in bpy.data.materials for node in material.node_tree.nodes if node.type == kind]


def follow_gltf() -> None:
    """Undo the ways in which Blender's import departs from glTF's material, where Cycles has a setting for it."""
    for node in nodes("BSDF_PRINCIPLED"):
        node.distribution = "GGX"
        color, transmission = node.inputs["Base Color"], node.inputs["Transmission Weight"]
        if transmission.default_value == 1 and not transmission.is_linked:
            # Cycles tints each crossing by the colour's square root.
            color.default_value = np.square(color.default_value)
    for node in nodes("VOLUME_ABSORPTION"):
        # Cycles absorbs density × (1 - colour), and glTF density × -log(colour).
        color, density = node.inputs["Color"], node.inputs["Density"]
        absorption = -np.log(np.maximum(color.default_value[:3], 1e-6))
        scale = max(absorption.max(), 1)
        color.default_value, density.default_value = (*(1 - absorption / scale), 1), density.default_value * scale


def render_with_cycles(out: Path, spp: int, seed: int) -> np.ndarray:
    scene = bpy.context.scene
    scene.render.filepath, scene.cycles.samples, scene.cycles.seed = str(out), spp, seed
    scene.update_tag()
    bpy.ops.render.render(write_still=True)
    return read_exr(out)


def tiles(picture: np.ndarray) -> np.ndarray:
    return picture.reshape(HEIGHT // TILE, TILE, -1, TILE).mean(axis=(1, 3))


def compare(scene: Path, flags: list[str], args: argparse.Namespace) -> str:
    """A table row for Blender's open scene and Lampion's view of the file, each rendered with two seeds."""
    match_cycles(bpy.context.scene, Job(scene, DEPTH, WIDTH, HEIGHT))
    flags = [*flags, f"--size={WIDTH}x{HEIGHT}", f"--depth={DEPTH}", f"--spp={args.spp}"]
    ours, theirs = [], []
    for seed in (1, 2):
        stem = args.folder.resolve() / f"{scene.stem}-{seed}"
        out = Path(f"{stem}-lampion.exr")
        subprocess.run([args.lampion, "render", str(scene), "-o", str(out), f"--seed={seed}", *flags], check=True)
        ours.append(read_exr(out).mean(axis=2))
        theirs.append(render_with_cycles(Path(f"{stem}-cycles.exr"), args.spp, seed).mean(axis=2))
    mean = np.mean(theirs)
    difference = tiles(np.mean(ours, axis=0) - np.mean(theirs, axis=0)) / mean
    # Half of two seeds' difference has the variance of their average, and pixels are independent.
    noise = np.sqrt(sum(tiles(((a - b) / 2) ** 2) for a, b in (ours, theirs))) / (TILE * mean)
    worst = np.abs(difference).argmax()
    return f"| {scene.stem} | {np.mean(ours) / mean:.3f} | {difference.flat[worst]:+.1%} ± {noise.flat[worst]:.1%} |"


def compare_export(lights: list[str], args: argparse.Namespace) -> str:
    scene = args.folder / f"{'+'.join(lights)}.glb"
    build(lights)
    if args.matte:
        for node in nodes("BSDF_PRINCIPLED"):
            node.inputs["Specular IOR Level"].default_value = 0
    # The exporter takes the field of view from the shape of the picture.
    bpy.context.scene.render.resolution_x, bpy.context.scene.render.resolution_y = WIDTH, HEIGHT
    bpy.ops.export_scene.gltf(filepath=str(scene), export_lights=True, export_cameras=True, export_apply=True)
    return compare(scene, [], args)


def compare_model(model: Path, args: argparse.Namespace) -> str:
    """Both renderers see the model from the front, under a white sky."""
    info = json.loads(subprocess.check_output([args.lampion, "info", str(model), "--json"]))
    low, high = np.array(info["bounds"]["min"]), np.array(info["bounds"]["max"])
    target, (width, height, depth) = (low + high) / 2, high - low
    eye = target + (0, 0, (depth + max(height, width * HEIGHT / WIDTH) / np.tan(FOV / 2)) / 2)
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(model), export_import_convert_lighting_mode="COMPAT")
    if not args.as_imported:
        follow_gltf()
    bpy.ops.object.camera_add(location=(eye[0], -eye[2], eye[1]), rotation=(np.pi / 2, 0, 0))
    scene, lens = bpy.context.scene, bpy.context.object.data
    scene.camera, scene.world = bpy.context.object, bpy.data.worlds.new("sky")
    lens.sensor_fit, lens.angle_y, lens.clip_start = "VERTICAL", FOV, 1e-4
    scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (1, 1, 1, 1)
    points = [f"--{name}={','.join(map(str, point))}" for name, point in (("eye", eye), ("target", target))]
    return compare(model, [*points, f"--fov={np.degrees(FOV)}", "--env=1,1,1", "--punctual-scale=1"], args)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lampion", help="the program")
    parser.add_argument("folder", type=Path, help="where the scenes and pictures go")
    parser.add_argument("models", type=Path, nargs="*")
    parser.add_argument("--spp", type=int, default=32, help="for each of two seeds")
    parser.add_argument("--as-imported", action="store_true", help="leave materials as Blender imports them")
    parser.add_argument("--matte", action="store_true", help="give the room no specular layer")
    args = parser.parse_intermixed_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    rows = [compare_model(model, args) for model in args.models]
    rows = rows or [compare_export(lights, args) for lights in [*([light] for light in LIGHTS), list(LIGHTS)]]
    print("| Scene | Mean ratio | Worst tile's difference over the mean, ± noise |", "|---|---|---|", *rows, sep="\n")
