//! A PLY file's faces and triangle strips.

use glam::Vec2;
use rayon::prelude::*;

use super::body::{BLOCK_ROWS, Body};
use super::header::{Element, Format, Property, Scalar};
use crate::Mesh;
use crate::error::{Checked, ensure};
use crate::import::budget::Budget;
use crate::import::geometry::attributes::{check_corners, set_corner_uvs};
use crate::import::geometry::polygons::Triangulator;

fn corner_property(element: &Element) -> Checked<usize> {
    element.find(&["vertex_indices", "vertex_index"]).ok_or_else(|| "it needs the property vertex_indices".into())
}

fn check_indices(indices: &[f64], vertex_count: usize) -> Checked {
    match indices.iter().find(|index| !(0.0..vertex_count as f64).contains(index)) {
        Some(index) => Err(format!("index {index} is beyond its {vertex_count} vertices")),
        None => Ok(()),
    }
}

pub fn read_polygons(body: &mut Body, element: &Element, mesh: &mut Mesh, budget: &Budget) -> Checked {
    let (corners, texcoord) = (corner_property(element)?, element.find(&["texcoord"]));
    ensure!(mesh.triangles.is_empty(), "the file has faces already");
    if let Some(triangles) = read_plain_triangles(body, element, mesh.positions.len(), budget)? {
        mesh.triangles = triangles;
        return Ok(());
    }
    let (mut triangulator, mut uvs) = (Triangulator::default(), Vec::new());
    body.each_row(element, |_, row| {
        let corners = &row[corners];
        check_indices(corners, mesh.positions.len())?;
        budget.spend::<[u32; 3]>(corners.len().saturating_sub(2) as u64)?;
        triangulator.triangulate(corners.iter().map(|&corner| mesh.positions[corner as usize]), |triangle| {
            mesh.triangles.push(triangle.map(|place| corners[place] as u32));
            if let Some(texcoord) = texcoord {
                let uv =
                    |place: usize| row[texcoord].as_chunks().0.get(place).map(|&[u, v]| Vec2::new(u as f32, v as f32));
                uvs.extend(triangle.map(|place| uv(place).unwrap_or_default()));
            }
        })
    })?;
    if texcoord.is_some() {
        set_corner_uvs(mesh, uvs);
    }
    Ok(())
}

/// Reads the layout that most files have, or returns `None` and reads nothing.
fn read_plain_triangles(
    body: &mut Body,
    element: &Element,
    vertex_count: usize,
    budget: &Budget,
) -> Checked<Option<Vec<[u32; 3]>>> {
    const STRIDE: usize = 13;
    let [Property { length: Some(Scalar::U8), scalar: Scalar::I32 | Scalar::U32, .. }] = element.properties[..] else {
        return Ok(None);
    };
    let blocks = body.blocks(element.rows as usize, STRIDE).filter(|_| body.format == Format::LittleEndian);
    let Some(blocks) = blocks else { return Ok(None) };
    let mut triangles: Vec<[u32; 3]> = budget.zeros(element.rows)?;
    // Whatever is amiss, reading row by row will handle it or say what it is.
    let is_plain = blocks.zip(triangles.par_chunks_mut(BLOCK_ROWS)).all(|(block, triangles)| {
        let Ok(block) = block else { return false };
        let rows = block.as_chunks::<STRIDE>().0;
        triangles.iter_mut().zip(rows).for_each(|(triangle, row)| *triangle = bytemuck::pod_read_unaligned(&row[1..]));
        rows.iter().all(|row| row[0] == 3) && check_corners(triangles.as_flattened(), vertex_count).is_ok()
    });
    if is_plain {
        body.skip(element.rows * STRIDE as u64)?;
    }
    Ok(is_plain.then_some(triangles))
}

/// The index −1 starts a new strip.
pub fn read_strips(body: &mut Body, element: &Element, mesh: &mut Mesh, budget: &Budget) -> Checked {
    let corners = corner_property(element)?;
    body.each_row(element, |_, row| {
        budget.spend::<[u32; 3]>(row[corners].len() as u64)?;
        for strip in row[corners].split(|&corner| corner == -1.0) {
            check_indices(strip, mesh.positions.len())?;
            for (place, &[a, b, c]) in strip.array_windows().enumerate() {
                mesh.triangles.push(if place % 2 == 0 { [a, b, c] } else { [a, c, b] }.map(|corner| corner as u32));
            }
        }
        Ok(())
    })
}
