//! Linearly transformed cosines (Heitz, Dupuy, Hill and Neubelt 2016, "Real-Time Polygonal-Light Shading with
//! Linearly Transformed Cosines").

use bytemuck::{Pod, Zeroable};

use super::triangle::RelativeTriangle;
use crate::builtin::max;
use crate::math::{INV_PI, safe_sqrt, square, unit_circle};
use crate::vector::{Vec2, Vec3, vec3};

/// A lobe symmetric about the xz-plane: the clamped cosine, seen through a matrix `M`.
///
/// The fields are the entries of `M⁻¹` by row and column, scaled so that the middle one is 1. To integrate or sample
/// the lobe over a triangle, do so for the cosine over the transformed triangle.
///
/// ```
/// use lampion_kernel::polygon::{Ltc, ProjectedTriangle, RelativeTriangle};
/// use lampion_kernel::vector::vec3;
///
/// let narrow = Ltc { zz: 0.01, ..Ltc::COSINE };
/// let overhead = RelativeTriangle::through(vec3(-1.0, -1.0, 2.0), vec3(1.0, -1.0, 2.0), vec3(0.0, 1.0, 2.0));
/// let covered = ProjectedTriangle::prepare(narrow.transform_triangle(overhead)).area() / std::f32::consts::PI;
/// assert!(covered > 0.99);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
#[allow(missing_docs)]
pub struct Ltc {
    pub xx: f32,
    pub xz: f32,
    pub zx: f32,
    pub zz: f32,
}

impl Ltc {
    /// The clamped cosine itself.
    pub const COSINE: Self = Self { xx: 1.0, xz: 0.0, zx: 0.0, zz: 1.0 };

    /// `M⁻¹ v`: from the shading frame to where the lobe is a cosine.
    #[inline]
    pub fn transform(self, v: Vec3) -> Vec3 {
        vec3(self.xx.mul_add(v.x, self.xz * v.z), v.y, self.zx.mul_add(v.x, self.zz * v.z))
    }

    /// `M v`, the inverse of [`transform`](Self::transform).
    #[inline]
    pub fn transform_back(self, v: Vec3) -> Vec3 {
        let scale = 1.0 / self.determinant();
        vec3(self.zz.mul_add(v.x, -self.xz * v.z) * scale, v.y, self.xx.mul_add(v.z, -self.zx * v.x) * scale)
    }

    /// The triangle in the space where the lobe is a cosine. Its barycentrics name the same points.
    #[inline]
    pub fn transform_triangle(self, triangle: RelativeTriangle) -> RelativeTriangle {
        RelativeTriangle {
            corner: self.transform(triangle.corner),
            edge1: self.transform(triangle.edge1),
            edge2: self.transform(triangle.edge2),
        }
    }

    /// The determinant of `M⁻¹`.
    #[inline]
    pub fn determinant(self) -> f32 {
        self.xx.mul_add(self.zz, -self.xz * self.zx)
    }

    /// The lobe's density over solid angle at a unit direction (Eq. 1). It may reach below the horizon.
    #[inline]
    pub fn density(self, direction: Vec3) -> f32 {
        let transformed = self.transform(direction);
        max(transformed.z, 0.0) * self.determinant().abs() * INV_PI / square(transformed.dot(transformed))
    }

    /// A unit direction from the whole lobe (Algorithm 1).
    #[inline]
    pub fn sample(self, u: Vec2) -> Vec3 {
        let disk = unit_circle(u.x) * u.y.sqrt();
        self.transform_back(vec3(disk.x, disk.y, safe_sqrt(1.0 - u.y))).normalize()
    }
}
