//! The scene's buffers on the GPU, one after another in a heap that may span several bindings.

use std::fmt::Write;

use lampion_kernel::light::learned::Correction;
use lampion_kernel::light::tree::TREE_WIDTH;
use lampion_kernel::scene::Scene;

use super::adapter::Context;
use crate::Result;
use crate::learner::MAX_CORRECTIONS;

type Bytes = for<'a> fn(&Scene<'a>) -> &'a [u8];

/// The name and the contents of each buffer of the kernel's scene.
const BUFFERS: &[(&str, Bytes)] = &include!(concat!(env!("OUT_DIR"), "/buffers.rs"));
/// The length of [`Heap::starts`].
pub(super) const STARTS: usize = BUFFERS.len().next_multiple_of(4);
/// The bindings that the wavefront needs for itself.
pub(super) const WAVEFRONT_BINDINGS: u32 = 7;

/// The room to keep for a buffer that the learner rewrites.
fn learned_size(name: &str, scene: &Scene) -> Option<usize> {
    match name {
        "cells" => Some(size_of_val(scene.cells.0)),
        "corrections" => Some(MAX_CORRECTIONS * size_of::<Correction>()),
        "correction_links" => Some(MAX_CORRECTIONS * TREE_WIDTH * size_of::<u32>()),
        _ => None,
    }
}

pub(super) struct Heap {
    pub pages: Vec<wgpu::Buffer>,
    /// Where each buffer starts, in units of 16 bytes.
    pub starts: [u32; STARTS],
    /// A page holds `2^page_bits` bytes.
    pub page_bits: u32,
}

impl Heap {
    /// Uploads all of `scene`.
    pub fn new(context: &Context, scene: &Scene) -> Result<Self> {
        let (mut starts, mut size) = ([0; STARTS], 0_u64);
        for (start, (name, bytes)) in starts.iter_mut().zip(BUFFERS) {
            *start = (size / 16) as u32;
            size += learned_size(name, scene).unwrap_or(bytes(scene).len()).next_multiple_of(128) as u64;
        }
        let page_bits = context.binding_size.ilog2();
        let bindings = context.device.limits().max_storage_buffers_per_shader_stage.saturating_sub(WAVEFRONT_BINDINGS);
        let room = (u64::from(bindings) << page_bits).min(16 << 32);
        if size > room {
            return Err(context.error(format!(
                "the scene takes {} MiB, and it can bind {} MiB; try --device cpu",
                size >> 20,
                room >> 20
            )));
        }
        let page = |start: u64| context.buffer((size - start).min(1 << page_bits), wgpu::BufferUsages::STORAGE);
        let heap = Self { pages: (0..size).step_by(1 << page_bits).map(page).collect(), starts, page_bits };
        context.check()?;
        heap.write(context, scene, |_| true)?;
        Ok(heap)
    }

    /// Uploads what the learner has changed.
    pub fn update_learning(&self, context: &Context, scene: &Scene) -> Result<()> {
        self.write(context, scene, |name| learned_size(name, scene).is_some())
    }

    fn write(&self, context: &Context, scene: &Scene, wanted: impl Fn(&str) -> bool) -> Result<()> {
        /// Bounds the memory that staging takes.
        const PIECE: u64 = 64 << 20;
        let mut staged = 0;
        for (&start, (_, bytes)) in self.starts.iter().zip(BUFFERS).filter(|(_, (name, _))| wanted(name)) {
            let (mut address, mut rest) = (16 * u64::from(start), bytes(scene));
            while !rest.is_empty() {
                let offset = address % (1 << self.page_bits);
                let length = ((1 << self.page_bits) - offset).min(PIECE).min(rest.len() as u64);
                let piece = rest.split_off(..length as usize).expect("the length is in range");
                context.queue.write_buffer(&self.pages[(address >> self.page_bits) as usize], offset, piece);
                (address, staged) = (address + length, staged + length);
                if staged >= 4 * PIECE {
                    context.wait(Some(context.submit(|_| {})))?;
                    staged = 0;
                }
            }
        }
        context.check()
    }
}

/// The bindings of the pages, and the functions through which the kernel reads its buffers.
pub(super) fn heap_wgsl(pages: usize, page_bits: u32) -> String {
    let (mut text, mut cases) = (String::new(), String::new());
    let quad_bits = page_bits - 4;
    let mut line = |line: String| writeln!(text, "{line}").expect("a string takes any text");
    for page in 0..pages as u32 {
        line(format!("@group(0) @binding({}) var<storage, read> page{page}: array<vec4u>;", WAVEFRONT_BINDINGS + page));
        cases += &format!("case {page}u: {{ return page{page}[index % {}u]; }} ", 1_u32 << quad_bits);
    }
    let read = match pages {
        1 => "return page0[index];".to_owned(),
        _ => format!("switch index >> {quad_bits}u {{ {cases}default: {{ return vec4u(); }} }}"),
    };
    line(format!("fn heap_quad(index: u32) -> vec4u {{ {read} }}"));
    for (index, (name, _)) in BUFFERS.iter().enumerate() {
        let start = format!("uniforms.starts[{}][{}]", index / 4, index % 4);
        line(format!("fn scene_{name}_quad(index: u32) -> vec4u {{ return heap_quad({start} + index); }}"));
        line(format!(
            "fn scene_{name}_word(index: u32) -> u32 {{ return scene_{name}_quad(index / 4u)[index % 4u]; }}"
        ));
    }
    text
}
