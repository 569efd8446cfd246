//! The record of a layered material.

use bytemuck::{Pod, Zeroable};

use crate::math::clamp;
use crate::vector::{Rgb, Vec2};

/// [`Finish::model`]: glTF's blend of a metal and a dielectric, with Schlick's Fresnel approximation.
pub const MODEL_GLTF: u32 = 0;
/// [`Finish::model`]: a metal with exact Fresnel reflection.
pub const MODEL_CONDUCTOR: u32 = 1;
/// [`Finish::model`]: glass with exact Fresnel reflection.
pub const MODEL_GLASS: u32 = 2;
/// [`Finish::model`]: a diffuse base under a dielectric, whose colour the inner reflections leave alone.
pub const MODEL_PLASTIC: u32 = 3;
/// [`Finish::model`]: the same, but they deepen the colour.
pub const MODEL_NONLINEAR_PLASTIC: u32 = 4;

/// The terms of [`Finish::entry_curve`].
pub const ENTRY_TERMS: usize = 8;
/// The length of [`LayerMaps::factors`].
pub const FACTOR_MAPS: usize = 9;

/// A layered material, in parts that are loaded separately.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Layers {
    /// Its factors.
    pub finish: Finish,
    /// The textures that multiply them, beside the material's own.
    pub maps: LayerMaps,
    /// How much of the light its inside absorbs per unit of length.
    pub absorption: Rgb,
    /// Fills the record to a multiple of 16 bytes.
    pub padding: u32,
}

/// The numbers that decide how a point of a layered material scatters.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Finish {
    /// The diffuse albedo, the tint of what passes, and a metal's reflectance.
    pub base_color: Rgb,
    /// A `MODEL_*` value.
    pub model: u32,
    /// For glTF, the dielectric's reflectance at normal incidence, before it is capped. Else the reflection's tint.
    pub specular_color: Rgb,
    /// Scales glTF's dielectric reflection.
    pub specular: f32,
    /// A conductor's index of refraction.
    pub eta: Rgb,
    /// A dielectric's index of refraction.
    pub ior: f32,
    /// A conductor's extinction coefficient.
    pub k: Rgb,
    /// Blends from glTF's dielectric (0) to its metal (1).
    pub metallic: f32,
    /// The square root of the microfacets' α.
    pub roughness: f32,
    /// Along the tangent, α is blended towards 1 by the square of this.
    pub anisotropy: f32,
    /// A `FACETS_*` value.
    pub facets: u32,
    /// The share of the light that enters which passes through instead of diffusing.
    pub transmission: f32,
    /// The sheen's reflectance.
    pub sheen_color: Rgb,
    /// The square root of the sheen's α.
    pub sheen_roughness: f32,
    /// How much clearcoat there is.
    pub coat: f32,
    /// The square root of the clearcoat's α.
    pub coat_roughness: f32,
    /// How much of the reflection is the thin film's.
    pub film: f32,
    /// The film's index of refraction.
    pub film_ior: f32,
    /// The film's thickness in nanometres.
    pub film_thickness: f32,
    /// 1 if the surface bounds a volume, 0 if it is a thin wall.
    pub solid: u32,
    /// The share of diffuse light inside plastic that its surface turns back.
    pub inner_reflectance: f32,
    /// Fills the record to a multiple of 16 bytes.
    pub padding: u32,
    /// The share of light that enters plastic, as a Chebyshev series in `2 cos θ − 1`.
    pub entry_curve: [f32; ENTRY_TERMS],
}

impl Finish {
    /// Whether the model is either kind of plastic.
    #[inline]
    pub fn is_plastic(&self) -> bool {
        self.model >= MODEL_PLASTIC
    }

    /// The share of light that enters plastic from a direction with this cosine, by Clenshaw's recurrence.
    #[inline]
    pub fn entering_share(&self, cosine: f32) -> f32 {
        let x = cosine.mul_add(2.0, -1.0);
        let mut last = 0.0_f32;
        let mut before = 0.0_f32;
        for step in 1..ENTRY_TERMS {
            let next = (2.0 * x).mul_add(last, self.entry_curve[ENTRY_TERMS - step] - before);
            before = last;
            last = next;
        }
        clamp(x.mul_add(last, self.entry_curve[0] - before), 0.0, 1.0)
    }
}

/// The indices of a layered material's further textures, each of which may be [`crate::scene::NONE`], and their
/// settings. The channels are those of glTF's extensions.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct LayerMaps {
    /// Factors on specular, the specular colour, transmission, the sheen's colour and roughness, the clearcoat and its
    /// roughness, and the film; then the blend from `least_film_thickness` to the finish's thickness.
    pub factors: [u32; FACTOR_MAPS],
    /// 1 if the alpha of the specular colour's texture multiplies one minus the roughness, else 0.
    pub has_glossiness: u32,
    /// The film's thickness where its texture is black.
    pub least_film_thickness: f32,
    /// The clearcoat's normal.
    pub coat_normal: u32,
    /// Scales that normal's x and y.
    pub coat_normal_scale: f32,
    /// The anisotropy's direction and strength.
    pub anisotropy: u32,
    /// The cosine and sine of the angle that turns the anisotropy's direction.
    pub anisotropy_turn: Vec2,
}
