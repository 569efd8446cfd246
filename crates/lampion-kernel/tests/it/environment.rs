//! Sampling and evaluating environment maps.

use glam::{Mat3, Vec3 as Vector};
use lampion_kernel::light::environment::{evaluate_environment_map, sample_environment_map};
use lampion_kernel::scene::{Scene, UNIFORM_AREA};
use lampion_scene::prepare::{PreparedEnvironment, Sky, from_kernel, to_kernel};
use lampion_scene::{EnvironmentMap, Image, Material};

use crate::stage::Stage;
use crate::statistics::{ChiSquare, Rng};

fn with_map<T>(image: Image, rotation: Mat3, body: impl FnOnce(&Scene, Sky) -> T) -> T {
    let map = PreparedEnvironment::new(&EnvironmentMap { image, rotation }).unwrap();
    let mut stage = Stage::new(Material::default(), &[]);
    let sky = map.place(&mut stage.job, Vector::ONE, Mat3::IDENTITY);
    stage.with(UNIFORM_AREA, 0, |scene| {
        let mut scene = *scene;
        map.lend(&mut scene);
        body(&scene, sky)
    })
}

/// Noise, with a black band and one bright texel.
fn patchy(width: u32, height: u32) -> Image {
    let mut rng = Rng(7);
    let mut colors: Vec<_> = (0..width * height).map(|_| Vector::new(rng.uniform(), rng.uniform(), 0.5)).collect();
    colors[(width * height / 2) as usize..][..(width * height / 4) as usize].fill(Vector::ZERO);
    colors[(width * (height / 3)) as usize] = Vector::splat(0.1 * (width * height) as f32);
    Image::from_linear(width, height, &colors)
}

#[test]
fn samples_follow_their_density() {
    with_map(
        patchy(24, 11),
        Mat3::from_rotation_x(1.0) * Mat3::from_diagonal(Vector::new(1.0, 1.0, -1.0)),
        |scene, _| {
            let sample = |rng: &mut Rng| Some(sample_environment_map(scene, rng.square()).direction);
            assert!(ChiSquare::sphere(sample, |direction| evaluate_environment_map(scene, direction).density).passes());
            assert!(
                !ChiSquare::sphere(sample, |direction| evaluate_environment_map(scene, -direction).density).passes()
            );
        },
    );
}

#[test]
fn weights_average_to_the_mean_radiance_with_little_noise() {
    for (width, height) in [(1, 1), (24, 11), (2500, 700)] {
        with_map(patchy(width, height), Mat3::IDENTITY, |scene, sky| {
            let mut rng = Rng(1);
            let weights = (0..40_000).map(|_| from_kernel(sample_environment_map(scene, rng.square()).weight));
            let mean = weights.sum::<Vector>() / (40_000.0 * 4.0 * std::f32::consts::PI);
            assert!((mean / sky.radiance - 1.0).abs().max_element() < 0.015, "{mean} against {}", sky.radiance);
        });
    }
}

#[test]
fn the_middle_looks_along_x_and_the_top_along_y() {
    let colors: Vec<_> = (0..64).map(|index| Vector::new((index % 8) as f32, (index / 8) as f32, 1.0)).collect();
    let place = |rotation: Mat3, direction: Vector| {
        let image = Image::from_linear(8, 8, &colors);
        with_map(image, rotation, |scene, _| {
            from_kernel(evaluate_environment_map(scene, to_kernel(direction)).radiance)
        })
    };
    let quarter_turn = Mat3::from_rotation_y(std::f32::consts::FRAC_PI_2);
    assert!(place(Mat3::IDENTITY, Vector::X).abs_diff_eq(Vector::new(3.5, 3.5, 1.0), 1e-4));
    assert!(place(Mat3::IDENTITY, Vector::Z).abs_diff_eq(Vector::new(5.5, 3.5, 1.0), 1e-4));
    assert!(place(quarter_turn, Vector::NEG_Z).abs_diff_eq(Vector::new(3.5, 3.5, 1.0), 1e-4));
    assert_eq!(place(Mat3::IDENTITY, Vector::Y).y, 0.0);
}

#[test]
fn texels_keep_nine_bits_over_a_wide_range() {
    for value in [1.0e-3, 0.18, 0.9999, 1.0, 3.7e4] {
        let image = Image::from_linear(1, 2, &[Vector::splat(value), Vector::new(5.0e4, f32::NAN, -1.0)]);
        let [top, bottom] = with_map(image, Mat3::IDENTITY, |scene, _| {
            [Vector::Y, Vector::NEG_Y].map(|direction| evaluate_environment_map(scene, to_kernel(direction)).radiance)
        });
        assert!((top.x / value - 1.0).abs() < if value < 0.1 { 0.03 } else { 0.002 }, "{top:?} for {value}");
        assert_eq!([bottom.y, bottom.z], [0.0; 2]);
    }
}
