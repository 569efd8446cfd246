//! Runs waves on the threads of the current rayon pool, for the SIMD kernel and for the oracle.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use lampion_kernel::geometry::Ray;
use lampion_kernel::intersection::Crossing;
use lampion_kernel::light::learned::Lesson;
use lampion_kernel::scene::{Scene, Wave};
use lampion_scene::prepare::ClusterLayout;
use lampion_simd::{Harvest, InstructionSet, Worker};
use rayon::prelude::*;

use super::host_graph::HostGraph;
use super::oracle::Oracle;
use super::{Backend, Change, waves};
use crate::capture::History;
use crate::film::add_deposits;
use crate::graph::Plan;
use crate::{Device, Film, Result, Statistics};

/// The samples of a wave: enough to fill the lanes after a few bounces, few enough to stay in the cache.
pub(super) const WAVE_SAMPLES: u32 = 512;
/// The samples that a thread takes on at a time.
pub(super) const TASK_SAMPLES: u32 = 4 * WAVE_SAMPLES;
/// The most samples that are summed in `f32`.
pub(crate) const RUN_SAMPLES: u32 = 16;

pub(super) struct Host {
    /// `None` for the oracle.
    instruction_set: Option<InstructionSet>,
    stack_height: usize,
    /// Workers that no thread is using, with their warm queues.
    idle: Mutex<Vec<(Box<dyn Worker>, Harvest)>>,
    graph: Option<HostGraph>,
    abandoned: Arc<AtomicBool>,
}

impl Host {
    pub fn simd(instruction_set: InstructionSet, stack_height: usize) -> Self {
        Self { instruction_set: Some(instruction_set), stack_height, ..Self::oracle() }
    }

    pub fn oracle() -> Self {
        Self { instruction_set: None, stack_height: 0, idle: Mutex::default(), graph: None, abandoned: Arc::default() }
    }

    pub fn is_abandoned(&self) -> bool {
        self.abandoned.load(Ordering::Relaxed)
    }

    pub fn with_worker<T>(&self, work: impl FnOnce(&mut dyn Worker, &mut Harvest) -> T) -> T {
        let idle = || self.idle.lock().expect("nothing panics under the lock");
        let spare = idle().pop();
        let (mut worker, mut harvest) = spare.unwrap_or_else(|| {
            (
                self.instruction_set.map_or_else(|| Box::new(Oracle) as _, |set| set.worker(self.stack_height)),
                Harvest::default(),
            )
        });
        let result = work(&mut *worker, &mut harvest);
        idle().push((worker, harvest));
        result
    }

    /// Runs the waves of one thread's part of the pass, and hands each harvest to `reap`.
    fn run_task(&self, scene: &Scene, task: Wave, mut reap: impl FnMut(Wave, &mut Harvest)) -> Statistics {
        self.with_worker(|worker, harvest| {
            (harvest.closest_rays, harvest.shadow_rays) = (0, 0);
            for wave in waves(task, WAVE_SAMPLES, u32::MAX).take_while(|_| !self.is_abandoned()) {
                harvest.deposits.clear();
                harvest.deposits.resize((wave.plane_size() * scene.features.planes()) as usize, Default::default());
                worker.run_wave(&Scene { wave: &wave, ..*scene }, harvest);
                reap(wave, harvest);
            }
            Statistics { closest_rays: harvest.closest_rays, shadow_rays: harvest.shadow_rays, ..Statistics::default() }
        })
    }
}

impl Backend for Host {
    fn device(&self) -> Device {
        if self.instruction_set.is_some() { Device::Cpu } else { Device::Oracle }
    }

    fn name(&self) -> String {
        self.instruction_set.map_or_else(|| "scalar Rust".into(), |set| format!("SIMD ({})", set.name))
    }

    fn cluster_layout(&self) -> ClusterLayout {
        if self.instruction_set.is_some() { ClusterLayout::Rows } else { ClusterLayout::Records }
    }

    fn pass_size(&self) -> u32 {
        // It sets the runs that are summed in `f32`, so it must not depend on the threads.
        1 << 22
    }

    fn load(&mut self, _scene: &Scene, _change: Change) -> Result<()> {
        Ok(())
    }

    fn begin(&mut self, scene: &Scene, graph: Option<Plan>, history: &History) -> Result<()> {
        self.abandoned = Arc::default();
        self.graph = graph.map(|plan| HostGraph::new(scene, plan, history)).transpose()?;
        Ok(())
    }

    fn trace(&mut self, scene: &Scene, rays: &[Ray]) -> Result<Vec<Crossing>> {
        let trace = |rays| self.with_worker(|worker, _| worker.trace(scene, rays));
        Ok(rays.par_chunks(TASK_SAMPLES as usize).flat_map_iter(trace).collect())
    }

    fn probe(&mut self, scene: &Scene, rays: &[Ray]) -> Vec<Crossing> {
        self.with_worker(|worker, _| worker.trace(scene, rays))
    }

    fn teach(&mut self, scene: &Scene, statistics: &mut Statistics) -> Result<Vec<Vec<Lesson>>> {
        let teach = |task| {
            let mut lessons = Vec::new();
            (self.run_task(scene, task, |_, harvest| lessons.append(&mut harvest.lessons)), lessons)
        };
        let tasks: Vec<_> = waves(*scene.wave, WAVE_SAMPLES, u32::MAX).collect();
        let (counts, batches): (Vec<_>, _) = tasks.into_par_iter().with_max_len(1).map(teach).unzip();
        *statistics += counts.into_iter().sum();
        Ok(batches)
    }

    fn render(&mut self, scene: &Scene, film: &mut Film) -> Result<()> {
        if let Some(mut graph) = self.graph.take() {
            graph.render(self, scene, film);
            self.graph = Some(graph);
            return Ok(());
        }
        let task_pixels = (TASK_SAMPLES >> scene.wave.sample_bits).max(1) as usize;
        let stride = film.sums.stride();
        // A crop has larger passes than the whole picture, and must sum the same runs.
        let whole_pass = self.pass_size() / (scene.job.camera.width * scene.job.camera.height);
        let run = 1 << whole_pass.clamp(1, RUN_SAMPLES).ilog2();
        let render_task = |(index, totals): (usize, &mut [_])| {
            let (first_pixel, pixel_count) = ((index * task_pixels) as u32, (totals.len() / stride) as u32);
            let mut invalid_samples = 0;
            let statistics = self.run_task(scene, Wave { first_pixel, pixel_count, ..*scene.wave }, |wave, harvest| {
                let totals = &mut totals[(wave.first_pixel - first_pixel) as usize * stride..];
                invalid_samples += add_deposits(totals, &Scene { wave: &wave, ..*scene }, &harvest.deposits, run);
            });
            Statistics { invalid_samples, ..statistics }
        };
        let tasks = film.sums.totals.par_chunks_mut(task_pixels * stride).with_max_len(1);
        film.statistics += tasks.enumerate().map(render_task).sum();
        Ok(())
    }

    fn abandon_on(&mut self, flag: Arc<AtomicBool>) {
        self.abandoned = flag;
    }

    fn finish(&mut self, film: &mut Film) -> Result<()> {
        self.graph.iter().for_each(|graph| film.sums.history = graph.history());
        Ok(())
    }

    fn snapshot(&mut self, film: &mut Film) -> Result<Option<Film>> {
        self.finish(film).map(|()| None)
    }
}
