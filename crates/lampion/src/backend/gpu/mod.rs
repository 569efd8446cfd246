//! The kernel as WGSL compute passes over queues in GPU memory.

mod adapter;
mod graph;
mod heap;
mod native;
mod pass_check;
mod pass_source;
mod screen;
mod shaders;
mod shared;
mod specialize;
mod timer;
mod wavefront;

use std::ops::Range;

use glam::DVec3;
use lampion_kernel::geometry::Ray;
use lampion_kernel::intersection::Crossing;
use lampion_kernel::light::learned::Lesson;
use lampion_kernel::path::{LAYERS, PixelSums};
use lampion_kernel::scene::{Scene, Wave};
use lampion_kernel::vector::vec3;
use lampion_scene::prepare::ClusterLayout;
use lampion_simd::Worker;
use rayon::prelude::*;
pub(super) use wgpu::Adapter;
use wgpu::BufferUsages;
pub(crate) use wgpu::Texture;

use self::adapter::Context;
pub(super) use self::adapter::{best_adapter, describe_adapters, is_hardware};
use self::graph::GpuGraph;
pub(crate) use self::pass_check::{check_pass, is_wgsl_name};
use self::screen::{Screen, Source};
pub use self::shared::SharedGpu;
use self::wavefront::Wavefront;
use super::oracle::Oracle;
use super::{Backend, Change};
use crate::capture::History;
use crate::film::add_sums;
use crate::graph::Plan;
use crate::{Device, Film, Result, Statistics, ToneMap, Traversal};

/// The sums in `f32` are folded into the film at every multiple of this many samples.
const FOLD_SAMPLES: u32 = 1024;

pub(super) struct Gpu {
    wavefront: Wavefront,
    /// The film's sums since the last fold, in bands that each fit a binding.
    bands: Vec<wgpu::Buffer>,
    /// The last band, which a moving camera's next frame can use again.
    spare_band: Option<wgpu::Buffer>,
    /// Whether this render has folded any sums.
    has_folded: bool,
    graph: Option<GpuGraph>,
    screen: Option<Screen>,
}

pub(super) fn open(adapter: &Adapter, traversal: Traversal) -> Result<Box<dyn Backend>> {
    Ok(Box::new(Gpu::on(Context::open(adapter, traversal)?)))
}

pub(super) fn share(gpu: &SharedGpu) -> Box<dyn Backend> {
    Box::new(Gpu::on(gpu.context.clone()))
}

impl Gpu {
    fn on(context: Context) -> Self {
        Self {
            wavefront: Wavefront::new(context),
            bands: Vec::new(),
            spare_band: None,
            has_folded: false,
            graph: None,
            screen: None,
        }
    }

    fn clear_bands(&mut self, has_folded: bool) {
        self.spare_band = self.bands.drain(..).next_back().or(self.spare_band.take());
        self.has_folded = has_folded;
        self.screen.iter_mut().for_each(|screen| screen.folded = None);
    }

    fn add_band(&mut self, bytes: u64) {
        let spare = self.spare_band.take().filter(|band| band.size() == bytes);
        if let Some(band) = &spare {
            self.context().submit(|encoder| encoder.clear_buffer(band, 0, None));
        }
        self.bands.push(spare.unwrap_or_else(|| self.context().buffer(bytes, BufferUsages::STORAGE)));
    }

    fn context(&self) -> &Context {
        &self.wavefront.context
    }

    fn band_pixels(&self, film: &Film) -> usize {
        self.context().binding_size.min(512 << 20) as usize / band_bytes_per_pixel(film)
    }

    /// Adds the bands' sums to `film`.
    fn read_bands(&self, film: &mut Film) -> Result<()> {
        let (band_pixels, stride, quads) = (self.band_pixels(film), film.sums.stride(), quads_per_pixel(film));
        let packed_quads = packed_quads(film);
        for (totals, band) in film.sums.totals.chunks_mut(band_pixels * stride).zip(&self.bands) {
            self.context().read(band, totals.len() / stride * quads, |sums: &[[f32; 4]]| {
                let pixels = totals.par_chunks_exact_mut(stride).zip(sums.par_chunks_exact(quads));
                pixels.with_min_len(1 << 14).for_each(|(totals, sums)| add_quads(totals, sums, packed_quads));
            })?;
        }
        Ok(())
    }

    /// Brings all of `film` up to date but its sums.
    fn report(&mut self, film: &mut Film) -> Result<()> {
        self.graph.iter_mut().try_for_each(|graph| graph.report(&self.wavefront.context, film))?;
        self.wavefront.take_counts(&mut film.statistics).map(drop)
    }
}

impl Backend for Gpu {
    fn device(&self) -> Device {
        Device::Gpu
    }

    fn name(&self) -> String {
        self.context().name.clone()
    }

    fn cluster_layout(&self) -> ClusterLayout {
        ClusterLayout::Records
    }

    fn pass_size(&self) -> u32 {
        if self.context().is_hardware { 1 << 25 } else { 1 << 19 }
    }

    fn load(&mut self, scene: &Scene, change: Change) -> Result<()> {
        self.wavefront.load(scene, change)
    }

    fn begin(&mut self, scene: &Scene, graph: Option<Plan>, history: &History) -> Result<()> {
        self.graph = None;
        match graph {
            Some(plan) => self.graph = Some(GpuGraph::new(&mut self.wavefront, scene, plan, history)?),
            None => self.wavefront.compile(scene)?,
        }
        Ok(())
    }

    fn trace(&mut self, scene: &Scene, rays: &[Ray]) -> Result<Vec<Crossing>> {
        let mut crossings = Vec::with_capacity(rays.len());
        for rays in rays.chunks(1 << 20) {
            let records = self.context().buffer(size_of_val(rays) as u64, BufferUsages::STORAGE);
            self.context().queue.write_buffer(&records, 0, bytemuck::cast_slice(rays));
            self.wavefront.query(scene, &records, rays.len() as u32)?;
            let crossing = |record: &Ray| {
                bytemuck::pod_read_unaligned::<Crossing>(&bytemuck::bytes_of(record)[..size_of::<Crossing>()])
            };
            self.context().read(&records, rays.len(), |records| crossings.extend(records.iter().map(crossing)))?;
        }
        Ok(crossings)
    }

    fn probe(&mut self, scene: &Scene, rays: &[Ray]) -> Vec<Crossing> {
        Oracle.trace(scene, rays)
    }

    fn teach(&mut self, scene: &Scene, statistics: &mut Statistics) -> Result<Vec<Vec<Lesson>>> {
        let per_sample = (1 << scene.wave.light_bits) + ((scene.job.depth + 1) << scene.wave.branch_bits);
        let room = (self.context().binding_size / size_of::<Lesson>() as u64).min(1 << 22) as u32;
        let mut lessons = Vec::new();
        for wave in super::waves(*scene.wave, room / per_sample, u32::MAX) {
            let records = self.context().buffer(
                u64::from(wave.sample_count() * per_sample) * size_of::<Lesson>() as u64,
                BufferUsages::STORAGE,
            );
            self.wavefront.run(&Scene { wave: &wave, ..*scene }, &records)?;
            let count = self.wavefront.take_counts(statistics)?;
            self.context()
                .read(&records, count, |records| lessons.par_extend(records.par_chunks(1 << 12).map(Vec::from)))?;
        }
        Ok(lessons)
    }

    fn render(&mut self, scene: &Scene, film: &mut Film) -> Result<()> {
        let pass = *scene.wave;
        if pass.first_sample.is_multiple_of(FOLD_SAMPLES) && pass.first_pixel == 0 && !self.bands.is_empty() {
            self.finish(film)?;
        }
        let (band_pixels, all_pixels) = (self.band_pixels(film), film.settings.window().pixel_count());
        while self.bands.len() < all_pixels.div_ceil(band_pixels) {
            self.add_band((all_pixels.min(band_pixels) * band_bytes_per_pixel(film)) as u64);
        }
        let within_pass = |(start, band): (u32, _)| {
            let first_pixel = start.max(pass.first_pixel);
            let end = (start + band_pixels as u32).min(pass.first_pixel + pass.pixel_count);
            (end > first_pixel).then(|| (Wave { first_pixel, pixel_count: end - first_pixel, ..pass }, band))
        };
        let bands: Vec<_> = (0..).step_by(band_pixels).zip(&self.bands).filter_map(within_pass).collect();
        match &mut self.graph {
            Some(graph) => graph.run(&mut self.wavefront, scene, &bands),
            None => bands.iter().try_for_each(|(wave, sums)| self.wavefront.run(&Scene { wave, ..*scene }, sums)),
        }
    }

    fn finish(&mut self, film: &mut Film) -> Result<()> {
        self.read_bands(film)?;
        self.clear_bands(true);
        self.report(film)
    }

    fn snapshot(&mut self, film: &mut Film) -> Result<Option<Film>> {
        self.report(film)?;
        let mut copy = film.clone();
        self.read_bands(&mut copy)?;
        Ok(Some(copy))
    }

    fn discard(&mut self) {
        self.clear_bands(false);
    }

    fn wait(&mut self) -> Result<()> {
        self.context().wait(None)
    }

    fn paint(
        &mut self,
        film: &Film,
        ahead: u32,
        slots: Range<usize>,
        tone_map: ToneMap,
    ) -> Result<Option<wgpu::Texture>> {
        let source = Source {
            film,
            ahead,
            has_folded: self.has_folded,
            bands: &self.bands,
            band_pixels: self.band_pixels(film),
        };
        let context = &self.wavefront.context;
        let texture = self.screen.get_or_insert_with(|| Screen::new(context)).paint(context, source, slots, tone_map);
        context.check().map(|()| Some(texture))
    }

    fn peek(&mut self, film: &mut Film, pixel: usize, totals: &mut [DVec3]) -> Result<()> {
        let (band_pixels, quads) = (self.band_pixels(film), quads_per_pixel(film));
        if let Some(band) = self.bands.get(pixel / band_pixels) {
            let offset = (pixel % band_pixels * quads * 16) as u64;
            self.context().read_from(band, offset, quads, |sums| add_quads(totals, sums, packed_quads(film)))?;
        }
        self.wavefront.take_counts(&mut film.statistics).map(drop)
    }
}

/// The quads at the start of a pixel in which colours follow each other without padding.
fn packed_quads(film: &Film) -> usize {
    if film.settings.graph.is_some() { 0 } else { size_of::<PixelSums>() / 16 }
}

/// Where in a pixel's sums a slot of the film starts.
fn first_word(film: &Film, slot: usize) -> usize {
    let packed_slots = 4 * packed_quads(film) / 3;
    3 * slot + slot.saturating_sub(packed_slots)
}

/// Adds one pixel's sums to its totals.
fn add_quads(totals: &mut [DVec3], sums: &[[f32; 4]], packed_quads: usize) {
    let (packed, extras) = sums.split_at(packed_quads);
    let extras = extras.iter().map(|&[red, green, blue, _]| vec3(red, green, blue));
    add_sums(totals, bytemuck::cast_slice(packed).iter().copied().chain(extras));
}

/// A pixel's [`PixelSums`], then 16 bytes for each further sum. A graph has only the latter.
fn quads_per_pixel(film: &Film) -> usize {
    if film.settings.graph.is_some() {
        return film.sums.stride();
    }
    size_of::<PixelSums>() / 16 + film.sums.stride() - (LAYERS + 1)
}

/// A band's second half holds what rounding has taken from the sums in its first.
fn band_bytes_per_pixel(film: &Film) -> usize {
    2 * 16 * quads_per_pixel(film)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use lampion_scene::prepare::Prepared;

    use super::*;
    use crate::{Control, Renderer, Settings};

    #[test]
    fn a_lost_gpu_is_an_error_and_no_checkpoint_follows() {
        let Ok(gpu) = best_adapter().and_then(|adapter| Context::open(&adapter, Traversal::default())).map(Gpu::on)
        else {
            assert!(std::env::var_os("CI").is_none(), "CI is set, but there is no usable GPU adapter");
            return eprintln!("no usable GPU adapter: skipped");
        };
        let device = gpu.context().device.clone();
        let scene = lampion_scene::load("builtin:cornell", &Default::default()).unwrap();
        let prepared = Prepared::new(&scene, super::super::COMPUTE_NODE_WIDTH).unwrap();
        let mut renderer = Renderer::on((Box::new(gpu), prepared), &scene, scene.digests()).unwrap();
        let mut film = renderer.blank_film(&Settings { width: 4, height: 4, depth: 1, ..Settings::default() }).unwrap();
        let mut checkpoints = Vec::new();
        let mut keep = |film: &Film| {
            checkpoints.push(film.sample_count());
            if checkpoints.len() == 2 {
                device.destroy();
            }
            Ok(())
        };
        let checkpoint_interval = Some(Duration::ZERO);
        let control = Control { checkpoint: Some(&mut keep), checkpoint_interval, ..Control::default() };
        let error = renderer.expose(&mut film, control).unwrap_err().to_string();
        assert!(error.starts_with("the GPU") && error.contains("lost"), "{error}");
        assert_eq!(checkpoints, [1, 2]);
    }
}
