//! What the passes of a render graph pick lights from.

use std::f64::consts::PI;
use std::ops::Range;

use glam::Vec3;
use lampion_kernel::builtin::Buffer;
use lampion_kernel::graph::MAX_EMITTER_GROUPS;
use lampion_kernel::light::cluster::Cluster;
use lampion_kernel::light::emitter::Emitter;
use lampion_kernel::light::punctual::PunctualLight;
use lampion_kernel::scene::{Job, Scene};
use rayon::prelude::*;

use super::moments::Moments;
use super::power::{PowerTable, quantized_sums};
use crate::prepare::{Prepared, from_kernel, to_kernel};

/// The power table, with the lights' own weights, the meshes' triangles and the groups of triangles.
#[derive(Debug)]
pub struct GraphTables {
    power: PowerTable,
    groups: Vec<Cluster>,
    group_bits: u32,
}

impl GraphTables {
    /// The tables of a scene whose environment has this mean radiance.
    pub fn new(scene: &Prepared, environment: Vec3) -> Self {
        let mut power = PowerTable::new(scene);
        let emitters = &power.emitters;
        let mut meshes: Vec<Range<u32>> = (scene.geometry.emissive_placements.iter())
            .map(|placement| {
                let first = scene.geometry.instances[placement.instance].first_emitter;
                first + placement.emitters.start..first + placement.emitters.end
            })
            .collect();
        meshes.sort_by_key(|mesh| mesh.start);

        // Distant lights count what falls on the scene's bounding sphere.
        let disk = scene.bounds().map_or(0.0, |bounds| 0.25 * PI * f64::from(bounds.size().length()).powi(2));
        let all_meshes = (!meshes.is_empty()).then(|| emitters.iter().map(flux).sum());
        let sky = (environment != Vec3::ZERO).then(|| 4.0 * PI * disk * f64::from(to_kernel(environment).luminance()));
        let punctual = scene.lights.iter().map(|light| punctual_power(light, disk));
        let powers: Vec<f64> = punctual.chain(all_meshes).chain(sky).collect();

        let group_bits = emitters.len().div_ceil(MAX_EMITTER_GROUPS).next_power_of_two().ilog2();
        let group = |run: &[Emitter]| Moments::merge(&run.iter().map(moments).collect::<Vec<_>>()).cluster();
        let groups = emitters.par_chunks(1 << group_bits).map(group).collect();
        power.sums.extend(quantized_sums(&powers).into_iter().chain(meshes.iter().map(|mesh| mesh.end)));
        Self { power, groups, group_bits }
    }

    /// Tells `job` of its sizes.
    pub fn describe(&self, job: &mut Job) {
        job.power_total = self.power.total();
        job.emitter_count = self.power.emitters.len() as u32;
        job.emitter_group_bits = self.group_bits;
    }

    /// Lends its buffers to the kernel.
    pub fn lend<'a>(&'a self, scene: &mut Scene<'a>) {
        self.power.lend(scene);
        scene.clusters = Buffer(&self.groups);
    }
}

fn area_normal(emitter: &Emitter) -> Vec3 {
    from_kernel(emitter.first_edge).cross(from_kernel(emitter.second_edge)) * (0.5 * emitter.glow.handedness())
}

fn flux(emitter: &Emitter) -> f64 {
    let sides = if emitter.glow.two_sided() { 2.0 } else { 1.0 };
    PI * sides * area_normal(emitter).as_dvec3().length() * f64::from(emitter.glow.radiance.luminance())
}

fn punctual_power(light: &PunctualLight, disk: f64) -> f64 {
    let middle_cosine = if light.cone_scale > 0.0 { (0.5 - light.cone_offset) / light.cone_scale } else { -1.0 };
    let spread = if light.is_sun != 0 { disk } else { 2.0 * PI * f64::from(1.0 - middle_cosine).max(1e-4) };
    spread * f64::from(light.intensity.luminance())
}

fn moments(emitter: &Emitter) -> Moments {
    let [first, second] = [emitter.first_edge, emitter.second_edge].map(from_kernel);
    let centre = from_kernel(emitter.corner) + (first + second) / 3.0;
    // The parallelogram with the triangle's covariance.
    let sides = [(first + second) / 6.0_f32.sqrt(), (first - second) / 2.0_f32.sqrt()];
    let (normal, area) = area_normal(emitter).normalize_and_length();
    Moments::patch(centre, sides, [normal; 2], area * emitter.glow.radiance.luminance(), emitter.glow.two_sided())
}
