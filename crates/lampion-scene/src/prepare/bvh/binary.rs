//! A binary BVH by binned surface-area splits (Wald 2007, "On Fast Construction of SAH-based Bounding Volume
//! Hierarchies"), with the best way to collapse it into wide nodes (Ylitie, Karras and Laine 2017, §3.1).

use glam::{Vec3A, Vec4};
use rayon::prelude::*;

use super::Aabb;
use crate::memory;
use crate::prepare::partition;

const MAX_WIDTH: usize = 16;
const MAX_BINS: usize = 16;
/// From this depth on, splits are at the median, which bounds the tree's height.
const BALANCED_DEPTH: u32 = 36;
const PARALLEL_LEAVES: usize = 1 << 12;
/// The leaves that a thread surveys at a time.
const SURVEYED_LEAVES: usize = 1 << 16;

/// The box of a quad or an instance, with its link in a spare word.
#[derive(Clone, Copy)]
pub(super) struct Leaf {
    min: Vec4,
    max: Vec4,
}

impl Leaf {
    pub fn new(bounds: Aabb, link: u32) -> Self {
        let size = (bounds.max - bounds.min).max_element();
        Self { min: bounds.min.extend(f32::from_bits(link | EXPONENT_BIT)), max: bounds.max.extend(size) }
    }

    fn link(self) -> u32 {
        self.min.w.to_bits() & !EXPONENT_BIT
    }

    fn bounds(self) -> Aabb {
        Aabb { min: Vec3A::from_vec4(self.min), max: Vec3A::from_vec4(self.max) }
    }

    /// Twice the centre, then the size. Splitting by size keeps floors and walls out of the boxes of small things.
    fn key(self) -> Vec4 {
        self.min.with_w(0.0) + self.max
    }
}

/// Keeps the link in [`Leaf::min`] from being a subnormal number, on which arithmetic is slow.
const EXPONENT_BIT: u32 = 1 << 29;

/// A link to a node or a quad, with its box.
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub(super) struct Child {
    pub min: [f32; 3],
    pub max: [f32; 3],
    pub link: u32,
}

#[derive(Clone, Copy, bytemuck::Zeroable)]
pub(super) struct Node {
    pub children: [Child; 2],
    /// At `i`, the left child's share when the subtree fills `i + 1` slots of a wide node; 0 if it had better take
    /// only one.
    pub left_slots: [u8; MAX_WIDTH],
    /// The slots that this subtree fills in its own wide node.
    pub own_slots: u8,
    /// The left child's share of those.
    pub own_left_slots: u8,
    /// The wide nodes of this subtree, if it has one of its own.
    pub wide_nodes: u32,
}

pub(super) struct BinaryTree {
    pub nodes: Vec<Node>,
    /// `None` if there are no leaves.
    pub root: Option<Child>,
    pub bounds: Aabb,
}

impl BinaryTree {
    pub fn new(mut leaves: Vec<Leaf>, width: usize) -> Self {
        if leaves.is_empty() {
            return Self { nodes: Vec::new(), root: None, bounds: Aabb::EMPTY };
        }
        let mut nodes = memory::zeroed(leaves.len() - 1);
        let bounds = |leaves: &[Leaf]| leaves.iter().fold(Aabb::EMPTY, |sum, leaf| sum.union(leaf.bounds()));
        let whole = survey(&leaves, bounds, Aabb::union);
        let builder = Builder { width, careful_area: whole.half_area() * 1.0e-3 };
        let built = builder.build(&mut leaves, &mut nodes, 0, 0);
        Self { nodes, root: Some(built.child()), bounds: built.bounds }
    }

    /// The wide nodes that it collapses into.
    pub fn wide_nodes(&self) -> u32 {
        self.root.and_then(|root| self.nodes.get(root.link as usize)).map_or(1, |root| root.wide_nodes)
    }
}

struct Subtree {
    link: u32,
    bounds: Aabb,
    /// At `i`, the least total area of its wide nodes if it may fill `i + 1` slots of its parent.
    costs: [f32; MAX_WIDTH],
    /// At `i`, the number of those nodes.
    wide_nodes: [u32; MAX_WIDTH],
}

impl Subtree {
    fn child(&self) -> Child {
        Child { min: self.bounds.min.into(), max: self.bounds.max.into(), link: self.link }
    }
}

struct Builder {
    width: usize,
    /// Few leaves in a box smaller than this are not worth binning.
    careful_area: f32,
}

impl Builder {
    /// Builds over `leaves` into `nodes`, which is one shorter and starts at `first_node`.
    fn build(&self, leaves: &mut [Leaf], nodes: &mut [Node], first_node: u32, depth: u32) -> Subtree {
        if let [leaf] = leaves {
            return Subtree {
                link: leaf.link(),
                bounds: leaf.bounds(),
                costs: [0.0; MAX_WIDTH],
                wide_nodes: [0; MAX_WIDTH],
            };
        }
        let (count, middle) = (leaves.len(), self.split(leaves, depth));
        let (left_leaves, right_leaves) = leaves.split_at_mut(middle);
        let (left_nodes, rest) = nodes.split_at_mut(middle - 1);
        let (node, right_nodes) = rest.split_first_mut().expect("two leaves have a node");
        let mut build_left = || self.build(left_leaves, left_nodes, first_node, depth + 1);
        let mut build_right = || self.build(right_leaves, right_nodes, first_node + middle as u32, depth + 1);
        let (left, right) =
            if count > PARALLEL_LEAVES { rayon::join(build_left, build_right) } else { (build_left(), build_right()) };

        let bounds = left.bounds.union(right.bounds);
        let slots = count.min(self.width);
        let best_share = |slots: usize| {
            let shares = slots.saturating_sub(count - middle).max(1)..slots.min(middle + 1);
            let cost = |share: usize| (left.costs[share - 1] + right.costs[slots - share - 1], share as u8);
            shares.map(cost).reduce(|best, next| if next.0 < best.0 { next } else { best }).expect("both sides fit")
        };
        let (below, own_left_slots) = best_share(slots);
        let mut costs = [below + bounds.half_area(); MAX_WIDTH];
        let nodes_below = |slots: usize, share: u8| {
            left.wide_nodes[usize::from(share) - 1] + right.wide_nodes[slots - usize::from(share) - 1]
        };
        let mut wide_nodes = [1 + nodes_below(slots, own_left_slots); MAX_WIDTH];
        let mut left_slots = [0; MAX_WIDTH];
        for index in 1..slots {
            let (cost, share) = best_share(index + 1);
            if cost <= costs[0] {
                (costs[index], left_slots[index], wide_nodes[index]) = (cost, share, nodes_below(index + 1, share));
            }
        }
        *node = Node {
            children: [left.child(), right.child()],
            left_slots,
            own_slots: slots as u8,
            own_left_slots,
            wide_nodes: wide_nodes[0],
        };
        Subtree { link: first_node + middle as u32 - 1, bounds, costs, wide_nodes }
    }

    /// Reorders two or more leaves into two runs, and returns the length of the first.
    fn split(&self, leaves: &mut [Leaf], depth: u32) -> usize {
        let half = leaves.len() / 2;
        if leaves.len() == 2 {
            return half;
        }
        let join = |(low, high): (Vec4, Vec4), (least, most)| (low.min(least), high.max(most));
        let span =
            |leaves: &[Leaf]| leaves.iter().map(|leaf| (leaf.key(), leaf.key())).fold((Vec4::MAX, Vec4::MIN), join);
        let (low, high) = survey(leaves, span, join);
        let extent = high - low;
        let longest = extent.truncate().max_position();
        if depth >= BALANCED_DEPTH {
            leaves.select_nth_unstable_by(half, |a, b| a.key()[longest].total_cmp(&b.key()[longest]));
            return half;
        }
        let small = super::half_area(Vec3A::from_vec4(extent) * 0.5 + high.w) < self.careful_area;
        let (axis, plane) = if leaves.len() <= 8 && small {
            (longest, (low + 0.5 * extent)[longest])
        } else {
            best_plane(leaves, low, extent)
        };
        match partition(leaves, |leaf| leaf.key()[axis] < plane) {
            middle if middle == 0 || middle == leaves.len() => half,
            middle => middle,
        }
    }
}

/// What `measure` finds in `leaves`. Many are measured in runs, on all threads.
#[inline(always)]
fn survey<T: Send>(leaves: &[Leaf], measure: impl Fn(&[Leaf]) -> T + Sync, join: impl Fn(T, T) -> T + Sync) -> T {
    if leaves.len() <= SURVEYED_LEAVES {
        return measure(leaves);
    }
    leaves.par_chunks(SURVEYED_LEAVES).map(&measure).reduce_with(&join).expect("there are leaves")
}

/// Leaves by their [`Leaf::key`], along each of its axes.
struct Bins {
    bounds: [[Aabb; MAX_BINS]; 4],
    counts: [[u32; MAX_BINS]; 4],
}

impl Bins {
    #[inline(always)]
    fn new(leaves: &[Leaf], low: Vec4, scale: Vec4) -> Self {
        let mut bins = Self { bounds: [[Aabb::EMPTY; MAX_BINS]; 4], counts: [[0; MAX_BINS]; 4] };
        for leaf in leaves {
            // Adding 1.5 × 2²³ rounds into the low bits, without a conversion.
            let places = ((leaf.key() - low) * scale - 0.499 + 12_582_912.0).to_array();
            for (axis, place) in places.into_iter().enumerate() {
                bins.add(axis, place.to_bits() as usize % MAX_BINS, leaf.bounds(), 1);
            }
        }
        bins
    }

    #[inline(always)]
    fn add(&mut self, axis: usize, bin: usize, bounds: Aabb, count: u32) {
        self.bounds[axis][bin] = self.bounds[axis][bin].union(bounds);
        self.counts[axis][bin] += count;
    }

    fn union(mut self, other: Self) -> Self {
        for axis in 0..4 {
            (0..MAX_BINS).for_each(|bin| self.add(axis, bin, other.bounds[axis][bin], other.counts[axis][bin]));
        }
        self
    }
}

/// The axis and the value of [`Leaf::key`] at which to split, by the surface-area heuristic.
fn best_plane(leaves: &[Leaf], low: Vec4, extent: Vec4) -> (usize, f32) {
    let bin_count = (leaves.len() / 2).clamp(4, MAX_BINS);
    let scale = Vec4::splat(bin_count as f32 * 0.999) / extent.max(Vec4::splat(1.0e-30));
    let Bins { bounds: bins, counts } = &survey(leaves, |leaves| Bins::new(leaves, low, scale), Bins::union);
    let mut best = (f32::INFINITY, 0, 0);
    for axis in 0..4 {
        let mut above = [0.0; MAX_BINS];
        let (mut bounds, mut count) = (Aabb::EMPTY, 0);
        for bin in (1..bin_count).rev() {
            (bounds, count) = (bounds.union(bins[axis][bin]), count + counts[axis][bin]);
            above[bin] = bounds.half_area() * count as f32;
        }
        (bounds, count) = (Aabb::EMPTY, 0);
        for bin in 1..bin_count {
            (bounds, count) = (bounds.union(bins[axis][bin - 1]), count + counts[axis][bin - 1]);
            // An empty side costs infinity times zero, which never wins.
            let cost = bounds.half_area() * count as f32 + above[bin];
            if cost < best.0 {
                best = (cost, axis, bin);
            }
        }
    }
    let (_, axis, bin) = best;
    (axis, low[axis] + bin as f32 / scale[axis])
}
