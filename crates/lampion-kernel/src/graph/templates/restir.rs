//! `restir-di`: points on emitters, resampled and then reused over samples and pixels (Bitterli et al. 2020,
//! "Spatiotemporal Reservoir Resampling for Real-Time Ray Tracing with Dynamic Direct Lighting").
//!
//! Targets leave visibility out, and reuse takes pairwise MIS weights (Wyman et al. 2023, "A Gentle Introduction to
//! ReSTIR"), so it is unbiased.

use bytemuck::{Pod, Zeroable};

use crate::builtin::{max, min};
use crate::graph::{
    POWER_HEURISTIC, Ports, Shading, bounce_to_light, draw, emitter_at, if_visible, light_counts, light_seen,
    light_weight, other_light_probability, other_lights, pixel_at, pixel_position, sample_emitter, scatters,
    shading_at,
};
use crate::light::power::pick_by_power;
use crate::light::sample::LightSample;
use crate::math::TINY;
use crate::random::{Random, unit_float, unit_point};
use crate::scene::{NONE, Scene};
use crate::vector::{Rgb, Vec2, vec2};
use crate::warp::{concentric_disk, uniform_triangle};

/// Picks between the new candidates and history.
const TEMPORAL_DIMENSION: u32 = 12;
/// From here each candidate has four dimensions: its triangle, its point and its ticket.
const POINT_DIMENSION: u32 = 16;
/// From here each neighbour has four dimensions: its place, its ticket, and in the first the pixel's own ticket.
const NEIGHBOUR_DIMENSION: u32 = 1024;
/// A neighbour is reused only if the cosine between its normal and the pixel's is at least this.
const LEAST_LIKENESS: f32 = 0.8;

/// A point on an emitter that stands for many.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct PointReservoir {
    /// The index of its emissive triangle.
    pub emitter: u32,
    /// Where it is on that.
    pub barycentric: Vec2,
    /// What its estimate is multiplied by; 0 if there is no point.
    pub weight: f32,
    /// How many candidates it counts as.
    pub count: f32,
}

/// A point, and what it gives a surface if nothing is in the way, weighted against that surface's BSDF sample.
#[derive(Clone, Copy)]
struct Lighting {
    light: LightSample,
    value: Rgb,
}

fn lighting(scene: &Scene, shading: &Shading, point: PointReservoir) -> Lighting {
    let emitter = emitter_at(scene, point.emitter);
    let light = sample_emitter(scene, shading, emitter, point.barycentric);
    let reflected = shading.reflect(scene, light);
    let density = candidate_rate(scene, point.emitter) * light.density;
    Lighting { light, value: reflected.value * light_weight(POWER_HEURISTIC, density, reflected.bsdf_density) }
}

/// The expected number of new candidates on a triangle.
#[inline]
fn candidate_rate(scene: &Scene, emitter: u32) -> f32 {
    scene.job.graph.restir_candidate_count as f32 * emitter_at(scene, emitter).probability
}

/// What resampling aims at.
#[inline]
fn point_target(scene: &Scene, shading: &Shading, point: PointReservoir) -> f32 {
    if point.weight > 0.0 { lighting(scene, shading, point).value.luminance() } else { 0.0 }
}

/// A stream of weighted points, of which one is kept.
#[derive(Clone, Copy, Default)]
struct PointStream {
    kept: PointReservoir,
    kept_target: f32,
    total_weight: f32,
}

impl PointStream {
    /// Offers `point`, whose target here is `aim`, with its MIS weight.
    #[inline]
    fn offer(&mut self, point: PointReservoir, aim: f32, mis_weight: f32, ticket: f32) {
        let weight = mis_weight * aim * point.weight;
        self.total_weight += weight;
        if ticket * self.total_weight < weight {
            self.kept = point;
            self.kept_target = aim;
        }
    }

    #[inline]
    fn finish(self, count: f32) -> PointReservoir {
        let weight = if self.kept_target > TINY { self.total_weight / self.kept_target } else { 0.0 };
        PointReservoir { weight, count, ..self.kept }
    }
}

/// A pixel's own reservoir, while others are merged with it under pairwise MIS (Wyman et al. 2023).
#[derive(Clone, Copy)]
struct Merger {
    own: PointReservoir,
    own_target: f32,
    /// The number of others.
    pairs: f32,
    /// What the pairs have left to the pixel's own point so far.
    own_share: f32,
    count: f32,
    stream: PointStream,
}

impl Merger {
    #[inline]
    fn new(own: PointReservoir, own_target: f32, pairs: f32) -> Self {
        Self { own, own_target, pairs, own_share: 1.0, count: own.count, stream: PointStream::default() }
    }

    /// Takes in `other`, which was resampled for the surface `there`.
    fn merge(&mut self, scene: &Scene, here: &Shading, there: &Shading, other: PointReservoir, ticket: f32) {
        let aim = point_target(scene, here, other);
        let share = self.share_of(other, point_target(scene, there, other), aim);
        self.stream.offer(other, aim, share, ticket);
        self.own_share -= self.share_of(other, point_target(scene, there, self.own), self.own_target);
        self.count += other.count;
    }

    /// The MIS weight of `other` at a point with these targets.
    #[inline]
    fn share_of(&self, other: PointReservoir, target_there: f32, target_here: f32) -> f32 {
        let claim = other.count * target_there;
        claim / max(self.pairs.mul_add(claim, self.own.count * target_here), TINY)
    }

    #[inline]
    fn finish(self, ticket: f32) -> PointReservoir {
        let mut stream = self.stream;
        stream.offer(self.own, self.own_target, max(self.own_share, 0.0), ticket);
        stream.finish(self.count)
    }
}

/// Resamples new points, and merges them with this pixel's last result (Bitterli et al. 2020).
pub fn restir_temporal(scene: &Scene, random: Random, ports: &mut impl Ports) {
    let found = ports.load_hits();
    if light_counts(scene).meshes == 0 || !scatters(scene, found) {
        return;
    }
    let here = shading_at(scene, found, random, false);
    let candidates = scene.job.graph.restir_candidate_count;
    let mut stream = PointStream::default();
    for candidate in 0..candidates {
        let words = random.words(POINT_DIMENSION + 4 * candidate);
        let emitter = pick_by_power(scene, words[0]);
        let barycentric = uniform_triangle(unit_point(words[1], words[2]));
        let point = PointReservoir { emitter, barycentric, weight: 1.0 / candidate_rate(scene, emitter), count: 1.0 };
        stream.offer(point, point_target(scene, &here, point), 1.0, unit_float(words[3]));
    }

    let mut merger = Merger::new(stream.finish(candidates as f32), stream.kept_target, 1.0);
    let tickets = random.words(TEMPORAL_DIMENSION);
    let mut past = ports.load_history();
    past.count = min(past.count, scene.job.graph.restir_history as f32);
    if past.count > 0.0 {
        let there = shading_at(scene, ports.load_previous_hits(), random, false);
        merger.merge(scene, &here, &there, past, unit_float(tickets[0]));
    }
    ports.store_result(merger.finish(unit_float(tickets[1])));
}

/// Merges the pixel's reservoir with those of some random neighbours.
pub fn restir_spatial(scene: &Scene, random: Random, ports: &mut impl Ports) {
    let own = ports.load_reservoirs();
    if own.count == 0.0 {
        return;
    }
    let here = shading_at(scene, ports.load_hits(), random, false);
    let neighbours = scene.job.graph.restir_neighbour_count;
    let mut merger = Merger::new(own, point_target(scene, &here, own), neighbours as f32);
    let middle = pixel_position(scene, random.pixel) + vec2(0.5, 0.5);
    for neighbour in 0..neighbours {
        let words = random.words(NEIGHBOUR_DIMENSION + 4 * neighbour);
        let offset = concentric_disk(unit_point(words[0], words[1]));
        let pixel = pixel_at(scene, offset.mul_add(scene.job.graph.restir_radius, middle));
        let other = ports.load_reservoirs_at(pixel);
        if other.count > 0.0 {
            let there = shading_at(scene, ports.load_hits_at(pixel), random, false);
            if there.normal().dot(here.normal()) >= LEAST_LIKENESS {
                merger.merge(scene, &here, &there, other, unit_float(words[2]));
            }
        }
    }
    ports.store_result(merger.finish(unit_float(random.words(NEIGHBOUR_DIMENSION)[3])));
}

/// Shades the reservoir's point, one other light and one BSDF sample.
pub fn restir_shade(scene: &Scene, random: Random, ports: &mut impl Ports) {
    let found = ports.load_hits();
    let mut color = light_seen(scene, found);
    if scatters(scene, found) {
        let shading = shading_at(scene, found, random, false);
        let point = ports.load_reservoirs();
        if point.weight > 0.0 {
            let lit = lighting(scene, &shading, point);
            color = color + if_visible(&shading, lit.light, lit.value * point.weight, ports);
        }
        let draws = draw(random);
        color = color + other_lights(scene, &shading, draws, ports);
        if let Some(arriving) = bounce_to_light(scene, &shading, draws, false, ports) {
            let emitter = arriving.light.emitter;
            let rate = if emitter == NONE { other_light_probability(scene) } else { candidate_rate(scene, emitter) };
            color = color + arriving.weighted(POWER_HEURISTIC, rate);
        }
    }
    ports.store_color(color);
}
