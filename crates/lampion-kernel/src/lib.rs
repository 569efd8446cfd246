//! Lampion's light transport, written once in a scalar subset of Rust.
//!
//! rustc's build of this crate is the oracle. `lampion-translate` turns the same files into masked SIMD Rust and
//! WGSL; `docs/kernel-subset.md` states what they may contain.

#![forbid(unsafe_code)]
#![cfg_attr(not(test), deny(clippy::default_numeric_fallback))]
#![allow(clippy::needless_range_loop, reason = "the subset has no iterators")]

pub mod arctangent;
pub mod attributes;
pub mod bsdf;
pub mod builtin;
pub mod camera;
pub mod exponential;
pub mod geometry;
pub mod ggx;
pub mod graph;
pub mod intersection;
pub mod layered;
pub mod light;
pub mod ltc_table;
pub mod material;
pub mod math;
pub mod optics;
pub mod path;
pub mod polygon;
pub mod random;
pub mod reservoir;
pub mod scene;
pub mod surface;
pub mod texture;
pub mod traversal;
pub mod vector;
pub mod warp;
