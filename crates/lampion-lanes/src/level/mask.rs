use fearless_simd::SimdMask;

use super::{LANES, Lanes, Select, U32, arch, bitwise_operators, operator};

/// A `bool` in each lane.
#[derive(Clone, Copy, Debug)]
pub struct Mask(pub(super) arch::Flags);

impl Mask {
    /// `value` in every lane.
    #[inline(always)]
    pub fn splat(value: bool) -> Self {
        Self(arch::Flags::splat(arch::token(), value))
    }

    /// The first `count` lanes, or all if there are fewer.
    #[inline(always)]
    pub fn first(count: usize) -> Self {
        Self::from_bits((1 << count.min(LANES)) - 1)
    }

    /// Lane `i` is bit `i`. Higher bits are ignored.
    #[inline(always)]
    pub fn from_bits(bits: u32) -> Self {
        Self(arch::Flags::from_bitmask(arch::token(), bits.into()))
    }

    /// Bit `i` is lane `i`.
    #[inline(always)]
    pub fn to_bits(self) -> u32 {
        self.0.to_bitmask() as u32
    }

    /// One or zero.
    #[inline(always)]
    pub fn to_u32(self) -> U32 {
        U32::select(self, U32::splat(1), U32::splat(0))
    }

    /// The value in one lane.
    #[inline(always)]
    pub fn lane(self, lane: usize) -> bool {
        self.to_bits() >> lane & 1 != 0
    }

    /// Whether some lane is set.
    #[inline(always)]
    pub fn any(self) -> bool {
        self.0.any_true()
    }

    /// Whether no lane is set.
    #[inline(always)]
    pub fn none(self) -> bool {
        !self.any()
    }

    /// Whether every lane is set.
    #[inline(always)]
    pub fn all(self) -> bool {
        self.0.all_true()
    }

    /// How many lanes are set.
    #[inline(always)]
    pub fn count(self) -> usize {
        self.to_bits().count_ones() as usize
    }
}

bitwise_operators!(Mask);

impl Select for Mask {
    #[inline(always)]
    fn zero() -> Self {
        Self::splat(false)
    }

    #[inline(always)]
    fn select(mask: Mask, set: Self, clear: Self) -> Self {
        (mask & set) | (!mask & clear)
    }
}

impl Lanes for Mask {
    type Scalar = bool;

    #[inline(always)]
    fn splat(value: bool) -> Self {
        Self::splat(value)
    }
}
