//! Gathering an OBJ file's faces, whose corners index three lists, into meshes whose vertices have one index.

use std::collections::HashMap;

use glam::Vec3;
use rayon::prelude::*;

use super::statements::{Corner, Pool};
use crate::Mesh;
use crate::error::Checked;
use crate::import::assembly::spectra::srgb_to_linear;
use crate::import::geometry::attributes::smooth_normals;
use crate::import::geometry::polygons::Triangulator;

const ABSENT: u32 = u32::MAX;
/// Marks a smoothing group that stands in for a normal's index.
const GROUP: u32 = 1 << 31;
/// How many of a position's vertices are tried for reuse. The tip of a cone may have thousands.
const MOST_TRIES: usize = 16;

/// The faces that become one mesh.
#[derive(Default)]
struct Part {
    vertices: Vec<Vertex>,
    triangles: Vec<[u32; 3]>,
}

#[derive(Clone, Copy)]
struct Vertex {
    /// Of its position, texture coordinate and normal.
    indices: [u32; 3],
    /// The part's previous vertex at the same position.
    previous: u32,
}

/// All geometry so far.
#[derive(Default)]
pub struct Parts {
    pub pool: Pool,
    /// Which part new faces join.
    pub current: usize,
    /// 0 for flat faces.
    pub smoothing_group: u32,
    parts: Vec<Part>,
    /// For each position, its latest vertex in the first part that used it, and that part.
    latest: Vec<(u32, u32)>,
    /// The same by position and part, for the further parts.
    latest_elsewhere: HashMap<(u32, u32), u32>,
    triangulator: Triangulator,
    face: Vec<u32>,
}

impl Parts {
    /// `counts` are the [`Pool::counts`] at the face's line.
    #[inline]
    pub fn add_face(&mut self, corners: &[Corner], counts: [u32; 3]) -> Checked {
        if self.parts.len() <= self.current {
            self.parts.resize_with(self.current + 1, Part::default);
        }
        self.latest.resize(self.pool.positions.len(), (ABSENT, ABSENT));
        self.face.clear();
        for &[position, uv, normal] in corners {
            let normal = match (normal, self.smoothing_group) {
                (0, group @ 1..) => GROUP | (group % (GROUP - 1)),
                _ => resolve(normal, counts[2], "normal")?,
            };
            let indices =
                [resolve(position, counts[0], "vertex")?, resolve(uv, counts[1], "texture coordinate")?, normal];
            let vertex = self.vertex(indices);
            self.face.push(vertex);
        }
        let Part { vertices, triangles } = &mut self.parts[self.current];
        let points = self.face.iter().map(|&vertex| self.pool.positions[vertices[vertex as usize].indices[0] as usize]);
        self.triangulator.triangulate(points, |triangle| triangles.push(triangle.map(|place| self.face[place])))
    }

    #[inline]
    fn vertex(&mut self, indices: [u32; 3]) -> u32 {
        let (part, vertices) = (self.current as u32, &mut self.parts[self.current].vertices);
        let latest = match &mut self.latest[indices[0] as usize] {
            (latest, owner) if *owner == part || *owner == ABSENT => {
                *owner = part;
                latest
            }
            _ => self.latest_elsewhere.entry((indices[0], part)).or_insert(ABSENT),
        };
        let known = at_same_position(vertices, *latest).find(|(_, vertex)| vertex.indices == indices);
        known.map(|(index, _)| index).unwrap_or_else(|| {
            vertices.push(Vertex { indices, previous: *latest });
            *latest = vertices.len() as u32 - 1;
            *latest
        })
    }

    /// One mesh for each part up to the last that has a face.
    pub fn into_meshes(self) -> Vec<Mesh> {
        let Self { parts, mut pool, .. } = self;
        let full = if pool.colors.iter().any(|color| color.max_element() > 2.0) { 255.0 } else { 1.0 };
        let linear = |channel: f32| srgb_to_linear(channel / full).clamp(0.0, 1.0);
        pool.colors.par_iter_mut().for_each(|color| *color = color.map(linear));
        parts.into_par_iter().map(|part| part.into_mesh(&pool)).collect()
    }
}

/// A vertex and those before it at its position.
#[inline]
fn at_same_position(vertices: &[Vertex], latest: u32) -> impl Iterator<Item = (u32, &Vertex)> {
    let with_index = |index: u32| Some((index, vertices.get(index as usize)?));
    std::iter::successors(with_index(latest), move |(_, vertex)| with_index(vertex.previous)).take(MOST_TRIES)
}

#[inline]
fn resolve(written: i32, count: u32, what: &str) -> Checked<u32> {
    let index = if written < 0 { count.wrapping_add_signed(written) } else { (written as u32).wrapping_sub(1) };
    if index < count || written == 0 {
        return Ok(index);
    }
    Err(format!("{what} {written} does not exist (there are {count} so far)"))
}

impl Part {
    fn into_mesh(self, pool: &Pool) -> Mesh {
        let uvs = self.gather(1, &pool.uvs, Default::default());
        let mut mesh = Mesh {
            positions: self.gather(0, &pool.positions, Vec3::ZERO),
            normals: self.gather(2, &pool.normals, Vec3::ZERO),
            uv_sets: if uvs.is_empty() { Vec::new() } else { vec![uvs] },
            colors: self.gather(0, &pool.colors, Vec3::ONE).into_iter().map(|color| color.extend(1.0)).collect(),
            ..Mesh::default()
        };
        self.smooth_groups(&mut mesh);
        Mesh { triangles: self.triangles, ..mesh }
    }

    /// Each vertex's value, or nothing if no vertex has one.
    fn gather<T: Copy + Send + Sync>(&self, list: usize, values: &[T], absent: T) -> Vec<T> {
        let value = |vertex: &Vertex| values.get(vertex.indices[list] as usize).copied();
        if !self.vertices.iter().any(|vertex| value(vertex).is_some()) {
            return Vec::new();
        }
        self.vertices.par_iter().with_min_len(1 << 14).map(|vertex| value(vertex).unwrap_or(absent)).collect()
    }

    /// Computes the normals of the vertices in smoothing groups, across seams in the texture coordinates.
    fn smooth_groups(&self, mesh: &mut Mesh) {
        let group = |vertex: &Vertex| Some(vertex.indices[2]).filter(|normal| (GROUP..ABSENT).contains(normal));
        if !self.vertices.iter().any(|vertex| group(vertex).is_some()) {
            return;
        }
        let first_alike = |(index, vertex): (u32, &Vertex)| {
            let alike = at_same_position(&self.vertices, index).filter(|(_, other)| group(other) == group(vertex));
            alike.last().map_or(index, |(first, _)| first)
        };
        let welded: Vec<_> = (0..).zip(&self.vertices).map(first_alike).collect();
        let triangles = self.triangles.iter().map(|triangle| triangle.map(|corner| welded[corner as usize]));
        let smooth = smooth_normals(&mesh.positions, triangles);
        mesh.normals.resize(smooth.len(), Vec3::ZERO);
        for ((normal, vertex), &first) in mesh.normals.iter_mut().zip(&self.vertices).zip(&welded) {
            if group(vertex).is_some() {
                *normal = smooth[first as usize];
            }
        }
    }
}
