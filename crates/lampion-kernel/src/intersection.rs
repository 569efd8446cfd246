//! Watertight ray tests against boxes and quads, which every traversal shares.

use bytemuck::{Pod, Zeroable};

use crate::builtin::{max, min};
use crate::geometry::{
    Hit, QUAD_BACK_EMITS, QUAD_FRONT_EMITS, QUAD_HAS_ALPHA, Quad, ROUNDING, Ray, precise_cross, product_difference,
};
use crate::material::coverage;
use crate::math::clamp;
use crate::random::{mix_bits, unit_float};
use crate::scene::Scene;
use crate::vector::{Vec2, Vec3, vec2, vec3};

/// Widens the far end of a ray's span in a box by more than its rounding error (Ize 2013, "Robust BVH Ray Traversal").
pub const BOX_SLACK: f32 = 1.0 + 1.0 / 1_048_576.0;

/// A ray prepared for conservative box tests: a plane's distance is `plane · scale + offset`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Slabs {
    /// The reciprocal direction.
    pub scale: Vec3,
    /// The offset for entry planes, rounded down.
    pub entry_offset: Vec3,
    /// The offset for exit planes, rounded up.
    pub exit_offset: Vec3,
    /// Bits 0 to 2 are set where the direction's x, y and z are negative.
    pub octant: u32,
}

impl Slabs {
    /// Prepares `ray`.
    #[inline]
    pub fn new(ray: Ray) -> Self {
        let direction = ray.direction;
        let least = max(direction.abs().max_component() * 1.0e-20, 1.0e-28);
        let scale = vec3(
            1.0 / max(direction.x.abs(), least).copysign(direction.x),
            1.0 / max(direction.y.abs(), least).copysign(direction.y),
            1.0 / max(direction.z.abs(), least).copysign(direction.z),
        );
        let offset = -(ray.origin * scale);
        let error = offset.abs() * (1.0 / 4_194_304.0);
        let octant = scale.x.to_bits() >> 31_u32
            | (scale.y.to_bits() >> 31_u32) << 1_u32
            | (scale.z.to_bits() >> 31_u32) << 2_u32;
        Self { scale, entry_offset: offset - error, exit_offset: offset + error, octant }
    }

    /// Where the ray enters the box with these entry planes.
    #[inline]
    pub fn entry(self, planes: Vec3) -> f32 {
        let x = planes.x.mul_add(self.scale.x, self.entry_offset.x);
        let y = planes.y.mul_add(self.scale.y, self.entry_offset.y);
        max(max(x, y), max(planes.z.mul_add(self.scale.z, self.entry_offset.z), 0.0))
    }

    /// Where it leaves the box with these exit planes, or ends. It meets the box if that is not before its entry.
    #[inline]
    pub fn exit(self, planes: Vec3, reach: f32) -> f32 {
        let x = planes.x.mul_add(self.scale.x, self.exit_offset.x);
        let y = planes.y.mul_add(self.scale.y, self.exit_offset.y);
        min(min(x, y), min(planes.z.mul_add(self.scale.z, self.exit_offset.z), reach)) * BOX_SLACK
    }
}

/// A ray prepared for triangle tests: the rows of the map that takes it to the z axis (Woop, Benthin and Wald 2013,
/// "Watertight Ray/Triangle Intersection").
#[derive(Clone, Copy, Debug)]
pub struct Shear {
    x: Vec3,
    y: Vec3,
    z: Vec3,
}

impl Shear {
    /// Prepares a ray's direction.
    #[inline]
    pub fn new(direction: Vec3) -> Self {
        let size = direction.abs();
        let along_x = size.x > size.y && size.x > size.z;
        let along_y = !along_x && size.y > size.z;
        let inverse = 1.0
            / (if along_x {
                direction.x
            } else if along_y {
                direction.y
            } else {
                direction.z
            });
        let slope = direction * -inverse;
        if along_x {
            Self { x: vec3(slope.y, 1.0, 0.0), y: vec3(slope.z, 0.0, 1.0), z: vec3(inverse, 0.0, 0.0) }
        } else if along_y {
            Self { x: vec3(0.0, slope.z, 1.0), y: vec3(1.0, slope.x, 0.0), z: vec3(0.0, inverse, 0.0) }
        } else {
            Self { x: vec3(1.0, 0.0, slope.x), y: vec3(0.0, 1.0, slope.y), z: vec3(0.0, 0.0, inverse) }
        }
    }

    /// Explicit fused operations give a vertex the same image in every triangle, under any shader compiler.
    #[inline]
    fn apply(self, p: Vec3) -> Vec3 {
        vec3(fused_dot(self.x, p), fused_dot(self.y, p), fused_dot(self.z, p))
    }
}

#[inline]
fn fused_dot(a: Vec3, b: Vec3) -> f32 {
    a.x.mul_add(b.x, a.y.mul_add(b.y, a.z * b.z))
}

/// A hit and its distance along the ray.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Crossing {
    /// The hit, whose triangle is [`crate::scene::NONE`] for a miss.
    pub hit: Hit,
    /// The distance, or the ray's reach for a miss.
    pub distance: f32,
}

impl Crossing {
    /// No hit within `reach`.
    #[inline]
    pub fn miss(reach: f32) -> Self {
        Self { hit: Hit::nowhere(), distance: reach }
    }

    /// Whether this comes first. Ties go to the lower index, so that the order of traversal does not matter.
    #[inline]
    pub fn precedes(self, other: Self) -> bool {
        let lower = self.hit.triangle < other.hit.triangle
            || (self.hit.triangle == other.hit.triangle && self.hit.instance < other.hit.instance);
        self.distance < other.distance || (self.distance == other.distance && lower)
    }
}

/// Where `ray` first crosses `quad`, whose index is `index`, and passes its alpha test.
#[inline]
pub fn cross_quad(scene: &Scene, ray: Ray, shear: Shear, quad: Quad, index: u32) -> Crossing {
    let offset = quad.a - ray.origin;
    let a = shear.apply(offset);
    let b = shear.apply(quad.b - ray.origin);
    let c = shear.apply(quad.c - ray.origin);
    let d = shear.apply(quad.d - ray.origin);
    let in_first = surrounds_axis(a, b, c);
    let in_second = surrounds_axis(a, c, d);
    let mut nearest = Crossing::miss(ray.reach);
    // Only a folded quad, or a ray through the diagonal, takes a second turn.
    for turn in 0..2_u32 {
        let pending = if turn == 0 { in_first || in_second } else { in_first && in_second };
        if !pending {
            break;
        }
        let second = turn == 1 || !in_first;
        let triangle = quad.half(second);
        let middle = if second { c } else { b };
        let last = if second { d } else { c };
        // The distance comes from the plane, so that its error follows the normal as `clearance` assumes.
        let normal = precise_cross(triangle.b - triangle.a, triangle.c - triangle.a);
        let approach = 1.0 / normal.dot(ray.direction);
        let distance =
            clamp(normal.dot(offset) * approach, min(a.z, min(middle.z, last.z)), max(a.z, max(middle.z, last.z)));
        // Shadow rays stop short of an emitter, so they see it through whatever it lies flush with. For all rays to
        // agree, an emitting side counts as a few roundings nearer.
        let emits = quad.flags & (if approach < 0.0 { QUAD_FRONT_EMITS } else { QUAD_BACK_EMITS }) != 0;
        let lead = normal.abs().dot(triangle.magnitude()).mul_add(approach.abs(), 0.5 * distance) * ROUNDING;
        let candidate = Crossing {
            hit: Hit {
                triangle: 2 * index + second as u32,
                instance: ray.instance,
                barycentric: axis_barycentric(a, middle, last),
            },
            distance: if emits { distance - min(lead, 0.5 * distance) } else { distance },
        };
        let mut accepted = candidate.distance > 0.0 && candidate.precedes(nearest);
        if scene.features.alpha != 0 && accepted && quad.flags & QUAD_HAS_ALPHA != 0 {
            accepted = alpha_ticket(ray, candidate.hit) < coverage(scene, candidate.hit);
        }
        if accepted {
            nearest = candidate;
        }
    }
    nearest
}

/// Whether a sheared triangle covers the z axis, edges included. It compares products instead of subtracting them,
/// because a compiler may fuse a difference in a way that two neighbours would not agree on.
#[inline]
fn surrounds_axis(a: Vec3, b: Vec3, c: Vec3) -> bool {
    let left = (a.x * b.y >= a.y * b.x) & (b.x * c.y >= b.y * c.x) & (c.x * a.y >= c.y * a.x);
    let right = (a.x * b.y <= a.y * b.x) & (b.x * c.y <= b.y * c.x) & (c.x * a.y <= c.y * a.x);
    left != right
}

#[inline]
fn axis_barycentric(a: Vec3, b: Vec3, c: Vec3) -> Vec2 {
    let weights = vec2(product_difference(c.x, a.y, c.y, a.x).abs(), product_difference(a.x, b.y, a.y, b.x).abs());
    weights * (1.0 / max(weights.x + weights.y + product_difference(b.x, c.y, b.y, c.x).abs(), 1.0e-37))
}

/// A number in `[0, 1)` that is the same whenever this ray meets this triangle.
#[inline]
fn alpha_ticket(ray: Ray, hit: Hit) -> f32 {
    let place = mix_bits(hit.barycentric.x.to_bits() ^ mix_bits(hit.barycentric.y.to_bits() ^ hit.instance));
    unit_float(mix_bits(mix_bits(place ^ ray.direction.x.to_bits()) ^ hit.triangle))
}
