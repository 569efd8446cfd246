//! The pixels of the picture.

use crate::math::clamp;
use crate::scene::Scene;
use crate::vector::{Vec2, vec2};

/// The picture's width and height.
#[inline]
pub fn picture_size(scene: &Scene) -> Vec2 {
    vec2(scene.job.camera.width as f32, scene.job.camera.height as f32)
}

/// The column and row of a pixel, from the top left.
#[inline]
pub fn pixel_position(scene: &Scene, pixel: u32) -> Vec2 {
    scene.job.camera.pixel_corner(pixel)
}

/// The pixel that holds `position`, or else the nearest one.
#[inline]
pub fn pixel_at(scene: &Scene, position: Vec2) -> u32 {
    let last = picture_size(scene) - vec2(1.0, 1.0);
    clamp(position.y, 0.0, last.y) as u32 * scene.job.camera.width + clamp(position.x, 0.0, last.x) as u32
}
