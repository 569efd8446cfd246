//! Assembles and compiles the shader of each stage.

use lampion_kernel::light::learned::Lesson;
use lampion_kernel::path::{Arrival, Path};
use lampion_kernel::scene::{Features, Job, Wave};
use lampion_kernel::traversal::STACK_SIZE;

use super::adapter::Context;
use super::heap::{Heap, STARTS, WAVEFRONT_BINDINGS};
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

/// The bindings of `wavefront.wgsl`, then the heap's pages.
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
    let entries: Vec<_> = (0..WAVEFRONT_BINDINGS + pages as u32).map(entry).collect();
    context.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
}

pub(super) fn compile(context: &Context, heap: &Heap, variant: Variant) -> wgpu::ComputePipeline {
    let groups = [Some(&bind_group_layout(context, variant.pages))];
    let descriptor = wgpu::PipelineLayoutDescriptor { label: None, bind_group_layouts: &groups, immediate_size: 0 };
    context.compile(&source(context, heap, variant), Some(&context.device.create_pipeline_layout(&descriptor)))
}

fn source(context: &Context, heap: &Heap, variant: Variant) -> String {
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
    let features: &[[u32; 4]] = bytemuck::cast_slice(std::slice::from_ref(&variant.features));
    let features: Vec<_> = features.iter().map(|[a, b, c, d]| format!("vec4u({a}u, {b}u, {c}u, {d}u)")).collect();
    let stage = format!("{:?}", variant.stage).to_lowercase();
    let entry = format!(
        "fn scene_features_quad(index: u32) -> vec4u {{ return array({})[index]; }}
        @compute @workgroup_size({WORKGROUP})
        fn main(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) groups: vec3u) {{
            {stage}_stage(thread.x, groups.x * {WORKGROUP}u);
        }}",
        features.join(", ")
    );
    let mul_high = match context.device.features().contains(wgpu::Features::SHADER_INT64) {
        true => include_str!("wgsl/mul_high_64.wgsl"),
        false => include_str!("wgsl/mul_high_32.wgsl"),
    };
    let (bindings, functions) =
        include_str!("wgsl/wavefront.wgsl").split_once(FUNCTIONS_HEADING).expect("the heading is there");
    let roots = [mul_high, &constants, &heap.wgsl(), bindings, &entry].concat();
    specialize(&[KERNEL, functions].join("\n"), bytemuck::cast_slice(&[variant.features]), &roots)
}
