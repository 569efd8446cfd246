//! Replacing a file whole or not at all.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;
use xxhash_rust::xxh3::xxh3_64;

use super::Cause;
use crate::{Error, Result};

/// Large enough to make system calls rare, small enough to stay in the cache.
const BUFFER_BYTES: usize = 1 << 17;
/// Linux's own limit on a chain of symbolic links.
const MAX_LINKS: usize = 40;

/// A path that is known to be writable. Content goes to a temporary file beside it, which then takes its place.
///
/// A symbolic link stays, and the file that it names is replaced. A replaced file keeps its permissions.
#[derive(Clone, Debug)]
pub struct OutputFile {
    path: PathBuf,
    durable: bool,
}

impl OutputFile {
    /// Checks that the path can be written, and leaves nothing behind.
    pub fn new(path: impl AsRef<Path>) -> Result<Self> {
        let output = Self { path: path.as_ref().to_owned(), durable: false };
        output.stage().map_err(|cause| output.error(cause.into()))?;
        Ok(output)
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// From now on, content reaches the disk before it replaces the file, so that a power cut leaves one of the two.
    pub(super) fn make_durable(&mut self) {
        self.durable = true;
    }

    pub(super) fn is_durable(&self) -> bool {
        self.durable
    }

    /// Replaces the file with these bytes.
    pub fn write(&self, content: &[u8]) -> Result<()> {
        self.write_with(|writer| Ok(writer.write_all(content)?))
    }

    /// Replaces the file with what `write` produces, unless that fails.
    pub(super) fn write_with(
        &self,
        write: impl FnOnce(&mut BufWriter<&File>) -> std::result::Result<(), Cause>,
    ) -> Result<()> {
        let replace = || {
            let (temporary, target) = self.stage()?;
            let mut writer = BufWriter::with_capacity(BUFFER_BYTES, temporary.as_file());
            write(&mut writer)?;
            writer.into_inner().map_err(io::IntoInnerError::into_error)?;
            if self.durable {
                temporary.as_file().sync_all()?;
            }
            temporary.persist(&target).map_err(|failure| failure.error)?;
            remove_abandoned(&target);
            Ok(())
        };
        replace().map_err(|cause| self.error(cause))
    }

    /// An empty temporary file, and the path that it is to replace.
    fn stage(&self) -> io::Result<(NamedTempFile, PathBuf)> {
        let target = follow_links(&self.path)?;
        let permissions = match fs::metadata(&target) {
            // Renaming would pass over the file's own write protection, so ask for write access first.
            Ok(existing) if existing.is_file() => {
                OpenOptions::new().write(true).open(&target).map(|_| Some(existing.permissions()))?
            }
            Ok(_) => return Err(io::Error::other("it is not a regular file")),
            Err(missing) if missing.kind() == io::ErrorKind::NotFound => None,
            Err(cause) => return Err(cause),
        };
        // Created by hand, because tempfile's own files ignore the umask and are private.
        let (folder, prefix) = temporary_names(&target);
        let temporary = tempfile::Builder::new().prefix(&prefix).make_in(folder, |path| File::create_new(path))?;
        if let Some(permissions) = permissions {
            temporary.as_file().set_permissions(permissions)?;
        }
        Ok((temporary, target))
    }

    pub(super) fn error(&self, cause: Cause) -> Error {
        Error::file(&self.path, format!("cannot be written: {cause}"))
    }
}

/// The folder of the temporary files for `target`, and how their names begin.
fn temporary_names(target: &Path) -> (&Path, String) {
    let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    (folder, format!(".lampion-{:016x}-", xxh3_64(target.file_name().unwrap_or_default().as_encoded_bytes())))
}

/// Removes the temporary files of processes that were killed while they wrote `target`, as far as it can.
fn remove_abandoned(target: &Path) {
    let (folder, prefix) = temporary_names(target);
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes()) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// Unlike `canonicalize`, this accepts a link to a file that does not exist yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(destination) = fs::read_link(&path) else { return Ok(path) };
        path.pop();
        path.push(destination);
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out.exr");
        fs::write(&path, "old").unwrap();
        let failure = OutputFile::new(&path).unwrap().write_with(|writer| {
            writer.write_all(&vec![0; 2 * BUFFER_BYTES])?;
            Err("the disk is full".into())
        });
        assert!(failure.unwrap_err().to_string().ends_with("out.exr: cannot be written: the disk is full"));
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
