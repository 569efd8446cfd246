//! Seeded random numbers, means with their errors, and Pearson's chi-square test for samplers of indices, points and directions.

use std::f64::consts::TAU;

use lampion_kernel::vector::{Vec2, Vec3, vec2, vec3};
use proptest::test_runner::{Config, RngSeed};
use statrs::distribution::{ChiSquared, ContinuousCDF};

/// The share of seeds for which a correct sampler fails a test.
const SIGNIFICANCE: f64 = 1e-4;
/// Bins that expect fewer samples are pooled, because the statistic's distribution assumes large counts.
const LEAST_EXPECTED: f64 = 10.0;
const SAMPLES: usize = 100_000;
/// Bins along each side of the unit square.
const BINS: usize = 16;
/// Quadrature points in each bin.
const POINTS_PER_BIN: usize = 1597;

/// SplitMix64 (Steele, Lea and Flood 2014), which shares nothing with the generators under test.
pub struct Rng(pub u64);

impl Rng {
    pub fn bits(&mut self) -> u32 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed >> 32) as u32
    }

    pub fn uniform(&mut self) -> f32 {
        (self.bits() >> 8) as f32 / (1 << 24) as f32
    }

    pub fn square(&mut self) -> Vec2 {
        vec2(self.uniform(), self.uniform())
    }

    pub fn direction(&mut self) -> Vec3 {
        sphere_point(self.square())
    }
}

/// Settings for properties that run quickly, and alike every time.
pub fn seeded_cases(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// A Monte Carlo estimate.
#[derive(Clone, Copy, Debug)]
pub struct Mean {
    pub value: f64,
    pub standard_error: f64,
}

impl Mean {
    pub fn of(count: u32, mut sample: impl FnMut(&mut Rng) -> f32) -> Self {
        let mut rng = Rng(2);
        let samples = (0..count).map(|_| f64::from(sample(&mut rng)));
        let (sum, squares) = samples.fold((0.0, 0.0), |(sum, squares), x| (sum + x, squares + x * x));
        let (value, count) = (sum / f64::from(count), f64::from(count));
        Self { value, standard_error: ((squares / count - value * value).max(0.0) / (count - 1.0)).sqrt() }
    }

    pub fn exactly(value: f64) -> Self {
        Self { value, standard_error: 0.0 }
    }

    /// Whether the two are within four standard errors.
    pub fn agrees_with(self, other: Self) -> bool {
        (self.value - other.value).abs() <= 4.0 * self.standard_error.hypot(other.standard_error)
    }
}

/// The outcome of a chi-square test.
#[derive(Debug)]
pub struct ChiSquare {
    p_value: f64,
}

impl ChiSquare {
    /// Tests a sampler of indices against their probabilities. What those lack of one is the chance of `None`.
    pub fn discrete(mut sample: impl FnMut(&mut Rng) -> Option<usize>, probabilities: &[f64]) -> Self {
        let mut rng = Rng(1);
        let mut counts = vec![0.0; probabilities.len() + 1];
        for _ in 0..SAMPLES {
            counts[sample(&mut rng).unwrap_or(probabilities.len())] += 1.0;
        }
        let failure = (1.0 - probabilities.iter().sum::<f64>()).max(0.0);
        let expected = probabilities.iter().chain([&failure]).map(|probability| probability * SAMPLES as f64);
        Self::of_counts(counts.into_iter().zip(expected))
    }

    /// Tests a sampler of the unit square against its density.
    pub fn square(mut sample: impl FnMut(&mut Rng) -> Option<Vec2>, density: impl Fn(Vec2) -> f32) -> Self {
        let bin = |x: f32| ((x * BINS as f32) as usize).min(BINS - 1);
        let mut probabilities: Vec<f64> = (0..BINS * BINS).map(|index| integrate_bin(index, &density)).collect();
        // The quadrature's own error would show in the bin of failed samples, which often expects none.
        let total: f64 = probabilities.iter().sum();
        if (total - 1.0).abs() < 1e-3 {
            probabilities.iter_mut().for_each(|probability| *probability /= total);
        }
        Self::discrete(|rng| sample(rng).map(|point| bin(point.y) * BINS + bin(point.x)), &probabilities)
    }

    /// Tests a sampler of unit directions against its density over solid angle.
    pub fn sphere(mut sample: impl FnMut(&mut Rng) -> Option<Vec3>, density: impl Fn(Vec3) -> f32) -> Self {
        let flatten = |d: Vec3| vec2((d.y.atan2(d.x) / TAU as f32).rem_euclid(1.0), 0.5 + 0.5 * d.z);
        Self::square(|rng| sample(rng).map(flatten), |point| 2.0 * TAU as f32 * density(sphere_point(point)))
    }

    pub fn passes(&self) -> bool {
        self.p_value > SIGNIFICANCE
    }

    fn of_counts(observed_and_expected: impl Iterator<Item = (f64, f64)>) -> Self {
        let (mut bins, rare): (Vec<_>, Vec<_>) = observed_and_expected.partition(|bin| bin.1 >= LEAST_EXPECTED);
        let pool = rare.iter().fold((0.0, 0.0), |sum, bin| (sum.0 + bin.0, sum.1 + bin.1));
        bins.push(pool);
        let statistic: f64 = bins.iter().map(|bin| (bin.0 - bin.1).powi(2) / bin.1.max(LEAST_EXPECTED)).sum();
        Self { p_value: ChiSquared::new(bins.len() as f64 - 1.0).expect("two or more bins").sf(statistic) }
    }
}

/// Integrates over a Fibonacci lattice, which resolves edges in any direction better than a grid.
fn integrate_bin(index: usize, density: impl Fn(Vec2) -> f32) -> f64 {
    let corner = vec2((index % BINS) as f32, (index / BINS) as f32);
    let offset = |i: usize| ((i % POINTS_PER_BIN) as f32 + 0.5) / POINTS_PER_BIN as f32;
    let points = (0..POINTS_PER_BIN).map(|i| (corner + vec2(offset(i), offset(i * 987))) * (1.0 / BINS as f32));
    points.map(|point| f64::from(density(point))).sum::<f64>() / (POINTS_PER_BIN * BINS * BINS) as f64
}

/// The equal-area map from the unit square to the sphere.
fn sphere_point(point: Vec2) -> Vec3 {
    let z = 2.0 * point.y - 1.0;
    let radius = (1.0 - z * z).sqrt();
    let (sine, cosine) = (TAU as f32 * point.x).sin_cos();
    vec3(radius * cosine, radius * sine, z)
}
