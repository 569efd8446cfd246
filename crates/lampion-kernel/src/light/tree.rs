//! Descending the sixteen-wide light tree, with exact probabilities.

use crate::builtin::{max, min};
use crate::light::cluster::Receiver;
use crate::light::piece::Route;
use crate::math::{small_integer, square};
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
/// Each of the root's faint children counts as at least this share of all the light, where the others are hidden.
const FAINT_SHARE: f32 = 1.0 / 8.0;
/// The same where they are seen, or nothing has been learned.
const LEAST_FAINT_SHARE: f32 = 1.0 / 64.0;
/// The base-2 logarithm of [`MAX_TICKETS`].
pub const TICKET_BITS: u32 = 3;
/// The most tickets that descend together.
pub const MAX_TICKETS: usize = 1 << TICKET_BITS;

/// The importances of the children of the node at `link`, times the learned correction with this index. Empty slots
/// get zero, and others more.
pub fn weigh_children(scene: &Scene, receiver: &Receiver, link: u32, correction: u32) -> [f32; TREE_WIDTH] {
    // The factors leave at the front as the weights enter at the back, because a GPU keeps an array in registers only
    // if its indices are constant. Four are weighed at a time, so that their loads overlap.
    let mut w = scene.corrections.at(correction).factors;
    for group in 0..4_u32 {
        let first = link & !15 | group << 2_u32;
        let mut next = [0.0_f32; 4];
        if first <= link {
            next = [
                weigh_child(scene, receiver, first, w[0]),
                weigh_child(scene, receiver, first + 1, w[1]),
                weigh_child(scene, receiver, first + 2, w[2]),
                weigh_child(scene, receiver, first + 3, w[3]),
            ];
        }
        w = [
            w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12], w[13], w[14], w[15], next[0], next[1], next[2],
            next[3],
        ];
    }
    w
}

#[inline]
fn weigh_child(scene: &Scene, receiver: &Receiver, index: u32, factor: f32) -> f32 {
    let cluster = scene.clusters.at(index);
    let weight = bounded_weight(receiver.importance(cluster, receiver.specular > 0.0) * factor);
    if cluster.flux == 0.0 { 0.0 } else { weight }
}

/// The root's `weights`, with its faint children raised to [`FAINT_SHARE`] before their correction. Where the bright
/// lights are hidden, no learned factor could make up for a ratio of thousands.
#[cold]
fn raise_faint_lights(scene: &Scene, weights: [f32; TREE_WIDTH], correction: u32) -> [f32; TREE_WIDTH] {
    let factors = scene.corrections.at(correction).factors;
    let mut importance = 0.0_f32;
    let mut seen = 0.0_f32;
    for child in 0..TREE_WIDTH {
        importance += weights[child] / factors[child];
        seen += weights[child];
    }
    let share = max(FAINT_SHARE * square(max(1.0 - seen / importance, 0.0)), LEAST_FAINT_SHARE);
    let mut raised = weights;
    for child in 0..TREE_WIDTH {
        if scene.job.faint_children >> child as u32 & 1 != 0 {
            raised[child] = max(weights[child], share * importance * factors[child]);
        }
    }
    raised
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
    /// Those of the node at `link`, which is at `level`.
    #[inline(always)]
    fn at_node(scene: &Scene, receiver: &Receiver, link: u32, correction: u32, level: u32) -> Self {
        let mut weights = weigh_children(scene, receiver, link, correction);
        if scene.features.faint_lights != 0 && level == 0 {
            weights = raise_faint_lights(scene, weights, correction);
        }
        Self::new(weights)
    }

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

    /// Turns the sums of the node at `link` into parts. A child's parts end at the whole part of its scaled sum, plus
    /// one for each child up to itself; for the last child that is exactly [`PARTS`].
    #[inline]
    fn scale(&self, link: u32) -> f32 {
        (PARTS - 0.5 - (link & 15) as i32 as f32) / self.total()
    }

    /// The child that owns this part, by bisection.
    #[inline(always)]
    fn owner(&self, link: u32, part: f32) -> Share {
        let scale = self.scale(link);
        let s = self.sums;
        let search = Bisection { rest: part, below: 0.0, above: s[15] * scale, upper: false }.halve(8.0, s[7] * scale);
        let s = if search.upper {
            [s[8], s[9], s[10], s[11], s[12], s[13], s[14]]
        } else {
            [s[0], s[1], s[2], s[3], s[4], s[5], s[6]]
        };
        let search = search.halve(4.0, s[3] * scale);
        let s = if search.upper { [s[4], s[5], s[6]] } else { [s[0], s[1], s[2]] };
        let search = search.halve(2.0, s[1] * scale);
        let search = search.halve(1.0, (if search.upper { s[2] } else { s[0] }) * scale);
        Share::new(part - search.rest, search.below, search.above)
    }

    /// The parts of one child.
    #[inline]
    fn of_child(&self, link: u32, child: u32) -> Share {
        let scale = self.scale(link);
        let below = if child == 0 { 0.0 } else { self.sums[(child - 1) as usize] };
        Share::new(child as f32, below * scale, self.sums[child as usize] * scale)
    }
}

#[inline(always)]
fn running_sums(base: f32, w: [f32; 4]) -> [f32; 4] {
    [base + w[0], base + (w[0] + w[1]), base + (w[0] + w[1] + w[2]), base + (w[0] + w[1] + w[2] + w[3])]
}

/// The search for a part's owner, among a run of children.
#[derive(Clone, Copy, Debug)]
struct Bisection {
    /// The part, less one for each child before the run.
    rest: f32,
    /// The scaled sums before the run and at its end.
    below: f32,
    above: f32,
    /// Whether the run was the upper half of the last one.
    upper: bool,
}

impl Bisection {
    /// Keeps `half` of the children, given the scaled sum between the halves.
    #[inline(always)]
    fn halve(self, half: f32, middle: f32) -> Self {
        let upper = middle < self.rest - (half - 1.0);
        Self {
            rest: if upper { self.rest - half } else { self.rest },
            below: if upper { middle } else { self.below },
            above: if upper { self.above } else { middle },
            upper,
        }
    }
}

/// The parts that one child owns.
#[derive(Clone, Copy, Debug)]
struct Share {
    child: f32,
    start: f32,
    width: f32,
}

impl Share {
    /// That of `child`, which lies between these scaled sums.
    #[inline(always)]
    fn new(child: f32, below: f32, above: f32) -> Self {
        Self { child, start: below.floor() + child, width: above.floor() - below.floor() + 1.0 }
    }

    #[inline]
    fn probability(self) -> f32 {
        self.width * (1.0 / PARTS)
    }

    /// Stretches a ticket within this share back over all 32 bits. With `fresh` low bits appended before the long
    /// division, the result is exactly uniform.
    #[inline]
    fn stretch(self, ticket: u32, fresh: u32) -> u32 {
        let width = small_integer(self.width);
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

/// A ticket on its way down the tree.
#[derive(Clone, Copy, Debug)]
pub struct Ticket {
    /// Uniform over 32 bits, at every level.
    pub value: u32,
    /// Supplies the low bits that each level uses up.
    pub entropy: u32,
    /// Where it is: in the end, a piece.
    pub link: u32,
    /// The learned correction there.
    pub correction: u32,
    /// The probability of getting there.
    pub probability: f32,
}

/// What a descent has seen on its way.
#[derive(Clone, Copy, Debug)]
pub struct Descent {
    /// The probability of the root's first child.
    pub first_child_probability: f32,
    /// For a pilot's lone ticket, the children that it took, as in [`Route`].
    pub turns: u32,
    /// For a pilot's lone ticket, at each level the probability of its node over the sum of that node's weights.
    pub trail: [f32; LEARNED_DEPTH],
}

/// Takes the first `count` tickets from the root to their pieces, keeping their stratification.
///
/// They go down level by level, so that their long chains of arithmetic overlap, and a ticket that is in the same node
/// as the one before it reuses that node's weights.
#[inline(always)]
pub fn descend(scene: &Scene, receiver: &Receiver, tickets: &mut [Ticket; MAX_TICKETS], count: u32) -> Descent {
    let mut descent = Descent { first_child_probability: 0.0, turns: 0, trail: [0.0; LEARNED_DEPTH] };
    let mut weighed = NONE;
    let mut shares = Shares { sums: [0.0; TREE_WIDTH] };
    for level in 0..TREE_DEPTH {
        let mut arrived = true;
        for index in 0..count {
            let ticket = tickets[index as usize];
            if ticket.link >= PIECE_LINK {
                continue;
            }
            if ticket.link != weighed {
                weighed = ticket.link;
                shares = Shares::at_node(scene, receiver, ticket.link, ticket.correction, level);
            }
            let share = shares.owner(ticket.link, (ticket.value >> 16_u32) as i32 as f32);
            let child = small_integer(share.child);
            if scene.wave.pilot_pixels != 0 && (level as usize) < LEARNED_DEPTH {
                descent.trail[level as usize] = ticket.probability / shares.total();
                if scene.features.faint_lights != 0 && level == 0 {
                    // The learner compares a sample with its light's own importance, not with the raised one.
                    let weights = weigh_children(scene, receiver, ticket.link, ticket.correction);
                    descent.trail[0] = share.probability() / weights[child as usize];
                }
                descent.turns |= child << (4 * level);
            }
            let link = scene.cluster_links.at(ticket.link & !15 | child);
            let mut correction = 0_u32;
            if ticket.correction != 0 {
                correction = child_correction(scene, ticket.correction, child);
            }
            let entropy = ticket.entropy.wrapping_mul(0x2c92_77b5).wrapping_add(0xac56_4b05);
            let probability = ticket.probability * share.probability();
            tickets[index as usize] =
                Ticket { value: share.stretch(ticket.value, entropy), entropy, link, correction, probability };
            arrived &= link >= PIECE_LINK;
        }
        if level == 0 {
            descent.first_child_probability =
                Share::new(0.0, 0.0, shares.sums[0] * shares.scale(weighed)).probability();
        }
        if arrived {
            break;
        }
    }
    descent
}

/// The probability with which a ticket takes `route`.
pub fn route_probability(scene: &Scene, receiver: &Receiver, root_correction: u32, route: Route) -> f32 {
    let mut probability = 1.0_f32;
    let mut link = scene.job.light_root;
    let mut correction = root_correction;
    for level in 0..TREE_DEPTH {
        let child = route.turn(level);
        probability *= Shares::at_node(scene, receiver, link, correction, level).of_child(link, child).probability();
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
