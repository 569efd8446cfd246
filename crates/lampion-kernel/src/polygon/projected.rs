//! A triangle's projected solid angle, and sampling in proportion to it.

use super::horizon::{ClippedTriangle, HorizonPiece};
use super::sector::sample_sectors;
use super::triangle::{RelativeTriangle, VertexTriple, edge_plane_normal};
use crate::arctangent::arctangent;
use crate::builtin::{max, min};
use crate::math::{BELOW_ONE, TINY, square};
use crate::vector::{Vec2, Vec3, vec2};
use crate::warp::uniform_triangle;

/// Triangles under this angular size, in radians, are sampled by area.
const SMALLEST_PROJECTED_SIZE: f32 = 1.0 / 32.0;
/// So are those whose projected solid angle is under this multiple of their angular perimeter. The exact formulas
/// subtract areas as large as the perimeter, so this bounds what rounding takes from them.
const THINNEST_PROJECTION: f32 = 1.0 / 4096.0;

/// A triangle prepared for sampling in proportion to `cos θ` (Peters 2021, §3).
///
/// One that is too small or thin for that in `f32` is sampled uniformly by area instead, which may yield points below
/// the horizon. [`density`](Self::density) is exact either way.
///
/// ```
/// use lampion_kernel::polygon::{ProjectedTriangle, RelativeTriangle};
/// use lampion_kernel::vector::{vec2, vec3};
///
/// let octant = RelativeTriangle::through(vec3(1.0, 0.0, 0.0), vec3(0.0, 1.0, 0.0), vec3(0.0, 0.0, 1.0));
/// let projected = ProjectedTriangle::prepare(octant);
/// assert!((projected.area() - std::f32::consts::FRAC_PI_4).abs() < 1e-6);
///
/// let barycentrics = projected.sample(vec2(0.3, 0.6)).unwrap();
/// let direction = octant.point(barycentrics).normalize();
/// let per_solid_angle = projected.density(barycentrics) / octant.solid_angle_jacobian(barycentrics);
/// assert!((per_solid_angle - direction.z / projected.area()).abs() < 1e-5);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ProjectedTriangle {
    triangle: RelativeTriangle,
    triple_product: f32,
    area: f32,
    /// The part of `area` in the second piece of the clipped triangle.
    second_area: f32,
    by_area: bool,
}

impl ProjectedTriangle {
    /// Nothing to sample: its area and density are zero.
    pub const EMPTY: Self = Self {
        triangle: RelativeTriangle { corner: Vec3::ZERO, edge1: Vec3::ZERO, edge2: Vec3::ZERO },
        triple_product: 0.0,
        area: 0.0,
        second_area: 0.0,
        by_area: true,
    };

    /// Clips `triangle` to the horizon, integrates it, and decides how to sample it.
    #[inline]
    pub fn prepare(triangle: RelativeTriangle) -> Self {
        let triple_product = triangle.triple_product();
        let mut prepared = Self { triangle, triple_product, ..Self::EMPTY };
        if triangle.top() > 0.0 && triple_product != 0.0 {
            let is_small = triangle.is_smaller_than(SMALLEST_PROJECTED_SIZE);
            let clipped = ClippedTriangle::of(VertexTriple::of(triangle));
            let mut total = PieceIntegral::of(clipped.first, triple_product, is_small);
            if clipped.second.share > 0.0 {
                let second = PieceIntegral::of(clipped.second, triple_product, is_small);
                prepared.second_area = second.area;
                total = PieceIntegral { area: total.area + second.area, perimeter: total.perimeter + second.perimeter };
            }
            prepared.area = total.area;
            prepared.by_area = is_small || total.area < THINNEST_PROJECTION * total.perimeter;
        }
        prepared
    }

    /// The triangle that was prepared.
    #[inline]
    pub fn triangle(&self) -> RelativeTriangle {
        self.triangle
    }

    /// The projected solid angle `∫ max(cos θ, 0) dω`, which is π times the form factor. It is positive whenever part
    /// of the triangle is above the horizon and it is not seen edge-on.
    #[inline]
    pub fn area(&self) -> f32 {
        self.area
    }

    /// Whether samples are uniform by area rather than by projected solid angle.
    #[inline]
    pub fn is_sampled_by_area(&self) -> bool {
        self.by_area
    }

    /// The barycentrics of a sample, from a point of the unit square. `None` if the area is zero, or in the rare
    /// case that rounding puts the sample outside the triangle.
    #[inline]
    pub fn sample(&self, u: Vec2) -> Option<Vec2> {
        if self.area <= 0.0 {
            return None;
        }
        if self.by_area {
            return Some(uniform_triangle(u));
        }
        let clipped = ClippedTriangle::of(VertexTriple::of(self.triangle));
        let mut piece = clipped.first.vertices;
        let mut fraction = u.x;
        if self.second_area > 0.0 {
            let beyond_second = u.x.mul_add(self.area, -self.second_area);
            let in_second = beyond_second < 0.0;
            piece = if in_second { clipped.second.vertices } else { piece };
            let piece_area = if in_second { self.second_area } else { self.area - self.second_area };
            fraction = min(beyond_second.abs() / piece_area, BELOW_ONE);
        }
        let oriented = if self.triple_product > 0.0 { piece } else { piece.reversed() };
        self.triangle.intersect(sample_sectors(oriented, vec2(fraction, u.y)))
    }

    /// The density of [`sample`](Self::sample) at a point of the triangle, per unit of barycentric area. Linear maps
    /// preserve that measure, so it holds for the triangle before an [`Ltc`](super::Ltc) transformed it too.
    #[inline]
    pub fn density(&self, barycentrics: Vec2) -> f32 {
        if self.by_area {
            return if self.area > 0.0 { 2.0 } else { 0.0 };
        }
        let point = self.triangle.point(barycentrics);
        max(point.z, 0.0) * self.triple_product.abs() / (square(point.dot(point)) * self.area)
    }
}

/// A projected solid angle, and the angular length of its boundary where that was needed to find it.
#[derive(Clone, Copy)]
struct PieceIntegral {
    area: f32,
    perimeter: f32,
}

impl PieceIntegral {
    /// Integrates one piece of a triangle that has the given triple product.
    #[inline]
    fn of(piece: HorizonPiece, triple_product: f32, is_small: bool) -> Self {
        let v = piece.vertices;
        let centroid = (v.a + v.b + v.c) * (1.0 / 3.0);
        // Over the piece's area the integrand is linear but for the fourth power of the distance. Taking that at the
        // centroid suits a small piece. Taking it at the farthest vertex gives a lower bound that cannot cancel.
        let farthest = max(max(v.a.dot(v.a), v.b.dot(v.b)), v.c.dot(v.c));
        let distance_squared = if is_small { centroid.dot(centroid) } else { farthest };
        let estimate = max(0.5 * triple_product.abs() * piece.share * centroid.z / square(distance_squared), TINY);
        if is_small {
            return Self { area: estimate, perimeter: 0.0 };
        }
        let ab = Self::under_edge(v.a, v.b);
        let bc = Self::under_edge(v.b, v.c);
        let ca = Self::under_edge(v.c, v.a);
        let signed_area = ab.area + bc.area + ca.area;
        let area = if triple_product > 0.0 { signed_area } else { -signed_area };
        Self { area: max(area, estimate), perimeter: ab.perimeter + bc.perimeter + ca.perimeter }
    }

    /// One edge's signed term of Lambert's formula (Lambert 1760, "Photometria").
    #[inline]
    fn under_edge(start: Vec3, end: Vec3) -> Self {
        let normal = edge_plane_normal(start, end);
        let length = max(normal.dot(normal), TINY).sqrt();
        let angle = arctangent(length, start.dot(end));
        Self { area: 0.5 * angle * normal.z / length, perimeter: angle }
    }
}
