//! The flags that choose where to render.

use std::num::NonZeroUsize;

use anyhow::{Result, anyhow};
use lampion::scene::Scene;
use lampion::{Device, Renderer, Traversal};

use crate::values;

#[derive(clap::Args)]
#[command(next_help_heading = "Device")]
pub struct DeviceOptions {
    /// Where to render; auto takes a hardware GPU if there is one, and oracle is the slow scalar reference
    #[arg(long, value_parser = values::one_of(&Device::ALL, Device::name), default_value = Device::default().name())]
    pub device: Device,
    /// How rays find their hits; the picture is the same
    #[arg(long, value_name = "KIND", default_value = Traversal::default().name())]
    #[arg(value_parser = values::one_of(&Traversal::ALL, Traversal::name))]
    pub traversal: Traversal,
    /// CPU threads; the picture does not depend on it [default: all]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

impl DeviceOptions {
    pub fn renderer(&self, scene: &Scene) -> lampion::Result<Renderer> {
        Renderer::with_traversal(scene, self.device, self.traversal)
    }

    /// Must come before any work, which would start the default pool.
    pub fn start_threads(&self) -> Result<()> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads.map_or(0, NonZeroUsize::get));
        pool.build_global().map_err(|cause| anyhow!("the threads cannot be started: {cause}"))
    }
}

/// The kind of a renderer's device, and its name.
pub fn device_label(renderer: &Renderer) -> String {
    format!("{} ({})", renderer.device().name(), renderer.device_name())
}
