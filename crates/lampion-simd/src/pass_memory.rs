//! The buffers that a built-in pass of a graph reads and writes on the CPU.

/// The ports that built-in passes read.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "they are those of the kernel's `Ports`")]
pub enum Input {
    Hits,
    PreviousHits,
    Reservoirs,
    History,
    Sums,
}

impl Input {
    /// Each one's name in a graph, in order.
    pub const NAMES: [&str; 5] = ["hits", "previous_hits", "reservoirs", "history", "sums"];
}

/// A buffer that is read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cells<'a> {
    /// One cell after the other.
    pub words: &'a [u32],
    /// The words in a cell.
    pub stride: u32,
    /// The base-2 logarithm of the pixels along a cell's side.
    pub tile_bits: u32,
}

/// What a pass works on.
#[derive(Debug)]
pub struct PassMemory<'a> {
    /// For each [`Input`].
    pub inputs: [Cells<'a>; Input::NAMES.len()],
    /// Whether the inputs cover the picture. Otherwise they have a cell for each sample of the wave.
    pub spans_picture: bool,
    /// The wave's cells of the buffer that is written.
    pub output: &'a mut [u32],
    /// The words in each of those.
    pub stride: u32,
    /// As in [`Cells`].
    pub tile_bits: u32,
}

impl PassMemory<'_> {
    /// Writes element `index` of a cell, or its last if it has fewer.
    #[inline]
    pub fn store<T: bytemuck::Pod>(&mut self, cell: u32, index: u32, value: T) {
        let words: &[u32] = bytemuck::cast_slice(std::slice::from_ref(&value));
        let offset = (index as usize * words.len()).min(self.stride as usize - words.len());
        self.output[cell as usize * self.stride as usize + offset..][..words.len()].copy_from_slice(words);
    }
}
