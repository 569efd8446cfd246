//! Descending the sixteen-wide light tree, with exact probabilities.

use crate::builtin::{max, min};
use crate::light::cluster::Receiver;
use crate::light::piece::Route;
use crate::math::TINY;
use crate::random::mix_bits;
use crate::scene::{NONE, Scene};

/// The children of a node.
pub const TREE_WIDTH: usize = 16;
/// The most levels of the tree.
pub const TREE_DEPTH: u32 = 16;
/// The levels that can learn.
pub const LEARNED_DEPTH: usize = 6;
/// Marks a link to a piece.
pub const PIECE_LINK: u32 = 1 << 31;
/// Every probability at a node is a whole number of parts of this, and at least one, so no light is ever missed.
const PARTS: f32 = 65_536.0;
/// The levels at which a vertex remembers its last node for its next ticket. Deeper levels share the last entry.
const REMEMBERED: usize = 4;

/// The importances of a node's children, times the learned correction with this index. Empty slots get zero, and
/// others more.
pub fn weigh_children(scene: &Scene, receiver: &Receiver, node: u32, correction: u32) -> [f32; TREE_WIDTH] {
    let factors = scene.corrections.at(correction).factors;
    let mut weights = [0.0_f32; TREE_WIDTH];
    for child in 0..TREE_WIDTH {
        let cluster = scene.clusters.at(node * TREE_WIDTH as u32 + child as u32);
        if cluster.flux == 0.0 {
            break;
        }
        weights[child] = bounded_weight(receiver.importance(cluster, receiver.specular > 0.0) * factors[child]);
    }
    weights
}

/// `weight` within the range where sums and reciprocals are safe. NaN becomes the least.
#[inline]
pub fn bounded_weight(weight: f32) -> f32 {
    min(max(weight, 1.0e-30), 1.0e30)
}

/// The probabilities of a node's children.
#[derive(Clone, Copy, Debug)]
struct Shares {
    /// Inclusive sums, in parts. They end at [`PARTS`].
    ends: [f32; TREE_WIDTH],
    /// The sum of the weights.
    total: f32,
}

impl Shares {
    #[inline]
    fn new(weights: [f32; TREE_WIDTH]) -> Self {
        let mut sums = weights;
        let mut counts = [1.0_f32; TREE_WIDTH];
        for child in 1..TREE_WIDTH {
            sums[child] = sums[child - 1] + weights[child];
            counts[child] = if weights[child] > 0.0 { (child + 1) as f32 } else { counts[child - 1] };
        }
        let total = sums[TREE_WIDTH - 1];
        let scale = (PARTS - counts[TREE_WIDTH - 1]) / max(total, TINY);
        for child in 0..TREE_WIDTH {
            sums[child] = sums[child].mul_add(scale, 0.5).floor() + counts[child];
        }
        Self { ends: sums, total }
    }

    /// The child that owns this part.
    #[inline]
    fn owner(&self, part: f32) -> Share {
        let mut share = Share { child: 0, start: 0.0, end: self.ends[0] };
        for child in 1..TREE_WIDTH {
            if self.ends[child - 1] <= part {
                share = Share { child: child as u32, start: self.ends[child - 1], end: self.ends[child] };
            }
        }
        share
    }

    #[inline]
    fn probability(&self, child: u32) -> f32 {
        let start = if child == 0 { 0.0 } else { self.ends[(child - 1) as usize] };
        (self.ends[child as usize] - start) * (1.0 / PARTS)
    }
}

/// The parts that one child owns.
#[derive(Clone, Copy, Debug)]
struct Share {
    child: u32,
    start: f32,
    end: f32,
}

impl Share {
    /// Stretches a ticket within this share back over all 32 bits. With `fresh` low bits appended before the long
    /// division, the result is exactly uniform.
    #[inline]
    fn stretch(self, ticket: u32, fresh: u32) -> u32 {
        let width = (self.end - self.start) as i32 as u32;
        let within = ticket.wrapping_sub((self.start as i32 as u32) << 16_u32);
        let high = short_quotient(within, width);
        high << 16_u32
            | short_quotient(within.wrapping_sub(high.wrapping_mul(width)) << 16_u32 | fresh >> 16_u32, width)
    }
}

/// `dividend / divisor` where that is below 2¹⁶, by way of floats because SIMD has no integer division.
#[inline]
fn short_quotient(dividend: u32, divisor: u32) -> u32 {
    let estimate = (dividend as f32).mul_add(1.0 / divisor as i32 as f32, 0.5) as i32 as u32;
    let remainder = dividend.wrapping_sub(estimate.wrapping_mul(divisor));
    estimate.wrapping_sub(remainder >> 31_u32)
}

/// Where a ticket ended.
#[derive(Clone, Copy, Debug)]
pub struct Pick {
    /// The index of the piece.
    pub piece: u32,
    /// The probability of ending there.
    pub probability: f32,
    /// What is left of the ticket, uniform again.
    pub ticket: u32,
    /// The children taken at the first eight levels, as in [`Route`].
    pub turns: u32,
    /// For the pilot: at each level, the probability of reaching the node over the sum of its weights.
    pub trail: [f32; LEARNED_DEPTH],
}

/// The light tree as one receiver sees it.
#[derive(Clone, Copy, Debug)]
pub struct TreeView {
    receiver: Receiver,
    root_correction: u32,
    nodes: [u32; REMEMBERED],
    shares: [Shares; REMEMBERED],
}

impl TreeView {
    /// The view from `receiver`, under the learned correction of its cell.
    #[inline]
    pub fn new(receiver: Receiver, root_correction: u32) -> Self {
        let unknown = Shares { ends: [0.0; TREE_WIDTH], total: 0.0 };
        Self { receiver, root_correction, nodes: [NONE; REMEMBERED], shares: [unknown; REMEMBERED] }
    }

    /// Follows a uniform `ticket` to a piece, keeping its stratification. `entropy` supplies its lower bits.
    #[inline]
    pub fn pick(&mut self, scene: &Scene, ticket: u32, entropy: u32) -> Pick {
        let mut pick = Pick { piece: 0, probability: 1.0, ticket, turns: 0, trail: [0.0; LEARNED_DEPTH] };
        let mut node = 0_u32;
        let mut correction = self.root_correction;
        for level in 0..TREE_DEPTH {
            let entry = (level as usize).min(REMEMBERED - 1);
            if self.nodes[entry] != node {
                self.nodes[entry] = node;
                self.shares[entry] = Shares::new(weigh_children(scene, &self.receiver, node, correction));
            }
            let share = self.shares[entry].owner((pick.ticket >> 16_u32) as i32 as f32);
            if scene.wave.pilot_pixels != 0 && (level as usize) < LEARNED_DEPTH {
                pick.trail[level as usize] = pick.probability / self.shares[entry].total;
                pick.turns |= share.child << (4 * level);
            }
            pick.probability *= (share.end - share.start) * (1.0 / PARTS);
            pick.ticket = share.stretch(pick.ticket, mix_bits(entropy.wrapping_add(level)));
            node = scene.cluster_links.at(node * TREE_WIDTH as u32 + share.child);
            if node >= PIECE_LINK {
                break;
            }
            correction = child_correction(scene, correction, share.child);
        }
        pick.piece = node & !PIECE_LINK;
        pick
    }

    /// The probability of the root's first child, once a ticket has been followed.
    #[inline]
    pub fn first_child_probability(&self) -> f32 {
        self.shares[0].ends[0] * (1.0 / PARTS)
    }
}

/// The probability with which [`TreeView::pick`] takes `route`.
pub fn route_probability(scene: &Scene, receiver: &Receiver, root_correction: u32, route: Route) -> f32 {
    let mut probability = 1.0_f32;
    let mut node = 0_u32;
    let mut correction = root_correction;
    for level in 0..TREE_DEPTH {
        let child = route.turn(level);
        probability *= Shares::new(weigh_children(scene, receiver, node, correction)).probability(child);
        node = scene.cluster_links.at(node * TREE_WIDTH as u32 + child);
        if node >= PIECE_LINK {
            break;
        }
        correction = child_correction(scene, correction, child);
    }
    probability
}

#[inline]
fn child_correction(scene: &Scene, correction: u32, child: u32) -> u32 {
    scene.correction_links.at(correction * TREE_WIDTH as u32 + child)
}
