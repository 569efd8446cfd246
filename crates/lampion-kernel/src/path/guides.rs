//! What the camera's rays find, apart from light: the layers that guide compositors and denoisers.

use crate::geometry::Hit;
use crate::layered::LayeredBsdf;
use crate::path::{Arrival, Sink, Vertex, guide_target};
use crate::scene::Scene;
use crate::surface::SurfacePoint;
use crate::vector::{Rgb, Vec3, vec3};

/// The deposits that [`deposit_guides`] makes: the albedo, the normal, and `(1, depth, 0)`.
pub const GUIDES: u32 = 3;

/// Deposits the guides of the camera ray in `slot`, which has found `hit` along `direction`.
#[cold]
pub fn deposit_guides(scene: &Scene, slot: u32, direction: Vec3, hit: Hit, out: &mut impl Sink) {
    let vertex = Vertex::new(scene, Arrival { hit, direction, slot, throughput: Rgb::ONE, padding: 0 }, 0);
    let mut layers = LayeredBsdf::default();
    layers.load(scene, &vertex);
    let specular = vertex.surface.bsdf.specular_albedo();
    let mut albedo = vertex.surface.bsdf.diffuse * (1.0 - specular.max_component() * vertex.surface.bsdf.specular);
    albedo = albedo + specular;
    if layers.applies(scene) {
        albedo = layers.albedo;
    }
    let position = SurfacePoint::new(scene, scene.quads.at(hit.triangle >> 1_u32), hit).position;
    let depth = (position - scene.job.camera.eye).dot(scene.job.camera.forward);
    let target = guide_target(scene, slot >> scene.wave.branch_bits);
    out.deposit(target, albedo.max(Rgb::ZERO).min(Rgb::ONE));
    out.deposit(target + 1, vertex.surface.frame.normal);
    out.deposit(target + 2, vec3(1.0, depth, 0.0));
}
