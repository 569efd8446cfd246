//! Finds and opens GPU adapters.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use wgpu::{Adapter, DeviceType};

use crate::backend::DeviceInfo;
use crate::{Device, Error, Result, Traversal};

/// How wgpu refuses to configure a window's surface while the queue is busy. The window tries again.
const SURFACE_BUSY: &str = "before reconfiguring the Surface";

/// One for each process, because NVIDIA's driver stops showing its GPU after a few dozen have come and gone. A forked
/// child cannot use its parent's, whose threads it lacks.
pub(super) fn instance() -> wgpu::Instance {
    static INSTANCES: Mutex<BTreeMap<u32, wgpu::Instance>> = Mutex::new(BTreeMap::new());
    let open = || {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
        descriptor.flags.remove(wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL);
        wgpu::Instance::new(descriptor)
    };
    INSTANCES.lock().unwrap_or_else(PoisonError::into_inner).entry(std::process::id()).or_insert_with(open).clone()
}

/// Every adapter, from the best down.
fn adapters() -> Vec<Adapter> {
    let mut adapters = pollster::block_on(instance().enumerate_adapters(wgpu::Backends::all()));
    adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu | DeviceType::Other => 2,
        DeviceType::Cpu => 3,
    });
    adapters
}

pub(in crate::backend) fn best_adapter() -> Result<Adapter> {
    let missing = || Error::Device("no GPU adapter was found; it needs a Vulkan, Metal or Direct3D 12 driver".into());
    adapters().into_iter().next().ok_or_else(missing)
}

pub(in crate::backend) fn is_hardware(adapter: &Adapter) -> bool {
    adapter.get_info().device_type != DeviceType::Cpu
}

pub(in crate::backend) fn describe_adapters() -> Vec<DeviceInfo> {
    let describe = |adapter: Adapter| {
        let info = adapter.get_info();
        let software = if is_hardware(&adapter) { "" } else { ", software" };
        let details = format!("{}, {} {}{software}", info.backend, info.driver, info.driver_info);
        DeviceInfo {
            device: Device::Gpu,
            name: info.name,
            details,
            refusal: Context::open(&adapter, Traversal::default()).err().map(|error| error.to_string()),
        }
    };
    adapters().into_iter().map(describe).collect()
}

/// An open device.
#[derive(Clone)]
pub(super) struct Context {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub name: String,
    pub is_hardware: bool,
    /// The most bytes in one binding.
    pub binding_size: u64,
    /// Held while commands are submitted.
    pub submitting: Arc<Mutex<()>>,
    /// The first error that the device has reported.
    failure: Arc<Mutex<Option<String>>>,
}

impl Context {
    pub fn open(adapter: &Adapter, traversal: Traversal) -> Result<Self> {
        let (name, limits) = (adapter.get_info().name, adapter.limits());
        let binding_size = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(1 << 31);
        let mut descriptor = wgpu::DeviceDescriptor {
            required_features: adapter.features() & (wgpu::Features::SHADER_INT64 | wgpu::Features::TIMESTAMP_QUERY),
            required_limits: limits,
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        if traversal == Traversal::NativeQuery {
            if !adapter.features().contains(wgpu::Features::EXPERIMENTAL_RAY_QUERY) {
                return Err(Error::Device(format!(
                    "the GPU {name} has no ray queries, which {} needs",
                    traversal.name()
                )));
            }
            descriptor.required_features |= wgpu::Features::EXPERIMENTAL_RAY_QUERY;
            // SAFETY: wgpu does not yet vouch for its ray queries. Only the user's explicit choice turns them on, they
            // keep wgpu's own checks, and only our shader makes them.
            descriptor.experimental_features = unsafe { wgpu::ExperimentalFeatures::enabled() };
        }
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .map_err(|error| Error::Device(format!("the GPU {name} cannot be opened: {error}")))?;
        let failure = Arc::new(Mutex::new(None));
        let report = {
            let failure = failure.clone();
            move |cause: String| drop(failure.lock().map(|mut first| first.get_or_insert(cause).len()))
        };
        device.set_device_lost_callback({
            let report = report.clone();
            move |_, message| report(format!("it was lost: {message}"))
        });
        device.on_uncaptured_error(Arc::new(move |error| match error {
            wgpu::Error::OutOfMemory { .. } => {
                report("it has too little memory for this scene and picture; try --device cpu".into())
            }
            other if other.to_string().contains(SURFACE_BUSY) => {}
            other => report(other.to_string()),
        }));
        let context = Self {
            device,
            queue,
            name,
            is_hardware: is_hardware(adapter),
            binding_size,
            submitting: Arc::default(),
            failure,
        };
        if !context.is_hardware {
            context.require_long_loops()?;
        }
        Ok(context)
    }

    /// Fails if the device has reported an error.
    pub fn check(&self) -> Result<()> {
        self.failure
            .lock()
            .expect("nothing panics under the lock")
            .as_ref()
            .map_or(Ok(()), |cause| Err(self.error(cause)))
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::Device(format!("the GPU {} failed: {cause}", self.name))
    }

    /// A zeroed buffer that can be bound, written and read back.
    pub fn buffer(&self, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let usage = usage | wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::COPY_SRC;
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: size.max(16),
            usage,
            mapped_at_creation: false,
        })
    }

    /// Records and submits commands.
    pub fn submit(&self, record: impl FnOnce(&mut wgpu::CommandEncoder)) -> wgpu::SubmissionIndex {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        record(&mut encoder);
        let commands = encoder.finish();
        let _turn = self.submitting.lock();
        self.queue.submit([commands])
    }

    /// Waits for one submission, or for all.
    pub fn wait(&self, submission_index: Option<wgpu::SubmissionIndex>) -> Result<()> {
        self.check()?;
        self.device
            .poll(wgpu::PollType::Wait { submission_index, timeout: None })
            .map_err(|error| self.error(error))?;
        self.check()
    }

    /// Hands the first `count` records of `buffer` to `receive`, once all submitted work is done.
    pub fn read<T: bytemuck::Pod, R>(
        &self,
        buffer: &wgpu::Buffer,
        count: usize,
        receive: impl FnOnce(&[T]) -> R,
    ) -> Result<R> {
        self.read_from(buffer, 0, count, receive)
    }

    /// The same from the byte at `offset` on.
    pub fn read_from<T: bytemuck::Pod, R>(
        &self,
        buffer: &wgpu::Buffer,
        offset: u64,
        count: usize,
        receive: impl FnOnce(&[T]) -> R,
    ) -> Result<R> {
        let size = (count * size_of::<T>()) as u64;
        if size == 0 {
            return Ok(receive(&[]));
        }
        let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
        let staging =
            self.device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false });
        self.submit(|encoder| encoder.copy_buffer_to_buffer(buffer, offset, &staging, 0, size));
        staging.map_async(wgpu::MapMode::Read, .., drop);
        self.wait(None)?;
        let view = staging.get_mapped_range(..).map_err(|error| self.error(error))?;
        Ok(receive(bytemuck::cast_slice(&view)))
    }

    /// Compiles the one entry point of `source`, every loop of which must end.
    pub fn compile(&self, source: &str, layout: Option<&wgpu::PipelineLayout>) -> wgpu::ComputePipeline {
        let descriptor = module_descriptor(source);
        let checks = wgpu::ShaderRuntimeChecks { force_loop_bounding: false, ..wgpu::ShaderRuntimeChecks::checked() };
        // SAFETY: bounds checks stay on. The shaders are our own, and their loops are counted or walk a finite tree.
        let module = unsafe { self.device.create_shader_module_trusted(descriptor, checks) };
        self.pipeline(&module, layout)
    }

    /// The same for a user's shader, which keeps every check.
    pub fn compile_untrusted(&self, source: &str, layout: &wgpu::PipelineLayout) -> wgpu::ComputePipeline {
        self.pipeline(&self.device.create_shader_module(module_descriptor(source)), Some(layout))
    }

    fn pipeline(&self, module: &wgpu::ShaderModule, layout: Option<&wgpu::PipelineLayout>) -> wgpu::ComputePipeline {
        self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout,
            module,
            entry_point: None,
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        })
    }

    /// Old versions of lavapipe silently end loops after 65,535 iterations, which darkens pictures.
    fn require_long_loops(&self) -> Result<()> {
        const ITERATIONS: u32 = 100_000;
        let pipeline = self.compile(include_str!("wgsl/loop_probe.wgsl"), None);
        let words = self.buffer(16, wgpu::BufferUsages::STORAGE);
        self.queue.write_buffer(&words, 0, bytemuck::bytes_of(&ITERATIONS));
        let entries = [wgpu::BindGroupEntry { binding: 0, resource: words.as_entire_binding() }];
        let group = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &entries,
        });
        self.submit(|encoder| {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(0, &group, &[]);
            pass.dispatch_workgroups(1, 1, 1);
        });
        let expected = (0..ITERATIONS).fold(0_u32, |state, step| state.wrapping_mul(3) ^ step);
        if self.read(&words, 2, |words: &[u32]| words[1])? != expected {
            return Err(
                self.error("its driver ends long loops early, which would darken the picture; use a newer Mesa")
            );
        }
        Ok(())
    }
}

fn module_descriptor(source: &str) -> wgpu::ShaderModuleDescriptor<'_> {
    wgpu::ShaderModuleDescriptor { label: None, source: wgpu::ShaderSource::Wgsl(source.into()) }
}
