//! Every lobe of the layered BSDF: its samples follow its density, its weights its values, and it creates no energy.

use std::f64::consts::TAU;

use lampion_kernel::bsdf::{Bsdf, BsdfValue, DELTA_DENSITY, DIELECTRIC_F0};
use lampion_kernel::layered::*;
use lampion_kernel::material::Reflection;
use lampion_kernel::vector::{Frame, Rgb, Vec3, vec3};

use crate::statistics::{ChiSquare, Rng};

const UP: Vec3 = vec3(0.0, 0.0, 1.0);
const SAMPLES: u32 = 100_000;

fn lambert() -> Finish {
    Finish { base_color: Rgb::ONE, specular_color: Rgb::splat(DIELECTRIC_F0), ior: 1.5, ..Finish::default() }
}

fn metal(roughness: f32) -> Finish {
    Finish { metallic: 1.0, roughness, ..lambert() }
}

fn gltf_glass(roughness: f32, solid: u32) -> Finish {
    Finish { specular: 1.0, transmission: 1.0, roughness, solid, ..lambert() }
}

fn exact_glass(roughness: f32, solid: u32) -> Finish {
    Finish { model: MODEL_GLASS, specular_color: Rgb::ONE, ..gltf_glass(roughness, solid) }
}

fn with_film(finish: Finish) -> Finish {
    Finish { film: 1.0, film_ior: 1.8, film_thickness: 350.0, ..finish }
}

/// One white material for each lobe, rough enough for quadrature, and one with all of them.
fn rough_finishes() -> Vec<(&'static str, Finish)> {
    let gold = Finish { model: MODEL_CONDUCTOR, eta: vec3(0.14, 0.37, 1.44), k: vec3(3.98, 2.39, 1.6), ..metal(0.6) };
    let mut plastic = Finish { model: MODEL_NONLINEAR_PLASTIC, inner_reflectance: 0.55, ..exact_glass(0.6, 0) };
    plastic.transmission = 0.0;
    plastic.entry_curve[..2].copy_from_slice(&[0.8, 0.1]);
    let everything = Finish {
        base_color: vec3(0.9, 0.6, 0.3),
        metallic: 0.3,
        transmission: 0.5,
        anisotropy: 0.5,
        sheen_color: vec3(0.2, 0.4, 0.8),
        sheen_roughness: 0.6,
        coat: 1.0,
        coat_roughness: 0.5,
        ..with_film(gltf_glass(0.6, 1))
    };
    vec![
        ("diffuse", lambert()),
        ("metal", metal(0.6)),
        ("anisotropic", Finish { anisotropy: 0.7, ..metal(0.45) }),
        ("separable", Finish { facets: FACETS_SEPARABLE_GGX, ..gold }),
        ("Beckmann", Finish { facets: FACETS_BECKMANN, anisotropy: 0.4, ..gold }),
        ("thin glass", gltf_glass(0.6, 0)),
        ("solid glass", gltf_glass(0.7, 1)),
        ("exact pane", exact_glass(0.6, 0)),
        ("exact glass", exact_glass(0.7, 1)),
        ("Beckmann glass", Finish { facets: FACETS_BECKMANN, ..exact_glass(0.7, 1) }),
        ("plastic", plastic),
        ("sheen", Finish { sheen_color: Rgb::ONE, sheen_roughness: 0.5, ..lambert() }),
        ("clearcoat", Finish { coat: 1.0, coat_roughness: 0.5, ..lambert() }),
        ("iridescence", with_film(metal(0.6))),
        ("everything", everything),
    ]
}

fn view(cosine: f32, from_behind: bool) -> Encounter {
    let outgoing = (vec3(0.8, 0.6, 0.0) * (1.0 - cosine * cosine).sqrt()) + UP * cosine;
    let frame = Frame::around(UP);
    Encounter { outgoing, geometric_normal: UP, frame, bend: Vec3::ZERO, coat_frame: frame, from_behind }
}

/// Each rough finish from several angles, with a tilted clearcoat, and each solid from inside too.
fn rough_cases() -> impl Iterator<Item = (String, LayeredBsdf)> {
    rough_finishes().into_iter().flat_map(|(name, finish)| {
        let views = [(0.95, false), (0.3, false), (0.85, true), (0.5, true)];
        views.into_iter().filter(move |&(_, inside)| !inside || finish.solid != 0).map(move |(cosine, inside)| {
            let coat_frame = Frame::around(vec3(0.1, -0.05, 1.0).normalize());
            let bsdf = LayeredBsdf::new(finish, Encounter { coat_frame, ..view(cosine, inside) });
            (format!("{name} at {cosine}, inside: {inside}"), bsdf)
        })
    })
}

fn evaluate(bsdf: &LayeredBsdf, direction: Vec3) -> BsdfValue {
    if direction.z > 0.0 { bsdf.reflection(direction) } else { bsdf.transmission(direction) }
}

/// The share of the flux that scatters: the mean weight, with refraction's change of radiance undone.
fn sampled_albedo(bsdf: &LayeredBsdf) -> Rgb {
    let mut rng = Rng(2);
    let samples = (0..SAMPLES).filter_map(|_| bsdf.sample(rng.uniform(), rng.square()));
    let flux = samples.map(|sample| sample.weight * if sample.incoming.z < 0.0 { bsdf.compression() } else { 1.0 });
    let sum: glam::DVec3 = flux.map(|weight| glam::vec3(weight.x, weight.y, weight.z).as_dvec3()).sum();
    Rgb { x: sum.x as f32, y: sum.y as f32, z: sum.z as f32 } * (1.0 / SAMPLES as f32)
}

/// The integral over the upper hemisphere, with more points near the horizon.
fn over_hemisphere(function: impl Fn(Vec3) -> f32) -> f32 {
    const SIDE: u32 = 200;
    let term = |index: u32| {
        let [root, turn] = [index / SIDE, index % SIDE].map(|step| (f64::from(step) + 0.5) / f64::from(SIDE));
        let ((sine, cosine), radius) = ((TAU * turn).sin_cos(), (1.0 - root.powi(4)).sqrt());
        2.0 * root * f64::from(function(vec3((radius * cosine) as f32, (radius * sine) as f32, (root * root) as f32)))
    };
    ((0..SIDE * SIDE).map(term).sum::<f64>() * TAU / f64::from(SIDE * SIDE)) as f32
}

fn follows(bsdf: &LayeredBsdf, claimed: &LayeredBsdf) -> bool {
    let sample = |rng: &mut Rng| bsdf.sample(rng.uniform(), rng.square()).map(|sample| sample.incoming);
    ChiSquare::sphere(sample, |direction| evaluate(claimed, direction).density).passes()
}

#[test]
fn samples_follow_their_density() {
    for (name, bsdf) in rough_cases() {
        assert!(follows(&bsdf, &bsdf), "{name}");
    }
}

#[test]
fn a_wrong_density_is_rejected() {
    let glass = |finish: Finish| LayeredBsdf::new(finish, view(0.7, false));
    let right = exact_glass(0.7, 1);
    for wrong in
        [Finish { ior: 1.55, ..right }, Finish { roughness: 0.73, ..right }, Finish { anisotropy: 0.3, ..right }]
    {
        assert!(!follows(&glass(right), &glass(wrong)));
    }
}

#[test]
fn weights_integrate_the_values_and_create_no_energy() {
    for (name, bsdf) in rough_cases() {
        let integral = over_hemisphere(|direction| {
            bsdf.reflection(direction).value.luminance()
                + bsdf.transmission(-direction).value.luminance() * bsdf.compression()
        });
        let albedo = sampled_albedo(&bsdf);
        assert!((albedo.luminance() - integral).abs() < 0.006, "{name}: {albedo:?} against {integral}");
        assert!(integral > 0.3 && albedo.max_component() < 1.006, "{name}: {albedo:?}");
    }
}

#[test]
fn smooth_white_materials_pass_the_furnace() {
    let finishes = [
        metal(0.0),
        gltf_glass(0.0, 0),
        gltf_glass(0.0, 1),
        exact_glass(0.0, 0),
        exact_glass(0.0, 1),
        Finish { ior: 1.0, ..exact_glass(0.0, 1) },
        Finish { coat: 1.0, ..lambert() },
        Finish { coat: 0.5, ..exact_glass(0.0, 1) },
        Finish { sheen_color: Rgb::ONE, sheen_roughness: 0.3, ..lambert() },
        Finish { sheen_color: Rgb::ONE, sheen_roughness: 1.0, coat: 1.0, ..lambert() },
    ];
    for finish in finishes {
        for encounter in [1.0, 0.6, 0.1].into_iter().flat_map(|cosine| [view(cosine, false), view(cosine, true)]) {
            let albedo = sampled_albedo(&LayeredBsdf::new(finish, encounter));
            assert!((albedo - Rgb::ONE).abs().max_component() < 0.008, "{albedo:?} for {finish:?}, {encounter:?}");
        }
    }
}

#[test]
fn smooth_glass_obeys_snell_and_scales_radiance() {
    let bsdf = LayeredBsdf::new(exact_glass(0.0, 1), view(0.6, false));
    let sample = bsdf.sample(0.99, Rng(1).square()).unwrap();
    assert!((sample.incoming.x.hypot(sample.incoming.y) - 0.8 / 1.5).abs() < 1e-6);
    assert!((sample.weight.x - 1.0 / 2.25).abs() < 1e-5 && sample.density == DELTA_DENSITY);
    assert!((sample.weight.x * bsdf.roulette_gain(sample.incoming) - 1.0).abs() < 1e-5);

    let trapped = LayeredBsdf::new(exact_glass(0.0, 1), view(0.6, true));
    assert!(trapped.sample(0.999, Rng(1).square()).unwrap().incoming.z > 0.0, "beyond the critical angle");
}

#[test]
fn rough_refraction_is_reciprocal() {
    let finish = exact_glass(0.5, 1);
    let outside = view(0.7, false);
    let into = LayeredBsdf::new(finish, outside);
    let mut rng = Rng(3);
    for sample in (0..100).filter_map(|_| into.sample(0.99, rng.square())).filter(|sample| sample.incoming.z < 0.0) {
        let flip = |v: Vec3| vec3(v.x, v.y, -v.z);
        let back = LayeredBsdf::new(finish, Encounter { outgoing: flip(sample.incoming), ..view(1.0, true) });
        let forward = into.transmission(sample.incoming).value.x / -sample.incoming.z;
        let backward = back.transmission(flip(outside.outgoing)).value.x / outside.outgoing.z;
        assert!((backward / forward / 2.25 - 1.0).abs() < 1e-3, "{forward} against {backward}");
    }
}

#[test]
fn without_extensions_it_is_the_plain_bsdf() {
    let mut rng = Rng(4);
    for _ in 0..1000 {
        let base_color = vec3(rng.uniform(), rng.uniform(), rng.uniform());
        let [metallic, roughness, specular] = [rng.uniform(), 0.1 + 0.9 * rng.uniform(), rng.uniform()];
        let (encounter, incoming) = (view(0.05 + 0.95 * rng.uniform(), false), rng.direction().abs());
        let plain = Reflection { base_color, metallic, roughness, specular, ..Reflection::default() };
        let expected = Bsdf::new(plain, encounter.outgoing).evaluate(incoming).value;
        let finish = Finish { base_color, metallic, roughness, specular, ..lambert() };
        let value = LayeredBsdf::new(finish, encounter).reflection(incoming).value;
        assert!((value - expected).abs().max_component() <= 1e-4 * expected.max_component(), "{finish:?}");
    }
}

#[test]
fn extreme_materials_give_finite_samples() {
    let mut rng = Rng(5);
    for _ in 0..SAMPLES {
        let mut pick = |values: &[f32]| values[rng.bits() as usize % values.len()];
        let fractions = [0.0, 1e-3, 0.0101, 0.5, 1.0];
        let finish = Finish {
            model: pick(&[0.0, 1.0, 2.0]) as u32,
            facets: pick(&[0.0, 1.0, 2.0]) as u32,
            solid: pick(&[0.0, 1.0]) as u32,
            base_color: Rgb::splat(pick(&fractions)),
            ior: pick(&[1e-3, 0.5, 1.0, 1.0001, 1e3]),
            eta: Rgb::splat(pick(&[0.0, 1.0, 1e4])),
            k: Rgb::splat(pick(&[0.0, 1.0, 1e4])),
            metallic: pick(&fractions),
            roughness: pick(&fractions),
            anisotropy: pick(&fractions),
            sheen_color: Rgb::splat(pick(&fractions)),
            sheen_roughness: pick(&fractions),
            coat: pick(&fractions),
            coat_roughness: pick(&fractions),
            film: pick(&fractions),
            film_ior: pick(&[1.0, 1e4]),
            film_thickness: pick(&[0.0, 1e9]),
            ..gltf_glass(0.0, 0)
        };
        let bsdf = LayeredBsdf::new(finish, view(pick(&[1e-7, 0.01, 1.0]), pick(&[0.0, 1.0]) > 0.0));
        let sampled = bsdf.sample(rng.uniform(), rng.square()).map_or(Rgb::ZERO, |sample| sample.weight);
        for color in [sampled, evaluate(&bsdf, rng.direction()).value] {
            assert!([color.x, color.y, color.z].iter().all(|c| (0.0..f32::MAX).contains(c)), "{color:?} from {bsdf:?}");
        }
    }
}

#[test]
fn the_sheen_table_matches_quadrature() {
    for roughness in [0.0, 0.13, 0.25, 0.5, 0.77, 1.0] {
        for cosine in [0.001, 0.05, 0.2, 0.6, 1.0] {
            let outgoing = view(cosine, false).outgoing;
            let integral = over_hemisphere(|incoming| sheen_reflectance(roughness, outgoing, incoming));
            let error = (sheen_albedo(roughness, cosine) - integral).abs();
            assert!(error < if roughness < 0.2 { 0.07 } else { 0.012 }, "{error} at {roughness}, {cosine}");
        }
    }
}
