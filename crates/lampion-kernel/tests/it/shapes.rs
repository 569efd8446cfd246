//! Random triangles and polygons, and their exact integrals in `f64`.

use glam::DVec3;
use lampion_kernel::polygon::{ConvexPolygon, RelativeTriangle};
use lampion_kernel::vector::{Frame, Vec3};

use crate::statistics::Rng;

/// A triangle in any direction and of any shape, whose edges are at most `size` times its distance.
pub fn random_triangle(rng: &mut Rng, size: f32) -> RelativeTriangle {
    let distance = 10.0_f32.powf(4.0 * rng.uniform() - 2.0);
    let mut offset = || rng.direction() * (0.5 * size * distance);
    let (a, b, c) = (offset(), offset(), offset());
    RelativeTriangle { corner: rng.direction() * distance + a, edge1: b - a, edge2: c - a }
}

/// The vertices of a convex polygon inscribed in a random circle.
pub fn random_vertices(rng: &mut Rng, count: usize) -> Vec<Vec3> {
    let centre = rng.direction();
    let frame = Frame::around((centre + rng.direction() * 0.7).normalize());
    let radius = 0.7 + 2.0 * rng.uniform();
    let angles = (0..count).map(|i| (i as f32 + 0.8 * rng.uniform()) / count as f32 * std::f32::consts::TAU);
    angles.map(|angle| centre + (frame.tangent * angle.cos() + frame.bitangent * angle.sin()) * radius).collect()
}

pub fn polygon_through(vertices: &[Vec3]) -> ConvexPolygon {
    vertices.iter().copied().try_fold(ConvexPolygon::EMPTY, ConvexPolygon::with_vertex).expect("at most seven")
}

pub fn widen(v: Vec3) -> DVec3 {
    DVec3::new(v.x.into(), v.y.into(), v.z.into())
}

pub fn exact_vertices(triangle: RelativeTriangle) -> [DVec3; 3] {
    let corner = widen(triangle.corner);
    [corner, corner + widen(triangle.edge1), corner + widen(triangle.edge2)]
}

/// The part of a convex polygon on the side of a plane through the origin that `normal` points to.
pub fn clip(vertices: &[DVec3], normal: DVec3) -> Vec<DVec3> {
    let mut kept = Vec::new();
    for (start, end) in edges(vertices) {
        let (from, to) = (start.dot(normal), end.dot(normal));
        if from > 0.0 {
            kept.push(start);
        }
        if (from > 0.0) != (to > 0.0) {
            kept.push(start.lerp(end, from / (from - to)));
        }
    }
    kept
}

/// The projected solid angle, by Lambert's formula.
pub fn lambert(vertices: &[DVec3]) -> f64 {
    let term = |(start, end): (DVec3, DVec3)| {
        let normal = start.cross(end - start);
        0.5 * normal.length().atan2(start.dot(end)) * normal.normalize_or_zero().z
    };
    edges(&clip(vertices, DVec3::Z)).map(term).sum::<f64>().abs()
}

fn edges(vertices: &[DVec3]) -> impl Iterator<Item = (DVec3, DVec3)> {
    vertices.iter().copied().zip(vertices.iter().copied().cycle().skip(1))
}

/// The value that the fraction `level` of `values` does not exceed.
pub fn quantile(values: &mut [f64], level: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values[((values.len() - 1) as f64 * level) as usize]
}
