//! Writes a binary BVH as wide nodes.

use lampion_kernel::traversal::{LEAF_LINK, LINK_ROW, NODE_ROWS, ORDER_ROW};
use rayon::prelude::*;

use super::binary::{BinaryTree, Child};
use crate::prepare::{CacheLine, take};

/// No ray meets it.
const EMPTY_SLOT: Child = Child { min: [f32::MAX; 3], max: [f32::MIN; 3], link: LEAF_LINK };
/// A subtree with more wide nodes is written on several threads.
const PARALLEL_NODES: u32 = 1 << 9;

/// Fills `rows` with the nodes of `tree`, from the one with the index `root` on. Returns the most children that a ray
/// can have waiting.
pub(super) fn write(tree: &BinaryTree, width: usize, root: u32, rows: &mut [CacheLine]) -> usize {
    let write = match width {
        4 => write_node::<4>,
        8 => write_node::<8>,
        16 => write_node::<16>,
        _ => panic!("a node has 4, 8 or 16 children, not {width}"),
    };
    write(tree, tree.root.unwrap_or(EMPTY_SLOT), root, rows)
}

/// Writes the node of `subtree`, which has this index, then those below it. Returns its stack height.
fn write_node<const WIDTH: usize>(tree: &BinaryTree, subtree: Child, index: u32, mut rows: &mut [CacheLine]) -> usize {
    let mut slots = Slots { children: [EMPTY_SLOT; WIDTH], count: 0 };
    match tree.nodes.get(subtree.link as usize) {
        Some(node) => slots.share(tree, node.children, usize::from(node.own_left_slots), usize::from(node.own_slots)),
        None => slots.fill(tree, subtree, 1),
    }
    let lines = NODE_ROWS as usize * WIDTH / 16;
    let own_rows = take(&mut rows, lines);

    let mut node = [[0_u32; WIDTH]; NODE_ROWS as usize];
    let (mut below, mut next) = (Vec::new(), index + 1);
    for (slot, child) in slots.children.into_iter().enumerate() {
        for axis in 0..3 {
            node[2 * axis][slot] = child.min[axis].to_bits();
            node[2 * axis + 1][slot] = child.max[axis].to_bits();
        }
        node[LINK_ROW as usize][slot] = child.link;
        if let Some(inner) = tree.nodes.get(child.link as usize) {
            node[LINK_ROW as usize][slot] = next;
            below.push((child, next, take(&mut rows, inner.wide_nodes as usize * lines)));
            next += inner.wide_nodes;
        }
    }
    // Quads are not stacked in this order, and the four-wide traversal sorts for itself.
    node[ORDER_ROW as usize] = if WIDTH > 4 && slots.children.iter().any(|child| child.link < LEAF_LINK) {
        visiting_order(&slots.children)
    } else {
        std::array::from_fn(|slot| slot as u32 * 0x1111_1111)
    };
    bytemuck::cast_slice_mut(own_rows).copy_from_slice(node.as_flattened());
    let write = |(child, index, rows)| write_node::<WIDTH>(tree, child, index, rows);
    let height_below = if next - index > PARALLEL_NODES {
        below.into_par_iter().map(write).max()
    } else {
        below.into_iter().map(write).max()
    };
    (slots.count - 1).max(1) + height_below.unwrap_or(0)
}

struct Slots<const WIDTH: usize> {
    children: [Child; WIDTH],
    count: usize,
}

impl<const WIDTH: usize> Slots<WIDTH> {
    fn fill(&mut self, tree: &BinaryTree, subtree: Child, slots: usize) {
        match tree.nodes.get(subtree.link as usize) {
            Some(node) if node.left_slots[slots - 1] > 0 => {
                self.share(tree, node.children, usize::from(node.left_slots[slots - 1]), slots);
            }
            _ => {
                self.children[self.count] = subtree;
                self.count += 1;
            }
        }
    }

    fn share(&mut self, tree: &BinaryTree, [left, right]: [Child; 2], left_slots: usize, slots: usize) {
        self.fill(tree, left, left_slots);
        self.fill(tree, right, slots - left_slots);
    }
}

/// The [`ORDER_ROW`]: for each octant, the children by their centres along its diagonal, from far to near.
fn visiting_order<const WIDTH: usize>(children: &[Child; WIDTH]) -> [u32; WIDTH] {
    let mut row = [0; WIDTH];
    for octant in 0..4 {
        let along = |child: &Child, axis: usize| {
            (child.min[axis] + child.max[axis]) * if octant >> axis & 1 == 0 { 1.0 } else { -1.0 }
        };
        let depths = children.each_ref().map(|child| along(child, 0) + along(child, 1) + along(child, 2));
        let mut order: [u32; WIDTH] = std::array::from_fn(|slot| slot as u32);
        order.sort_unstable_by(|&a, &b| depths[b as usize].total_cmp(&depths[a as usize]));
        for (place, slot) in order.into_iter().enumerate() {
            row[place] |= slot << (4 * octant);
            row[WIDTH - 1 - place] |= slot << (4 * (7 - octant));
        }
    }
    row
}
