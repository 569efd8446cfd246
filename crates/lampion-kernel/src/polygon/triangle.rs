//! A triangle as a receiver sees it.

use crate::builtin::max;
use crate::vector::{Vec2, Vec3, vec2};

/// A triangle relative to the receiver. Edge vectors keep the shape of one so small or far that its vertices would
/// round together.
///
/// Points on it are barycentric: `(b₁, b₂)` is `corner + b₁ edge1 + b₂ edge2`. Linear maps leave those unchanged.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RelativeTriangle {
    /// From the receiver to the first vertex.
    pub corner: Vec3,
    /// From the first vertex to the second.
    pub edge1: Vec3,
    /// From the first vertex to the third.
    pub edge2: Vec3,
}

impl RelativeTriangle {
    /// The triangle with these vertices.
    #[inline]
    pub fn through(a: Vec3, b: Vec3, c: Vec3) -> Self {
        Self { corner: a, edge1: b - a, edge2: c - a }
    }

    /// From the receiver to a point of the triangle.
    #[inline]
    pub fn point(self, barycentrics: Vec2) -> Vec3 {
        self.edge1.mul_add(barycentrics.x, self.edge2.mul_add(barycentrics.y, self.corner))
    }

    /// The mean of the vertices.
    #[inline]
    pub fn centroid(self) -> Vec3 {
        (self.edge1 + self.edge2).mul_add(1.0 / 3.0, self.corner)
    }

    /// The triple product of the vertices: twice the area times the distance of the plane. It is negative where they
    /// run counter-clockwise for the receiver, and zero where the triangle is seen edge-on.
    #[inline]
    pub fn triple_product(self) -> f32 {
        self.corner.dot(self.edge1.cross(self.edge2))
    }

    /// The height of the highest vertex above the horizon.
    #[inline]
    pub fn top(self) -> f32 {
        self.corner.z + max(max(self.edge1.z, self.edge2.z), 0.0)
    }

    /// Whether the longest edge is shorter than `ratio` times the distance of the centroid.
    #[inline]
    pub fn is_smaller_than(self, ratio: f32) -> bool {
        let edge3 = self.edge2 - self.edge1;
        let centroid = self.centroid();
        let longest = max(max(self.edge1.dot(self.edge1), self.edge2.dot(self.edge2)), edge3.dot(edge3));
        longest < ratio * ratio * centroid.dot(centroid)
    }

    /// Solid angle per unit of barycentric area, at a point of the triangle. Divide a density over barycentrics by
    /// it to get one over solid angle.
    #[inline]
    pub fn solid_angle_jacobian(self, barycentrics: Vec2) -> f32 {
        let point = self.point(barycentrics);
        let distance_squared = point.dot(point);
        self.triple_product().abs() / (distance_squared * distance_squared.sqrt())
    }

    /// Where the ray from the receiver along `direction` meets the triangle (Möller and Trumbore 1997, "Fast,
    /// Minimum Storage Ray-Triangle Intersection").
    #[inline]
    pub fn intersect(self, direction: Vec3) -> Option<Vec2> {
        let determinant = direction.dot(self.edge1.cross(self.edge2));
        let scaled = vec2(direction.dot(self.edge2.cross(self.corner)), direction.dot(self.corner.cross(self.edge1)));
        let barycentrics = scaled * (1.0 / determinant);
        let inside = barycentrics.x >= 0.0 && barycentrics.y >= 0.0 && barycentrics.x + barycentrics.y <= 1.0;
        if inside && determinant * self.triple_product() > 0.0 { Some(barycentrics) } else { None }
    }
}

/// A triangle as three vertices, the form in which it is clipped and cut into sectors.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct VertexTriple {
    pub a: Vec3,
    pub b: Vec3,
    pub c: Vec3,
}

impl VertexTriple {
    /// The vertices of `triangle`, in order.
    #[inline]
    pub fn of(triangle: RelativeTriangle) -> Self {
        Self { a: triangle.corner, b: triangle.corner + triangle.edge1, c: triangle.corner + triangle.edge2 }
    }

    /// The same triangle wound the other way, still starting from `a`.
    #[inline]
    pub fn reversed(self) -> Self {
        Self { a: self.a, b: self.c, c: self.b }
    }

    /// The same triangle, starting from the vertex whose flag differs from the other two, if one does.
    #[inline]
    pub fn odd_one_first(self, flag_a: bool, flag_b: bool, flag_c: bool) -> Self {
        if flag_b == flag_c {
            self
        } else if flag_a == flag_c {
            Self { a: self.b, b: self.c, c: self.a }
        } else {
            Self { a: self.c, b: self.a, c: self.b }
        }
    }
}

/// The normal of the plane through the receiver and an edge. Crossing with the edge vector keeps it perpendicular to
/// both ends, however short the edge.
#[inline]
pub(super) fn edge_plane_normal(start: Vec3, end: Vec3) -> Vec3 {
    start.cross(end - start)
}
