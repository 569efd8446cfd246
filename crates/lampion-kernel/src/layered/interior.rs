//! What happens behind a surface: absorption, black backs, and the lights beyond rough glass.

use crate::builtin::mul_high;
use crate::exponential::exponential;
use crate::geometry::{Hit, Ray};
use crate::layered::LayeredBsdf;
use crate::material::{MATERIAL_ABSORBS, MATERIAL_BLACK_BACK};
use crate::path::{ShadowRay, Vertex};
use crate::random::{Random, THROUGH_STREAM};
use crate::scene::{NONE, Scene};
use crate::surface::SurfacePoint;
use crate::vector::{Rgb, vec3};

/// What the last stretch of a path has met with.
#[derive(Clone, Copy, Debug)]
pub struct Passage {
    /// The share of light that was not absorbed.
    pub transmittance: Rgb,
    /// Whether it ends on a black back.
    pub ends_black: bool,
}

/// The passage of `ray` from `start`, which may be nowhere, to `hit`. Paths do not remember volumes: a ray is inside one if either of its ends lies on
/// the back of that volume's surface.
#[cold]
pub fn passage_to(scene: &Scene, ray: Ray, start: Hit, hit: Hit) -> Passage {
    let mut passage = Passage { transmittance: Rgb::ONE, ends_black: false };
    let quad = scene.quads.at(hit.triangle >> 1_u32);
    let mut medium = NONE;
    if start.triangle != NONE {
        let left = scene.quads.at(start.triangle >> 1_u32);
        if scene.materials.at(left.material).reflection.flags & MATERIAL_ABSORBS != 0
            && ray.direction.dot(SurfacePoint::new(scene, left, start).normal) < 0.0
        {
            medium = left.material;
        }
    }
    let flags = scene.materials.at(quad.material).reflection.flags;
    if medium == NONE && flags & (MATERIAL_ABSORBS | MATERIAL_BLACK_BACK) == 0 {
        return passage;
    }
    let end = SurfacePoint::new(scene, quad, hit);
    if ray.direction.dot(end.normal) > 0.0 {
        passage.ends_black = flags & MATERIAL_BLACK_BACK != 0;
        if flags & MATERIAL_ABSORBS != 0 && medium == NONE {
            medium = quad.material;
        }
    }
    if medium != NONE {
        let absorption = scene.layers.at(scene.materials.at(medium).reflection.layers).absorption;
        let depth = absorption * (end.position - ray.origin).length();
        passage.transmittance = vec3(exponential(-depth.x), exponential(-depth.y), exponential(-depth.z));
    }
    passage
}

/// A shadow ray through a rough, transmitting surface to one punctual light, which no BSDF sample could find.
#[cold]
pub fn light_through(scene: &Scene, vertex: &Vertex, layers: &LayeredBsdf) -> Option<ShadowRay> {
    if layers.finish.transmission == 0.0 || !layers.facets().is_rough() {
        return None;
    }
    let ticket = Random { stream: THROUGH_STREAM, ..vertex.random }.sobol(vertex.bounce).point()[0];
    let origin = layers.far_origin;
    let sample = scene.lights.at(mul_high(ticket, scene.job.light_count)).sample(scene, origin);
    if sample.direction.dot(vertex.surface.geometric_normal) < 0.0 {
        let passed = layers.transmission(vertex.surface.frame.to_local(sample.direction)).value;
        let value = passed * sample.weight * vertex.throughput * scene.job.light_count as f32;
        if !value.is_zero() {
            let ray = Ray::new(origin, sample.segment, sample.reach);
            return Some(ShadowRay { ray, value, target: sample.plane + vertex.light_target });
        }
    }
    None
}
