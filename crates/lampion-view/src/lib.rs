//! Lampion's live viewer and graph editor. `docs/viewer.md` is the guide.
//!
//! Three threads keep input responsive: the window's, one that loads the scene, and one that renders.

mod app;
mod choices;
mod command;
mod editor;
mod launch;
mod loader;
mod measure;
mod rig;
mod stamps;
mod window;
mod worker;

pub use app::{Viewer, WindowGpu};
pub use launch::{Launch, LoadScene};
pub use measure::{FrameRates, measure};
pub use window::run;
