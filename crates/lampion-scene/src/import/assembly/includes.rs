//! Scene files that include others.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::error::{Checked, ensure};
use crate::import::budget::Budget;
use crate::import::{gzip, text};

const DEEPEST: usize = 32;
/// Reading a file again is charged to the budget, so that files which include each other many times over cannot
/// run for long: this much for each time, and this much for each byte.
const COST_OF_REPEATING: (u64, u64) = (4096, 16);

/// The files that are being read, and those that were.
#[derive(Default)]
pub struct Includes {
    open: Vec<PathBuf>,
    seen: HashSet<PathBuf>,
}

impl Includes {
    /// Returns a file's text. It counts as open until the matching [`Self::leave`].
    pub fn enter(&mut self, path: &Path, budget: &Budget) -> Checked<Vec<u8>> {
        let identity = path.canonicalize().map_err(|error| error.to_string())?;
        ensure!(!self.open.contains(&identity), "{} includes itself", path.display());
        ensure!(self.open.len() < DEEPEST, "files are included more than {DEEPEST} deep");
        let source = gzip::open(path, budget)?;
        if !self.seen.insert(identity.clone()) {
            budget.spend::<u8>(COST_OF_REPEATING.0 + COST_OF_REPEATING.1 * source.len())?;
        }
        self.open.push(identity);
        text::read(&source)
    }

    pub fn leave(&mut self) {
        self.open.pop();
    }
}
