//! Images and textures.

use glam::{Affine2, UVec3, Vec3};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// An image and the way it lies on a surface.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Texture {
    /// An index into [`Scene::images`].
    pub image: usize,
    /// An index into [`Mesh::uv_sets`]. A mesh without that set reads (0, 0).
    pub uv_set: usize,
    /// Applied to the coordinates before wrapping.
    pub transform: Affine2,
    /// What lies outside the unit square, along u and v.
    pub wrap: [Wrap; 2],
    /// Whether to take the nearest texel instead of interpolating.
    pub nearest: bool,
}

impl Texture {
    /// A repeating, interpolated texture on the first UV set.
    pub fn new(image: usize) -> Self {
        Self { image, uv_set: 0, transform: Affine2::IDENTITY, wrap: [Wrap::Repeat; 2], nearest: false }
    }
}

/// What a texture shows outside the unit interval.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Wrap {
    /// The image again.
    Repeat,
    /// The image again, mirrored every other time.
    Mirror,
    /// The edge texel.
    Clamp,
}

/// Texels from the top left.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Image {
    /// Texels per row.
    pub width: u32,
    /// The number of rows.
    pub height: u32,
    /// `width × height` texels.
    #[serde(with = "super::bulk")]
    pub texels: Vec<[u8; 4]>,
    /// What their bytes mean.
    pub encoding: Encoding,
}

/// What the four bytes of a texel mean.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Encoding {
    /// Red, green, blue and alpha. The material slot that uses them decides between sRGB and linear.
    Bytes,
    /// Opaque and linear in every slot: a little-endian word of three 9-bit mantissas from red up, then a 5-bit
    /// exponent `e`. A channel is `mantissa / 512 × 2^(e − 31) × scale`. [`Image::from_linear`] makes these.
    SharedExponent {
        /// Exceeds every channel.
        scale: f32,
    },
}

impl Image {
    /// A high-dynamic-range image. Each texel keeps nine bits of its largest channel, over a range of 2³¹ below the
    /// brightest. Channels that are negative or not finite become zero.
    pub fn from_linear(width: u32, height: u32, colors: &[Vec3]) -> Self {
        let valid = |color: &Vec3| Vec3::select(color.is_finite_mask(), *color, Vec3::ZERO).max(Vec3::ZERO);
        let peak = colors.par_iter().map(|color| valid(color).max_element()).reduce(|| 0.0, f32::max);
        let scale = 2.0_f32.powi(binary_exponent(peak).clamp(-64, 127));
        let texels = colors.par_iter().map(|color| pack_shared_exponent(valid(color) / scale).to_le_bytes()).collect();
        Self { width, height, texels, encoding: Encoding::SharedExponent { scale } }
    }

    /// A texel's red, green and blue, with bytes as fractions that are not decoded.
    pub(crate) fn color(&self, index: usize) -> Vec3 {
        let Encoding::SharedExponent { scale } = self.encoding else {
            return Vec3::from_slice(&self.texels[index].map(f32::from)) / 255.0;
        };
        let word = u32::from_le_bytes(self.texels[index]);
        let mantissas = UVec3::new(word, word >> 9, word >> 18) & 511;
        mantissas.as_vec3() * (scale / (1_u64 << (40 - (word >> 27))) as f32)
    }

    /// A texel's red, green and blue, with bytes read as sRGB.
    pub(crate) fn linear_color(&self, index: usize) -> Vec3 {
        match self.encoding {
            Encoding::Bytes => self.color(index).map(lampion_kernel::texture::srgb_to_linear),
            Encoding::SharedExponent { .. } => self.color(index),
        }
    }

    /// What a texel of full brightness stands for.
    pub fn scale(&self) -> f32 {
        match self.encoding {
            Encoding::Bytes => 1.0,
            Encoding::SharedExponent { scale } => scale,
        }
    }
}

/// The least power of two that exceeds `value` once that is rounded to nine bits.
fn binary_exponent(value: f32) -> i32 {
    ((value.to_bits() + (1 << 14)) >> 23) as i32 - 126
}

fn pack_shared_exponent(color: Vec3) -> u32 {
    let exponent = binary_exponent(color.max_element()).clamp(-31, 0);
    let mantissas = (color * (1_u64 << (9 - exponent)) as f32 + 0.5).as_uvec3().min(UVec3::splat(511));
    mantissas.x | mantissas.y << 9 | mantissas.z << 18 | ((exponent + 31) as u32) << 27
}
