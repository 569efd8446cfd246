//! What comes before `WorldBegin`: the camera, film, sampler, filter and integrator.

use glam::Affine3A;

use super::{Importer, unknown};
use crate::error::{Checked, Within};
use crate::import::assembly::View;
use crate::import::assembly::plugin::Plugin;
use crate::import::text::Line;
use crate::{Filter, Lens};

/// The vertical field of view, in degrees, that stands in for a camera which has none.
const STAND_IN_FOV: f32 = 45.0;

pub struct Options {
    pub camera: Plugin,
    pub camera_to_world: Affine3A,
    pub film: Plugin,
    pub sampler: Plugin,
    pub filter: Plugin,
    pub integrator: Plugin,
}

impl Options {
    pub fn new(line: &Line) -> Self {
        Self {
            camera: Plugin::implied("Camera", "perspective", line),
            camera_to_world: Affine3A::IDENTITY,
            film: Plugin::implied("Film", "rgb", line),
            sampler: Plugin::implied("Sampler", "zsobol", line),
            filter: Plugin::implied("PixelFilter", "gaussian", line),
            integrator: Plugin::implied("Integrator", "volpath", line),
        }
    }
}

impl Importer<'_> {
    pub(super) fn apply_options(&mut self, options: &Options) -> Checked {
        let Options { camera, camera_to_world, film, sampler, filter, integrator } = options;
        let size = [film.count("xresolution", 1280)?, film.count("yresolution", 720)?];
        let shutter = camera.number("shutterclose", 1.0)? - camera.number("shutteropen", 0.0)?;
        self.exposure = shutter.abs() * film.number("iso", 100.0)? / 100.0;
        film.skip(&["filename", "savefp16", "diagonal"]);
        if film.kind != "rgb" {
            self.assembly.notes.add(format!("The {film} is an RGB film"), &film.line);
        }
        self.add_camera(camera, *camera_to_world, size[0] as f32 / size[1] as f32)?;
        self.assembly.prefer_depth(integrator.integer("maxdepth", 5)?.max(0) as u32, &integrator.line);
        integrator.skip(&["lightsampler", "samplelights", "samplebsdf"]);
        if !matches!(&*integrator.kind, "path" | "volpath" | "simplepath" | "simplevolpath" | "randomwalk") {
            integrator.note("replaced by path tracing", &mut self.assembly.notes);
        }
        let preferred = &mut self.assembly.scene.preferred;
        preferred.size = Some(size);
        preferred.filter = Some(convert_filter(filter)?);
        preferred.samples = Some(match &*sampler.kind {
            "stratified" => sampler.count("xsamples", 4)?.saturating_mul(sampler.count("ysamples", 4)?),
            _ => sampler.count("pixelsamples", 16)?,
        });
        for plugin in [camera, film, filter, integrator] {
            plugin.note_unread(&mut self.assembly.notes);
        }
        Ok(())
    }

    fn add_camera(&mut self, camera: &Plugin, to_world: Affine3A, aspect: f32) -> Checked {
        // The shorter side of the screen runs from −1 to 1.
        let frame = camera.number("frameaspectratio", aspect)?;
        let (x, y) = (frame.max(1.0), frame.recip().max(1.0));
        let window = camera.vectors("screenwindow")?.and_then(<[_]>::first);
        let [left, right, bottom, top] = window.copied().unwrap_or([-x, x, -y, y]);
        let height = top - bottom;
        if [left + right, bottom + top, right - left - aspect * height].iter().any(|gap| gap.abs() > 1e-2 * height) {
            self.assembly.notes.add("The screen window is centred and has square pixels", &camera.line);
        }
        let per_screen_unit = match &*camera.kind {
            "perspective" => (0.5 * camera.number("fov", 90.0)?.to_radians()).tan(),
            "orthographic" => 1.0,
            "realistic" | "spherical" => {
                camera.note("replaced by a pinhole", &mut self.assembly.notes);
                (0.5 * STAND_IN_FOV.to_radians()).tan()
            }
            _ => return Err(unknown(camera)),
        };
        let view = View {
            name: String::new(),
            to_world,
            is_orthographic: camera.kind == "orthographic",
            half_height: 0.5 * height * per_screen_unit,
            aspect,
            lens: Some(Lens {
                radius: camera.number("lensradius", 0.0)?,
                focus_distance: camera.number("focaldistance", 1e6)?,
            }),
        };
        self.assembly.camera(view, &camera.line).within(&camera.line)
    }
}

fn convert_filter(filter: &Plugin) -> Checked<Filter> {
    let radius = |default| -> Checked<f32> {
        let radius = filter.number("xradius", default)?;
        // Where they differ, it stays unread and so gets a note.
        let is_same = |name: &str, number| name == "yradius" && number == Some(radius);
        if filter.parameters.iter().any(|parameter| is_same(&parameter.name, parameter.value.number())) {
            filter.skip(&["yradius"]);
        }
        Ok(radius)
    };
    Ok(match &*filter.kind {
        "box" => Filter::Box { radius: radius(0.5)? },
        "triangle" => Filter::Tent { radius: radius(2.0)? },
        "gaussian" => Filter::Gaussian { radius: radius(1.5)?, sigma: filter.number("sigma", 0.5)? },
        "mitchell" => Filter::Mitchell {
            radius: radius(2.0)?,
            b: filter.number("B", 1.0 / 3.0)?,
            c: filter.number("C", 1.0 / 3.0)?,
        },
        "sinc" => Filter::Lanczos { radius: radius(4.0)?, lobes: filter.number("tau", 3.0)? },
        _ => return Err(unknown(filter)),
    })
}
