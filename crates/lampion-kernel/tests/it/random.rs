//! The random number generators.

use lampion_kernel::math::BELOW_ONE;
use lampion_kernel::random::{CAMERA_DIMENSIONS, Random, philox, unit_float, unit_point};

use crate::statistics::ChiSquare;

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
