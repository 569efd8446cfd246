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
    emitters: Vec<Emitter>,
    sums: Vec<u32>,
    guide: Vec<PowerGuide>,
}

impl PowerTable {
    /// Quantises the weights against 2²⁴, with at least one unit each.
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
        let scale = f64::from(POWER_RESOLUTION) / powers.iter().sum::<f64>();
        let weights = powers.iter().map(|power| ((power * scale).round() as u32).max(1));
        let total: u32 = weights.clone().sum();
        let mut sums = Vec::with_capacity(emitters.len());
        for (emitter, weight) in emitters.iter_mut().zip(weights) {
            emitter.probability = (f64::from(weight) / f64::from(total)) as f32;
            sums.push(sums.last().unwrap_or(&0) + weight);
        }
        let guide = if sums.is_empty() { Vec::new() } else { guide(&sums, total) };
        Self { emitters, sums, guide }
    }

    /// The sum of the weights.
    pub fn total(&self) -> u32 {
        self.sums.last().copied().unwrap_or(0)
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
