//! A plain image.

use glam::{DVec3, Vec3};

/// Scene-linear RGB pixels, in rows from the top left.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    /// Pixels per row.
    pub width: u32,
    /// The number of rows.
    pub height: u32,
    /// `width × height` pixels.
    pub pixels: Vec<Vec3>,
}

impl Picture {
    /// The mean of all pixels.
    pub fn mean(&self) -> DVec3 {
        self.pixels.iter().map(|pixel| pixel.as_dvec3()).sum::<DVec3>() / self.pixels.len() as f64
    }
}
