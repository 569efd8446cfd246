//! How the cells of a graph's buffers lie over the picture: one for each square of `2^tile_bits` pixels a side.

use crate::math::is_finite;
use crate::path::path_random;
use crate::random::Random;
use crate::scene::Scene;
use crate::vector::Rgb;

/// The cells across the picture.
#[inline]
fn cell_columns(scene: &Scene, tile_bits: u32) -> u32 {
    ((scene.job.camera.width - 1) >> tile_bits) + 1
}

/// The cell that holds `pixel`, in a buffer over the whole picture.
#[inline]
pub fn cell_of(scene: &Scene, tile_bits: u32, pixel: u32) -> u32 {
    if tile_bits == 0 {
        return pixel;
    }
    let corner = scene.job.camera.pixel_corner(pixel);
    (corner.y as u32 >> tile_bits) * cell_columns(scene, tile_bits) + (corner.x as u32 >> tile_bits)
}

/// The random numbers of the wave's sample with this index. A wave over tiles counts them as its pixels, and each
/// takes the numbers of the pixel at its top left.
#[inline]
pub fn cell_random(scene: &Scene, tile_bits: u32, index: u32) -> Random {
    let mut random = path_random(scene, index, 0);
    if tile_bits != 0 {
        let columns = cell_columns(scene, tile_bits);
        let row = random.pixel / columns;
        random.pixel = (row * scene.job.camera.width + random.pixel - row * columns) << tile_bits;
    }
    random
}

/// Whether a pass's colour can be accumulated: it may be negative, but a sum of such must stay finite.
#[inline]
pub fn is_valid_color(color: Rgb) -> bool {
    is_finite(color.abs().dot(Rgb::ONE) * 1024.0)
}
