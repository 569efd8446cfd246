//! Glossy floors against `f64` quadrature of glTF's surface model.

use lampion::Settings;
use lampion::scene::glam::{DVec3, Vec3};
use lampion::scene::{Camera, Light, LightKind, Material, Projection, Scene};

use crate::support::convergence::{Trial, Truth};
use crate::support::exact::{Panel, brdf};
use crate::support::floor::{ALBEDO, RADIANCE, add_panel, floor, reflections};
use crate::support::{Studio, small};

/// Few pixels, because each takes nine quadratures.
const SIDE: u32 = 4;
/// Its mirror image is centred on the origin, for a camera that looks along [`VIEW`].
const PANEL: Panel =
    Panel { centre: Vec3::new(0.0, 1.0, -1.5), u: Vec3::new(0.5, 0.0, 0.0), v: Vec3::new(0.0, 0.1, 0.4) };
const VIEW: Vec3 = Vec3::new(0.0, -1.0, -1.5);

fn trial(camera: Option<Camera>) -> Trial {
    Trial { tiles: &[1], ..Trial::new(Settings { camera, ..small(SIDE, 64, 1) }) }
}

fn scene(material: &Material) -> Scene {
    let mut scene = floor(material.clone());
    add_panel(&mut scene, PANEL, Material::emitter(RADIANCE));
    scene
}

/// A close-up of the floor, some lobes wide, and its exact picture.
fn close_up(material: &Material, target: Vec3, view: Vec3) -> (Trial, Truth<'static>) {
    let projection = Projection::Orthographic { height: (6.0 * material.roughness.powi(2)).min(0.4) };
    let camera = Camera { projection, ..Camera::looking_at(target - 2.0 * view, target, 1.0) };
    let layers = reflections(&camera, SIDE, 1, |point, outgoing| {
        PANEL.reflected(material, point, outgoing) * RADIANCE.as_dvec3()
    });
    (trial(Some(camera)), Truth::Exact(layers))
}

/// Looks at the middle of the panel's reflection, and at its edge.
#[track_caller]
fn assert_matches_quadrature(material: &Material) {
    let mut studio = Studio::new(&scene(material));
    for target in [Vec3::ZERO, PANEL.u] {
        let (trial, truth) = close_up(material, target, VIEW);
        trial.assert_converges(&mut studio, truth);
    }
}

#[test]
fn metal_floors() {
    for roughness in [0.045, 0.1, 0.25, 0.5] {
        assert_matches_quadrature(&Material::metal(ALBEDO, roughness));
    }
}

#[test]
fn dielectric_and_mixed_floors() {
    assert_matches_quadrature(&Material::dielectric(ALBEDO, 0.2));
    assert_matches_quadrature(&Material { metallic: 0.3, specular: 0.5, ..Material::dielectric(ALBEDO, 0.6) });
}

#[test]
fn metal_seen_from_the_side_away_from_the_light() {
    // The panel lies in the lobe's far tail, and behind the horizon of its fitted cosine.
    let material = Material::metal(ALBEDO, 0.3);
    let (trial, truth) = close_up(&material, Vec3::ZERO, Vec3::new(1.0, -0.4, 1.0));
    trial.assert_converges(&mut Studio::new(&scene(&material)), truth);
}

#[test]
fn perfect_mirror() {
    // The panel's reflection fills the picture.
    let mut scene = floor(Material::metal(ALBEDO, 0.0));
    add_panel(&mut scene, Panel::overhead(Vec3::new(0.0, 1.0, -3.0), 3.0, 3.0), Material::emitter(RADIANCE));
    let layers = reflections(&scene.cameras[0], SIDE, 1, |_, outgoing| {
        ALBEDO.as_dvec3().lerp(DVec3::ONE, (1.0 - outgoing.y).powi(5)) * RADIANCE.as_dvec3()
    });
    trial(None).assert_converges(&mut Studio::new(&scene), Truth::Exact(layers));
}

#[test]
fn metal_under_a_sun() {
    let (material, direction) = (Material::metal(ALBEDO, 0.4), Vec3::new(0.1, -0.5, 1.0).normalize());
    let mut scene = floor(material.clone());
    scene.lights.push(Light { kind: LightKind::Sun { direction }, intensity: RADIANCE });
    let incoming = -direction.as_dvec3();
    let layers = reflections(&scene.cameras[0], SIDE, 4, |_, outgoing| {
        brdf(&material, outgoing, incoming) * incoming.y * RADIANCE.as_dvec3()
    });
    trial(None).assert_converges(&mut Studio::new(&scene), Truth::Exact(layers));
}

#[test]
fn a_floor_slightly_too_rough_is_rejected() {
    let (trial, truth) = close_up(&Material::metal(ALBEDO, 0.5), Vec3::ZERO, VIEW);
    trial.assert_rejects(&scene(&Material::metal(ALBEDO, 0.51)), truth);
}
