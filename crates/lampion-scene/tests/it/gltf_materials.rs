//! Materials, textures and images.

use std::f32::consts::FRAC_PI_2;

use image::ImageFormat;
use lampion_scene::glam::{Vec2, Vec3, Vec4};
use lampion_scene::{AlphaMode, Image, Material, Texture, Wrap};
use serde_json::json;

use crate::gltf_file::*;

#[test]
fn an_empty_or_absent_material_is_the_default() {
    let mut file = GltfFile::triangle();
    assert_eq!(file.load().materials, [Material::default()]);
    file.primitive()["material"] = json!(null);
    assert_eq!(file.load().materials, [Material::default()]);
}

#[test]
fn every_factor_and_texture_reaches_its_slot() {
    let mut file = GltfFile::textured(&png(1, 1));
    file.json["materials"][0] = json!({
        "name": "Neon",
        "pbrMetallicRoughness": {
            "baseColorFactor": [0.1, 0.2, 0.3, 0.4], "metallicFactor": 0.5, "roughnessFactor": 0.6,
            "baseColorTexture": {"index": 0}, "metallicRoughnessTexture": {"index": 0, "texCoord": 1},
        },
        "normalTexture": {"index": 0, "texCoord": 2, "scale": 0.7},
        "emissiveTexture": {"index": 0, "texCoord": 3},
        "emissiveFactor": [1, 0.5, 0], "alphaMode": "MASK", "alphaCutoff": 0.25, "doubleSided": true,
        "extensions": {
            "KHR_materials_emissive_strength": {"emissiveStrength": 8},
            "KHR_materials_specular": {"specularFactor": 0.8},
        },
    });
    let on_set = |uv_set| Some(Texture { uv_set, ..Texture::new(0) });
    let expected = Material {
        name: "Neon".into(),
        base_color: Vec4::new(0.1, 0.2, 0.3, 0.4),
        base_color_texture: on_set(0),
        metallic: 0.5,
        roughness: 0.6,
        metallic_roughness_texture: on_set(1),
        specular: 0.8,
        normal_texture: on_set(2),
        normal_scale: 0.7,
        emission: Vec3::new(8.0, 4.0, 0.0),
        emission_texture: on_set(3),
        double_sided: true,
        alpha_mode: AlphaMode::Mask(0.25),
        ..Material::default()
    };
    let scene = file.load();
    assert_eq!((scene.images.len(), scene.emissive_triangle_count(), scene.notes.len()), (1, 1, 0));
    assert_eq!(scene.materials, [expected]);
}

#[test]
fn factors_beyond_one_are_clamped_with_a_note() {
    let mut file = GltfFile::triangle();
    file.json["materials"][0]["pbrMetallicRoughness"] = json!({"roughnessFactor": 1.5});
    let scene = file.load();
    assert_eq!(scene.materials[0].roughness, 1.0);
    assert_eq!(scene.notes, ["Values of roughnessFactor outside 0 to 1 are clamped (material 0)."]);
}

#[test]
fn samplers_and_texture_transforms_apply() {
    let mut file = GltfFile::textured(&png(1, 1));
    file.json["samplers"] = json!([{"magFilter": 9728, "wrapS": 33071, "wrapT": 33648}]);
    file.json["textures"][0]["sampler"] = 0.into();
    file.json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"]["extensions"] =
        json!({"KHR_texture_transform": {"offset": [0, 1], "rotation": FRAC_PI_2, "scale": [0.5, 2], "texCoord": 1}});
    let texture = file.load().materials[0].base_color_texture.unwrap();
    assert_eq!((texture.wrap, texture.nearest, texture.uv_set), ([Wrap::Clamp, Wrap::Mirror], true, 1));
    // From the bottom left corner, a quarter turn counter-clockwise sends u up the image and v to the right.
    assert!(texture.transform.transform_point2(Vec2::X).abs_diff_eq(Vec2::new(0.0, 0.5), 1e-6));
    assert!(texture.transform.transform_point2(Vec2::Y).abs_diff_eq(Vec2::new(2.0, 1.0), 1e-6));
}

#[test]
fn images_become_rgba_from_the_top_left() {
    let load = |bytes: Vec<u8>| GltfFile::textured(&bytes).load().images.remove(0);
    assert_eq!(load(png(3, 2)), Image::from_fn(3, 2, |x, y| [x as u8, y as u8, 7, 200]));
    let deep_grey = image::ImageBuffer::from_pixel(1, 1, image::Luma([0x8080_u16]));
    assert_eq!(load(encode(deep_grey, ImageFormat::Png)).texels, [[128, 128, 128, 255]]);
    let grey = image::RgbImage::from_pixel(8, 8, [128; 3].into());
    assert_eq!(load(encode(grey, ImageFormat::Jpeg)).texels, [[128, 128, 128, 255]; 64]);
}

#[test]
fn images_that_nothing_shows_are_not_read() {
    let mut file = GltfFile::textured(b"not an image");
    file.primitive()["material"] = file.add("materials", json!({})).into();
    assert_eq!(file.load().images, []);
}
