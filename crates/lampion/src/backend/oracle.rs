//! rustc's own build of the kernel, one path at a time.

use std::mem::take;

use lampion_kernel::geometry::Ray;
use lampion_kernel::intersection::Crossing;
use lampion_kernel::light::learned::Lesson;
use lampion_kernel::path::{
    Arrival, Path, ShadeKind, ShadowRay, Sighting, Sink, arrive, gather_emission, scatter, start_path,
};
use lampion_kernel::scene::{NONE, Scene, Wave};
use lampion_kernel::traversal::trace;
use lampion_kernel::vector::Rgb;
use lampion_simd::{Harvest, Worker};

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
