//! Eight-bit sRGB PNG files.

use std::io::{BufRead, Seek, Write};

use glam::Vec3;
use image::codecs::png::{PngDecoder, PngEncoder};
use image::{DynamicImage, ExtendedColorType, ImageDecoder, ImageEncoder};
use rayon::prelude::*;

use super::Cause;
use crate::tone_map::decode_srgb;
use crate::{Picture, ToneMap};

pub fn write(writer: impl Write, picture: &Picture, tone_map: ToneMap) -> Result<(), Cause> {
    let pixels: Vec<[u8; 3]> = picture.pixels.par_iter().map(|&radiance| tone_map.apply(radiance)).collect();
    let Picture { width, height, .. } = *picture;
    Ok(PngEncoder::new(writer).write_image(pixels.as_flattened(), width, height, ExtendedColorType::Rgb8)?)
}

pub fn read(reader: impl BufRead + Seek) -> Result<Picture, Cause> {
    let decoder = PngDecoder::new(reader)?;
    let (width, height) = decoder.dimensions();
    super::checked_size(width as usize, height as usize)?;
    let encoded = DynamicImage::from_decoder(decoder)?.into_rgb32f();
    Ok(Picture { width, height, pixels: encoded.pixels().map(|pixel| Vec3::from(pixel.0).map(decode_srgb)).collect() })
}
