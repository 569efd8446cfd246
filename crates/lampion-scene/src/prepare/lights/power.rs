//! The integer power CDF of samplers 1 to 3.

use lampion_kernel::builtin::{Buffer, mul_high};
use lampion_kernel::light::emitter::Emitter;
use lampion_kernel::light::power::{POWER_GUIDE_BITS, POWER_RESOLUTION, PowerGuide};
use lampion_kernel::scene::{Scene, UNIFORM_AREA};

use crate::prepare::Prepared;
use crate::{ltc_albedos, ltc_transforms};

/// Every emissive triangle, weighted by luminance times area.
#[derive(Debug, Default)]
pub struct PowerTable {
    pub(super) emitters: Vec<Emitter>,
    pub(super) sums: Vec<u32>,
    guide: Vec<PowerGuide>,
}

impl PowerTable {
    /// The table of a scene.
    pub fn new(scene: &Prepared) -> Self {
        let halves = scene.emissive_quads().flat_map(|quad| (0..quad.halves).map(move |half| (quad, half)));
        let (mut emitters, powers): (Vec<Emitter>, Vec<f64>) = halves
            .map(|(quad, half)| {
                (
                    quad.half(half),
                    quad.area_normal(half).as_dvec3().length() * f64::from(quad.glow.radiance.luminance()),
                )
            })
            .unzip();
        let sums = quantized_sums(&powers);
        let (total, mut below) = (sums.last().copied().unwrap_or(0), 0);
        for (emitter, &sum) in emitters.iter_mut().zip(&sums) {
            emitter.probability = (f64::from(sum - std::mem::replace(&mut below, sum)) / f64::from(total)) as f32;
        }
        let guide = if sums.is_empty() { Vec::new() } else { guide(&sums, total) };
        Self { emitters, sums, guide }
    }

    /// The sum of the weights.
    pub fn total(&self) -> u32 {
        self.sums[..self.emitters.len()].last().copied().unwrap_or(0)
    }

    /// Lends its buffers to the kernel, and the LTC table if the sampler resamples.
    pub fn lend<'a>(&'a self, scene: &mut Scene<'a>) {
        scene.emitters = Buffer(&self.emitters);
        scene.power_cdf = Buffer(&self.sums);
        scene.power_guide = Buffer(&self.guide);
        if scene.features.sampler != UNIFORM_AREA {
            scene.ltc_transforms = Buffer(ltc_transforms());
            scene.ltc_albedos = Buffer(ltc_albedos());
        }
    }
}

/// The inclusive sums of `powers`, quantised against 2²⁴ with at least one unit each.
pub(super) fn quantized_sums(powers: &[f64]) -> Vec<u32> {
    let scale = f64::from(POWER_RESOLUTION) / powers.iter().sum::<f64>();
    let add = |sum: &mut u32, power: &f64| {
        *sum += ((power * scale).round() as u32).max(1);
        Some(*sum)
    };
    powers.iter().scan(0, add).collect()
}

fn guide(sums: &[u32], total: u32) -> Vec<PowerGuide> {
    let mut emitter = 0;
    let mut advance_to = |ticket: u32| {
        emitter += sums[emitter..].iter().take_while(|&&sum| sum <= mul_high(ticket, total)).count();
        emitter
    };
    let low_bits = u32::MAX >> POWER_GUIDE_BITS;
    (0..1_u32 << POWER_GUIDE_BITS)
        .map(|entry| {
            let ticket = entry << (32 - POWER_GUIDE_BITS);
            let (first, last) = (advance_to(ticket), advance_to(ticket | low_bits));
            PowerGuide {
                first: first as u32,
                last: last as u32,
                sums: [first, first + 1].map(|index| *sums.get(index).unwrap_or(&total)),
            }
        })
        .collect()
}
