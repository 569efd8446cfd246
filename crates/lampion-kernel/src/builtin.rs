//! What the translator knows by name. This file is not translated: each target has its own form of these items.

/// A read-only array of records, which a back end keeps wherever suits it.
#[derive(Clone, Copy, Debug)]
pub struct Buffer<'a, T>(pub &'a [T]);

impl<T: Copy> Buffer<'_, T> {
    /// The record at `index`, which must be in range.
    #[inline(always)]
    pub fn at(self, index: u32) -> T {
        self.0[index as usize]
    }
}

impl<T> Default for Buffer<'_, T> {
    fn default() -> Self {
        Self(&[])
    }
}

/// The smaller value, or `b` if the two are equal or unordered. Unlike `f32::min`, it is one SIMD instruction.
#[inline(always)]
pub fn min(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

/// The larger value, or `b` if the two are equal or unordered.
#[inline(always)]
pub fn max(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// The upper half of the 64-bit product.
#[inline(always)]
pub fn mul_high(a: u32, b: u32) -> u32 {
    ((u64::from(a) * u64::from(b)) >> 32_u32) as u32
}
