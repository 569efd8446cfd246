//! Writes the light tree's nodes, and the way to each of its leaves.

use std::sync::atomic::{AtomicU64, Ordering};

use lampion_kernel::builtin::Buffer;
use lampion_kernel::light::cluster::{CLUSTER_ROWS, Cluster};
use lampion_kernel::light::piece::Route;
use lampion_kernel::light::tree::{PIECE_LINK, TREE_WIDTH};
use lampion_kernel::scene::{NONE, Scene};
use rayon::prelude::*;

use super::moments::Moments;
use super::pieces::PieceLight;
use super::shape::{Child, Shape};
use crate::memory;
use crate::prepare::{CacheLine, take};

/// A subtree with more nodes is written on several threads.
const PARALLEL_NODES: usize = 1 << 8;

/// How a back end wants the clusters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClusterLayout {
    /// As [`Scene::clusters`].
    Records,
    /// As [`Scene::cluster_rows`].
    Rows,
}

impl ClusterLayout {
    /// The cache lines of a node.
    fn lines(self) -> usize {
        if self == Self::Rows { CLUSTER_ROWS } else { size_of::<Cluster>() * TREE_WIDTH / size_of::<CacheLine>() }
    }
}

#[derive(Debug)]
pub(super) struct Nodes {
    /// The link to the root, or [`NONE`] if there is no light at all.
    pub root: u32,
    layout: ClusterLayout,
    lines: Vec<CacheLine>,
    links: Vec<[u32; TREE_WIDTH]>,
    routes: Vec<Route>,
}

impl Nodes {
    pub fn new(root: &Shape, lights: &[PieceLight], route_count: u32, layout: ClusterLayout) -> Self {
        let (mut lines, mut links) =
            (memory::zeroed(root.node_count * layout.lines()), memory::zeroed(root.node_count));
        let dark = |_| AtomicU64::new(bytemuck::cast(Route::DARK));
        let writer = Writer { lights, layout, routes: memory::collect((0..route_count).into_par_iter().map(dark)) };
        let place = Place { node: 0, route: 0, level: 0, lines: &mut lines, links: &mut links };
        let root = if root.children.is_empty() { NONE } else { writer.write(root, place).0 };
        let routes = writer.routes.into_iter().map(|route| bytemuck::cast(route.into_inner())).collect();
        Self { root, layout, lines, links, routes }
    }

    pub fn lend<'a>(&'a self, scene: &mut Scene<'a>) {
        match self.layout {
            ClusterLayout::Records => scene.clusters = Buffer(bytemuck::cast_slice(&self.lines)),
            ClusterLayout::Rows => scene.cluster_rows = Buffer(bytemuck::cast_slice(&self.lines)),
        }
        scene.cluster_links = Buffer(self.links.as_flattened());
        scene.routes = Buffer(&self.routes);
    }
}

struct Writer<'a> {
    lights: &'a [PieceLight],
    layout: ClusterLayout,
    /// The bits of each [`Route`].
    routes: Vec<AtomicU64>,
}

/// Where a subtree goes.
struct Place<'a> {
    /// The index of its first node.
    node: usize,
    /// The turns that lead to it, and their number.
    route: u64,
    level: u32,
    lines: &'a mut [CacheLine],
    links: &'a mut [[u32; TREE_WIDTH]],
}

impl Writer<'_> {
    /// Writes `shape`, and returns its link and its moments.
    fn write(&self, shape: &Shape, mut place: Place) -> (u32, Moments) {
        let (lines, links) = (take(&mut place.lines, self.layout.lines()), &mut take(&mut place.links, 1)[0]);
        *links = [PIECE_LINK; TREE_WIDTH];
        let mut parts = [Moments::default(); TREE_WIDTH];
        let (mut below, mut node) = (Vec::new(), place.node + 1);
        for (slot, ((child, link), part)) in (0..).zip(shape.children.iter().zip(links).zip(&mut parts)) {
            let route = place.route | slot << (4 * place.level);
            match child {
                &Child::Piece(piece) => (*link, *part) = self.reach_piece(piece, route),
                Child::Node(shape) => {
                    let lines = take(&mut place.lines, shape.node_count * self.layout.lines());
                    let links = take(&mut place.links, shape.node_count);
                    below.push((shape, Place { node, route, level: place.level + 1, lines, links }, link, part));
                    node += shape.node_count;
                }
            }
        }
        let write =
            |(shape, place, link, part): (_, _, &mut u32, &mut Moments)| (*link, *part) = self.write(shape, place);
        if shape.node_count > PARALLEL_NODES {
            below.into_par_iter().for_each(write)
        } else {
            below.into_iter().for_each(write)
        }

        let parts = &parts[..shape.children.len()];
        for (slot, cluster) in parts.iter().map(Moments::cluster).enumerate() {
            match self.layout {
                ClusterLayout::Records => bytemuck::cast_slice_mut(lines)[slot] = cluster,
                ClusterLayout::Rows => {
                    let words: &[u32] = bytemuck::cast_slice(std::slice::from_ref(&cluster));
                    lines.iter_mut().zip(words).for_each(|(row, &word)| row.0[slot] = word);
                }
            }
        }
        ((place.node * TREE_WIDTH + parts.len() - 1) as u32, Moments::merge(parts))
    }

    /// Notes the route to a piece, and returns its link and its moments.
    fn reach_piece(&self, piece: u32, route: u64) -> (u32, Moments) {
        let light = &self.lights[piece as usize];
        if let Some(entry) = self.routes.get(light.route as usize) {
            entry.store(bytemuck::cast(Route { turns: [route as u32, (route >> 32) as u32] }), Ordering::Relaxed);
        }
        (piece | PIECE_LINK, light.moments)
    }
}
