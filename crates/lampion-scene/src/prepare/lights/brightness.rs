//! The mean of an emission texture over any rectangle, from a summed-area table (Crow 1984).

use std::ops::Range;

use glam::{U64Vec3, Vec2, Vec3};
use lampion_kernel::texture::{
    TEXELS_SHARED_EXPONENT, Texture, WRAP_CLAMP, WRAP_MIRROR, shared_exponent_color, srgb_to_linear,
};

use crate::prepare::from_kernel;

/// Larger images are summed in blocks of texels.
const MAX_SIDE: usize = 512;
/// Fixed-point white. Even the darkest texel above black is many units.
const WHITE: f32 = 1_048_576.0;

pub(super) struct Brightness {
    /// The sums above and to the left of each corner of each block.
    sums: Vec<U64Vec3>,
    /// The image's size in texels.
    size: [usize; 2],
    /// A block's size in texels.
    block: [usize; 2],
    row_length: usize,
}

impl Brightness {
    /// The table of the image of `texture`.
    pub fn new(texture: &Texture, all_texels: &[u32]) -> Self {
        let size = [texture.size.x as usize, texture.size.y as usize];
        let block = size.map(|side| side.div_ceil(MAX_SIDE));
        let linear: [u64; 256] = std::array::from_fn(|byte| (srgb_to_linear(byte as f32 / 255.0) * WHITE) as u64);
        let fixed_point = |texel: u32| {
            if texture.encoding == TEXELS_SHARED_EXPONENT {
                return (from_kernel(shared_exponent_color(texel)) * WHITE).ceil().as_u64vec3();
            }
            U64Vec3::from_slice(&texel.to_le_bytes().map(|byte| linear[usize::from(byte)]))
        };
        let row_length = size[0].div_ceil(block[0]) + 1;
        let mut sums = vec![U64Vec3::ZERO; row_length];
        let texels = &all_texels[texture.first_texel as usize..][..size[0] * size[1]];
        for band in texels.chunks(size[0] * block[1]) {
            let start = sums.len();
            sums.extend_from_within(start - row_length..);
            for row in band.chunks(size[0]) {
                let mut left = U64Vec3::ZERO;
                for (sum, run) in sums[start + 1..].iter_mut().zip(row.chunks(block[0])) {
                    left += run.iter().copied().map(fixed_point).sum::<U64Vec3>();
                    *sum += left;
                }
            }
        }
        Self { sums, size, block, row_length }
    }

    /// The mean over a rectangle given in unwrapped texels. It is zero only if the filter gives zero everywhere there.
    pub fn mean(&self, texture: &Texture, low: Vec2, high: Vec2) -> Vec3 {
        let [columns, rows] = [0, 1].map(|axis| self.blocks(axis, texture.wrap[axis], low[axis], high[axis]));
        let (mut sum, mut count) = (U64Vec3::ZERO, 0);
        for (columns, rows) in columns.iter().flat_map(|columns| rows.iter().map(move |rows| (columns, rows))) {
            let at = |column: usize, row: usize| self.sums[row * self.row_length + column];
            sum += at(columns.end, rows.end) + at(columns.start, rows.start)
                - at(columns.start, rows.end)
                - at(columns.end, rows.start);
            count += columns.len() * rows.len() * self.block[0] * self.block[1];
        }
        sum.as_vec3() / (WHITE * count as f32)
    }

    /// Up to two runs of blocks that hold every texel which the filter reads from `low` to `high`.
    fn blocks(&self, axis: usize, wrap: u32, low: f32, high: f32) -> [Range<usize>; 2] {
        let side = self.size[axis] as i64;
        let reach = 0.51 + 1.0e-6 * low.abs().max(high.abs());
        let [first, last] = [low - reach, high + reach].map(|place| i64::from(place.floor() as i32));
        let run = |first: i64, last: i64| first as usize / self.block[axis]..last as usize / self.block[axis] + 1;
        if wrap == WRAP_CLAMP && reach.is_finite() {
            return [run(first.clamp(0, side - 1), last.clamp(0, side - 1)), 0..0];
        }
        if last - first >= side - 1 || !reach.is_finite() {
            return [run(0, side - 1), 0..0];
        }
        let wrapped = |first: i64, last: i64| {
            let flipped = wrap == WRAP_MIRROR && first.div_euclid(side) % 2 != 0;
            let (first, last) = (first.rem_euclid(side), last.rem_euclid(side));
            if flipped { run(side - 1 - last, side - 1 - first) } else { run(first, last) }
        };
        match last.div_euclid(side) * side {
            seam if seam > first => [wrapped(first, seam - 1), wrapped(seam, last)],
            _ => [wrapped(first, last), 0..0],
        }
    }
}
