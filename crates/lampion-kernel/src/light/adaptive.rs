//! Sampler version 4: several stratified samples from the light tree and the BSDF, under the power heuristic.

use crate::builtin::{max, min};
use crate::layered::LayeredBsdf;
use crate::light::cluster::Receiver;
use crate::light::emitter::EmitterHit;
use crate::light::learned::{Cell, Lesson, cell_key, find_cell};
use crate::light::sample::{connect_light, power_heuristic, reflect_light, shadow_ray};
use crate::light::tree::{MAX_TICKETS, PIECE_LINK, TICKET_BITS, Ticket, descend, route_probability};
use crate::math::{BELOW_ONE, TINY};
use crate::path::{Continuation, Sink, Vertex, continue_path, picture_pixel};
use crate::random::{CAMERA_DIMENSIONS, mix_bits, unit_float, unit_point};
use crate::scene::{NONE, Scene};
use crate::surface::Surface;
use crate::vector::vec2;

/// The Sobol pairs of a bounce: the light, the BSDF direction and the choice among layers.
const LIGHT_PAIR: u32 = 0;
const BSDF_PAIR: u32 = 1;
const LAYER_PAIR: u32 = 2;
const PAIRS_PER_BOUNCE: u32 = 4;
/// Roulette starts once a path carries less than one over this of its branch's light.
const SURVIVAL: f32 = 4.0;
/// How far [`steady_surface`] may move a hit, in widths of a pixel.
const STEADY_PIXELS: f32 = 4.0;

/// The base-2 logarithm of the light samples at a vertex after `bounce` earlier ones.
#[inline]
fn light_sample_bits(scene: &Scene, bounce: u32) -> u32 {
    if bounce == 0 { scene.wave.light_bits } else { (bounce == 1) as u32 }
}

/// The surface that the light tree and the cells take `vertex` for. A camera ray's hit moves along its plane to the
/// middle of the pixel: then a pixel's samples weigh the lights alike, which keeps them stratified down to the leaves.
/// A bake's site stays where it is, since a texel may be large beside its distance from a light.
#[inline]
fn steady_surface(scene: &Scene, vertex: &Vertex) -> Surface {
    let mut surface = vertex.surface;
    if scene.features.sites == 0 && vertex.bounce == 0 && scene.wave.pilot_pixels == 0 && scene.job.lens.radius == 0.0 {
        let camera = scene.job.camera;
        let middle = camera.ray(camera.pixel_corner(picture_pixel(scene, vertex.random)) + vec2(0.5, 0.5));
        let offset = surface.origin - middle.origin;
        let distance = offset.dot(surface.geometric_normal) / middle.direction.dot(surface.geometric_normal);
        // Dropping the low bits hides the rounding of each sample's own position.
        let step = middle.direction * f32::from_bits(distance.to_bits() & !0x3ff);
        let pixel = camera.down.length() * (if camera.orthographic == 0 { offset.length() } else { 1.0 });
        if (step - offset).length() < STEADY_PIXELS * pixel {
            surface.origin = middle.origin + step;
            surface.bsdf.outgoing = surface.frame.to_local(-middle.direction);
        }
    }
    surface
}

/// Samples lights and BSDF directions at `vertex`: several of each at a camera ray's hit, and fewer later.
pub fn scatter_adaptively(scene: &Scene, vertex: &Vertex, layers: &LayeredBsdf, out: &mut impl Sink) {
    let first_pair = CAMERA_DIMENSIONS + scene.wave.bounce * PAIRS_PER_BOUNCE;
    let light_bits = light_sample_bits(scene, scene.wave.bounce);
    let branch_bits = if scene.wave.bounce == 0 { scene.wave.branch_bits } else { 0 };
    let steady = steady_surface(scene, vertex);
    let cell = find_cell(scene, cell_key(scene, steady));
    let survival = survival_chance(scene, vertex, layers, cell);
    let light_rate = (1_u32 << light_bits) as f32;
    let bsdf_rate = survival * (1_u32 << branch_bits) as f32;

    let mut environment_rate = 0.0_f32;
    if scene.job.light_root != NONE && (!layers.applies(scene) || layers.lit) {
        let receiver = Receiver::new(steady);
        // The environment, if there is one, is the root's first child.
        environment_rate = light_rate * sample_lights(scene, vertex, layers, &receiver, cell, bsdf_rate, out);
    }

    let directions = vertex.random.sobol(first_pair + BSDF_PAIR);
    for branch in 0..1_u32 << branch_bits {
        let words = directions.stratum(branch, branch_bits);
        // Roulette shares a dimension with the direction, so that the survivors stay stratified.
        if unit_float(words[1]) < survival {
            let point =
                vec2(unit_float(words[0]), min(words[1] as f32 * (1.0 / 4_294_967_296.0) / survival, BELOW_ONE));
            let sampled = if layers.applies(scene) {
                let choice = vertex.random.sobol(first_pair + LAYER_PAIR).stratum(branch, branch_bits)[0];
                layers.sample(unit_float(choice), point)
            } else {
                vertex.surface.bsdf.sample_stratified(point)
            };
            if let Some(bounced) = sampled {
                let continuation = Continuation { branch, rate: bsdf_rate, mis_rate: bsdf_rate, environment_rate };
                continue_path(scene, vertex, layers, bounced, continuation, out);
            }
        }
    }
}

/// Connects `vertex` to lights, or in the pilot teaches what that would give. `bsdf_rate` is the expected number of
/// BSDF samples. Returns the probability of the root's first child.
#[inline]
fn sample_lights(
    scene: &Scene,
    vertex: &Vertex,
    layers: &LayeredBsdf,
    receiver: &Receiver,
    cell: Cell,
    bsdf_rate: f32,
    out: &mut impl Sink,
) -> f32 {
    let light_bits = light_sample_bits(scene, scene.wave.bounce);
    let teaching = scene.wave.pilot_pixels != 0;
    let batch_bits = if teaching { 0 } else { light_bits.min(TICKET_BITS) };
    let sequence = vertex.random.sobol(CAMERA_DIMENSIONS + scene.wave.bounce * PAIRS_PER_BOUNCE + LIGHT_PAIR);
    let start =
        Ticket { value: 0, entropy: 0, link: scene.job.light_root, correction: cell.correction, probability: 1.0 };
    let mut tickets = [start; MAX_TICKETS];
    let mut second_coordinates = [0_u32; MAX_TICKETS];
    let mut first_child_probability = 0.0_f32;
    for batch in 0..1_u32 << (light_bits - batch_bits) {
        for index in 0..1_u32 << batch_bits {
            let point = sequence.stratum(batch << batch_bits | index, light_bits);
            tickets[index as usize] =
                Ticket { value: point[0], entropy: mix_bits(point[0] ^ point[1].rotate_left(16)), ..start };
            second_coordinates[index as usize] = point[1];
        }
        let descent = descend(scene, receiver, &mut tickets, 1 << batch_bits);
        first_child_probability = descent.first_child_probability;
        for index in 0..1_u32 << batch_bits {
            let ticket = tickets[index as usize];
            let point = unit_point(ticket.value, second_coordinates[index as usize]);
            let sample = scene.pieces.at(ticket.link & !PIECE_LINK).sample(scene, vertex.surface, point);
            let reflected = reflect_light(scene, vertex.surface, layers, sample);
            let probability = max(ticket.probability, TINY);
            if teaching {
                let lesson = Lesson {
                    cell: cell.key,
                    turns: descent.turns,
                    estimate: reflected.value.length() / probability,
                    bsdf_share: power_heuristic(reflected.bsdf_density, 2.0 * probability * sample.density),
                    trail: descent.trail,
                    continues: (scene.wave.bounce + 1 < scene.job.depth) as u32,
                    padding: 0,
                };
                out.teach(shadow_ray(vertex, sample, reflected.value).ray, lesson);
            } else {
                let rate = (1_u32 << light_bits) as f32 * probability;
                let weight = power_heuristic(rate * sample.density, bsdf_rate * reflected.bsdf_density);
                connect_light(vertex, sample, reflected.value * (weight / rate), out);
            }
        }
    }
    first_child_probability
}

/// The chance of each BSDF sample. It does not depend on the direction, so MIS can allow for it.
#[inline]
fn survival_chance(scene: &Scene, vertex: &Vertex, layers: &LayeredBsdf, cell: Cell) -> f32 {
    let bsdf = vertex.surface.bsdf;
    let last = scene.wave.bounce + 1 == scene.job.depth;
    if last && scene.wave.pilot_pixels != 0 {
        return 0.0;
    }
    let mut chance = 1.0_f32;
    if scene.wave.bounce != 0 {
        let albedo =
            if layers.applies(scene) { layers.roulette_albedo() } else { bsdf.diffuse + bsdf.specular_albedo() };
        let share = (vertex.throughput * albedo).max_component() * (1_u32 << scene.wave.branch_bits) as f32;
        chance = min(SURVIVAL * share, 1.0);
    }
    let has_mirror = bsdf.specular_chance > 0.0 && !bsdf.is_glossy();
    let essential = if layers.applies(scene) { layers.needs_bsdf_samples() } else { has_mirror };
    if last && !essential { chance * cell.last_ray_rate } else { chance }
}

/// The solid-angle density of all the light samples of `vertex`, at the point that its BSDF ray has found.
pub fn adaptive_density(scene: &Scene, vertex: &Vertex, found: EmitterHit) -> f32 {
    let place = scene.piece_grids.at(found.emitter).locate(found.hit.triangle, found.hit.barycentric);
    let route = scene.routes.at(place.route);
    if route.is_dark() {
        return 0.0;
    }
    let steady = steady_surface(scene, vertex);
    let cell = find_cell(scene, cell_key(scene, steady));
    let receiver = Receiver::new(steady);
    let light_rate = (1_u32 << light_sample_bits(scene, vertex.bounce)) as f32;
    light_rate
        * route_probability(scene, &receiver, cell.correction, route)
        * place.concentration
        * found.area_sampling_density
}
