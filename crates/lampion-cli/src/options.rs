//! The flags that several commands share.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use lampion::graph::Graph;
use lampion::scene::{BUILTIN_SCENES, Filter, LoadOptions, Scene};
use lampion::{Device, Renderer, Settings, Traversal};

use crate::camera::CameraOptions;
use crate::console;
use crate::environment::EnvironmentOptions;
use crate::graph::declares;
use crate::values::{self, Size};

const SOURCE_HELP: &str = "A glTF, OBJ, PLY, pbrt-v4 or Mitsuba 3 file, or builtin:NAME";

fn source_help_with_builtins() -> String {
    let builtins: Vec<_> = BUILTIN_SCENES.iter().map(|scene| (scene.name, scene.description.to_owned())).collect();
    format!("{SOURCE_HELP}\n\n{}", console::fields(&builtins).trim_end())
}

#[derive(clap::Args)]
#[command(next_help_heading = "Scene")]
pub struct SceneOptions {
    #[arg(value_name = "SCENE", help = SOURCE_HELP, long_help = source_help_with_builtins())]
    pub source: PathBuf,
    /// Multiply punctual lights by this [default: 1/683 for Blender's files, else 1]
    #[arg(long, value_name = "FACTOR", value_parser = values::not_negative)]
    punctual_scale: Option<f32>,
    /// One of a glTF file's scenes [default: the file's own choice]
    #[arg(long, value_name = "NAME|INDEX")]
    scene: Option<String>,
    /// A glTF material variant to apply
    #[arg(long, value_name = "NAME|INDEX")]
    variant: Option<String>,
    /// The moment of the animation to show [default: at rest]
    #[arg(long, value_name = "SECONDS", value_parser = values::finite, group = "moment")]
    at: Option<f32>,
    /// The one animation to play [default: all that do not clash]
    #[arg(long, value_name = "NAME|INDEX", requires = "moment")]
    animation: Option<String>,
    /// Set a parameter of a Mitsuba file, or a setting of a graph; may be given more than once
    #[arg(short = 'D', value_name = "KEY=VALUE", value_parser = values::definition)]
    pub definitions: Vec<(String, String)>,
    /// Refuse a file of which anything would be approximated or left out
    #[arg(long)]
    strict: bool,
}

impl SceneOptions {
    /// The scene as the user named it.
    pub fn name(&self) -> String {
        self.source.display().to_string()
    }

    /// Takes away the definitions that are meant for `graphs`: those that one declares, and all unless the scene can
    /// have parameters.
    pub fn take_graph_settings(&mut self, graphs: &[Graph]) -> Vec<(String, String)> {
        let has_parameters = lampion::scene::has_parameters(&self.source);
        let is_theirs = |key: &str| graphs.iter().any(|graph| !has_parameters || declares(graph, key));
        self.definitions.extract_if(.., |(key, _)| is_theirs(key)).collect()
    }

    pub fn load(&self) -> Result<Scene> {
        self.load_at(None)
    }

    /// `time` stands in for --at.
    pub fn load_at(&self, time: Option<f32>) -> Result<Scene> {
        let options = LoadOptions {
            punctual_scale: self.punctual_scale,
            scene: self.scene.clone(),
            variant: self.variant.clone(),
            time: time.or(self.at),
            animation: self.animation.clone(),
            definitions: self.definitions.clone(),
            strict: self.strict,
        };
        Ok(lampion::scene::load(&self.source, &options)?)
    }

    /// Loads the scene, adds what the picture needs, and passes the notes on.
    pub fn load_aloud(&self, picture: &PictureOptions, time: Option<f32>) -> Result<Scene> {
        let mut scene = self.load_at(time)?;
        picture.environment.load_into(&mut scene)?;
        picture.complete(&mut scene);
        scene.notes.iter().for_each(|note| console::note(note));
        Ok(scene)
    }

    /// Puts the scene's name in front of an error that concerns it.
    pub fn blame(&self, cause: impl std::fmt::Display) -> anyhow::Error {
        anyhow!("{}: {cause}", self.name())
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Device")]
pub struct DeviceOptions {
    /// Where to render; auto takes a hardware GPU if there is one, and oracle is the slow scalar reference
    #[arg(long, value_parser = values::one_of(&Device::ALL, Device::name), default_value = Device::default().name())]
    pub device: Device,
    /// How rays find their hits; the picture is the same
    #[arg(long, value_name = "KIND", default_value = Traversal::default().name())]
    #[arg(value_parser = values::one_of(&Traversal::ALL, Traversal::name))]
    pub traversal: Traversal,
    /// CPU threads; the picture does not depend on it [default: all]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

impl DeviceOptions {
    pub fn renderer(&self, scene: &Scene) -> lampion::Result<Renderer> {
        Renderer::with_traversal(scene, self.device, self.traversal)
    }

    /// Must come before any work, which would start the default pool.
    pub fn start_threads(&self) -> Result<()> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads.map_or(0, NonZeroUsize::get));
        pool.build_global().map_err(|cause| anyhow!("the threads cannot be started: {cause}"))
    }
}

/// The kind of a renderer's device, and its name.
pub fn device_label(renderer: &Renderer) -> String {
    format!("{} ({})", renderer.device().name(), renderer.device_name())
}

#[derive(clap::Args)]
#[command(next_help_heading = "Picture")]
pub struct PictureOptions {
    /// Pixels; a width alone keeps the camera's shape [default: the scene's, or 1152 on the longer side; bench: 288]
    #[arg(long, value_name = "WxH", value_parser = values::size)]
    size: Option<Size>,
    /// Scattering vertices: 0 is emission alone, and 1 adds direct light [default: the scene's, or 8]
    #[arg(long, value_name = "D")]
    depth: Option<u32>,
    /// Different seeds give independent pictures
    #[arg(long, value_name = "S", default_value_t = Settings::default().seed)]
    seed: u64,
    /// How a pixel weighs the picture around it [default: the scene's, or box]
    #[arg(long, value_name = "KIND", value_parser = values::one_of(&Filter::ALL, Filter::name))]
    filter: Option<Filter>,
    /// How far light travels between surfaces; beyond it lies the sky [default: no limit]
    #[arg(long, value_name = "DISTANCE", value_parser = values::positive)]
    secondary_range: Option<f32>,
    /// The first scattering vertex at which roulette may end a path; adaptive decides for itself
    #[arg(long, value_name = "VERTEX", default_value_t = Settings::default().roulette_start)]
    roulette_start: u32,
    /// Keep adaptive from learning visibility; for study, as it only adds noise
    #[arg(long)]
    no_learning: bool,
    /// Add the sun and sky to a scene that only glows, even with a camera or --eye
    #[arg(long)]
    daylight: bool,
    #[command(flatten)]
    camera: CameraOptions,
    #[command(flatten)]
    environment: EnvironmentOptions,
}

impl PictureOptions {
    /// Lights a scene that would be black, and notes what it lacks.
    fn complete(&self, scene: &mut Scene) {
        let composition = self.camera.composition(self.size);
        if composition.is_automatic(scene) {
            scene.notes.push("The scene has no camera, so one that shows all of it was added; --eye moves it.".into());
        }
        let needs_daylight = composition.needs_daylight(scene) || self.daylight && scene.at_most_glows();
        if needs_daylight && !self.environment.is_given() {
            scene.add_daylight();
        }
    }

    /// The depth of `graph`, which --depth must not contradict.
    pub fn depth_of(&self, graph: &Graph) -> Result<u32> {
        let (name, depth) = (graph.name(), graph.depth());
        ensure!(
            self.depth.is_none_or(|asked| asked == depth),
            "the graph {name:?} has depth {depth}; leave --depth out"
        );
        Ok(depth)
    }

    /// Valid settings with the default mode. Without --size, the picture has `default_side` as its longer side, or
    /// else the scene's size.
    pub fn settings(&self, scene: &Scene, default_side: Option<u32>) -> Result<Settings> {
        let view = self.camera.composition(self.size).settings(scene, default_side)?;
        let settings = Settings {
            depth: self.depth.unwrap_or(view.depth),
            seed: self.seed,
            filter: self.filter.unwrap_or(view.filter),
            secondary_range: self.secondary_range.unwrap_or(view.secondary_range),
            roulette_start: self.roulette_start,
            learning: !self.no_learning,
            ..self.environment.adjust(view)
        };
        // The flags may still replace the scene's number of samples.
        Settings { samples: 1, ..settings.clone() }.validate()?;
        Ok(settings)
    }
}
