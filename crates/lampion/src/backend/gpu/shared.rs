//! A GPU that renderers share with a window.

use std::sync::{MutexGuard, PoisonError};

use super::adapter::{Context, best_adapter, instance, is_hardware};
use crate::{Device, Result, Traversal};

/// An open GPU for [`Renderer::sharing`](crate::Renderer::sharing), on which a window can draw too.
#[derive(Clone)]
pub struct SharedGpu {
    adapter: wgpu::Adapter,
    traversal: Traversal,
    pub(super) context: Context,
}

impl SharedGpu {
    /// Opens the GPU that `device` stands for, if it stands for one.
    pub fn open(device: Device, traversal: Traversal) -> Result<Option<Self>> {
        if matches!(device, Device::Cpu | Device::Oracle) {
            return Ok(None);
        }
        let adapter = best_adapter();
        if device == Device::Auto && !adapter.as_ref().is_ok_and(is_hardware) {
            return Ok(None);
        }
        let adapter = adapter?;
        Ok(Some(Self { context: Context::open(&adapter, traversal)?, adapter, traversal }))
    }

    /// What a window needs to draw on it.
    pub fn handles(&self) -> (wgpu::Instance, wgpu::Adapter, wgpu::Device, wgpu::Queue) {
        (instance(), self.adapter.clone(), self.context.device.clone(), self.context.queue.clone())
    }

    /// Keeps the renderers from submitting work until the guard is dropped. wgpu resizes a surface only on an idle
    /// queue.
    pub fn pause(&self) -> MutexGuard<'_, ()> {
        self.context.submitting.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn traversal(&self) -> Traversal {
        self.traversal
    }
}
