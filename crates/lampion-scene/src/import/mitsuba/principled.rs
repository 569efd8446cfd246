//! Mitsuba's Disney BSDFs, as the nearest glTF material.

use glam::Vec3;

use super::Importer;
use super::textures::Role;
use crate::error::Checked;
use crate::import::assembly::Surface;
use crate::import::assembly::plugin::Plugin;
use crate::import::assembly::spectra::LUMINANCE;
use crate::{Clearcoat, Material, Microfacets, Sheen, Volume};

/// Disney's sheen reflects about this share of what glTF's does.
const SHEEN_STRENGTH: f32 = 0.15;

impl<'a> Importer<'a> {
    pub(super) fn principled(&mut self, bsdf: &'a Plugin) -> Checked<Surface> {
        self.assembly.notes.add("Principled BSDFs are approximated by glTF's material", &bsdf.line);
        let is_thin = bsdf.kind == "principledthin";
        let color = self.paint(bsdf, "base_color", Role::Reflectance, 0.5)?;
        let roughness = self.paint(bsdf, "roughness", Role::Number, 0.5)?;
        let metallic = self.paint(bsdf, "metallic", Role::Number, 0.0)?;
        let eta = self.uniform(bsdf, "eta", Role::Number, 0.0)?.x;
        let mut fraction =
            |name, default| self.uniform(bsdf, name, Role::Number, default).map(|value| value.x.clamp(0.0, 1.0));
        let hue = color.typical() / color.typical().dot(LUMINANCE);
        let tinted =
            |amount: f32| if hue.is_finite() { Vec3::ONE.lerp(hue.max(Vec3::ZERO), amount) } else { Vec3::ONE };
        let amplitude = (0.08 * fraction("specular", 0.5)?).sqrt();
        let transmission = fraction("spec_trans", 0.0)?;
        let sheen = SHEEN_STRENGTH * fraction("sheen", 0.0)? * tinted(fraction("sheen_tint", 0.0)?);
        let coat = 0.25 * fraction("clearcoat", 0.0)?;
        let coat_roughness = (0.1 - 0.099 * fraction("clearcoat_gloss", 0.0)?).sqrt();
        let stretch = (1.0 - 0.9 * fraction("anisotropic", 0.0)?).sqrt();
        let material = Material {
            microfacets: Microfacets::SeparableGgx,
            ior: if eta > 0.0 { eta } else { (1.0 + amplitude) / (1.0 - amplitude) },
            specular_color: tinted(fraction("spec_tint", 0.0)?),
            // Without transmission, a thin surface has no specular lobe.
            specular: if is_thin { transmission } else { 1.0 },
            transmission,
            volume: (transmission > 0.0 && !is_thin).then(Volume::default),
            black_back: transmission == 0.0 && !is_thin,
            sheen: (sheen != Vec3::ZERO).then(|| Sheen {
                color: sheen.min(Vec3::ONE),
                roughness: 0.5,
                ..Sheen::default()
            }),
            clearcoat: (coat > 0.0).then(|| Clearcoat {
                strength: coat,
                roughness: coat_roughness,
                ..Clearcoat::default()
            }),
            ..Material::default()
        };
        // Disney tints by the root of the colour at each crossing, so that a solid shows the colour itself.
        let color =
            if material.volume.is_some() { color.map(|color| color.powf(1.0 - 0.5 * transmission)) } else { color };
        bsdf.skip(&[
            "main_specular_sampling_rate",
            "clearcoat_sampling_rate",
            "diffuse_reflectance_sampling_rate",
            "diffuse_transmittance_sampling_rate",
            "specular_reflectance_sampling_rate",
            "specular_transmittance_sampling_rate",
        ]);
        let alphas = [stretch.recip(), stretch].map(|factor| roughness.map(|roughness| factor * roughness * roughness));
        Ok(self.assembly.roughen(Surface { color, metallic, ..material.into() }, alphas, &bsdf.line))
    }
}
