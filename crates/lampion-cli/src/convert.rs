//! `lampion convert`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use lampion::{Capture, Format};

use crate::options::OutputOptions;
use crate::{console, info};

const EXAMPLES: &str = "\
Examples:
  lampion convert city.exr -o city.png --exposure auto
  lampion convert city.exr -o city.luhdr
  lampion convert city.exr -o clean.png --denoise
  lampion convert city.exr -o albedo.png --layer albedo --view srgb";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Arguments {
    /// An .exr, .luhdr or .png file
    input: PathBuf,
    /// The layer that a PNG shows in place of the picture
    #[arg(long, value_name = "NAME", conflicts_with = "denoise")]
    layer: Option<String>,
    /// Print what the picture records as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    output: OutputOptions,
}

pub fn run(arguments: &Arguments) -> Result<String> {
    let Arguments { input, layer, json, output } = arguments;
    ensure!(layer.is_none() || output.writes(Format::Png), "--layer needs a PNG output; an EXR keeps every layer");
    let capture = output.export(layer.as_deref(), || Ok(Capture::read(input)?))?;
    Ok(if *json { console::json(&info::capture_json(&capture)) } else { String::new() })
}
