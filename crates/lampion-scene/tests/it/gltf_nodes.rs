//! The hierarchy, instances, cameras and lights.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_4};

use lampion_scene::glam::{Affine3A, Vec3};
use lampion_scene::{LightKind, LoadOptions, Projection};
use serde_json::json;

use crate::gltf_file::*;

/// Turns +x to −z, and −z to −x.
const QUARTER_TURN_ABOUT_Y: [f32; 4] = [0.0, FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2];

#[test]
fn nodes_share_a_mesh_under_composed_and_mirrored_transforms() {
    let mut file = GltfFile::triangle();
    file.json["nodes"] = json!([
        {"translation": [10, 0, 0], "rotation": QUARTER_TURN_ABOUT_Y, "scale": [2, 1, 1], "children": [1, 2]},
        {"name": "Moved", "mesh": 0, "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 1, 2, 3, 1]},
        {"name": "Mirrored", "mesh": 0, "scale": [-1, 1, 1]},
    ]);
    let scene = file.load();
    let [moved, mirrored] = &scene.instances[..] else { panic!("{:?}", scene.instances) };
    assert_eq!((scene.meshes.len(), scene.triangle_count()), (1, 2));
    assert_eq!([&moved.name, &mirrored.name], ["Moved", "Mirrored"]);
    assert_near(moved.transform.transform_point3(Vec3::X), [13.0, 2.0, -4.0]);
    assert_near(mirrored.transform.transform_point3(Vec3::X), [10.0, 0.0, 2.0]);
    assert!(mirrored.transform.matrix3.determinant() < 0.0);
    assert_eq!(scene.meshes[0].triangles, [[0, 1, 2]], "mirroring is the instance's business");
    assert_near(scene.bounds().unwrap().min, [10.0, 0.0, -4.0]);
    assert_near(scene.bounds().unwrap().max, [13.0, 3.0, 2.0]);
}

#[test]
fn a_deep_hierarchy_needs_no_deep_stack() {
    let mut file = GltfFile::triangle();
    let parents = (1..=20_000).map(|child| json!({"children": [child], "translation": [1, 0, 0]}));
    file.json["nodes"] = parents.chain([json!({"mesh": 0})]).collect();
    assert_eq!(file.load().instances[0].transform.translation.x, 20_000.0);
}

#[test]
fn only_the_default_scene_is_shown_and_its_extras_are_not_applied() {
    let mut file = GltfFile::triangle();
    let node = file.add("nodes", json!({"name": "Second", "mesh": 0}));
    file.json["scene"] = file.add("scenes", json!({"nodes": [node], "extras": {"sky": [1, 1, 1]}})).into();
    let scene = file.load();
    assert_eq!(scene.instances.iter().map(|instance| &instance.name).collect::<Vec<_>>(), ["Second"]);
    assert_eq!(scene.environment, Vec3::ZERO);
    assert_eq!(scene.notes, ["One of 2 scenes is shown; --scene chooses (scene 1)."]);
}

#[test]
fn a_scene_is_chosen_by_name_or_else_by_index() {
    let mut file = GltfFile::triangle();
    file.json["scenes"] = json!([{"name": "Empty"}, {"name": "0", "nodes": [0]}]);
    let load = |scene: &str| file.try_load(&LoadOptions { scene: Some(scene.into()), ..Default::default() });
    assert_eq!(["Empty", "0", "1"].map(|scene| load(scene).unwrap().triangle_count()), [0, 1, 1]);
    assert!(load("2").unwrap_err().to_string().ends_with(r#"there is no scene "2"; it has 0 "Empty", 1 "0""#));
}

#[test]
fn a_hidden_node_hides_its_descendants() {
    let mut file = GltfFile::triangle();
    file.json["nodes"] =
        json!([{"children": [1], "extensions": {"KHR_node_visibility": {"visible": false}}}, {"mesh": 0}]);
    assert_eq!(file.load().triangle_count(), 0);
}

#[test]
fn gpu_instances_are_placed_in_their_nodes_space() {
    let mut file = GltfFile::triangle();
    let attributes = json!({
        "TRANSLATION": file.add_accessor(&[Vec3::ZERO, Vec3::Y], F32, "VEC3"),
        "ROTATION": file.add_accessor(&[[0.0, 0.0, 0.0, 1.0], QUARTER_TURN_ABOUT_Y], F32, "VEC4"),
    });
    file.json["nodes"][0] =
        json!({"mesh": 0, "scale": [3, 3, 3], "extensions": {"EXT_mesh_gpu_instancing": {"attributes": attributes}}});
    let scene = file.load();
    assert_eq!((scene.meshes.len(), scene.instances.len()), (1, 2));
    assert_near(scene.instances[0].transform.transform_point3(Vec3::X), [3.0, 0.0, 0.0]);
    assert_near(scene.instances[1].transform.transform_point3(Vec3::X), [0.0, 3.0, -3.0]);
}

#[test]
fn cameras_keep_the_files_order_and_lose_their_scale() {
    let mut file = GltfFile::triangle();
    file.json["cameras"] = json!([
        {"name": "Wide", "type": "perspective", "perspective": {"yfov": 1.25, "aspectRatio": 2, "znear": 0.1}},
        {"type": "orthographic", "orthographic": {"xmag": 3, "ymag": 2, "znear": 0, "zfar": 9}},
    ]);
    file.json["nodes"] = json!([
        {"name": "Plan", "camera": 1, "children": [1], "scale": [5, 5, 5]},
        {"camera": 0, "translation": [0, 0, 1], "rotation": QUARTER_TURN_ABOUT_Y},
    ]);
    let [wide, plan] = &file.load().cameras[..] else { panic!("two cameras") };
    assert_eq!([&wide.name, &plan.name], ["Wide", "Plan"]);
    assert_eq!((wide.projection, wide.aspect), (Projection::Perspective { vertical_fov: 1.25 }, Some(2.0)));
    assert_eq!((plan.projection, plan.aspect), (Projection::Orthographic { height: 4.0 }, Some(1.5)));
    assert_near(wide.transform.transform_point3(Vec3::NEG_Z), [-1.0, 0.0, 5.0]);
    assert!(plan.transform.abs_diff_eq(Affine3A::IDENTITY, 1e-6));
}

fn with_light(light: serde_json::Value) -> GltfFile {
    let mut file = GltfFile::triangle();
    file.json["extensions"] = json!({"KHR_lights_punctual": {"lights": [light]}});
    file.json["nodes"][0] = json!({
        "translation": [1, 2, 3], "rotation": QUARTER_TURN_ABOUT_Y, "scale": [4, 4, 4],
        "extensions": {"KHR_lights_punctual": {"light": 0}},
    });
    file
}

#[test]
fn punctual_lights_take_place_and_direction_from_their_node() {
    let load = |light| with_light(light).load().lights.remove(0);
    let point = load(json!({"type": "point", "color": [1, 0.5, 0], "intensity": 4, "range": 9}));
    assert_eq!(point.kind, LightKind::Point { position: Vec3::new(1.0, 2.0, 3.0), range: Some(9.0) });
    assert_eq!(point.intensity, Vec3::new(4.0, 2.0, 0.0));
    let LightKind::Sun { direction } = load(json!({"type": "directional"})).kind else { panic!("a sun") };
    assert_near(direction, [-1.0, 0.0, 0.0]);
    let spot = load(json!({"type": "spot", "spot": {"innerConeAngle": 0.5}})).kind;
    assert!(matches!(spot, LightKind::Spot { inner_angle: 0.5, outer_angle: FRAC_PI_4, range: None, .. }), "{spot:?}");
}

#[test]
fn blenders_factor_is_undone_unless_a_scale_is_chosen() {
    let mut file = with_light(json!({"type": "point", "intensity": 1366}));
    file.json["asset"]["generator"] = "Khronos glTF Blender I/O v5.0.21".into();
    let scene = file.load();
    assert_near(scene.lights[0].intensity, [2.0; 3]);
    assert!(matches!(&scene.notes[..], [note] if note.contains("divided by 683")), "{:?}", scene.notes);

    let scene = file.try_load(&LoadOptions { punctual_scale: Some(0.5), ..Default::default() }).unwrap();
    assert_eq!((scene.lights[0].intensity, scene.notes.len()), (Vec3::splat(683.0), 0));
}

#[test]
fn blenders_spots_keep_the_power_that_they_have_in_cycles() {
    let (angle, blend) = (0.5_f32, 0.4);
    let mut file =
        with_light(json!({"type": "spot", "spot": {"innerConeAngle": angle * (1.0 - blend), "outerConeAngle": angle}}));
    file.json["asset"]["generator"] = "Khronos glTF Blender I/O v5.0.21".into();
    let LightKind::Spot { inner_angle, outer_angle, .. } = file.load().lights[0].kind else { panic!("a spot") };
    // Each falloff's integral over the cosine: a square averages 1/3, and a smoothstep 1/2.
    let ours = 1.0 - inner_angle.cos() + (inner_angle.cos() - outer_angle.cos()) / 3.0;
    assert!((ours - (1.0 - angle.cos()) * (1.0 - blend / 2.0)).abs() < 1e-6);
}
