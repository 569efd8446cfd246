//! Shapes and their instances. Shapes that differ only in their place share one mesh.

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use glam::{Affine2, Affine3A, Vec2};
use rayon::prelude::*;

use super::surface::has_sides;
use super::{Assembly, Surface};
use crate::error::{Checked, Within};
use crate::import::budget::Budget;
use crate::import::geometry::attributes;
use crate::import::geometry::primitives::Primitive;
use crate::import::text::Line;
use crate::import::{obj, ply, serialized};
use crate::{Instance, Material, Mesh};

/// Round shapes get coarser once they would need more triangles than this.
const ROUND_TRIANGLES: usize = 4_000_000;
const SEGMENTS: std::ops::RangeInclusive<u32> = 8..=96;

#[derive(Debug)]
pub enum Geometry {
    /// Its indices must be in range, and its attributes as long as its positions.
    Mesh(Box<Mesh>),
    Primitive(Primitive),
    File(PathBuf, MeshFormat),
}

#[derive(Clone, Copy, Debug)]
pub enum MeshFormat {
    Obj,
    Ply,
    /// With the index of the mesh in its file.
    Serialized(u32),
}

/// What is done to geometry once it is read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Treatment {
    pub normals: Normals,
    pub inside_out: bool,
    /// Turns it inside out once more if it has no normals of its own.
    pub inside_out_without_normals: bool,
    pub keep_colors: bool,
    pub uv_transform: Option<Affine2>,
    /// For the corners of every triangle, if it is textured but has no coordinates.
    pub default_uvs: [Vec2; 3],
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Normals {
    #[default]
    Own,
    OwnOrSmooth,
    Flat,
}

/// A mesh, and its transform within a group.
#[derive(Clone, Copy)]
pub struct Placed(pub usize, pub Affine3A);

#[derive(Default)]
pub struct Shapes {
    pending: Vec<Shape>,
    /// The meshes of files and primitives, by all that describes them.
    shared: HashMap<String, usize>,
    placements: Vec<(Rc<[Placed]>, Affine3A, String)>,
}

struct Shape {
    geometry: Geometry,
    treatment: Treatment,
    material: usize,
    line: Line,
}

impl Assembly {
    /// Returns the index of the mesh, or `None` if it would be invisible.
    pub fn shape(
        &mut self,
        geometry: Geometry,
        treatment: Treatment,
        surface: &Surface,
        line: &Line,
    ) -> Checked<Option<usize>> {
        let material = match (surface.opacity.is_black(), surface.emission.is_black()) {
            (true, true) => return Ok(None),
            (true, false) => {
                self.notes.add("Invisible surfaces that emit are opaque and black", line);
                self.material(&Surface { opacity: 1.0.into(), color: 0.0.into(), ..surface.clone() }, line)?
            }
            (false, _) => self.material(surface, line)?,
        };
        let new = self.shapes.pending.len();
        if !matches!(geometry, Geometry::Mesh(_)) {
            let known = *self.shapes.shared.entry(format!("{geometry:?}{treatment:?}{material}")).or_insert(new);
            if known != new {
                return Ok(Some(known));
            }
        }
        if let Geometry::File(path, _) = &geometry {
            // Its allowance must not depend on the order in which threads open files.
            self.budget.open(path).within(path.display())?;
        }
        self.budget.spend::<(Shape, Mesh, Mesh)>(1)?;
        self.shapes.pending.push(Shape { geometry, treatment, material, line: line.clone() });
        Ok(Some(new))
    }

    /// Puts a group of meshes into the world.
    pub fn place(&mut self, group: Rc<[Placed]>, transform: Affine3A, name: &str) -> Checked {
        self.budget.spend::<u8>((group.len() as u64).saturating_mul((size_of::<Instance>() + name.len()) as u64))?;
        self.shapes.placements.push((group, transform, name.into()));
        Ok(())
    }

    pub(super) fn build_shapes(&mut self) -> Checked {
        let segments = self.choose_segments();
        let Shapes { pending, placements, .. } = std::mem::take(&mut self.shapes);
        let (materials, budget) = (&self.scene.materials, &self.budget);
        let meshes: Vec<_> = pending.into_par_iter().map(|shape| shape.build(segments, materials, budget)).collect();
        let first = self.scene.meshes.len();
        for mesh in meshes {
            self.scene.meshes.push(mesh?);
        }
        let instances = &mut self.scene.instances;
        instances.try_reserve_exact(placements.iter().map(|(group, ..)| group.len()).sum()).within("its instances")?;
        for (group, outer, name) in placements {
            let instance =
                |&Placed(mesh, inner)| Instance { name: name.clone(), mesh: first + mesh, transform: outer * inner };
            instances.extend(group.iter().map(instance));
        }
        Ok(())
    }

    /// Triangles cost memory once for each mesh, and again for each instance that emits.
    fn choose_segments(&mut self) -> u32 {
        let is_round =
            |shape: &&Shape| matches!(shape.geometry, Geometry::Primitive(primitive) if primitive.is_round());
        let placed = self.shapes.placements.iter().flat_map(|(group, ..)| group.iter());
        let round = placed.map(|&Placed(mesh, _)| &self.shapes.pending[mesh]).filter(is_round);
        let lamps = round.filter(|shape| self.scene.materials[shape.material].emission.max_element() > 0.0).count();
        let meshes = self.shapes.pending.iter().filter(is_round);
        let segments = (ROUND_TRIANGLES / lamps.max(meshes.clone().count()).max(1)).isqrt() as u32 / 4 * 4;
        let segments = segments.clamp(*SEGMENTS.start(), *SEGMENTS.end());
        let remark = format!("Spheres, disks and cylinders are meshes of {segments} segments around");
        meshes.for_each(|shape| self.notes.add(&remark, &shape.line));
        segments
    }
}

impl Shape {
    fn build(self, segments: u32, materials: &[Material], budget: &Budget) -> Checked<Mesh> {
        let mut mesh = match self.geometry {
            Geometry::Mesh(mesh) => *mesh,
            Geometry::Primitive(primitive) => primitive.mesh(segments),
            Geometry::File(path, format) => {
                let mesh = match format {
                    MeshFormat::Obj => obj::read_mesh(&path, budget),
                    MeshFormat::Ply => ply::read_mesh(&path, budget),
                    MeshFormat::Serialized(index) => serialized::read_mesh(&path, index, budget),
                };
                let name = Line::first_of(&path).file;
                Mesh { name: name.to_string(), ..mesh.within(&name).within(&self.line)? }
            }
        };
        self.treatment.apply(&mut mesh, &materials[self.material], budget).within(&self.line)?;
        Ok(Mesh { material: self.material, ..mesh })
    }
}

impl Treatment {
    fn apply(self, mesh: &mut Mesh, material: &Material, budget: &Budget) -> Checked {
        if !self.keep_colors {
            mesh.colors = Vec::new();
        }
        if self.normals == Normals::Flat {
            mesh.normals = Vec::new();
        }
        if has_sides(material) {
            attributes::wind_along_normals(mesh);
        }
        if self.inside_out != (self.inside_out_without_normals && mesh.normals.is_empty()) {
            attributes::flip(mesh);
        }
        if self.normals == Normals::OwnOrSmooth && mesh.normals.is_empty() {
            mesh.normals = attributes::smooth_normals(&mesh.positions, mesh.triangles.iter().copied());
        }
        if let Some(transform) = self.uv_transform {
            attributes::transform_uvs(mesh, transform);
        }
        if mesh.uv_sets.is_empty() && material.textures().next().is_some() {
            budget.spend::<[[f32; 12]; 3]>(mesh.triangles.len() as u64)?;
            attributes::set_corner_uvs(mesh, self.default_uvs.repeat(mesh.triangles.len()));
        }
        if material.normal_texture.is_some() || material.anisotropy.is_some() {
            attributes::set_tangents_along_u(mesh);
        }
        Ok(())
    }
}
