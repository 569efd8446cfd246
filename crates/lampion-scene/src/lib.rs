//! Lampion's scene model, its importers, and the builders that prepare a scene for the kernel.

mod builtin;
mod daylight;
mod encoding;
mod error;
mod import;
mod ltc_table;
mod measure;
#[doc(hidden)]
pub mod memory;
mod model;
pub mod prepare;
mod shapes;
mod validate;

pub use builtin::{BUILTIN_SCENES, BuiltinScene};
pub use error::SceneError;
pub use glam;
pub use import::{LoadOptions, has_parameters, load};
pub use ltc_table::{fitted_lobe, ltc_albedos, ltc_transforms};
pub use measure::Bounds;
pub use model::*;
