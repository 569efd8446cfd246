//! What to render, and where.

use std::fmt;
use std::ops::Range;

use glam::Vec3;
use lampion_kernel::traversal;
use lampion_scene::{Camera, Filter};
use serde::{Deserialize, Serialize};

use crate::graph::Graph;
use crate::{Error, Extra, LightGroup, Result};

/// Where the kernel runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Device {
    /// A hardware GPU if there is one, else the CPU.
    #[default]
    Auto,
    /// SIMD on all threads of the current rayon pool.
    Cpu,
    /// The best adapter, even a software one.
    Gpu,
    /// rustc's scalar build of the kernel: slow, and the reference for the others.
    Oracle,
}

impl Device {
    /// Every choice.
    pub const ALL: [Self; 4] = [Self::Auto, Self::Cpu, Self::Gpu, Self::Oracle];

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Cpu => "cpu",
            Self::Gpu => "gpu",
            Self::Oracle => "oracle",
        }
    }
}

/// How rays find their hits. All find the same ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u32)]
pub enum Traversal {
    /// Every ray tests every triangle: for small scenes, and for checking the others.
    TriangleLoop = traversal::TRIANGLE_LOOP,
    /// Lampion's own BVH.
    #[default]
    ComputeBvh = traversal::COMPUTE_BVH,
    /// The GPU's ray queries, where its driver has them.
    NativeQuery = traversal::NATIVE_QUERY,
}

impl Traversal {
    /// Every choice.
    pub const ALL: [Self; 3] = [Self::TriangleLoop, Self::ComputeBvh, Self::NativeQuery];

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::TriangleLoop => "triangle-loop",
            Self::ComputeBvh => "compute-bvh",
            Self::NativeQuery => "native-query",
        }
    }
}

/// How a vertex chooses its light. Every mode estimates the same integral.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LightSampling {
    /// A triangle by its power, and a point on it by area.
    UniformArea = 1,
    /// Resamples 32 triangles by their exact unshadowed shading, then samples projected solid angle and LTC.
    ProjectedSolidAngle = 2,
    /// The same, resampling by an approximate form factor.
    FormFactor = 3,
    /// A light tree with learned visibility, and stratified samples.
    #[default]
    Adaptive = 4,
}

impl LightSampling {
    /// Every mode.
    pub const ALL: [Self; 4] = [Self::UniformArea, Self::ProjectedSolidAngle, Self::FormFactor, Self::Adaptive];

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::UniformArea => "uniform-area",
            Self::ProjectedSolidAngle => "projected-solid-angle",
            Self::FormFactor => "form-factor",
            Self::Adaptive => "adaptive",
        }
    }

    /// Identifies the estimator and its use of random numbers.
    pub fn sampler_version(self) -> u32 {
        self as u32
    }
}

/// A rectangle of pixels, counted from the top left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Crop {
    /// Its first column.
    pub x: u32,
    /// Its first row.
    pub y: u32,
    /// Its number of columns.
    pub width: u32,
    /// Its number of rows.
    pub height: u32,
}

impl Crop {
    /// The number of its pixels.
    pub fn pixel_count(self) -> usize {
        self.width as usize * self.height as usize
    }

    /// Fails unless a picture of this size is possible, and holds the rectangle.
    pub(crate) fn validate(self, width: u32, height: u32) -> Result<()> {
        require(
            [width, height].iter().all(|side| (1..=Settings::MAX_SIDE).contains(side)),
            format!("the size is {width}x{height}; each side must be from 1 to {}", Settings::MAX_SIDE),
        )?;
        let fits = |start: u32, length: u32, side: u32| (1..=side.saturating_sub(start)).contains(&length);
        require(
            fits(self.x, self.width, width) && fits(self.y, self.height, height),
            format!(
                "the crop of {}x{} at {},{} is empty or leaves the picture of {width}x{height}",
                self.width, self.height, self.x, self.y
            ),
        )
    }
}

/// One of several equal shares of a render's samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shard {
    /// Which share, from 1.
    pub index: u32,
    /// The number of shares.
    pub count: u32,
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}

pub(crate) fn require(holds: bool, message: String) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Setting(message)) }
}

/// Everything that decides a picture, beside the scene. None of it needs a rebuild.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// Pixels per row.
    pub width: u32,
    /// The number of rows.
    pub height: u32,
    /// The pixels to render, if not all. They equal those of the whole picture.
    pub crop: Option<Crop>,
    /// Samples per pixel.
    pub samples: u32,
    /// The absolute index of the first sample.
    pub first_sample: u32,
    /// The share of those samples to render, if not all. It brings [`Extra::Variance`] along.
    pub shard: Option<Shard>,
    /// The most scattering vertices on a path: 0 is emission alone, and 1 adds direct light.
    pub depth: u32,
    /// The first scattering vertex, counted from 1, at which roulette may end a path. `adaptive` decides for itself.
    pub roulette_start: u32,
    /// How far light travels between surfaces. Rays that find nothing within it see the environment.
    pub secondary_range: f32,
    /// Different seeds give independent pictures.
    pub seed: u64,
    /// The estimator.
    pub light_sampling: LightSampling,
    /// Takes the path integrator's place. The mode, the depth, the roulette and learning are then not used.
    pub graph: Option<Graph>,
    /// Whether `adaptive` learns from a pilot render. Turning it off is for study; it only adds noise.
    pub learning: bool,
    /// Replaces the scene's first camera, or the automatic framing of a scene without one.
    pub camera: Option<Camera>,
    /// The pixel filter. One with negative lobes can leave negative pixels beside bright ones.
    pub filter: Filter,
    /// Replaces the scene's environment, and any map, with this constant radiance.
    pub environment: Option<Vec3>,
    /// Multiplies the environment.
    pub environment_strength: f32,
    /// Turns the environment map about +y, in radians, counter-clockwise seen from above.
    pub environment_rotation: f32,
    /// Further layers.
    pub layers: Vec<Extra>,
    /// Lights that get layers of their own.
    pub light_groups: Vec<LightGroup>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            width: 1152,
            height: 768,
            crop: None,
            samples: 64,
            first_sample: 0,
            shard: None,
            depth: 8,
            roulette_start: 3,
            secondary_range: f32::INFINITY,
            seed: 0,
            light_sampling: LightSampling::default(),
            graph: None,
            learning: true,
            camera: None,
            filter: Filter::default(),
            environment: None,
            environment_strength: 1.0,
            environment_rotation: 0.0,
            layers: Vec::new(),
            light_groups: Vec::new(),
        }
    }
}

impl Settings {
    /// The longest side of a picture.
    pub const MAX_SIDE: u32 = 16_384;
    /// The greatest depth.
    pub const MAX_DEPTH: u32 = lampion_scene::Preferred::MAX_DEPTH;
    /// Sample indices stay below this.
    pub const MAX_SAMPLES: u32 = 1 << 26;

    /// The pixels that are rendered.
    pub fn window(&self) -> Crop {
        self.crop.unwrap_or(Crop { x: 0, y: 0, width: self.width, height: self.height })
    }

    /// The absolute indices of the samples that are rendered. The settings must be valid.
    pub fn sample_range(&self) -> Range<u32> {
        let Shard { index, count } = self.shard.unwrap_or(Shard { index: 1, count: 1 });
        let after = |shards: u32| (u64::from(self.samples) * u64::from(shards) / u64::from(count)) as u32;
        self.first_sample + after(index - 1)..self.first_sample + after(index)
    }

    /// Whether the film gets this layer, because it was asked for or something else brings it along.
    pub fn makes(&self, layer: Extra) -> bool {
        self.layers.contains(&layer)
            || match layer {
                Extra::Alpha => self.makes(Extra::Depth),
                Extra::Variance => self.makes(Extra::Error) || self.shard.is_some(),
                _ => false,
            }
    }

    /// Names the first setting that is out of range.
    pub fn validate(&self) -> Result<()> {
        let Self { width, height, samples, first_sample, depth, secondary_range, .. } = *self;
        self.window().validate(width, height)?;
        let room = Self::MAX_SAMPLES.saturating_sub(first_sample);
        require((1..=room).contains(&samples), format!("{samples} samples per pixel; there must be from 1 to {room}"))?;
        if let Some(shard) = self.shard {
            require((1..=shard.count).contains(&shard.index), format!("there is no shard {shard}; they count from 1"))?;
            require(shard.count <= samples, format!("{} shards are more than the {samples} samples", shard.count))?;
        }
        LightGroup::validate(&self.light_groups)?;
        if let Some(graph) = &self.graph {
            require(
                self.shard.is_none() || !graph.has_history(),
                format!("the graph {:?} has history, so its samples cannot be cut into shards", graph.name()),
            )?;
            require(
                !self.makes(Extra::Error) || !graph.has_history(),
                format!("the graph {:?} has history, so its samples are correlated and hide its error", graph.name()),
            )?;
            require(
                self.light_groups.is_empty() && !self.layers.iter().any(|layer| layer.is_guide()),
                "a graph has its own outputs, and no light groups, alpha, albedo, normal or depth".into(),
            )?;
        }
        require(depth <= Self::MAX_DEPTH, format!("the depth is {depth}; it must be at most {}", Self::MAX_DEPTH))?;
        require(secondary_range > 0.0, format!("the secondary range is {secondary_range}; it must be positive"))?;
        if let Some(radiance) = self.environment {
            let valid = radiance.is_finite() && radiance.min_element() >= 0.0;
            require(valid, format!("the environment is {radiance}; it must be finite and not negative"))?;
        }
        let (strength, rotation) = (self.environment_strength, self.environment_rotation);
        require(
            strength.is_finite() && strength >= 0.0,
            format!("the environment's strength is {strength}; it must be finite and not negative"),
        )?;
        require(rotation.is_finite(), format!("the environment's rotation is {rotation}; it must be finite"))?;
        self.filter.validate().map_err(Error::Setting)
    }
}
