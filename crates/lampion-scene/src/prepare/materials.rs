//! Packs materials, textures and images.

use glam::{Affine2, Vec2, Vec3};
use lampion_kernel::material::{self as kernel, Emission, Maps, Reflection};
use lampion_kernel::scene::NONE;
use lampion_kernel::texture::{self, WRAP_CLAMP, WRAP_MIRROR, WRAP_REPEAT};

use super::{to_kernel, within_limit};
use crate::{AlphaMode, Material, Scene, SceneError, Texture, Wrap};

/// The flags of a material whose hits need an alpha test.
pub(super) const ANY_ALPHA: u32 = kernel::MATERIAL_ALPHA_MASK | kernel::MATERIAL_ALPHA_BLEND;

#[derive(Debug, Default)]
pub(super) struct Materials {
    pub records: Vec<kernel::Material>,
    pub textures: Vec<texture::Texture>,
    pub texels: Vec<u32>,
    first_texels: Vec<u32>,
}

impl Materials {
    pub fn new(scene: &Scene) -> Result<Self, SceneError> {
        let count = scene.images.iter().map(|image| image.texels.len() as u64).sum();
        let mut packed = Self::default();
        packed.texels.reserve(within_limit(count, i32::MAX as u64, "texels")? as usize);
        for image in &scene.images {
            packed.first_texels.push(packed.texels.len() as u32);
            packed.texels.extend(image.texels.iter().copied().map(u32::from_le_bytes));
        }
        packed.records = scene.materials.iter().map(|material| packed.material(scene, material)).collect();
        Ok(packed)
    }

    pub fn flags(&self, material: usize) -> u32 {
        self.records[material].reflection.flags
    }

    pub fn any_alpha(&self) -> bool {
        self.records.iter().any(|material| material.reflection.flags & ANY_ALPHA != 0)
    }

    fn material(&mut self, scene: &Scene, material: &Material) -> kernel::Material {
        kernel::Material {
            reflection: Reflection {
                base_color: to_kernel(material.base_color.truncate()),
                metallic: material.metallic,
                roughness: material.roughness,
                specular: material.specular,
                flags: flags(material),
                padding: 0,
            },
            maps: Maps {
                base_color: self.texture(scene, material.base_color_texture, true),
                metallic_roughness: self.texture(scene, material.metallic_roughness_texture, false),
                normal: self.texture(scene, material.normal_texture, false),
                normal_scale: material.normal_scale,
                alpha: material.base_color.w,
                alpha_cutoff: if let AlphaMode::Mask(cutoff) = material.alpha_mode { cutoff } else { 0.0 },
                padding: [0; 2],
            },
            emission: Emission {
                radiance: to_kernel(material.emission),
                texture: self.texture(scene, material.emission_texture, true),
            },
        }
    }

    fn texture(&mut self, scene: &Scene, texture: Option<Texture>, srgb: bool) -> u32 {
        let Some(texture) = texture else { return NONE };
        let image = &scene.images[texture.image];
        let size = Vec2::new(image.width as f32, image.height as f32);
        self.textures.push(texture::Texture {
            to_texels: bytemuck::cast((Affine2::from_scale(size) * texture.transform).to_cols_array()),
            size: bytemuck::cast(size),
            first_texel: self.first_texels[texture.image],
            uv_set: u32::try_from(texture.uv_set).unwrap_or(NONE),
            wrap: texture.wrap.map(|wrap| match wrap {
                Wrap::Repeat => WRAP_REPEAT,
                Wrap::Mirror => WRAP_MIRROR,
                Wrap::Clamp => WRAP_CLAMP,
            }),
            nearest: texture.nearest.into(),
            srgb: srgb.into(),
            padding: [0; 2],
        });
        self.textures.len() as u32 - 1
    }
}

fn flags(material: &Material) -> u32 {
    let glossy = material.metallic > 0.0 || material.specular > 0.0;
    let maps = [material.base_color_texture, material.metallic_roughness_texture, material.normal_texture];
    [
        (kernel::MATERIAL_EMITS, material.emission != Vec3::ZERO),
        (kernel::MATERIAL_TWO_SIDED, material.double_sided),
        (kernel::MATERIAL_SCATTERS, glossy || material.base_color.truncate() != Vec3::ZERO),
        (kernel::MATERIAL_GLOSSY, glossy),
        (kernel::MATERIAL_MAPPED, maps.iter().any(Option::is_some)),
        (kernel::MATERIAL_EMISSION_MAPPED, material.emission_texture.is_some()),
        (kernel::MATERIAL_ALPHA_MASK, matches!(material.alpha_mode, AlphaMode::Mask(_))),
        (kernel::MATERIAL_ALPHA_BLEND, material.alpha_mode == AlphaMode::Blend),
    ]
    .into_iter()
    .filter_map(|(flag, set)| set.then_some(flag))
    .sum()
}
