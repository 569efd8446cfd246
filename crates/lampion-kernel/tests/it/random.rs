//! The random number generators.

use lampion_kernel::math::BELOW_ONE;
use lampion_kernel::random::{CAMERA_DIMENSIONS, Random, philox, unit_float, unit_point};

use crate::statistics::{ChiSquare, Rng};

const ADDRESS: Random = Random { seed: [1, 2], pixel: 3, sample: 4, stream: 0 };

/// The three vectors for Philox4x32-10 in Random123's `kat_vectors`.
#[test]
fn philox_gives_the_known_answers() {
    assert_eq!(philox([0; 4], [0; 2]), [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]);
    assert_eq!(philox([u32::MAX; 4], [u32::MAX; 2]), [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd]);
    assert_eq!(
        philox([0x243f_6a88, 0x85a3_08d3, 0x1319_8a2e, 0x0370_7344], [0xa409_3822, 0x299f_31d0]),
        [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1]
    );
}

#[test]
fn every_part_of_an_address_changes_the_block() {
    let mut blocks = vec![ADDRESS.block(0)];
    blocks.extend((0..64).map(|block| ADDRESS.block(CAMERA_DIMENSIONS + 4 * block)));
    let others = [
        Random { seed: [0, 2], ..ADDRESS },
        Random { seed: [1, 0], ..ADDRESS },
        Random { pixel: 4, ..ADDRESS },
        Random { sample: 3, ..ADDRESS },
        Random { stream: 1, ..ADDRESS },
    ];
    blocks.extend(others.map(|other| other.block(0)));
    let words: std::collections::BTreeSet<_> = blocks.iter().flatten().collect();
    assert_eq!(words.len(), 4 * blocks.len());
}

#[test]
fn consecutive_samples_are_uniform() {
    let mut random = ADDRESS;
    let next_point = |_: &mut _| {
        random.sample += 1;
        Some(unit_point(random.block(2)[0], random.block(6)[0]))
    };
    assert!(ChiSquare::square(next_point, |_| 1.0).passes());
}

#[test]
fn unit_floats_stay_below_one() {
    assert_eq!((unit_float(0), unit_float(u32::MAX)), (0.0, BELOW_ONE));
}

/// Whether `2^bits` points have one in each of the boxes of every dyadic shape of that area.
fn is_net(points: &[[u32; 2]], bits: u32) -> bool {
    (0..=bits).all(|x_bits| {
        let top = |word: u32, bits: u32| u64::from(word) << bits >> 32;
        let boxes: std::collections::HashSet<_> =
            points.iter().map(|&[x, y]| (top(x, x_bits), top(y, bits - x_bits))).collect();
        boxes.len() == 1 << bits
    })
}

#[test]
fn aligned_runs_of_sobol_samples_with_their_strata_are_nets() {
    let mut rng = Rng(4);
    for _ in 0..50 {
        let (sample_bits, stratum_bits, run) = (rng.bits() % 7, rng.bits() % 5, rng.bits() % 1000);
        let address = Random { seed: [rng.bits(), rng.bits()], pixel: rng.bits(), sample: 0, stream: 0 };
        let samples =
            (run << sample_bits..(run + 1) << sample_bits).map(|sample| Random { sample, ..address }.sobol(6));
        let points: Vec<_> = samples
            .flat_map(|sobol| (0..1 << stratum_bits).map(move |which| sobol.stratum(which, stratum_bits)))
            .collect();
        assert!(is_net(&points, sample_bits + stratum_bits));
    }
    assert!(!is_net(&(0..64).map(|_| [rng.bits(), rng.bits()]).collect::<Vec<_>>(), 6));
}

#[test]
fn sobol_pairs_are_uniform_and_independent_across_pixels() {
    let bins = |second_pair: u32| {
        move |rng: &mut Rng| {
            let address = Random { seed: [1, 0], pixel: rng.bits() >> 4, sample: 3, stream: 0 };
            let words = [address.sobol(2).point(), address.sobol(second_pair).point()];
            Some(words.as_flattened().iter().fold(0, |bin, word| bin << 2 | (word >> 30) as usize))
        }
    };
    assert!(ChiSquare::discrete(bins(3), &[1.0 / 256.0; 256]).passes());
    assert!(!ChiSquare::discrete(bins(2), &[1.0 / 256.0; 256]).passes());
}
