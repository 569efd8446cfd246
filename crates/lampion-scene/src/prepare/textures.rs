//! Packs textures and their images.

use glam::{Affine2, Vec2};
use lampion_kernel::scene::NONE;
use lampion_kernel::texture::{self as kernel, TEXELS_LINEAR, TEXELS_SHARED_EXPONENT, TEXELS_SRGB};

use super::within_limit;
use crate::{Encoding, Image, SceneError, Texture, Wrap, memory};

/// The textures of a scene, as they are added.
pub(super) struct Textures<'a> {
    images: &'a [Image],
    first_texels: Vec<u32>,
    pub records: Vec<kernel::Texture>,
    pub texels: Vec<u32>,
}

impl<'a> Textures<'a> {
    pub fn new(images: &'a [Image]) -> Result<Self, SceneError> {
        let count = images.iter().map(|image| image.texels.len() as u64).sum();
        let mut texels = memory::with_room(within_limit(count, i32::MAX as u64, "texels")? as usize);
        let mut first_texels = Vec::new();
        for image in images {
            first_texels.push(texels.len() as u32);
            texels.extend(image.texels.iter().copied().map(u32::from_le_bytes));
        }
        Ok(Self { images, first_texels, records: Vec::new(), texels })
    }

    /// The index of a texture whose bytes are linear.
    pub fn data(&mut self, texture: Option<Texture>) -> u32 {
        texture.map_or(NONE, |texture| self.add(texture, TEXELS_LINEAR, self.scale(Some(texture))))
    }

    /// The index of a texture whose bytes are sRGB.
    pub fn color(&mut self, texture: Option<Texture>) -> u32 {
        texture.map_or(NONE, |texture| self.add(texture, TEXELS_SRGB, self.scale(Some(texture))))
    }

    /// Like [`Self::color`], but divided by [`Self::scale`] instead of being capped at 1.
    pub fn radiance(&mut self, texture: Option<Texture>) -> u32 {
        texture.map_or(NONE, |texture| self.add(texture, TEXELS_SRGB, 1.0))
    }

    /// What bounds a texture's values.
    pub fn scale(&self, texture: Option<Texture>) -> f32 {
        texture.map_or(1.0, |texture| self.images[texture.image].scale())
    }

    fn add(&mut self, texture: Texture, byte_encoding: u32, scale: f32) -> u32 {
        let image = &self.images[texture.image];
        let size = Vec2::new(image.width as f32, image.height as f32);
        self.records.push(kernel::Texture {
            to_texels: bytemuck::cast((Affine2::from_scale(size) * texture.transform).to_cols_array()),
            size: bytemuck::cast(size),
            first_texel: self.first_texels[texture.image],
            uv_set: u32::try_from(texture.uv_set).unwrap_or(NONE),
            wrap: texture.wrap.map(|wrap| match wrap {
                Wrap::Repeat => kernel::WRAP_REPEAT,
                Wrap::Mirror => kernel::WRAP_MIRROR,
                Wrap::Clamp => kernel::WRAP_CLAMP,
            }),
            nearest: texture.nearest.into(),
            encoding: if image.encoding == Encoding::Bytes { byte_encoding } else { TEXELS_SHARED_EXPONENT },
            scale,
            padding: 0,
        });
        self.records.len() as u32 - 1
    }
}
