use std::path::{Path, PathBuf};

use syn::spanned::Spanned;

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Why a kernel could not be translated.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file or directory could not be read.
    #[error("cannot read {}: {source}", path.display())]
    Read {
        /// What was being read.
        path: PathBuf,
        /// What the operating system said.
        source: std::io::Error,
    },
    /// The source leaves the subset.
    #[error("{}:{line}: {reason}", file.display())]
    Refused {
        /// The path from the source directory.
        file: PathBuf,
        /// Counted from one.
        line: usize,
        /// What is wrong.
        reason: String,
    },
    /// The options name something that the kernel lacks.
    #[error("the kernel has no item `{0}`")]
    UnknownItem(String),
}

impl Error {
    pub(crate) fn refused(file: &Path, at: &impl Spanned, reason: impl Into<String>) -> Self {
        Self::Refused { file: file.to_owned(), line: at.span().start().line, reason: reason.into() }
    }
}
