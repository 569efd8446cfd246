//! A benchmark as an SVG convergence plot: each error against samples, and against time.

use std::ops::Range;

use anyhow::Result;
use lampion::bench::{ModeReport, Reading};
use plotters::coord::Shift;
use plotters::prelude::*;

use super::Benchmark;
use crate::console::printable;

/// An axis: its title, and where a reading lies on it.
type Axis = (&'static str, fn(&Reading) -> f64);

const COSTS: [Axis; 2] =
    [("samples per pixel", |reading| reading.samples.into()), ("kernel seconds", |reading| reading.seconds)];
const ERRORS: [Axis; 3] = [
    ("MAPE", |reading| reading.error.mape),
    ("RMSE", |reading| reading.error.rmse),
    ("relMSE", |reading| reading.error.rel_mse),
];
const FONT: &str = "sans-serif";

pub fn format(benchmark: &Benchmark) -> Result<String> {
    let mut svg = String::new();
    draw(
        &SVGBackend::with_string(&mut svg, (1200, 724 + legend_height(&benchmark.report.modes))).into_drawing_area(),
        benchmark,
    )?;
    Ok(svg)
}

fn draw(page: &DrawingArea<SVGBackend, Shift>, benchmark: &Benchmark) -> Result<()> {
    page.fill(&WHITE)?;
    let title = format!("{}, depth {}, on {}", benchmark.scene, benchmark.plan.settings.depth, benchmark.device);
    let body = page.margin(12, 0, 0, 0).titled(&printable(&title), (FONT, 22))?;
    let (legend, body) = body.split_vertically(legend_height(&benchmark.report.modes));
    draw_legend(&legend.margin(0, 0, 160, 80), &benchmark.report.modes)?;
    let axes = COSTS.into_iter().flat_map(|cost| ERRORS.map(|error| (cost, error)));
    for (panel, (cost, error)) in body.split_evenly((COSTS.len(), ERRORS.len())).iter().zip(axes) {
        draw_panel(panel, &benchmark.report.modes, cost, error)?;
    }
    Ok(page.present()?)
}

fn draw_panel(panel: &DrawingArea<SVGBackend, Shift>, modes: &[ModeReport], cost: Axis, error: Axis) -> Result<()> {
    let curves: Vec<_> = (0..modes.len()).map(|index| (index, curve(index, modes, cost, error))).collect();
    let points = || curves.iter().flat_map(|(_, points)| points);
    let (across, up) = (span(points().map(|point| point.0)), span(points().map(|point| point.1)));
    let mut chart = ChartBuilder::on(panel)
        .margin(14)
        .x_label_area_size(40)
        .y_label_area_size(62)
        .build_cartesian_2d(across.log_scale(), up.log_scale())?;
    chart
        .configure_mesh()
        .x_desc(cost.0)
        .y_desc(error.0)
        .label_style((FONT, 14))
        .x_label_formatter(&tick)
        .y_label_formatter(&tick)
        .light_line_style(BLACK.mix(0.05))
        .draw()?;
    for (index, points) in curves {
        chart.draw_series(LineSeries::new(points, line(index)).point_size(3))?;
    }
    Ok(())
}

fn draw_legend(strip: &DrawingArea<SVGBackend, Shift>, modes: &[ModeReport]) -> Result<()> {
    let entries = strip.split_evenly(if has_graphs(modes) { (modes.len(), 1) } else { (1, modes.len()) });
    for (index, (entry, report)) in entries.iter().zip(modes).enumerate() {
        entry.draw(&PathElement::new([(0, 20), (28, 20)], line(index)))?;
        entry.draw(&Text::new(printable(&report.name), (36, 13), (FONT, 18)))?;
    }
    Ok(())
}

fn has_graphs(modes: &[ModeReport]) -> bool {
    modes.iter().any(|report| report.graph.is_some())
}

/// Graphs have long names, so each gets a line.
fn legend_height(modes: &[ModeReport]) -> u32 {
    if has_graphs(modes) { 12 + 24 * modes.len() as u32 } else { 36 }
}

/// A mode's points that a logarithmic axis can show. The baseline also has those taken at the others' times.
fn curve(index: usize, modes: &[ModeReport], cost: Axis, error: Axis) -> Vec<(f64, f64)> {
    let extra = if index == 0 { modes } else { &[] };
    let readings = modes[index].readings.iter().chain(extra.iter().flat_map(|other| &other.baseline_at_equal_time));
    let points = readings.map(|reading| (cost.1(reading), error.1(reading)));
    let mut points: Vec<_> = points.filter(|(x, y)| x.is_normal() && y.is_normal()).collect();
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    points
}

/// The whole decades that hold these values, and a hair more, without which plotters leaves out the lowest label.
fn span(values: impl Iterator<Item = f64> + Clone) -> Range<f64> {
    let (low, high) = (values.clone().reduce(f64::min).unwrap_or(1.0), values.reduce(f64::max).unwrap_or(1.0));
    0.999 * 10_f64.powf(low.log10().floor())..10_f64.powf(high.log10().floor() + 1.0)
}

fn tick(value: &f64) -> String {
    if (1e-3..1e5).contains(value) { (*value as f32).to_string() } else { format!("{value:.0e}") }
}

/// From Okabe and Ito's palette, which colour-blind readers can tell apart.
fn line(index: usize) -> ShapeStyle {
    const PALETTE: [[u8; 3]; 7] =
        [[0, 0, 0], [0, 114, 178], [0, 158, 115], [213, 94, 0], [204, 121, 167], [230, 159, 0], [86, 180, 233]];
    let [red, green, blue] = PALETTE[index % PALETTE.len()];
    RGBColor(red, green, blue).filled().stroke_width(2 + 2 * (index / PALETTE.len()) as u32)
}
