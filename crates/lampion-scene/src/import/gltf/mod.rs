//! The glTF 2.0 importer. It walks the default scene and reads only what that uses.

mod accessor;
mod file;
mod material;
mod mesh;
mod node;
mod schema;

use std::collections::HashMap;
use std::fmt::Display;
use std::ops::Range;
use std::path::Path;

use self::file::GltfFile;
use self::schema::OtherExtensions;
use super::LoadOptions;
use super::images::{self, EncodedImage};
use super::notes::Notes;
use crate::Scene;
use crate::error::{Checked, Place};
use crate::validate::FRACTION;

/// The lumens per watt by which Blender's exporter multiplies punctual lights.
const BLENDER_LUMINOUS_EFFICACY: f32 = 683.0;

pub fn import(path: &Path, options: &LoadOptions) -> Checked<Scene> {
    let file = GltfFile::open(path)?;
    let mut importer = Importer {
        file: &file,
        scene: Scene::default(),
        notes: Notes::default(),
        encoded_images: Vec::new(),
        meshes: HashMap::new(),
        materials: HashMap::new(),
        images: HashMap::new(),
    };
    importer.note_extensions(&file.document.extensions.others, "the document");
    for (index, animation) in file.document.animations.iter().enumerate() {
        importer.notes.add("Animations are not played", Place("animation", index, &animation.name));
    }
    importer.add_default_scene()?;
    importer.scale_punctual_lights(options.punctual_scale);
    let Importer { scene, notes, encoded_images, .. } = importer;
    Ok(Scene { images: images::decode_all(encoded_images)?, notes: notes.into_sentences(), ..scene })
}

/// A scene in the making. The maps lead from the file's indices to the scene's.
struct Importer<'a> {
    file: &'a GltfFile,
    scene: Scene,
    notes: Notes,
    encoded_images: Vec<EncodedImage>,
    /// Each primitive becomes a mesh of its own.
    meshes: HashMap<usize, Range<usize>>,
    /// `None` is glTF's default material.
    materials: HashMap<Option<usize>, usize>,
    images: HashMap<usize, usize>,
}

impl Importer<'_> {
    fn note_extensions(&mut self, ignored: &OtherExtensions, place: impl Display) {
        // XMP is metadata, with no bearing on the picture.
        for name in ignored.keys().filter(|name| !name.starts_with("KHR_xmp")) {
            self.notes.add(format!("The extension {} is ignored", name.escape_debug()), &place);
        }
    }

    /// Exporters often stray outside the unit interval, and viewers forgive it.
    fn clamp_fractions(&mut self, what: &str, values: &mut [f32], place: Place) {
        if values.iter().any(|value| !FRACTION.contains(value)) {
            values.iter_mut().for_each(|value| *value = value.clamp(0.0, 1.0));
            self.notes.add(format!("Values of {what} outside 0 to 1 are clamped"), place);
        }
    }

    fn scale_punctual_lights(&mut self, chosen_scale: Option<f32>) {
        let generator = self.file.document.asset.as_ref().map_or("", |asset| &asset.generator);
        let scale = match chosen_scale {
            Some(scale) => scale,
            None if generator.contains("Blender") && !self.scene.lights.is_empty() => {
                let remark = format!(
                    "Punctual lights are divided by {BLENDER_LUMINOUS_EFFICACY}, which undoes Blender's default \
                     export units; --punctual-scale overrides this"
                );
                self.notes.add(remark, format_args!("generator {generator:?}"));
                BLENDER_LUMINOUS_EFFICACY.recip()
            }
            None => 1.0,
        };
        self.scene.lights.iter_mut().for_each(|light| light.intensity *= scale);
    }
}
