//! Sampler version 4: several stratified samples from the light tree and the BSDF, under the power heuristic.

use crate::builtin::{max, min};
use crate::light::cluster::Receiver;
use crate::light::emitter::EmitterHit;
use crate::light::learned::{Cell, Lesson, cell_key, find_cell};
use crate::light::sample::{connect_light, power_heuristic, reflect_light, shadow_ray};
use crate::light::tree::{TreeView, route_probability};
use crate::math::{BELOW_ONE, TINY};
use crate::path::{Continuation, Sink, Vertex, continue_path};
use crate::random::{CAMERA_DIMENSIONS, mix_bits, unit_float, unit_point};
use crate::scene::{NONE, Scene};
use crate::vector::vec2;

/// The Sobol pairs of a bounce: the light and the BSDF direction.
const LIGHT_PAIR: u32 = 0;
const BSDF_PAIR: u32 = 1;
const PAIRS_PER_BOUNCE: u32 = 4;

/// Samples lights and BSDF directions at `vertex`: several of each at a camera ray's hit, and one of each later.
pub fn scatter_adaptively(scene: &Scene, vertex: &Vertex, out: &mut impl Sink) {
    let first_pair = CAMERA_DIMENSIONS + scene.wave.bounce * PAIRS_PER_BOUNCE;
    let light_bits = if scene.wave.bounce == 0 { scene.wave.light_bits } else { 0 };
    let branch_bits = if scene.wave.bounce == 0 { scene.wave.branch_bits } else { 0 };
    let cell = find_cell(scene, cell_key(scene, vertex.surface));
    let survival = survival_chance(scene, vertex, cell);
    let light_rate = (1_u32 << light_bits) as f32;
    let bsdf_rate = survival * (1_u32 << branch_bits) as f32;

    let mut environment_rate = 0.0_f32;
    if scene.job.light_root != NONE {
        let mut view = TreeView::new(Receiver::new(vertex.surface), cell.correction);
        let sequence = vertex.random.sobol(first_pair + LIGHT_PAIR);
        for which in 0..1_u32 << light_bits {
            let point = sequence.stratum(which, light_bits);
            let pick = view.pick(scene, point[0], mix_bits(point[0] ^ point[1].rotate_left(16)));
            let sample = scene.pieces.at(pick.piece).sample(scene, vertex.surface, unit_point(pick.ticket, point[1]));
            let reflected = reflect_light(vertex.surface, sample);
            let rate = max(light_rate * pick.probability, TINY);
            if scene.wave.pilot_pixels == 0 {
                let weight = power_heuristic(rate * sample.density, bsdf_rate * reflected.bsdf_density);
                connect_light(vertex, sample, reflected.value * (weight / rate), out);
            } else {
                let lesson = Lesson {
                    cell: cell.key,
                    turns: pick.turns,
                    estimate: reflected.value.length() * (light_rate / rate),
                    bsdf_share: power_heuristic(reflected.bsdf_density, 2.0 * pick.probability * sample.density),
                    trail: pick.trail,
                    padding: [0, 0],
                };
                out.teach(shadow_ray(vertex, sample, reflected.value).ray, lesson);
            }
        }
        // The environment, if there is one, is the root's first child.
        environment_rate = light_rate * view.first_child_probability(scene);
    }

    let directions = vertex.random.sobol(first_pair + BSDF_PAIR);
    for branch in 0..1_u32 << branch_bits {
        let words = directions.stratum(branch, branch_bits);
        // Roulette shares a dimension with the direction, so that the survivors stay stratified.
        if unit_float(words[1]) < survival {
            let point =
                vec2(unit_float(words[0]), min(words[1] as f32 * (1.0 / 4_294_967_296.0) / survival, BELOW_ONE));
            if let Some(bounced) = vertex.surface.bsdf.sample_stratified(point) {
                let continuation = Continuation { branch, rate: bsdf_rate, mis_rate: bsdf_rate, environment_rate };
                continue_path(vertex, bounced, continuation, out);
            }
        }
    }
}

/// The chance of each BSDF sample. It does not depend on the direction, so MIS can allow for it.
#[inline]
fn survival_chance(scene: &Scene, vertex: &Vertex, cell: Cell) -> f32 {
    let bsdf = vertex.surface.bsdf;
    let last = scene.wave.bounce + 1 == scene.job.depth;
    if last && scene.wave.pilot_pixels != 0 {
        return 0.0;
    }
    let mut chance = 1.0_f32;
    if scene.wave.bounce != 0 {
        let albedo = bsdf.diffuse + bsdf.specular_albedo();
        let share = (vertex.throughput * albedo).max_component() * (1_u32 << scene.wave.branch_bits) as f32;
        chance = min(scene.job.tuning[1] * share, 1.0);
    }
    let has_mirror = bsdf.specular_chance > 0.0 && !bsdf.is_glossy();
    if last && !has_mirror { chance * cell.last_ray_rate } else { chance }
}

/// The solid-angle density of all the light samples of `vertex`, at the point that its BSDF ray has found.
pub fn adaptive_density(scene: &Scene, vertex: &Vertex, found: EmitterHit) -> f32 {
    let place = scene.piece_grids.at(found.emitter).locate(found.hit.triangle, found.hit.barycentric);
    let route = scene.routes.at(place.route);
    if route.is_dark() {
        return 0.0;
    }
    let cell = find_cell(scene, cell_key(scene, vertex.surface));
    let receiver = Receiver::new(vertex.surface);
    let light_rate = if vertex.bounce == 0 { (1_u32 << scene.wave.light_bits) as f32 } else { 1.0 };
    light_rate
        * route_probability(scene, &receiver, cell.correction, route)
        * place.concentration
        * found.area_sampling_density
}
