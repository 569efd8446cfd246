//! Sampling and integrating polygonal lights (Peters 2021, "BRDF Importance Sampling for Polygonal Lights").
//!
//! Everything here works in the receiver's shading frame: the receiver is the origin and its normal is `+z`.
//! Triangles do the work, and a [`ConvexPolygon`] is a fan of them. Either winding is accepted.
//! `docs/sampling-primitives.md` is the guide.

mod convex;
mod form_factor;
mod horizon;
mod ltc;
mod optimal_mis;
mod projected;
mod sector;
mod triangle;

pub use convex::{ConvexPolygon, LtcPolygon, MAX_POLYGON_VERTICES, PolygonSample, ProjectedPolygon};
pub use form_factor::{approximate_form_factor, supported_form_factor};
pub use horizon::clip_shading_normal;
pub use ltc::Ltc;
pub use optimal_mis::{PolygonTechnique, clamped_optimal_weight};
pub use projected::ProjectedTriangle;
pub use triangle::RelativeTriangle;
