//! The Mitsuba 3 XML importer. It reads the whole document, then converts what the scene uses.

mod bsdfs;
mod document;
mod emitters;
mod principled;
mod properties;
mod sensors;
mod shapes;
mod textures;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use glam::Affine3A;

use self::document::Document;
use super::assembly::plugin::{Memo, Plugin, Value};
use super::assembly::{Assembly, Paint, Placed, Surface};
use super::paths;
use crate::Scene;
use crate::error::{Checked, Within};

pub fn import(path: &Path, definitions: &[(String, String)]) -> Checked<Scene> {
    let assembly = Assembly::new();
    let document = document::read(path, definitions, &assembly.budget)?;
    let mut importer = Importer {
        assembly,
        document: &document,
        surfaces: Memo::default(),
        paints: Default::default(),
        groups: Memo::default(),
    };
    let mut has_integrator = false;
    for parameter in &document.root.parameters {
        let Value::Plugin(plugin) = &*parameter.value else { continue };
        match &*plugin.class {
            "shape" => importer.add_shape(plugin)?,
            "emitter" => importer.add_emitter(plugin)?,
            "sensor" => importer.add_sensor(plugin)?,
            "integrator" if !has_integrator => has_integrator = importer.apply_integrator(plugin).map(|()| true)?,
            "bsdf" | "texture" | "spectrum" | "medium" | "phase" | "volume" | "film" | "sampler" | "rfilter" => {}
            _ => plugin.note("left out", &mut importer.assembly.notes),
        }
    }
    importer.assembly.finish()
}

struct Importer<'a> {
    assembly: Assembly,
    document: &'a Document,
    surfaces: Memo<Surface>,
    /// For each [`textures::Role`].
    paints: [Memo<Paint>; 3],
    groups: Memo<Rc<[Placed]>>,
}

impl<'a> Importer<'a> {
    /// The plugin that a value is or refers to.
    fn follow(&self, value: &'a Value, user: &Plugin) -> Checked<Option<&'a Plugin>> {
        let document = self.document;
        match value {
            Value::Plugin(plugin) => Ok(Some(plugin)),
            Value::Reference(id) => match document.by_id.get(id) {
                Some(plugin) => Ok(Some(plugin)),
                None => Err(user.error(format_args!("nothing has the id {id:?}"))),
            },
            _ => Ok(None),
        }
    }

    /// The plugins of one class that a plugin holds or refers to, under any name.
    fn children(&self, parent: &'a Plugin, class: &str) -> Checked<Vec<&'a Plugin>> {
        let mut children = Vec::new();
        for parameter in &parent.parameters {
            if let Some(child) = self.follow(&parameter.value, parent)?.filter(|child| child.class == class) {
                parameter.is_read.set(true);
                children.push(child);
            }
        }
        Ok(children)
    }

    fn child(&self, parent: &'a Plugin, class: &str) -> Checked<Option<&'a Plugin>> {
        match self.children(parent, class)?[..] {
            [] => Ok(None),
            [child] => Ok(Some(child)),
            _ => Err(parent.error(format_args!("it has more than one {class}"))),
        }
    }

    fn file(&self, plugin: &Plugin) -> Checked<PathBuf> {
        let folders: Vec<_> = self.document.folders.iter().map(PathBuf::as_path).collect();
        paths::resolve(&folders, plugin.required("filename", Plugin::text)?).within(&plugin.line)
    }

    fn note_media(&mut self, owner: &'a Plugin) -> Checked {
        for medium in self.children(owner, "medium")? {
            self.assembly.notes.add("Participating media are left out", &medium.line);
        }
        Ok(())
    }
}

fn transform(plugin: &Plugin, name: &str) -> Checked<Affine3A> {
    let transform = |value: &Value| if let Value::Transform(transform) = value { Some(*transform) } else { None };
    Ok(plugin.typed(name, "a transform", transform)?.unwrap_or_default())
}
