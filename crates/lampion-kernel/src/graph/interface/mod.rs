//! What passes know of the scene. It is versioned, so a change here must leave users' passes working.

mod lights;
mod picture;
mod rays;
mod shading;

pub use lights::*;
pub use picture::*;
pub use rays::*;
pub use shading::*;
