//! The WGSL is valid, and on a device it logs what rustc's build logs.

use std::collections::HashSet;

use bytemuck::{bytes_of, cast_slice};
use translate_check::{CASES, Data, WGSL};
use wgpu::naga;
use wgpu::util::{BufferInitDescriptor, DeviceExt};

/// The back end, and only the items that one case reaches.
fn shader(case: &str) -> String {
    let mut needed = HashSet::from([case, "unpack_input", "pack_pair", "unpack_pair"]);
    let mut text = include_str!("back_end.wgsl").replace("CASE", case);
    for (name, item, uses) in WGSL.iter().rev() {
        if needed.contains(name) {
            needed.extend(*uses);
            text += item;
        }
    }
    text
}

#[test]
fn every_case_is_valid() {
    for case in CASES {
        let text = shader(case);
        let module =
            naga::front::wgsl::parse_str(&text).unwrap_or_else(|error| panic!("{}", error.emit_to_string(&text)));
        let mut validator = naga::valid::Validator::new(naga::valid::ValidationFlags::all(), Default::default());
        validator.validate(&module).unwrap_or_else(|error| panic!("{}", error.emit_to_string(&text)));
    }
}

#[test]
fn a_device_agrees_with_rustc() {
    let instance = wgpu::Instance::default();
    let Ok(adapter) = pollster::block_on(instance.request_adapter(&Default::default())) else {
        assert!(std::env::var_os("CI").is_none(), "CI must have an adapter");
        return eprintln!("skipped: there is no adapter");
    };
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
    for (case, name) in CASES.iter().enumerate().filter(|(_, name)| **name != "inexact") {
        let data = Data::new(case);
        for (hash, input) in run(&device, &queue, name, &data).into_iter().zip(data.inputs) {
            let step = |hash: u32, word| u32::wrapping_mul(hash ^ word, 16_777_619).wrapping_add(1);
            assert_eq!(hash, data.expected(input).into_iter().fold(0, step), "{name} on {input:?}");
        }
    }
}

fn run(device: &wgpu::Device, queue: &wgpu::Queue, case: &str, data: &Data) -> Vec<u32> {
    use wgpu::BufferUsages as Usage;

    let source = wgpu::ShaderSource::Wgsl(shader(case).into());
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: Some(case),
        layout: None,
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some(case), source }),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let buffer = |contents, usage| device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage });
    let (world, zeros) = (data.world(), vec![0; 4 * data.inputs.len()]);
    let (words, samples) = (cast_slice(world.words.0), cast_slice(world.samples.0));
    let buffers = [bytes_of(world.settings), words, samples, cast_slice(&data.inputs), &zeros]
        .map(|contents| buffer(contents, Usage::STORAGE | Usage::COPY_SRC));
    let readable = buffer(&zeros, Usage::MAP_READ | Usage::COPY_DST);
    let entries = (0..)
        .zip(&buffers)
        .map(|(binding, buffer)| wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() });
    let bindings = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &entries.collect::<Vec<_>>(),
    });

    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &bindings, &[]);
    pass.dispatch_workgroups(data.inputs.len() as u32 / 64, 1, 1);
    drop(pass);
    encoder.copy_buffer_to_buffer(&buffers[4], 0, &readable, 0, None);
    queue.submit([encoder.finish()]);
    readable.map_async(wgpu::MapMode::Read, .., Result::unwrap);
    device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    bytemuck::pod_collect_to_vec(&readable.get_mapped_range(..).unwrap())
}
