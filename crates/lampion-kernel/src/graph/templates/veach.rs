//! `veach-guibas-mis`: one light sample and one BSDF sample (Veach and Guibas 1995, "Optimally Combining Sampling
//! Techniques for Monte Carlo Rendering").

use crate::builtin::mul_high;
use crate::graph::{
    BSDF_ALONE, LIGHT_ALONE, Ports, RayHit, bounce_to_light, draw, emitter_at, emitter_mesh, light_counts,
    light_estimate, light_power_probability, light_seen, mesh_emitters, pick_light_by_power, punctual_light_through,
    punctual_or_environment, sample_emitter, scatters, shading_at,
};
use crate::light::power::pick_by_power;
use crate::random::Random;
use crate::scene::{NONE, Scene};
use crate::vector::Rgb;
use crate::warp::uniform_triangle;

/// The selector that picks lights by their power; the other picks them uniformly.
const MESH_POWER_SELECTOR: u32 = 1;

/// Light and BSDF samples together.
pub fn veach_shade(scene: &Scene, random: Random, ports: &mut impl Ports) {
    let found = ports.load_hits();
    let color =
        light_seen(scene, found) + veach_direct_light(scene, found, random, scene.job.graph.mis_heuristic, ports);
    ports.store_color(color);
}

/// Light samples alone, but for mirrors and glass.
pub fn veach_shade_light(scene: &Scene, random: Random, ports: &mut impl Ports) {
    let found = ports.load_hits();
    let color = light_seen(scene, found) + veach_direct_light(scene, found, random, LIGHT_ALONE, ports);
    ports.store_color(color);
}

/// BSDF samples alone, but for punctual lights.
pub fn veach_shade_bsdf(scene: &Scene, random: Random, ports: &mut impl Ports) {
    let found = ports.load_hits();
    let color = light_seen(scene, found) + veach_direct_light(scene, found, random, BSDF_ALONE, ports);
    ports.store_color(color);
}

/// Picks a light, and in a mesh a point by area (Veach and Guibas 1995).
fn veach_direct_light(scene: &Scene, found: RayHit, random: Random, weighting: u32, ports: &mut impl Ports) -> Rgb {
    let counts = light_counts(scene);
    if counts.total == 0 || !scatters(scene, found) {
        return Rgb::ZERO;
    }
    let shading = shading_at(scene, found, random, false);
    let draws = draw(random);
    let light = select_light(scene, draws.light_ticket);
    let mut probability = selection_probability(scene, light);
    let sample = if light >= counts.punctual && light < counts.punctual + counts.meshes {
        let mesh = light - counts.punctual;
        let emitter = select_triangle(scene, mesh, draws.part_ticket);
        probability *= triangle_probability(scene, mesh, emitter);
        sample_emitter(scene, &shading, emitter_at(scene, emitter), uniform_triangle(draws.light_point))
    } else {
        punctual_or_environment(scene, &shading, light, draws.light_point)
    };
    let mut color = light_estimate(scene, &shading, sample, probability, weighting, ports)
        + punctual_light_through(scene, &shading, ports);

    let bounced = bounce_to_light(scene, &shading, draws, weighting == LIGHT_ALONE, ports);
    if let Some(arriving) = bounced {
        let emitter = arriving.light.emitter;
        let rate = if emitter == NONE {
            selection_probability(scene, counts.total - 1)
        } else {
            let mesh =
                if scene.job.graph.light_selector == MESH_POWER_SELECTOR { 0 } else { emitter_mesh(scene, emitter) };
            selection_probability(scene, counts.punctual + mesh) * triangle_probability(scene, mesh, emitter)
        };
        color = color + arriving.weighted(weighting, rate);
    }
    color
}

#[inline]
fn select_light(scene: &Scene, ticket: u32) -> u32 {
    if scene.job.graph.light_selector == MESH_POWER_SELECTOR {
        return pick_light_by_power(scene, ticket);
    }
    mul_high(ticket, light_counts(scene).total)
}

#[inline]
fn selection_probability(scene: &Scene, light: u32) -> f32 {
    if scene.job.graph.light_selector == MESH_POWER_SELECTOR {
        return light_power_probability(scene, light);
    }
    1.0 / light_counts(scene).total as f32
}

/// A mesh by power and then a triangle by area is the same as a triangle by power, which takes one search.
#[inline]
fn select_triangle(scene: &Scene, mesh: u32, ticket: u32) -> u32 {
    if scene.job.graph.light_selector == MESH_POWER_SELECTOR {
        return pick_by_power(scene, ticket);
    }
    mesh_emitters(scene, mesh).pick(scene, ticket)
}

#[inline]
fn triangle_probability(scene: &Scene, mesh: u32, emitter: u32) -> f32 {
    if scene.job.graph.light_selector == MESH_POWER_SELECTOR {
        return emitter_at(scene, emitter).probability;
    }
    mesh_emitters(scene, mesh).probability(scene, emitter)
}
