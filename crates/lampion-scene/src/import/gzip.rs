//! Files that may be gzipped.

use std::io::Read;
use std::path::Path;

use flate2::read::MultiGzDecoder;

use super::budget::Budget;
use super::paths::has_extension;
use super::source::Source;
use crate::error::{Checked, Within, ensure};

const BASE_LIMIT: u64 = 64 << 20;
const MOST_EXPANSION: u64 = 32;

/// Opens a file, and decompresses it into memory if its name ends in `.gz`.
pub fn open(path: &Path, budget: &Budget) -> Checked<Source> {
    let source = budget.open(path)?;
    if !has_extension(path, &["gz"]) {
        return Ok(source);
    }
    let limit = BASE_LIMIT + MOST_EXPANSION * source.len();
    let mut bytes = Vec::new();
    MultiGzDecoder::new(source.reader()?).take(limit + 1).read_to_end(&mut bytes).within("decompressing it")?;
    ensure!(
        bytes.len() as u64 <= limit,
        "it expands beyond the limit of {} MiB plus {MOST_EXPANSION} times its size",
        BASE_LIMIT >> 20
    );
    budget.spend::<u8>(bytes.len() as u64)?;
    Ok(Source::memory(bytes))
}
