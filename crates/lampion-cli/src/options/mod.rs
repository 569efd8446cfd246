//! The flags that several commands share.

mod camera;
mod device;
mod environment;
mod estimator;
mod output;
mod picture;
mod scene;

pub use device::{DeviceOptions, device_label};
pub use environment::EnvironmentOptions;
pub use estimator::EstimatorOptions;
pub use output::OutputOptions;
pub use picture::PictureOptions;
pub use scene::SceneOptions;
