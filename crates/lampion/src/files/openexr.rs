//! OpenEXR files. Ours are single-part, uncompressed `f32` scan lines, because that is the fastest to write.

use std::collections::BTreeMap;
use std::io::{Read, Seek, Write};

use exr::meta::attribute::{self, AttributeValue, ChannelDescription, LineOrder, SampleType, Text};
use exr::meta::header::{Header, LayerAttributes};
use exr::meta::{BlockDescription, MetaData, magic_number};
use exr::prelude::{Compression, ReadChannels, ReadLayers, ReadSpecificChannel};
use glam::Vec3;

use super::{Cause, SaveOptions};
use crate::{Film, Layer, Picture};

/// Sets our attributes apart from those of other programs.
const ATTRIBUTE_PREFIX: &str = "lampion:";

pub fn write_film(writer: impl Write, film: &Film, options: &SaveOptions) -> Result<(), Cause> {
    let mut layers = vec![None];
    layers.extend(Layer::ALL.map(Some));
    layers.sort_by_key(|layer| layer.map(Layer::name));
    let mut header = header(film.settings().width, film.settings().height, &layers);
    for (name, value) in identity(film, options) {
        let name = text(&format!("{ATTRIBUTE_PREFIX}{name}"));
        header.own_attributes.other.insert(name, AttributeValue::Text(text(&value)));
    }
    write_rows(writer, &header, &layers, |layer, y| film.row(layer, y))
}

pub fn write_picture(writer: impl Write, picture: &Picture) -> Result<(), Cause> {
    let width = picture.width as usize;
    let header = header(picture.width, picture.height, &[None]);
    write_rows(writer, &header, &[None], |_, y| picture.pixels[y * width..][..width].iter().copied())
}

/// What it takes to know where a picture came from. Times are left out, so that equal renders give equal files.
fn identity(film: &Film, options: &SaveOptions) -> Vec<(&'static str, String)> {
    let settings = film.settings();
    let mut identity = vec![
        ("light_sampling", settings.light_sampling.name().to_owned()),
        ("sampler_version", settings.light_sampling.sampler_version().to_string()),
        ("learning", settings.learning.to_string()),
        ("seed", settings.seed.to_string()),
        ("first_sample", film.samples().start.to_string()),
        ("samples", film.samples().len().to_string()),
        ("depth", settings.depth.to_string()),
        ("filter", format!("{} {}", settings.filter.name(), settings.filter.radius())),
        ("roulette_start", settings.roulette_start.to_string()),
        ("secondary_range", settings.secondary_range.to_string()),
        ("invalid_samples", film.statistics().invalid_samples.to_string()),
    ];
    if let Some((device, name)) = &options.device {
        identity.extend([("device", device.name().to_owned()), ("device_name", name.clone())]);
    }
    if !options.notes.is_empty() {
        identity.push(("notes", options.notes.join("\n")));
    }
    identity
}

/// `layers` must be sorted by name, because the format wants its channels so.
fn header(width: u32, height: u32, layers: &[Option<Layer>]) -> Header {
    let names = layers.iter().flat_map(|layer| channel_names(layer.map(Layer::name)).into_iter().rev());
    let channels = names.map(|name| ChannelDescription::new(name, SampleType::F32, false)).collect();
    let software_name = Some(text(concat!("Lampion ", env!("CARGO_PKG_VERSION"))));
    Header::new(Text::default(), (width as usize, height as usize), channels)
        .with_encoding(Compression::Uncompressed, BlockDescription::ScanLines, LineOrder::Increasing)
        .with_attributes(LayerAttributes { software_name, ..LayerAttributes::default() })
}

/// Streams one row at a time, so that a large film needs no second copy.
fn write_rows<Row: Iterator<Item = Vec3>>(
    mut writer: impl Write,
    header: &Header,
    layers: &[Option<Layer>],
    row: impl Fn(Option<Layer>, usize) -> Row,
) -> Result<(), Cause> {
    let (width, height) = header.layer_size.into();
    // A row's number and its length in bytes, then a plane for each channel.
    let mut chunk = vec![[0; 4]; 2 + layers.len() * 3 * width];
    let chunk_bytes = chunk.as_flattened().len();
    chunk[1] = (chunk_bytes as u32 - 8).to_le_bytes();
    writer.write_all(&preamble(header, chunk_bytes)?)?;
    for y in 0..height {
        chunk[0] = (y as u32).to_le_bytes();
        for (&layer, planes) in layers.iter().zip(chunk[2..].chunks_exact_mut(3 * width)) {
            let (blue, planes) = planes.split_at_mut(width);
            let (green, red) = planes.split_at_mut(width);
            for (((pixel, red), green), blue) in row(layer, y).zip(red).zip(green).zip(blue) {
                [*red, *green, *blue] = pixel.to_array().map(f32::to_le_bytes);
            }
        }
        writer.write_all(chunk.as_flattened())?;
    }
    Ok(())
}

/// Everything before the first row. The `exr` crate's own writer would put the attributes in a random order.
fn preamble(header: &Header, chunk_bytes: usize) -> Result<Vec<u8>, Cause> {
    const FORMAT_VERSION: u32 = 2;
    let mut bytes = [magic_number::BYTES, FORMAT_VERSION.to_le_bytes()].concat();
    for (name, value) in header.all_named_attributes().collect::<BTreeMap<_, _>>() {
        attribute::write(name, &value, &mut bytes)?;
    }
    bytes.push(0);
    let rows = header.layer_size.height();
    let first_row = bytes.len() + rows * size_of::<u64>();
    bytes.extend((0..rows).flat_map(|y| ((first_row + y * chunk_bytes) as u64).to_le_bytes()));
    Ok(bytes)
}

pub fn read(mut reader: impl Read + Seek, layer: Option<&str>) -> Result<Picture, Cause> {
    let headers = MetaData::read_from_buffered(&mut reader, false)?.headers;
    let names = channel_names(layer);
    let has_layer = |header: &&Header| names.iter().all(|name| header.channels.find_index_of_channel(name).is_some());
    let size = headers.iter().find(has_layer).ok_or_else(|| missing_layer(&headers, layer))?.layer_size;
    let (width, height) = super::checked_size(size.width(), size.height())?;

    reader.rewind()?;
    let [red, green, blue] = names;
    let channels = exr::prelude::read().no_deep_data().largest_resolution_level().specific_channels();
    let pixels = channels.required(red).required(green).required(blue).collect_pixels(
        |_, _| vec![Vec3::ZERO; size.area()],
        move |pixels: &mut Vec<Vec3>, position, rgb: (f32, f32, f32)| {
            pixels[position.flat_index_for_size(size)] = rgb.into();
        },
    );
    let image = pixels.first_valid_layer().all_attributes().non_parallel().from_buffered(reader)?;
    Ok(Picture { width, height, pixels: image.layer_data.channel_data.pixels })
}

pub fn read_identity(reader: impl Read) -> Result<BTreeMap<String, String>, Cause> {
    let headers = MetaData::read_from_buffered(reader, false)?.headers;
    let attributes = headers.iter().flat_map(|header| &header.own_attributes.other);
    let ours = attributes.filter_map(|(name, value)| {
        Some((string(name).strip_prefix(ATTRIBUTE_PREFIX)?.to_owned(), string(value.to_text().ok()?)))
    });
    Ok(ours.collect())
}

fn missing_layer(headers: &[Header], layer: Option<&str>) -> String {
    let channels = headers.iter().flat_map(|header| &header.channels.list);
    let layers: Vec<_> =
        channels.filter_map(|channel| string(&channel.name).strip_suffix(".R").map(str::to_owned)).collect();
    let wanted = layer.map_or("R, G and B channels".to_owned(), |layer| format!("layer \"{layer}\""));
    let found = if layers.is_empty() { "no layers".to_owned() } else { format!("the layers {}", layers.join(", ")) };
    format!("no {wanted}; the file has {found}")
}

fn channel_names(layer: Option<&str>) -> [Text; 3] {
    ["R", "G", "B"].map(|channel| layer.map_or_else(|| text(channel), |layer| text(&format!("{layer}.{channel}"))))
}

/// OpenEXR takes strings to be UTF-8, where the `exr` crate's own conversions assume Latin-1.
fn text(string: &str) -> Text {
    Text::from_slice_unchecked(string.as_bytes())
}

fn string(text: &Text) -> String {
    String::from_utf8_lossy(text.as_slice()).into_owned()
}
