use super::{Mask, U32};

/// A value in each lane.
pub trait Select: Copy {
    /// Zero, `false` or `None` throughout.
    fn zero() -> Self;

    /// `set` in the lanes of `mask`, and `clear` in the others.
    fn select(mask: Mask, set: Self, clear: Self) -> Self;

    /// In each lane, `options[index]`. An index out of range gives some element.
    #[inline(always)]
    fn pick<const N: usize>(options: &[Self; N], index: U32) -> Self {
        let mut picked = options[0];
        for (position, option) in options.iter().enumerate().skip(1) {
            picked = Self::select(index.eq(U32::splat(position as u32)), *option, picked);
        }
        picked
    }
}

/// The lane form of a scalar type.
pub trait Lanes: Select {
    /// What one lane holds.
    type Scalar: Copy;

    /// `value` in every lane.
    fn splat(value: Self::Scalar) -> Self;
}

/// An `Option` in each lane.
#[derive(Clone, Copy, Debug)]
pub struct Maybe<T> {
    /// The lanes that hold a value.
    pub some: Mask,
    /// Unspecified in the other lanes.
    pub value: T,
}

impl<T: Select> Select for Maybe<T> {
    #[inline(always)]
    fn zero() -> Self {
        Self { some: Mask::zero(), value: T::zero() }
    }

    #[inline(always)]
    fn select(mask: Mask, set: Self, clear: Self) -> Self {
        Self { some: Mask::select(mask, set.some, clear.some), value: T::select(mask, set.value, clear.value) }
    }
}

impl<T: Lanes> Lanes for Maybe<T> {
    type Scalar = Option<T::Scalar>;

    #[inline(always)]
    fn splat(value: Self::Scalar) -> Self {
        match value {
            Some(value) => Self { some: Mask::splat(true), value: T::splat(value) },
            None => Self::zero(),
        }
    }
}

impl<T: Select, const N: usize> Select for [T; N] {
    #[inline(always)]
    fn zero() -> Self {
        [T::zero(); N]
    }

    #[inline(always)]
    fn select(mask: Mask, set: Self, mut clear: Self) -> Self {
        for index in 0..N {
            clear[index] = T::select(mask, set[index], clear[index]);
        }
        clear
    }
}

impl<T: Lanes, const N: usize> Lanes for [T; N] {
    type Scalar = [T::Scalar; N];

    #[inline(always)]
    fn splat(values: Self::Scalar) -> Self {
        let mut lanes = Self::zero();
        for index in 0..N {
            lanes[index] = T::splat(values[index]);
        }
        lanes
    }
}
