//! The flags for what happens to a picture on its way into files.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use lampion::{Capture, Denoiser, Existing, Format, Picture, PictureOutput, Recorder, SaveOptions, ToneMap, View};

use crate::values::{self, Exposure};

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputOptions {
    /// A scene-linear .exr with layers, a .luhdr, or a tone-mapped .png; may be given more than once
    #[arg(short, long = "output", value_name = "FILE", required = true)]
    pub outputs: Vec<PathBuf>,
    /// Overwrite an unfinished render
    #[arg(long)]
    pub force: bool,
    /// Brighten a PNG by this many stops, or meter the picture
    #[arg(long, value_name = "STOPS|auto", value_parser = values::exposure, default_value = "0")]
    pub exposure: Exposure,
    /// How a PNG fits radiance into its range [default: a graph's own, or agx]
    #[arg(long, value_parser = values::one_of(&View::ALL, View::name))]
    view: Option<View>,
    /// What the flags start from.
    #[arg(skip)]
    pub tone_map: ToneMap,
    /// Make a PNG transparent where there is no surface
    #[arg(long)]
    pub transparent: bool,
    /// Denoise with Open Image Denoise, into a PNG and into an EXR's layer `denoised`; both are biased
    #[arg(long)]
    pub denoise: bool,
}

impl OutputOptions {
    /// Whether any output has this format.
    pub fn writes(&self, format: Format) -> bool {
        self.outputs.iter().any(|path| Format::of(path).is_ok_and(|own| own == format))
    }

    /// The denoiser, if it is asked for.
    pub fn denoiser(&self) -> Result<Option<Denoiser>> {
        let has_room = self.writes(Format::Exr) || self.writes(Format::Png);
        ensure!(has_room || !self.denoise, "--denoise needs an EXR or PNG output");
        Ok(self.denoise.then(Denoiser::load).transpose()?)
    }

    /// How to save `picture`, which is only developed if it is to be metered.
    pub fn save_options(&self, picture: impl FnOnce() -> lampion::Result<Picture>) -> lampion::Result<SaveOptions> {
        let exposure = match self.exposure {
            Exposure::Stops(stops) => self.tone_map.exposure + stops,
            Exposure::Automatic => picture()?.automatic_exposure(),
        };
        let tone_map = ToneMap { exposure, view: self.view.unwrap_or(self.tone_map.view) };
        Ok(SaveOptions { tone_map, transparent: self.transparent, ..SaveOptions::default() })
    }

    /// Checks the outputs, and only then writes the capture that `make` gives to each. A PNG shows `layer`.
    pub fn export(&self, layer: Option<&str>, make: impl FnOnce() -> Result<Capture>) -> Result<Capture> {
        let outputs = self.outputs.iter().map(PictureOutput::new).collect::<lampion::Result<Vec<_>>>()?;
        if !self.force {
            Recorder::new(&self.outputs, Existing::Protect)?;
        }
        let denoiser = self.denoiser()?;
        let mut capture = make()?;
        denoiser.map(|denoiser| denoiser.denoise(&mut capture)).transpose()?;
        let layer = layer.or(self.denoise.then_some(Denoiser::LAYER));
        capture.channels(layer)?;
        let options = SaveOptions { png_layer: layer.map(Into::into), ..self.save_options(|| capture.layer(layer))? };
        outputs.iter().try_for_each(|output| output.write_capture(&capture, &options))?;
        Ok(capture)
    }
}
