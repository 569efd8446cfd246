//! Builds the two-level BVH, in the layout of [`lampion_kernel::traversal`].

mod binary;
mod wide;

use glam::{Affine3A, Vec3A, Vec3Swizzles};
use lampion_kernel::geometry::{QUAD_FRONT_EMITS, Quad, ROUNDING};
use lampion_kernel::traversal::{INSTANCE_LINK, LEAF_LINK, NODE_ROWS, STACK_SIZE};
use rayon::prelude::*;

use self::binary::{BinaryTree, Leaf};
use super::geometry::Geometry;
use super::quads::Part;
use super::{CacheLine, from_kernel, take};
use crate::{Bounds, SceneError, memory};

/// The nodes of all meshes and of the world.
#[derive(Debug)]
pub struct Bvh {
    pub(super) rows: Vec<CacheLine>,
    pub(super) bounds: Option<Bounds>,
    /// The most children that a ray can have waiting.
    pub stack_height: usize,
}

impl Bvh {
    /// Builds the nodes, and gives each instance its root.
    pub(super) fn new(geometry: &mut Geometry, width: usize) -> Result<Self, SceneError> {
        let (world, shared) = geometry.parts.split_last().expect("the world is always there");
        let quad_leaves = |part: &Part| {
            let leaf = |index: usize| Leaf::new(Aabb::of_quad(&geometry.quads[index]), index as u32 | LEAF_LINK);
            memory::collect(part.quads.clone().into_par_iter().map(leaf))
        };
        let meshes: Vec<_> = shared.par_iter().map(|part| BinaryTree::new(quad_leaves(part), width)).collect();
        let mut leaves = quad_leaves(world);
        leaves.extend((1..geometry.instances.len()).map(|index| {
            let place = Affine3A::from_cols_array(&bytemuck::cast(geometry.instances[index].to_world));
            Leaf::new(meshes[geometry.instance_parts[index]].bounds.placed(place), index as u32 | INSTANCE_LINK)
        }));
        let top = BinaryTree::new(leaves, width);

        let trees = || std::iter::once(&top).chain(&meshes);
        let lines = |nodes: u32| nodes as usize * NODE_ROWS as usize * width / 16;
        let mut rows = memory::zeroed(lines(trees().map(BinaryTree::wide_nodes).sum()));
        let (mut free, mut written) = (&mut rows[..], 0);
        let claim = |tree| {
            let (root, nodes) = (written, BinaryTree::wide_nodes(tree));
            written += nodes;
            (root, (tree, root, take(&mut free, lines(nodes))))
        };
        let (roots, claims): (Vec<_>, Vec<_>) = trees().map(claim).unzip();
        let heights: Vec<_> =
            claims.into_par_iter().map(|(tree, root, rows)| wide::write(tree, width, root, rows)).collect();
        let stack_height = heights[0] + 2 + heights[1..].iter().max().unwrap_or(&0);
        if width == 4 && stack_height > STACK_SIZE {
            return Err(SceneError::Invalid(format!(
                "its BVH needs a stack of {stack_height}, and the limit is {STACK_SIZE}"
            )));
        }
        let bounds = top.root.map(|_| Bounds { min: top.bounds.min.into(), max: top.bounds.max.into() });
        for (instance, &part) in geometry.instances.iter_mut().zip(&geometry.instance_parts).skip(1) {
            instance.root = roots[1 + part];
        }
        Ok(Self { rows, bounds, stack_height })
    }
}

/// Half the surface of a box of this size.
pub(super) fn half_area(size: Vec3A) -> f32 {
    size.dot(size.yzx())
}

#[derive(Clone, Copy, Debug)]
struct Aabb {
    min: Vec3A,
    max: Vec3A,
}

impl Aabb {
    const EMPTY: Self = Self { min: Vec3A::MAX, max: Vec3A::MIN };

    /// The watertight test may give a quad a ray that passes a few roundings beside it, so the box is padded. A flat
    /// box stays flat, which spares the rays that leave the quad a test against it.
    fn of_quad(quad: &Quad) -> Self {
        let tight = Self::around([quad.a, quad.b, quad.c, quad.d].map(|corner| from_kernel(corner).into()));
        let size = tight.max - tight.min;
        let padding =
            Vec3A::select(size.cmpgt(Vec3A::ZERO), Vec3A::splat(size.max_element() * 4.0 * f32::EPSILON), size);
        // Rays meet an emitter a little early, along its normal.
        let magnitude = tight.min.abs().max(tight.max.abs()).element_sum();
        let padding = padding + if quad.flags & QUAD_FRONT_EMITS == 0 { 0.0 } else { magnitude * ROUNDING };
        Self { min: tight.min - padding, max: tight.max + padding }
    }

    /// The box around this one's image, padded for the rounding of a ray on its way into an instance.
    fn placed(self, place: Affine3A) -> Self {
        let corners = Bounds { min: self.min.into(), max: self.max.into() }.corners();
        let tight = Self::around(corners.map(|corner| place.transform_point3a(corner.into())));
        let reach = (place.matrix3.abs() * self.min.abs().max(self.max.abs()) + place.translation.abs()).max_element();
        let padding = Vec3A::splat(reach * 16.0 * f32::EPSILON);
        Self { min: tight.min - padding, max: tight.max + padding }
    }

    fn around<const N: usize>(points: [Vec3A; N]) -> Self {
        points.into_iter().fold(Self::EMPTY, |sum, point| sum.union(Self { min: point, max: point }))
    }

    fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    fn half_area(self) -> f32 {
        half_area(self.max - self.min)
    }
}
