//! Tests of the `lampion` command, run as a user would run it.

mod bench;
mod errors;
mod inspect;
mod models;
mod render;
mod sandbox;
