//! Where a wave's light is deposited, and how it becomes samples.

use bytemuck::{Pod, Zeroable};

use crate::math::is_finite;
use crate::scene::Wave;
use crate::vector::Rgb;

/// Emission, direct light and indirect light.
pub const LAYERS: usize = 3;

impl Wave {
    /// The number of samples in the wave.
    #[inline]
    pub fn sample_count(self) -> u32 {
        self.pixel_count << self.sample_bits
    }

    /// The deposits of one sample: its emission, then the direct and the indirect light of each branch.
    #[inline]
    pub fn deposits_per_sample(self) -> u32 {
        1 + (2_u32 << self.branch_bits)
    }

    /// Where the path in `slot` deposits light that has scattered `bounces` times.
    #[inline]
    pub fn target(self, slot: u32, bounces: u32) -> u32 {
        let sample = slot >> self.branch_bits;
        2 * slot + sample + bounces.min(2)
    }
}

/// One pixel's sums over a few samples.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct PixelSums {
    /// The sum in each layer.
    pub layers: [Rgb; LAYERS],
    /// The sum of the squared samples.
    pub squares: Rgb,
}

/// Adds a sample, given by its layers and its [`super::sample_weight`], to `sums`. Returns false and adds nothing if
/// its light is negative, or so large that a sum of such would not be finite.
#[inline]
pub fn resolve_sample(sums: &mut PixelSums, layers: [Rgb; LAYERS], weight: f32) -> bool {
    let total = layers[0] + layers[1] + layers[2];
    let valid = is_finite((total.x + total.y + total.z) * 1024.0) && (-total).max_component() <= 0.0;
    if valid {
        for layer in 0..LAYERS {
            sums.layers[layer] = sums.layers[layer] + layers[layer] * weight;
        }
        sums.squares = sums.squares + (total * weight) * (total * weight);
    }
    valid
}
