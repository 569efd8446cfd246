//! The camera as a source of rays.

use bytemuck::{Pod, Zeroable};

use crate::builtin::mul_high;
use crate::geometry::Ray;
use crate::math::HUGE;
use crate::vector::{Vec2, Vec3, vec2};

/// A pinhole or orthographic camera.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Camera {
    /// The pinhole, or the middle of the orthographic window.
    pub eye: Vec3,
    /// Pixels per row.
    pub width: u32,
    /// The unit direction of view.
    pub forward: Vec3,
    /// The number of rows.
    pub height: u32,
    /// One pixel's step to the right, at unit distance.
    pub right: Vec3,
    /// `u32::MAX / width`, for dividing.
    pub width_reciprocal: u32,
    /// One pixel's step down, at unit distance.
    pub down: Vec3,
    /// 1 if rays are parallel, else 0.
    pub orthographic: u32,
}

impl Camera {
    /// The column and row of a pixel that is counted in rows from the top left.
    #[inline]
    pub fn pixel_corner(self, pixel: u32) -> Vec2 {
        let estimate = mul_high(pixel, self.width_reciprocal);
        let row = estimate + (pixel - estimate * self.width >= self.width) as u32;
        vec2((pixel - row * self.width) as f32, row as f32)
    }

    /// The ray through a position on the picture, in pixels from the top left.
    #[inline]
    pub fn ray(self, position: Vec2) -> Ray {
        let centred = vec2(self.width as f32, self.height as f32).mul_add(-0.5, position);
        let offset = self.right.mul_add(centred.x, self.down * centred.y);
        if self.orthographic == 0 {
            Ray::new(self.eye, (self.forward + offset).normalize(), HUGE)
        } else {
            Ray::new(self.eye + offset, self.forward, HUGE)
        }
    }
}
