//! The triangles of a mesh, and which of them pair into quads.

use glam::{Vec3, Vec3A};
use lampion_kernel::geometry::Triangle;

use super::to_kernel;

/// A triangle of a mesh, with its corners placed.
#[derive(Clone, Copy)]
pub(super) struct Face {
    pub vertices: [u32; 3],
    pub points: [Vec3; 3],
}

impl Face {
    /// Whether the kernel can find its normal.
    pub fn has_area(&self) -> bool {
        const LEAST_SQUARED_AREA: f32 = 1.0e-35;
        let [a, b, c] = self.points;
        let (first, second) = (Vec3A::from(b - a), Vec3A::from(c - a));
        let rough = first.cross(second).length_squared();
        // Only slivers need the kernel's own cross product, which is slow without fused instructions.
        if rough > 1.0e-10 * first.length_squared() * second.length_squared() {
            return rough >= LEAST_SQUARED_AREA;
        }
        let normal = Triangle { a: to_kernel(a), b: to_kernel(b), c: to_kernel(c) }.area_normal();
        normal.dot(normal) >= LEAST_SQUARED_AREA
    }

    /// A hash of its corners that does not depend on which comes first, nor for `two_sided` on their direction.
    pub fn fingerprint(&self, two_sided: bool) -> u64 {
        let stir = |x: u64| (x ^ x >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let hash = |point: Vec3| {
            stir((point + 0.0).to_array().into_iter().fold(1, |sum, x| stir(sum ^ u64::from(x.to_bits()))))
        };
        let [a, b, c] = self.points.map(hash);
        let ascending = [a < b, b < c, c < a].into_iter().filter(|&step| step).count() == 2;
        a.wrapping_add(b).wrapping_add(c) ^ u64::from(ascending && !two_sided)
    }

    fn starting_at(self, corner: usize) -> Self {
        let order = [[0, 1, 2], [1, 2, 0], [2, 0, 1], [0, 1, 2]][corner];
        Self { vertices: order.map(|index| self.vertices[index]), points: order.map(|index| self.points[index]) }
    }

    /// The face starting opposite its shortest edge, so that a sliver can be cut along its length.
    pub fn apex_first(self) -> Self {
        let [a, b, c] = self.points;
        self.starting_at(Vec3::new(b.distance_squared(c), c.distance_squared(a), a.distance_squared(b)).min_position())
    }

    /// The two faces as `abc` and `acd`, if they share an edge and one box suits both.
    pub fn pair_with(self, other: Self) -> Option<(Self, Self)> {
        let (first, second) = (0..3).find_map(|corner| {
            let start = other.points.iter().position(|&point| point == self.points[corner])?;
            let (first, second) = (self.starting_at(corner), other.starting_at(start));
            (first.points[2] == second.points[1]).then_some((first, second))
        })?;
        let [a, b, c] = first.points.map(Vec3A::from);
        let d = Vec3A::from(second.points[2]);
        let half_area = |p: Vec3A, q: Vec3A| super::bvh::half_area(a.max(c).max(p).max(q) - a.min(c).min(p).min(q));
        (half_area(b, d) <= 1.25 * (half_area(b, b) + half_area(d, d))).then_some((first, second))
    }
}
