//! The three ways to run the kernel.

#[cfg_attr(not(feature = "gpu"), path = "no_gpu.rs")]
mod gpu;
mod host;
mod host_graph;
mod oracle;

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use glam::DVec3;
use lampion_kernel::geometry::Ray;
use lampion_kernel::intersection::Crossing;
use lampion_kernel::light::learned::Lesson;
use lampion_kernel::scene::{Scene, Wave};
use lampion_kernel::traversal::TRIANGLE_LOOP;
use lampion_scene::prepare::{ClusterLayout, Prepared};
use lampion_simd::InstructionSet;

pub use self::gpu::SharedGpu;
pub(crate) use self::gpu::{Texture, check_pass, is_wgsl_name};
use self::host::Host;
pub(crate) use self::host::RUN_SAMPLES;
use crate::capture::History;
use crate::graph::{Capability, Plan};
use crate::{Device, Error, Film, Result, Statistics, ToneMap, Traversal};

/// Runs passes of the kernel over a scene.
///
/// The scene's wave describes a whole pass: its pixels and one aligned power of two of samples. A back end cuts it
/// into waves of its own size, which must not change the result.
pub(crate) trait Backend: Send {
    fn device(&self) -> Device;
    fn name(&self) -> String;
    fn cluster_layout(&self) -> ClusterLayout;
    /// How many pixel samples make a pass worth starting.
    fn pass_size(&self) -> u32;
    /// Takes note of buffers that differ from those of the last call.
    fn load(&mut self, scene: &Scene, change: Change) -> Result<()>;
    /// Readies the passes of a graph, which goes on from `history`, or else those of the path integrator.
    fn begin(&mut self, scene: &Scene, graph: Option<Plan>, history: &History) -> Result<()>;
    /// The first crossing of each ray.
    fn trace(&mut self, scene: &Scene, rays: &[Ray]) -> Result<Vec<Crossing>>;
    /// The same for a few rays, without loading the scene.
    fn probe(&mut self, scene: &Scene, rays: &[Ray]) -> Vec<Crossing>;
    /// Runs a pilot pass. The lessons come in batches, in any order.
    fn teach(&mut self, scene: &Scene, statistics: &mut Statistics) -> Result<Vec<Vec<Lesson>>>;
    /// Adds a pass to `film`, at the latest by [`Backend::finish`].
    fn render(&mut self, scene: &Scene, film: &mut Film) -> Result<()>;
    /// Brings `film` up to date. More passes may follow.
    fn finish(&mut self, film: &mut Film) -> Result<()>;
    /// A copy of `film` that is up to date, unless it is so itself. Later sums keep their bits.
    fn snapshot(&mut self, film: &mut Film) -> Result<Option<Film>>;
    /// Forgets the sums of a render that has failed.
    fn discard(&mut self) {}
    /// Until the next [`Backend::begin`], lets passes leave work undone while `flag` is set.
    fn abandon_on(&mut self, _flag: Arc<AtomicBool>) {}
    /// Returns once the passes so far have run.
    fn wait(&mut self) -> Result<()> {
        Ok(())
    }
    /// Shows the mean of the sum of `slots`, if the device keeps sums that `film` lacks. The first `ahead` pixels have
    /// one sample more.
    fn paint(
        &mut self,
        _film: &Film,
        _ahead: u32,
        _slots: Range<usize>,
        _tone_map: ToneMap,
    ) -> Result<Option<Texture>> {
        Ok(None)
    }
    /// Adds what `film` lacks of one pixel to `totals`, and brings its statistics up to date.
    fn peek(&mut self, _film: &mut Film, _pixel: usize, _totals: &mut [DVec3]) -> Result<()> {
        Ok(())
    }
}

/// Which buffers have changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Change {
    Everything,
    /// Only what the pilot has learned.
    Learning,
}

/// Opens `device`, and meanwhile prepares `scene` for it.
pub(crate) fn open(
    scene: &lampion_scene::Scene,
    device: Device,
    traversal: Traversal,
) -> Result<(Box<dyn Backend>, Prepared)> {
    match device {
        Device::Cpu | Device::Oracle if traversal == Traversal::NativeQuery => {
            Err(Error::Device(format!("{} needs a GPU with ray queries; try --device gpu", traversal.name())))
        }
        Device::Cpu => {
            let set = instruction_set()?;
            let prepared = Prepared::new(scene, set.lanes)?;
            Ok((Box::new(Host::simd(set, prepared.bvh().stack_height)), prepared))
        }
        Device::Oracle => Ok((Box::new(Host::oracle()), Prepared::new(scene, COMPUTE_NODE_WIDTH)?)),
        Device::Gpu => open_gpu(scene, traversal, gpu::best_adapter),
        Device::Auto => match gpu::best_adapter() {
            Ok(adapter) if gpu::is_hardware(&adapter) => open_gpu(scene, traversal, || Ok(adapter)),
            _ => open(scene, Device::Cpu, traversal),
        },
    }
}

/// Prepares `scene` for a GPU that is open already.
pub(crate) fn open_shared(scene: &lampion_scene::Scene, gpu: &SharedGpu) -> Result<(Box<dyn Backend>, Prepared)> {
    Ok((gpu::share(gpu), Prepared::new(scene, COMPUTE_NODE_WIDTH)?))
}

/// Roughly how many ordinary samples one costs, where it loops over all triangles or all emitters. Passes and waves
/// shrink by this, so that progress shows and no dispatch outlasts a driver's patience.
pub(crate) fn slowdown(scene: &Scene, graph: Option<&Plan>) -> u32 {
    /// The quad tests that cost as much as a walk through the BVH.
    const QUADS_PER_WALK: u64 = 64;
    let placed_quads = || scene.instances.0.iter().map(|instance| u64::from(instance.quad_end - instance.first_quad));
    let walks =
        if scene.features.traversal == TRIANGLE_LOOP { placed_quads().sum::<u64>() / QUADS_PER_WALK } else { 1 };
    let emitters =
        if graph.is_some_and(|plan| plan.needs(Capability::AllEmitters)) { scene.job.emitter_count } else { 1 };
    walks.max(1).saturating_mul(emitters.max(1).into()).min(1 << 24) as u32
}

/// The children of a node in [`lampion_kernel::traversal::trace`].
const COMPUTE_NODE_WIDTH: usize = 4;

fn open_gpu(
    scene: &lampion_scene::Scene,
    traversal: Traversal,
    adapter: impl FnOnce() -> Result<gpu::Adapter> + Send,
) -> Result<(Box<dyn Backend>, Prepared)> {
    // The driver mostly waits, so it gets a thread outside the pool.
    std::thread::scope(|scope| {
        let opening = scope.spawn(|| gpu::open(&adapter()?, traversal));
        let prepared = Prepared::new(scene, COMPUTE_NODE_WIDTH);
        let gpu = opening.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        Ok((gpu, prepared?))
    })
}

/// The fastest instruction set, or the one that `LAMPION_SIMD` names.
fn instruction_set() -> Result<InstructionSet> {
    let sets = InstructionSet::available();
    let Ok(name) = std::env::var("LAMPION_SIMD") else { return Ok(sets[0]) };
    sets.iter().find(|set| set.name == name).copied().ok_or_else(|| {
        let names: Vec<_> = sets.iter().map(|set| set.name).collect();
        Error::Device(format!("LAMPION_SIMD is `{name}`, but this processor has only {}", names.join(", ")))
    })
}

/// A device of this machine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceInfo {
    /// Its kind; never [`Device::Auto`].
    pub device: Device,
    /// Its name.
    pub name: String,
    /// Its driver or its instruction set.
    pub details: String,
    /// Why it cannot be used, if it cannot.
    pub refusal: Option<String>,
}

/// The CPU, every GPU adapter from the best down, and the oracle.
pub fn devices() -> Vec<DeviceInfo> {
    let (set, refusal) = match instruction_set() {
        Ok(set) => (set, None),
        Err(error) => (InstructionSet::available()[0], Some(error.to_string())),
    };
    let details = format!("{} lanes, {} threads", set.lanes, rayon::current_num_threads());
    let cpu = DeviceInfo { device: Device::Cpu, name: Host::simd(set, 0).name(), details, refusal };
    let oracle = DeviceInfo {
        device: Device::Oracle,
        name: Host::oracle().name(),
        details: "one path at a time".into(),
        refusal: None,
    };
    std::iter::once(cpu).chain(gpu::describe_adapters()).chain([oracle]).collect()
}

/// The waves that tile `pass`, each with at most `max_samples` samples and `2^max_sample_bits` of them in a pixel.
/// A pixel's samples come in order.
fn waves(pass: Wave, max_samples: u32, max_sample_bits: u32) -> impl Iterator<Item = Wave> {
    let sample_bits = pass.sample_bits.min(max_sample_bits).min(max_samples.ilog2());
    let pixels = max_samples >> sample_bits;
    let Range { start, end } = pass.first_pixel..pass.first_pixel + pass.pixel_count;
    (start..end).step_by(pixels as usize).flat_map(move |first_pixel| {
        (0..1 << (pass.sample_bits - sample_bits)).map(move |run| Wave {
            first_pixel,
            pixel_count: pixels.min(end - first_pixel),
            first_sample: pass.first_sample + (run << sample_bits),
            sample_bits,
            ..pass
        })
    })
}
