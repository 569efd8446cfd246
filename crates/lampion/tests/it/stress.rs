//! Scenes at the ends of what 32-bit floats and a GPU's bindings hold.

use lampion::graph::{Graph, TEMPLATES};
use lampion::scene::glam::{Affine3A, Quat, Vec3};
use lampion::scene::{Camera, Image, Light, LightKind, Material, Projection, Scene, Texture};
use lampion::{Device, Extra, Layer, LightSampling, Picture, Renderer, Settings};

use crate::support::convergence::{Trial, Truth};
use crate::support::exact::Panel;
use crate::support::floor::{ALBEDO, RADIANCE, add_panel, flat, lambert_floor, reflections, relocated};
use crate::support::statistics::Layers;
use crate::support::{Estimator, Studio, builtin, has_gpu, small};

/// Renders in every mode and with every template on the CPU. A GPU compiles shaders for each, so it takes only the
/// default mode and the first template.
fn pictures(scene: &Scene, settings: &Settings) -> Vec<(String, Picture)> {
    let modes = LightSampling::ALL.map(|mode| (mode.name(), Settings { light_sampling: mode, ..settings.clone() }));
    let graph = |name| Settings { graph: Some(Graph::open(name).unwrap()), ..settings.clone() };
    let ways = Vec::from_iter(modes.into_iter().chain(TEMPLATES.iter().map(|it| (it.name, graph(it.name)))));
    let mut pictures = Vec::new();
    for device in devices() {
        let mut renderer = Renderer::new(scene, device).unwrap();
        let is_taken =
            |name| device == Device::Cpu || [LightSampling::default().name(), TEMPLATES[0].name].contains(&name);
        for (name, settings) in ways.iter().filter(|(name, _)| is_taken(*name)) {
            let (label, film) = (format!("{name} on {}", device.name()), renderer.render(settings).unwrap());
            assert_eq!(film.statistics().invalid_samples, 0, "{label}");
            pictures.push((label, film.picture()));
        }
    }
    pictures
}

fn devices() -> impl Iterator<Item = Device> {
    [Device::Cpu].into_iter().chain(has_gpu().then_some(Device::Gpu))
}

#[track_caller]
fn assert_mean(picture: &Picture, expected: Vec3, tolerance: f64, label: &str) {
    let ratio = picture.mean() / expected.as_dvec3();
    assert!((ratio - 1.0).abs().max_element() < tolerance, "{label}: the mean is {ratio} of what it should be");
}

#[test]
fn a_glossy_room_looks_the_same_at_any_scale_place_and_brightness() {
    let (room, settings) = (builtin("emitter-field-mixed"), small(12, 32, 1));
    let usual = pictures(&room, &settings);
    for (scale, distance, brightness) in [(1e-4, 0.0, 1e-6), (1e5, 0.0, 1e12), (1e-4, 0.01, 1e12), (1e5, 1e8, 1e-6)] {
        let mut scene = relocated(room.clone(), scale, distance * Vec3::new(1.0, -0.7, 0.5));
        scene.materials.iter_mut().for_each(|material| material.emission *= brightness);
        scene.lights.iter_mut().for_each(|light| light.intensity *= brightness);
        scene.environment *= brightness;
        for ((label, mut picture), (_, usual)) in pictures(&scene, &settings).into_iter().zip(&usual) {
            picture.pixels.iter_mut().for_each(|pixel| *pixel /= brightness);
            let error = picture.compare(usual).unwrap();
            assert!(
                (error.mean_ratio - 1.0).abs() < 0.01 && error.mape < 0.04,
                "{label}, {scale}, {distance}: {error:?}"
            );
        }
    }
}

#[test]
fn an_instance_too_large_for_floats_is_refused_although_its_mesh_is_shared() {
    let mut scene = lambert_floor();
    scene.add_instance(0, Affine3A::from_scale(Vec3::splat(1e12)));
    let error = Renderer::new(&scene, Device::Cpu).err().unwrap().to_string();
    assert!(error.contains("instance 1 has a triangle 8e12 long"), "{error}");
}

/// A black room with a floor that `lamp` alone lights.
fn dim_room(lamp: Panel) -> (Scene, Layers) {
    let mut scene = lambert_floor();
    add_panel(&mut scene, lamp, Material::emitter(RADIANCE));
    let black = scene.add_material(Material::lambert(Vec3::ZERO));
    scene.add_box(black, Vec3::ZERO, Vec3::splat(2.0), Quat::IDENTITY);
    let reflected = |point, _| (ALBEDO * RADIANCE).as_dvec3() * lamp.form_factor(point);
    let exact = reflections(&scene.cameras[0], 8, 3, reflected);
    (scene, exact)
}

type AddLight = fn(&mut Scene, Vec3);

/// Each adds a light of some brightness outside the [`dim_room`].
const OUTSIDE: [(&str, AddLight); 4] = [
    ("a panel", |scene, radiance| {
        add_panel(scene, Panel::overhead(3.0 * Vec3::Y, 0.5, 0.5), Material::emitter(radiance));
    }),
    ("a point light", |scene, intensity| {
        scene.lights.push(Light { kind: LightKind::Point { position: 3.0 * Vec3::Y, range: None }, intensity });
    }),
    ("a sun", |scene, intensity| {
        scene.lights.push(Light { kind: LightKind::Sun { direction: Vec3::NEG_Y }, intensity })
    }),
    ("a sky", |scene, radiance| scene.environment = radiance),
];

#[test]
fn a_dim_lamp_lights_its_room_whatever_shines_outside() {
    let (mut scene, exact) = dim_room(Panel::overhead(Vec3::new(0.2, 0.8, -0.2), 0.9, 0.9));
    OUTSIDE.iter().for_each(|(_, add)| add(&mut scene, 1e12 * RADIANCE));
    for (label, picture) in pictures(&scene, &small(8, 512, 1)) {
        assert_mean(&picture, exact[1].mean().as_vec3(), 0.03, &label);
    }
}

#[test]
fn adaptive_keeps_sampling_a_small_lamp_that_hidden_lights_outshine() {
    const LAMP_AREA: f32 = 0.04 * 0.04;
    let (alone, exact) = dim_room(Panel::overhead(Vec3::new(0.2, 0.8, -0.2), 0.02, 0.02));
    for (name, add) in OUTSIDE {
        for ratio in [1e3, 1e12] {
            let mut scene = alone.clone();
            add(&mut scene, ratio * LAMP_AREA * RADIANCE);
            let picture = Renderer::new(&scene, Device::Cpu).unwrap().render(&small(8, 16, 1)).unwrap().picture();
            let errors =
                picture.pixels.iter().zip(&exact[1].pixels).map(|(found, exact)| (found.x / exact.x - 1.0).abs());
            let worst = errors.fold(0.0, f32::max);
            assert!(worst < 0.1, "a pixel is off by {worst} beside {name} that is {ratio} times as bright");
        }
    }
}

#[test]
fn faint_lights_are_weighted_alike_by_light_samples_and_by_rays_that_find_them() {
    let lamp = Panel::overhead(Vec3::new(0.2, 0.8, -0.2), 0.6, 0.6);
    let (mut scene, sky) = (Scene { environment: 0.1 * RADIANCE, ..lambert_floor() }, 0.1);
    add_panel(&mut scene, lamp, Material::emitter(RADIANCE));
    // It hides from the floor in a black box, which is too small to shade it.
    let (black, position) = (scene.add_material(Material::lambert(Vec3::ZERO)), Vec3::new(0.0, 3.0, 4.0));
    scene.add_box(black, position, Vec3::splat(0.01), Quat::IDENTITY);
    scene.lights.push(Light { kind: LightKind::Point { position, range: None }, intensity: 1e12 * RADIANCE });
    let reflected = |point, _| (ALBEDO * RADIANCE).as_dvec3() * (sky + (1.0 - sky) * lamp.form_factor(point));
    let truth = Truth::Exact(reflections(&scene.cameras[0], 8, 3, reflected));
    Trial { estimators: &Estimator::ADAPTIVE, ..Trial::new(small(8, 16, 1)) }
        .assert_converges(&mut Studio::new(&scene), truth);
}

#[test]
fn one_pixel_in_a_white_furnace_gains_one_for_each_of_64_bounces() {
    let mut scene = Scene::default();
    let walls =
        scene.add_material(Material { emission: Vec3::ONE, double_sided: true, ..Material::lambert(Vec3::ONE) });
    scene.add_box(walls, Vec3::ZERO, Vec3::ONE, Quat::IDENTITY);
    scene.cameras.push(Camera::looking_at(Vec3::ZERO, Vec3::NEG_Z, 1.0));
    let settings = Settings { roulette_start: 65, ..small(1, 1024, Settings::MAX_DEPTH) };
    for (label, picture) in pictures(&scene, &settings) {
        let is_graph = TEMPLATES.iter().any(|template| label.starts_with(template.name));
        let (expected, tolerance) = if is_graph { (2.0, 0.05) } else { (65.0, 0.007) };
        assert_mean(&picture, Vec3::splat(expected), tolerance, &label);
    }
}

#[test]
fn without_geometry_there_is_the_sky_and_without_light_nothing() {
    let sun = Light { kind: LightKind::Sun { direction: Vec3::NEG_Y }, intensity: Vec3::ONE };
    let empty = Scene { environment: RADIANCE, lights: vec![sun], ..Scene::default() };
    for (scene, color) in [(empty, RADIANCE), (lambert_floor(), Vec3::ZERO)] {
        for (label, picture) in pictures(&scene, &small(2, 4, 1)) {
            assert_eq!(picture, flat(2, color), "{label}");
        }
    }
}

#[test]
fn numbers_that_are_not_finite_are_refused_by_name_and_spoil_no_renderer() {
    type Mistake = fn(&mut Scene, f32);
    let mistakes: [(Mistake, &str); 5] = [
        (|scene, x| scene.meshes[0].positions[1].x = x, "mesh 0: positions"),
        (|scene, x| scene.meshes[0].normals = vec![Vec3::new(0.0, 1.0, x); 4], "mesh 0: normals"),
        (|scene, x| scene.meshes[0].uv_sets[0][3].y = x, "mesh 0: texture coordinates"),
        (|scene, x| scene.instances[0].transform.translation.z = x, "instance 0: the transform"),
        (|scene, x| scene.materials[0].emission.y = x, "material 0: emission"),
    ];
    let (valid, settings) = (Scene { environment: RADIANCE, ..lambert_floor() }, small(2, 4, 1));
    for device in devices() {
        let mut renderer = Renderer::new(&valid, device).unwrap();
        let before = renderer.render(&settings).unwrap().picture();
        for (mistake, place) in mistakes {
            for number in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
                let mut scene = valid.clone();
                mistake(&mut scene, number);
                let error = renderer.update(&scene).unwrap_err().to_string();
                assert!(error.contains(&format!("{place} must be finite")), "{error}");
            }
        }
        assert_eq!(renderer.render(&settings).unwrap().picture(), before);
    }
}

#[test]
fn thousands_of_textures_may_fill_more_than_one_gpu_binding() {
    // Each pixel sees a tile with two textures. They take 151 MB, where lavapipe binds 128 MiB.
    const SIDE: u32 = 64;
    let (mut scene, mut expected) = (Scene::default(), Vec::new());
    for tile in 0..SIDE * SIDE {
        let (column, row) = (tile % SIDE, tile / SIDE);
        let colors =
            [[column, row, 63 - row], [row, 63 - column, column]].map(|color| color.map(|step| 4 * step as u8));
        let [base_color_texture, emission_texture] = [(96, colors[0]), (2, colors[1])].map(|(side, [r, g, b])| {
            Some(Texture::new(scene.add_image(Image::from_fn(side, side, |_, _| [r, g, b, 255]))))
        });
        let glowing = Material { emission: Vec3::ONE, ..Material::lambert(Vec3::ONE) };
        let material = scene.add_material(Material { base_color_texture, emission_texture, ..glowing });
        scene.add_quad(material, Vec3::new(column as f32 - 31.5, 31.5 - row as f32, 0.0), 0.5 * Vec3::X, 0.5 * Vec3::Y);
        expected.push(colors.map(|color| Vec3::from(color.map(|byte| f32::from(byte) / 255.0)).map(decode_srgb)));
    }
    let projection = Projection::Orthographic { height: SIDE as f32 };
    scene.cameras.push(Camera { projection, ..Camera::looking_at(Vec3::Z, Vec3::ZERO, 1.0) });
    for device in devices() {
        let settings = Settings { layers: vec![Extra::Albedo], ..small(SIDE, 1, 0) };
        let film = Renderer::new(&scene, device).unwrap().render(&settings).unwrap();
        let layers = [film.named_layer(Extra::Albedo.name()).unwrap(), film.layer(Layer::Emission)];
        for (tile, colors) in expected.iter().enumerate() {
            for (layer, color) in layers.iter().zip(colors) {
                let found = layer.pixels[tile];
                assert!(found.abs_diff_eq(*color, 5e-4), "tile {tile} on {} is {found}, not {color}", device.name());
            }
        }
    }
}

fn decode_srgb(encoded: f32) -> f32 {
    if encoded <= 0.040_45 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
}
