//! Showing scene-linear radiance on an sRGB display.

use std::sync::LazyLock;

use glam::{Mat3, Vec3};

/// Far into every view's white, and safe to square.
const CEILING: f32 = 1e9;

/// A way to fit radiance into a display's range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum View {
    /// Troy Sobotka's AgX: 16.5 stops, and bright colours fade to white without shifting hue.
    #[default]
    Agx,
    /// Krzysztof Narkowicz's fit of the ACES curve: more contrast and saturation.
    Aces,
    /// The sRGB curve alone, which clips at 1.
    Srgb,
}

impl View {
    /// Every view.
    pub const ALL: [Self; 3] = [Self::Agx, Self::Aces, Self::Srgb];

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Agx => "agx",
            Self::Aces => "aces",
            Self::Srgb => "srgb",
        }
    }
}

/// An exposure and a view.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ToneMap {
    /// In stops: each doubles the radiance.
    pub exposure: f32,
    /// Applied after the exposure.
    pub view: View,
}

impl ToneMap {
    /// The sRGB pixel that shows this radiance. Negative values and NaN are black.
    pub fn apply(self, radiance: Vec3) -> [u8; 3] {
        static ACES: LazyLock<Curve> = LazyLock::new(|| Curve::new(|value| encode_srgb(aces(value))));
        static SRGB: LazyLock<Curve> = LazyLock::new(|| Curve::new(encode_srgb));
        let exposed = (radiance * self.exposure.exp2()).map(|value| if value > 0.0 { value.min(CEILING) } else { 0.0 });
        let encoded = match self.view {
            View::Agx => agx(exposed),
            View::Aces => ACES.apply(exposed),
            View::Srgb => SRGB.apply(exposed),
        };
        encoded.to_array().map(|value| (value * 255.0 + 0.5) as u8)
    }
}

/// Mixes the primaries a little, applies a sigmoid to each channel's logarithm, and unmixes the result.
fn agx(radiance: Vec3) -> Vec3 {
    const INSET: Mat3 = Mat3::from_cols(
        Vec3::new(0.84248, 0.04233, 0.04238),
        Vec3::new(0.07843, 0.87847, 0.07843),
        Vec3::new(0.07922, 0.07917, 0.87914),
    );
    const MIDDLE_GREY: f32 = 0.18;
    static OUTSET: LazyLock<Mat3> = LazyLock::new(|| INSET.inverse());
    static CURVE: LazyLock<Curve> = LazyLock::new(|| {
        let (shoulder, toe) = (SigmoidHalf::new(6.5, 3.25), SigmoidHalf::new(10.0, 3.0));
        Curve::new(|value| {
            let stops = (value / MIDDLE_GREY).log2();
            if stops > 0.0 { 0.5 + shoulder.rise(stops) } else { 0.5 - toe.rise(-stops) }
        })
    });
    *OUTSET * CURVE.apply(INSET * radiance)
}

/// A function of one channel, as a table over the leading bits of a float.
struct Curve(Vec<f32>);

impl Curve {
    /// The bits of a float that lie between two entries, which leaves 32 entries to a stop.
    const FRACTION_BITS: u32 = 18;

    fn new(function: impl Fn(f32) -> f32) -> Self {
        let entries = 0..=(2.0 * CEILING).to_bits() >> Self::FRACTION_BITS;
        Self(entries.map(|entry| function(f32::from_bits(entry << Self::FRACTION_BITS))).collect())
    }

    /// The function of channels from 0 to about [`CEILING`].
    fn apply(&self, color: Vec3) -> Vec3 {
        const STEPS: u32 = 1 << Curve::FRACTION_BITS;
        color.map(|value| {
            let (entry, rest) = ((value.to_bits() / STEPS) as usize, value.to_bits() % STEPS);
            self.0[entry] + (self.0[entry + 1] - self.0[entry]) * (rest as f32 / STEPS as f32)
        })
    }
}

/// One side of AgX's curve: it leaves middle grey at a fixed slope and has risen by one half after `stops`.
struct SigmoidHalf {
    stops: f32,
    sharpness: f32,
    flattening: f32,
}

impl SigmoidHalf {
    const SLOPE_PER_STOP: f32 = 2.0 / 16.5;

    fn new(stops: f32, sharpness: f32) -> Self {
        let flattening = sharpness.exp2() - (Self::SLOPE_PER_STOP * stops).powf(-sharpness);
        Self { stops, sharpness, flattening }
    }

    fn rise(&self, stops: f32) -> f32 {
        let straight = Self::SLOPE_PER_STOP * stops.min(self.stops);
        straight * (1.0 + self.flattening * straight.powf(self.sharpness)).powf(-1.0 / self.sharpness)
    }
}

fn aces(radiance: f32) -> f32 {
    let x = 0.6 * radiance;
    x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14)
}

fn encode_srgb(linear: f32) -> f32 {
    if linear <= 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

pub(crate) fn decode_srgb(encoded: f32) -> f32 {
    if encoded <= 0.040_45 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
}
