//! The pbrt-v4 importer. Names may be used before they are defined, so it first reads all directives, then converts
//! what the shapes use.
//!
//! pbrt's space is left-handed. Its coordinates are kept, and the camera mirrors instead.

mod colors;
mod directives;
mod lights;
mod materials;
mod options;
mod shapes;
mod textures;
mod tokens;
mod transforms;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use glam::Affine3A;

use self::directives::{Definitions, Shape};
use super::assembly::plugin::{Memo, Plugin};
use super::assembly::{Assembly, Paint, Placed, Surface};
use super::paths;
use crate::Scene;
use crate::error::{Checked, Within};

pub fn import(path: &Path) -> Checked<Scene> {
    let mut assembly = Assembly::new();
    let (definitions, world) = directives::read(path, &mut assembly)?;
    let mut importer = Importer {
        assembly,
        definitions: &definitions,
        folder: paths::folder_of(path),
        exposure: 1.0,
        surfaces: Memo::default(),
        paints: Memo::default(),
    };
    importer.apply_options(&definitions.options)?;
    for (light, transform) in &world.lights {
        importer.add_light(light, *transform)?;
    }
    let shapes = importer.group(world.shapes)?;
    importer.assembly.place(shapes, Affine3A::IDENTITY, "")?;
    let (mut unconverted, mut objects) = (world.objects, HashMap::new());
    for (name, transform, line) in &world.object_uses {
        if let Some(shapes) = unconverted.remove(name) {
            objects.insert(name, importer.group(shapes)?);
        }
        let object = objects.get(name).ok_or_else(|| format!("{line}: the object {name:?} is not defined"))?;
        importer.assembly.place(object.clone(), *transform, name).within(line)?;
    }
    importer.assembly.finish()
}

struct Importer<'a> {
    assembly: Assembly,
    definitions: &'a Definitions,
    /// All paths start from the main file's folder, also in included files.
    folder: &'a Path,
    /// The film's factor on all light.
    exposure: f32,
    surfaces: Memo<Surface>,
    paints: Memo<Paint>,
}

impl Importer<'_> {
    fn group(&mut self, shapes: Vec<Shape>) -> Checked<Rc<[Placed]>> {
        shapes.into_iter().filter_map(|shape| self.convert_shape(&shape).transpose()).collect()
    }

    /// The file that a parameter names, which must exist.
    fn file(&self, plugin: &Plugin, name: &str) -> Checked<Option<PathBuf>> {
        let name = plugin.text(name)?.filter(|name| !name.is_empty());
        name.map(|name| paths::resolve(&[self.folder], name).within(&plugin.line)).transpose()
    }

    fn required_file(&self, plugin: &Plugin) -> Checked<PathBuf> {
        self.file(plugin, "filename")?.ok_or_else(|| plugin.error("it needs \"filename\""))
    }
}

fn unknown(plugin: &Plugin) -> String {
    plugin.error("pbrt-v4 has no such type; `pbrt --upgrade` converts files for pbrt-v3")
}
