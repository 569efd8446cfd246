//! Helpers for the formats that tests write by hand.

use std::io::Write;

use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use lampion_scene::glam::Vec3;
use lampion_scene::{Material, Scene};

use crate::gltf_file::{encode, load_files};

/// A right triangle that faces +z.
pub const TRIANGLE_OBJ: &[u8] = b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";
pub const TRIANGLE_PLY: &[u8] = b"ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\n\
    property float z\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n";

/// Loads the first file.
#[track_caller]
pub fn open(files: &[(&str, &[u8])]) -> Scene {
    load_files(files, &Default::default()).unwrap()
}

#[track_caller]
pub fn assert_refused(files: &[(&str, &[u8])], cause: &str) {
    let message = load_files(files, &Default::default()).map(drop).expect_err(cause).to_string();
    assert!(message.contains(files[0].0) && message.contains(cause), "{message:?} does not say {cause:?}");
}

/// Each part is in exactly one note, and there are no others.
#[track_caller]
pub fn assert_notes(scene: &Scene, parts: &[&str]) {
    let is_once = |part: &&str| scene.notes.iter().filter(|note| note.contains(part)).count() == 1;
    assert!(parts.iter().all(is_once) && scene.notes.len() == parts.len(), "{:#?} is not {parts:?}", scene.notes);
}

#[track_caller]
pub fn assert_close(actual: Vec3, expected: [f32; 3], tolerance: f32) {
    assert!(actual.abs_diff_eq(expected.into(), tolerance), "{actual} is not {expected:?}");
}

pub fn material_of(scene: &Scene, instance: usize) -> &Material {
    &scene.materials[scene.meshes[scene.instances[instance].mesh].material]
}

/// Each of an instance's triangles in the world: its centre, and its area along the normal of its front.
pub fn faces(scene: &Scene, instance: usize) -> impl Iterator<Item = (Vec3, Vec3)> {
    let (mesh, transform) = (&scene.meshes[scene.instances[instance].mesh], scene.instances[instance].transform);
    mesh.triangles.iter().map(move |triangle| {
        let [a, b, c] = triangle.map(|corner| transform.transform_point3(mesh.positions[corner as usize]));
        ((a + b + c) / 3.0, 0.5 * transform.matrix3.determinant().signum() * (b - a).cross(c - a))
    })
}

pub fn area(scene: &Scene, instance: usize) -> f32 {
    faces(scene, instance).map(|(_, area)| area.length()).sum()
}

/// The sum of the areas along the normals.
pub fn front(scene: &Scene, instance: usize) -> Vec3 {
    faces(scene, instance).map(|(_, area)| area).sum()
}

/// Of a closed mesh; negative if it is inside out.
pub fn volume(scene: &Scene, instance: usize) -> f32 {
    faces(scene, instance).map(|(centre, area)| centre.dot(area) / 3.0).sum()
}

/// A PNG with one row of texels.
pub fn strip(texels: &[[u8; 4]]) -> Vec<u8> {
    let image = image::RgbaImage::from_raw(texels.len() as u32, 1, texels.concat()).unwrap();
    encode(image, image::ImageFormat::Png)
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// A Mitsuba file of version 4 with a triangle of each size, which claims to have so many vertices.
pub fn serialized(sizes: &[f32], vertex_count: u64) -> Vec<u8> {
    let (mut file, mut offsets) = (Vec::new(), Vec::new());
    for &size in sizes {
        offsets.push(file.len() as u64);
        file.extend([0x1C, 0x04, 4, 0]);
        let mut encoder = ZlibEncoder::new(&mut file, Compression::none());
        encoder.write_all(b"\0\x10\0\0name\0").unwrap();
        encoder.write_all(bytemuck::cast_slice(&[vertex_count, 1])).unwrap();
        encoder.write_all(bytemuck::cast_slice(&[Vec3::ZERO, size * Vec3::X, size * Vec3::Y])).unwrap();
        encoder.write_all(bytemuck::cast_slice(&[0_u32, 1, 2])).unwrap();
        encoder.finish().unwrap();
    }
    [&file, bytemuck::cast_slice(&offsets), &(sizes.len() as u32).to_le_bytes()].concat()
}
