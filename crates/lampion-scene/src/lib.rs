//! Lampion's scene model, its importers, and the builders that prepare a scene for the kernel.

mod model;

pub use glam;
pub use model::*;
