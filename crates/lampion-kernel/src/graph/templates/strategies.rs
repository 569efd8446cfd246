//! What the templates share: their random dimensions, and how light and BSDF samples are weighted.

use crate::bsdf::DELTA_DENSITY;
use crate::builtin::{max, mul_high};
use crate::graph::{
    FoundLight, Ports, Shading, find_surface, if_visible, light_counts, light_found, punctual_light_through,
    sample_environment, sample_punctual,
};
use crate::light::sample::{LightSample, power_heuristic};
use crate::math::TINY;
use crate::random::{Random, unit_float, unit_point};
use crate::scene::Scene;
use crate::vector::{Rgb, Vec2};

/// A way to weight a light sample against a BSDF sample (Veach and Guibas 1995): in proportion to their densities.
pub const BALANCE_HEURISTIC: u32 = 0;
/// In proportion to their squared densities.
pub const POWER_HEURISTIC: u32 = 1;
/// By the balance heuristic, but without a sample whose density is under a tenth of the other's.
pub const CUTOFF_HEURISTIC: u32 = 2;
/// All to the greater density.
pub const MAXIMUM_HEURISTIC: u32 = 3;
/// All to light samples, wherever they reach.
pub const LIGHT_ALONE: u32 = 4;
/// All to BSDF samples, wherever they reach.
pub const BSDF_ALONE: u32 = 5;

/// The weight of a light sample, given both solid-angle densities in its direction. The BSDF's takes the rest.
#[inline]
pub fn light_weight(weighting: u32, light_density: f32, bsdf_density: f32) -> f32 {
    if bsdf_density == 0.0 {
        return 1.0;
    }
    if light_density == 0.0 || bsdf_density >= DELTA_DENSITY {
        return 0.0;
    }
    let light_wins = (light_density >= bsdf_density) as u32 as f32;
    let balance = 1.0 / (1.0 + bsdf_density / max(light_density, TINY));
    match weighting {
        BALANCE_HEURISTIC => balance,
        POWER_HEURISTIC => power_heuristic(light_density, bsdf_density),
        CUTOFF_HEURISTIC if light_density < 0.1 * bsdf_density || bsdf_density < 0.1 * light_density => light_wins,
        CUTOFF_HEURISTIC => balance,
        MAXIMUM_HEURISTIC => light_wins,
        LIGHT_ALONE => 1.0,
        _ => 0.0,
    }
}

/// The random numbers in dimensions 2 to 10.
#[derive(Clone, Copy, Debug)]
pub struct Draws {
    /// 2: picks a light.
    pub light_ticket: u32,
    /// 3: picks a part of it.
    pub part_ticket: u32,
    /// 4 and 5: a point on it.
    pub light_point: Vec2,
    /// 6: picks a lobe of the BSDF.
    pub lobe_choice: f32,
    /// 7 and 8: a direction in that lobe.
    pub bsdf_point: Vec2,
    /// 9 and 10: a point on an emitter that was picked in another way.
    pub emitter_point: Vec2,
}

/// The draws of a sample.
#[inline]
pub fn draw(random: Random) -> Draws {
    let first = random.words(0);
    let second = random.words(4);
    let third = random.words(8);
    Draws {
        light_ticket: first[2],
        part_ticket: first[3],
        light_point: unit_point(second[0], second[1]),
        lobe_choice: unit_float(second[2]),
        bsdf_point: unit_point(second[3], third[0]),
        emitter_point: unit_point(third[1], third[2]),
    }
}

/// The weighted estimate of a light that was chosen with this `probability`.
#[inline]
pub fn light_estimate(
    scene: &Scene,
    shading: &Shading,
    light: LightSample,
    probability: f32,
    weighting: u32,
    ports: &mut impl Ports,
) -> Rgb {
    let reflected = shading.reflect(scene, light);
    let weight = light_weight(weighting, probability * light.density, reflected.bsdf_density);
    if_visible(shading, light, reflected.value * (weight / probability), ports)
}

/// The punctual light with this index or, if there is none such, the environment.
#[inline]
pub fn punctual_or_environment(scene: &Scene, shading: &Shading, index: u32, point: Vec2) -> LightSample {
    if index < light_counts(scene).punctual {
        sample_punctual(scene, shading, index)
    } else {
        sample_environment(scene, shading, point)
    }
}

/// The chance that `other_lights` picks each of its lights.
#[inline]
pub fn other_light_probability(scene: &Scene) -> f32 {
    1.0 / (light_counts(scene).punctual + light_counts(scene).environment).max(1) as f32
}

/// Samples one of the punctual lights and the environment, under the power heuristic.
pub fn other_lights(scene: &Scene, shading: &Shading, draws: Draws, ports: &mut impl Ports) -> Rgb {
    let count = light_counts(scene).punctual + light_counts(scene).environment;
    if count == 0 {
        return Rgb::ZERO;
    }
    let light = punctual_or_environment(scene, shading, mul_high(draws.light_ticket, count), draws.light_point);
    light_estimate(scene, shading, light, other_light_probability(scene), POWER_HEURISTIC, ports)
        + punctual_light_through(scene, shading, ports)
}

/// Light that a BSDF sample has found.
#[derive(Clone, Copy, Debug)]
pub struct BouncedLight {
    /// Where it comes from.
    pub light: FoundLight,
    /// The estimate, before any weighting.
    pub value: Rgb,
    /// The BSDF sample's density.
    pub density: f32,
}

impl BouncedLight {
    /// The weighted estimate, if light samples choose its light at this `rate`.
    #[inline]
    pub fn weighted(self, weighting: u32, rate: f32) -> Rgb {
        self.value * (1.0 - light_weight(weighting, rate * self.light.density, self.density))
    }
}

/// Follows a BSDF sample to a light. If `only_beyond_lights`, it follows only one that no light sample could take.
pub fn bounce_to_light(
    scene: &Scene,
    shading: &Shading,
    draws: Draws,
    only_beyond_lights: bool,
    ports: &mut impl Ports,
) -> Option<BouncedLight> {
    let bounce = shading.sample(scene, draws.lobe_choice, draws.bsdf_point)?;
    if only_beyond_lights && bounce.density < DELTA_DENSITY {
        return None;
    }
    let light = light_found(scene, shading, find_surface(bounce.ray, ports));
    let value = light.radiance * bounce.weight;
    if value.is_zero() { None } else { Some(BouncedLight { light, value, density: bounce.density }) }
}
