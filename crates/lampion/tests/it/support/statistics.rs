//! Means over regions of a picture, their errors from independent seeds, and Student's t-test between them.

use lampion::scene::glam::DVec3;
use lampion::{Layer, Picture, Renderer, Settings};
use statrs::distribution::{ContinuousCDF, StudentsT};

/// Renders behind each estimate. Errors come from their spread, because samples within a render may be stratified.
pub const SEEDS: u64 = 16;
/// The chance that some region of one size looks wrong in one round, although the estimator is right.
const SIGNIFICANCE: f64 = 0.01;

/// A picture for each of [`Layer::ALL`].
pub type Layers = [Picture; 3];

/// One channel of one layer, averaged over a square of pixels.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub layer: Layer,
    channel: usize,
    corner: (u32, u32),
    pub side: u32,
}

impl Region {
    /// The regions of each of these sides that tile a square picture. The first side must be the picture's.
    pub fn tilings(sides: &[u32]) -> Vec<Self> {
        let mut regions = Vec::new();
        for &side in sides {
            let across = sides[0] / side;
            for corner in (0..across * across).map(|tile| (tile % across * side, tile / across * side)) {
                for layer in Layer::ALL {
                    regions.extend((0..3).map(|channel| Self { layer, channel, corner, side }));
                }
            }
        }
        regions
    }

    fn mean(self, layers: &Layers) -> f64 {
        let (picture, (left, top)) = (&layers[self.layer as usize], self.corner);
        let rows = (top..top + self.side).map(|y| &picture.pixels[(y * picture.width + left) as usize..]);
        let pixels = rows.flat_map(|row| &row[..self.side as usize]);
        pixels.map(|pixel| f64::from(pixel[self.channel])).sum::<f64>() / f64::from(self.side * self.side)
    }
}

/// A mean and its standard error.
#[derive(Clone, Copy, Debug)]
pub struct Mean {
    pub value: f64,
    pub error: f64,
}

impl Mean {
    /// One value alone is taken to be exact.
    fn of(values: impl Iterator<Item = f64>) -> Self {
        let values: Vec<_> = values.collect();
        let count = values.len() as f64;
        let value = values.iter().sum::<f64>() / count;
        let variance = values.iter().map(|each| (each - value).powi(2)).sum::<f64>() / (count - 1.0).max(1.0);
        Self { value, error: (variance / count).sqrt() }
    }
}

/// What is known about a picture.
#[derive(Clone)]
pub struct Estimate {
    /// One for each region.
    pub regions: Vec<Mean>,
    /// The direct and indirect light of the whole picture, over all channels.
    pub scattered: Mean,
    /// Per pixel and seed; infinite for an exact picture.
    pub samples: f64,
}

impl Estimate {
    pub fn exact(layers: &Layers, regions: &[Region]) -> Self {
        Self::of(std::slice::from_ref(layers), regions, f64::INFINITY)
    }

    /// Each sample count has seeds of its own, so that a longer estimate is independent of a shorter one.
    pub fn render(renderer: &mut Renderer, settings: &Settings, regions: &[Region]) -> Self {
        let first_seed = settings.seed + u64::from(settings.samples) * SEEDS;
        let render = |seed| {
            let film = renderer.render(&Settings { seed, ..settings.clone() }).unwrap();
            assert_eq!(film.statistics().invalid_samples, 0, "{}", super::label(renderer, settings));
            Layer::ALL.map(|layer| film.layer(layer))
        };
        Self::of(&(first_seed..first_seed + SEEDS).map(render).collect::<Vec<_>>(), regions, settings.samples.into())
    }

    pub fn of(renders: &[Layers], regions: &[Region], samples: f64) -> Self {
        let scattered = |[_, direct, indirect]: &Layers| (direct.mean() + indirect.mean()).dot(DVec3::ONE / 3.0);
        Self {
            regions: regions.iter().map(|region| Mean::of(renders.iter().map(|layers| region.mean(layers)))).collect(),
            scattered: Mean::of(renders.iter().map(scattered)),
            samples,
        }
    }

    /// The standard error of the difference between two estimates of one region.
    pub fn error_against(&self, other: &Self, region: usize) -> f64 {
        // Light that is rarely found leaves no spread in renders that never found it. They borrow the other's.
        let error = |own: &Self, other: &Self| match own.regions[region].error {
            0.0 if other.samples.is_finite() => other.regions[region].error * (other.samples / own.samples).sqrt(),
            error => error,
        };
        error(self, other).hypot(error(other, self))
    }
}

/// The standard errors by which one of `comparisons` may stray: Student's t with Bonferroni's correction.
pub fn threshold(comparisons: usize) -> f64 {
    let distribution = StudentsT::new(0.0, 1.0, (SEEDS - 1) as f64).unwrap();
    distribution.inverse_cdf(1.0 - 0.5 * SIGNIFICANCE / comparisons as f64)
}
