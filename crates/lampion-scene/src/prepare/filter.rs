//! Tabulates a pixel filter for importance sampling.

use std::f64::consts::PI;

use lampion_kernel::optics::{FILTER_SPANS, FilterSpan};

use crate::Filter;

/// The steps of the quadrature across the filter.
const STEPS: usize = 1 << 14;

/// Cuts the curve of a valid `filter` into spans of equal magnitude.
pub fn filter_spans(filter: Filter) -> Vec<FilterSpan> {
    let radius = f64::from(filter.radius()).max(1.0e-6);
    // The integrals of the magnitude and of the value, up to each step's edge.
    let mut integrals = vec![[0.0; 2]; STEPS + 1];
    for step in 0..STEPS {
        let value = curve(filter, radius, ((2 * step + 1) as f64 / STEPS as f64 - 1.0).abs());
        integrals[step + 1] = [integrals[step][0] + value.abs(), integrals[step][1] + value];
    }
    let [magnitude, total] = integrals[STEPS];
    let edge = |span: u32| {
        let wanted = magnitude * f64::from(span) / f64::from(FILTER_SPANS);
        let step = integrals.partition_point(|sums| sums[0] < wanted || sums[0] == 0.0).clamp(1, STEPS) - 1;
        let [before, after] = [integrals[step], integrals[step + 1]];
        let within = (wanted - before[0]) / (after[0] - before[0]);
        let offset = 0.5 + radius * (2.0 * (step as f64 + within) / STEPS as f64 - 1.0);
        (offset, before[1] + (after[1] - before[1]) * within)
    };
    let span = |index: u32| {
        let ((start, below_start), (end, below_end)) = (edge(index), edge(index + 1));
        let weight = (below_end - below_start) / total * f64::from(FILTER_SPANS);
        FilterSpan { start: start as f32, width: (end - start) as f32, weight: weight as f32, padding: 0 }
    };
    (0..FILTER_SPANS).map(span).collect()
}

/// The curve, not normalised, at the fraction `t` of its radius.
fn curve(filter: Filter, radius: f64, t: f64) -> f64 {
    match filter {
        Filter::Box { .. } => 1.0,
        Filter::Tent { .. } => 1.0 - t,
        Filter::Gaussian { sigma, .. } => {
            let depth = 0.5 * (radius / f64::from(sigma)).powi(2);
            -(-depth * t * t).exp() * (depth * (t * t - 1.0)).exp_m1()
        }
        Filter::BlackmanHarris { .. } => {
            (0..).zip([0.35875, 0.48829, 0.14128, 0.01168]).map(|(k, a)| a * (f64::from(k) * PI * t).cos()).sum()
        }
        Filter::Mitchell { b, c, .. } => {
            let (x, b, c) = (2.0 * t, f64::from(b), f64::from(c));
            let coefficients = if x < 1.0 {
                [12.0 - 9.0 * b - 6.0 * c, -18.0 + 12.0 * b + 6.0 * c, 0.0, 6.0 - 2.0 * b]
            } else {
                [-b - 6.0 * c, 6.0 * b + 30.0 * c, -12.0 * b - 48.0 * c, 8.0 * b + 24.0 * c]
            };
            coefficients.into_iter().fold(0.0, |sum, coefficient| sum * x + coefficient)
        }
        Filter::Lanczos { lobes, .. } => {
            let sinc = |x: f64| (PI * x).sin() / (PI * x);
            sinc(t * radius) * sinc(t * radius / f64::from(lobes))
        }
    }
}
