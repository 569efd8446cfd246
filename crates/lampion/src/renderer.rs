//! Schedules the passes of a render on any back end.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use glam::{Mat3, Vec3};
use lampion_kernel::builtin::Buffer;
use lampion_kernel::geometry::Ray;
use lampion_kernel::intersection::Crossing;
use lampion_kernel::optics::FilterSpan;
use lampion_kernel::scene::{self as kernel, Features, Job, NONE, Wave};
use lampion_scene::prepare::{LightTree, PowerTable, Prepared, PreparedEnvironment, Sky, filter_spans, to_kernel};
use lampion_scene::{Camera, Filter, Scene};

use crate::backend::{self, Backend, Change};
use crate::job::{job, pilot_pass, whole_picture};
use crate::learner::Learner;
use crate::{Device, Error, Film, LightSampling, Result, Settings};

/// How far a render has come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Progress {
    /// The samples in every pixel so far.
    pub samples_done: u32,
    /// Their share of those asked for, or the share of the time limit that is spent if that is greater.
    pub fraction: f64,
}

/// A scene that is built for a device, and can be rendered with any settings.
pub struct Renderer {
    backend: Box<dyn Backend>,
    buffers: Buffers,
    camera: Option<Camera>,
    environment: Vec3,
}

/// Everything that the kernel reads.
struct Buffers {
    prepared: Prepared,
    environment_map: Option<PreparedEnvironment>,
    /// The last filter that was tabulated.
    filter: Option<(Filter, Vec<FilterSpan>)>,
    lights: Lights,
    learner: Learner,
}

/// What the last render picked its lights from.
enum Lights {
    None,
    /// With the mode, which decides whether the LTC table is lent and uploaded with it.
    Power(PowerTable, LightSampling),
    /// With the environment that it includes.
    Tree(LightTree, Sky),
}

impl Buffers {
    fn view<'a>(&'a self, features: &'a Features, job: &'a Job, wave: &'a Wave) -> kernel::Scene<'a> {
        let mut scene = self.prepared.view(features, job, wave);
        match &self.lights {
            Lights::None => {}
            Lights::Power(table, _) => table.lend(&mut scene),
            Lights::Tree(tree, _) => tree.lend(&mut scene),
        }
        if let Some(map) = &self.environment_map {
            map.lend(&mut scene);
        }
        if let Some((_, spans)) = &self.filter {
            scene.filter_spans = Buffer(spans);
        }
        self.learner.lend(&mut scene);
        scene
    }
}

impl Renderer {
    /// Builds `scene` for `device`. Work on the CPU runs on the current rayon pool.
    pub fn new(scene: &Scene, device: Device) -> Result<Self> {
        let (backend, prepared) = backend::open(scene, device)?;
        let environment_map = scene.environment_map.as_ref().map(PreparedEnvironment::new).transpose()?;
        let buffers =
            Buffers { prepared, environment_map, filter: None, lights: Lights::None, learner: Learner::new() };
        Ok(Self { backend, buffers, camera: scene.cameras.first().cloned(), environment: scene.environment })
    }

    /// The device in use; never [`Device::Auto`].
    pub fn device(&self) -> Device {
        self.backend.device()
    }

    /// The adapter's or the instruction set's name.
    pub fn device_name(&self) -> String {
        self.backend.name()
    }

    /// The first crossing of each ray with the scene.
    pub fn trace(&mut self, rays: &[Ray]) -> Result<Vec<Crossing>> {
        let (features, job, wave) = (self.buffers.prepared.features(0), Job::default(), Wave::default());
        let scene = self.buffers.view(&features, &job, &wave);
        self.backend.load(&scene, Change::Everything)?;
        self.backend.trace(&scene, rays)
    }

    /// Renders all the samples of `settings`.
    pub fn render(&mut self, settings: &Settings) -> Result<Film> {
        self.render_with(settings, |_| ControlFlow::Continue(()))
    }

    /// Like [`Renderer::render`], and calls `progress` between passes. A break returns the samples so far.
    pub fn render_with(
        &mut self,
        settings: &Settings,
        progress: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Film> {
        self.render_within(settings, None, progress)
    }

    /// Like [`Renderer::render_with`], but stops at the whole number of samples, at least one, that comes nearest to
    /// `time_limit`.
    pub fn render_within(
        &mut self,
        settings: &Settings,
        time_limit: Option<Duration>,
        mut progress: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Film> {
        settings.validate()?;
        let mut features = self.buffers.prepared.features(settings.light_sampling.sampler_version());
        let job = self.set_up(settings, &mut features)?;
        let picture = whole_picture(settings);
        let learns = job.light_root != NONE && settings.learning && settings.depth > 0;
        let most_bits = (self.backend.pass_size() / picture.pixel_count).clamp(1, 256).ilog2();

        let mut film = Film::new(settings)?;
        let end = settings.first_sample + settings.samples;
        let mut pilot_passes = 0;
        let start = Instant::now();
        let time_spent = || time_limit.map(|limit| start.elapsed().div_duration_f64(limit));
        while let wanted @ 1.. = affordable_samples(film.samples.len() as u32, time_spent()).min(end - film.samples.end)
        {
            let first_sample = film.samples.end;
            while learns && let Some(pass) = pilot_pass(picture, pilot_passes, first_sample) {
                let lessons = self.backend.teach(&self.buffers.view(&features, &job, &pass), &mut film.statistics)?;
                self.buffers.learner.learn(&lessons);
                self.backend.load(&self.buffers.view(&features, &job, &pass), Change::Learning)?;
                pilot_passes += 1;
            }
            let sample_bits = most_bits.min(first_sample.trailing_zeros()).min(wanted.ilog2());
            let pass = Wave { first_sample, sample_bits, ..picture };
            self.backend.render(&self.buffers.view(&features, &job, &pass), &mut film)?;
            film.samples.end += 1 << sample_bits;
            let samples_done = film.samples.len() as u32;
            let share = f64::from(samples_done) / f64::from(settings.samples);
            let fraction = time_spent().map_or(share, |spent| spent.max(share).min(1.0));
            if progress(Progress { samples_done, fraction }).is_break() {
                break;
            }
        }
        self.backend.finish(&mut film)?;
        film.statistics.kernel_time = start.elapsed();
        Ok(film)
    }

    /// Readies the lights and the back end for `settings`, and adds the features that those need.
    fn set_up(&mut self, settings: &Settings, features: &mut Features) -> Result<Job> {
        let aspect = settings.width as f32 / settings.height as f32;
        let framing = || Camera::framing(self.buffers.prepared.bounds(), aspect);
        let camera = settings.camera.as_ref().or(self.camera.as_ref()).cloned().unwrap_or_else(framing);
        let mut job = job(settings, &camera)?;
        let environment = self.place_environment(settings, &mut job, features)?;
        features.optics = (job.lens.radius > 0.0 || settings.filter != Filter::default()).into();
        let new_filter =
            features.optics != 0 && self.buffers.filter.as_ref().is_none_or(|(last, _)| *last != settings.filter);
        if new_filter {
            self.buffers.filter = Some((settings.filter, filter_spans(settings.filter)));
        }

        let stale = match &self.buffers.lights {
            Lights::None => true,
            Lights::Power(_, mode) => settings.light_sampling != *mode,
            Lights::Tree(_, sky) => settings.light_sampling != LightSampling::Adaptive || *sky != environment,
        };
        if stale {
            self.buffers.lights = Lights::None;
            self.buffers.lights = self.build_lights(settings.light_sampling, environment)?;
        }
        match &self.buffers.lights {
            Lights::None => {}
            Lights::Power(table, _) => job.power_total = table.total(),
            Lights::Tree(tree, _) => job.light_root = tree.root(),
        }
        job.light_count = self.buffers.prepared.light_count();
        job.emissive_instance_count = self.buffers.prepared.emissive_instance_count();
        self.buffers.learner = Learner::new();
        let change = if stale || new_filter { Change::Everything } else { Change::Learning };
        self.backend.load(&self.buffers.view(features, &job, &Wave::default()), change)?;
        Ok(job)
    }

    fn place_environment(&self, settings: &Settings, job: &mut Job, features: &mut Features) -> Result<Sky> {
        let strength = settings.environment.unwrap_or(self.environment) * settings.environment_strength;
        job.environment = to_kernel(strength);
        let mut sky = Sky::from(strength);
        if let Some(map) = self.buffers.environment_map.as_ref().filter(|_| settings.environment.is_none()) {
            features.environment_map = 1;
            sky = map.place(job, strength, Mat3::from_rotation_y(settings.environment_rotation));
        }
        if !job.environment.max_component().is_finite() {
            return Err(Error::Setting("the environment is too bright for 32-bit floats".into()));
        }
        // A black map needs no light samples.
        if sky.radiance == Vec3::ZERO {
            job.environment = to_kernel(Vec3::ZERO);
        }
        Ok(sky)
    }

    fn build_lights(&mut self, mode: LightSampling, environment: Sky) -> Result<Lights> {
        let prepared = &self.buffers.prepared;
        if mode != LightSampling::Adaptive {
            return Ok(Lights::Power(PowerTable::new(prepared), mode));
        }
        let (features, job, wave) = (prepared.features(0), Job::default(), Wave::default());
        let crossings = self.backend.probe(&prepared.view(&features, &job, &wave), &LightTree::probe_rays(prepared));
        let distances =
            crossings.iter().filter(|crossing| crossing.hit.triangle != NONE).map(|crossing| crossing.distance);
        Ok(Lights::Tree(
            LightTree::new(prepared, environment, distances.collect(), self.backend.cluster_layout()),
            environment,
        ))
    }
}

/// The most samples for the next pass, after `done` have taken this share of a time limit. Passes at most double, so
/// that a rough early estimate of the speed cannot overshoot far.
fn affordable_samples(done: u32, time_spent: Option<f64>) -> u32 {
    match time_spent {
        None => u32::MAX,
        Some(_) if done == 0 => 1,
        Some(spent) => ((f64::from(done) * (1.0 - spent) / spent).round() as u32).min(done),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passes_grow_and_then_shrink_to_meet_a_time_limit() {
        let cases = [(0, 9.0), (1, 0.0), (8, 0.1), (8, 0.8), (8, 0.99), (8, 3.0), (8, f64::INFINITY)];
        assert_eq!(cases.map(|(done, spent)| affordable_samples(done, Some(spent))), [1, 1, 8, 2, 0, 0, 0]);
    }
}
