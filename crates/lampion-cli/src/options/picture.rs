//! The flags that decide which picture is estimated.

use anyhow::{Result, ensure};
use lampion::Settings;
use lampion::graph::Graph;
use lampion::scene::{Filter, Scene};

use super::camera::CameraOptions;
use super::environment::EnvironmentOptions;
use crate::values::{self, Size};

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
    /// Adds any environment map, lights a scene that would be black, and notes what it lacks.
    pub(super) fn complete(&self, scene: &mut Scene) -> Result<()> {
        self.environment.load_into(scene)?;
        let composition = self.camera.composition(self.size);
        if composition.is_automatic(scene) {
            scene.notes.push("The scene has no camera, so one that shows all of it was added; --eye moves it.".into());
        }
        let needs_daylight = composition.needs_daylight(scene) || self.daylight && scene.at_most_glows();
        if needs_daylight && !self.environment.is_given() {
            scene.add_daylight();
        }
        Ok(())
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
