//! Pixel filters and the thin lens.

use std::f64::consts::PI;

use lampion_kernel::camera::Camera;
use lampion_kernel::optics::ThinLens;
use lampion_kernel::vector::{Vec3, vec2, vec3};
use lampion_scene::Filter;
use lampion_scene::prepare::filter_spans;

use crate::statistics::Rng;

#[test]
fn filters_are_normalised_and_have_their_known_variances() {
    let window_variance = 1.0 / 3.0 + 2.0 / (PI * PI * 0.35875) * (-0.48829 + 0.14128 / 4.0 - 0.01168 / 9.0);
    let cases = [
        (Filter::default(), 1.0 / 12.0),
        (Filter::Tent { radius: 2.0 }, 4.0 / 6.0),
        (Filter::Gaussian { radius: 2.5, sigma: 0.5 }, 0.25),
        (Filter::BlackmanHarris { radius: 1.0 }, window_variance),
        (Filter::Mitchell { radius: 2.0, b: 1.0 / 3.0, c: 1.0 / 3.0 }, 1.0 / 9.0),
        (Filter::Mitchell { radius: 2.0, b: 0.0, c: 0.5 }, 0.0),
        (Filter::Lanczos { radius: 3.0, lobes: 3.0 }, 0.0),
    ];
    for (filter, variance) in cases {
        let spans = filter_spans(filter);
        let moment = |order: i32| {
            let term = |span: &lampion_kernel::optics::FilterSpan| {
                let [low, high] = [span.start, span.start + span.width].map(|edge| f64::from(edge) - 0.5);
                f64::from(span.weight) * (high.powi(order + 1) - low.powi(order + 1)) / (high - low)
            };
            spans.iter().map(term).sum::<f64>() / f64::from(order + 1) / spans.len() as f64
        };
        assert!((moment(0) - 1.0).abs() < 1e-6 && moment(1).abs() < 1e-4, "{filter:?}");
        assert!((moment(2) - variance).abs() < 0.005, "{filter:?}: {} against {variance}", moment(2));
    }
}

#[test]
fn lens_rays_meet_in_the_plane_of_focus() {
    let (right, down) = (vec3(-0.01, 0.0, 0.0), vec3(0.0, -0.01, 0.0));
    let lens = ThinLens { radius: 0.3, focus_distance: 5.0, ..ThinLens::default() };
    let mut rng = Rng(1);
    for orthographic in [0, 1] {
        let forward = vec3(0.0, 0.0, -1.0);
        let camera = Camera { width: 100, height: 100, forward, right, down, orthographic, ..Camera::default() };
        let in_focus = |origin: Vec3, direction: Vec3| direction.mul_add(-5.0 / direction.z, origin);
        let central = camera.ray(vec2(3.0, 80.0));
        let mut widest = 0.0_f32;
        for ray in (0..1000).map(|_| lens.refocus(camera, central, rng.square())) {
            let miss = in_focus(ray.origin, ray.direction) - in_focus(central.origin, central.direction);
            assert!(miss.length() < 1e-5);
            widest = widest.max((ray.origin - central.origin).length());
        }
        assert!((0.299..=0.3001).contains(&widest));
    }
}
