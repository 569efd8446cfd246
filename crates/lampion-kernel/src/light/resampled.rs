//! Samplers 2 and 3: resample a triangle by its unshadowed shading, then sample it once for each lobe (Shah, KT and
//! Narayanan 2023, "Combining Resampled Importance and Projected Solid Angle Samplings for Many Area Light Rendering").
//!
//! The chance of choosing a triangle depends on every candidate, so MIS with the BSDF uses a surrogate for it, built
//! from candidates of its own. Given those, the weights are a fixed partition of unity, so the estimate is unbiased.

use crate::builtin::min;
use crate::graph::emitter_at;
use crate::layered::LayeredBsdf;
use crate::light::category::{RESAMPLED_STRIDE, bounce_slots, emissive_probability};
use crate::light::emitter::{Emitter, EmitterHit};
use crate::light::power::pick_by_power;
use crate::light::resampled_target::TwoLobes;
use crate::light::sample::{connect_light, power_heuristic, reflect_light};
use crate::path::{Sink, Vertex};
use crate::random::{CAMERA_DIMENSIONS, Random, unit_float, unit_point};
use crate::reservoir::Reservoir;
use crate::scene::{FORM_FACTOR, Scene};
use crate::vector::Vec2;

/// `M`, the candidates from which a triangle is chosen.
pub const RESAMPLING_CANDIDATES: u32 = 32;
/// `K`, the further candidates that normalise the surrogate.
pub const NORMALIZATION_CANDIDATES: u32 = 8;
/// Peters' `v`: the share of a light that clamped optimal MIS expects to be visible.
pub const EXPECTED_VISIBILITY: f32 = 0.5;
/// Candidates are drawn this many at a time.
const CANDIDATE_BATCH: u32 = 8;

/// The specular technique's point is in this slot and the next.
const SPECULAR_POINT_SLOT: u32 = 8;
/// Where the candidates' slots start.
const FIRST_CANDIDATE_SLOT: u32 = 12;
/// The dimensions that are kept for the candidates, before those of the normalisation.
const CANDIDATE_DIMENSIONS: u32 = 2 * RESAMPLING_CANDIDATES;

/// Queues up to two shadow rays to one resampled triangle, after the category draw has landed on the emitters.
pub fn connect_resampled(
    scene: &Scene,
    vertex: &Vertex,
    layers: &LayeredBsdf,
    diffuse_point: Vec2,
    out: &mut impl Sink,
) {
    let lobes = TwoLobes::of(scene, vertex.surface);
    let resampling = Resampling::at(scene, vertex);
    let reservoir = resampling.resample(scene, &lobes);
    let Some(chosen) = reservoir.chosen() else { return };
    let emitter = scene.emitters.at(chosen);
    let rate = resampling.rate(emitter, reservoir);
    let surrogate =
        resampling.surrogate_rate(emitter, reservoir.chosen_weight(), resampling.normalization(scene, &lobes));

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
            let weight = power_heuristic(light_density, reflected.bsdf_density)
                * techniques.weight(specular, barycentrics, EXPECTED_VISIBILITY);
            connect_light(vertex, sample, reflected.value * (weight / rate), out);
        }
    }
}

/// The surrogate solid-angle density of [`connect_resampled`], at the point that a BSDF ray from `vertex` has found.
pub fn resampled_density(scene: &Scene, vertex: &Vertex, found: EmitterHit) -> f32 {
    let lobes = TwoLobes::of(scene, vertex.surface);
    let resampling = Resampling::at(scene, vertex);
    let emitter = scene.emitters.at(found.emitter);
    let surrogate =
        resampling.surrogate_rate(emitter, resampling.weigh(&lobes, emitter), resampling.normalization(scene, &lobes));
    surrogate * lobes.techniques(emitter).concentration(found.hit.barycentric) * found.area_sampling_density
}

/// How a surface resamples emissive triangles (Shah, KT and Narayanan 2023).
#[derive(Clone, Copy, Debug)]
pub struct Resampling {
    /// The sample's random numbers.
    pub random: Random,
    /// From here each candidate has a ticket for the power CDF, then one for the reservoir.
    pub first_dimension: u32,
    /// `M`, the candidates from which a triangle is chosen.
    pub candidates: u32,
    /// `K`, the further candidates that normalise the surrogate density.
    pub normalization_candidates: u32,
    /// Whether the target is an approximate form factor (Hill and Heitz 2016).
    pub approximate: bool,
    /// The chance that the surface samples the emitters at all.
    pub probability: f32,
}

impl Resampling {
    /// That of samplers 2 and 3.
    #[inline]
    fn at(scene: &Scene, vertex: &Vertex) -> Self {
        Self {
            random: vertex.random,
            first_dimension: 2 * CAMERA_DIMENSIONS + vertex.bounce * RESAMPLED_STRIDE + FIRST_CANDIDATE_SLOT,
            candidates: RESAMPLING_CANDIDATES,
            normalization_candidates: NORMALIZATION_CANDIDATES,
            approximate: scene.features.sampler == FORM_FACTOR,
            probability: emissive_probability(scene),
        }
    }

    /// A candidate's target over its probability under the power CDF.
    #[inline]
    pub fn weigh(&self, lobes: &TwoLobes, emitter: Emitter) -> f32 {
        lobes.target(emitter, self.approximate) / emitter.probability
    }

    /// Streams the candidates through a reservoir.
    pub fn resample(&self, scene: &Scene, lobes: &TwoLobes) -> Reservoir {
        let mut reservoir = Reservoir::EMPTY;
        for batch in 0..self.candidates.div_ceil(CANDIDATE_BATCH) {
            let first = batch * CANDIDATE_BATCH;
            let count = (self.candidates - first).min(CANDIDATE_BATCH);
            let mut power_tickets = [0_u32; CANDIDATE_BATCH as usize];
            let mut reservoir_tickets = [0_u32; CANDIDATE_BATCH as usize];
            for pair in 0..count.div_ceil(2) {
                let words = self.random.words(self.first_dimension + 2 * (first + 2 * pair));
                for i in 0..2_usize {
                    power_tickets[2 * pair as usize + i] = words[2 * i];
                    reservoir_tickets[2 * pair as usize + i] = words[2 * i + 1];
                }
            }
            let drawn = self.draw_candidates(scene, lobes, &power_tickets, count);
            for i in 0..count as usize {
                reservoir.offer(drawn.emitters[i], drawn.weights[i], unit_float(reservoir_tickets[i]));
            }
        }
        reservoir
    }

    /// `Ẑ`, an estimate of the sum of all targets that is independent of the reservoir.
    pub fn normalization(&self, scene: &Scene, lobes: &TwoLobes) -> f32 {
        let mut total = 0.0_f32;
        for batch in 0..self.normalization_candidates.div_ceil(CANDIDATE_BATCH) {
            let first = batch * CANDIDATE_BATCH;
            let count = (self.normalization_candidates - first).min(CANDIDATE_BATCH);
            let low = self.random.words(self.first_dimension + CANDIDATE_DIMENSIONS + first);
            let high = self.random.words(self.first_dimension + CANDIDATE_DIMENSIONS + first + 4);
            let tickets = [low[0], low[1], low[2], low[3], high[0], high[1], high[2], high[3]];
            let drawn = self.draw_candidates(scene, lobes, &tickets, count);
            for i in 0..count as usize {
                total += drawn.weights[i];
            }
        }
        total * (1.0 / self.normalization_candidates as f32)
    }

    /// Picking all before weighing any lets their cache misses overlap.
    fn draw_candidates(
        &self,
        scene: &Scene,
        lobes: &TwoLobes,
        tickets: &[u32; CANDIDATE_BATCH as usize],
        count: u32,
    ) -> Candidates {
        let mut drawn = Candidates::default();
        for i in 0..count as usize {
            drawn.emitters[i] = pick_by_power(scene, tickets[i]);
        }
        for i in 0..count as usize {
            drawn.weights[i] = self.weigh(lobes, emitter_at(scene, drawn.emitters[i]));
        }
        drawn
    }

    /// The reciprocal of the contribution weight of the `emitter` that `reservoir` has chosen (Talbot, Cline and Egbert
    /// 2005), with the chance of sampling the emitters.
    #[inline]
    pub fn rate(&self, emitter: Emitter, reservoir: Reservoir) -> f32 {
        self.probability * self.candidates as f32 * emitter.probability * reservoir.probability()
    }

    /// Stands in for the chance that `emitter`, with this candidate weight, is the one sampled.
    #[inline]
    pub fn surrogate_rate(&self, emitter: Emitter, weight: f32, normalization: f32) -> f32 {
        self.probability * capped_share(weight, normalization, emitter.probability, self.candidates)
    }
}

/// Triangles drawn by power, with their weights.
#[derive(Clone, Copy, Default)]
struct Candidates {
    emitters: [u32; CANDIDATE_BATCH as usize],
    weights: [f32; CANDIDATE_BATCH as usize],
}

/// A triangle's share of the summed targets, which `normalization` estimates, capped near its chance of being a
/// candidate at all. The cap hands the highlights of rarely drawn triangles to BSDF sampling.
#[inline]
pub fn capped_share(weight: f32, normalization: f32, probability: f32, candidates: u32) -> f32 {
    let most = candidates as f32;
    let gain = if weight < most * normalization { weight / normalization } else { most };
    if weight > 0.0 { min(gain * probability, 1.0) } else { 0.0 }
}
