//! Decides which lights share each node of the light tree.

use lampion_kernel::light::tree::TREE_WIDTH;
use rayon::prelude::*;

use super::split::{Group, Item};
use crate::prepare::take;

/// From this level on, the largest group is split at its median, so that a route never runs out.
const BALANCED_LEVEL: u32 = 8;
/// A node over at most this many lights takes care to fill the nodes below it.
const NEAR_LEAVES: usize = 128;
const PARALLEL_LIGHTS: usize = 1 << 12;

/// A node of the tree.
pub(super) struct Shape {
    pub children: Vec<Child>,
    /// The nodes from itself down.
    pub node_count: usize,
}

pub(super) enum Child {
    Piece(u32),
    Node(Shape),
}

/// The node over `items`, whose first children are `groups`, of which the last `whole` are not split. Halves stay side
/// by side, so that neighbouring tickets pick similar lights.
pub(super) fn divide(items: &mut [Item], mut groups: Vec<Group>, whole: usize, scale: f32, level: u32) -> Shape {
    groups.reserve(TREE_WIDTH);
    while let Some(index) = next_to_split(&groups, whole, items.len(), level >= BALANCED_LEVEL) {
        let [first, second] = groups[index].split(items, scale, level >= BALANCED_LEVEL);
        groups[index] = first;
        groups.insert(index + 1, second);
    }
    let parallel = items.len() > PARALLEL_LIGHTS;
    let runs = disjoint_runs(items, &groups);
    let child = |(mut group, items): (Group, &mut [Item])| match items {
        [item] => Child::Piece(item.piece),
        _ => {
            group.start = 0;
            Child::Node(divide(items, vec![group], 0, scale, level + 1))
        }
    };
    let children: Vec<_> =
        if parallel { runs.into_par_iter().map(child).collect() } else { runs.into_iter().map(child).collect() };
    let below = children.iter().map(|child| if let Child::Node(node) = child { node.node_count } else { 0 });
    Shape { node_count: 1 + below.sum::<usize>(), children }
}

/// Each group with its items.
fn disjoint_runs<'a>(mut items: &'a mut [Item], groups: &[Group]) -> Vec<(Group, &'a mut [Item])> {
    let mut runs: Vec<(Group, &mut [Item])> = groups.iter().map(|&group| (group, &mut [][..])).collect();
    let mut by_start: Vec<_> = runs.iter_mut().collect();
    by_start.sort_by_key(|(group, _)| group.start);
    for (group, run) in by_start {
        *run = take(&mut items, group.count);
    }
    runs
}

/// The group to split next in a node over `count` lights. Near the leaves, where a nearly empty node would cost as
/// much as a full one, a group that fits in one node is split only if all its lights then fit in this one.
fn next_to_split(groups: &[Group], whole: usize, count: usize, balanced: bool) -> Option<usize> {
    let (free, groups) = (TREE_WIDTH - groups.len(), &groups[..groups.len() - whole]);
    let worthwhile = |group: &Group| count > NEAR_LEAVES || group.count > TREE_WIDTH || group.count <= free + 1;
    let priority = |group: &Group| {
        (count <= NEAR_LEAVES && group.count > TREE_WIDTH, if balanced { 0.0 } else { group.urgency() }, group.count)
    };
    let candidates = groups.iter().enumerate().filter(|(_, group)| free > 0 && group.count > 1 && worthwhile(group));
    candidates
        .max_by(|a, b| priority(a.1).partial_cmp(&priority(b.1)).unwrap_or(std::cmp::Ordering::Equal))
        .map(|(index, _)| index)
}
