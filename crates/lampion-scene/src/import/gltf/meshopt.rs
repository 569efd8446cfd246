//! Buffer views compressed by `EXT_meshopt_compression` or `KHR_meshopt_compression`.

use draco_gltf::GltfError;
use draco_gltf::meshopt::{MeshoptFilter, MeshoptMode, decode_buffer_view};

use super::schema::Meshopt;
use crate::error::Checked;
use crate::import::budget::Budget;
use crate::import::source::Source;

/// The view's bytes, from the stream that `buffer` holds.
pub fn decompress(meshopt: &Meshopt, buffer: &Source, budget: &Budget) -> Checked<Source> {
    let stream = buffer.slice(meshopt.byte_offset, meshopt.byte_length)?;
    let (count, stride) = (meshopt.count as usize, usize::from(meshopt.byte_stride));
    budget.spend::<u8>(stream.len() + count as u64 * stride as u64)?;
    let (stream, mut bytes) = (stream.read()?, vec![0; count * stride]);
    let mut decode = || -> Result<(), GltfError> {
        let mode = MeshoptMode::from_name(&meshopt.mode)?;
        let filter = meshopt.filter.as_deref().map_or(Ok(MeshoptFilter::None), MeshoptFilter::from_name)?;
        decode_buffer_view(&mut bytes, &stream, mode, filter, count, stride)
    };
    decode().map_err(|error| error.to_string())?;
    Ok(Source::memory(bytes))
}
