//! Tests of the `lampion` command, run as a user would run it.

mod bench;
mod errors;
mod formats;
mod inspect;
mod models;
mod render;
mod sandbox;
#[path = "../../../lampion-scene/tests/it/shared_folder.rs"]
mod shared_folder;
