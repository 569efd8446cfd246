//! Comparing light-sampling modes and graphs at equal samples and at equal time.
//!
//! Errors cover [`scattered_light`] alone, because the emitters that the camera sees are no work of a light sampler.

use std::ops::ControlFlow;
use std::path::Path;
use std::time::Duration;

use crate::graph::Graph;
use crate::{Comparison, Error, Film, Layer, LightSampling, Picture, Renderer, Result, Settings, read_identity};

/// The mode that renders the reference, and that every other is held against unless only graphs are compared.
pub const BASELINE: LightSampling = LightSampling::UniformArea;

/// What to measure.
#[derive(Clone, Debug)]
pub struct Plan {
    /// What every render shares. Its mode and sample count are not used.
    pub settings: Settings,
    /// The modes to hold against [`BASELINE`], which is measured with them.
    pub modes: Vec<LightSampling>,
    /// The samples per pixel at which each mode is read.
    pub sample_counts: Vec<u32>,
    /// What errors are measured against.
    pub reference: Reference,
}

/// The picture that stands for the truth.
#[derive(Clone, Debug)]
pub enum Reference {
    /// A [`BASELINE`] render with a seed of its own and this many samples per pixel, rounded up to an even number.
    Render(u32),
    /// A picture of the scattered light.
    Picture(Picture),
}

impl Reference {
    /// Reads the `direct` and `indirect` layers of an EXR file, and refuses one that cannot judge `settings`.
    pub fn read(path: impl AsRef<Path>, settings: &Settings) -> Result<Self> {
        let path = path.as_ref();
        let layer = |layer: Layer| Picture::read(path, Some(layer.name()));
        let picture = combine(layer(Layer::Direct)?, &layer(Layer::Indirect)?, 1.0);
        let (size, wanted) = ((picture.width, picture.height), (settings.width, settings.height));
        let identity = read_identity(path)?;
        let cause = if size != wanted {
            Error::SizeMismatch { picture: wanted, reference: size }.to_string()
        } else if let Some(depth) = identity.get("depth").filter(|&depth| *depth != settings.depth.to_string()) {
            format!("it was rendered at depth {depth}, not {}", settings.depth)
        } else if identity.get("seed") == Some(&settings.seed.to_string()) {
            format!("it was also rendered with seed {}, so it shares the noise that it should reveal", settings.seed)
        } else {
            return Ok(Self::Picture(picture));
        };
        Err(Error::file(path, cause))
    }
}

/// The results of a [`Plan`].
#[derive(Clone, Debug)]
pub struct Report {
    /// The baseline first.
    pub modes: Vec<ModeReport>,
    /// A rendered reference's own error, from its two halves. No measured error can be far below it.
    pub reference_error: Option<Comparison>,
    /// Over all renders, the reference's too.
    pub invalid_samples: u64,
}

/// The costs and errors of a mode or a graph. Costs are those at the highest sample count.
#[derive(Clone, Debug)]
pub struct ModeReport {
    /// That of the mode, or the one that the graph was given.
    pub name: String,
    /// The mode, unless there is a graph.
    pub mode: LightSampling,
    /// The graph, with its first output alone.
    pub graph: Option<Graph>,
    /// The part of `seconds_per_sample` that each of the graph's passes takes.
    pub pass_seconds: Vec<(String, f64)>,
    /// Kernel time for one sample in every pixel.
    pub seconds_per_sample: f64,
    /// Per sample.
    pub shadow_rays_per_pixel: f64,
    /// Per sample.
    pub closest_rays_per_pixel: f64,
    /// By rising sample count.
    pub readings: Vec<Reading>,
    /// For each reading, the baseline given the same kernel time. Empty for the baseline itself.
    pub baseline_at_equal_time: Vec<Reading>,
}

/// The error of one render.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    /// Per pixel.
    pub samples: u32,
    /// Kernel time, with any learning included.
    pub seconds: f64,
    /// Against the reference.
    pub error: Comparison,
}

/// The `direct` and `indirect` layers together.
pub fn scattered_light(film: &Film) -> Picture {
    combine(film.layer(Layer::Direct), &film.layer(Layer::Indirect), 1.0)
}

fn combine(mut first: Picture, second: &Picture, weight: f32) -> Picture {
    first.pixels.iter_mut().zip(&second.pixels).for_each(|(first, &second)| *first = (*first + second) * weight);
    first
}

impl Plan {
    /// Renders the reference and every reading. `observe` hears what is being rendered, and the fraction done of it.
    pub fn run(&self, renderer: &mut Renderer, observe: impl FnMut(&Settings, f64)) -> Result<Report> {
        self.run_with_graphs(renderer, &[], observe)
    }

    /// The same with some named graphs after the modes. Without any mode, the first graph is the baseline.
    pub fn run_with_graphs(
        &self,
        renderer: &mut Renderer,
        graphs: &[(String, Graph)],
        observe: impl FnMut(&Settings, f64),
    ) -> Result<Report> {
        if let Some((name, graph)) = graphs.iter().find(|(_, graph)| graph.depth() != self.settings.depth) {
            return Err(Error::Setting(format!("{name} has depth {}, not {}", graph.depth(), self.settings.depth)));
        }
        let mut sample_counts = self.sample_counts.clone();
        sample_counts.sort_unstable();
        sample_counts.dedup();
        if sample_counts.is_empty() {
            return Err(Error::Setting("a benchmark needs at least one sample count".to_owned()));
        }
        sample_counts.iter().try_for_each(|&samples| Settings { samples, ..self.settings.clone() }.validate())?;

        let mut session = Session { renderer, observe, settings: &self.settings, invalid_samples: 0 };
        let (reference, reference_error) = match &self.reference {
            Reference::Picture(picture) => (picture.clone(), None),
            Reference::Render(samples) => {
                session.render_reference(*samples).map(|(mean, error)| (mean, Some(error)))?
            }
        };
        let has_baseline = graphs.is_empty() || !self.modes.is_empty();
        let is_chosen = |mode: &LightSampling| *mode == BASELINE && has_baseline || self.modes.contains(mode);
        let of_graph = |(name, graph): &(String, Graph)| ModeReport {
            name: name.clone(),
            graph: Some(graph.clone().picture_only()),
            ..ModeReport::empty(BASELINE)
        };
        let chosen = LightSampling::ALL.into_iter().filter(is_chosen).map(ModeReport::empty);
        let mut modes: Vec<_> = chosen.chain(graphs.iter().map(of_graph)).collect();
        for report in &modes {
            session.render(report, sample_counts[0])?; // Warms up caches and compiles shaders.
        }
        for samples in sample_counts {
            session.read_at_equal_samples(&mut modes, samples, &reference)?;
        }
        let (baseline, others) = modes.split_first_mut().expect("there is a baseline");
        for report in others {
            for reading in &report.readings {
                let samples = (reading.seconds / baseline.seconds_per_sample).round() as u32;
                let film = session.render(baseline, samples.clamp(1, Settings::MAX_SAMPLES))?;
                report.baseline_at_equal_time.push(session.read(&film, &reference)?);
            }
        }
        Ok(Report { modes, reference_error, invalid_samples: session.invalid_samples })
    }
}

impl ModeReport {
    fn empty(mode: LightSampling) -> Self {
        Self {
            name: mode.name().into(),
            mode,
            graph: None,
            pass_seconds: Vec::new(),
            seconds_per_sample: 0.0,
            shadow_rays_per_pixel: 0.0,
            closest_rays_per_pixel: 0.0,
            readings: Vec::new(),
            baseline_at_equal_time: Vec::new(),
        }
    }
}

fn kernel_seconds(film: &Film) -> f64 {
    film.statistics().kernel_time.as_secs_f64()
}

/// A plan being run.
struct Session<'a, Observer> {
    renderer: &'a mut Renderer,
    observe: Observer,
    settings: &'a Settings,
    invalid_samples: u64,
}

impl<Observer: FnMut(&Settings, f64)> Session<'_, Observer> {
    /// The mean of two independent halves, and its error: each half is as far from the mean as that is from the truth.
    fn render_reference(&mut self, samples: u32) -> Result<(Picture, Comparison)> {
        let (seed, samples) = (!self.settings.seed, samples.div_ceil(2));
        let mut half = |first_sample| {
            let settings = Settings { light_sampling: BASELINE, seed, samples, first_sample, ..self.settings.clone() };
            self.render_settings(&settings).map(|film| scattered_light(&film))
        };
        let (first, second) = (half(0)?, half(samples)?);
        let mean = combine(first, &second, 0.5);
        let error = second.compare(&mean)?;
        Ok((mean, error))
    }

    /// Times the modes forwards and then backwards (A-B-B-A), so that a drifting machine treats all alike.
    fn read_at_equal_samples(&mut self, modes: &mut [ModeReport], samples: u32, reference: &Picture) -> Result<()> {
        let forwards = modes.iter().map(|report| self.render(report, samples).map(|film| kernel_seconds(&film)));
        let first_times = forwards.collect::<Result<Vec<_>>>()?;
        let pixel_samples = reference.pixels.len() as f64 * f64::from(samples);
        for (report, first_time) in modes.iter_mut().zip(first_times).rev() {
            let film = self.render(report, samples)?;
            let seconds = first_time.midpoint(kernel_seconds(&film));
            report.readings.push(Reading { seconds, ..self.read(&film, reference)? });
            report.seconds_per_sample = seconds / f64::from(samples);
            let per_sample =
                |(name, time): &(String, Duration)| (name.clone(), time.as_secs_f64() / f64::from(samples));
            report.pass_seconds = film.pass_times().iter().map(per_sample).collect();
            report.shadow_rays_per_pixel = film.statistics().shadow_rays as f64 / pixel_samples;
            report.closest_rays_per_pixel = film.statistics().closest_rays as f64 / pixel_samples;
        }
        Ok(())
    }

    /// A graph has no layers. Its camera rays are those of the baseline mode, so what that sees is taken off it.
    fn read(&mut self, film: &Film, reference: &Picture) -> Result<Reading> {
        let mut light = scattered_light(film);
        if film.settings().graph.is_some() {
            let seen = self.render_settings(&Settings { graph: None, depth: 0, ..film.settings().clone() })?.picture();
            light = film.picture();
            light.pixels.iter_mut().zip(seen.pixels).for_each(|(all, seen)| *all -= seen);
        }
        Ok(Reading { samples: film.sample_count(), seconds: kernel_seconds(film), error: light.compare(reference)? })
    }

    fn render(&mut self, report: &ModeReport, samples: u32) -> Result<Film> {
        let (light_sampling, graph) = (report.mode, report.graph.clone());
        self.render_settings(&Settings { light_sampling, graph, samples, ..self.settings.clone() })
    }

    fn render_settings(&mut self, settings: &Settings) -> Result<Film> {
        (self.observe)(settings, 0.0);
        let film = self.renderer.render_with(settings, |progress| {
            (self.observe)(settings, progress.fraction);
            ControlFlow::Continue(())
        })?;
        self.invalid_samples += film.statistics().invalid_samples;
        Ok(film)
    }
}
