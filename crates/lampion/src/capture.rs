//! What a picture file holds, in memory.

use std::collections::BTreeMap;

use glam::Vec3;
use lampion_scene::memory;
use rayon::prelude::*;

use crate::layers::channel_names;
use crate::{Error, Identity, Picture, Result};

/// Named buffers that a render graph carries from one pass to the next.
pub(crate) type History = Vec<(String, Vec<[u32; 4]>)>;

/// Channels that can be written a row at a time, so that a large film needs no second copy.
pub(crate) trait Channels {
    /// The width and height of each.
    fn size(&self) -> [u32; 2];
    fn names(&self) -> Vec<String>;
    fn history(&self) -> &History;
    /// The function that fills in row `y` of each channel, in the order of the names.
    fn rows(&self) -> impl Fn(usize, &mut [&mut [f32]]) + Sync;
    /// A layer, or the picture.
    fn layer(&self, name: Option<&str>) -> Result<Picture>;
}

/// A picture with its layers in `f32`, and its identity if Lampion rendered it.
#[derive(Clone, Debug, PartialEq)]
pub struct Capture {
    pub(crate) size: [u32; 2],
    pub(crate) identity: Option<Identity>,
    /// Each has one value for each pixel.
    pub(crate) channels: BTreeMap<String, Vec<f32>>,
    pub(crate) history: History,
}

impl Capture {
    pub(crate) fn of(source: &impl Channels, identity: Option<Identity>) -> Self {
        let (size, names, fill) = (source.size(), source.names(), source.rows());
        let [width, height] = size.map(|side| side as usize);
        let mut planes: Vec<_> = names.iter().map(|_| memory::zeroed(width * height)).collect();
        let mut rests: Vec<_> = planes.iter_mut().map(|plane| plane.chunks_exact_mut(width)).collect();
        let rows: Vec<Vec<_>> = (0..height).map(|_| rests.iter_mut().flat_map(Iterator::next).collect()).collect();
        rows.into_par_iter().enumerate().for_each(|(y, mut rows)| fill(y, &mut rows));
        Self { size, identity, channels: names.into_iter().zip(planes).collect(), history: source.history().clone() }
    }

    /// A picture without layers or identity.
    pub(crate) fn plain(picture: &Picture) -> Self {
        let size = [picture.width, picture.height];
        let mut capture = Self { size, identity: None, channels: BTreeMap::new(), history: Vec::new() };
        capture.set_layer(None, picture);
        capture
    }

    /// The width and height of the stored pixels.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// Where it came from, unless another program made it.
    pub fn identity(&self) -> Option<&Identity> {
        self.identity.as_ref()
    }

    pub(crate) fn require_identity(&self) -> Result<&Identity> {
        self.identity().ok_or_else(|| Error::Capture(NO_IDENTITY.into()))
    }

    /// The names of its layers.
    pub fn layer_names(&self) -> Vec<String> {
        layer_names(&self.names())
    }

    /// The channels of a layer, or of the picture: red, green and blue, but only one for `alpha` and `depth`.
    pub fn channels(&self, layer: Option<&str>) -> Result<Vec<&[f32]>> {
        let channels = channel_names(layer).into_iter().map(|name| Some(self.channels.get(&name)?.as_slice()));
        channels.collect::<Option<_>>().ok_or_else(|| Error::Capture(missing_layer(&self.names(), layer)))
    }

    /// The same, with a lone channel repeated.
    pub(crate) fn reader(&self, layer: Option<&str>) -> Result<[&[f32]; 3]> {
        let channels = self.channels(layer)?;
        Ok(std::array::from_fn(|index| channels[index % channels.len()]))
    }

    /// A layer, or the picture. Alpha and depth are grey.
    pub fn layer(&self, name: Option<&str>) -> Result<Picture> {
        let ([red, green, blue], [width, height]) = (self.reader(name)?, self.size);
        let pixels = (red, green, blue).into_par_iter().map(|(&red, &green, &blue)| Vec3::new(red, green, blue));
        Ok(Picture { width, height, pixels: memory::collect(pixels) })
    }

    /// Adds or replaces a layer, which must have the capture's size.
    pub(crate) fn set_layer(&mut self, name: Option<&str>, picture: &Picture) {
        for (index, channel) in channel_names(name).into_iter().enumerate() {
            self.channels.insert(channel, picture.pixels.iter().map(|pixel| pixel[index]).collect());
        }
    }
}

/// The complaint about a picture that is no capture.
pub(crate) const NO_IDENTITY: &str = "it does not record how it was rendered";

impl Channels for Capture {
    fn size(&self) -> [u32; 2] {
        self.size
    }

    fn names(&self) -> Vec<String> {
        self.channels.keys().cloned().collect()
    }

    fn history(&self) -> &History {
        &self.history
    }

    fn rows(&self) -> impl Fn(usize, &mut [&mut [f32]]) + Sync {
        |y, rows| {
            for (row, channel) in rows.iter_mut().zip(self.channels.values()) {
                row.copy_from_slice(&channel[y * row.len()..][..row.len()]);
            }
        }
    }

    fn layer(&self, name: Option<&str>) -> Result<Picture> {
        self.layer(name)
    }
}

/// The layers that these channels make up.
pub(crate) fn layer_names(channels: &[String]) -> Vec<String> {
    let layers = channels.iter().filter_map(|channel| match channel.as_str() {
        "A" => Some("alpha"),
        "Z" => Some("depth"),
        _ => channel.strip_suffix(".R"),
    });
    let mut layers: Vec<_> = layers.map(str::to_owned).collect();
    layers.sort();
    layers
}

/// The complaint that `channels` do not include those of `layer`.
pub(crate) fn missing_layer(channels: &[String], layer: Option<&str>) -> String {
    let layers = layer_names(channels);
    let wanted = layer.map_or("R, G and B channels".to_owned(), |layer| format!("layer \"{layer}\""));
    let found = if layers.is_empty() { "no layers".to_owned() } else { format!("the layers {}", layers.join(", ")) };
    format!("no {wanted}; the file has {found}")
}
