//! What a capture says about itself.

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec3;
use lampion_scene::{Camera, Filter, Projection};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::files::LuhdrFields;
use crate::{Crop, Error, Extra, LightGroup, LightSampling, Result, SampleRanges, Settings, Shard};

/// The entries that hold plain text. The others hold JSON.
const TEXT_ENTRIES: [&str; 7] = ["light_sampling", "filter", "scene_digest", "graph", "device", "device_name", "notes"];

/// What a graph has in place of a mode.
const GRAPH_MODE: &str = "graph";

/// The entries that say which samples were taken, where and how that went, rather than what they estimate.
const CIRCUMSTANCES: [&str; 13] = [
    "format_version",
    "first_sample",
    "samples",
    "sample_ranges",
    "target_range",
    "shard",
    "finished",
    "device",
    "device_name",
    "invalid_samples",
    "notes",
    "biased_layers",
    "layers",
];

/// Where a picture came from. It holds no times, so equal renders give equal files.
///
/// Optional entries are absent where they do not apply, or where an older format did not record them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Identity {
    /// The version of the file's format.
    pub format_version: u32,
    /// The [`LightSampling::name`], or `graph`.
    pub light_sampling: String,
    /// The [`LightSampling::sampler_version`], or 0 for a graph.
    pub sampler_version: u32,
    /// As in [`Settings`].
    pub learning: Option<bool>,
    /// The render graph that took the path integrator's place: its name, digest and settings.
    pub graph: Option<String>,
    /// The names of that graph's further outputs.
    pub graph_layers: Vec<String>,
    /// As in [`Settings`].
    pub seed: u64,
    /// The samples in every pixel.
    pub sample_ranges: SampleRanges,
    /// The first and the end of the samples that all shards together were asked for, unless time or noise decided.
    pub target_range: Option<[u32; 2]>,
    /// Which share of them this is.
    pub shard: Option<Shard>,
    /// Whether the render reached its goal.
    pub finished: bool,
    /// The whole picture's width.
    pub width: u32,
    /// The whole picture's height.
    pub height: u32,
    /// The pixels that are stored, if not all.
    pub crop: Option<Crop>,
    /// As in [`Settings`].
    pub depth: u32,
    /// As in [`Settings`].
    pub roulette_start: u32,
    /// As in [`Settings`], if it is finite.
    pub secondary_range: Option<f32>,
    /// The pixel filter's kind, radius and further parameters.
    pub filter: Option<String>,
    /// The camera that was used.
    pub camera: Option<Viewpoint>,
    /// The environment's radiance, or the factor on its map.
    pub environment: Option<Vec3>,
    /// How far the map is turned, in radians, if there is one.
    pub environment_rotation: Option<f32>,
    /// The [`Scene::digest`](lampion_scene::Scene::digest), in hexadecimal.
    pub scene_digest: Option<String>,
    /// The number of the scene's punctual lights.
    pub punctual_lights: Option<u32>,
    /// The layers that were made on request.
    pub layers: BTreeSet<Extra>,
    /// As in [`Settings`].
    pub light_groups: Vec<LightGroup>,
    /// The layers that are no unbiased estimates, because a denoiser made them.
    pub biased_layers: Vec<String>,
    /// The kind of device, or several with ` + ` between them.
    pub device: Option<String>,
    /// Their names, likewise.
    pub device_name: Option<String>,
    /// As in [`Statistics`](crate::Statistics).
    pub invalid_samples: u64,
    /// The scene's notes, one to a line.
    pub notes: Option<String>,
    /// What only a LUHDR file records, if the picture comes from one.
    pub luhdr: Option<LuhdrFields>,
}

/// A camera, as a capture records it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Viewpoint {
    /// The pinhole, or the middle of the orthographic window.
    pub eye: Vec3,
    /// The direction of view.
    pub forward: Vec3,
    /// The picture's right.
    pub right: Vec3,
    /// The picture's up.
    pub up: Vec3,
    /// Whether the rays are parallel.
    pub orthographic: bool,
    /// The vertical field of view in radians, or the height of the orthographic window.
    pub opening: f32,
    /// The radius of the lens; 0 for a pinhole.
    pub aperture: f32,
    /// The distance of the plane of focus; 0 for a pinhole.
    pub focus: f32,
}

impl From<&Camera> for Viewpoint {
    fn from(camera: &Camera) -> Self {
        let axes = camera.transform.matrix3;
        let (orthographic, opening) = match camera.projection {
            Projection::Perspective { vertical_fov } => (false, vertical_fov),
            Projection::Orthographic { height } => (true, height),
        };
        let lens = camera.lens.filter(|lens| lens.radius > 0.0);
        Self {
            eye: camera.transform.translation.into(),
            forward: (-axes.z_axis).into(),
            right: axes.x_axis.into(),
            up: axes.y_axis.into(),
            orthographic,
            opening,
            aperture: lens.map_or(0.0, |lens| lens.radius),
            focus: lens.map_or(0.0, |lens| lens.focus_distance),
        }
    }
}

impl Identity {
    /// The format that is written. Version 1 has no entry for its version, nor for the camera and the scene.
    pub const FORMAT_VERSION: u32 = 2;

    /// What `settings` decide by themselves.
    pub(crate) fn of(settings: &Settings) -> Self {
        let end = settings.first_sample + settings.samples;
        let of_paths = Self {
            format_version: Self::FORMAT_VERSION,
            light_sampling: settings.light_sampling.name().into(),
            sampler_version: settings.light_sampling.sampler_version(),
            learning: Some(settings.learning),
            seed: settings.seed,
            target_range: (end < Settings::MAX_SAMPLES).then_some([settings.first_sample, end]),
            shard: settings.shard,
            width: settings.width,
            height: settings.height,
            crop: settings.crop,
            depth: settings.depth,
            roulette_start: settings.roulette_start,
            secondary_range: Some(settings.secondary_range).filter(|range| range.is_finite()),
            filter: Some(describe_filter(settings.filter)),
            layers: Extra::ALL.into_iter().filter(|&extra| settings.makes(extra)).collect(),
            light_groups: settings.light_groups.clone(),
            ..Self::default()
        };
        let Some(graph) = &settings.graph else { return of_paths };
        Self {
            light_sampling: GRAPH_MODE.into(),
            sampler_version: 0,
            learning: None,
            graph: Some(graph.identity()),
            graph_layers: graph.outputs().skip(1).map(Into::into).collect(),
            depth: graph.depth(),
            roulette_start: 0,
            ..of_paths
        }
    }

    /// The pixels that are stored.
    pub fn window(&self) -> Crop {
        self.crop.unwrap_or(Crop { x: 0, y: 0, width: self.width, height: self.height })
    }

    /// Every entry that is present, with `first_sample` and `samples` as a summary of the ranges.
    pub fn to_json(&self) -> Map<String, Value> {
        // By way of text, so that an `f32` keeps its few digits.
        let text = serde_json::to_string(self).expect("an identity has only plain fields");
        let mut entries: Map<_, _> = serde_json::from_str(&text).expect("it was just written");
        entries.retain(|name, value| {
            !value.is_null() && (name == "sample_ranges" || value.as_array().is_none_or(|list| !list.is_empty()))
        });
        entries.insert("first_sample".into(), self.sample_ranges.hull().map_or(0, |hull| hull.start).into());
        entries.insert("samples".into(), self.sample_ranges.count().into());
        entries
    }

    /// The text of each entry, for a file's header.
    pub(crate) fn to_entries(&self) -> BTreeMap<String, String> {
        let text = |value: Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        self.to_json().into_iter().map(|(name, value)| (name, text(value))).collect()
    }

    /// Reads a header's entries. Version 1 did not record the size, so it is taken to be that of the pixels.
    pub(crate) fn from_entries(
        mut entries: BTreeMap<String, String>,
        [width, height]: [u32; 2],
    ) -> std::result::Result<Self, String> {
        let first_sample = entries.remove("first_sample");
        let samples = entries.remove("samples");
        match entries.get("format_version") {
            Some(version) if *version == Self::FORMAT_VERSION.to_string() => {}
            Some(version) => return Err(unknown("capture format version", version)),
            None => {
                let number = |text: Option<String>| text.and_then(|text| text.parse::<u32>().ok());
                let (first, count) = number(first_sample).zip(number(samples)).ok_or("it records no samples")?;
                entries.retain(|name, value| name != "secondary_range" || value != "inf");
                let implied = [
                    ("format_version", "1".to_owned()),
                    ("sample_ranges", format!("[[{first},{}]]", first.saturating_add(count))),
                    ("finished", "true".to_owned()),
                    ("width", width.to_string()),
                    ("height", height.to_string()),
                ];
                entries.extend(implied.map(|(name, value)| (name.to_owned(), value)));
            }
        }
        let parse = |(name, text): (String, String)| {
            let value = if TEXT_ENTRIES.contains(&name.as_str()) { None } else { serde_json::from_str(&text).ok() };
            (name, value.unwrap_or(Value::String(text)))
        };
        let identity: Self = serde_path_to_error::deserialize(Value::Object(entries.into_iter().map(parse).collect()))
            .map_err(|cause| format!("its identity is damaged, or is that of a newer Lampion: {cause}"))?;
        if identity.graph.is_none() && Self::mode(identity.sampler_version)?.name() != identity.light_sampling {
            return Err(format!("sampler version {} is not {}", identity.sampler_version, identity.light_sampling));
        }
        identity.window().validate(identity.width, identity.height).map_err(|cause| cause.to_string())?;
        Ok(identity)
    }

    /// The mode with this sampler version.
    pub(crate) fn mode(sampler_version: u32) -> std::result::Result<LightSampling, String> {
        let found = LightSampling::ALL.into_iter().find(|mode| mode.sampler_version() == sampler_version);
        found.ok_or_else(|| unknown("sampler version", sampler_version))
    }

    /// Whether a pixel's samples are independent of each other.
    pub(crate) fn has_independent_samples(&self) -> bool {
        self.graph.is_none() && self.sampler_version != LightSampling::Adaptive.sampler_version()
    }

    /// Fails unless samples can be added to the capture.
    pub(crate) fn require_sums(&self) -> Result<()> {
        if self.scene_digest.is_none() || self.luhdr.is_some() {
            return Err(Error::Capture("it does not record enough; only an EXR of format version 2 does".into()));
        }
        Ok(())
    }

    /// Fails, naming every difference, unless `other` estimates the same picture in the same layers. Only the variance
    /// may be in one and not in the other. The messages call this one `own_name`.
    pub(crate) fn require_match(&self, other: &Self, own_name: &str) -> Result<()> {
        let comparable = |identity: &Self| {
            let mut entries = identity.to_json();
            entries.retain(|name, _| !CIRCUMSTANCES.contains(&name.as_str()));
            let layers = identity.layers.iter().filter(|&&layer| layer != Extra::Variance);
            entries.insert("layers".into(), layers.map(|layer| layer.name()).collect());
            Value::Object(entries)
        };
        other.require_sums()?;
        let mut found = Vec::new();
        differences("", &comparable(other), &comparable(self), &mut |name, theirs, ours| {
            found.push(match name {
                "scene_digest" => format!("its scene differs from that of {own_name}"),
                _ => format!("its {name} is {theirs}, but that of {own_name} is {ours}"),
            });
        });
        if found.is_empty() { Ok(()) } else { Err(Error::Capture(found.join("; "))) }
    }

    /// Takes on the samples of `other`, unless it has any of them already.
    pub(crate) fn include(&mut self, other: &Self) -> Result<()> {
        for range in other.sample_ranges.iter() {
            if let Some(shared) = self.sample_ranges.within(range.clone()).next() {
                let (first, last) = (shared.start, shared.end - 1);
                return Err(Error::Capture(format!("its samples {first} to {last} overlap those of another capture")));
            }
            self.sample_ranges.insert(range);
        }
        self.invalid_samples = self.invalid_samples.saturating_add(other.invalid_samples);
        for (own, theirs) in [(&mut self.device, &other.device), (&mut self.device_name, &other.device_name)] {
            let all: BTreeSet<_> = [&*own, theirs].into_iter().flatten().flat_map(|list| list.split(" + ")).collect();
            *own = (!all.is_empty()).then(|| Vec::from_iter(all).join(" + "));
        }
        if !other.layers.contains(&Extra::Variance) {
            self.layers.remove(&Extra::Variance);
        }
        Ok(())
    }
}

/// The complaint about something in a header that this version cannot interpret.
pub(crate) fn unknown(what: &str, value: impl std::fmt::Display) -> String {
    format!("unknown {what} {value}; a newer Lampion may read it")
}

/// Reports the path and both values of each entry in which `a` and `b` differ.
fn differences(path: &str, a: &Value, b: &Value, report: &mut impl FnMut(&str, String, String)) {
    if let (Value::Object(first), Value::Object(second)) = (a, b) {
        for name in first.keys().chain(second.keys()).collect::<BTreeSet<_>>() {
            differences(format!("{path} {name}").trim_start(), &a[name], &b[name], report);
        }
    } else if a != b {
        let [a, b] = [a, b].map(|value| if value.is_null() { "none".to_owned() } else { value.to_string() });
        report(path, a, b);
    }
}

fn describe_filter(filter: Filter) -> String {
    let further = match filter {
        Filter::Box { .. } | Filter::Tent { .. } | Filter::BlackmanHarris { .. } => String::new(),
        Filter::Gaussian { sigma, .. } => format!(" {sigma}"),
        Filter::Mitchell { b, c, .. } => format!(" {b} {c}"),
        Filter::Lanczos { lobes, .. } => format!(" {lobes}"),
    };
    format!("{} {}{further}", filter.name(), filter.radius())
}
