//! Eight-bit sRGB PNG files.

use std::io::{BufRead, Seek, Write};

use glam::Vec3;
use image::codecs::png::PngDecoder;
use image::{DynamicImage, ImageDecoder};
use png::{ColorType, Compression, Encoder, Filter};
use rayon::prelude::*;

use super::{Cause, SaveOptions};
use crate::capture::Channels;
use crate::tone_map::decode_srgb;
use crate::{Capture, Extra, Identity, Picture};

/// Writes the layer that `options` choose, and says in a text chunk if it is biased or unfinished.
pub fn write(
    writer: impl Write,
    source: &impl Channels,
    identity: Option<&Identity>,
    options: &SaveOptions,
) -> Result<(), Cause> {
    let picture = source.layer(options.png_layer.as_deref())?;
    let is_biased =
        identity.zip(options.png_layer.as_ref()).is_some_and(|(own, name)| own.biased_layers.contains(name));
    let alpha = options.transparent.then(|| source.layer(Some(Extra::Alpha.name()))).transpose()?;
    let colors = picture.pixels.par_iter().map(|&radiance| options.tone_map.apply(radiance));
    let bytes: Vec<u8> = match &alpha {
        None => colors.collect::<Vec<_>>().into_flattened(),
        Some(alpha) => (colors.zip(&alpha.pixels))
            .map(|([red, green, blue], alpha)| [red, green, blue, (alpha.x * 255.0 + 0.5) as u8])
            .collect::<Vec<_>>()
            .into_flattened(),
    };

    let mut encoder = Encoder::new(writer, picture.width, picture.height);
    encoder.set_color(if alpha.is_some() { ColorType::Rgba } else { ColorType::Rgb });
    encoder.set_compression(Compression::Fast);
    encoder.set_filter(Filter::Adaptive);
    if is_biased {
        encoder.add_text_chunk("Warning".into(), "Denoised, and therefore biased".into())?;
    }
    if let Some(identity) = identity.filter(|identity| !identity.finished) {
        encoder.add_text_chunk("Comment".into(), format!("Unfinished, at {} spp", identity.sample_ranges.count()))?;
    }
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&bytes)?;
    Ok(writer.finish()?)
}

pub fn read(reader: impl BufRead + Seek) -> Result<Capture, Cause> {
    let decoder = PngDecoder::new(reader)?;
    let (width, height) = decoder.dimensions();
    super::checked_size(width as usize, height as usize)?;
    let has_alpha = decoder.color_type().has_alpha();
    let encoded = DynamicImage::from_decoder(decoder)?.into_rgba32f();
    let pixels = encoded.pixels().map(|pixel| Vec3::from_slice(&pixel.0).map(decode_srgb)).collect();
    let mut capture = Capture::plain(&Picture { width, height, pixels });
    if has_alpha {
        capture.channels.insert("A".into(), encoded.pixels().map(|pixel| pixel.0[3]).collect());
    }
    Ok(capture)
}
