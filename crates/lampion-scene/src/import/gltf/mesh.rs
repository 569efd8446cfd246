//! Primitives, as indexed triangles.

use std::ops::Range;

use super::accessor::Accessor;
use super::deform::{Skeleton, morph};
use super::vertices::{Decompressed, Vertices};
use super::{Importer, draco, schema};
use crate::Mesh;
use crate::error::{Checked, Place, Within, item};

/// One of the file's meshes, as a node deforms it. Nodes that agree in all of this share their geometry.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Shape {
    pub mesh: usize,
    pub skin: Option<usize>,
    /// The bits of the morph targets' weights.
    pub weights: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq)]
enum Topology {
    List,
    Strip,
    Fan,
}

impl<'a> Importer<'a> {
    /// The scene's meshes for the primitives of a shape, which are added on first use.
    pub(super) fn meshes_of(&mut self, shape: Shape) -> Checked<Range<usize>> {
        if let Some(meshes) = self.meshes.get(&shape) {
            return Ok(meshes.clone());
        }
        let mesh = item(&self.file.document.meshes, "mesh", shape.mesh)?;
        let place = Place("mesh", shape.mesh, &mesh.name);
        let skeleton = shape.skin.map(|skin| Skeleton::new(self.file, skin, &self.placements)).transpose()?;
        let first = self.scene.meshes.len();
        for primitive in &mesh.primitives {
            self.file.budget.spend::<u8>((size_of::<Mesh>() + mesh.name.len()) as u64).within(place)?;
            let Some((mut geometry, vertices)) = self.geometry(primitive, place).within(place)? else { continue };
            let weights = shape.weights.iter().map(|&bits| f32::from_bits(bits));
            for (target, weight) in primitive.targets.iter().zip(weights).filter(|&(_, weight)| weight != 0.0) {
                morph(&mut geometry, &vertices.in_target(target), weight).within("a morph target").within(place)?;
            }
            if let Some(skeleton) = &skeleton {
                skeleton.deform(&mut geometry, &vertices).within(place)?;
            }
            self.clamp_fractions("COLOR_0", bytemuck::cast_slice_mut(&mut geometry.colors), place);
            let material = self.material_of(self.variant_material(primitive).or(primitive.material))?;
            self.scene.meshes.push(Mesh { name: mesh.name.clone(), material, ..geometry });
        }
        self.meshes.insert(shape, first..self.scene.meshes.len());
        Ok(first..self.scene.meshes.len())
    }

    fn variant_material(&self, primitive: &schema::Primitive) -> Option<usize> {
        let (variant, mappings) = (self.variant?, &primitive.extensions.variants.mappings);
        Some(mappings.iter().find(|mapping| mapping.variants.contains(&variant))?.material)
    }

    /// An undeformed mesh without name or material, and its source; or `None` if the primitive has no surface.
    fn geometry(&mut self, primitive: &'a schema::Primitive, place: Place) -> Checked<Option<(Mesh, Vertices<'a>)>> {
        let topology = match primitive.mode {
            Some(0..=3) => return self.leave_out("Points and lines are left out", place),
            Some(4) | None => Topology::List,
            Some(5) => Topology::Strip,
            Some(6) => Topology::Fan,
            Some(mode) => return Err(format!("{mode} is not a primitive mode")),
        };
        if !primitive.attributes.contains_key("POSITION") {
            return self.leave_out("Primitives without positions are left out", place);
        }
        self.note_extensions(&primitive.extensions.others, place);
        let (mut corners, mut vertices, topology) = match &primitive.extensions.draco {
            Some(compressed) => {
                let (corners, attributes) =
                    draco::decompress(self.file, compressed, &primitive.attributes).within("Draco")?;
                (corners, Vertices::new(self.file, &primitive.attributes, attributes), Topology::List)
            }
            None => {
                let vertices = Vertices::new(self.file, &primitive.attributes, Decompressed::new());
                (self.corners(primitive.indices, vertices.count()?)?, vertices, topology)
            }
        };
        if corners.is_empty() {
            return Ok(None);
        }
        if corners.len() < 3 {
            return self.leave_out("Primitives with fewer than three corners are left out", place);
        }
        if topology == Topology::List && corners.len() % 3 != 0 {
            self.notes.add("Corners after the last whole triangle are left out", place);
        }
        vertices.select(&mut corners)?;
        let uv_sets = (0..).map(|set| format!("TEXCOORD_{set}")).take_while(|name| vertices.has(name));
        let mesh = Mesh {
            positions: vertices.read("POSITION")?,
            normals: vertices.read("NORMAL")?,
            tangents: if vertices.has("NORMAL") { vertices.read("TANGENT")? } else { Vec::new() },
            uv_sets: uv_sets.map(|name| vertices.read(&name)).collect::<Checked<_>>()?,
            colors: vertices.read_padded("COLOR_0", 1.0)?,
            triangles: self.triangulate(corners, topology)?,
            ..Mesh::default()
        };
        Ok(Some((mesh, vertices)))
    }

    fn leave_out<T>(&mut self, remark: &str, place: Place) -> Checked<Option<T>> {
        self.notes.add(remark, place);
        Ok(None)
    }

    fn corners(&self, indices: Option<usize>, vertex_count: u32) -> Checked<Vec<u32>> {
        match indices {
            Some(indices) => Accessor::open(self.file, indices)?.indices(),
            None => self.file.budget.spend::<u32>(vertex_count.into()).map(|()| (0..vertex_count).collect()),
        }
    }

    fn triangulate(&self, mut corners: Vec<u32>, topology: Topology) -> Checked<Vec<[u32; 3]>> {
        if topology == Topology::List {
            corners.truncate(corners.len() / 3 * 3);
            return Ok(bytemuck::cast_vec(corners.into_boxed_slice().into_vec()));
        }
        self.file.budget.spend::<[u32; 3]>(corners.len() as u64)?;
        let triangle = |(index, &[a, b, c]): (usize, &[u32; 3])| match topology {
            Topology::Fan => [b, c, corners[0]],
            _ if index % 2 == 0 => [a, b, c],
            _ => [a, c, b],
        };
        Ok(corners.array_windows().enumerate().map(triangle).collect())
    }
}
