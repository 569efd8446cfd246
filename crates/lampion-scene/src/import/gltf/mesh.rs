//! Primitives, as indexed triangles.

use std::ops::Range;

use bytemuck::Pod;
use glam::{Vec3, Vec4};

use super::accessor::Accessor;
use super::file::GltfFile;
use super::{Importer, schema};
use crate::Mesh;
use crate::error::{Checked, Place, Within, ensure, item};

#[derive(Clone, Copy, PartialEq)]
enum Topology {
    List,
    Strip,
    Fan,
}

impl Importer<'_> {
    /// The scene's meshes for the primitives of one of the file's meshes, which are added on first use.
    pub(super) fn meshes_of(&mut self, index: usize) -> Checked<Range<usize>> {
        if let Some(meshes) = self.meshes.get(&index) {
            return Ok(meshes.clone());
        }
        let mesh = item(&self.file.document.meshes, "mesh", index)?;
        let place = Place("mesh", index, &mesh.name);
        let first = self.scene.meshes.len();
        for primitive in &mesh.primitives {
            self.file.budget.spend::<u8>((size_of::<Mesh>() + mesh.name.len()) as u64).within(place)?;
            if let Some(geometry) = self.geometry(primitive, place).within(place)? {
                let material = self.material_of(primitive.material)?;
                self.scene.meshes.push(Mesh { name: mesh.name.clone(), material, ..geometry });
            }
        }
        self.meshes.insert(index, first..self.scene.meshes.len());
        Ok(first..self.scene.meshes.len())
    }

    /// A mesh without name or material, or `None` if the primitive has no surface.
    fn geometry(&mut self, primitive: &schema::Primitive, place: Place) -> Checked<Option<Mesh>> {
        let topology = match primitive.mode {
            Some(0..=3) => return self.leave_out("Points and lines are left out", place),
            Some(4) | None => Topology::List,
            Some(5) => Topology::Strip,
            Some(6) => Topology::Fan,
            Some(mode) => return Err(format!("{mode} is not a primitive mode")),
        };
        let Some(&positions) = primitive.attributes.get("POSITION") else {
            return self.leave_out("Primitives without positions are left out", place);
        };
        self.note_extensions(&primitive.extensions, place);
        if !primitive.targets.is_empty() {
            self.notes.add("Morph targets are ignored", place);
        }
        let vertex_count = Accessor::open(self.file, positions)?.count();
        let mut corners = self.corners(primitive.indices, vertex_count)?;
        if corners.len() < 3 {
            return self.leave_out("Primitives with fewer than three corners are left out", place);
        }
        if topology == Topology::List && corners.len() % 3 != 0 {
            self.notes.add("Corners after the last whole triangle are left out", place);
        }
        let used = rebase(&mut corners, vertex_count)?;
        let vertices = Vertices { file: self.file, attributes: &primitive.attributes, used };
        let mut colors = vertices.colors()?;
        self.clamp_fractions("COLOR_0", bytemuck::cast_slice_mut(&mut colors), place);
        let uv_sets = (0..).map(|set| vertices.read(&format!("TEXCOORD_{set}")));
        let uv_sets = uv_sets.take_while(|uvs| !uvs.as_ref().is_ok_and(Vec::is_empty)).collect::<Checked<_>>()?;
        Ok(Some(Mesh {
            positions: vertices.read("POSITION")?,
            normals: vertices.read("NORMAL")?,
            tangents: vertices.read("TANGENT")?,
            uv_sets,
            colors,
            triangles: self.triangulate(corners, topology)?,
            ..Mesh::default()
        }))
    }

    fn leave_out(&mut self, remark: &str, place: Place) -> Checked<Option<Mesh>> {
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

/// Returns the range of vertices that the corners use, and makes them count from its start. Primitives often share
/// long vertex arrays, of which each should copy only its own part.
fn rebase(corners: &mut [u32], vertex_count: u32) -> Checked<Range<u32>> {
    let (first, last) = corners.iter().fold((u32::MAX, 0), |(first, last), &at| (first.min(at), last.max(at)));
    ensure!(last < vertex_count, "index {last} is beyond its {vertex_count} vertices");
    if first > 0 {
        corners.iter_mut().for_each(|corner| *corner -= first);
    }
    Ok(first..last + 1)
}

/// The used part of a primitive's attributes.
struct Vertices<'a> {
    file: &'a GltfFile,
    attributes: &'a schema::Attributes,
    used: Range<u32>,
}

impl Vertices<'_> {
    fn open(&self, name: &str) -> Checked<Option<Accessor<'_>>> {
        self.attributes.get(name).map(|&index| Accessor::open(self.file, index)).transpose().within(name)
    }

    /// An attribute's values, or none if it is absent.
    fn read<T: Pod>(&self, name: &str) -> Checked<Vec<T>> {
        self.open(name)?.map_or(Ok(Vec::new()), |accessor| accessor.vectors(self.used.clone()).within(name))
    }

    fn colors(&self) -> Checked<Vec<Vec4>> {
        if self.open("COLOR_0")?.is_some_and(|accessor| accessor.width() == 3) {
            return Ok(self.read::<Vec3>("COLOR_0")?.into_iter().map(|color| color.extend(1.0)).collect());
        }
        self.read("COLOR_0")
    }
}
