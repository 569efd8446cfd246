//! The picture's sums over a few long runs of samples, whose spread tells the error of stratified samples.
//!
//! An aligned power of two of Sobol points is stratified by itself, so the spread between such blocks shows what
//! stratification has gained, which the spread between samples hides. A sample's block follows from its absolute index
//! and the film's last one alone, so shards and resumed renders give the blocks of an uninterrupted one.

use std::ops::Range;

use glam::{DVec3, Vec3};

use crate::SampleRanges;

/// The most blocks. When the samples outgrow them, neighbours are joined.
pub(super) const BLOCKS: usize = 8;

/// The base-2 logarithm of a block's samples, where all samples lie before `end`.
pub(super) fn block_bits(end: u32) -> u32 {
    end.div_ceil(BLOCKS as u32).next_power_of_two().ilog2()
}

/// The absolute indices of a block's samples.
pub(super) fn block_range(index: usize, bits: u32) -> Range<u32> {
    (index as u32) << bits..(index as u32 + 1) << bits
}

/// The index and the number of samples of each block that has any.
pub(super) fn block_counts(samples: &SampleRanges, bits: u32) -> Vec<(usize, f64)> {
    let counts = (0..BLOCKS).map(|index| (index, f64::from(samples.count_within(block_range(index, bits)))));
    counts.filter(|&(_, count)| count > 0.0).collect()
}

#[derive(Clone, Debug, Default)]
pub(super) struct Blocks {
    pub bits: u32,
    /// Each pixel's sum, or nothing for a block without samples.
    pub sums: [Vec<Vec3>; BLOCKS],
}

impl Blocks {
    /// Makes room for samples before `end`.
    pub fn cover(&mut self, end: u32) {
        while self.bits < block_bits(end) {
            self.bits += 1;
            for (index, sums) in std::mem::take(&mut self.sums).into_iter().enumerate() {
                self.add(index / 2, sums);
            }
        }
    }

    pub fn add(&mut self, index: usize, sums: Vec<Vec3>) {
        if self.sums[index].is_empty() {
            self.sums[index] = sums;
        } else {
            self.sums[index].iter_mut().zip(sums).for_each(|(own, sum)| *own += sum);
        }
    }

    /// Gives the block of `sample` all of each pixel's total that the other blocks do not hold.
    pub fn settle(&mut self, sample: u32, totals: impl Iterator<Item = DVec3>) {
        let index = (sample >> self.bits) as usize;
        self.sums[index] = Vec::new();
        let others = |pixel: usize| self.sums.iter().filter_map(move |sums| sums.get(pixel)).map(|sum| sum.as_dvec3());
        let rest = totals.enumerate().map(|(pixel, total)| (total - others(pixel).sum::<DVec3>()).as_vec3());
        self.sums[index] = rest.collect();
    }

    /// The variance of a pixel's `mean` that the spread of its blocks implies, were they independent.
    pub fn variance(&self, pixel: usize, mean: DVec3, counts: &[(usize, f64)]) -> DVec3 {
        let (mut spread, mut samples) = (DVec3::ZERO, 0.0);
        for &(index, count) in counts {
            let deviation = self.sums[index][pixel].as_dvec3() / count - mean;
            spread += count * deviation * deviation;
            samples += count;
        }
        spread / ((counts.len() - 1) as f64 * samples)
    }
}
