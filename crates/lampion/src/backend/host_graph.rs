//! Runs a graph's built-in passes on the threads of the current rayon pool.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use glam::{DVec3, Vec3};
use lampion_kernel::graph::is_valid_color;
use lampion_kernel::path::{path_random, sample_weight};
use lampion_kernel::scene::{Features, Scene, Wave};
use lampion_scene::prepare::to_kernel;
use lampion_simd::{Cells, Input, PassMemory};
use rayon::prelude::*;

use super::host::{Host, TASK_SAMPLES, WAVE_SAMPLES};
use super::waves;
use crate::capture::History;
use crate::graph::{Access, Plan, Port};
use crate::{Error, Film, Result, Statistics};

pub(super) struct HostGraph {
    plan: Plan,
    /// If the graph spans the picture, each buffer as it is, and as the last sample left it if that is read.
    current: Vec<Vec<u32>>,
    previous: Vec<Vec<u32>>,
    /// The nanoseconds that all threads have spent on each pass.
    times: Vec<AtomicU64>,
}

impl HostGraph {
    pub fn new(scene: &Scene, plan: Plan, history: &History) -> Result<Self> {
        if let Some(pass) = plan.passes.iter().find(|pass| pass.builtin.is_none()) {
            let cause = format!("the pass `{}` is edited WGSL, which runs only on a GPU; try --device gpu", pass.name);
            return Err(plan.source.error(pass.line, cause));
        }
        let allocate = |wanted: &dyn Fn(usize) -> bool| -> Result<Vec<Vec<u32>>> {
            let buffer = |index: usize| {
                let words = if wanted(index) { plan.picture_words(index, scene) } else { 0 };
                let too_large = || Error::Device(format!("the buffer `{}` is too large", plan.buffers[index].name));
                u32::try_from(words)
                    .ok()
                    .and_then(|_| lampion_scene::memory::try_zeroed(words as usize))
                    .ok_or_else(too_large)
            };
            (0..plan.buffers.len()).map(buffer).collect()
        };
        let mut current = allocate(&|buffer| plan.spans_picture() && plan.uses(buffer))?;
        let previous = allocate(&|buffer| plan.history().any(|kept| kept == buffer))?;
        for (buffer, words) in plan.restore(history, scene)? {
            current[buffer].copy_from_slice(words);
        }
        let times = plan.passes.iter().map(|_| AtomicU64::new(0)).collect();
        Ok(Self { plan, current, previous, times })
    }

    pub fn history(&self) -> History {
        self.plan.history().map(|buffer| self.plan.record(buffer, &self.current[buffer])).collect()
    }

    /// Adds the pass of `scene` to `film`.
    pub fn render(&mut self, host: &Host, scene: &Scene, film: &mut Film) {
        if self.plan.spans_picture() {
            for first_sample in (scene.wave.first_sample..).take(1 << scene.wave.sample_bits) {
                let wave = Wave { first_sample, sample_bits: 0, ..*scene.wave };
                self.render_sample(host, &Scene { wave: &wave, ..*scene }, film);
            }
        } else {
            self.render_in_waves(host, scene, film);
        }
        let threads = rayon::current_num_threads() as u64;
        let times = self.times.iter_mut().map(|time| Duration::from_nanos(std::mem::take(time.get_mut()) / threads));
        film.add_pass_times(&self.plan, times);
    }

    /// Takes each small wave through all passes, so that its buffers stay in the cache.
    fn render_in_waves(&self, host: &Host, scene: &Scene, film: &mut Film) {
        let (task_pixels, stride) = ((TASK_SAMPLES >> scene.wave.sample_bits).max(1) as usize, film.sums.stride());
        let new_buffers = || -> Vec<Vec<u32>> {
            self.plan.buffers.iter().map(|buffer| vec![0; (WAVE_SAMPLES * buffer.words_per_cell()) as usize]).collect()
        };
        let render_task = |buffers: &mut Vec<Vec<u32>>, (index, totals): (usize, &mut [DVec3])| {
            let (first_pixel, pixel_count) = ((index * task_pixels) as u32, (totals.len() / stride) as u32);
            let mut statistics = Statistics::default();
            for wave in waves(Wave { first_pixel, pixel_count, ..*scene.wave }, WAVE_SAMPLES, u32::MAX) {
                let scene = &Scene { wave: &wave, ..*scene };
                for pass in 0..self.plan.passes.len() {
                    let mut output = std::mem::take(&mut buffers[self.target(pass)]);
                    statistics += self.run_pass(host, scene, pass, buffers, &mut output);
                    buffers[self.target(pass)] = output;
                }
                let totals = &mut totals[(wave.first_pixel - first_pixel) as usize * stride..];
                statistics += self.accumulate(scene, buffers, totals, |sample| sample);
            }
            statistics
        };
        let tasks = film.sums.totals.par_chunks_mut(task_pixels * stride).with_max_len(8);
        film.statistics += tasks.enumerate().filter(|_| !host.is_abandoned()).map_init(new_buffers, render_task).sum();
    }

    /// Runs each pass over the whole picture, whatever the crop.
    fn render_sample(&mut self, host: &Host, scene: &Scene, film: &mut Film) {
        for buffer in self.plan.history() {
            std::mem::swap(&mut self.current[buffer], &mut self.previous[buffer]);
        }
        let features = &Features { crop: 0, ..*scene.features };
        for pass in 0..self.plan.passes.len() {
            let target = self.target(pass);
            let mut output = std::mem::take(&mut self.current[target]);
            let stride = self.plan.buffers[target].words_per_cell() as usize;
            let cells = (WAVE_SAMPLES as usize >> (2 * self.plan.buffers[target].tile_bits)).max(16);
            let run = |(index, output): (usize, &mut [u32])| {
                let (first_pixel, pixel_count) = ((index * cells) as u32, (output.len() / stride) as u32);
                let wave = &Wave { first_pixel, pixel_count, ..*scene.wave };
                self.run_pass(host, &Scene { features, wave, ..*scene }, pass, &self.current, output)
            };
            film.statistics += output.par_chunks_mut(cells * stride).enumerate().map(run).sum();
            self.current[target] = output;
        }
        let stride = film.sums.stride();
        let add = |(index, totals): (usize, &mut [DVec3])| {
            let (first_pixel, pixel_count) = (index as u32 * TASK_SAMPLES, (totals.len() / stride) as u32);
            let scene = &Scene { wave: &Wave { first_pixel, pixel_count, ..*scene.wave }, ..*scene };
            self.accumulate(scene, &self.current, totals, |sample| path_random(scene, sample, 0).pixel)
        };
        film.statistics += film.sums.totals.par_chunks_mut(TASK_SAMPLES as usize * stride).enumerate().map(add).sum();
    }

    /// The one buffer that a built-in pass stores to. Any others stay zero.
    fn target(&self, pass: usize) -> usize {
        let stores = |port: &&Port| port.access == Access::Write && port.reaches;
        self.plan.passes[pass].ports.iter().find(stores).expect("its shader has been checked").buffer
    }

    fn run_pass(
        &self,
        host: &Host,
        scene: &Scene,
        index: usize,
        buffers: &[Vec<u32>],
        output: &mut [u32],
    ) -> Statistics {
        let (start, pass) = (Instant::now(), &self.plan.passes[index]);
        let cells = |port: &Port| {
            let words =
                if port.access == Access::History { &self.previous[port.buffer] } else { &buffers[port.buffer] };
            let buffer = &self.plan.buffers[port.buffer];
            Cells { words, stride: buffer.words_per_cell(), tile_bits: buffer.tile_bits }
        };
        let inputs =
            Input::NAMES.map(|name| pass.ports.iter().find(|port| port.name == name).map(cells).unwrap_or_default());
        let target = &self.plan.buffers[self.target(index)];
        output.fill(0);
        let memory = PassMemory {
            inputs,
            spans_picture: self.plan.spans_picture(),
            output,
            stride: target.words_per_cell(),
            tile_bits: target.tile_bits,
        };
        let statistics = host.with_worker(|worker, harvest| {
            (harvest.closest_rays, harvest.shadow_rays) = (0, 0);
            worker.run_pass(scene, pass.builtin.expect("no pass is edited"), memory, harvest);
            Statistics { closest_rays: harvest.closest_rays, shadow_rays: harvest.shadow_rays, ..Statistics::default() }
        });
        self.times[index].fetch_add(start.elapsed().as_nanos() as u64, Ordering::Relaxed);
        statistics
    }

    /// Adds the outputs of the wave's samples, which lie in the cells that `cell_of` gives, to their pixels' totals.
    fn accumulate(
        &self,
        scene: &Scene,
        buffers: &[Vec<u32>],
        totals: &mut [DVec3],
        cell_of: impl Fn(u32) -> u32,
    ) -> Statistics {
        let mut statistics = Statistics::default();
        let stride = self.plan.outputs.len() + 1;
        for sample in 0..scene.wave.sample_count() {
            let totals = &mut totals[(sample >> scene.wave.sample_bits) as usize * stride..][..stride];
            let (weight, cell) = (sample_weight(scene, sample), cell_of(sample) as usize);
            let mut valid = true;
            for (index, output) in self.plan.outputs.iter().enumerate() {
                let colors: &[Vec3] = bytemuck::cast_slice(&buffers[output.mean.buffer]);
                let color =
                    colors[cell * self.plan.buffers[output.mean.buffer].length as usize + output.mean.index as usize];
                if !is_valid_color(to_kernel(color)) {
                    valid = false;
                } else if index == 0 {
                    totals[0] += (color * weight).as_dvec3();
                    totals[1] += (color * weight).as_dvec3() * (color * weight).as_dvec3();
                } else {
                    totals[index + 1] += (color * weight).as_dvec3();
                }
            }
            statistics.invalid_samples += u64::from(!valid);
        }
        statistics
    }
}
