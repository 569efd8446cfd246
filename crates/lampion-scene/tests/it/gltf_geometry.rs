//! Containers, accessors and primitives.

use lampion_scene::LoadOptions;
use lampion_scene::glam::{Vec2, Vec3, Vec4};
use serde_json::json;

use crate::gltf_file::*;

#[test]
fn every_container_and_spelling_gives_the_same_scene() {
    let file = GltfFile::textured(&png(2, 2));
    let expected = file.load();
    assert_eq!(expected.meshes[0].positions, TRIANGLE.map(Vec3::from));
    assert_eq!(expected.meshes[0].triangles, [[0, 1, 2]]);
    assert!(expected.notes.is_empty());

    let embedded = file.to_gltf(&file.data_uri());
    for (name, contents) in [
        ("scene.gltf", embedded.clone().into_bytes()),
        ("scene.gltf", format!("\u{feff}{}", embedded.replace('\n', "\r\n")).into_bytes()),
        ("SCENE.GLTF", embedded.into_bytes()),
        ("SCENE.GLB", file.to_glb()),
        ("misnamed.gltf", file.to_glb()),
        ("scene.gltf", file.to_gltf("data/caf%C3%A9%201.bin").into_bytes()),
        ("scene.gltf", file.to_gltf("data/café 1.bin").into_bytes()),
        ("scene.gltf", file.to_gltf(".\\data\\café 1.bin").into_bytes()),
        ("scene.gltf", file.to_gltf("Data/CAFÉ 1.BIN").into_bytes()),
        ("scene.gltf", file.to_gltf("data/cafe\u{301} 1.bin").into_bytes()),
        ("scene.gltf", file.to_gltf("data/caf%E9%201.bin").into_bytes()),
        ("scene.gltf", file.to_gltf("data/café 1.bin").replace(": 0", ": 0.0").replace("5126", "5.126e3").into_bytes()),
        ("models/scene.gltf", file.to_gltf("../data/café 1.bin").into_bytes()),
    ] {
        let scene = load_files(&[(name, &contents), ("data/café 1.bin", &file.buffer)], &Default::default());
        assert_eq!(scene.as_ref(), Ok(&expected), "{name}");
    }
}

#[test]
fn indices_of_every_size_are_read() {
    let mut file = GltfFile::triangle();
    file.set_indices(&[2_u8, 0, 1], U8);
    assert_eq!(file.load().meshes[0].triangles, [[2, 0, 1]]);
    file.set_indices(&[1_u16, 2, 0], U16);
    assert_eq!(file.load().meshes[0].triangles, [[1, 2, 0]]);
    file.set_indices(&[0_u32, 2, 1], U32);
    assert_eq!(file.load().meshes[0].triangles, [[0, 2, 1]]);
}

#[test]
fn strips_and_fans_keep_their_winding() {
    let mut file = GltfFile::triangle();
    file.set_attribute("POSITION", &[Vec3::ZERO; 5], F32, "VEC3");
    file.primitive()["mode"] = 5.into();
    assert_eq!(file.load().meshes[0].triangles, [[0, 1, 2], [1, 3, 2], [2, 3, 4]]);
    file.primitive()["mode"] = 6.into();
    assert_eq!(file.load().meshes[0].triangles, [[1, 2, 0], [2, 3, 0], [3, 4, 0]]);
    file.primitive()["mode"] = 4.into();
    let scene = file.load();
    assert_eq!(scene.meshes[0].triangles, [[0, 1, 2]]);
    assert_eq!(scene.notes, [r#"Corners after the last whole triangle are left out (mesh 0 "Roof")."#]);
}

#[test]
fn interleaved_attributes_are_separated() {
    let mut file = GltfFile::triangle();
    let view = file.add_view(&TRIANGLE.map(|[x, y, z]| [x, y, z, 2.0 * x, 3.0 * y]));
    file.json["bufferViews"][view]["byteStride"] = 20.into();
    file.json["accessors"] = json!([
        {"bufferView": view, "componentType": F32, "type": "VEC3", "count": 3},
        {"bufferView": view, "componentType": F32, "type": "VEC2", "count": 3, "byteOffset": 12},
    ]);
    file.primitive()["attributes"]["TEXCOORD_0"] = 1.into();
    let mesh = &file.load().meshes[0];
    assert_eq!(mesh.positions, TRIANGLE.map(Vec3::from));
    assert_eq!(mesh.uv_sets, [[Vec2::ZERO, 2.0 * Vec2::X, 3.0 * Vec2::Y]]);
}

#[test]
fn quantized_attributes_are_scaled_only_if_normalized() {
    let mut file = GltfFile::triangle();
    file.json["extensionsRequired"] = json!(["KHR_mesh_quantization"]);
    file.set_attribute("POSITION", &[[-300_i16, 0, 7]; 3], I16, "VEC3");
    file.set_attribute("NORMAL", &[[-128_i8, 127, 0]; 3], I8, "VEC3")["normalized"] = true.into();
    file.set_attribute("TANGENT", &[[32767_i16, 0, 0, -32767]; 3], I16, "VEC4")["normalized"] = true.into();
    file.set_attribute("TEXCOORD_0", &[[65535_u16, 0]; 3], U16, "VEC2")["normalized"] = true.into();
    file.set_attribute("TEXCOORD_1", &[[3_u8, 4]; 3], U8, "VEC2");
    file.set_attribute("COLOR_0", &[[255_u8, 51, 0]; 3], U8, "VEC3")["normalized"] = true.into();
    let mesh = &file.load().meshes[0];
    assert_eq!(mesh.positions, [Vec3::new(-300.0, 0.0, 7.0); 3]);
    assert_eq!(mesh.normals, [Vec3::new(-1.0, 1.0, 0.0); 3]);
    assert_eq!(mesh.tangents, [Vec4::new(1.0, 0.0, 0.0, -1.0); 3]);
    assert_eq!(mesh.uv_sets, [[Vec2::X; 3], [Vec2::new(3.0, 4.0); 3]]);
    assert_eq!(mesh.colors, [Vec4::new(1.0, 0.2, 0.0, 1.0); 3]);
}

#[test]
fn a_primitive_copies_only_its_part_of_shared_and_sparse_vertices() {
    let mut file = GltfFile::triangle();
    let sparse = json!({
        "count": 2,
        "indices": {"bufferView": file.add_view(&[0_u16, 3]), "componentType": U16},
        "values": {"bufferView": file.add_view(&[Vec3::ONE, Vec3::NEG_ONE])},
    });
    let positions: Vec<_> = (0..6).map(|index| Vec3::splat(index as f32)).collect();
    file.set_attribute("POSITION", &positions, F32, "VEC3")["sparse"] = sparse;
    file.set_indices(&[4_u8, 2, 3], U8);
    let mesh = &file.load().meshes[0];
    assert_eq!(mesh.positions, [2.0, -1.0, 4.0].map(Vec3::splat));
    assert_eq!(mesh.triangles, [[2, 0, 1]]);

    file.json["accessors"][1]["bufferView"] = json!(null);
    assert_eq!(file.load().meshes[0].positions, [0.0, -1.0, 0.0].map(Vec3::splat));
}

#[test]
fn what_is_left_out_is_named_once_with_its_place() {
    let mut file = GltfFile::triangle();
    for mode in [0, 1] {
        let mesh = file.add("meshes", json!({"primitives": [{"attributes": {"POSITION": 0}, "mode": mode}]}));
        file.add("nodes", json!({"mesh": mesh}));
    }
    file.json["nodes"][0] = json!({"mesh": 0, "children": [1, 2]});
    file.json["materials"][0]["extensions"] = json!({"KHR_materials_dispersion": {"dispersion": 0.5}});
    let scene = file.load();
    assert_eq!(scene.triangle_count(), 1);
    assert_eq!(
        scene.notes,
        [
            "Points and lines are left out (mesh 1 and 1 more).",
            "The extension KHR_materials_dispersion is ignored (material 0).",
        ]
    );
    let refusal = file.try_load(&LoadOptions { strict: true, ..Default::default() }).unwrap_err().to_string();
    assert!(scene.notes.iter().all(|note| refusal.contains(note)), "{refusal}");
}

#[test]
fn strictness_accepts_what_is_only_a_choice() {
    let mut file = GltfFile::triangle();
    file.add("scenes", json!({}));
    file.json["materials"][0]["occlusionTexture"] = json!({"index": 0});
    assert_eq!(file.try_load(&LoadOptions { strict: true, ..Default::default() }).unwrap().notes.len(), 2);
}
