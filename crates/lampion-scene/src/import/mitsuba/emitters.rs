//! Mitsuba's emitters that stand on their own.

use std::f32::consts::FRAC_PI_2;

use glam::{Affine3A, Vec3};

use super::textures::Role;
use super::{Importer, transform};
use crate::error::{Checked, Within};
use crate::import::assembly::plugin::Plugin;

impl<'a> Importer<'a> {
    pub(super) fn add_emitter(&mut self, emitter: &'a Plugin) -> Checked {
        let line = &emitter.line;
        let to_world = transform(emitter, "to_world")?;
        let (origin, forward) = (to_world.translation.into(), to_world.transform_vector3(Vec3::Z));
        match &*emitter.kind {
            "point" => {
                let intensity = self.uniform(emitter, "intensity", Role::Emission, 1.0)?;
                self.assembly.point_light(emitter.vector("position", origin)?, intensity);
            }
            "spot" => {
                let intensity = self.uniform(emitter, "intensity", Role::Emission, 1.0)?;
                let outer = emitter.number("cutoff_angle", 20.0)?;
                let angles = [emitter.number("beam_width", 0.75 * outer)?, outer].map(f32::to_radians);
                self.assembly.spot_light(origin, forward, angles, intensity, line).within(line)?;
            }
            "directional" => {
                let irradiance = self.uniform(emitter, "irradiance", Role::Emission, 1.0)?;
                self.assembly.sun(emitter.vector("direction", forward)?, irradiance).within(line)?;
            }
            "constant" => {
                let radiance = self.uniform(emitter, "radiance", Role::Emission, 1.0)?;
                self.assembly.environment(radiance, None, line).within(line)?;
            }
            "envmap" => {
                let image = self.assembly.read_image(&self.file(emitter)?).within(line)?;
                // The middle of Mitsuba's image looks along +z.
                let map = (image, to_world * Affine3A::from_rotation_y(-FRAC_PI_2));
                self.assembly.environment(Vec3::splat(emitter.number("scale", 1.0)?), Some(map), line).within(line)?;
            }
            // It is here to be referred to by a shape.
            "area" => return Ok(()),
            _ => emitter.note("left out", &mut self.assembly.notes),
        }
        emitter.skip(&["sampling_weight", "mis_compensation"]);
        self.note_media(emitter)?;
        emitter.note_unread(&mut self.assembly.notes);
        Ok(())
    }
}
