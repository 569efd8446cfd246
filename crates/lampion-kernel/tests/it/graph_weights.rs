//! The weights of the RIS template, at one shading point.

use glam::Vec3 as Vector;
use lampion_kernel::bsdf::DELTA_DENSITY;
use lampion_kernel::geometry::Ray;
use lampion_kernel::graph::*;
use lampion_kernel::intersection::Crossing;
use lampion_kernel::path::path_random;
use lampion_kernel::scene::{FORM_FACTOR, NONE, Scene};
use lampion_kernel::traversal::trace;
use lampion_kernel::vector::{Rgb, vec2};
use lampion_scene::Material;

use crate::stage::{Lamp, Stage, floor_arrival};
use crate::statistics::Mean;

/// The ports of a shading pass at the stage's floor.
struct Floor<'a> {
    scene: &'a Scene<'a>,
    shadow_rays: u32,
    color: Rgb,
}

fn floor_hit(scene: &Scene) -> RayHit {
    let arrival = floor_arrival(scene);
    RayHit { hit: arrival.hit, direction: arrival.direction, distance: 0.005 }
}

macro_rules! unused_ports {
    ($($name:ident($($type:ty),*) $(-> $result:ty)?;)*) => {
        $(fn $name(&mut self $(, _: $type)*) $(-> $result)? { unreachable!("the RIS passes have no such port") })*
    };
}

impl Ports for Floor<'_> {
    fn first_crossing(&mut self, ray: Ray) -> Crossing {
        trace(self.scene, ray, false)
    }

    fn crosses_nothing(&mut self, ray: Ray) -> bool {
        self.shadow_rays += 1;
        trace(self.scene, ray, true).hit.triangle == NONE
    }

    fn load_hits(&mut self) -> RayHit {
        floor_hit(self.scene)
    }

    fn store_color(&mut self, color: Rgb) {
        self.color = color;
    }

    unused_ports! {
        load_hits_at(u32) -> RayHit; load_previous_hits() -> RayHit; load_reservoirs() -> PointReservoir;
        load_reservoirs_at(u32) -> PointReservoir; load_history() -> PointReservoir; load_sums(u32) -> f32;
        store_hits(RayHit); store_result(PointReservoir); store_sums(u32, f32); store_colors(u32, Rgb);
    }
}

fn with_defaults(mut stage: Stage) -> Stage {
    stage.job.graph = GraphSettings {
        ris_candidate_count: 8,
        ris_normalization_candidate_count: 4,
        ris_target: 1,
        ris_shadow_rays: 2,
        projected_solid_angle_mis_visibility: 0.5,
        ..GraphSettings::default()
    };
    stage
}

/// One sample's red light, and its number of shadow rays.
fn shade(stage: &Stage, pass: BuiltinPass, sample: u32) -> (f32, u32) {
    stage.with(FORM_FACTOR, sample, |scene| {
        let mut floor = Floor { scene, shadow_rays: 0, color: Rgb::ZERO };
        run_builtin_pass(scene, pass, path_random(scene, 0, 0), &mut floor);
        assert!(floor.color.x.is_finite() && floor.color.x >= 0.0);
        (floor.color.x, floor.shadow_rays)
    })
}

/// The combined estimate can only equal that of each strategy alone if its weights sum to one.
#[track_caller]
fn assert_strategies_agree(stage: &Stage) {
    let estimate = |pass, samples| {
        let mut indices = 0..;
        Mean::of(samples, |_| shade(stage, pass, indices.next().unwrap()).0)
    };
    let combined = estimate(BuiltinPass::RisShade, 20_000);
    assert!(combined.standard_error < 0.02 * combined.value, "{combined:?}");
    assert!(!combined.agrees_with(Mean { value: 1.15 * combined.value, ..combined }));
    for alone in [estimate(BuiltinPass::RisShadeLight, 20_000), estimate(BuiltinPass::RisShadeBsdf, 100_000)] {
        assert!(alone.agrees_with(combined), "{alone:?} against {combined:?}");
    }
}

fn plastic() -> Material {
    Material::dielectric(Vector::splat(0.2), 0.3)
}

#[test]
fn both_samples_of_a_direction_take_shares_of_one_weight() {
    let densities = [0.0, 1e-30, 0.09, 1.0, 11.0, 1e30, DELTA_DENSITY];
    for (weighting, light, bsdf) in (0..=BSDF_ALONE)
        .flat_map(|own| densities.into_iter().flat_map(move |light| densities.map(|bsdf| (own, light, bsdf))))
    {
        let weight = light_weight(weighting, light, bsdf);
        let found = FoundLight { radiance: Rgb::ONE, emitter: 0, barycentric: vec2(0.0, 0.0), density: light };
        let bounced = BouncedLight { light: found, value: Rgb::ONE, density: bsdf };
        assert!((0.0..=1.0).contains(&weight) && (weight + bounced.weighted(weighting, 1.0).x - 1.0).abs() < 1e-6);
        assert!(bsdf > 0.0 || weight == 1.0, "what the BSDF cannot sample goes to the light");
        assert!(bsdf == 0.0 || light > 0.0 && bsdf < DELTA_DENSITY || weight == 0.0, "and the other way round");
    }
    let heuristics = [BALANCE_HEURISTIC, POWER_HEURISTIC, CUTOFF_HEURISTIC, MAXIMUM_HEURISTIC];
    assert_eq!(heuristics.map(|own| light_weight(own, 3.0, 1.0)), [0.75, 0.9, 0.75, 1.0]);
    assert_eq!(light_weight(CUTOFF_HEURISTIC, 1.0, 11.0), 0.0);
}

#[test]
fn the_weights_partition_unity_with_one_shadow_ray_or_two() {
    let lamps = [Lamp::overhead(1.0, [-0.8, 0.0, 1.0], 0.3), Lamp::overhead(0.5, [0.1, 0.1, 1.0], 0.4)];
    let mut stage = with_defaults(Stage::new(plastic(), &lamps));
    for rays in [2, 1] {
        stage.job.graph.ris_shadow_rays = rays;
        assert_eq!((0..100).map(|sample| shade(&stage, BuiltinPass::RisShade, sample).1).max(), Some(rays));
        assert_strategies_agree(&stage);
    }
}

#[test]
fn a_normalization_of_zero_gives_no_bias() {
    // The lamp that faces away takes 80% of the candidates, so the one normalisation candidate mostly finds nothing.
    let lamps = [Lamp::overhead(1.0, [0.0, 0.0, 1.0], 1.0), Lamp::overhead(4.0, [5.0, 0.0, 1.0], 1.0).turned_over()];
    let mut stage = with_defaults(Stage::new(plastic(), &lamps));
    stage.job.graph.ris_normalization_candidate_count = 1;
    assert_strategies_agree(&stage);
}

#[test]
fn an_empty_ltc_clip_leaves_the_diffuse_technique_alone() {
    let lamps = [Lamp { u: 0.1 * Vector::Z, v: 0.5 * Vector::Y, ..Lamp::overhead(1.0, [1.0, 0.0, 0.15], 0.0) }];
    let stage = with_defaults(Stage::new(plastic(), &lamps));
    assert!((0..100).all(|sample| shade(&stage, BuiltinPass::RisShade, sample).1 == 1));
    assert_strategies_agree(&stage);
}

#[test]
fn a_view_from_below_the_shading_horizon_is_clipped_to_just_above_it() {
    let lamps = [Lamp::overhead(1.0, [-0.8, 0.0, 1.0], 0.7)];
    let stage = with_defaults(Stage::with_normal(plastic(), &lamps, Some(Vector::new(-0.96, 0.0, 0.28))));
    stage.with(FORM_FACTOR, 0, |scene| {
        let found = floor_hit(scene);
        let cosine = |clip| -shading_at(scene, found, path_random(scene, 0, 0), clip).normal().dot(found.direction);
        assert!((cosine(false) + 0.352).abs() < 1e-5 && (0.01..0.011).contains(&cosine(true)));
    });
    assert_strategies_agree(&stage);
}
