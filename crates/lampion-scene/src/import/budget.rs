//! A limit on how much memory a scene may ask for, so that a small hostile file is refused before it is expanded.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::source::Source;
use crate::error::{Checked, ensure};

const BASE_ALLOWANCE: u64 = 1 << 30;
const ALLOWANCE_PER_FILE_BYTE: u64 = 64;

/// The bytes that an import may still allocate. Each file that the scene uses adds to it.
pub struct Budget {
    remaining: AtomicU64,
    files: Mutex<HashSet<PathBuf>>,
}

impl Budget {
    pub fn new() -> Self {
        Self { remaining: BASE_ALLOWANCE.into(), files: Mutex::default() }
    }

    /// Opens a file. Its size counts once, however often and by whatever path it is named.
    pub fn open(&self, path: &Path) -> Checked<Source> {
        let source = Source::file(path)?;
        let identity = path.canonicalize().unwrap_or_else(|_| path.into());
        if self.files.lock().expect("no holder panics").insert(identity) {
            let allowance = source.len().saturating_mul(ALLOWANCE_PER_FILE_BYTE);
            self.remaining.update(Relaxed, Relaxed, |bytes| bytes.saturating_add(allowance));
        }
        Ok(source)
    }

    /// The bytes that may still be spent.
    #[cfg_attr(not(feature = "draco"), allow(dead_code))]
    pub fn remaining(&self) -> u64 {
        self.remaining.load(Relaxed)
    }

    /// Pays for `count` values of `T` before they are allocated.
    pub fn spend<T>(&self, count: u64) -> Checked {
        let bytes = count.saturating_mul(size_of::<T>() as u64);
        ensure!(
            self.remaining.try_update(Relaxed, Relaxed, |remaining| remaining.checked_sub(bytes)).is_ok(),
            "the scene expands beyond the limit of {} GiB plus {ALLOWANCE_PER_FILE_BYTE} times the size of its files",
            BASE_ALLOWANCE >> 30
        );
        Ok(())
    }

    /// Pays for `count` zeros and allocates them. Their pages are not touched.
    pub fn zeros<T: bytemuck::Zeroable>(&self, count: u64) -> Checked<Vec<T>> {
        self.spend::<T>(count)?;
        let zeros = usize::try_from(count).ok().and_then(crate::memory::try_zeroed);
        zeros.ok_or_else(|| "there is not enough memory to read it".into())
    }
}
