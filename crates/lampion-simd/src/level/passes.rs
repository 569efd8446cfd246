//! Runs a built-in pass of a graph, one vector of cells at a time.

use lampion_kernel::graph::{self as scalar, BuiltinPass};
use lampion_kernel::scene::Scene;
use lampion_kernel::vector::Rgb;

use super::kernel::{Crossing, PointReservoir, Ports, Ray, RayHit, Vec3, cell_of, cell_random, run_builtin_pass};
use super::lanes::{F32, LANES, Mask, Select, U32, Words};
use super::queue::{lane_words, set_lanes};
use super::tracer::Tracer;
use crate::{Harvest, Input, PassMemory};

struct Vector<'a> {
    scene: &'a Scene<'a>,
    tracer: &'a mut Tracer,
    harvest: &'a mut Harvest,
    memory: PassMemory<'a>,
    /// The indices of its samples in the wave.
    samples: U32,
    pixels: U32,
}

vectorized! {
    pub fn run_pass(scene: &Scene, pass: BuiltinPass, memory: PassMemory, tracer: &mut Tracer, harvest: &mut Harvest) {
        let (count, tile_bits) = (scene.wave.sample_count() as usize, U32::splat(memory.tile_bits));
        let mut vector = Vector { scene, tracer, harvest, memory, samples: U32::zero(), pixels: U32::zero() };
        for first in (0..count).step_by(LANES) {
            let active = Mask::first(count - first);
            vector.samples = U32::lane_indices() + U32::splat(first as u32);
            let random = cell_random(scene, tile_bits, vector.samples, active);
            vector.pixels = random.pixel;
            run_builtin_pass(scene, U32::splat(pass as u32), random, &mut vector, active);
        }
    }

    impl Vector<'_> {
        /// Element `index` of the cell at each of `pixels`.
        #[inline]
        fn load<T: Words>(&self, input: Input, pixels: U32, index: U32, active: Mask) -> T {
            let cells = self.memory.inputs[input as usize];
            let mut cell = self.samples;
            if self.memory.spans_picture {
                cell = cell_of(self.scene, U32::splat(cells.tile_bits), pixels);
            }
            let offset = (index * U32::splat(T::WORDS as u32)).min(U32::splat(cells.stride - T::WORDS as u32));
            T::gather_words(cells.words, cell * U32::splat(cells.stride) + offset, active)
        }

        #[inline]
        fn store<Scalar: bytemuck::Pod>(&mut self, index: U32, value: &impl Words, active: Mask) {
            for lane in set_lanes(active) {
                let (cell, index) = (lane_words(&self.samples, lane), lane_words(&index, lane));
                self.memory.store::<Scalar>(cell, index, lane_words(value, lane));
            }
        }

        #[inline(never)]
        fn find_closest(&mut self, rays: &Ray, active: Mask) -> Crossing {
            self.harvest.closest_rays += active.count() as u64;
            self.tracer.set(0, &rays.compress(active));
            self.tracer.find_closest(self.scene, active.count());
            self.tracer.crossings(0).permute(ranks(active))
        }

        #[inline(never)]
        fn find_any(&mut self, rays: &Ray, active: Mask) -> Mask {
            self.harvest.shadow_rays += active.count() as u64;
            self.tracer.set(0, &rays.compress(active));
            self.tracer.find_any(self.scene, active.count());
            Mask::from_bits(set_lanes(active).enumerate().map(|(ray, lane)| u32::from(self.tracer.is_clear(ray)) << lane).sum())
        }
    }
}

/// For each active lane, the number of active lanes before it.
#[inline(always)]
fn ranks(active: Mask) -> U32 {
    let bits = active.to_bits();
    U32::from_array(std::array::from_fn(|lane| (bits & ((1 << lane) - 1)).count_ones()))
}

/// Implements each method by an expression, which needs the level's features.
macro_rules! forward {
    ($($method:ident($own:ident $(, $name:ident: $type:ty)*) $(-> $result:ty)? = $call:expr;)*) => {$(
        #[inline(always)]
        #[allow(unused_unsafe, reason = "the portable level needs no features")]
        fn $method(&mut $own $(, $name: $type)*) $(-> $result)? {
            // SAFETY: only `run_pass` makes a `Vector`, and it has the features.
            unsafe { $call }
        }
    )*};
}

impl Ports for Vector<'_> {
    forward! {
        first_crossing(self, ray: Ray, on: Mask) -> Crossing = self.find_closest(&ray, on);
        crosses_nothing(self, ray: Ray, on: Mask) -> Mask = self.find_any(&ray, on);
        load_hits(self, on: Mask) -> RayHit = self.load(Input::Hits, self.pixels, U32::zero(), on);
        load_hits_at(self, pixel: U32, on: Mask) -> RayHit = self.load(Input::Hits, pixel, U32::zero(), on);
        load_previous_hits(self, on: Mask) -> RayHit = self.load(Input::PreviousHits, self.pixels, U32::zero(), on);
        load_reservoirs(self, on: Mask) -> PointReservoir = self.load(Input::Reservoirs, self.pixels, U32::zero(), on);
        load_reservoirs_at(self, pixel: U32, on: Mask) -> PointReservoir = self.load(Input::Reservoirs, pixel, U32::zero(), on);
        load_history(self, on: Mask) -> PointReservoir = self.load(Input::History, self.pixels, U32::zero(), on);
        load_sums(self, index: U32, on: Mask) -> F32 = self.load(Input::Sums, self.pixels, index, on);
        store_hits(self, found: RayHit, on: Mask) = self.store::<scalar::RayHit>(U32::zero(), &found, on);
        store_result(self, point: PointReservoir, on: Mask) = self.store::<scalar::PointReservoir>(U32::zero(), &point, on);
        store_sums(self, index: U32, sum: F32, on: Mask) = self.store::<f32>(index, &sum, on);
        store_color(self, color: Vec3, on: Mask) = self.store::<Rgb>(U32::zero(), &color, on);
        store_colors(self, index: U32, color: Vec3, on: Mask) = self.store::<Rgb>(index, &color, on);
    }
}
