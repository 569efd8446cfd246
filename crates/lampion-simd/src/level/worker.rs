//! Runs the translated stages over queues of paths.

use lampion_kernel::geometry as scalar;
use lampion_kernel::graph::BuiltinPass;
use lampion_kernel::intersection::Crossing;
use lampion_kernel::light::learned;
use lampion_kernel::scene::{Scene, Wave};

use super::kernel::{
    Arrival, LayeredBsdf, Lesson, Path, Ray, ShadowRay, Sighting, Sink, Vec3, arrive, gather_emission, scatter,
    start_path,
};
use super::lanes::{self, F32, LANES, Mask, Record, Select, U32};
use super::passes::run_pass;
use super::queue::{Queue, lane_words, set_lanes};
use super::siblings::forget_weights;
use super::tracer::{BATCH, BATCH_VECTORS, Tracer};
use crate::{Harvest, InstructionSet, PassMemory, Worker};

/// This level, if the processor has it. Nothing else leads into it.
pub fn instruction_set(name: &'static str) -> Option<InstructionSet> {
    // SAFETY: the function is handed out only where the level is supported.
    #[allow(unused_unsafe, reason = "the portable level needs no features")]
    let new_worker = |stack_height| unsafe { Box::new(SimdWorker::new(stack_height)) as Box<dyn Worker> };
    lanes::is_supported().then_some(InstructionSet { name, lanes: LANES, new_worker })
}

#[allow(unused_unsafe, reason = "the portable level needs no features")]
impl Worker for SimdWorker {
    fn run_wave(&mut self, scene: &Scene, harvest: &mut Harvest) {
        std::mem::swap(&mut self.out.harvest, harvest);
        // SAFETY: a worker exists only where the level is supported.
        unsafe { self.run_stages(scene) };
        std::mem::swap(&mut self.out.harvest, harvest);
    }

    fn run_pass(&mut self, scene: &Scene, pass: BuiltinPass, memory: PassMemory, harvest: &mut Harvest) {
        // SAFETY: a worker exists only where the level is supported.
        unsafe { run_pass(scene, pass, memory, &mut self.tracer, harvest) }
    }

    fn trace(&mut self, scene: &Scene, rays: &[scalar::Ray]) -> Vec<Crossing> {
        // SAFETY: a worker exists only where the level is supported.
        unsafe { self.trace_records(scene, rays) }
    }
}

/// What the stages write to.
struct Queues {
    paths: Queue<Path>,
    sightings: Queue<Sighting>,
    /// One for each kind of shading.
    arrivals: [Queue<Arrival>; 3],
    shadows: Queue<ShadowRay>,
    lesson_rays: Queue<Ray>,
    lessons: Queue<Lesson>,
    harvest: Harvest,
}

impl Sink for Queues {
    #[inline(always)]
    fn extend(&mut self, path: Path, active: Mask) {
        self.paths.push(&path, active);
    }

    #[inline(always)]
    fn sight(&mut self, sighting: Sighting, active: Mask) {
        self.sightings.push(&sighting, active);
    }

    #[inline(always)]
    fn shade(&mut self, arrival: Arrival, kind: U32, active: Mask) {
        for (queue, own) in self.arrivals.iter_mut().zip(0..) {
            let lanes = active & kind.eq(U32::splat(own));
            if lanes.any() {
                queue.push(&arrival, lanes);
            }
        }
    }

    #[inline(always)]
    fn connect(&mut self, shadow: ShadowRay, active: Mask) {
        self.shadows.push(&shadow, active);
    }

    #[inline(always)]
    fn teach(&mut self, ray: Ray, lesson: Lesson, active: Mask) {
        self.lesson_rays.push(&ray, active);
        self.lessons.push(&lesson, active);
    }

    #[inline(always)]
    fn deposit(&mut self, target: U32, value: Vec3, active: Mask) {
        for lane in set_lanes(active) {
            self.harvest.deposit(lane_words(&target, lane), lane_words(&value, lane));
        }
    }
}

struct SimdWorker {
    out: Queues,
    tracer: Tracer,
}

/// Runs a stage on each vector of a queue, which it must not add to, and empties the queue.
macro_rules! drain {
    ($queue:expr, |$index:ident, $vector:ident, $active:ident| $stage:block) => {
        let mut queue = std::mem::replace(&mut $queue, Queue::new());
        for ($index, $vector) in queue.vectors().iter().enumerate() {
            let $active = queue.lanes($index);
            $stage
        }
        queue.clear();
        $queue = queue;
    };
}

vectorized! {
    impl SimdWorker {
        fn new(stack_height: usize) -> Self {
            let out = Queues {
                paths: Queue::new(),
                sightings: Queue::new(),
                arrivals: [Queue::new(), Queue::new(), Queue::new()],
                shadows: Queue::new(),
                lesson_rays: Queue::new(),
                lessons: Queue::new(),
                harvest: Harvest::default(),
            };
            Self { out, tracer: Tracer::new(stack_height) }
        }

        fn run_stages(&mut self, scene: &Scene) {
            forget_weights();
            let samples = scene.wave.sample_count() as usize;
            for first in (0..samples).step_by(LANES) {
                start_path(
                    scene,
                    U32::lane_indices() + U32::splat(first as u32),
                    &mut self.out,
                    Mask::first(samples - first),
                );
            }
            let mut layers = LayeredBsdf::zero();
            for bounce in 0..=scene.job.depth {
                if self.out.paths.len() == 0 {
                    break;
                }
                let scene = &Scene { wave: &Wave { bounce, ..*scene.wave }, ..*scene };
                self.trace_paths(scene);
                drain!(self.out.sightings, |index, sighting, active| {
                    gather_emission(scene, *sighting, &mut self.out, active);
                });
                for kind in 0..self.out.arrivals.len() {
                    drain!(self.out.arrivals[kind], |index, arrival, active| {
                        scatter(scene, *arrival, &mut layers, &mut self.out, active);
                        // Tracing early keeps the queue in the first-level cache.
                        if self.out.shadows.len() >= BATCH * 3 / 4 {
                            self.trace_shadows(scene);
                        }
                    });
                }
                self.trace_shadows(scene);
                self.trace_lessons(scene);
            }
        }

        fn trace_paths(&mut self, scene: &Scene) {
            let mut paths = std::mem::replace(&mut self.out.paths, Queue::new());
            self.out.harvest.closest_rays += paths.len() as u64;
            for (batch, vectors) in paths.vectors().chunks(BATCH_VECTORS).enumerate() {
                for (index, path) in vectors.iter().enumerate() {
                    self.tracer.set(index, &path.ray());
                }
                self.tracer.find_closest(scene, BATCH.min(paths.len() - batch * BATCH));
                for (index, path) in vectors.iter().enumerate() {
                    arrive(
                        scene,
                        *path,
                        self.tracer.hits(index),
                        &mut self.out,
                        paths.lanes(batch * BATCH_VECTORS + index),
                    );
                }
            }
            paths.clear();
            self.out.paths = paths;
        }

        fn trace_shadows(&mut self, scene: &Scene) {
            let Queues { shadows, harvest, .. } = &mut self.out;
            harvest.shadow_rays += shadows.len() as u64;
            test_visibility(
                &mut self.tracer,
                scene,
                shadows,
                |shadow| &shadow.ray,
                |shadow, lane, clear| {
                    let value =
                        std::hint::select_unpredictable(clear, lane_words(&shadow.value, lane), Default::default());
                    harvest.deposit(lane_words(&shadow.target, lane), value);
                },
            );
            shadows.clear();
        }

        fn trace_lessons(&mut self, scene: &Scene) {
            let Queues { lesson_rays, lessons, harvest, .. } = &mut self.out;
            harvest.shadow_rays += lessons.len() as u64;
            let mut index = 0;
            test_visibility(
                &mut self.tracer,
                scene,
                lesson_rays,
                |ray| ray,
                |_, lane, clear| {
                    let lesson: learned::Lesson = lane_words(&lessons.vectors()[index / LANES], lane);
                    harvest.lessons.push(lesson.after_test(clear));
                    index += 1;
                },
            );
            lesson_rays.clear();
            lessons.clear();
        }

        fn trace_records(&mut self, scene: &Scene, rays: &[scalar::Ray]) -> Vec<Crossing> {
            let mut crossings = Vec::with_capacity(rays.len());
            for batch in rays.chunks(BATCH) {
                for (index, vector) in batch.chunks(LANES).enumerate() {
                    let rays = Ray::gather(vector, U32::lane_indices(), Mask::first(vector.len()));
                    // The tracer's stacks end in an entry that a NaN or negative reach would pass over.
                    self.tracer.set(index, &Ray { reach: rays.reach.max(F32::splat(0.0)), ..rays });
                }
                self.tracer.find_closest(scene, batch.len());
                crossings.extend((0..batch.len()).map(|ray| self.tracer.crossing(ray)));
            }
            crossings
        }
    }

    /// Reports each record of `queue`, in order, with its lane and whether its ray is clear.
    #[inline]
    fn test_visibility<T: lanes::Words>(
        tracer: &mut Tracer,
        scene: &Scene,
        queue: &Queue<T>,
        ray: impl Fn(&T) -> &Ray,
        mut report: impl FnMut(&T, usize, bool),
    ) {
        for (batch, vectors) in queue.vectors().chunks(BATCH_VECTORS).enumerate() {
            for (index, vector) in vectors.iter().enumerate() {
                tracer.set(index, ray(vector));
            }
            let count = BATCH.min(queue.len() - batch * BATCH);
            tracer.find_any(scene, count);
            for index in 0..count {
                report(&vectors[index / LANES], index % LANES, tracer.is_clear(index));
            }
        }
    }
}
