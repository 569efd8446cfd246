//! Choosing and sampling lights.
//!
//! For graphs, [`Scene::power_cdf`] goes on after the emitters' sums: the inclusive sums of the lights' weights, with
//! all meshes as one, then the end of each mesh's run of emitters.

use crate::builtin::mul_high;
use crate::graph::Shading;
use crate::light::cluster::Receiver;
use crate::light::emitter::Emitter;
use crate::light::power::first_above;
use crate::light::sample::LightSample;
use crate::light::tree::bounded_weight;
use crate::scene::Scene;
use crate::vector::Vec2;

/// The most groups of emissive triangles.
pub const MAX_EMITTER_GROUPS: usize = 256;

/// The scene's lights are numbered: first the punctual ones, then the emissive meshes, then any environment.
#[derive(Clone, Copy, Debug)]
pub struct LightCounts {
    /// Point, spot and sun lights.
    pub punctual: u32,
    /// Instances of emissive meshes.
    pub meshes: u32,
    /// 1 if the environment is not black, else 0.
    pub environment: u32,
    /// All of them.
    pub total: u32,
}

/// How many lights there are.
#[inline]
pub fn light_counts(scene: &Scene) -> LightCounts {
    let punctual = scene.job.light_count;
    let meshes = scene.job.emissive_instance_count;
    let environment = !scene.job.environment.is_zero() as u32;
    LightCounts { punctual, meshes, environment, total: punctual + meshes + environment }
}

/// The light that a uniform `ticket` picks by its power. There must be one. The first mesh stands for all of them,
/// among whose triangles `pick_by_power` goes on.
#[inline]
pub fn pick_light_by_power(scene: &Scene, ticket: u32) -> u32 {
    let counts = light_counts(scene);
    let last = first_mesh_end(scene) - 1;
    let first = scene.job.emitter_count;
    let entry = first_above(scene, first, last, mul_high(ticket, scene.power_cdf.at(last))) - first;
    if entry > counts.punctual { counts.total - 1 } else { entry }
}

/// The chance that `pick_light_by_power` picks `light`, or for a mesh any mesh.
#[inline]
pub fn light_power_probability(scene: &Scene, light: u32) -> f32 {
    let counts = light_counts(scene);
    let last = first_mesh_end(scene) - 1;
    let first = scene.job.emitter_count;
    let entry = if light < counts.punctual + counts.meshes { first + light.min(counts.punctual) } else { last };
    (scene.power_cdf.at(entry) - sum_before(scene, first, entry)) as f32 / scene.power_cdf.at(last) as f32
}

#[inline]
fn sum_before(scene: &Scene, first: u32, index: u32) -> u32 {
    if index == first { 0 } else { scene.power_cdf.at(index - 1) }
}

/// The punctual light with this index.
#[inline]
pub fn sample_punctual(scene: &Scene, shading: &Shading, index: u32) -> LightSample {
    scene.lights.at(index).sample(scene, shading.position())
}

/// The environment: a map by its brightness, and a constant one by the cosine.
#[inline]
pub fn sample_environment(scene: &Scene, shading: &Shading, point: Vec2) -> LightSample {
    LightSample::environment(scene, shading.vertex.surface, point)
}

/// The emissive triangle with this index.
#[inline]
pub fn emitter_at(scene: &Scene, index: u32) -> Emitter {
    scene.emitters.at(index)
}

/// The number of emissive triangles.
#[inline]
pub fn emitter_count(scene: &Scene) -> u32 {
    scene.job.emitter_count
}

/// The point of `emitter` with these barycentrics, as if it had been chosen by area.
#[inline]
pub fn sample_emitter(scene: &Scene, shading: &Shading, emitter: Emitter, barycentric: Vec2) -> LightSample {
    emitter.sample_at(scene, shading.position(), barycentric, 1.0)
}

/// Emissive triangles with consecutive indices.
#[derive(Clone, Copy, Debug)]
pub struct EmitterRun {
    /// The first.
    pub first: u32,
    /// The last.
    pub last: u32,
}

impl EmitterRun {
    /// The triangle that a uniform `ticket` picks by its power. Within a mesh, that is by area.
    #[inline]
    pub fn pick(self, scene: &Scene, ticket: u32) -> u32 {
        let below = sum_before(scene, 0, self.first);
        first_above(scene, self.first, self.last, below + mul_high(ticket, scene.power_cdf.at(self.last) - below))
    }

    /// The chance that `emitter_run_pick` picks the triangle with this index.
    #[inline]
    pub fn probability(self, scene: &Scene, emitter: u32) -> f32 {
        let units = scene.power_cdf.at(emitter) - sum_before(scene, 0, emitter);
        units as f32 / (scene.power_cdf.at(self.last) - sum_before(scene, 0, self.first)) as f32
    }
}

#[inline]
fn first_mesh_end(scene: &Scene) -> u32 {
    let counts = light_counts(scene);
    scene.job.emitter_count + counts.punctual + counts.meshes.min(1) + counts.environment
}

/// The triangles of a mesh, which is counted among the meshes alone.
#[inline]
pub fn mesh_emitters(scene: &Scene, mesh: u32) -> EmitterRun {
    let ends = first_mesh_end(scene);
    EmitterRun { first: sum_before(scene, ends, ends + mesh), last: scene.power_cdf.at(ends + mesh) - 1 }
}

/// The mesh of the emissive triangle with this index.
#[inline]
pub fn emitter_mesh(scene: &Scene, emitter: u32) -> u32 {
    let ends = first_mesh_end(scene);
    first_above(scene, ends, ends + scene.job.emissive_instance_count - 1, emitter) - ends
}

/// The number of groups: equal runs of emissive triangles, at most `MAX_EMITTER_GROUPS` of them.
#[inline]
pub fn emitter_group_count(scene: &Scene) -> u32 {
    (scene.job.emitter_count + (1_u32 << scene.job.emitter_group_bits) - 1) >> scene.job.emitter_group_bits
}

/// The triangles of a group.
#[inline]
pub fn group_emitters(scene: &Scene, group: u32) -> EmitterRun {
    let end = (group + 1) << scene.job.emitter_group_bits;
    EmitterRun { first: group << scene.job.emitter_group_bits, last: end.min(scene.job.emitter_count) - 1 }
}

/// The group of the emissive triangle with this index.
#[inline]
pub fn emitter_group(scene: &Scene, emitter: u32) -> u32 {
    emitter >> scene.job.emitter_group_bits
}

/// A positive estimate of the light that a group sends to the viewer by way of `shading`, if nothing is in the way.
#[inline]
pub fn group_importance(scene: &Scene, shading: &Shading, group: u32) -> f32 {
    let receiver = Receiver::new(shading.vertex.surface);
    bounded_weight(receiver.importance(scene.clusters.at(group), receiver.specular > 0.0))
}
