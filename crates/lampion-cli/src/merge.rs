//! `lampion merge`.

use std::path::PathBuf;

use anyhow::Result;
use lampion::Capture;

use crate::options::OutputOptions;
use crate::{console, info};

const EXAMPLES: &str = "\
Examples:
  lampion render city.glb --spp 4096 --shard 1/2 -o shard-1.exr
  lampion render city.glb --spp 4096 --shard 2/2 -o shard-2.exr
  lampion merge shard-*.exr -o city.exr -o city.png";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Arguments {
    /// EXR files with different samples of one picture, in any order
    #[arg(value_name = "SHARD", required = true)]
    shards: Vec<PathBuf>,
    /// Print what the result records as JSON, in place of the summary
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    output: OutputOptions,
}

pub fn run(arguments: &Arguments) -> Result<String> {
    let capture = arguments.output.export(None, || Ok(Capture::merge_files(&arguments.shards)?))?;
    let identity = capture.identity().expect("only captures are merged");
    if !identity.finished {
        let held = &identity.sample_ranges;
        console::tell(&format!(
            "warning: it is unfinished, with only the samples {held}; render --resume adds the rest"
        ));
    }
    console::warn_of_invalid_samples(identity.invalid_samples);
    if arguments.json {
        return Ok(console::json(&info::capture_json(&capture)));
    }
    let (outputs, samples) = (console::names(&arguments.output.outputs).join(", "), identity.sample_ranges.count());
    console::tell(&format!("{outputs}: {}x{}, {samples} spp", identity.width, identity.height));
    Ok(String::new())
}
