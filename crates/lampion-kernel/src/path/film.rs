//! Where a wave's light is deposited, and how it becomes samples.
//!
//! The deposits lie in planes of equal size: one for all light or else one for each light group, then one for any guides.

use bytemuck::{Pod, Zeroable};

use crate::geometry::Hit;
use crate::math::is_finite;
use crate::path::GUIDES;
use crate::scene::{Features, Scene, Wave};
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

    /// The deposits in one plane.
    #[inline]
    pub fn plane_size(self) -> u32 {
        self.sample_count() * self.deposits_per_sample()
    }

    /// Where in a plane the path in `slot` deposits light that has scattered `bounces` times.
    #[inline]
    pub fn target(self, slot: u32, bounces: u32) -> u32 {
        let sample = slot >> self.branch_bits;
        2 * slot + sample + bounces.min(2)
    }
}

impl Features {
    /// The planes of deposits that hold light.
    #[inline]
    pub fn light_planes(self) -> u32 {
        self.light_groups.max(1)
    }

    /// All planes of deposits.
    #[inline]
    pub fn planes(self) -> u32 {
        self.light_planes() + self.guides
    }

    /// A pixel's sums beyond its [`PixelSums`]: one for each light group, then one for each guide.
    #[inline]
    pub fn extra_sums(self) -> u32 {
        self.light_groups + GUIDES * self.guides
    }
}

/// Where the guides of the wave's sample with this index begin.
#[inline]
pub fn guide_target(scene: &Scene, sample: u32) -> u32 {
    scene.features.light_planes() * scene.wave.plane_size() + GUIDES * sample
}

/// Where the plane of this entry of [`Scene::light_groups`] begins.
#[inline]
fn group_plane(scene: &Scene, entry: u32) -> u32 {
    if scene.features.light_groups != 0 { scene.light_groups.at(entry) * scene.wave.plane_size() } else { 0 }
}

/// Where the plane for the environment's light begins.
#[inline]
pub fn environment_plane(scene: &Scene) -> u32 {
    group_plane(scene, 0)
}

/// Where the plane for the punctual light with this index begins.
#[inline]
pub fn punctual_plane(scene: &Scene, index: u32) -> u32 {
    group_plane(scene, 1 + index)
}

/// Where the plane for the emitter at `hit` begins.
#[inline]
pub fn emitter_plane(scene: &Scene, hit: Hit) -> u32 {
    let mut plane = 0_u32;
    if scene.features.light_groups != 0 {
        let emitter = scene.instances.at(hit.instance).first_emitter + scene.quads.at(hit.triangle >> 1_u32).emitter;
        plane = group_plane(scene, 1 + scene.job.light_count + emitter);
    }
    plane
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
