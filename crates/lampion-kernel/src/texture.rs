//! Image lookups. There are no mip maps: a pixel's samples do the filtering.

use bytemuck::{Pod, Zeroable};

use crate::attributes::Interpolator;
use crate::geometry::Attribute;
use crate::math::{clamp, lerp};
use crate::scene::{NONE, Scene};
use crate::vector::{Vec2, Vec3, vec2, vec3};

/// [`Texture::wrap`]: the image repeats.
pub const WRAP_REPEAT: u32 = 0;
/// [`Texture::wrap`]: every other repetition is mirrored.
pub const WRAP_MIRROR: u32 = 1;
/// [`Texture::wrap`]: the edge texel goes on.
pub const WRAP_CLAMP: u32 = 2;

/// [`Texture::encoding`]: four linear bytes.
pub const TEXELS_LINEAR: u32 = 0;
/// [`Texture::encoding`]: three sRGB bytes and linear alpha.
pub const TEXELS_SRGB: u32 = 1;
/// [`Texture::encoding`]: see [`shared_exponent_color`].
pub const TEXELS_SHARED_EXPONENT: u32 = 2;

/// An image and the way it lies on a surface.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Texture {
    /// The columns of the affine map from texture coordinates to texels.
    pub to_texels: [Vec2; 3],
    /// The width and height.
    pub size: Vec2,
    /// The index of the top left texel.
    pub first_texel: u32,
    /// Which of the mesh's UV sets it uses.
    pub uv_set: u32,
    /// A `WRAP_*` value for each axis.
    pub wrap: [u32; 2],
    /// 1 to take the nearest texel, 0 to interpolate.
    pub nearest: u32,
    /// A `TEXELS_*` value.
    pub encoding: u32,
    /// Multiplies texels that share an exponent, which are then capped at 1.
    pub scale: f32,
    /// Fills the record to a multiple of 16 bytes.
    pub padding: u32,
}

impl Texture {
    /// Texture coordinates in texels, before wrapping.
    #[inline]
    pub fn position(self, uv: Vec2) -> Vec2 {
        self.to_texels[0].mul_add(uv.x, self.to_texels[1].mul_add(uv.y, self.to_texels[2]))
    }

    /// The index of the texel in a whole-numbered column and row, after wrapping.
    #[inline]
    pub fn texel_index(self, column: f32, row: f32) -> u32 {
        let x = wrap_texel(column, self.size.x, self.wrap[0]);
        self.first_texel + wrap_texel(row, self.size.y, self.wrap[1]) * self.size.x as u32 + x
    }

    /// The linear value of a texel.
    #[inline]
    pub fn decode(self, texel: u32) -> Attribute {
        if self.encoding == TEXELS_SHARED_EXPONENT {
            return Attribute { xyz: (shared_exponent_color(texel) * self.scale).min(Vec3::ONE), w: 1.0 };
        }
        let stored = vec3(unit_byte(texel), unit_byte(texel >> 8_u32), unit_byte(texel >> 16_u32));
        let mut xyz = stored;
        if self.encoding == TEXELS_SRGB {
            xyz = vec3(srgb_to_linear(stored.x), srgb_to_linear(stored.y), srgb_to_linear(stored.z));
        }
        Attribute { xyz, w: unit_byte(texel >> 24_u32) }
    }

    /// The filtered, linear value at a position in texels.
    pub fn filter(self, scene: &Scene, position: Vec2) -> Attribute {
        let centred = if self.nearest == 0 { position - vec2(0.5, 0.5) } else { position };
        let corner = vec2(centred.x.floor(), centred.y.floor());
        let fraction = if self.nearest == 0 { centred - corner } else { vec2(0.0, 0.0) };
        let mut sum = Attribute { xyz: Vec3::ZERO, w: 0.0 };
        for tap in 0..4_u32 {
            let step = vec2((tap & 1) as f32, (tap >> 1_u32) as f32);
            let value = self.decode(scene.texels.at(self.texel_index(corner.x + step.x, corner.y + step.y)));
            let weight = tap_weight(step, fraction);
            sum = Attribute { xyz: value.xyz.mul_add(weight, sum.xyz), w: value.w.mul_add(weight, sum.w) };
        }
        // The weights' sum can round below one, which must not fail an alpha cutoff of one.
        Attribute { xyz: sum.xyz, w: if sum.w > 0.999_999 { 1.0 } else { sum.w } }
    }
}

/// The value of the texture with this index at a point, or white for [`NONE`].
#[inline(never)]
pub fn texture_value(scene: &Scene, index: u32, point: Interpolator) -> Attribute {
    if index == NONE {
        return Attribute { xyz: Vec3::ONE, w: 1.0 };
    }
    let texture = scene.textures.at(index);
    texture.filter(scene, texture.position(point.uv(scene, texture.uv_set)))
}

/// The bilinear weight, at `fraction` of the way across four texels, of the one that lies at `step` from the first.
#[inline]
pub fn tap_weight(step: Vec2, fraction: Vec2) -> f32 {
    lerp(1.0 - step.x, step.x, fraction.x) * lerp(1.0 - step.y, step.y, fraction.y)
}

/// A colour below 1, from three 9-bit mantissas and a 5-bit exponent (after Ward 1991, "Real Pixels").
#[inline]
pub fn shared_exponent_color(texel: u32) -> Vec3 {
    let unit = f32::from_bits(((texel >> 27_u32) + (127 - 31 - 9)) << 23_u32);
    vec3((texel & 511) as i32 as f32, (texel >> 9_u32 & 511) as i32 as f32, (texel >> 18_u32 & 511) as i32 as f32)
        * unit
}

#[inline]
fn wrap_texel(index: f32, size: f32, wrap: u32) -> u32 {
    let period = if wrap == WRAP_MIRROR { 2.0 * size } else { size };
    let repeated = (-((index + 0.5) / period).floor()).mul_add(period, index);
    let mirrored = if repeated >= size { period - 1.0 - repeated } else { repeated };
    clamp(if wrap == WRAP_CLAMP { index } else { mirrored }, 0.0, size - 1.0) as u32
}

#[inline]
fn unit_byte(word: u32) -> f32 {
    (word & 255) as i32 as f32 * (1.0 / 255.0)
}

/// The sRGB transfer function, with its power as a fitted polynomial that is within 0.02%.
#[inline]
pub fn srgb_to_linear(encoded: f32) -> f32 {
    let base = encoded.mul_add(1.0 / 1.055, 0.055 / 1.055);
    let root = base.sqrt();
    let power = root
        .mul_add(-0.082_323_91, 0.308_619_57)
        .mul_add(root, -0.526_735_06)
        .mul_add(root, 1.255_635_4)
        .mul_add(root, 0.044_803_98);
    if encoded <= 0.040_45 { encoded * (1.0 / 12.92) } else { base * base * power }
}
