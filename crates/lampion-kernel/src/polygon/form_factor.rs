//! Cheap form factors for weighing lights against each other (Hill and Heitz 2016, "Real-Time Area Lighting: a
//! Journey from Research to Production").

use super::triangle::{RelativeTriangle, VertexTriple};
use crate::builtin::{max, min};
use crate::math::{INV_PI, PI, TINY, clamp, square};
use crate::vector::Vec3;

/// Triangles under this angular size, in radians, are taken to lie at their centroids.
const LARGEST_POINTLIKE_SIZE: f32 = 0.25;
/// The least form factor of a triangle with a vertex above the horizon, over the triple product of its directions.
const FORM_FACTOR_FLOOR: f32 = 1.0 / 64.0;

/// Approximates the clamped cosine's integral over `triangle`, from 0 to 1. It may be zero for one that barely rises
/// above the horizon.
#[inline]
pub fn approximate_form_factor(triangle: RelativeTriangle) -> f32 {
    floored_form_factor(triangle, 0.0)
}

/// [`approximate_form_factor`], raised so that it is positive wherever the exact form factor is. Lights chosen in
/// proportion to it therefore give an unbiased estimate.
#[inline]
pub fn supported_form_factor(triangle: RelativeTriangle) -> f32 {
    floored_form_factor(triangle, FORM_FACTOR_FLOOR)
}

#[inline]
fn floored_form_factor(triangle: RelativeTriangle, floor: f32) -> f32 {
    if triangle.top() <= 0.0 {
        return 0.0;
    }
    let triple_product = triangle.triple_product();
    if triangle.is_smaller_than(LARGEST_POINTLIKE_SIZE) {
        let centroid = triangle.centroid();
        let distance_squared = centroid.dot(centroid);
        let height = max(0.5 * INV_PI * centroid.z, floor * distance_squared.sqrt());
        return triple_product.abs() * height / square(distance_squared);
    }
    let v = VertexTriple::of(triangle);
    let scale_a = 1.0 / max(v.a.dot(v.a), TINY).sqrt();
    let scale_b = 1.0 / max(v.b.dot(v.b), TINY).sqrt();
    let scale_c = 1.0 / max(v.c.dot(v.c), TINY).sqrt();
    let a = v.a * scale_a;
    let b = v.b * scale_b;
    let c = v.c * scale_c;
    let sum = edge_form_factor(a, b) + edge_form_factor(b, c) + edge_form_factor(c, a);
    let vector = sum * (0.5 * INV_PI).copysign(triple_product);
    let mut form_factor = vector.z;
    if min(min(a.z, b.z), c.z) < 0.0 {
        // A sphere with the same vector form factor stands in for the triangle that the horizon cuts.
        let length = vector.length();
        form_factor = length.mul_add(length, vector.z) / (length + 1.0);
    }
    let least = floor * triple_product.abs() * scale_a * scale_b * scale_c;
    if triple_product == 0.0 { 0.0 } else { clamp(form_factor, least, 1.0) }
}

/// An edge's unit normal times its angle, from unit directions. The fit of `θ / sin θ` is within 0.73%.
#[inline]
fn edge_form_factor(start: Vec3, end: Vec3) -> Vec3 {
    let normal = start.cross(end);
    let cosine = start.dot(end);
    let mut ratio = cosine.abs().mul_add(0.308_609, -0.879_406).mul_add(cosine.abs(), 0.5 * PI);
    if cosine < 0.0 {
        ratio = PI / max(normal.dot(normal), TINY).sqrt() - ratio;
    }
    normal * ratio
}
