//! A sampled connection to a light, and what it contributes.

use crate::bsdf::DELTA_DENSITY;
use crate::builtin::{max, min};
use crate::geometry::{Ray, clearance};
use crate::layered::LayeredBsdf;
use crate::light::environment::sample_environment_map;
use crate::math::{INV_PI, TINY, square};
use crate::path::{ShadowRay, Sink, Vertex, environment_plane, omits_light};
use crate::scene::Scene;
use crate::surface::Surface;
use crate::vector::{Rgb, Vec2, Vec3};
use crate::warp::cosine_hemisphere;

/// Light that reaches a vertex, unless something is in the way.
#[derive(Clone, Copy, Debug)]
pub struct LightSample {
    /// The unit direction towards the light.
    pub direction: Vec3,
    /// With `reach`, the shadow ray, which ends just clear of the light.
    pub segment: Vec3,
    /// The shadow ray's length, in lengths of `segment`.
    pub reach: f32,
    /// The radiance over the density; black where the sample failed.
    pub weight: Rgb,
    /// The solid-angle density once the light is chosen, or [`DELTA_DENSITY`].
    pub density: f32,
    /// Where the plane of deposits for its light group begins.
    pub plane: u32,
}

impl LightSample {
    /// A sample that carries nothing.
    #[inline]
    pub fn dark() -> Self {
        Self { direction: Vec3::ZERO, segment: Vec3::ZERO, reach: 0.0, weight: Rgb::ZERO, density: 0.0, plane: 0 }
    }

    /// Light from infinitely far along the unit `direction`.
    #[inline]
    pub fn distant(scene: &Scene, direction: Vec3, weight: Rgb, density: f32) -> Self {
        Self {
            direction,
            segment: direction,
            reach: scene.job.secondary_range,
            weight,
            density,
            plane: environment_plane(scene),
        }
    }

    /// The environment: a map by its brightness, and a constant one by the cosine.
    #[inline]
    pub fn environment(scene: &Scene, surface: Surface, point: Vec2) -> Self {
        if scene.features.environment_map != 0 {
            return sample_environment_map(scene, point);
        }
        let local = cosine_hemisphere(point);
        let density = max(local.z * INV_PI, 1.0e-12);
        Self::distant(scene, surface.frame.to_world(local), scene.job.environment * (1.0 / density), density)
    }

    /// The point `spot`, chosen with a density over its area, seen from `origin`. It is black from behind a
    /// one-sided emitter and beyond the secondary range.
    #[inline]
    pub fn on_emitter(scene: &Scene, origin: Vec3, spot: EmitterPoint, area_density: f32) -> Self {
        let distance_squared = max(spot.offset.dot(spot.offset), TINY);
        let distance = distance_squared.sqrt();
        let direction = spot.offset * (1.0 / distance);
        let facing = -direction.dot(spot.normal);
        let lit = (facing > 0.0 || (spot.two_sided && facing < 0.0)) && distance <= scene.job.secondary_range;
        let spread = facing.abs() / (distance_squared * area_density);
        let gap = clearance(spot.normal, spot.magnitude + origin.abs()).copysign(facing);
        Self {
            direction,
            segment: spot.normal.mul_add(3.0 * gap, spot.offset),
            reach: 1.0,
            weight: if lit { spot.radiance * spread } else { Rgb::ZERO },
            density: 1.0 / max(spread, TINY),
            plane: spot.plane,
        }
    }
}

/// A point on an emitter.
#[derive(Clone, Copy, Debug)]
pub struct EmitterPoint {
    /// From the receiver to the point.
    pub offset: Vec3,
    /// The unit normal of the front.
    pub normal: Vec3,
    /// Bounds the coordinates of the emitter's corners.
    pub magnitude: Vec3,
    /// What it emits there, alpha included.
    pub radiance: Rgb,
    /// Whether the back emits.
    pub two_sided: bool,
    /// As in [`LightSample`].
    pub plane: u32,
}

/// What a light sample gives if nothing is in the way, before MIS.
#[derive(Clone, Copy, Debug)]
pub struct Reflected {
    /// The BSDF, the cosine and the sample's weight.
    pub value: Rgb,
    /// The density of BSDF sampling in its direction; 0 for a light that no ray can hit.
    pub bsdf_density: f32,
}

/// Reflects `sample` at `surface`, or at its `layers`.
#[inline]
pub fn reflect_light(scene: &Scene, surface: Surface, layers: &LayeredBsdf, sample: LightSample) -> Reflected {
    let incoming = surface.frame.to_local(sample.direction);
    let mut bsdf = surface.bsdf.evaluate(incoming);
    let mut above = sample.direction.dot(surface.geometric_normal) > 0.0;
    if layers.applies(scene) && above {
        bsdf = layers.reflection(incoming);
        above = layers.lit;
    }
    if omits_light(scene, scene.wave.bounce + 1) {
        above = false;
    }
    Reflected {
        value: if above { bsdf.value * sample.weight } else { Rgb::ZERO },
        bsdf_density: if sample.density < DELTA_DENSITY { bsdf.density } else { 0.0 },
    }
}

/// The shadow ray that adds `value`, times the path's throughput, to the film if `sample` is visible.
#[inline]
pub fn shadow_ray(vertex: &Vertex, sample: LightSample, value: Rgb) -> ShadowRay {
    ShadowRay {
        ray: Ray::new(vertex.surface.origin, sample.segment, sample.reach),
        value: value * vertex.throughput,
        target: sample.plane + vertex.light_target,
    }
}

/// Queues [`shadow_ray`], unless it has nothing to add.
#[inline]
pub fn connect_light(vertex: &Vertex, sample: LightSample, value: Rgb, out: &mut impl Sink) {
    if !value.is_zero() {
        out.connect(shadow_ray(vertex, sample, value));
    }
}

/// The MIS weight of the technique with density `own` (Veach and Guibas 1995). It is 1 where `other` is zero.
#[inline]
pub fn power_heuristic(own: f32, other: f32) -> f32 {
    let ratio = min(other / max(own, TINY), 1.0e18);
    1.0 / (1.0 + square(ratio))
}
