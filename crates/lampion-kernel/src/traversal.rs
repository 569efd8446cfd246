//! The three ways in which a ray finds its hit. They test quads alike, so they find the same one.
//!
//! The compute BVH takes one ray at a time through four-wide nodes. The oracle and the GPU use it.
//!
//! A node of any width is [`NODE_ROWS`] rows with one word per child: the low and the high x, y and z of its box,
//! its link, and the order in which to visit the children. Node 0 is the world's root.

use crate::geometry::Ray;
use crate::intersection::{Crossing, Shear, Slabs, cross_quad};
use crate::scene::{NONE, Scene};
use crate::vector::{Vec3, vec3};

/// [`crate::scene::Features::traversal`]: the compute BVH.
pub const COMPUTE_BVH: u32 = 0;
/// [`crate::scene::Features::traversal`]: every ray tests every quad.
pub const TRIANGLE_LOOP: u32 = 1;
/// [`crate::scene::Features::traversal`]: the GPU's own ray queries find the quads to test.
pub const NATIVE_QUERY: u32 = 2;

/// The rows of a node.
pub const NODE_ROWS: u32 = 8;
/// The row of links: a node's index, a quad's with [`LEAF_LINK`], or an instance's with [`INSTANCE_LINK`].
pub const LINK_ROW: u32 = 6;
/// The row whose nibble `o` in word `i` is the `i`-th child, from far to near, for rays of octant `o`.
pub const ORDER_ROW: u32 = 7;
/// Marks a link to a quad.
pub const LEAF_LINK: u32 = 1 << 31;
/// Marks a link to an instance. On a stack, the one to instance 0 leads back to the world.
pub const INSTANCE_LINK: u32 = 1 << 30;
/// The most children that a ray may have waiting. The builder keeps within it.
pub const STACK_SIZE: usize = 96;

/// The sort key of a child that the ray misses.
const MISSED: u32 = u32::MAX;

/// The children that a ray has yet to visit. The GPU keeps them in its own memory.
#[derive(Clone, Copy)]
struct Waiting {
    links: [u32; STACK_SIZE],
}

fn store_waiting(waiting: &mut Waiting, height: u32, link: u32) {
    waiting.links[height as usize] = link;
}

fn load_waiting(waiting: &mut Waiting, height: u32) -> u32 {
    waiting.links[height as usize]
}

/// The first crossing of `world_ray`, or with `any` whichever is found first.
#[inline]
#[allow(clippy::needless_return, reason = "a shader is cut down to the arm that it takes")]
pub fn trace(scene: &Scene, world_ray: Ray, any: bool) -> Crossing {
    if scene.features.traversal == TRIANGLE_LOOP {
        return loop_over_triangles(scene, world_ray, any);
    } else if scene.features.traversal == NATIVE_QUERY {
        return query_natively(scene, world_ray, any);
    } else {
        return walk_bvh(scene, world_ray, any);
    }
}

/// [`trace`] without any structure.
#[cold]
pub fn loop_over_triangles(scene: &Scene, world_ray: Ray, any: bool) -> Crossing {
    let mut nearest = Crossing::miss(world_ray.reach);
    for index in 0..scene.instances.at(0).count {
        let instance = scene.instances.at(index);
        let mut ray = if index == 0 { world_ray } else { instance.localize(world_ray, index) };
        let shear = Shear::new(ray.direction);
        for quad in instance.first_quad..instance.quad_end {
            ray.reach = nearest.distance;
            let crossing = cross_quad(scene, ray, shear, scene.quads.at(quad), quad);
            if crossing.precedes(nearest) {
                nearest = crossing;
                if any {
                    return nearest;
                }
            }
        }
    }
    nearest
}

/// The GPU has its own form of this.
fn query_natively(scene: &Scene, world_ray: Ray, any: bool) -> Crossing {
    walk_bvh(scene, world_ray, any)
}

fn walk_bvh(scene: &Scene, world_ray: Ray, any: bool) -> Crossing {
    let mut nearest = Crossing::miss(world_ray.reach);
    let mut ray = world_ray;
    let mut slabs = Slabs::new(ray);
    let mut waiting = Waiting { links: [0; STACK_SIZE] };
    store_waiting(&mut waiting, 0, NONE);
    let mut height = 1_u32;
    let mut link = 0_u32;
    while link != NONE {
        // Nodes have a loop of their own, so that a GPU's threads reach their quads together (Aila and Laine 2009).
        while link < INSTANCE_LINK {
            let children = children_met(scene, link, slabs, nearest.distance);
            for place in 0..3_usize {
                if children[3 - place] != NONE {
                    store_waiting(&mut waiting, height, children[3 - place]);
                    height += 1;
                }
            }
            link = children[0];
            if link == NONE {
                height -= 1;
                link = load_waiting(&mut waiting, height);
            }
        }
        if link == NONE {
            break;
        }
        if scene.features.instances != 0 && link < LEAF_LINK {
            let index = link - INSTANCE_LINK;
            let instance = scene.instances.at(index);
            ray = instance.localize(world_ray, index);
            slabs = Slabs::new(ray);
            if index != 0 {
                store_waiting(&mut waiting, height, INSTANCE_LINK);
                height += 1;
                link = instance.root;
                continue;
            }
        } else {
            ray.reach = nearest.distance;
            let index = link - LEAF_LINK;
            let crossing = cross_quad(scene, ray, Shear::new(ray.direction), scene.quads.at(index), index);
            if crossing.precedes(nearest) {
                nearest = crossing;
                if any {
                    break;
                }
            }
        }
        height -= 1;
        link = load_waiting(&mut waiting, height);
    }
    nearest
}

/// The links of the children that the ray meets, nearest first, then [`NONE`].
#[inline]
fn children_met(scene: &Scene, node: u32, slabs: Slabs, reach: f32) -> [u32; 4] {
    let first = node * NODE_ROWS;
    let x = first + (slabs.octant & 1);
    let y = first + 2 + (slabs.octant >> 1_u32 & 1);
    let z = first + 4 + (slabs.octant >> 2_u32);
    let entries = [scene.node_rows.at(x), scene.node_rows.at(y), scene.node_rows.at(z)];
    let exits = [scene.node_rows.at(x ^ 1), scene.node_rows.at(y ^ 1), scene.node_rows.at(z ^ 1)];
    let row = scene.node_rows.at(first + LINK_ROW);
    let mut a = meet_child(slabs, planes(entries, 0), planes(exits, 0), reach, row[0]);
    let mut b = meet_child(slabs, planes(entries, 1), planes(exits, 1), reach, row[1]);
    let mut c = meet_child(slabs, planes(entries, 2), planes(exits, 2), reach, row[2]);
    let mut d = meet_child(slabs, planes(entries, 3), planes(exits, 3), reach, row[3]);
    order_children(&mut a, &mut b);
    order_children(&mut c, &mut d);
    order_children(&mut a, &mut c);
    order_children(&mut b, &mut d);
    order_children(&mut b, &mut c);
    [a.link, b.link, c.link, d.link]
}

#[derive(Clone, Copy)]
struct MetChild {
    key: u32,
    link: u32,
}

#[inline]
fn planes(rows: [[u32; 4]; 3], child: usize) -> Vec3 {
    vec3(f32::from_bits(rows[0][child]), f32::from_bits(rows[1][child]), f32::from_bits(rows[2][child]))
}

#[inline]
fn meet_child(slabs: Slabs, entry_planes: Vec3, exit_planes: Vec3, reach: f32, link: u32) -> MetChild {
    let entry = slabs.entry(entry_planes);
    let met = entry <= slabs.exit(exit_planes, reach);
    MetChild { key: if met { entry.to_bits() } else { MISSED }, link: if met { link } else { NONE } }
}

#[inline]
fn order_children(first: &mut MetChild, second: &mut MetChild) {
    let old = *first;
    let swap = second.key < old.key;
    *first = if swap { *second } else { old };
    *second = if swap { old } else { *second };
}
