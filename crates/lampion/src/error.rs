//! What can go wrong.

/// The result of Lampion's fallible calls.
pub type Result<T> = std::result::Result<T, Error>;

/// A request that cannot be met, with its cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is out of range.
    #[error("invalid setting: {0}")]
    Setting(String),
    /// The device is missing, too small for the job, or has failed.
    #[error("{0}")]
    Device(String),
}
