//! Guides, light groups and the error layer.

use lampion::scene::glam::{Affine3A, Vec3};
use lampion::scene::{Camera, Light, LightKind, Material, Mesh, Projection, Scene};
use lampion::{Control, Device, Extra, Film, LightGroup, LightSampling, Renderer, Settings};

use crate::support::{Studio, builtin, small};

fn group(name: &str, pattern: &str) -> LightGroup {
    LightGroup { name: name.into(), patterns: vec![pattern.into()] }
}

fn layer(film: &Film, name: &str) -> Vec<Vec3> {
    film.named_layer(name).unwrap().pixels
}

#[test]
fn guides_describe_the_first_surface() {
    // Four pixels in a row: a Lambert wall, glass, half a wall, and the sky.
    let (mut scene, color) = (Scene { environment: Vec3::ONE, ..Scene::default() }, Vec3::new(0.2, 0.5, 0.8));
    let matte = scene.add_material(Material::lambert(color));
    let glass = scene.add_material(Material::glass(1.5, 0.0));
    scene.add_quad(matte, Vec3::new(-1.5, 0.0, -1.0), 0.5 * Vec3::X, Vec3::Y);
    scene.add_quad(glass, Vec3::new(-0.5, 0.0, -2.0), 0.5 * Vec3::X, Vec3::Y);
    scene.add_quad(matte, Vec3::new(0.25, 0.0, -4.0), Vec3::Y, 0.25 * Vec3::X);
    let projection = Projection::Orthographic { height: 1.0 };
    scene.cameras.push(Camera { projection, ..Camera::looking_at(Vec3::Z, Vec3::ZERO, 1.0) });
    let layers = vec![Extra::Albedo, Extra::Normal, Extra::Depth];
    Studio::new(&scene).for_each(&Settings { height: 1, layers, ..small(4, 1024, 0) }, |label, renderer, settings| {
        let film = renderer.render(settings).unwrap();
        let alpha = layer(&film, "alpha")[2].x;
        assert!((alpha - 0.5).abs() < 0.06, "{label}: {alpha}");
        for (name, expected) in [
            ("alpha", [1.0, 1.0, alpha, 0.0].map(Vec3::splat)),
            ("depth", [2.0, 3.0, 5.0, 0.0].map(Vec3::splat)),
            ("normal", [Vec3::Z, Vec3::Z, alpha * Vec3::Z, Vec3::ZERO]),
            ("albedo", [color, Vec3::ONE, alpha * color, Vec3::ZERO]),
        ] {
            let found = layer(&film, name);
            assert!(found.iter().zip(expected).all(|(a, b)| a.abs_diff_eq(b, 1e-4)), "{label}: {name} is {found:?}");
        }
    });
}

/// A grey floor and wall under a red lamp, two instances of a blue one, a green point light and a white sky.
fn colored_lights() -> Scene {
    let mut scene = Scene { environment: Vec3::splat(0.1), ..Scene::default() };
    let grey = scene.add_material(Material::dielectric(Vec3::splat(0.6), 0.4));
    let red = scene.add_material(Material { name: "Red lamp".into(), ..Material::emitter(9.0 * Vec3::X) });
    let blue = scene.add_material(Material::emitter(9.0 * Vec3::Z));
    scene.add_quad(grey, Vec3::ZERO, 2.0 * Vec3::Z, 2.0 * Vec3::X);
    scene.add_quad(grey, Vec3::new(0.0, 1.0, -1.0), 2.0 * Vec3::X, Vec3::Y);
    scene.add_quad(red, Vec3::Y, 0.3 * Vec3::X, 0.3 * Vec3::Z);
    let shared = scene.add_mesh(Mesh::quad(blue, Vec3::Y, 0.2 * Vec3::X, 0.2 * Vec3::Z));
    for (name, x) in [("left", -1.0), ("right", 1.0)] {
        let instance = scene.add_instance(shared, Affine3A::from_translation(x * Vec3::X));
        scene.instances[instance].name = name.into();
    }
    scene.lights.push(Light { kind: LightKind::Point { position: Vec3::ONE, range: None }, intensity: Vec3::Y });
    scene.light_names.insert(0, "bulb".into());
    scene.cameras.push(Camera::looking_at(Vec3::new(0.0, 0.5, 3.0), 0.5 * Vec3::Y, 0.8));
    scene
}

#[test]
fn light_groups_stay_pure_and_add_up_to_the_same_picture() {
    let light_groups = vec![group("red", "Red*"), group("left", "left"), group("blue", "*t"), group("green", "bulb")];
    Studio::new(&colored_lights()).for_each(&small(8, 8, 3), |label, renderer, settings| {
        let plain = renderer.render(settings).unwrap().picture();
        let film = renderer.render(&Settings { light_groups: light_groups.clone(), ..settings.clone() }).unwrap();
        let mut sum = vec![Vec3::ZERO; 64];
        for (name, color) in
            [("red", Vec3::X), ("left", Vec3::Z), ("blue", Vec3::Z), ("green", Vec3::Y), ("other", Vec3::ONE)]
        {
            let pixels = layer(&film, &format!("light_{name}"));
            assert!(pixels.iter().all(|&pixel| pixel == pixel.max_element() * color), "{label}: {name} is impure");
            assert!(pixels.iter().any(|&pixel| pixel != Vec3::ZERO), "{label}: {name} is black");
            sum.iter_mut().zip(pixels).for_each(|(sum, pixel)| *sum += pixel);
        }
        let left_half = |name| layer(&film, name).chunks(8).flat_map(|row| &row[..4]).sum::<Vec3>().z;
        assert!(left_half("light_left") > 2.0 * left_half("light_blue"), "{label}");
        for ((sum, own), plain) in sum.into_iter().zip(film.picture().pixels).zip(plain.pixels) {
            let tolerance = 1e-5 * plain.max_element();
            assert!(
                sum.abs_diff_eq(own, tolerance) && own.abs_diff_eq(plain, 10.0 * tolerance),
                "{label}: {sum}, {own}, {plain}"
            );
        }
    });
}

#[test]
fn a_light_group_that_cannot_be_made_is_refused() {
    let mut renderer = Renderer::new(&colored_lights(), Device::Cpu).unwrap();
    for (light_groups, words) in [
        (vec![group("a", "Green*")], "\"Red lamp\", \"bulb\", \"left\", \"material-2\""),
        (vec![group("a.b", "left")], "needs a name"),
        (vec![group("other", "left")], "taken"),
        ((0..33).map(|index| group(&index.to_string(), "left")).collect(), "limit is 32"),
    ] {
        let error = renderer.render(&Settings { light_groups, ..small(1, 1, 1) }).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

/// How an estimate of the standard error compares with the real spread of pixels over seeds.
#[derive(Debug)]
struct Calibration {
    /// The median pixel's estimate over its spread.
    ratio: f64,
    /// The share of values that lie within two estimates of the truth.
    coverage: f64,
}

/// `variance` gives a film's estimate of each pixel's variance. Only green counts.
fn calibration(films: &[Film], variance: impl Fn(&Film) -> Vec<Vec3>) -> Calibration {
    let seeds = films.len() as f64;
    let layers: Vec<_> = films.iter().map(|film| [film.picture().pixels, variance(film)]).collect();
    let (mut ratios, mut covered) = (Vec::new(), 0);
    for pixel in 0..layers[0][0].len() {
        let values = |layer: usize| layers.iter().map(move |layers| f64::from(layers[layer][pixel].y));
        let mean = values(0).sum::<f64>() / seeds;
        let squares = || values(0).map(|value| (value - mean).powi(2) * seeds / (seeds - 1.0));
        if squares().sum::<f64>() > 0.0 {
            ratios.push((values(1).sum::<f64>() / squares().sum::<f64>()).sqrt());
            covered += squares().zip(values(1)).filter(|&(square, estimate)| square <= 4.0 * estimate).count();
        }
    }
    ratios.sort_by(f64::total_cmp);
    Calibration { ratio: ratios[ratios.len() / 2], coverage: covered as f64 / (seeds * ratios.len() as f64) }
}

#[test]
fn the_error_layer_matches_the_spread_over_seeds() {
    let is_sound = |found: &Calibration| (0.85..1.8).contains(&found.ratio) && found.coverage > 0.88;
    for (name, light_sampling, depth, samples) in [
        ("cornell", LightSampling::UniformArea, 2, 64),
        ("cornell", LightSampling::Adaptive, 4, 16),
        ("cornell", LightSampling::Adaptive, 1, 256),
        ("emitter-field", LightSampling::Adaptive, 1, 100),
        ("penumbra", LightSampling::Adaptive, 2, 64),
    ] {
        let mut renderer = Renderer::new(&builtin(name), Device::Cpu).unwrap();
        let settings =
            |seed| Settings { light_sampling, seed, layers: vec![Extra::Error], ..small(16, samples, depth) };
        let films: Vec<_> = (0..24).map(|seed| renderer.render(&settings(seed)).unwrap()).collect();
        let scaled = |factor: f32| {
            calibration(&films, |film| {
                layer(film, "error").into_iter().map(|error| (factor * error).powf(2.0)).collect()
            })
        };
        let (error, naive) = (scaled(1.0), calibration(&films, |film| layer(film, "variance")));
        println!("{name}, {light_sampling:?}, depth {depth}, {samples} spp: error {error:.2?}, variance {naive:.2?}");
        assert!(is_sound(&error), "{name}: {error:?}");
        assert!(!is_sound(&scaled(0.5)) && !is_sound(&scaled(2.0)), "{name}");
        assert!(samples < 256 || !is_sound(&naive), "taking stratified samples as independent passes: {naive:?}");
    }
}

#[test]
fn a_noise_target_ends_the_render_once_it_is_met() {
    let mut renderer = Renderer::new(&builtin("cornell"), Device::Cpu).unwrap();
    let settings = Settings { layers: vec![Extra::Error], ..small(16, Settings::MAX_SAMPLES, 3) };
    let mut film = renderer.blank_film(&settings).unwrap();
    renderer.expose(&mut film, Control { noise_target: Some(0.02), ..Control::default() }).unwrap();
    assert!(film.is_finished() && film.noise().unwrap() <= 0.02);
    let half = renderer.render(&Settings { samples: film.sample_count() / 2, ..settings }).unwrap();
    assert!(half.noise().unwrap() > 0.02, "{} samples", film.sample_count());
    let reference = renderer.render(&Settings { seed: 1, ..small(16, 32 * film.sample_count(), 3) }).unwrap();
    let real = film.picture().compare(&reference.picture()).unwrap().rel_mse.sqrt();
    assert!((0.008..0.025).contains(&real), "{real}");
}
