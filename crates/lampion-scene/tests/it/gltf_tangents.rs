//! Tangents that the file leaves to MikkTSpace.

use lampion_scene::glam::{Vec2, Vec3, Vec4};
use serde_json::json;

use crate::gltf_file::*;

/// Normal-mapped triangles in the plane z = 0, facing +z.
fn normal_mapped(points: &[Vec2], uvs: &[Vec2], corners: &[u32]) -> GltfFile {
    let mut file = GltfFile::textured(&png(1, 1));
    file.json["materials"][0] = json!({"normalTexture": {"index": 0}});
    file.set_attribute("POSITION", &points.iter().map(|point| point.extend(0.0)).collect::<Vec<_>>(), F32, "VEC3");
    file.set_attribute("NORMAL", &vec![Vec3::Z; points.len()], F32, "VEC3");
    file.set_attribute("TEXCOORD_0", uvs, F32, "VEC2");
    file.set_indices(corners, U32);
    file
}

/// An upright picture on the right of the y axis, and its mirror image on the left.
fn butterfly() -> GltfFile {
    let points = [Vec2::ZERO, Vec2::Y, Vec2::X, -Vec2::X];
    normal_mapped(&points, &[Vec2::Y, Vec2::ZERO, Vec2::ONE, Vec2::ONE], &[0, 2, 1, 0, 1, 3])
}

#[test]
fn vertices_are_split_where_the_texture_is_mirrored() {
    let mesh = butterfly().load().meshes.remove(0);
    assert_eq!(mesh.positions.len(), 6);
    let tangents = mesh.triangles.iter().map(|triangle| triangle.map(|corner| mesh.tangents[corner as usize]));
    // On both sides the bitangent, normal × tangent × w, points up the picture.
    assert_eq!(
        tangents.collect::<Vec<_>>(),
        [[Vec4::new(1.0, 0.0, 0.0, 1.0); 3], [Vec4::new(-1.0, 0.0, 0.0, -1.0); 3]]
    );
}

#[test]
fn tangents_are_made_only_where_they_are_needed_and_missing() {
    let mut file = butterfly();
    file.json["materials"][0] = json!({});
    assert_eq!(file.load().meshes[0].tangents, []);
    file.json["materials"][0] = json!({"extensions": {"KHR_materials_anisotropy": {"anisotropyStrength": 1}}});
    assert_eq!(file.load().meshes[0].tangents.len(), 6);
    file.set_attribute("TANGENT", &[Vec4::ONE; 4], F32, "VEC4");
    assert_eq!(file.load().meshes[0].tangents, [Vec4::ONE; 4]);
}

#[test]
fn a_fan_that_would_take_minutes_gets_a_note_instead() {
    const BLADES: u32 = 100_000;
    let rim = (0..=BLADES).map(|blade| Vec2::from_angle(blade as f32 / BLADES as f32));
    let points: Vec<_> = [Vec2::ZERO].into_iter().chain(rim).collect();
    let corners: Vec<_> = (1..=BLADES).flat_map(|blade| [0, blade, blade + 1]).collect();
    let scene = normal_mapped(&points, &points, &corners).load();
    assert!(matches!(&scene.notes[..], [note] if note.contains("MikkTSpace")), "{:?}", scene.notes);
}
