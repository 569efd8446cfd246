//! The function to fit: glTF's specular lobe times the cosine, for one view.

use lampion_kernel::ggx::{Ggx, schlick_weight};
use lampion_kernel::ltc_table::LtcAlbedo;
use lampion_kernel::math::lerp;
use lampion_kernel::vector::{Vec2, Vec3, vec2, vec3};

const ALBEDO_POINTS: usize = 8192;

/// GGX with height-correlated Smith masking and Schlick's Fresnel term, viewed in the xz-plane.
#[derive(Clone, Copy)]
pub struct SpecularLobe {
    ggx: Ggx,
    outgoing: Vec3,
    pub albedo: LtcAlbedo,
    /// `F₀`, which may be changed: the albedo covers every value.
    pub reflectance: f32,
}

impl SpecularLobe {
    pub fn new(roughness: f32, view_cosine: f32, reflectance: f32) -> Self {
        let outgoing = vec3((1.0 - view_cosine * view_cosine).sqrt(), 0.0, view_cosine);
        let mut lobe =
            Self { ggx: Ggx { alpha: roughness * roughness }, outgoing, albedo: LtcAlbedo::default(), reflectance };
        let (mut of_black, mut of_white) = (0.0, 0.0);
        for incoming in lattice(ALBEDO_POINTS).map(|u| lobe.sample(u)) {
            let weight = f64::from(lobe.sample_weight(incoming)) / ALBEDO_POINTS as f64;
            of_black += weight * f64::from(lobe.schlick(incoming));
            of_white += weight;
        }
        lobe.albedo = LtcAlbedo { of_black: of_black as f32, of_white: of_white as f32 };
        lobe
    }

    /// A reflection about a visible normal, on the side `y ≥ 0` of the plane of symmetry. It may be below the horizon.
    pub fn sample(&self, u: Vec2) -> Vec3 {
        let half = self.ggx.sample_visible_normal(self.outgoing, vec2(u.x, 0.5 + 0.5 * u.y));
        half.mul_add(2.0 * half.dot(self.outgoing), -self.outgoing)
    }

    /// The density of reflections about visible normals, on both sides.
    pub fn sampling_density(&self, incoming: Vec3) -> f32 {
        let sum = self.outgoing + incoming;
        if sum.z <= 0.0 {
            return 0.0;
        }
        self.ggx.distribution(sum.normalize()) * self.ggx.reflection_density_factor(self.outgoing.z)
    }

    /// The lobe over its albedo.
    pub fn density(&self, incoming: Vec3) -> f32 {
        let fresnel = lerp(self.reflectance, 1.0, self.schlick(incoming));
        let value = self.sampling_density(incoming) * self.sample_weight(incoming) * fresnel;
        value / self.albedo.at_reflectance(self.reflectance)
    }

    /// The lobe without Fresnel, over the sampling density.
    fn sample_weight(&self, incoming: Vec3) -> f32 {
        let cosine = incoming.z.max(0.0);
        self.ggx.visibility(self.outgoing.z, cosine) * cosine / self.ggx.reflection_density_factor(self.outgoing.z)
    }

    fn schlick(&self, incoming: Vec3) -> f32 {
        schlick_weight(0.5 * (self.outgoing + incoming).length())
    }
}

/// Evenly spread points of the unit square: a golden-ratio lattice.
pub fn lattice(count: usize) -> impl Iterator<Item = Vec2> {
    const GOLDEN_RATIO: f64 = 1.618_033_988_749_895;
    (0..count).map(move |i| vec2(((i as f64 + 0.5) * GOLDEN_RATIO).fract() as f32, (i as f32 + 0.5) / count as f32))
}
