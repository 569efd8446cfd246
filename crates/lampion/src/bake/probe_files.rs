//! Lists of probes as JSON.

use std::path::Path;

use glam::Vec3;
use serde::Serialize;

use super::{BakedProbe, Probe, ProbeLight};
use crate::files::read_text;
use crate::{Error, Result};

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
