//! `lampion render`.

mod frames;
mod layers;
mod report;
mod samples;

use std::ops::{ControlFlow, RangeInclusive};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use lampion::graph::Graph;
use lampion::scene::Scene;
use lampion::{
    Control, Denoiser, Existing, Film, Format, Identity, Progress, Recorder, Renderer, SaveOptions, Settings,
};
use serde_json::{Value, json};

use self::frames::{FrameOptions, numbered};
use self::layers::LayerOptions;
use self::report::{Report, Times};
use self::samples::SampleOptions;
use crate::console::{self, Meter};
use crate::graph::with_settings;
use crate::interrupt::{self, Shield};
use crate::options::{DeviceOptions, EstimatorOptions, OutputOptions, PictureOptions, SceneOptions};

const EXAMPLES: &str = "\
Examples:
  lampion render builtin:cornell -o cornell.png
  lampion render city.glb -o city.exr -o city.png --spp 256 --size 1920x1080 --exposure 1
  lampion render city.glb -o street.png --time 10 --eye -4,1.7,12 --target 0,3,0 --fov 50
  lampion render helmet.glb -o helmet.png --env 0.8,0.9,1 --device cpu --json
  lampion render city.glb -o long.exr --spp 65536 --resume --layers albedo,normal,error
  lampion render city.glb -o ris.exr --spp 64 --graph ris-projected-solid-angle -D RIS_CANDIDATE_COUNT=16
  lampion render walk.glb -o walk-###.png --frames 1-48";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Arguments {
    #[command(flatten)]
    estimator: EstimatorOptions,
    /// Render with a graph instead: a name from `lampion graph list`, or a file; an EXR gets its outputs as layers
    #[arg(long = "graph", value_name = "NAME|FILE", conflicts_with_all = ["light_sampling", "denoise"])]
    graph_source: Option<PathBuf>,
    #[arg(skip)]
    graph: Option<Graph>,
    /// Print the settings, times and ray counts as JSON, in place of the summary
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    samples: SampleOptions,
    #[command(flatten)]
    layers: LayerOptions,
    #[command(flatten)]
    scene: SceneOptions,
    #[command(flatten)]
    picture: PictureOptions,
    #[command(flatten)]
    animation: FrameOptions,
    #[command(flatten)]
    device: DeviceOptions,
}

/// One picture: a still, or a frame of an animation.
struct Shot {
    frame: Option<u32>,
    paths: Vec<PathBuf>,
}

impl Shot {
    fn names(&self) -> Vec<String> {
        console::names(&self.paths)
    }
}

impl Arguments {
    /// Reads any graph, and gives it its settings.
    fn open_graph(&mut self) -> Result<()> {
        let Some(graph) = self.graph_source.as_ref().map(Graph::open).transpose()? else { return Ok(()) };
        ensure!(!self.output.writes(Format::Luhdr), "LUHDR has no sampler version for a graph; write an EXR");
        self.picture.depth_of(&graph)?;
        let definitions = self.scene.take_graph_settings(std::slice::from_ref(&graph));
        let graph = with_settings(graph, &definitions)?;
        self.output.tone_map = graph.tone_map();
        self.graph = Some(graph);
        Ok(())
    }
}

pub fn run(mut arguments: Arguments) -> Result<String> {
    arguments.open_graph()?;
    let arguments = &arguments;
    arguments.device.start_threads()?;
    let summary = match arguments.animation.frames.clone() {
        Some(frames) => shoot_frames(arguments, frames)?,
        None => shoot(arguments, &Shot { frame: None, paths: arguments.output.outputs.clone() }, &mut None)?,
    };
    Ok(if arguments.json { console::json(&summary) } else { String::new() })
}

/// Finished frames are skipped, unless they are to be replaced, or resumed from an EXR.
fn shoot_frames(arguments: &Arguments, frames: RangeInclusive<u32>) -> Result<Value> {
    let mut fixed_view = None;
    let revisits = arguments.output.force || arguments.samples.resume && arguments.output.writes(Format::Exr);
    let shoot_frame = |frame| {
        let paths = arguments.output.outputs.iter().map(|path| numbered(path, frame)).collect();
        let shot = Shot { frame: Some(frame), paths };
        let skipped = !revisits && Recorder::are_finished(&shot.paths);
        if skipped && !arguments.json {
            console::tell(&format!("{}: skipped, since the frame is finished", shot.names().join(", ")));
        }
        let mut summary =
            if skipped { json!({ "outputs": shot.names() }) } else { shoot(arguments, &shot, &mut fixed_view)? };
        (summary["frame"], summary["skipped"]) = (frame.into(), skipped.into());
        Ok(summary)
    };
    frames.take_while(|_| interrupt::signal().is_none()).map(shoot_frame).collect()
}

/// What to do about an earlier render. Running an animation again continues it.
fn existing(arguments: &Arguments, shot: &Shot) -> Existing {
    if arguments.output.force {
        Existing::Replace
    } else if arguments.samples.resume || shot.frame.is_some() && Recorder::are_unfinished(&shot.paths) {
        Existing::Resume
    } else {
        Existing::Protect
    }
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

/// The valid settings of a shot with this `view`, which may continue an `earlier` render.
fn settings(arguments: &Arguments, shot: &Shot, view: Settings, earlier: Option<&Identity>) -> Result<Settings> {
    let seed = view.seed.wrapping_add(shot.frame.unwrap_or(0).into());
    let samples = arguments.graph.as_ref().map_or(view.samples, Graph::sample_limit);
    // A PNG has no use for a graph's further outputs, and a render that goes on keeps those that it began with.
    let has_layers = earlier.map_or(arguments.output.writes(Format::Exr), |earlier| !earlier.graph_layers.is_empty());
    let graph = arguments.graph.clone().map(|graph| if has_layers { graph } else { graph.picture_only() });
    if graph != arguments.graph && arguments.output.writes(Format::Exr) {
        console::note("The render began without the graph's further outputs, so the EXR has only its picture.");
    }
    let settings = Settings { light_sampling: arguments.estimator.light_sampling, graph, samples, seed, ..view };
    let mut settings = arguments.samples.adjust(arguments.layers.adjust(settings, &arguments.output)?, earlier);
    if arguments.output.denoise {
        let is_possible = |guide: &_| earlier.is_none_or(|earlier| earlier.layers.contains(guide));
        settings.layers.extend(Denoiser::GUIDES.into_iter().filter(is_possible));
    }
    settings.validate()?;
    Ok(settings)
}

/// Renders and writes one picture, and returns its summary.
fn shoot(arguments: &Arguments, shot: &Shot, fixed_view: &mut Option<Settings>) -> Result<Value> {
    let mut last_lap = Instant::now();
    let mut lap = || std::mem::replace(&mut last_lap, Instant::now()).elapsed().as_secs_f64();
    let mut recorder = Recorder::new(&shot.paths, existing(arguments, shot))?;
    let earlier = recorder.earlier()?;
    let denoiser = arguments.output.denoiser()?;
    let time = shot.frame.map(|frame| arguments.animation.time(frame));
    let scene = arguments.scene.load_aloud(&arguments.picture, time)?;
    let settings = settings(arguments, shot, view(arguments, &scene, shot, fixed_view)?, earlier.as_ref())?;
    let load = lap();

    let mut renderer = arguments.device.renderer(&scene).map_err(|cause| arguments.scene.blame(cause))?;
    let mut film = renderer.blank_film(&settings)?;
    recorder.begin(&mut film)?;
    let resumed_samples = film.sample_count();
    if arguments.samples.resume && earlier.is_none() {
        console::note("There is no earlier render to resume, so this one starts afresh.");
    }
    let build = lap();
    let _shield = Shield::raise()?;
    let checkpoints = expose(arguments, &mut renderer, &mut film, &mut recorder)?;
    let render = lap();

    let options = write(&arguments.output, &film, &mut recorder, denoiser.as_ref())?;
    let times = Times { load, build, render, write: lap() };
    warn(arguments, &film, &recorder);
    let (renderer, film) = (&renderer, &film);
    let report = Report { arguments, shot, renderer, film, times, resumed_samples, checkpoints, options };
    if arguments.json {
        return Ok(report.json(&scene.notes));
    }
    console::tell(&report.line());
    Ok(Value::Null)
}

/// Renders until a limit or a signal, and returns the number of checkpoints.
fn expose(arguments: &Arguments, renderer: &mut Renderer, film: &mut Film, recorder: &mut Recorder) -> Result<u32> {
    let meter = Meter::new();
    meter.show(format!("{} spp", film.sample_count()), 0.0);
    let mut progress = |progress: Progress| {
        meter.show(format!("{} spp", progress.samples_done), progress.fraction);
        if interrupt::signal().is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let mut checkpoints = 0;
    let mut checkpoint = |film: &Film| {
        checkpoints += 1;
        recorder.write_film(film, &arguments.output.save_options(|| Ok(film.picture()))?)
    };
    let (progress, checkpoint) = (Some(&mut progress as _), Some(&mut checkpoint as _));
    match renderer.expose(film, Control { progress, checkpoint, ..arguments.samples.control() }) {
        Ok(()) => Ok(checkpoints),
        Err(cause) if Recorder::are_unfinished(&[recorder.keeper()]) => {
            bail!("{cause}; --resume continues from the last checkpoint, in {}", recorder.keeper().display())
        }
        Err(cause) => Err(cause.into()),
    }
}

/// Writes the outputs, denoised if the film is finished. A denoiser that fails does not cost the render.
fn write(
    output: &OutputOptions,
    film: &Film,
    recorder: &mut Recorder,
    denoiser: Option<&Denoiser>,
) -> Result<SaveOptions> {
    let mut options = output.save_options(|| Ok(film.picture()))?;
    match denoiser.filter(|_| film.is_finished()) {
        None => recorder.write_film(film, &options)?,
        Some(denoiser) => {
            let mut capture = film.capture();
            let outcome = denoiser.denoise(&mut capture);
            options.png_layer = outcome.is_ok().then(|| Denoiser::LAYER.into());
            recorder.write_capture(&capture, &options)?;
            outcome?;
        }
    }
    Ok(options)
}

fn warn(arguments: &Arguments, film: &Film, recorder: &Recorder) {
    console::warn_of_invalid_samples(film.identity().invalid_samples);
    if !film.is_finished() {
        let keeper = recorder.keeper().display();
        console::tell(&format!("warning: the render is unfinished; --resume continues it from {keeper}"));
    } else if arguments.samples.noise.is_some_and(|target| film.noise() > Some(target.into())) {
        console::tell("warning: the samples or the time ran out before the noise target was met");
    }
}
