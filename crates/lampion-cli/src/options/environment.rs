//! Choosing and turning the environment.

use std::path::{Path, PathBuf};

use anyhow::Result;
use lampion::Settings;
use lampion::scene::glam::{Mat3, Vec3};
use lampion::scene::{EnvironmentMap, Image, Scene};

use crate::values;

#[derive(clap::Args)]
#[command(next_help_heading = "Environment")]
pub struct EnvironmentOptions {
    /// Constant radiance from the sky, or an equirectangular .hdr or .exr [default: the scene's]
    #[arg(long, value_name = "R,G,B|FILE", value_parser = Source::parse, allow_hyphen_values = true)]
    env: Option<Source>,
    /// Turn the map about +y, counter-clockwise seen from above
    #[arg(long, value_name = "DEGREES", value_parser = values::finite, default_value_t = 0.0)]
    env_rotation: f32,
    /// Multiply the environment by this
    #[arg(long, value_name = "FACTOR", value_parser = values::not_negative, default_value_t = 1.0)]
    env_strength: f32,
}

#[derive(Clone)]
enum Source {
    Constant(Vec3),
    Map(PathBuf),
}

impl Source {
    /// Text with an extension that starts with a letter is a file's name.
    fn parse(text: &str) -> Result<Self, &'static str> {
        match Path::new(text).extension().and_then(|extension| extension.as_encoded_bytes().first()) {
            Some(first) if first.is_ascii_alphabetic() => Ok(Self::Map(text.into())),
            _ => values::vector(text).map(Self::Constant),
        }
    }
}

impl EnvironmentOptions {
    /// Whether there is an --env.
    pub fn is_given(&self) -> bool {
        self.env.is_some()
    }

    /// Puts the map that --env names into `scene`.
    pub fn load_into(&self, scene: &mut Scene) -> Result<()> {
        if let Some(Source::Map(path)) = &self.env {
            scene.environment_map = Some(EnvironmentMap { image: Image::load(path)?, rotation: Mat3::IDENTITY });
            scene.environment = Vec3::ONE;
        }
        Ok(())
    }

    /// `settings`, as these flags change them.
    pub fn adjust(&self, settings: Settings) -> Settings {
        Settings {
            environment: if let Some(Source::Constant(radiance)) = self.env { Some(radiance) } else { None },
            environment_strength: self.env_strength,
            environment_rotation: self.env_rotation.to_radians(),
            ..settings
        }
    }
}
