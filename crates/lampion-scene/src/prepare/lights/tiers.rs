//! Finds the lights that the others outshine, although they may be all that reaches some place.

/// Sources that are together this many times fainter than any other form a tier.
const GAP: f64 = 256.0;
/// Without such a gap, so do those that are together this many times fainter than the last tier's brightest.
const SPAN: f64 = 65_536.0;
/// The last tier takes all fainter lights too.
const LAST_TIER: u8 = 5;

/// The tier of each source with these powers, from 0 for the brightest.
pub(super) fn tiers(powers: &[f64]) -> Vec<u8> {
    let mut rising: Vec<usize> = (0..powers.len()).filter(|&source| powers[source] > 0.0).collect();
    rising.sort_by(|&a, &b| powers[a].total_cmp(&powers[b]));
    let add = |sum: &mut f64, &source: &usize| {
        *sum += powers[source];
        Some((source, *sum))
    };
    let with_sums: Vec<_> = rising.iter().scan(0.0, add).collect();
    let mut tiers = vec![0; powers.len()];
    let (mut tier, mut brightest) = (0, rising.last().map_or(0.0, |&source| powers[source]));
    let mut previous = brightest;
    for &(source, left) in with_sums.iter().rev() {
        if (left * GAP < previous || left * SPAN < brightest) && tier < LAST_TIER {
            (tier, brightest) = (tier + 1, powers[source]);
        }
        (tiers[source], previous) = (tier, powers[source]);
    }
    tiers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lights_that_are_outshone_together_form_a_tier() {
        assert_eq!(tiers(&[1e-6, 0.0, 1e6, 1e5, 1.0, 0.1]), [2, 0, 0, 0, 1, 1]);
        assert_eq!(tiers(&[[1000.0].as_slice(), &[1.0; 100]].concat()), [0; 101]);
        assert_eq!(tiers(&[1e6, 1e4, 1e2, 1.0, 1e-2]), [0, 0, 0, 1, 1]);
        assert_eq!(tiers(&[1e12, 1e9, 1e6, 1e3, 1.0, 1e-3, 1e-6]), [0, 1, 2, 3, 4, 5, 5]);
    }
}
