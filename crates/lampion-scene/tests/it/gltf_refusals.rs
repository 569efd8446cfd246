//! Bad files get an error that names the file and the cause.

use lampion_scene::{LoadOptions, Scene, SceneError, load};
use serde_json::{Value, json};

use crate::gltf_file::*;

#[track_caller]
fn assert_refused(result: Result<Scene, SceneError>, file_name: &str, cause: &str) {
    let message = result.map(|_| ()).expect_err(cause).to_string();
    assert!(message.contains(file_name) && message.contains(cause), "{message:?} does not say {cause:?}");
}

#[track_caller]
pub fn assert_glb_refused(file: &GltfFile, cause: &str) {
    assert_refused(file.try_load(&Default::default()), "scene.glb", cause);
}

/// Sets the value at a path such as `nodes/0/mesh`.
fn edited(file: &GltfFile, path: &str, value: Value) -> GltfFile {
    let mut file = file.clone();
    *path.split('/').fold(&mut file.json, |parent, step| match step.parse::<usize>() {
        Ok(index) => &mut parent[index],
        Err(_) => &mut parent[step],
    }) = value;
    file
}

#[test]
fn invalid_documents_are_refused() {
    let file = GltfFile::textured(&png(1, 1));
    for (path, value, cause) in [
        ("asset", json!(null), "no `asset`"),
        ("asset/version", json!("1.0"), "glTF 1.0 is not supported"),
        ("extensionsRequired", json!(["KHR_materials_dispersion"]), "extension: KHR_materials_dispersion"),
        ("scenes", json!([]), "no scene"),
        ("scene", json!(4), "scene 4 does not exist"),
        ("nodes/0/children", json!([0]), "node 0 is its own ancestor"),
        ("nodes/0/mesh", json!(1), "mesh 1 does not exist"),
        ("nodes/0/mesh", json!(0.5), "nodes[0].mesh"),
        ("nodes/0/mesh", json!(-1), "nodes[0].mesh"),
        ("nodes/0/rotation", json!([0, 0, 0, 0]), "is not a rotation"),
        ("nodes/0/scale", json!([1e39, 1, 1]), "not finite"),
        ("meshes/0/primitives/0/mode", json!(7), "7 is not a primitive mode"),
        ("accessors/0/count", json!(u32::MAX), "accessor 0: the data is cut short"),
        ("accessors/0/byteOffset", json!(u64::MAX), "accessor 0: the data is cut short"),
        ("accessors/0/type", json!("VEC2"), "2 components where 3 are needed"),
        ("accessors/0/componentType", json!(5124), "5124 is not a component type"),
        ("bufferViews/0/byteLength", json!(u64::MAX), "buffer view 0: the data is cut short"),
        ("bufferViews/0/byteStride", json!(0), "stride"),
        ("buffers/0/byteLength", json!(1 << 30), "buffer 0: the data is cut short"),
        ("buffers/0/uri", json!("absent.bin"), "absent.bin"),
        ("buffers/0/uri", json!("."), "not a regular file"),
        ("buffers/0/uri", json!("data:application/octet-stream;base64,!"), "data URI"),
        ("images/0", json!({"uri": "absent.png"}), "absent.png"),
        ("images/0", json!({"uri": "https://example.invalid/a.png"}), "not fetched"),
        ("images/0", json!({"uri": "\\\\example.invalid\\a.png"}), "not fetched"),
        ("images/0/bufferView", json!(0), "image 0: it is not a valid PNG"),
        ("materials/0/emissiveFactor", json!([-1, 0, 0]), "emission must be at least 0"),
        ("materials/0/alphaMode", json!("GLASS"), "materials[0].alphaMode"),
    ] {
        assert_glb_refused(&edited(&file, path, value), cause);
    }
}

#[test]
fn invalid_data_is_refused() {
    let mut file = GltfFile::triangle();
    file.set_attribute("POSITION", &[[f32::NAN; 3]; 3], F32, "VEC3");
    assert_glb_refused(&file, r#"mesh 0 "Roof": positions must be finite"#);
    file.set_attribute("NORMAL", &TRIANGLE[..2], F32, "VEC3");
    assert_glb_refused(&file, "NORMAL: accessor 2: it has 2 elements where 3 are needed");
    file.set_indices(&[0_u8, 1, 3], U8);
    assert_glb_refused(&file, "index 3 is beyond its 3 vertices");
    let image = png(64, 64);
    assert_glb_refused(&GltfFile::textured(&image[..image.len() / 2]), "image 0");
}

#[test]
fn small_files_cannot_ask_for_gigabytes() {
    let mut file = GltfFile::triangle();
    let zeros = |count: u32| json!({"componentType": F32, "type": "VEC3", "count": count});
    assert_glb_refused(&edited(&file, "accessors/0", zeros(u32::MAX)), "expands beyond the limit");

    let instancing = json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 1}}});
    file.json["nodes"][0]["extensions"] = instancing;
    file.add("accessors", zeros(u32::MAX));
    assert_glb_refused(&file, "expands beyond the limit");
    file.json["accessors"][1] = zeros(50_000);
    file.json["meshes"][0]["primitives"] = vec![file.primitive().clone(); 1000].into();
    assert_glb_refused(&file, "expands beyond the limit");
}

#[test]
fn huge_images_are_refused_before_they_are_decoded() {
    let jpeg_claiming = |side: u16| {
        let mut jpeg = encode(image::RgbImage::new(8, 8), image::ImageFormat::Jpeg);
        let size_at = jpeg.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap() + 5;
        jpeg[size_at..size_at + 4].copy_from_slice([side.to_be_bytes(); 2].as_flattened());
        GltfFile::textured(&jpeg)
    };
    assert_glb_refused(&jpeg_claiming(60_000), "60000 × 60000");

    let mut file = jpeg_claiming(16_000);
    let copy = file.add("images", file.json["images"][0].clone());
    file.json["materials"][0]["emissiveTexture"] = json!({"index": file.add("textures", json!({"source": copy}))});
    assert_glb_refused(&file, "image 1: the scene expands beyond the limit");
}

#[test]
fn every_truncation_is_refused() {
    let file = GltfFile::triangle();
    for (name, bytes) in [("cut.glb", file.to_glb()), ("cut.gltf", file.to_gltf(&file.data_uri()).into_bytes())] {
        for length in 0..bytes.len() {
            assert_refused(load_files(&[(name, &bytes[..length])], &Default::default()), name, "");
        }
    }
}

#[test]
fn absent_and_unknown_sources_are_refused() {
    let options = Default::default();
    assert_refused(load("absent.glb", &options), "absent.glb", "os error");
    assert_refused(load("scene.blend", &options), "scene.blend", "unknown scene format");
    assert_refused(load("builtin:kornell", &options), "kornell", "cornell, cornell-glossy");
    let options = LoadOptions { variant: Some("Red".into()), ..options };
    assert_refused(load("builtin:cornell", &options), "cornell", "only glTF files offer a choice of variant");
}
