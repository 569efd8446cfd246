//! `lampion view`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use clap::CommandFactory;
use clap::parser::ValueSource;
use lampion::graph::Graph;
use lampion::{Settings, View};
use lampion_view::Launch;
use serde_json::json;

use crate::graph::with_settings;
use crate::options::{DeviceOptions, EstimatorOptions, PictureOptions, SceneOptions};
use crate::{console, values};

const EXAMPLES: &str = "\
Examples:
  lampion view builtin:cornell
  lampion view city.glb --exposure 1 --eye -4,1.7,12 --target 0,3,0
  lampion view builtin:emitter-field --graph restir-di";

/// The flags whose values the window writes into a `render` command itself.
const WINDOW_FLAGS: [&str; 7] = ["size", "depth", "spp", "light-sampling", "graph", "exposure", "view"];
/// Those that it replaces once the camera has moved.
const CAMERA_FLAGS: [&str; 4] = ["eye", "target", "fov", "focus"];

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
#[command(mut_arg("size", |size| size.help("Pixels; a width alone keeps the camera's shape [default: the window's]")))]
pub struct Arguments {
    #[command(flatten)]
    estimator: EstimatorOptions,
    /// Render and edit a graph instead: a name from `lampion graph list`, or a file
    #[arg(long, value_name = "NAME|FILE", conflicts_with = "light_sampling")]
    graph: Option<PathBuf>,
    /// The samples per pixel at which rendering rests
    #[arg(long, value_name = "N", default_value_t = Launch::DEFAULT_SAMPLES)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(Settings::MAX_SAMPLES)))]
    spp: u32,
    /// Brighten the picture by this many stops
    #[arg(long, value_name = "STOPS", value_parser = values::finite, default_value_t = 0.0)]
    exposure: f32,
    /// How radiance is fitted into the display's range [default: a graph's own, or agx]
    #[arg(long, value_parser = values::one_of(&View::ALL, View::name))]
    view: Option<View>,
    /// Open no window, time this many frames of the preview, and print the rates as JSON
    #[arg(long, value_name = "FRAMES", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    measure: Option<u32>,
    #[command(flatten)]
    scene: SceneOptions,
    #[command(flatten)]
    picture: PictureOptions,
    #[command(flatten)]
    device: DeviceOptions,
}

pub fn run(arguments: Arguments) -> Result<String> {
    let Arguments { mut scene, picture, device, .. } = arguments;
    device.start_threads()?;
    let graph = arguments.graph.as_ref().map(Graph::open).transpose()?;
    let graph_settings = scene.take_graph_settings(graph.as_slice());
    let graph = graph.map(|graph| with_settings(graph, &graph_settings)).transpose()?;
    graph.as_ref().map(|graph| picture.depth_of(graph)).transpose()?;
    // A mistyped name is better told here than in a window.
    if !scene.source.exists() {
        scene.load()?;
    }

    let given = Given::new();
    let mut flags = given.flags(|name| !WINDOW_FLAGS.contains(&name) && !CAMERA_FLAGS.contains(&name));
    flags.extend(scene.definitions.iter().map(|(key, value)| format!("-D{key}={value}").into()));
    let source = scene.source.clone();
    let load = move || {
        let loaded = scene.load_aloud(&picture, None)?;
        let settings = picture.settings(&loaded, None)?;
        Ok((loaded, settings))
    };
    let launch = Launch {
        source,
        load: Arc::new(load),
        device: device.device,
        traversal: device.traversal,
        keeps_size: given.matches.contains_id("size"),
        samples: arguments.spp,
        light_sampling: arguments.estimator.light_sampling,
        graph: arguments.graph,
        graph_settings,
        exposure: arguments.exposure,
        view: arguments.view,
        flags,
        camera_flags: given.flags(|name| CAMERA_FLAGS.contains(&name)),
        target: given.matches.get_one("target").copied(),
    };
    let Some(frames) = arguments.measure else { return lampion_view::run(launch).map(|()| String::new()) };
    let rates = lampion_view::measure(&launch, graph, frames)?;
    Ok(console::json(&json!({
        "device_name": rates.device,
        "width": rates.size[0],
        "height": rates.size[1],
        "moving_frames_per_second": rates.moving,
        "still_frames_per_second": rates.still,
        "still_samples": rates.still_samples,
        "scene_builds": rates.builds,
    })))
}

/// The command line of `view`, as it was typed.
struct Given {
    command: clap::Command,
    matches: clap::ArgMatches,
}

impl Given {
    fn new() -> Self {
        let whole = crate::Arguments::command();
        let (name, matches) = whole.clone().get_matches().remove_subcommand().expect("`view` is running");
        Self { command: whole.find_subcommand(name).expect("it was matched").clone(), matches }
    }

    /// Those of its long flags that are `wanted`, each as one word.
    fn flags(&self, wanted: impl Fn(&str) -> bool) -> Vec<OsString> {
        let word = |flag: &clap::Arg| {
            let (name, id) = (flag.get_long().filter(|name| wanted(name))?, flag.get_id().as_str());
            let mut word = OsString::from(format!("--{name}"));
            if flag.get_action().takes_values() {
                word.extend(["=".as_ref(), self.matches.get_raw(id)?.next()?]);
            }
            (self.matches.value_source(id) == Some(ValueSource::CommandLine)).then_some(word)
        };
        self.command.get_arguments().filter_map(word).collect()
    }
}
