//! `tiled-vbuffer-nee`: each tile of the picture picks emitters by a distribution of its own.

use crate::builtin::{max, min};
use crate::graph::{
    MAX_EMITTER_GROUPS, POWER_HEURISTIC, Ports, bounce_to_light, draw, emitter_at, emitter_group, emitter_group_count,
    group_emitters, group_importance, light_estimate, light_seen, other_light_probability, other_lights, pixel_at,
    pixel_position, sample_emitter, scatters, shading_at,
};
use crate::random::{Random, unit_float};
use crate::scene::{NONE, Scene};
use crate::vector::vec2;
use crate::warp::uniform_triangle;

/// The pixels along a tile's side.
const TILE_SIDE: f32 = 16.0;
/// Probabilities are whole numbers of parts of this, so that a 24-bit ticket meets them exactly.
const TILE_PARTS: f32 = 1_048_576.0;
/// Picks the group of triangles.
const GROUP_DIMENSION: u32 = 12;

/// Writes a tile's CDF over the groups of emissive triangles, from how a few of its pixels weigh them.
pub fn tiled_weigh(scene: &Scene, random: Random, ports: &mut impl Ports) {
    let groups = emitter_group_count(scene);
    let probes = scene.job.graph.tile_probes;
    let mut weights = [0.0_f32; MAX_EMITTER_GROUPS];
    let mut total = 0.0_f32;
    for row in 0..probes {
        for column in 0..probes {
            let offset = vec2(column as f32 + 0.5, row as f32 + 0.5) * (TILE_SIDE / probes as f32);
            let found = ports.load_hits_at(pixel_at(scene, pixel_position(scene, random.pixel) + offset));
            if scatters(scene, found) {
                let shading = shading_at(scene, found, random, false);
                for group in 0..groups {
                    let weight = group_importance(scene, &shading, group);
                    weights[group as usize] += weight;
                    total += weight;
                }
            }
        }
    }

    let least = if total > 0.0 { scene.job.graph.tile_floor * total / groups as f32 } else { 1.0 };
    let mut sum = 0.0_f32;
    for group in 0..groups {
        sum += max(weights[group as usize], least);
        weights[group as usize] = sum;
    }
    for group in 0..groups {
        let share = if group + 1 == groups { 1.0 } else { min(weights[group as usize] / sum, 1.0) };
        let parts = (share * (TILE_PARTS - groups as f32)).floor() + (group + 1) as f32;
        ports.store_sums(group, parts / TILE_PARTS);
    }
}

/// Samples an emitter by the tile's CDF, one other light and the BSDF, under the power heuristic.
pub fn tiled_shade(scene: &Scene, random: Random, ports: &mut impl Ports) {
    let found = ports.load_hits();
    let mut color = light_seen(scene, found);
    if scatters(scene, found) {
        let shading = shading_at(scene, found, random, false);
        let draws = draw(random);
        color = color + other_lights(scene, &shading, draws, ports);
        if emitter_group_count(scene) != 0 {
            let group = pick_group(scene, unit_float(random.words(GROUP_DIMENSION)[0]), ports);
            let emitter = group_emitters(scene, group).pick(scene, draws.part_ticket);
            let point = uniform_triangle(draws.emitter_point);
            let light = sample_emitter(scene, &shading, emitter_at(scene, emitter), point);
            let probability = tile_probability(scene, emitter, ports);
            color = color + light_estimate(scene, &shading, light, probability, POWER_HEURISTIC, ports);
        }
        if let Some(arriving) = bounce_to_light(scene, &shading, draws, false, ports) {
            let emitter = arriving.light.emitter;
            let rate =
                if emitter == NONE { other_light_probability(scene) } else { tile_probability(scene, emitter, ports) };
            color = color + arriving.weighted(POWER_HEURISTIC, rate);
        }
    }
    ports.store_color(color);
}

fn pick_group(scene: &Scene, ticket: f32, ports: &mut impl Ports) -> u32 {
    let mut first = 0_u32;
    let mut last = emitter_group_count(scene) - 1;
    while first < last {
        let middle = (first + last) / 2;
        if ticket < ports.load_sums(middle) {
            last = middle;
        } else {
            first = middle + 1;
        }
    }
    first
}

/// The chance that this tile picks the emissive triangle with this index.
fn tile_probability(scene: &Scene, emitter: u32, ports: &mut impl Ports) -> f32 {
    let group = emitter_group(scene, emitter);
    let below = if group == 0 { 0.0 } else { ports.load_sums(group - 1) };
    (ports.load_sums(group) - below) * group_emitters(scene, group).probability(scene, emitter)
}
