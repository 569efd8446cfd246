//! An unbiased path tracer for scenes lit by thousands to millions of emissive triangles.

mod backend;
pub mod bench;
mod error;
mod files;
mod film;
mod job;
mod learner;
mod metering;
mod metrics;
mod picture;
mod renderer;
mod settings;
mod tone_map;

pub use backend::{DeviceInfo, devices};
pub use error::{Error, Result};
pub use files::{OutputFile, PictureOutput, SaveOptions, read_identity};
pub use film::{Film, Layer, Statistics};
pub use lampion_kernel as kernel;
pub use lampion_scene as scene;
pub use metrics::Comparison;
pub use picture::Picture;
pub use renderer::{Progress, Renderer};
pub use settings::{Device, LightSampling, Settings};
pub use tone_map::{ToneMap, View};
