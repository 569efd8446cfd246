//! Traces a batch of rays through a BVH with one child to a lane.
//!
//! A lone ray spends most of its time on mispredicted branches and cache misses. Here all rays take one step in turn,
//! so the steps are independent and have no branches: a step tests a node's children in one vector, and packs what
//! it meets into lists. The quads on those lists are then tested a vector at a time.

use bytemuck::Zeroable;
use lampion_kernel::geometry as scalar;
use lampion_kernel::intersection::{self as exact, BOX_SLACK};
use lampion_kernel::scene::{NONE, Scene};
use lampion_kernel::traversal::{INSTANCE_LINK, LEAF_LINK, LINK_ROW, NODE_ROWS, ORDER_ROW, TRIANGLE_LOOP};

use super::kernel::{Crossing, Hit, Quad, Ray, Shear, Slabs, Vec3, cross_quad, loop_over_triangles};
use super::lanes::{F32, I32, LANES, Lanes, Mask, Record, Select, U32, Words};
use super::queue::{lane_words, set_lanes};

/// The rays that are traced together.
pub const BATCH: usize = 256;
/// The same, in vectors.
pub const BATCH_VECTORS: usize = BATCH / LANES;

type Node = [[u32; LANES]; NODE_ROWS as usize];

/// A list of rays, each with a link.
struct Pairs {
    rays: Vec<u32>,
    links: Vec<u32>,
}

impl Pairs {
    fn new(capacity: usize) -> Self {
        Self { rays: vec![0; capacity + LANES], links: vec![0; capacity + LANES] }
    }

    /// Appends the `met` lanes of `links` to the `len` pairs that there are.
    #[inline(always)]
    fn push(&mut self, len: &mut usize, ray: usize, links: U32, met: Mask) {
        links.compress(met).store(&mut self.links[*len..]);
        U32::splat(ray as u32).store(&mut self.rays[*len..]);
        *len += met.count();
    }
}

/// What a batch's rays are, and what they have found.
#[repr(C, align(64))]
struct Rays {
    /// In the space that each is passing through, reaching as far as its nearest hit so far.
    current: [scalar::Ray; BATCH],
    slabs: [Slabs; BATCH_VECTORS],
    hits: [scalar::Hit; BATCH],
    world: [scalar::Ray; BATCH],
}

/// The children of a node that a ray meets.
struct Met {
    entries: F32,
    links: U32,
    nodes: Mask,
    quads: Mask,
}

pub struct Tracer {
    rays: Box<Rays>,
    quads: Pairs,
    /// The nodes that rays visit next.
    visits: Pairs,
    /// The entry distances and the links of each ray's waiting children, from far to near.
    waiting: [Vec<u32>; 2],
    stack_stride: usize,
}

vectorized! {
    impl Rays {
        #[inline]
        fn meet(&self, ray: usize, node: &Node) -> Met {
            let slabs: exact::Slabs = lane_words(&self.slabs[ray % BATCH / LANES], ray);
            let row = |index: usize| F32::from_bits(U32::from_array(node[index]));
            let [x, y, z] = [0, 1, 2].map(|axis| 2 * axis + (slabs.octant as usize >> axis & 1));
            let slabs = Slabs::splat(slabs);
            let entries = slabs.entry(Vec3 { x: row(x), y: row(y), z: row(z) });
            let exits = slabs.exit(
                Vec3 { x: row(x ^ 1), y: row(y ^ 1), z: row(z ^ 1) },
                F32::splat(self.current[ray % BATCH].reach),
            );
            let links = U32::from_array(node[LINK_ROW as usize]);
            let (met, is_quad) = (entries.le(exits), links.to_i32().lt(I32::zero()));
            Met { entries, links, nodes: met & !is_quad, quads: met & is_quad }
        }

        /// Tests the first `len` of `pairs`. With `ANY`, a hit ends its ray by a negative reach.
        #[inline(never)]
        fn cross<const ANY: bool>(&mut self, scene: &Scene, pairs: &Pairs, len: usize) {
            for first in (0..len).step_by(LANES) {
                let (owners, active) = (&pairs.rays[first..][..LANES], Mask::first(len - first));
                let indices = U32::load(&pairs.links[first..]) & U32::splat(!LEAF_LINK);
                let ray = Ray::gather(&self.current, U32::load(owners), Mask::splat(true));
                let quad = Quad::gather(scene.quads.0, indices, active);
                let crossings = cross_quad(scene, ray, Shear::new(ray.direction), quad, indices, active);
                for lane in set_lanes(active & crossings.hit.triangle.ne(U32::splat(NONE))) {
                    let owner = owners[lane] as usize % BATCH;
                    if ANY {
                        self.current[owner].reach = -1.0;
                        continue;
                    }
                    let crossing: exact::Crossing = lane_words(&crossings, lane);
                    if crossing.precedes(exact::Crossing { hit: self.hits[owner], distance: self.current[owner].reach })
                    {
                        (self.hits[owner], self.current[owner].reach) = (crossing.hit, crossing.distance);
                    }
                }
            }
        }

        /// Moves a ray into the space of an instance, and returns that instance's root.
        #[cold]
        fn enter(&mut self, scene: &Scene, ray: usize, index: u32) -> u32 {
            let instance = scene.instances.at(index);
            let local = scalar::Ray { reach: self.current[ray].reach, ..instance.localize(self.world[ray], index) };
            self.current[ray] = local;
            let slabs = &mut self.slabs[ray / LANES];
            *slabs = Slabs::select(Mask::from_bits(1 << (ray % LANES)), Slabs::splat(exact::Slabs::new(local)), *slabs);
            instance.root
        }
    }

    impl Tracer {
        pub fn new(stack_height: usize) -> Self {
            let stack_stride = (stack_height + LANES).next_multiple_of(32) + 16;
            let rays = Rays {
                current: Zeroable::zeroed(),
                slabs: [Slabs::zero(); BATCH_VECTORS],
                hits: Zeroable::zeroed(),
                world: Zeroable::zeroed(),
            };
            let mut waiting = [0, 0].map(|_| vec![0; LANES + BATCH * stack_stride]);
            // Under each stack lies an entry that every ray accepts, and that ends it.
            (0..BATCH).for_each(|ray| {
                (waiting[0][LANES + ray * stack_stride], waiting[1][LANES + ray * stack_stride]) =
                    (f32::MIN.to_bits(), NONE)
            });
            Self {
                rays: Box::new(rays),
                quads: Pairs::new((BATCH + 1) * LANES),
                visits: Pairs::new(BATCH * (stack_height + LANES)),
                waiting,
                stack_stride,
            }
        }

        /// Sets one vector of the batch's rays.
        #[inline]
        pub fn set(&mut self, vector: usize, rays: &Ray) {
            self.rays.slabs[vector] = Slabs::new(*rays);
            for (lane, ray) in self.rays.current[vector * LANES..][..LANES].iter_mut().enumerate() {
                *ray = lane_words(rays, lane);
            }
        }

        /// After [`Tracer::find_closest`], the hits of one vector.
        #[inline]
        pub fn hits(&self, vector: usize) -> Hit {
            Hit::gather(&self.rays.hits, U32::lane_indices() + U32::splat((vector * LANES) as u32), Mask::splat(true))
        }

        /// The same with their distances.
        #[inline]
        pub fn crossings(&self, vector: usize) -> Crossing {
            let distances = std::array::from_fn(|lane| self.rays.current[vector * LANES + lane].reach);
            Crossing { hit: self.hits(vector), distance: F32::from_array(distances) }
        }

        /// After [`Tracer::find_closest`], the crossing of one ray.
        pub fn crossing(&self, ray: usize) -> exact::Crossing {
            exact::Crossing { hit: self.rays.hits[ray], distance: self.rays.current[ray].reach }
        }

        /// After [`Tracer::find_any`], whether a ray met nothing.
        #[inline]
        pub fn is_clear(&self, ray: usize) -> bool {
            self.rays.current[ray].reach >= 0.0
        }

        /// Finds the first hit of each of the first `count` rays.
        pub fn find_closest(&mut self, scene: &Scene, count: usize) {
            if scene.features.traversal == TRIANGLE_LOOP {
                return self.without_bvh(scene, count, false);
            }
            self.rays.hits[..count].fill(exact::Crossing::miss(0.0).hit);
            self.near_to_far::<false>(scene, count);
        }

        /// Finds out which of the first `count` rays are blocked.
        pub fn find_any(&mut self, scene: &Scene, count: usize) {
            if scene.features.traversal == TRIANGLE_LOOP {
                self.without_bvh(scene, count, true)
            } else if scene.features.instances == 0 {
                self.in_any_order(scene, count)
            } else {
                self.near_to_far::<true>(scene, count)
            }
        }

        /// Tests the first `count` rays against every quad, with a ray to a lane.
        #[cold]
        fn without_bvh(&mut self, scene: &Scene, count: usize, any: bool) {
            for first in (0..count).step_by(LANES) {
                let active = Mask::first(count - first);
                let rays = Ray::gather(&self.rays.current[first..], U32::lane_indices(), active);
                let crossings = loop_over_triangles(scene, rays, Mask::splat(any), active);
                for lane in set_lanes(active) {
                    let exact::Crossing { hit, distance } = lane_words(&crossings, lane);
                    self.rays.hits[first + lane] = hit;
                    self.rays.current[first + lane].reach = if any && hit.triangle != NONE { -1.0 } else { distance };
                }
            }
        }

        /// Sends the first `count` rays to the root.
        #[inline]
        fn begin(&mut self, count: usize) {
            self.visits.links[..count].fill(0);
            self.visits.rays.iter_mut().zip(0..count as u32).for_each(|(slot, ray)| *slot = ray);
        }

        /// All rays share one stack, and a ray may be in several nodes at once.
        #[inline(never)]
        fn in_any_order(&mut self, scene: &Scene, count: usize) {
            let nodes: &[Node] = bytemuck::cast_slice(scene.node_rows.0);
            self.begin(count);
            let (mut len, mut quad_count) = (count, 0);
            let (mut rays, mut links) = ([0; BATCH], [0; BATCH]);
            while len > 0 {
                let taken = len.min(BATCH);
                len -= taken;
                rays[..taken].copy_from_slice(&self.visits.rays[len..][..taken]);
                links[..taken].copy_from_slice(&self.visits.links[len..][..taken]);
                for (&ray, &link) in rays.iter().zip(&links[..taken]) {
                    let met = self.rays.meet(ray as usize, &nodes[link as usize]);
                    self.visits.push(&mut len, ray as usize, met.links, met.nodes);
                    self.quads.push(&mut quad_count, ray as usize, met.links, met.quads);
                }
                // A few quads wait for more, to fill the lanes.
                if quad_count >= LANES || len == 0 {
                    self.rays.cross::<true>(scene, &self.quads, std::mem::take(&mut quad_count));
                }
            }
        }

        /// Each ray has a stack, in the order that its node gives for its octant (Fuetterling et al. 2017,
        /// "Accelerated Single Ray Tracing for Wide Vector Units").
        #[inline(never)]
        fn near_to_far<const ANY: bool>(&mut self, scene: &Scene, count: usize) {
            let nodes: &[Node] = bytemuck::cast_slice(scene.node_rows.0);
            self.begin(count);
            if scene.features.instances != 0 {
                self.rays.world[..count].copy_from_slice(&self.rays.current[..count]);
            }
            let mut tops: [u32; BATCH] = std::array::from_fn(|ray| (LANES + ray * self.stack_stride + 1) as u32);
            let [entries, links] = self.waiting.each_mut().map(Vec::as_mut_slice);
            let links = &mut links[..entries.len()];
            let mut len = count;
            while len > 0 {
                let mut quad_count = 0;
                for (&ray, &link) in self.visits.rays.iter().zip(&self.visits.links[..len]) {
                    let (ray, node) = (ray as usize % BATCH, &nodes[link as usize]);
                    let met = self.rays.meet(ray, node);
                    self.quads.push(&mut quad_count, ray, met.links, met.quads);
                    let octant: u32 = lane_words(&self.rays.slabs[ray / LANES].octant, ray);
                    let order = U32::from_array(node[ORDER_ROW as usize]) >> (4 * octant);
                    let ordered = U32::select(met.nodes, met.links, U32::splat(NONE)).permute(order);
                    let stacked = ordered.to_i32().ge(I32::zero());
                    let top = tops[ray] as usize;
                    ordered.compress(stacked).store(&mut links[top..]);
                    met.entries.to_bits().permute(order).compress(stacked).store(&mut entries[top..]);
                    tops[ray] += met.nodes.count() as u32;
                }
                self.rays.cross::<ANY>(scene, &self.quads, quad_count);

                let (visit_rays, visit_links) = (&mut self.visits.rays[..BATCH], &mut self.visits.links[..BATCH]);
                for index in 0..std::mem::take(&mut len) {
                    let ray = visit_rays[index % BATCH] as usize % BATCH;
                    let reach = F32::splat(self.rays.current[ray].reach * BOX_SLACK);
                    let mut top = tops[ray] as usize;
                    let link = loop {
                        top -= LANES;
                        let near_enough = F32::from_bits(U32::load(&entries[top..])).le(reach).to_bits();
                        let Some(nearest) = near_enough.checked_ilog2() else { continue };
                        top += nearest as usize;
                        let link = links[top];
                        if (link as i32) < INSTANCE_LINK as i32 {
                            break link;
                        }
                        let root = self.rays.enter(scene, ray, link - INSTANCE_LINK);
                        if link != INSTANCE_LINK {
                            (entries[top], links[top]) = (0, INSTANCE_LINK);
                            top += 1;
                            break root;
                        }
                    };
                    tops[ray] = top as u32;
                    (visit_rays[len % BATCH], visit_links[len % BATCH]) = (ray as u32, link);
                    len += usize::from(link != NONE);
                }
            }
        }
    }
}
