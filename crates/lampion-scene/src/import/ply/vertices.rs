//! A PLY file's vertices.

use bytemuck::Pod;
use glam::{Vec2, Vec3, Vec4};
use rayon::prelude::*;

use super::body::{BLOCK_ROWS, Body};
use super::header::{Element, Format, Scalar};
use crate::Mesh;
use crate::error::{Checked, ensure};
use crate::import::assembly::spectra::srgb_to_linear;
use crate::import::budget::Budget;

type Names = &'static [&'static [&'static str]];

const POSITION: Names = &[&["x"], &["y"], &["z"]];
const NORMAL: Names = &[&["nx"], &["ny"], &["nz"]];
const UV: Names = &[&["u", "s", "texture_u", "texture_s"], &["v", "t", "texture_v", "texture_t"]];
const COLOR: Names = &[&["red", "r", "diffuse_red"], &["green", "g", "diffuse_green"], &["blue", "b", "diffuse_blue"]];

/// Some of the element's properties, row after row; both are empty if one of the properties is absent.
struct Attribute {
    properties: Vec<usize>,
    values: Vec<f32>,
}

impl Attribute {
    fn new(element: &Element, names: Names, budget: &Budget) -> Checked<Self> {
        let scalar = |names| element.find(names).filter(|&index| element.properties[index].length.is_none());
        let properties: Vec<_> = names.iter().copied().map(scalar).collect::<Option<_>>().unwrap_or_default();
        Ok(Self { values: budget.zeros(element.rows * properties.len() as u64)?, properties })
    }

    fn into_vectors<T: Pod>(self) -> Vec<T> {
        bytemuck::cast_vec(self.values)
    }

    /// Integers are sRGB, and floats linear.
    fn into_colors(self, element: &Element) -> Vec<Vec4> {
        let full = match self.properties.first().map(|&red| element.properties[red].scalar) {
            Some(Scalar::F32 | Scalar::F64) => None,
            Some(Scalar::U16) => Some(65_535.0),
            _ => Some(255.0),
        };
        let linear = |value: f32| full.map_or(value, |full| srgb_to_linear(value / full)).clamp(0.0, 1.0);
        self.into_vectors::<Vec3>().into_par_iter().map(|color| color.map(linear).extend(1.0)).collect()
    }
}

/// A mesh without triangles.
pub fn read(body: &mut Body, element: &Element, budget: &Budget) -> Checked<Mesh> {
    let new = |names| Attribute::new(element, names, budget);
    let mut attributes = [new(POSITION)?, new(NORMAL)?, new(UV)?, new(COLOR)?];
    ensure!(!attributes[0].properties.is_empty(), "it needs the properties x, y and z");
    if body.format != Format::Ascii && element.properties.iter().all(|property| property.length.is_none()) {
        read_blocks(body, element, &mut attributes)?;
    } else {
        body.each_row(element, |index, row| {
            for Attribute { properties, values } in &mut attributes {
                let vector = &mut values[index * properties.len()..];
                vector.iter_mut().zip(&*properties).for_each(|(value, &property)| *value = row[property][0] as f32);
            }
            Ok(())
        })?;
    }
    let [positions, normals, uvs, colors] = attributes;
    let uvs: Vec<Vec2> = uvs.into_vectors();
    Ok(Mesh {
        positions: positions.into_vectors(),
        normals: normals.into_vectors(),
        uv_sets: if uvs.is_empty() { Vec::new() } else { vec![uvs] },
        colors: colors.into_colors(element),
        ..Mesh::default()
    })
}

fn read_blocks(body: &mut Body, element: &Element, attributes: &mut [Attribute]) -> Checked {
    let (format, rows, stride) = (body.format, element.rows as usize, element.shortest_row(body.format));
    let mut outputs: Vec<Vec<_>> = (0..rows.div_ceil(BLOCK_ROWS)).map(|_| Vec::new()).collect();
    for Attribute { properties, values } in attributes.iter_mut().filter(|attribute| !attribute.values.is_empty()) {
        let parts = values.chunks_mut(BLOCK_ROWS * properties.len());
        outputs.iter_mut().zip(parts).for_each(|(output, part)| output.push((properties.as_slice(), part)));
    }
    let blocks = body.blocks(rows, stride).ok_or("the data is cut short")?;
    blocks.zip(outputs).try_for_each(|(block, output)| -> Checked {
        let block = block?;
        for (properties, part) in output {
            for (component, &property) in properties.iter().enumerate() {
                let offset: usize = element.properties[..property].iter().map(|before| before.scalar.size()).sum();
                let pairs = part.chunks_exact_mut(properties.len()).zip(block.chunks_exact(stride));
                let cells = pairs.map(|(vector, row)| (&mut vector[component], &row[offset..]));
                match (element.properties[property].scalar, format) {
                    // Spelled out, so that the usual case compiles to a copy.
                    (Scalar::F32, Format::LittleEndian) => {
                        cells.for_each(|(value, bytes)| *value = bytemuck::pod_read_unaligned(&bytes[..4]));
                    }
                    (scalar, _) => cells.for_each(|(value, bytes)| *value = scalar.decode(bytes, format) as f32),
                }
            }
        }
        Ok(())
    })?;
    body.skip(element.rows * stride as u64)
}
