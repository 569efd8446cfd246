//! Packs meshes into quads. A mesh with one instance is flattened into the world; the others stay shared.

use std::collections::HashSet;
use std::ops::Range;

use glam::{Affine3A, Mat3A, Vec2, Vec3, Vec3A, Vec4};
use lampion_kernel::geometry::{
    Attribute, Corners, HAS_COLORS, HAS_NORMALS, HAS_TANGENTS, Instance, QUAD_BACK_EMITS, QUAD_FRONT_EMITS,
    QUAD_HAS_ALPHA, Quad, Transform, Triangle, UV_COUNT_SHIFT,
};
use lampion_kernel::material::{MATERIAL_EMITS, MATERIAL_TWO_SIDED};
use lampion_kernel::scene::NONE;

use super::materials::{ANY_ALPHA, Materials, bits};
use super::{to_kernel, within_limit, within_memory};
use crate::{Mesh, Scene, SceneError};

/// The most triangles that may be stored, shared ones counted once.
const MAX_TRIANGLES: u64 = 1 << 28;
/// Beyond this, the squares of areas overflow.
const MAX_COORDINATE: f32 = 5.0e8;
/// The same for the edges of a shared mesh's triangles in the world, along each axis.
const MAX_EDGE: f32 = 2.0e9;
/// The most emissive triangles, counting each instance.
const MAX_EMITTERS: u64 = 1 << 25;
/// The peak of memory while the BVH is built, for triangles that pair into quads. Others take twice as much.
const BYTES_PER_TRIANGLE: u64 = 128;
/// The peak of memory while the light tree is built.
const BYTES_PER_EMITTER: u64 = 256;

/// A run of quads with a BVH of its own.
#[derive(Clone, Debug, Default)]
pub(super) struct Part {
    pub quads: Range<usize>,
    /// The quads that emit.
    pub emissive_quads: Vec<u32>,
    emitter_count: u32,
    /// Those of the emissive triangles so far.
    emitter_fingerprints: HashSet<u64>,
}

impl Part {
    fn finished(self) -> Self {
        Self { emitter_fingerprints: HashSet::new(), ..self }
    }
}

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

        let mut geometry = Self::default();
        geometry.quads.reserve(stored as usize + 1);
        geometry.quads.push(Quad::default());
        geometry.add_instance(Affine3A::IDENTITY, 0);
        for (mesh, places) in shared {
            let mut part = geometry.new_part();
            geometry.add_mesh(&mut part, mesh, Affine3A::IDENTITY, materials)?;
            if !part.quads.is_empty() {
                for (index, place) in places {
                    geometry.note_emitters(index, geometry.instances.len(), 0..part.emitter_count);
                    geometry.add_instance(place, geometry.parts.len());
                }
                geometry.parts.push(part.finished());
            }
        }
        let mut world = geometry.new_part();
        for (mesh, places) in flattened {
            for (index, place) in places {
                let earlier_emitters = world.emitter_count;
                geometry.add_mesh(&mut world, mesh, place, materials)?;
                geometry.note_emitters(index, 0, earlier_emitters..world.emitter_count);
            }
        }
        geometry.instance_parts[0] = geometry.parts.len();
        geometry.parts.push(world.finished());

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

    fn new_part(&self) -> Part {
        Part { quads: self.quads.len()..self.quads.len(), ..Part::default() }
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

    fn add_mesh(
        &mut self,
        part: &mut Part,
        mesh: &Mesh,
        place: Affine3A,
        materials: &Materials,
    ) -> Result<(), SceneError> {
        let positions: Vec<Vec3> = mesh.positions.iter().map(|&position| place.transform_point3(position)).collect();
        let mirrored = place.matrix3.determinant() < 0.0;
        let attributes = self.add_attributes(mesh, place.matrix3)?;
        let flags = materials.flags(mesh.material);
        let (emits, two_sided) = (flags & MATERIAL_EMITS != 0, flags & MATERIAL_TWO_SIDED != 0);
        let has_alpha = flags & ANY_ALPHA != 0;
        let quad_flags =
            bits([(QUAD_HAS_ALPHA, has_alpha), (QUAD_FRONT_EMITS, emits), (QUAD_BACK_EMITS, emits && two_sided)]);
        let reach = positions.iter().fold(Vec3::ZERO, |reach, position| reach.max(position.abs())).max_element();
        if reach > MAX_COORDINATE {
            return Err(SceneError::Invalid(format!(
                "mesh {:?} reaches {reach:e}, and the limit is {MAX_COORDINATE:e}",
                mesh.name
            )));
        }
        let mut seen = std::mem::take(&mut part.emitter_fingerprints);
        let mut faces = (mesh.triangles.iter())
            .map(|&[a, b, c]| if mirrored { [a, c, b] } else { [a, b, c] })
            .map(|vertices| Face { vertices, points: vertices.map(|vertex| positions[vertex as usize]) })
            .filter(Face::has_area)
            // Rays find one of two identical emitters, so light sampling must not find both.
            .filter(|face| !emits || has_alpha || seen.insert(face.fingerprint(two_sided)))
            .peekable();
        while let Some(face) = faces.next() {
            let (first, second) = match faces.peek().and_then(|&next| face.pair_with(next)) {
                Some((first, second)) => (first, faces.next().map(|_| second)),
                None => (face.apex_first(), None),
            };
            let [a, b, c] = first.points.map(to_kernel);
            let emitter = part.emitter_count;
            if emits {
                part.emissive_quads.push(self.quads.len() as u32);
                part.emitter_count += 1 + u32::from(second.is_some());
            }
            self.quads.push(Quad {
                a,
                b,
                c,
                d: second.map_or(c, |second| to_kernel(second.points[2])),
                material: mesh.material as u32,
                flags: quad_flags,
                emitter,
                corners: attributes.map_or(NONE, |_| self.corners.len() as u32),
            });
            if let Some(VertexLayout { first: start, stride, layout }) = attributes {
                let corners =
                    |face: Face| Corners { first: face.vertices.map(|vertex| start + vertex * stride), layout };
                self.corners.extend([Some(first), second].into_iter().flatten().map(corners));
            }
        }
        part.quads.end = self.quads.len();
        part.emitter_fingerprints = seen;
        Ok(())
    }

    /// Appends the vertices' attributes as [`Corners`] describes, if they have any.
    fn add_attributes(&mut self, mesh: &Mesh, linear: Mat3A) -> Result<Option<VertexLayout>, SceneError> {
        let present =
            [(HAS_NORMALS, mesh.normals.len()), (HAS_TANGENTS, mesh.tangents.len()), (HAS_COLORS, mesh.colors.len())];
        let bits: u32 = present.into_iter().filter_map(|(bit, count)| (count > 0).then_some(bit)).sum();
        let stride = bits.count_ones() + mesh.uv_sets.len().div_ceil(2) as u32;
        if stride == 0 {
            return Ok(None);
        }
        let first = self.attributes.len();
        within_limit(
            first as u64 + mesh.positions.len() as u64 * u64::from(stride),
            1 << 29,
            "or more vertex attributes",
        )?;
        let handedness = linear.determinant().signum();
        let [x, y, z] = [linear.x_axis, linear.y_axis, linear.z_axis];
        let normal_map = Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y)) * handedness;
        for vertex in 0..mesh.positions.len() {
            let normal = mesh.normals.get(vertex).map(|&normal| (normal_map * normal).normalize_or_zero().extend(0.0));
            let tangent = (mesh.tangents.get(vertex))
                .map(|tangent| (linear * tangent.truncate()).normalize_or_zero().extend(tangent.w * handedness));
            let uv = |set: Option<&Vec<Vec2>>| set.and_then(|uvs| uvs.get(vertex)).copied().unwrap_or_default();
            let uv_pairs = mesh.uv_sets.chunks(2).map(|sets| Vec4::from((uv(sets.first()), uv(sets.get(1)))));
            let values = normal.into_iter().chain(tangent).chain(mesh.colors.get(vertex).copied()).chain(uv_pairs);
            self.attributes.extend(values.map(bytemuck::cast::<Vec4, Attribute>));
        }
        Ok(Some(VertexLayout {
            first: first as u32,
            stride,
            layout: bits | (mesh.uv_sets.len() as u32) << UV_COUNT_SHIFT,
        }))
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

#[derive(Clone, Copy)]
struct VertexLayout {
    first: u32,
    stride: u32,
    layout: u32,
}

/// A triangle of a mesh, with its corners placed.
#[derive(Clone, Copy)]
struct Face {
    vertices: [u32; 3],
    points: [Vec3; 3],
}

impl Face {
    /// Whether the kernel can find its normal.
    fn has_area(&self) -> bool {
        const LEAST_SQUARED_AREA: f32 = 1.0e-35;
        let [a, b, c] = self.points;
        let (first, second) = (Vec3A::from(b - a), Vec3A::from(c - a));
        let rough = first.cross(second).length_squared();
        // Only slivers need the kernel's own cross product, which is slow without fused instructions.
        if rough > 1.0e-10 * first.length_squared() * second.length_squared() {
            return rough >= LEAST_SQUARED_AREA;
        }
        let normal = Triangle { a: to_kernel(a), b: to_kernel(b), c: to_kernel(c) }.area_normal();
        normal.dot(normal) >= LEAST_SQUARED_AREA
    }

    /// A hash of its corners that does not depend on which comes first, nor for `two_sided` on their direction.
    fn fingerprint(&self, two_sided: bool) -> u64 {
        let stir = |x: u64| (x ^ x >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let hash = |point: Vec3| {
            stir((point + 0.0).to_array().into_iter().fold(1, |sum, x| stir(sum ^ u64::from(x.to_bits()))))
        };
        let [a, b, c] = self.points.map(hash);
        let ascending = [a < b, b < c, c < a].into_iter().filter(|&step| step).count() == 2;
        a.wrapping_add(b).wrapping_add(c) ^ u64::from(ascending && !two_sided)
    }

    fn starting_at(self, corner: usize) -> Self {
        let order = [[0, 1, 2], [1, 2, 0], [2, 0, 1], [0, 1, 2]][corner];
        Self { vertices: order.map(|index| self.vertices[index]), points: order.map(|index| self.points[index]) }
    }

    /// The face starting opposite its shortest edge, so that a sliver can be cut along its length.
    fn apex_first(self) -> Self {
        let [a, b, c] = self.points;
        self.starting_at(Vec3::new(b.distance_squared(c), c.distance_squared(a), a.distance_squared(b)).min_position())
    }

    /// The two faces as `abc` and `acd`, if they share an edge and one box suits both.
    fn pair_with(self, other: Self) -> Option<(Self, Self)> {
        let (first, second) = (0..3).find_map(|corner| {
            let start = other.points.iter().position(|&point| point == self.points[corner])?;
            let (first, second) = (self.starting_at(corner), other.starting_at(start));
            (first.points[2] == second.points[1]).then_some((first, second))
        })?;
        let [a, b, c] = first.points.map(Vec3A::from);
        let d = Vec3A::from(second.points[2]);
        let half_area = |p: Vec3A, q: Vec3A| super::bvh::half_area(a.max(c).max(p).max(q) - a.min(c).min(p).min(q));
        (half_area(b, d) <= 1.25 * (half_area(b, b) + half_area(d, d))).then_some((first, second))
    }
}
