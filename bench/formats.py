"""Render Mitsuba files with Lampion and with Mitsuba, and compare the means of their tiles.

Without arguments it takes small scenes of its own, one for each feature of the importer.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import mitsuba as mi
import numpy as np

from peers import read_exr, write_exr
from pictures import encode_png
from score import write_png

TILES_ACROSS = 8
# Keeps nearly black tiles from dominating, as a share of the picture's mean.
FLOOR = 0.05


def plugin(tag: str, kind: str, *inner: str, **properties: object) -> str:
    """An XML element. Tuples are colours, and a string that starts with `<` is a transform or a texture."""

    def write(name: str, value: object) -> str:
        if isinstance(value, str) and value.startswith("<texture"):
            return value.replace("<texture", f'<texture name="{name}"', 1)
        if isinstance(value, str) and value.startswith("<"):
            return f'<transform name="{name}">{value}</transform>'
        if isinstance(value, tuple):
            return f'<rgb name="{name}" value="{" ".join(map(str, value))}"/>'
        tags = {bool: "boolean", int: "integer", float: "float", str: "string"}
        return (
            f'<{tags[type(value)]} name="{name}" value="{str(value).lower() if isinstance(value, bool) else value}"/>'
        )

    return f'<{tag} type="{kind}">{"".join(write(*item) for item in properties.items())}{"".join(inner)}</{tag}>'


def bsdf(kind: str, *inner: str, **properties: object) -> str:
    return plugin("bsdf", kind, *inner, **properties)


def stage(*contents: str, shape: str = "sphere", lights: str = "", sensor: str = "perspective", **lens: object) -> str:
    """A shape with these contents on a checkered floor, under a lamp and a sky unless there are other lights."""
    film = plugin("film", "hdrfilm", plugin("rfilter", "box"), width="$resx", height="$resy")
    film = film.replace("<string", "<integer")
    view = '<lookat origin="1.5 2 4" target="0 0 0" up="0 1 0"/>'
    squares = plugin("texture", "checkerboard", color0=(0.7, 0.6, 0.5), to_uv='<scale x="2" y="3"/>')
    flat = '<rotate x="1" angle="-90"/><scale value="4"/><translate y="-1.5"/>'
    lamp = plugin("emitter", "area", radiance=(6, 5, 4))
    lamp = plugin("shape", "disk", lamp, to_world='<lookat origin="-2 3 1" target="0 0 0"/>')
    mesh = {"filename": f"fold.{shape}"} if shape == "obj" else {}
    parts = [
        plugin("integrator", "path", max_depth=6),
        plugin("sensor", sensor, film, to_world=view, **lens),
        plugin("shape", "rectangle", bsdf("diffuse", reflectance=squares), to_world=flat),
        plugin("shape", shape, *contents, to_world='<rotate x="0.6" y="0.8" angle="30"/>', **mesh),
        lights or lamp + plugin("emitter", "constant", radiance=(0.2, 0.3, 0.4)),
    ]
    return f'<scene version="3.0.0">{"".join(parts)}</scene>'


def write_features(folder: Path) -> list[Path]:
    rows, columns = np.mgrid[:512, :1024] / 512
    ramps = np.stack([columns / 2, rows, (columns < 0.5) * 0.8], axis=-1)
    (folder / "ramps.png").write_bytes(encode_png(ramps))
    write_exr(folder / "sky.exr", (0.2 + 2 * ramps**2).astype(np.float32))
    tilts = np.stack([0.25 * (columns < 1), 0.25 * (rows < 0.5), np.ones_like(rows)], axis=-1)
    (folder / "tilts.png").write_bytes(encode_png(0.5 + 0.5 * tilts / np.linalg.norm(tilts, axis=-1, keepdims=True)))
    (folder / "fold.obj").write_text(
        "v -1 -1 0\nv 1 -1 0\nv 1 1 0.3\nv -1 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n"
    )
    image = plugin("texture", "bitmap", filename="ramps.png")
    raw = plugin("texture", "bitmap", filename="ramps.png", raw=True)
    painted, red = bsdf("diffuse", reflectance=image), (0.7, 0.2, 0.1)
    tilted = raw.replace("ramps", "tilts")
    bumpy = bsdf("normalmap", painted, normalmap=tilted, use_shadowing_function=False, flip_invalid_normals=False)
    above = '<lookat origin="-1 4 2" target="0 0 0"/>'
    scenes = {
        shape: stage(painted, shape=shape) for shape in ["sphere", "cube", "disk", "cylinder", "rectangle", "obj"]
    }
    scenes |= {
        "conductor": stage(bsdf("conductor", material="Au")),
        "roughconductor": stage(bsdf("roughconductor", material="Cu", distribution="ggx", alpha=0.3)),
        "anisotropic": stage(bsdf("roughconductor", alpha_u=0.05, alpha_v=0.4)),
        "textured-roughness": stage(bsdf("roughconductor", alpha=raw)),
        "dielectric": stage(bsdf("dielectric", specular_transmittance=(0.9, 1, 0.8))),
        "roughdielectric": stage(bsdf("roughdielectric", alpha=0.2, int_ior="water")),
        "thindielectric": stage(bsdf("thindielectric")),
        "plastic": stage(bsdf("plastic", diffuse_reflectance=red)),
        "roughplastic": stage(bsdf("roughplastic", diffuse_reflectance=red, nonlinear=True, alpha=0.2)),
        "mask": stage(bsdf("mask", bsdf("twosided", painted), opacity=raw), shape="rectangle"),
        "blend": stage(bsdf("blendbsdf", bsdf("diffuse", reflectance=red), bsdf("diffuse"), weight=raw)),
        "normalmap": stage(bumpy, shape="rectangle"),
        "textured-lamp": stage(plugin("emitter", "area", radiance=image), shape="rectangle"),
        "envmap": stage(lights=plugin("emitter", "envmap", filename="sky.exr", to_world='<rotate y="1" angle="40"/>')),
        "point": stage(lights=plugin("emitter", "point", intensity=(20, 30, 40), to_world=above)),
        "directional": stage(lights=plugin("emitter", "directional", irradiance=(3, 2, 1), to_world=above)),
        "thinlens": stage(sensor="thinlens", aperture_radius=0.5, focus_distance=3.0, fov=50.0, fov_axis="diagonal"),
        "orthographic": stage(painted, sensor="orthographic"),
        "approximate-spot": stage(lights=plugin("emitter", "spot", intensity=40.0, cutoff_angle=30.0, to_world=above)),
        "approximate-principled": stage(bsdf("principled", base_color=red, metallic=0.3, clearcoat=1.0, sheen=0.5)),
        "approximate-glass": stage(bsdf("principled", base_color=red, spec_trans=1.0, roughness=0.2)),
    }
    for name, text in scenes.items():
        (folder / f"{name}.xml").write_text(text)
    return [folder / f"{name}.xml" for name in scenes]


def tile_means(image: np.ndarray) -> np.ndarray:
    side = image.shape[1] // TILES_ACROSS
    rows = image.shape[0] // side
    return image[: rows * side, : TILES_ACROSS * side].reshape(rows, side, TILES_ACROSS, side, 3).mean(axis=(1, 3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", type=Path, help="files whose film's size is $resx by $resy")
    parser.add_argument("--lampion", default="lampion", help="the program")
    parser.add_argument("--size", default="64x48")
    parser.add_argument("--spp", type=int, default=4096)
    parser.add_argument("--only", nargs="+", help="the names of some of the feature scenes")
    parser.add_argument("--tolerance", type=float, default=0.02, help="for all but the approximate scenes")
    parser.add_argument("--out", type=Path, help="a folder for both pictures side by side, Mitsuba's on the right")
    parser.add_argument("-D", action="append", default=[], metavar="KEY=VALUE", dest="definitions")
    args = parser.parse_args()
    mi.set_variant("llvm_ad_rgb")
    definitions = [*args.definitions, *map("=".join, zip(["resx", "resy"], args.size.split("x"), strict=True))]
    has_failed = False
    with tempfile.TemporaryDirectory() as scratch:
        picture = Path(scratch, "ours.exr")
        print("scene                        mean/ref  worst tile")
        for scene in args.scenes or write_features(Path(scratch)):
            name = scene.parent.name if scene.stem == "scene" else scene.stem
            if args.only and name not in args.only:
                continue
            flags = ["--spp", str(args.spp), "-o", str(picture), *(f"-D{definition}" for definition in definitions)]
            subprocess.run([args.lampion, "render", str(scene), *flags], check=True, capture_output=True)
            loaded = mi.load_file(str(scene), **dict(definition.split("=") for definition in definitions))
            ours, theirs = read_exr(picture), np.array(mi.render(loaded, spp=args.spp))
            errors = abs(tile_means(ours - theirs)) / np.maximum(tile_means(theirs), FLOOR * theirs.mean())
            print(f"{name:28} {ours.mean() / theirs.mean():8.4f} {errors.max():11.2%}", flush=True)
            if (tungsten := scene.with_name("TungstenRender.exr")).exists():
                print(f"{'  against Tungsten':28} {ours.mean() / read_exr(tungsten).mean(dtype=float):8.4f}")
            has_failed |= errors.max() > args.tolerance and not name.startswith("approximate")
            if args.out:
                args.out.mkdir(parents=True, exist_ok=True)
                write_png(args.out / f"{name}.png", np.hstack([ours, theirs]))
    sys.exit(int(has_failed))


if __name__ == "__main__":
    main()
