//! Static lighting: probes, irradiance volumes and lightmaps, from the same path integrator as pictures.
//!
//! ```
//! use lampion::bake::{BakeSettings, Baker, Probe, ProbeLight};
//! use lampion::scene::{Scene, glam::Vec3};
//! use lampion::{Device, Renderer};
//!
//! let sky = Scene { environment: Vec3::ONE, ..Scene::default() };
//! let mut renderer = Renderer::new(&sky, Device::Cpu)?;
//! let probe = Probe { normal: Some(Vec3::Y), ..Probe::default() };
//! let baked = Baker::new(&mut renderer, BakeSettings::default())?.probes(&[probe])?;
//! let ProbeLight::Irradiance(irradiance) = baked[0].light else { unreachable!() };
//! assert!((irradiance.value.x - std::f32::consts::PI).abs() < 0.01);
//! # Ok::<(), lampion::Error>(())
//! ```

mod coverage;
mod dilation;
mod grid;
mod half_texture;
mod harmonics;
mod lightmap;
mod lightmap_plan;
mod placement;
mod probe_files;
mod probes;
mod selection;
mod sites;
mod surroundings;
mod texture_files;

use std::f32::consts::PI;
use std::ops::ControlFlow;
use std::time::Duration;

use glam::Vec3;
pub use grid::{Grid, Volume};
pub use lightmap::Lightmap;
pub use lightmap_plan::{LightmapOptions, LightmapPlan, Resolution};
pub use probe_files::{probes_to_json, read_probes};
pub use probes::{BakedProbe, Probe, ProbeLight};
pub(crate) use sites::Sites;
pub(crate) use surroundings::spread_direction;
pub use texture_files::{LightmapFolder, LightmapFormat, VolumeFile};

use crate::schedule::ProgressCallback;
use crate::settings::require;
use crate::{Control, Error, Extra, Progress, Renderer, Result, Settings, Statistics};

/// The sites of one render, and their patches, end at about these numbers.
const BATCH_SITES: u32 = 1 << 19;
const BATCH_PATCHES: usize = 1 << 20;
/// The samples that a second is taken to hold, where a time limit must be planned for. A slow CPU renders as many.
pub(crate) const NOMINAL_SAMPLE_RATE: f64 = 2e5;

/// Which light is baked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Light {
    /// All of it.
    #[default]
    Both,
    /// What comes straight from emitters, punctual lights and the environment.
    Direct,
    /// What has met another surface on the way, glass included.
    Indirect,
}

impl Light {
    /// Every choice.
    pub const ALL: [Self; 3] = [Self::Both, Self::Direct, Self::Indirect];

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Both => "both",
            Self::Direct => "direct",
            Self::Indirect => "indirect",
        }
    }
}

/// Which of that light may come from punctual lights.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Punctual {
    /// Any.
    #[default]
    All,
    /// Only indirect light, for an engine that draws these lights itself.
    Indirect,
    /// None.
    None,
}

impl Punctual {
    /// Every choice.
    pub const ALL: [Self; 3] = [Self::All, Self::Indirect, Self::None];

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::All => "all",
            Self::Indirect => "indirect",
            Self::None => "none",
        }
    }
}

/// Everything that decides a bake, beside the scene and the places.
#[derive(Clone, Debug, PartialEq)]
pub struct BakeSettings {
    /// The samples of each probe or texel, the depth, which counts the receiver, the seed, the estimator and the
    /// environment. What concerns a picture or a camera is not used.
    pub transport: Settings,
    /// Which light is baked.
    pub light: Light,
    /// Which of it may come from punctual lights.
    pub punctual: Punctual,
    /// Adds samples for about this long, instead of up to their number.
    pub time_limit: Option<Duration>,
}

impl Default for BakeSettings {
    fn default() -> Self {
        let transport = Settings { samples: 256, ..Settings::default() };
        Self { transport, light: Light::default(), punctual: Punctual::default(), time_limit: None }
    }
}

impl BakeSettings {
    /// The samples that the command line and Python give each probe of a list, unless they are told otherwise.
    pub const LISTED_PROBE_SAMPLES: u32 = 4096;

    /// Names the first setting that is out of range.
    pub fn validate(&self) -> Result<()> {
        let Settings { depth, graph, .. } = &self.transport;
        let least = if self.light == Light::Indirect { 2 } else { 1 };
        require(*depth >= least, format!("the depth is {depth}; it counts the receiver, so this bake needs {least}"))?;
        require(graph.is_none(), "a graph cannot bake".into())?;
        self.transport.validate()
    }
}

/// An RGB value and its standard error.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Estimate {
    /// The mean of the samples.
    pub value: Vec3,
    /// Its standard error, allowing for stratification.
    pub error: Vec3,
}

/// Bakes with a renderer, which can go on to render pictures afterwards.
pub struct Baker<'a> {
    renderer: &'a mut Renderer,
    settings: BakeSettings,
    progress: Option<ProgressCallback<'a>>,
    /// How much of the current bake is done, and in how many renders.
    fraction: f64,
    batches: u32,
    statistics: Statistics,
    least_samples: Option<u64>,
}

/// Some items, such as probes or texels, that each have the same number of sites.
#[derive(Clone, Copy)]
struct Task {
    items: usize,
    sites_each: usize,
    /// The samples of each site, unless there is a time limit.
    samples: u32,
    /// Its share of the bake.
    share: f64,
}

impl<'a> Baker<'a> {
    /// Validates `settings`.
    pub fn new(renderer: &'a mut Renderer, settings: BakeSettings) -> Result<Self> {
        settings.validate()?;
        let statistics = Statistics::default();
        Ok(Self { renderer, settings, progress: None, fraction: 0.0, batches: 0, statistics, least_samples: None })
    }

    /// Calls `progress` after each pass. A break ends the bake with [`Error::Stopped`].
    pub fn with_progress(self, progress: ProgressCallback<'a>) -> Self {
        Self { progress: Some(progress), ..self }
    }

    /// What the last bake cost.
    pub fn statistics(&self) -> Statistics {
        self.statistics
    }

    /// The fewest samples that any probe or texel of the last bake got.
    pub fn least_samples(&self) -> u64 {
        self.least_samples.unwrap_or(0)
    }

    fn begin(&mut self) {
        (self.fraction, self.batches, self.statistics, self.least_samples) = (0.0, 0, Statistics::default(), None);
    }

    /// Has `add` add the sites of each item in turn, and gives `take` each item with their irradiance, also in turn.
    fn measure(
        &mut self,
        task: Task,
        mut add: impl FnMut(usize, &mut Sites),
        mut take: impl FnMut(usize, &[Estimate]),
    ) -> Result<()> {
        let mut next = 0;
        while next < task.items {
            let (first, mut sites) = (next, Sites::default());
            while next < task.items && sites.count() < BATCH_SITES && sites.patch_count() < BATCH_PATCHES {
                add(next, &mut sites);
                next += 1;
            }
            let share = task.share * (next - first) as f64 / task.items as f64;
            let estimates = self.measure_batch(sites, Task { share, ..task })?;
            (first..next).zip(estimates.chunks(task.sites_each)).for_each(|(item, own)| take(item, own));
        }
        Ok(())
    }

    fn measure_batch(&mut self, sites: Sites, task: Task) -> Result<Vec<Estimate>> {
        let time_limit = self.settings.time_limit.map(|limit| limit.mul_f64(task.share));
        let samples = if time_limit.is_some() { Settings::MAX_SAMPLES } else { task.samples };
        let mut stopped = false;
        let mut report = |own: Progress| {
            let progress = Progress { fraction: self.fraction + task.share * own.fraction, ..own };
            stopped = self.progress.as_mut().is_some_and(|report| report(progress).is_break());
            if stopped { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let control = Control { time_limit, progress: Some(&mut report), ..Control::default() };
        let film = self.renderer.render_sites(sites, &self.settings, [samples, self.batches], control)?;
        if stopped {
            return Err(Error::Stopped);
        }
        (self.fraction, self.batches) = (self.fraction + task.share, self.batches + 1);
        self.statistics += film.statistics();
        let taken = u64::from(film.sample_count()) * task.sites_each as u64;
        self.least_samples = Some(self.least_samples.map_or(taken, |least| least.min(taken)));
        let errors = film.named_layer(Extra::Error.name()).expect("a film of sites has an error layer");
        let pixels = film.picture().pixels.into_iter().zip(errors.pixels);
        Ok(pixels.map(|(value, error)| Estimate { value: value * PI, error: error * PI }).collect())
    }
}
