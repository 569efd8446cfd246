//! Test programs in the kernel subset, as rustc builds them and as `lampion-translate` does.
//!
//! `cargo test -p translate-check` compares them. `TRANSLATE_CHECK_SEEDS=20..200` tries other random programs.

pub mod simd;

/// The scalar programs.
#[allow(missing_docs, unused, clippy::all, reason = "they are written to be awkward")]
pub mod kernel {
    pub use lampion_kernel::{builtin, vector};
    pub mod common;
    pub mod traps;
    pub mod generated {
        use super::builtin::*;
        use super::common::*;
        use super::traps::*;
        include!(concat!(env!("OUT_DIR"), "/generated.rs"));
    }
}

use std::array::from_fn;

use bytemuck::cast_slice;
use fastrand::Rng;
use kernel::builtin::Buffer;
use kernel::common::{Input, Log, Pair, Sample, Settings, World, small};
use kernel::vector::vec3;

/// The names of the cases' functions, in the order of their numbers.
pub const CASES: &[&str] = include!(concat!(env!("OUT_DIR"), "/cases.rs"));

/// Each WGSL item's name, text and uses.
pub const WGSL: &[(&str, &str, &[&str])] = include!(concat!(env!("OUT_DIR"), "/wgsl.rs"));

/// What one case reads.
pub struct Data {
    settings: Settings,
    words: [u32; 64],
    samples: [Sample; 16],
    /// One for each path.
    pub inputs: [Input; 256],
}

impl Data {
    /// Random data for the case with this number.
    pub fn new(case: usize) -> Self {
        let mut random = Rng::with_seed(case as u64);
        let mut word = || match random.u32(..8) {
            0 => [0, 1, u32::MAX, 1 << 31, f32::INFINITY.to_bits(), 1.0_f32.to_bits()][random.usize(..6)],
            1 => random.u32(..70),
            _ => random.u32(..),
        };
        Self {
            settings: Settings { case: case as u32, small: word() % 4, weights: from_fn(|_| word()) },
            words: from_fn(|_| word()),
            samples: from_fn(|_| Sample {
                position: vec3(small(word()), small(word()), small(word())),
                ids: from_fn(|_| word()),
                offset: word() as i32,
            }),
            inputs: from_fn(|_| Input { a: word(), b: word(), signed: word() as i32, wild: f32::from_bits(word()) }),
        }
    }

    /// The resource that the case is given.
    pub fn world(&self) -> World<'_> {
        World {
            settings: &self.settings,
            words: Buffer(&self.words),
            samples: Buffer(&self.samples),
            blocks: Buffer(cast_slice(&self.words[..48])),
            nothing: Buffer(&[]),
        }
    }

    /// What rustc's build logs for one input.
    pub fn expected(&self, input: Input) -> Vec<u32> {
        let mut log = Vec::new();
        kernel::generated::run_case(&self.world(), input, &mut log);
        log
    }
}

impl Log for Vec<u32> {
    fn word(&mut self, value: u32) {
        self.push(value);
    }

    fn float(&mut self, value: f32) {
        self.push(if value.is_nan() { u32::MAX } else { (value + 0.0).to_bits() });
    }

    fn pair(&mut self, value: Pair) {
        self.extend([value.a, value.b]);
    }
}
