//! Where other people's scenes are. The command's tests use this file too.

use std::path::{Path, PathBuf};

/// The folder, or `None` where it is absent, which only CI treats as a failure.
pub fn public_scenes() -> Option<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/scenes");
    if folder.is_dir() {
        return Some(folder);
    }
    assert!(std::env::var_os("CI").is_none(), "CI needs {}", folder.display());
    eprintln!("skipped: {} is absent", folder.display());
    None
}
