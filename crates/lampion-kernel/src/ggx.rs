//! The isotropic GGX microfacet distribution (Walter et al. 2007), in the shading frame.

use crate::builtin::max;
use crate::math::{INV_PI, TINY, safe_sqrt, square};
use crate::vector::{Vec2, Vec3, vec3};
use crate::warp::concentric_disk;

/// A distribution of microfacet normals.
#[derive(Clone, Copy, Debug)]
pub struct Ggx {
    /// The width: glTF's roughness squared.
    pub alpha: f32,
}

impl Ggx {
    /// The density `D` of the unit normal `half`. This form stays accurate for smooth surfaces.
    #[inline]
    pub fn distribution(self, half: Vec3) -> f32 {
        let sine_squared = half.x.mul_add(half.x, half.y * half.y);
        INV_PI * square(self.alpha / square(self.alpha).mul_add(half.z * half.z, sine_squared))
    }

    /// `cos θ (1 + 2Λ)`, from which Smith's masking follows (Heitz 2014, "Understanding the Masking-Shadowing Function").
    #[inline]
    fn masking_term(self, cosine: f32) -> f32 {
        let alpha_squared = square(self.alpha);
        (cosine * cosine).mul_add(1.0 - alpha_squared, alpha_squared).sqrt()
    }

    /// Height-correlated masking and shadowing over `4 cos θₒ cos θᵢ`, for positive cosines.
    #[inline]
    pub fn visibility(self, outgoing_cosine: f32, incoming_cosine: f32) -> f32 {
        let outgoing_term = incoming_cosine * self.masking_term(outgoing_cosine);
        0.5 / max(outgoing_cosine.mul_add(self.masking_term(incoming_cosine), outgoing_term), TINY)
    }

    /// The solid-angle density of a reflection about a visible normal, divided by that normal's `D`.
    #[inline]
    pub fn reflection_density_factor(self, outgoing_cosine: f32) -> f32 {
        0.5 / (outgoing_cosine + self.masking_term(outgoing_cosine))
    }

    /// A normal that is visible from `outgoing` (Dupuy and Benyoub 2023, "Sampling Visible GGX Normals with Spherical
    /// Caps").
    #[inline]
    pub fn sample_visible_normal(self, outgoing: Vec3, point: Vec2) -> Vec3 {
        let view = vec3(outgoing.x * self.alpha, outgoing.y * self.alpha, outgoing.z).normalize();
        let disk = concentric_disk(point);
        let depth = disk.dot(disk) * (1.0 + view.z);
        let rim = disk * safe_sqrt((1.0 + view.z) * (2.0 - depth));
        vec3((rim.x + view.x) * self.alpha, (rim.y + view.y) * self.alpha, max(1.0 + view.z - depth, 1.0e-9))
            .normalize()
    }
}

/// The weight `(1 − cos θ)⁵` of Schlick's Fresnel approximation.
#[inline]
pub fn schlick_weight(cosine: f32) -> f32 {
    let complement = max(1.0 - cosine, 0.0);
    square(square(complement)) * complement
}
