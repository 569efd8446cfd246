//! Finding the files that a scene names, even if it was saved on Windows.

use std::path::{Path, PathBuf};

use crate::error::{Checked, ensure};

/// The first of `folders` that holds `name`. Backslashes separate, and case only decides between several matches.
/// URLs and network shares are refused before anything touches them.
pub fn find(folders: &[&Path], name: &str) -> Checked<Option<PathBuf>> {
    let name = name.replace('\\', "/");
    ensure!(!name.contains("://") && !name.starts_with("//"), "{name:?} is on a network, which scenes may not reach");
    let within = |folder: &&Path| Some(folder.join(&name)).filter(|path| path.exists());
    let ignoring_case = |folder: &&Path| {
        Path::new(&name).iter().try_fold(folder.to_path_buf(), |folder, part| {
            let entries = Path::new(".").join(&folder).read_dir().into_iter().flatten().flatten();
            let lower_case = part.to_string_lossy().to_lowercase();
            let alike = entries
                .map(|entry| entry.file_name())
                .filter(|entry| entry.to_string_lossy().to_lowercase() == lower_case);
            Some(folder.join(part)).filter(|exact| exact.exists()).or_else(|| Some(folder.join(alike.min()?)))
        })
    };
    Ok(folders.iter().find_map(within).or_else(|| folders.iter().find_map(ignoring_case)))
}

/// As [`find`], but a missing file is an error.
pub fn resolve(folders: &[&Path], name: &str) -> Checked<PathBuf> {
    find(folders, name)?.ok_or_else(|| format!("the file {name:?} is missing"))
}

/// The folder that holds a file.
pub fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new(""))
}

/// Whether a file has one of these extensions, in any case.
pub fn has_extension(file: &Path, extensions: &[&str]) -> bool {
    file.extension().is_some_and(|found| extensions.iter().any(|extension| found.eq_ignore_ascii_case(extension)))
}
