//! Animations, morph targets and skins.

use std::f32::consts::{FRAC_1_SQRT_2, PI};

use bytemuck::Pod;
use lampion_scene::glam::{Affine3A, Mat4, Quat, Vec2, Vec3, Vec4};
use lampion_scene::{LoadOptions, Scene};
use serde_json::json;

use crate::gltf_file::*;

/// Adds an animation of node 0 with keyframes at 1 and 3 seconds.
pub fn animate<T: Pod>(file: &mut GltfFile, path: &str, interpolation: &str, values: &[T]) {
    let input = file.add_accessor(&[1.0_f32, 3.0], F32, "SCALAR");
    let output = file.add_accessor(values, F32, ["SCALAR", "VEC2", "VEC3", "VEC4"][size_of::<T>() / 4 - 1]);
    let samplers = json!([{"input": input, "output": output, "interpolation": interpolation}]);
    let channels = json!([{"sampler": 0, "target": {"node": 0, "path": path}}]);
    file.add("animations", json!({"name": path, "samplers": samplers, "channels": channels}));
}

fn at(file: &GltfFile, time: f32) -> Scene {
    file.try_load(&LoadOptions { time: Some(time), ..Default::default() }).unwrap()
}

fn placement(file: &GltfFile, time: f32) -> Affine3A {
    at(file, time).instances[0].transform
}

#[test]
fn keyframes_are_interpolated_and_the_ends_hold() {
    let ends = [Vec3::ZERO, Vec3::splat(8.0)];
    // x = (t − 1)³, whose slope is 0 at the first key and 12 at the second. The outer slopes have no effect.
    let cubic = [99.0, 0.0, 0.0, 12.0, 8.0, 99.0].map(Vec3::splat);
    for (interpolation, values, expected) in [
        ("STEP", &ends[..], [0.0, 0.0, 0.0, 8.0, 8.0]),
        ("LINEAR", &ends[..], [0.0, 0.0, 2.0, 8.0, 8.0]),
        ("CUBICSPLINE", &cubic[..], [0.0, 0.0, 0.125, 8.0, 8.0]),
    ] {
        let mut file = GltfFile::triangle();
        animate(&mut file, "translation", interpolation, values);
        assert_eq!([-5.0, 1.0, 1.5, 3.0, 9.0].map(|time| placement(&file, time).translation.x), expected);
    }
}

#[test]
fn rotations_take_the_short_way_at_constant_speed() {
    let mut file = GltfFile::triangle();
    file.json["nodes"][0]["matrix"] = json!(Mat4::from_translation(Vec3::Y).to_cols_array());
    animate(&mut file, "rotation", "LINEAR", &[Quat::IDENTITY, -Quat::from_rotation_z(0.8 * PI)]);
    let expected = Affine3A::from_rotation_translation(Quat::from_rotation_z(0.2 * PI), Vec3::Y);
    assert!(placement(&file, 1.5).abs_diff_eq(expected, 1e-5));
}

#[test]
fn without_a_time_nodes_are_at_rest() {
    let mut file = GltfFile::triangle();
    animate(&mut file, "scale", "STEP", &[Vec3::splat(2.0); 2]);
    let scene = file.load();
    assert_eq!(scene.instances[0].transform, Affine3A::IDENTITY);
    assert_eq!(scene.notes, [r#"Animated nodes are shown at rest; --frames plays them (animation 0 "scale")."#]);
}

#[test]
fn animations_play_together_unless_they_compete_or_one_is_chosen() {
    let mut file = GltfFile::triangle();
    animate(&mut file, "translation", "STEP", &[Vec3::X; 2]);
    animate(&mut file, "scale", "STEP", &[Vec3::splat(2.0); 2]);
    animate(&mut file, "translation", "STEP", &[Vec3::Y; 2]);
    let scene = at(&file, 0.0);
    assert_eq!(scene.instances[0].transform.transform_point3(Vec3::Z), Vec3::new(1.0, 0.0, 2.0));
    assert!(matches!(&scene.notes[..], [note] if note.contains("compete") && note.contains("animation 2")));

    let options = LoadOptions { time: Some(0.0), animation: Some("2".into()), ..Default::default() };
    assert_eq!(file.try_load(&options).unwrap().instances[0].transform, Affine3A::from_translation(Vec3::Y));
}

#[test]
fn bad_samplers_are_refused() {
    let refusal = |file: &GltfFile| file.try_load(&LoadOptions { time: Some(2.0), ..Default::default() }).unwrap_err();
    let mut file = GltfFile::triangle();
    animate(&mut file, "scale", "CUBICSPLINE", &[Vec3::ONE; 2]);
    assert!(refusal(&file).to_string().contains("2 outputs for 2 keyframes"));
    file.json["animations"][0]["samplers"][0]["input"] = file.add_accessor(&[1.0_f32, 0.0], F32, "SCALAR").into();
    assert!(refusal(&file).to_string().contains("times do not increase"));
}

/// The triangle with targets that move it along z and along x, and that shift its texture coordinates.
pub fn add_morph_targets(file: &mut GltfFile) {
    file.set_attribute("TEXCOORD_0", &[Vec2::ZERO; 3], F32, "VEC2");
    let [along_z, along_x] = [Vec3::Z, Vec3::X].map(|step| file.add_accessor(&[step; 3], F32, "VEC3"));
    let shift = file.add_accessor(&[Vec2::ONE; 3], F32, "VEC2");
    file.primitive()["targets"] = json!([{"POSITION": along_z, "TEXCOORD_0": shift}, {"POSITION": along_x}]);
    file.json["meshes"][0]["weights"] = json!([0.5, 0]);
}

#[test]
fn morph_weights_come_from_the_animation_the_node_or_the_mesh() {
    let mut file = GltfFile::triangle();
    add_morph_targets(&mut file);
    file.json["nodes"] =
        json!([{"mesh": 0, "children": [1, 2, 3]}, {"mesh": 0, "weights": [1, -2]}, {"mesh": 0}, {"mesh": 0}]);
    animate(&mut file, "weights", "LINEAR", &[0.0_f32, 0.0, 4.0, 6.0]);
    let scene = at(&file, 2.0);
    let corners: Vec<_> = scene.instances.iter().map(|node| scene.meshes[node.mesh].positions[0].to_array()).collect();
    assert_eq!(corners, [[3.0, 0.0, 2.0], [-2.0, 0.0, 1.0], [0.0, 0.0, 0.5], [0.0, 0.0, 0.5]]);
    assert_eq!(scene.meshes.len(), 3, "equal weights share a mesh");
    assert_eq!(scene.meshes[0].uv_sets, [[Vec2::splat(2.0); 3]]);
}

/// Binds the triangle's first corner to node `joints[0]`, its second to `joints[1]`, and its third to both.
pub fn add_skin(file: &mut GltfFile, joints: [usize; 2]) {
    let weights = |first: [u8; 3]| first.map(|weight| [weight, 0, 0, 0]);
    file.set_attribute("JOINTS_0", &[[0_u8, 9, 9, 9]; 3], U8, "VEC4");
    file.set_attribute("JOINTS_1", &[[1_u16, 9, 9, 9]; 3], U16, "VEC4");
    file.set_attribute("WEIGHTS_0", &weights([255, 0, 127]), U8, "VEC4")["normalized"] = true.into();
    file.set_attribute("WEIGHTS_1", &weights([0, 255, 127]), U8, "VEC4")["normalized"] = true.into();
    let inverse_binds = file.add_accessor(&[Mat4::IDENTITY, Mat4::from_translation(-Vec3::X)], F32, "MAT4");
    file.json["skins"] = json!([{"joints": joints, "inverseBindMatrices": inverse_binds}]);
}

fn skinned_triangle() -> GltfFile {
    let mut file = GltfFile::triangle();
    file.set_attribute("NORMAL", &[Vec3::Z; 3], F32, "VEC3");
    file.set_attribute("TANGENT", &[Vec4::new(1.0, 0.0, 0.0, 1.0); 3], F32, "VEC4");
    add_skin(&mut file, [1, 2]);
    file.json["scenes"][0]["nodes"] = json!([0, 1]);
    file.json["nodes"] = json!([
        {"mesh": 0, "skin": 0, "translation": [100, 0, 0]},
        {"children": [2], "translation": [0, 5, 0]},
        {"translation": [1, 0, 0]},
    ]);
    file
}

#[test]
fn a_skinned_mesh_follows_its_joints_and_not_its_node() {
    let mut file = skinned_triangle();
    file.json["nodes"][2]["rotation"] = json!([0.0, FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2]);
    let scene = file.load();
    assert_eq!(scene.instances[0].transform, Affine3A::IDENTITY);
    let mesh = &scene.meshes[0];
    assert_near(mesh.positions[0], [0.0, 5.0, 0.0]);
    assert_near(mesh.positions[1], [1.0, 5.0, 0.0]);
    assert_near(mesh.positions[2], [0.5, 6.0, 0.5]);
    assert_near(mesh.normals[1], [1.0, 0.0, 0.0]);
    assert_near(mesh.normals[2], [FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2]);
    assert_near(mesh.tangents[1].truncate(), [0.0, 0.0, -1.0]);
}

#[test]
fn a_mirrored_skeleton_keeps_the_front_outside() {
    let mut file = skinned_triangle();
    file.json["nodes"][1]["scale"] = json!([-1, 1, 1]);
    let mesh = file.load().meshes.remove(0);
    assert_eq!((mesh.triangles[0], mesh.normals[0], mesh.tangents[0].w), ([0, 2, 1], Vec3::Z, -1.0));
}

#[test]
fn bad_skins_are_refused() {
    let refusal = |file: &GltfFile| file.try_load(&Default::default()).unwrap_err().to_string();
    let mut file = skinned_triangle();
    file.json["skins"][0]["joints"] = json!([1]);
    assert!(refusal(&file).contains("joint 1 does not exist"));
    file.json["scenes"][0]["nodes"] = json!([0]);
    assert!(refusal(&file).contains("node 1, is not in the scene"));
}
