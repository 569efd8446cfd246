//! Second-order spherical harmonics of radiance, from the irradiance of receivers that face all ways.
//!
//! Irradiance is radiance with each band scaled by a constant (Ramamoorthi and Hanrahan 2001, "An Efficient
//! Representation for Irradiance Environment Maps"), so projecting it gives the radiance's own coefficients, with the
//! help of every light sampler. The normals are those of a Gauss product rule, turned at random: that is unbiased, and
//! the spread between several turns gives the error.

use std::f64::consts::{PI, TAU};

use glam::{DQuat, DVec3, Vec3};
use lampion_kernel::random::{philox, unit_float};

use super::Estimate;

const TURNS: usize = 8;
/// What the clamped cosine scales each coefficient by.
const BAND_GAINS: [f64; 9] = [PI, TAU / 3.0, TAU / 3.0, TAU / 3.0, PI / 4.0, PI / 4.0, PI / 4.0, PI / 4.0, PI / 4.0];

/// The real, orthonormal basis at a unit direction.
fn basis(DVec3 { x, y, z }: DVec3) -> [f64; 9] {
    let [constant, linear, product, zonal] =
        [1.0 / 4.0, 3.0 / 4.0, 15.0 / 4.0, 5.0 / 16.0].map(|part: f64| (part / PI).sqrt());
    [
        constant,
        linear * y,
        linear * z,
        linear * x,
        product * x * y,
        product * y * z,
        zonal * (3.0 * z * z - 1.0),
        product * x * z,
        0.5 * product * (x * x - y * y),
    ]
}

/// The receivers of each probe.
pub(super) struct Rule {
    /// Directions with their solid angles.
    nodes: Vec<(DVec3, f64)>,
    seed: u64,
}

impl Rule {
    /// The finest rule that has at most `samples` receivers, within limits.
    pub fn new(samples: u32, seed: u64) -> Self {
        let rings = (samples / (2 * TURNS as u32)).isqrt().clamp(3, 32);
        let ring = |index| {
            let (height, weight) = gauss_node(index, rings);
            (0..2 * rings).map(move |step| {
                let (sine, cosine) = (PI * f64::from(step) / f64::from(rings)).sin_cos();
                let radius = (1.0 - height * height).sqrt();
                (DVec3::new(radius * cosine, radius * sine, height), weight * PI / f64::from(rings))
            })
        };
        Self { nodes: (0..rings).flat_map(ring).collect(), seed }
    }

    pub fn receiver_count(&self) -> usize {
        TURNS * self.nodes.len()
    }

    /// The normals of the receivers of the probe with this index.
    pub fn normals(&self, probe: usize) -> impl Iterator<Item = Vec3> {
        (0..TURNS).flat_map(move |turn| self.turned(probe, turn)).map(|(normal, _)| normal.as_vec3())
    }

    /// The probe's coefficients, from the irradiance at each of its [`Rule::normals`].
    pub fn project(&self, probe: usize, irradiance: &[Estimate]) -> [Estimate; 9] {
        let mut turns = [[DVec3::ZERO; 9]; TURNS];
        for (turn, (sums, irradiance)) in turns.iter_mut().zip(irradiance.chunks(self.nodes.len())).enumerate() {
            for ((normal, weight), found) in self.turned(probe, turn).zip(irradiance) {
                for ((sum, shape), gain) in sums.iter_mut().zip(basis(normal)).zip(BAND_GAINS) {
                    *sum += found.value.as_dvec3() * (weight * shape / gain);
                }
            }
        }
        std::array::from_fn(|index| {
            let mean = turns.iter().map(|sums| sums[index]).sum::<DVec3>() / TURNS as f64;
            let spread: DVec3 = turns.iter().map(|sums| (sums[index] - mean).powf(2.0)).sum();
            Estimate { value: mean.as_vec3(), error: (spread / (TURNS * (TURNS - 1)) as f64).map(f64::sqrt).as_vec3() }
        })
    }

    /// The nodes under a uniform rotation (Shoemake 1992, "Uniform Random Rotations").
    fn turned(&self, probe: usize, turn: usize) -> impl Iterator<Item = (DVec3, f64)> {
        let words = philox([probe as u32, turn as u32, 0, u32::MAX], [self.seed as u32, (self.seed >> 32) as u32]);
        let [share, first, second, _] = words.map(|word| f64::from(unit_float(word)));
        let ((x, y), (z, w)) = ((TAU * first).sin_cos(), (TAU * second).sin_cos());
        let (near, far) = (share.sqrt(), (1.0 - share).sqrt());
        let rotation = DQuat::from_xyzw(near * x, near * y, far * z, far * w);
        self.nodes.iter().map(move |&(direction, weight)| (rotation * direction, weight))
    }
}

/// One of `count` Gauss-Legendre nodes on [−1, 1] and its weight, by Newton's method.
fn gauss_node(index: u32, count: u32) -> (f64, f64) {
    let order = f64::from(count);
    let (mut x, mut slope) = ((PI * (f64::from(index) + 0.75) / (order + 0.5)).cos(), 1.0);
    for _ in 0..8 {
        let raise = |(before, last): (f64, f64), k: f64| (last, ((2.0 * k - 1.0) * x * last - (k - 1.0) * before) / k);
        let (before, value) = (2..=count).map(f64::from).fold((1.0, x), raise);
        slope = order * (x * value - before) / (x * x - 1.0);
        x -= value / slope;
    }
    (x, 2.0 / ((1.0 - x * x) * slope * slope))
}
