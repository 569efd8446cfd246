//! Per-pixel totals in named layers, and their way to and from a capture's channels.

use std::ops::Range;

use glam::{DVec3, Vec3};
use lampion_scene::memory;
use rayon::prelude::*;

use super::blocks::{Blocks, block_bits, block_counts, block_range};
use crate::capture::{Channels, History};
use crate::layers::channel_names;
use crate::{Capture, Crop, Error, Extra, Identity, Layer, LightGroup, Picture, Result};

/// Fewer blocks than this say too little about their spread.
const LEAST_BLOCKS: usize = 4;

/// What one of a pixel's totals adds up.
#[derive(Clone, Debug, PartialEq)]
enum Slot {
    /// A part of the picture with its name, or the whole picture.
    Part(Option<&'static str>),
    /// The picture's squared samples.
    Squares,
    /// A layer that is no part of the picture.
    Layer(String),
    /// Alpha, and alpha times depth.
    Coverage,
    /// A guide that came along with another.
    Unwanted,
}

/// A value that can be read off each pixel.
#[derive(Clone, Copy, Debug)]
pub(super) enum Reading {
    Picture,
    /// The mean in one slot.
    Mean(usize),
    Variance,
    Error,
    Alpha,
    Depth,
    /// The picture's mean over one block.
    Block(usize),
}

/// The totals over the samples that `identity` lists.
#[derive(Clone, Debug)]
pub(crate) struct Sums {
    pub identity: Identity,
    /// [`Sums::stride`] totals for each pixel of the window.
    ///
    /// The path integrator has its three layers, their sum's squares, the light groups and the guides. A graph has the
    /// picture, its squares and then [`Identity::graph_layers`].
    pub totals: Vec<DVec3>,
    /// What a graph carries from one pass to the next.
    pub history: History,
    slots: Vec<Slot>,
    /// The number of slots that add up to the picture. The squares follow them.
    parts: usize,
    /// Only for an error layer of samples that are not independent.
    blocks: Option<Blocks>,
}

impl Sums {
    /// Zeros, in the layers that `identity` names.
    pub fn new(identity: Identity) -> Result<Self> {
        let mut slots = match identity.graph {
            Some(_) => vec![Slot::Part(None)],
            None => Layer::ALL.map(|layer| Slot::Part(Some(layer.name()))).into(),
        };
        let parts = slots.len();
        slots.push(Slot::Squares);
        slots.extend(identity.graph_layers.iter().cloned().map(Slot::Layer));
        slots.extend(LightGroup::layer_names(&identity.light_groups).map(Slot::Layer));
        if identity.layers.iter().any(|extra| extra.is_guide()) {
            let guide = |extra: &Extra| identity.layers.get(extra).map(|extra| Slot::Layer(extra.name().into()));
            slots.extend([Extra::Albedo, Extra::Normal].iter().map(|extra| guide(extra).unwrap_or(Slot::Unwanted)));
            slots.push(Slot::Coverage);
        }
        let pixels = identity.window().pixel_count();
        let totals = memory::try_zeroed(pixels * slots.len())
            .ok_or_else(|| Error::Device(format!("there is not enough memory for a film of {pixels} pixels")))?;
        let needs_blocks = identity.layers.contains(&Extra::Error) && !identity.has_independent_samples();
        Ok(Self { identity, totals, history: Vec::new(), slots, parts, blocks: needs_blocks.then(Blocks::default) })
    }

    /// The number of totals in a pixel.
    pub fn stride(&self) -> usize {
        self.slots.len()
    }

    /// For a film with an error layer, the size of the aligned block in which a pass from `first_sample` must stay.
    pub fn block_size(&self, first_sample: u32) -> Option<u32> {
        let end = self.identity.sample_ranges.hull().map_or(0, |hull| hull.end).max(first_sample + 1);
        self.identity.layers.contains(&Extra::Error).then(|| 1 << block_bits(end))
    }

    /// Books all that was added to the totals since the last call to the block of `sample`.
    pub fn settle(&mut self, sample: u32) {
        if let Some(blocks) = &mut self.blocks {
            blocks.cover(sample + 1);
            let pixels = self.totals.chunks_exact(self.slots.len());
            blocks.settle(sample, pixels.map(|totals| totals[..self.parts].iter().sum()));
        }
    }

    /// The picture, which has no name, and every layer.
    pub(super) fn layers(&self) -> Vec<(Option<String>, Reading)> {
        let mut layers = vec![(None, Reading::Picture)];
        layers.extend(self.slots.iter().enumerate().filter_map(|(index, slot)| match slot {
            Slot::Part(Some(name)) => Some((Some((*name).to_owned()), Reading::Mean(index))),
            Slot::Layer(name) => Some((Some(name.clone()), Reading::Mean(index))),
            _ => None,
        }));
        let derived = [
            (Extra::Alpha, Reading::Alpha),
            (Extra::Depth, Reading::Depth),
            (Extra::Variance, Reading::Variance),
            (Extra::Error, Reading::Error),
        ];
        let wanted = derived.into_iter().filter(|(extra, _)| self.identity.layers.contains(extra));
        layers.extend(wanted.map(|(extra, reading)| (Some(extra.name().to_owned()), reading)));
        layers
            .extend(self.block_counts().into_iter().map(|(index, _)| (Some(block_name(index)), Reading::Block(index))));
        layers
    }

    /// The slots that add up to the picture or to a layer, if it is a plain mean.
    pub fn slots_of(&self, name: Option<&str>) -> Option<Range<usize>> {
        match self.layers().into_iter().find(|(layer, _)| layer.as_deref() == name)?.1 {
            Reading::Picture => Some(0..self.parts),
            Reading::Mean(slot) => Some(slot..slot + 1),
            _ => None,
        }
    }

    /// The index and the totals of the window's pixel that is nearest to this column and row, without any blocks.
    pub fn of_pixel(&self, x: u32, y: u32) -> (usize, Self) {
        let window = self.identity.window();
        let (x, y) = (x.min(window.width - 1), y.min(window.height - 1));
        let index = (y * window.width + x) as usize;
        let crop = Some(Crop { x: window.x + x, y: window.y + y, width: 1, height: 1 });
        let totals = self.totals[index * self.stride()..][..self.stride()].to_vec();
        let (identity, slots) = (Identity { crop, ..self.identity.clone() }, self.slots.clone());
        (index, Self { identity, totals, history: Vec::new(), slots, parts: self.parts, blocks: None })
    }

    fn block_counts(&self) -> Vec<(usize, f64)> {
        self.blocks.as_ref().map_or_else(Vec::new, |blocks| block_counts(&self.identity.sample_ranges, blocks.bits))
    }

    /// The function from a pixel's index to its `reading`.
    pub(super) fn reader(&self, reading: Reading) -> impl Fn(usize) -> DVec3 + Sync {
        let count = f64::from(self.identity.sample_ranges.count().max(1));
        let block_counts = self.block_counts();
        move |pixel| {
            let totals = &self.totals[pixel * self.stride()..][..self.stride()];
            let picture = || totals[..self.parts].iter().sum::<DVec3>() / count;
            let variance = || {
                let spread = totals[self.parts] / count - picture() * picture();
                DVec3::select(spread.cmplt(DVec3::ZERO), DVec3::ZERO, spread) / (count - 1.0).max(1.0)
            };
            let coverage = totals[self.stride() - 1];
            match (reading, &self.blocks) {
                (Reading::Picture, _) => picture(),
                (Reading::Mean(slot), _) => totals[slot] / count,
                (Reading::Variance, _) => variance(),
                (Reading::Error, Some(blocks)) if block_counts.len() >= LEAST_BLOCKS => {
                    blocks.variance(pixel, picture(), &block_counts).map(f64::sqrt)
                }
                // One sample says nothing of the spread, so it could be wrong by all of its value.
                (Reading::Error, _) if count == 1.0 => picture().abs(),
                (Reading::Error, _) => variance().map(f64::sqrt),
                (Reading::Alpha, _) => DVec3::splat(coverage.x / count),
                (Reading::Depth, _) => DVec3::splat(if coverage.x == 0.0 { 0.0 } else { coverage.y / coverage.x }),
                (Reading::Block(index), blocks) => {
                    let found = blocks.as_ref().zip(block_counts.iter().find(|block| block.0 == index));
                    found.map_or(DVec3::ZERO, |(blocks, (_, count))| blocks.sums[index][pixel].as_dvec3() / count)
                }
            }
        }
    }

    pub(super) fn develop(&self, reading: Reading) -> Picture {
        let (window, read) = (self.identity.window(), self.reader(reading));
        let pixels = memory::collect((0..window.pixel_count()).into_par_iter().map(|pixel| read(pixel).as_vec3()));
        Picture { width: window.width, height: window.height, pixels }
    }

    /// Adds the samples of a capture whose identity matches. After a failure, nothing has changed.
    pub fn absorb(&mut self, capture: &Capture) -> Result<()> {
        let theirs = capture.require_identity()?;
        let mut identity = self.identity.clone();
        identity.include(theirs)?;
        let count = f64::from(theirs.sample_ranges.count());
        let wanted = |extra: Extra| theirs.layers.contains(&extra).then(|| capture.reader(Some(extra.name())));
        let (variance, alpha, depth) = (wanted(Extra::Variance), wanted(Extra::Alpha), wanted(Extra::Depth));
        let (variance, alpha, depth) = (variance.transpose()?, alpha.transpose()?, depth.transpose()?);
        let mean = |slot: &Slot| match slot {
            Slot::Part(name) => capture.reader(*name).map(Some),
            Slot::Layer(name) => capture.reader(Some(name)).map(Some),
            _ => Ok(None),
        };
        let means = self.slots.iter().map(mean).collect::<Result<Vec<_>>>()?;
        self.absorb_blocks(capture, theirs)?;

        let (slots, parts) = (&self.slots, self.parts);
        self.totals.par_chunks_exact_mut(slots.len()).enumerate().with_min_len(1 << 12).for_each(|(pixel, totals)| {
            let read = |reader: &Option<_>| Option::as_ref(reader).map(|reader| capture_value(reader, pixel));
            for ((total, slot), mean) in totals.iter_mut().zip(slots).zip(&means) {
                *total += count
                    * match slot {
                        Slot::Squares => {
                            let picture: DVec3 = means[..parts].iter().filter_map(read).sum();
                            read(&variance).unwrap_or(DVec3::NAN) * (count - 1.0) + picture * picture
                        }
                        Slot::Coverage => {
                            let [alpha, depth] = [&alpha, &depth].map(|layer| read(layer).unwrap_or_default().x);
                            DVec3::new(alpha, alpha * depth, 0.0)
                        }
                        _ => read(mean).unwrap_or_default(),
                    };
            }
        });
        self.identity = identity;
        Ok(())
    }

    fn absorb_blocks(&mut self, capture: &Capture, theirs: &Identity) -> Result<()> {
        let (Some(blocks), Some(hull)) = (&mut self.blocks, theirs.sample_ranges.hull()) else { return Ok(()) };
        let (bits, pixels) = (block_bits(hull.end), theirs.window().pixel_count());
        let found = block_counts(&theirs.sample_ranges, bits).into_iter().map(|(index, count)| {
            Ok((block_range(index, bits).start, count as f32, capture.reader(Some(&block_name(index)))?))
        });
        for (first_sample, count, means) in found.collect::<Result<Vec<_>>>()? {
            blocks.cover(hull.end);
            let sums = (0..pixels).map(|pixel| Vec3::from(means.map(|channel| channel[pixel])) * count).collect();
            blocks.add((first_sample >> blocks.bits) as usize, sums);
        }
        Ok(())
    }
}

fn capture_value(channels: &[&[f32]; 3], pixel: usize) -> DVec3 {
    Vec3::from(channels.map(|channel| channel[pixel])).as_dvec3()
}

fn block_name(index: usize) -> String {
    format!("block{index}")
}

impl Channels for Sums {
    fn size(&self) -> [u32; 2] {
        let window = self.identity.window();
        [window.width, window.height]
    }

    fn names(&self) -> Vec<String> {
        self.layers().iter().flat_map(|(name, _)| channel_names(name.as_deref())).collect()
    }

    fn history(&self) -> &History {
        &self.history
    }

    fn rows(&self) -> impl Fn(usize, &mut [&mut [f32]]) + Sync {
        let width = self.identity.window().width as usize;
        let layer = |(name, reading): (Option<String>, _)| (channel_names(name.as_deref()).len(), self.reader(reading));
        let layers: Vec<_> = self.layers().into_iter().map(layer).collect();
        move |y, mut rows| {
            for (channels, read) in &layers {
                let values = (y * width..).map(|pixel| read(pixel).as_vec3());
                match rows.split_off_mut(..*channels).expect("each channel has a row") {
                    [red, green, blue] => (red.iter_mut().zip(&mut **green).zip(&mut **blue).zip(values))
                        .for_each(|(((red, green), blue), value)| [*red, *green, *blue] = value.to_array()),
                    grey => grey[0].iter_mut().zip(values).for_each(|(grey, value)| *grey = value.x),
                }
            }
        }
    }

    fn layer(&self, name: Option<&str>) -> Result<Picture> {
        let found = self.layers().into_iter().find(|(layer, _)| layer.as_deref() == name);
        let (_, reading) = found.ok_or_else(|| Error::Capture(crate::capture::missing_layer(&self.names(), name)))?;
        Ok(self.develop(reading))
    }
}
