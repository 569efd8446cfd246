//! The lobes of a layered material, and their values.
//!
//! From the top: a clearcoat, a sheen, facets that reflect or let light through, and a diffuse base. Each upper layer
//! dims those beneath by its albedo for the view, so the stack conserves energy but is not quite reciprocal.

use crate::bsdf::{BsdfValue, DIELECTRIC_F0};
use crate::builtin::{max, min};
use crate::ggx::schlick_weight;
use crate::layered::{
    FACETS_GGX, Facets, Finish, MODEL_GLTF, MODEL_NONLINEAR_PLASTIC, Split, sheen_albedo, sheen_reflectance,
};
use crate::math::{INV_PI, TINY, lerp, square};
use crate::vector::{Frame, Rgb, Vec3, vec3};

/// A lobe that is there at all is sampled as if it had at least this share of the albedo.
const LEAST_LOBE_SHARE: f32 = 0.12;

/// How a ray meets a layered surface. All vectors are in one space, in which the BSDF takes and gives directions.
#[derive(Clone, Copy, Debug, Default)]
pub struct Encounter {
    /// The unit direction towards the viewer, which is above both frames' horizons.
    pub outgoing: Vec3,
    /// The triangle's unit normal on the viewer's side.
    pub geometric_normal: Vec3,
    /// The frame of all but the clearcoat. Anisotropy stretches along its tangent.
    pub frame: Frame,
    /// What was added to that frame's normal to keep mirror rays out of the triangle. The diffuse base ignores it.
    pub bend: Vec3,
    /// The clearcoat's frame.
    pub coat_frame: Frame,
    /// Whether the viewer is behind the triangle.
    pub from_behind: bool,
}

/// The probabilities of sampling each lobe.
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs)]
pub struct LobeChances {
    pub facets: f32,
    pub coat: f32,
    pub sheen: f32,
    pub diffuse: f32,
}

/// A layered BSDF at one point, for one view. The default stands for a material that is not layered.
#[derive(Clone, Copy, Debug, Default)]
pub struct LayeredBsdf {
    /// Whether the material is layered. If not, the other fields mean nothing.
    pub present: bool,
    /// Whether light samples count here. If not, BSDF samples take the whole MIS weight.
    pub lit: bool,
    /// The factors, with textures applied.
    pub finish: Finish,
    /// The view and the frames.
    pub encounter: Encounter,
    /// Where rays that pass through start, in the world.
    pub far_origin: Vec3,
    /// The index of refraction beyond the surface, over that on the viewer's side.
    pub eta: f32,
    /// The clearcoat's reflectance.
    pub coat_share: f32,
    /// Multiplies the sheen's colour.
    pub sheen_share: f32,
    /// What both leave to the facets and the base.
    pub base_share: f32,
    /// The diffuse albedo, but for the share of incoming light that enters.
    pub diffuse: Rgb,
    /// An estimate of all lobes' albedo, for roulette.
    pub albedo: Rgb,
    /// How often each lobe is sampled.
    pub chances: LobeChances,
}

impl LayeredBsdf {
    /// The BSDF of `finish`.
    pub fn new(finish: Finish, encounter: Encounter) -> Self {
        let cosine = encounter.outgoing.dot(encounter.frame.normal);
        let coat_cosine = encounter.outgoing.dot(encounter.coat_frame.normal);
        let coat_share = finish.coat * lerp(DIELECTRIC_F0, 1.0, schlick_weight(coat_cosine));
        let mut sheen = 0.0_f32;
        if !finish.sheen_color.is_zero() {
            sheen = sheen_albedo(finish.sheen_roughness, cosine);
        }
        let mut bsdf = Self {
            present: true,
            lit: false,
            finish,
            encounter,
            far_origin: Vec3::ZERO,
            eta: if finish.solid != 0 && encounter.from_behind { 1.0 / finish.ior } else { finish.ior },
            coat_share,
            sheen_share: (1.0 - coat_share) / max(sheen, 1.0),
            base_share: (1.0 - coat_share) * max(1.0 - min(sheen, 1.0) * finish.sheen_color.max_component(), 0.0),
            diffuse: finish.base_color * (1.0 - finish.transmission),
            albedo: Rgb::ZERO,
            chances: LobeChances::default(),
        };
        if finish.is_plastic() {
            bsdf.diffuse = plastic_diffuse(&finish, cosine);
        }
        bsdf.weigh_lobes(cosine, finish.sheen_color * (sheen * bsdf.sheen_share));
        bsdf.lit = bsdf.chances.diffuse + bsdf.chances.sheen > 0.0
            || bsdf.facets().is_rough()
            || (bsdf.chances.coat > 0.0 && bsdf.coat_facets().is_rough());
        bsdf
    }

    /// Sets the albedo and the chances.
    #[inline]
    fn weigh_lobes(&mut self, cosine: f32, sheen: Rgb) {
        let finish = self.finish;
        let split = finish.split(lerp(cosine, 0.5, min(square(finish.roughness), 0.75)), self.eta);
        let facets = self.passing(split) + split.reflected * self.base_share;
        let diffuse = self.diffuse * (split.entering * self.base_share);
        self.albedo = facets + diffuse + sheen + Rgb::splat(self.coat_share);

        let least = max(LEAST_LOBE_SHARE * self.albedo.luminance(), 1.0e-12);
        let has_facets =
            finish.model != MODEL_GLTF || finish.specular + finish.metallic + finish.transmission + finish.film > 0.0;
        let has_diffuse = !self.diffuse.is_zero() && finish.metallic < 1.0;
        let weights = LobeChances {
            facets: if has_facets { max(facets.luminance(), least) } else { 0.0 },
            coat: if self.coat_share > 0.0 { max(self.coat_share, least) } else { 0.0 },
            sheen: if finish.sheen_color.is_zero() { 0.0 } else { max(sheen.luminance(), least) },
            diffuse: if has_diffuse { max(diffuse.luminance(), least) } else { 0.0 },
        };
        let total = max(weights.facets + weights.coat + weights.sheen + weights.diffuse, TINY);
        self.chances = LobeChances {
            facets: weights.facets / total,
            coat: weights.coat / total,
            sheen: weights.sheen / total,
            diffuse: weights.diffuse / total,
        };
    }

    /// The facets beneath the sheen.
    #[inline]
    pub fn facets(&self) -> Facets {
        Facets::new(self.finish.facets, self.finish.roughness, self.finish.anisotropy)
    }

    /// The clearcoat's facets.
    #[inline]
    pub fn coat_facets(&self) -> Facets {
        Facets::new(FACETS_GGX, self.finish.coat_roughness, 0.0)
    }

    /// Whether some of its light comes from where no light sample reaches.
    #[inline]
    pub fn needs_bsdf_samples(&self) -> bool {
        let has_mirror = (self.chances.facets > 0.0 && !self.facets().is_rough())
            || (self.chances.coat > 0.0 && !self.coat_facets().is_rough());
        has_mirror || self.finish.transmission > 0.0 || !self.lit
    }

    /// The light that passes through a facet with this split, before refraction changes its radiance.
    #[inline]
    pub fn passing(&self, split: Split) -> Rgb {
        self.finish.base_color * (split.entering * self.finish.transmission * self.base_share)
    }

    /// The probability of going on by reflection from a sampled facet with this split, and not through it.
    #[inline]
    pub fn reflection_chance(&self, split: Split) -> f32 {
        let reflected = split.reflected.luminance() * self.base_share;
        let passing = self.passing(split).luminance();
        if passing > 0.0 { reflected / (reflected + passing) } else { 1.0 }
    }

    /// The value and density for a unit direction on the viewer's side, without any delta lobe.
    #[cold]
    pub fn reflection(&self, direction: Vec3) -> BsdfValue {
        let mut result = BsdfValue { value: Rgb::ZERO, density: 0.0 };
        let incoming = self.encounter.frame.to_local(direction);
        if incoming.z > 0.0 {
            let outgoing = self.encounter.frame.to_local(self.encounter.outgoing);
            let split = self.finish.split(0.5 * (outgoing + incoming).length(), self.eta);
            let entering =
                if self.finish.is_plastic() { self.finish.entering_share(incoming.z) } else { split.entering };
            let lambert = incoming.z * INV_PI;
            let diffuse = entering * max(incoming.z - direction.dot(self.encounter.bend), 0.0) * INV_PI;
            let gloss = facet_reflection(self.facets(), outgoing, incoming);
            result = BsdfValue {
                value: self.diffuse.mul_add(diffuse, split.reflected * gloss.value) * self.base_share,
                density: self.chances.diffuse * lambert
                    + self.chances.facets * self.reflection_chance(split) * gloss.density,
            };
            if self.chances.sheen > 0.0 {
                let sheen = self.sheen_share * sheen_reflectance(self.finish.sheen_roughness, outgoing, incoming);
                result.value = self.finish.sheen_color.mul_add(sheen, result.value);
                result.density += self.chances.sheen * (0.5 * INV_PI);
            }
        }
        if self.chances.coat > 0.0 {
            let frame = self.encounter.coat_frame;
            let coat = facet_reflection(
                self.coat_facets(),
                frame.to_local(self.encounter.outgoing),
                frame.to_local(direction),
            );
            result.value = result.value + Rgb::splat(self.coat_share * coat.value);
            result.density += self.chances.coat * coat.density;
        }
        result
    }

    /// The value and density for a unit direction on the far side, without any delta lobe.
    pub fn transmission(&self, direction: Vec3) -> BsdfValue {
        let outgoing = self.encounter.frame.to_local(self.encounter.outgoing);
        let incoming = self.encounter.frame.to_local(direction);
        let thin = self.finish.solid == 0;
        // A thin wall passes what it would reflect, mirrored in its plane (`KHR_materials_transmission`).
        let sum = if thin {
            outgoing + vec3(incoming.x, incoming.y, -incoming.z)
        } else {
            incoming.mul_add(self.eta, outgoing)
        };
        let length_squared = sum.dot(sum);
        let normal = sum * (1.0 / max(length_squared, TINY).sqrt()).copysign(sum.z);
        let cosine = outgoing.dot(normal);
        let beyond = if thin { cosine } else { -incoming.dot(normal) };
        let facets = self.facets();
        if !facets.is_rough() || incoming.z >= 0.0 || cosine <= 0.0 || beyond <= 0.0 || length_squared < 1.0e-10 {
            return BsdfValue { value: Rgb::ZERO, density: 0.0 };
        }
        let split = self.finish.split(cosine, self.eta);
        let density = facets.density(outgoing, normal) * self.compression() * beyond / length_squared;
        BsdfValue {
            value: self.passing(split) * (facets.weight(outgoing, incoming, normal) * density / self.compression()),
            density: self.chances.facets * (1.0 - self.reflection_chance(split)) * density,
        }
    }

    /// How much greater radiance is beyond the surface: `η²` for a solid (Veach 1997, §5.2), and 1 for a thin wall.
    #[inline]
    pub fn compression(&self) -> f32 {
        if self.finish.solid == 0 { 1.0 } else { square(self.eta) }
    }
}

/// The diffuse albedo of plastic for a view with this cosine, with the reflections inside its coat summed, as in
/// Mitsuba's `plastic`.
#[inline]
fn plastic_diffuse(finish: &Finish, cosine: f32) -> Rgb {
    let color = finish.base_color;
    let kept = (if finish.model == MODEL_NONLINEAR_PLASTIC { color } else { Rgb::ONE }) * finish.inner_reflectance;
    vec3(color.x / (1.0 - kept.x), color.y / (1.0 - kept.y), color.z / (1.0 - kept.z))
        * (finish.entering_share(cosine) / square(finish.ior))
}

/// Reflection from facets that absorb nothing.
#[derive(Clone, Copy, Debug)]
struct Gloss {
    /// The BRDF times the cosine.
    value: f32,
    density: f32,
}

fn facet_reflection(facets: Facets, outgoing: Vec3, incoming: Vec3) -> Gloss {
    if !facets.is_rough() || incoming.z <= 0.0 {
        return Gloss { value: 0.0, density: 0.0 };
    }
    let sum = outgoing + incoming;
    let length = max(sum.length(), 1.0e-18);
    let normal = sum * (1.0 / length);
    let density = max(facets.density(outgoing, normal), 0.0) / (2.0 * length);
    Gloss { value: facets.weight(outgoing, incoming, normal) * density, density }
}
