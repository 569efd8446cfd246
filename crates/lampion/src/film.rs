//! The sums that a render leaves.

use std::iter::Sum;
use std::ops::{AddAssign, Range};
use std::time::Duration;

use glam::{DVec3, Vec3};
use lampion_kernel::path::{LAYERS, PixelSums, resolve_sample, sample_weight};
use lampion_kernel::scene::Scene;
use lampion_kernel::vector::Rgb;
use lampion_scene::prepare::from_kernel;

use crate::{Error, Picture, Result, Settings};

/// A part of the picture. The parts add up to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layer {
    /// Emitters and environment that the camera sees.
    Emission,
    /// Light that scattered once.
    Direct,
    /// Light that scattered more than once.
    Indirect,
}

impl Layer {
    /// Every layer, in the kernel's order.
    pub const ALL: [Self; 3] = [Self::Emission, Self::Direct, Self::Indirect];

    /// The layer's name in an EXR file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Emission => "emission",
            Self::Direct => "direct",
            Self::Indirect => "indirect",
        }
    }
}

/// What a render cost, and what went wrong in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    /// Rays that sought their closest hit.
    pub closest_rays: u64,
    /// Rays that tested visibility.
    pub shadow_rays: u64,
    /// Samples that were not finite or were negative. They count as black.
    pub invalid_samples: u64,
    /// Wall time spent on transport, without loading, building or compiling.
    pub kernel_time: Duration,
}

impl AddAssign for Statistics {
    fn add_assign(&mut self, other: Self) {
        self.closest_rays += other.closest_rays;
        self.shadow_rays += other.shadow_rays;
        self.invalid_samples += other.invalid_samples;
        self.kernel_time += other.kernel_time;
    }
}

impl Sum for Statistics {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut total = Self::default();
        parts.for_each(|part| total += part);
        total
    }
}

/// One pixel's sum for each layer, then the sum of its squared samples.
pub(crate) type PixelTotals = [DVec3; Layer::ALL.len() + 1];

/// The result of a render: per-pixel sums over a range of samples, in `f64`.
#[derive(Clone, Debug)]
pub struct Film {
    pub(crate) settings: Settings,
    pub(crate) samples: Range<u32>,
    pub(crate) totals: Vec<PixelTotals>,
    pub(crate) statistics: Statistics,
}

impl Film {
    /// A film without samples.
    pub(crate) fn new(settings: &Settings) -> Result<Self> {
        let pixels = settings.width as usize * settings.height as usize;
        let totals = bytemuck::try_zeroed_vec(pixels)
            .map_err(|()| Error::Device(format!("there is not enough memory for a film of {pixels} pixels")))?;
        let samples = settings.first_sample..settings.first_sample;
        Ok(Self { settings: settings.clone(), samples, totals, statistics: Statistics::default() })
    }

    /// The settings that it was rendered with.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The absolute indices of the samples in every pixel.
    pub fn samples(&self) -> Range<u32> {
        self.samples.clone()
    }

    /// What the render cost.
    pub fn statistics(&self) -> Statistics {
        self.statistics
    }

    /// The mean of each pixel's samples.
    pub fn picture(&self) -> Picture {
        self.develop(|totals, count| sum(totals, None) / count)
    }

    /// One layer's part of [`Film::picture`].
    pub fn layer(&self, layer: Layer) -> Picture {
        self.develop(|totals, count| sum(totals, Some(layer)) / count)
    }

    /// The variance of [`Film::picture`], taking samples as independent. That overstates it for stratified samples.
    pub fn variance(&self) -> Picture {
        self.develop(|totals, count| {
            let mean = sum(totals, None) / count;
            (totals[Layer::ALL.len()] / count - mean * mean).max(DVec3::ZERO) / (count - 1.0).max(1.0)
        })
    }

    /// One row of a layer, or of the whole picture.
    pub(crate) fn row(&self, layer: Option<Layer>, y: usize) -> impl Iterator<Item = Vec3> {
        let (width, count) = (self.settings.width as usize, self.count());
        self.totals[y * width..][..width].iter().map(move |totals| (sum(totals, layer) / count).as_vec3())
    }

    fn count(&self) -> f64 {
        self.samples.len().max(1) as f64
    }

    fn develop(&self, value: impl Fn(&PixelTotals, f64) -> DVec3) -> Picture {
        let count = self.count();
        let pixels = self.totals.iter().map(|totals| value(totals, count).as_vec3()).collect();
        Picture { width: self.settings.width, height: self.settings.height, pixels }
    }
}

/// The sum of a pixel's samples in one layer, or in all.
fn sum(totals: &PixelTotals, layer: Option<Layer>) -> DVec3 {
    layer.map_or_else(|| totals[..Layer::ALL.len()].iter().sum(), |layer| totals[layer as usize])
}

/// Folds a short run of samples into a pixel's totals.
#[inline]
pub(crate) fn add_sums(totals: &mut PixelTotals, sums: &PixelSums) {
    for (total, sum) in totals.iter_mut().zip(sums.layers.into_iter().chain([sums.squares])) {
        *total += from_kernel(sum).as_dvec3();
    }
}

/// Adds the samples of the scene's wave to the totals of their pixels, and returns how many were invalid.
pub(crate) fn add_deposits(totals: &mut [PixelTotals], scene: &Scene, deposits: &[Rgb]) -> u64 {
    /// The samples that are summed in `f32`.
    const RUN: usize = 16;
    let wave = scene.wave;
    let per_sample = wave.deposits_per_sample() as usize;
    let (mut index, mut invalid_samples) = (0, 0);
    for (pixel, deposits) in totals.iter_mut().zip(deposits.chunks_exact(per_sample << wave.sample_bits)) {
        for run in deposits.chunks(RUN * per_sample) {
            let mut sums = PixelSums::default();
            for sample in run.chunks_exact(per_sample) {
                let mut layers = [sample[0], Rgb::ZERO, Rgb::ZERO];
                for branch in sample[1..].as_chunks::<{ LAYERS - 1 }>().0 {
                    (layers[1], layers[2]) = (layers[1] + branch[0], layers[2] + branch[1]);
                }
                invalid_samples += u64::from(!resolve_sample(&mut sums, layers, sample_weight(scene, index)));
                index += 1;
            }
            add_sums(pixel, &sums);
        }
    }
    invalid_samples
}
