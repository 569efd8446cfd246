//! From spectra and other colour spaces to linear BT.709.

use std::path::Path;
use std::sync::LazyLock;

use glam::{Mat3, Vec2, Vec3};
pub use lampion_kernel::texture::srgb_to_linear;

use crate::error::{Checked, ensure};
use crate::import::budget::Budget;
use crate::import::text::{self, Words};

/// The weights of red, green and blue in luminance.
pub const LUMINANCE: Vec3 = Vec3::new(0.212_671, 0.715_16, 0.072_169);

/// The note for any use of a spectrum.
pub const REDUCED_TO_RGB: &str = "Spectra are reduced to RGB";

const SHORTEST_WAVELENGTH: f32 = 360.0;
const STEP: f32 = 2.0;
const STEPS: usize = 236;
const DAYLIGHT_TEMPERATURE: f32 = 6504.0;

/// A function of the wavelength in nanometres.
#[derive(Clone)]
pub enum Spectrum {
    Flat(f32),
    /// Pairs of a wavelength and a value, joined by lines, with zero beyond them.
    Sampled(Vec<[f32; 2]>),
    /// Planck's law for a temperature in kelvins, in W / (m² sr nm).
    Blackbody(f32),
}

impl Spectrum {
    /// From wavelengths and values in turn.
    pub fn sampled(numbers: &[f32]) -> Checked<Self> {
        let (pairs, rest) = numbers.as_chunks();
        ensure!(!pairs.is_empty() && rest.is_empty(), "a spectrum needs pairs of a wavelength and a value");
        ensure!(pairs.is_sorted_by_key(|&[wavelength, _]| wavelength), "a spectrum's wavelengths must increase");
        Ok(if let [[_, value]] = pairs { Self::Flat(*value) } else { Self::Sampled(pairs.into()) })
    }

    /// Reads wavelengths and values in turn, with comments after `#`.
    pub fn read(path: &Path, budget: &Budget) -> Checked<Self> {
        let source = budget.open(path)?;
        budget.spend::<f64>(source.len())?;
        let mut numbers = Vec::new();
        for rest in text::read(&source)?.split(|&byte| byte == b'\n') {
            let mut words = Words { rest };
            while words.peek().is_some_and(|byte| byte != b'#') {
                numbers.push(words.number()?);
            }
        }
        Self::sampled(&numbers)
    }

    fn at(&self, wavelength: f32) -> f32 {
        match self {
            Self::Flat(value) => *value,
            Self::Sampled(pairs) => {
                let next = pairs.partition_point(|&[sampled, _]| sampled < wavelength).max(1);
                match pairs[next - 1..] {
                    [[from, low], [to, high], ..] if (from..=to).contains(&wavelength) && from < to => {
                        low + (high - low) * (wavelength - from) / (to - from)
                    }
                    _ => 0.0,
                }
            }
            Self::Blackbody(kelvins) => {
                let (first_constant, second_constant) = (1.191_043e20, 1.438_777e7);
                (first_constant / wavelength.powi(5) / (second_constant / (wavelength * kelvins)).exp_m1()).max(0.0)
            }
        }
    }

    /// The colour of light with this spectrum. A flat spectrum of 1 has a luminance of 1.
    pub fn emission(&self) -> Vec3 {
        let scale = observe(|_| 1.0).y;
        xyz_to_rgb(observe(|wavelength| self.at(wavelength)) / scale).max(Vec3::ZERO)
    }

    /// The colour of a surface with this spectrum, in a blackbody that stands in for daylight.
    pub fn reflectance(&self) -> Vec3 {
        let daylight = Self::Blackbody(DAYLIGHT_TEMPERATURE);
        let lit = |spectrum: &Self| xyz_to_rgb(observe(|wavelength| spectrum.at(wavelength) * daylight.at(wavelength)));
        if let Self::Flat(value) = self {
            Vec3::splat(*value)
        } else {
            (lit(self) / lit(&Self::Flat(1.0))).max(Vec3::ZERO)
        }
    }
}

/// Sums a spectrum against the CIE 1931 observer, in the fit of Wyman, Sloan and Shirley 2013.
fn observe(spectrum: impl Fn(f32) -> f32) -> Vec3 {
    static OBSERVER: LazyLock<[(f32, Vec3); STEPS]> = LazyLock::new(|| {
        std::array::from_fn(|step| {
            let wavelength = SHORTEST_WAVELENGTH + STEP * step as f32;
            let lobe = |height: f32, centre: f32, below: f32, above: f32| {
                let distance = (wavelength - centre) * if wavelength < centre { below } else { above };
                height * (-0.5 * distance * distance).exp()
            };
            let x = lobe(0.362, 442.0, 0.0624, 0.0374) + lobe(1.056, 599.8, 0.0264, 0.0323)
                - lobe(0.065, 501.1, 0.0490, 0.0382);
            let y = lobe(0.821, 568.8, 0.0213, 0.0247) + lobe(0.286, 530.9, 0.0613, 0.0322);
            let z = lobe(1.217, 437.0, 0.0845, 0.0278) + lobe(0.681, 459.0, 0.0385, 0.0725);
            (wavelength, Vec3::new(x, y, z))
        })
    });
    OBSERVER.iter().map(|&(wavelength, response)| spectrum(wavelength) * response).sum()
}

pub fn xyz_to_rgb(xyz: Vec3) -> Vec3 {
    let rows =
        [[3.240_479, -1.537_15, -0.498_535], [-0.969_256, 1.875_991, 0.041_556], [0.055_648, -0.204_043, 1.057_311]];
    rows.map(|row| xyz.dot(row.into())).into()
}

/// The XYZ of a chromaticity at a luminance of 1.
pub fn chromaticity_to_xyz(Vec2 { x, y }: Vec2) -> Vec3 {
    Vec3::new(x, y, 1.0 - x - y) / y
}

/// From the space of these red, green, blue and white chromaticities to XYZ.
pub fn primaries_to_xyz(chromaticities: [[f32; 2]; 4]) -> Mat3 {
    let [red, green, blue, white] = chromaticities.map(|xy| chromaticity_to_xyz(xy.into()));
    let primaries = Mat3::from_cols(red, green, blue);
    primaries * Mat3::from_diagonal(primaries.inverse() * white)
}
