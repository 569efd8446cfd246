//! Reading and writing pictures.

mod luhdr;
mod openexr;
mod output;
mod png;
mod recorder;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, Cursor, Read, Write};
use std::path::Path;

pub use luhdr::LuhdrFields;
pub use output::OutputFile;
pub use recorder::{Existing, Recorder};

use crate::capture::Channels;
use crate::{Capture, Device, Error, Film, Identity, Picture, Result, Settings, ToneMap};

/// Why a file could not be read or written. [`Error::File`] adds its path.
type Cause = Box<dyn std::error::Error + Send + Sync>;

/// What a picture file holds beside the film's own content.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SaveOptions {
    /// How a PNG shows radiance. The other formats stay scene-linear.
    pub tone_map: ToneMap,
    /// The layer that a PNG shows in place of the picture.
    pub png_layer: Option<String>,
    /// Whether a PNG takes the alpha layer, which there must then be.
    pub transparent: bool,
    /// The kind and name of a device to record in place of the film's own.
    pub device: Option<(Device, String)>,
    /// Notes to record in place of the scene's own.
    pub notes: Vec<String>,
}

/// A kind of picture file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Every layer and the identity. Only this can be resumed and merged.
    Exr,
    /// The picture and part of its identity.
    Luhdr,
    /// One layer, tone-mapped to eight bits.
    Png,
}

impl Format {
    /// The format that the file's extension names.
    pub fn of(path: &Path) -> Result<Self> {
        let extension = path.extension().unwrap_or_default();
        let found =
            [Self::Exr, Self::Luhdr, Self::Png].into_iter().find(|of| extension.eq_ignore_ascii_case(of.name()));
        found.ok_or_else(|| Error::file(path, "unknown picture format; the name must end in .luhdr, .exr or .png"))
    }

    /// Its extension.
    pub fn name(self) -> &'static str {
        match self {
            Self::Exr => "exr",
            Self::Luhdr => "luhdr",
            Self::Png => "png",
        }
    }

    fn write(
        self,
        writer: impl Write,
        source: &impl Channels,
        mut identity: Option<Identity>,
        options: &SaveOptions,
    ) -> std::result::Result<(), Cause> {
        if let (Some(identity), Some((device, name))) = (&mut identity, &options.device) {
            (identity.device, identity.device_name) = (Some(device.name().into()), Some(name.clone()));
        }
        if let Some(identity) = identity.as_mut().filter(|_| !options.notes.is_empty()) {
            identity.notes = Some(options.notes.join("\n"));
        }
        match self {
            Self::Exr => openexr::write(writer, source, identity.as_ref()),
            Self::Luhdr => luhdr::write(writer, source, identity.as_ref()),
            Self::Png => png::write(writer, source, identity.as_ref(), options),
        }
    }
}

/// A picture file that is known to be writable. Make one before rendering, so that a mistake costs no time.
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

    /// Writes as much of the film as the format holds.
    pub fn write_film(&self, film: &Film, options: &SaveOptions) -> Result<()> {
        self.write(&film.sums, Some(film.identity()), options)
    }

    /// Writes as much of the capture as the format holds.
    pub fn write_capture(&self, capture: &Capture, options: &SaveOptions) -> Result<()> {
        self.write(capture, capture.identity.clone(), options)
    }

    /// Writes a plain RGB file. Only a PNG is tone-mapped.
    pub fn write_picture(&self, picture: &Picture, tone_map: ToneMap) -> Result<()> {
        if picture.pixels.is_empty() || picture.pixels.len() != picture.width as usize * picture.height as usize {
            return Err(self.file.error("the picture's pixels do not match its size".into()));
        }
        self.write_capture(&Capture::plain(picture), &SaveOptions { tone_map, ..SaveOptions::default() })
    }

    fn write(&self, source: &impl Channels, identity: Option<Identity>, options: &SaveOptions) -> Result<()> {
        self.file.write_with(|writer| self.format.write(writer, source, identity, options))
    }
}

impl Film {
    /// Writes an `.exr`, `.luhdr` or `.png` file with the default [`SaveOptions`].
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        PictureOutput::new(path)?.write_film(self, &SaveOptions::default())
    }
}

impl Capture {
    /// Reads an `.exr`, `.luhdr` or `.png` file. A version or flag that is unknown is an error.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        read_with(path.as_ref(), |reader, format| match format {
            Format::Exr => openexr::read(reader),
            Format::Luhdr => luhdr::read(reader),
            Format::Png => png::read(reader),
        })
    }

    /// The content of a file of this format.
    pub fn encode(&self, format: Format, options: &SaveOptions) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let written = format.write(&mut bytes, self, self.identity.clone(), options);
        written.map(|()| bytes).map_err(|cause| Error::Capture(cause.to_string()))
    }

    /// Reads the content of an EXR file.
    pub fn decode_exr(bytes: &[u8]) -> Result<Self> {
        openexr::read(Cursor::new(bytes)).map_err(|cause| Error::Capture(cause.to_string()))
    }
}

impl Identity {
    /// What a file records, if Lampion or Ludus rendered it. An EXR's pixels are not read.
    pub fn read(path: impl AsRef<Path>) -> Result<Option<Self>> {
        read_with(path.as_ref(), |reader, format| match format {
            Format::Exr => openexr::read_identity(reader),
            Format::Luhdr => Ok(luhdr::read(reader)?.identity),
            Format::Png => Ok(None),
        })
    }
}

impl Picture {
    /// Reads an `.exr`, `.luhdr` or `.png` file, or the EXR channels `layer.R`, `layer.G` and `layer.B`.
    /// A PNG is decoded from sRGB; its tone mapping is not undone.
    pub fn read(path: impl AsRef<Path>, layer: Option<&str>) -> Result<Self> {
        read_with(path.as_ref(), |reader, format| match (format, layer) {
            (Format::Exr, _) => openexr::read_layer(reader, layer),
            (Format::Luhdr, _) => Ok(luhdr::read(reader)?.layer(layer)?),
            (Format::Png, None) => Ok(png::read(reader)?.layer(None)?),
            (Format::Png, Some(layer)) => Err(format!("no layer \"{layer}\"; a PNG has none").into()),
        })
    }
}

/// The text of each entry of a file's [`Identity`], such as `seed` and `depth`. It is empty for any other picture.
pub fn read_identity(path: impl AsRef<Path>) -> Result<BTreeMap<String, String>> {
    read_with(path.as_ref(), |reader, format| match format {
        Format::Exr => openexr::read_entries(reader),
        Format::Luhdr => Ok(luhdr::read(reader)?.identity.iter().flat_map(Identity::to_entries).collect()),
        Format::Png => Ok(BTreeMap::new()),
    })
}

/// A text file of up to `max_bytes`, decoded by any byte-order mark, with plain line feeds.
pub(crate) fn read_text(path: &Path, max_bytes: u64) -> Result<String> {
    let file = File::open(path).map_err(|cause| Error::file(path, cause))?;
    let decoded = encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(file);
    let mut bytes = Vec::new();
    decoded.take(max_bytes + 1).read_to_end(&mut bytes).map_err(|cause| Error::file(path, cause))?;
    if bytes.len() as u64 > max_bytes {
        return Err(Error::file(path, format!("it is larger than the limit of {} MiB", max_bytes >> 20)));
    }
    Ok(String::from_utf8_lossy(&bytes).replace("\r\n", "\n"))
}

fn read_with<T>(path: &Path, read: impl FnOnce(BufReader<File>, Format) -> std::result::Result<T, Cause>) -> Result<T> {
    let format = Format::of(path)?;
    let file = File::open(path).map_err(|cause| Error::file(path, cause))?;
    read(BufReader::new(file), format).map_err(|cause| Error::file(path, cause))
}

/// Refuses an absurd size in a file's header before memory is set aside for it.
fn checked_size(width: usize, height: usize) -> std::result::Result<[u32; 2], Cause> {
    let limit = Settings::MAX_SIDE as usize;
    if ![width, height].iter().all(|side| (1..=limit).contains(side)) {
        return Err(format!("the size is {width}x{height}; each side must be from 1 to {limit}").into());
    }
    Ok([width as u32, height as u32])
}
