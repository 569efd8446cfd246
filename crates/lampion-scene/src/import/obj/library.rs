//! MTL files, split into materials and their statements. Only the materials in use are interpreted.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::material;
use super::statements::first_statement;
use crate::error::{Checked, Within};
use crate::import::assembly::Assembly;
use crate::import::notes::Notes;
use crate::import::paths;
use crate::import::text::{self, Line, Words};

/// One `newmtl` and the lines after it.
pub struct Definition {
    pub line: Line,
    /// Each keyword, in lower case, with what follows it.
    pub statements: Vec<(String, Vec<u8>, Line)>,
    /// Where its textures are looked for: beside its file, then beside the OBJ file.
    pub folders: Rc<[PathBuf; 2]>,
    /// Blender gives some statements meanings of its own.
    pub is_from_blender: bool,
}

#[derive(Default)]
pub struct Library {
    definitions: HashMap<String, Definition>,
    files: HashSet<PathBuf>,
}

impl Library {
    /// Reads the files of an `mtllib` statement. Spaces only separate them after `.mtl`, since names have spaces too.
    pub fn add_files(&mut self, names: &str, model: &Path, line: &Line, assembly: &mut Assembly) -> Checked {
        let lower_case = names.to_ascii_lowercase().replace('\t', " ");
        let ends = lower_case.match_indices(".mtl ").map(|(start, found)| start + found.len()).chain([names.len()]);
        let mut start = 0;
        for end in ends {
            let name = names[std::mem::replace(&mut start, end)..end].trim().trim_matches('"');
            match locate(name, model, line, &mut assembly.notes).within(line)? {
                Some(path) if self.files.insert(path.clone()) => {
                    self.add_file(&path, paths::folder_of(model), assembly).within(line)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn add_file(&mut self, path: &Path, obj_folder: &Path, assembly: &Assembly) -> Checked {
        let text = assembly.budget.open(path).and_then(|source| text::read(&source)).within(path.display())?;
        let folders = Rc::new([paths::folder_of(path).into(), obj_folder.into()]);
        let is_from_blender = text.starts_with(b"# Blender");
        let (mut rest, mut line, mut current) = (text.as_slice(), Line::first_of(path), None);
        while !rest.is_empty() {
            let (length, lines) = first_statement(rest);
            let mut words = Words { rest: &rest[..length] };
            match text::decode(words.word()).to_ascii_lowercase() {
                keyword if keyword == "newmtl" => {
                    let (line, folders) = (line.clone(), folders.clone());
                    let definition = Definition { line, statements: Vec::new(), folders, is_from_blender };
                    current = Some(self.definitions.entry(words.name()).insert_entry(definition).into_mut());
                }
                keyword if keyword.is_empty() || keyword.starts_with('#') => {}
                keyword => {
                    if let Some(definition) = &mut current {
                        definition.statements.push((keyword, words.rest.into(), line.clone()));
                    }
                }
            }
            rest = &rest[length..];
            line.number += lines as usize;
        }
        Ok(())
    }

    /// Adds the material of this name to the scene, and returns its index.
    pub fn material(&self, name: &str, has_colors: bool, line: &Line, assembly: &mut Assembly) -> Checked<usize> {
        let Some(definition) = self.definitions.get(name) else {
            if !matches!(name, "" | "(null)" | "None") {
                assembly.notes.add("Materials that no library defines are grey", format_args!("{name:?} at {line}"));
            }
            return assembly.material(&material::plain(has_colors), line);
        };
        let mut surface = material::convert(definition, assembly)?;
        surface.material.name = name.into();
        assembly.material(&surface, &definition.line)
    }
}

/// Finds a library at its path, beside the model, or under the model's name, since the two are often renamed together.
/// Many models name one that never existed, so its absence is only a note.
fn locate(name: &str, model: &Path, line: &Line, notes: &mut Notes) -> Checked<Option<PathBuf>> {
    let folders = [paths::folder_of(model)];
    let substitute = match paths::find_moved(&folders, name)?.filter(|(path, _)| !path.is_dir() && !name.is_empty()) {
        Some((path, false)) => return Ok(Some(path)),
        Some((path, true)) => Some(path),
        None => paths::find(&folders, &paths::name_of(&paths::without_gz(model).with_extension("mtl")))?,
    };
    let remedy = substitute.as_ref().map(|path| format!(", so {:?} is used", paths::name_of(path)));
    notes.add(format!("The material library {name:?} is missing{}", remedy.unwrap_or_default()), line);
    Ok(substitute)
}
