//! The flags that name and load a scene.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use lampion::graph::Graph;
use lampion::scene::{BUILTIN_SCENES, LoadOptions, Scene};

use super::PictureOptions;
use crate::graph::declares;
use crate::{console, values};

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
        picture.complete(&mut scene)?;
        scene.notes.iter().for_each(|note| console::note(note));
        Ok(scene)
    }

    /// Puts the scene's name in front of an error that concerns it.
    pub fn blame(&self, cause: impl std::fmt::Display) -> anyhow::Error {
        anyhow!("{}: {cause}", self.name())
    }
}
