//! Vectors, colours and frames. In WGSL, [`Vec2`], [`Vec3`] and their operators are the native ones.

use core::ops::{Add, Mul, Neg, Sub};

use bytemuck::{Pod, Zeroable};

use crate::builtin::{max, min};

/// A point or direction in the plane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
#[allow(missing_docs)]
pub struct Vec2 {
    pub x: f32,
    pub y: f32,
}

/// A point, direction or colour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
#[allow(missing_docs)]
pub struct Vec3 {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

/// Scene-linear BT.709 red, green and blue in `x`, `y` and `z`.
pub type Rgb = Vec3;

/// A [`Vec2`] from its components.
#[inline]
pub const fn vec2(x: f32, y: f32) -> Vec2 {
    Vec2 { x, y }
}

/// A [`Vec3`] from its components.
#[inline]
pub const fn vec3(x: f32, y: f32, z: f32) -> Vec3 {
    Vec3 { x, y, z }
}

impl Vec2 {
    /// The dot product.
    #[inline]
    pub fn dot(self, other: Self) -> f32 {
        self.x.mul_add(other.x, self.y * other.y)
    }

    /// The signed area of the parallelogram, positive if `other` lies counter-clockwise.
    #[inline]
    pub fn cross(self, other: Self) -> f32 {
        self.x * other.y - self.y * other.x
    }

    /// `self * factor + offset`, rounded once.
    #[inline]
    pub fn mul_add(self, factor: f32, offset: Self) -> Self {
        vec2(self.x.mul_add(factor, offset.x), self.y.mul_add(factor, offset.y))
    }
}

impl Vec3 {
    /// The origin, or black.
    pub const ZERO: Self = vec3(0.0, 0.0, 0.0);
    /// White.
    pub const ONE: Self = vec3(1.0, 1.0, 1.0);

    /// `value` in every component.
    #[inline]
    pub fn splat(value: f32) -> Self {
        vec3(value, value, value)
    }

    /// The dot product.
    #[inline]
    pub fn dot(self, other: Self) -> f32 {
        self.x.mul_add(other.x, self.y.mul_add(other.y, self.z * other.z))
    }

    /// The cross product. It is exactly antisymmetric, and zero for equal vectors.
    #[inline]
    pub fn cross(self, other: Self) -> Self {
        vec3(
            self.y * other.z - self.z * other.y,
            self.z * other.x - self.x * other.z,
            self.x * other.y - self.y * other.x,
        )
    }

    /// `self * factor + offset`, rounded once.
    #[inline]
    pub fn mul_add(self, factor: f32, offset: Self) -> Self {
        vec3(self.x.mul_add(factor, offset.x), self.y.mul_add(factor, offset.y), self.z.mul_add(factor, offset.z))
    }

    /// The Euclidean length.
    #[inline]
    pub fn length(self) -> f32 {
        self.dot(self).sqrt()
    }

    /// The unit vector along `self`, which must not be zero.
    #[inline]
    pub fn normalize(self) -> Self {
        self * (1.0 / self.length())
    }

    /// The magnitude of each component.
    #[inline]
    pub fn abs(self) -> Self {
        vec3(self.x.abs(), self.y.abs(), self.z.abs())
    }

    /// The larger of each pair of components.
    #[inline]
    pub fn max(self, other: Self) -> Self {
        vec3(max(self.x, other.x), max(self.y, other.y), max(self.z, other.z))
    }

    /// The smaller of each pair of components.
    #[inline]
    pub fn min(self, other: Self) -> Self {
        vec3(min(self.x, other.x), min(self.y, other.y), min(self.z, other.z))
    }

    /// The largest component.
    #[inline]
    pub fn max_component(self) -> f32 {
        max(self.x, max(self.y, self.z))
    }

    /// Whether every component is zero. NaN is not, so that invalid values reach the film and are counted.
    #[inline]
    pub fn is_zero(self) -> bool {
        (self.x.to_bits() | self.y.to_bits() | self.z.to_bits()) << 1_u32 == 0
    }

    /// BT.709 luminance.
    #[inline]
    pub fn luminance(self) -> f32 {
        self.dot(vec3(0.2126, 0.7152, 0.0722))
    }
}

/// An orthonormal, right-handed basis. Local directions have `normal` as their z axis.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Frame {
    /// The local x axis.
    pub tangent: Vec3,
    /// The local y axis.
    pub bitangent: Vec3,
    /// The local z axis.
    pub normal: Vec3,
}

impl Frame {
    /// Some frame around a unit `normal` (Duff et al. 2017, "Building an Orthonormal Basis, Revisited").
    #[inline]
    pub fn around(normal: Vec3) -> Self {
        let sign = 1.0_f32.copysign(normal.z);
        let a = -1.0 / (sign + normal.z);
        let b = normal.x * normal.y * a;
        Self {
            tangent: vec3((sign * normal.x * normal.x).mul_add(a, 1.0), sign * b, -sign * normal.x),
            bitangent: vec3(b, (normal.y * normal.y).mul_add(a, sign), -normal.y),
            normal,
        }
    }

    /// A world vector in this frame's coordinates.
    #[inline]
    pub fn to_local(self, world: Vec3) -> Vec3 {
        vec3(world.dot(self.tangent), world.dot(self.bitangent), world.dot(self.normal))
    }

    /// The inverse of [`Frame::to_local`].
    #[inline]
    pub fn to_world(self, local: Vec3) -> Vec3 {
        self.tangent.mul_add(local.x, self.bitangent.mul_add(local.y, self.normal * local.z))
    }
}

impl Add for Vec2 {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        vec2(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Vec2 {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        vec2(self.x - other.x, self.y - other.y)
    }
}

impl Mul for Vec2 {
    type Output = Self;
    #[inline]
    fn mul(self, other: Self) -> Self {
        vec2(self.x * other.x, self.y * other.y)
    }
}

impl Mul<f32> for Vec2 {
    type Output = Self;
    #[inline]
    fn mul(self, factor: f32) -> Self {
        vec2(self.x * factor, self.y * factor)
    }
}

impl Neg for Vec2 {
    type Output = Self;
    #[inline]
    fn neg(self) -> Self {
        vec2(-self.x, -self.y)
    }
}

impl Add for Vec3 {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        vec3(self.x + other.x, self.y + other.y, self.z + other.z)
    }
}

impl Sub for Vec3 {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        vec3(self.x - other.x, self.y - other.y, self.z - other.z)
    }
}

impl Mul for Vec3 {
    type Output = Self;
    #[inline]
    fn mul(self, other: Self) -> Self {
        vec3(self.x * other.x, self.y * other.y, self.z * other.z)
    }
}

impl Mul<f32> for Vec3 {
    type Output = Self;
    #[inline]
    fn mul(self, factor: f32) -> Self {
        vec3(self.x * factor, self.y * factor, self.z * factor)
    }
}

impl Neg for Vec3 {
    type Output = Self;
    #[inline]
    fn neg(self) -> Self {
        vec3(-self.x, -self.y, -self.z)
    }
}
