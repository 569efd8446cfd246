//! Textures and their images.

use glam::{Affine2, Vec2};

use super::{Importer, schema};
use crate::error::{Checked, Place, Within, item};
use crate::import::images::EncodedImage;
use crate::shapes::append;
use crate::{Texture, Wrap};

const NEAREST_FILTER: u32 = 9728;

impl Importer<'_> {
    pub(super) fn texture(&mut self, slot: &Option<schema::TextureUse>) -> Checked<Option<Texture>> {
        let Some(slot) = slot else { return Ok(None) };
        let document = &self.file.document;
        let texture = item(&document.textures, "texture", slot.index)?;
        let place = Place("texture", slot.index, "");
        self.note_extensions(&slot.extensions.others, place);
        self.note_extensions(&texture.extensions.others, place);
        let schema::TextureExtensions { webp, ktx2, .. } = &texture.extensions;
        let image = webp
            .source
            .or(ktx2.source)
            .or(texture.source)
            .ok_or("it has no image in a supported format")
            .within(place)?;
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
