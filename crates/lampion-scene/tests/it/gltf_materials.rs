//! Materials, textures and images.

use std::f32::consts::{FRAC_PI_2, LN_2};

use image::ImageFormat;
use lampion_scene::glam::{Vec2, Vec3, Vec4};
use lampion_scene::{
    AlphaMode, Anisotropy, Clearcoat, Image, Iridescence, LoadOptions, Material, Scattering, Sheen, Texture, Volume,
    Wrap,
};
use serde_json::{Value, json};

use crate::gltf_file::*;

/// Tests tell texture slots apart by their UV sets.
fn on_set(uv_set: usize) -> Option<Texture> {
    Some(Texture { uv_set, ..Texture::new(0) })
}

fn slot(uv_set: usize) -> Value {
    json!({"index": 0, "texCoord": uv_set})
}

/// Every extension that adds to the metallic-roughness model.
pub fn layered_material() -> Value {
    json!({"extensions": {
        "KHR_materials_specular": {
            "specularTexture": slot(0), "specularColorFactor": [2, 1, 0], "specularColorTexture": slot(1),
        },
        "KHR_materials_ior": {"ior": 1.33},
        "KHR_materials_transmission": {"transmissionFactor": 0.1, "transmissionTexture": slot(2)},
        "KHR_materials_volume": {"thicknessFactor": 1, "attenuationColor": [1, 0.5, 1], "attenuationDistance": 2},
        "KHR_materials_clearcoat": {
            "clearcoatFactor": 0.2, "clearcoatTexture": slot(3),
            "clearcoatRoughnessFactor": 0.3, "clearcoatRoughnessTexture": slot(4),
            "clearcoatNormalTexture": {"index": 0, "texCoord": 5, "scale": 2},
        },
        "KHR_materials_sheen": {
            "sheenColorFactor": [1, 0, 0], "sheenColorTexture": slot(6),
            "sheenRoughnessFactor": 0.4, "sheenRoughnessTexture": slot(7),
        },
        "KHR_materials_anisotropy": {"anisotropyStrength": 0.5, "anisotropyRotation": 3, "anisotropyTexture": slot(8)},
        "KHR_materials_iridescence": {
            "iridescenceFactor": 0.6, "iridescenceTexture": slot(9), "iridescenceIor": 1.7,
            "iridescenceThicknessMaximum": 900, "iridescenceThicknessTexture": slot(10),
        },
    }})
}

fn imported(material: Value) -> Material {
    let mut file = GltfFile::textured(&png(1, 1));
    file.json["extensionsRequired"] = material["extensions"].as_object().unwrap().keys().cloned().collect();
    file.json["materials"][0] = material;
    file.try_load(&LoadOptions { strict: true, ..Default::default() }).unwrap().materials.remove(0)
}

#[test]
fn every_layer_reaches_its_slots() {
    let expected = Material {
        specular_texture: on_set(0),
        specular_color: Vec3::new(2.0, 1.0, 0.0),
        specular_color_texture: on_set(1),
        ior: 1.33,
        transmission: 0.1,
        transmission_texture: on_set(2),
        volume: Some(Volume { absorption: Vec3::Y * 0.5 * LN_2 }),
        clearcoat: Some(Clearcoat {
            strength: 0.2,
            texture: on_set(3),
            roughness: 0.3,
            roughness_texture: on_set(4),
            normal_texture: on_set(5),
            normal_scale: 2.0,
        }),
        sheen: Some(Sheen { color: Vec3::X, color_texture: on_set(6), roughness: 0.4, roughness_texture: on_set(7) }),
        anisotropy: Some(Anisotropy { strength: 0.5, rotation: 3.0, texture: on_set(8) }),
        iridescence: Some(Iridescence {
            strength: 0.6,
            texture: on_set(9),
            ior: 1.7,
            thickness: [100.0, 900.0],
            thickness_texture: on_set(10),
        }),
        ..Material::default()
    };
    assert_eq!(imported(layered_material()), expected);
}

#[test]
fn layers_without_effect_are_dropped() {
    let mut material = layered_material();
    material["extensions"].as_object_mut().unwrap().values_mut().for_each(|extension| *extension = json!({}));
    assert_eq!(imported(material), Material::default());
}

#[test]
fn unlit_and_specular_glossiness_replace_their_fallbacks() {
    let fallback = json!({"baseColorFactor": [1, 0, 0, 1], "roughnessFactor": 0.5});
    let unlit = imported(
        json!({"pbrMetallicRoughness": fallback, "emissiveFactor": [1, 1, 1], "extensions": {"KHR_materials_unlit": {}}}),
    );
    assert_eq!(
        unlit,
        Material { scattering: Scattering::Unlit, base_color: Vec3::X.extend(1.0), ..Material::default() }
    );

    let legacy = json!({"KHR_materials_pbrSpecularGlossiness": {
        "diffuseFactor": [0, 1, 0, 0.5], "diffuseTexture": slot(0),
        "specularFactor": [0, 0, 1], "glossinessFactor": 0.75, "specularGlossinessTexture": slot(1),
    }});
    let expected = Material {
        scattering: Scattering::SpecularGlossiness,
        base_color: Vec3::Y.extend(0.5),
        base_color_texture: on_set(0),
        roughness: 0.25,
        specular_color: Vec3::Z,
        specular_color_texture: on_set(1),
        ..Material::default()
    };
    assert_eq!(imported(json!({"pbrMetallicRoughness": fallback, "extensions": legacy})), expected);
}

#[test]
fn a_variant_replaces_the_materials_that_it_maps() {
    let mut file = GltfFile::triangle();
    file.json["materials"] = json!([{"name": "Plain"}, {"name": "Red"}]);
    file.json["extensions"] = json!({"KHR_materials_variants": {"variants": [{"name": "Day"}, {"name": "Night"}]}});
    file.primitive()["extensions"] =
        json!({"KHR_materials_variants": {"mappings": [{"material": 1, "variants": [1]}]}});
    let load =
        |variant: Option<&str>| file.try_load(&LoadOptions { variant: variant.map(Into::into), ..Default::default() });
    let names = [None, Some("Day"), Some("Night")].map(|variant| load(variant).unwrap().materials.remove(0).name);
    assert_eq!(names, ["Plain", "Plain", "Red"]);
    assert!(load(Some("Dusk")).unwrap_err().to_string().contains(r#"it has 0 "Day", 1 "Night""#));
}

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
