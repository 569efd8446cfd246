//! Queues that pack the active lanes of many vectors into full ones.

use super::lanes::{LANES, Mask, U32, Words};

/// Records in full vectors, in the order of their arrival.
pub struct Queue<T> {
    /// The vectors in use and at least one more.
    vectors: Vec<T>,
    len: usize,
}

impl<T: Words> Queue<T> {
    pub fn new() -> Self {
        Self { vectors: Vec::new(), len: 0 }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// The vectors in use. The last may be partly empty.
    pub fn vectors(&self) -> &[T] {
        &self.vectors[..self.len.div_ceil(LANES)]
    }

    /// The lanes that are in use in the vector with this index.
    #[inline(always)]
    pub fn lanes(&self, index: usize) -> Mask {
        Mask::first(self.len - index * LANES)
    }

    /// Appends the `active` lanes of `records`.
    #[inline(always)]
    pub fn push(&mut self, records: &T, active: Mask) {
        let (index, filled) = (self.len / LANES, self.len % LANES);
        if self.vectors.len() < index + 2 {
            self.grow();
        }
        // One permutation packs the lanes and turns them to follow the filled ones; the rest wrap into the next vector.
        let sources = U32::lane_indices().compress(active).permute(U32::lane_indices() - U32::splat(filled as u32));
        let kept = Mask::first(filled);
        let [current, next] = self.vectors[index..].first_chunk_mut().expect("there is room");
        for ((word, current), next) in records.words().iter().zip(current.words_mut()).zip(next.words_mut()) {
            *next = word.permute(sources);
            *current = super::lanes::Select::select(kept, *current, *next);
        }
        self.len += active.count();
    }

    #[cold]
    fn grow(&mut self) {
        self.vectors.resize(2 * self.vectors.len() + 8, T::zeroed());
    }
}

/// The indices of the set lanes.
#[inline(always)]
pub fn set_lanes(mask: Mask) -> impl Iterator<Item = usize> {
    let mut bits = mask.to_bits();
    std::iter::from_fn(move || {
        let lane = (bits != 0).then(|| bits.trailing_zeros() as usize % LANES);
        bits &= bits.wrapping_sub(1);
        lane
    })
}

/// The word of one lane, read from memory.
#[inline(always)]
pub fn lane_words<T: Words, S: bytemuck::Pod>(records: &T, lane: usize) -> S {
    let columns: &[[u32; LANES]] = bytemuck::cast_slice(records.words());
    let mut scalar = S::zeroed();
    for (word, column) in bytemuck::cast_slice_mut::<S, u32>(std::slice::from_mut(&mut scalar)).iter_mut().zip(columns)
    {
        *word = column[lane % LANES];
    }
    scalar
}
