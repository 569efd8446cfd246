//! Lampion's kernel as masked SIMD: the translated stages, their queues, and a wide BVH traversal.

#![allow(clippy::duplicate_mod, reason = "every instruction set is built from the same files")]

mod pass_memory;

use lampion_kernel::geometry::Ray;
use lampion_kernel::graph::BuiltinPass;
use lampion_kernel::intersection::Crossing;
use lampion_kernel::light::learned::Lesson;
use lampion_kernel::scene::Scene;
use lampion_kernel::vector::Rgb;
pub use pass_memory::{Cells, Input, PassMemory};

/// Compiles functions, and the methods of `impl` blocks, for the instruction set of the level that they are in.
macro_rules! vectorized {
    () => {};
    (impl $type:ty { $($method:item)* } $($rest:tt)*) => {
        impl $type { $(super::lanes::with_features! { $method })* }
        vectorized! { $($rest)* }
    };
    ($function:item $($rest:tt)*) => {
        super::lanes::with_features! { $function }
        vectorized! { $($rest)* }
    };
}

/// Builds the files of `level/` for one instruction set.
macro_rules! level {
    ($name:ident) => {
        #[path = "level"]
        mod $name {
            use lampion_lanes::$name as lanes;

            #[allow(warnings, clippy::all, reason = "generated")]
            mod kernel {
                use super::lanes::*;
                use super::siblings::weigh_children;
                include!(concat!(env!("OUT_DIR"), "/kernel.rs"));
            }
            mod passes;
            mod queue;
            mod siblings;
            mod tracer;
            pub mod worker;
        }
    };
}

#[cfg(target_arch = "x86_64")]
level!(avx512);
#[cfg(target_arch = "x86_64")]
level!(avx2);
level!(portable);

/// What the stages of one wave leave behind.
#[derive(Debug, Default)]
pub struct Harvest {
    /// The wave's deposits, as [`lampion_kernel::scene::Wave::target`] addresses them.
    pub deposits: Vec<Rgb>,
    /// A pilot wave's lessons.
    pub lessons: Vec<Lesson>,
    /// Rays that sought their closest hit.
    pub closest_rays: u64,
    /// Rays that tested visibility.
    pub shadow_rays: u64,
}

impl Harvest {
    /// Adds `value` to the deposit at `target`.
    #[inline]
    pub fn deposit(&mut self, target: u32, value: Rgb) {
        let sum = &mut self.deposits[target as usize];
        *sum = *sum + value;
    }
}

/// Runs the kernel's stages on one thread.
pub trait Worker: Send {
    /// Runs every stage of `scene.wave`, from bounce 0 on.
    fn run_wave(&mut self, scene: &Scene, harvest: &mut Harvest);
    /// Runs a pass of a graph once for each sample of `scene.wave`, and counts its rays in `harvest`.
    fn run_pass(&mut self, scene: &Scene, pass: BuiltinPass, memory: PassMemory, harvest: &mut Harvest);
    /// The first crossing of each ray.
    fn trace(&mut self, scene: &Scene, rays: &[Ray]) -> Vec<Crossing>;
}

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet {
    /// As `lampion devices` shows it.
    pub name: &'static str,
    /// The paths that are shaded at once, and the children of a BVH node.
    pub lanes: usize,
    new_worker: fn(usize) -> Box<dyn Worker>,
}

impl InstructionSet {
    /// All that this processor has, fastest first. There is always one.
    pub fn available() -> Vec<Self> {
        let sets = [
            #[cfg(target_arch = "x86_64")]
            avx512::worker::instruction_set("avx512"),
            #[cfg(target_arch = "x86_64")]
            avx2::worker::instruction_set("avx2"),
            portable::worker::instruction_set(if cfg!(target_arch = "aarch64") { "neon" } else { "portable" }),
        ];
        sets.into_iter().flatten().collect()
    }

    /// A worker for a BVH whose rays have at most `stack_height` children waiting.
    pub fn worker(self, stack_height: usize) -> Box<dyn Worker> {
        (self.new_worker)(stack_height)
    }
}
