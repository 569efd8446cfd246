//! An unbiased path tracer for scenes lit by thousands to millions of emissive triangles.

mod error;
mod film;
mod picture;
mod settings;

pub use error::{Error, Result};
pub use film::{Film, Layer, Statistics};
pub use lampion_kernel as kernel;
pub use lampion_scene as scene;
pub use picture::Picture;
pub use settings::{Device, LightSampling, Settings};
