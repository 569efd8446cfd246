//! Fresnel's equations, thin films and the functions beneath them, against f64 and closed forms.

use glam::DVec2;
use lampion_kernel::exponential::{exponential, logarithm};
use lampion_kernel::layered::{conductor_reflectance, dielectric_reflectance, thin_film_reflectance};
use lampion_kernel::vector::Rgb;

/// Fresnel's equations in complex arithmetic.
fn reflectance(cosine: f64, eta: f64, k: f64) -> f64 {
    let index_squared = DVec2::new(eta, k).rotate(DVec2::new(eta, k));
    let radicand = index_squared - DVec2::X * (1.0 - cosine * cosine);
    let root = DVec2::from_angle(0.5 * radicand.to_angle()) * radicand.length().sqrt();
    let share = |near: DVec2| (near - root).length_squared() / (near + root).length_squared();
    0.5 * (share(DVec2::X * cosine) + share(index_squared * cosine))
}

#[test]
fn reflectances_match_complex_arithmetic() {
    for cosine in [0.01, 0.2, 0.5, 0.8, 1.0] {
        for (eta, k) in [(0.2, 3.9), (1.1, 2.1), (1.5, 0.0), (0.7, 0.0), (2.4, 0.0)] {
            let expected = reflectance(cosine.into(), eta.into(), k.into()) as f32;
            assert!((conductor_reflectance(cosine, eta, k) - expected).abs() < 1e-5, "{cosine}, {eta}, {k}");
            assert!(k > 0.0 || (dielectric_reflectance(cosine, eta) - expected).abs() < 1e-5, "{cosine}, {eta}");
        }
    }
}

#[test]
fn a_quarter_wave_film_cancels_green_and_a_half_wave_film_is_absent() {
    let (glass, ior) = (Rgb::splat(0.04), 1.5_f32.sqrt());
    let green = |waves: f32| thin_film_reflectance(1.0, ior, waves * 545.0 / ior, glass).y;
    assert!(green(0.25) < 0.002, "{}", green(0.25));
    assert!((green(0.5) - 0.04).abs() < 0.003, "{}", green(0.5));
}

#[test]
fn a_thick_film_reflects_like_two_faces() {
    let (top, bottom) = (1.0 / 9.0, 1.0 / 49.0);
    let expected = top + (1.0 - top) * (1.0 - top) * bottom / (1.0 - top * bottom);
    let color = thin_film_reflectance(1.0, 2.0, 1e5, Rgb::splat(0.04));
    assert!((color - Rgb::splat(expected)).abs().max_component() < 1e-5, "{color:?}");
}

#[test]
fn the_exponential_and_the_logarithm_are_accurate() {
    for x in (-8000..8000).map(|step| step as f32 * 0.010_01) {
        assert!((f64::from(exponential(x)) / f64::from(x).exp() - 1.0).abs() < 5e-7, "{x}");
        let exact = f64::from(x.exp()).ln();
        assert!((f64::from(logarithm(x.exp())) - exact).abs() <= 5e-7 * exact.abs(), "{x}");
    }
    assert_eq!([exponential(0.0), exponential(f32::NEG_INFINITY), logarithm(1.0)], [1.0, 0.0, 0.0]);
}
