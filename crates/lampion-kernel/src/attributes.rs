//! Vertex attributes at a point of a triangle.

use crate::geometry::{Attribute, Corners, HAS_COLORS, HAS_NORMALS, HAS_TANGENTS, UV_COUNT_SHIFT};
use crate::scene::{NONE, Scene};
use crate::vector::{Vec2, Vec3, vec2};

/// A point of a triangle, for reading its attributes.
#[derive(Clone, Copy, Debug)]
pub struct Interpolator {
    corners: Corners,
    barycentric: Vec2,
}

impl Interpolator {
    /// The point on `triangle`, whose quad has its corners at `first_corners`.
    #[inline]
    pub fn new(scene: &Scene, first_corners: u32, triangle: u32, barycentric: Vec2) -> Self {
        let mut corners = Corners { first: [0, 0, 0], layout: 0 };
        if first_corners != NONE {
            corners = scene.corners.at(first_corners + (triangle & 1));
        }
        Self { corners, barycentric }
    }

    /// Whether the mesh has the attribute with this `HAS_*` bit.
    #[inline]
    pub fn has(self, attribute: u32) -> bool {
        self.corners.layout & attribute != 0
    }

    /// The interpolated attribute with this `HAS_*` bit, which the mesh must have.
    pub fn attribute(self, scene: &Scene, attribute: u32) -> Attribute {
        let slot = (self.corners.layout & (attribute - 1)).count_ones();
        let a = scene.attributes.at(self.corners.first[0] + slot);
        let b = scene.attributes.at(self.corners.first[1] + slot);
        let c = scene.attributes.at(self.corners.first[2] + slot);
        let weights = self.barycentric;
        Attribute {
            xyz: (b.xyz - a.xyz).mul_add(weights.x, (c.xyz - a.xyz).mul_add(weights.y, a.xyz)),
            w: (b.w - a.w).mul_add(weights.x, (c.w - a.w).mul_add(weights.y, a.w)),
        }
    }

    /// The vertex colour and alpha, or white.
    #[inline]
    pub fn color(self, scene: &Scene) -> Attribute {
        if self.has(HAS_COLORS) { self.attribute(scene, HAS_COLORS) } else { Attribute { xyz: Vec3::ONE, w: 1.0 } }
    }

    /// The texture coordinates of the three corners, which are zero if the mesh lacks the set.
    pub fn corner_uvs(self, scene: &Scene, set: u32) -> [Vec2; 3] {
        let mut uvs = [vec2(0.0, 0.0); 3];
        if set < self.corners.layout >> UV_COUNT_SHIFT {
            let slot = (self.corners.layout & (HAS_NORMALS | HAS_TANGENTS | HAS_COLORS)).count_ones() + (set >> 1_u32);
            for corner in 0..3_usize {
                let pair = scene.attributes.at(self.corners.first[corner] + slot);
                uvs[corner] = if set & 1 == 0 { vec2(pair.xyz.x, pair.xyz.y) } else { vec2(pair.xyz.z, pair.w) };
            }
        }
        uvs
    }

    /// The interpolated texture coordinates.
    #[inline]
    pub fn uv(self, scene: &Scene, set: u32) -> Vec2 {
        let uvs = self.corner_uvs(scene, set);
        (uvs[1] - uvs[0]).mul_add(self.barycentric.x, (uvs[2] - uvs[0]).mul_add(self.barycentric.y, uvs[0]))
    }
}
