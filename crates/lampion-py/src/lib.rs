//! The native half of the Python package. `python/lampion` is its public face, and `_native.pyi` its declaration.

mod arguments;
mod bake;
mod building;
mod capture;
mod errors;
mod render;
mod sampling;
mod scene;
mod shelf;
mod worker;

use pyo3::prelude::*;

/// A device's kind, name, details and any refusal.
type DeviceRow = (&'static str, String, String, Option<String>);

#[pyfunction]
fn devices(py: Python) -> PyResult<Vec<DeviceRow>> {
    let devices = worker::run(py, || Ok(lampion::devices()))?;
    Ok(devices.into_iter().map(|info| (info.device.name(), info.name, info.details, info.refusal)).collect())
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::bake::{bake_lightmaps, bake_probes, bake_volume};
    #[pymodule_export]
    use super::capture::{Capture, Merger};
    #[pymodule_export]
    use super::devices;
    #[pymodule_export]
    use super::render::{planned_samples, render_scene};
    #[pymodule_export]
    use super::sampling::{apply_primitive, sobol_points};
    #[pymodule_export]
    use super::scene::Scene;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
