//! Maps from the unit square that keep stratification.

use crate::builtin::max;
use crate::math::{TINY, safe_sqrt, unit_circle};
use crate::vector::{Vec2, Vec3, vec2, vec3};

/// A uniform point of the unit disk (Shirley and Chiu 1997, "A Low Distortion Map Between Disk and Square").
#[inline]
pub fn concentric_disk(point: Vec2) -> Vec2 {
    let centred = point.mul_add(2.0, vec2(-1.0, -1.0));
    let wide = centred.x.abs() > centred.y.abs();
    let radius = if wide { centred.x } else { centred.y };
    let slope = (if wide { centred.y } else { centred.x }) / max(radius.abs(), TINY).copysign(radius);
    let rim = unit_circle(slope * 0.125) * radius;
    if wide { rim } else { vec2(rim.y, rim.x) }
}

/// A direction above the xy plane with density `z / π`.
#[inline]
pub fn cosine_hemisphere(point: Vec2) -> Vec3 {
    let disk = concentric_disk(point);
    vec3(disk.x, disk.y, safe_sqrt(1.0 - disk.dot(disk)))
}

/// A uniform direction above the xy plane.
#[inline]
pub fn uniform_hemisphere(point: Vec2) -> Vec3 {
    let disk = concentric_disk(point);
    let depth = disk.dot(disk);
    let rim = disk * safe_sqrt(2.0 - depth);
    vec3(rim.x, rim.y, 1.0 - depth)
}

/// Barycentrics that are uniform over a triangle.
#[inline]
pub fn uniform_triangle(point: Vec2) -> Vec2 {
    vec2(1.0 - point.y, point.y) * point.x.sqrt()
}
