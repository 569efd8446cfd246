//! Descending the sixteen-wide light tree, with exact probabilities.

use crate::builtin::{max, min};
use crate::light::cluster::Receiver;
use crate::light::piece::Route;
use crate::math::small_integer;
use crate::random::mix_bits;
use crate::scene::{NONE, Scene};

/// The children of a node.
pub const TREE_WIDTH: usize = 16;
/// The most levels of the tree.
pub const TREE_DEPTH: u32 = 16;
/// The levels that can learn.
pub const LEARNED_DEPTH: usize = 6;
/// Marks a link to a piece. A link to a node is 16 times its index, plus the index of its last child.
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
    /// The inclusive sums of the weights.
    sums: [f32; TREE_WIDTH],
}

impl Shares {
    /// Sums in groups of four, which shortens the chain of additions and keeps the sums in order.
    #[inline(always)]
    fn new(w: [f32; TREE_WIDTH]) -> Self {
        let a = running_sums(0.0, [w[0], w[1], w[2], w[3]]);
        let b = running_sums(a[3], [w[4], w[5], w[6], w[7]]);
        let c = running_sums(b[3], [w[8], w[9], w[10], w[11]]);
        let d = running_sums(c[3], [w[12], w[13], w[14], w[15]]);
        Self { sums: [a[0], a[1], a[2], a[3], b[0], b[1], b[2], b[3], c[0], c[1], c[2], c[3], d[0], d[1], d[2], d[3]] }
    }

    #[inline]
    fn total(&self) -> f32 {
        self.sums[TREE_WIDTH - 1]
    }

    /// How the node that `link` leads to turns sums into parts.
    #[inline]
    fn ruler(&self, link: u32) -> Ruler {
        Ruler { scale: (PARTS - TREE_WIDTH as f32) / self.total(), last_child: (link & 15) as i32 as f32 }
    }

    /// The child that owns this part, by bisection.
    #[inline(always)]
    fn owner(&self, link: u32, part: f32) -> Share {
        let ruler = self.ruler(link);
        let s = self.sums;
        let mut share = Share { child: 0.0, start: 0.0, end: PARTS };
        let upper = share.bisect(ruler, 8.0, s[7], part);
        let s = if upper {
            [s[8], s[9], s[10], s[11], s[12], s[13], s[14]]
        } else {
            [s[0], s[1], s[2], s[3], s[4], s[5], s[6]]
        };
        let upper = share.bisect(ruler, 4.0, s[3], part);
        let s = if upper { [s[4], s[5], s[6]] } else { [s[0], s[1], s[2]] };
        let upper = share.bisect(ruler, 2.0, s[1], part);
        share.bisect(ruler, 1.0, if upper { s[2] } else { s[0] }, part);
        share
    }

    #[inline]
    fn probability(&self, link: u32, child: u32) -> f32 {
        let ruler = self.ruler(link);
        let start = if child == 0 { 0.0 } else { ruler.end(child as f32 - 1.0, self.sums[(child - 1) as usize]) };
        (ruler.end(child as f32, self.sums[child as usize]) - start) * (1.0 / PARTS)
    }
}

#[inline(always)]
fn running_sums(base: f32, w: [f32; 4]) -> [f32; 4] {
    [base + w[0], base + (w[0] + w[1]), base + (w[0] + w[1] + w[2]), base + (w[0] + w[1] + w[2] + w[3])]
}

/// Turns a node's sums into parts.
#[derive(Clone, Copy, Debug)]
struct Ruler {
    scale: f32,
    last_child: f32,
}

impl Ruler {
    /// Where the parts of `child`, whose inclusive sum is `sum`, end.
    #[inline(always)]
    fn end(self, child: f32, sum: f32) -> f32 {
        if child < self.last_child { (sum * self.scale).floor() + (child + 1.0) } else { PARTS }
    }
}

/// The parts that one child owns.
#[derive(Clone, Copy, Debug)]
struct Share {
    child: f32,
    start: f32,
    end: f32,
}

impl Share {
    /// Keeps the half of `2 × half` children that owns `part`, given the sum between the halves. True for the upper.
    #[inline(always)]
    fn bisect(&mut self, ruler: Ruler, half: f32, sum: f32, part: f32) -> bool {
        let middle = ruler.end(self.child + (half - 1.0), sum);
        let upper = middle <= part;
        *self = if upper {
            Self { child: self.child + half, start: middle, ..*self }
        } else {
            Self { end: middle, ..*self }
        };
        upper
    }

    /// Stretches a ticket within this share back over all 32 bits. With `fresh` low bits appended before the long
    /// division, the result is exactly uniform.
    #[inline]
    fn stretch(self, ticket: u32, fresh: u32) -> u32 {
        let width = small_integer(self.end - self.start);
        let within = ticket.wrapping_sub(small_integer(self.start) << 16_u32);
        let high = short_quotient(within, width);
        high << 16_u32
            | short_quotient(within.wrapping_sub(high.wrapping_mul(width)) << 16_u32 | fresh >> 16_u32, width)
    }
}

/// `dividend / divisor` where that is below 2¹⁶, by way of floats because SIMD has no integer division.
#[inline]
fn short_quotient(dividend: u32, divisor: u32) -> u32 {
    let estimate = small_integer(dividend as f32 * (1.0 / divisor as i32 as f32));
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
        let unknown = Shares { sums: [0.0; TREE_WIDTH] };
        Self { receiver, root_correction, nodes: [NONE; REMEMBERED], shares: [unknown; REMEMBERED] }
    }

    /// Follows a uniform `ticket` to a piece, keeping its stratification. `entropy` supplies its lower bits.
    #[inline]
    pub fn pick(&mut self, scene: &Scene, ticket: u32, entropy: u32) -> Pick {
        let mut pick = Pick { piece: 0, probability: 1.0, ticket, turns: 0, trail: [0.0; LEARNED_DEPTH] };
        let mut link = scene.job.light_root;
        let mut correction = self.root_correction;
        for level in 0..TREE_DEPTH {
            let entry = (level as usize).min(REMEMBERED - 1);
            if self.nodes[entry] != link {
                self.nodes[entry] = link;
                self.shares[entry] = Shares::new(weigh_children(scene, &self.receiver, link >> 4_u32, correction));
            }
            let share = self.shares[entry].owner(link, (pick.ticket >> 16_u32) as i32 as f32);
            let child = small_integer(share.child);
            if scene.wave.pilot_pixels != 0 && (level as usize) < LEARNED_DEPTH {
                pick.trail[level as usize] = pick.probability / self.shares[entry].total();
                pick.turns |= child << (4 * level);
            }
            pick.probability *= (share.end - share.start) * (1.0 / PARTS);
            pick.ticket = share.stretch(pick.ticket, mix_bits(entropy.wrapping_add(level)));
            link = scene.cluster_links.at(link & !15 | child);
            if link >= PIECE_LINK {
                break;
            }
            correction = child_correction(scene, correction, child);
        }
        pick.piece = link & !PIECE_LINK;
        pick
    }

    /// The probability of the root's first child, once a ticket has been followed.
    #[inline]
    pub fn first_child_probability(&self, scene: &Scene) -> f32 {
        self.shares[0].ruler(scene.job.light_root).end(0.0, self.shares[0].sums[0]) * (1.0 / PARTS)
    }
}

/// The probability with which [`TreeView::pick`] takes `route`.
pub fn route_probability(scene: &Scene, receiver: &Receiver, root_correction: u32, route: Route) -> f32 {
    let mut probability = 1.0_f32;
    let mut link = scene.job.light_root;
    let mut correction = root_correction;
    for level in 0..TREE_DEPTH {
        let child = route.turn(level);
        probability *= Shares::new(weigh_children(scene, receiver, link >> 4_u32, correction)).probability(link, child);
        link = scene.cluster_links.at(link & !15 | child);
        if link >= PIECE_LINK {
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
