use core::arch::x86_64::*;

use fearless_simd::{Avx2, Level, SimdInto, f32x8, i32x8, mask32x8, u32x8};

use super::{Rows, plain_numbers};

pub type Floats = f32x8<Avx2>;
pub type Unsigned = u32x8<Avx2>;
pub type Signed = i32x8<Avx2>;
pub type Flags = mask32x8<Avx2>;

pub const LANES: usize = 8;

/// Compiles one function for AVX2. The features are those of `fearless_simd`, whose functions must inline into it.
#[doc(hidden)]
#[macro_export]
macro_rules! with_avx2_features {
    ($($function:tt)*) => {
        #[target_feature(enable = "avx2,bmi1,bmi2,cmpxchg16b,f16c,fma,fxsr,lzcnt,movbe,popcnt,xsave")]
        $($function)*
    };
}

plain_numbers!(avx2);

pub fn is_supported() -> bool {
    Level::new().as_avx2().is_some()
}

#[inline(always)]
pub fn token() -> Avx2 {
    // SAFETY: the level is supported.
    unsafe { Avx2::assume_supported() }
}

#[inline(always)]
pub fn min(a: Floats, b: Floats) -> Floats {
    // SAFETY: the level is supported.
    unsafe { _mm256_min_ps(a.into(), b.into()) }.simd_into(token())
}

#[inline(always)]
pub fn max(a: Floats, b: Floats) -> Floats {
    // SAFETY: the level is supported.
    unsafe { _mm256_max_ps(a.into(), b.into()) }.simd_into(token())
}

#[inline(always)]
pub fn mul_high(a: Unsigned, b: Unsigned) -> Unsigned {
    let (a, b) = (a.into(), b.into());
    // SAFETY: the level is supported.
    unsafe {
        let even = _mm256_mul_epu32(a, b);
        let odd = _mm256_mul_epu32(_mm256_srli_epi64::<32>(a), _mm256_srli_epi64::<32>(b));
        _mm256_blend_epi32::<0x55>(odd, _mm256_srli_epi64::<32>(even)).simd_into(token())
    }
}

#[inline(always)]
pub fn permute(values: Unsigned, indices: Unsigned) -> Unsigned {
    // SAFETY: the level is supported.
    unsafe { _mm256_permutevar8x32_epi32(values.into(), indices.into()) }.simd_into(token())
}

#[inline(always)]
pub fn column(rows: &Rows<Unsigned>, index: usize) -> Unsigned {
    // SAFETY: the level is supported, and `Rows` keeps the column in bounds for every start.
    unsafe { _mm256_i32gather_epi32::<4>(rows.columns(index, 1).cast(), rows.starts.into()) }.simd_into(token())
}

#[inline(always)]
pub fn four_columns(rows: &Rows<Unsigned>, first: usize) -> [Unsigned; 4] {
    let base = rows.columns(first, 4);
    // SAFETY: the level is supported, and `Rows` keeps the four columns in bounds for every start.
    unsafe {
        let mut blocks = [_mm256_setzero_si256(); 4];
        for (lane, block) in blocks.iter_mut().enumerate() {
            let row = |half: usize| base.add(rows.starts[lane + 4 * half] as usize).cast();
            *block = _mm256_loadu2_m128i(row(1), row(0));
        }
        transpose_blocks(blocks)
    }
}

#[inline(always)]
pub fn eight_columns(rows: &Rows<Unsigned>, first: usize) -> [[Unsigned; 4]; 2] {
    [four_columns(rows, first), four_columns(rows, first + 4)]
}

/// Transposes the 4×4 matrix in each 128-bit block.
#[inline(always)]
fn transpose_blocks([a, b, c, d]: [__m256i; 4]) -> [Unsigned; 4] {
    // SAFETY: the level is supported.
    unsafe {
        let (ab_low, ab_high) = (_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
        let (cd_low, cd_high) = (_mm256_unpacklo_epi32(c, d), _mm256_unpackhi_epi32(c, d));
        [
            _mm256_unpacklo_epi64(ab_low, cd_low).simd_into(token()),
            _mm256_unpackhi_epi64(ab_low, cd_low).simd_into(token()),
            _mm256_unpacklo_epi64(ab_high, cd_high).simd_into(token()),
            _mm256_unpackhi_epi64(ab_high, cd_high).simd_into(token()),
        ]
    }
}
