//! The output files of a long render: its checkpoints, and the guard against overwriting unfinished work.

use std::path::{Path, PathBuf};

use super::{Format, PictureOutput, SaveOptions, luhdr, read_identity};
use crate::capture::Channels;
use crate::{Capture, Error, Film, Identity, Result};

/// Added to the name of a PNG or LUHDR output for the EXR that holds its samples until it is finished.
const CHECKPOINT_EXTENSION: &str = "checkpoint.exr";

/// What to do about an earlier render at the outputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Existing {
    /// Replace a finished one, and refuse an unfinished one.
    #[default]
    Protect,
    /// Continue it, or start afresh if there is none.
    Resume,
    /// Replace it, whatever it is.
    Replace,
}

/// Writes a render's checkpoints and results to its outputs.
///
/// The samples are kept in the first EXR output. Without one, they are kept in `NAME.checkpoint.exr` beside the first
/// output until the render is finished.
#[derive(Debug)]
pub struct Recorder {
    /// Where the samples are kept.
    keeper: PictureOutput,
    /// Whether that is only for checkpoints.
    is_temporary: bool,
    others: Vec<PictureOutput>,
    /// The file to resume.
    earlier: Option<PathBuf>,
    /// Checkpoints beside the outputs, which the finished render makes needless.
    leftovers: Vec<PathBuf>,
}

impl Recorder {
    /// Checks that every output can be written, and that nothing would be lost that `existing` protects.
    pub fn new(paths: &[impl AsRef<Path>], existing: Existing) -> Result<Self> {
        let mut others = paths.iter().map(PictureOutput::new).collect::<Result<Vec<_>>>()?;
        let first = paths.first().ok_or_else(|| Error::Setting("there is no output".into()))?.as_ref();
        let exr = others.iter().position(|output| output.format == Format::Exr);
        let keeper = match exr {
            Some(index) => others.remove(index),
            None => PictureOutput::new(checkpoint_path(first))?,
        };
        let previews = others.iter().filter(|output| output.format != Format::Exr);
        let leftovers = previews.map(|output| checkpoint_path(output.file.path())).collect();
        let mut recorder = Self { keeper, is_temporary: exr.is_none(), others, earlier: None, leftovers };
        match existing {
            Existing::Replace => {}
            Existing::Protect => recorder.protect()?,
            Existing::Resume => recorder.find_earlier()?,
        }
        Ok(recorder)
    }

    /// Whether these outputs all exist, and none is of an unfinished render.
    pub fn are_finished(paths: &[impl AsRef<Path>]) -> bool {
        paths.iter().all(|path| path.as_ref().is_file()) && !Self::are_unfinished(paths)
    }

    /// Whether any of these outputs is of an unfinished render.
    pub fn are_unfinished(paths: &[impl AsRef<Path>]) -> bool {
        paths.iter().map(AsRef::as_ref).any(|path| is_unfinished(path) || is_unfinished(&checkpoint_path(path)))
    }

    /// The files that may hold samples.
    fn captures(&self) -> impl Iterator<Item = &Path> {
        let outputs = [&self.keeper].into_iter().chain(&self.others).filter(|output| output.format == Format::Exr);
        outputs.map(|output| output.file.path()).chain(self.leftovers.iter().map(PathBuf::as_path))
    }

    fn protect(&self) -> Result<()> {
        let lacks_samples = |path: &&Path| {
            let Ok(Some(identity)) = Identity::read(path) else { return false };
            !identity.finished && identity.target_range.is_some_and(|[_, end]| identity.sample_ranges.count() < end)
        };
        let mut luhdrs =
            self.others.iter().filter(|output| output.format == Format::Luhdr).map(|output| output.file.path());
        if let Some(path) = luhdrs.find(lacks_samples).filter(|_| !self.captures().any(is_unfinished)) {
            return Err(Error::file(path, "holds an unfinished render, but no checkpoint; --force discards it"));
        }
        match self.captures().find(|path| is_unfinished(path)) {
            None => Ok(()),
            Some(path) => {
                Err(Error::file(path, "holds an unfinished render; --resume continues it, --force discards it"))
            }
        }
    }

    fn find_earlier(&mut self) -> Result<()> {
        let unfinished = self.captures().find(|path| is_unfinished(path));
        self.earlier = unfinished.or_else(|| self.captures().find(|path| path.exists())).map(Path::to_owned);
        match self.others.iter().map(|output| output.file.path()).find(|path| path.exists()) {
            Some(path) if self.earlier.is_none() && self.is_temporary => {
                Err(Error::file(path, "cannot be resumed: it has no checkpoint, and only an EXR keeps its samples"))
            }
            _ => Ok(()),
        }
    }

    /// The file that holds the samples of an unfinished render.
    pub fn keeper(&self) -> &Path {
        self.keeper.file.path()
    }

    /// What the render that is to be resumed records, if there is one.
    pub fn earlier(&self) -> Result<Option<Identity>> {
        self.earlier.as_ref().map_or(Ok(None), Identity::read)
    }

    /// Checks that the outputs can hold `film`, which has no samples yet, and resumes any earlier render onto it.
    pub fn begin(&mut self, film: &mut Film) -> Result<()> {
        if let Some(output) = self.others.iter().find(|output| output.format == Format::Luhdr) {
            luhdr::require_labels(Some(&film.sums.identity)).map_err(|cause| output.file.error(cause))?;
        }
        if film.settings.shard.is_some() && self.is_temporary {
            return Err(Error::Setting("a shard needs an EXR output, since only that can be merged".into()));
        }
        if let Some(path) = &self.earlier {
            film.resume(&Capture::read(path)?).map_err(|why| Error::file(path, format!("cannot be resumed: {why}")))?;
            self.keeper.file.make_durable();
        }
        Ok(())
    }

    /// Writes a checkpoint or the result.
    pub fn write_film(&mut self, film: &Film, options: &SaveOptions) -> Result<()> {
        self.write(&film.sums, Some(film.identity()), options)
    }

    /// Writes a result that has been denoised.
    pub fn write_capture(&mut self, capture: &Capture, options: &SaveOptions) -> Result<()> {
        self.write(capture, capture.identity.clone(), options)
    }

    /// The samples are saved first, and a checkpoint is removed last, so that no moment of failure loses them.
    fn write(&mut self, source: &impl Channels, identity: Option<Identity>, options: &SaveOptions) -> Result<()> {
        let finished = identity.as_ref().is_none_or(|identity| identity.finished);
        if !finished {
            self.keeper.file.make_durable();
        }
        if !(finished && self.is_temporary) {
            self.keeper.write(source, identity.clone(), options)?;
        }
        for output in &mut self.others {
            if self.is_temporary && self.keeper.file.is_durable() {
                output.file.make_durable();
            }
            output.write(source, identity.clone(), options)?;
        }
        let needless = self.leftovers.iter().filter(|path| finished || *path != self.keeper.file.path());
        needless.filter(|path| path.exists()).try_for_each(|path| {
            std::fs::remove_file(path).map_err(|cause| Error::file(path, format!("cannot be removed: {cause}")))
        })
    }
}

fn checkpoint_path(output: &Path) -> PathBuf {
    output.with_added_extension(CHECKPOINT_EXTENSION)
}

/// It goes by the entry's text, so that a capture of a newer format is protected too.
fn is_unfinished(path: &Path) -> bool {
    Format::of(path).is_ok_and(|format| format == Format::Exr)
        && read_identity(path).is_ok_and(|entries| entries.get("finished").is_some_and(|value| value == "false"))
}
