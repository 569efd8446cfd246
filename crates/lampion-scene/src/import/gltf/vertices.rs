//! The attributes of a primitive or of one of its morph targets.

use std::collections::BTreeMap;
use std::ops::Range;

use bytemuck::Pod;
use glam::{Vec3, Vec4};

use super::accessor::Accessor;
use super::file::GltfFile;
use super::schema::Attributes;
use crate::error::{Checked, Within, ensure};

/// Decompressed attributes by name, which stand in for the file's accessors.
pub type Decompressed<'a> = BTreeMap<&'a str, Accessor<'a>>;

/// The part of some attributes that a primitive's triangles use.
pub struct Vertices<'a> {
    file: &'a GltfFile,
    attributes: &'a Attributes,
    decompressed: Decompressed<'a>,
    used: Range<u32>,
}

impl<'a> Vertices<'a> {
    /// Attributes of which nothing is used yet.
    pub fn new(file: &'a GltfFile, attributes: &'a Attributes, decompressed: Decompressed<'a>) -> Self {
        Self { file, attributes, decompressed, used: 0..0 }
    }

    /// The same vertices in a morph target.
    pub fn in_target(&self, target: &'a Attributes) -> Self {
        Self { used: self.used.clone(), ..Self::new(self.file, target, Decompressed::new()) }
    }

    /// The number of positions, used or not.
    pub fn count(&self) -> Checked<u32> {
        Ok(self.open("POSITION")?.map_or(0, |positions| positions.count()))
    }

    /// Selects the range of vertices that the corners use, and makes them count from its start. Primitives often
    /// share long vertex arrays, of which each should copy only its own part.
    pub fn select(&mut self, corners: &mut [u32]) -> Checked {
        let count = self.count()?;
        let (first, last) = corners.iter().fold((u32::MAX, 0), |(first, last), &at| (first.min(at), last.max(at)));
        ensure!(last < count, "index {last} is beyond its {count} vertices");
        if first > 0 {
            corners.iter_mut().for_each(|corner| *corner -= first);
        }
        self.used = first..last + 1;
        Ok(())
    }

    pub fn has(&self, name: &str) -> bool {
        self.attributes.contains_key(name)
    }

    fn open(&self, name: &str) -> Checked<Option<Accessor<'a>>> {
        if let Some(accessor) = self.decompressed.get(name) {
            return Ok(Some(accessor.clone()));
        }
        self.attributes.get(name).map(|&index| Accessor::open(self.file, index)).transpose().within(name)
    }

    /// An attribute's values, or none if it is absent.
    pub fn read<T: Pod>(&self, name: &str) -> Checked<Vec<T>> {
        self.open(name)?.map_or(Ok(Vec::new()), |accessor| accessor.vectors(self.used.clone()).within(name))
    }

    /// An attribute whose fourth component is `padding` where the file has only three.
    pub fn read_padded(&self, name: &str, padding: f32) -> Checked<Vec<Vec4>> {
        if self.open(name)?.is_some_and(|accessor| accessor.width() == 3) {
            return Ok(self.read::<Vec3>(name)?.into_iter().map(|value| value.extend(padding)).collect());
        }
        self.read(name)
    }

    /// A copy of `value` for each vertex.
    pub fn filled<T: Clone>(&self, value: T) -> Checked<Vec<T>> {
        self.file.budget.spend::<T>(self.used.len() as u64)?;
        Ok(vec![value; self.used.len()])
    }
}
