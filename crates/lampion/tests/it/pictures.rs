//! Error metrics and tone mapping.

use lampion::scene::glam::Vec3;
use lampion::{Picture, ToneMap, View};

fn row(values: &[f32]) -> Picture {
    Picture { width: values.len() as u32, height: 1, pixels: values.iter().copied().map(Vec3::splat).collect() }
}

#[test]
fn metrics_follow_their_definitions() {
    let error = row(&[1.5, 0.25]).compare(&row(&[2.0, 0.0])).unwrap();
    let found = [error.mape, error.rmse, error.rel_mse, error.mean_ratio];
    let expected = [(0.5 / 2.01 + 25.0) / 2.0, (0.3125_f64 / 2.0).sqrt(), (0.25 / 4.01 + 6.25) / 2.0, 0.875];
    assert!(found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-12), "{error:?}");
    let black = row(&[0.0]).compare(&row(&[0.0])).unwrap();
    assert_eq!([black.mape, black.rmse, black.rel_mse, black.mean_ratio], [0.0, 0.0, 0.0, 1.0]);
}

#[test]
fn pictures_of_different_shapes_are_not_compared() {
    let column = Picture { width: 1, height: 2, ..row(&[1.0, 1.0]) };
    let error = row(&[1.0, 1.0]).compare(&column).unwrap_err();
    assert_eq!(error.to_string(), "the picture is 2x1, but the reference is 1x2");
}

#[test]
fn false_colors_show_sign_and_size() {
    let colors = row(&[0.99, 1.24, 2.0, 0.74, 0.0, f32::NAN]).false_color(&row(&[0.99; 6]), 0.5).unwrap();
    let shown: Vec<_> =
        colors.pixels.iter().map(|&color| ToneMap { view: View::Srgb, exposure: 0.0 }.apply(color)).collect();
    assert_eq!(shown, [[0, 0, 0], [255, 0, 0], [255, 255, 0], [0, 0, 255], [0, 255, 255], [255, 0, 255]]);
}

#[test]
fn every_view_rises_from_black_to_white_and_keeps_grey_grey() {
    for view in View::ALL {
        let show = |value| ToneMap { view, exposure: 0.0 }.apply(Vec3::splat(value));
        let ramp: Vec<_> = (-200..100).map(|step| show((step as f32 / 10.0).exp2())).collect();
        assert!(ramp.is_sorted_by_key(|pixel| pixel[1]), "{view:?}");
        assert!(ramp.iter().all(|[r, g, b]| r.abs_diff(*g) <= 1 && g.abs_diff(*b) <= 1), "{view:?}");
        assert_eq!([0.0, -1.0, f32::NAN, 1e3, f32::INFINITY].map(show), [[0; 3], [0; 3], [0; 3], [255; 3], [255; 3]]);
    }
}

#[test]
fn middle_grey_lands_where_each_view_puts_it() {
    let shown = View::ALL.map(|view| ToneMap { view, exposure: 2.0 }.apply(Vec3::splat(0.181 / 4.0))[1]);
    assert_eq!(shown, [128, 105, 118]);
}
