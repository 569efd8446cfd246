//! What differs between the levels, and all of the crate's `unsafe`.
//!
//! The intrinsics here rely on the crate's one rule: a level is used only where its `is_supported()` is true.

#[cfg(target_arch = "x86_64")]
pub mod avx2;
#[cfg(target_arch = "x86_64")]
pub mod avx512;
pub mod portable;

use fearless_simd::{Simd, SimdBase};

/// Marks a level's number types as plain data, so that a struct of them is an array of `U32`.
macro_rules! plain_numbers {
    ($level:ident) => {
        plain_numbers!(crate::$level::F32, crate::$level::U32, crate::$level::I32);
    };
    ($($number:ty),*) => {$(
        // SAFETY: it transparently wraps a vector of 32-bit numbers and a zero-sized token, without padding.
        unsafe impl bytemuck::Zeroable for $number {}
        // SAFETY: as above; every bit pattern is a vector of numbers.
        unsafe impl bytemuck::Pod for $number {}
    )*};
}
use plain_numbers;

/// For each lane, `width` consecutive words that are known to lie within one slice.
pub struct Rows<'a, V> {
    words: &'a [u32],
    starts: V,
    width: usize,
}

impl<'a, V: Copy> Rows<'a, V> {
    /// Rows that would pass the end of `words` are moved back. `None` if not even one fits.
    #[inline(always)]
    pub fn clamped<S: Simd>(words: &'a [u32], starts: V, width: usize) -> Option<Self>
    where
        V: SimdBase<S, Element = u32>,
    {
        let last = words.len().checked_sub(width)?;
        // Hardware gathers take signed offsets.
        assert!(last <= i32::MAX as usize, "a buffer is larger than 8 GiB");
        Some(Self { words, starts: starts.min(last as u32), width })
    }

    /// Has the starts read back from the stack, which is cheaper than extracting each from a register.
    #[inline(always)]
    pub fn spill(&mut self) {
        self.starts = core::hint::black_box(self.starts);
    }

    /// The address to which a lane's start is added to reach its columns `first..first + count`.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn columns(&self, first: usize, count: usize) -> *const u32 {
        assert!(count <= self.width && first <= self.width - count);
        self.words.as_ptr().wrapping_add(first)
    }
}
