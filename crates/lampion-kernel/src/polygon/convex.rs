//! Convex polygons, sampled as fans of triangles.

use super::horizon::HorizonCrossing;
use super::ltc::Ltc;
use super::projected::ProjectedTriangle;
use super::triangle::RelativeTriangle;
use crate::builtin::min;
use crate::math::{BELOW_ONE, INV_PI};
use crate::vector::{Vec2, Vec3, vec2};

/// The most vertices that a polygon may have before it is clipped, which can add one.
pub const MAX_POLYGON_VERTICES: usize = 7;
const CLIPPED_POLYGON_CAPACITY: usize = MAX_POLYGON_VERTICES + 1;
const POLYGON_FAN_CAPACITY: usize = CLIPPED_POLYGON_CAPACITY - 2;

/// A planar, convex polygon relative to the receiver.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ConvexPolygon {
    vertices: [Vec3; CLIPPED_POLYGON_CAPACITY],
    count: usize,
}

impl ConvexPolygon {
    /// The polygon with no vertices.
    pub const EMPTY: Self = Self { vertices: [Vec3::ZERO; CLIPPED_POLYGON_CAPACITY], count: 0 };

    /// This polygon with one more vertex, or `None` beyond [`MAX_POLYGON_VERTICES`].
    pub fn with_vertex(self, vertex: Vec3) -> Option<Self> {
        if self.count >= MAX_POLYGON_VERTICES {
            return None;
        }
        let mut longer = self;
        longer.append(vertex);
        Some(longer)
    }

    /// How many vertices it has.
    pub fn vertex_count(&self) -> usize {
        self.count
    }

    /// The vertex at `index`, which is below [`vertex_count`](Self::vertex_count).
    pub fn vertex(&self, index: usize) -> Vec3 {
        self.vertices[index]
    }

    /// The part with `z ≥ 0`, wound the same way (Sutherland and Hodgman 1974, "Reentrant Polygon Clipping").
    pub fn clip_to_horizon(&self) -> Self {
        let mut clipped = Self::EMPTY;
        for i in 0..self.count {
            let start = self.vertices[i];
            let end = self.vertices[if i + 1 < self.count { i + 1 } else { 0 }];
            if start.z >= 0.0 {
                clipped.append(start);
            }
            if (start.z > 0.0 && end.z < 0.0) || (start.z < 0.0 && end.z > 0.0) {
                clipped.append(HorizonCrossing::between(start, end).point);
            }
        }
        if clipped.count >= 3 { clipped } else { Self::EMPTY }
    }

    /// The polygon in the space where `lobe` is a cosine.
    pub fn transformed(&self, lobe: Ltc) -> Self {
        let mut transformed = Self::EMPTY;
        for i in 0..self.count {
            transformed.append(lobe.transform(self.vertices[i]));
        }
        transformed
    }

    /// Only a polygon that rounding has made concave can run out of room.
    fn append(&mut self, vertex: Vec3) {
        if self.count < CLIPPED_POLYGON_CAPACITY {
            self.vertices[self.count] = vertex;
            self.count += 1;
        }
    }
}

/// A direction towards a polygon.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PolygonSample {
    /// A unit vector in the shading frame.
    pub direction: Vec3,
    /// Its density over solid angle.
    pub density: f32,
}

/// A polygon prepared for sampling in proportion to `cos θ`. See [`ProjectedTriangle`] for small and thin ones.
///
/// ```
/// use lampion_kernel::polygon::{ConvexPolygon, ProjectedPolygon};
/// use lampion_kernel::vector::{vec2, vec3};
///
/// let corners = [vec3(1.0, -1.0, -1.0), vec3(1.0, 1.0, -1.0), vec3(1.0, 1.0, 1.0), vec3(1.0, -1.0, 1.0)];
/// let window = corners.into_iter().try_fold(ConvexPolygon::EMPTY, ConvexPolygon::with_vertex).unwrap();
/// let projected = ProjectedPolygon::prepare(&window);
/// let sample = projected.sample(vec2(0.3, 0.6)).unwrap();
/// assert!((sample.density - sample.direction.z / projected.area()).abs() < 1e-5);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ProjectedPolygon {
    fan: [ProjectedTriangle; POLYGON_FAN_CAPACITY],
    area: f32,
}

impl ProjectedPolygon {
    /// Clips `polygon` to the horizon and prepares its triangles.
    pub fn prepare(polygon: &ConvexPolygon) -> Self {
        let clipped = polygon.clip_to_horizon();
        let mut prepared = Self { fan: [ProjectedTriangle::EMPTY; POLYGON_FAN_CAPACITY], area: 0.0 };
        for i in 0..POLYGON_FAN_CAPACITY {
            if i + 2 < clipped.count {
                let triangle =
                    RelativeTriangle::through(clipped.vertex(0), clipped.vertex(i + 1), clipped.vertex(i + 2));
                prepared.fan[i] = ProjectedTriangle::prepare(triangle);
                prepared.area += prepared.fan[i].area();
            }
        }
        prepared
    }

    /// The projected solid angle.
    pub fn area(&self) -> f32 {
        self.area
    }

    /// A sample from a point of the unit square, or `None` as for [`ProjectedTriangle::sample`].
    pub fn sample(&self, u: Vec2) -> Option<PolygonSample> {
        let mut chosen = ProjectedTriangle::EMPTY;
        let mut fraction = 0.0_f32;
        let mut remaining = u.x * self.area;
        for i in 0..POLYGON_FAN_CAPACITY {
            let area = self.fan[i].area();
            if remaining >= 0.0 && area > 0.0 {
                chosen = self.fan[i];
                fraction = min(remaining / area, BELOW_ONE);
            }
            remaining -= area;
        }
        let barycentrics = chosen.sample(vec2(fraction, u.y))?;
        let direction = chosen.triangle().point(barycentrics).normalize();
        Some(PolygonSample { direction, density: self.density_on(&chosen, barycentrics) })
    }

    /// The density of [`sample`](Self::sample) over solid angle.
    pub fn density(&self, direction: Vec3) -> f32 {
        for i in 0..POLYGON_FAN_CAPACITY {
            if let Some(barycentrics) = self.fan[i].triangle().intersect(direction) {
                return self.density_on(&self.fan[i], barycentrics);
            }
        }
        0.0
    }

    fn density_on(&self, part: &ProjectedTriangle, barycentrics: Vec2) -> f32 {
        part.area() / self.area * part.density(barycentrics) / part.triangle().solid_angle_jacobian(barycentrics)
    }
}

/// A polygon prepared for sampling in proportion to an [`Ltc`] (Peters 2021, §4.1).
///
/// It is clipped only where the lobe is a cosine, so samples may lie below the receiver's horizon.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LtcPolygon {
    lobe: Ltc,
    transformed: ProjectedPolygon,
}

impl LtcPolygon {
    /// Transforms, clips and prepares `polygon`.
    pub fn prepare(polygon: &ConvexPolygon, lobe: Ltc) -> Self {
        Self { lobe, transformed: ProjectedPolygon::prepare(&polygon.transformed(lobe)) }
    }

    /// The part of the lobe that the polygon covers, from 0 to 1.
    pub fn integral(&self) -> f32 {
        self.transformed.area() * INV_PI
    }

    /// A sample from a point of the unit square, or `None` as for [`ProjectedTriangle::sample`].
    pub fn sample(&self, u: Vec2) -> Option<PolygonSample> {
        let sample = self.transformed.sample(u)?;
        let direction = self.lobe.transform_back(sample.direction).normalize();
        Some(PolygonSample { direction, density: sample.density * self.jacobian(direction) })
    }

    /// The density of [`sample`](Self::sample) over solid angle, at a unit direction.
    pub fn density(&self, direction: Vec3) -> f32 {
        self.transformed.density(self.lobe.transform(direction)) * self.jacobian(direction)
    }

    /// Transformed solid angle per unit of solid angle.
    fn jacobian(&self, direction: Vec3) -> f32 {
        let length = self.lobe.transform(direction).length();
        self.lobe.determinant().abs() / (length * length * length)
    }
}
