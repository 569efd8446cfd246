//! Next-event estimation. Each sampler has two sites that must agree: where it samples a light, and where it gives
//! the density with which it would have sampled the point that a BSDF ray found.
//! [`category`] holds both sites of samplers 1 to 3, and [`adaptive`] those of sampler 4.

pub mod adaptive;
pub mod category;
pub mod cluster;
pub mod emitter;
pub mod environment;
pub mod learned;
pub mod piece;
pub mod power;
pub mod punctual;
pub mod resampled;
pub mod resampled_target;
pub mod sample;
pub mod tree;
