"""Cycles' relMSE over Lampion's at equal time, on glTF models that light a matte corner by themselves.

As in duel.py, Lampion is charged for its whole run, and Cycles gets that CPU time for rendering alone.
"""

import argparse
import base64
import copy
import json
import struct
import subprocess
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from duel import at_samples, at_time
from glb import Reader, facing
from peers import Command, Cycles, Frame, Job
from score import away_from_emitters, errors, isolated, write_png

Document = dict[str, Any]
FOV = 0.6
SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 0], [1, 1], [0, 1]], "<f4")


def add(doc: Document, kind: str, item: Document) -> int:
    doc.setdefault(kind, []).append(item)
    return len(doc[kind]) - 1


def data_uri(data: bytes) -> str:
    return "data:application/octet-stream;base64," + base64.b64encode(data).decode()


def add_node(doc: Document, node: Document) -> None:
    doc["scenes"][doc.get("scene", 0)]["nodes"].append(add(doc, "nodes", node))


def add_square(doc: Document, corner: Any, sides: Any, material: Document) -> None:
    attributes = {}
    for name, values in {"POSITION": (corner + SQUARE @ sides).astype("<f4"), "TEXCOORD_0": SQUARE}.items():
        buffer = add(doc, "buffers", {"uri": data_uri(values.tobytes()), "byteLength": values.nbytes})
        view = add(doc, "bufferViews", {"buffer": buffer, "byteLength": values.nbytes})
        accessor = {"bufferView": view, "componentType": 5126, "count": 6, "type": f"VEC{values.shape[1]}"}
        attributes[name] = add(
            doc, "accessors", accessor | {"min": values.min(0).tolist(), "max": values.max(0).tolist()}
        )
    primitive = {"attributes": attributes, "material": add(doc, "materials", material)}
    add_node(doc, {"mesh": add(doc, "meshes", {"primitives": [primitive]})})


def read_model(model: Path, out: Path) -> Document:
    """The model's JSON, with links to its other files in `out`."""
    if model.suffix == ".glb":
        reader = Reader(model)
        (out / "model.bin").write_bytes(reader.blob)
        reader.doc["buffers"][0]["uri"] = "model.bin"
        return reader.doc
    for file in model.parent.iterdir():
        if not (out / file.name).exists():
            (out / file.name).symlink_to(file.resolve())
    return dict(json.loads(model.read_bytes()))


def stage(lampion: str, model: Path, out: Path) -> Document:
    """The model on a floor before a wall, with a camera."""
    doc = read_model(model, out)
    for material in doc["materials"]:
        material["doubleSided"] = True  # as all emitters are in Cycles
    bounds = json.loads(subprocess.check_output([lampion, "info", model, "--json"]))["bounds"]
    low, high = np.array(bounds["min"]), np.array(bounds["max"])
    middle, size = (low + high) / 2, (high - low).max()
    matte = {
        "pbrMetallicRoughness": {"baseColorFactor": [0.6, 0.6, 0.6, 1], "metallicFactor": 0},
        "extensions": {"KHR_materials_specular": {"specularFactor": 0}},
    }
    corner = np.array([middle[0] - 3 * size, low[1] - 0.002 * size, low[2] - 0.1 * size])
    add_square(doc, corner, size * np.array([[0, 0, 4], [6, 0, 0]]), matte)
    add_square(doc, corner, size * np.array([[6, 0, 0], [0, 3, 0]]), matte)
    offset = size * np.array([0.5, 0.5, 2.2])
    camera = add(doc, "cameras", {"type": "perspective", "perspective": {"yfov": FOV, "znear": 0.01 * size}})
    add_node(doc, {"camera": camera, "translation": (middle + offset).tolist(), "rotation": facing(-offset)})
    return doc


def decode_ktx2(lampion: str, image: Path) -> str:
    """Blender cannot read KTX2, so Lampion photographs it, a texel to a pixel. Alpha is cut at one half."""
    width, height = struct.unpack_from("<II", image.read_bytes(), 20)
    doc: Document = {"asset": {"version": "2.0"}, "scenes": [{"nodes": []}], "images": [{"uri": image.name}]}
    doc |= {"samplers": [{"magFilter": 9728}], "textures": [{"sampler": 0, "source": 0}]}
    material = {"emissiveFactor": [1, 1, 1], "emissiveTexture": {"index": 0}, "doubleSided": True, "alphaMode": "MASK"}
    material["pbrMetallicRoughness"] = {"baseColorTexture": {"index": 0}}
    add_square(doc, [-width, height, -1], [[2 * width, 0, 0], [0, -2 * height, 0]], material)
    lens = {"xmag": width, "ymag": height, "znear": 0, "zfar": 2}
    add_node(doc, {"camera": add(doc, "cameras", {"type": "orthographic", "orthographic": lens})})
    # The bare stem may be that of a link to the model's own file.
    scene, png = image.with_suffix(".decoded.gltf"), image.with_suffix(".decoded.png")
    scene.write_text(json.dumps(doc))
    flags = f"--size {width}x{height} --depth 0 --spp 1 --view srgb --exposure 0 --transparent --env 0,0,0 --device cpu"
    if not png.exists():
        subprocess.run(
            [lampion, "render", scene, "-o", png, *flags.split(), "--light-sampling=uniform-area"], check=True
        )
    return png.name


def for_blender(lampion: str, staged: Document, out: Path) -> Document:
    doc = copy.deepcopy(staged)
    for texture in doc.get("textures", []):
        texture |= texture.get("extensions", {}).pop("KHR_texture_basisu", {})
    for accessor in doc["accessors"]:
        accessor |= {"min": None, "max": None}  # Blender needs none, and refuses some
        if "bufferView" not in accessor and accessor["type"] == "SCALAR":
            accessor["componentType"] = 5125  # Draco can decode more vertices than the stated indices reach
    for image in doc.get("images", []):
        if image.get("mimeType") == "image/ktx2":
            image |= {"uri": decode_ktx2(lampion, out / image["uri"]), "mimeType": "image/png"}
    doc["extensionsRequired"] = [name for name in doc.get("extensionsRequired", []) if name != "KHR_texture_basisu"]
    return doc


class ModelCycles(Cycles):
    """Cycles on a model as Blender imports it. The time of a render of one sample is not charged."""

    def __init__(self, job: Job) -> None:
        super().__init__(job, tuned=False)
        self.overhead = min(Cycles.render(self, 1, 0).cpu for _ in range(2))

    def render(self, spp: int, seed: int) -> Frame:
        frame = super().render(spp, seed)
        return replace(frame, cpu=frame.cpu - self.overhead)

    def decode_before_filtering(self, image: Any) -> None:
        """Textures stay as they are, because not all of them are sRGB."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lampion", help="the program")
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--out", type=Path, required=True, help="folder for the staged scenes")
    parser.add_argument("--depths", nargs="+", type=int, default=[1, 4])
    parser.add_argument("--spp", type=int, default=64)
    args = parser.parse_args()
    template = f"{args.lampion} render {{scene}} --device cpu --spp {{spp}} --seed {{seed}} --depth {{depth}}"
    template += " --size {width}x{height} --env {sky} --punctual-scale 1 -o {out} --json >/dev/null"
    command = partial(Command, template=template)
    print("| model | depth | seconds | peer spp | ratio | ratio with emitters | mean/peer |\n" + "|---" * 7 + "|")
    for model in args.models:
        out = args.out.resolve() / model.stem
        out.mkdir(parents=True, exist_ok=True)
        ours, theirs = out / "for-lampion.gltf", out / "for-blender.gltf"
        staged = stage(args.lampion, model, out)
        ours.write_text(json.dumps(staged))
        theirs.write_text(json.dumps(for_blender(args.lampion, staged, out)))
        unlit = away_from_emitters(command(Job(ours, 0)).render(64, 0).image)
        for depth in args.depths:
            frames = at_samples(command, Job(ours, depth), args.spp, 2)
            seconds = np.mean([frame.cpu for frame in frames])
            spp, peer_frames = isolated(at_time, ModelCycles, Job(theirs, depth), seconds, "cpu", 2)
            peer_seconds = np.mean([frame.cpu for frame in peer_frames])
            # The models' units differ, and relMSE has an absolute floor.
            gain = 0.2 / frames[0].image.mean()
            frames, peer_frames = (
                [replace(it, image=it.image * gain) for it in pair] for pair in (frames, peer_frames)
            )
            own, peer = (np.mean([frame.image for frame in pair], axis=0) for pair in (frames, peer_frames))
            ratios = [
                errors(peer_frames, own, keep)["relmse"]
                * peer_seconds
                / (errors(frames, own, keep)["relmse"] * seconds)
                for keep in (unlit, np.ones_like(unlit))
            ]
            cells = f"{seconds:.1f} | {spp} | {ratios[0]:.1f} | {ratios[1]:.1f} | {own.mean() / peer.mean():.3f}"
            print(f"| {model.stem} | {depth} | {cells} |", flush=True)
            write_png(out / f"depth-{depth}.png", np.hstack([own, peer]))


if __name__ == "__main__":
    main()
