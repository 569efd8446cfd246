//! How far a picture is from a reference.

use glam::{DVec3, Vec3};
use serde::Serialize;

use crate::tone_map::decode_srgb;
use crate::{Error, Picture, Result};

/// Keeps relative errors finite where the reference is black.
pub(crate) const BLACK_GUARD: f64 = 0.01;

/// Errors of a picture `x` against a reference `r`, as means over every pixel and channel.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Comparison {
    /// The mean of `|x − r| / (|r| + 0.01)`.
    pub mape: f64,
    /// The root of the mean of `(x − r)²`.
    pub rmse: f64,
    /// The mean of `(x − r)² / (r² + 0.01)`.
    pub rel_mse: f64,
    /// The mean of `(t(x) − t(r))²`, where `t(x) = x / (1 + |x|)`.
    pub tone_mapped_mse: f64,
    /// The mean of `x` over the mean of `r`. Unlike the others, it shows bias rather than noise.
    pub mean_ratio: f64,
}

impl Picture {
    /// Measures this picture against a reference of the same size.
    pub fn compare(&self, reference: &Self) -> Result<Comparison> {
        let [mut absolute, mut squared, mut relative_squared, mut tone_mapped] = [DVec3::ZERO; 4];
        for (x, r) in self.pairs(reference)? {
            absolute += relative_difference(x, r).abs();
            squared += (x - r) * (x - r);
            tone_mapped += (x / (1.0 + x.abs()) - r / (1.0 + r.abs())).powf(2.0);
            relative_squared += (x - r) * (x - r) / (r * r + BLACK_GUARD);
        }
        let mean = |sum: DVec3| sum.element_sum() / (3 * self.pixels.len()) as f64;
        let (own_mean, reference_mean) = (self.mean().element_sum(), reference.mean().element_sum());
        Ok(Comparison {
            mape: mean(absolute),
            rmse: mean(squared).sqrt(),
            rel_mse: mean(relative_squared),
            tone_mapped_mse: mean(tone_mapped),
            mean_ratio: if own_mean == reference_mean { 1.0 } else { own_mean / reference_mean },
        })
    }

    /// Shows each pixel's largest relative difference, `(x − r) / (|r| + 0.01)`, for [`View::Srgb`](crate::View).
    ///
    /// Black is equal. Too bright runs through red to yellow at `full_scale`, and too dark through blue to cyan.
    /// Magenta marks a pixel that is not finite.
    pub fn false_color(&self, reference: &Self, full_scale: f64) -> Result<Self> {
        let pixels = self.pairs(reference)?.map(|(x, r)| false_color(relative_difference(x, r) / full_scale)).collect();
        Ok(Self { pixels, ..*self })
    }

    fn pairs(&self, reference: &Self) -> Result<impl Iterator<Item = (DVec3, DVec3)>> {
        let sizes = [self, reference].map(|picture| (picture.width, picture.height));
        if sizes[0] != sizes[1] {
            return Err(Error::SizeMismatch { picture: sizes[0], reference: sizes[1] });
        }
        Ok(self.pixels.iter().zip(&reference.pixels).map(|(x, r)| (x.as_dvec3(), r.as_dvec3())))
    }
}

fn relative_difference(x: DVec3, r: DVec3) -> DVec3 {
    (x - r) / (r.abs() + BLACK_GUARD)
}

fn false_color(difference: DVec3) -> Vec3 {
    if !difference.is_finite() {
        return Vec3::new(1.0, 0.0, 1.0);
    }
    let largest = difference[difference.abs().max_position()] as f32;
    let [first, second] = [0.0, 1.0].map(|start| decode_srgb((2.0 * largest.abs() - start).clamp(0.0, 1.0)));
    if largest > 0.0 { Vec3::new(first, second, 0.0) } else { Vec3::new(0.0, second, first) }
}
