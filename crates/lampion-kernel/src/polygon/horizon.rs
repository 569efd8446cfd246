//! Clipping to the hemisphere above the receiver.

use super::triangle::VertexTriple;
use crate::vector::{Vec3, vec3};

/// The least cosine between a clipped shading normal and the view.
const SHADING_NORMAL_MARGIN: f32 = 0.01;

/// Tilts a unit shading normal towards the unit direction `outgoing` until that lies above its horizon (Peters 2021,
/// §6.1). Both are in the same space, whichever it is.
#[inline]
pub fn clip_shading_normal(normal: Vec3, outgoing: Vec3) -> Vec3 {
    let shortfall = SHADING_NORMAL_MARGIN - normal.dot(outgoing);
    if shortfall > 0.0 { outgoing.mul_add(shortfall, normal).normalize() } else { normal }
}

/// Where an edge with one end on either side meets the horizon.
#[derive(Clone, Copy, Debug)]
pub(super) struct HorizonCrossing {
    pub point: Vec3,
    /// How far along the edge that is, from 0 to 1.
    pub fraction: f32,
}

impl HorizonCrossing {
    /// The crossing of the edge from `start` to `end`.
    #[inline]
    pub fn between(start: Vec3, end: Vec3) -> Self {
        let fraction = start.z / (start.z - end.z);
        let point = (end - start).mul_add(fraction, start);
        Self { point: vec3(point.x, point.y, 0.0), fraction }
    }
}

/// A triangular part of a triangle, wound like it and nowhere below the horizon.
#[derive(Clone, Copy, Debug)]
pub(super) struct HorizonPiece {
    pub vertices: VertexTriple,
    /// Its share of the triangle's area, zero if there is no such piece.
    pub share: f32,
}

/// What is left of a triangle above the horizon: a triangle, or a quadrilateral cut in two.
#[derive(Clone, Copy, Debug)]
pub(super) struct ClippedTriangle {
    pub first: HorizonPiece,
    pub second: HorizonPiece,
}

impl ClippedTriangle {
    /// Clips a triangle that has a vertex above the horizon.
    #[inline]
    pub fn of(whole: VertexTriple) -> Self {
        let mut first = HorizonPiece { vertices: whole, share: 1.0 };
        let mut second = HorizonPiece { vertices: whole, share: 0.0 };
        if whole.a.z <= 0.0 || whole.b.z <= 0.0 || whole.c.z <= 0.0 {
            let v = whole.odd_one_first(whole.a.z > 0.0, whole.b.z > 0.0, whole.c.z > 0.0);
            // Measuring from the upper end keeps the digits of a thin part above the horizon.
            let tip_is_above = v.a.z > 0.0;
            let ab =
                HorizonCrossing::between(if tip_is_above { v.a } else { v.b }, if tip_is_above { v.b } else { v.a });
            let ac =
                HorizonCrossing::between(if tip_is_above { v.a } else { v.c }, if tip_is_above { v.c } else { v.a });
            if tip_is_above {
                first.vertices = VertexTriple { a: v.a, b: ab.point, c: ac.point };
                first.share = ab.fraction * ac.fraction;
            } else {
                first.vertices = VertexTriple { a: ab.point, b: v.b, c: v.c };
                first.share = ab.fraction;
                second.vertices = VertexTriple { a: ab.point, b: v.c, c: ac.point };
                second.share = (1.0 - ab.fraction) * ac.fraction;
            }
        }
        Self { first, second }
    }
}
