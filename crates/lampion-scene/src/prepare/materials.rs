//! Packs materials.

use glam::Vec3;
use lampion_kernel::layered::Layers;
use lampion_kernel::material::{self as kernel, Emission, Maps, Reflection};
use lampion_kernel::scene::NONE;
use lampion_kernel::texture::Texture;

use super::layers::{is_layered, pack_layers, stand_in};
use super::textures::Textures;
use super::to_kernel;
use crate::{AlphaMode, Material, Scattering, Scene, SceneError};

/// The flags of a material whose hits need an alpha test.
pub(super) const ANY_ALPHA: u32 = kernel::MATERIAL_ALPHA_MASK | kernel::MATERIAL_ALPHA_BLEND;

#[derive(Debug, Default)]
pub(super) struct Materials {
    pub records: Vec<kernel::Material>,
    pub layers: Vec<Layers>,
    pub textures: Vec<Texture>,
    pub texels: Vec<u32>,
}

impl Materials {
    pub fn new(scene: &Scene) -> Result<Self, SceneError> {
        let mut textures = Textures::new(&scene.images)?;
        let mut layers = Vec::new();
        let pack = |material: &Material| match material.scattering {
            Scattering::Unlit => pack_plain(&as_emitter(material), kernel::MATERIAL_UNLIT, &mut textures),
            _ if is_layered(material) => pack_layered(material, &mut textures, &mut layers),
            _ => pack_plain(material, 0, &mut textures),
        };
        let records = scene.materials.iter().map(pack).collect();
        Ok(Self { records, layers, textures: textures.records, texels: textures.texels })
    }

    pub fn flags(&self, material: usize) -> u32 {
        self.records[material].reflection.flags
    }

    /// Whether any material has one of these `MATERIAL_*` bits.
    pub fn any(&self, flags: u32) -> bool {
        self.records.iter().any(|material| material.reflection.flags & flags != 0)
    }
}

/// The black emitter that looks like an unlit material. It keeps the base colour's texture for its alpha.
fn as_emitter(unlit: &Material) -> Material {
    Material {
        base_color: Vec3::ZERO.extend(unlit.base_color.w),
        base_color_texture: unlit.base_color_texture,
        emission_texture: unlit.base_color_texture,
        double_sided: true,
        alpha_mode: unlit.alpha_mode,
        ..Material::emitter(unlit.base_color.truncate())
    }
}

fn pack_layered(material: &Material, textures: &mut Textures, layers: &mut Vec<Layers>) -> kernel::Material {
    let first_texture = textures.records.len();
    let packed = pack_layers(material, textures);
    let flags = bits([
        (kernel::MATERIAL_LAYERED | kernel::MATERIAL_SCATTERS | kernel::MATERIAL_GLOSSY, true),
        (kernel::MATERIAL_LAYERS_MAPPED, textures.records.len() > first_texture),
        (kernel::MATERIAL_ABSORBS, !packed.absorption.is_zero()),
    ]);
    let mut record = pack_plain(&stand_in(material), flags, textures);
    record.reflection.layers = layers.len() as u32;
    layers.push(packed);
    record
}

fn pack_plain(material: &Material, more_flags: u32, textures: &mut Textures) -> kernel::Material {
    let radiance = material.emission * textures.scale(material.emission_texture);
    kernel::Material {
        reflection: Reflection {
            base_color: to_kernel(material.base_color.truncate()),
            metallic: material.metallic,
            roughness: material.roughness,
            specular: material.specular,
            flags: flags(material) | more_flags,
            layers: NONE,
        },
        maps: Maps {
            base_color: textures.color(material.base_color_texture),
            metallic_roughness: textures.data(material.metallic_roughness_texture),
            normal: textures.data(material.normal_texture),
            normal_scale: material.normal_scale,
            alpha: material.base_color.w,
            alpha_cutoff: if let AlphaMode::Mask(cutoff) = material.alpha_mode { cutoff } else { 0.0 },
            padding: [0; 2],
        },
        emission: Emission {
            radiance: to_kernel(radiance.min(Vec3::MAX)),
            texture: textures.radiance(material.emission_texture),
        },
    }
}

fn flags(material: &Material) -> u32 {
    let glossy = material.metallic > 0.0 || material.specular > 0.0;
    let maps = [material.base_color_texture, material.metallic_roughness_texture, material.normal_texture];
    bits([
        (kernel::MATERIAL_EMITS, material.emission != Vec3::ZERO),
        (kernel::MATERIAL_TWO_SIDED, material.double_sided),
        (kernel::MATERIAL_SCATTERS, glossy || material.base_color.truncate() != Vec3::ZERO),
        (kernel::MATERIAL_GLOSSY, glossy),
        (kernel::MATERIAL_MAPPED, maps.iter().any(Option::is_some)),
        (kernel::MATERIAL_EMISSION_MAPPED, material.emission_texture.is_some()),
        (kernel::MATERIAL_ALPHA_MASK, matches!(material.alpha_mode, AlphaMode::Mask(_))),
        (kernel::MATERIAL_ALPHA_BLEND, material.alpha_mode == AlphaMode::Blend),
        (kernel::MATERIAL_BLACK_BACK, material.black_back),
    ])
}

pub(super) fn bits<const N: usize>(flags: [(u32, bool); N]) -> u32 {
    flags.into_iter().filter_map(|(flag, set)| set.then_some(flag)).sum()
}
