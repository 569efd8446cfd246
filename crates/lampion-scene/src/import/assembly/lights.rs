//! Lights that are not surfaces.

use std::f32::consts::FRAC_PI_2;
use std::path::Path;

use glam::{Affine3A, Mat3, Vec3};

use super::Assembly;
use crate::error::{Checked, Within};
use crate::import::images::EncodedImage;
use crate::import::text::Line;
use crate::{EnvironmentMap, Image, Light, LightKind};

fn unit(direction: Vec3) -> Checked<Vec3> {
    direction.try_normalize().ok_or_else(|| "the light has no direction".into())
}

impl Assembly {
    fn light(&mut self, kind: LightKind, intensity: Vec3) {
        self.scene.lights.push(Light { kind, intensity: intensity.max(Vec3::ZERO) });
    }

    pub fn point_light(&mut self, position: Vec3, intensity: Vec3) {
        self.light(LightKind::Point { position, range: None }, intensity);
    }

    /// `direction` is that in which the light travels.
    pub fn sun(&mut self, direction: Vec3, irradiance: Vec3) -> Checked {
        self.light(LightKind::Sun { direction: unit(direction)? }, irradiance);
        Ok(())
    }

    /// A light that fades between two angles from its axis, in radians.
    pub fn spot_light(
        &mut self,
        position: Vec3,
        direction: Vec3,
        [inner, outer]: [f32; 2],
        intensity: Vec3,
        line: &Line,
    ) -> Checked {
        if outer > FRAC_PI_2 {
            self.notes.add("Spot lights reach at most 90° from their axis", line);
        }
        if inner < outer {
            self.notes.add("Spot lights fade along glTF's curve, placed to keep their power", line);
        }
        // The formats' curves average about a half and glTF's a third, so it starts a quarter of the way out.
        let inner = (0.75 * inner.cos() + 0.25 * outer.cos()).acos();
        let outer_angle = outer.min(FRAC_PI_2);
        let (direction, inner_angle) = (unit(direction)?, inner.min(outer_angle));
        self.light(LightKind::Spot { position, range: None, direction, inner_angle, outer_angle }, intensity);
        Ok(())
    }

    /// Reads an image at once, rather than with the textures.
    pub fn read_image(&self, path: &Path) -> Checked<Image> {
        EncodedImage::read_file(path, &self.budget).within(path.display())?.into_image()
    }

    /// Adds light from all directions, perhaps through a map with its transform from the model's map space.
    pub fn environment(&mut self, radiance: Vec3, map: Option<(Image, Affine3A)>, line: &Line) -> Checked {
        if self.scene.environment_map.is_some() || map.is_some() && self.scene.environment != Vec3::ZERO {
            self.notes.add("Beside the first environment map, other infinite lights are left out", line);
        }
        if self.scene.environment_map.is_some() {
            return Ok(());
        }
        if let Some((image, to_world)) = map {
            let [x, y, z] = Vec3::AXES.map(|axis| to_world.transform_vector3(axis));
            let y = unit(y)?;
            let x = unit(x.reject_from_normalized(y))?;
            let rotation = Mat3::from_cols(x, y, x.cross(y) * x.cross(y).dot(z).signum());
            self.scene.environment_map = Some(EnvironmentMap { image, rotation });
            self.scene.environment = Vec3::ZERO;
        }
        self.scene.environment += radiance.max(Vec3::ZERO);
        Ok(())
    }
}
