//! Finding the files that a scene names, even if it was saved on another system.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use super::text;
use crate::error::{Checked, ensure};

/// The first of `folders` that holds `name`. Backslashes separate, and [`spelling`] only decides between several
/// matches. URLs and network shares are refused before anything touches them.
pub fn find(folders: &[&Path], name: &str) -> Checked<Option<PathBuf>> {
    let name = name.replace('\\', "/");
    ensure!(!name.contains("://") && !name.starts_with("//"), "{name:?} is on a network, which scenes may not reach");
    let within = |folder: &&Path| Some(folder.join(&name)).filter(|path| path.exists());
    let respelt = |folder: &&Path| {
        Path::new(&name).iter().try_fold(folder.to_path_buf(), |folder, part| {
            let entries = Path::new(".").join(&folder).read_dir().into_iter().flatten().flatten();
            let wanted = spelling(part);
            let alike = entries.map(|entry| entry.file_name()).filter(|entry| spelling(entry) == wanted);
            Some(folder.join(part)).filter(|exact| exact.exists()).or_else(|| Some(folder.join(alike.min()?)))
        })
    };
    Ok(folders.iter().find_map(within).or_else(|| folders.iter().find_map(respelt)))
}

/// A name without its case or the encoding of its accents, which macOS decomposes and old archives leave in Latin-1.
fn spelling(name: &OsStr) -> String {
    text::decode(name.as_encoded_bytes()).to_lowercase().nfc().collect()
}

/// As [`find`], but a file that is not at its path is also looked for by its name alone, since exporters often write
/// where it lay on the artist's computer. The flag says whether that found it.
pub fn find_moved(folders: &[&Path], name: &str) -> Checked<Option<(PathBuf, bool)>> {
    if let Some(path) = find(folders, name)? {
        return Ok(Some((path, false)));
    }
    let own_name = name.rsplit(['/', '\\']).next().unwrap_or(name);
    Ok(find(folders, own_name)?.map(|path| (path, true)))
}

/// As [`find`], but a missing file is an error.
pub fn resolve(folders: &[&Path], name: &str) -> Checked<PathBuf> {
    find(folders, name)?.ok_or_else(|| missing(name))
}

/// The message for a file that was not found.
pub fn missing(name: &str) -> String {
    format!("the file {name:?} is missing")
}

/// The folder that holds a file.
pub fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new(""))
}

/// A file's name, without its folder.
pub fn name_of(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().into()
}

/// The path that a file had before it was gzipped.
pub fn without_gz(path: &Path) -> PathBuf {
    if has_extension(path, &["gz"]) { path.with_extension("") } else { path.into() }
}

/// Whether a file has one of these extensions, in any case.
pub fn has_extension(file: &Path, extensions: &[&str]) -> bool {
    file.extension().is_some_and(|found| extensions.iter().any(|extension| found.eq_ignore_ascii_case(extension)))
}
