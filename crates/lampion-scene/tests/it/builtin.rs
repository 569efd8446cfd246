//! Built-in scenes, the shapes that they are made of, and automatic framing.

use std::collections::HashSet;

use lampion_scene::glam::{Quat, Vec3};
use lampion_scene::{BUILTIN_SCENES, Material, Mesh, Projection, Scene, load};

fn builtin(name: &str) -> Scene {
    load(format!("builtin:{name}"), &Default::default()).unwrap()
}

fn corners(mesh: &Mesh) -> impl Iterator<Item = [Vec3; 3]> {
    mesh.triangles.iter().map(|triangle| triangle.map(|corner| mesh.positions[corner as usize]))
}

/// Each emissive triangle's normal, as long as the triangle's area.
fn emitter_areas(scene: &Scene) -> impl Iterator<Item = Vec3> {
    let emitters = scene.meshes.iter().filter(|mesh| scene.materials[mesh.material].emission != Vec3::ZERO);
    emitters.flat_map(corners).map(|[a, b, c]| 0.5 * (b - a).cross(c - a))
}

#[test]
fn every_builtin_scene_is_valid_and_has_a_camera_and_light() {
    for listed in BUILTIN_SCENES {
        let scene = builtin(listed.name);
        assert_eq!(scene.validate(), Ok(()), "{}", listed.name);
        assert!(!scene.cameras.is_empty() && scene.emissive_triangle_count() > 0, "{}", listed.name);
    }
}

#[test]
fn the_emitter_fields_face_down_and_share_one_total_area() {
    for (name, triangles) in [("emitter-field", 3200), ("emitter-field-metal", 3200), ("emitter-field-mixed", 50)] {
        let scene = builtin(name);
        assert_eq!(scene.emissive_triangle_count(), triangles);
        assert!(emitter_areas(&scene).sum::<Vec3>().abs_diff_eq(1600.0 * 0.03 * 0.03 * Vec3::NEG_Y, 1e-3));
    }
    assert_eq!(builtin("many-emitters").emissive_triangle_count(), 32);
    let scene = builtin("emitter-field-textured");
    let textured = scene.meshes.iter().filter(|mesh| scene.materials[mesh.material].emission_texture.is_some());
    assert_eq!(textured.count(), 1600_usize.div_ceil(3));
}

#[test]
fn boxes_and_spheres_are_closed_and_face_outwards() {
    let centre = Vec3::new(0.3, -7.1, 2.9);
    let cuboid = Mesh::cuboid(0, centre, Vec3::new(0.1, 0.7, 1.3), Quat::from_rotation_x(0.4));
    for mesh in [cuboid, Mesh::sphere(0, centre, 0.7, 2), Mesh::sphere(0, centre, 0.7, 11)] {
        let mut edges = HashSet::new();
        for triangle @ [a, b, c] in corners(&mesh) {
            assert!((b - a).cross(c - a).dot(a - centre) > 0.0);
            let [a, b, c] = triangle.map(|corner| corner.to_array().map(f32::to_bits));
            assert!([(a, b), (b, c), (c, a)].into_iter().all(|edge| edges.insert(edge)));
        }
        assert!(edges.iter().all(|&(from, to)| edges.contains(&(to, from))));
    }
}

#[test]
fn the_framing_camera_is_nearly_filled_by_the_scene() {
    for (half_size, aspect) in [(Vec3::ONE, 1.5), (Vec3::new(900.0, 1.0, 1.0), 0.5), (Vec3::new(0.0, 0.1, 0.1), 3.0)] {
        let mut scene = Scene::default();
        let material = scene.add_material(Material::default());
        scene.add_box(material, Vec3::splat(50.0), half_size, Quat::IDENTITY);
        let camera = scene.framing_camera(aspect);
        let Projection::Perspective { vertical_fov } = camera.projection else { panic!("a pinhole") };
        let reach = scene.bounds().unwrap().corners().map(|corner| {
            let seen = camera.transform.inverse().transform_point3(corner);
            assert!(seen.z < 0.0);
            (seen.x.abs() / aspect).max(seen.y.abs()) / (-seen.z * (0.5 * vertical_fov).tan())
        });
        assert!((0.9..1.0).contains(&reach.into_iter().fold(0.0, f32::max)), "{reach:?}");
    }
}

#[test]
fn an_empty_scene_has_no_bounds_but_a_valid_framing_camera() {
    let mut scene = Scene::default();
    scene.cameras.push(scene.framing_camera(1.0));
    assert_eq!((scene.bounds(), scene.validate()), (None, Ok(())));
}
