//! Reads keyword arguments, and names the one that is at fault.

use std::time::Duration;

use lampion::scene::glam::Vec3;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::errors::SettingError;

/// Keywords and their values. `None` counts as absent.
#[derive(FromPyObject)]
pub struct Keywords<'py>(Bound<'py, PyDict>);

impl<'py> Keywords<'py> {
    pub fn get<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<Option<T>> {
        let Some(value) = self.0.get_item(name)?.filter(|value| !value.is_none()) else { return Ok(None) };
        value.extract::<T>().map(Some).map_err(|cause| {
            let (cause, py): (PyErr, _) = (cause.into(), value.py());
            let message = format!("{name}: {}", cause.value(py));
            if cause.is_instance_of::<PyTypeError>(py) {
                PyTypeError::new_err(message)
            } else {
                SettingError::new_err(message)
            }
        })
    }

    pub fn flag(&self, name: &str) -> PyResult<bool> {
        Ok(self.get(name)?.unwrap_or(false))
    }

    pub fn vector(&self, name: &str) -> PyResult<Option<Vec3>> {
        Ok(self.get::<[f32; 3]>(name)?.map(Vec3::from))
    }

    /// A number that `accepts` holds for, as `rule` says in words.
    pub fn number(&self, name: &str, rule: &str, accepts: impl Fn(f32) -> bool) -> PyResult<Option<f32>> {
        match self.get(name)? {
            Some(value) if !accepts(value) => {
                Err(SettingError::new_err(format!("{name} is {value}; it must be {rule}")))
            }
            value => Ok(value),
        }
    }

    pub fn seconds(&self, name: &str) -> PyResult<Option<Duration>> {
        let seconds = self.number(name, "a positive number of seconds", |value| value > 0.0 && value < 1e18)?;
        Ok(seconds.map(Duration::from_secs_f32))
    }

    /// The one of `choices` that the keyword names.
    pub fn choice<T: Copy>(&self, name: &str, choices: &[T], label: fn(T) -> &'static str) -> PyResult<Option<T>> {
        self.get::<String>(name)?.map(|text| choose(name, &text, choices, label)).transpose()
    }
}

/// The one of `choices` whose label is `text`.
pub fn choose<T: Copy>(name: &str, text: &str, choices: &[T], label: fn(T) -> &'static str) -> PyResult<T> {
    choices.iter().copied().find(|&choice| label(choice) == text).ok_or_else(|| {
        let labels: Vec<_> = choices.iter().map(|&choice| label(choice)).collect();
        SettingError::new_err(format!("{name}: {text:?} is not one of {}", labels.join(", ")))
    })
}
