//! An unbiased path tracer for scenes lit by thousands to millions of emissive triangles.
//!
//! All Cargo features are on by default. A request for what one of them would add is an error that names it.
//!
//! | Feature | Adds |
//! |---|---|
//! | `gpu` | [`Device::Gpu`], through wgpu, and graphs other than the built-in ones |
//! | `draco`, `meshopt` | Compressed meshes in glTF |
//! | `ktx2` | KTX2 and Basis Universal textures |

// Parts of the film, the graphs and the back ends' interface serve only the GPU.
#![cfg_attr(not(feature = "gpu"), allow(dead_code, unused_imports))]

mod backend;
pub mod bake;
pub mod bench;
mod capture;
mod composition;
mod denoise;
mod error;
mod files;
mod film;
pub mod graph;
mod identity;
mod job;
mod layers;
mod learner;
#[cfg(doctest)]
mod manual;
mod merge;
mod metering;
mod metrics;
mod picture;
mod renderer;
mod samples;
mod schedule;
mod settings;
mod tone_map;
mod wgsl_words;

pub use backend::{DeviceInfo, SharedGpu, devices};
pub use capture::Capture;
pub use composition::Composition;
pub use denoise::Denoiser;
pub use error::{Error, Result};
pub use files::{Existing, Format, LuhdrFields, OutputFile, PictureOutput, Recorder, SaveOptions, read_identity};
pub use film::{Film, Statistics};
pub use identity::{Identity, Viewpoint};
pub use lampion_kernel as kernel;
pub use lampion_scene as scene;
pub use layers::{Extra, Layer, LightGroup};
pub use merge::Merger;
pub use metrics::Comparison;
pub use picture::Picture;
pub use renderer::{Frame, Preview, Renderer};
pub use samples::SampleRanges;
pub use schedule::{CheckpointCallback, Control, Progress, ProgressCallback};
pub use settings::{Crop, Device, LightSampling, Settings, Shard, Traversal};
pub use tone_map::{ToneMap, View};
