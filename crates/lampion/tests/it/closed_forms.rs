//! Lambert scenes whose pictures are known exactly.

use std::f64::consts::PI;

use lampion::Settings;
use lampion::scene::glam::{Affine3A, DVec3, Quat, Vec3};
use lampion::scene::{AlphaMode, Camera, Image, Light, LightKind, Material, Mesh, Scene, Texture};

use crate::support::convergence::{Trial, Truth};
use crate::support::exact::{Panel, form_factor};
use crate::support::floor::{ALBEDO, RADIANCE, add_panel, flat, lambert_floor, reflections, relocated};
use crate::support::{Studio, small};

const SIDE: u32 = 8;
const PANEL: Panel =
    Panel { centre: Vec3::new(0.3, 1.0, -0.2), u: Vec3::new(0.5, 0.0, 0.0), v: Vec3::new(0.0, 0.0, 0.25) };
const SKY: Vec3 = Vec3::new(0.2, 0.3, 0.45);

fn trial() -> Trial {
    Trial::new(small(SIDE, 16, 1))
}

/// The Lambert floor's picture, from the cosine-weighted mean of the radiance that reaches each point.
fn lit_by(incident: impl Fn(DVec3) -> DVec3) -> Truth<'static> {
    Truth::Exact(reflections(&lambert_floor().cameras[0], SIDE, 3, |point, _| ALBEDO.as_dvec3() * incident(point)))
}

fn lit_by_panels(panels: &[(Panel, Vec3)]) -> Truth<'static> {
    lit_by(|point| panels.iter().map(|(panel, radiance)| panel.form_factor(point) * radiance.as_dvec3()).sum())
}

#[track_caller]
fn assert_lit_by_panels(scene: &Scene, panels: &[(Panel, Vec3)]) {
    trial().assert_converges(&mut Studio::new(scene), lit_by_panels(panels));
}

fn floor_under(panel: Panel, material: Material) -> Scene {
    let mut scene = lambert_floor();
    add_panel(&mut scene, panel, material);
    scene
}

fn add_sharp_texture(scene: &mut Scene, side: u32, texel: impl Fn(u32, u32) -> [u8; 4]) -> Option<Texture> {
    Some(Texture { nearest: true, ..Texture::new(scene.add_image(Image::from_fn(side, side, texel))) })
}

/// `material`, with only those of 4 × 4 cells left that `keep` names.
fn masked(scene: &mut Scene, material: Material, keep: impl Fn(u32, u32) -> bool) -> Material {
    let mask = add_sharp_texture(scene, 4, |column, row| [255, 255, 255, if keep(column, row) { 160 } else { 96 }]);
    Material { base_color_texture: mask, alpha_mode: AlphaMode::Mask(0.5), ..material }
}

#[test]
fn panel_over_a_floor() {
    let mut studio = Studio::new(&floor_under(PANEL, Material::emitter(RADIANCE)));
    for depth in [1, 3] {
        Trial { judges_gpu: true, ..Trial::new(small(SIDE, 16, depth)) }
            .assert_converges(&mut studio, lit_by_panels(&[(PANEL, RADIANCE)]));
    }
}

#[test]
fn a_panel_two_percent_too_bright_is_rejected() {
    let scene = floor_under(PANEL, Material::emitter(1.02 * RADIANCE));
    trial().assert_rejects(&scene, lit_by_panels(&[(PANEL, RADIANCE)]));
}

#[test]
fn one_wrong_pixel_is_rejected_although_the_mean_is_right() {
    let Truth::Exact(mut layers) = lit_by_panels(&[(PANEL, RADIANCE)]) else { unreachable!() };
    let moved = 0.25 * layers[1].pixels[18];
    layers[1].pixels[18] -= moved;
    layers[1].pixels[19] += moved;
    let scene = floor_under(PANEL, Material::emitter(RADIANCE));
    Trial::new(small(SIDE, 64, 1)).assert_rejects(&scene, Truth::Exact(layers));
}

#[test]
fn tiny_panels() {
    // Powers of two, so that the corners are exact in `f32`. The last is about 1e-6 radians wide.
    for half in [-7, -12, -21].map(|exponent| 2_f32.powi(exponent)) {
        let (panel, radiance) = (Panel::overhead(Vec3::new(0.25, 1.0, -0.25), half, half), RADIANCE / (half * half));
        // Lambert's formula cancels even in `f64` at these sizes, where the panel is as good as a point.
        let incident = |point: DVec3| {
            let towards = panel.centre.as_dvec3() - point;
            4.0 * RADIANCE.as_dvec3() * (towards.y / towards.length_squared()).powi(2) / PI
        };
        trial().assert_converges(&mut Studio::new(&floor_under(panel, Material::emitter(radiance))), lit_by(incident));
    }
}

#[test]
fn large_close_panel() {
    let panel = Panel::overhead(Vec3::new(0.3, 0.7, -0.2), 6.0, 4.0);
    assert_lit_by_panels(&floor_under(panel, Material::emitter(RADIANCE)), &[(panel, RADIANCE)]);
}

#[test]
fn panel_mirrored_by_a_negative_scale() {
    let mut scene = floor_under(PANEL, Material::emitter(RADIANCE));
    scene.instances[1].transform = Affine3A::from_scale(Vec3::new(-1.0, 1.0, 1.0));
    assert_lit_by_panels(&scene, &[(Panel { centre: Vec3::new(-0.3, 1.0, -0.2), ..PANEL }, RADIANCE)]);
}

#[test]
fn panel_crossing_the_horizon() {
    let panel = Panel { centre: Vec3::new(1.5, 0.2, 0.0), u: Vec3::new(0.0, 0.3, 0.8), v: Vec3::new(0.1, 0.7, -0.2) };
    assert_lit_by_panels(&floor_under(panel, Material::emitter(RADIANCE)), &[(panel, RADIANCE)]);
}

#[test]
fn panels_facing_away_or_behind_the_floor_give_no_light() {
    let mut scene = floor_under(PANEL.flipped(), Material::emitter(RADIANCE));
    add_panel(&mut scene, Panel { centre: Vec3::NEG_Y, ..PANEL.flipped() }, Material::emitter(RADIANCE));
    assert_lit_by_panels(&scene, &[]);
}

#[test]
fn two_sided_panels() {
    let material = Material { double_sided: true, ..Material::emitter(RADIANCE) };
    let other = Panel { centre: Vec3::new(-1.0, 1.0, 0.0), ..PANEL };
    let mut scene = floor_under(PANEL.flipped(), material.clone());
    add_panel(&mut scene, other, material);
    assert_lit_by_panels(&scene, &[(PANEL, RADIANCE), (other, RADIANCE)]);
}

#[test]
fn panel_beside_zero_area_triangles() {
    let mut scene = floor_under(PANEL, Material::emitter(RADIANCE));
    scene.meshes[1].triangles.splice(0..0, [[0, 0, 0], [0, 2, 2]]);
    scene.meshes[1].triangles.push([1, 3, 1]);
    let material = scene.add_material(Material::emitter(1e6 * RADIANCE));
    let positions = [0.0, 0.5, 1.0].map(|x| Vec3::new(x, 0.75, 0.0)).into();
    scene.add_object(Mesh { positions, triangles: vec![[0, 1, 2]], material, ..Mesh::default() });
    scene.add_instance(1, Affine3A::from_scale(Vec3::new(0.0, 0.9, 1.0)));
    assert_lit_by_panels(&scene, &[(PANEL, RADIANCE)]);
}

#[test]
fn lone_triangle_sliver_and_folded_kite() {
    let shapes: [&[[f32; 3]]; 3] = [
        &[[-2.0, 0.7, -1.0], [-0.9, 0.9, -1.5], [-1.0, 0.8, 1.5]],
        &[[-0.6, 0.8, -3.0], [-0.5, 0.8, 3.0], [-0.6, 0.8, 3.0]],
        &[[0.0, 0.8, 0.0], [0.4, 0.8, -0.7], [2.5, 0.9, 0.0], [0.2, 0.75, 1.5]],
    ];
    let mut scene = lambert_floor();
    let material = scene.add_material(Material::emitter(RADIANCE));
    for corners in shapes {
        let positions = corners.iter().copied().map(Vec3::from).collect();
        let triangles = (2..corners.len() as u32).map(|last| [0, last - 1, last]).collect();
        scene.add_object(Mesh { positions, triangles, material, ..Mesh::default() });
    }
    let triangles = scene.meshes[1..].iter().flat_map(|mesh| {
        mesh.triangles.iter().map(|corners| corners.map(|corner| mesh.positions[corner as usize].as_dvec3()))
    });
    let seen = |point| triangles.clone().map(|corners| form_factor(&corners, point)).sum::<f64>();
    trial().assert_converges(&mut Studio::new(&scene), lit_by(|point| RADIANCE.as_dvec3() * seen(point)));
}

#[test]
fn panel_instanced_twice_more() {
    let mut scene = floor_under(PANEL, Material::emitter(RADIANCE));
    let mut panels = vec![(PANEL, RADIANCE)];
    for (scale, shift) in [(Vec3::new(2.0, 1.0, 1.5), Vec3::NEG_X), (Vec3::new(-0.7, 1.0, 2.0), 1.5 * Vec3::Z)] {
        let transform = Affine3A::from_scale_rotation_translation(scale, Quat::from_rotation_y(1.4), shift);
        scene.add_instance(1, transform);
        let [u, v] = [scale.x.signum() * PANEL.u, PANEL.v].map(|edge| transform.transform_vector3(edge));
        panels.push((Panel { centre: transform.transform_point3(PANEL.centre), u, v }, RADIANCE));
    }
    assert_lit_by_panels(&scene, &panels);
}

#[test]
fn textured_panel() {
    const GREY: f32 = 0.215_860_5; // 128 in sRGB
    let texels = [[255, 255, 255, 255], [0, 0, 0, 255], [255, 128, 0, 255], [0, 0, 128, 255]];
    let factors = [Vec3::ONE, Vec3::ZERO, Vec3::new(1.0, GREY, 0.0), Vec3::new(0.0, 0.0, GREY)];
    let (mut scene, panel) = (lambert_floor(), Panel::overhead(PANEL.centre, 0.8, 0.6));
    let emission_texture = add_sharp_texture(&mut scene, 2, |column, row| texels[(2 * row + column) as usize]);
    add_panel(&mut scene, panel, Material { emission_texture, ..Material::emitter(RADIANCE) });
    let cells = [0, 1, 2, 3].map(|cell| (panel.cell(cell % 2, cell / 2, 2), RADIANCE * factors[cell as usize]));
    assert_lit_by_panels(&scene, &cells);
}

#[test]
fn alpha_masked_panel() {
    let (mut scene, panel) = (lambert_floor(), Panel::overhead(PANEL.centre, 0.8, 0.6));
    let material = masked(&mut scene, Material::emitter(RADIANCE), |column, row| column >= row);
    add_panel(&mut scene, panel, material);
    let kept = (0..4).flat_map(|column| (0..=column).map(move |row| (panel.cell(column, row, 4), RADIANCE)));
    assert_lit_by_panels(&scene, &kept.collect::<Vec<_>>());
}

#[test]
fn panel_behind_an_alpha_masked_screen() {
    let screen = Panel::overhead(0.9 * Vec3::Y, 2.0, 2.0);
    let mut scene = floor_under(Panel::overhead(Vec3::new(0.55, 1.0, -0.55), 0.8, 0.8), Material::emitter(RADIANCE));
    let material = masked(&mut scene, Material::lambert(Vec3::ZERO), |column, row| (column, row) != (2, 2));
    add_panel(&mut scene, screen, material);
    // From every point in view, the panel fills the hole.
    assert_lit_by_panels(&scene, &[(screen.cell(2, 2, 4), RADIANCE)]);
}

#[test]
fn half_transparent_panel_behind_a_half_transparent_screen() {
    let blended = |material: Material, alpha| Material {
        base_color: material.base_color.with_w(alpha),
        alpha_mode: AlphaMode::Blend,
        ..material
    };
    let mut scene = floor_under(PANEL, blended(Material::emitter(RADIANCE), 0.75));
    add_panel(&mut scene, Panel::overhead(0.9 * Vec3::Y, 2.0, 2.0), blended(Material::lambert(Vec3::ZERO), 0.4));
    assert_lit_by_panels(&scene, &[(PANEL, 0.75 * 0.6 * RADIANCE)]);
}

/// The cosine-weighted mean radiance that a punctual light amounts to, by `KHR_lights_punctual`.
fn punctual(light: &Light, point: DVec3) -> DVec3 {
    let (position, range) = match light.kind {
        LightKind::Sun { direction } => return light.intensity.as_dvec3() * f64::from(-direction.y) / PI,
        LightKind::Point { position, range } | LightKind::Spot { position, range, .. } => (position, range),
    };
    let (towards, distance) = (position.as_dvec3() - point).normalize_and_length();
    let mut fading = range.map_or(1.0, |range| (1.0 - (distance / f64::from(range)).powi(4)).max(0.0));
    if let LightKind::Spot { direction, inner_angle, outer_angle, .. } = light.kind {
        let [inner, outer] = [inner_angle, outer_angle].map(|angle| f64::from(angle).cos());
        fading *= ((-towards.dot(direction.as_dvec3()) - outer) / (inner - outer)).clamp(0.0, 1.0).powi(2);
    }
    light.intensity.as_dvec3() * fading * towards.y / (PI * distance * distance)
}

/// A point light, one with a range, a spot and a sun. [`PANEL`] casts no shadow of theirs into view.
fn punctual_lights() -> [Light; 4] {
    let (position, direction) = (Vec3::new(-0.2, 0.8, 0.1), Vec3::new(0.3, -0.8, -0.1).normalize());
    [
        LightKind::Point { position: Vec3::new(0.4, 0.7, -0.5), range: None },
        LightKind::Point { position, range: Some(1.7) },
        LightKind::Spot { position, range: None, direction, inner_angle: 0.2, outer_angle: 0.7 },
        LightKind::Sun { direction: Vec3::new(0.9, -0.4, 0.1).normalize() },
    ]
    .map(|kind| Light { kind, intensity: Vec3::new(1.0, 0.7, 0.4) })
}

#[test]
fn each_punctual_light() {
    for light in punctual_lights() {
        let scene = Scene { lights: vec![light.clone()], ..lambert_floor() };
        trial().assert_converges(&mut Studio::new(&scene), lit_by(|point| punctual(&light, point)));
    }
}

#[test]
fn constant_sky_from_the_scene_or_the_settings() {
    let mut studio = Studio::new(&Scene { environment: SKY, ..lambert_floor() });
    trial().assert_converges(&mut studio, lit_by(|_| SKY.as_dvec3()));
    let replaced = Trial::new(Settings { environment: Some(RADIANCE), ..small(SIDE, 16, 2) });
    replaced.assert_converges(&mut studio, lit_by(|_| RADIANCE.as_dvec3()));
}

#[test]
fn sky_from_the_settings_joins_a_scene_without_one() {
    let mut studio = Studio::new(&floor_under(PANEL, Material::emitter(RADIANCE)));
    let truth = lit_by(|point| SKY.as_dvec3().lerp(RADIANCE.as_dvec3(), PANEL.form_factor(point)));
    Trial::new(Settings { environment: Some(SKY), ..small(SIDE, 16, 1) }).assert_converges(&mut studio, truth);
}

/// Every kind of light at once, with the scene scaled and moved.
#[track_caller]
fn assert_all_lights_together(trial: Trial, scale: f32, offset: Vec3) {
    let lights = punctual_lights();
    let scene = Scene { lights: lights.to_vec(), environment: SKY, ..floor_under(PANEL, Material::emitter(RADIANCE)) };
    let truth = lit_by(|point| {
        let extended = SKY.as_dvec3().lerp(RADIANCE.as_dvec3(), PANEL.form_factor(point));
        extended + lights.iter().map(|light| punctual(light, point)).sum::<DVec3>()
    });
    trial.assert_converges(&mut Studio::new(&relocated(scene, scale, offset)), truth);
}

#[test]
fn all_lights_together_at_any_scale() {
    for scale in [1e-4, 1.0, 1e5] {
        assert_all_lights_together(trial(), scale, Vec3::ZERO);
    }
}

#[test]
fn panel_far_from_the_origin() {
    // Positions out here are rounded to about 1e-4, and rays leave a surface several such steps above it.
    let trial = Trial { tolerance: 3e-3, ..trial() };
    let scene = relocated(floor_under(PANEL, Material::emitter(RADIANCE)), 1.0, Vec3::new(1000.0, -700.0, 1500.0));
    trial.assert_converges(&mut Studio::new(&scene), lit_by_panels(&[(PANEL, RADIANCE)]));
}

#[test]
fn beyond_the_secondary_range_lies_the_sky() {
    let ceiling = Panel::overhead(Vec3::Y, 2.0, 2.5);
    let mut studio = Studio::new(&Scene { environment: SKY, ..floor_under(ceiling, Material::emitter(RADIANCE)) });
    // The ceiling is within range where cos θ > 1 / range. Camera rays are longer, and have no limit.
    let trial = Trial::new(Settings { secondary_range: 1.4, ..small(SIDE, 16, 1) });
    trial.assert_converges(&mut studio, lit_by(|_| RADIANCE.as_dvec3().lerp(SKY.as_dvec3(), 1.4_f64.powi(-2))));
}

/// A closed room whose walls all emit and reflect alike, so that each bounce adds one more power of the albedo.
fn furnace() -> Scene {
    let mut scene = Scene::default();
    let walls = scene.add_material(Material { emission: RADIANCE, double_sided: true, ..Material::lambert(ALBEDO) });
    scene.add_box(walls, Vec3::ZERO, Vec3::new(1.0, 0.8, 1.3), Quat::from_rotation_x(0.3));
    scene.cameras.push(Camera::looking_at(Vec3::new(-0.3, 0.1, 0.2), Vec3::new(1.0, 0.5, -1.0), 1.2));
    scene
}

fn furnace_layers(depth: i32) -> Truth<'static> {
    let bounces = |first: i32, last: i32| (first..=last.min(depth)).map(|count| ALBEDO.powf(count as f32)).sum();
    Truth::Exact([Vec3::ONE, bounces(1, 1), bounces(2, depth)].map(|factor: Vec3| flat(SIDE, RADIANCE * factor)))
}

#[test]
fn furnace_has_the_right_layers_at_every_depth() {
    let mut studio = Studio::new(&furnace());
    for depth in [0, 1, 2, 5, 64] {
        Trial::new(small(SIDE, 16, depth)).assert_converges(&mut studio, furnace_layers(depth as i32));
    }
}

#[test]
fn furnace_does_not_depend_on_where_roulette_starts() {
    let mut studio = Studio::new(&furnace());
    for roulette_start in [1, 64] {
        Trial::new(Settings { roulette_start, ..small(SIDE, 16, 4) }).assert_converges(&mut studio, furnace_layers(4));
    }
}

#[test]
fn instanced_furnace_at_any_scale() {
    // A mesh with two instances is not copied into the world, so its rays start in its own space.
    let mut scene = furnace();
    scene.add_instance(0, Affine3A::from_translation(5.0 * Vec3::X));
    scene.instances[0].transform =
        Affine3A::from_scale_rotation_translation(Vec3::new(-1.5, 1.0, 2.0), Quat::from_rotation_z(0.7), Vec3::ZERO);
    for scale in [1e-4, 1e5] {
        let mut studio = Studio::new(&relocated(scene.clone(), scale, Vec3::ZERO));
        Trial::new(small(SIDE, 16, 3)).assert_converges(&mut studio, furnace_layers(3));
    }
}
