//! What `render` tells of a picture that it has written.

use lampion::{Film, Renderer, SaveOptions};
use serde_json::{Value, json};

use super::{Arguments, Shot};
use crate::console;
use crate::options::device_label;
use crate::values::Exposure;

/// Wall time of each step, in seconds.
pub(super) struct Times {
    pub load: f64,
    pub build: f64,
    pub render: f64,
    pub write: f64,
}

/// How a shot went.
pub(super) struct Report<'a> {
    pub arguments: &'a Arguments,
    pub shot: &'a Shot,
    pub renderer: &'a Renderer,
    pub film: &'a Film,
    pub times: Times,
    pub resumed_samples: u32,
    pub checkpoints: u32,
    pub options: SaveOptions,
}

impl Report<'_> {
    pub fn line(&self) -> String {
        let Self { arguments, shot, renderer, film, times, .. } = self;
        let settings = film.settings();
        let line = format!(
            "{}: {}x{}, {} spp, {} on {} in {}; {} closest and {} shadow rays",
            shot.names().join(", "),
            settings.window().width,
            settings.window().height,
            film.sample_count(),
            console::estimator(settings),
            device_label(renderer),
            console::duration(times.load + times.build + times.render + times.write),
            console::count(film.statistics().closest_rays),
            console::count(film.statistics().shadow_rays),
        );
        let is_metered = matches!(arguments.output.exposure, Exposure::Automatic);
        let remarks = [
            Some(line),
            settings.shard.map(|shard| format!("shard {shard}")),
            (self.resumed_samples > 0).then(|| format!("resumed at {} spp", self.resumed_samples)),
            film.noise().map(|noise| format!("noise {}", console::number(noise))),
            self.options.png_layer.as_ref().map(|_| "denoised, which is biased".to_owned()),
            is_metered.then(|| format!("exposure {:.2}", self.options.tone_map.exposure)),
        ];
        Vec::from_iter(remarks.into_iter().flatten()).join("; ")
    }

    pub fn json(&self, notes: &[String]) -> Value {
        let Self { arguments, shot, renderer, film, times, .. } = self;
        let (settings, statistics, identity) = (film.settings(), film.statistics(), film.identity());
        let passes = film.pass_times().iter().map(|(name, time)| (name.clone(), time.as_secs_f64()));
        json!({
            "scene": arguments.scene.name(),
            "outputs": shot.names(),
            "width": settings.width,
            "height": settings.height,
            "samples": film.sample_count(),
            "resumed_samples": self.resumed_samples,
            "finished": film.is_finished(),
            "checkpoints": self.checkpoints,
            "noise": film.noise(),
            "denoised": self.options.png_layer.is_some(),
            "depth": identity.depth,
            "seed": settings.seed,
            "light_sampling": identity.light_sampling,
            "sampler_version": identity.sampler_version,
            "graph": identity.graph,
            "traversal": arguments.device.traversal.name(),
            "device": renderer.device().name(),
            "device_name": renderer.device_name(),
            "closest_rays": statistics.closest_rays,
            "shadow_rays": statistics.shadow_rays,
            "invalid_samples": statistics.invalid_samples,
            "mean": film.picture().mean().to_array(),
            "seconds": {
                "load": times.load,
                "build": times.build,
                "render": times.render,
                "kernel": statistics.kernel_time.as_secs_f64(),
                "passes": passes.collect::<Value>(),
                "write": times.write,
            },
            "exposure": self.options.tone_map.exposure,
            "notes": notes,
        })
    }
}
