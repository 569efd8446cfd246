//! Decoding texture images.

use std::io::Cursor;
use std::path::Path;

use image::{ColorType, ImageDecoder, ImageReader, ImageResult};
use rayon::prelude::*;

use super::budget::Budget;
use super::ktx2;
use super::source::Source;
use crate::error::{Checked, Within, ensure};
use crate::{Encoding, Image, SceneError};

const MAX_SIDE: u32 = 16_384;

/// An image whose header has been checked and whose texels are paid for, but not yet decoded.
pub struct EncodedImage {
    bytes: Vec<u8>,
    /// For messages.
    place: String,
}

impl EncodedImage {
    pub fn read(source: &Source, place: String, budget: &Budget) -> Checked<Self> {
        budget.spend::<u8>(source.len())?;
        let image = Self { bytes: source.read()?, place };
        let ((width, height), decoded_bytes) = if image.is_ktx2() {
            (ktx2::measure(&image.bytes).within("KTX2")?, 0)
        } else {
            image.measure().within("it is not a valid PNG, JPEG, WebP, KTX2, HDR or EXR image")?
        };
        ensure!(width.max(height) <= MAX_SIDE, "it is {width} × {height} texels, and the limit is {MAX_SIDE} a side");
        budget.spend::<u8>(decoded_bytes.max(4 * u64::from(width) * u64::from(height)))?;
        Ok(image)
    }

    pub fn read_file(path: &Path, budget: &Budget) -> Checked<Self> {
        Self::read(&budget.open(path)?, path.display().to_string(), budget)
    }

    /// Decodes it, and names it in any error.
    pub fn into_image(self) -> Checked<Image> {
        self.decode().within(&self.place)
    }

    fn is_ktx2(&self) -> bool {
        self.bytes.starts_with(b"\xabKTX 20\xbb")
    }

    fn reader(&self) -> ImageResult<ImageReader<Cursor<&[u8]>>> {
        let mut reader = ImageReader::new(Cursor::new(self.bytes.as_slice()));
        // TGA has no signature.
        if super::paths::has_extension(Path::new(&self.place), &["tga"]) {
            reader.set_format(image::ImageFormat::Tga);
        }
        Ok(reader.with_guessed_format()?)
    }

    fn measure(&self) -> ImageResult<((u32, u32), u64)> {
        let decoder = self.reader()?.into_decoder()?;
        Ok((decoder.dimensions(), decoder.total_bytes()))
    }

    fn decode(&self) -> Checked<Image> {
        if self.is_ktx2() {
            return ktx2::decode(&self.bytes);
        }
        let decode = || image::DynamicImage::from_decoder(self.reader()?.into_decoder()?);
        let decoded = decode().map_err(|error| error.to_string())?;
        if matches!(decoded.color(), ColorType::Rgb32F | ColorType::Rgba32F) {
            let floats = decoded.into_rgb32f();
            return Ok(Image::from_linear(floats.width(), floats.height(), bytemuck::cast_slice(floats.as_raw())));
        }
        let rgba = decoded.into_rgba8();
        Ok(from_rgba(rgba.width(), rgba.height(), rgba.into_raw()))
    }
}

impl Image {
    /// Reads a Radiance HDR or OpenEXR file as linear colours, and any other image file as bytes.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, SceneError> {
        let (path, budget) = (path.as_ref(), Budget::new());
        let image = EncodedImage::read_file(path, &budget).and_then(|encoded| encoded.decode());
        image.map_err(|cause| SceneError::File { path: path.into(), cause })
    }
}

pub fn from_rgba(width: u32, height: u32, bytes: Vec<u8>) -> Image {
    Image { width, height, texels: bytemuck::cast_vec(bytes.into_boxed_slice().into_vec()), encoding: Encoding::Bytes }
}

/// Decodes in parallel, and reports the first failure in the list's order.
pub fn decode_all(images: Vec<EncodedImage>) -> Checked<Vec<Image>> {
    let results: Vec<_> = images.into_par_iter().map(EncodedImage::into_image).collect();
    results.into_iter().collect()
}
