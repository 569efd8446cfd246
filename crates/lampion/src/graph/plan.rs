//! A graph as the back ends run it: buffers, and passes in order.

use lampion_kernel::camera::Camera;
use lampion_kernel::graph::{BuiltinPass, PointReservoir, RayHit};
use lampion_kernel::scene::Scene;

use super::document::{Capability, Element};
use super::setting::Setting;
use super::source::{Source, listed};
use crate::capture::History;
use crate::{Error, Result, ToneMap};

/// The most passes in a graph, and the most buffers.
pub(super) const MAX_PASSES: usize = 64;

#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub source: Source,
    pub settings: Vec<Setting>,
    pub buffers: Vec<Buffer>,
    pub passes: Vec<Pass>,
    pub outputs: Vec<Output>,
}

#[derive(Clone, Debug)]
pub(crate) struct Buffer {
    pub name: String,
    pub element: Element,
    pub length: u32,
    /// The base-2 logarithm of the pixels along a cell's side.
    pub tile_bits: u32,
}

impl Element {
    pub fn words(self) -> u32 {
        match self {
            Self::Color => 3,
            Self::Hit => size_of::<RayHit>() as u32 / 4,
            Self::Reservoir => size_of::<PointReservoir>() as u32 / 4,
            Self::Float => 1,
            Self::Vec4f | Self::Vec4u => 4,
        }
    }
}

impl Buffer {
    pub fn words_per_cell(&self) -> u32 {
        self.element.words() * self.length
    }

    /// Its cells, where it covers a whole picture.
    pub fn cells(&self, scene: &Scene) -> u32 {
        let Camera { width, height, .. } = scene.job.camera;
        width.div_ceil(1 << self.tile_bits) * height.div_ceil(1 << self.tile_bits)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Pass {
    /// With the calls that lead to it.
    pub name: String,
    /// The line of the graph that declares it.
    pub line: usize,
    pub shaders: Vec<Source>,
    pub entry: String,
    pub capabilities: Vec<Capability>,
    pub ports: Vec<Port>,
    /// The kernel's function that the shaders were exported from, if they are unedited.
    pub builtin: Option<BuiltinPass>,
}

#[derive(Clone, Debug)]
pub(crate) struct Port {
    pub name: String,
    pub buffer: usize,
    pub access: Access,
    /// Whether the pass calls `load_PORT_at` or `store_PORT`.
    pub reaches: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Access {
    Read,
    History,
    Write,
}

impl Pass {
    pub fn buffers(&self, access: Access) -> impl Iterator<Item = usize> {
        self.ports.iter().filter(move |port| port.access == access).map(|port| port.buffer)
    }

    pub(super) fn writes(&self, buffer: usize) -> bool {
        self.buffers(Access::Write).any(|written| written == buffer)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Output {
    pub name: String,
    pub mean: Mean,
}

/// An accumulated element of a buffer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mean {
    pub buffer: usize,
    pub index: u32,
    pub limit: u32,
    pub tone_map: Option<ToneMap>,
}

impl Plan {
    /// A buffer that `pass` writes. The others have the same cells.
    pub fn target(&self, pass: &Pass) -> &Buffer {
        &self.buffers[pass.buffers(Access::Write).next().expect("every pass writes")]
    }

    /// The buffers that are read as the sample before left them.
    pub fn history(&self) -> impl Iterator<Item = usize> {
        let is_kept =
            |buffer: &usize| self.passes.iter().any(|pass| pass.buffers(Access::History).any(|b| b == *buffer));
        (0..self.buffers.len()).filter(is_kept)
    }

    /// The words of a buffer that covers the picture.
    pub fn picture_words(&self, buffer: usize, scene: &Scene) -> u64 {
        u64::from(self.buffers[buffer].cells(scene)) * u64::from(self.buffers[buffer].words_per_cell())
    }

    /// A buffer's `words`, as a capture keeps them.
    pub fn record(&self, buffer: usize, words: &[u32]) -> (String, Vec<[u32; 4]>) {
        let mut quads = vec![[0; 4]; words.len().div_ceil(4)];
        quads.as_flattened_mut()[..words.len()].copy_from_slice(words);
        (self.buffers[buffer].name.clone(), quads)
    }

    /// Each buffer that a capture has kept, with its words.
    pub fn restore<'a>(&self, history: &'a History, scene: &Scene) -> Result<Vec<(usize, &'a [u32])>> {
        let find = |(name, quads): &'a (String, Vec<[u32; 4]>)| {
            let buffer = self.history().find(|&buffer| self.buffers[buffer].name == *name)?;
            Some((buffer, quads.as_flattened().get(..self.picture_words(buffer, scene) as usize)?))
        };
        let misfit = || Error::Capture("its history does not fit the graph".into());
        history.iter().map(|kept| find(kept).ok_or_else(misfit)).collect()
    }

    /// Whether the passes use a buffer.
    pub fn uses(&self, buffer: usize) -> bool {
        self.passes.iter().flat_map(|pass| &pass.ports).any(|port| port.buffer == buffer)
    }

    /// Whether pixels depend on each other or on earlier samples. Then buffers cover the whole picture, for one sample
    /// at a time; otherwise they hold one wave.
    pub fn spans_picture(&self) -> bool {
        self.passes.iter().flat_map(|pass| &pass.ports).any(|port| {
            self.buffers[port.buffer].tile_bits != 0
                || port.access == Access::History
                || port.access == Access::Read && port.reaches
        })
    }

    pub fn needs(&self, capability: Capability) -> bool {
        self.passes.iter().any(|pass| pass.capabilities.contains(&capability))
    }

    /// Puts each pass after the writers of what it reads, and refuses a cycle.
    pub(super) fn order_passes(&mut self) -> Result<()> {
        let mut waiting = std::mem::take(&mut self.passes);
        while !waiting.is_empty() {
            let awaited = |index: usize| {
                let feeds = |writer: &Pass| waiting[index].buffers(Access::Read).any(|read| writer.writes(read));
                waiting.iter().position(feeds)
            };
            let Some(ready) = (0..waiting.len()).find(|&index| awaited(index).is_none()) else {
                let chain = || std::iter::successors(Some(0), |&index| awaited(index)).skip(waiting.len());
                let first = chain().next().expect("every pass waits");
                let others = chain().skip(1).take_while(|&index| index != first);
                let names = listed([first].into_iter().chain(others).map(|index| &waiting[index].name));
                let cause =
                    format!("a cycle runs through the passes {names}; read last sample's buffer with `history`");
                return Err(self.source.error(waiting[first].line, cause));
            };
            self.passes.push(waiting.remove(ready));
        }
        Ok(())
    }

    /// The passes that an output depends on.
    pub(super) fn needed_passes(&self) -> impl Iterator<Item = &Pass> {
        let mut is_needed = vec![false; self.passes.len()];
        let mut wanted: Vec<_> = self.outputs.iter().map(|output| output.mean.buffer).collect();
        while let Some(buffer) = wanted.pop() {
            let writer = self.passes.iter().position(|pass| pass.writes(buffer)).expect("what is read has a writer");
            if !std::mem::replace(&mut is_needed[writer], true) {
                wanted.extend(self.passes[writer].ports.iter().map(|port| port.buffer));
            }
        }
        self.passes.iter().zip(is_needed).filter_map(|(pass, is_needed)| is_needed.then_some(pass))
    }
}
