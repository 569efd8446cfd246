//! The optional parts of a material. Each follows its glTF extension, and has that extension's defaults.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::Texture;

/// The inside of a closed mesh, which refracts and absorbs but does not scatter: `KHR_materials_volume`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Volume {
    /// Light falls by `exp(−absorption × distance)`, with distance measured in the world.
    pub absorption: Vec3,
}

impl Volume {
    /// The volume in which white light has turned to `color` after `distance`, which may be infinite.
    pub fn attenuating(color: Vec3, distance: f32) -> Self {
        Self { absorption: color.map(|channel| channel.clamp(1e-30, 1.0).ln().abs() / distance) }
    }
}

/// A clear layer with an index of refraction of 1.5: `KHR_materials_clearcoat`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Clearcoat {
    /// How much of the layer there is, from 0 to 1.
    pub strength: f32,
    /// A linear factor (red) on the strength.
    pub texture: Option<Texture>,
    /// Perceptual roughness.
    pub roughness: f32,
    /// A linear factor (green) on the roughness.
    pub roughness_texture: Option<Texture>,
    /// The layer's own normal map. The material's does not apply to it.
    pub normal_texture: Option<Texture>,
    /// Scales the normal map's x and y.
    pub normal_scale: f32,
}

impl Default for Clearcoat {
    fn default() -> Self {
        Self {
            strength: 0.0,
            texture: None,
            roughness: 0.0,
            roughness_texture: None,
            normal_texture: None,
            normal_scale: 1.0,
        }
    }
}

/// Fibres that stand on the surface: `KHR_materials_sheen`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sheen {
    /// Their reflectance.
    pub color: Vec3,
    /// An sRGB factor on the colour.
    pub color_texture: Option<Texture>,
    /// Perceptual roughness.
    pub roughness: f32,
    /// A linear factor (alpha) on the roughness.
    pub roughness_texture: Option<Texture>,
}

/// Microfacets that are rougher in one direction: `KHR_materials_anisotropy`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Anisotropy {
    /// In that direction, α is blended towards 1 by the square of this.
    pub strength: f32,
    /// The direction, in radians from the tangent towards the bitangent.
    pub rotation: f32,
    /// Linear: a direction in tangent space (red and green) that the rotation turns, and a factor on the strength (blue).
    pub texture: Option<Texture>,
}

/// Interference in a thin film: `KHR_materials_iridescence`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Iridescence {
    /// Blends from the plain reflection (0) to the film's (1).
    pub strength: f32,
    /// A linear factor (red) on the strength.
    pub texture: Option<Texture>,
    /// The film's index of refraction.
    pub ior: f32,
    /// Its thickness in nanometres where the texture is 0, and where it is 1 or absent.
    pub thickness: [f32; 2],
    /// Linear: blends (green) between the two thicknesses.
    pub thickness_texture: Option<Texture>,
}

impl Default for Iridescence {
    fn default() -> Self {
        Self { strength: 0.0, texture: None, ior: 1.3, thickness: [100.0, 400.0], thickness_texture: None }
    }
}
