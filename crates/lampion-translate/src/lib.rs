//! Translates Lampion's kernel, a scalar subset of Rust, to masked SIMD Rust and to WGSL.
//!
//! `docs/kernel-subset.md` states the subset and the conventions of both outputs. The source must compile with rustc:
//! the translator infers types, but does not check all that rustc does.
//!
//! ```
//! use lampion_translate::{Kernel, WgslOptions};
//!
//! let kernel = Kernel::parse([("lib.rs", "pub fn square(x: f32) -> f32 { x * x }")])?;
//! let wgsl = kernel.wgsl(&WgslOptions { roots: &["square"], replaced: &[] })?;
//! assert_eq!(wgsl.text().trim(), "fn square(x: f32) -> f32 {\n    return x * x;\n}");
//! # Ok::<(), lampion_translate::Error>(())
//! ```

#![forbid(unsafe_code)]

mod analysis;
mod error;
mod evaluate;
mod ir;
mod lower;
mod simd;
mod source;
mod text;
mod wgsl;

use std::fs;
use std::path::{Path, PathBuf};

pub use error::Error;
use error::Result;
use source::Declarations;
pub use wgsl::{Wgsl, WgslItem};

/// What to translate to SIMD Rust.
#[derive(Clone, Copy, Debug)]
pub struct SimdOptions<'a> {
    /// Functions, `Type::method`s, constants and types. Only what they reach is translated.
    pub roots: &'a [&'a str],
    /// Functions that are called but not translated, because the back end supplies them.
    pub replaced: &'a [&'a str],
    /// The path under which the output finds the scalar kernel's root module, such as `lampion_kernel`.
    pub scalar_path: &'a str,
}

/// What to translate to WGSL.
#[derive(Clone, Copy, Debug)]
pub struct WgslOptions<'a> {
    /// Functions, `Type::method`s, constants and types. Only what they reach is translated.
    pub roots: &'a [&'a str],
    /// Functions that are called but not translated, because the back end supplies them.
    pub replaced: &'a [&'a str],
}

/// A parsed kernel. Its items are checked only when a translation reaches them.
pub struct Kernel {
    declarations: Declarations,
}

impl Kernel {
    /// Reads every `.rs` file under a crate's source directory.
    pub fn read(directory: impl AsRef<Path>) -> Result<Self> {
        let mut files = Vec::new();
        read_files(directory.as_ref(), Path::new(""), &mut files)?;
        files.sort();
        Self::parse(files)
    }

    /// Parses files, each given as its path from the source directory and its text.
    pub fn parse(files: impl IntoIterator<Item = (impl AsRef<Path>, impl AsRef<str>)>) -> Result<Self> {
        Ok(Self { declarations: Declarations::parse(files)? })
    }

    /// Rust to `include!` in a module that imports everything from one level of `lampion-lanes`. The text is the same
    /// for all levels.
    pub fn simd(&self, options: &SimdOptions) -> Result<String> {
        Ok(simd::print(&lower::program(&self.declarations, options.roots, options.replaced)?, options.scalar_path))
    }

    /// WGSL declarations, to which a back end adds its entry points and bindings.
    pub fn wgsl(&self, options: &WgslOptions) -> Result<Wgsl> {
        Ok(wgsl::print(&lower::program(&self.declarations, options.roots, options.replaced)?))
    }
}

fn read_files(root: &Path, relative: &Path, files: &mut Vec<(PathBuf, String)>) -> Result<()> {
    let path = root.join(relative);
    let unreadable = |source| Error::Read { path: path.clone(), source };
    if path.is_dir() {
        for entry in fs::read_dir(&path).map_err(unreadable)? {
            read_files(root, &relative.join(entry.map_err(unreadable)?.file_name()), files)?;
        }
    } else if relative.as_os_str().is_empty() || path.extension().is_some_and(|extension| extension == "rs") {
        files.push((relative.to_owned(), fs::read_to_string(&path).map_err(unreadable)?));
    }
    Ok(())
}
