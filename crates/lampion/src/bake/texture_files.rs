//! The files of volumes and lightmaps.
//!
//! Bevy multiplies both by the albedo alone, so the factors that are recorded for it include 1/π.

use std::f32::consts::FRAC_1_PI;
use std::path::{Path, PathBuf};

use glam::Vec3;
use serde_json::json;

use super::half_texture::{encode_texture, fitting_scale};
use super::{Lightmap, Volume};
use crate::{Capture, Error, OutputFile, Picture, PictureOutput, Result, SaveOptions};

/// A KTX2 file for Bevy's `IrradianceVolume`, and its description, whose name has `.json` added.
pub struct VolumeFile {
    texture: OutputFile,
    description: OutputFile,
}

impl VolumeFile {
    /// Checks that both can be written.
    pub fn new(path: impl AsRef<Path>) -> Result<Self> {
        let description = path.as_ref().with_added_extension("json");
        Ok(Self { texture: OutputFile::new(path)?, description: OutputFile::new(description)? })
    }

    /// Lays the sides out as Bevy's shader reads them: one slab along z for each axis, and in it the side that faces
    /// along the axis before the side that faces against it, along y.
    pub fn write(&self, volume: &Volume) -> Result<()> {
        let [x, y, z] = volume.grid.resolution.to_array();
        let slices = volume
            .sides
            .as_chunks::<2>()
            .0
            .iter()
            .flat_map(|[along, against]| along.chunks((x * y) as usize).zip(against.chunks((x * y) as usize)));
        let texels: Vec<_> = slices.flat_map(|(along, against)| along.iter().chain(against)).copied().collect();
        let scale = fitting_scale(&texels);
        let description = json!({
            "resolution": [x, y, z],
            "translation": volume.grid.bounds.centre(),
            "scale": volume.grid.bounds.size(),
            "intensity": scale * FRAC_1_PI,
            "buried": Vec::from_iter((0..volume.buried.len()).filter(|&index| volume.buried[index])),
        });
        self.texture.write(&encode_texture([x, 2 * y, 3 * z], &texels, scale))?;
        self.description.write(format!("{description:#}\n").as_bytes())
    }
}

/// A kind of lightmap file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LightmapFormat {
    /// Floats, with the layers `error` and `coverage`.
    #[default]
    Exr,
    /// Half floats, which every GPU can filter.
    Ktx2,
}

impl LightmapFormat {
    /// Every choice.
    pub const ALL: [Self; 2] = [Self::Exr, Self::Ktx2];

    /// Its extension.
    pub fn name(self) -> &'static str {
        match self {
            Self::Exr => "exr",
            Self::Ktx2 => "ktx2",
        }
    }
}

/// A folder for a file of each lightmap, and `lightmaps.json`, which lists them and is written last.
pub struct LightmapFolder {
    path: PathBuf,
    format: LightmapFormat,
    list: OutputFile,
}

impl LightmapFolder {
    /// Makes the folder if it is missing, and checks that it can be written.
    pub fn new(path: impl AsRef<Path>, format: LightmapFormat) -> Result<Self> {
        let path = path.as_ref();
        let extension = path.extension().unwrap_or_default();
        if LightmapFormat::ALL.iter().any(|format| extension.eq_ignore_ascii_case(format.name())) && !path.is_dir() {
            return Err(Error::file(path, "name a folder, since each instance gets a lightmap of its own"));
        }
        std::fs::create_dir_all(path).map_err(|cause| Error::file(path, format!("cannot be a folder: {cause}")))?;
        Ok(Self { path: path.to_owned(), format, list: OutputFile::new(path.join("lightmaps.json"))? })
    }

    /// Writes the files.
    pub fn write(&self, lightmaps: &[Lightmap]) -> Result<()> {
        // Bevy keeps the exposure in the material, which instances share, so all have the same.
        let scale = match self.format {
            LightmapFormat::Exr => 1.0,
            LightmapFormat::Ktx2 => fitting_scale(lightmaps.iter().flat_map(|lightmap| &lightmap.irradiance.pixels)),
        };
        let entries =
            lightmaps.iter().map(|lightmap| self.write_one(lightmap, scale)).collect::<Result<serde_json::Value>>()?;
        self.list.write(format!("{entries:#}\n").as_bytes())
    }

    /// Returns its entry in the list.
    fn write_one(&self, lightmap: &Lightmap, scale: f32) -> Result<serde_json::Value> {
        let Lightmap { instance, names: [node, mesh, material], irradiance, .. } = lightmap;
        let name = [node, mesh].into_iter().find(|name| !name.is_empty()).map_or("mesh", String::as_str);
        let letters = name.chars().take(48).map(|letter| if letter.is_alphanumeric() { letter } else { '_' });
        let file = format!("{instance}-{}.{}", String::from_iter(letters), self.format.name());
        let (path, width, height) = (self.path.join(&file), irradiance.width, irradiance.height);
        match self.format {
            LightmapFormat::Exr => {
                let pixels = lightmap.covered.iter().map(|&covered| Vec3::splat(covered.into())).collect();
                let mut capture = Capture::plain(irradiance);
                capture.set_layer(Some("error"), &lightmap.error);
                capture.set_layer(Some("coverage"), &Picture { width, height, pixels });
                PictureOutput::new(path)?.write_capture(&capture, &SaveOptions::default())?;
            }
            LightmapFormat::Ktx2 => {
                OutputFile::new(path)?.write(&encode_texture([width, height, 0], &irradiance.pixels, scale))?;
            }
        }
        Ok(json!({
            "file": file,
            "instance": instance,
            "node": node,
            "mesh": mesh,
            "material": material,
            "size": [width, height],
            "lightmap_exposure": scale * FRAC_1_PI,
        }))
    }
}
