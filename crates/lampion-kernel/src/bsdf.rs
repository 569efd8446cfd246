//! glTF's surface model (glTF 2.0, Appendix B, with `specularFactor`), in the shading frame.

use crate::builtin::{max, min};
use crate::ggx::{Ggx, schlick_weight};
use crate::material::Reflection;
use crate::math::{BELOW_ONE, HUGE, INV_PI, TINY, clamp, lerp};
use crate::vector::{Rgb, Vec2, Vec3, vec2, vec3};
use crate::warp::cosine_hemisphere;

/// A dielectric's reflectance at normal incidence.
pub const DIELECTRIC_F0: f32 = 0.04;
/// Below this α, the specular lobe is a perfect mirror.
pub const MIRROR_ALPHA: f32 = 1.0e-4;
/// The density of a direction that light sampling cannot reach, which gives it the whole MIS weight.
pub const DELTA_DENSITY: f32 = HUGE;

/// The BSDF at one point, for one view.
#[derive(Clone, Copy, Debug)]
pub struct Bsdf {
    /// The unit direction towards the viewer. Below the horizon, only the diffuse lobe reflects.
    pub outgoing: Vec3,
    /// The normal of the diffuse lobe. It is +z unless the frame was bent for the specular lobe's sake.
    pub diffuse_normal: Vec3,
    /// The diffuse albedo, before Fresnel takes its share.
    pub diffuse: Rgb,
    /// Specular reflectance at normal incidence.
    pub f0: Rgb,
    /// Specular reflectance at grazing incidence; 0 if there is no specular lobe.
    pub f90: f32,
    /// How much of a dielectric's Fresnel reflection covers the diffuse lobe.
    pub specular: f32,
    /// The microfacets.
    pub ggx: Ggx,
    /// The probability of sampling the specular lobe.
    pub specular_chance: f32,
}

/// The BSDF for one incoming direction, without any delta lobe.
#[derive(Clone, Copy, Debug)]
pub struct BsdfValue {
    /// The BSDF times the cosine.
    pub value: Rgb,
    /// The solid-angle density with which [`Bsdf::sample`] gives the direction.
    pub density: f32,
}

/// A sampled incoming direction.
#[derive(Clone, Copy, Debug)]
pub struct BsdfSample {
    /// The unit direction, leaving the surface.
    pub incoming: Vec3,
    /// The BSDF times the cosine, over the density.
    pub weight: Rgb,
    /// Its solid-angle density, or [`DELTA_DENSITY`].
    pub density: f32,
}

impl Bsdf {
    /// The BSDF of `reflection`, seen from `outgoing`.
    #[inline]
    pub fn new(reflection: Reflection, outgoing: Vec3) -> Self {
        let dielectric = 1.0 - reflection.metallic;
        let coat = dielectric * reflection.specular;
        let bsdf = Self {
            outgoing,
            diffuse_normal: vec3(0.0, 0.0, 1.0),
            diffuse: reflection.base_color * dielectric,
            f0: reflection.base_color.mul_add(reflection.metallic, Rgb::splat(DIELECTRIC_F0 * coat)),
            f90: coat + reflection.metallic,
            specular: reflection.specular,
            ggx: Ggx { alpha: reflection.roughness * reflection.roughness },
            specular_chance: 0.0,
        };
        bsdf.seen_from(outgoing)
    }

    /// The same surface in another view.
    #[inline]
    pub fn seen_from(self, outgoing: Vec3) -> Self {
        let mut bsdf = Self { outgoing, specular_chance: 0.0, ..self };
        if bsdf.f90 > 0.0 && outgoing.z > 0.0 {
            let specular_albedo = bsdf.specular_albedo().luminance();
            let diffuse_albedo = bsdf.diffuse.luminance();
            let share = specular_albedo / max(specular_albedo + diffuse_albedo, TINY);
            bsdf.specular_chance = if diffuse_albedo > 0.0 { clamp(share, 0.1, 0.9) } else { 1.0 };
        }
        bsdf
    }

    /// Whether it has a specular lobe that light sampling can reach.
    #[inline]
    pub fn is_glossy(self) -> bool {
        self.specular_chance > 0.0 && self.ggx.alpha >= MIRROR_ALPHA
    }

    /// An estimate of the specular lobe's albedo, which is exact for a mirror.
    #[inline]
    pub fn specular_albedo(self) -> Rgb {
        self.fresnel(schlick_weight(lerp(self.outgoing.z, 0.5, min(self.ggx.alpha, 0.75))))
    }

    #[inline]
    fn fresnel(self, schlick: f32) -> Rgb {
        (Rgb::splat(self.f90) - self.f0).mul_add(schlick, self.f0)
    }

    /// The value and density for a unit direction that leaves the surface.
    #[inline]
    pub fn evaluate(self, incoming: Vec3) -> BsdfValue {
        let lambert = max(incoming.z, 0.0) * INV_PI;
        let mut result = BsdfValue { value: self.diffuse * lambert, density: (1.0 - self.specular_chance) * lambert };
        if self.f90 > 0.0 && incoming.z > 0.0 {
            let sum = self.outgoing + incoming;
            let length = max(sum.length(), 1.0e-18);
            let schlick = schlick_weight(0.5 * length);
            let diffuse = self.diffuse * (max(incoming.dot(self.diffuse_normal), 0.0) * INV_PI);
            result.value = diffuse * (1.0 - self.specular * lerp(DIELECTRIC_F0, 1.0, schlick));
            if self.is_glossy() {
                let distribution = self.ggx.distribution(sum * (1.0 / length));
                let lobe = distribution * self.ggx.visibility(self.outgoing.z, incoming.z) * incoming.z;
                result.value = self.fresnel(schlick).mul_add(lobe, result.value);
                result.density +=
                    self.specular_chance * distribution * self.ggx.reflection_density_factor(self.outgoing.z);
            }
        }
        result
    }

    /// A direction from the lobe that `choice` picks, or `None` if it falls below the horizon.
    #[inline]
    pub fn sample(self, choice: f32, point: Vec2) -> Option<BsdfSample> {
        let mut incoming = cosine_hemisphere(point);
        if choice < self.specular_chance {
            if self.ggx.alpha < MIRROR_ALPHA {
                return Some(BsdfSample {
                    incoming: vec3(-self.outgoing.x, -self.outgoing.y, self.outgoing.z),
                    weight: self.fresnel(schlick_weight(self.outgoing.z)) * (1.0 / self.specular_chance),
                    density: DELTA_DENSITY,
                });
            }
            let half = self.ggx.sample_visible_normal(self.outgoing, point);
            incoming = half.mul_add(2.0 * half.dot(self.outgoing), -self.outgoing);
        }
        let result = self.evaluate(incoming);
        if result.density <= 0.0 {
            return None;
        }
        Some(BsdfSample { incoming, weight: result.value * (1.0 / result.density), density: result.density })
    }

    /// Like [`Bsdf::sample`], with `point.x` picking the lobe too, so that each lobe's points stay stratified.
    #[inline]
    pub fn sample_stratified(self, point: Vec2) -> Option<BsdfSample> {
        let chance = self.specular_chance;
        let specular = point.x < chance;
        let within =
            (if specular { point.x } else { point.x - chance }) / (if specular { chance } else { 1.0 - chance });
        self.sample(point.x, vec2(min(within, BELOW_ONE), point.y))
    }
}
