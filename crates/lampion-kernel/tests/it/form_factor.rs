//! The approximate form factor: its accuracy, and the support that unbiased resampling needs.

use std::f64::consts::PI;

use lampion_kernel::polygon::{ProjectedTriangle, approximate_form_factor, supported_form_factor};

use crate::shapes::{exact_vertices, lambert, quantile, random_triangle};
use crate::statistics::Rng;

#[test]
fn it_tracks_the_exact_form_factor_above_the_horizon() {
    let mut rng = Rng(1);
    for size in [4.0, 1.0, 0.4, 0.2, 0.01, 1e-4, 1e-6] {
        let triangles = std::iter::repeat_with(|| random_triangle(&mut rng, size));
        let mut errors: Vec<f64> = triangles
            .filter(|&triangle| exact_vertices(triangle).iter().all(|vertex| vertex.z > 0.0))
            .map(|triangle| f64::from(approximate_form_factor(triangle)) * PI / lambert(&exact_vertices(triangle)))
            .map(|ratio| (ratio - 1.0).abs())
            .take(5000)
            .collect();
        let (median, tail) = (quantile(&mut errors, 0.5), quantile(&mut errors, 0.9));
        println!("size {size:e}: relative error {median:.0e} (median), {tail:.0e} (90%)");
        assert!(median < 0.05 && tail < 0.3);
    }
}

#[test]
fn the_floor_keeps_every_triangle_that_rises_above_the_horizon() {
    let mut rng = Rng(2);
    let mut rescued = 0;
    for _ in 0..200_000 {
        let size = 10.0_f32.powf(1.0 - 7.0 * rng.uniform());
        let mut triangle = random_triangle(&mut rng, size);
        triangle.corner.z = triangle.edge1.length() * (2.0 * rng.uniform() - 1.0);
        let supported = supported_form_factor(triangle);
        assert!((0.0..=1.0).contains(&supported));
        assert_eq!(supported > 0.0, ProjectedTriangle::prepare(triangle).area() > 0.0, "{triangle:?}");
        rescued += u32::from(supported > 0.0 && approximate_form_factor(triangle) == 0.0);
    }
    assert!(rescued > 1000, "the cases must include some that only the floor keeps");
}
