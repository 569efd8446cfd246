//! Tests of the `lampion` command, run as a user would run it.

mod bake;
mod bench;
mod captures;
mod errors;
mod formats;
mod graphs;
mod inspect;
#[cfg(unix)]
mod interruptions;
mod models;
mod render;
mod sandbox;
#[path = "../../../lampion-scene/tests/it/shared_folder.rs"]
mod shared_folder;
#[cfg(feature = "viewer")]
mod view;
