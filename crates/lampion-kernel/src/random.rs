//! Random numbers addressed by pixel, sample, dimension and stream, so that any path can be replayed.

use crate::builtin::mul_high;
use crate::vector::{Vec2, vec2};

/// The stream of the picture's paths.
pub const PICTURE_STREAM: u32 = 0;
/// The stream of the pilot's paths.
pub const PILOT_STREAM: u32 = 1;
/// The stream of points on the lens.
pub const LENS_STREAM: u32 = 2;
/// The stream that picks a punctual light beyond a transmitting surface.
pub const THROUGH_STREAM: u32 = 3;

/// The dimensions of the position in the pixel, which come before those of the bounces.
pub const CAMERA_DIMENSIONS: u32 = 2;

/// The address of one sample's random numbers.
#[derive(Clone, Copy, Debug)]
pub struct Random {
    /// The key.
    pub seed: [u32; 2],
    /// The pixel, counted in rows from the top left.
    pub pixel: u32,
    /// The sample's absolute index.
    pub sample: u32,
    /// Separates uses that have no dimension of their own.
    pub stream: u32,
}

impl Random {
    /// Independent words for the four dimensions from `dimension` on. Blocks start at dimensions 2, 6, 10 and so on,
    /// in step with the bounces; dimension 0 gives a block of its own.
    pub fn block(self, dimension: u32) -> [u32; 4] {
        self.words(dimension + CAMERA_DIMENSIONS)
    }

    /// Uniform tickets for the four dimensions of a graph from `dimension` on, which is a multiple of four.
    pub fn words(self, dimension: u32) -> [u32; 4] {
        philox([self.pixel, self.sample, dimension >> 2_u32, self.stream], self.seed)
    }

    /// The number in `[0, 1)` of any one dimension.
    pub fn float(self, dimension: u32) -> f32 {
        unit_float(self.words(dimension)[dimension as usize & 3])
    }

    /// The point of the unit square in any dimension and the next.
    pub fn point(self, dimension: u32) -> Vec2 {
        vec2(self.float(dimension), self.float(dimension + 1))
    }

    /// The Sobol sequence of this pixel for the pair of dimensions named `dimension`, at this sample.
    ///
    /// Each pair has its own order and its own Owen scrambling (Burley 2020, "Practical Hash-based Owen Scrambling").
    #[inline]
    pub fn sobol(self, dimension: u32) -> Sobol {
        let stream_key = mix_bits(self.seed[0] ^ mix_bits(self.seed[1] ^ mix_bits(dimension << 4_u32 | self.stream)));
        let key = mix_bits(self.pixel.wrapping_mul(0x9e37_79b9) ^ stream_key);
        Sobol { reversed_index: scramble(self.sample.reverse_bits(), key), key }
    }
}

/// One sample's place in a scrambled two-dimensional Sobol sequence.
#[derive(Clone, Copy, Debug)]
pub struct Sobol {
    reversed_index: u32,
    key: u32,
}

impl Sobol {
    /// The sample's point, as fractions of 2³².
    #[inline]
    pub fn point(self) -> [u32; 2] {
        self.stratum(0, 0)
    }

    /// Point `which` of the `2^bits` that the sample owns. They are stratified with each other and with those of
    /// the other samples, and those with a common prefix of `which` are neighbours in the first dimension.
    #[inline]
    pub fn stratum(self, which: u32, bits: u32) -> [u32; 2] {
        let index = (which << (31 - bits) << 1_u32 | self.reversed_index >> bits).reverse_bits();
        // The second generator matrix is Pascal's triangle modulo 2.
        let mut second = index;
        second ^= second >> 16_u32;
        second ^= (second >> 8_u32) & 0x00ff_00ff;
        second ^= (second >> 4_u32) & 0x0f0f_0f0f;
        second ^= (second >> 2_u32) & 0x3333_3333;
        second ^= (second >> 1_u32) & 0x5555_5555;
        let first_key = self.key.wrapping_mul(0x2c1b_3c6d).rotate_left(15);
        let second_key = first_key.wrapping_mul(0x297a_2d39).rotate_left(15);
        [scramble(index, first_key).reverse_bits(), scramble(second, second_key).reverse_bits()]
    }
}

/// A keyed permutation in which each bit depends only on those below it (after Laine and Karras 2011). The added
/// key makes the result uniform for every input.
#[inline]
fn scramble(value: u32, key: u32) -> u32 {
    let mut x = value;
    x ^= x.wrapping_mul(0x7feb_352c);
    x = x.wrapping_add(key);
    x = x.wrapping_mul(key >> 15_u32 | 1);
    x ^= x.wrapping_mul(0x846c_a68a);
    x ^ x.wrapping_mul(0x5bd1_e996)
}

/// A bijection in which every input bit affects every output bit (MurmurHash3's finaliser).
#[inline]
pub fn mix_bits(value: u32) -> u32 {
    let a = (value ^ value >> 16_u32).wrapping_mul(0x85eb_ca6b);
    let b = (a ^ a >> 13_u32).wrapping_mul(0xc2b2_ae35);
    b ^ b >> 16_u32
}

/// Philox4x32-10 (Salmon et al. 2011, "Parallel Random Numbers: As Easy as 1, 2, 3").
#[inline]
pub fn philox(counter: [u32; 4], key: [u32; 2]) -> [u32; 4] {
    let mut state = counter;
    for round in 0..10_u32 {
        state = [
            mul_high(state[2], 0xcd9e_8d57) ^ state[1] ^ key[0].wrapping_add(round.wrapping_mul(0x9e37_79b9)),
            state[2].wrapping_mul(0xcd9e_8d57),
            mul_high(state[0], 0xd251_1f53) ^ state[3] ^ key[1].wrapping_add(round.wrapping_mul(0xbb67_ae85)),
            state[0].wrapping_mul(0xd251_1f53),
        ];
    }
    state
}

/// The top 24 bits as a number in `[0, 1)`.
#[inline]
pub fn unit_float(word: u32) -> f32 {
    (word >> 8_u32) as i32 as f32 * (1.0 / 16_777_216.0)
}

/// Two words as a point of the unit square.
#[inline]
pub fn unit_point(x: u32, y: u32) -> Vec2 {
    vec2(unit_float(x), unit_float(y))
}
