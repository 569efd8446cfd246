//! Picking emissive triangles by power.

use glam::Vec3;
use lampion_kernel::builtin::mul_high;
use lampion_kernel::light::power::pick_by_power;
use lampion_kernel::scene::{Scene, UNIFORM_AREA};
use lampion_scene::Material;

use crate::stage::{Lamp, Stage};
use crate::statistics::{ChiSquare, Rng};

/// Runs `body` under 500 lamps whose powers span a factor of 10¹², so that many share an entry of the guide.
fn under_uneven_lamps(body: impl FnOnce(&Scene)) {
    let mut rng = Rng(1);
    let lamp = |i| Lamp::overhead(1e-11_f32.powf(rng.uniform()), [i as f32, 0.0, 1.0], 0.1 + 0.3 * rng.uniform());
    Stage::new(Material::lambert(Vec3::ONE), &(0..500).map(lamp).collect::<Vec<_>>()).with(UNIFORM_AREA, 0, body);
}

#[test]
fn picks_follow_the_stored_probabilities() {
    under_uneven_lamps(|scene| {
        let mut probabilities: Vec<f64> = scene.emitters.0.iter().map(|emitter| emitter.probability.into()).collect();
        let pick = |rng: &mut Rng| Some(pick_by_power(scene, rng.bits()) as usize);
        assert!(ChiSquare::discrete(pick, &probabilities).passes());
        probabilities.rotate_left(1);
        assert!(!ChiSquare::discrete(pick, &probabilities).passes());
    });
}

#[test]
fn probabilities_are_positive_and_in_proportion_to_power() {
    under_uneven_lamps(|scene| {
        let powers = scene.emitters.0.iter().map(|e| e.area_normal().length() * e.glow.radiance.luminance());
        let total: f32 = powers.clone().sum();
        for (emitter, power) in scene.emitters.0.iter().zip(powers) {
            assert!(emitter.probability > 0.0);
            assert!((emitter.probability - power / total).abs() < 1e-7 + 1e-4 * emitter.probability);
        }
    });
}

#[test]
fn the_guided_search_agrees_with_a_plain_one_at_every_boundary() {
    under_uneven_lamps(|scene| {
        let (sums, total) = (scene.power_cdf.0, scene.job.power_total);
        let first_tickets = sums.iter().map(|&sum| (u64::from(sum) << 32).div_ceil(total.into()) as u32);
        for ticket in first_tickets.flat_map(|first| [first.wrapping_sub(1), first]) {
            let plain = sums.partition_point(|&sum| sum <= mul_high(ticket, total));
            assert_eq!(pick_by_power(scene, ticket) as usize, plain);
        }
    });
}
