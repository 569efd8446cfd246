//! Runs a graph's passes on the GPU, with all its buffers in one binding.

use lampion_kernel::scene::{Features, Scene, Wave};
use rayon::prelude::*;

use super::adapter::Context;
use super::pass_source::{accumulation_shader, pass_shader};
use super::shaders::{Target, pipeline_layout};
use super::timer::Timer;
use super::wavefront::{ROUNDS, WAVE_SAMPLE_BITS, Wavefront, dispatch};
use crate::backend::{slowdown, waves};
use crate::capture::History;
use crate::graph::Plan;
use crate::{Film, Result};

pub(super) struct GpuGraph {
    plan: Plan,
    /// Those of the passes, then the one that accumulates.
    pipelines: Vec<wgpu::ComputePipeline>,
    cells: wgpu::Buffer,
    /// The word at which each buffer starts, for even and for odd samples. They differ if it has history.
    starts: Vec<[u32; 2]>,
    /// The most samples in a dispatch.
    capacity: u32,
    /// The words of each buffer with history, and the last sample that has written them.
    kept: Vec<(usize, usize)>,
    last_sample: u32,
    timer: Option<Timer>,
}

/// One dispatch: of a pass, or of the accumulation that follows them.
#[derive(Clone, Copy)]
struct Step {
    pipeline: usize,
    wave: Wave,
}

impl GpuGraph {
    pub fn new(wavefront: &mut Wavefront, scene: &Scene, plan: Plan, history: &History) -> Result<Self> {
        let pipelines = compile(wavefront, scene, &plan)?;
        let context = &wavefront.context;
        let used = || (0..plan.buffers.len()).filter(|&buffer| plan.uses(buffer));
        let room = context.binding_size / 4 - 2 * plan.buffers.len() as u64;
        let words_per_sample: u64 = used().map(|buffer| u64::from(plan.buffers[buffer].words_per_cell())).sum();
        let mut capacity = wavefront.most_paths(slowdown(scene, Some(&plan)));
        if !plan.spans_picture() {
            capacity = capacity.min((room.min(1 << 27) / words_per_sample).max(1) as u32);
        }

        let (mut starts, mut end) = (vec![[0; 2]; plan.buffers.len()], 2 * plan.buffers.len() as u64);
        for buffer in used() {
            let in_wave = u64::from(capacity) * u64::from(plan.buffers[buffer].words_per_cell());
            let words = if plan.spans_picture() { plan.picture_words(buffer, scene) } else { in_wave };
            let second = if plan.history().any(|kept| kept == buffer) { words } else { 0 };
            starts[buffer] = [end as u32, (end + second) as u32];
            end += second + words;
        }
        if 4 * end > context.binding_size {
            let [needed, most] = [4 * end, context.binding_size].map(|bytes| bytes >> 20);
            return Err(context
                .error(format!("the graph's buffers take {needed} MiB at this size, and it can bind {most} MiB")));
        }
        let cells = context.buffer(4 * end, wgpu::BufferUsages::STORAGE);
        context.check()?;
        context.queue.write_buffer(&cells, 0, bytemuck::cast_slice(&starts));
        for (buffer, words) in plan.restore(history, scene)? {
            for start in starts[buffer] {
                context.queue.write_buffer(&cells, 4 * u64::from(start), bytemuck::cast_slice(words));
            }
        }
        let kept = plan.history().map(|buffer| (buffer, plan.picture_words(buffer, scene) as usize)).collect();
        let timer = Timer::new(context, plan.passes.len());
        context.wait(Some(context.submit(|_| {})))?;
        Ok(Self { plan, pipelines, cells, starts, capacity, kept, last_sample: 0, timer })
    }

    /// Adds a pass to the sums of its `bands` of pixels.
    pub fn run(&mut self, wavefront: &mut Wavefront, scene: &Scene, bands: &[(Wave, &wgpu::Buffer)]) -> Result<()> {
        let groups: Vec<_> = bands.iter().map(|(_, sums)| wavefront.bind_group(Some(&self.cells), sums)).collect();
        let accumulation = self.plan.passes.len();
        if !self.plan.spans_picture() {
            for (&(band, _), group) in bands.iter().zip(&groups) {
                for wave in waves(band, self.capacity, WAVE_SAMPLE_BITS) {
                    let steps: Vec<_> = (0..=accumulation).map(|pipeline| Step { pipeline, wave }).collect();
                    self.submit(wavefront, scene, &steps, group)?;
                }
            }
            return wavefront.context.check();
        }
        for first_sample in (scene.wave.first_sample..).take(1 << scene.wave.sample_bits) {
            let sample = Wave { first_sample, sample_bits: 0, ..*scene.wave };
            let mut steps = Vec::new();
            for (pipeline, pass) in self.plan.passes.iter().enumerate() {
                let cells = Wave { pixel_count: self.plan.target(pass).cells(scene), ..sample };
                steps.extend(waves(cells, self.capacity, 0).map(|wave| Step { pipeline, wave }));
            }
            for (&(Wave { first_pixel, pixel_count, .. }, _), group) in bands.iter().zip(&groups) {
                steps.push(Step { pipeline: accumulation, wave: Wave { first_pixel, pixel_count, ..sample } });
                for steps in std::mem::take(&mut steps).chunks(accumulation + 1) {
                    self.submit(wavefront, scene, steps, group)?;
                }
            }
            self.last_sample = first_sample;
        }
        wavefront.context.check()
    }

    fn submit(
        &mut self,
        wavefront: &mut Wavefront,
        scene: &Scene,
        steps: &[Step],
        group: &wgpu::BindGroup,
    ) -> Result<()> {
        debug_assert!(steps.len() <= ROUNDS);
        self.timer.iter_mut().try_for_each(|timer| timer.reserve(&wavefront.context, steps.len()))?;
        wavefront.write_rounds(scene, steps.iter().map(|step| step.wave));
        wavefront.submit(|encoder| {
            for (&Step { pipeline, wave }, round) in steps.iter().zip(0..) {
                let is_pass = pipeline < self.plan.passes.len();
                let timestamp_writes = self.timer.as_mut().filter(|_| is_pass).map(|timer| timer.around(pipeline));
                let mut compute =
                    encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
                let threads = if is_pass { wave.sample_count() } else { wave.pixel_count };
                dispatch(&mut compute, &self.pipelines[pipeline], group, round, threads);
            }
        })
    }

    /// Brings the film's history and times up to date.
    pub fn report(&mut self, context: &Context, film: &mut Film) -> Result<()> {
        if let Some(timer) = &mut self.timer {
            film.add_pass_times(&self.plan, timer.take(context)?);
        }
        let read = |&(buffer, words): &(usize, usize)| {
            let start = 4 * u64::from(self.starts[buffer][self.last_sample as usize & 1]);
            context.read_from(&self.cells, start, words, |words| self.plan.record(buffer, words))
        };
        film.sums.history = self.kept.iter().map(read).collect::<Result<_>>()?;
        Ok(())
    }
}

/// Compiles the shaders side by side, unless an earlier graph had them too.
fn compile(wavefront: &mut Wavefront, scene: &Scene, plan: &Plan) -> Result<Vec<wgpu::ComputePipeline>> {
    let Wavefront { context, graph_pipelines: known, .. } = &*wavefront;
    let target = Target::new(context, wavefront.heap(), *scene.features);
    let crop = if plan.spans_picture() { 0 } else { scene.features.crop };
    let for_passes = Target { features: Features { crop, ..target.features }, ..target };
    let layout = pipeline_layout(context, target.pages);
    let compile = |index: usize| {
        let pass = plan.passes.get(index);
        let source = pass.map_or_else(|| accumulation_shader(target, plan), |pass| pass_shader(for_passes, plan, pass));
        let pipeline = match known.get(&source) {
            Some(pipeline) => pipeline.clone(),
            None if pass.is_some_and(|pass| pass.builtin.is_none()) => context.compile_untrusted(&source, &layout),
            None => context.compile(&source, Some(&layout)),
        };
        (source, pipeline)
    };
    let compiled: Vec<_> = (0..=plan.passes.len()).into_par_iter().map(compile).collect();
    context.check()?;
    let pipelines = compiled.iter().map(|(_, pipeline)| pipeline.clone()).collect();
    wavefront.graph_pipelines.extend(compiled);
    Ok(pipelines)
}
