//! KTX2 images in Basis Universal's ETC1S or UASTC, as `KHR_texture_basisu` allows. Only the full-size level is read.

use basisu::{DecodeFlags, SourceFormat, TargetFormat, Transcoder};
use ktx2::{Header, LevelIndex, SupercompressionScheme};

use crate::Image;
use crate::error::{Checked, Within, ensure};

/// The Zstandard window that an encoder may ask for whatever the size of the image: that of its highest level.
const USUAL_WINDOW_BYTES: u64 = 1 << 27;

/// The width and height, after checking that decoding needs memory only in proportion to them.
pub fn measure(bytes: &[u8]) -> Checked<(u32, u32)> {
    // The crate's `Reader` would also parse the data format descriptor, and panics on some.
    let (header, rest) = bytes.split_first_chunk().ok_or("its header is cut short")?;
    let header = Header::from_bytes(header).map_err(|error| error.to_string())?;
    let Header { pixel_width, pixel_height, pixel_depth, layer_count, face_count, .. } = header;
    ensure!(pixel_depth == 0 && layer_count <= 1 && face_count == 1, "it is a volume, an array or a cube map");
    if header.supercompression_scheme == Some(SupercompressionScheme::Zstandard) {
        let level = LevelIndex::from_bytes(rest.first_chunk().ok_or("its level index is cut short")?);
        let stream = bytes.get(level.byte_offset as usize..).ok_or("its first level lies beyond its end")?;
        // UASTC takes 16 bytes for a block of 4 × 4 texels.
        let expected = (u64::from(pixel_width.div_ceil(4)) * u64::from(pixel_height.div_ceil(4))).saturating_mul(16);
        let claimed = level.uncompressed_byte_length;
        ensure!(claimed == expected, "it claims to inflate to {claimed} bytes where {expected} are needed");
        let (frame, _) = ruzstd::frame::read_frame_header(stream).within("its Zstandard stream")?;
        let window = frame.header.window_size().within("its Zstandard stream")?;
        ensure!(window <= expected.max(USUAL_WINDOW_BYTES), "its Zstandard stream asks for a window of {window} bytes");
    }
    Ok((pixel_width, pixel_height))
}

/// Needs bytes that [`measure`] accepted.
pub fn decode(bytes: &[u8]) -> Checked<Image> {
    let describe = |error| format!("its Basis Universal data cannot be decoded ({error:?})");
    let transcoder = Transcoder::new(bytes).map_err(describe)?;
    let format = transcoder.source_format();
    ensure!(matches!(format, SourceFormat::Etc1s | SourceFormat::UastcLdr), "it is {format:?}, not ETC1S or UASTC");
    let rgba = transcoder.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE).map_err(describe)?;
    let (width, height) = transcoder.base_dimensions();
    Ok(super::images::from_rgba(width, height, rgba))
}
