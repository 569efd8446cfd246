//! What a capture says about itself.

mod header;
mod matching;

use std::collections::BTreeSet;

use glam::Vec3;
use lampion_scene::{Camera, Filter, Projection};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::files::LuhdrFields;
use crate::{Crop, Extra, LightGroup, LightSampling, SampleRanges, Settings, Shard};

/// What a graph has in place of a mode.
const GRAPH_MODE: &str = "graph";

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

    /// The mode with this sampler version.
    pub(crate) fn mode(sampler_version: u32) -> Result<LightSampling, String> {
        let found = LightSampling::ALL.into_iter().find(|mode| mode.sampler_version() == sampler_version);
        found.ok_or_else(|| unknown("sampler version", sampler_version))
    }

    /// Whether a pixel's samples are independent of each other.
    pub(crate) fn has_independent_samples(&self) -> bool {
        self.graph.is_none() && self.sampler_version != LightSampling::Adaptive.sampler_version()
    }
}

/// The complaint about something in a header that this version cannot interpret.
pub(crate) fn unknown(what: &str, value: impl std::fmt::Display) -> String {
    format!("unknown {what} {value}; a newer Lampion may read it")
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
