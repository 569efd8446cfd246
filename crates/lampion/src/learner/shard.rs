//! What the cells in one run of the hash table have learned.
//!
//! A cell holds a sparse copy of the light tree with a factor for each child: the root mean square of what light
//! samples gave over what the tree predicted, which is the factor that minimises variance (Vévoda, Kondapaneni and
//! Křivánek 2018, "Bayesian Online Regression for Adaptive Direct Illumination Sampling"). Sums are integers, and
//! everything is created in a fixed order, so the order of the lessons does not matter.

use std::f32::consts::PI;

use lampion_kernel::light::learned::{CELL_PROBES, Cell, Correction, Lesson};
use lampion_kernel::light::tree::{LEARNED_DEPTH, TREE_WIDTH};
use lampion_kernel::math::clamp;

/// The slots of a shard.
pub(super) const SLOTS: usize = 1 << 9;
/// Its most corrections. Beyond them, the tree's own prediction stands.
pub(super) const CORRECTIONS: usize = 1 << 12;
/// One, in the fixed point of the sums.
const UNIT: f32 = 256.0;
/// A sample counts as at most this many times its prediction.
const MAX_RATIO: f32 = 16.0;
/// The tree's own prediction counts as this many samples.
const PRIOR_SAMPLES: f32 = 2.0;
/// Even a child that has never been seen keeps this much of its importance.
const LEAST_FACTOR: f32 = 0.02;
/// A child gets a correction of its own after this many samples, if any was lit.
const RIPE_COUNT: u32 = 10;
/// How much of the light that a path's next ray finds anyway is left to that ray (after Karlík et al. 2019, "MIS
/// Compensation").
const COMPENSATION: f32 = 0.9;
/// A path's last ray is traced this many times as often as the share of light that it carries.
const LAST_RAY_GAIN: f32 = 20.0;
/// It is never dropped altogether, which bounds the weight of any light that the tree underrates.
const LEAST_LAST_RAY_RATE: f32 = 0.03;

pub(super) const UNCHANGED: Correction = Correction { factors: [1.0; TREE_WIDTH] };

/// What the samples through one child of one node have shown.
#[derive(Clone, Copy, Default)]
struct Evidence {
    count: u32,
    /// The sum of the squared ratios of result to prediction.
    squares: u32,
}

/// How much of a cell's direct light is better left to BSDF samples.
#[derive(Clone, Copy, Default)]
struct BsdfShare {
    weight: u64,
    weighted_share: u64,
}

/// It numbers its corrections for itself.
pub(super) struct Shard {
    pub cells: Vec<Cell>,
    shares: Vec<BsdfShare>,
    pub corrections: Vec<Correction>,
    pub links: Vec<u32>,
    /// For each child of each correction.
    evidence: Vec<Evidence>,
}

impl Shard {
    /// A shard that knows nothing.
    pub fn new() -> Self {
        let mut shard = Self {
            cells: bytemuck::zeroed_vec(SLOTS),
            shares: vec![BsdfShare::default(); SLOTS],
            corrections: Vec::new(),
            links: Vec::new(),
            evidence: Vec::new(),
        };
        shard.add_correction();
        shard
    }

    /// Takes in one pass, which was sampled with what was known before.
    pub fn learn(&mut self, lessons: &[&Lesson]) {
        let mut unknown: Vec<u32> =
            lessons.iter().map(|lesson| lesson.cell).filter(|&key| self.find(key).is_none()).collect();
        unknown.dedup();
        unknown.sort_unstable();
        unknown.dedup();
        unknown.into_iter().for_each(|key| self.add_cell(key));

        // Each lesson follows its turns down its cell's corrections for as long as there are any.
        let mut open = Vec::with_capacity(lessons.len());
        for &lesson in lessons {
            if let Some(slot) = self.find(lesson.cell) {
                let correction = self.cells[slot].correction;
                let weight = (self.ratio(lesson, correction, 0) * UNIT) as u64;
                self.shares[slot].weight += weight;
                self.shares[slot].weighted_share += (weight as f32 * lesson.bsdf_share).round() as u64;
                open.push((lesson, correction));
            }
        }
        for level in 0..LEARNED_DEPTH {
            let child = |lesson: &Lesson, correction: u32| {
                correction as usize * TREE_WIDTH + (lesson.turns >> (4 * level) & 15) as usize
            };
            let mut ripe = Vec::new();
            for &(lesson, correction) in &open {
                let (index, ratio) = (
                    child(lesson, correction),
                    self.ratio(lesson, correction, level)
                        * (1.0 - COMPENSATION * lesson.continues as f32 * lesson.bsdf_share),
                );
                let evidence = &mut self.evidence[index];
                evidence.count += 1;
                evidence.squares = evidence.squares.saturating_add((ratio * ratio * UNIT).ceil() as u32);
                let goes_on = lesson.trail.get(level + 1).is_some_and(|&trail| trail > 0.0);
                if goes_on && self.links[index] == 0 && evidence.count >= RIPE_COUNT && evidence.squares > 0 {
                    self.links[index] = u32::MAX;
                    ripe.push(index);
                }
            }
            ripe.sort_unstable();
            ripe.into_iter().for_each(|index| self.links[index] = self.add_correction());
            open.retain_mut(|(lesson, correction)| {
                *correction = self.links[child(lesson, *correction)];
                *correction != 0
            });
        }
        self.conclude();
    }

    /// What a sample gave, over what the tree predicted for the child that it took at `level`.
    fn ratio(&self, lesson: &Lesson, correction: u32, level: usize) -> f32 {
        let factor = self.corrections[correction as usize].factors[(lesson.turns >> (4 * level) & 15) as usize];
        clamp(4.0 * PI * lesson.estimate * lesson.trail[level] * factor, 0.0, MAX_RATIO)
    }

    /// Turns the evidence into what the kernel reads.
    fn conclude(&mut self) {
        for (correction, evidence) in self.corrections.iter_mut().zip(self.evidence.as_chunks::<TREE_WIDTH>().0) {
            correction.factors = evidence.map(|child| {
                ((child.squares as f32 * (1.0 / UNIT) + PRIOR_SAMPLES) / (child.count as f32 + PRIOR_SAMPLES))
                    .sqrt()
                    .max(LEAST_FACTOR)
            });
        }
        for (cell, share) in self.cells.iter_mut().zip(&self.shares).filter(|(cell, _)| cell.key != 0) {
            let share = (share.weighted_share as f32 + 0.25 * UNIT) / (share.weight as f32 + UNIT);
            cell.last_ray_rate = (LAST_RAY_GAIN * share).clamp(LEAST_LAST_RAY_RATE, 1.0);
        }
    }

    fn slots(key: u32) -> impl Iterator<Item = usize> {
        (0..=CELL_PROBES).map(move |probe| (key ^ probe) as usize % SLOTS)
    }

    fn find(&self, key: u32) -> Option<usize> {
        Self::slots(key).find(|&slot| self.cells[slot].key == key)
    }

    /// Adds a cell, unless its slots are taken or the corrections have run out.
    fn add_cell(&mut self, key: u32) {
        if let Some(slot) = Self::slots(key).find(|&slot| self.cells[slot].key == 0)
            && let correction @ 1.. = self.add_correction()
        {
            self.cells[slot] = Cell { key, correction, last_ray_rate: 1.0, padding: 0 };
        }
    }

    /// The index of a new correction, or 0 if they have run out.
    fn add_correction(&mut self) -> u32 {
        if self.corrections.len() == CORRECTIONS {
            return 0;
        }
        self.corrections.push(UNCHANGED);
        self.links.extend([0; TREE_WIDTH]);
        self.evidence.extend([Evidence::default(); TREE_WIDTH]);
        self.corrections.len() as u32 - 1
    }
}
