//! KTX2 files of half floats.

use exr::prelude::f16;
use glam::Vec3;
use ktx2::dfd::{Basic, Block};
use ktx2::{Format, Header, Index, LevelIndex};

/// Half floats lose digits below 2⁻¹⁴, so texels that are all darker than this are brightened.
const LEAST_PEAK: f32 = 1.0 / 16.0;

/// The power of two to divide `texels` by, so that half floats hold them well. It is 1 if they do as they are.
pub(super) fn fitting_scale<'a>(texels: impl IntoIterator<Item = &'a Vec3>) -> f32 {
    let peak = texels.into_iter().map(|texel| texel.max_element()).fold(0.0, f32::max);
    let excess = if peak.is_normal() { peak / peak.clamp(LEAST_PEAK, f16::MAX.to_f32()) } else { 1.0 };
    excess.log2().ceil().exp2()
}

/// An RGBA texture with one level, of `texels` over `scale`. A depth of 0 makes it two-dimensional.
pub(super) fn encode_texture([width, height, depth]: [u32; 3], texels: &[Vec3], scale: f32) -> Vec<u8> {
    const FORMAT: Format = Format::R16G16B16A16_SFLOAT;
    const TEXEL_BYTES: usize = 8;
    let (basic, type_size) = Basic::from_format(FORMAT).expect("the format has a descriptor");
    let descriptor = Block::Basic(basic).to_vec();
    let (descriptor_start, descriptor_length) = (Header::LENGTH + LevelIndex::LENGTH, 4 + descriptor.len());
    let level_start = (descriptor_start + descriptor_length).next_multiple_of(TEXEL_BYTES);
    let header = Header {
        format: Some(FORMAT),
        type_size,
        pixel_width: width,
        pixel_height: height,
        pixel_depth: depth,
        layer_count: 0,
        face_count: 1,
        level_count: 1,
        supercompression_scheme: None,
        index: Index {
            dfd_byte_offset: descriptor_start as u32,
            dfd_byte_length: descriptor_length as u32,
            kvd_byte_offset: 0,
            kvd_byte_length: 0,
            sgd_byte_offset: 0,
            sgd_byte_length: 0,
        },
    };
    let byte_length = (texels.len() * TEXEL_BYTES) as u64;
    let level = LevelIndex { byte_offset: level_start as u64, byte_length, uncompressed_byte_length: byte_length };
    let mut bytes =
        [&header.as_bytes()[..], &level.as_bytes(), &(descriptor_length as u32).to_le_bytes(), &descriptor].concat();
    bytes.resize(level_start, 0);
    let channels = texels.iter().flat_map(|&texel| (texel / scale).extend(1.0).to_array());
    bytes.extend(channels.flat_map(|channel| f16::from_f32(channel).to_le_bytes()));
    bytes
}
