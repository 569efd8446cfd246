//! Anisotropic GGX and Beckmann microfacets (Walter et al. 2007, "Microfacet Models for Refraction through Rough
//! Surfaces"; Heitz 2014, "Understanding the Masking-Shadowing Function"), in their own frame.

use crate::bsdf::MIRROR_ALPHA;
use crate::builtin::max;
use crate::exponential::{exponential, logarithm};
use crate::ggx::Ggx;
use crate::math::{INV_PI, TINY, lerp, square};
use crate::vector::{Vec2, Vec3, vec2, vec3};
use crate::warp::concentric_disk;

/// [`Facets::kind`]: GGX with height-correlated masking and shadowing.
pub const FACETS_GGX: u32 = 0;
/// [`Facets::kind`]: GGX with independent masking and shadowing.
pub const FACETS_SEPARABLE_GGX: u32 = 1;
/// [`Facets::kind`]: Beckmann with independent masking and shadowing.
pub const FACETS_BECKMANN: u32 = 2;

/// A distribution of microfacet normals.
#[derive(Clone, Copy, Debug, Default)]
pub struct Facets {
    /// The widths along x and y, which are zero for a smooth surface.
    pub alpha: Vec2,
    /// A `FACETS_*` value.
    pub kind: u32,
}

impl Facets {
    /// The facets for glTF's roughness, stretched along x by its anisotropy.
    #[inline]
    pub fn new(kind: u32, roughness: f32, anisotropy: f32) -> Self {
        let across = square(roughness);
        let along = lerp(across, 1.0, square(anisotropy));
        Self { alpha: if along < MIRROR_ALPHA { vec2(0.0, 0.0) } else { vec2(along, max(across, MIRROR_ALPHA)) }, kind }
    }

    /// Whether the normals vary at all.
    #[inline]
    pub fn is_rough(self) -> bool {
        self.alpha.x > 0.0
    }

    /// A normal to scatter at. GGX gives only those visible from `outgoing`, and Beckmann any, by projected area.
    pub fn sample(self, outgoing: Vec3, point: Vec2) -> Vec3 {
        let mut normal = vec3(0.0, 0.0, 1.0);
        if self.is_rough() {
            if self.kind == FACETS_BECKMANN {
                let disk = concentric_disk(point);
                let area = max(disk.dot(disk), 1.0e-4);
                let slope = disk * (-logarithm(max(1.0 - area, 1.0e-9)) / area).sqrt();
                normal = vec3(slope.x, slope.y, 1.0);
            } else {
                normal = Ggx { alpha: 1.0 }.sample_visible_normal(self.stretch(outgoing), point);
            }
            normal = self.stretch(normal).normalize();
        }
        normal
    }

    /// The solid-angle density with which rough facets give the unit `normal`, which faces `outgoing`.
    pub fn density(self, outgoing: Vec3, normal: Vec3) -> f32 {
        let sine_term = square(normal.x / self.alpha.x) + square(normal.y / self.alpha.y);
        let cosine_squared = max(square(normal.z), 1.0e-12);
        let peak = INV_PI / (self.alpha.x * self.alpha.y);
        if self.kind == FACETS_BECKMANN {
            return peak * exponential(-sine_term / cosine_squared) * normal.z / square(cosine_squared);
        }
        peak / square(sine_term + cosine_squared) * self.unmasked(outgoing) * outgoing.dot(normal) / outgoing.z
    }

    /// What scattering at a sampled `normal` counts, before Fresnel: the BSDF times the cosine, over the density.
    pub fn weight(self, outgoing: Vec3, incoming: Vec3, normal: Vec3) -> f32 {
        let seen = self.unmasked(outgoing);
        let lit = self.unmasked(incoming);
        match self.kind {
            FACETS_GGX => lit / max(seen + lit - seen * lit, TINY),
            FACETS_SEPARABLE_GGX => lit,
            _ => seen * lit * outgoing.dot(normal) / max(outgoing.z * normal.z, TINY),
        }
    }

    #[inline]
    fn stretch(self, v: Vec3) -> Vec3 {
        vec3(v.x * self.alpha.x, v.y * self.alpha.y, v.z)
    }

    /// Smith's `G₁`, for a direction on either side.
    fn unmasked(self, direction: Vec3) -> f32 {
        let stretched = self.stretch(direction);
        let height = direction.z.abs();
        if self.kind == FACETS_BECKMANN {
            // Walter's rational fit.
            let a = height / max(square(stretched.x) + square(stretched.y), TINY).sqrt();
            return if a < 1.6 { a * a.mul_add(2.181, 3.535) / a.mul_add(2.577, 2.276).mul_add(a, 1.0) } else { 1.0 };
        }
        2.0 * height / max(height + stretched.length(), TINY)
    }
}

/// `outgoing` mirrored about the unit `normal`.
#[inline]
pub fn mirror_about(outgoing: Vec3, normal: Vec3) -> Vec3 {
    normal.mul_add(2.0 * normal.dot(outgoing), -outgoing)
}
