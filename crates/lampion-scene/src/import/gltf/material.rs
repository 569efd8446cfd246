//! Materials.

use glam::{Vec3, Vec4};

use super::{Importer, schema};
use crate::error::{Checked, Place, Within, item};
use crate::{AlphaMode, Material, Scattering};

impl Importer<'_> {
    /// The scene's index for one of the file's materials, which is added on first use.
    pub(super) fn material_of(&mut self, index: Option<usize>) -> Checked<usize> {
        if let Some(&added) = self.materials.get(&index) {
            return Ok(added);
        }
        let material = match index {
            Some(index) => {
                let material = item(&self.file.document.materials, "material", index)?;
                let place = Place("material", index, &material.name);
                self.convert_material(material, place).within(place)?
            }
            None => Material::default(),
        };
        let added = self.scene.add_material(material);
        self.materials.insert(index, added);
        Ok(added)
    }

    fn convert_material(&mut self, material: &schema::Material, place: Place) -> Checked<Material> {
        let schema::Material { pbr_metallic_roughness: pbr, extensions, .. } = material;
        self.note_extensions(&extensions.others, place);
        let outline = Material {
            name: material.name.clone(),
            double_sided: material.double_sided,
            alpha_mode: match material.alpha_mode {
                schema::AlphaMode::Opaque => AlphaMode::Opaque,
                schema::AlphaMode::Mask => AlphaMode::Mask(material.alpha_cutoff.unwrap_or(0.5)),
                schema::AlphaMode::Blend => AlphaMode::Blend,
            },
            ..Material::default()
        };
        if extensions.unlit.is_some() {
            return Ok(Material { scattering: Scattering::Unlit, ..self.with_base_color(outline, pbr, place)? });
        }
        if material.occlusion_texture.is_some() {
            self.choices.add("Occlusion is traced, not taken from textures", place);
        }
        let base = match &extensions.specular_glossiness {
            Some(legacy) => self.with_specular_glossiness(outline, legacy, place)?,
            None => self.with_metallic_roughness(outline, material, place)?,
        };
        Ok(Material {
            normal_texture: self.texture(&material.normal_texture)?,
            normal_scale: normal_scale(&material.normal_texture),
            emission: Vec3::from(material.emissive_factor) * extensions.emission.emissive_strength.unwrap_or(1.0),
            emission_texture: self.texture(&material.emissive_texture)?,
            clearcoat: self.clearcoat(&extensions.clearcoat, place)?,
            sheen: self.sheen(&extensions.sheen, place)?,
            anisotropy: self.anisotropy(&extensions.anisotropy, place)?,
            ..base
        })
    }

    fn with_base_color(
        &mut self,
        outline: Material,
        pbr: &schema::MetallicRoughness,
        place: Place,
    ) -> Checked<Material> {
        Ok(Material {
            base_color: Vec4::from(self.fractions("baseColorFactor", pbr.base_color_factor.unwrap_or([1.0; 4]), place)),
            base_color_texture: self.texture(&pbr.base_color_texture)?,
            ..outline
        })
    }

    fn with_metallic_roughness(
        &mut self,
        outline: Material,
        material: &schema::Material,
        place: Place,
    ) -> Checked<Material> {
        let pbr = &material.pbr_metallic_roughness;
        let schema::MaterialExtensions { specular, ior, transmission, volume, iridescence, .. } = &material.extensions;
        let base = self.with_base_color(outline, pbr, place)?;
        Ok(Material {
            metallic: self.fraction("metallicFactor", pbr.metallic_factor.unwrap_or(1.0), place),
            roughness: self.fraction("roughnessFactor", pbr.roughness_factor.unwrap_or(1.0), place),
            metallic_roughness_texture: self.texture(&pbr.metallic_roughness_texture)?,
            specular: self.fraction("specularFactor", specular.specular_factor.unwrap_or(1.0), place),
            specular_texture: self.texture(&specular.specular_texture)?,
            specular_color: specular.specular_color_factor.map_or(Vec3::ONE, Vec3::from),
            specular_color_texture: self.texture(&specular.specular_color_texture)?,
            ior: ior.ior.unwrap_or(base.ior),
            transmission: self.fraction("transmissionFactor", transmission.transmission_factor, place),
            transmission_texture: self.texture(&transmission.transmission_texture)?,
            // Nothing enters an opaque body.
            volume: self.volume(volume, place).filter(|_| transmission.transmission_factor > 0.0),
            iridescence: self.iridescence(iridescence, place)?,
            ..base
        })
    }

    fn with_specular_glossiness(
        &mut self,
        outline: Material,
        legacy: &schema::SpecularGlossiness,
        place: Place,
    ) -> Checked<Material> {
        Ok(Material {
            scattering: Scattering::SpecularGlossiness,
            base_color: self.fractions("diffuseFactor", legacy.diffuse_factor.unwrap_or([1.0; 4]), place).into(),
            base_color_texture: self.texture(&legacy.diffuse_texture)?,
            roughness: 1.0 - self.fraction("glossinessFactor", legacy.glossiness_factor.unwrap_or(1.0), place),
            specular_color: self.fractions("specularFactor", legacy.specular_factor.unwrap_or([1.0; 3]), place).into(),
            specular_color_texture: self.texture(&legacy.specular_glossiness_texture)?,
            ..outline
        })
    }

    /// A factor, clamped to the unit interval.
    pub(super) fn fraction(&mut self, what: &str, factor: f32, place: Place) -> f32 {
        self.fractions(what, [factor], place)[0]
    }

    pub(super) fn fractions<const N: usize>(&mut self, what: &str, mut factors: [f32; N], place: Place) -> [f32; N] {
        self.clamp_fractions(what, &mut factors, place);
        factors
    }
}

pub fn normal_scale(normal_map: &Option<schema::TextureUse>) -> f32 {
    normal_map.as_ref().map_or(1.0, |texture| texture.scale)
}
