//! Writes a binary BVH as wide nodes.

use bytemuck::Zeroable;
use lampion_kernel::traversal::{INSTANCE_LINK, LEAF_LINK, LINK_ROW, NODE_ROWS, ORDER_ROW};

use super::binary::{BinaryTree, Child};
use crate::prepare::CacheLine;

/// No ray meets it.
const EMPTY_SLOT: Child = Child { min: [f32::MAX; 3], max: [f32::MIN; 3], link: LEAF_LINK };

/// Appends the nodes of `tree` to `rows`, root first, and returns the most children that a ray can have waiting.
pub(super) fn append(tree: &BinaryTree, width: usize, rows: &mut Vec<CacheLine>) -> usize {
    let write = match width {
        4 => write_node::<4>,
        8 => write_node::<8>,
        16 => write_node::<16>,
        _ => panic!("a node has 4, 8 or 16 children, not {width}"),
    };
    write(tree, tree.root.unwrap_or(EMPTY_SLOT), rows).1
}

/// Writes the node of `subtree`, then those below it. Returns its index and its stack height.
fn write_node<const WIDTH: usize>(tree: &BinaryTree, subtree: Child, rows: &mut Vec<CacheLine>) -> (u32, usize) {
    let mut slots = Slots { children: [EMPTY_SLOT; WIDTH], count: 0 };
    match tree.nodes.get(subtree.link as usize) {
        Some(node) => slots.share(tree, node.children, usize::from(node.own_left_slots), usize::from(node.own_slots)),
        None => slots.fill(tree, subtree, 1),
    }
    let lines = NODE_ROWS as usize * WIDTH / 16;
    let start = rows.len();
    rows.resize(start + lines, CacheLine::zeroed());

    let mut node = [[0_u32; WIDTH]; NODE_ROWS as usize];
    let mut height_below = 0;
    for (slot, child) in slots.children.into_iter().enumerate() {
        for axis in 0..3 {
            node[2 * axis][slot] = child.min[axis].to_bits();
            node[2 * axis + 1][slot] = child.max[axis].to_bits();
        }
        let (link, height) =
            if child.link < INSTANCE_LINK { write_node::<WIDTH>(tree, child, rows) } else { (child.link, 0) };
        node[LINK_ROW as usize][slot] = link;
        height_below = height_below.max(height);
    }
    // Quads are not stacked in this order, and the four-wide traversal sorts for itself.
    node[ORDER_ROW as usize] = if WIDTH > 4 && slots.children.iter().any(|child| child.link < LEAF_LINK) {
        visiting_order(&slots.children)
    } else {
        std::array::from_fn(|slot| slot as u32 * 0x1111_1111)
    };
    bytemuck::cast_slice_mut(&mut rows[start..start + lines]).copy_from_slice(node.as_flattened());
    ((start / lines) as u32, (slots.count - 1).max(1) + height_below)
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
