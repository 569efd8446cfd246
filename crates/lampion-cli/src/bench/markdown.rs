//! A benchmark as Markdown tables, padded so that they also read well on a terminal.

use anyhow::Result;
use lampion::Comparison;
use lampion::bench::{ModeReport, Reading};

use super::Benchmark;
use crate::console::{duration, number, printable};

const ERRORS: &str = "MAPE / RMSE / relMSE";
/// Below this multiple of the reference's own relMSE, a quarter of a reading is the reference's noise.
const TRUSTED_MULTIPLE: f64 = 4.0;

pub fn format(benchmark: &Benchmark) -> Result<String> {
    let modes = &benchmark.report.modes;
    let mut sections = vec![introduction(benchmark), costs(modes)];
    if modes.iter().any(|report| !report.pass_seconds.is_empty()) {
        sections.push(passes(modes));
    }
    sections.push(equal_samples(modes));
    if modes.len() > 1 {
        sections.push(equal_time(modes));
    }
    Ok(sections.join("\n"))
}

fn introduction(Benchmark { scene, device, reference, plan, report }: &Benchmark) -> String {
    let lampion::Settings { width, height, depth, seed, .. } = plan.settings;
    let mut facts = vec![
        format!("Picture: {width}x{height}, depth {depth}, seed {seed}; errors cover the direct and indirect layers"),
        format!("Device: {}", literal(device)),
        format!("Reference: {}", literal(reference)),
    ];
    if let Some(own) = &report.reference_error {
        facts.push(format!("The reference's own {ERRORS}: {}", errors(own)));
        let mut readings =
            report.modes.iter().flat_map(|mode| mode.readings.iter().chain(&mode.baseline_at_equal_time));
        if readings.any(|reading| reading.error.rel_mse < TRUSTED_MULTIPLE * own.rel_mse) {
            facts.push("Errors close to that read too high; give a long `adaptive` render as `--reference`".to_owned());
        }
    }
    facts.push(format!("Invalid samples: {}", report.invalid_samples));
    format!("# Light sampling in {}\n\n- {}\n", literal(scene), facts.join("\n- "))
}

fn costs(modes: &[ModeReport]) -> String {
    let row = |report: &ModeReport| {
        [
            name(report),
            duration(report.seconds_per_sample),
            number(report.seconds_per_sample / modes[0].seconds_per_sample),
            number(report.shadow_rays_per_pixel),
            number(report.closest_rays_per_pixel),
        ]
    };
    let headings = ["Mode", "Kernel time", "Cost ratio", "Shadow rays per pixel", "Closest rays per pixel"];
    table("Cost of one sample", headings, modes.iter().map(row))
}

fn passes(modes: &[ModeReport]) -> String {
    let rows = modes.iter().flat_map(|report| {
        report.pass_seconds.iter().map(|(pass, seconds)| [name(report), pass.clone(), duration(*seconds)])
    });
    table("Passes of one sample", ["Graph", "Pass", "Time"], rows)
}

/// A graph's name is the user's text.
fn name(report: &ModeReport) -> String {
    if report.graph.is_some() { literal(&report.name).replace('|', "\\|") } else { report.name.clone() }
}

fn equal_samples(modes: &[ModeReport]) -> String {
    let rows = modes[0].readings.iter().enumerate().flat_map(|(index, baseline)| {
        modes.iter().map(move |report| {
            let reading = &report.readings[index];
            [
                name(report),
                reading.samples.to_string(),
                errors(&reading.error),
                format!("{:.4}", reading.error.mean_ratio),
                gain(reading, baseline),
            ]
        })
    });
    table("Equal samples", ["Mode", "Samples", ERRORS, "Mean ratio", "MSE / relMSE gain"], rows)
}

fn equal_time(modes: &[ModeReport]) -> String {
    let rows = modes.iter().flat_map(|report| {
        report.readings.iter().zip(&report.baseline_at_equal_time).map(|(reading, baseline)| {
            [
                name(report),
                reading.samples.to_string(),
                duration(reading.seconds),
                errors(&reading.error),
                format!("{} ({})", errors(&baseline.error), baseline.samples),
                gain(reading, baseline),
            ]
        })
    });
    let baseline = name(&modes[0]);
    let headings = ["Mode", "Samples", "Kernel time", ERRORS, &format!("{baseline} (samples)"), "MSE / relMSE gain"];
    table("Equal time", headings, rows)
        + &format!("\nA gain is {baseline}'s error over the mode's; above 1, the mode wins.\n")
}

fn errors(error: &Comparison) -> String {
    [error.mape, error.rmse, error.rel_mse].map(number).join(" / ")
}

fn gain(Reading { error, .. }: &Reading, Reading { error: baseline, .. }: &Reading) -> String {
    [(baseline.rmse / error.rmse).powi(2), baseline.rel_mse / error.rel_mse].map(number).join(" / ")
}

fn table<const N: usize>(title: &str, headings: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let mut rows: Vec<_> = std::iter::once(headings.map(str::to_owned)).chain(rows).collect();
    let widths: [_; N] = std::array::from_fn(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    rows.insert(1, widths.map(|width| "-".repeat(width)));
    let line = |row: &[String; N]| {
        row.iter().zip(widths).map(|(cell, width)| format!("| {cell:width$} ")).collect::<String>() + "|\n"
    };
    format!("## {title}\n\n{}", rows.iter().map(line).collect::<String>())
}

/// A code span that shows `text` as it is, whatever markup it holds.
fn literal(text: &str) -> String {
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let (fence, padding) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    format!("{fence}{padding}{}{padding}{fence}", printable(text))
}
