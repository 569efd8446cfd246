use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i32x8, mask32x8, u32x4, u32x8};

use super::{Rows, plain_numbers};

#[cfg(target_arch = "x86_64")]
type Baseline = fearless_simd::Sse2;
#[cfg(target_arch = "aarch64")]
type Baseline = fearless_simd::Neon;
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
type Baseline = fearless_simd::Fallback;

pub type Floats = f32x8<Baseline>;
pub type Unsigned = u32x8<Baseline>;
pub type Signed = i32x8<Baseline>;
pub type Flags = mask32x8<Baseline>;

pub const LANES: usize = 8;

/// Leaves one function as it is: this level needs no features.
#[doc(hidden)]
#[macro_export]
macro_rules! with_portable_features {
    ($($function:tt)*) => { $($function)* };
}

plain_numbers!(portable);

pub fn is_supported() -> bool {
    true
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[inline(always)]
pub fn token() -> Baseline {
    // SAFETY: SSE2 is part of x86-64, and NEON of AArch64.
    unsafe { Baseline::assume_supported() }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
#[inline(always)]
pub fn token() -> Baseline {
    Baseline::new()
}

#[inline(always)]
pub fn min(a: Floats, b: Floats) -> Floats {
    a.simd_lt(b).select(a, b)
}

#[inline(always)]
pub fn max(a: Floats, b: Floats) -> Floats {
    a.simd_gt(b).select(a, b)
}

#[inline(always)]
pub fn mul_high(a: Unsigned, b: Unsigned) -> Unsigned {
    Unsigned::from_fn(token(), |lane| ((u64::from(a[lane]) * u64::from(b[lane])) >> 32) as u32)
}

#[inline(always)]
pub fn permute(values: Unsigned, indices: Unsigned) -> Unsigned {
    Unsigned::from_fn(token(), |lane| values[indices[lane] as usize % LANES])
}

#[inline(always)]
pub fn column(rows: &Rows<Unsigned>, index: usize) -> Unsigned {
    debug_assert!(index < rows.width);
    Unsigned::from_fn(token(), |lane| rows.words[rows.starts[lane] as usize + index])
}

#[inline]
pub fn four_columns(rows: &Rows<Unsigned>, first: usize) -> [Unsigned; 4] {
    let row = |lane: usize| u32x4::from_slice(token(), &rows.words[rows.starts[lane] as usize + first..][..4]);
    let transposed = |lane: usize| {
        let (ac_low, ac_high) = row(lane).interleave(row(lane + 2));
        let (bd_low, bd_high) = row(lane + 1).interleave(row(lane + 3));
        [ac_low.zip_low(bd_low), ac_low.zip_high(bd_low), ac_high.zip_low(bd_high), ac_high.zip_high(bd_high)]
    };
    let (front, back) = (transposed(0), transposed(4));
    core::array::from_fn(|column| front[column].combine(back[column]))
}

#[inline(always)]
pub fn eight_columns(rows: &Rows<Unsigned>, first: usize) -> [[Unsigned; 4]; 2] {
    [four_columns(rows, first), four_columns(rows, first + 4)]
}
