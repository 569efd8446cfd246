use fearless_simd::{Bytes, Select as _, SimdBase, SimdFloat, SimdInt};

use super::{LANES, Lanes, Mask, Select, arch, bitwise_operators, operator};

macro_rules! comparisons {
    ($($name:ident $symbol:literal $method:ident),*) => {$(
        #[doc = concat!("`self ", $symbol, " other` in each lane.")]
        #[inline(always)]
        pub fn $name(self, other: Self) -> Mask {
            Mask(self.0.$method(other.0))
        }
    )*};
}

/// Methods that the wrapped vector has under the scalar type's name.
macro_rules! forward {
    ($($name:ident($($other:ident)?)),*) => {$(
        #[doc = concat!("The scalar `", stringify!($name), "` in each lane.")]
        #[inline(always)]
        pub fn $name(self $(, $other: Self)?) -> Self {
            Self(self.0.$name($($other.0)?))
        }
    )*};
}

macro_rules! number {
    ($name:ident, $scalar:ident, $vector:ty) => {
        #[doc = concat!("One `", stringify!($scalar), "` in each lane.")]
        #[derive(Clone, Copy, Debug)]
        #[repr(transparent)]
        pub struct $name(pub(super) $vector);

        impl $name {
            /// `value` in every lane.
            #[inline(always)]
            pub fn splat(value: $scalar) -> Self {
                Self(<$vector>::splat(arch::token(), value))
            }

            /// Lane `i` is element `i`.
            #[inline(always)]
            pub fn from_array(values: [$scalar; LANES]) -> Self {
                Self(<$vector>::load_array(arch::token(), values))
            }

            /// Element `i` is lane `i`.
            #[inline(always)]
            pub fn to_array(self) -> [$scalar; LANES] {
                self.0.to_array()
            }

            /// Reads the first [`LANES`] values. Panics if there are fewer.
            #[inline(always)]
            pub fn load(values: &[$scalar]) -> Self {
                Self(<$vector>::from_slice(arch::token(), &values[..LANES]))
            }

            /// Overwrites the first [`LANES`] values. Panics if there are fewer.
            #[inline(always)]
            pub fn store(self, values: &mut [$scalar]) {
                self.0.store_slice(&mut values[..LANES]);
            }

            /// The value in one lane.
            #[inline(always)]
            pub fn lane(self, lane: usize) -> $scalar {
                self.0[lane]
            }

            /// The smallest lane. Unspecified if one is NaN.
            #[inline(always)]
            pub fn reduce_min(self) -> $scalar {
                self.0.reduce_min()
            }

            /// The largest lane. Unspecified if one is NaN.
            #[inline(always)]
            pub fn reduce_max(self) -> $scalar {
                self.0.reduce_max()
            }

            /// The sum of the lanes, in an order that depends on the level.
            #[inline(always)]
            pub fn reduce_sum(self) -> $scalar {
                self.0.reduce_sum()
            }

            comparisons!(eq "==" simd_eq, ne "!=" simd_ne, lt "<" simd_lt, le "<=" simd_le);
            comparisons!(gt ">" simd_gt, ge ">=" simd_ge);
        }

        operator!($name, Add::add, AddAssign::add_assign, |a, b: Self| Self(a.0 + b.0));
        operator!($name, Sub::sub, SubAssign::sub_assign, |a, b: Self| Self(a.0 - b.0));
        operator!($name, Mul::mul, MulAssign::mul_assign, |a, b: Self| Self(a.0 * b.0));

        impl Select for $name {
            #[inline(always)]
            fn zero() -> Self {
                Self::splat(0 as $scalar)
            }

            #[inline(always)]
            fn select(mask: Mask, set: Self, clear: Self) -> Self {
                Self(mask.0.select(set.0, clear.0))
            }
        }

        impl Lanes for $name {
            type Scalar = $scalar;

            #[inline(always)]
            fn splat(value: $scalar) -> Self {
                Self::splat(value)
            }
        }
    };
}

macro_rules! integer {
    ($name:ident, $scalar:ident, $vector:ty) => {
        number!($name, $scalar, $vector);

        impl $name {
            forward!(min(other), max(other), reverse_bits());

            /// `as f32`.
            #[inline(always)]
            pub fn to_f32(self) -> F32 {
                F32(self.0.to_float())
            }

            /// For operations that the vector lacks; LLVM finds instructions where there are any.
            #[inline(always)]
            fn by_lane(self, other: Self, operation: impl Fn($scalar, $scalar) -> $scalar) -> Self {
                let mut values = self.to_array();
                for (value, other) in values.iter_mut().zip(other.to_array()) {
                    *value = operation(*value, other);
                }
                Self::from_array(values)
            }
        }

        bitwise_operators!($name);
        operator!($name, Div::div, DivAssign::div_assign, |a, b: Self| {
            a.by_lane(b, |a, b| a.checked_div(b).unwrap_or(0))
        });
        operator!($name, Rem::rem, RemAssign::rem_assign, |a, b: Self| a - a / b * b);
        operator!($name, Shl::shl, ShlAssign::shl_assign, |a, count: u32| Self(a.0 << (count & 31)));
        operator!($name, Shr::shr, ShrAssign::shr_assign, |a, count: u32| Self(a.0 >> (count & 31)));
        operator!($name, Shl::shl, ShlAssign::shl_assign, |a, count: U32| {
            Self(a.0 << (count.0 & 31).bitcast::<$vector>())
        });
        operator!($name, Shr::shr, ShrAssign::shr_assign, |a, count: U32| {
            Self(a.0 >> (count.0 & 31).bitcast::<$vector>())
        });
    };
}

macro_rules! signed {
    ($name:ident) => {
        impl $name {
            forward!(abs());
        }

        impl core::ops::Neg for $name {
            type Output = Self;
            #[inline(always)]
            fn neg(self) -> Self {
                Self(-self.0)
            }
        }
    };
}

number!(F32, f32, arch::Floats);
integer!(U32, u32, arch::Unsigned);
integer!(I32, i32, arch::Signed);
signed!(F32);
signed!(I32);
operator!(F32, Div::div, DivAssign::div_assign, |a, b: Self| Self(a.0 / b.0));

impl F32 {
    forward!(sqrt(), floor(), ceil(), trunc(), copysign(sign));

    /// `self * factor + offset`, rounded once.
    #[inline(always)]
    pub fn mul_add(self, factor: Self, offset: Self) -> Self {
        Self(self.0.mul_add_precise(factor.0, offset.0))
    }

    /// The smaller value, or `other` if the two are equal or unordered.
    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        Self(arch::min(self.0, other.0))
    }

    /// The larger value, or `other` if the two are equal or unordered.
    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        Self(arch::max(self.0, other.0))
    }

    /// The same bits as integers.
    #[inline(always)]
    pub fn to_bits(self) -> U32 {
        U32(self.0.bitcast())
    }

    /// The same bits as floats.
    #[inline(always)]
    pub fn from_bits(bits: U32) -> Self {
        Self(bits.0.bitcast())
    }

    /// `as u32`: truncates and saturates, and NaN gives zero.
    #[inline(always)]
    pub fn to_u32(self) -> U32 {
        U32(self.0.to_int_precise())
    }

    /// `as i32`: truncates and saturates, and NaN gives zero.
    #[inline(always)]
    pub fn to_i32(self) -> I32 {
        I32(self.0.to_int_precise())
    }
}

impl U32 {
    forward!(count_ones(), saturating_add(other), saturating_sub(other));

    /// 0, 1, 2 and so on.
    #[inline(always)]
    pub fn lane_indices() -> Self {
        Self::load(&[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15])
    }

    /// `as i32`.
    #[inline(always)]
    pub fn to_i32(self) -> I32 {
        I32(self.0.bitcast())
    }

    /// The upper half of the 64-bit product.
    #[inline(always)]
    pub fn mul_high(self, other: Self) -> Self {
        Self(arch::mul_high(self.0, other.0))
    }

    /// The scalar `leading_zeros` in each lane.
    #[inline(always)]
    pub fn leading_zeros(self) -> Self {
        self.by_lane(self, |value, _| value.leading_zeros())
    }

    /// The scalar `trailing_zeros` in each lane.
    #[inline(always)]
    pub fn trailing_zeros(self) -> Self {
        (!self & (self - Self::splat(1))).count_ones()
    }

    /// The scalar `rotate_left` in each lane.
    #[inline(always)]
    pub fn rotate_left(self, count: Self) -> Self {
        (self << count) | (self >> (Self::zero() - count))
    }
}

impl I32 {
    /// `as u32`.
    #[inline(always)]
    pub fn to_u32(self) -> U32 {
        U32(self.0.bitcast())
    }
}
