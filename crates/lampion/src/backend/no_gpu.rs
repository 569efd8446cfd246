//! What stands in for `gpu` in a build without that feature. It finds no adapter, and says why.

use super::Backend;
use crate::graph::{Pass, Plan};
use crate::{Device, DeviceInfo, Error, Result, Traversal};

const CAUSE: &str = "this build of Lampion lacks the `gpu` feature";

pub(super) enum Adapter {}

/// A picture on a GPU. There is none without the `gpu` feature.
pub enum Texture {}

/// An open GPU. There is none without the `gpu` feature.
#[derive(Clone)]
pub enum SharedGpu {}

impl SharedGpu {
    /// Fails for [`Device::Gpu`]. No other device stands for a GPU.
    pub fn open(device: Device, _: Traversal) -> Result<Option<Self>> {
        if device == Device::Gpu { Err(Error::Device(CAUSE.into())) } else { Ok(None) }
    }

    pub(crate) fn traversal(&self) -> Traversal {
        match *self {}
    }
}

pub(super) fn best_adapter() -> Result<Adapter> {
    Err(Error::Device(CAUSE.into()))
}

pub(super) fn describe_adapters() -> Vec<DeviceInfo> {
    Vec::new()
}

pub(super) fn is_hardware(adapter: &Adapter) -> bool {
    match *adapter {}
}

pub(super) fn open(adapter: &Adapter, _: Traversal) -> Result<Box<dyn Backend>> {
    match *adapter {}
}

pub(super) fn share(gpu: &SharedGpu) -> Box<dyn Backend> {
    match *gpu {}
}

/// Only the templates need no check.
pub(crate) fn check_pass(plan: &Plan, pass: &Pass) -> Result<()> {
    Err(plan.source.error(pass.line, format_args!("only the built-in graphs can be opened, because {CAUSE}")))
}

/// The templates use no such name, and [`check_pass`] refuses all other graphs.
pub(crate) fn is_wgsl_name(_: &str) -> bool {
    false
}
