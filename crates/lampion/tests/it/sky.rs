//! Environment maps as lights.

use std::f64::consts::{PI, TAU};

use lampion::scene::glam::{DVec3, Mat3, Vec3};
use lampion::scene::{EnvironmentMap, Image, Scene};
use lampion::{Device, Renderer, Settings};

use crate::support::convergence::{Trial, Truth};
use crate::support::floor::{ALBEDO, RADIANCE, flat, lambert_floor};
use crate::support::{Studio, identical, small};

const ROWS: u32 = 16;

/// A blue gradient, with one bright texel 28° from the zenith.
fn sky_texel(index: u32) -> Vec3 {
    let row = index / (2 * ROWS);
    if index == 4 * ROWS + 21 {
        Vec3::new(192.0, 160.0, 128.0)
    } else {
        Vec3::new(0.25, 0.5, 1.0) * (ROWS - row) as f32 / ROWS as f32
    }
}

pub fn sunny_sky() -> EnvironmentMap {
    let colors: Vec<_> = (0..2 * ROWS * ROWS).map(sky_texel).collect();
    EnvironmentMap { image: Image::from_linear(2 * ROWS, ROWS, &colors), rotation: Mat3::IDENTITY }
}

fn sunny_floor() -> Scene {
    Scene { environment: RADIANCE, environment_map: Some(sunny_sky()), ..lambert_floor() }
}

#[test]
fn a_floor_reflects_the_maps_irradiance() {
    const STEPS: u32 = 2000;
    let row_mean = |row: f64| {
        let first = row.max(0.0) as u32 * 2 * ROWS;
        (first..first + 2 * ROWS).map(|index| sky_texel(index).as_dvec3()).sum::<DVec3>() / f64::from(2 * ROWS)
    };
    let ring = |step: u32| {
        let angle = 0.5 * PI * (f64::from(step) + 0.5) / f64::from(STEPS);
        let place = angle / PI * f64::from(ROWS) - 0.5;
        row_mean(place.floor()).lerp(row_mean(place.floor() + 1.0), place - place.floor()) * angle.sin() * angle.cos()
    };
    let irradiance = (0..STEPS).map(ring).sum::<DVec3>() * TAU * 0.5 * PI / f64::from(STEPS);
    let reflected = (irradiance / PI).as_vec3() * ALBEDO * RADIANCE * 0.5;
    let settings = Settings { environment_strength: 0.5, environment_rotation: 2.0, ..small(8, 16, 1) };
    let truth = Truth::Exact([Vec3::ZERO, reflected, Vec3::ZERO].map(|color| flat(8, color)));
    Trial::new(settings).assert_converges(&mut Studio::new(&sunny_floor()), truth);
}

#[test]
fn settings_turn_and_replace_the_map() {
    let mut scene = sunny_floor();
    scene.instances.clear();
    scene.cameras[0] = lampion::scene::Camera::looking_at(Vec3::ZERO, Vec3::new(0.1, 1.0, 0.0), 2.0);
    let render =
        |scene: &Scene, settings: &Settings| Renderer::new(scene, Device::Cpu).unwrap().render(settings).unwrap();
    let settings = small(16, 4, 1);
    let by_settings = render(&scene, &Settings { environment_rotation: 1.0, ..settings.clone() }).picture();
    scene.environment_map.as_mut().unwrap().rotation = Mat3::from_rotation_y(1.0);
    let by_scene = render(&scene, &settings).picture();
    assert!(by_scene.pixels.iter().any(|pixel| pixel.x > 100.0));
    assert!(by_settings.pixels.iter().zip(&by_scene.pixels).all(|(a, b)| a.abs_diff_eq(*b, 0.05)));

    let constant = Settings { environment: Some(ALBEDO), ..settings };
    assert!(identical(&render(&sunny_floor(), &constant), &render(&lambert_floor(), &constant)));
}
