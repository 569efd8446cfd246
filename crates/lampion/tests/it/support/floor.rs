//! Scenes in which the camera sees nothing but a floor, whose picture is therefore known exactly.

use lampion::Picture;
use lampion::scene::glam::{Affine3A, DVec2, DVec3, Vec3};
use lampion::scene::{Camera, LightKind, Material, Projection, Scene};

use super::exact::{Panel, gauss_square};
use super::statistics::Layers;

pub const ALBEDO: Vec3 = Vec3::new(0.8, 0.5, 0.3);
pub const RADIANCE: Vec3 = Vec3::new(3.0, 4.0, 5.0);

/// An unlit floor at y = 0. The camera is 0.6 above it, and sees it only where |x| < 0.8 and |z| < 1.4.
pub fn floor(material: Material) -> Scene {
    let mut scene = Scene::default();
    let material = scene.add_material(material);
    scene.add_quad(material, Vec3::ZERO, 4.0 * Vec3::Z, 4.0 * Vec3::X);
    scene.cameras.push(Camera::looking_at(Vec3::new(0.1, 0.6, 1.2), Vec3::ZERO, 25_f32.to_radians()));
    scene
}

pub fn lambert_floor() -> Scene {
    floor(Material::lambert(ALBEDO))
}

/// Adds a panel of a material of its own, and returns its instance's index.
pub fn add_panel(scene: &mut Scene, panel: Panel, material: Material) -> usize {
    let material = scene.add_material(material);
    scene.add_object(panel.mesh(material))
}

/// A floor's exact layers, from what it reflects at a point towards a direction. Each pixel is integrated in
/// `cells` × `cells` parts.
pub fn reflections(camera: &Camera, side: u32, cells: u32, reflected: impl Fn(DVec3, DVec3) -> DVec3) -> Layers {
    let pixel = |index: u32| {
        let corner = DVec2::new((index % side * cells).into(), (index / side * cells).into());
        let mut sum = DVec3::ZERO;
        for cell in (0..cells * cells).map(|cell| DVec2::new((cell % cells).into(), (cell / cells).into())) {
            for (node, weight) in gauss_square() {
                let (origin, direction) = ray(camera, (corner + cell + 0.5 + 0.5 * node) / f64::from(side * cells));
                sum += weight * reflected(origin - direction * (origin.y / direction.y), -direction);
            }
        }
        (sum / f64::from(cells * cells)).as_vec3()
    };
    let direct = Picture { width: side, height: side, pixels: (0..side * side).map(pixel).collect() };
    [flat(side, Vec3::ZERO), direct, flat(side, Vec3::ZERO)]
}

/// A square picture of one colour.
pub fn flat(side: u32, color: Vec3) -> Picture {
    Picture { width: side, height: side, pixels: vec![color; (side * side) as usize] }
}

/// The ray through a place in a square picture, from (0, 0) at the top left to (1, 1).
fn ray(camera: &Camera, place: DVec2) -> (DVec3, DVec3) {
    let across = DVec3::new(2.0 * place.x - 1.0, 1.0 - 2.0 * place.y, 0.0);
    let (origin, direction) = match camera.projection {
        Projection::Perspective { vertical_fov } => (DVec3::ZERO, across * (0.5 * f64::from(vertical_fov)).tan()),
        Projection::Orthographic { height } => (across * 0.5 * f64::from(height), DVec3::ZERO),
    };
    let transform = camera.transform.as_daffine3();
    (transform.transform_point3(origin), transform.transform_vector3(direction - DVec3::Z).normalize())
}

/// The same scene, scaled and then moved, with the same picture.
pub fn relocated(mut scene: Scene, scale: f32, offset: Vec3) -> Scene {
    let change = Affine3A::from_translation(offset) * Affine3A::from_scale(Vec3::splat(scale));
    for instance in &mut scene.instances {
        instance.transform = change * instance.transform;
    }
    for camera in &mut scene.cameras {
        camera.transform.translation = change.transform_point3a(camera.transform.translation);
    }
    for light in &mut scene.lights {
        if let LightKind::Point { position, range } | LightKind::Spot { position, range, .. } = &mut light.kind {
            (*position, *range) = (change.transform_point3(*position), range.map(|range| range * scale));
            light.intensity *= scale * scale;
        }
    }
    scene
}
