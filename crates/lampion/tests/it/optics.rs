//! How pixel filters and the lens blur an edge.

use lampion::Settings;
use lampion::scene::glam::{Affine3A, Vec3};
use lampion::scene::{Camera, Filter, Lens, Material, Projection, Scene};

use crate::support::{Studio, small};

/// Checks each column of a picture of the emissive half-plane `x > 0`, given its centre's x in pixels.
#[track_caller]
fn assert_edge(lens: Option<Lens>, mirror: f32, filter: Filter, expected: impl Fn(f32) -> f32) {
    let mut scene = Scene::default();
    let white = scene.add_material(Material::emitter(Vec3::ONE));
    scene.add_quad(white, 50.0 * Vec3::X, 50.0 * Vec3::X, 50.0 * Vec3::Y);
    let transform = Affine3A::from_translation(4.0 * Vec3::Z) * Affine3A::from_scale(Vec3::new(mirror, 1.0, 1.0));
    // At the wall, a pixel is one unit wide.
    let projection = Projection::Perspective { vertical_fov: std::f32::consts::FRAC_PI_2 };
    scene.cameras.push(Camera { name: String::new(), transform, projection, aspect: None, lens });
    Studio::new(&scene).for_each(&Settings { filter, ..small(8, 2048, 0) }, |label, renderer, settings| {
        let picture = renderer.render(settings).unwrap().picture();
        for column in 0..8 {
            let mean = picture.pixels.iter().skip(column).step_by(8).map(|pixel| pixel.x).sum::<f32>() / 8.0;
            let wanted = expected(column as f32 - 3.5);
            assert!((mean - wanted).abs() < 0.02, "{label}, column {column}: {mean} against {wanted}");
        }
    });
}

#[test]
fn a_tent_blurs_by_its_integral_and_a_mirrored_camera_mirrors() {
    let integral = |x: f32| 0.5 + x.clamp(-1.0, 1.0) * (1.0 - 0.5 * x.abs().min(1.0));
    assert_edge(None, -1.0, Filter::Tent { radius: 2.0 }, |x| integral(-0.5 * x));
}

#[test]
fn negative_lobes_overshoot() {
    // Catmull-Rom's integral from its centre is 13/24 at its first zero and 1/2 at its second.
    let filter = Filter::Mitchell { radius: 3.0, b: 0.0, c: 0.5 };
    let from_centre = |x: f32| [0.3071_f32, 13.0 / 24.0, 0.5046, 0.5][x.abs() as usize];
    assert_edge(None, 1.0, filter, |x| 0.5 + from_centre(x).copysign(x));
}

#[test]
fn a_lens_blurs_by_its_circle_of_confusion() {
    let point_sampled = Filter::Box { radius: 0.0 };
    let lens = |focus_distance| Some(Lens { radius: 3.0, focus_distance });
    assert_edge(lens(4.0), 1.0, point_sampled, |x| f32::from(x > 0.0));
    // Focused halfway, the rays spread over the aperture's size again. This is the share of a disk before a chord.
    let share = |x: f32| 0.5 + (x * (1.0 - x * x).sqrt() + x.asin()) / std::f32::consts::PI;
    assert_edge(lens(2.0), 1.0, point_sampled, |x| share((x / 3.0).clamp(-1.0, 1.0)));
}
