//! The interface that all levels share. It is compiled once for each, over that level's `arch`.

mod mask;
mod numbers;
mod record;
mod value;

pub use mask::Mask;
pub use numbers::{F32, I32, U32};
pub use record::{Record, Words};
pub use value::{Lanes, Maybe, Select};

use super::arch;

/// How many values are processed at once.
pub const LANES: usize = arch::LANES;

/// Whether this processor can run this level. Nothing else in the module may be used unless it can.
pub fn is_supported() -> bool {
    arch::is_supported()
}

/// Implements an operator and its assigning form.
macro_rules! operator {
    ($type:ty, $trait:ident::$method:ident, $assign_trait:ident::$assign:ident, |$a:ident, $b:ident: $right:ty| $body:expr) => {
        impl core::ops::$trait<$right> for $type {
            type Output = Self;
            #[inline(always)]
            fn $method(self, $b: $right) -> Self {
                let $a = self;
                $body
            }
        }

        impl core::ops::$assign_trait<$right> for $type {
            #[inline(always)]
            fn $assign(&mut self, other: $right) {
                *self = core::ops::$trait::$method(*self, other);
            }
        }
    };
}

/// Implements `&`, `|`, `^` and `!` by those of the wrapped vector.
macro_rules! bitwise_operators {
    ($type:ty) => {
        operator!($type, BitAnd::bitand, BitAndAssign::bitand_assign, |a, b: Self| Self(a.0 & b.0));
        operator!($type, BitOr::bitor, BitOrAssign::bitor_assign, |a, b: Self| Self(a.0 | b.0));
        operator!($type, BitXor::bitxor, BitXorAssign::bitxor_assign, |a, b: Self| Self(a.0 ^ b.0));

        impl core::ops::Not for $type {
            type Output = Self;
            #[inline(always)]
            fn not(self) -> Self {
                Self(!self.0)
            }
        }
    };
}
use {bitwise_operators, operator};
