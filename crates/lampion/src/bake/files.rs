//! The files that a bake reads and writes.
//!
//! Bevy multiplies a lightmap or a volume by the albedo alone, so the factors that are recorded for it include 1/π.

use std::f32::consts::FRAC_1_PI;
use std::path::{Path, PathBuf};

use glam::Vec3;
use serde::Serialize;
use serde_json::json;

use super::half_texture::encode_texture;
use super::{BakedProbe, Lightmap, Probe, ProbeLight, Volume};
use crate::files::read_text;
use crate::{Capture, Error, OutputFile, Picture, PictureOutput, Result, SaveOptions};

/// The most bytes in a file of probes.
const MAX_BYTES: u64 = 1 << 30;

/// Reads a JSON array of valid probes.
pub fn read_probes(path: impl AsRef<Path>) -> Result<Vec<Probe>> {
    let path = path.as_ref();
    let probes: Vec<Probe> = serde_json::from_str(&read_text(path, MAX_BYTES)?)
        .map_err(|cause| Error::file(path, format!("it is not a JSON array of probes: {cause}")))?;
    Probe::validate(&probes).map_err(|cause| Error::file(path, cause))?;
    Ok(probes)
}

#[derive(Serialize)]
struct ProbeEntry<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    #[serde(flatten)]
    triangle: Option<TriangleEntry>,
    position: Vec3,
    #[serde(flatten)]
    light: LightEntry,
    buried: bool,
}

#[derive(Serialize)]
struct TriangleEntry {
    instance: usize,
    triangle: usize,
}

#[derive(Serialize)]
#[serde(untagged)]
enum LightEntry {
    Irradiance { normal: Option<Vec3>, irradiance: Vec3, standard_error: Vec3 },
    Harmonics { harmonics: Vec<Vec3>, standard_error: Vec<Vec3> },
}

/// A JSON array, with each probe on a line.
pub fn probes_to_json(probes: &[BakedProbe]) -> String {
    let line = |BakedProbe { probe, light, buried }: &BakedProbe| {
        let light = match light {
            ProbeLight::Irradiance(found) => {
                LightEntry::Irradiance { normal: probe.normal, irradiance: found.value, standard_error: found.error }
            }
            ProbeLight::Harmonics(found) => {
                let (harmonics, standard_error) = found.iter().map(|term| (term.value, term.error)).unzip();
                LightEntry::Harmonics { harmonics, standard_error }
            }
        };
        let triangle = probe.triangle.map(|[instance, triangle]| TriangleEntry { instance, triangle });
        let entry =
            ProbeEntry { name: probe.name.as_deref(), triangle, position: probe.position, light, buried: *buried };
        format!("\n  {}", serde_json::to_string(&entry).expect("an entry holds only numbers and text"))
    };
    format!("[{}\n]\n", Vec::from_iter(probes.iter().map(line)).join(","))
}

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
        let (bytes, scale) = encode_texture([x, 2 * y, 3 * z], &texels);
        let description = json!({
            "resolution": [x, y, z],
            "translation": volume.grid.bounds.centre(),
            "scale": volume.grid.bounds.size(),
            "intensity": scale * FRAC_1_PI,
            "buried": Vec::from_iter((0..volume.buried.len()).filter(|&index| volume.buried[index])),
        });
        self.texture.write(&bytes)?;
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
        let entries =
            lightmaps.iter().map(|lightmap| self.write_one(lightmap)).collect::<Result<serde_json::Value>>()?;
        self.list.write(format!("{entries:#}\n").as_bytes())
    }

    /// Returns its entry in the list.
    fn write_one(&self, lightmap: &Lightmap) -> Result<serde_json::Value> {
        let Lightmap { instance, names: [node, mesh, material], irradiance, .. } = lightmap;
        let name = [node, mesh].into_iter().find(|name| !name.is_empty()).map_or("mesh", String::as_str);
        let letters = name.chars().take(48).map(|letter| if letter.is_alphanumeric() { letter } else { '_' });
        let file = format!("{instance}-{}.{}", String::from_iter(letters), self.format.name());
        let (path, width, height) = (self.path.join(&file), irradiance.width, irradiance.height);
        let scale = match self.format {
            LightmapFormat::Exr => {
                let pixels = lightmap.covered.iter().map(|&covered| Vec3::splat(covered.into())).collect();
                let mut capture = Capture::plain(irradiance);
                capture.set_layer(Some("error"), &lightmap.error);
                capture.set_layer(Some("coverage"), &Picture { width, height, pixels });
                PictureOutput::new(path)?.write_capture(&capture, &SaveOptions::default())?;
                1.0
            }
            LightmapFormat::Ktx2 => {
                let (bytes, scale) = encode_texture([width, height, 0], &irradiance.pixels);
                OutputFile::new(path)?.write(&bytes)?;
                scale
            }
        };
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
