//! Statistical and closed-form tests of the kernel's scalar build. Every random number is seeded.

mod bsdf;
mod environment;
mod form_factor;
mod fresnel;
mod graph_weights;
mod layered;
mod light_tree;
mod ltc;
mod optics;
mod polygon;
mod power;
mod random;
mod resampled;
mod reservoir;
mod shapes;
mod stage;
mod statistics;
