//! The inverse tangent, built from correctly rounded operations like the functions of [`crate::math`].

use crate::builtin::{max, min};
use crate::math::{PI, TINY};

/// The angle of the point `(x, y)` from the x axis, in `-π..=π`, with a relative error under 3e-7. Zero at the origin.
///
/// Abramowitz and Stegun 1964, "Handbook of Mathematical Functions", 4.4.49.
#[inline]
pub fn arctangent(y: f32, x: f32) -> f32 {
    let ratio = min(x.abs(), y.abs()) / max(max(x.abs(), y.abs()), TINY);
    let s = ratio * ratio;
    let high = s.mul_add(0.002_866_225_7, -0.016_165_737).mul_add(s, 0.042_909_615).mul_add(s, -0.075_289_64);
    let tail = high.mul_add(s, 0.106_562_64).mul_add(s, -0.142_089).mul_add(s, 0.199_935_51).mul_add(s, -0.333_331_47);
    let in_octant = (ratio * s).mul_add(tail, ratio);
    let in_quadrant = if y.abs() > x.abs() { 0.5 * PI - in_octant } else { in_octant };
    let in_half_plane = if x < 0.0 { PI - in_quadrant } else { in_quadrant };
    in_half_plane.copysign(y)
}
