//! Notices that files have changed.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

/// How often files are looked at. Unlike the system's notifications, looking also works on network drives.
pub const POLL: Duration = Duration::from_millis(250);

/// When some files were last written, and how long they are.
#[derive(Default, PartialEq)]
pub struct Stamps(BTreeMap<PathBuf, (Option<SystemTime>, u64)>);

impl Stamps {
    pub fn of(paths: impl IntoIterator<Item = PathBuf>) -> Self {
        let stamp = |path: PathBuf| path.metadata().ok().map(|file| (path, (file.modified().ok(), file.len())));
        Self(paths.into_iter().filter_map(stamp).collect())
    }
}
