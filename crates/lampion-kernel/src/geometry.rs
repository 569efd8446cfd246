//! Rays, triangles and their placement.

use bytemuck::{Pod, Zeroable};

use crate::builtin::{max, min};
use crate::math::{TINY, clamp};
use crate::scene::NONE;
use crate::vector::{Vec2, Vec3, vec2};

/// The points `origin + t · direction` for `0 < t ≤ reach`.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Ray {
    /// Where it starts.
    pub origin: Vec3,
    /// Where it ends, in lengths of `direction`.
    pub reach: f32,
    /// Need not have unit length.
    pub direction: Vec3,
    /// The instance in whose space it is given; 0 is the world.
    pub instance: u32,
}

impl Ray {
    /// A ray in the world.
    #[inline]
    pub fn new(origin: Vec3, direction: Vec3, reach: f32) -> Self {
        Self { origin, reach, direction, instance: 0 }
    }
}

/// A point on a triangle of the scene.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Hit {
    /// Twice the quad's index, plus 1 for its second half; [`NONE`] for a miss.
    pub triangle: u32,
    /// The placement; 0 is the flattened world.
    pub instance: u32,
    /// The weights of the triangle's second and third corners.
    pub barycentric: Vec2,
}

impl Hit {
    /// A miss.
    #[inline]
    pub fn nowhere() -> Self {
        Self { triangle: NONE, instance: NONE, barycentric: vec2(0.0, 0.0) }
    }
}

/// [`Quad::flags`]: a hit must pass the material's alpha test.
pub const QUAD_HAS_ALPHA: u32 = 1;
/// [`Quad::flags`]: its front emits.
pub const QUAD_FRONT_EMITS: u32 = 2;
/// [`Quad::flags`]: its back emits.
pub const QUAD_BACK_EMITS: u32 = 4;

/// The triangles `abc` and `acd`, in one cache line. A lone triangle has `d = c`.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(64))]
#[allow(missing_docs, reason = "the corners are described above")]
pub struct Quad {
    pub a: Vec3,
    pub b: Vec3,
    pub c: Vec3,
    pub d: Vec3,
    /// The index of its material.
    pub material: u32,
    /// `QUAD_*` bits.
    pub flags: u32,
    /// The first half's index among its instance's emissive triangles. The second half follows it.
    pub emitter: u32,
    /// The index of the first half's [`Corners`], or [`NONE`]. The second half's follow them.
    pub corners: u32,
}

impl Quad {
    /// The first or the second triangle.
    #[inline]
    pub fn half(self, second: bool) -> Triangle {
        Triangle { a: self.a, b: if second { self.c } else { self.b }, c: if second { self.d } else { self.c } }
    }
}

/// Three corners, counter-clockwise from the front.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
#[allow(missing_docs)]
pub struct Triangle {
    pub a: Vec3,
    pub b: Vec3,
    pub c: Vec3,
}

impl Triangle {
    /// The front normal, with twice the area as its length.
    #[inline]
    pub fn area_normal(self) -> Vec3 {
        precise_cross(self.b - self.a, self.c - self.a)
    }

    /// The point with these weights of `b` and `c`.
    #[inline]
    pub fn point(self, barycentric: Vec2) -> Vec3 {
        self.a + (self.b - self.a).mul_add(barycentric.x, (self.c - self.a) * barycentric.y)
    }

    /// Barycentrics moved clear of the edges, where coordinates of up to `magnitude` were rounded, so that their point
    /// is not beyond a neighbour. `double_area` is the length of the area normal.
    #[inline]
    pub fn clear_of_edges(self, barycentric: Vec2, magnitude: f32, double_area: f32) -> Vec2 {
        let per_length = magnitude * (2.0 * ROUNDING) / double_area;
        let from_ac = min(per_length * (self.c - self.a).abs().max_component(), 0.25);
        let from_ab = min(per_length * (self.b - self.a).abs().max_component(), 0.25);
        let limit = 1.0 - min(per_length * (self.c - self.b).abs().max_component(), 0.25);
        let x = clamp(barycentric.x, from_ac, limit - from_ab);
        vec2(x, clamp(barycentric.y, from_ab, limit - x))
    }

    /// The largest magnitude of each coordinate, which bounds rounding errors.
    #[inline]
    pub fn magnitude(self) -> Vec3 {
        self.a.abs().max(self.b.abs()).max(self.c.abs())
    }
}

/// The error of a point that is computed from coordinates of magnitude 1, with room to spare.
pub const ROUNDING: f32 = 1.0 / 2_097_152.0;

/// How far along a unit `normal` a point must be moved to be surely off its plane, where coordinates of up to
/// `magnitude` were rounded (after Pharr et al. 2023, §6.8).
#[inline]
pub fn clearance(normal: Vec3, magnitude: Vec3) -> f32 {
    max(normal.abs().dot(magnitude) * ROUNDING, magnitude.max_component().mul_add(1.0e-14, TINY))
}

/// The cross product, accurate even for the edges of a sliver.
#[inline]
pub fn precise_cross(u: Vec3, v: Vec3) -> Vec3 {
    Vec3 {
        x: product_difference(u.y, v.z, u.z, v.y),
        y: product_difference(u.z, v.x, u.x, v.z),
        z: product_difference(u.x, v.y, u.y, v.x),
    }
}

/// `a b − c d` without cancellation (Kahan's algorithm).
#[inline]
pub fn product_difference(a: f32, b: f32, c: f32, d: f32) -> f32 {
    let rounded = c * d;
    a.mul_add(b, -rounded) - c.mul_add(d, -rounded)
}

/// An affine map, by its columns.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
#[allow(missing_docs)]
pub struct Transform {
    pub x: Vec3,
    pub y: Vec3,
    pub z: Vec3,
    pub translation: Vec3,
}

impl Transform {
    /// The image of a direction.
    #[inline]
    pub fn vector(self, v: Vec3) -> Vec3 {
        self.x.mul_add(v.x, self.y.mul_add(v.y, self.z * v.z))
    }

    /// The image of a point.
    #[inline]
    pub fn point(self, p: Vec3) -> Vec3 {
        self.vector(p) + self.translation
    }

    /// The image of a direction under the transpose, which carries normals the other way.
    #[inline]
    pub fn transposed(self, v: Vec3) -> Vec3 {
        Vec3 { x: self.x.dot(v), y: self.y.dot(v), z: self.z.dot(v) }
    }

    /// Bounds the terms that are summed in the image of a point with coordinates of up to `magnitude`.
    #[inline]
    pub fn magnitude(self, magnitude: Vec3) -> Vec3 {
        Self { x: self.x.abs(), y: self.y.abs(), z: self.z.abs(), translation: self.translation.abs() }.point(magnitude)
    }
}

/// One placement of shared geometry.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Instance {
    /// From the mesh's space to the world.
    pub to_world: Transform,
    /// The inverse.
    pub to_object: Transform,
    /// The root node of the mesh's BVH.
    pub root: u32,
    /// The index of its first emissive triangle.
    pub first_emitter: u32,
    /// −1 if the transform mirrors, else 1.
    pub handedness: f32,
    /// The index of the mesh's first quad.
    pub first_quad: u32,
    /// The index after that of its last.
    pub quad_end: u32,
    /// The number of instances in the scene, the world included.
    pub count: u32,
    /// Fills the record to a multiple of 16 bytes.
    pub padding: [u32; 2],
}

impl Instance {
    /// A world ray in the space of this instance, whose index is `index`. Distances along it stay the same.
    #[inline]
    pub fn localize(self, ray: Ray, index: u32) -> Ray {
        Ray {
            origin: self.to_object.vector(ray.origin - self.to_world.translation),
            reach: ray.reach,
            direction: self.to_object.vector(ray.direction),
            instance: index,
        }
    }
}

/// [`Corners::layout`]: the vertices have normals.
pub const HAS_NORMALS: u32 = 1;
/// [`Corners::layout`]: the vertices have tangents.
pub const HAS_TANGENTS: u32 = 2;
/// [`Corners::layout`]: the vertices have colours.
pub const HAS_COLORS: u32 = 4;
/// [`Corners::layout`]: the number of UV sets starts at this bit.
pub const UV_COUNT_SHIFT: u32 = 3;

/// Where a triangle's vertices keep their attributes: a normal, a tangent, a colour and UV sets in pairs, in that
/// order, as far as the mesh has them.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Corners {
    /// The index of each vertex's first [`Attribute`].
    pub first: [u32; 3],
    /// `HAS_*` bits, and the number of UV sets.
    pub layout: u32,
}

/// Four numbers of one vertex.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
#[allow(missing_docs)]
pub struct Attribute {
    pub xyz: Vec3,
    pub w: f32,
}
