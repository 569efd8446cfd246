//! Linearly transformed cosines, whole and restricted to polygons.

use lampion_kernel::polygon::{Ltc, LtcPolygon};
use lampion_kernel::vector::vec3;

use crate::shapes::polygon_through;
use crate::statistics::{ChiSquare, Rng};

const LOBE: Ltc = Ltc { xx: 0.7, xz: 0.5, zx: -0.2, zz: 0.35 };

fn prepared_quad() -> LtcPolygon {
    let corners = [vec3(-1.0, -1.0, -0.5), vec3(-1.0, 1.0, -0.5), vec3(1.0, 0.5, 1.5), vec3(1.0, -0.5, 1.5)];
    LtcPolygon::prepare(&polygon_through(&corners), LOBE)
}

#[test]
fn the_whole_lobe_follows_its_density() {
    let sample = |rng: &mut Rng| Some(LOBE.sample(rng.square()));
    assert!(ChiSquare::sphere(sample, |d| LOBE.density(d)).passes());
    assert!(!ChiSquare::sphere(sample, |d| Ltc { xz: 0.53, ..LOBE }.density(d)).passes());
}

#[test]
fn a_polygon_follows_its_density() {
    let quad = prepared_quad();
    let sample = |rng: &mut Rng| quad.sample(rng.square()).map(|sample| sample.direction);
    assert!(ChiSquare::sphere(sample, |d| quad.density(d)).passes());
    assert!(!ChiSquare::sphere(sample, |d| quad.density(d) * (1.0 + 0.2 * d.y)).passes());
}

#[test]
fn a_polygon_is_sampled_in_proportion_to_the_lobe() {
    let (quad, mut rng) = (prepared_quad(), Rng(1));
    for sample in (0..1000).filter_map(|_| quad.sample(rng.square())) {
        assert!((sample.density * quad.integral() / LOBE.density(sample.direction) - 1.0).abs() < 1e-4);
    }
}

#[test]
fn a_polygon_behind_the_lobe_has_no_samples() {
    let behind = polygon_through(&[vec3(1.0, -1.0, 0.1), vec3(1.0, 1.0, 0.1), vec3(1.0, 0.0, 0.3)]);
    let prepared = LtcPolygon::prepare(&behind, LOBE);
    assert_eq!((prepared.integral(), prepared.sample(Rng(1).square())), (0.0, None));
    assert_eq!(prepared.density(vec3(1.0, 0.0, 0.2).normalize()), 0.0);
}
