//! The test that estimators converge to a known picture: over the whole of it, in tiles and in single pixels.
//!
//! Each estimator gets as many samples as it needs for a stated resolution, so noise cannot hide a bias. A region that
//! looks wrong is measured again with more samples and fresh seeds, and is a fault only if it stays wrong in every
//! round. That makes false alarms rare enough for some hundred thousand comparisons.

use lampion::bench::scattered_light;
use lampion::scene::Scene;
use lampion::{Device, Film, Layer, Renderer, Settings};

use super::statistics::{Estimate, Layers, Mean, Region, SEEDS, threshold};
use super::{Estimator, Studio, identical, label};

/// A suspect region must look wrong this many times running.
const ROUNDS: usize = 3;
/// Each further round has this many times the samples of the last.
const GROWTH: u32 = 2;
/// An estimator that needs more samples than this over all pixels and seeds has too much noise to be judged.
const SAMPLE_BUDGET: u64 = 1 << 26;
/// The share of the resolution that a rendered reference's own noise may take.
const REFERENCE_SHARE: f64 = 0.45;
/// The share of the resolution by which the GPU's pixels may differ from the CPU's on average, given the same seed.
const FOLLOWING_SHARE: f64 = 0.2;
/// Keeps a rendered reference independent of what it judges.
const REFERENCE_SEED: u64 = 1 << 40;

/// What the estimators should converge to.
pub enum Truth<'a> {
    Exact(Layers),
    /// Long `uniform-area` renders by this renderer.
    Rendered(&'a mut Renderer),
}

/// A convergence test, to be run on a [`Studio`].
#[derive(Clone)]
pub struct Trial {
    /// A square picture, with the fewest samples that any estimator gets.
    pub settings: Settings,
    pub estimators: &'static [Estimator],
    /// The relative half-width of the confidence interval on the whole picture's scattered light.
    pub resolution: f64,
    /// The relative error allowed beyond noise, for `f32` and quadrature.
    pub tolerance: f64,
    /// The sides of the tiles that are compared, beside the whole picture.
    pub tiles: &'static [u32],
    /// Whether the GPU is judged by statistics even if it follows the CPU.
    pub judges_gpu: bool,
}

impl Trial {
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            estimators: &Estimator::ALL,
            resolution: 0.01,
            tolerance: 3e-4,
            tiles: &[4, 1],
            judges_gpu: false,
        }
    }

    /// The CPU is judged by statistics. The oracle must give its bits, and so shares its verdict. So does a GPU that
    /// follows it closely, which is a sharper test than statistics and far quicker; any other is judged on its own.
    #[track_caller]
    pub fn assert_converges(&self, studio: &mut Studio, truth: Truth) {
        let (mut judge, mut faults) = (Judge::new(self, truth), Vec::new());
        for settings in self.estimators.iter().map(|estimator| estimator.apply(&self.settings)) {
            let [oracle, cpu] = [&mut studio.oracle, &mut studio.cpu].map(|device| device.render(&settings).unwrap());
            if !identical(&oracle, &cpu) {
                faults.push(format!("{} differs from the CPU", label(&studio.oracle, &settings)));
            }
            let gpu = studio.gpu.as_mut().and_then(|gpu| {
                let excused = !self.judges_gpu && follows(&gpu.render(&settings).unwrap(), &cpu, self.resolution);
                (!excused).then_some(gpu)
            });
            for renderer in std::iter::once(&mut studio.cpu).chain(gpu) {
                if let Err(fault) = judge.examine(renderer, &settings) {
                    faults.push(format!("{} {fault}", label(renderer, &settings)));
                }
            }
        }
        assert!(faults.is_empty(), "\n{}", faults.join("\n"));
    }

    /// Shows that the test has power: every estimator must be found to have a bias.
    #[track_caller]
    pub fn assert_rejects(&self, scene: &Scene, truth: Truth) {
        let (mut judge, mut cpu) = (Judge::new(self, truth), Renderer::new(scene, Device::Cpu).unwrap());
        for estimator in self.estimators {
            let verdict = judge.examine(&mut cpu, &estimator.apply(&self.settings));
            assert!(verdict.as_ref().is_err_and(|fault| fault.contains("is biased")), "{estimator:?}: {verdict:?}");
        }
    }
}

/// Whether the GPU draws the CPU's samples, to within a small part of the resolution in every layer.
fn follows(gpu: &Film, cpu: &Film, resolution: f64) -> bool {
    let allowed = FOLLOWING_SHARE * resolution * scattered_light(cpu).mean();
    Layer::ALL.into_iter().all(|layer| {
        let (mut difference, cpu) = (gpu.layer(layer), cpu.layer(layer));
        difference.pixels.iter_mut().zip(cpu.pixels).for_each(|(gpu, cpu)| *gpu = (*gpu - cpu).abs());
        gpu.statistics().invalid_samples == 0 && difference.mean().cmple(allowed).all()
    })
}

struct Judge<'a> {
    trial: &'a Trial,
    truth: Truth<'a>,
    regions: Vec<Region>,
    /// For each region, the standard errors that it may stray by. The whole picture comes first.
    thresholds: Vec<f64>,
    /// The reference of each round so far.
    references: Vec<Estimate>,
}

impl<'a> Judge<'a> {
    fn new(trial: &'a Trial, truth: Truth<'a>) -> Self {
        let regions = Region::tilings(&[&[trial.settings.width], trial.tiles].concat());
        let families = regions.chunk_by(|a, b| a.side == b.side);
        let thresholds = families.flat_map(|family| vec![threshold(family.len()); family.len()]).collect();
        Self { trial, truth, regions, thresholds, references: Vec::new() }
    }

    fn examine(&mut self, renderer: &mut Renderer, settings: &Settings) -> Result<(), String> {
        let reference = self.reference(0)?.scattered;
        let allowed = self.trial.resolution * reference.value / self.thresholds[0];
        // Where there should be no light, any light is wrong, however noisy.
        let allowed = if allowed > 0.0 { (allowed.powi(2) - reference.error.powi(2)).sqrt() } else { f64::INFINITY };
        let mut estimate = refine(renderer, settings, &self.regions, |_| allowed)?;
        let mut suspects: Vec<_> = (0..self.regions.len()).collect();
        for round in 0..ROUNDS {
            if round > 0 {
                estimate = repeat(renderer, settings, &self.regions, &estimate);
            }
            let reference = self.reference(round)?;
            suspects.retain(|&region| self.looks_wrong(&estimate, &reference, region));
            if suspects.is_empty() {
                return Ok(());
            }
        }
        let (count, first) = (suspects.len(), suspects[0]);
        let [found, expected] = [estimate, self.reference(ROUNDS - 1)?].map(|estimate| estimate.regions[first]);
        Err(format!("is biased in {count} regions; {:?} is {found:.6?}, not {expected:.6?}", self.regions[first]))
    }

    fn looks_wrong(&self, estimate: &Estimate, reference: &Estimate, region: usize) -> bool {
        let (found, expected) = (estimate.regions[region].value, reference.regions[region].value);
        let noise = self.thresholds[region] * estimate.error_against(reference, region);
        (found - expected).abs() > noise + self.trial.tolerance * expected.max(reference.scattered.value)
    }

    fn reference(&mut self, round: usize) -> Result<Estimate, String> {
        if round == self.references.len() {
            let settings = Settings { seed: REFERENCE_SEED, ..Estimator::UNIFORM_AREA.apply(&self.trial.settings) };
            let relative_error = REFERENCE_SHARE * self.trial.resolution / self.thresholds[0];
            self.references.push(match (&mut self.truth, self.references.last()) {
                (Truth::Exact(layers), _) => Estimate::exact(layers, &self.regions),
                (Truth::Rendered(renderer), Some(last)) => repeat(renderer, &settings, &self.regions, last),
                (Truth::Rendered(renderer), None) => {
                    refine(renderer, &settings, &self.regions, |light| relative_error * light)
                        .map_err(|fault| format!("has a reference that {fault}"))?
                }
            });
        }
        Ok(self.references[round].clone())
    }
}

/// Renders with more and more samples, until the scattered light's standard error is within what it is `allowed`.
fn refine(
    renderer: &mut Renderer,
    settings: &Settings,
    regions: &[Region],
    allowed: impl Fn(f64) -> f64,
) -> Result<Estimate, String> {
    let mut settings = settings.clone();
    loop {
        let estimate = Estimate::render(renderer, &settings, regions);
        let Mean { value, error } = estimate.scattered;
        if error <= allowed(value) {
            return Ok(estimate);
        }
        // A margin, so that one more step usually does, and a limit, because few samples misjudge the noise.
        let factor = (1.4 * (error / allowed(value)).powi(2)).min(32.0);
        settings.samples = (f64::from(settings.samples) * factor).ceil() as u32;
        if u64::from(settings.samples) * u64::from(settings.width * settings.height) * SEEDS > SAMPLE_BUDGET {
            return Err(format!("is too noisy to judge: {:.6?}", estimate.scattered));
        }
    }
}

/// The next round's estimate.
fn repeat(renderer: &mut Renderer, settings: &Settings, regions: &[Region], last: &Estimate) -> Estimate {
    Estimate::render(renderer, &Settings { samples: GROWTH * last.samples as u32, ..settings.clone() }, regions)
}
