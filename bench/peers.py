"""Render a scene from scenes.py with Cycles, Mitsuba or a shell command, under matched settings.

Depth counts scattering vertices, so depth 1 is direct lighting. Images are linear RGB, top row first.
"""

import argparse
import math
import resource
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import OpenEXR

from glb import Reader, sky_of
from pictures import srgb_to_linear

LUMINANCE = np.array([0.2126, 0.7152, 0.0722])


@dataclass(frozen=True)
class Job:
    scene: Path
    depth: int
    width: int = 288
    height: int = 192


@dataclass(frozen=True)
class Frame:
    image: np.ndarray
    cpu: float
    wall: float


class Renderer(Protocol):
    def render(self, spp: int, seed: int) -> Frame: ...


def clocks() -> np.ndarray:
    """CPU seconds, with those of finished child processes, and wall seconds."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return np.array([time.process_time() + children.ru_utime + children.ru_stime, time.perf_counter()])


def read_exr(path: Path) -> np.ndarray:
    with OpenEXR.File(str(path), separate_channels=True) as file:
        return np.stack([file.channels()[name].pixels for name in "RGB"], axis=-1).astype(np.float32)


def write_exr(path: Path, image: np.ndarray) -> None:
    OpenEXR.File({"type": OpenEXR.scanlineimage}, {"RGB": np.ascontiguousarray(image, np.float32)}).write(str(path))


def match_cycles(scene: Any, job: Job) -> None:
    """Make a Blender scene estimate the job's integral, with nothing that clamps, blurs or denoises."""
    render, cycles = scene.render, scene.cycles
    render.engine, render.use_persistent_data = "CYCLES", True
    render.resolution_x, render.resolution_y, render.resolution_percentage = job.width, job.height, 100
    render.use_compositing = render.use_sequencer = False
    render.image_settings.file_format, render.image_settings.color_depth = "OPEN_EXR", "32"
    cycles.use_adaptive_sampling = cycles.use_denoising = False
    cycles.sample_clamp_direct = cycles.sample_clamp_indirect = 0
    cycles.blur_glossy = cycles.light_sampling_threshold = 0
    cycles.pixel_filter_type, cycles.filter_width = "BOX", 1
    cycles.max_bounces = cycles.diffuse_bounces = cycles.glossy_bounces = job.depth - 1
    cycles.transmission_bounces = job.depth - 1


class Cycles:
    """Blender's Cycles on the CPU, through Blender's own glTF importer. One per process."""

    def __init__(self, job: Job, tree: bool = True, tuned: bool = True) -> None:
        import bpy

        self.bpy, self.folder = bpy, tempfile.TemporaryDirectory()
        bpy.ops.wm.read_factory_settings(use_empty=True)
        # The default mode divides punctual lights by 683 but leaves emissive materials alone.
        bpy.ops.import_scene.gltf(filepath=str(job.scene), export_import_convert_lighting_mode="COMPAT")
        self.scene = scene = bpy.context.scene
        scene.camera = next(item for item in scene.objects if item.type == "CAMERA")
        scene.world = bpy.data.worlds.new("sky")
        scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (*sky_of(job.scene), 1)
        for light in bpy.data.lights:
            light.shadow_soft_size = 0
            if light.type == "SUN":
                light.angle = 0
        for image in [image for image in bpy.data.images if image.packed_file]:
            self.decode_before_filtering(image)
        if tuned:
            # The light tree keeps each object in a subtree of its own, which is poor when objects
            # interleave, and by default it also samples the backs of emitters.
            meshes = [item for item in scene.objects if item.type == "MESH"]
            with bpy.context.temp_override(active_object=meshes[0], selected_editable_objects=meshes):
                bpy.ops.object.join()
            for material in bpy.data.materials:
                material.cycles.emission_sampling = "FRONT"
        match_cycles(scene, job)
        scene.cycles.use_light_tree = tree

    def decode_before_filtering(self, image: Any) -> None:
        """Swap in linear floats. Cycles interpolates 8-bit texels while they are still sRGB, which glTF forbids."""
        texels = np.array(image.pixels[:], np.float32).reshape(-1, 4)
        texels[:, :3] = srgb_to_linear(texels[:, :3])
        linear = self.bpy.data.images.new(image.name, *image.size, float_buffer=True, is_data=True)
        linear.pixels.foreach_set(texels.ravel())
        linear.pack()
        image.user_remap(linear)

    def render(self, spp: int, seed: int) -> Frame:
        self.scene.cycles.samples, self.scene.cycles.seed = spp, seed
        self.scene.update_tag()  # with persistent data, new settings are ignored without this
        start = clocks()
        self.bpy.ops.render.render()
        cost = clocks() - start
        out = Path(self.folder.name, "frame.exr")
        self.bpy.data.images["Render Result"].save_render(str(out))
        return Frame(read_exr(out), *cost)


class Mitsuba:
    """Mitsuba 3, choosing emitters by power. Reads only the part of glTF that scenes.py writes.

    Depth 0 shows only the emissive triangles that the camera sees, without their textures.
    """

    def __init__(self, job: Job, variant: str = "llvm_ad_rgb", sampler: str = "multijitter") -> None:
        import mitsuba as mi

        mi.set_variant(variant)
        self.mi = mi
        self.file = file = Reader(job.scene)
        doc = file.doc
        items: dict[str, Any] = {"type": "scene", "integrator": {"type": "path", "max_depth": job.depth + 1}}
        radius = max(np.linalg.norm(np.subtract(a["max"], a["min"])) for a in doc["accessors"] if "max" in a) / 2
        for k, node in enumerate(doc["nodes"]):
            x, y, z, w = node.get("rotation", (0, 0, 0, 1))
            forward = [-2 * (x * z + w * y), -2 * (y * z - w * x), 2 * (x * x + y * y) - 1]
            if "mesh" in node:
                (part,) = doc["meshes"][node["mesh"]]["primitives"]
                items[f"mesh{k}"] = self.mesh(part, textured=job.depth > 0)
            elif "camera" in node:
                eye, lens = node["translation"], doc["cameras"][node["camera"]]["perspective"]
                items["sensor"] = {
                    "type": "perspective",
                    "fov": math.degrees(lens["yfov"]),
                    "fov_axis": "y",
                    "to_world": mi.ScalarTransform4f().look_at(eye, np.add(eye, forward).tolist(), [0, 1, 0]),
                    "film": {"type": "hdrfilm", "width": job.width, "height": job.height, "rfilter": {"type": "box"}},
                    "sampler": {"type": sampler},
                }
            elif job.depth:
                lux = doc["extensions"]["KHR_lights_punctual"]["lights"][0]["intensity"]
                items["sun"] = {
                    "type": "directional",
                    "direction": forward,
                    "irradiance": rgb([lux] * 3),
                    "sampling_weight": lux * radius**2,
                }
        if job.depth and any(file.sky):
            # Like Cycles, leave a constant sky to BSDF sampling.
            items["sky"] = {"type": "constant", "radiance": rgb(file.sky), "sampling_weight": 0.0}
        self.scene = mi.load_dict(items)

    def mesh(self, part: dict[str, Any], textured: bool) -> Any:
        material, attributes = self.file.doc["materials"][part["material"]], part["attributes"]
        points, faces = self.file.array(attributes["POSITION"], 3), self.file.array(part["indices"], 3)
        textured = textured and "emissiveTexture" in material
        mi, pbr, extensions = self.mi, material["pbrMetallicRoughness"], material.get("extensions", {})
        color, metallic = rgb(pbr["baseColorFactor"][:3]), float(pbr["metallicFactor"])
        specular = extensions.get("KHR_materials_specular", {}).get("specularFactor", 1)
        bsdf: dict[str, Any] = {"type": "diffuse", "reflectance": color}
        if metallic or specular:
            bsdf = {
                "type": "principled",
                "base_color": color,
                "metallic": metallic,
                "roughness": pbr["roughnessFactor"],
                "specular": specular / 2,
            }
        props = mi.Properties()
        props["bsdf"] = mi.load_dict({"type": "twosided", "bsdf": bsdf} if material["doubleSided"] else bsdf)
        if "KHR_materials_emissive_strength" in extensions:
            a, b, c = points[faces].transpose(1, 0, 2)
            props["emitter"] = self.emitter(
                material, np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2, textured
            )
        mesh = mi.Mesh("mesh", len(points), len(faces), has_vertex_texcoords=textured, props=props)
        buffers = mi.traverse(mesh)
        buffers["vertex_positions"], buffers["faces"] = points.ravel().copy(), faces.ravel().copy()
        if textured:  # as in glTF, v = 0 is a bitmap's top row
            buffers["vertex_texcoords"] = self.file.array(attributes["TEXCOORD_0"], 2).ravel().copy()
        buffers.update()
        return mesh

    def emitter(self, material: dict[str, Any], area: float, textured: bool) -> Any:
        """An area light whose weight is its power over pi. A texture must cover the mesh once and evenly."""
        mi, strength = self.mi, material["extensions"]["KHR_materials_emissive_strength"]["emissiveStrength"]
        mean = np.multiply(material["emissiveFactor"], strength)
        radiance = rgb(mean)
        if textured:
            stream = mi.MemoryStream()
            stream.write(self.file.picture(material["emissiveTexture"]["index"]))
            stream.seek(0)
            texels = mean * srgb_to_linear(np.array(mi.Bitmap(stream)) / 255)
            mean = texels.mean(axis=(0, 1))
            bitmap = mi.Bitmap(texels.astype(np.float32))
            radiance = {"type": "bitmap", "bitmap": bitmap, "raw": True, "filter_type": "bilinear", "accel": False}
        return mi.load_dict({"type": "area", "radiance": radiance, "sampling_weight": float(area * (mean @ LUMINANCE))})

    def render(self, spp: int, seed: int) -> Frame:
        start = clocks()
        image = np.array(self.mi.render(self.scene, spp=spp, seed=seed))
        return Frame(image, *(clocks() - start))


class Command:
    """Any renderer that a shell command template can run and that writes an EXR to {out}."""

    def __init__(self, job: Job, template: str) -> None:
        self.job, self.template = job, template
        self.sky = ",".join(map(str, sky_of(job.scene)))

    def render(self, spp: int, seed: int) -> Frame:
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder, "frame.exr")
            values = vars(self.job) | {"spp": spp, "seed": seed, "out": out, "sky": self.sky}
            command = self.template.format(**{key: shlex.quote(str(value)) for key, value in values.items()})
            start = clocks()
            subprocess.run(command, shell=True, check=True)
            cost = clocks() - start
            return Frame(read_exr(out), *cost)


def rgb(value: Any) -> dict[str, Any]:
    return {"type": "rgb", "value": [float(channel) for channel in value]}


PEERS: dict[str, Callable[[Job], Renderer]] = {
    "cycles": Cycles,
    "cycles-notree": partial(Cycles, tree=False),
    "cycles-untuned": partial(Cycles, tuned=False),
    "mitsuba": Mitsuba,
    "mitsuba-cuda": partial(Mitsuba, variant="cuda_ad_rgb"),
    "mitsuba-scalar": partial(Mitsuba, variant="scalar_rgb"),
    "mitsuba-independent": partial(Mitsuba, sampler="independent"),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("scene", type=Path)
    parser.add_argument("out", type=Path, help="linear EXR to write")
    for name, default in {"spp": 64, "seed": 0, "depth": 4, "width": 288, "height": 192}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    args = parser.parse_args()
    frame = PEERS[args.peer](Job(args.scene, args.depth, args.width, args.height)).render(args.spp, args.seed)
    write_exr(args.out, frame.image)
