//! Sampler versions 1 to 3 are frozen: stored captures rely on their bits.

use glam::{Affine3A, Vec3};
use lampion::scene::{Camera, Image, Light, LightKind, Material, Projection, Scene, Texture};
use lampion::{Device, Layer, LightSampling, Renderer, Settings};

use crate::support::small;

/// Every category of light and every basic lobe, built without the platform's transcendental functions.
fn scene() -> Scene {
    let mut scene = Scene { environment: Vec3::new(0.125, 0.25, 0.5), ..Scene::default() };
    let matte = scene.add_material(Material::lambert(Vec3::new(0.75, 0.5, 0.25)));
    let metal = scene.add_material(Material::metal(Vec3::splat(0.875), 0.25));
    let paint = scene.add_material(Material::dielectric(Vec3::new(0.25, 0.5, 0.75), 0.5));
    scene.add_quad(matte, Vec3::NEG_Z, Vec3::X, Vec3::Y);
    scene.add_quad(metal, Vec3::new(-0.75, 0.0, -0.5), Vec3::new(0.25, 0.0, -0.5), Vec3::Y);
    scene.add_quad(paint, Vec3::new(0.0, -0.75, -0.5), Vec3::X, Vec3::new(0.0, 0.25, -0.5));
    let checks =
        scene.add_image(Image::from_fn(4, 4, |x, y| if (x + y) % 2 == 0 { [255; 4] } else { [40, 90, 0, 255] }));
    for index in 0..12_u8 {
        let (step, half) = (f32::from(index), 0.25 / f32::from(1 + index * index));
        let emission_texture = (index % 3 == 0).then(|| Texture::new(checks));
        let lamp = Material {
            emission_texture,
            double_sided: index % 4 == 1,
            ..Material::emitter(Vec3::new(1.0, 2.0, step) / half)
        };
        let lamp = scene.add_material(lamp);
        scene.add_quad(
            lamp,
            Vec3::new(0.125 * step - 0.5, 0.75 - 0.0625 * step, 0.015625 * step - 0.25),
            half * Vec3::Y,
            half * Vec3::X,
        );
    }
    scene.lights.push(Light { kind: LightKind::Point { position: Vec3::X, range: None }, intensity: Vec3::ONE });
    scene.lights.push(Light { kind: LightKind::Sun { direction: Vec3::new(0.0, -0.6, -0.8) }, intensity: Vec3::ONE });
    scene
}

/// FNV-1a over the bits of every layer.
fn digest(renderer: &mut Renderer, mode: LightSampling, seed: u64) -> u64 {
    let mut camera = Camera::looking_at(Vec3::Z, Vec3::ZERO, 1.0);
    (camera.transform, camera.projection) =
        (Affine3A::from_translation(Vec3::Z), Projection::Orthographic { height: 2.0 });
    let film =
        renderer.render(&Settings { light_sampling: mode, seed, camera: Some(camera), ..small(16, 8, 6) }).unwrap();
    let words = Layer::ALL.into_iter().flat_map(|layer| film.layer(layer).pixels).flat_map(|pixel| pixel.to_array());
    words
        .flat_map(f32::to_le_bytes)
        .fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

#[test]
fn samplers_1_to_3_keep_their_bits() {
    let modes = [LightSampling::UniformArea, LightSampling::ProjectedSolidAngle, LightSampling::FormFactor];
    let recorded: [u64; 3] = [0x523e60b12c1493e0, 0xf19b74cd09081810, 0x09799980eae7db3c];
    for device in [Device::Oracle, Device::Cpu] {
        let mut renderer = Renderer::new(&scene(), device).unwrap();
        assert_eq!(modes.map(|mode| digest(&mut renderer, mode, 1 << 40 | 5)), recorded, "on {device:?}");
        assert_ne!(digest(&mut renderer, modes[0], 5), recorded[0], "the digest sees the seed's upper half");
    }
}

#[test]
fn a_scene_keeps_the_digest_that_its_captures_resume_by() {
    assert_eq!(scene().digest(), 0xb2f614f588542c346b9b3918f86a04b4);
}
