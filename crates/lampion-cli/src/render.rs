//! `lampion render`.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use lampion::{Film, LightSampling, PictureOutput, Renderer, SaveOptions, Settings, ToneMap, View};
use serde_json::json;

use crate::console::{self, Meter};
use crate::options::{DeviceOptions, PictureOptions, SceneOptions, device_label};
use crate::values;

const EXAMPLES: &str = "\
Examples:
  lampion render builtin:cornell -o cornell.png
  lampion render city.glb -o city.exr -o city.png --spp 256 --size 1920x1080 --exposure 1
  lampion render city.glb -o street.png --time 10 --eye -4,1.7,12 --target 0,3,0 --fov 50
  lampion render helmet.glb -o helmet.png --env 0.8,0.9,1 --device cpu --json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Arguments {
    /// A scene-linear .exr with layers, or a tone-mapped .png; may be given more than once
    #[arg(short, long, value_name = "FILE", required = true)]
    output: Vec<PathBuf>,
    /// Samples per pixel [default: the scene's, or 64]
    #[arg(long, value_name = "N")]
    spp: Option<u32>,
    /// Add samples for this long instead, not counting loading and writing
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds, conflicts_with = "spp")]
    time: Option<Duration>,
    /// The estimator; all converge to the same picture
    #[arg(long, value_name = "MODE", default_value = LightSampling::default().name())]
    #[arg(value_parser = values::one_of(&LightSampling::ALL, LightSampling::name))]
    light_sampling: LightSampling,
    /// Brighten a PNG by this many stops
    #[arg(long, value_name = "STOPS", value_parser = values::finite, default_value_t = 0.0)]
    exposure: f32,
    /// How a PNG fits radiance into its range
    #[arg(long, value_parser = values::one_of(&View::ALL, View::name), default_value = View::default().name())]
    view: View,
    /// Print the settings, times and ray counts as JSON, in place of the summary
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    scene: SceneOptions,
    #[command(flatten)]
    picture: PictureOptions,
    #[command(flatten)]
    device: DeviceOptions,
}

/// Wall time of each step, in seconds.
struct Times {
    load: f64,
    build: f64,
    render: f64,
    write: f64,
}

pub fn run(arguments: &Arguments) -> Result<String> {
    let mut last_lap = Instant::now();
    let mut lap = || std::mem::replace(&mut last_lap, Instant::now()).elapsed().as_secs_f64();
    let outputs = arguments.output.iter().map(PictureOutput::new).collect::<lampion::Result<Vec<_>>>()?;
    arguments.device.start_threads()?;
    let scene = arguments.scene.load_aloud()?;
    let samples = arguments.spp.or(scene.preferred.samples).unwrap_or(Settings::default().samples);
    let settings = Settings {
        samples: if arguments.time.is_some() { Settings::MAX_SAMPLES } else { samples },
        light_sampling: arguments.light_sampling,
        ..arguments.picture.settings(&scene, None)?
    };
    settings.validate()?;
    let load = lap();

    let mut renderer = Renderer::new(&scene, arguments.device.device).map_err(|cause| arguments.scene.blame(cause))?;
    let build = lap();
    let film = render(&mut renderer, &settings, arguments.time)?;
    let render = lap();
    console::warn_of_invalid_samples(film.statistics().invalid_samples);

    let options = SaveOptions {
        tone_map: ToneMap { exposure: arguments.exposure, view: arguments.view },
        device: Some((renderer.device(), renderer.device_name())),
        notes: scene.notes.clone(),
    };
    outputs.iter().try_for_each(|output| output.write_film(&film, &options))?;
    let times = Times { load, build, render, write: lap() };
    if arguments.json {
        return Ok(json_summary(arguments, &renderer, &film, &times, &scene.notes));
    }
    console::tell(&summary(arguments, &renderer, &film, &times));
    Ok(String::new())
}

/// Renders every sample, or as many as fit into `budget`.
fn render(renderer: &mut Renderer, settings: &Settings, budget: Option<Duration>) -> lampion::Result<Film> {
    let (meter, start) = (Meter::new(), Instant::now());
    renderer.render_with(settings, |progress| {
        let spent = budget.map(|budget| start.elapsed().div_duration_f64(budget));
        meter.show(format!("{} spp", progress.samples_done), spent.unwrap_or(progress.fraction));
        if spent >= Some(1.0) && progress.samples_done > 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })
}

fn output_names(arguments: &Arguments) -> Vec<String> {
    arguments.output.iter().map(|path| path.display().to_string()).collect()
}

fn summary(arguments: &Arguments, renderer: &Renderer, film: &Film, times: &Times) -> String {
    let Settings { width, height, light_sampling, .. } = film.settings();
    format!(
        "{}: {width}x{height}, {} spp, {} on {} in {}; {} closest and {} shadow rays",
        output_names(arguments).join(", "),
        film.samples().len(),
        light_sampling.name(),
        device_label(renderer),
        console::duration(times.load + times.build + times.render + times.write),
        console::count(film.statistics().closest_rays),
        console::count(film.statistics().shadow_rays),
    )
}

fn json_summary(arguments: &Arguments, renderer: &Renderer, film: &Film, times: &Times, notes: &[String]) -> String {
    let (settings, statistics) = (film.settings(), film.statistics());
    console::json(&json!({
        "scene": arguments.scene.name(),
        "outputs": output_names(arguments),
        "width": settings.width,
        "height": settings.height,
        "samples": film.samples().len(),
        "depth": settings.depth,
        "seed": settings.seed,
        "light_sampling": settings.light_sampling.name(),
        "sampler_version": settings.light_sampling.sampler_version(),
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
            "write": times.write,
        },
        "notes": notes,
    }))
}
