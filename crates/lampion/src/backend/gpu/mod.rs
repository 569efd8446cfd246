//! The kernel as WGSL compute passes over queues in GPU memory.

mod adapter;
mod heap;
mod shaders;
mod specialize;
mod wavefront;

use lampion_kernel::geometry::Ray;
use lampion_kernel::intersection::Crossing;
use lampion_kernel::light::learned::Lesson;
use lampion_kernel::path::PixelSums;
use lampion_kernel::scene::{Scene, Wave};
use lampion_scene::prepare::ClusterLayout;
use lampion_simd::Worker;
use rayon::prelude::*;
use wgpu::BufferUsages;

use self::adapter::Context;
pub(super) use self::adapter::{best_adapter, describe_adapters, is_hardware};
use self::wavefront::Wavefront;
use super::oracle::Oracle;
use super::{Backend, Change};
use crate::film::add_sums;
use crate::{Device, Film, Result, Statistics};

/// The sums in `f32` are folded into the film at every multiple of this many samples.
const FOLD_SAMPLES: u32 = 1024;

pub(super) struct Gpu {
    wavefront: Wavefront,
    /// The film's sums since the last fold, in bands that each fit a binding.
    bands: Vec<wgpu::Buffer>,
}

impl Gpu {
    pub fn new(adapter: &wgpu::Adapter) -> Result<Self> {
        Ok(Self { wavefront: Wavefront::new(Context::open(adapter)?), bands: Vec::new() })
    }

    fn context(&self) -> &Context {
        &self.wavefront.context
    }

    fn band_pixels(&self) -> usize {
        self.context().binding_size.min(256 << 20) as usize / size_of::<PixelSums>()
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

    fn teach(&mut self, scene: &Scene, statistics: &mut Statistics) -> Result<Vec<Lesson>> {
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
            self.context().read(&records, count, |records| lessons.extend_from_slice(records))?;
        }
        Ok(lessons)
    }

    fn render(&mut self, scene: &Scene, film: &mut Film) -> Result<()> {
        let band_pixels = self.band_pixels();
        if scene.wave.first_sample == film.samples.start {
            self.bands.clear();
        } else if scene.wave.first_sample.is_multiple_of(FOLD_SAMPLES) {
            self.finish(film)?;
        }
        for (index, pixels) in film.totals.chunks(band_pixels).map(<[_]>::len).enumerate() {
            if index == self.bands.len() {
                let capacity = film.totals.len().min(band_pixels);
                self.bands
                    .push(self.context().buffer((capacity * size_of::<PixelSums>()) as u64, BufferUsages::STORAGE));
            }
            let band = Wave { first_pixel: (index * band_pixels) as u32, pixel_count: pixels as u32, ..*scene.wave };
            self.wavefront.run(&Scene { wave: &band, ..*scene }, &self.bands[index])?;
        }
        Ok(())
    }

    fn finish(&mut self, film: &mut Film) -> Result<()> {
        for (totals, band) in film.totals.chunks_mut(self.band_pixels()).zip(std::mem::take(&mut self.bands)) {
            self.context().read(&band, totals.len(), |sums: &[PixelSums]| {
                totals.par_iter_mut().zip(sums).with_min_len(1 << 14).for_each(|(totals, sums)| add_sums(totals, sums));
            })?;
        }
        self.wavefront.take_counts(&mut film.statistics).map(drop)
    }
}
