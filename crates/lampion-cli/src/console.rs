//! Talking to the user. Answers go to standard output, and everything else to standard error.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use anyhow::bail;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use lampion::Settings;
use lampion::graph::Graph;

/// Prints a command's result. A reader that has gone away, as `head` does, is no error.
pub fn answer(text: &str) -> anyhow::Result<()> {
    let mut output = io::stdout().lock();
    match output.write_all(text.as_bytes()).and_then(|()| output.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => bail!("standard output cannot be written: {cause}"),
        _ => Ok(()),
    }
}

/// Prints one line on standard error.
pub fn tell(line: &str) {
    // There is nowhere left to report a failure.
    let _ = io::stderr().write_all(format!("{}\n", printable(line)).as_bytes());
}

/// Prints a scene's note, unless an earlier frame had the same.
pub fn note(note: &str) {
    static TOLD: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if TOLD.lock().unwrap_or_else(PoisonError::into_inner).insert(note.to_owned()) {
        tell(&format!("note: {note}"));
    }
}

/// Warns of samples that were not finite or were negative, if there were any.
pub fn warn_of_invalid_samples(count: u64) {
    if count > 0 {
        tell(&format!("warning: {count} invalid samples (not finite, or negative) were counted as black"));
    }
}

/// Text from a file or a path, with its control characters spelt out.
pub fn printable(text: &str) -> String {
    let mut printable = String::new();
    for character in text.chars() {
        if character.is_control() { printable.extend(character.escape_default()) } else { printable.push(character) }
    }
    printable
}

/// The paths as the user wrote them.
pub fn names(paths: &[PathBuf]) -> Vec<String> {
    paths.iter().map(|path| path.display().to_string()).collect()
}

/// The name of the graph that `settings` render with, or else of their mode.
pub fn estimator(settings: &Settings) -> &str {
    settings.graph.as_ref().map_or(settings.light_sampling.name(), Graph::name)
}

/// Indented JSON that ends its last line.
pub fn json(value: &serde_json::Value) -> String {
    format!("{value:#}\n")
}

/// Lines of a label and a value, with the values aligned.
pub fn fields(fields: &[(&str, String)]) -> String {
    let width = fields.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
    fields.iter().map(|(label, value)| format!("{label:width$}  {}\n", printable(value))).collect()
}

/// Three significant digits, or more for a number from 1,000 up.
pub fn number(value: f64) -> String {
    let magnitude = if value.is_normal() { value.abs().log10().floor() } else { 2.0 };
    if magnitude < -4.0 { format!("{value:.2e}") } else { format!("{value:.*}", (2.0 - magnitude).max(0.0) as usize) }
}

/// A large count, such as `12.3 M`.
pub fn count(count: u64) -> String {
    let unit = [(1e9, "G"), (1e6, "M"), (1e3, "k")].into_iter().find(|(size, _)| count as f64 >= *size);
    unit.map_or(count.to_string(), |(size, prefix)| format!("{} {prefix}", number(count as f64 / size)))
}

/// A time in seconds or milliseconds.
pub fn duration(seconds: f64) -> String {
    if seconds < 1.0 { format!("{} ms", number(seconds * 1e3)) } else { format!("{} s", number(seconds)) }
}

/// A progress bar with the time left. It shows only on a terminal, and disappears when dropped.
pub struct Meter(ProgressBar);

impl Meter {
    const STEPS: u64 = 100_000;

    pub fn new() -> Self {
        let template = "{msg} {wide_bar} {percent:>3}%, {eta} left";
        let style = ProgressStyle::with_template(template).expect("the template is well formed");
        Self(ProgressBar::new(Self::STEPS).with_style(style).with_finish(ProgressFinish::AndClear))
    }

    /// A `fraction` of zero starts the estimate afresh.
    pub fn show(&self, label: String, fraction: f64) {
        if fraction == 0.0 {
            self.0.reset();
        }
        self.0.set_message(label);
        self.0.set_position((fraction * Self::STEPS as f64) as u64);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_three_digits() {
        let printed = [0.0, 1.5e-7, 0.012_345, 1.0, 99.94, 12_345.6, f64::NAN].map(number);
        assert_eq!(printed, ["0", "1.50e-7", "0.0123", "1.00", "99.9", "12346", "NaN"]);
        assert_eq!([999, 12_340_000].map(count), ["999", "12.3 M"]);
        assert_eq!([0.0314, 75.0].map(duration), ["31.4 ms", "75.0 s"]);
    }
}
