//! Reading and writing pictures.

mod openexr;
mod output;
mod png;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

pub use output::OutputFile;

use crate::{Device, Error, Film, Picture, Result, Settings, ToneMap};

/// Why a file could not be read or written. [`Error::File`] adds its path.
type Cause = Box<dyn std::error::Error + Send + Sync>;

/// What a picture file holds beside the film's own content.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SaveOptions {
    /// How a PNG shows radiance. An EXR stays scene-linear.
    pub tone_map: ToneMap,
    /// The kind and name of the device that rendered the film, for an EXR to record.
    pub device: Option<(Device, String)>,
    /// The scene's notes, for an EXR to record.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug)]
enum Format {
    Exr,
    Png,
}

impl Format {
    fn of(path: &Path) -> Result<Self> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("exr") => Ok(Self::Exr),
            Some("png") => Ok(Self::Png),
            _ => Err(Error::file(path, "unknown picture format; the name must end in .exr or .png")),
        }
    }
}

/// An EXR or PNG file that is known to be writable. Make one before rendering, so that a mistake costs no time.
#[derive(Clone, Debug)]
pub struct PictureOutput {
    file: OutputFile,
    format: Format,
}

impl PictureOutput {
    /// Chooses the format by the extension and checks the path, without changing anything there.
    pub fn new(path: impl AsRef<Path>) -> Result<Self> {
        Ok(Self { format: Format::of(path.as_ref())?, file: OutputFile::new(path)? })
    }

    /// Writes an EXR with every layer and the render's identity, or a tone-mapped PNG.
    pub fn write_film(&self, film: &Film, options: &SaveOptions) -> Result<()> {
        match self.format {
            Format::Exr => self.file.write_with(|writer| openexr::write_film(writer, film, options)),
            Format::Png => self.write_picture(&film.picture(), options.tone_map),
        }
    }

    /// Writes a plain RGB file. Only a PNG is tone-mapped.
    pub fn write_picture(&self, picture: &Picture, tone_map: ToneMap) -> Result<()> {
        self.file.write_with(|writer| {
            if picture.pixels.len() != picture.width as usize * picture.height as usize {
                return Err("the picture's pixels do not match its size".into());
            }
            match self.format {
                Format::Exr => openexr::write_picture(writer, picture),
                Format::Png => png::write(writer, picture, tone_map),
            }
        })
    }
}

impl Film {
    /// Writes an `.exr` or `.png` file with the default [`SaveOptions`].
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        PictureOutput::new(path)?.write_film(self, &SaveOptions::default())
    }
}

impl Picture {
    /// Reads an `.exr` or `.png` file, or the EXR channels `layer.R`, `layer.G` and `layer.B`.
    /// A PNG is decoded from sRGB; its tone mapping is not undone.
    pub fn read(path: impl AsRef<Path>, layer: Option<&str>) -> Result<Self> {
        read_with(path.as_ref(), |reader, format| match (format, layer) {
            (Format::Exr, _) => openexr::read(reader, layer),
            (Format::Png, None) => png::read(reader),
            (Format::Png, Some(layer)) => Err(format!("no layer \"{layer}\"; a PNG has none").into()),
        })
    }
}

/// The identity that [`PictureOutput::write_film`] recorded in a file, such as `seed` and `depth`.
/// It is empty for any other picture.
pub fn read_identity(path: impl AsRef<Path>) -> Result<BTreeMap<String, String>> {
    read_with(path.as_ref(), |reader, format| match format {
        Format::Exr => openexr::read_identity(reader),
        Format::Png => Ok(BTreeMap::new()),
    })
}

fn read_with<T>(path: &Path, read: impl FnOnce(BufReader<File>, Format) -> std::result::Result<T, Cause>) -> Result<T> {
    let format = Format::of(path)?;
    let file = File::open(path).map_err(|cause| Error::file(path, cause))?;
    read(BufReader::new(file), format).map_err(|cause| Error::file(path, cause))
}

/// Refuses an absurd size in a file's header before memory is set aside for it.
fn checked_size(width: usize, height: usize) -> std::result::Result<(u32, u32), Cause> {
    let limit = Settings::MAX_SIDE as usize;
    if ![width, height].iter().all(|side| (1..=limit).contains(side)) {
        return Err(format!("the size is {width}x{height}; each side must be from 1 to {limit}").into());
    }
    Ok((width as u32, height as u32))
}
