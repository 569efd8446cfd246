//! Samplers 1 to 3: a uniform draw among the punctual lights, the emissive instances and the environment. A draw
//! that lands on any instance hands over to the sampler's own choice among all emissive triangles.

use crate::builtin::mul_high;
use crate::layered::LayeredBsdf;
use crate::light::emitter::EmitterHit;
use crate::light::power::pick_by_power;
use crate::light::resampled::{connect_resampled, resampled_density};
use crate::light::sample::{LightSample, connect_light, power_heuristic, reflect_light};
use crate::path::{Continuation, Sink, Vertex, continue_path, roulette_survival};
use crate::random::{CAMERA_DIMENSIONS, unit_float, unit_point};
use crate::scene::{Scene, UNIFORM_AREA};

/// The dimensions that a bounce owns in sampler version 1.
pub const UNIFORM_AREA_STRIDE: u32 = 8;
/// The dimensions that a bounce owns in sampler versions 2 and 3.
pub const RESAMPLED_STRIDE: u32 = 128;

/// The random words of the four slots from `slot` on, a multiple of four, at `vertex`.
///
/// Slot 0 picks the category, 1 and 2 the point on a light, 3 to 5 the BSDF sample, 6 plays roulette, and 7 picks
/// the triangle in version 1. [`crate::light::resampled`] names the later ones.
#[inline]
pub fn bounce_slots(scene: &Scene, vertex: &Vertex, slot: u32) -> [u32; 4] {
    let stride = if scene.features.sampler == UNIFORM_AREA { UNIFORM_AREA_STRIDE } else { RESAMPLED_STRIDE };
    vertex.random.block(CAMERA_DIMENSIONS + vertex.bounce * stride + slot)
}

#[inline]
fn category_count(scene: &Scene) -> u32 {
    scene.job.light_count + scene.job.emissive_instance_count + !scene.job.environment.is_zero() as u32
}

/// The probability that the draw lands on an emissive instance.
#[inline]
pub fn emissive_probability(scene: &Scene) -> f32 {
    scene.job.emissive_instance_count as f32 / category_count(scene).max(1) as f32
}

/// Samples one light and one BSDF direction at `vertex`.
pub fn scatter_by_category(scene: &Scene, vertex: &Vertex, layers: &LayeredBsdf, out: &mut impl Sink) {
    let first = bounce_slots(scene, vertex, 0);
    let second = bounce_slots(scene, vertex, 4);
    let count = category_count(scene);
    let category = mul_high(first[0], count);
    let point = unit_point(first[1], first[2]);
    let mut probability = 1.0 / count.max(1) as f32;
    let environment_probability = probability;
    let mut sample = LightSample::dark();
    if category < scene.job.light_count {
        sample = scene.lights.at(category).sample(scene, vertex.surface.origin);
    } else if category < scene.job.light_count + scene.job.emissive_instance_count {
        if scene.features.sampler == UNIFORM_AREA {
            let emitter = scene.emitters.at(pick_by_power(scene, second[3]));
            probability = emissive_probability(scene) * emitter.probability;
            sample = emitter.sample_area(scene, vertex.surface.origin, point);
        } else {
            connect_resampled(scene, vertex, layers, point, out);
        }
    } else if category < count {
        sample = LightSample::environment(scene, vertex.surface, point);
    }
    let reflected = reflect_light(scene, vertex.surface, layers, sample);
    let weight = power_heuristic(probability * sample.density, reflected.bsdf_density);
    connect_light(vertex, sample, reflected.value * (weight / probability), out);

    let choice = unit_float(first[3]);
    let direction = unit_point(second[0], second[1]);
    let sampled = if layers.applies(scene) {
        layers.sample(choice, direction)
    } else {
        vertex.surface.bsdf.sample(choice, direction)
    };
    if let Some(bounced) = sampled {
        let gain = if layers.applies(scene) { layers.roulette_gain(bounced.incoming) } else { 1.0 };
        let playing = vertex.bounce >= scene.job.roulette_start;
        let survival = if playing { roulette_survival(vertex.throughput * bounced.weight * gain) } else { 1.0 };
        if unit_float(second[2]) < survival {
            let continuation =
                Continuation { branch: 0, rate: survival, mis_rate: 1.0, environment_rate: environment_probability };
            continue_path(scene, vertex, layers, bounced, continuation, out);
        }
    }
}

/// The solid-angle density, for MIS, with which `vertex` samples the point that its BSDF ray has found.
pub fn category_density(scene: &Scene, vertex: &Vertex, found: EmitterHit) -> f32 {
    if scene.features.sampler != UNIFORM_AREA {
        return resampled_density(scene, vertex, found);
    }
    emissive_probability(scene) * scene.emitters.at(found.emitter).probability * found.area_sampling_density
}
