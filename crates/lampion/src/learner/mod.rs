//! Learns from the pilot's lessons which lights each cell really sees. Shards of the cells learn side by side.

mod shard;

use lampion_kernel::builtin::Buffer;
use lampion_kernel::light::learned::{CELL_SLOTS, Cell, Correction, Lesson};
use lampion_kernel::light::tree::TREE_WIDTH;
use lampion_kernel::scene::Scene;
use rayon::prelude::*;

use self::shard::{Shard, UNCHANGED};

const SHARDS: usize = CELL_SLOTS as usize / shard::SLOTS;
/// The most corrections in all.
pub(crate) const MAX_CORRECTIONS: usize = SHARDS * shard::CORRECTIONS;

pub(crate) struct Learner {
    /// Empty until the first lesson.
    shards: Vec<Shard>,
    cells: Vec<Cell>,
    corrections: Vec<Correction>,
    links: Vec<u32>,
}

impl Learner {
    /// A learner that knows nothing.
    pub fn new() -> Self {
        let cells = bytemuck::zeroed_vec(CELL_SLOTS as usize);
        Self { shards: Vec::new(), cells, corrections: vec![UNCHANGED], links: vec![0; TREE_WIDTH] }
    }

    /// Lends its buffers to the kernel.
    pub fn lend<'a>(&'a self, scene: &mut Scene<'a>) {
        scene.cells = Buffer(&self.cells);
        scene.corrections = Buffer(&self.corrections);
        scene.correction_links = Buffer(&self.links);
    }

    /// Takes in one pass, in batches, which was sampled with what the learner knew before.
    pub fn learn(&mut self, batches: &[Vec<Lesson>]) {
        let sorted: Vec<_> = batches.par_iter().map(|batch| by_shard(batch)).collect();
        self.shards.resize_with(SHARDS, Shard::new);
        self.shards.par_iter_mut().enumerate().with_max_len(1).for_each(|(index, shard)| {
            shard.learn(&Vec::from_iter(sorted.iter().map(|lists| &lists[index][..])).concat());
        });
        self.join_shards();
    }

    /// Puts what the shards know into the kernel's buffers.
    fn join_shards(&mut self) {
        self.cells.clear();
        self.corrections.clear();
        self.links.clear();
        for shard in &self.shards {
            let first = self.corrections.len() as u32;
            let shift = |correction: u32| if correction == 0 { 0 } else { first + correction };
            self.cells.extend(shard.cells.iter().map(|&cell| Cell { correction: shift(cell.correction), ..cell }));
            self.corrections.extend(&shard.corrections);
            self.links.extend(shard.links.iter().map(|&link| shift(link)));
        }
    }
}

fn by_shard(lessons: &[Lesson]) -> [Vec<&Lesson>; SHARDS] {
    let mut lists = std::array::from_fn(|_| Vec::with_capacity(2 * lessons.len() / SHARDS));
    lessons.iter().for_each(|lesson| lists[lesson.cell as usize / shard::SLOTS % SHARDS].push(lesson));
    lists
}

#[cfg(test)]
mod tests {
    use std::f32::consts::PI;

    use lampion_kernel::random::{mix_bits, unit_float};

    use super::*;

    /// Lessons three levels deep in `cells` cells. The root's odd children are hidden, and the rest are as predicted.
    fn lessons(count: u32, cells: u32) -> Vec<Lesson> {
        let lesson = |index: u32| {
            let turns = mix_bits(index) & 0xfff;
            let estimate = if turns & 1 == 0 { 1.0 / (4.0 * PI) } else { 0.0 };
            let (cell, bsdf_share) = (mix_bits(1 + mix_bits(!index) % cells), 0.01 * unit_float(mix_bits(index + 7)));
            Lesson { cell, turns, estimate, bsdf_share, trail: [1.0, 1.0, 1.0, 0.0, 0.0, 0.0], ..Lesson::default() }
        };
        (0..count).map(lesson).collect()
    }

    fn taught(lessons: &[Lesson]) -> Learner {
        let mut learner = Learner::new();
        learner.learn(&[lessons.to_vec()]);
        learner
    }

    #[test]
    fn hidden_children_lose_importance_and_get_no_correction() {
        let learner = taught(&lessons(5000, 1));
        let root = learner.cells.iter().find(|cell| cell.key != 0).unwrap().correction as usize;
        for (child, factor) in learner.corrections[root].factors.into_iter().enumerate() {
            let link = learner.links[root * TREE_WIDTH + child];
            assert!(if child % 2 == 0 { (factor - 1.0).abs() < 0.01 && link != 0 } else { factor < 0.1 && link == 0 });
        }
    }

    #[test]
    fn the_order_of_the_lessons_changes_no_bit_even_when_memory_runs_out() {
        let mut lessons = lessons(1_000_000, 4 * shard::SLOTS as u32);
        lessons.iter_mut().for_each(|lesson| lesson.cell &= !(CELL_SLOTS - 2 * shard::SLOTS as u32));
        let forwards = taught(&lessons);
        lessons.reverse();
        let backwards = taught(&lessons);
        let bits = |learner: &Learner| {
            [bytemuck::cast_slice(&learner.cells), bytemuck::cast_slice(&learner.corrections), &learner.links[..]]
                .concat()
        };
        assert!(forwards.shards[..2].iter().all(|shard| shard.corrections.len() == shard::CORRECTIONS));
        assert!(bits(&forwards) == bits(&backwards));
    }
}
