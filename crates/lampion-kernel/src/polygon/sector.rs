//! Uniform sampling of a triangle's projection onto the unit disk (Peters 2021, §3).
//!
//! Dropping `z` from unit directions maps the hemisphere to the disk, where area is projected solid angle and each
//! edge lies on an ellipse. Rays from the centre through the vertices cut the triangle into sectors, each between
//! two ellipses. A sample picks a sector, an azimuth within it, and a radius.
//!
//! Unlike the paper we keep an ellipse as its plane's unit normal, which stays finite for edges through the zenith.

use super::triangle::{VertexTriple, edge_plane_normal};
use crate::arctangent::arctangent;
use crate::builtin::max;
use crate::math::{INV_PI, TINY, lerp, safe_sqrt, square, unit_circle};
use crate::vector::{Vec2, Vec3, vec2, vec3};

/// Refinements of the azimuth between two ellipses (Peters 2021, §3.6).
const AZIMUTH_ITERATIONS: u32 = 2;
/// Keeps the ellipse of an edge through the zenith from collapsing to a line.
const NARROWEST_ELLIPSE: f32 = 1.0e-7;

/// The direction with density `cos θ / area` on a triangle above the horizon, whose triple product is positive.
#[inline]
pub(super) fn sample_sectors(triangle: VertexTriple, u: Vec2) -> Vec3 {
    // An edge that runs clockwise bounds the triangle from inside. Without one, the triangle holds the zenith.
    let inner_bc = azimuth_of(triangle.b).cross(azimuth_of(triangle.c)) < 0.0;
    let inner_ca = azimuth_of(triangle.c).cross(azimuth_of(triangle.a)) < 0.0;
    let inner_ab = azimuth_of(triangle.a).cross(azimuth_of(triangle.b)) < 0.0;
    let holds_zenith = !(inner_bc || inner_ca || inner_ab);

    // Otherwise one edge spans all the azimuths of the others. Name the vertices so that it is bc, and so that the
    // azimuth grows from c through a to b.
    let turned = triangle.odd_one_first(inner_bc, inner_ca, inner_ab);
    let spanning_is_outer = if inner_bc == inner_ca { inner_bc } else { inner_ab };
    let v = if spanning_is_outer { turned.reversed() } else { turned };

    let spanning = EdgeEllipse::through(v.b, v.c);
    let first = DiskSector::under_edge(v.c, v.a);
    let second = DiskSector::under_edge(v.a, v.b);
    let mut first_area = first.area();
    let mut second_area = second.area();
    let third = DiskSector { start: azimuth_of(v.b), end: azimuth_of(v.c), ellipse: spanning };
    let mut third_area = 0.0_f32;
    if holds_zenith {
        third_area = third.area();
    } else {
        first_area = (first_area - spanning.swept_area(first.start, first.end)).abs();
        second_area = (second_area - spanning.swept_area(second.start, second.end)).abs();
    }

    let mut area = u.x * (first_area + second_area + third_area);
    let mut sector = first;
    let mut sector_area = first_area;
    if area >= first_area {
        area -= first_area;
        sector = second;
        sector_area = second_area;
        if holds_zenith && area >= second_area {
            area -= second_area;
            sector = third;
        }
    }

    if holds_zenith {
        let azimuth = sector.azimuth_sweeping(area);
        return direction_between(azimuth, EllipsePoint::ZENITH, sector.ellipse.point_at(azimuth), u.y);
    }
    let ring = RingSector {
        start: unit_azimuth(sector.start),
        end: unit_azimuth(sector.end),
        inner: if spanning_is_outer { sector.ellipse } else { spanning },
        outer: if spanning_is_outer { spanning } else { sector.ellipse },
    };
    let azimuth = ring.azimuth_sweeping(area, area / max(sector_area, TINY));
    direction_between(azimuth, ring.inner.point_at(azimuth), ring.outer.point_at(azimuth), u.y)
}

#[inline]
fn azimuth_of(v: Vec3) -> Vec2 {
    vec2(v.x, v.y)
}

#[inline]
fn unit_azimuth(v: Vec2) -> Vec2 {
    v * (1.0 / max(v.dot(v), TINY).sqrt())
}

#[inline]
fn quarter_turn(v: Vec2) -> Vec2 {
    vec2(-v.y, v.x)
}

/// The direction at a unit azimuth, with the fraction `u` of the area between two boundaries inside it.
#[inline]
fn direction_between(azimuth: Vec2, inner: EllipsePoint, outer: EllipsePoint, u: f32) -> Vec3 {
    let radius = lerp(inner.radius_squared, outer.radius_squared, u).sqrt();
    vec3(azimuth.x * radius, azimuth.y * radius, safe_sqrt(lerp(inner.height_squared, outer.height_squared, u)))
}

/// The projection of a great circle, as the circle's unit normal.
#[derive(Clone, Copy)]
struct EdgeEllipse {
    /// The normal's x and y.
    tilt: Vec2,
    /// The magnitude of its z, which is the short half-axis. The long one is 1.
    minor_axis: f32,
}

/// An ellipse at one azimuth.
#[derive(Clone, Copy)]
struct EllipsePoint {
    radius_squared: f32,
    /// One minus `radius_squared`, with its digits intact near the horizon.
    height_squared: f32,
    /// How fast the radius shrinks along the tangent, relative to itself, per radian.
    slope: f32,
}

impl EllipsePoint {
    const ZENITH: Self = Self { radius_squared: 0.0, height_squared: 1.0, slope: 0.0 };
}

impl EdgeEllipse {
    #[inline]
    fn through(start: Vec3, end: Vec3) -> Self {
        let normal = edge_plane_normal(start, end);
        let unit = normal * (1.0 / max(normal.dot(normal), TINY).sqrt());
        Self { tilt: azimuth_of(unit), minor_axis: max(unit.z.abs(), NARROWEST_ELLIPSE) }
    }

    /// The area inside the ellipse between two azimuths of any length, at most half a turn apart.
    #[inline]
    fn swept_area(self, start: Vec2, end: Vec2) -> f32 {
        let cosine = square(self.minor_axis).mul_add(start.dot(end), self.tilt.dot(start) * self.tilt.dot(end));
        0.5 * self.minor_axis * arctangent(self.minor_axis * start.cross(end).abs(), cosine)
    }

    /// The point at a unit azimuth.
    #[inline]
    fn point_at(self, azimuth: Vec2) -> EllipsePoint {
        let along = self.tilt.dot(azimuth);
        let scale = 1.0 / along.mul_add(along, square(self.minor_axis));
        EllipsePoint {
            radius_squared: square(self.minor_axis) * scale,
            height_squared: square(along) * scale,
            slope: along * azimuth.cross(self.tilt) * scale,
        }
    }
}

/// The inside of one ellipse between two azimuths of any length.
#[derive(Clone, Copy)]
struct DiskSector {
    start: Vec2,
    end: Vec2,
    ellipse: EdgeEllipse,
}

impl DiskSector {
    #[inline]
    fn under_edge(start: Vec3, end: Vec3) -> Self {
        Self { start: azimuth_of(start), end: azimuth_of(end), ellipse: EdgeEllipse::through(start, end) }
    }

    #[inline]
    fn area(self) -> f32 {
        self.ellipse.swept_area(self.start, self.end)
    }

    /// The unit azimuth that leaves `area` behind it, in closed form.
    #[inline]
    fn azimuth_sweeping(self, area: f32) -> Vec2 {
        let minor_axis = self.ellipse.minor_axis;
        let start = unit_azimuth(self.start);
        let gradient = self.ellipse.tilt.mul_add(self.ellipse.tilt.dot(start), start * square(minor_axis));
        let turn = unit_circle(area * INV_PI / minor_axis);
        unit_azimuth(start.mul_add(minor_axis * turn.x, quarter_turn(gradient) * turn.y))
    }
}

/// The space between two ellipses and two unit azimuths.
#[derive(Clone, Copy)]
struct RingSector {
    start: Vec2,
    end: Vec2,
    inner: EdgeEllipse,
    outer: EdgeEllipse,
}

impl RingSector {
    /// The unit azimuth that leaves `area` behind it, which is `fraction` of the whole.
    #[inline]
    fn azimuth_sweeping(self, area: f32, fraction: f32) -> Vec2 {
        let mut azimuth = self.first_guess(fraction);
        for _iteration in 0..AZIMUTH_ITERATIONS {
            let swept = self.outer.swept_area(self.start, azimuth) - self.inner.swept_area(self.start, azimuth);
            let tangents = StraightWedge::along(self.inner.point_at(azimuth), self.outer.point_at(azimuth));
            azimuth = self.inside_or(tangents.sweep(azimuth, area - swept), azimuth);
        }
        azimuth
    }

    /// The answer for two quadrilaterals in place of the sector's halves.
    #[inline]
    fn first_guess(self, fraction: f32) -> Vec2 {
        // Both terms lie along the bisector, and they vanish for opposite extremes of the angle.
        let middle = unit_azimuth(self.start + self.end + quarter_turn(self.start - self.end));
        let at_start = self.radii(self.start);
        let at_middle = self.radii(middle);
        let at_end = self.radii(self.end);
        let sine = max(self.start.cross(middle), 1.0e-9);
        let first_half = 0.5 * sine * at_start.y.mul_add(at_middle.y, -at_start.x * at_middle.x);
        let second_half = 0.5 * sine * at_end.y.mul_add(at_middle.y, -at_end.x * at_middle.x);
        let area = fraction * (first_half + second_half);

        let from_start = area < first_half;
        let radii = if from_start { at_start } else { at_end };
        let ratios = vec2(radii.x * at_middle.y, radii.y * at_middle.x) * (1.0 / (at_middle.x * at_middle.y));
        let cosine = self.start.dot(middle);
        let slopes = (ratios - vec2(cosine, cosine)) * (1.0 / if from_start { sine } else { -sine });
        let chords = StraightWedge { radii_squared: radii * radii, slopes };
        let origin = if from_start { self.start } else { self.end };
        self.inside_or(chords.sweep(origin, if from_start { area } else { area - first_half - second_half }), middle)
    }

    /// The inner and outer radius at a unit azimuth.
    #[inline]
    fn radii(self, azimuth: Vec2) -> Vec2 {
        vec2(self.inner.point_at(azimuth).radius_squared.sqrt(), self.outer.point_at(azimuth).radius_squared.sqrt())
    }

    /// `azimuth` as a unit vector, unless it has left the sector or is not a number.
    #[inline]
    fn inside_or(self, azimuth: Vec2, fallback: Vec2) -> Vec2 {
        let unit = azimuth * (1.0 / azimuth.dot(azimuth).sqrt());
        let inside = self.start.cross(unit) >= 0.0 && unit.cross(self.end) >= 0.0 && unit.dot(unit) > 0.5;
        if inside { unit } else { fallback }
    }
}

/// The space between two straight lines, seen from one azimuth. `x` is the inner line and `y` the outer.
#[derive(Clone, Copy)]
struct StraightWedge {
    radii_squared: Vec2,
    slopes: Vec2,
}

impl StraightWedge {
    #[inline]
    fn along(inner: EllipsePoint, outer: EllipsePoint) -> Self {
        Self { radii_squared: vec2(inner.radius_squared, outer.radius_squared), slopes: vec2(inner.slope, outer.slope) }
    }

    /// The azimuth, not of unit length, that adds the signed `area` to the wedge.
    ///
    /// Turning by the tangent `t` adds `t r² / (2 (1 + slope t))` under each line, which makes a quadratic in `t`.
    #[inline]
    fn sweep(self, azimuth: Vec2, area: f32) -> Vec2 {
        let twice = 2.0 * area;
        let quadratic = self.slopes.cross(self.radii_squared) - twice * self.slopes.x * self.slopes.y;
        let linear = self.radii_squared.y - self.radii_squared.x - twice * (self.slopes.x + self.slopes.y);
        let root = safe_sqrt(linear.mul_add(linear, 4.0 * twice * quadratic));
        azimuth.mul_add(linear + root, quarter_turn(azimuth) * (2.0 * twice))
    }
}
