//! Why a scene cannot be used.

use std::fmt::Display;
use std::path::PathBuf;

use crate::BUILTIN_SCENES;

/// Why a scene cannot be loaded or rendered.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SceneError {
    /// A scene file, or something that it refers to, is missing, invalid or unsupported.
    #[error("{}: {cause}", path.display())]
    File {
        /// The scene file.
        path: PathBuf,
        /// What is wrong, and where.
        cause: String,
    },
    /// No built-in scene has this name.
    #[error("there is no built-in scene `{0}`; choose from {names}", names = builtin_names())]
    UnknownBuiltin(String),
    /// The scene breaks a rule of the model.
    #[error("invalid scene: {0}")]
    Invalid(String),
    /// The system refuses the memory that rendering the scene needs.
    #[error("there is not enough memory for the scene: {0}")]
    TooLarge(String),
}

fn builtin_names() -> String {
    BUILTIN_SCENES.iter().map(|scene| scene.name).collect::<Vec<_>>().join(", ")
}

/// A value, or a message that gains places on its way out and ends in a [`SceneError`].
pub(crate) type Checked<T = ()> = Result<T, String>;

/// Returns the formatted message as an error unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($message)+));
        }
    };
}
pub(crate) use ensure;

/// Says where an error arose.
pub(crate) trait Within<T> {
    /// Puts `place` before the error's message.
    fn within(self, place: impl Display) -> Checked<T>;
}

impl<T, E: Display> Within<T> for Result<T, E> {
    fn within(self, place: impl Display) -> Checked<T> {
        self.map_err(|cause| format!("{place}: {cause}"))
    }
}

/// An item's kind, index and perhaps name, shown as `mesh 3 "Lamp"`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Place<'a>(pub &'static str, pub usize, pub &'a str);

impl Display for Place<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match *self {
            Self(kind, index, "") => write!(formatter, "{kind} {index}"),
            Self(kind, index, name) => write!(formatter, "{kind} {index} {name:?}"),
        }
    }
}

/// Follows an index into a list of items of one kind.
pub(crate) fn item<'a, T>(items: &'a [T], kind: &str, index: usize) -> Checked<&'a T> {
    items.get(index).ok_or_else(|| format!("{kind} {index} does not exist (there are {})", items.len()))
}
