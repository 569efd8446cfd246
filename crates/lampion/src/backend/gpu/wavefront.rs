//! Owns the queues of `wavefront.wgsl`, and dispatches its stages.

use std::collections::{HashMap, VecDeque};

use bytemuck::{Pod, Zeroable};
use lampion_kernel::path::{Arrival, Path};
use lampion_kernel::scene::{Job, Scene, Wave};
use rayon::prelude::*;
use wgpu::BufferUsages;

use super::adapter::Context;
use super::heap::{Heap, STARTS};
use super::native;
use super::shaders::{self, Stage, Variant, WORKGROUP};
use crate::backend::{Change, slowdown, waves};
use crate::{Result, Settings, Statistics};

/// A pixel's samples in one wave: enough for a warp to start in one pixel.
pub(super) const WAVE_SAMPLE_BITS: u32 = 5;
/// Enough to fill the largest GPU several times over. More cost time where a queue is short.
const MAX_WORKGROUPS: u32 = 8192;
/// The stages of a wave.
const WAVE_STAGES: [Stage; 5] = [Stage::Start, Stage::Trace, Stage::Emission, Stage::Scatter, Stage::Resolve];
/// Submissions that may be unfinished. A few keep the GPU busy; more would only delay progress reports.
const IN_FLIGHT: usize = 4;
/// The distance between the uniforms of two rounds.
const UNIFORM_STRIDE: usize = size_of::<Uniforms>().next_multiple_of(256);
/// The start, each bounce, and one more for the paths that the last would queue.
pub(super) const ROUNDS: usize = Settings::MAX_DEPTH as usize + 2;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Uniforms {
    job: Job,
    wave: Wave,
    starts: [u32; STARTS],
}

/// The start of the shader's `Counters`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Counts {
    closest_rays: u64,
    shadow_rays: u64,
    invalid_samples: u64,
    lessons: u32,
    padding: u32,
}

pub(super) struct Wavefront {
    pub context: Context,
    heap: Option<Heap>,
    native_structure: Option<wgpu::Tlas>,
    pipelines: HashMap<Variant, wgpu::ComputePipeline>,
    /// By their source.
    pub graph_pipelines: HashMap<String, wgpu::ComputePipeline>,
    uniforms: wgpu::Buffer,
    counters: wgpu::Buffer,
    /// Paths, arrivals, sightings and deposits.
    queues: [wgpu::Buffer; 4],
    /// The paths that each queue holds.
    capacity: u32,
    submissions: VecDeque<wgpu::SubmissionIndex>,
}

/// The bytes that one path takes in each of [`Wavefront::queues`].
const QUEUE_BYTES: [usize; 4] = [size_of::<Path>(), size_of::<Arrival>(), 32, 3 * 16];

impl Wavefront {
    pub fn new(context: Context) -> Self {
        Self {
            heap: None,
            native_structure: None,
            pipelines: HashMap::new(),
            graph_pipelines: HashMap::new(),
            uniforms: context.buffer((ROUNDS * UNIFORM_STRIDE) as u64, BufferUsages::UNIFORM),
            counters: context.buffer((size_of::<Counts>() + ROUNDS * 16) as u64, BufferUsages::STORAGE),
            queues: QUEUE_BYTES.map(|bytes| context.buffer(bytes as u64, BufferUsages::STORAGE)),
            capacity: 1,
            submissions: VecDeque::new(),
            context,
        }
    }

    /// Uploads what has changed.
    pub fn load(&mut self, scene: &Scene, change: Change) -> Result<()> {
        match &self.heap {
            Some(heap) if change == Change::Learning => heap.update_learning(&self.context, scene)?,
            _ => {
                self.heap = None;
                self.heap = Some(Heap::new(&self.context, scene)?);
            }
        }
        if self.native_structure.is_none() {
            self.native_structure = native::build(&self.context, scene)?;
        }
        Ok(())
    }

    /// Compiles the stages of the path integrator.
    pub fn compile(&mut self, scene: &Scene) -> Result<()> {
        self.pipelines(scene, WAVE_STAGES).map(drop)
    }

    /// The most paths in a wave, under this [`slowdown`].
    pub fn most_paths(&self, slowdown: u32) -> u32 {
        let most = if self.context.is_hardware { 1 << 22 } else { 1 << 17 };
        (8 * most / slowdown).clamp(1 << 10, most)
    }

    /// Submits commands, and waits if too many are unfinished.
    pub fn submit(&mut self, record: impl FnOnce(&mut wgpu::CommandEncoder)) -> Result<()> {
        self.submissions.push_back(self.context.submit(record));
        if self.submissions.len() > IN_FLIGHT { self.context.wait(self.submissions.pop_front()) } else { Ok(()) }
    }

    /// Runs the pass of `scene`, and leaves its sums or its lessons in `results`.
    pub fn run(&mut self, scene: &Scene, results: &wgpu::Buffer) -> Result<()> {
        let pass = *scene.wave;
        let most_paths = self.most_paths(slowdown(scene, None));
        let most_paths = most_paths.min((self.context.binding_size / size_of::<Path>() as u64) as u32);
        // The deposits have room for one plane of a full wave, so more planes make the waves smaller.
        let planes = scene.features.planes();
        self.reserve(
            (u64::from(pass.sample_count()) * u64::from(planes << pass.branch_bits)).min(most_paths.into()) as u32
        )?;
        let [start, trace, emission, scatter, resolve] = self.pipelines(scene, WAVE_STAGES)?;
        let group = self.bind_group(None, results);
        let (counters, deposits) = (self.counters.clone(), self.queues[3].clone());
        let teaching = pass.pilot_pixels != 0;
        for wave in waves(pass, (self.capacity / planes) >> pass.branch_bits, WAVE_SAMPLE_BITS) {
            self.write_uniforms(scene, wave);
            self.submit(|encoder| {
                encoder.clear_buffer(&counters, size_of::<Counts>() as u64, None);
                encoder.clear_buffer(&deposits, 0, Some(16 * u64::from(wave.plane_size() * planes)));
                let mut compute = encoder.begin_compute_pass(&Default::default());
                let mut run = |pipeline, round, threads| dispatch(&mut compute, pipeline, &group, round, threads);
                run(&start, 0, wave.sample_count());
                for bounce in 0..=scene.job.depth {
                    let paths = wave.sample_count() << if bounce == 0 { 0 } else { wave.branch_bits };
                    run(&trace, bounce + 1, paths);
                    if !teaching {
                        run(&emission, bounce + 1, paths / 8);
                    }
                    if bounce < scene.job.depth {
                        run(&scatter, bounce + 1, paths);
                    }
                }
                if !teaching {
                    run(&resolve, 0, wave.pixel_count);
                }
            })?;
        }
        self.context.check()
    }

    /// Replaces `count` rays in `records` by their crossings.
    pub fn query(&mut self, scene: &Scene, records: &wgpu::Buffer, count: u32) -> Result<()> {
        let [query] = self.pipelines(scene, [Stage::Query])?;
        let group = self.bind_group(None, records);
        self.write_uniforms(scene, *scene.wave);
        self.context
            .submit(|encoder| dispatch(&mut encoder.begin_compute_pass(&Default::default()), &query, &group, 0, count));
        self.context.check()
    }

    /// Adds what has been counted since the last call to `statistics`, and returns the number of lessons.
    pub fn take_counts(&mut self, statistics: &mut Statistics) -> Result<usize> {
        let Counts { closest_rays, shadow_rays, invalid_samples, lessons, .. } =
            self.context.read(&self.counters, 1, |counts| counts[0])?;
        self.context.queue.write_buffer(&self.counters, 0, bytemuck::bytes_of(&Counts::zeroed()));
        *statistics += Statistics { closest_rays, shadow_rays, invalid_samples, ..Statistics::default() };
        Ok(lessons as usize)
    }

    pub fn heap(&self) -> &Heap {
        self.heap.as_ref().expect("a scene is loaded before it is used")
    }

    fn reserve(&mut self, paths: u32) -> Result<()> {
        if paths > self.capacity {
            self.queues =
                QUEUE_BYTES.map(|bytes| self.context.buffer(bytes as u64 * u64::from(paths), BufferUsages::STORAGE));
            self.capacity = paths;
        }
        self.context.check()
    }

    /// The pipelines of these stages. Those that are new are compiled side by side.
    fn pipelines<const N: usize>(&mut self, scene: &Scene, stages: [Stage; N]) -> Result<[wgpu::ComputePipeline; N]> {
        let variants = stages.map(|stage| Variant { stage, features: *scene.features, pages: self.heap().pages.len() });
        let missing = variants.par_iter().filter(|variant| !self.pipelines.contains_key(variant));
        let compiled: Vec<_> =
            missing.map(|&variant| (variant, shaders::compile(&self.context, self.heap(), variant))).collect();
        self.context.check()?;
        self.pipelines.extend(compiled);
        Ok(variants.map(|variant| self.pipelines[&variant].clone()))
    }

    /// The bindings of a stage, or with its `cells` of a graph.
    pub fn bind_group(&self, cells: Option<&wgpu::Buffer>, results: &wgpu::Buffer) -> wgpu::BindGroup {
        let size = wgpu::BufferSize::new(size_of::<Uniforms>() as u64);
        let uniforms = wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer: &self.uniforms, offset: 0, size });
        let storage = [&self.counters, cells.unwrap_or(&self.queues[0])]
            .into_iter()
            .chain(&self.queues[1..])
            .chain([results])
            .chain(&self.heap().pages);
        let resources = [uniforms].into_iter().chain(storage.map(wgpu::Buffer::as_entire_binding));
        let entries = resources.zip(0..).map(|(resource, binding)| wgpu::BindGroupEntry { binding, resource });
        let entries: Vec<_> = entries.chain(self.native_structure.as_ref().map(native::group_entry)).collect();
        let layout = shaders::bind_group_layout(&self.context, self.heap().pages.len());
        self.context.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &layout,
            entries: &entries,
        })
    }

    /// Writes the uniforms of round 0, which starts and resolves the wave, and of each bounce after it.
    fn write_uniforms(&self, scene: &Scene, wave: Wave) {
        self.write_rounds(scene, (0..scene.job.depth + 2).map(|round| Wave { bounce: round.wrapping_sub(1), ..wave }));
    }

    /// Writes the uniforms of a round for each of `waves`.
    pub fn write_rounds(&self, scene: &Scene, waves: impl ExactSizeIterator<Item = Wave>) {
        let mut bytes = vec![0; waves.len() * UNIFORM_STRIDE];
        for (wave, slot) in waves.zip(bytes.chunks_exact_mut(UNIFORM_STRIDE)) {
            let uniforms = Uniforms { job: *scene.job, wave, starts: self.heap().starts };
            slot[..size_of::<Uniforms>()].copy_from_slice(bytemuck::bytes_of(&uniforms));
        }
        self.context.queue.write_buffer(&self.uniforms, 0, &bytes);
    }
}

/// Runs a stage over about this many threads. Each thread strides through its queue, however long that is.
pub(super) fn dispatch(
    pass: &mut wgpu::ComputePass,
    pipeline: &wgpu::ComputePipeline,
    group: &wgpu::BindGroup,
    round: u32,
    threads: u32,
) {
    pass.set_pipeline(pipeline);
    pass.set_bind_group(0, group, &[round * UNIFORM_STRIDE as u32]);
    pass.dispatch_workgroups(threads.div_ceil(WORKGROUP).clamp(1, MAX_WORKGROUPS), 1, 1);
}
