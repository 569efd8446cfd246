//! Builds the sixteen-wide light tree.

use glam::Vec3;
use lampion_kernel::builtin::Buffer;
use lampion_kernel::geometry::{Ray, clearance};
use lampion_kernel::light::emitter::Glow;
use lampion_kernel::light::piece::{PIECE_OF_ENVIRONMENT, PIECE_OF_PUNCTUAL, Piece, PieceGrid};
use lampion_kernel::random::{mix_bits, unit_point};
use lampion_kernel::scene::{ADAPTIVE, Features, Job, NONE, Scene, Wave};
use lampion_kernel::vector::Frame;
use lampion_kernel::warp::{cosine_hemisphere, uniform_triangle};
use rayon::prelude::*;

use super::moments::Moments;
use super::nodes::{ClusterLayout, Nodes};
use super::pieces::{PieceLight, Pieces, strength};
use super::shape::divide;
use super::split::{Group, Item};
use super::tiers::tiers;
use crate::memory;
use crate::prepare::{Prepared, Sky, from_kernel, to_kernel};

/// The most rays that measure how far light travels.
const PROBE_RAYS: usize = 256;

/// The light tree over a scene's emitters, its punctual lights and an environment.
#[derive(Debug)]
pub struct LightTree {
    /// How far light typically travels from an emitter.
    reach: f32,
    faint_children: u32,
    nodes: Nodes,
    pieces: Vec<Piece>,
    grids: Vec<PieceGrid>,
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
            memory::collect(leaves.lights.par_iter().enumerate().map(|(piece, light)| Item::new(light, piece as u32)));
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

        let root = divide(&mut items, groups, whole, scale, 0);
        drop(items);
        let faint_children = ((1 << whole) - 1) << (root.children.len() - whole) | u32::from(faint_sky);
        let nodes = Nodes::new(&root, &leaves.lights, leaves.route_count, layout);
        Self { reach: scale, faint_children, nodes, pieces: leaves.pieces, grids: leaves.grids }
    }

    /// Tells the kernel of itself.
    pub fn describe(&self, job: &mut Job, features: &mut Features) {
        (job.light_root, job.light_reach, job.faint_children) = (self.nodes.root, self.reach, self.faint_children);
        features.faint_lights = (self.faint_children != 0).into();
    }

    /// Lends its buffers to the kernel.
    pub fn lend<'a>(&'a self, scene: &mut Scene<'a>) {
        self.nodes.lend(scene);
        scene.pieces = Buffer(&self.pieces);
        scene.piece_grids = Buffer(&self.grids);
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
