//! Damaged glTF files.

use lampion_scene::glam::{Vec3, Vec4};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

use super::{ByteChanges, assert_valid_or_refused, search};
use crate::gltf_animation::{add_morph_targets, add_skin, animate};
use crate::gltf_file::*;
use crate::gltf_materials::layered_material;

/// A file that passes through every part of the importer.
fn rich_file() -> GltfFile {
    let mut file = GltfFile::textured(&png(4, 4));
    file.set_indices(&[0_u16, 1, 2, 1], U16);
    file.primitive()["mode"] = 5.into();
    add_morph_targets(&mut file);
    add_skin(&mut file, [0, 1]);
    animate(&mut file, "weights", "CUBICSPLINE", &[0.5_f32; 12]);
    animate(&mut file, "rotation", "LINEAR", &[Vec4::W, Vec4::Y]);
    file.json["materials"][0]["extensions"] = layered_material()["extensions"].take();
    file.set_attribute("COLOR_0", &[[9_u8; 4]; 3], U8, "VEC4")["normalized"] = true.into();
    let sparse = json!({
        "count": 1,
        "indices": {"bufferView": file.add_view(&[1_u8]), "componentType": U8, "byteOffset": 0},
        "values": {"bufferView": file.add_view(&[Vec3::X]), "byteOffset": 0},
    });
    file.set_attribute("NORMAL", &[Vec3::Z; 3], F32, "VEC3")["sparse"] = sparse;
    file.json["bufferViews"][0]["byteStride"] = 12.into();
    let jpeg = file.add_view(&encode(image::RgbImage::new(8, 8), image::ImageFormat::Jpeg));
    let image = file.add("images", json!({"bufferView": jpeg}));
    let texture = file.add("textures", json!({"source": image, "sampler": 0}));
    file.json["samplers"] = json!([{"wrapS": 33071}]);
    file.json["materials"][0]["normalTexture"] =
        json!({"index": texture, "extensions": {"KHR_texture_transform": {"rotation": 1, "texCoord": 0}}});
    let copies = json!({"attributes": {"SCALE": 0, "ROTATION": file.add_accessor(&[Vec4::W; 3], F32, "VEC4")}});
    file.json["nodes"] = json!([
        {"mesh": 0, "children": [1, 2], "scale": [1, 2, 3], "extensions": {"EXT_mesh_gpu_instancing": copies}},
        {"camera": 0, "rotation": [0, 0, 0, 1], "extensions": {"KHR_lights_punctual": {"light": 0}}},
        {"camera": 1, "mesh": 0, "skin": 0, "translation": [1, 1, 1]},
    ]);
    file.json["cameras"] = json!([{"perspective": {"yfov": 1}}, {"orthographic": {"xmag": 1, "ymag": 1}}]);
    let light = json!({"type": "spot", "intensity": 2, "range": 3, "spot": {"outerConeAngle": 1}});
    file.json["extensions"] = json!({"KHR_lights_punctual": {"lights": [light]}});
    file
}

fn leaves(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Array(items) => items.iter_mut().flat_map(leaves).collect(),
        Value::Object(fields) => fields.values_mut().flat_map(leaves).collect(),
        leaf => vec![leaf],
    }
}

fn awkward_value() -> impl Strategy<Value = Value> {
    let extremes = json!([null, -1, 0.5, 1e30, -1e39, 255, u32::MAX, u64::MAX, "", "SCALAR", "VEC4", "MAT4", [], {}]);
    prop_oneof![
        3 => (0..16).prop_map(Value::from),
        1 => (I8..=F32).prop_map(Value::from),
        2 => select(extremes.as_array().unwrap().clone()),
    ]
}

fn assert_glb_valid_or_refused(glb: &[u8]) {
    assert_valid_or_refused(&[("damaged.glb", glb)]);
}

#[test]
fn the_undamaged_file_loads() {
    assert_eq!(rich_file().load().triangle_count(), 8);
}

proptest! {
    #![proptest_config(search())]

    #[test]
    fn changed_values_never_panic(changes in vec((any::<Index>(), awkward_value()), 1..4)) {
        let mut file = rich_file();
        let mut leaves = leaves(&mut file.json);
        for (index, value) in changes {
            **index.get_mut(&mut leaves) = value;
        }
        assert_glb_valid_or_refused(&file.to_glb());
    }

    #[test]
    fn changed_bytes_never_panic(changes in ByteChanges::any(1..4)) {
        let mut glb = rich_file().to_glb();
        changes.apply(&mut glb);
        assert_glb_valid_or_refused(&glb);
    }

    #[test]
    #[cfg(all(feature = "draco", feature = "ktx2", feature = "meshopt"))]
    fn changed_compressed_streams_never_panic(which in any::<Index>(), changes in ByteChanges::any(1..4)) {
        use crate::gltf_compression::{COMPRESSED_TORI, ktx2, webp};

        let images = [ktx2([9; 4]), webp()].map(|image| GltfFile::textured(&image));
        let mut file = which.get(&[&COMPRESSED_TORI.map(GltfFile::from_glb)[..], &images].concat()).clone();
        changes.apply(&mut file.buffer);
        assert_glb_valid_or_refused(&file.to_glb());
    }
}
