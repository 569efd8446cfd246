//! Packs what the kernel's plain BSDF cannot express.

use glam::{Vec2, Vec3};
use lampion_kernel::bsdf::MIRROR_ALPHA;
use lampion_kernel::layered::{self as kernel, Facets, Finish, LayerMaps, Layers};

use super::plastic::{entry_curve, inner_reflectance};
use super::textures::Textures;
use super::to_kernel;
use crate::{Material, Microfacets, Scattering};

/// The kernel's indices of refraction lie between this and its reciprocal.
const GREATEST_IOR: f32 = 1.0e3;

/// Whether it needs more than glTF's core model with a specular factor.
pub(super) fn is_layered(material: &Material) -> bool {
    let is_dielectric = material.metallic < 1.0 || material.metallic_roughness_texture.is_some();
    let is_glossy = material.metallic > 0.0 || material.specular > 0.0;
    let has_own_reflectance = material.ior != 1.5
        || material.specular_color != Vec3::ONE
        || material.specular_texture.is_some()
        || material.specular_color_texture.is_some();
    let has_own_facets =
        material.microfacets != Microfacets::Ggx || material.anisotropy.is_some_and(|grain| grain.strength > 0.0);
    material.scattering != Scattering::MetallicRoughness
        || (is_dielectric && (material.transmission > 0.0 || (material.specular > 0.0 && has_own_reflectance)))
        || (is_glossy && has_own_facets)
        || material.clearcoat.is_some_and(|coat| coat.strength > 0.0)
        || material.sheen.is_some_and(|sheen| sheen.color != Vec3::ZERO)
        || material.iridescence.is_some_and(|film| film.strength > 0.0)
}

/// A plain material that reflects roughly alike, by which lights are chosen.
pub(super) fn stand_in(material: &Material) -> Material {
    let base_color = material.base_color.truncate();
    let (color, metallic, specular) = match material.scattering {
        Scattering::MetallicRoughness => {
            let passing = material.transmission * (1.0 - material.metallic);
            (base_color * (1.0 - passing), material.metallic, material.specular)
        }
        Scattering::Conductor { .. } => (base_color, 1.0, 1.0),
        Scattering::Dielectric => (Vec3::ZERO, 0.0, 1.0),
        _ => (base_color, 0.0, 1.0),
    };
    let mut plain =
        Material { base_color: color.extend(material.base_color.w), metallic, specular, ..material.clone() };
    let lacks_gloss = metallic + specular == 0.0 || material.roughness.powi(2) < MIRROR_ALPHA;
    if let Some(coat) = material.clearcoat.filter(|_| lacks_gloss) {
        plain = Material { roughness: coat.roughness, specular: coat.strength, ..plain };
    } else if let Some(grain) = material.anisotropy {
        plain.roughness = Facets::new(kernel::FACETS_GGX, material.roughness, 0.7 * grain.strength).alpha.x.sqrt();
    }
    plain
}

pub(super) fn pack_layers(material: &Material, textures: &mut Textures) -> Layers {
    let finish = finish(material);
    let absorption = material.volume.filter(|_| finish.solid != 0).unwrap_or_default().absorption;
    Layers { finish, maps: maps(material, textures), absorption: to_kernel(absorption), padding: 0 }
}

fn finish(material: &Material) -> Finish {
    let (coat, sheen) = (material.clearcoat.unwrap_or_default(), material.sheen.unwrap_or_default());
    let ior = if material.ior == 0.0 { GREATEST_IOR } else { material.ior.clamp(1.0 / GREATEST_IOR, GREATEST_IOR) };
    let common = Finish {
        base_color: to_kernel(material.base_color.truncate()),
        specular_color: to_kernel(material.specular_color),
        specular: 1.0,
        ior,
        roughness: material.roughness,
        anisotropy: material.anisotropy.unwrap_or_default().strength,
        facets: match material.microfacets {
            Microfacets::Ggx => kernel::FACETS_GGX,
            Microfacets::SeparableGgx => kernel::FACETS_SEPARABLE_GGX,
            Microfacets::Beckmann => kernel::FACETS_BECKMANN,
        },
        sheen_color: to_kernel(sheen.color),
        sheen_roughness: sheen.roughness,
        coat: coat.strength,
        coat_roughness: coat.roughness,
        ..Finish::default()
    };
    let solid = u32::from(material.volume.is_some());
    match material.scattering {
        Scattering::MetallicRoughness => {
            let film = material.iridescence.unwrap_or_default();
            Finish {
                specular_color: common.specular_color * ((material.ior - 1.0) / (material.ior + 1.0)).powi(2),
                specular: material.specular,
                metallic: material.metallic,
                transmission: material.transmission,
                solid: if material.transmission > 0.0 { solid } else { 0 },
                film: film.strength,
                film_ior: film.ior,
                film_thickness: film.thickness[1],
                ..common
            }
        }
        // `KHR_materials_specular` gives this conversion: a dielectric of infinite index, tinted by the specular colour.
        Scattering::SpecularGlossiness | Scattering::Unlit => common,
        Scattering::Conductor { eta, k } => {
            Finish { model: kernel::MODEL_CONDUCTOR, eta: to_kernel(eta), k: to_kernel(k), metallic: 1.0, ..common }
        }
        Scattering::Dielectric => Finish { model: kernel::MODEL_GLASS, transmission: 1.0, solid, ..common },
        Scattering::Plastic { nonlinear } => {
            // One curve serves all of a roughness texture.
            let typical = material.roughness * if material.metallic_roughness_texture.is_some() { 0.5 } else { 1.0 };
            let facets = Facets::new(common.facets, typical, 0.0);
            Finish {
                model: if nonlinear { kernel::MODEL_NONLINEAR_PLASTIC } else { kernel::MODEL_PLASTIC },
                entry_curve: entry_curve(facets, ior),
                inner_reflectance: inner_reflectance(facets, ior),
                ..common
            }
        }
    }
}

fn maps(material: &Material, textures: &mut Textures) -> LayerMaps {
    let (coat, sheen) = (material.clearcoat.unwrap_or_default(), material.sheen.unwrap_or_default());
    let (film, grain) = (material.iridescence.unwrap_or_default(), material.anisotropy.unwrap_or_default());
    let is_gltf = material.scattering == Scattering::MetallicRoughness;
    LayerMaps {
        factors: [
            textures.data(material.specular_texture.filter(|_| is_gltf)),
            textures.color(material.specular_color_texture),
            textures.data(material.transmission_texture.filter(|_| is_gltf)),
            textures.color(sheen.color_texture),
            textures.data(sheen.roughness_texture),
            textures.data(coat.texture),
            textures.data(coat.roughness_texture),
            textures.data(film.texture),
            textures.data(film.thickness_texture),
        ],
        has_glossiness: (material.scattering == Scattering::SpecularGlossiness).into(),
        coat_normal: textures.data(coat.normal_texture),
        coat_normal_scale: coat.normal_scale,
        least_film_thickness: film.thickness[0],
        anisotropy: textures.data(grain.texture),
        anisotropy_turn: bytemuck::cast(Vec2::from_angle(grain.rotation)),
    }
}
