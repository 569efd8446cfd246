//! Primitives compressed by `KHR_draco_mesh_compression`.

use draco_core::{DataType, DecodeLimits, DecoderBuffer, MeshDecoder, PointAttribute, PointIndex};

use super::accessor::{Accessor, Component};
use super::file::GltfFile;
use super::schema::{Attributes, Draco};
use super::vertices::Decompressed;
use crate::error::{Checked, Within, ensure, item};

/// Generous bounds on the decoder's working memory, for each face and for each byte of attributes.
const WORKING_BYTES_PER_FACE: u64 = 160;
const WORKING_BYTES_PER_BYTE: u64 = 4;

/// The corners of the triangles and the compressed attributes. Counts and component types are the stream's, since
/// exporters often leave those of the uncompressed mesh in the primitive's `accessors`.
pub fn decompress<'a>(
    file: &'a GltfFile,
    draco: &'a Draco,
    accessors: &Attributes,
) -> Checked<(Vec<u32>, Decompressed<'a>)> {
    let mesh = decode(file, draco.buffer_view)?;
    let point_count = u32::try_from(mesh.num_points()).within("the number of vertices")?;
    let mut decompressed = Decompressed::new();
    for (name, &id) in &draco.attributes {
        let Some(&index) = accessors.get(name) else { continue };
        let attribute = u32::try_from(id).ok().and_then(|id| mesh.attribute_by_unique_id(id));
        let attribute = attribute.ok_or_else(|| format!("{name}: the stream has no attribute {id}"))?;
        let accessor = to_accessor(file, index, attribute, point_count).within(name)?;
        decompressed.insert(name, accessor);
    }
    Ok((mesh.faces().as_flattened().iter().map(|corner| corner.0).collect(), decompressed))
}

fn decode(file: &GltfFile, view: usize) -> Checked<draco_core::Mesh> {
    let stream = file.view(view)?.0;
    file.budget.spend::<u8>(stream.len())?;
    let max_faces = file.budget.remaining() / WORKING_BYTES_PER_FACE;
    let limits = DecodeLimits::default()
        .with_max_faces(max_faces)
        .with_max_points(3 * max_faces)
        .with_max_decoded_bytes(file.budget.remaining() / WORKING_BYTES_PER_BYTE);
    let (stream, mut mesh) = (stream.read()?, draco_core::Mesh::new());
    let outcome = MeshDecoder::new().decode(&mut DecoderBuffer::new(&stream).with_limits(limits), &mut mesh);
    outcome.map_err(|error| error.to_string())?;
    file.budget.spend::<[u32; 3]>(mesh.num_faces() as u64)?;
    // What nothing reads counts too, or one stream could be decoded for free over and over.
    file.budget
        .spend::<u8>((0..mesh.num_attributes()).map(|at| mesh.attribute(at).buffer().data_size() as u64).sum())?;
    Ok(mesh)
}

/// Draco stores each distinct value once, and glTF wants one for each vertex.
fn to_accessor<'a>(file: &'a GltfFile, index: usize, attribute: &PointAttribute, count: u32) -> Checked<Accessor<'a>> {
    let component = match attribute.data_type() {
        DataType::Int8 => Component::I8,
        DataType::Uint8 => Component::U8,
        DataType::Int16 => Component::I16,
        DataType::Uint16 => Component::U16,
        DataType::Uint32 => Component::U32,
        DataType::Float32 => Component::F32,
        other => return Err(format!("glTF has no {other:?} attributes")),
    };
    let width = usize::from(attribute.num_components());
    let size = width * attribute.data_type().byte_length();
    ensure!(attribute.byte_stride() == size as i64, "its values are not packed");
    file.budget.spend::<u8>(u64::from(count) * size as u64)?;
    let mut bytes = Vec::with_capacity(count as usize * size);
    for point in 0..count {
        let start = attribute.mapped_index(PointIndex(point)).0 as usize * size;
        bytes.extend_from_slice(attribute.buffer().data().get(start..start + size).ok_or("a vertex has no value")?);
    }
    let normalized = item(&file.document.accessors, "accessor", index)?.normalized;
    Ok(Accessor::packed(file, index, (component, normalized, width), count, bytes))
}
