//! The sums that a render leaves.

mod blocks;
mod deposits;
mod sums;

use std::iter::Sum;
use std::ops::{AddAssign, Range};
use std::time::Duration;

pub(crate) use deposits::{add_deposits, add_sums};
use glam::{DVec3, Vec3};
use sums::Reading;
pub(crate) use sums::Sums;

use crate::graph::Plan;
use crate::metrics::BLACK_GUARD;
use crate::{Capture, Error, Extra, Identity, Layer, Picture, Result, Settings};

/// What a render cost, and what went wrong in it. It does not cover a capture that was resumed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    /// Rays that sought their closest hit.
    pub closest_rays: u64,
    /// Rays that tested visibility.
    pub shadow_rays: u64,
    /// Samples that were not finite or were negative. They count as black.
    pub invalid_samples: u64,
    /// Wall time spent on transport, without loading, building, compiling or checkpoints.
    pub kernel_time: Duration,
}

impl AddAssign for Statistics {
    fn add_assign(&mut self, other: Self) {
        self.closest_rays += other.closest_rays;
        self.shadow_rays += other.shadow_rays;
        self.invalid_samples += other.invalid_samples;
        self.kernel_time += other.kernel_time;
    }
}

impl Sum for Statistics {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut total = Self::default();
        parts.for_each(|part| total += part);
        total
    }
}

/// The result of a render: per-pixel sums over a set of samples, in `f64`. Under a crop it has only those pixels.
#[derive(Clone, Debug)]
pub struct Film {
    pub(crate) settings: Settings,
    pub(crate) sums: Sums,
    pub(crate) statistics: Statistics,
    pub(crate) pass_times: Vec<(String, Duration)>,
}

impl Film {
    /// A film without samples, with the layers that `identity` names.
    pub(crate) fn new(settings: &Settings, identity: Identity) -> Result<Self> {
        Ok(Self {
            settings: settings.clone(),
            sums: Sums::new(identity)?,
            statistics: Statistics::default(),
            pass_times: Vec::new(),
        })
    }

    /// Takes on the samples and the history of an earlier render, so that only the missing ones remain to be rendered.
    /// It fails, naming what differs, unless the scene and every setting but the number of samples are the same.
    pub fn resume(&mut self, earlier: &Capture) -> Result<()> {
        let (own, theirs) = (&self.sums.identity, earlier.require_identity()?);
        own.require_match(theirs, "this render")?;
        let share = |identity: &Identity| identity.shard.map(|shard| (shard, identity.target_range));
        if share(own) != share(theirs) {
            let [theirs, own] = [theirs, own].map(|identity| match share(identity) {
                None => "no shard".to_owned(),
                Some((shard, None)) => format!("shard {shard} of a timed render"),
                Some((shard, Some([start, end]))) => format!("shard {shard} of {} samples", end.saturating_sub(start)),
            });
            return Err(Error::Capture(format!("it is {theirs}, but this render is {own}")));
        }
        if own.layers.contains(&Extra::Variance) && !theirs.layers.contains(&Extra::Variance) {
            return Err(Error::Capture("it has no variance layer, which this render asks for".into()));
        }
        self.sums.absorb(earlier)?;
        self.sums.identity.layers.extend(theirs.layers.get(&Extra::Variance));
        self.sums.history.clone_from(&earlier.history);
        Ok(())
    }

    /// The settings that it was rendered with.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// What a file of it would record.
    pub fn identity(&self) -> Identity {
        let mut identity = self.sums.identity.clone();
        identity.invalid_samples = identity.invalid_samples.saturating_add(self.statistics.invalid_samples);
        identity
    }

    /// The absolute indices of the samples in every pixel. Only a resumed merge of some shards leaves gaps in them.
    pub fn samples(&self) -> Range<u32> {
        let start = self.settings.sample_range().start;
        self.sums.identity.sample_ranges.hull().unwrap_or(start..start)
    }

    /// The number of samples in every pixel.
    pub fn sample_count(&self) -> u32 {
        self.sums.identity.sample_ranges.count()
    }

    /// Whether the render reached its goal, rather than being stopped.
    pub fn is_finished(&self) -> bool {
        self.sums.identity.finished
    }

    /// What the render cost.
    pub fn statistics(&self) -> Statistics {
        self.statistics
    }

    /// For a graph, the time that each pass took: by the GPU's timestamps if it has them, and on the CPU as the mean
    /// over the threads.
    pub fn pass_times(&self) -> &[(String, Duration)] {
        &self.pass_times
    }

    /// Adds to the time of each of a graph's passes.
    pub(crate) fn add_pass_times(&mut self, plan: &Plan, times: impl IntoIterator<Item = Duration>) {
        for (index, (pass, time)) in plan.passes.iter().zip(times).enumerate() {
            match self.pass_times.get_mut(index) {
                Some((_, total)) => *total += time,
                None => self.pass_times.push((pass.name.clone(), time)),
            }
        }
    }

    /// The mean of each pixel's samples.
    pub fn picture(&self) -> Picture {
        self.sums.develop(Reading::Picture)
    }

    /// One layer's part of [`Film::picture`]. It is black if a graph made no such layer.
    pub fn layer(&self, layer: Layer) -> Picture {
        self.named_layer(layer.name()).unwrap_or_else(|| {
            let window = self.sums.identity.window();
            Picture { width: window.width, height: window.height, pixels: vec![Vec3::ZERO; window.pixel_count()] }
        })
    }

    /// The layer with this name, such as `direct`, `albedo` or `light_other`. Alpha and depth are grey.
    pub fn named_layer(&self, name: &str) -> Option<Picture> {
        let (_, reading) = self.sums.layers().into_iter().find(|(layer, _)| layer.as_deref() == Some(name))?;
        Some(self.sums.develop(reading))
    }

    /// The variance of [`Film::picture`], taking samples as independent. That overstates it for stratified samples.
    /// It is NaN after resuming a capture without [`Extra::Variance`].
    pub fn variance(&self) -> Picture {
        self.sums.develop(Reading::Variance)
    }

    /// The picture's relative error, if it has [`Extra::Error`]: an estimate of the root of its
    /// [`Comparison::rel_mse`](crate::Comparison) against the converged picture.
    pub fn noise(&self) -> Option<f64> {
        self.sums.identity.layers.contains(&Extra::Error).then(|| {
            let [error, picture] = [Reading::Error, Reading::Picture].map(|reading| self.sums.reader(reading));
            let pixels = self.sums.identity.window().pixel_count();
            let relative = |pixel| error(pixel).powf(2.0) / (picture(pixel).powf(2.0) + BLACK_GUARD);
            ((0..pixels).map(relative).sum::<DVec3>().element_sum() / (3 * pixels) as f64).sqrt()
        })
    }

    /// Everything that an EXR file of it would hold.
    pub fn capture(&self) -> Capture {
        Capture::of(&self.sums, Some(self.identity()))
    }
}

#[cfg(test)]
mod tests {
    use lampion_kernel::vector::Rgb;

    use super::*;
    use crate::{Format, Merger};

    fn graph_film(graph: &str) -> Film {
        let settings = Settings { width: 2, height: 1, ..Settings::default() };
        let identity = Identity {
            graph: Some(graph.into()),
            graph_layers: vec!["shadow".into()],
            scene_digest: Some("0".into()),
            ..Identity::of(&settings)
        };
        Film::new(&settings, identity).unwrap()
    }

    #[test]
    fn a_graphs_layers_and_history_survive_a_checkpoint() {
        let mut film = graph_film("7");
        for totals in film.sums.totals.chunks_exact_mut(3) {
            add_sums(totals, [2.0, 2.0, 6.0].map(Rgb::splat));
        }
        film.sums.identity.sample_ranges.insert(0..2);
        film.sums.history = vec![("réservoirs".into(), vec![[0, 1, u32::MAX, 3]; 5]), ("empty".into(), Vec::new())];
        let capture = Capture::decode_exr(&film.capture().encode(Format::Exr, &Default::default()).unwrap()).unwrap();

        let mut resumed = graph_film("7");
        resumed.resume(&capture).unwrap();
        assert_eq!(resumed.sums.history, film.sums.history);
        assert_eq!(resumed.picture().pixels, [Vec3::ONE; 2]);
        assert_eq!(resumed.named_layer("shadow").unwrap().pixels, [Vec3::splat(3.0); 2]);
        assert!(graph_film("8").resume(&capture).unwrap_err().to_string().contains("its graph is \"7\""));
        assert!(Merger::default().add(&capture).unwrap_err().to_string().contains("history"));
        assert!(capture.encode(Format::Luhdr, &Default::default()).is_err());
    }
}
