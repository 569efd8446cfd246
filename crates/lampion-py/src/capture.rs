//! Finished pictures: their arrays, their files, merging and denoising.

use std::path::PathBuf;
use std::sync::Arc;

use lampion::{Denoiser, Format, Identity, PictureOutput, Recorder, SaveOptions, ToneMap, View};
use numpy::ndarray::Array3;
use numpy::{IntoPyArray, PyArray3};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::arguments::Keywords;
use crate::errors::{exception, in_python_terms};
use crate::worker;

#[pyclass(module = "lampion._native", frozen)]
pub struct Capture(pub Arc<lampion::Capture>);

impl From<lampion::Capture> for Capture {
    fn from(capture: lampion::Capture) -> Self {
        Self(Arc::new(capture))
    }
}

impl Capture {
    /// Without an exposure, the picture is metered.
    fn save_options(&self, keywords: &Keywords) -> PyResult<SaveOptions> {
        let png_layer: Option<String> = keywords.get("layer")?;
        self.0.channels(png_layer.as_deref()).map_err(exception)?;
        let exposure = match keywords.number("exposure", "finite", f32::is_finite)? {
            Some(stops) => stops,
            None => self.0.layer(png_layer.as_deref()).map_err(exception)?.automatic_exposure(),
        };
        let tone_map = ToneMap { exposure, view: keywords.choice("view", &View::ALL, View::name)?.unwrap_or_default() };
        Ok(SaveOptions { tone_map, png_layer, transparent: keywords.flag("transparent")?, ..SaveOptions::default() })
    }

    fn encode<'py>(&self, py: Python<'py>, format: Format, options: SaveOptions) -> PyResult<Bound<'py, PyBytes>> {
        let capture = self.0.clone();
        Ok(PyBytes::new(py, &worker::run(py, move || capture.encode(format, &options))?))
    }
}

#[pymethods]
impl Capture {
    #[staticmethod]
    fn read(py: Python, path: PathBuf) -> PyResult<Self> {
        worker::run(py, || lampion::Capture::read(path)).map(Self::from)
    }

    #[staticmethod]
    fn from_exr(py: Python, data: &[u8]) -> PyResult<Self> {
        py.detach(|| lampion::Capture::decode_exr(data)).map(Self::from).map_err(exception)
    }

    fn to_exr<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        self.encode(py, Format::Exr, SaveOptions::default())
    }

    fn to_png<'py>(&self, py: Python<'py>, keywords: Keywords) -> PyResult<Bound<'py, PyBytes>> {
        self.encode(py, Format::Png, self.save_options(&keywords)?)
    }

    fn save(&self, py: Python, path: PathBuf, keywords: Keywords) -> PyResult<()> {
        let (capture, options, force) = (self.0.clone(), self.save_options(&keywords)?, keywords.flag("force")?);
        worker::run(py, move || {
            if !force {
                Recorder::new(&[&path], lampion::Existing::Protect)?;
            }
            PictureOutput::new(path)?.write_capture(&capture, &options)
        })
    }

    fn size(&self) -> [u32; 2] {
        self.0.size()
    }

    fn layer_names(&self) -> Vec<String> {
        self.0.layer_names()
    }

    fn identity_json(&self) -> String {
        serde_json::Value::from(self.0.identity().map(Identity::to_json).unwrap_or_default()).to_string()
    }

    fn notes(&self) -> Vec<String> {
        let notes = self.0.identity().and_then(|identity| identity.notes.as_deref());
        notes.unwrap_or_default().lines().map(in_python_terms).collect()
    }

    /// Rows, columns and channels.
    fn layer<'py>(&self, py: Python<'py>, name: Option<&str>) -> PyResult<Bound<'py, PyArray3<f32>>> {
        let channels = self.0.channels(name).map_err(exception)?;
        let [width, height] = self.0.size().map(|side| side as usize);
        let value = |(y, x, channel): (usize, usize, usize)| channels[channel][y * width + x];
        Ok(Array3::from_shape_fn((height, width, channels.len()), value).into_pyarray(py))
    }

    fn denoised(&self, py: Python) -> PyResult<Self> {
        let mut capture = lampion::Capture::clone(&self.0);
        worker::run(py, move || Denoiser::load()?.denoise(&mut capture).map(|()| capture)).map(Self::from)
    }
}

#[pyclass(module = "lampion._native")]
#[derive(Default)]
pub struct Merger(lampion::Merger);

#[pymethods]
impl Merger {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn add(&mut self, py: Python, capture: &Capture) -> PyResult<()> {
        let (mut merger, capture) = (std::mem::take(&mut self.0), capture.0.clone());
        self.0 = worker::run(py, move || merger.add(&capture).map(|()| merger))?;
        Ok(())
    }

    fn finish(&mut self, py: Python) -> PyResult<Capture> {
        let merger = std::mem::take(&mut self.0);
        worker::run(py, || merger.finish()).map(Capture::from)
    }
}
