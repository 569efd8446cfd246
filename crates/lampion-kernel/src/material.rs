//! A material's numbers and maps, evaluated at a point.

use bytemuck::{Pod, Zeroable};

use crate::attributes::Interpolator;
use crate::geometry::Hit;
use crate::scene::Scene;
use crate::texture::texture_value;
use crate::vector::Rgb;

/// [`Reflection::flags`]: it emits.
pub const MATERIAL_EMITS: u32 = 1;
/// [`Reflection::flags`]: its back emits too.
pub const MATERIAL_TWO_SIDED: u32 = 2;
/// [`Reflection::flags`]: it reflects some light.
pub const MATERIAL_SCATTERS: u32 = 4;
/// [`Reflection::flags`]: it has a specular lobe.
pub const MATERIAL_GLOSSY: u32 = 8;
/// [`Reflection::flags`]: textures change how it reflects.
pub const MATERIAL_MAPPED: u32 = 16;
/// [`Reflection::flags`]: a texture changes what it emits.
pub const MATERIAL_EMISSION_MAPPED: u32 = 32;
/// [`Reflection::flags`]: it exists where alpha reaches the cutoff.
pub const MATERIAL_ALPHA_MASK: u32 = 64;
/// [`Reflection::flags`]: it exists with probability alpha.
pub const MATERIAL_ALPHA_BLEND: u32 = 128;
/// [`Reflection::flags`]: it is shaded by its [`crate::layered::Layers`], and these factors only stand in for them.
pub const MATERIAL_LAYERED: u32 = 256;
/// [`Reflection::flags`]: its layers have textures of their own.
pub const MATERIAL_LAYERS_MAPPED: u32 = 512;
/// [`Reflection::flags`]: it bounds a volume that absorbs.
pub const MATERIAL_ABSORBS: u32 = 1024;
/// [`Reflection::flags`]: its back reflects nothing.
pub const MATERIAL_BLACK_BACK: u32 = 2048;
/// [`Reflection::flags`]: vertex colours multiply what it emits.
pub const MATERIAL_UNLIT: u32 = 4096;

/// glTF's metallic-roughness material, in parts that are loaded separately.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Material {
    /// What every hit needs.
    pub reflection: Reflection,
    /// What textured hits need.
    pub maps: Maps,
    /// What it emits.
    pub emission: Emission,
}

/// The factors of a material's BSDF.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Reflection {
    /// Albedo, or a metal's reflectance at normal incidence.
    pub base_color: Rgb,
    /// Blends from dielectric (0) to metal (1).
    pub metallic: f32,
    /// The square root of GGX's α.
    pub roughness: f32,
    /// Scales the dielectric's Fresnel reflection.
    pub specular: f32,
    /// `MATERIAL_*` bits.
    pub flags: u32,
    /// Its index in [`Scene::layers`], if it is layered.
    pub layers: u32,
}

/// The indices of a material's textures, each of which may be [`crate::scene::NONE`], and their settings.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Maps {
    /// A factor on the base colour and alpha.
    pub base_color: u32,
    /// Factors on roughness (green) and metallic (blue).
    pub metallic_roughness: u32,
    /// A tangent-space normal.
    pub normal: u32,
    /// Scales the normal's x and y.
    pub normal_scale: f32,
    /// The factor of alpha.
    pub alpha: f32,
    /// The least alpha at which a masked surface exists.
    pub alpha_cutoff: f32,
    /// Fills the record to a multiple of 16 bytes.
    pub padding: [u32; 2],
}

/// What a material emits.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Emission {
    /// Radiance where the texture is white.
    pub radiance: Rgb,
    /// The texture's index, or [`crate::scene::NONE`].
    pub texture: u32,
}

/// The chance that a surface with alpha exists at `hit`.
#[inline(never)]
pub fn coverage(scene: &Scene, hit: Hit) -> f32 {
    let material = scene.quads.at(hit.triangle >> 1_u32).material;
    let maps = scene.materials.at(material).maps;
    let point = interpolator_at(scene, hit);
    let alpha = maps.alpha * point.color(scene).w * texture_value(scene, maps.base_color, point).w;
    let masked = scene.materials.at(material).reflection.flags & MATERIAL_ALPHA_MASK != 0;
    if masked { (alpha >= maps.alpha_cutoff) as u32 as f32 } else { alpha }
}

/// The emission texture's factor at `hit`, on a material with these `MATERIAL_*` flags.
#[inline]
pub fn emission_factor(scene: &Scene, flags: u32, hit: Hit) -> Rgb {
    let mut factor = Rgb::ONE;
    if scene.features.attributes != 0 && flags & (MATERIAL_EMISSION_MAPPED | MATERIAL_UNLIT) != 0 {
        let texture = scene.materials.at(scene.quads.at(hit.triangle >> 1_u32).material).emission.texture;
        let point = interpolator_at(scene, hit);
        factor = texture_value(scene, texture, point).xyz;
        if flags & MATERIAL_UNLIT != 0 {
            factor = factor * point.color(scene).xyz;
        }
    }
    factor
}

/// The attributes at `hit`.
#[inline]
pub fn interpolator_at(scene: &Scene, hit: Hit) -> Interpolator {
    Interpolator::new(scene, scene.quads.at(hit.triangle >> 1_u32).corners, hit.triangle, hit.barycentric)
}
