//! Sampler versions 2 and 3 at one shading point.

use std::f64::consts::PI;

use glam::Vec3;
use lampion_kernel::builtin::Buffer;
use lampion_kernel::geometry::Ray;
use lampion_kernel::light::emitter::EmitterHit;
use lampion_kernel::light::power::pick_by_power;
use lampion_kernel::light::resampled::{capped_share, resampled_density};
use lampion_kernel::light::resampled_target::TwoLobes;
use lampion_kernel::light::sample::{power_heuristic, reflect_light};
use lampion_kernel::math::HUGE;
use lampion_kernel::path::{ShadowRay, Vertex, scatter};
use lampion_kernel::random::unit_float;
use lampion_kernel::scene::{FORM_FACTOR, PROJECTED_SOLID_ANGLE, Scene, UNIFORM_AREA};
use lampion_kernel::traversal::trace;
use lampion_kernel::vector::{Rgb, vec2};
use lampion_scene::{AlphaMode, Material};

use crate::shapes::lambert;
use crate::stage::{Lamp, Queues, Stage, direct_light, floor_arrival};
use crate::statistics::Mean;

const RESAMPLED: [u32; 2] = [PROJECTED_SOLID_ANGLE, FORM_FACTOR];
const SAMPLES: u32 = 10_000;

fn white() -> Material {
    Material::lambert(Vec3::ONE)
}

fn plastic() -> Material {
    Material::dielectric(Vec3::splat(0.2), 0.3)
}

/// Lamps that hide none of each other: a highlight, one overhead, a tiny one, and one that the horizon cuts.
fn mixed_lamps() -> Vec<Lamp> {
    let upright = Lamp { u: 0.5 * Vec3::Z, v: 0.5 * Vec3::Y, ..Lamp::overhead(3.0, [1.0, 0.0, 0.2], 0.0) };
    let tiny = Lamp::overhead(1e6, [0.0, 2.0, 1.0], 1e-3);
    vec![Lamp::overhead(1.0, [-0.8, 0.0, 1.0], 0.3), Lamp::overhead(0.5, [0.1, 0.1, 1.0], 0.4), tiny, upright]
}

fn estimate(stage: &Stage, sampler: u32, samples: u32) -> Mean {
    let mut indices = 0..;
    Mean::of(samples, |_| stage.with(sampler, indices.next().unwrap(), direct_light).x)
}

/// The radiance that a white Lambert floor reflects from lamps that all face it.
fn closed_form(lamps: &[Lamp]) -> Mean {
    let irradiance = |lamp: &Lamp| {
        let corners = [-lamp.u - lamp.v, lamp.u - lamp.v, lamp.u + lamp.v, lamp.v - lamp.u];
        f64::from(lamp.material.emission.x) * lambert(&corners.map(|corner| corner.as_dvec3() + lamp.centre.as_dvec3()))
    };
    Mean::exactly(lamps.iter().map(irradiance).sum::<f64>() / PI)
}

fn assert_unbiased(stage: &Stage, expected: Mean) {
    for sampler in RESAMPLED {
        let mean = estimate(stage, sampler, SAMPLES);
        assert!(mean.agrees_with(expected), "sampler {sampler}: {mean:?}, not {expected:?}");
    }
}

fn shadow_rays(scene: &Scene) -> Vec<ShadowRay> {
    let mut queues = Queues::default();
    scatter(scene, floor_arrival(scene), &mut Default::default(), &mut queues);
    queues.shadow_rays
}

#[test]
fn a_lambert_floor_matches_the_closed_form() {
    assert_unbiased(&Stage::new(white(), &mixed_lamps()), closed_form(&mixed_lamps()));
}

#[test]
fn glossy_floors_match_area_sampling() {
    for floor in [plastic(), Material::metal(Vec3::ONE, 0.5), Material::metal(Vec3::ONE, 0.03)] {
        let stage = Stage::new(floor, &mixed_lamps());
        assert_unbiased(&stage, estimate(&stage, UNIFORM_AREA, 10 * SAMPLES));
    }
}

#[test]
fn sidedness_alpha_and_range_apply_at_the_sampled_point() {
    let mut lamps: Vec<_> = mixed_lamps().into_iter().map(Lamp::turned_over).collect();
    lamps[1].material.double_sided = true;
    assert_unbiased(&Stage::new(white(), &lamps), closed_form(&lamps[1..2]));

    let mut masked = mixed_lamps();
    masked[0].material.alpha_mode = AlphaMode::Mask(0.5);
    masked[0].material.base_color.w = 0.0;
    assert_unbiased(&Stage::new(white(), &masked), closed_form(&masked[1..]));

    // Within this range lies a disk of the lamp, whose form factor is the squared sine of its half-angle.
    let mut near = Stage::new(white(), &[Lamp::overhead(1.0, [0.0, 0.0, 0.8], 1.0)]);
    near.job.secondary_range = 1.0;
    assert_unbiased(&near, Mean::exactly(0.36));
}

#[test]
fn a_normalization_of_zero_gives_the_cap_and_no_bias() {
    assert_eq!(capped_share(1.0, 0.0, 0.01, 32), 0.32);
    assert_eq!(capped_share(1.0, 0.0, 0.5, 32), 1.0);
    assert_eq!(capped_share(0.0, 0.0, 0.5, 32), 0.0);
    assert_eq!(capped_share(1.0, 4.0, 0.5, 32), 0.125);

    // The lamp that faces away takes 95% of the candidates, so two in three normalisations find nothing.
    let lamps = [Lamp::overhead(1.0, [0.0, 0.0, 1.0], 1.0), Lamp::overhead(19.0, [5.0, 0.0, 1.0], 1.0).turned_over()];
    assert_unbiased(&Stage::new(white(), &lamps), closed_form(&lamps[..1]));
}

#[test]
fn lamps_behind_the_receiver_cast_no_shadow_rays() {
    let below = Lamp::overhead(1.0, [0.0, 0.0, -1.0], 2.0).turned_over();
    let stage = Stage::new(plastic(), &[below, Lamp::overhead(1.0, [0.0, 0.0, 1.0], 2.0).turned_over()]);
    for (sampler, sample) in RESAMPLED.into_iter().flat_map(|sampler| (0..100).map(move |sample| (sampler, sample))) {
        assert!(stage.with(sampler, sample, shadow_rays).is_empty());
        assert_eq!(stage.with(sampler, sample, direct_light), Rgb::ZERO);
    }
}

#[test]
fn an_empty_ltc_clip_leaves_the_diffuse_technique_alone() {
    let lamps = [Lamp { u: 0.1 * Vec3::Z, v: 0.5 * Vec3::Y, ..Lamp::overhead(1.0, [1.0, 0.0, 0.15], 0.0) }];
    let stage = Stage::new(plastic(), &lamps);
    for sampler in RESAMPLED {
        assert!((0..100).all(|sample| stage.with(sampler, sample, shadow_rays).len() == 1));
    }
    assert_unbiased(&stage, estimate(&stage, UNIFORM_AREA, SAMPLES));
}

#[test]
fn a_lambert_floor_never_reads_the_ltc_table() {
    Stage::new(white(), &mixed_lamps()).with(FORM_FACTOR, 0, |scene| {
        let without_table = Scene { ltc_transforms: Buffer::default(), ltc_albedos: Buffer::default(), ..*scene };
        assert_eq!(shadow_rays(&without_table).len(), 1);
    });
}

#[test]
fn the_two_techniques_partition_the_light_samples_weight() {
    Stage::new(plastic(), &mixed_lamps()[..1]).with(FORM_FACTOR, 0, |scene| {
        let lobes = TwoLobes::of(scene, Vertex::new(scene, floor_arrival(scene), 0).surface);
        let techniques = lobes.techniques(scene.emitters.at(0));
        // Each technique's samples estimate its share of the triangle's area.
        let covered = Mean::of(SAMPLES, |rng| {
            let share = |specular| techniques.weight(specular, techniques.sample(specular, rng.square()).unwrap(), 0.5);
            [false, true].map(share).iter().sum()
        });
        assert!(covered.agrees_with(Mean::exactly(1.0)) && covered.standard_error < 0.01, "{covered:?}");
    });
}

/// Replays the frozen random layout, and checks that each light sample has the weight that a BSDF hit leaves it.
#[test]
fn light_and_bsdf_weights_sum_to_one() {
    let stage = Stage::new(plastic(), &mixed_lamps()[..2]);
    for (sampler, sample) in RESAMPLED.into_iter().flat_map(|sampler| (0..200).map(move |sample| (sampler, sample))) {
        stage.with(sampler, sample, |scene| {
            let vertex = Vertex::new(scene, floor_arrival(scene), 0);
            let lobes = TwoLobes::of(scene, vertex.surface);
            let slot = |slot: u32| vertex.random.block(2 + slot / 4 * 4)[slot as usize % 4];
            let (mut total, mut chosen) = (0.0, 0);
            for i in 0..32 {
                let candidate = pick_by_power(scene, slot(12 + 2 * i));
                let weight = lobes.target(scene.emitters.at(candidate), sampler == FORM_FACTOR)
                    / scene.emitters.at(candidate).probability;
                total += weight;
                chosen = if unit_float(slot(13 + 2 * i)) * total < weight { candidate } else { chosen };
            }
            let contribution_weight = total / (32.0 * lobes.target(scene.emitters.at(chosen), sampler == FORM_FACTOR));
            let (emitter, techniques) = (scene.emitters.at(chosen), lobes.techniques(scene.emitters.at(chosen)));
            for (shadow, (specular, first_slot)) in shadow_rays(scene).iter().zip([(false, 1), (true, 8)]) {
                let point = vec2(unit_float(slot(first_slot)), unit_float(slot(first_slot + 1)));
                let barycentrics = techniques.sample(specular, point).unwrap();
                let light = emitter.sample_at(scene, vertex.surface.origin, barycentrics, 1.0);
                let reflected = reflect_light(scene, vertex.surface, &Default::default(), light);
                let unweighted =
                    reflected.value.x * techniques.weight(specular, barycentrics, 0.5) * contribution_weight;

                let hit = trace(scene, Ray::new(vertex.surface.origin, light.direction, HUGE), false).hit;
                let found = EmitterHit {
                    emitter: chosen,
                    hit,
                    direction: light.direction,
                    area_sampling_density: light.density,
                };
                let bsdf_weight = power_heuristic(reflected.bsdf_density, resampled_density(scene, &vertex, found));
                assert!((shadow.value.x / unweighted + bsdf_weight - 1.0).abs() < 1e-4);
            }
        });
    }
}
