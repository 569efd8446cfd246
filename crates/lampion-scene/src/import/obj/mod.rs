//! The OBJ importer, and the reader behind the OBJ meshes of Mitsuba.

mod library;
mod material;
mod parts;
mod reader;
mod statements;

use std::collections::HashMap;
use std::path::Path;

use self::library::Library;
use self::parts::Parts;
use self::statements::{Keyword, Statement};
use super::assembly::Assembly;
use super::budget::Budget;
use super::geometry::attributes::wind_along_normals;
use super::notes::Notes;
use super::text::Line;
use crate::error::Checked;
use crate::{Instance, Mesh, Scene};

/// Each object becomes one mesh for each of its materials.
pub fn import(path: &Path) -> Checked<Scene> {
    let mut assembly = Assembly::new();
    let mut outline = Outline::new(Line::first_of(path));
    let budget = &assembly.budget;
    let meshes = reader::read(path, budget, |statement, line, parts| outline.follow(statement, line, parts, budget))?;
    assembly.notes = outline.notes;
    if meshes.is_empty() {
        assembly.notes.add("The file has no faces, and points are left out", Line::first_of(path).file);
    }
    let mut library = Library::default();
    for (names, line) in &outline.libraries {
        library.add_files(names, path, line, &mut assembly)?;
    }
    let mut materials = HashMap::new();
    for (mut mesh, (names, line)) in
        meshes.into_iter().zip(outline.parts).filter(|(mesh, _)| !mesh.triangles.is_empty())
    {
        let key = (names.material, mesh.colors.is_empty());
        mesh.material = match materials.get(&key) {
            Some(&material) => material,
            None => library.material(&key.0, !mesh.colors.is_empty(), &line, &mut assembly)?,
        };
        materials.insert(key, mesh.material);
        if assembly.has_sides(mesh.material) {
            wind_along_normals(&mut mesh);
        }
        let mesh = assembly.scene.add_mesh(Mesh { name: names.object.clone(), ..mesh });
        assembly.scene.instances.push(Instance { name: names.object, mesh, transform: Default::default() });
    }
    assembly.finish()
}

/// All faces as one mesh, without materials or smoothing groups.
pub fn read_mesh(path: &Path, budget: &Budget) -> Checked<Mesh> {
    Ok(reader::read(path, budget, |_, _, _| Ok(()))?.pop().unwrap_or_default())
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct PartNames {
    object: String,
    material: String,
}

/// What an OBJ file says besides its geometry.
struct Outline {
    current: PartNames,
    /// Each part's names, and where it starts.
    parts: Vec<(PartNames, Line)>,
    part_indices: HashMap<PartNames, usize>,
    libraries: Vec<(String, Line)>,
    notes: Notes,
}

impl Outline {
    fn new(start: Line) -> Self {
        Self {
            current: PartNames::default(),
            parts: vec![(PartNames::default(), start)],
            part_indices: [(PartNames::default(), 0)].into(),
            libraries: Vec::new(),
            notes: Notes::default(),
        }
    }

    fn follow(&mut self, statement: &Statement, line: Line, parts: &mut Parts, budget: &Budget) -> Checked {
        match statement {
            Statement::SmoothingGroup(group) => parts.smoothing_group = *group,
            Statement::LeftOut(remark) => self.notes.add(**remark, line),
            Statement::Named(named) => {
                match named.as_ref().clone() {
                    (Keyword::Library, names) => self.libraries.push((names, line.clone())),
                    (Keyword::Object, name) => self.current.object = name,
                    (Keyword::Material, name) => self.current.material = name,
                }
                let copied_names = 4 * (self.current.object.len() + self.current.material.len());
                budget.spend::<u8>((size_of::<(Mesh, Instance)>() + copied_names) as u64)?;
                parts.current = *self.part_indices.entry(self.current.clone()).or_insert_with(|| {
                    self.parts.push((self.current.clone(), line));
                    self.parts.len() - 1
                });
            }
            Statement::Face { .. } => {}
        }
        Ok(())
    }
}
