//! Hands a render's passes to the back end, with the pilot's before them.

use std::ops::Range;

use lampion_kernel::scene::{Features, Job, NONE, Wave};

use super::Renderer;
use crate::backend::{self, Change};
use crate::graph::{Capability, Plan, kernel_settings};
use crate::job::{pilot_pass, whole_picture};
use crate::schedule::Passes;
use crate::{Device, Film, LightSampling, Result};

/// The passes of a graph, or those of the path integrator.
pub(super) struct KernelPasses<'a> {
    pub renderer: &'a mut Renderer,
    pub features: Features,
    pub job: Job,
    /// The pilot covers all of it, whatever the crop.
    pub picture: Wave,
    pub window_pixels: u32,
    pub learns: bool,
    pilot_passes: u32,
    slowdown: u32,
}

impl<'a> KernelPasses<'a> {
    pub fn new(renderer: &'a mut Renderer, film: &Film) -> Result<Self> {
        let settings = &film.settings;
        let plan = settings.graph.as_ref().map(|graph| graph.pruned_plan());
        let mode = plan.as_ref().map_or(settings.light_sampling, tables_mode);
        let mut features = renderer.features(mode.sampler_version());
        let mut job = renderer.set_up(settings, mode, &mut features)?;
        let learns = job.light_root != NONE && settings.learning && settings.depth > 0;
        let picture = whole_picture(settings, mode);
        job.graph = kernel_settings(plan.as_ref().map_or(&[], |plan| &plan.settings));
        let scene = renderer.buffers.view(&features, &job, &picture);
        let slowdown = backend::slowdown(&scene, plan.as_ref());
        renderer.backend.begin(&scene, plan, &film.sums.history)?;
        let window_pixels = settings.window().pixel_count() as u32;
        Ok(Self { renderer, features, job, picture, window_pixels, learns, pilot_passes: 0, slowdown })
    }

    /// Like [`Passes::render`]. On a GPU, the path integrator can take the window's `pixels` in runs, in order.
    pub fn render_pixels(&mut self, samples: Range<u32>, pixels: Range<u32>, film: &mut Film) -> Result<()> {
        let Self { renderer: Renderer { backend, buffers, .. }, features, job, picture, .. } = self;
        while self.learns
            && let Some(pass) = pilot_pass(*picture, buffers.all_lights(), self.pilot_passes, samples.start)
        {
            let lessons = backend.teach(&buffers.view(features, job, &pass), &mut film.statistics)?;
            buffers.learner.learn(&lessons);
            backend.load(&buffers.view(features, job, &pass), Change::Learning)?;
            self.pilot_passes += 1;
        }
        let (first_sample, sample_bits) = (samples.start, samples.len().ilog2());
        let pass =
            Wave { first_sample, sample_bits, first_pixel: pixels.start, pixel_count: pixels.len() as u32, ..*picture };
        backend.render(&buffers.view(features, job, &pass), film)
    }
}

/// The mode whose tables and camera rays a graph shares.
fn tables_mode(plan: &Plan) -> LightSampling {
    if plan.needs(Capability::PolygonalLights) { LightSampling::FormFactor } else { LightSampling::UniformArea }
}

impl Passes for KernelPasses<'_> {
    fn most_samples(&self) -> u32 {
        1 << (self.renderer.backend.pass_size() / self.window_pixels / self.slowdown).clamp(1, 256).ilog2()
    }

    fn least_full_samples(&self) -> u32 {
        if self.renderer.device() == Device::Gpu { self.most_samples() } else { backend::RUN_SAMPLES }
    }

    fn render(&mut self, samples: Range<u32>, film: &mut Film) -> Result<()> {
        self.render_pixels(samples, 0..self.window_pixels, film)
    }

    fn flush(&mut self, film: &mut Film) -> Result<()> {
        self.renderer.backend.finish(film)
    }

    fn snapshot(&mut self, film: &mut Film) -> Result<Option<Film>> {
        self.renderer.backend.snapshot(film)
    }
}
