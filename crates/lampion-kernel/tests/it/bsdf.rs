//! The surface model: its sampler, its energy and its symmetry.

use std::f64::consts::PI;

use glam::DVec3;
use lampion_kernel::bsdf::{Bsdf, DELTA_DENSITY};
use lampion_kernel::material::Reflection;
use lampion_kernel::vector::{Rgb, Vec3, vec3};
use proptest::prelude::{any, proptest};

use crate::shapes::widen;
use crate::statistics::{ChiSquare, Mean, Rng, seeded_cases};

fn white(metallic: f32, roughness: f32, specular: f32) -> Reflection {
    Reflection { base_color: Rgb::ONE, metallic, roughness, specular, ..Reflection::default() }
}

fn view(cosine: f32) -> Vec3 {
    let sine = (1.0 - cosine * cosine).sqrt();
    vec3(0.6 * sine, -0.8 * sine, cosine)
}

/// The light that `bsdf` returns from a white sky, by its own sampler.
fn furnace(bsdf: Bsdf) -> Mean {
    Mean::of(20_000, |rng| bsdf.sample(rng.uniform(), rng.square()).map_or(0.0, |sample| sample.weight.x))
}

/// The red channel of the BRDF times the cosine, as glTF 2.0's Appendix B writes it.
fn specified_value(reflection: Reflection, view: DVec3, light: DVec3) -> f64 {
    let [color, metallic, roughness, specular] =
        [reflection.base_color.x, reflection.metallic, reflection.roughness, reflection.specular].map(f64::from);
    let (half, alpha_squared) = ((view + light).normalize(), roughness.powi(4));
    let distribution = alpha_squared / (PI * (half.z * half.z * (alpha_squared - 1.0) + 1.0).powi(2));
    let root = |cosine: f64| (alpha_squared + (1.0 - alpha_squared) * cosine * cosine).sqrt();
    let microfacets = distribution * 0.5 / (light.z * root(view.z) + view.z * root(light.z));
    let fresnel = |f0: f64| f0 + (1.0 - f0) * (1.0 - view.dot(half)).powi(5);
    let coat = specular * fresnel(0.04);
    let dielectric = (1.0 - coat) * color / PI + coat * microfacets;
    ((1.0 - metallic) * dielectric + metallic * fresnel(color) * microfacets) * light.z
}

#[test]
fn samples_follow_their_density() {
    let (lambert, plastic, metal) = (white(0.0, 1.0, 0.0), white(0.0, 0.4, 1.0), white(1.0, 0.35, 1.0));
    let blend = white(0.5, 1.0, 0.5);
    for (reflection, cosine) in
        [(lambert, 0.6), (plastic, 0.6), (plastic, -0.2), (metal, 1.0), (metal, 0.15), (blend, 0.3)]
    {
        let bsdf = Bsdf::new(reflection, view(cosine));
        let sample = |rng: &mut Rng| bsdf.sample(rng.uniform(), rng.square()).map(|sample| sample.incoming);
        assert!(ChiSquare::sphere(sample, |direction| bsdf.evaluate(direction).density).passes(), "{bsdf:?}");
    }
}

#[test]
fn stratified_samples_follow_the_same_density() {
    let bsdf = Bsdf::new(white(0.5, 0.4, 1.0), view(0.6));
    let sample = |rng: &mut Rng| bsdf.sample_stratified(rng.square()).map(|sample| sample.incoming);
    assert!(ChiSquare::sphere(sample, |direction| bsdf.evaluate(direction).density).passes());
}

#[test]
fn the_density_of_a_rougher_surface_is_rejected() {
    let [bsdf, rougher] = [0.5, 0.515].map(|roughness| Bsdf::new(white(1.0, roughness, 1.0), view(0.6)));
    let sample = |rng: &mut Rng| bsdf.sample(0.0, rng.square()).map(|sample| sample.incoming);
    assert!(!ChiSquare::sphere(sample, |direction| rougher.evaluate(direction).density).passes());
}

#[test]
fn lambert_and_smooth_metal_vanish_in_a_furnace() {
    for reflection in [white(0.0, 1.0, 0.0), white(1.0, 0.0, 1.0), white(1.0, 0.011, 1.0), white(1.0, 0.045, 1.0)] {
        for cosine in [1.0, 0.6, 0.2] {
            assert!((furnace(Bsdf::new(reflection, view(cosine))).value - 1.0).abs() < 1e-3, "{reflection:?}");
        }
    }
}

#[test]
fn metal_never_gains_energy() {
    for roughness in [0.1, 0.3, 0.6, 1.0] {
        for cosine in [1.0, 0.5, 0.1, 0.001] {
            assert!(furnace(Bsdf::new(white(1.0, roughness, 1.0), view(cosine))).value < 1.0 + 1e-5);
        }
    }
}

#[test]
fn the_roughest_metal_has_its_closed_form_albedo() {
    let head_on = furnace(Bsdf::new(white(1.0, 1.0, 1.0), view(1.0)));
    assert!(head_on.agrees_with(Mean::exactly(1.0 - 2.0_f64.ln())), "{head_on:?}");
}

#[test]
fn sampling_integrates_the_value() {
    for reflection in [white(0.0, 0.5, 1.0), white(0.3, 0.7, 0.5)] {
        for cosine in [1.0, 0.6, 0.2] {
            let bsdf = Bsdf::new(reflection, view(cosine));
            let uniform = Mean::of(100_000, |rng| 4.0 * PI as f32 * bsdf.evaluate(rng.direction()).value.x);
            assert!(furnace(bsdf).agrees_with(uniform), "{bsdf:?}");
        }
    }
}

#[test]
fn a_mirror_coat_reflects_its_fresnel_share() {
    let bsdf = Bsdf::new(white(0.0, 0.0, 1.0), view(0.5));
    let mirrored = Mean::of(100_000, |rng| {
        let sample = bsdf.sample(rng.uniform(), rng.square()).filter(|sample| sample.density == DELTA_DENSITY);
        sample.map_or(0.0, |sample| sample.weight.x)
    });
    assert!(mirrored.agrees_with(Mean::exactly(0.04 + 0.96 / 32.0)), "{mirrored:?}");
}

proptest! {
    #![proptest_config(seeded_cases(2000))]

    #[test]
    fn the_value_is_gltfs_and_reciprocal(seed in any::<u64>()) {
        let mut rng = Rng(seed);
        let base_color = Rgb::splat(rng.uniform());
        let reflection = Reflection { base_color, ..white(rng.uniform(), 0.045 + 0.955 * rng.uniform(), rng.uniform()) };
        let [a, b] = [(); 2].map(|()| rng.direction()).map(|d| vec3(d.x, d.y, d.z.abs()));
        let value = |from, to| f64::from(Bsdf::new(reflection, from).evaluate(to).value.x);
        assert!((value(a, b) / specified_value(reflection, widen(a), widen(b)) - 1.0).abs() < 1e-3);
        assert!((value(a, b) * f64::from(a.z) / (value(b, a) * f64::from(b.z)) - 1.0).abs() < 1e-4);
    }
}
