//! The edges of what can be rendered, and what is refused.

use lampion::scene::glam::Vec3;
use lampion::scene::{Light, LightKind, Material, Scene};
use lampion::{Device, Layer, LightSampling, Renderer, Settings};

use crate::support::exact::Panel;
use crate::support::floor::{RADIANCE, add_panel, flat, lambert_floor};
use crate::support::{Studio, builtin, small};

#[test]
fn an_empty_scene_shows_its_environment() {
    let mut studio = Studio::new(&Scene::default());
    for sky in [Vec3::ZERO, RADIANCE] {
        studio.for_each(&Settings { environment: Some(sky), ..small(3, 4, 4) }, |label, renderer, settings| {
            let film = renderer.render(settings).unwrap();
            assert_eq!([film.layer(Layer::Emission), film.picture()], [flat(3, sky), flat(3, sky)], "{label}");
            assert_eq!((film.statistics().shadow_rays, film.statistics().invalid_samples), (0, 0), "{label}");
        });
    }
}

#[test]
fn a_scene_without_light_is_black() {
    Studio::new(&lambert_floor()).for_each(&small(3, 4, 4), |label, renderer, settings| {
        let film = renderer.render(settings).unwrap();
        assert_eq!((film.picture(), film.statistics().invalid_samples), (flat(3, Vec3::ZERO), 0), "{label}");
    });
}

#[test]
fn one_pixel_one_row_one_column_and_the_last_sample() {
    let mut studio = Studio::new(&Scene { environment: RADIANCE, ..builtin("cornell") });
    for (width, height, first_sample) in [(1, 1, 0), (67, 1, 0), (1, 67, 0), (2, 2, Settings::MAX_SAMPLES - 1)] {
        let settings = Settings { width, height, first_sample, ..small(1, 1, Settings::MAX_DEPTH) };
        studio.for_each(&settings, |label, renderer, settings| {
            let film = renderer.render(settings).unwrap();
            assert_eq!(film.picture().pixels.len() as u32, width * height, "{label}");
            assert!(film.picture().mean().is_finite() && film.statistics().invalid_samples == 0, "{label}");
        });
    }
}

#[test]
fn rays_are_counted() {
    let mut scene = lambert_floor();
    add_panel(&mut scene, Panel::overhead(Vec3::Y, 0.5, 0.5), Material::emitter(RADIANCE));
    Studio::new(&scene).for_each(&small(5, 4, 0), |label, renderer, settings| {
        let [unlit, lit] = [0, 1].map(|depth| renderer.render(&Settings { depth, ..settings.clone() }).unwrap());
        assert_eq!((unlit.statistics().closest_rays, unlit.statistics().shadow_rays), (100, 0), "{label}");
        let rays = (lit.statistics().closest_rays, lit.statistics().shadow_rays);
        match settings.light_sampling {
            LightSampling::UniformArea => assert_eq!(rays, (200, 100), "{label}"),
            _ => assert!(rays.0 >= 100 && rays.1 >= 100, "{label}: {rays:?}"),
        }
    });
}

#[test]
fn invalid_samples_are_counted_and_black() {
    // Within 0.2 of the light, the floor's radiance overflows.
    let kind = LightKind::Point { position: 0.1 * Vec3::Y, range: None };
    let scene = Scene { lights: vec![Light { kind, intensity: Vec3::splat(1e38) }], ..lambert_floor() };
    Studio::new(&scene).for_each(&small(16, 1, 1), |label, renderer, settings| {
        let film = renderer.render(settings).unwrap();
        let (pixels, invalid) = (film.picture().pixels, film.statistics().invalid_samples);
        assert!(pixels.iter().all(|pixel| pixel.is_finite()), "{label}");
        let black = pixels.iter().filter(|&&pixel| pixel == Vec3::ZERO).count() as u64;
        assert!(invalid > 0 && invalid == black, "{label}: {invalid} invalid samples, {black} black pixels");
    });
}

#[test]
fn settings_out_of_range_are_refused_by_name() {
    let mut renderer = Renderer::new(&builtin("cornell"), Device::Cpu).unwrap();
    let valid = small(2, 1, 1);
    for (settings, name) in [
        (Settings { width: 0, ..valid.clone() }, "size"),
        (Settings { height: Settings::MAX_SIDE + 1, ..valid.clone() }, "size"),
        (Settings { samples: 0, ..valid.clone() }, "samples"),
        (Settings { first_sample: u32::MAX, ..valid.clone() }, "samples"),
        (Settings { depth: Settings::MAX_DEPTH + 1, ..valid.clone() }, "depth"),
        (Settings { secondary_range: f32::NAN, ..valid.clone() }, "secondary range"),
        (Settings { environment: Some(Vec3::NEG_X), ..valid.clone() }, "environment"),
    ] {
        let error = renderer.render(&settings).unwrap_err().to_string();
        assert!(error.contains(name), "{error}");
    }
}

#[test]
fn an_invalid_scene_is_refused() {
    let mut scene = lambert_floor();
    scene.meshes[0].triangles.push([0, 1, 99]);
    let error = Renderer::new(&scene, Device::Cpu).err().unwrap().to_string();
    assert!(error.contains("vertex 99"), "{error}");
}

#[test]
fn a_texture_may_be_larger_than_one_gpu_binding() {
    // 144 MB, where lavapipe binds 128 MiB. The last rows are blue, and they and the lights lie in the second binding.
    let (mut scene, side) = (Scene::default(), 6000);
    let rows = |_, y| if y < side / 16 * 15 { [255, 0, 0, 255] } else { [0, 0, 255, 255] };
    let emission_texture =
        Some(lampion::scene::Texture::new(scene.add_image(lampion::scene::Image::from_fn(side, side, rows))));
    let screen = scene.add_material(Material { emission_texture, ..Material::emitter(Vec3::ONE) });
    scene.add_quad(screen, Vec3::ZERO, Vec3::X, Vec3::Y);
    let camera = Some(lampion::scene::Camera::looking_at(Vec3::Z, Vec3::ZERO, std::f32::consts::FRAC_PI_2));
    let Studio { cpu, gpu, .. } = Studio::new(&scene);
    for mut renderer in [cpu].into_iter().chain(gpu) {
        let mean = renderer.render(&Settings { camera: camera.clone(), ..small(16, 4, 0) }).unwrap().picture().mean();
        assert!(mean.abs_diff_eq([15.0 / 16.0, 0.0, 1.0 / 16.0].into(), 1e-3), "{mean} on {:?}", renderer.device());
    }
}
