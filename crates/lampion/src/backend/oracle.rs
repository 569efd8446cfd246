//! rustc's own build of the kernel, one path at a time.

use std::mem::take;

use lampion_kernel::geometry::Ray;
use lampion_kernel::graph::{BuiltinPass, PointReservoir, Ports, RayHit, cell_of, cell_random, run_builtin_pass};
use lampion_kernel::intersection::Crossing;
use lampion_kernel::light::learned::Lesson;
use lampion_kernel::path::{
    Arrival, Path, ShadeKind, ShadowRay, Sighting, Sink, arrive, gather_emission, scatter, start_path,
};
use lampion_kernel::scene::{NONE, Scene, Wave};
use lampion_kernel::traversal::trace;
use lampion_kernel::vector::Rgb;
use lampion_simd::{Harvest, Input, PassMemory, Worker};

pub(super) struct Oracle;

impl Worker for Oracle {
    fn run_wave(&mut self, scene: &Scene, harvest: &mut Harvest) {
        let mut paths = Vec::new();
        for sample in 0..scene.wave.sample_count() {
            start_path(scene, sample, &mut Immediate { scene, harvest, paths: &mut paths });
        }
        for bounce in 0..=scene.job.depth {
            let scene = &Scene { wave: &Wave { bounce, ..*scene.wave }, ..*scene };
            harvest.closest_rays += paths.len() as u64;
            for path in take(&mut paths) {
                arrive(
                    scene,
                    path,
                    trace(scene, path.ray(), false).hit,
                    &mut Immediate { scene, harvest, paths: &mut paths },
                );
            }
        }
    }

    fn run_pass(&mut self, scene: &Scene, pass: BuiltinPass, mut memory: PassMemory, harvest: &mut Harvest) {
        for sample in 0..scene.wave.sample_count() {
            let random = cell_random(scene, memory.tile_bits, sample);
            let mut cell = Cell { scene, harvest, memory: &mut memory, sample, pixel: random.pixel };
            run_builtin_pass(scene, pass, random, &mut cell);
        }
    }

    fn trace(&mut self, scene: &Scene, rays: &[Ray]) -> Vec<Crossing> {
        rays.iter().map(|&ray| trace(scene, ray, false)).collect()
    }
}

/// Runs a round's stages at once, and queues only the paths of the next.
struct Immediate<'a> {
    scene: &'a Scene<'a>,
    harvest: &'a mut Harvest,
    paths: &'a mut Vec<Path>,
}

impl Immediate<'_> {
    fn is_clear(&mut self, ray: Ray) -> bool {
        self.harvest.shadow_rays += 1;
        trace(self.scene, ray, true).hit.triangle == NONE
    }
}

impl Sink for Immediate<'_> {
    fn extend(&mut self, path: Path) {
        self.paths.push(path);
    }

    fn sight(&mut self, sighting: Sighting) {
        gather_emission(self.scene, sighting, self);
    }

    fn shade(&mut self, arrival: Arrival, _: ShadeKind) {
        scatter(self.scene, arrival, &mut Default::default(), self);
    }

    fn connect(&mut self, shadow: ShadowRay) {
        if self.is_clear(shadow.ray) {
            self.deposit(shadow.target, shadow.value);
        }
    }

    fn teach(&mut self, ray: Ray, lesson: Lesson) {
        let lesson = lesson.after_test(self.is_clear(ray));
        self.harvest.lessons.push(lesson);
    }

    fn deposit(&mut self, target: u32, value: Rgb) {
        self.harvest.deposit(target, value);
    }
}

/// One run of a graph's pass.
struct Cell<'a, 'b> {
    scene: &'a Scene<'a>,
    harvest: &'a mut Harvest,
    memory: &'a mut PassMemory<'b>,
    /// Its index in the wave.
    sample: u32,
    pixel: u32,
}

impl Cell<'_, '_> {
    fn load<T: bytemuck::Pod>(&self, input: Input, pixel: u32, index: u32) -> T {
        let cells = self.memory.inputs[input as usize];
        let cell = if self.memory.spans_picture { cell_of(self.scene, cells.tile_bits, pixel) } else { self.sample };
        let elements: &[T] =
            bytemuck::cast_slice(&cells.words[(cell * cells.stride) as usize..][..cells.stride as usize]);
        elements[(index as usize).min(elements.len() - 1)]
    }
}

impl Ports for Cell<'_, '_> {
    fn first_crossing(&mut self, ray: Ray) -> Crossing {
        self.harvest.closest_rays += 1;
        trace(self.scene, ray, false)
    }

    fn crosses_nothing(&mut self, ray: Ray) -> bool {
        self.harvest.shadow_rays += 1;
        trace(self.scene, ray, true).hit.triangle == NONE
    }

    fn load_hits(&mut self) -> RayHit {
        self.load(Input::Hits, self.pixel, 0)
    }

    fn load_hits_at(&mut self, pixel: u32) -> RayHit {
        self.load(Input::Hits, pixel, 0)
    }

    fn load_previous_hits(&mut self) -> RayHit {
        self.load(Input::PreviousHits, self.pixel, 0)
    }

    fn load_reservoirs(&mut self) -> PointReservoir {
        self.load(Input::Reservoirs, self.pixel, 0)
    }

    fn load_reservoirs_at(&mut self, pixel: u32) -> PointReservoir {
        self.load(Input::Reservoirs, pixel, 0)
    }

    fn load_history(&mut self) -> PointReservoir {
        self.load(Input::History, self.pixel, 0)
    }

    fn load_sums(&mut self, index: u32) -> f32 {
        self.load(Input::Sums, self.pixel, index)
    }

    fn store_hits(&mut self, found: RayHit) {
        self.memory.store(self.sample, 0, found);
    }

    fn store_result(&mut self, reservoir: PointReservoir) {
        self.memory.store(self.sample, 0, reservoir);
    }

    fn store_sums(&mut self, index: u32, sum: f32) {
        self.memory.store(self.sample, index, sum);
    }

    fn store_color(&mut self, color: Rgb) {
        self.memory.store(self.sample, 0, color);
    }

    fn store_colors(&mut self, index: u32, color: Rgb) {
        self.memory.store(self.sample, index, color);
    }
}
