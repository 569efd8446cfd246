//! Clipping, projected solid angles and their samplers.

use glam::DVec3;
use lampion_kernel::arctangent::arctangent;
use lampion_kernel::math::BELOW_ONE;
use lampion_kernel::polygon::*;
use lampion_kernel::vector::{Vec2, Vec3, vec2, vec3};
use proptest::prelude::{any, proptest};

use crate::shapes::*;
use crate::statistics::{ChiSquare, Rng, seeded_cases};

const SIZES: [f32; 9] = [10.0, 2.0, 0.5, 0.1, 0.04, 0.02, 1e-3, 1e-4, 1e-6];

/// Tests the sampler over barycentrics, unfolded to the unit square so that no bin is cut by an edge.
fn chi_square(projected: &ProjectedTriangle, density: impl Fn(Vec2) -> f32) -> ChiSquare {
    ChiSquare::square(
        |rng| projected.sample(rng.square()).map(|b| vec2(b.x + b.y, b.y / (b.x + b.y))),
        |p| p.x * density(vec2(p.x * (1.0 - p.y), p.x * p.y)),
    )
}

fn awkward_triangles() -> Vec<(&'static str, RelativeTriangle)> {
    let through = |v: [[f32; 3]; 3]| {
        let [a, b, c] = v.map(|[x, y, z]| vec3(x, y, z));
        RelativeTriangle::through(a, b, c)
    };
    vec![
        ("around the zenith", through([[-1.0, -1.0, 1.0], [2.0, -0.5, 1.5], [0.0, 1.0, 0.7]])),
        ("vertex at the zenith", through([[0.0, 0.0, 1.0], [0.0, 1.0, 1.0], [1.0, 0.2, 1.0]])),
        ("edge through the zenith", through([[-1.0, 0.0, 1.0], [1.0, 0.0, 1.0], [0.3, 1.0, 1.0]])),
        ("edge just past the zenith", through([[-1.0, 1e-6, 1.0], [1.0, 1e-6, 1.0], [0.3, 1.0, 1.0]])),
        ("radial edge", through([[1.0, 0.0, 0.2], [1.0, 0.0, 2.0], [1.0, 1.0, 1.0]])),
        ("edge on the horizon", through([[1.0, -1.0, 0.0], [1.0, 1.0, 0.0], [1.0, 0.0, 1.0]])),
        ("one vertex below", through([[1.0, -1.0, 0.5], [1.0, 1.0, 1.0], [1.0, 0.0, -1.0]])),
        ("two vertices below", through([[1.0, -1.0, -0.5], [1.0, 1.0, -1.0], [1.0, 0.0, 2.0]])),
        ("sliver", through([[-1.0, 0.5, 1.0], [1.0, 0.5, 1.0], [0.0, 0.500_01, 1.0]])),
    ]
}

#[test]
fn arctangent_is_accurate_in_every_quadrant_and_at_small_angles() {
    let mut rng = Rng(1);
    for _ in 0..100_000 {
        let direction = rng.direction();
        let (y, x) = (direction.y * 1e-6_f32.powf(rng.uniform().powi(4)), direction.x);
        assert!((f64::from(arctangent(y, x)) / f64::from(y).atan2(x.into()) - 1.0).abs() < 3e-7, "{y} {x}");
    }
    assert_eq!(arctangent(0.0, 0.0), 0.0);
}

#[test]
fn area_matches_lambert_at_every_size() {
    let mut rng = Rng(2);
    for size in SIZES {
        let mut errors = Vec::new();
        while errors.len() < 5000 {
            let triangle = random_triangle(&mut rng, size);
            let (area, exact) = (ProjectedTriangle::prepare(triangle).area(), lambert(&exact_vertices(triangle)));
            assert_eq!(area > 0.0, exact > 0.0, "{triangle:?}");
            if exact > 0.0 {
                errors.push((f64::from(area) / exact - 1.0).abs());
            }
        }
        let (median, tail) = (quantile(&mut errors, 0.5), quantile(&mut errors, 0.99));
        println!("size {size:e}: relative error {median:.0e} (median), {tail:.0e} (99%)");
        assert!(median < 1e-4 && tail < 5e-3);
    }
}

#[test]
fn awkward_triangles_follow_their_density() {
    for (name, triangle) in awkward_triangles() {
        let projected = ProjectedTriangle::prepare(triangle);
        assert_eq!(projected.is_sampled_by_area(), name == "sliver");
        assert!(chi_square(&projected, |b| projected.density(b)).passes(), "{name}");
    }
}

#[test]
fn triangles_of_every_size_follow_their_density() {
    let mut rng = Rng(3);
    for size in SIZES {
        let prepared = std::iter::repeat_with(|| ProjectedTriangle::prepare(random_triangle(&mut rng, size)));
        for projected in prepared.filter(|projected| projected.area() > 0.0).take(3) {
            assert!(chi_square(&projected, |b| projected.density(b)).passes(), "{projected:?}");
        }
    }
}

#[test]
fn a_slightly_wrong_density_is_rejected() {
    let projected = ProjectedTriangle::prepare(awkward_triangles()[0].1);
    assert!(!chi_square(&projected, |b| projected.density(b) * (1.0 + 0.2 * (b.x - b.y))).passes());
    assert!(!chi_square(&projected, |b| projected.density(b) * 0.99).passes());
}

/// The share of a triangle's projected solid angle that lies clockwise of a sample must be the number that made it.
#[test]
fn the_azimuth_has_a_small_backward_error() {
    let mut rng = Rng(4);
    for size in &SIZES[..5] {
        let (mut errors, mut lost) = (Vec::new(), 0);
        while errors.len() < 20_000 {
            let triangle = random_triangle(&mut rng, *size);
            let (projected, vertices) = (ProjectedTriangle::prepare(triangle), exact_vertices(triangle));
            let in_one_piece = vertices.iter().filter(|vertex| vertex.z > 0.0).count() != 2;
            if projected.is_sampled_by_area() || !in_one_piece || triangle.intersect(vec3(0.0, 0.0, 1.0)).is_some() {
                continue;
            }
            let u = rng.square();
            let Some(barycentrics) = projected.sample(u) else {
                lost += 1;
                continue;
            };
            let behind = lambert(&clip(&vertices, widen(triangle.point(barycentrics)).cross(DVec3::Z)));
            errors.push((behind / lambert(&vertices) - f64::from(u.x)).abs());
        }
        let (median, tail, worst) = (quantile(&mut errors, 0.5), quantile(&mut errors, 0.99), errors[errors.len() - 1]);
        println!("size {size:e}: backward error {median:.0e} (median), {tail:.0e} (99%), {worst:.0e}; {lost} lost");
        assert!(median < 1e-5 && tail < 1e-4 && worst < 1e-2 && lost < 5);
    }
}

#[test]
fn the_corners_of_the_unit_square_give_finite_samples() {
    for (name, triangle) in awkward_triangles() {
        let projected = ProjectedTriangle::prepare(triangle);
        let corners = [vec2(0.0, 0.0), vec2(0.0, BELOW_ONE), vec2(BELOW_ONE, 0.0), vec2(BELOW_ONE, BELOW_ONE)];
        for barycentrics in corners.into_iter().filter_map(|u| projected.sample(u)) {
            assert!(projected.density(barycentrics).is_finite(), "{name}");
        }
    }
}

#[test]
fn hidden_and_degenerate_triangles_are_empty() {
    let (x, y, z) = (vec3(1.0, 0.0, 0.0), vec3(0.0, 1.0, 0.0), vec3(0.0, 0.0, 1.0));
    for [a, b, c] in [[x, y, -z], [x, z, x + z], [z, z, x], [Vec3::ZERO, x, z], [Vec3::ZERO; 3]] {
        let projected = ProjectedTriangle::prepare(RelativeTriangle::through(a, b, c));
        assert_eq!((projected.area(), projected.sample(vec2(0.5, 0.5))), (0.0, None));
        assert_eq!(projected.density(vec2(0.3, 0.3)), 0.0);
    }
}

#[test]
fn polygons_follow_their_density() {
    let mut rng = Rng(5);
    for count in 3..=MAX_POLYGON_VERTICES {
        let polygons = std::iter::repeat_with(|| polygon_through(&random_vertices(&mut rng, count)));
        let projected = polygons.map(|polygon| ProjectedPolygon::prepare(&polygon)).find(|p| p.area() > 0.3).unwrap();
        let sample = |rng: &mut Rng| projected.sample(rng.square()).map(|sample| sample.direction);
        assert!(ChiSquare::sphere(sample, |d| projected.density(d)).passes(), "{count} vertices");
        assert!(!ChiSquare::sphere(sample, |d| projected.density(d) * (0.8 + 0.4 * d.z)).passes());
    }
}

#[test]
fn an_eighth_vertex_is_refused_but_clipping_may_add_one() {
    let on_circle = |i: usize| (i as f32 / 7.0 * std::f32::consts::TAU).sin_cos();
    let heptagon = polygon_through(&(0..7).map(on_circle).map(|(s, c)| vec3(1.0, s, 0.9 - c)).collect::<Vec<_>>());
    assert_eq!(heptagon.with_vertex(Vec3::ONE), None);
    assert_eq!(heptagon.clip_to_horizon().vertex_count(), 8);
}

proptest! {
    #![proptest_config(seeded_cases(2000))]

    #[test]
    fn a_clipped_polygon_is_above_the_horizon_and_keeps_its_area(seed in any::<u64>(), count in 3_usize..=7) {
        let vertices = random_vertices(&mut Rng(seed), count);
        let clipped = polygon_through(&vertices).clip_to_horizon();
        let exact = lambert(&vertices.into_iter().map(widen).collect::<Vec<_>>());
        assert!((0..clipped.vertex_count()).all(|i| clipped.vertex(i).z >= 0.0));
        assert_eq!(clipped.clip_to_horizon(), clipped);
        assert!((f64::from(ProjectedPolygon::prepare(&clipped).area()) - exact).abs() < 1e-5);
    }

    #[test]
    fn a_clipped_normal_faces_the_view(seed in any::<u64>()) {
        let mut rng = Rng(seed);
        let (normal, outgoing) = (rng.direction(), rng.direction());
        let clipped = clip_shading_normal(normal, outgoing);
        assert!(clipped.dot(outgoing) > 0.0099 && (clipped.length() - 1.0).abs() < 1e-5);
        assert!(normal.dot(outgoing) < 0.01 || clipped == normal);
    }

    #[test]
    fn optimal_weights_partition_unity(seed in any::<u64>(), visibility in 0.0_f32..=1.0) {
        let mut rng = Rng(seed);
        let mut value = || if rng.uniform() < 0.2 { 0.0 } else { 1e12_f32.powf(2.0 * rng.uniform() - 1.0) };
        let [a, b] = [(); 2].map(|()| PolygonTechnique { density: value(), coefficient: value() });
        let (own, other) = (clamped_optimal_weight(a, b, visibility), clamped_optimal_weight(b, a, visibility));
        assert!((own + other - f32::from(a.density + b.density > 0.0)).abs() < 1e-6);
        assert!(a.density > 0.0 || own == 0.0);
    }
}
