//! The text of a graph's files, and places in it.

use std::collections::HashMap;
use std::fmt::Display;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::files::read_text;
use crate::{Error, Result};

/// The most bytes in a graph or a shader.
const MAX_BYTES: u64 = 1 << 20;

/// A file, by the name that messages give it.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub name: String,
    pub text: String,
}

impl Source {
    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self { name: path.display().to_string(), text: read_text(path, MAX_BYTES)? })
    }

    /// The line of the byte at `offset`, from 1.
    pub fn line(&self, offset: usize) -> usize {
        1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
    }

    pub fn error(&self, line: usize, cause: impl Display) -> Error {
        Error::Graph { file: self.name.clone(), line, cause: cause.to_string() }
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(&self.text).map_err(|cause| {
            let message = cause.to_string();
            self.error(cause.line(), message.rsplit_once(" at line ").map_or(&*message, |(start, _)| start))
        })
    }
}

/// The keys that lead to a value in a JSON file.
#[derive(Clone, Debug)]
pub(crate) struct Place<'a> {
    source: &'a Source,
    keys: Vec<String>,
}

impl<'a> Place<'a> {
    pub fn top(source: &'a Source) -> Self {
        Self { source, keys: Vec::new() }
    }

    pub fn at(&self, key: impl ToString) -> Self {
        Self { source: self.source, keys: self.keys.iter().cloned().chain([key.to_string()]).collect() }
    }

    /// The line of the value, or of the nearest one around it that the file has.
    pub fn line(&self) -> usize {
        let child = |text: &'a str, key: &String| -> Option<&'a RawValue> {
            match serde_json::from_str::<Vec<&RawValue>>(text) {
                Ok(items) => items.get(key.parse::<usize>().ok()?).copied(),
                Err(_) => serde_json::from_str::<HashMap<String, &RawValue>>(text).ok()?.remove(key),
            }
        };
        let whole = self.source.text.as_str();
        let value = self.keys.iter().fold(whole, |text, key| child(text, key).map_or(text, RawValue::get));
        self.source.line(value.as_ptr().addr() - whole.as_ptr().addr())
    }

    pub fn error(&self, cause: impl Display) -> Error {
        self.source.error(self.line(), cause)
    }

    pub fn require(&self, holds: bool, cause: impl Display) -> Result<()> {
        if holds { Ok(()) } else { Err(self.error(cause)) }
    }

    /// Fails unless `name` can stand in WGSL and in an EXR file as it is.
    pub fn require_identifier(&self, name: &str) -> Result<()> {
        let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        self.require(
            is_word && name.len() <= 64 && name.starts_with(|letter: char| letter.is_ascii_alphabetic()),
            format_args!("the name {name:?} must be a letter, then up to 63 letters, digits and underscores"),
        )
    }
}

/// Names for a message.
pub(crate) fn listed(names: impl IntoIterator<Item = impl Display>) -> String {
    let names: Vec<_> = names.into_iter().map(|name| format!("`{name}`")).collect();
    if names.is_empty() { "none".into() } else { names.join(", ") }
}
