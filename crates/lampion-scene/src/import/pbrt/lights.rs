//! pbrt's lights.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use glam::{Affine3A, Vec2, Vec3};
use rayon::prelude::*;

use super::{Importer, unknown};
use crate::error::{Checked, Within};
use crate::import::assembly::plugin::Plugin;
use crate::import::assembly::spectra::LUMINANCE;
use crate::import::assembly::{Paint, Reading, Surface};
use crate::import::budget::Budget;
use crate::import::geometry::attributes::FLIP_V;
use crate::{Image, Wrap};

impl Importer<'_> {
    pub(super) fn add_light(&mut self, light: &Plugin, transform: Affine3A) -> Checked {
        let line = &light.line;
        let from = light.vector("from", Vec3::ZERO)?;
        let position = transform.transform_point3(from);
        let direction = transform.transform_vector3(light.vector("to", Vec3::Z)? - from);
        match &*light.kind {
            "point" | "goniometric" => {
                let intensity = self.emission(light, "I")? * reaching(light, "power", 2.0 * TAU)?;
                if light.kind == "goniometric" {
                    light.note("the same in all directions", &mut self.assembly.notes);
                }
                self.assembly.point_light(position, intensity);
            }
            "spot" => {
                let outer = light.number("coneangle", 30.0)?;
                let angles = [(outer - light.number("conedeltaangle", 5.0)?).max(0.0), outer].map(f32::to_radians);
                let solid_angle = PI * (2.0 - angles[0].cos() - angles[1].cos());
                let intensity = self.emission(light, "I")? * reaching(light, "power", solid_angle)?;
                self.assembly.spot_light(position, direction, angles, intensity, line).within(line)?;
            }
            "distant" => {
                let irradiance = self.emission(light, "L")? * reaching(light, "illuminance", 1.0)?;
                self.assembly.sun(direction, irradiance).within(line)?;
            }
            "infinite" => self.add_infinite_light(light, transform)?,
            "projection" => light.note("left out", &mut self.assembly.notes),
            _ => return Err(unknown(light)),
        }
        light.note_unread(&mut self.assembly.notes);
        Ok(())
    }

    fn add_infinite_light(&mut self, light: &Plugin, transform: Affine3A) -> Checked {
        let line = &light.line;
        let (mut map, mut illuminance) = (None, PI);
        if let Some(path) = self.file(light, "filename")? {
            let square = self.assembly.read_image(&path).within(line)?;
            if square.width != square.height {
                return Err(light.error("its image must be square; `imgtool makeequiarea` converts others"));
            }
            let image;
            (image, illuminance) = to_equirectangular(&square, &self.assembly.budget).within(line)?;
            self.assembly.notes.add("Equal-area environment maps are resampled to latitude and longitude", line);
            map = Some((image, transform * Affine3A::from_rotation_x(FRAC_PI_2)));
        }
        let radiance = self.emission(light, "L")? * reaching(light, "illuminance", illuminance)?;
        self.assembly.environment(radiance, map, line).within(line)
    }

    /// `area` is what the light's power, if it names one, is spread over.
    pub(super) fn add_emission(
        &mut self,
        surface: &mut Surface,
        light: &Plugin,
        area: impl FnOnce() -> Option<f32>,
    ) -> Checked {
        if light.kind != "diffuse" {
            return Err(unknown(light));
        }
        surface.material.double_sided = light.flag("twosided", false)?;
        let mut radiance = self.emission(light, "L")?;
        let path = self.file(light, "filename")?;
        if light.get("power").is_some() {
            let sides = if surface.material.double_sided { 2.0 } else { 1.0 };
            match area().filter(|_| path.is_none()) {
                Some(area) => radiance *= reaching(light, "power", sides * PI * area)?,
                None => self
                    .assembly
                    .notes
                    .add("The power of area lights on PLY meshes or with images is ignored", &light.line),
            }
        }
        let image = path.map(|path| self.assembly.image(&path, Reading::SRGB_COLOR)).transpose().within(&light.line)?;
        surface.emission =
            image.unwrap_or(Paint::from(1.0)).placed(FLIP_V, Wrap::Clamp, false).map(|texel| texel * radiance);
        light.note_unread(&mut self.assembly.notes);
        Ok(())
    }
}

/// The factor that takes a light from its natural power or illuminance to the one it names, if it names one.
fn reaching(light: &Plugin, name: &str, natural: f32) -> Checked<f32> {
    Ok(light
        .optional_number(name)?
        .filter(|&wanted| wanted > 0.0 && natural > 0.0)
        .map_or(1.0, |wanted| wanted / natural))
}

/// Resamples Clarberg's 2008 equal-area square, whose pole is +z, into the model's map, whose pole is +y. Also
/// returns the illuminance on a plane that faces the pole.
fn to_equirectangular(square: &Image, budget: &Budget) -> Checked<(Image, f32)> {
    /// Along each side of a new texel, so that a small sun keeps its power.
    const SAMPLES: usize = 2;
    const LEAST_HEIGHT: u32 = 64;
    let height = square.height.max(LEAST_HEIGHT) as usize;
    let mut colors: Vec<Vec3> = budget.zeros(2 * height as u64 * height as u64)?;
    let angle = |sample: usize| PI * (sample as f32 + 0.5) / (SAMPLES * height) as f32;
    // For each column: the signs of x and y, and how far round its quadrant it is.
    let columns: Vec<(Vec2, f32)> = (0..2 * SAMPLES * height)
        .map(|column| Vec2::from_angle(PI - angle(column)))
        .map(|around| (around.signum(), around.abs().to_angle() / FRAC_PI_2))
        .collect();
    let illuminances = colors.par_chunks_mut(2 * height).enumerate().map(|(row, colors)| {
        for z in (0..SAMPLES).map(|sample| angle(SAMPLES * row + sample).cos()) {
            let radius = (1.0 - z.abs()).sqrt();
            for (column, &(signs, turn)) in columns.iter().enumerate() {
                let upper = radius * Vec2::new(1.0 - turn, turn);
                let point = signs * if z < 0.0 { 1.0 - Vec2::new(upper.y, upper.x) } else { upper };
                let [x, y] =
                    (0.5 * (point + 1.0) * square.width as f32).to_array().map(|at| (at as u32).min(square.width - 1));
                colors[column / SAMPLES] +=
                    square.linear_color((y * square.width + x) as usize) / SAMPLES.pow(2) as f32;
            }
        }
        let (sin, cos) = (PI * (row as f32 + 0.5) / height as f32).sin_cos();
        colors.iter().sum::<Vec3>().dot(LUMINANCE) * cos.max(0.0) * sin * (PI / height as f32).powi(2)
    });
    let illuminance = illuminances.collect::<Vec<_>>().iter().sum();
    Ok((Image::from_linear(2 * height as u32, height as u32, &colors), illuminance))
}
