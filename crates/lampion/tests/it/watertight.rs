//! No ray escapes a closed mesh, on any device.

use glam::{Affine3A, Quat, Vec3};
use lampion::Settings;
use lampion::kernel::geometry::Ray;
use lampion::kernel::random::{mix_bits, unit_float};
use lampion::kernel::scene::NONE;
use lampion::scene::prepare::to_kernel;
use lampion::scene::{Material, Mesh, Scene};

use crate::support::{Studio, small};

fn uniform(state: &mut u32) -> f32 {
    *state += 1;
    unit_float(mix_bits(*state))
}

fn in_cube(state: &mut u32) -> Vec3 {
    Vec3::from([0; 3].map(|_| 2.0 * uniform(state) - 1.0))
}

/// Placements from tiny to huge, turned, mirrored, stretched into slivers, and far from the origin.
fn placements() -> [Affine3A; 7] {
    let turn = Quat::from_euler(glam::EulerRot::XYZ, 0.3, 1.1, -0.7);
    let place = Affine3A::from_scale_rotation_translation;
    [
        Affine3A::IDENTITY,
        place(Vec3::splat(1e-4), turn, Vec3::ZERO),
        place(Vec3::splat(1e5), turn, Vec3::splat(3e4)),
        place(Vec3::new(-1.0, 2.0, 0.5), turn, Vec3::X),
        place(Vec3::new(100.0, 0.05, 1.0), turn, Vec3::ZERO),
        place(Vec3::ONE, turn, Vec3::new(700.0, -300.0, 500.0)),
        place(Vec3::ONE, Quat::IDENTITY, Vec3::new(700.0, -300.0, 500.0)),
    ]
}

/// A closed mesh at `place`. If it is `shared`, a second instance keeps it from being flattened.
fn enclosure(mesh: &Mesh, place: Affine3A, shared: bool) -> Scene {
    let mut scene = Scene::default();
    scene.add_material(Material::lambert(Vec3::splat(0.8)));
    let index = scene.add_mesh(mesh.clone());
    scene.add_instance(index, place);
    if shared {
        scene.add_instance(index, place * Affine3A::from_translation(5.0 * Vec3::Y));
    }
    scene
}

fn closed_meshes() -> [Mesh; 2] {
    [Mesh::sphere(0, Vec3::ZERO, 1.0, 24), Mesh::cuboid(0, Vec3::ZERO, Vec3::ONE, Quat::IDENTITY)]
}

/// Rays from inside to every corner and along every edge of `mesh`, some from its very middle.
fn aimed_rays(mesh: &Mesh, place: Affine3A) -> Vec<Ray> {
    let mut state = 0;
    let edges = mesh.triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]).cycle();
    let ray = |(index, edge): (usize, [u32; 2])| {
        let [from, to] = edge.map(|vertex| place.transform_point3(mesh.positions[vertex as usize]));
        let target = from.lerp(to, [0.0, 0.5, uniform(&mut state)][index / 7 % 3]);
        let origin = place.transform_point3(in_cube(&mut state) * [0.0, 0.55][index / 5 % 2]);
        Ray::new(to_kernel(origin), to_kernel(target - origin), f32::MAX)
    };
    edges.take(40_000).enumerate().map(ray).collect()
}

/// For the oracle, the CPU, any GPU and its ray queries, how many of `rays` hit nothing.
fn escapes(scene: &Scene, rays: &[Ray]) -> Vec<usize> {
    let Studio { oracle, cpu, gpu } = Studio::new(scene);
    let misses = |mut renderer: lampion::Renderer| {
        renderer.trace(rays).unwrap().iter().filter(|crossing| crossing.hit.triangle == NONE).count()
    };
    let native = gpu.as_ref().and_then(|_| crate::traversals::native(scene));
    [oracle, cpu].into_iter().chain(gpu).chain(native).map(misses).collect()
}

#[test]
fn rays_aimed_at_vertices_and_edges_do_not_escape() {
    for mesh in closed_meshes() {
        for (place, shared) in placements().into_iter().flat_map(|place| [(place, false), (place, true)]) {
            let escaped = escapes(&enclosure(&mesh, place, shared), &aimed_rays(&mesh, place));
            assert!(escaped.iter().all(|&count| count == 0), "{escaped:?} escaped from {place}, shared: {shared}");
        }
    }
}

#[test]
fn the_same_rays_find_a_missing_triangle() {
    let [mut sphere, _] = closed_meshes();
    let rays = aimed_rays(&sphere, Affine3A::IDENTITY);
    sphere.triangles.remove(100);
    assert!(escapes(&enclosure(&sphere, Affine3A::IDENTITY, false), &rays).iter().all(|&count| count > 0));
}

#[test]
fn the_wide_and_the_compute_traversal_find_the_same_crossings() {
    let (mut scene, mut state) = (Scene::default(), 0);
    let material = scene.add_material(Material::default());
    let shared = scene.add_mesh(Mesh::sphere(material, Vec3::ZERO, 0.05, 4));
    for _ in 0..500 {
        let [centre, u, v, spot] = [0; 4].map(|_| in_cube(&mut state));
        scene.add_quad(material, centre, 0.3 * uniform(&mut state).powi(4) * u, 0.05 * v);
        scene.add_instance(shared, Affine3A::from_scale_rotation_translation(u + 1.5, Quat::from_scaled_axis(v), spot));
    }
    let ray = |_| Ray::new(to_kernel(in_cube(&mut state)), to_kernel(in_cube(&mut state)), 3.0 * uniform(&mut state));
    let rays: Vec<_> = (0..50_000).map(ray).collect();
    let Studio { mut oracle, mut cpu, .. } = Studio::new(&scene);
    let expected = oracle.trace(&rays).unwrap();
    assert!(expected.iter().filter(|crossing| crossing.hit.triangle != NONE).count() > 10_000);
    assert!(cpu.trace(&rays).unwrap() == expected);
}

#[test]
fn the_sky_does_not_leak_into_a_closed_room() {
    for mesh in closed_meshes() {
        for (place, shared) in [(1, false), (2, true), (3, true), (5, false), (6, false)]
            .map(|(index, shared)| (placements()[index], shared))
        {
            let [eye, corner] = [Vec3::ZERO, Vec3::ONE].map(|point| place.transform_point3(point));
            let camera = Some(lampion::scene::Camera::looking_at(eye, corner, 1.0));
            let settings = Settings { camera, environment: Some(Vec3::ONE), ..small(32, 16, 4) };
            let Studio { mut cpu, .. } = Studio::new(&enclosure(&mesh, place, shared));
            assert_eq!(cpu.render(&settings).unwrap().picture().mean().max_element(), 0.0, "{place}, shared: {shared}");
        }
    }
}
