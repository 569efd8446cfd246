//! Drives the viewer through its widgets, as a user would.

mod desk;
mod editing;
mod preview;
mod viewing;
