//! The manual's pages, whose Rust examples run as doctests.

#[doc = include_str!("../../../README.md")]
mod readme {}

#[doc = include_str!("../../../docs/getting-started.md")]
mod getting_started {}

#[doc = include_str!("../../../docs/materials.md")]
mod materials {}

#[doc = include_str!("../../../docs/sampling-primitives.md")]
mod sampling_primitives {}
