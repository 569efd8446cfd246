//! Places meshes. One with a single instance is flattened into the world; the others stay shared.

use std::ops::Range;

use glam::{Affine3A, Vec3};
use lampion_kernel::geometry::{Attribute, Corners, Instance, Quad, Transform};

use super::materials::Materials;
use super::quads::{Packed, Part, pack};
use super::{within_limit, within_memory};
use crate::{Mesh, Scene, SceneError};

/// The most triangles that may be stored, shared ones counted once.
const MAX_TRIANGLES: u64 = 1 << 28;
/// Beyond this length along an axis, the square of a placed triangle's area overflows.
const MAX_EDGE: f32 = 2.0e9;
/// The most emissive triangles, counting each instance.
const MAX_EMITTERS: u64 = 1 << 25;
/// The peak of memory while the BVH is built, for triangles that pair into quads. Others take twice as much.
const BYTES_PER_TRIANGLE: u64 = 128;
/// The peak of memory while the light tree is built.
const BYTES_PER_EMITTER: u64 = 256;

/// One of the scene's instances that emits.
#[derive(Debug)]
pub(super) struct EmissivePlacement {
    pub scene_instance: usize,
    /// The index of the kernel's instance that holds it.
    pub instance: usize,
    /// Its triangles among that instance's emissive ones.
    pub emitters: Range<u32>,
}

#[derive(Debug, Default)]
pub(super) struct Geometry {
    /// Quad 0 has no area; unused links point to it.
    pub quads: Vec<Quad>,
    pub corners: Vec<Corners>,
    pub attributes: Vec<Attribute>,
    /// The shared meshes, then the world.
    pub parts: Vec<Part>,
    /// The world, then the placements of shared meshes.
    pub instances: Vec<Instance>,
    /// The index of each instance's part.
    pub instance_parts: Vec<usize>,
    pub emissive_placements: Vec<EmissivePlacement>,
    pub emitter_count: u32,
}

impl Geometry {
    pub fn new(scene: &Scene, materials: &Materials) -> Result<Self, SceneError> {
        let mut placements = vec![Vec::new(); scene.meshes.len()];
        for (index, instance) in scene.instances.iter().enumerate() {
            placements[instance.mesh].push((index, instance.transform));
        }
        let (mut shared, mut flattened) = (Vec::new(), Vec::new());
        for (mesh, places) in scene.meshes.iter().zip(placements) {
            let (mut sharing, mut copied): (Vec<_>, Vec<_>) =
                places.into_iter().partition(|(_, place)| is_well_conditioned(place));
            if sharing.len() > 1 {
                require_short_edges(mesh, &sharing)?;
                shared.push((mesh, sharing));
            } else {
                copied.append(&mut sharing);
            }
            flattened.push((mesh, copied));
        }
        let copies = flattened.iter().map(|(mesh, places)| (mesh.triangles.len() * places.len()) as u64);
        let stored = copies.chain(shared.iter().map(|(mesh, _)| mesh.triangles.len() as u64)).sum();
        let stored = within_limit(stored, MAX_TRIANGLES, "stored triangles")?;
        within_memory(stored, BYTES_PER_TRIANGLE, "stored triangles")?;

        let alone = shared.iter().map(|&(mesh, _)| vec![(mesh, Affine3A::IDENTITY)]);
        let in_world = || flattened.iter().flat_map(|(mesh, places)| places.iter().map(move |&place| (*mesh, place)));
        let world = in_world().map(|(mesh, (_, place))| (mesh, place)).collect();
        let Packed { quads, corners, attributes, mut parts } =
            pack(&alone.chain([world]).collect::<Vec<_>>(), materials)?;
        let world = parts.pop().expect("the world is always there");

        let mut geometry = Self { quads, corners, attributes, ..Self::default() };
        geometry.add_instance(Affine3A::IDENTITY, 0);
        for ((_, places), part) in shared.into_iter().zip(parts).filter(|(_, part)| !part.quads.is_empty()) {
            for (index, place) in places {
                geometry.note_emitters(index, geometry.instances.len(), 0..part.emitter_count);
                geometry.add_instance(place, geometry.parts.len());
            }
            geometry.parts.push(part);
        }
        for ((_, (index, _)), emitters) in in_world().zip(&world.mesh_emitters) {
            geometry.note_emitters(index, 0, emitters.clone());
        }
        geometry.instance_parts[0] = geometry.parts.len();
        geometry.parts.push(world);

        let instance_count = geometry.instances.len() as u32;
        for (instance, &part) in geometry.instances.iter_mut().zip(&geometry.instance_parts) {
            let Range { start, end } = geometry.parts[part].quads;
            (instance.first_quad, instance.quad_end, instance.count) = (start as u32, end as u32, instance_count);
            instance.first_emitter = geometry.emitter_count;
            let count = u64::from(geometry.emitter_count) + u64::from(geometry.parts[part].emitter_count);
            geometry.emitter_count = within_limit(count, MAX_EMITTERS, "or more emissive triangles")?;
        }
        within_memory(geometry.emitter_count, BYTES_PER_EMITTER, "emissive triangles")?;
        Ok(geometry)
    }

    fn note_emitters(&mut self, scene_instance: usize, instance: usize, emitters: Range<u32>) {
        if !emitters.is_empty() {
            self.emissive_placements.push(EmissivePlacement { scene_instance, instance, emitters });
        }
    }

    fn add_instance(&mut self, place: Affine3A, part: usize) {
        let pack = |affine: Affine3A| bytemuck::cast::<_, Transform>(affine.to_cols_array());
        self.instance_parts.push(part);
        self.instances.push(Instance {
            to_world: pack(place),
            to_object: pack(place.as_daffine3().inverse().as_affine3a()),
            handedness: place.matrix3.determinant().signum(),
            ..Instance::default()
        });
    }
}

/// Refuses an instance that stretches a shared mesh until the kernel cannot find its triangles' normals.
fn require_short_edges(mesh: &Mesh, places: &[(usize, Affine3A)]) -> Result<(), SceneError> {
    let corners = mesh.triangles.iter().map(|triangle| triangle.map(|vertex| mesh.positions[vertex as usize]));
    let longest = corners.fold(Vec3::ZERO, |longest, [a, b, c]| longest.max(a.max(b).max(c) - a.min(b).min(c)));
    for (index, place) in places {
        let edge = (place.matrix3.abs() * longest).max_element();
        if edge > MAX_EDGE {
            let cause = format!("instance {index} has a triangle {edge:e} long, and the limit is {MAX_EDGE:e}");
            return Err(SceneError::Invalid(cause));
        }
    }
    Ok(())
}

/// Whether rays can be taken into the space of `place`. A squashed mesh still has surfaces, which only a copy shows.
fn is_well_conditioned(place: &Affine3A) -> bool {
    let linear = place.as_daffine3().matrix3;
    let norm = |matrix: glam::DMat3| matrix.to_cols_array().map(f64::abs).into_iter().sum::<f64>();
    norm(linear) * norm(linear.inverse()) < 1.0e4
}
