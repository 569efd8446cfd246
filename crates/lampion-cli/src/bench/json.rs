//! A benchmark as JSON.

use anyhow::Result;
use lampion::bench::{ModeReport, Reading};
use lampion::graph::Graph;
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
        "modes": report.modes.iter().map(|own| mode(own, &report.modes[0])).collect::<Value>(),
    })))
}

fn mode(report: &ModeReport, baseline: &ModeReport) -> Value {
    let equal_time = if baseline.graph.is_some() { "baseline_at_equal_time" } else { "uniform_area_at_equal_time" };
    let settings =
        |graph: &Graph| graph.settings().iter().map(|own| (own.name.clone(), own.value())).collect::<Value>();
    json!({
        "name": report.name,
        "light_sampling": report.graph.is_none().then(|| report.mode.name()),
        "graph": report.graph.as_ref().map(|graph| json!({ "name": graph.name(), "settings": settings(graph) })),
        "pass_seconds": report.pass_seconds.iter().cloned().collect::<Value>(),
        "seconds_per_sample": report.seconds_per_sample,
        "shadow_rays_per_pixel": report.shadow_rays_per_pixel,
        "closest_rays_per_pixel": report.closest_rays_per_pixel,
        "readings": readings(&report.readings),
        equal_time: readings(&report.baseline_at_equal_time),
    })
}

fn readings(readings: &[Reading]) -> Value {
    let reading =
        |Reading { samples, seconds, error }| json!({ "samples": samples, "seconds": seconds, "error": error });
    readings.iter().copied().map(reading).collect()
}
