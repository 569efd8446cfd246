//! The flags for which samples a render takes, and how it survives interruptions.

use std::time::Duration;

use lampion::{Control, Crop, Identity, Settings, Shard};

use crate::values;

#[derive(clap::Args)]
#[command(next_help_heading = "Samples")]
pub struct SampleOptions {
    /// Samples per pixel [default: a graph's limit, the scene's, or 64]
    #[arg(long, value_name = "N")]
    spp: Option<u32>,
    /// Add samples for this long instead, not counting loading and the last write
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds, conflicts_with = "spp")]
    time: Option<Duration>,
    /// Stop once the relative error, the root of relMSE, is this low; --spp or --time may end the render sooner
    #[arg(long, value_name = "ERROR", value_parser = values::positive, conflicts_with = "shard")]
    pub noise: Option<f32>,
    /// Continue the render in the output, if there is one, also to a higher --spp
    #[arg(long, conflicts_with = "force")]
    pub resume: bool,
    /// The longest time between checkpoints [default: 60, or more if writing one is slow]
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds)]
    checkpoint: Option<Duration>,
    /// Render share I of N of the samples, counted from 1, for `lampion merge`
    #[arg(long, value_name = "I/N", value_parser = values::shard)]
    shard: Option<Shard>,
    /// Render only these pixels, counted from the top left
    #[arg(long, value_name = "X,Y,WIDTH,HEIGHT", value_parser = values::crop)]
    crop: Option<Crop>,
}

impl SampleOptions {
    /// `settings`, as these flags change them for a render that may continue an `earlier` one.
    pub fn adjust(&self, mut settings: Settings, earlier: Option<&Identity>) -> Settings {
        self.control().complete(&mut settings, self.spp, earlier);
        Settings { shard: self.shard, crop: self.crop, ..settings }
    }

    /// The limits, without anyone to hear of progress and checkpoints.
    pub fn control<'a>(&self) -> Control<'a> {
        let (time_limit, noise_target, checkpoint_interval) = (self.time, self.noise, self.checkpoint);
        Control { time_limit, noise_target, checkpoint_interval, ..Control::default() }
    }
}
