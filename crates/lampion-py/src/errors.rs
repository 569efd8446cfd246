//! The library's errors as the package's exceptions.

use lampion::Error;
use lampion::scene::SceneError as BadScene;
use pyo3::prelude::*;

pyo3::import_exception!(lampion._errors, CaptureError);
pyo3::import_exception!(lampion._errors, DeviceError);
pyo3::import_exception!(lampion._errors, FileError);
pyo3::import_exception!(lampion._errors, MissingFileError);
pyo3::import_exception!(lampion._errors, SceneError);
pyo3::import_exception!(lampion._errors, SettingError);

/// The flags that the library's advice names, and their keywords.
const KEYWORDS: [(&str, &str); 7] = [
    ("--resume", "resume=True"),
    ("--force", "force=True"),
    ("--device cpu", "device=\"cpu\""),
    ("--focus", "focus"),
    ("--aperture", "aperture"),
    ("--env", "env"),
    ("--punctual-scale", "punctual_scale"),
];

/// A message or a note, with keywords in place of the command line's flags.
pub fn in_python_terms(text: &str) -> String {
    KEYWORDS
        .iter()
        .fold(text.to_owned(), |text, (flag, keyword)| text.replace(&format!(" {flag}"), &format!(" {keyword}")))
}

pub fn exception(error: impl Into<Error>) -> PyErr {
    let error = error.into();
    let message = in_python_terms(&error.to_string());
    match error {
        Error::File { path, .. } | Error::Scene(BadScene::File { path, .. })
            if message.contains("(os error 2)") && !path.exists() =>
        {
            MissingFileError::new_err(message)
        }
        Error::File { .. } => FileError::new_err(message),
        Error::Scene(_) => SceneError::new_err(message),
        Error::Setting(_) | Error::Graph { .. } => SettingError::new_err(message),
        Error::Capture(_) | Error::Stopped | Error::SizeMismatch { .. } => CaptureError::new_err(message),
        _ => DeviceError::new_err(message),
    }
}
