//! Samplers 2 and 3: resample a triangle by its unshadowed shading, then sample it once for each lobe (Shah, KT and
//! Narayanan 2023, "Combining Resampled Importance and Projected Solid Angle Samplings for Many Area Light Rendering").
//!
//! The chance of choosing a triangle depends on every candidate, so MIS with the BSDF uses a surrogate for it, built
//! from candidates of its own. Given those, the weights are a fixed partition of unity, so the estimate is unbiased.

use crate::builtin::min;
use crate::layered::LayeredBsdf;
use crate::light::category::{bounce_slots, emissive_probability};
use crate::light::emitter::EmitterHit;
use crate::light::power::pick_by_power;
use crate::light::resampled_target::TwoLobes;
use crate::light::sample::{connect_light, power_heuristic, reflect_light};
use crate::path::{Sink, Vertex};
use crate::random::{unit_float, unit_point};
use crate::reservoir::Reservoir;
use crate::scene::Scene;
use crate::vector::Vec2;

/// `M`, the candidates from which a triangle is chosen.
pub const RESAMPLING_CANDIDATES: u32 = 32;
/// `K`, the further candidates that normalise the surrogate.
pub const NORMALIZATION_CANDIDATES: u32 = 8;
/// Candidates are drawn this many at a time.
const CANDIDATE_BATCH: u32 = NORMALIZATION_CANDIDATES;

/// The specular technique's point is in this slot and the next.
const SPECULAR_POINT_SLOT: u32 = 8;
/// From here each candidate has a ticket for the power CDF, then one for the reservoir.
const FIRST_CANDIDATE_SLOT: u32 = 12;
/// From here each normalisation candidate has a ticket for the power CDF.
const FIRST_NORMALIZATION_SLOT: u32 = FIRST_CANDIDATE_SLOT + 2 * RESAMPLING_CANDIDATES;

/// Queues up to two shadow rays to one resampled triangle, after the category draw has landed on the emitters.
pub fn connect_resampled(
    scene: &Scene,
    vertex: &Vertex,
    layers: &LayeredBsdf,
    diffuse_point: Vec2,
    out: &mut impl Sink,
) {
    let lobes = TwoLobes::of(scene, vertex.surface);
    let reservoir = resample(scene, vertex, &lobes);
    let Some(chosen) = reservoir.chosen() else { return };
    let emitter = scene.emitters.at(chosen);
    // The reciprocal of the contribution weight (Talbot, Cline and Egbert 2005), with the category's probability.
    let rate =
        emissive_probability(scene) * RESAMPLING_CANDIDATES as f32 * emitter.probability * reservoir.probability();
    let surrogate = surrogate_rate(scene, vertex, &lobes, chosen, reservoir.chosen_weight());

    let techniques = lobes.techniques(emitter);
    for technique in 0..2_u32 {
        let specular = technique == 1;
        let mut point = diffuse_point;
        if specular {
            if !lobes.has_specular() {
                break;
            }
            let words = bounce_slots(scene, vertex, SPECULAR_POINT_SLOT);
            point = unit_point(words[0], words[1]);
        }
        if let Some(barycentrics) = techniques.sample(specular, point) {
            let sample = emitter.sample_at(scene, vertex.surface.origin, barycentrics, 1.0);
            let reflected = reflect_light(scene, vertex.surface, layers, sample);
            let light_density = surrogate * techniques.concentration(barycentrics) * sample.density;
            let weight =
                power_heuristic(light_density, reflected.bsdf_density) * techniques.weight(specular, barycentrics);
            connect_light(vertex, sample, reflected.value * (weight / rate), out);
        }
    }
}

/// The surrogate solid-angle density of [`connect_resampled`], at the point that a BSDF ray from `vertex` has found.
pub fn resampled_density(scene: &Scene, vertex: &Vertex, found: EmitterHit) -> f32 {
    let lobes = TwoLobes::of(scene, vertex.surface);
    let surrogate =
        surrogate_rate(scene, vertex, &lobes, found.emitter, candidate_weight(scene, &lobes, found.emitter));
    let concentration = lobes.techniques(scene.emitters.at(found.emitter)).concentration(found.hit.barycentric);
    surrogate * concentration * found.area_sampling_density
}

/// A candidate's target over its probability under the power CDF.
#[inline]
fn candidate_weight(scene: &Scene, lobes: &TwoLobes, index: u32) -> f32 {
    let emitter = scene.emitters.at(index);
    lobes.target(scene, emitter) / emitter.probability
}

/// Triangles drawn by power, with their [`candidate_weight`]s.
#[derive(Clone, Copy)]
struct Candidates {
    emitters: [u32; CANDIDATE_BATCH as usize],
    weights: [f32; CANDIDATE_BATCH as usize],
}

impl Candidates {
    /// Picking all before weighing any lets their cache misses overlap.
    fn draw(scene: &Scene, lobes: &TwoLobes, tickets: &[u32; CANDIDATE_BATCH as usize]) -> Self {
        let mut drawn = Self { emitters: [0; CANDIDATE_BATCH as usize], weights: [0.0; CANDIDATE_BATCH as usize] };
        for i in 0..CANDIDATE_BATCH as usize {
            drawn.emitters[i] = pick_by_power(scene, tickets[i]);
        }
        for i in 0..CANDIDATE_BATCH as usize {
            drawn.weights[i] = candidate_weight(scene, lobes, drawn.emitters[i]);
        }
        drawn
    }
}

fn resample(scene: &Scene, vertex: &Vertex, lobes: &TwoLobes) -> Reservoir {
    let mut reservoir = Reservoir::EMPTY;
    for batch in 0..RESAMPLING_CANDIDATES / CANDIDATE_BATCH {
        let mut power_tickets = [0_u32; CANDIDATE_BATCH as usize];
        let mut reservoir_tickets = [0_u32; CANDIDATE_BATCH as usize];
        for pair in 0..CANDIDATE_BATCH / 2 {
            let words = bounce_slots(scene, vertex, FIRST_CANDIDATE_SLOT + 2 * (batch * CANDIDATE_BATCH + 2 * pair));
            for i in 0..2_usize {
                power_tickets[2 * pair as usize + i] = words[2 * i];
                reservoir_tickets[2 * pair as usize + i] = words[2 * i + 1];
            }
        }
        let drawn = Candidates::draw(scene, lobes, &power_tickets);
        for i in 0..CANDIDATE_BATCH as usize {
            reservoir.offer(drawn.emitters[i], drawn.weights[i], unit_float(reservoir_tickets[i]));
        }
    }
    reservoir
}

/// Stands in for the chance that the emitter at `index`, with this candidate weight, is the one sampled.
fn surrogate_rate(scene: &Scene, vertex: &Vertex, lobes: &TwoLobes, index: u32, weight: f32) -> f32 {
    let low = bounce_slots(scene, vertex, FIRST_NORMALIZATION_SLOT);
    let high = bounce_slots(scene, vertex, FIRST_NORMALIZATION_SLOT + 4);
    let drawn = Candidates::draw(scene, lobes, &[low[0], low[1], low[2], low[3], high[0], high[1], high[2], high[3]]);
    let mut total = 0.0_f32;
    for i in 0..NORMALIZATION_CANDIDATES as usize {
        total += drawn.weights[i];
    }
    let normalization = total * (1.0 / NORMALIZATION_CANDIDATES as f32);
    emissive_probability(scene) * capped_share(weight, normalization, scene.emitters.at(index).probability)
}

/// A triangle's share of the summed targets, which `normalization` estimates, capped near its chance of being a
/// candidate at all. The cap hands the highlights of rarely drawn triangles to BSDF sampling.
#[inline]
pub fn capped_share(weight: f32, normalization: f32, probability: f32) -> f32 {
    let most = RESAMPLING_CANDIDATES as f32;
    let gain = if weight < most * normalization { weight / normalization } else { most };
    if weight > 0.0 { min(gain * probability, 1.0) } else { 0.0 }
}
