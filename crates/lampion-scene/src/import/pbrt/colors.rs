//! pbrt's ways to write a colour: RGB in several spaces, and spectra by value, name or file.

use glam::{Mat3, Vec3};

use super::Importer;
use crate::error::{Checked, Within};
use crate::import::assembly::metals;
use crate::import::assembly::plugin::{Plugin, Value};
use crate::import::assembly::spectra::{self, LUMINANCE, Spectrum, xyz_to_rgb};
use crate::import::notes::Notes;
use crate::import::paths;
use crate::import::text::Line;

const D65: [f32; 2] = [0.3127, 0.3290];
const ACES_WHITE: [f32; 2] = [0.32168, 0.33767];

/// Indices of refraction at 588 nm.
const GLASSES: [(&str, f32); 7] = [
    ("glass-BK7", 1.5168),
    ("glass-BAF10", 1.6700),
    ("glass-FK51A", 1.4866),
    ("glass-LASF9", 1.8503),
    ("glass-F5", 1.6727),
    ("glass-F10", 1.7283),
    ("glass-F11", 1.7847),
];

/// CIE 1931 chromaticities.
const ILLUMINANTS: [(&str, [f32; 2]); 16] = [
    ("stdillum-A", [0.4476, 0.4074]),
    ("stdillum-D50", [0.3457, 0.3585]),
    ("stdillum-D65", D65),
    ("stdillum-F1", [0.3131, 0.3373]),
    ("stdillum-F2", [0.3721, 0.3753]),
    ("stdillum-F3", [0.4091, 0.3943]),
    ("stdillum-F4", [0.4402, 0.4033]),
    ("stdillum-F5", [0.3138, 0.3453]),
    ("stdillum-F6", [0.3779, 0.3884]),
    ("stdillum-F7", [0.3129, 0.3293]),
    ("stdillum-F8", [0.3459, 0.3588]),
    ("stdillum-F9", [0.3742, 0.3728]),
    ("stdillum-F10", [0.3461, 0.3599]),
    ("stdillum-F11", [0.3805, 0.3771]),
    ("stdillum-F12", [0.4370, 0.4044]),
    ("illum-acesD60", ACES_WHITE),
];

/// From a named colour space to ours, keeping white.
pub fn color_space(name: &str, line: &Line, notes: &mut Notes) -> Checked<Mat3> {
    let to_xyz = spectra::primaries_to_xyz(match name {
        "srgb" => return Ok(Mat3::IDENTITY),
        "dci-p3" => [[0.68, 0.32], [0.265, 0.69], [0.15, 0.06], D65],
        "rec2020" => [[0.708, 0.292], [0.17, 0.797], [0.131, 0.046], D65],
        "aces2065-1" => [[0.7347, 0.2653], [0.0, 1.0], [0.0001, -0.077], ACES_WHITE],
        _ => return Err(format!("{name:?} is not a colour space")),
    });
    notes.add("Colours of wider colour spaces are clipped to BT.709", line);
    let [red, green, blue] = Vec3::AXES.map(|primary| xyz_to_rgb(to_xyz * primary));
    Ok(Mat3::from_diagonal((red + green + blue).recip()) * Mat3::from_cols(red, green, blue))
}

fn named(name: &str) -> Option<Vec3> {
    let metal = || match name.strip_prefix("metal-")?.rsplit_once('-')? {
        (metal, "eta") => Some(metals::find(metal)?[0]),
        (metal, "k") => Some(metals::find(metal)?[1]),
        _ => None,
    };
    let glass = GLASSES.iter().find(|glass| glass.0 == name).map(|glass| Vec3::splat(glass.1));
    let illuminant = ILLUMINANTS.iter().find(|light| light.0 == name);
    metal().or(glass).or(illuminant.map(|light| xyz_to_rgb(spectra::chromaticity_to_xyz(light.1.into()))))
}

impl Importer<'_> {
    /// A reflectance or an index of refraction.
    pub(super) fn color(&mut self, plugin: &Plugin, name: &str) -> Checked<Option<Vec3>> {
        self.reduce(plugin, name, Spectrum::reflectance)
    }

    /// A light's colour times its `scale`. pbrt gives every spectrum, but no RGB value, a luminance of 1.
    pub(super) fn emission(&mut self, light: &Plugin, name: &str) -> Checked<Vec3> {
        let normalized = |spectrum: &Spectrum| {
            let color = spectrum.emission();
            color / color.dot(LUMINANCE).max(f32::MIN_POSITIVE)
        };
        Ok(self.reduce(light, name, normalized)?.unwrap_or(Vec3::ONE) * light.number("scale", 1.0)? * self.exposure)
    }

    fn reduce(&mut self, plugin: &Plugin, name: &str, to_rgb: fn(&Spectrum) -> Vec3) -> Checked<Option<Vec3>> {
        let Some(value) = plugin.get(name) else { return Ok(None) };
        let color = match (value, value.number(), value.text()) {
            (Value::Rgb(color), ..) => return Ok(Some(*color)),
            (_, Some(number), _) => return Ok(Some(Vec3::splat(number))),
            (Value::Spectrum(spectrum), ..) => to_rgb(spectrum),
            (.., Some(text)) => named(text)
                .map(Ok)
                .unwrap_or_else(|| {
                    let path = paths::resolve(&[self.folder], text)?;
                    Spectrum::read(&path, &self.assembly.budget).map(|spectrum| to_rgb(&spectrum)).within(text)
                })
                .within(&plugin.line)?,
            _ => return Err(plugin.error(format_args!("{name:?} must be a colour"))),
        };
        self.assembly.notes.add(spectra::REDUCED_TO_RGB, &plugin.line);
        Ok(Some(color))
    }
}
