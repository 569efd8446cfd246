//! `lampion render`.

use std::ops::{ControlFlow, RangeInclusive};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use lampion::scene::Scene;
use lampion::{Film, LightSampling, PictureOutput, Renderer, SaveOptions, Settings, ToneMap, View};
use serde_json::{Value, json};

use crate::console::{self, Meter};
use crate::frames::{FrameOptions, numbered};
use crate::options::{DeviceOptions, PictureOptions, SceneOptions, device_label};
use crate::values::{self, Exposure};

const EXAMPLES: &str = "\
Examples:
  lampion render builtin:cornell -o cornell.png
  lampion render city.glb -o city.exr -o city.png --spp 256 --size 1920x1080 --exposure 1
  lampion render city.glb -o street.png --time 10 --eye -4,1.7,12 --target 0,3,0 --fov 50
  lampion render helmet.glb -o helmet.png --env 0.8,0.9,1 --device cpu --json
  lampion render walk.glb -o walk-###.png --frames 1-48";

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
    /// Brighten a PNG by this many stops, or meter the picture
    #[arg(long, value_name = "STOPS|auto", value_parser = values::exposure, default_value = "0")]
    exposure: Exposure,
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
    animation: FrameOptions,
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

/// One picture: a still, or a frame of an animation.
struct Shot {
    frame: Option<u32>,
    paths: Vec<PathBuf>,
}

impl Shot {
    fn names(&self) -> Vec<String> {
        self.paths.iter().map(|path| path.display().to_string()).collect()
    }
}

pub fn run(arguments: &Arguments) -> Result<String> {
    arguments.device.start_threads()?;
    let summary = match arguments.animation.frames.clone() {
        Some(frames) => shoot_frames(arguments, frames)?,
        None => shoot(arguments, &Shot { frame: None, paths: arguments.output.clone() }, &mut None)?,
    };
    Ok(if arguments.json { console::json(&summary) } else { String::new() })
}

/// A frame whose files all exist is finished, since each is written whole or not at all.
fn shoot_frames(arguments: &Arguments, frames: RangeInclusive<u32>) -> Result<Value> {
    let mut fixed_view = None;
    let shoot_frame = |frame| {
        let shot =
            Shot { frame: Some(frame), paths: arguments.output.iter().map(|path| numbered(path, frame)).collect() };
        let skipped = shot.paths.iter().all(|path| path.is_file());
        if skipped && !arguments.json {
            console::tell(&format!("{}: skipped, since the frame is finished", shot.names().join(", ")));
        }
        let mut summary =
            if skipped { json!({ "outputs": shot.names() }) } else { shoot(arguments, &shot, &mut fixed_view)? };
        (summary["frame"], summary["skipped"]) = (frame.into(), skipped.into());
        Ok(summary)
    };
    frames.map(shoot_frame).collect()
}

/// The picture flags' settings. An animation without cameras keeps the view of its start, in `fixed_view`, so that
/// the view neither follows the motion nor depends on which frames are rendered.
fn view(arguments: &Arguments, scene: &Scene, shot: &Shot, fixed_view: &mut Option<Settings>) -> Result<Settings> {
    let of = |scene: &Scene| arguments.picture.settings(scene, None);
    match fixed_view {
        _ if shot.frame.is_none() || !scene.cameras.is_empty() => of(scene),
        Some(settings) => Ok(settings.clone()),
        None => Ok(fixed_view.insert(of(&arguments.scene.load_at(Some(0.0))?)?).clone()),
    }
}

/// Renders and writes one picture, and returns its summary.
fn shoot(arguments: &Arguments, shot: &Shot, fixed_view: &mut Option<Settings>) -> Result<Value> {
    let mut last_lap = Instant::now();
    let mut lap = || std::mem::replace(&mut last_lap, Instant::now()).elapsed().as_secs_f64();
    let outputs = shot.paths.iter().map(PictureOutput::new).collect::<lampion::Result<Vec<_>>>()?;
    let time = shot.frame.map(|frame| arguments.animation.time(frame));
    let scene = arguments.scene.load_aloud(&arguments.picture, time)?;
    let view = view(arguments, &scene, shot, fixed_view)?;
    let samples = arguments.spp.or(scene.preferred.samples).unwrap_or(Settings::default().samples);
    let settings = Settings {
        samples: if arguments.time.is_some() { Settings::MAX_SAMPLES } else { samples },
        light_sampling: arguments.light_sampling,
        seed: view.seed.wrapping_add(shot.frame.unwrap_or(0).into()),
        ..view
    };
    settings.validate()?;
    let load = lap();

    let mut renderer = Renderer::new(&scene, arguments.device.device).map_err(|cause| arguments.scene.blame(cause))?;
    let build = lap();
    let film = render(&mut renderer, &settings, arguments.time)?;
    let render = lap();
    console::warn_of_invalid_samples(film.statistics().invalid_samples);

    let exposure = match arguments.exposure {
        Exposure::Stops(stops) => stops,
        Exposure::Automatic => film.picture().automatic_exposure(),
    };
    let options = SaveOptions {
        tone_map: ToneMap { exposure, view: arguments.view },
        device: Some((renderer.device(), renderer.device_name())),
        notes: scene.notes.clone(),
    };
    outputs.iter().try_for_each(|output| output.write_film(&film, &options))?;
    let times = Times { load, build, render, write: lap() };
    if arguments.json {
        return Ok(json_summary(arguments, shot, &renderer, &film, &times, &options));
    }
    let metered = matches!(arguments.exposure, Exposure::Automatic).then(|| format!("; exposure {exposure:.2}"));
    console::tell(&(summary(shot, &renderer, &film, &times) + &metered.unwrap_or_default()));
    Ok(Value::Null)
}

/// Renders every sample, or as many as fit into `budget`.
fn render(renderer: &mut Renderer, settings: &Settings, budget: Option<Duration>) -> lampion::Result<Film> {
    let meter = Meter::new();
    meter.show("0 spp".to_owned(), 0.0);
    renderer.render_within(settings, budget, |progress| {
        meter.show(format!("{} spp", progress.samples_done), progress.fraction);
        ControlFlow::Continue(())
    })
}

fn summary(shot: &Shot, renderer: &Renderer, film: &Film, times: &Times) -> String {
    let Settings { width, height, light_sampling, .. } = film.settings();
    format!(
        "{}: {width}x{height}, {} spp, {} on {} in {}; {} closest and {} shadow rays",
        shot.names().join(", "),
        film.samples().len(),
        light_sampling.name(),
        device_label(renderer),
        console::duration(times.load + times.build + times.render + times.write),
        console::count(film.statistics().closest_rays),
        console::count(film.statistics().shadow_rays),
    )
}

fn json_summary(
    arguments: &Arguments,
    shot: &Shot,
    renderer: &Renderer,
    film: &Film,
    times: &Times,
    saved: &SaveOptions,
) -> Value {
    let (settings, statistics) = (film.settings(), film.statistics());
    json!({
        "scene": arguments.scene.name(),
        "outputs": shot.names(),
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
        "exposure": saved.tone_map.exposure,
        "notes": saved.notes,
    })
}
