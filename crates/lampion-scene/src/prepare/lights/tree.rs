//! Builds the sixteen-wide light tree.

use bytemuck::Zeroable;
use glam::Vec3;
use lampion_kernel::builtin::Buffer;
use lampion_kernel::geometry::{Ray, clearance};
use lampion_kernel::light::cluster::{CLUSTER_ROWS, Cluster};
use lampion_kernel::light::emitter::Glow;
use lampion_kernel::light::piece::{PIECE_OF_ENVIRONMENT, PIECE_OF_PUNCTUAL, Piece, PieceGrid, Route};
use lampion_kernel::light::tree::{PIECE_LINK, TREE_WIDTH};
use lampion_kernel::random::{mix_bits, unit_point};
use lampion_kernel::scene::{ADAPTIVE, Job, NONE, Scene, Wave};
use lampion_kernel::vector::Frame;
use lampion_kernel::warp::{cosine_hemisphere, uniform_triangle};
use rayon::prelude::*;

use super::moments::Moments;
use super::pieces::{PieceLight, Pieces, strength};
use super::split::{Group, Item};
use super::tiers::tiers;
use crate::prepare::{CacheLine, Prepared, Sky, from_kernel, to_kernel};

/// From this level on, the largest group is split at its median, so that a [`Route`] never runs out.
const BALANCED_LEVEL: u32 = 8;
/// A node over at most this many lights takes care to fill the nodes below it.
const NEAR_LEAVES: usize = 128;
const PARALLEL_LIGHTS: usize = 1 << 12;
/// The most rays that measure how far light travels.
const PROBE_RAYS: usize = 256;

/// How a back end wants the clusters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClusterLayout {
    /// As [`Scene::clusters`].
    Records,
    /// As [`Scene::cluster_rows`].
    Rows,
}

/// The light tree over a scene's emitters, its punctual lights and an environment.
#[derive(Debug, Default)]
pub struct LightTree {
    root: Option<u32>,
    faint_children: u32,
    clusters: Vec<Cluster>,
    rows: Vec<CacheLine>,
    links: Vec<u32>,
    pieces: Vec<Piece>,
    grids: Vec<PieceGrid>,
    routes: Vec<Route>,
}

impl LightTree {
    /// Rays from all over the emitters. The distances to their hits tell [`LightTree::new`] the scene's scale.
    pub fn probe_rays(scene: &Prepared) -> Vec<Ray> {
        let stride = (scene.geometry.emitter_count as usize / PROBE_RAYS).max(1) | 1;
        let quads: Vec<_> = scene.emissive_quads().step_by(stride).collect();
        let ray = |(quad, index): (&super::EmissiveQuad, u32)| {
            let point = |pair: u32| unit_point(mix_bits(4 * index + pair + 1), mix_bits(4 * index + pair + 2));
            let normal = to_kernel(quad.area_normal(0).normalize_or(Vec3::Z));
            let weights = uniform_triangle(point(0));
            let position = to_kernel(quad.corner + quad.edges[0] * weights.x + quad.edges[1] * weights.y);
            let gap = 16.0 * clearance(normal, position.abs() + to_kernel(quad.edges[1]).abs());
            Ray::new(
                normal.mul_add(gap, position),
                Frame::around(normal).to_world(cosine_hemisphere(point(2))),
                f32::MAX,
            )
        };
        quads.iter().cycle().zip(0..PROBE_RAYS as u32).map(ray).collect()
    }

    /// Builds the tree, given the distances at which [`LightTree::probe_rays`] hit something.
    pub fn new(scene: &Prepared, environment: impl Into<Sky>, mut distances: Vec<f32>, layout: ClusterLayout) -> Self {
        let (middle, size) =
            scene.bounds().map_or((Vec3::ZERO, 1.0), |bounds| (bounds.centre(), bounds.size().length()));
        distances.sort_by(f32::total_cmp);
        let scale = distances.get(distances.len() * 2 / 3).copied().unwrap_or(size);
        let (features, job, wave) = (scene.features(ADAPTIVE), Job::default(), Wave::default());
        let mut leaves = Pieces::new(scene, &scene.view(&features, &job, &wave), scale);

        // Near lights, suns and the environment each start as a group of their own.
        let far = 200.0 * size;
        let mut ends = Vec::new();
        for is_sun in [0, 1] {
            for (index, light) in
                (0..).zip(&scene.lights).filter(|(_, light)| light.is_sun == is_sun && !light.intensity.is_zero())
            {
                let color = from_kernel(light.intensity);
                let glow = Glow { triangle: index, ..Glow::default() };
                leaves.pieces.push(Piece { kind: PIECE_OF_PUNCTUAL, glow, ..Piece::default() });
                leaves.lights.push(PieceLight {
                    moments: Moments::punctual(light, strength(color), middle, far),
                    color,
                    route: NONE,
                });
            }
            ends.push(leaves.lights.len());
        }
        let sky = environment.into();
        if sky.radiance != Vec3::ZERO {
            leaves.pieces.push(Piece { kind: PIECE_OF_ENVIRONMENT, ..Piece::default() });
            leaves.lights.push(PieceLight {
                moments: Moments::environment(&sky, strength(sky.radiance), middle, far),
                color: sky.radiance,
                route: NONE,
            });
        }
        let mut items: Vec<Item> =
            leaves.lights.iter().zip(0..).map(|(light, piece)| Item::new(light, piece)).collect();
        let runs = [ends[1]..items.len(), ends[0]..ends[1], 0..ends[0]];
        let tiers = tiers_of_pieces(scene, &leaves, ends[0], scale / far);
        let (mut groups, mut faint) = (Vec::new(), Vec::new());
        for run in runs {
            let (mut start, is_sky) = (run.start, run.start == ends[1]);
            let tier = |item: &Item| tiers[item.piece as usize];
            items[run.clone()].sort_by_key(tier);
            for members in items[run].chunk_by(|a, b| tier(a) == tier(b)) {
                // The environment stays the root's first child, however faint.
                let list = if tier(&members[0]) == 0 || is_sky { &mut groups } else { &mut faint };
                list.push(Group::new(members, start));
                start += members.len();
            }
        }
        let (whole, faint_sky) = (faint.len(), tiers.get(ends[1]).is_some_and(|&tier| tier > 0));
        groups.append(&mut faint);

        let routes = vec![Route::DARK; leaves.route_count as usize];
        let mut tree = Self { pieces: leaves.pieces, grids: leaves.grids, routes, ..Self::default() };
        if !groups.is_empty() {
            let root = divide(&mut items, groups, whole, scale, 0);
            if let Shape::Node(children) = &root {
                tree.faint_children = ((1 << whole) - 1) << (children.len() - whole) | u32::from(faint_sky);
            }
            tree.reserve(root.node_count(), layout);
            tree.root = Some(tree.write(&root, &leaves.lights, layout, 0, 0).0);
        }
        tree
    }

    /// The link to the root, or [`NONE`] if there is no light at all.
    pub fn root(&self) -> u32 {
        self.root.unwrap_or(NONE)
    }

    /// The value of [`lampion_kernel::scene::Features::faint_lights`].
    pub fn faint_children(&self) -> u32 {
        self.faint_children
    }

    /// Lends its buffers to the kernel.
    pub fn lend<'a>(&'a self, scene: &mut Scene<'a>) {
        scene.clusters = Buffer(&self.clusters);
        scene.cluster_rows = Buffer(bytemuck::cast_slice(&self.rows));
        scene.cluster_links = Buffer(&self.links);
        scene.pieces = Buffer(&self.pieces);
        scene.piece_grids = Buffer(&self.grids);
        scene.routes = Buffer(&self.routes);
    }

    fn reserve(&mut self, nodes: usize, layout: ClusterLayout) {
        match layout {
            ClusterLayout::Records => self.clusters = bytemuck::zeroed_vec(nodes * TREE_WIDTH),
            ClusterLayout::Rows => self.rows = vec![CacheLine::zeroed(); nodes * CLUSTER_ROWS],
        }
    }

    /// Writes `shape`, which `route` reaches at `level`, and returns its link and its moments.
    fn write(
        &mut self,
        shape: &Shape,
        lights: &[PieceLight],
        layout: ClusterLayout,
        route: u64,
        level: u32,
    ) -> (u32, Moments) {
        let children = match shape {
            Shape::Node(children) => children,
            &Shape::Piece(piece) => {
                let light = &lights[piece as usize];
                if let Some(entry) = self.routes.get_mut(light.route as usize) {
                    entry.turns = [route as u32, (route >> 32) as u32];
                }
                return (piece | PIECE_LINK, light.moments);
            }
        };
        let node = self.links.len() / TREE_WIDTH;
        self.links.extend([PIECE_LINK; TREE_WIDTH]);
        let mut parts = [Moments::default(); TREE_WIDTH];
        for (slot, child) in children.iter().enumerate() {
            let (link, moments) = self.write(child, lights, layout, route | (slot as u64) << (4 * level), level + 1);
            (self.links[node * TREE_WIDTH + slot], parts[slot]) = (link, moments);
            match layout {
                ClusterLayout::Records => self.clusters[node * TREE_WIDTH + slot] = moments.cluster(),
                ClusterLayout::Rows => {
                    let cluster = moments.cluster();
                    let words: &[u32] = bytemuck::cast_slice(std::slice::from_ref(&cluster));
                    self.rows[node * CLUSTER_ROWS..][..CLUSTER_ROWS]
                        .iter_mut()
                        .zip(words)
                        .for_each(|(row, &word)| row.0[slot] = word);
                }
            }
        }
        ((node * TREE_WIDTH + children.len() - 1) as u32, Moments::merge(&parts[..children.len()]))
    }
}

/// The tier of each piece, which the pieces of one material share. From `first_distant` on, pieces stand in for suns
/// and the sky, and count as if they were at `nearness` times their distance.
fn tiers_of_pieces(scene: &Prepared, leaves: &Pieces, first_distant: usize, nearness: f32) -> Vec<u8> {
    let mut powers = vec![0.0; scene.materials.records.len()];
    let mut sources = Vec::with_capacity(leaves.pieces.len());
    for (index, (piece, light)) in leaves.pieces.iter().zip(&leaves.lights).enumerate() {
        let source = if light.route == NONE {
            powers.push(0.0);
            powers.len() - 1
        } else {
            scene.geometry.quads[piece.glow.triangle as usize / 2].material as usize
        };
        let share = if index < first_distant { 1.0 } else { f64::from(nearness).powi(2) };
        powers[source] += f64::from(light.moments.flux) * share;
        sources.push(source as u32);
    }
    let tiers = tiers(&powers);
    sources.into_iter().map(|source| tiers[source as usize]).collect()
}

/// The tree's topology.
enum Shape {
    Piece(u32),
    Node(Vec<Shape>),
}

impl Shape {
    fn node_count(&self) -> usize {
        match self {
            Self::Piece(_) => 0,
            Self::Node(children) => 1 + children.iter().map(Self::node_count).sum::<usize>(),
        }
    }
}

/// The node over `items`, whose first children are `groups`, of which the last `whole` are not split. Halves stay side
/// by side, so that neighbouring tickets pick similar lights.
fn divide(items: &mut [Item], mut groups: Vec<Group>, whole: usize, scale: f32, level: u32) -> Shape {
    groups.reserve(TREE_WIDTH);
    while let Some(index) = next_to_split(&groups, whole, items.len(), level >= BALANCED_LEVEL) {
        let [first, second] = groups[index].split(items, scale, level >= BALANCED_LEVEL);
        groups[index] = first;
        groups.insert(index + 1, second);
    }
    let parallel = items.len() > PARALLEL_LIGHTS;
    let runs = disjoint_runs(items, &groups);
    let child = |(mut group, items): (Group, &mut [Item])| match items {
        [item] => Shape::Piece(item.piece),
        _ => {
            group.start = 0;
            divide(items, vec![group], 0, scale, level + 1)
        }
    };
    Shape::Node(if parallel {
        runs.into_par_iter().map(child).collect()
    } else {
        runs.into_iter().map(child).collect()
    })
}

/// Each group with its items.
fn disjoint_runs<'a>(mut items: &'a mut [Item], groups: &[Group]) -> Vec<(Group, &'a mut [Item])> {
    let mut runs: Vec<(Group, &mut [Item])> = groups.iter().map(|&group| (group, &mut [][..])).collect();
    let mut by_start: Vec<_> = runs.iter_mut().collect();
    by_start.sort_by_key(|(group, _)| group.start);
    for (group, run) in by_start {
        *run = items.split_off_mut(..group.count).expect("the groups tile the items");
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
