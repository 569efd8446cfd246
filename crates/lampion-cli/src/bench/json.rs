//! A benchmark as JSON.

use anyhow::Result;
use lampion::bench::{ModeReport, Reading};
use serde_json::{Value, json};

use super::Benchmark;
use crate::console;

pub fn format(Benchmark { scene, device, reference, plan, report }: &Benchmark) -> Result<String> {
    Ok(console::json(&json!({
        "scene": scene,
        "device": device,
        "width": plan.settings.width,
        "height": plan.settings.height,
        "depth": plan.settings.depth,
        "seed": plan.settings.seed,
        "reference": reference,
        "reference_error": report.reference_error,
        "invalid_samples": report.invalid_samples,
        "modes": report.modes.iter().map(mode).collect::<Value>(),
    })))
}

fn mode(report: &ModeReport) -> Value {
    json!({
        "light_sampling": report.mode.name(),
        "seconds_per_sample": report.seconds_per_sample,
        "shadow_rays_per_pixel": report.shadow_rays_per_pixel,
        "closest_rays_per_pixel": report.closest_rays_per_pixel,
        "readings": readings(&report.readings),
        "uniform_area_at_equal_time": readings(&report.baseline_at_equal_time),
    })
}

fn readings(readings: &[Reading]) -> Value {
    let reading =
        |Reading { samples, seconds, error }| json!({ "samples": samples, "seconds": seconds, "error": error });
    readings.iter().copied().map(reading).collect()
}
