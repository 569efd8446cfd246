//! Tone-maps the sums in GPU memory into a texture.

use std::ops::Range;

use glam::{DVec3, Vec3};
use rayon::prelude::*;
use wgpu::util::DeviceExt;
use wgpu::{BindingResource, BufferUsages, TextureDimension, TextureUsages};

use super::adapter::Context;
use super::{first_word, quads_per_pixel};
use crate::{Film, ToneMap, View};

/// The table of a view covers these stops in each channel. One of its entries lies at 1, where sRGB clips.
const TABLE_STOPS: Range<i32> = -14..10;
const ENTRIES_PER_STOP: u32 = 3;
const TABLE_SIDE: u32 = (TABLE_STOPS.end - TABLE_STOPS.start) as u32 * ENTRIES_PER_STOP + 1;
const WORKGROUP: u32 = 256;

pub(super) struct Screen {
    pipeline: wgpu::ComputePipeline,
    sampler: wgpu::Sampler,
    table: Option<(View, wgpu::TextureView)>,
    texture: Option<wgpu::Texture>,
    /// The film's own totals in these slots. It is out of date after a fold.
    pub folded: Option<(Range<usize>, wgpu::Buffer)>,
}

/// The sums of a render: those that have been folded into its film, if any, and the later ones.
pub(super) struct Source<'a> {
    pub film: &'a Film,
    /// The pixels, from the first on, that have one sample more than the film counts.
    pub ahead: u32,
    pub has_folded: bool,
    pub bands: &'a [wgpu::Buffer],
    pub band_pixels: usize,
}

impl Screen {
    pub fn new(context: &Context) -> Self {
        let constants = format!(
            "const FIRST_STOP = {}f; const ENTRIES_PER_STOP = {ENTRIES_PER_STOP}f; const WORKGROUP = {WORKGROUP}u;\n",
            TABLE_STOPS.start
        );
        let linear = wgpu::FilterMode::Linear;
        let sampler = wgpu::SamplerDescriptor { mag_filter: linear, min_filter: linear, ..Default::default() };
        Self {
            pipeline: context.compile(&(constants + include_str!("wgsl/screen.wgsl")), None),
            sampler: context.device.create_sampler(&sampler),
            table: None,
            texture: None,
            folded: None,
        }
    }

    /// Shows the mean of the sum of `slots`.
    pub fn paint(
        &mut self,
        context: &Context,
        source: Source,
        slots: Range<usize>,
        tone_map: ToneMap,
    ) -> wgpu::Texture {
        let (film, window) = (source.film, source.film.settings.window());
        self.table.take_if(|(view, _)| *view != tone_map.view);
        self.texture.take_if(|texture| (texture.width(), texture.height()) != (window.width, window.height));
        self.folded.take_if(|(shown, _)| *shown != slots);
        let (_, table) = self.table.get_or_insert_with(|| (tone_map.view, view_table(context, tone_map.view)));
        let texture = self.texture.get_or_insert_with(|| {
            let usage = TextureUsages::STORAGE_BINDING | TextureUsages::COPY_SRC;
            context.device.create_texture(&descriptor([window.width, window.height, 1], TextureDimension::D2, usage))
        });
        let (_, folded) = self.folded.get_or_insert_with(|| (slots.clone(), upload_folded(context, &source, &slots)));

        let target = texture.create_view(&Default::default());
        context.submit(|encoder| {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&self.pipeline);
            for (band, first_pixel) in source.bands.iter().zip((0..).step_by(source.band_pixels)) {
                let pixels = source.band_pixels.min(window.pixel_count() - first_pixel);
                let places = [first_pixel, pixels, 4 * quads_per_pixel(film), first_word(film, slots.start)];
                let words = [
                    places.map(|place| place as u32),
                    [slots.len() as u32, source.has_folded.into(), film.sample_count(), source.ahead],
                    [tone_map.exposure.exp2().to_bits(), 0, 0, 0],
                ];
                let uniforms = context.buffer(size_of_val(&words) as u64, BufferUsages::UNIFORM);
                context.queue.write_buffer(&uniforms, 0, bytemuck::bytes_of(&words));
                let resources = [
                    uniforms.as_entire_binding(),
                    band.as_entire_binding(),
                    folded.as_entire_binding(),
                    BindingResource::TextureView(table),
                    BindingResource::Sampler(&self.sampler),
                    BindingResource::TextureView(&target),
                ];
                let entries = resources.into_iter().zip(0..);
                let entries: Vec<_> =
                    entries.map(|(resource, binding)| wgpu::BindGroupEntry { binding, resource }).collect();
                let layout = &self.pipeline.get_bind_group_layout(0);
                let group = wgpu::BindGroupDescriptor { label: None, layout, entries: &entries };
                pass.set_bind_group(0, &context.device.create_bind_group(&group), &[]);
                pass.dispatch_workgroups((pixels as u32).div_ceil(WORKGROUP), 1, 1);
            }
        });
        texture.clone()
    }
}

fn upload_folded(context: &Context, source: &Source, slots: &Range<usize>) -> wgpu::Buffer {
    let totals = if source.has_folded { &source.film.sums.totals[..] } else { &[] };
    let pixels = totals.par_chunks_exact(source.film.sums.stride());
    let sums: Vec<Vec3> = pixels.map(|totals| totals[slots.clone()].iter().sum::<DVec3>().as_vec3()).collect();
    let buffer = context.buffer(size_of_val(&sums[..]) as u64, BufferUsages::STORAGE);
    context.queue.write_buffer(&buffer, 0, bytemuck::cast_slice(&sums));
    buffer
}

/// [`ToneMap::apply`] as a table over the logarithms of red, green and blue.
fn view_table(context: &Context, view: View) -> wgpu::TextureView {
    let level = |index: u32| (TABLE_STOPS.start as f32 + (index % TABLE_SIDE) as f32 / ENTRIES_PER_STOP as f32).exp2();
    let entry = |index: u32| {
        let radiance = Vec3::new(level(index), level(index / TABLE_SIDE), level(index / TABLE_SIDE.pow(2)));
        let [red, green, blue] = ToneMap { exposure: 0.0, view }.apply(radiance);
        [red, green, blue, u8::MAX]
    };
    let entries: Vec<_> = (0..TABLE_SIDE.pow(3)).into_par_iter().map(entry).collect();
    let descriptor = descriptor([TABLE_SIDE; 3], TextureDimension::D3, TextureUsages::COPY_DST);
    let table = context.device.create_texture_with_data(
        &context.queue,
        &descriptor,
        Default::default(),
        entries.as_flattened(),
    );
    table.create_view(&Default::default())
}

fn descriptor(size: [u32; 3], dimension: TextureDimension, usage: TextureUsages) -> wgpu::TextureDescriptor<'static> {
    let [width, height, depth_or_array_layers] = size;
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers },
        mip_level_count: 1,
        sample_count: 1,
        dimension,
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage: usage | TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    }
}
