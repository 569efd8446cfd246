//! Numbering the frames of an animation.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use crate::values;

#[derive(clap::Args)]
#[command(next_help_heading = "Animation")]
pub struct FrameOptions {
    /// Render frames such as 1-48 or 7 to numbered files, skipping those that exist; ### in a name takes the number
    #[arg(long, value_name = "FIRST-LAST", value_parser = range, group = "moment")]
    pub frames: Option<RangeInclusive<u32>>,
    /// Frame N shows the moment N / FPS seconds
    #[arg(long, value_parser = values::positive, default_value_t = 24.0, requires = "frames")]
    fps: f32,
}

impl FrameOptions {
    /// The moment that a frame shows, in seconds.
    pub fn time(&self, frame: u32) -> f32 {
        (f64::from(frame) / f64::from(self.fps)) as f32
    }
}

fn range(text: &str) -> Result<RangeInclusive<u32>, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match (first.parse(), last.parse()) {
        (Ok(first), Ok(last)) if first <= last => Ok(first..=last),
        _ => Err("expected a frame or a rising range of frames from 0 up, such as 1-48"),
    }
}

/// The frame's number takes the place of the name's last run of `#`, or else goes before the extension.
pub fn numbered(path: &Path, frame: u32) -> PathBuf {
    let name = path.file_name().and_then(|name| name.to_str());
    let Some((before, after)) = name.and_then(|name| name.rsplit_once('#')) else {
        return path.with_extension(format!("{frame:04}")).with_added_extension(path.extension().unwrap_or_default());
    };
    let start = before.trim_end_matches('#');
    path.with_file_name(format!("{start}{frame:0digits$}{after}", digits = before.len() - start.len() + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_get_their_numbers() {
        for (name, expected) in [("#/a.b.png", "#/a.b.0012.png"), ("a-###.exr", "a-012.exr"), ("#1#.png", "#112.png")] {
            assert_eq!(numbered(Path::new(name), 12), Path::new(expected));
        }
    }
}
