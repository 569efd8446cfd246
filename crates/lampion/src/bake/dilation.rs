//! Spreading known values into the cells beside them.

use glam::{IVec3, UVec3, Vec3};
use rayon::prelude::*;

/// `steps` times, gives each unknown cell of a box of this `size` the mean of its known neighbours. x runs fastest.
pub(super) fn dilate(values: &mut [Vec3], mut known: Vec<bool>, size: UVec3, steps: u32) {
    let size = size.as_ivec3();
    let filled = |index: usize, values: &[Vec3], known: &[bool]| {
        let cell = IVec3::new(index as i32 % size.x, index as i32 / size.x % size.y, index as i32 / (size.x * size.y));
        let (low, high) = ((cell - 1).max(IVec3::ZERO), (cell + 1).min(size - 1));
        let rows = (low.z..=high.z).flat_map(|z| (low.y..=high.y).map(move |y| (z * size.y + y) * size.x));
        let around = rows.flat_map(|row| (row + low.x) as usize..=(row + high.x) as usize).filter(|&at| known[at]);
        let (sum, count) = around.fold((Vec3::ZERO, 0.0), |(sum, count), at| (sum + values[at], count + 1.0));
        (count > 0.0).then(|| (index, sum / count))
    };
    for _ in 0..steps {
        let unknown = (0..values.len()).into_par_iter().filter(|&index| !known[index]);
        let rim: Vec<_> = unknown.filter_map(|index| filled(index, values, &known)).collect();
        if rim.is_empty() {
            break;
        }
        for (index, value) in rim {
            (values[index], known[index]) = (value, true);
        }
    }
}
