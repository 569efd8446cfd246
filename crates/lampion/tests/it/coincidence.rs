//! Surfaces that coincide, and instances that are squashed, look like their plain equivalents in every mode.

use glam::{Affine3A, Quat, Vec3};
use lampion::scene::{Camera, Material, Mesh, Scene};
use lampion::{Device, Layer, Picture, Renderer, Settings};

use crate::support::{Estimator, small};

const FLOOR: usize = 0;
const LAMP: usize = 1;

fn empty() -> Scene {
    Scene { materials: vec![Material::lambert(Vec3::splat(0.5)), Material::emitter(Vec3::ONE)], ..Scene::default() }
}

/// The direct light of `scene`, seen from half a unit above the origin of `place`, in every mode.
fn pictures(scene: &Scene, place: Affine3A) -> [Picture; 5] {
    let [eye, target] = [Vec3::new(0.1, 0.5, 0.2), Vec3::ZERO].map(|point| place.transform_point3(point));
    let settings = Settings { camera: Some(Camera::looking_at(eye, target, 1.0)), ..small(16, 256, 1) };
    let mut renderer = Renderer::new(scene, Device::Cpu).unwrap();
    Estimator::ALL.map(|estimator| renderer.render(&estimator.apply(&settings)).unwrap().layer(Layer::Direct))
}

#[test]
fn a_lamp_is_seen_once_through_whatever_coincides_with_it() {
    let turned =
        Affine3A::from_rotation_translation(Quat::from_scaled_axis(Vec3::new(0.3, 0.7, -0.4)), Vec3::splat(7.0));
    for place in [Affine3A::IDENTITY, turned] {
        let render = |first: Option<Mesh>| {
            let mut scene = empty();
            let lamp = Mesh::quad(LAMP, Vec3::Y, Vec3::X, Vec3::Z);
            for mesh in first.into_iter().chain([lamp, Mesh::quad(FLOOR, Vec3::ZERO, Vec3::Z, Vec3::X)]) {
                let mesh = scene.add_mesh(mesh);
                scene.add_instance(mesh, place);
            }
            pictures(&scene, place)
        };
        let alone = render(None);
        for (name, other, hides) in [
            ("a flush ceiling", Mesh::quad(FLOOR, Vec3::Y, 2.0 * Vec3::X, 3.0 * Vec3::Z), false),
            ("a lamp at its back", Mesh::quad(LAMP, Vec3::Y, Vec3::Z, Vec3::X), false),
            ("its copy", Mesh::quad(LAMP, Vec3::Y, Vec3::X, Vec3::Z), false),
            ("a ceiling just below", Mesh::quad(FLOOR, 0.999 * Vec3::Y, 2.0 * Vec3::X, 3.0 * Vec3::Z), true),
        ] {
            for (picture, alone) in render(Some(other)).iter().zip(&alone) {
                let ratio = picture.mean().x / alone.mean().x;
                assert!((ratio - f64::from(!hides)).abs() < 0.01, "{name} gives {ratio} at {place}");
            }
        }
    }
}

#[test]
fn a_squashed_instance_looks_the_same_shared_as_alone() {
    let place = Affine3A::from_rotation_translation(Quat::from_rotation_z(0.3), Vec3::new(100.0, 10.0, 100.0));
    for thickness in [0.01, 0.003, 1e-6, 0.0] {
        let mut scene = empty();
        let lamp = scene.add_mesh(Mesh::quad(LAMP, 0.3 * Vec3::Y, 0.02 * Vec3::X, 0.02 * Vec3::Z));
        scene.add_instance(lamp, place);
        let plate = scene.add_mesh(Mesh::cuboid(FLOOR, Vec3::ZERO, Vec3::ONE, Quat::IDENTITY));
        let squash = place * Affine3A::from_scale(Vec3::new(5.0, thickness, 5.0)) * Affine3A::from_rotation_x(0.01);
        scene.add_instance(plate, squash);
        let [alone, ..] = pictures(&scene, place);
        scene.add_instance(plate, Affine3A::from_translation(-50.0 * Vec3::Y) * squash);
        let [shared, ..] = pictures(&scene, place);
        let difference = |(a, b): (&Vec3, &Vec3)| f64::from((a.x - b.x).abs());
        let error = shared.pixels.iter().zip(&alone.pixels).map(difference).sum::<f64>() / 256.0 / alone.mean().x;
        assert!(error < 0.02, "{error} at thickness {thickness}");
    }
}

#[test]
fn a_scene_too_large_for_floats_is_refused() {
    let mut scene = empty();
    scene.add_quad(FLOOR, Vec3::ZERO, 1e10 * Vec3::Z, 1e10 * Vec3::X);
    assert!(Renderer::new(&scene, Device::Cpu).is_err_and(|error| error.to_string().contains("limit")));
}
