//! Materials, with their textures and images.

use glam::{Affine2, Vec2, Vec3};

use super::{Importer, schema};
use crate::error::{Checked, Place, Within, item};
use crate::import::images::EncodedImage;
use crate::shapes::append;
use crate::{AlphaMode, Material, Texture, Wrap};

const NEAREST_FILTER: u32 = 9728;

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
                self.note_unused_features(material, place);
                self.convert_material(material, place).within(place)?
            }
            None => Material::default(),
        };
        let added = self.scene.add_material(material);
        self.materials.insert(index, added);
        Ok(added)
    }

    fn note_unused_features(&mut self, material: &schema::Material, place: Place) {
        self.note_extensions(&material.extensions.others, place);
        if material.occlusion_texture.is_some() {
            self.notes.add("Occlusion textures are ignored, since occlusion is traced", place);
        }
        let specular = &material.extensions.specular;
        let is_tinted = specular.specular_color_factor.is_some_and(|color| color != [1.0; 3]);
        if is_tinted || specular.specular_texture.is_some() || specular.specular_color_texture.is_some() {
            self.notes.add("The colour and textures of KHR_materials_specular are ignored", place);
        }
    }

    fn convert_material(&mut self, material: &schema::Material, place: Place) -> Checked<Material> {
        let schema::Material { pbr_metallic_roughness: pbr, extensions, .. } = material;
        let mut base_color = pbr.base_color_factor.unwrap_or([1.0; 4]);
        self.clamp_fractions("baseColorFactor", &mut base_color, place);
        Ok(Material {
            name: material.name.clone(),
            base_color: base_color.into(),
            base_color_texture: self.texture(&pbr.base_color_texture)?,
            metallic: self.fraction("metallicFactor", pbr.metallic_factor, place),
            roughness: self.fraction("roughnessFactor", pbr.roughness_factor, place),
            metallic_roughness_texture: self.texture(&pbr.metallic_roughness_texture)?,
            specular: self.fraction("specularFactor", extensions.specular.specular_factor, place),
            normal_texture: self.texture(&material.normal_texture)?,
            normal_scale: material.normal_texture.as_ref().map_or(1.0, |texture| texture.scale),
            emission: Vec3::from(material.emissive_factor) * extensions.emission.emissive_strength.unwrap_or(1.0),
            emission_texture: self.texture(&material.emissive_texture)?,
            double_sided: material.double_sided,
            alpha_mode: match material.alpha_mode {
                schema::AlphaMode::Opaque => AlphaMode::Opaque,
                schema::AlphaMode::Mask => AlphaMode::Mask(material.alpha_cutoff.unwrap_or(0.5)),
                schema::AlphaMode::Blend => AlphaMode::Blend,
            },
            ..Material::default()
        })
    }

    /// A factor in the unit interval whose default is 1.
    fn fraction(&mut self, what: &str, factor: Option<f32>, place: Place) -> f32 {
        let mut factor = [factor.unwrap_or(1.0)];
        self.clamp_fractions(what, &mut factor, place);
        factor[0]
    }

    fn texture(&mut self, slot: &Option<schema::TextureUse>) -> Checked<Option<Texture>> {
        let Some(slot) = slot else { return Ok(None) };
        let document = &self.file.document;
        let texture = item(&document.textures, "texture", slot.index)?;
        let place = Place("texture", slot.index, "");
        self.note_extensions(&slot.extensions.others, place);
        self.note_extensions(&texture.extensions, place);
        let image = texture.source.ok_or("it has no PNG or JPEG image").within(place)?;
        let sampler = texture.sampler.map(|sampler| item(&document.samplers, "sampler", sampler)).transpose()?;
        let sampler = sampler.copied().unwrap_or_default();
        let schema::TextureTransform { offset, rotation, scale, tex_coord } = slot.extensions.transform;
        Ok(Some(Texture {
            image: self.image_of(image)?,
            uv_set: tex_coord.unwrap_or(slot.tex_coord),
            // glTF's angle is counter-clockwise with v pointing down.
            transform: Affine2::from_scale_angle_translation(
                scale.map_or(Vec2::ONE, Vec2::from),
                -rotation,
                offset.into(),
            ),
            wrap: [wrap(sampler.wrap_s).within(place)?, wrap(sampler.wrap_t).within(place)?],
            nearest: sampler.mag_filter == Some(NEAREST_FILTER),
        }))
    }

    /// The scene's index for one of the file's images, which is queued for decoding on first use.
    fn image_of(&mut self, index: usize) -> Checked<usize> {
        if let Some(&added) = self.images.get(&index) {
            return Ok(added);
        }
        let image = item(&self.file.document.images, "image", index)?;
        let file_name = image.uri.as_ref().filter(|uri| !uri.starts_with("data:"));
        let place = Place("image", index, file_name.unwrap_or(&image.name));
        let source = match (&image.uri, image.buffer_view) {
            (Some(uri), _) => self.file.resolve(uri),
            (None, Some(view)) => self.file.view(view).map(|(bytes, _)| bytes),
            (None, None) => Err("it has neither a URI nor a buffer view".into()),
        };
        let encoded = source.and_then(|source| EncodedImage::read(&source, place.to_string(), &self.file.budget));
        let added = append(&mut self.encoded_images, encoded.within(place)?);
        self.images.insert(index, added);
        Ok(added)
    }
}

fn wrap(code: Option<u32>) -> Checked<Wrap> {
    match code {
        Some(10497) | None => Ok(Wrap::Repeat),
        Some(33648) => Ok(Wrap::Mirror),
        Some(33071) => Ok(Wrap::Clamp),
        Some(code) => Err(format!("{code} is not a wrapping mode")),
    }
}
