use core::slice;

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use fearless_simd::SimdBase;

use super::{LANES, Lanes, Mask, Select, U32, arch};
use crate::arch::Rows;

/// Runs `body` for each index below a constant `count`. LLVM does not unroll a long loop of vector operations, and
/// only unrolled do the words of a record stay in registers and the unused ones disappear.
macro_rules! unrolled {
    ($index:ident < $count:expr => $body:block) => {
        unrolled!($index, $count, $body, 0 1 2 3 4 5 6 7);
        for $index in 8..$count $body
    };
    ($index:ident, $count:expr, $body:block, $($value:literal)*) => {$(
        if const { $value < $count } {
            let $index: usize = $value;
            $body
        }
    )*};
}

/// Lanes made of numbers alone, which are an array of [`U32`] under another name.
pub trait Words: Select + Pod {
    /// How many 32-bit words one lane holds.
    const WORDS: usize = size_of::<Self>() / size_of::<U32>();

    /// The [`Self::WORDS`] words, in the order of the fields.
    #[inline(always)]
    fn words(&self) -> &[U32] {
        cast_slice(slice::from_ref(self))
    }

    /// The [`Self::WORDS`] words, in the order of the fields.
    #[inline(always)]
    fn words_mut(&mut self) -> &mut [U32] {
        cast_slice_mut(slice::from_mut(self))
    }

    /// Lane `i` is lane `indices[i] % LANES` of `self`.
    #[inline(always)]
    fn permute(mut self, indices: U32) -> Self {
        for word in self.words_mut() {
            word.0 = arch::permute(word.0, indices.0);
        }
        self
    }

    /// The lanes of `mask`, moved to the front in order. The rest are unspecified.
    #[inline(always)]
    fn compress(mut self, mask: Mask) -> Self {
        if const { Self::WORDS > 1 } {
            return self.permute(U32(U32::lane_indices().0.compress(mask.0)));
        }
        let word = &mut self.words_mut()[0];
        word.0 = word.0.compress(mask.0);
        self
    }

    /// In every lane, the value that begins at `words[start]`; zero if that is out of range.
    #[inline(always)]
    fn broadcast_words(words: &[u32], start: usize) -> Self {
        let mut value = Self::zero();
        if let Some(row) = words.get(start..start + Self::WORDS) {
            for (word, scalar) in value.words_mut().iter_mut().zip(row) {
                *word = U32::splat(*scalar);
            }
        }
        value
    }

    /// In each active lane, the value that begins at `words[start]`; unspecified if that is out of range.
    #[inline(always)]
    fn gather_words(words: &[u32], starts: U32, active: Mask) -> Self {
        // Inactive lanes share one row, so that they miss no cache.
        let starts = U32::select(active, starts, U32::zero());
        let mut value = Self::zero();
        let columns = value.words_mut();
        if const { Self::WORDS >= 4 } {
            let Some(mut rows) = Rows::clamped(words, starts.0, Self::WORDS) else { return value };
            rows.spill();
            unrolled!(chunk < Self::WORDS / 8 => {
                let [low, high] = arch::eight_columns(&rows, 8 * chunk);
                put(columns, 8 * chunk, low);
                put(columns, 8 * chunk + 4, high);
            });
            if const { Self::WORDS % 8 > 4 } {
                put(columns, Self::WORDS / 8 * 8, arch::four_columns(&rows, Self::WORDS / 8 * 8));
            }
            if const { !Self::WORDS.is_multiple_of(8) } {
                put(columns, Self::WORDS - 4, arch::four_columns(&rows, Self::WORDS - 4));
            }
        } else if const { Self::WORDS > 1 }
            && starts.lt(U32::splat(words.len().saturating_sub(3) as u32)).all()
            && let Some(mut rows) = Rows::clamped(words, starts.0, 4)
        {
            // Reading a little too much is faster than two hardware gathers.
            rows.spill();
            for (column, read) in columns.iter_mut().zip(arch::four_columns(&rows, 0)) {
                column.0 = read;
            }
        } else if let Some(mut rows) = Rows::clamped(words, starts.0, Self::WORDS) {
            rows.spill();
            for (index, column) in columns.iter_mut().enumerate() {
                column.0 = arch::column(&rows, index);
            }
        }
        value
    }

    /// [`Self::gather_words`] from a constant table, which stays in a register if it fits.
    #[inline(always)]
    fn look_up<const N: usize>(table: &[u32; N], starts: U32) -> Self {
        if const { N > LANES } {
            return Self::gather_words(table, starts, Mask::splat(true));
        }
        let mut padded = [0; LANES];
        padded[..N].copy_from_slice(table);
        let mut value = Self::zero();
        for (index, word) in value.words_mut().iter_mut().enumerate() {
            *word = U32::from_array(padded).permute(starts + U32::splat(index as u32));
        }
        value
    }
}

impl<T: Select + Pod> Words for T {}

/// The lane form of a record: a scalar type that is consecutive 32-bit words.
pub trait Record: Words + Lanes<Scalar: Pod> {
    /// In each active lane, `records[index]`; unspecified if that is out of range.
    #[inline(always)]
    fn gather(records: &[Self::Scalar], indices: U32, active: Mask) -> Self {
        Self::gather_words(cast_slice(records), indices * U32::splat(Self::WORDS as u32), active)
    }

    /// [`Self::gather`] in every lane, for indices that are in memory.
    #[inline(always)]
    fn gather_at(records: &[Self::Scalar], indices: &[u32; LANES]) -> Self {
        Self::gather(records, U32::load(indices), Mask::splat(true))
    }

    /// The record in one lane.
    #[inline(always)]
    fn extract(&self, lane: usize) -> Self::Scalar {
        let mut record = Self::Scalar::zeroed();
        for (scalar, word) in cast_slice_mut(slice::from_mut(&mut record)).iter_mut().zip(self.words()) {
            *scalar = word.lane(lane);
        }
        record
    }
}

impl<T: Words + Lanes<Scalar: Pod>> Record for T {}

#[inline(always)]
fn put(columns: &mut [U32], first: usize, [a, b, c, d]: [arch::Unsigned; 4]) {
    columns[first..first + 4].copy_from_slice(&[U32(a), U32(b), U32(c), U32(d)]);
}
