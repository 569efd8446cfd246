//! The exponential and the logarithm, built from correctly rounded operations like the functions of [`crate::math`].

use core::f32::consts::{LN_2, LOG2_E};

use crate::builtin::max;
use crate::math::{TINY, clamp};

/// `eˣ`, with a relative error under 5e-7. It is zero below −87, and stops growing at 88.
#[inline]
pub fn exponential(x: f32) -> f32 {
    let bounded = clamp(x, -87.0, 88.0);
    let octaves = bounded.mul_add(LOG2_E, 0.5).floor();
    // The second term is what rounding added to `LN_2`.
    let r = octaves.mul_add(1.904_654_3e-9, octaves.mul_add(-LN_2, bounded));
    let tail = r.mul_add(1.0 / 720.0, 1.0 / 120.0).mul_add(r, 1.0 / 24.0).mul_add(r, 1.0 / 6.0).mul_add(r, 0.5);
    let scale = f32::from_bits(((octaves + 127.0) as i32 as u32) << 23_u32);
    if x < -87.0 { 0.0 } else { tail.mul_add(r, 1.0).mul_add(r, 1.0) * scale }
}

/// The natural logarithm, with a relative error under 5e-7. Arguments below [`TINY`] count as that.
#[inline]
pub fn logarithm(x: f32) -> f32 {
    let bits = max(x, TINY).to_bits();
    // Splits off a mantissa between √½ and √2, where the series of the inverse hyperbolic tangent converges fast.
    let exponent = (bits + 0x004a_fb0d) >> 23_u32;
    let mantissa = f32::from_bits(bits + (127_u32 << 23_u32) - (exponent << 23_u32));
    let t = (mantissa - 1.0) / (mantissa + 1.0);
    let s = t * t;
    let series = s.mul_add(2.0 / 7.0, 2.0 / 5.0).mul_add(s, 2.0 / 3.0).mul_add(s, 2.0);
    (exponent as i32 as f32 - 127.0).mul_add(LN_2, t * series)
}

/// `base` to the power of `exponent`, for a base that is not negative.
#[inline]
pub fn power(base: f32, exponent: f32) -> f32 {
    exponential(logarithm(base) * exponent)
}
