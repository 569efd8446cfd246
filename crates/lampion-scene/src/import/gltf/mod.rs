//! The glTF 2.0 importer. It walks one scene at one moment and reads only what that uses.

mod accessor;
mod animation;
mod blender;
mod deform;
#[cfg(feature = "draco")]
mod draco;
mod file;
mod layers;
mod material;
mod mesh;
#[cfg(feature = "meshopt")]
mod meshopt;
mod node;
mod schema;
mod texture;
mod vertices;

use std::collections::HashMap;
use std::fmt::Display;
use std::ops::Range;
use std::path::Path;

use glam::Affine3A;

use self::file::GltfFile;
use self::mesh::Shape;
use self::schema::OtherExtensions;
use super::images::{self, EncodedImage};
use super::notes::Notes;
use super::{LoadOptions, tangents};
use crate::Scene;
use crate::error::{Checked, Place};
use crate::validate::FRACTION;

/// The scene's notes name what it lacks. What was merely decided for the user goes to `choices`.
pub fn import(path: &Path, options: &LoadOptions, choices: &mut Notes) -> Checked<Scene> {
    let file = GltfFile::open(path)?;
    let variants = file.document.extensions.variants.variants.iter().map(|variant| &variant.name);
    let mut importer = Importer {
        file: &file,
        options,
        variant: options.variant.as_ref().map(|wanted| choose("variant", wanted, variants)).transpose()?,
        scene: Scene::default(),
        notes: Notes::default(),
        choices,
        encoded_images: Vec::new(),
        placements: vec![None; file.document.nodes.len()],
        meshes: HashMap::new(),
        materials: HashMap::new(),
        images: HashMap::new(),
    };
    importer.note_extensions(&file.document.extensions.others, "the document");
    importer.add_scene()?;
    importer.correct_punctual_lights();
    let Importer { mut scene, mut notes, encoded_images, .. } = importer;
    tangents::generate_missing(&mut scene, &file.budget, &mut notes)?;
    Ok(Scene { images: images::decode_all(encoded_images)?, notes: notes.into_sentences(), ..scene })
}

/// The index of the item that `wanted` names, or else numbers from 0.
fn choose<'a>(kind: &str, wanted: &str, names: impl ExactSizeIterator<Item = &'a String> + Clone) -> Checked<usize> {
    let by_number = || wanted.parse().ok().filter(|&index| index < names.len());
    names.clone().position(|name| name == wanted).or_else(by_number).ok_or_else(|| {
        let all: Vec<_> = names.clone().enumerate().map(|(index, name)| format!("{index} {name:?}")).collect();
        format!("there is no {kind} {wanted:?}; it has {}", if all.is_empty() { "none".into() } else { all.join(", ") })
    })
}

/// A scene in the making. The maps lead from the file's indices to the scene's.
struct Importer<'a> {
    file: &'a GltfFile,
    options: &'a LoadOptions,
    variant: Option<usize>,
    scene: Scene,
    notes: Notes,
    choices: &'a mut Notes,
    encoded_images: Vec<EncodedImage>,
    /// The world transform of each node that is in the scene.
    placements: Vec<Option<Affine3A>>,
    /// Each primitive becomes a mesh of its own.
    meshes: HashMap<Shape, Range<usize>>,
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
}

#[cfg(not(feature = "draco"))]
mod draco {
    use super::vertices::Decompressed;
    use super::{Checked, GltfFile, schema};

    pub fn decompress<'a>(
        _: &GltfFile,
        _: &schema::Draco,
        _: &schema::Attributes,
    ) -> Checked<(Vec<u32>, Decompressed<'a>)> {
        Err("this build lacks the `draco` feature".into())
    }
}

#[cfg(not(feature = "meshopt"))]
mod meshopt {
    use super::{Checked, schema};
    use crate::import::budget::Budget;
    use crate::import::source::Source;

    pub fn decompress(_: &schema::Meshopt, _: &Source, _: &Budget) -> Checked<Source> {
        Err("this build lacks the `meshopt` feature".into())
    }
}
