//! The optional parts of a material. One without effect is `None`, so that it costs nothing to render.

use super::material::normal_scale;
use super::{Importer, schema};
use crate::error::{Checked, Place};
use crate::{Anisotropy, Clearcoat, Iridescence, Sheen, Volume};

impl Importer<'_> {
    pub(super) fn volume(&mut self, volume: &schema::Volume, place: Place) -> Option<Volume> {
        // Some exporters write 0 for the infinite default.
        let distance = volume.attenuation_distance.filter(|&distance| distance != 0.0).unwrap_or(f32::INFINITY);
        let color = self.fractions("attenuationColor", volume.attenuation_color.unwrap_or([1.0; 3]), place);
        (volume.thickness_factor > 0.0).then(|| Volume::attenuating(color.into(), distance))
    }

    pub(super) fn clearcoat(&mut self, coat: &schema::Clearcoat, place: Place) -> Checked<Option<Clearcoat>> {
        if coat.clearcoat_factor == 0.0 {
            return Ok(None);
        }
        Ok(Some(Clearcoat {
            strength: self.fraction("clearcoatFactor", coat.clearcoat_factor, place),
            texture: self.texture(&coat.clearcoat_texture)?,
            roughness: self.fraction("clearcoatRoughnessFactor", coat.clearcoat_roughness_factor, place),
            roughness_texture: self.texture(&coat.clearcoat_roughness_texture)?,
            normal_texture: self.texture(&coat.clearcoat_normal_texture)?,
            normal_scale: normal_scale(&coat.clearcoat_normal_texture),
        }))
    }

    pub(super) fn sheen(&mut self, sheen: &schema::Sheen, place: Place) -> Checked<Option<Sheen>> {
        if sheen.sheen_color_factor == [0.0; 3] {
            return Ok(None);
        }
        Ok(Some(Sheen {
            color: self.fractions("sheenColorFactor", sheen.sheen_color_factor, place).into(),
            color_texture: self.texture(&sheen.sheen_color_texture)?,
            roughness: self.fraction("sheenRoughnessFactor", sheen.sheen_roughness_factor, place),
            roughness_texture: self.texture(&sheen.sheen_roughness_texture)?,
        }))
    }

    pub(super) fn anisotropy(&mut self, anisotropy: &schema::Anisotropy, place: Place) -> Checked<Option<Anisotropy>> {
        if anisotropy.anisotropy_strength == 0.0 {
            return Ok(None);
        }
        Ok(Some(Anisotropy {
            strength: self.fraction("anisotropyStrength", anisotropy.anisotropy_strength, place),
            rotation: anisotropy.anisotropy_rotation,
            texture: self.texture(&anisotropy.anisotropy_texture)?,
        }))
    }

    pub(super) fn iridescence(&mut self, film: &schema::Iridescence, place: Place) -> Checked<Option<Iridescence>> {
        if film.iridescence_factor == 0.0 {
            return Ok(None);
        }
        let Iridescence { ior, thickness: [thinnest, thickest], .. } = Iridescence::default();
        Ok(Some(Iridescence {
            strength: self.fraction("iridescenceFactor", film.iridescence_factor, place),
            texture: self.texture(&film.iridescence_texture)?,
            ior: film.iridescence_ior.unwrap_or(ior),
            thickness: [
                film.iridescence_thickness_minimum.unwrap_or(thinnest),
                film.iridescence_thickness_maximum.unwrap_or(thickest),
            ],
            thickness_texture: self.texture(&film.iridescence_thickness_texture)?,
        }))
    }
}
