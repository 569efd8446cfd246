//! Loop subdivision, with the weights that pbrt uses.

use std::collections::HashMap;

use glam::Vec3;

use super::attributes::smooth_normals;
use crate::Mesh;
use crate::error::Checked;
use crate::import::budget::Budget;

/// A generous estimate of the memory, final and temporary, behind each triangle.
const BYTES_PER_TRIANGLE: u64 = 96;

/// Splits each triangle into four, `levels` times, then moves the vertices onto the limit surface.
pub fn subdivide(mut mesh: Mesh, levels: u32, budget: &Budget) -> Checked<Mesh> {
    let triangles = 4_u64.saturating_pow(levels).saturating_mul(mesh.triangles.len().max(1) as u64);
    budget.spend::<u8>(triangles.saturating_mul(BYTES_PER_TRIANGLE))?;
    for _ in 0..levels {
        let (edges, sides) = find_edges(&mesh);
        let first_new = mesh.positions.len() as u32;
        let middles: Vec<_> = edges.iter().map(|edge| edge.middle(&mesh.positions)).collect();
        mesh.positions = relax(&mesh.positions, &edges, 1.0 / 8.0, neighbour_weight);
        mesh.positions.extend(middles);
        let split = |(&[a, b, c], sides): (&[u32; 3], [u32; 3])| {
            let [ab, bc, ca] = sides.map(|edge| first_new + edge);
            [[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]]
        };
        mesh.triangles = mesh.triangles.iter().zip(sides).flat_map(split).collect();
    }
    let limit_weight = |valence| 1.0 / (valence + 3.0 / (8.0 * neighbour_weight(valence)));
    mesh.positions = relax(&mesh.positions, &find_edges(&mesh).0, 1.0 / 5.0, limit_weight);
    mesh.normals = smooth_normals(&mesh.positions, mesh.triangles.iter().copied());
    Ok(mesh)
}

fn neighbour_weight(valence: f32) -> f32 {
    if valence == 3.0 { 3.0 / 16.0 } else { 3.0 / (8.0 * valence) }
}

struct Edge {
    ends: [u32; 2],
    /// The sum of the third corners of the faces that share it.
    opposite: Vec3,
    faces: u32,
}

impl Edge {
    fn is_boundary(&self) -> bool {
        self.faces != 2
    }

    fn middle(&self, positions: &[Vec3]) -> Vec3 {
        let ends = positions[self.ends[0] as usize] + positions[self.ends[1] as usize];
        if self.is_boundary() { ends / 2.0 } else { (3.0 * ends + self.opposite) / 8.0 }
    }
}

/// The edges, and which of them are each triangle's sides.
fn find_edges(mesh: &Mesh) -> (Vec<Edge>, Vec<[u32; 3]>) {
    let (mut edges, mut indices) = (Vec::new(), HashMap::new());
    let mut side = |[from, to, opposite]: [u32; 3]| {
        let ends = [from.min(to), from.max(to)];
        let index = *indices.entry(ends).or_insert_with(|| {
            edges.push(Edge { ends, opposite: Vec3::ZERO, faces: 0 });
            edges.len() as u32 - 1
        });
        let edge = &mut edges[index as usize];
        edge.opposite += mesh.positions[opposite as usize];
        edge.faces += 1;
        index
    };
    let sides = mesh.triangles.iter().map(|&[a, b, c]| [[a, b, c], [b, c, a], [c, a, b]].map(&mut side)).collect();
    (edges, sides)
}

/// Moves each vertex towards its neighbours. One on a boundary only heeds those along the boundary.
fn relax(positions: &[Vec3], edges: &[Edge], boundary_weight: f32, inner_weight: impl Fn(f32) -> f32) -> Vec<Vec3> {
    // For inner and boundary edges: the sum of the steps to the neighbours, with their number in `w`.
    let mut pulls = vec![[glam::Vec4::ZERO; 2]; positions.len()];
    for edge in edges {
        let [a, b] = edge.ends.map(|end| end as usize);
        for (from, to) in [(a, b), (b, a)] {
            pulls[from][usize::from(edge.is_boundary())] += (positions[to] - positions[from]).extend(1.0);
        }
    }
    let moved = |(&position, [inner, boundary]): (&Vec3, [glam::Vec4; 2])| match boundary.w {
        0.0 if inner.w > 0.0 => position + inner_weight(inner.w) * inner.truncate(),
        2.0 => position + boundary_weight * boundary.truncate(),
        _ => position,
    };
    positions.iter().zip(pulls).map(moved).collect()
}
