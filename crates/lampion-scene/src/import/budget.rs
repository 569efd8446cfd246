//! A limit on how much memory a scene may ask for, so that a small hostile file is refused before it is expanded.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::source::Source;
use crate::error::{Checked, ensure};

const BASE_ALLOWANCE: u64 = 1 << 30;
const ALLOWANCE_PER_FILE_BYTE: u64 = 64;

/// The bytes that an import may still allocate. Each file that the scene uses adds to it.
pub struct Budget {
    remaining: Cell<u64>,
    files: RefCell<HashSet<PathBuf>>,
}

impl Budget {
    pub fn new() -> Self {
        Self { remaining: Cell::new(BASE_ALLOWANCE), files: RefCell::default() }
    }

    /// Opens a file. Its size counts once, however often and by whatever path it is named.
    pub fn open(&self, path: &Path) -> Checked<Source> {
        let source = Source::file(path)?;
        if self.files.borrow_mut().insert(path.canonicalize().unwrap_or_else(|_| path.into())) {
            self.remaining.update(|bytes| bytes.saturating_add(source.len().saturating_mul(ALLOWANCE_PER_FILE_BYTE)));
        }
        Ok(source)
    }

    /// The bytes that may still be spent.
    pub fn remaining(&self) -> u64 {
        self.remaining.get()
    }

    /// Pays for `count` values of `T` before they are allocated.
    pub fn spend<T>(&self, count: u64) -> Checked {
        let bytes = count.saturating_mul(size_of::<T>() as u64);
        ensure!(
            bytes <= self.remaining.get(),
            "the scene expands beyond the limit of {} GiB plus {ALLOWANCE_PER_FILE_BYTE} times the size of its files",
            BASE_ALLOWANCE >> 30
        );
        self.remaining.update(|remaining| remaining - bytes);
        Ok(())
    }
}
