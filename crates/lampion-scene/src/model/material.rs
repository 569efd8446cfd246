//! Materials.

use std::f32::consts::FRAC_PI_2;

use glam::{Vec3, Vec4};
use serde::{Deserialize, Serialize};

use super::{Anisotropy, Clearcoat, Iridescence, Sheen, Texture, Volume};

/// glTF's material with its extensions, or one of the [`Scattering`] models of other formats.
///
/// Both sides of a triangle reflect alike, unless it bounds a [`Volume`] or has a black back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Material {
    /// For messages; may be empty.
    pub name: String,
    /// Which of the fields below apply, and how.
    pub scattering: Scattering,
    /// The shape of the specular lobes.
    pub microfacets: Microfacets,
    /// Albedo, or a metal's reflectance at normal incidence; alpha is in `w`.
    pub base_color: Vec4,
    /// An sRGB factor on the base colour, with linear alpha.
    pub base_color_texture: Option<Texture>,
    /// Blends from dielectric (0) to metal (1).
    pub metallic: f32,
    /// Perceptual roughness: the square root of α. Below 0.01, the surface is perfectly smooth.
    pub roughness: f32,
    /// Linear factors on roughness (green) and metallic (blue).
    pub metallic_roughness_texture: Option<Texture>,
    /// Scales a dielectric's Fresnel reflection; 0 is pure Lambert.
    pub specular: f32,
    /// A linear factor (alpha) on `specular`.
    pub specular_texture: Option<Texture>,
    /// Tints a dielectric's reflection at normal incidence. It may exceed 1.
    pub specular_color: Vec3,
    /// An sRGB factor on the specular colour.
    pub specular_color_texture: Option<Texture>,
    /// The index of refraction behind the front, relative to that before it. As in glTF, 0 stands for infinity.
    pub ior: f32,
    /// The share of the diffuse lobe that passes through instead, tinted by the base colour.
    pub transmission: f32,
    /// A linear factor (red) on the transmission.
    pub transmission_texture: Option<Texture>,
    /// What a closed mesh is filled with. Without it the surface is a thin wall, which does not bend light.
    pub volume: Option<Volume>,
    /// A clear layer over everything else.
    pub clearcoat: Option<Clearcoat>,
    /// Fibres that catch grazing light.
    pub sheen: Option<Sheen>,
    /// Stretches the specular lobes.
    pub anisotropy: Option<Anisotropy>,
    /// A thin film that colours the specular reflection.
    pub iridescence: Option<Iridescence>,
    /// A tangent-space normal map.
    pub normal_texture: Option<Texture>,
    /// Scales the normal map's x and y.
    pub normal_scale: f32,
    /// Emitted radiance.
    pub emission: Vec3,
    /// An sRGB factor on the emission.
    pub emission_texture: Option<Texture>,
    /// Whether the back emits too.
    pub double_sided: bool,
    /// Whether the back reflects nothing, as with Mitsuba's one-sided BSDFs.
    pub black_back: bool,
    /// How alpha removes surface.
    pub alpha_mode: AlphaMode,
}

impl Default for Material {
    /// glTF's default: white, fully rough metal.
    fn default() -> Self {
        Self {
            name: String::new(),
            scattering: Scattering::MetallicRoughness,
            microfacets: Microfacets::Ggx,
            base_color: Vec4::ONE,
            base_color_texture: None,
            metallic: 1.0,
            roughness: 1.0,
            metallic_roughness_texture: None,
            specular: 1.0,
            specular_texture: None,
            specular_color: Vec3::ONE,
            specular_color_texture: None,
            ior: 1.5,
            transmission: 0.0,
            transmission_texture: None,
            volume: None,
            clearcoat: None,
            sheen: None,
            anisotropy: None,
            iridescence: None,
            normal_texture: None,
            normal_scale: 1.0,
            emission: Vec3::ZERO,
            emission_texture: None,
            double_sided: false,
            black_back: false,
            alpha_mode: AlphaMode::Opaque,
        }
    }
}

impl Material {
    /// A perfectly diffuse reflector.
    pub fn lambert(albedo: Vec3) -> Self {
        Self { base_color: albedo.extend(1.0), metallic: 0.0, specular: 0.0, ..Self::default() }
    }

    /// A metal with this reflectance at normal incidence.
    pub fn metal(reflectance: Vec3, roughness: f32) -> Self {
        Self { base_color: reflectance.extend(1.0), roughness, ..Self::default() }
    }

    /// A black surface whose front emits `radiance`.
    pub fn emitter(radiance: Vec3) -> Self {
        Self { emission: radiance, ..Self::lambert(Vec3::ZERO) }
    }

    /// Clear, solid glass with exact Fresnel reflection.
    pub fn glass(ior: f32, roughness: f32) -> Self {
        Self { scattering: Scattering::Dielectric, ior, roughness, volume: Some(Volume::default()), ..Self::default() }
    }

    /// Sets roughness and anisotropy from the microfacets' α along the tangent and across it, each at most 1.
    pub fn with_alphas(self, along: f32, across: f32) -> Self {
        let (narrow, wide) = (along.min(across), along.max(across));
        let anisotropy = (narrow < wide).then(|| Anisotropy {
            strength: ((wide - narrow) / (1.0 - narrow)).sqrt(),
            rotation: if along < across { FRAC_PI_2 } else { 0.0 },
            texture: None,
        });
        Self { roughness: narrow.sqrt(), anisotropy, ..self }
    }

    /// Every texture that it names.
    pub fn textures(&self) -> impl Iterator<Item = Texture> {
        let own = [
            self.base_color_texture,
            self.metallic_roughness_texture,
            self.specular_texture,
            self.specular_color_texture,
            self.transmission_texture,
            self.normal_texture,
            self.emission_texture,
            self.anisotropy.and_then(|anisotropy| anisotropy.texture),
        ];
        let clearcoat = self.clearcoat.map(|coat| [coat.texture, coat.roughness_texture, coat.normal_texture]);
        let sheen = self.sheen.map(|sheen| [sheen.color_texture, sheen.roughness_texture]);
        let film = self.iridescence.map(|film| [film.texture, film.thickness_texture]);
        let layers = clearcoat.into_iter().flatten().chain([sheen, film].into_iter().flatten().flatten());
        own.into_iter().chain(layers).flatten()
    }
}

/// How a surface scatters light beneath its sheen and clearcoat.
///
/// All but the first ignore `metallic`, `specular`, `transmission` and `iridescence`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Scattering {
    /// glTF's model, with Schlick's Fresnel approximation.
    MetallicRoughness,
    /// `KHR_materials_pbrSpecularGlossiness`. The base colour is the diffuse colour, `specular_color` the reflectance at
    /// normal incidence, and `roughness` one minus the glossiness, which `specular_color_texture`'s alpha multiplies.
    SpecularGlossiness,
    /// `KHR_materials_unlit`: both sides emit the base colour, and nothing is reflected.
    Unlit,
    /// A metal with exact Fresnel reflection, times the base colour.
    Conductor {
        /// The real part of the index of refraction.
        eta: Vec3,
        /// The imaginary part.
        k: Vec3,
    },
    /// Glass with exact Fresnel reflection. `specular_color` tints what is reflected, and the base colour what passes.
    /// Without a volume it is a thin pane, with the reflections between its two faces.
    Dielectric,
    /// A diffuse base under a dielectric with exact Fresnel reflection, which `specular_color` tints: Mitsuba's
    /// `plastic` and `roughplastic`.
    Plastic {
        /// Whether reflections inside the coat deepen the colour, as they really do and as in pbrt's `coateddiffuse`.
        nonlinear: bool,
    },
}

/// A distribution of microfacet normals, with its masking and shadowing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Microfacets {
    /// GGX, height-correlated, as in glTF and pbrt.
    Ggx,
    /// GGX with independent masking and shadowing, as in Mitsuba.
    SeparableGgx,
    /// Beckmann with independent masking and shadowing, as in Mitsuba.
    Beckmann,
}

/// How a material's alpha removes surface.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum AlphaMode {
    /// Alpha is ignored.
    Opaque,
    /// The surface exists where alpha is at least this cutoff.
    Mask(f32),
    /// Alpha is the chance that the surface exists.
    Blend,
}
