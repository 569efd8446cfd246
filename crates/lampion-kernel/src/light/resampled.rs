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

fn resample(scene: &Scene, vertex: &Vertex, lobes: &TwoLobes) -> Reservoir {
    let mut reservoir = Reservoir::EMPTY;
    for block in 0..RESAMPLING_CANDIDATES / 2 {
        let tickets = bounce_slots(scene, vertex, FIRST_CANDIDATE_SLOT + 4 * block);
        for i in 0..2_usize {
            let candidate = pick_by_power(scene, tickets[2 * i]);
            reservoir.offer(candidate, candidate_weight(scene, lobes, candidate), unit_float(tickets[2 * i + 1]));
        }
    }
    reservoir
}

/// Stands in for the chance that the emitter at `index`, with this candidate weight, is the one sampled.
fn surrogate_rate(scene: &Scene, vertex: &Vertex, lobes: &TwoLobes, index: u32, weight: f32) -> f32 {
    let mut total = 0.0_f32;
    for block in 0..NORMALIZATION_CANDIDATES / 4 {
        let tickets = bounce_slots(scene, vertex, FIRST_NORMALIZATION_SLOT + 4 * block);
        for i in 0..4_usize {
            total += candidate_weight(scene, lobes, pick_by_power(scene, tickets[i]));
        }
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
