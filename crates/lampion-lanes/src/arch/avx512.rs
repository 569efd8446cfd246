use core::arch::x86_64::*;

use fearless_simd::{Avx512, Level, SimdBase, SimdInto, f32x16, i32x16, mask32x16, u32x16};

use super::{Rows, plain_numbers};

pub type Floats = f32x16<Avx512>;
pub type Unsigned = u32x16<Avx512>;
pub type Signed = i32x16<Avx512>;
pub type Flags = mask32x16<Avx512>;

pub const LANES: usize = 16;

/// Compiles one function for AVX-512. The features are those of `fearless_simd`, whose functions must inline into it.
#[doc(hidden)]
#[macro_export]
macro_rules! with_avx512_features {
    ($($function:tt)*) => {
        #[target_feature(enable = "adx,aes,bmi1,bmi2,cmpxchg16b,fma,fxsr,gfni,lzcnt,movbe,pclmulqdq,popcnt,rdrand")]
        #[target_feature(enable = "rdseed,sha,vaes,vpclmulqdq,xsave,xsavec,xsaveopt,xsaves")]
        #[target_feature(enable = "avx512bitalg,avx512bw,avx512cd,avx512dq,avx512f,avx512ifma,avx512vbmi")]
        #[target_feature(enable = "avx512vbmi2,avx512vl,avx512vnni,avx512vpopcntdq")]
        $($function)*
    };
}

plain_numbers!(avx512);

pub fn is_supported() -> bool {
    Level::new().as_avx512().is_some()
}

#[inline(always)]
pub fn token() -> Avx512 {
    // SAFETY: the level is supported.
    unsafe { Avx512::assume_supported() }
}

#[inline(always)]
pub fn min(a: Floats, b: Floats) -> Floats {
    // SAFETY: the level is supported.
    unsafe { _mm512_min_ps(a.into(), b.into()) }.simd_into(token())
}

#[inline(always)]
pub fn max(a: Floats, b: Floats) -> Floats {
    // SAFETY: the level is supported.
    unsafe { _mm512_max_ps(a.into(), b.into()) }.simd_into(token())
}

#[inline(always)]
pub fn mul_high(a: Unsigned, b: Unsigned) -> Unsigned {
    let (a, b) = (a.into(), b.into());
    // SAFETY: the level is supported.
    unsafe {
        let even = _mm512_mul_epu32(a, b);
        let odd = _mm512_mul_epu32(_mm512_srli_epi64::<32>(a), _mm512_srli_epi64::<32>(b));
        _mm512_mask_shuffle_epi32::<0b11_11_01_01>(odd, 0x5555, even).simd_into(token())
    }
}

#[inline(always)]
pub fn permute(values: Unsigned, indices: Unsigned) -> Unsigned {
    // SAFETY: the level is supported.
    unsafe { _mm512_permutexvar_epi32(indices.into(), values.into()) }.simd_into(token())
}

#[inline(always)]
pub fn column(rows: &Rows<Unsigned>, index: usize) -> Unsigned {
    // Sixteen loads beat the gather instruction on Zen.
    let base = rows.columns(index, 1);
    // SAFETY: `Rows` keeps the column in bounds for every start.
    Unsigned::from_fn(token(), |lane| unsafe { base.add(rows.starts[lane] as usize).read() })
}

#[inline(always)]
pub fn four_columns(rows: &Rows<Unsigned>, first: usize) -> [Unsigned; 4] {
    let base = rows.columns(first, 4);
    // SAFETY: the level is supported, and `Rows` keeps the four columns in bounds for every start.
    unsafe {
        let mut blocks = [_mm512_setzero_si512(); 4];
        for (lane, block) in blocks.iter_mut().enumerate() {
            let row = |quarter: usize| base.add(rows.starts[lane + 4 * quarter] as usize).cast();
            *block = _mm512_castsi128_si512(_mm_loadu_si128(row(0)));
            *block = _mm512_inserti32x4::<1>(*block, _mm_loadu_si128(row(1)));
            *block = _mm512_inserti32x4::<2>(*block, _mm_loadu_si128(row(2)));
            *block = _mm512_inserti32x4::<3>(*block, _mm_loadu_si128(row(3)));
        }
        transpose_blocks(blocks)
    }
}

#[inline(always)]
pub fn eight_columns(rows: &Rows<Unsigned>, first: usize) -> [[Unsigned; 4]; 2] {
    let base = rows.columns(first, 8);
    // SAFETY: the level is supported, and `Rows` keeps the eight columns in bounds for every start.
    unsafe {
        let [mut low, mut high] = [[_mm512_setzero_si512(); 4]; 2];
        for lane in 0..4 {
            let row = |quarter: usize| base.add(rows.starts[lane + 4 * quarter] as usize).cast();
            let front = _mm512_castsi256_si512(_mm256_loadu_si256(row(0)));
            let front = _mm512_inserti64x4::<1>(front, _mm256_loadu_si256(row(1)));
            let back = _mm512_castsi256_si512(_mm256_loadu_si256(row(2)));
            let back = _mm512_inserti64x4::<1>(back, _mm256_loadu_si256(row(3)));
            low[lane] = _mm512_shuffle_i32x4::<0b10_00_10_00>(front, back);
            high[lane] = _mm512_shuffle_i32x4::<0b11_01_11_01>(front, back);
        }
        [transpose_blocks(low), transpose_blocks(high)]
    }
}

/// Transposes the 4×4 matrix in each 128-bit block.
#[inline(always)]
fn transpose_blocks([a, b, c, d]: [__m512i; 4]) -> [Unsigned; 4] {
    // SAFETY: the level is supported.
    unsafe {
        let (ab_low, ab_high) = (_mm512_unpacklo_epi32(a, b), _mm512_unpackhi_epi32(a, b));
        let (cd_low, cd_high) = (_mm512_unpacklo_epi32(c, d), _mm512_unpackhi_epi32(c, d));
        [
            _mm512_unpacklo_epi64(ab_low, cd_low).simd_into(token()),
            _mm512_unpackhi_epi64(ab_low, cd_low).simd_into(token()),
            _mm512_unpacklo_epi64(ab_high, cd_high).simd_into(token()),
            _mm512_unpackhi_epi64(ab_high, cd_high).simd_into(token()),
        ]
    }
}
