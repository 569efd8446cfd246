//! End-to-end tests of the library, on every device and in every mode.
//!
//! The GPU is skipped where there is no adapter, unless the environment variable `CI` is set.

mod agreement;
mod baking;
mod closed_forms;
mod coincidence;
mod determinism;
mod files;
mod frozen;
mod glossy;
mod graph_files;
mod graphs;
mod hard_lights;
mod layers;
mod limits;
mod materials;
mod optics;
mod pictures;
mod resuming;
mod sky;
mod stress;
mod support;
mod traversals;
mod watertight;
