//! Choosing layers and light groups.

use anyhow::{Result, ensure};
use lampion::{Extra, Format, LightGroup, Settings};

use crate::options::OutputOptions;
use crate::values;

#[derive(clap::Args)]
#[command(next_help_heading = "Layers")]
pub struct LayerOptions {
    /// Further layers for the EXR; may be given more than once
    #[arg(long, visible_alias = "layer", value_name = "NAME,...", value_delimiter = ',')]
    #[arg(value_parser = values::one_of(&Extra::ALL, Extra::name))]
    layers: Vec<Extra>,
    /// Put the lights whose material or node matches PATTERN into the layer light_NAME; * matches any text, and
    /// @environment and @punctual those lights; may be given more than once
    #[arg(long, value_name = "[NAME=]PATTERN")]
    light_group: Vec<String>,
}

impl LayerOptions {
    /// `settings`, with the layers that these flags name.
    pub fn adjust(&self, settings: Settings, output: &OutputOptions) -> Result<Settings> {
        let asks = !self.layers.is_empty() || !self.light_group.is_empty();
        ensure!(!asks || output.writes(Format::Exr), "--layers and --light-group need an EXR output");
        let layers = self.layers.iter().copied().chain(output.transparent.then_some(Extra::Alpha)).collect();
        Ok(Settings { layers, light_groups: light_groups(&self.light_group), ..settings })
    }
}

/// Flags with the same name make one group. A pattern alone gives its letters and digits as the name.
fn light_groups(flags: &[String]) -> Vec<LightGroup> {
    let mut groups = Vec::<LightGroup>::new();
    for flag in flags {
        let words = || flag.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
        let (name, pattern) = match flag.split_once('=') {
            Some((name, pattern)) => (name.to_owned(), pattern.to_owned()),
            None => (Vec::from_iter(words()).join("_"), flag.clone()),
        };
        match groups.iter_mut().find(|group| group.name == name) {
            Some(group) => group.patterns.push(pattern),
            None => groups.push(LightGroup { name, patterns: vec![pattern] }),
        }
    }
    groups
}
