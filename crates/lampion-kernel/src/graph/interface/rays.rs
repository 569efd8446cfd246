//! Surface and visibility queries, and the light that a ray finds.

use bytemuck::{Pod, Zeroable};

use crate::builtin::max;
use crate::geometry::{Hit, Ray};
use crate::graph::{Ports, Shading};
use crate::layered::{Passage, light_through, passage_to};
use crate::light::emitter::{EmitterHit, emission_towards};
use crate::light::environment::evaluate_environment_map;
use crate::light::sample::LightSample;
use crate::material::{MATERIAL_EMITS, MATERIAL_SCATTERS};
use crate::math::INV_PI;
use crate::scene::{NONE, Scene};
use crate::surface::SurfacePoint;
use crate::vector::{Rgb, Vec2, Vec3, vec2};

/// Where a ray has ended.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct RayHit {
    /// The point, whose triangle is `NONE` if the ray escaped.
    pub hit: Hit,
    /// The ray's unit direction.
    pub direction: Vec3,
    /// How far it went.
    pub distance: f32,
}

/// The first surface along `ray`, whose direction has unit length.
#[inline]
pub fn find_surface(ray: Ray, ports: &mut impl Ports) -> RayHit {
    let crossing = ports.first_crossing(ray);
    RayHit { hit: crossing.hit, direction: ray.direction, distance: crossing.distance }
}

/// Whether no surface lies along `ray`.
#[inline]
pub fn is_unblocked(ray: Ray, ports: &mut impl Ports) -> bool {
    ports.crosses_nothing(ray)
}

/// `value` if `light` is visible from `shading`, else black. A black value takes no ray.
#[inline]
pub fn if_visible(shading: &Shading, light: LightSample, value: Rgb, ports: &mut impl Ports) -> Rgb {
    if value.is_zero() {
        return Rgb::ZERO;
    }
    let clear = ports.crosses_nothing(Ray::new(shading.position(), light.segment, light.reach));
    if clear { value } else { Rgb::ZERO }
}

/// The light of the punctual lights behind rough glass, which neither of the other kinds of sample can find.
#[inline]
pub fn punctual_light_through(scene: &Scene, shading: &Shading, ports: &mut impl Ports) -> Rgb {
    if shading.layers.applies(scene)
        && scene.job.light_count != 0
        && let Some(shadow) = light_through(scene, &shading.vertex, &shading.layers)
        && ports.crosses_nothing(shadow.ray)
    {
        return shadow.value;
    }
    Rgb::ZERO
}

/// Whether a ray has ended on a surface that reflects or transmits.
#[inline]
pub fn scatters(scene: &Scene, found: RayHit) -> bool {
    found.hit.triangle != NONE
        && material_flags(scene, found.hit) & MATERIAL_SCATTERS != 0
        && !passage_of(scene, found, Hit::nowhere()).ends_black
}

/// Light that a ray has found.
#[derive(Clone, Copy, Debug)]
pub struct FoundLight {
    /// What arrives along the ray.
    pub radiance: Rgb,
    /// The index of the emissive triangle, or `NONE` for the environment.
    pub emitter: u32,
    /// The point on that triangle.
    pub barycentric: Vec2,
    /// The solid-angle density of the ray under `sample_emitter` by area, or under `sample_environment`.
    pub density: f32,
}

/// The emitter or the environment that a camera ray sees.
#[inline]
pub fn light_seen(scene: &Scene, found: RayHit) -> Rgb {
    light_along(scene, found, Hit::nowhere(), Vec3::ZERO).radiance
}

/// The emitter or the environment that a ray from `shading` has found.
#[inline]
pub fn light_found(scene: &Scene, shading: &Shading, found: RayHit) -> FoundLight {
    light_along(scene, found, shading.vertex.arrival.hit, shading.normal())
}

fn light_along(scene: &Scene, found: RayHit, start: Hit, start_normal: Vec3) -> FoundLight {
    let hit = found.hit;
    let mut light = FoundLight { radiance: Rgb::ZERO, emitter: NONE, barycentric: vec2(0.0, 0.0), density: 0.0 };
    if hit.triangle == NONE {
        light.radiance = scene.job.environment;
        light.density = max(found.direction.dot(start_normal), 0.0) * INV_PI;
        if scene.features.environment_map != 0 {
            let map = evaluate_environment_map(scene, found.direction);
            light = FoundLight { radiance: map.radiance, density: map.density, ..light };
        }
    } else if material_flags(scene, hit) & MATERIAL_EMITS != 0 {
        let quad = scene.quads.at(hit.triangle >> 1_u32);
        let point = SurfacePoint::new(scene, quad, hit);
        let emitter = EmitterHit::new(scene, quad, hit, point, found.direction, found.distance * found.distance);
        light = FoundLight {
            radiance: emission_towards(scene, quad, hit, -found.direction.dot(point.normal))
                * passage_of(scene, found, start).transmittance,
            emitter: emitter.emitter,
            barycentric: hit.barycentric,
            density: emitter.area_sampling_density,
        };
    }
    light
}

#[inline]
fn material_flags(scene: &Scene, hit: Hit) -> u32 {
    scene.materials.at(scene.quads.at(hit.triangle >> 1_u32).material).reflection.flags
}

/// What the ray from `start` has met with on its way to a surface.
#[inline]
pub(super) fn passage_of(scene: &Scene, found: RayHit, start: Hit) -> Passage {
    let mut passage = Passage { transmittance: Rgb::ONE, ends_black: false };
    if scene.features.interiors != 0 {
        let end = SurfacePoint::new(scene, scene.quads.at(found.hit.triangle >> 1_u32), found.hit).position;
        let ray = Ray::new(found.direction.mul_add(-found.distance, end), found.direction, found.distance);
        passage = passage_to(scene, ray, start, found.hit);
    }
    passage
}
