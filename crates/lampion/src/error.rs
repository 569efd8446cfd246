//! What can go wrong.

use std::path::{Path, PathBuf};

/// The result of Lampion's fallible calls.
pub type Result<T> = std::result::Result<T, Error>;

/// A request that cannot be met, with its cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is out of range.
    #[error("invalid setting: {0}")]
    Setting(String),
    /// The scene is invalid or too large.
    #[error(transparent)]
    Scene(#[from] lampion_scene::SceneError),
    /// The device is missing, too small for the job, or has failed.
    #[error("{0}")]
    Device(String),
    /// A file cannot be read or written.
    #[error("{}: {cause}", path.display())]
    File {
        /// As the caller named it.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// A render graph or one of its shaders is wrong.
    #[error("{file}:{line}: {cause}")]
    Graph {
        /// As the caller or the graph named it.
        file: String,
        /// From 1.
        line: usize,
        /// What is wrong there.
        cause: String,
    },
    /// A capture cannot be used for what was asked, or does not match another.
    #[error("{0}")]
    Capture(String),
    /// The denoiser is missing, or has failed.
    #[error("{0}")]
    Denoiser(String),
    /// The progress callback has ended a bake, which has no partial result.
    #[error("the bake was stopped")]
    Stopped,
    /// A [`Preview`](crate::Preview) was told to give up.
    #[error("the preview was abandoned")]
    Abandoned,
    /// Two pictures cannot be compared.
    #[error("the picture is {}x{}, but the reference is {}x{}", picture.0, picture.1, reference.0, reference.1)]
    SizeMismatch {
        /// The picture's width and height.
        picture: (u32, u32),
        /// The reference's width and height.
        reference: (u32, u32),
    },
}

impl Error {
    pub(crate) fn file(path: &Path, cause: impl ToString) -> Self {
        Self::File { path: path.to_owned(), cause: cause.to_string() }
    }
}
