//! Assembles and compiles the shader of each stage.

use lampion_kernel::light::learned::Lesson;
use lampion_kernel::path::{Arrival, Path};
use lampion_kernel::scene::{Features, Job, Wave};
use lampion_kernel::traversal::{NATIVE_QUERY, STACK_SIZE};

use super::adapter::Context;
use super::heap::{Heap, STARTS, WAVEFRONT_BINDINGS, heap_wgsl};
use super::native;
use super::specialize::specialize;

/// The translated kernel.
pub(super) const KERNEL: &str = include_str!(concat!(env!("OUT_DIR"), "/kernel.wgsl"));

/// In `wavefront.wgsl`, what parts the declarations of every shader from the functions that only some need.
const FUNCTIONS_HEADING: &str = "// Functions, with blank lines only between them.\n\n";

/// The threads of a workgroup.
pub(super) const WORKGROUP: u32 = 64;

/// The `*_stage` functions of `wavefront.wgsl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Stage {
    Start,
    Trace,
    Emission,
    Scatter,
    Resolve,
    Query,
}

/// What a shader is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Variant {
    pub stage: Stage,
    pub features: Features,
    pub pages: usize,
}

/// What a shader depends on beside its own code.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub features: Features,
    pub pages: usize,
    pub page_bits: u32,
    pub has_wide_integers: bool,
}

impl Target {
    pub fn new(context: &Context, heap: &Heap, features: Features) -> Self {
        let has_wide_integers = context.device.features().contains(wgpu::Features::SHADER_INT64);
        Self { features, pages: heap.pages.len(), page_bits: heap.page_bits, has_wide_integers }
    }

    /// What must come before all else in a shader.
    pub fn directives(self) -> &'static str {
        if self.features.traversal == NATIVE_QUERY { "enable wgpu_ray_query;\n" } else { "" }
    }

    /// `roots`, an entry point that calls `stage`, and all that they reach of the kernel and the back end.
    pub fn library(self, roots: &str, stage: &str) -> String {
        let constants = [
            ("JOB_QUADS", size_of::<Job>() / 16),
            ("WAVE_QUADS", size_of::<Wave>() / 16),
            ("START_QUADS", STARTS / 4),
            ("PATH_QUADS", size_of::<Path>() / 16),
            ("ARRIVAL_QUADS", size_of::<Arrival>() / 16),
            ("LESSON_QUADS", size_of::<Lesson>() / 16),
            ("WAITING_LINKS", STACK_SIZE),
        ];
        let constants = constants.map(|(name, value)| format!("const {name} = {value}u;\n")).concat();
        let features: &[[u32; 4]] = bytemuck::cast_slice(std::slice::from_ref(&self.features));
        let features: Vec<_> = features.iter().map(|[a, b, c, d]| format!("vec4u({a}u, {b}u, {c}u, {d}u)")).collect();
        let entry = format!(
            "fn scene_features_quad(index: u32) -> vec4u {{ return array({})[index]; }}
            @compute @workgroup_size({WORKGROUP})
            fn main(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) groups: vec3u) {{
                {stage}(thread.x, groups.x * {WORKGROUP}u);
            }}\n",
            features.join(", ")
        );
        let mul_high = match self.has_wide_integers {
            true => include_str!("wgsl/mul_high_64.wgsl"),
            false => include_str!("wgsl/mul_high_32.wgsl"),
        };
        let (bindings, functions) =
            include_str!("wgsl/wavefront.wgsl").split_once(FUNCTIONS_HEADING).expect("the heading is there");
        let roots = [mul_high, &constants, &heap_wgsl(self.pages, self.page_bits), bindings, &entry, roots].concat();
        let queries = if self.features.traversal == NATIVE_QUERY { include_str!("wgsl/native_query.wgsl") } else { "" };
        let all = [KERNEL, functions, include_str!("wgsl/graph.wgsl")].join("\n");
        specialize(&all, bytemuck::cast_slice(&[self.features]), &(roots + queries))
    }
}

/// The bindings of `wavefront.wgsl`, then the heap's pages, and any structure for ray queries.
pub(super) fn bind_group_layout(context: &Context, pages: usize) -> wgpu::BindGroupLayout {
    let entry = |binding: u32| {
        let ty = if binding == 0 {
            wgpu::BufferBindingType::Uniform
        } else {
            wgpu::BufferBindingType::Storage { read_only: binding >= WAVEFRONT_BINDINGS }
        };
        let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset: binding == 0, min_binding_size: None };
        wgpu::BindGroupLayoutEntry { binding, visibility: wgpu::ShaderStages::COMPUTE, ty, count: None }
    };
    let entries: Vec<_> =
        (0..WAVEFRONT_BINDINGS + pages as u32).map(entry).chain(native::layout_entry(context)).collect();
    context.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
}

pub(super) fn pipeline_layout(context: &Context, pages: usize) -> wgpu::PipelineLayout {
    let groups = [Some(&bind_group_layout(context, pages))];
    let descriptor = wgpu::PipelineLayoutDescriptor { label: None, bind_group_layouts: &groups, immediate_size: 0 };
    context.device.create_pipeline_layout(&descriptor)
}

pub(super) fn compile(context: &Context, heap: &Heap, variant: Variant) -> wgpu::ComputePipeline {
    let target = Target::new(context, heap, variant.features);
    let library = target.library("", &format!("{:?}_stage", variant.stage).to_lowercase());
    context.compile(&(target.directives().to_owned() + &library), Some(&pipeline_layout(context, variant.pages)))
}
