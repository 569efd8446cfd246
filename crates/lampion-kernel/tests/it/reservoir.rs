//! The sequential reservoir.

use lampion_kernel::math::BELOW_ONE;
use lampion_kernel::reservoir::Reservoir;

use crate::statistics::{ChiSquare, Rng};

fn choose(weights: &[f32], mut ticket: impl FnMut() -> f32) -> Option<usize> {
    let mut reservoir = Reservoir::EMPTY;
    for (item, &weight) in (0..).zip(weights) {
        reservoir.offer(item, weight, ticket());
    }
    reservoir.chosen().map(|item| item as usize)
}

#[test]
fn every_combination_of_tickets_gives_exact_frequencies() {
    // The running totals are 1, 1, 4 and 6, so twelve tickets resolve every threshold.
    let mut counts = [0; 4];
    for mut combination in 0..12_u32.pow(4) {
        let next_ticket = || {
            let digit = combination % 12;
            combination /= 12;
            (digit as f32 + 0.5) / 12.0
        };
        counts[choose(&[1.0, 0.0, 3.0, 2.0], next_ticket).unwrap()] += 1;
    }
    assert_eq!(counts, [1, 0, 3, 2].map(|weight| weight * 12_u32.pow(4) / 6));
}

#[test]
fn random_tickets_choose_by_weight() {
    let sample = |rng: &mut Rng| choose(&[0.0, 5.0, 1.0, 0.0, 4.0], || rng.uniform());
    assert!(ChiSquare::discrete(sample, &[0.0, 0.5, 0.1, 0.0, 0.4]).passes());
    assert!(!ChiSquare::discrete(sample, &[0.0, 0.49, 0.11, 0.0, 0.4]).passes());
}

#[test]
fn extreme_tickets_skip_zero_weights_and_keep_a_lone_item() {
    for ticket in [0.0, BELOW_ONE] {
        assert_eq!(choose(&[0.0, 0.0], || ticket), None);
        assert_eq!(choose(&[0.0, 3.0, 0.0], || ticket), Some(1));
    }
}
