//! OpenEXR files. Ours are single-part, uncompressed `f32` scan lines, because that is the fastest to write.

use std::collections::BTreeMap;
use std::io::{Read, Seek, SeekFrom, Write};

use exr::meta::attribute::{self, AttributeValue, ChannelDescription, IntegerBounds, LineOrder, SampleType, Text};
use exr::meta::header::{Header, ImageAttributes, LayerAttributes};
use exr::meta::{BlockDescription, MetaData, magic_number};
use exr::prelude::{Compression, FlatSamples, ReadChannels, ReadLayers, ReadSpecificChannel};
use glam::Vec3;
use rayon::prelude::*;

use super::Cause;
use crate::capture::{Channels, History, missing_layer};
use crate::layers::channel_names;
use crate::{Capture, Identity, Picture};

/// Sets our attributes apart from those of other programs.
const ATTRIBUTE_PREFIX: &str = "lampion:";
/// Begins the name of each attribute that holds a graph's history, and is the name of their type.
const HISTORY: &str = "lampionHistory";
/// The most values in all channels of a file that is read whole.
const MAX_VALUES: usize = 1 << 33;
/// The values that are encoded at a time.
const BAND_WORDS: usize = 1 << 19;

pub fn write(mut writer: impl Write, source: &impl Channels, identity: Option<&Identity>) -> Result<(), Cause> {
    let names = source.names();
    // The format wants its channels sorted by name.
    let mut sorted = names.clone();
    sorted.sort();
    let places: Vec<_> = names.iter().map(|name| sorted.partition_point(|other| other < name)).collect();
    let header = header(source, &sorted, identity)?;

    let (width, height) = header.layer_size.into();
    // A row starts with its place and its size.
    let row_words = 2 + names.len() * width;
    let row_bytes = u32::try_from(4 * (row_words - 2))?;
    writer.write_all(&preamble(&header, 4 * row_words)?)?;
    let (fill, top) = (source.rows(), header.own_attributes.layer_position.y());
    let encode = |(words, y): (&mut [u32], usize)| {
        words[..2].copy_from_slice(&[(top + y as i32) as u32, row_bytes]);
        let mut rows: Vec<_> = bytemuck::cast_slice_mut(&mut words[2..]).chunks_exact_mut(width).map(Some).collect();
        fill(y, &mut places.iter().filter_map(|&place| rows[place].take()).collect::<Vec<_>>());
        words.iter_mut().for_each(|word| *word = word.to_le());
    };
    // One band of rows is written while the next is encoded.
    let band_rows = BAND_WORDS.div_ceil(row_words);
    let (mut ready, mut next) = (Vec::<u32>::new(), Vec::new());
    for first in (0..height).step_by(band_rows) {
        let rows = first..height.min(first + band_rows);
        next.resize(rows.len() * row_words, 0);
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| next.par_chunks_exact_mut(row_words).zip(rows).for_each(encode));
            writer.write_all(bytemuck::cast_slice(&ready))
        })?;
        std::mem::swap(&mut ready, &mut next);
    }
    Ok(writer.write_all(bytemuck::cast_slice(&ready))?)
}

fn header(source: &impl Channels, names: &[String], identity: Option<&Identity>) -> Result<Header, Cause> {
    let channels = names.iter().map(|name| ChannelDescription::new(text(name), SampleType::F32, false)).collect();
    let software_name = Some(text(concat!("Lampion ", env!("CARGO_PKG_VERSION"))));
    let [width, height] = source.size().map(|side| side as usize);
    let mut header = Header::new(Text::default(), (width, height), channels)
        .with_encoding(Compression::Uncompressed, BlockDescription::ScanLines, LineOrder::Increasing)
        .with_attributes(LayerAttributes { software_name, ..LayerAttributes::default() });
    if let Some(identity) = identity {
        let whole = IntegerBounds::from_dimensions((identity.width as usize, identity.height as usize));
        header.shared_attributes = ImageAttributes::new(whole);
        header.own_attributes.layer_position = (identity.window().x as i32, identity.window().y as i32).into();
        for (name, value) in (Identity { format_version: Identity::FORMAT_VERSION, ..identity.clone() }).to_entries() {
            let name = text(&format!("{ATTRIBUTE_PREFIX}{name}"));
            header.own_attributes.other.insert(name, AttributeValue::Text(text(&value)));
        }
    }
    for (index, (name, records)) in source.history().iter().enumerate() {
        let words = records.as_flattened().iter().flat_map(|word| word.to_le_bytes());
        let bytes: Vec<_> = name.bytes().chain([0]).chain(words).collect();
        i32::try_from(bytes.len()).map_err(|_| format!("the history \"{name}\" is larger than 2 GiB"))?;
        let value = AttributeValue::Custom { kind: text(HISTORY), bytes: bytes.into() };
        header.own_attributes.other.insert(text(&format!("{HISTORY}{index}")), value);
    }
    Ok(header)
}

/// Everything before the first row. The `exr` crate's own writer would put the attributes in a random order.
fn preamble(header: &Header, chunk_bytes: usize) -> Result<Vec<u8>, Cause> {
    const FORMAT_VERSION: u32 = 2;
    /// The flag for names of more than 31 bytes.
    const LONG_NAMES: u32 = 0x400;
    let has_long_names = header.channels.list.iter().any(|channel| channel.name.as_slice().len() > 31);
    let version = FORMAT_VERSION | if has_long_names { LONG_NAMES } else { 0 };
    let mut bytes = [magic_number::BYTES, version.to_le_bytes()].concat();
    for (name, value) in header.all_named_attributes().collect::<BTreeMap<_, _>>() {
        attribute::write(name, &value, &mut bytes)?;
    }
    bytes.push(0);
    let rows = header.layer_size.height();
    let first_row = bytes.len() + rows * size_of::<u64>();
    bytes.extend((0..rows).flat_map(|y| ((first_row + y * chunk_bytes) as u64).to_le_bytes()));
    Ok(bytes)
}

/// Reads one layer, from whichever part has it.
pub fn read_layer(mut reader: impl Read + Seek, layer: Option<&str>) -> Result<Picture, Cause> {
    let headers = MetaData::read_from_buffered(&mut reader, false)?.headers;
    let names: Vec<_> = channel_names(layer).iter().map(|name| text(name)).collect();
    let has_layer = |header: &&Header| names.iter().all(|name| header.channels.find_index_of_channel(name).is_some());
    let missing = || missing_layer(&headers.iter().flat_map(names_of).collect::<Vec<_>>(), layer);
    let size = headers.iter().find(has_layer).ok_or_else(missing)?.layer_size;
    let [width, height] = super::checked_size(size.width(), size.height())?;

    reader.rewind()?;
    let Ok([red, green, blue]) = <[_; 3]>::try_from(names) else { return Ok(read(reader)?.layer(layer)?) };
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

/// Reads every channel of the first part.
pub fn read(mut reader: impl Read + Seek) -> Result<Capture, Cause> {
    let header = first_header(&mut reader)?;
    let size = super::checked_size(header.layer_size.width(), header.layer_size.height())?;
    let (identity, history) = (identity(&header)?, history(&header)?);
    let pixel_bytes = (header.layer_size.area() * header.channels.bytes_per_pixel) as u64;
    if header.compression == Compression::Uncompressed && pixel_bytes > reader.seek(SeekFrom::End(0))? {
        return Err("it is shorter than its header says".into());
    }
    if header.layer_size.area() * header.channels.list.len() > MAX_VALUES {
        return Err(format!("its channels hold more than {MAX_VALUES} values").into());
    }

    reader.rewind()?;
    let channels = exr::prelude::read().no_deep_data().largest_resolution_level().all_channels();
    let image = channels.first_valid_layer().all_attributes().non_parallel().from_buffered(reader)?;
    let channels: BTreeMap<_, _> = (image.layer_data.channel_data.list.into_iter())
        .map(|channel| match channel.sample_data {
            FlatSamples::F32(values) => (string(&channel.name), values),
            others => (string(&channel.name), others.values_as_f32().collect()),
        })
        .collect();
    if channels.values().any(|values| values.len() != header.layer_size.area()) {
        return Err("its channels differ in size".into());
    }
    Ok(Capture { size, identity, channels, history })
}

pub fn read_identity(reader: impl Read) -> Result<Option<Identity>, Cause> {
    identity(&first_header(reader)?)
}

/// The text of our attributes, whatever their version.
pub fn read_entries(reader: impl Read) -> Result<BTreeMap<String, String>, Cause> {
    Ok(entries(&first_header(reader)?))
}

fn first_header(reader: impl Read) -> Result<Header, Cause> {
    Ok(MetaData::read_from_buffered(reader, false)?.headers.into_iter().next().ok_or("it has no parts")?)
}

fn entries(header: &Header) -> BTreeMap<String, String> {
    let ours = header.own_attributes.other.iter().filter_map(|(name, value)| {
        Some((string(name).strip_prefix(ATTRIBUTE_PREFIX)?.to_owned(), string(value.to_text().ok()?)))
    });
    ours.collect()
}

fn identity(header: &Header) -> Result<Option<Identity>, Cause> {
    let entries = entries(header);
    if entries.is_empty() {
        return Ok(None);
    }
    let [width, height] = super::checked_size(header.layer_size.width(), header.layer_size.height())?;
    let identity = Identity::from_entries(entries, [width, height])?;
    let window = identity.window();
    // Other programs keep our attributes when they crop or resize, and those then describe another picture.
    Ok(([window.width, window.height] == [width, height]).then_some(identity))
}

fn history(header: &Header) -> Result<History, Cause> {
    let attributes = (0..).map_while(|index| header.own_attributes.other.get(&text(&format!("{HISTORY}{index}"))));
    let buffer = |value: &AttributeValue| {
        let AttributeValue::Custom { bytes, .. } = value else { return None };
        let (name, content) = bytes.split_at(bytes.iter().position(|&byte| byte == 0)?);
        let (records, []) = content[1..].as_chunks::<16>() else { return None };
        let records = records.iter().map(|&record| bytemuck::cast::<_, [u32; 4]>(record).map(u32::from_le));
        Some((String::from_utf8_lossy(name).into_owned(), records.collect()))
    };
    Ok(attributes.map(buffer).collect::<Option<_>>().ok_or("its history is damaged")?)
}

fn names_of(header: &Header) -> impl Iterator<Item = String> {
    header.channels.list.iter().map(|channel| string(&channel.name))
}

/// OpenEXR takes strings to be UTF-8, where the `exr` crate's own conversions assume Latin-1.
fn text(string: &str) -> Text {
    Text::from_slice_unchecked(string.as_bytes())
}

fn string(text: &Text) -> String {
    String::from_utf8_lossy(text.as_slice()).into_owned()
}
