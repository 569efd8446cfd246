//! Lampion's light transport, written once in a scalar subset of Rust.
//!
//! rustc's build of this crate is the oracle. `lampion-translate` turns the same files into masked SIMD Rust and
//! WGSL; `docs/kernel-subset.md` states what they may contain.

#![forbid(unsafe_code)]
#![cfg_attr(not(test), deny(clippy::default_numeric_fallback))]
#![allow(clippy::needless_range_loop, reason = "the subset has no iterators")]

pub mod arctangent;
pub mod builtin;
pub mod math;
pub mod polygon;
pub mod reservoir;
pub mod vector;
