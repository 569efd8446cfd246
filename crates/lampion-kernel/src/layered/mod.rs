//! The materials that [`crate::bsdf::Bsdf`] cannot express: glTF's extensions, and the models of pbrt and Mitsuba.
//!
//! A vertex on such a material keeps a plain BSDF as a stand-in, which only guides the choice of lights, and is shaded
//! with a [`LayeredBsdf`]. Lights are sampled on the viewer's side alone. What passes through the surface is left to
//! BSDF sampling, but for punctual lights, which [`light_through`] reaches.
//!
//! The ways in are marked cold, so that they take no registers from the plain materials' code.

mod facets;
mod finish;
mod fresnel;
mod interior;
mod lobes;
mod lookup;
mod sampling;
mod sheen;
mod thin_film;

pub use facets::*;
pub use finish::*;
pub use fresnel::*;
pub use interior::*;
pub use lobes::*;
pub use sheen::*;
pub use thin_film::*;
