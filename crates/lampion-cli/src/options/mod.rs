//! The flags that several commands share.

mod camera;
mod device;
pub mod environment;
mod output;
mod picture;
mod scene;

pub use device::{DeviceOptions, device_label};
pub use output::OutputOptions;
pub use picture::PictureOptions;
pub use scene::SceneOptions;
