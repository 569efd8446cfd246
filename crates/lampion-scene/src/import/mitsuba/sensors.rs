//! Mitsuba's sensors, with their films and samplers, and its integrators.

use glam::{Affine3A, Vec3};

use super::{Importer, transform};
use crate::error::{Checked, Within};
use crate::import::assembly::View;
use crate::import::assembly::plugin::Plugin;
use crate::{Filter, Lens};

/// The diagonal of 35 mm film, in millimetres, to which focal lengths refer.
const FILM_DIAGONAL: f32 = 43.266_617;
/// Exporters write near planes up to this without meaning to cut anything away.
const HARMLESS_NEAR_CLIP: f32 = 0.11;

impl<'a> Importer<'a> {
    /// The first one's film and sampler become the scene's settings.
    pub(super) fn add_sensor(&mut self, sensor: &'a Plugin) -> Checked {
        if !matches!(&*sensor.kind, "perspective" | "thinlens" | "orthographic") {
            sensor.note("left out", &mut self.assembly.notes);
            return Ok(());
        }
        let film = self.child(sensor, "film")?;
        let side = |name, default| film.map_or(Ok(default), |film| film.count(name, default));
        let size = [side("width", 768)?, side("height", 576)?];
        let sampler = self.child(sensor, "sampler")?;
        if self.assembly.scene.cameras.is_empty() {
            self.assembly.scene.preferred.size = Some(size);
            self.assembly.scene.preferred.samples =
                Some(sampler.map_or(Ok(4), |sampler| sampler.count("sample_count", 4))?);
            self.assembly.scene.preferred.filter = Some(self.filter(film)?);
        }
        let aspect = size[0] as f32 / size[1] as f32;
        let is_orthographic = sensor.kind == "orthographic";
        let focus_distance = sensor.number("focus_distance", sensor.number("far_clip", 1e4)?)?;
        let view = View {
            name: sensor.id.clone(),
            // Mitsuba's +x points to the left of the picture.
            to_world: transform(sensor, "to_world")? * Affine3A::from_scale(Vec3::new(-1.0, 1.0, 1.0)),
            is_orthographic,
            half_height: if is_orthographic { aspect.recip() } else { half_height(sensor, aspect)? },
            aspect,
            lens: Some(Lens { radius: sensor.number("aperture_radius", 0.0)?, focus_distance }),
        };
        if sensor.number("near_clip", 0.0)? > HARMLESS_NEAR_CLIP {
            self.assembly.notes.add("Cameras have no clipping planes", &sensor.line);
        }
        for name in ["principal_point_offset_x", "principal_point_offset_y"] {
            if sensor.number(name, 0.0)? != 0.0 {
                self.assembly.notes.add("A camera's principal point is centred", &sensor.line);
            }
        }
        sensor.skip(&["shutter_open", "shutter_close"]);
        self.note_media(sensor)?;
        sensor.note_unread(&mut self.assembly.notes);
        self.assembly.camera(view, &sensor.line).within(&sensor.line)
    }

    fn filter(&mut self, film: Option<&'a Plugin>) -> Checked<Filter> {
        let gaussian = |sigma: f32| Filter::Gaussian { radius: 4.0 * sigma, sigma };
        let Some(film) = film else { return Ok(gaussian(0.5)) };
        let filter = self.child(film, "rfilter")?;
        film.skip(&["file_format", "pixel_format", "component_format", "sample_border", "compensate", "banner"]);
        film.note_unread(&mut self.assembly.notes);
        let Some(filter) = filter else { return Ok(gaussian(0.5)) };
        let converted = match &*filter.kind {
            "box" => Filter::default(),
            "tent" => Filter::Tent { radius: filter.number("radius", 1.0)? },
            "gaussian" => gaussian(filter.number("stddev", 0.5)?),
            "mitchell" => {
                Filter::Mitchell { radius: 2.0, b: filter.number("B", 1.0 / 3.0)?, c: filter.number("C", 1.0 / 3.0)? }
            }
            "catmullrom" => Filter::Mitchell { radius: 2.0, b: 0.0, c: 0.5 },
            "lanczos" => filter.number("lobes", 3.0).map(|lobes| Filter::Lanczos { radius: lobes, lobes })?,
            _ => {
                filter.note("replaced by a box", &mut self.assembly.notes);
                Filter::default()
            }
        };
        filter.note_unread(&mut self.assembly.notes);
        Ok(converted)
    }

    pub(super) fn apply_integrator(&mut self, mut integrator: &'a Plugin) -> Checked {
        if let [inner, ..] = self.children(integrator, "integrator")?[..] {
            integrator.note("replaced by the one inside it", &mut self.assembly.notes);
            integrator = inner;
        }
        if !matches!(
            &*integrator.kind,
            "direct" | "path" | "volpath" | "volpathmis" | "prb" | "prb_basic" | "prbvolpath"
        ) {
            integrator.note("replaced by path tracing", &mut self.assembly.notes);
        }
        // Mitsuba counts a path's segments, and −1 is no limit.
        let segments = if integrator.kind == "direct" { 2 } else { integrator.integer("max_depth", -1)? };
        self.assembly.prefer_depth(segments.cast_unsigned().saturating_sub(1), &integrator.line);
        integrator.skip(&[
            "rr_depth",
            "block_size",
            "samples_per_pass",
            "shading_samples",
            "emitter_samples",
            "bsdf_samples",
        ]);
        if integrator.flag("hide_emitters", false)? {
            self.assembly.notes.add("Emitters stay visible to the camera", &integrator.line);
        }
        integrator.note_unread(&mut self.assembly.notes);
        Ok(())
    }
}

/// Half the picture's height at a distance of 1.
fn half_height(sensor: &Plugin, aspect: f32) -> Checked<f32> {
    let axis = sensor.text("fov_axis")?.unwrap_or("x").to_ascii_lowercase();
    let Some(degrees) = sensor.optional_number("fov")? else {
        let text = sensor.text("focal_length")?.unwrap_or("50mm");
        let millimetres: f32 =
            text.trim_end_matches("mm").parse().map_err(|_| sensor.error("its focal length must be like \"50mm\""))?;
        return Ok(0.5 * FILM_DIAGONAL / millimetres / aspect.hypot(1.0));
    };
    let heights_along_axis = match &*axis {
        "x" => aspect,
        "y" => 1.0,
        "diagonal" => aspect.hypot(1.0),
        "smaller" => aspect.min(1.0),
        "larger" => aspect.max(1.0),
        _ => return Err(sensor.error(format_args!("{axis:?} is not an axis"))),
    };
    Ok((0.5 * degrees.to_radians()).tan() / heights_along_axis)
}
