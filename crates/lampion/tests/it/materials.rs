//! Layered materials against closed forms, and every mode against `uniform-area` on scenes that mix them.

use lampion::kernel::layered::{Encounter, Finish, LayeredBsdf, MODEL_GLASS};
use lampion::kernel::vector::Frame;
use lampion::scene::glam::{Affine3A, DVec3, Quat, Vec3, Vec4};
use lampion::scene::prepare::{from_kernel, to_kernel};
use lampion::scene::*;
use lampion::{Device, Renderer, Settings};

use crate::sky::sunny_sky;
use crate::support::convergence::{Trial, Truth};
use crate::support::exact::Panel;
use crate::support::floor::{ALBEDO, RADIANCE, add_panel, floor, reflections};
use crate::support::{Studio, small};

/// The mean of the picture is within `tolerance` of `expected`, relatively, on every device and in every mode.
#[track_caller]
fn assert_mean(scene: &Scene, settings: Settings, expected: Vec3, tolerance: f32) {
    Studio::new(scene).for_each(&settings, |label, renderer, settings| {
        let film = renderer.render(settings).unwrap();
        let mean = film.picture().mean().as_vec3();
        assert_eq!(film.statistics().invalid_samples, 0, "{label}");
        assert!((mean - expected).abs().cmple(expected * tolerance).all(), "{label}: {mean} against {expected}");
    });
}

/// A camera at z = 5 that looks straight at the middle of the unit square.
fn head_on() -> Scene {
    let projection = Projection::Orthographic { height: 0.5 };
    Scene {
        cameras: vec![Camera { projection, ..Camera::looking_at(5.0 * Vec3::Z, Vec3::ZERO, 1.0) }],
        ..Scene::default()
    }
}

fn add_wall(scene: &mut Scene, material: Material, z: f32) {
    let material = scene.add_material(material);
    scene.add_quad(material, z * Vec3::Z, Vec3::X, Vec3::Y);
}

fn clearcoated(base: Material, roughness: f32) -> Material {
    Material { clearcoat: Some(Clearcoat { strength: 1.0, roughness, ..Clearcoat::default() }), ..base }
}

#[test]
fn white_objects_vanish_in_a_furnace() {
    let white = Material::lambert(Vec3::ONE);
    let materials = [
        Material::glass(1.5, 0.0),
        Material { volume: None, ..Material::glass(1.5, 0.0) },
        Material { transmission: 1.0, volume: Some(Volume::default()), ..Material::dielectric(Vec3::ONE, 0.0) },
        Material::metal(Vec3::ONE, 0.0),
        Material { scattering: Scattering::Plastic { nonlinear: true }, roughness: 0.0, ..white.clone() },
        Material { sheen: Some(Sheen { color: Vec3::ONE, roughness: 0.5, ..Sheen::default() }), ..white.clone() },
        clearcoated(white, 0.0),
    ];
    for material in materials {
        let mut scene = Scene { environment: RADIANCE, ..head_on() };
        let material = scene.add_material(material);
        scene.add_box(material, Vec3::ZERO, Vec3::splat(0.3), Quat::from_scaled_axis(Vec3::new(0.5, 0.7, 0.1)));
        assert_mean(&scene, small(16, 128, 40), RADIANCE, 0.01);
    }
}

#[test]
fn bumpy_mirrors_vanish_in_a_furnace() {
    // Tilts of up to 80°, many of which would mirror the view into the floor.
    let bumps = Image::from_fn(4, 4, |column, row| [85 * column as u8, 85 * row as u8, 160, 255]);
    let mirror = Material::metal(Vec3::ONE, 0.0);
    for material in [mirror.clone(), clearcoated(mirror, 0.0)] {
        let mut scene = Scene { environment: RADIANCE, ..floor(material) };
        let mut texture = Texture::new(scene.add_image(bumps.clone()));
        texture.transform.matrix2 *= 30.0;
        scene.materials[0].normal_texture = Some(texture);
        assert_mean(&scene, small(16, 64, 1), RADIANCE, 0.01);
    }
}

#[test]
fn the_diffuse_lobe_keeps_a_normal_that_is_bent_for_reflections() {
    let (normal, towards_sun) = (Vec3::new(0.8, 0.0, 0.6), Vec3::new(0.96, 0.0, 0.28));
    for ior in [1.5, 1.4] {
        let mut scene = head_on();
        add_wall(&mut scene, Material { specular: 1.0e-4, ior, ..Material::dielectric(ALBEDO, 0.0) }, 0.0);
        scene.meshes[0].normals = vec![normal; 4];
        scene.lights.push(Light { kind: LightKind::Sun { direction: -towards_sun }, intensity: RADIANCE });
        let expected = ALBEDO * RADIANCE * normal.dot(towards_sun) / std::f32::consts::PI;
        assert_mean(&scene, small(4, 4, 1), expected, 0.001);
    }
}

#[test]
fn a_slab_absorbs_by_beers_law_between_its_reflections() {
    let color = Vec3::new(0.9, 0.5, 0.2);
    let mut scene = head_on();
    let glass =
        scene.add_material(Material { volume: Some(Volume::attenuating(color, 0.5)), ..Material::glass(1.5, 0.0) });
    scene.add_box(glass, Vec3::ZERO, Vec3::new(1.0, 1.0, 0.5), Quat::IDENTITY);
    add_wall(&mut scene, Material::emitter(RADIANCE), -1.0);
    let crossing = color * color;
    let passed = 0.96 * 0.96 * crossing / (1.0 - (0.04 * crossing).powf(2.0));
    assert_mean(&scene, small(16, 256, 8), RADIANCE * passed, 0.025);
}

#[test]
fn an_emitter_inside_glass_is_dimmed_by_absorption_and_refraction() {
    let color = Vec3::new(0.9, 0.5, 0.2);
    let mut scene = head_on();
    add_wall(&mut scene, Material { volume: Some(Volume::attenuating(color, 2.0)), ..Material::glass(1.5, 0.0) }, 1.0);
    add_wall(&mut scene, Material::emitter(RADIANCE), -1.0);
    assert_mean(&scene, small(16, 64, 1), RADIANCE * color * 0.96 / 2.25, 0.005);
}

#[test]
fn a_sun_shows_through_rough_glass() {
    let towards_sun = Vec3::new(-0.1, -0.5, -1.0).normalize();
    for volume in [None, Some(Volume::default())] {
        let mut scene = floor(Material { volume, ..Material::glass(1.5, 0.7) });
        scene.lights.push(Light { kind: LightKind::Sun { direction: -towards_sun }, intensity: RADIANCE });
        let (white, up) = (to_kernel(Vec3::ONE), to_kernel(Vec3::Y));
        let pane = Finish { model: MODEL_GLASS, base_color: white, transmission: 1.0, ..Finish::default() };
        let finish = Finish { ior: 1.5, roughness: 0.7, solid: volume.is_some().into(), ..pane };
        let passed = |_, outgoing: DVec3| {
            let encounter =
                Encounter { outgoing: to_kernel(outgoing.as_vec3()), frame: Frame::around(up), ..Encounter::default() };
            let value = LayeredBsdf::new(finish, encounter).transmission(to_kernel(towards_sun)).value;
            (from_kernel(value) * RADIANCE).as_dvec3()
        };
        let truth = Truth::Exact(reflections(&scene.cameras[0], 8, 2, passed));
        Trial::new(small(8, 16, 1)).assert_converges(&mut Studio::new(&scene), truth);
    }
}

#[test]
fn a_black_back_reflects_nothing() {
    for (turn, expected) in [(0.0, ALBEDO), (std::f32::consts::PI, Vec3::ZERO)] {
        let mut scene = Scene { environment: Vec3::ONE, ..head_on() };
        add_wall(&mut scene, Material { black_back: true, ..Material::lambert(ALBEDO) }, 0.0);
        scene.instances[0].transform = Affine3A::from_rotation_y(turn);
        assert_mean(&scene, small(8, 64, 1), expected, 0.01);
    }
}

#[test]
fn unlit_surfaces_and_float_textures_show_their_colours() {
    let texel = Vec3::new(0.75, 0.5, 0.25);
    let mut scene = Scene { environment: RADIANCE, ..head_on() };
    let base_color_texture = Some(Texture::new(scene.add_image(Image::from_linear(1, 1, &[texel]))));
    add_wall(
        &mut scene,
        Material { scattering: Scattering::Unlit, base_color_texture, ..Material::lambert(ALBEDO) },
        0.0,
    );
    scene.meshes[0].colors = vec![Vec4::new(0.5, 1.0, 1.0, 1.0); 4];
    assert_mean(&scene, small(4, 4, 2), ALBEDO * texel * Vec3::new(0.5, 1.0, 1.0), 1e-5);

    let mut scene = head_on();
    let emission_texture = Some(Texture::new(scene.add_image(Image::from_linear(1, 1, &[4096.0 * texel]))));
    add_wall(&mut scene, Material { emission_texture, ..Material::emitter(RADIANCE) }, 0.0);
    assert_mean(&scene, small(4, 4, 2), 4096.0 * texel * RADIANCE, 1e-5);
}

#[track_caller]
fn assert_modes_agree(scene: &Scene, depth: u32) {
    let mut reference = Renderer::new(scene, Device::Cpu).unwrap();
    let trial = Trial { resolution: 0.02, ..Trial::new(small(8, 16, depth)) };
    trial.assert_converges(&mut Studio::new(scene), Truth::Rendered(&mut reference));
}

/// A floor under a lamp, a point light and a sky with a sun.
fn lit_floor(material: Material) -> Scene {
    let mut scene = Scene { environment: Vec3::splat(0.5), environment_map: Some(sunny_sky()), ..floor(material) };
    add_panel(&mut scene, Panel::overhead(Vec3::new(0.3, 1.0, -0.8), 0.8, 0.6), Material::emitter(RADIANCE));
    let kind = LightKind::Point { position: Vec3::new(-0.8, 0.9, 0.3), range: None };
    scene.lights.push(Light { kind, intensity: Vec3::ONE });
    scene
}

#[test]
fn modes_agree_on_glass_a_clearcoat_and_an_environment_map() {
    let mut scene = lit_floor(clearcoated(Material::dielectric(ALBEDO, 0.5), 0.2));
    let tinted = Some(Volume::attenuating(Vec3::new(0.5, 0.9, 0.7), 0.2));
    for (x, roughness, volume) in [(-0.17, 0.0, tinted), (0.0, 0.4, tinted), (0.17, 0.3, None)] {
        let glass = scene.add_material(Material { volume, ..Material::glass(1.5, roughness) });
        scene.add_sphere(glass, Vec3::new(x, 0.09, 0.0), 0.08, 6);
    }
    assert_modes_agree(&scene, 1);
    assert_modes_agree(&scene, 5);
}

#[test]
fn modes_agree_with_every_layer_textured() {
    let mut scene = lit_floor(Material::default());
    let image =
        Image::from_fn(4, 4, |column, row| [70 + 40 * column as u8, 70 + 40 * row as u8, 220, 255 - 30 * row as u8]);
    let mut pattern = Texture::new(scene.add_image(image));
    pattern.transform.matrix2 *= 9.0;
    let texture = Some(pattern);
    let coat = Clearcoat { strength: 1.0, texture, roughness: 0.5, roughness_texture: texture, ..Clearcoat::default() };
    scene.materials[0] = Material {
        base_color_texture: texture,
        metallic: 0.4,
        specular_texture: texture,
        specular_color_texture: texture,
        transmission: 0.5,
        transmission_texture: texture,
        clearcoat: Some(Clearcoat { normal_texture: texture, ..coat }),
        sheen: Some(Sheen { color: ALBEDO, color_texture: texture, roughness: 0.6, roughness_texture: texture }),
        anisotropy: Some(Anisotropy { strength: 0.8, rotation: 0.5, texture }),
        iridescence: Some(Iridescence { strength: 1.0, texture, thickness_texture: texture, ..Iridescence::default() }),
        ..Material::dielectric(ALBEDO, 0.4)
    };
    assert_modes_agree(&scene, 2);
}

#[test]
fn modes_agree_on_beckmann_metal_and_rough_plastic() {
    let copper = Scattering::Conductor { eta: Vec3::new(0.2, 0.92, 1.1), k: Vec3::new(3.9, 2.45, 2.14) };
    for scattering in [copper, Scattering::Plastic { nonlinear: false }] {
        let material = Material { scattering, microfacets: Microfacets::Beckmann, ..Material::lambert(ALBEDO) };
        assert_modes_agree(&lit_floor(material.with_alphas(0.1, 0.3)), 1);
    }
}
