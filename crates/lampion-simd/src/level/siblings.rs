//! Weighs a light-tree node with its children in the lanes, since paths seldom share a node.
//!
//! A pixel's camera rays are the exception: they mostly have the same receiver, so their weights are remembered.

use std::cell::Cell;
use std::hint::select_unpredictable;

use bytemuck::Zeroable;
use lampion_kernel::light::cluster::{self as scalar, CLUSTER_ROWS};
use lampion_kernel::light::tree::TREE_WIDTH;
use lampion_kernel::scene::Scene;

use super::kernel::{Cluster, Receiver, bounded_weight};
use super::lanes::{F32, LANES, Lanes, Mask, Select, U32, Words};
use super::queue::{lane_words, set_lanes};

/// The entries of the memo's hash table.
const SLOTS: usize = 1024;
/// The rows of weights that it keeps.
const KEPT_ROWS: u32 = 512;

#[derive(Clone, Copy, Zeroable)]
#[repr(C, align(64))]
struct Rows<const N: usize>([[f32; TREE_WIDTH]; N]);

#[derive(Clone, Copy, Zeroable)]
struct Entry {
    /// The receiver's number, the node and the correction.
    key: [u32; 3],
    /// The count of rows that were written before its own.
    row: u32,
}

/// Weights that the current wave has worked out for camera rays.
#[derive(Clone, Copy, Zeroable)]
struct Memo {
    /// The last vector of receivers.
    receivers: Receiver,
    /// Numbers them, from 1. Equal neighbours have the same number.
    owners: [u32; LANES],
    entries: [Entry; SLOTS],
    /// A ring.
    weights: Rows<{ KEPT_ROWS as usize }>,
    rows_written: u32,
}

thread_local! {
    static MEMO: Cell<Option<Box<Memo>>> = const { Cell::new(None) };
}

/// Forgets this thread's weights. The next wave may have other lights.
pub fn forget_weights() {
    if let Some(mut memo) = MEMO.take() {
        (memo.owners, memo.entries, memo.rows_written) = Zeroable::zeroed();
        MEMO.set(Some(memo));
    }
}

vectorized! {
    /// Stands in for [`lampion_kernel::light::tree::weigh_children`], and gives the same bits.
    #[inline(never)]
    pub fn weigh_children(
        scene: &Scene,
        receivers: &Receiver,
        links: U32,
        corrections: U32,
        active: Mask,
    ) -> [F32; TREE_WIDTH] {
        let (nodes, corrections) = ((links >> 4).to_array(), corrections.to_array());
        if scene.wave.bounce == 0 && scene.wave.sample_bits > 0 {
            let mut memo = MEMO.take().unwrap_or_else(bytemuck::zeroed_box);
            let rows = memo.rows(scene, receivers, &nodes, &corrections, active);
            let weights = transpose(&memo.weights.0, rows);
            MEMO.set(Some(memo));
            return weights;
        }
        let mut weights = Rows::<LANES>::zeroed();
        for lane in set_lanes(active) {
            weigh_node(scene, lane_words(receivers, lane), nodes[lane], corrections[lane], &mut weights.0[lane]);
        }
        transpose(&weights.0, U32::lane_indices())
    }

    impl Memo {
        /// The row of weights for each active lane. It finds the missing ones first, so that their loads overlap.
        #[inline]
        fn rows(
            &mut self,
            scene: &Scene,
            receivers: &Receiver,
            nodes: &[u32; LANES],
            corrections: &[u32; LANES],
            active: Mask,
        ) -> U32 {
            if self.owners[0] == 0 || differing(receivers, &self.receivers).any() {
                self.number(receivers);
            }
            let (mut rows, mut missing, mut written) = ([0; LANES], 0, self.rows_written);
            for lane in set_lanes(active) {
                let key = [self.owners[lane], nodes[lane], corrections[lane]];
                let entry = &mut self.entries[key[0].wrapping_mul(197).wrapping_add(key[1]) as usize % SLOTS];
                let same = (entry.key[0] ^ key[0]) | (entry.key[1] ^ key[1]) | (entry.key[2] ^ key[2]) == 0;
                let known = same & (written - entry.row < KEPT_ROWS - LANES as u32);
                *entry = Entry { key, row: select_unpredictable(known, entry.row, written) };
                rows[lane] = entry.row % KEPT_ROWS;
                written += u32::from(!known);
                missing |= u32::from(!known) << lane;
            }
            self.rows_written = written;
            for lane in set_lanes(Mask::from_bits(missing)) {
                let weights = &mut self.weights.0[(rows[lane] % KEPT_ROWS) as usize];
                weigh_node(scene, lane_words(receivers, lane), nodes[lane], corrections[lane], weights);
            }
            U32::from_array(rows)
        }

        /// Moves on to the next vector of receivers.
        #[inline(never)]
        fn number(&mut self, receivers: &Receiver) {
            let before = U32::lane_indices() - U32::splat(1);
            let neighbours = Receiver::select(Mask::first(1), self.receivers.permute(before), receivers.permute(before));
            let mut owner = self.owners[LANES - 1];
            let fresh = differing(receivers, &neighbours).to_bits() | u32::from(owner == 0);
            for (lane, number) in self.owners.iter_mut().enumerate() {
                owner += fresh >> lane & 1;
                *number = owner;
            }
            self.receivers = *receivers;
        }
    }
}

#[inline(always)]
fn transpose(weights: &[[f32; TREE_WIDTH]], rows: U32) -> [F32; TREE_WIDTH] {
    Words::gather_words(bytemuck::cast_slice(weights), rows * U32::splat(TREE_WIDTH as u32), Mask::splat(true))
}

#[inline(always)]
fn differing(first: &Receiver, second: &Receiver) -> Mask {
    let mut bits = U32::zero();
    for (&first, &second) in first.words().iter().zip(second.words()) {
        bits |= first ^ second;
    }
    bits.ne(U32::zero())
}

#[inline(always)]
fn weigh_node(scene: &Scene, receiver: scalar::Receiver, node: u32, correction: u32, weights: &mut [f32; TREE_WIDTH]) {
    let node = &scene.cluster_rows.0.as_chunks::<CLUSTER_ROWS>().0[node as usize];
    let factors = &scene.corrections.0[correction as usize].factors;
    for first in (0..TREE_WIDTH).step_by(LANES) {
        let mut cluster = Cluster::zero();
        for (word, row) in cluster.words_mut().iter_mut().zip(node) {
            *word = U32::load(&row[first..]);
        }
        let importance = if receiver.specular > 0.0 {
            Receiver::splat(receiver).importance(cluster, Mask::splat(true), Mask::splat(true))
        } else {
            Receiver::splat(receiver).importance(cluster, Mask::splat(false), Mask::splat(true))
        };
        let weight = bounded_weight(importance * F32::load(&factors[first..]));
        F32::select(cluster.flux.eq(F32::zero()), F32::zero(), weight).store(&mut weights[first..]);
    }
}
