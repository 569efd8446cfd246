//! `lampion diff`.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use lampion::{Picture, PictureOutput, ToneMap, View};

use crate::{console, values};

const EXAMPLES: &str = "\
Examples:
  lampion diff quick.exr reference.exr
  lampion diff quick.exr reference.exr --layer direct -o error.png --scale 0.1";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Arguments {
    /// The .exr, .luhdr or .png file to measure
    picture: PathBuf,
    /// The file that stands for the truth
    reference: PathBuf,
    /// Compare this layer of both files, such as emission, direct or indirect
    #[arg(long, value_name = "NAME")]
    layer: Option<String>,
    /// Write a false-colour picture: red to yellow is too bright, blue to cyan too dark
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The relative difference that is shown as full yellow or cyan
    #[arg(long, value_parser = values::positive, default_value_t = 0.5, requires = "output")]
    scale: f32,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<String> {
    let output = arguments.output.as_ref().map(PictureOutput::new).transpose()?;
    let picture = read(&arguments.picture, arguments.layer.as_deref())?;
    let reference = read(&arguments.reference, arguments.layer.as_deref())?;
    let error = picture
        .compare(&reference)
        .map_err(|cause| anyhow!("{} and {}: {cause}", arguments.picture.display(), arguments.reference.display()))?;
    if let Some(output) = output {
        let colors = picture.false_color(&reference, arguments.scale.into())?;
        output.write_picture(&colors, ToneMap { view: View::Srgb, exposure: 0.0 })?;
    }
    if arguments.json {
        return Ok(console::json(&serde_json::to_value(error)?));
    }
    Ok(console::fields(&[
        ("MAPE", console::number(error.mape)),
        ("RMSE", console::number(error.rmse)),
        ("relMSE", console::number(error.rel_mse)),
        ("mean ratio", format!("{:.5}", error.mean_ratio)),
    ]))
}

fn read(path: &Path, layer: Option<&str>) -> Result<Picture> {
    let picture = Picture::read(path, layer)?;
    let invalid = picture.pixels.iter().filter(|pixel| !pixel.is_finite()).count();
    if invalid > 0 {
        console::tell(&format!("warning: {}: {invalid} pixels are not finite", path.display()));
    }
    Ok(picture)
}
