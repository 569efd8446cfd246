//! The layout of the table that `tools/ltc-fit` fits to the specular lobe, and lookups in it.
//!
//! Like Peters 2021 (§4.1) we fit Fresnel's effect on the lobe's shape too, in slices of the reflectance `F₀`.

use bytemuck::{Pod, Zeroable};

use crate::builtin::{max, min};
use crate::math::{clamp, lerp, safe_sqrt, square};
use crate::polygon::Ltc;
use crate::vector::{Vec2, vec2};

/// Cells along the axes of roughness and of view angle.
pub const LTC_TABLE_SIDE: u32 = 64;
/// Slices from `F₀ = 0` to `F₀ = 1`. A dielectric's 0.04 falls on one.
pub const LTC_TABLE_SLICES: u32 = 51;
/// The roughness of the first row. Smoother surfaces use that row.
pub const LTC_LEAST_ROUGHNESS: f32 = 0.045;
/// The view cosine of the last column.
pub const LTC_LEAST_VIEW_COSINE: f32 = 0.01;

const LTC_LAST_CELL: f32 = (LTC_TABLE_SIDE - 1) as f32;
const LTC_LAST_SLICE: f32 = (LTC_TABLE_SLICES - 1) as f32;

/// The specular lobe's albedo at the two ends of Schlick's Fresnel term, in which it is linear.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct LtcAlbedo {
    /// The albedo for `F₀ = 0`.
    pub of_black: f32,
    /// The albedo for `F₀ = 1`.
    pub of_white: f32,
}

impl LtcAlbedo {
    /// The albedo for one channel, or the luminance, of `F₀`.
    #[inline]
    pub fn at_reflectance(self, reflectance: f32) -> f32 {
        lerp(self.of_black, self.of_white, reflectance)
    }
}

/// The roughness that a row was fitted for.
pub fn ltc_row_roughness(row: u32) -> f32 {
    lerp(LTC_LEAST_ROUGHNESS, 1.0, row as f32 / LTC_LAST_CELL)
}

/// The view cosine that a column was fitted for. The columns are nearly even in angle.
pub fn ltc_column_view_cosine(column: u32) -> f32 {
    lerp(1.0, LTC_LEAST_VIEW_COSINE, square(column as f32 / LTC_LAST_CELL))
}

/// The `F₀` that a slice was fitted for. The first takes the middle of its range, as at 0 there may be no lobe.
pub fn ltc_slice_reflectance(slice: u32) -> f32 {
    max(slice as f32, 0.25) / LTC_LAST_SLICE
}

/// Where a cell is stored. The albedos are laid out like the first slice.
#[inline]
pub fn ltc_cell_index(slice: u32, row: u32, column: u32) -> u32 {
    (slice * LTC_TABLE_SIDE + row) * LTC_TABLE_SIDE + column
}

/// A specular lobe times the cosine, as `albedo × shape.density`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FittedLobe {
    /// Its shape, for a view in the xz-plane with `x ≥ 0`.
    pub shape: Ltc,
    /// Its integral.
    pub albedo: LtcAlbedo,
}

impl FittedLobe {
    #[inline]
    fn blend(self, other: Self, t: f32) -> Self {
        Self {
            shape: Ltc {
                xx: lerp(self.shape.xx, other.shape.xx, t),
                xz: lerp(self.shape.xz, other.shape.xz, t),
                zx: lerp(self.shape.zx, other.shape.zx, t),
                zz: lerp(self.shape.zz, other.shape.zz, t),
            },
            albedo: LtcAlbedo {
                of_black: lerp(self.albedo.of_black, other.albedo.of_black, t),
                of_white: lerp(self.albedo.of_white, other.albedo.of_white, t),
            },
        }
    }
}

/// The four cells that a lookup blends. They lie in the nearest slice.
#[derive(Clone, Copy, Debug)]
pub struct LtcFootprint {
    first_albedo: u32,
    slice_start: u32,
    /// The cells from one corner to the next.
    step: u32,
    /// How far the lookup lies past the first column and row.
    fractions: Vec2,
}

impl LtcFootprint {
    /// `reflectance` is the luminance of `F₀`. Arguments beyond the table are clamped.
    #[inline]
    pub fn at(roughness: f32, view_cosine: f32, reflectance: f32) -> Self {
        Self::coarse(roughness, view_cosine, reflectance, 1)
    }

    /// The same in the table that every `step`-th cell along each axis would make. 63 is best a multiple of `step`.
    #[inline]
    pub fn coarse(roughness: f32, view_cosine: f32, reflectance: f32, step: u32) -> Self {
        let step = step.min(LTC_TABLE_SIDE - 1);
        let scale = 1.0 / step as f32;
        let y =
            clamp((roughness - LTC_LEAST_ROUGHNESS) * (1.0 / (1.0 - LTC_LEAST_ROUGHNESS)), 0.0, 1.0) * LTC_LAST_CELL;
        let x = min(safe_sqrt((1.0 - view_cosine) * (1.0 / (1.0 - LTC_LEAST_VIEW_COSINE))), 1.0) * LTC_LAST_CELL;
        let row = ((y * scale) as u32 * step).min(LTC_TABLE_SIDE - 1 - step);
        let column = ((x * scale) as u32 * step).min(LTC_TABLE_SIDE - 1 - step);
        let nearest = clamp(reflectance, 0.0, 1.0).mul_add(LTC_LAST_SLICE * scale, 0.5) as u32;
        let slice = (nearest * step).min(LTC_TABLE_SLICES - 1);
        Self {
            first_albedo: ltc_cell_index(0, row, column),
            slice_start: ltc_cell_index(slice, 0, 0),
            step,
            fractions: vec2(x - column as f32, y - row as f32) * scale,
        }
    }

    /// Where the albedo of `corner`, from 0 to 3, is stored.
    #[inline]
    pub fn albedo_index(self, corner: u32) -> u32 {
        self.first_albedo + self.step * ltc_cell_index(0, corner >> 1_u32, corner & 1)
    }

    /// Where the transform of `corner` is stored.
    #[inline]
    pub fn transform_index(self, corner: u32) -> u32 {
        self.slice_start + self.albedo_index(corner)
    }

    /// Interpolates between the corners' cells.
    #[inline]
    pub fn interpolate(self, corners: [FittedLobe; 4]) -> FittedLobe {
        let smoother = corners[0].blend(corners[1], self.fractions.x);
        smoother.blend(corners[2].blend(corners[3], self.fractions.x), self.fractions.y)
    }
}
