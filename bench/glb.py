"""Writes scenes as standard glTF 2.0 binaries, and reads those files back."""

import json
import math
import struct
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from geometry import ASPECT, Material, Mesh, Scene

FLOAT, UNSIGNED_INT = 5126, 5125


def facing(direction: ArrayLike) -> list[float]:
    """The quaternion that turns -Z to `direction` without roll."""
    x, y, z = np.asarray(direction, float)
    yaw, pitch = math.atan2(-x, -z) / 2, math.atan2(y, math.hypot(x, z)) / 2
    sy, cy, sp, cp = math.sin(yaw), math.cos(yaw), math.sin(pitch), math.cos(pitch)
    return [cy * sp, sy * cp, -sy * sp, cy * cp]


class Writer:
    """A document and its buffer, in the making."""

    def __init__(self) -> None:
        self.doc: dict[str, Any] = defaultdict(list, asset={"version": "2.0"})
        self.blob = bytearray()

    def add(self, kind: str, item: dict[str, Any]) -> int:
        self.doc[kind].append(item)
        return len(self.doc[kind]) - 1

    def view(self, data: bytes) -> int:
        index = self.add("bufferViews", {"buffer": 0, "byteOffset": len(self.blob), "byteLength": len(data)})
        self.blob += data + bytes(-len(data) % 4)
        return index

    def accessor(self, data: np.ndarray, **fields: Any) -> int:
        return self.add("accessors", {"bufferView": self.view(data.tobytes()), "count": len(data), **fields})

    def material(self, material: Material) -> int:
        pbr = {
            "baseColorFactor": [*material.color, 1],
            "metallicFactor": material.metallic,
            "roughnessFactor": material.roughness,
        }
        item = {"pbrMetallicRoughness": pbr, "emissiveFactor": material.tint, "doubleSided": not material.strength}
        if material.picture:
            image = self.add("images", {"bufferView": self.view(material.picture), "mimeType": "image/png"})
            item["emissiveTexture"] = {"index": self.add("textures", {"source": image})}
        extensions = {}
        if not material.metallic:
            extensions["KHR_materials_specular"] = {"specularFactor": material.specular}
        if material.strength:
            extensions["KHR_materials_emissive_strength"] = {"emissiveStrength": material.strength}
        return self.add("materials", item | ({"extensions": extensions} if extensions else {}))

    def mesh(self, mesh: Mesh) -> int:
        points = mesh.points.astype("<f4")
        bounds = {"min": points.min(0).tolist(), "max": points.max(0).tolist()}
        attributes = {"POSITION": self.accessor(points, componentType=FLOAT, type="VEC3", **bounds)}
        if mesh.uvs is not None:
            attributes["TEXCOORD_0"] = self.accessor(mesh.uvs.astype("<f4"), componentType=FLOAT, type="VEC2")
        indices = self.accessor(mesh.faces.ravel().astype("<u4"), componentType=UNSIGNED_INT, type="SCALAR")
        primitive = {"attributes": attributes, "indices": indices, "material": self.material(mesh.material)}
        return self.add("meshes", {"primitives": [primitive]})

    def finish(self) -> bytes:
        self.doc["buffers"] = [{"byteLength": len(self.blob)}]
        text = json.dumps(self.doc, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        body = (
            struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(self.blob), b"BIN\0") + self.blob
        )
        return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body


def encode(scene: Scene, meshes: list[Mesh]) -> bytes:
    """A file with the scene's camera, sun and sky. glTF has no sky, so its radiance goes in the scene's `extras`."""
    writer = Writer()
    doc = writer.doc
    for mesh in meshes:
        writer.add("nodes", {"mesh": writer.mesh(mesh)})
    lens = {"yfov": scene.yfov, "aspectRatio": ASPECT, "znear": 0.01, "zfar": 2000}
    camera = writer.add("cameras", {"type": "perspective", "perspective": lens})
    writer.add(
        "nodes", {"camera": camera, "translation": scene.eye, "rotation": facing(np.subtract(scene.target, scene.eye))}
    )
    doc["extensionsUsed"] = ["KHR_materials_emissive_strength", "KHR_materials_specular"]
    if scene.sun:
        doc["extensionsUsed"].append("KHR_lights_punctual")
        doc["extensions"] = {"KHR_lights_punctual": {"lights": [{"type": "directional", "intensity": scene.sun[1]}]}}
        writer.add("nodes", {"rotation": facing(scene.sun[0]), "extensions": {"KHR_lights_punctual": {"light": 0}}})
    doc["scene"], doc["scenes"] = 0, [{"nodes": list(range(len(doc["nodes"]))), "extras": {"sky": scene.sky}}]
    return writer.finish()


class Reader:
    """A binary glTF file. Its arrays and pictures must lie as `encode` writes them."""

    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        (length,) = struct.unpack_from("<I", data, 12)
        self.doc: dict[str, Any] = json.loads(data[20 : 20 + length])
        self.blob = memoryview(data)[28 + length :]
        self.sky: list[float] = self.doc["scenes"][0].get("extras", {}).get("sky", [0, 0, 0])

    def view(self, index: int) -> memoryview:
        view = self.doc["bufferViews"][index]
        return self.blob[view["byteOffset"] :][: view["byteLength"]]

    def array(self, index: int, width: int) -> np.ndarray:
        """An accessor's numbers, in rows of `width`."""
        accessor = self.doc["accessors"][index]
        dtype = "<f4" if accessor["componentType"] == FLOAT else "<u4"
        return np.frombuffer(self.view(accessor["bufferView"]), dtype).reshape(-1, width)

    def picture(self, texture: int) -> bytes:
        """A texture's PNG file."""
        return bytes(self.view(self.doc["images"][self.doc["textures"][texture]["source"]]["bufferView"]))


def sky_of(path: Path) -> list[float]:
    """The sky of a file that `encode` wrote. Other files have none."""
    return list(Reader(path).sky) if path.suffix == ".glb" else [0, 0, 0]
