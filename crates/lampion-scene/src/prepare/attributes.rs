//! Packs vertex attributes as [`Corners`] describes.

use glam::{Mat3A, Vec2, Vec4};
use lampion_kernel::geometry::{Attribute, Corners, HAS_COLORS, HAS_NORMALS, HAS_TANGENTS, UV_COUNT_SHIFT};
use rayon::prelude::*;

use crate::Mesh;

/// Where the attributes of a mesh's vertices lie.
#[derive(Clone, Copy)]
pub(super) struct VertexLayout {
    first: u32,
    stride: u32,
    layout: u32,
}

impl VertexLayout {
    /// That of `mesh` from the attribute `first` on, if it has any.
    pub fn new(mesh: &Mesh, first: u32) -> Option<Self> {
        let present =
            [(HAS_NORMALS, mesh.normals.len()), (HAS_TANGENTS, mesh.tangents.len()), (HAS_COLORS, mesh.colors.len())];
        let bits: u32 = present.into_iter().filter_map(|(bit, count)| (count > 0).then_some(bit)).sum();
        let stride = bits.count_ones() + mesh.uv_sets.len().div_ceil(2) as u32;
        (stride > 0).then_some(Self { first, stride, layout: bits | (mesh.uv_sets.len() as u32) << UV_COUNT_SHIFT })
    }

    /// The attributes that `mesh` takes.
    pub fn size(self, mesh: &Mesh) -> usize {
        mesh.positions.len() * self.stride as usize
    }

    pub fn corners(self, vertices: [u32; 3]) -> Corners {
        Corners { first: vertices.map(|vertex| self.first + vertex * self.stride), layout: self.layout }
    }

    /// Fills the mesh's own `attributes`, with its directions transformed by `linear`.
    pub fn write(self, mesh: &Mesh, linear: Mat3A, attributes: &mut [Attribute]) {
        let handedness = linear.determinant().signum();
        let [x, y, z] = [linear.x_axis, linear.y_axis, linear.z_axis];
        let normal_map = Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y)) * handedness;
        let vertices = attributes.par_chunks_exact_mut(self.stride as usize).enumerate().with_min_len(1 << 14);
        vertices.for_each(|(vertex, slots)| {
            let normal = mesh.normals.get(vertex).map(|&normal| (normal_map * normal).normalize_or_zero().extend(0.0));
            let tangent = (mesh.tangents.get(vertex))
                .map(|tangent| (linear * tangent.truncate()).normalize_or_zero().extend(tangent.w * handedness));
            let uv = |set: Option<&Vec<Vec2>>| set.and_then(|uvs| uvs.get(vertex)).copied().unwrap_or_default();
            let uv_pairs = mesh.uv_sets.chunks(2).map(|sets| Vec4::from((uv(sets.first()), uv(sets.get(1)))));
            let values = normal.into_iter().chain(tangent).chain(mesh.colors.get(vertex).copied()).chain(uv_pairs);
            values.enumerate().for_each(|(slot, value)| slots[slot] = bytemuck::cast(value));
        });
    }
}
