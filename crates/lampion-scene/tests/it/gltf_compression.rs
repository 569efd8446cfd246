//! Draco, meshopt, WebP and KTX2. `data/make.py` made the files here with the reference encoders.

#![cfg(all(feature = "draco", feature = "ktx2", feature = "meshopt"))]

use lampion_scene::{LoadOptions, Scene};
use serde_json::json;

use crate::gltf_file::*;
use crate::gltf_refusals::assert_glb_refused;

const TORUS: &[u8] = include_bytes!("../data/torus.glb");
const DRACO_TORUS: &[u8] = include_bytes!("../data/torus-draco.glb");
const MESHOPT_TORUS: &[u8] = include_bytes!("../data/torus-meshopt-ext.glb");
pub const COMPRESSED_TORI: [&[u8]; 3] = [DRACO_TORUS, MESHOPT_TORUS, include_bytes!("../data/torus-meshopt-khr.glb")];

/// For each triangle, the world position, normal and texture coordinates of each corner.
fn triangles(scene: &Scene) -> Vec<[Vec<f32>; 3]> {
    let of_instance = |instance: &lampion_scene::Instance| {
        let mesh = &scene.meshes[instance.mesh];
        let corner = |vertex: u32| {
            let position = instance.transform.transform_point3(mesh.positions[vertex as usize]);
            let normal = instance.transform.transform_vector3(mesh.normals[vertex as usize]).normalize();
            let texture = scene.materials[mesh.material].base_color_texture;
            let uv = texture.map(|texture| texture.transform.transform_point2(mesh.uv_sets[0][vertex as usize]));
            [&position.to_array()[..], &normal.to_array(), &uv.unwrap_or_default().to_array()].concat()
        };
        mesh.triangles.iter().map(|triangle| triangle.map(corner)).collect::<Vec<_>>()
    };
    scene.instances.iter().flat_map(of_instance).collect()
}

/// Encoders quantize, reorder triangles and rotate their corners.
#[track_caller]
pub fn assert_same_surfaces(plain: &Scene, compressed: &Scene, tolerance: f32) {
    let (plain, compressed) = (triangles(plain), triangles(compressed));
    assert_eq!(plain.len(), compressed.len());
    let near = |a: &[f32], b: &[f32]| a.iter().zip(b).all(|(a, b)| (a - b).abs() <= tolerance);
    for triangle in &plain {
        let matches =
            |other: &[Vec<f32>; 3]| (0..3).any(|turn| (0..3).all(|at| near(&triangle[at], &other[(at + turn) % 3])));
        assert!(compressed.iter().any(matches), "nothing matches {triangle:?}");
    }
}

#[test]
fn compressed_geometry_and_animation_match_the_plain_ones() {
    let options = LoadOptions { time: Some(0.25), strict: true, ..Default::default() };
    let load = |glb| load_files(&[("torus.glb", glb)], &options).unwrap();
    for compressed in COMPRESSED_TORI {
        assert_same_surfaces(&load(TORUS), &load(compressed), 0.02);
    }
}

#[test]
fn meshopt_views_that_lie_about_their_size_are_refused() {
    let mut file = GltfFile::from_glb(MESHOPT_TORUS);
    for (count, cause) in [(u32::MAX, "expands beyond the limit"), (100_000, "meshopt")] {
        for view in file.json["bufferViews"].as_array_mut().unwrap().iter_mut().filter(|view| view["buffer"] == 1) {
            view["extensions"]["EXT_meshopt_compression"]["count"] = count.into();
        }
        assert_glb_refused(&file, cause);
    }
}

#[test]
fn draco_streams_that_are_cut_short_or_claim_billions_of_faces_are_refused() {
    let mut file = GltfFile::from_glb(DRACO_TORUS);
    let start = file.buffer.windows(5).position(|magic| magic == b"DRACO").unwrap();
    let cut = file.buffer[start..start + 200].to_vec();
    // Version 2.2, a sequential mesh, no flags; then 2³⁰ faces and 3 points.
    let bomb = [&b"DRACO\x02\x02\x01\x00\x00\x00\x80\x80\x80\x80\x04\x03"[..], &[0; 64]].concat();
    for stream in [cut, bomb] {
        let view = file.add_view(&stream);
        file.primitive()["extensions"]["KHR_draco_mesh_compression"]["bufferView"] = view.into();
        assert_glb_refused(&file, r#"mesh 0 "Torus": Draco"#);
    }
}

/// The triangle, whose texture comes from a required extension.
fn textured_by(extension: &str, image: &[u8]) -> GltfFile {
    let mut file = GltfFile::textured(image);
    file.json["extensionsRequired"] = json!([extension]);
    file.json["textures"][0] = json!({"extensions": {extension: {"source": 0}}});
    file
}

pub fn webp() -> Vec<u8> {
    encode(image::load_from_memory(&png(3, 2)).unwrap(), image::ImageFormat::WebP)
}

#[test]
fn webp_matches_png() {
    assert_eq!(textured_by("EXT_texture_webp", &webp()).load().images, GltfFile::textured(&png(3, 2)).load().images);
}

/// A KTX2 image of 3 × 2 texels in one UASTC block of this colour, stored in a Zstandard frame.
pub fn ktx2(color: [u8; 4]) -> Vec<u8> {
    const SOLID_MODE: u128 = 0x17;
    let block = (SOLID_MODE | u128::from(u32::from_le_bytes(color)) << 5).to_le_bytes();
    // The magic number, a window of 1 KiB, and the header of a last, raw block of 16 bytes.
    let frame = [&[0x28, 0xb5, 0x2f, 0xfd, 0, 0, 16 << 3 | 1, 0, 0][..], &block].concat();
    let header: [u32; 17] = [0, 1, 3, 2, 0, 0, 1, 1, 2, 104, 44, 0, 0, 0, 0, 0, 0];
    let level_index: [u64; 3] = [148, frame.len() as u64, 16];
    let descriptor: [u32; 11] = [44, 0, 40 << 16 | 2, 0x0002_01a6, 0x0303, 0, 0, 0x037f_0000, 0, 0, u32::MAX];
    let [header, descriptor] = [&header[..], &descriptor].map(bytemuck::cast_slice);
    [&b"\xabKTX 20\xbb\r\n\x1a\n"[..], header, bytemuck::cast_slice(&level_index), descriptor, &frame].concat()
}

#[test]
fn ktx2_is_transcoded() {
    let image = textured_by("KHR_texture_basisu", &ktx2([10, 20, 30, 40])).load().images.remove(0);
    assert_eq!((image.width, image.height, &image.texels[..]), (3, 2, &[[10, 20, 30, 40]; 6][..]));
}

#[test]
fn an_absurd_ktx2_block_size_is_harmless() {
    let mut image = ktx2([0; 4]);
    image[120] = u8::MAX;
    textured_by("KHR_texture_basisu", &image).load();
}

#[test]
fn ktx2_bombs_are_refused() {
    for (offset, byte, cause) in
        [(22, 1, "claims to inflate"), (100, 1, "claims to inflate"), (153, 0xa8, "a window of")]
    {
        let mut image = ktx2([0; 4]);
        image[offset] = byte;
        assert_glb_refused(&textured_by("KHR_texture_basisu", &image), cause);
    }
}
