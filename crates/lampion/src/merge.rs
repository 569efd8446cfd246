//! Combines captures of one picture that hold different samples.

use std::path::Path;

use crate::capture::NO_IDENTITY;
use crate::film::Sums;
use crate::{Capture, Error, Identity, Result, SampleRanges};

/// Adds up captures one at a time, in any order, so that only one needs to be in memory.
#[derive(Debug, Default)]
pub struct Merger(Option<Sums>);

impl Merger {
    /// Adds a capture, unless it differs in its scene or a setting, or has samples that were already added.
    pub fn add(&mut self, capture: &Capture) -> Result<()> {
        let theirs = capture.require_identity()?;
        if !capture.history.is_empty() {
            return Err(Error::Capture("its graph has history, so its samples cannot be combined with others".into()));
        }
        let sums = match &mut self.0 {
            Some(sums) => sums,
            none => none.insert(Sums::new(without_samples(theirs))?),
        };
        sums.identity.require_match(theirs, FIRST)?;
        sums.absorb(capture)?;
        join_goals(&mut sums.identity, theirs);
        Ok(())
    }

    /// The capture of all samples. It is finished if none is missing of those that its parts were asked for.
    pub fn finish(self) -> Result<Capture> {
        let sums = self.0.ok_or_else(|| Error::Capture("there is nothing to merge".into()))?;
        let mut identity = sums.identity.clone();
        if let Some([start, end]) = identity.target_range {
            identity.finished = identity.sample_ranges.first_gap(start..end).is_none();
        }
        Ok(Capture::of(&sums, Some(identity)))
    }
}

/// What messages call the capture that the others must match.
const FIRST: &str = "the first capture";

fn without_samples(identity: &Identity) -> Identity {
    Identity {
        sample_ranges: SampleRanges::default(),
        shard: None,
        finished: true,
        invalid_samples: 0,
        biased_layers: Vec::new(),
        ..identity.clone()
    }
}

fn join_goals(own: &mut Identity, other: &Identity) {
    own.finished &= other.finished;
    own.target_range = own.target_range.zip(other.target_range).map(|(a, b)| [a[0].min(b[0]), a[1].max(b[1])]);
}

impl Capture {
    /// Merges EXR files. All headers are checked before any pixel is read, and the order of the files changes no bit.
    pub fn merge_files(paths: &[impl AsRef<Path>]) -> Result<Self> {
        let blame = |path: &Path, cause: Error| Error::file(path, format!("cannot be merged: {cause}"));
        let (mut files, mut all) = (Vec::new(), None);
        for path in paths.iter().map(AsRef::as_ref) {
            let identity = Identity::read(path)?.ok_or_else(|| blame(path, Error::Capture(NO_IDENTITY.into())))?;
            let all = all.get_or_insert_with(|| without_samples(&identity));
            all.require_match(&identity, FIRST)
                .and_then(|()| all.include(&identity))
                .map_err(|why| blame(path, why))?;
            files.push((identity.sample_ranges.hull().map(|hull| hull.start), path));
        }
        files.sort();
        let mut merger = Merger::default();
        for (_, path) in files {
            merger.add(&Self::read(path)?).map_err(|cause| blame(path, cause))?;
        }
        merger.finish()
    }
}
