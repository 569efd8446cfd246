//! Mitsuba's `.serialized` files: a run of compressed meshes, then the offset of each and their number.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use bytemuck::Pod;
use flate2::read::ZlibDecoder;
use glam::{Vec2, Vec3};

use super::budget::Budget;
use super::geometry::attributes::check_corners;
use super::source::Source;
use crate::Mesh;
use crate::error::{Checked, Within, ensure};

const MAGIC: u16 = 0x041C;
const HAS_NORMALS: u32 = 0x0001;
const HAS_UVS: u32 = 0x0002;
const HAS_COLORS: u32 = 0x0008;
const DOUBLE_PRECISION: u32 = 0x2000;
const LONGEST_NAME: u64 = 1 << 16;
const BLOCK_BYTES: usize = 1 << 21;
const PAGE_BYTES: usize = 4096;
/// No deflate stream expands further.
const MOST_EXPANSION: u64 = 1032;

pub fn read_mesh(path: &Path, index: u32, budget: &Budget) -> Checked<Mesh> {
    let file = budget.open(path)?;
    let [magic, version]: [u16; 2] = value_at(&file, 0)?;
    ensure!(magic == MAGIC, "it is not a serialized mesh");
    ensure!(matches!(version, 3 | 4), "its version is {version}, and only 3 and 4 are supported");
    let start = offset_of_mesh(&file, index, version)?.saturating_add(4);
    let compressed = file.slice(start, file.len().saturating_sub(start))?;
    let mut stream = Stream {
        reader: BufReader::new(ZlibDecoder::new(compressed.reader()?)),
        most_bytes: MOST_EXPANSION * compressed.len(),
        budget,
    };
    let flags: u32 = stream.values(1)?[0];
    if version == 4 {
        stream.reader.by_ref().take(LONGEST_NAME).skip_until(0).within("its name")?;
    }
    let [vertices, triangles]: [u64; 2] = stream.values(1)?[0];
    let mut attribute = |is_present: bool, width: u64| -> Checked<Vec<f32>> {
        let count = if is_present { vertices.saturating_mul(width) } else { 0 };
        match flags & DOUBLE_PRECISION {
            0 => stream.values(count),
            _ => Ok(stream.values::<f64>(count)?.iter().map(|&value| value as f32).collect()),
        }
    };
    let positions = bytemuck::cast_vec(attribute(true, 3)?);
    let normals = bytemuck::cast_vec(attribute(flags & HAS_NORMALS != 0, 3)?);
    let uvs: Vec<Vec2> = bytemuck::cast_vec(attribute(flags & HAS_UVS != 0, 2)?);
    let colors: Vec<Vec3> = bytemuck::cast_vec(attribute(flags & HAS_COLORS != 0, 3)?);
    let mesh = Mesh {
        positions,
        normals,
        uv_sets: if uvs.is_empty() { Vec::new() } else { vec![uvs] },
        colors: colors.iter().map(|color| color.clamp(Vec3::ZERO, Vec3::ONE).extend(1.0)).collect(),
        triangles: stream.values(triangles)?,
        ..Mesh::default()
    };
    check_corners(mesh.triangles.as_flattened(), mesh.positions.len())?;
    Ok(mesh)
}

fn value_at<T: Pod>(file: &Source, offset: u64) -> Checked<T> {
    Ok(file.slice(offset, size_of::<T>() as u64)?.read()?[0])
}

fn offset_of_mesh(file: &Source, index: u32, version: u16) -> Checked<u64> {
    if index == 0 {
        return Ok(0);
    }
    let table_end = file.len() - 4;
    let count: u32 = value_at(file, table_end)?;
    ensure!(index < count, "mesh {index} does not exist (there are {count})");
    let entry = |size: u64| table_end.checked_sub(size * u64::from(count - index)).ok_or("its table is cut short");
    if version == 4 { value_at(file, entry(8)?) } else { value_at::<u32>(file, entry(4)?).map(u64::from) }
}

struct Stream<'a, R> {
    reader: R,
    most_bytes: u64,
    budget: &'a Budget,
}

impl<R: Read + Send> Stream<'_, R> {
    fn values<T: Pod>(&mut self, count: u64) -> Checked<Vec<T>> {
        ensure!(count <= self.most_bytes / size_of::<T>() as u64, "{count} values cannot fit in the file");
        let mut values = self.budget.zeros(count)?;
        let mut blocks = bytemuck::cast_slice_mut(&mut values).chunks_mut(BLOCK_BYTES).peekable();
        while let Some(block) = blocks.next() {
            // Inflating is serial, so another thread takes the page faults of the next block meanwhile.
            let touch = || blocks.peek_mut().map(|next| next.iter_mut().step_by(PAGE_BYTES).for_each(|byte| *byte = 1));
            rayon::join(|| self.reader.read_exact(block), touch).0.within("decompressing it")?;
        }
        Ok(values)
    }
}
