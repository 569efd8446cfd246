//! Layouts that tempt a light tree or learned visibility to pass over light that matters.

use lampion::scene::glam::Vec3;
use lampion::scene::{Material, Scene};
use lampion::{Device, Renderer};

use crate::support::convergence::{Trial, Truth};
use crate::support::exact::Panel;
use crate::support::floor::{ALBEDO, RADIANCE, add_panel, floor, lambert_floor, reflections};
use crate::support::{Estimator, Studio, small};

const SIDE: u32 = 8;

fn trial(depth: u32) -> Trial {
    Trial { estimators: &Estimator::ADAPTIVE, judges_gpu: true, ..Trial::new(small(SIDE, 64, depth)) }
}

#[track_caller]
fn assert_matches_uniform_area(scene: &Scene, trial: &Trial) {
    let mut reference = Renderer::new(scene, Device::Cpu).unwrap();
    trial.assert_converges(&mut Studio::new(scene), Truth::Rendered(&mut reference));
}

/// Divides a panel into a grid of separate emitters, of varied power and tint.
fn add_grid(scene: &mut Scene, panel: Panel, cells: u32, radiance: Vec3) {
    for cell in 0..cells * cells {
        let tint = Vec3::new(1.0 + (cell % 3) as f32, 1.0 + (cell % 5) as f32, 1.0 + (cell % 7) as f32) / 3.0;
        add_panel(scene, panel.cell(cell % cells, cell / cells, cells), Material::emitter(radiance * tint));
    }
}

#[test]
fn long_cluster_at_the_horizon() {
    // The strip's middle is below the floor, and only one end rises above it. The lamp overhead competes with it.
    let mut scene = lambert_floor();
    let strip = Panel { centre: Vec3::new(1.2, -0.15, 2.0), u: Vec3::new(0.0, -0.3, 3.0), v: 0.05 * Vec3::Y };
    add_grid(&mut scene, strip, 10, 20.0 * RADIANCE);
    add_panel(&mut scene, Panel::overhead(Vec3::Y, 0.2, 0.2), Material::emitter(RADIANCE));
    assert_matches_uniform_area(&scene, &trial(1));
}

#[test]
fn back_to_back_emitters() {
    // Their normals cancel in every cluster. Each half of the floor sees one side.
    let mut scene = lambert_floor();
    let sign = Panel { centre: Vec3::new(0.001, 1.0, -0.3), u: 0.3 * Vec3::Y, v: 0.6 * Vec3::Z };
    add_grid(&mut scene, sign, 6, RADIANCE);
    add_grid(&mut scene, Panel { centre: Vec3::new(-0.001, 1.0, -0.3), ..sign.flipped() }, 6, 0.5 * RADIANCE);
    assert_matches_uniform_area(&scene, &trial(1));
}

fn glossy_floor_at_a_shadow_edge(radiance: Vec3) -> Scene {
    let mut scene = floor(Material { metallic: 0.7, ..Material::dielectric(ALBEDO, 0.2) });
    let lamps = Panel { centre: Vec3::new(0.0, 1.3, -2.5), u: 0.8 * Vec3::X, v: 0.4 * Vec3::Y };
    add_grid(&mut scene, lamps, 8, radiance);
    let blind = Panel { centre: Vec3::new(-1.0, 1.0, -1.6), u: Vec3::X, v: Vec3::Y };
    add_panel(&mut scene, blind, Material::lambert(ALBEDO));
    scene
}

#[test]
fn glossy_floor_at_the_edge_of_a_shadow() {
    assert_matches_uniform_area(&glossy_floor_at_a_shadow_edge(RADIANCE), &trial(2));
}

#[test]
fn one_lamp_in_sixty_four_passed_over_is_rejected() {
    let mut scene = glossy_floor_at_a_shadow_edge(RADIANCE);
    let mut reference = Renderer::new(&scene, Device::Cpu).unwrap();
    scene.instances.remove(1 + 4 * 8 + 5);
    trial(1).assert_rejects(&scene, Truth::Rendered(&mut reference));
}

#[test]
fn lamp_behind_a_gap_that_a_pilot_misses() {
    // One shadow ray in some 1,500 finds the gap, which gives a fifth of the light. `uniform-area` would need far too
    // long to serve as the reference here, but the gap is as good as a small panel.
    let (gap, roof_height, bright) = (0.004, 0.95, 700.0 * RADIANCE);
    let lamp = Panel::overhead(Vec3::new(-0.5, 0.9, 0.5), 0.25, 0.25);
    let mut scene = lambert_floor();
    add_panel(&mut scene, lamp, Material::emitter(RADIANCE));
    add_panel(&mut scene, Panel::overhead(Vec3::Y, 0.16, 0.16), Material::emitter(bright));
    for (along, across) in [(Vec3::X, Vec3::Z), (Vec3::Z, Vec3::X), (-Vec3::X, Vec3::Z), (-Vec3::Z, Vec3::X)] {
        let roof = Panel { centre: roof_height * Vec3::Y + (1.0 + gap) * along, u: along, v: 2.0 * across };
        add_panel(&mut scene, roof, Material::lambert(Vec3::ZERO));
    }
    let gap = Panel::overhead(roof_height * Vec3::Y, gap, gap);
    let layers = reflections(&scene.cameras[0], SIDE, 1, |point, _| {
        ALBEDO.as_dvec3() * (lamp.form_factor(point) * RADIANCE.as_dvec3() + gap.form_factor(point) * bright.as_dvec3())
    });
    let trial = Trial { settings: small(SIDE, 256, 1), resolution: 0.02, tiles: &[4], ..trial(1) };
    trial.assert_converges(&mut Studio::new(&scene), Truth::Exact(layers));
}
