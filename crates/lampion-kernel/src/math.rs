//! Scalar functions, built from correctly rounded operations so that the oracle and SIMD agree bit for bit.

use crate::builtin::{max, min};
use crate::vector::{Vec2, vec2};

/// Half a turn, in radians.
pub const PI: f32 = core::f32::consts::PI;
/// One over π.
pub const INV_PI: f32 = 1.0 / PI;
/// The largest `f32` below one.
pub const BELOW_ONE: f32 = 0.999_999_94;
/// A finite stand-in for infinity, which WGSL may assume away.
pub const HUGE: f32 = 3.0e38;
/// Keeps a denominator positive without leaving the normal range.
pub const TINY: f32 = 1.0e-36;

/// `x` times itself.
#[inline]
pub fn square(x: f32) -> f32 {
    x * x
}

/// `x` limited to `low..=high`. NaN gives `low`.
#[inline]
pub fn clamp(x: f32, low: f32, high: f32) -> f32 {
    min(max(x, low), high)
}

/// `a` at `t = 0` and `b` at `t = 1`.
#[inline]
pub fn lerp(a: f32, b: f32, t: f32) -> f32 {
    (b - a).mul_add(t, a)
}

/// The square root, with rounding errors below zero taken as zero.
#[inline]
pub fn safe_sqrt(x: f32) -> f32 {
    max(x, 0.0).sqrt()
}

/// Whether `x` is neither infinite nor NaN. It reads the bits, so a shader compiler cannot assume the answer.
#[inline]
pub fn is_finite(x: f32) -> bool {
    x.to_bits() & 0x7f80_0000 != 0x7f80_0000
}

/// The whole number nearest to `x`, which must be from 0 to 2²². It is cheaper than a saturating cast.
#[inline]
pub fn small_integer(x: f32) -> u32 {
    (x + 8_388_608.0).to_bits() & 0x007f_ffff
}

/// The point of the unit circle at `turns` full turns from the x axis, within 2e-7.
#[inline]
pub fn unit_circle(turns: f32) -> Vec2 {
    let quarters = turns.mul_add(4.0, 0.5).floor();
    let angle = quarters.mul_add(-0.25, turns) * (2.0 * PI);
    let s = angle * angle;
    // Taylor series, on at most an eighth of a turn.
    let sine_tail = s.mul_add(1.0 / 362_880.0, -1.0 / 5040.0).mul_add(s, 1.0 / 120.0).mul_add(s, -1.0 / 6.0);
    let sine = (angle * s).mul_add(sine_tail, angle);
    let cosine = s.mul_add(1.0 / 40_320.0, -1.0 / 720.0).mul_add(s, 1.0 / 24.0).mul_add(s, -0.5).mul_add(s, 1.0);
    let quadrant = quarters as i32 as u32;
    let point = if quadrant & 1 == 0 { vec2(cosine, sine) } else { vec2(-sine, cosine) };
    if quadrant & 2 == 0 { point } else { -point }
}
