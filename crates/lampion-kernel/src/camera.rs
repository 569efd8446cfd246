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
        let row = pixel_row(pixel, self.width, self.width_reciprocal);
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

/// A rectangle of the picture.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct CropWindow {
    /// The picture's pixel at its top left.
    pub first_pixel: u32,
    /// Pixels per row.
    pub width: u32,
    /// `u32::MAX / width`, for dividing.
    pub width_reciprocal: u32,
    /// The picture's pixels between two of its rows.
    pub gap: u32,
}

impl CropWindow {
    /// The picture's index of the window's pixel with this index.
    #[inline]
    pub fn place(self, pixel: u32) -> u32 {
        self.first_pixel + pixel + pixel_row(pixel, self.width, self.width_reciprocal) * self.gap
    }
}

#[inline]
fn pixel_row(pixel: u32, width: u32, width_reciprocal: u32) -> u32 {
    let estimate = mul_high(pixel, width_reciprocal);
    estimate + (pixel - estimate * width >= width) as u32
}
