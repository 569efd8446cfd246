//! Cuts a render into passes, takes its checkpoints, and decides when it ends.

use std::ops::{ControlFlow, Range};
use std::time::{Duration, Instant};

use crate::{Error, Extra, Film, Identity, Result, Settings};

/// The least time between automatic checkpoints. Only shorter intervals make passes small enough to change any bit.
const LONG_INTERVAL: Duration = Duration::from_secs(60);
/// Automatic checkpoints lie at least this many times their own duration apart.
const CHECKPOINT_SPACING: u32 = 100;
/// The speed of writing, until the first checkpoint has measured it.
const ASSUMED_BYTES_PER_SECOND: f64 = 250e6;
/// The passes that a short interval is cut into.
const PASSES_PER_INTERVAL: u32 = 4;
/// How long a pass should take, where its size is free.
const BRISK_PASS: Duration = Duration::from_millis(500);
/// Fewer samples miss too much rare light to be trusted with a noise target.
const LEAST_SAMPLES_FOR_NOISE: u32 = 16;

/// How far a render has come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Progress {
    /// The samples in every pixel so far.
    pub samples_done: u32,
    /// How near the nearest goal is, from 0 to 1: the samples asked for, the time limit or the noise target.
    pub fraction: f64,
}

/// Is told of [`Progress`] after each pass. A break stops the render, unfinished.
pub type ProgressCallback<'a> = &'a mut dyn FnMut(Progress) -> ControlFlow<()>;
/// Keeps the unfinished film safe. An error ends the render.
pub type CheckpointCallback<'a> = &'a mut dyn FnMut(&Film) -> Result<()>;

/// What may end a render before its last sample, and who hears of it on the way.
#[derive(Default)]
pub struct Control<'a> {
    /// Stops at the whole number of samples, at least one, that comes nearest to this. The film then counts as
    /// finished only if its samples had no end, which [`Settings::MAX_SAMPLES`] stands for.
    pub time_limit: Option<Duration>,
    /// Finishes once [`Film::noise`] is no greater. It needs [`Extra::Error`].
    pub noise_target: Option<f32>,
    /// Called after each pass.
    pub progress: Option<ProgressCallback<'a>>,
    /// Called at each checkpoint.
    pub checkpoint: Option<CheckpointCallback<'a>>,
    /// The longest time between checkpoints, unless one sample takes longer. By default it is a minute, or a hundred
    /// times what a checkpoint takes if that is more.
    pub checkpoint_interval: Option<Duration>,
}

/// Whatever renders samples onto a film: the path integrator, or a graph.
pub(crate) trait Passes {
    /// The most samples of a pixel in one pass: a power of two.
    fn most_samples(&self) -> u32;
    /// Passes of at least this many samples give the same bits as larger ones, and cost no more. They are kept short,
    /// so that progress is reported and a stop is obeyed soon.
    fn least_full_samples(&self) -> u32 {
        self.most_samples()
    }
    /// Adds an aligned power of two of samples to the film's totals, at the latest by [`Passes::flush`]. The passes of
    /// a render ascend, but may leave out samples that the film already has.
    fn render(&mut self, samples: Range<u32>, film: &mut Film) -> Result<()>;
    /// Brings the film's totals, statistics and history up to date. More passes may follow.
    fn flush(&mut self, film: &mut Film) -> Result<()>;
    /// The same for a checkpoint, whose moment depends on the clock. If a flush could change the bits of the final
    /// picture, this leaves `film` as it is and returns a copy that is up to date.
    fn snapshot(&mut self, film: &mut Film) -> Result<Option<Film>>;
}

/// Renders the samples that `film` lacks, until `control` ends it.
pub(crate) fn run(passes: &mut dyn Passes, film: &mut Film, mut control: Control) -> Result<()> {
    control.validate(film)?;
    let wanted = film.settings.sample_range();
    let mut clock = Clock::new(&control, film);
    let mut noise_progress = control.noise_progress(film);
    let mut unsettled = None;
    film.sums.identity.finished = false;
    let finished = loop {
        let gap = film.sums.identity.sample_ranges.first_gap(wanted.clone());
        let Some(gap) = gap.filter(|_| noise_progress < 1.0) else { break true };
        let block_size = film.sums.block_size(gap.start);
        let brisk = clock.samples_within(BRISK_PASS).max(passes.least_full_samples());
        let most = passes.most_samples().min(brisk).min(gap.end - gap.start).min(block_size.unwrap_or(u32::MAX));
        let Some(bits) = clock.affordable_samples().min(most).checked_ilog2() else {
            break film.sums.identity.target_range.is_none();
        };
        let pass = gap.start..gap.start + (1 << bits.min(gap.start.trailing_zeros()));
        if let Some(save) = &mut control.checkpoint
            && clock.is_checkpoint_due(pass.end - pass.start)
        {
            let mut copy = passes.snapshot(film)?;
            let current = copy.as_mut().unwrap_or(film);
            unsettled.inspect(|&sample| current.sums.settle(sample));
            clock.time_checkpoint(|| save(current))?;
        }

        passes.render(pass.clone(), film)?;
        clock.count_pass(pass.end - pass.start);
        film.sums.identity.sample_ranges.insert(pass.clone());
        unsettled = Some(pass.start);
        if block_size.is_some_and(|size| pass.end.is_multiple_of(size) || pass.end == gap.end) {
            passes.flush(film)?;
            film.sums.settle(pass.start);
            (unsettled, noise_progress) = (None, control.noise_progress(film));
        }

        let share = f64::from(film.sums.identity.sample_ranges.count_within(wanted.clone())) / wanted.len() as f64;
        let fraction = share.max(noise_progress).max(clock.time_spent().unwrap_or(0.0)).min(1.0);
        let progress = Progress { samples_done: film.sample_count(), fraction };
        if control.progress.as_mut().is_some_and(|report| report(progress).is_break()) {
            break share == 1.0 || noise_progress >= 1.0;
        }
    };
    passes.flush(film)?;
    unsettled.inspect(|&sample| film.sums.settle(sample));
    film.sums.identity.finished = finished;
    film.statistics.kernel_time += clock.working_time();
    Ok(())
}

impl Control<'_> {
    /// Gives `settings` the layer and the number of samples that these limits call for, unless `samples` are asked for.
    /// An `earlier` render keeps its goal, unless it has reached it and there is a new limit.
    pub fn complete(&self, settings: &mut Settings, samples: Option<u32>, earlier: Option<&Identity>) {
        let has_limit = self.time_limit.is_some() || self.noise_target.is_some();
        let earlier_goal = earlier.filter(|earlier| !earlier.finished || !has_limit).and_then(|it| it.target_range);
        let goal = earlier_goal.map(|[_, end]| end).or(has_limit.then_some(Settings::MAX_SAMPLES));
        settings.samples = samples.or(goal).unwrap_or(settings.samples);
        settings.layers.extend(self.noise_target.map(|_| Extra::Error));
    }

    fn validate(&self, film: &Film) -> Result<()> {
        let fault = match self.noise_target {
            Some(target) if !(target > 0.0 && target.is_finite()) => "the noise target must be above zero",
            Some(_) if !film.settings.makes(Extra::Error) => "a noise target needs the error layer",
            Some(_) if film.settings.shard.is_some() => "a shard cannot know the noise of the whole render",
            _ => return Ok(()),
        };
        Err(Error::Setting(fault.into()))
    }

    /// The share of the samples that the noise target needs which `film` has, were they independent.
    fn noise_progress(&self, film: &Film) -> f64 {
        let target = self.noise_target.filter(|_| film.sample_count() >= LEAST_SAMPLES_FOR_NOISE);
        target.and_then(|target| Some((f64::from(target) / film.noise()?).powi(2).min(1.0))).unwrap_or(0.0)
    }
}

/// Keeps track of the time that a render has taken, and predicts that of the next pass.
struct Clock {
    start: Instant,
    time_limit: Option<Duration>,
    /// The interval that was asked for, if checkpoints are taken.
    interval: Option<Duration>,
    /// The samples since the start.
    samples: u32,
    /// The samples up to the last checkpoint.
    safe_samples: u32,
    last_checkpoint: Instant,
    last_checkpoint_time: Duration,
    total_checkpoint_time: Duration,
}

impl Clock {
    fn new(control: &Control, film: &Film) -> Self {
        let (start, bytes) = (Instant::now(), film.sums.totals.len() * size_of::<[f32; 3]>());
        Self {
            start,
            time_limit: control.time_limit,
            interval: control.checkpoint_interval.filter(|_| control.checkpoint.is_some()),
            samples: 0,
            safe_samples: 0,
            last_checkpoint: start,
            last_checkpoint_time: Duration::from_secs_f64(bytes as f64 / ASSUMED_BYTES_PER_SECOND),
            total_checkpoint_time: Duration::ZERO,
        }
    }

    fn working_time(&self) -> Duration {
        self.start.elapsed().saturating_sub(self.total_checkpoint_time)
    }

    /// The share of the time limit that has passed.
    fn time_spent(&self) -> Option<f64> {
        self.time_limit.map(|limit| self.start.elapsed().div_duration_f64(limit))
    }

    fn seconds_per_sample(&self) -> f64 {
        self.working_time().as_secs_f64() / f64::from(self.samples.max(1))
    }

    /// The samples that this time is expected to allow; 0 before there is any experience.
    fn samples_within(&self, time: Duration) -> u32 {
        if self.samples == 0 { 0 } else { (time.as_secs_f64() / self.seconds_per_sample()) as u32 }
    }

    /// The most samples for the next pass; 0 once the time is up.
    fn affordable_samples(&self) -> u32 {
        let short_interval = self.interval.filter(|&interval| interval < LONG_INTERVAL);
        let between_checkpoints = short_interval.map_or(u32::MAX, |interval| {
            self.samples_within(interval / PASSES_PER_INTERVAL).clamp(1, self.samples.max(1))
        });
        affordable_samples(self.samples, self.time_spent()).min(between_checkpoints)
    }

    fn count_pass(&mut self, samples: u32) {
        self.samples += samples;
    }

    /// Whether there are unsaved samples, and a pass of this many more would end after the interval.
    fn is_checkpoint_due(&self, samples: u32) -> bool {
        let interval = self.interval.unwrap_or(LONG_INTERVAL.max(self.last_checkpoint_time * CHECKPOINT_SPACING));
        let after_pass = self.last_checkpoint.elapsed().as_secs_f64() + self.seconds_per_sample() * f64::from(samples);
        self.samples > self.safe_samples && after_pass > interval.as_secs_f64()
    }

    fn time_checkpoint(&mut self, save: impl FnOnce() -> Result<()>) -> Result<()> {
        let start = Instant::now();
        save()?;
        (self.last_checkpoint, self.last_checkpoint_time) = (Instant::now(), start.elapsed());
        self.total_checkpoint_time += self.last_checkpoint_time;
        self.safe_samples = self.samples;
        Ok(())
    }
}

/// The most samples for the next pass, after `done` have taken this share of a time limit. Passes at most double, so
/// that a rough early estimate of the speed cannot overshoot far.
fn affordable_samples(done: u32, time_spent: Option<f64>) -> u32 {
    match time_spent {
        None => u32::MAX,
        Some(_) if done == 0 => 1,
        Some(spent) => ((f64::from(done) * (1.0 - spent) / spent).round() as u32).min(done),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passes_grow_and_then_shrink_to_meet_a_time_limit() {
        let cases = [(0, 9.0), (1, 0.0), (8, 0.1), (8, 0.8), (8, 0.99), (8, 3.0), (8, f64::INFINITY)];
        assert_eq!(cases.map(|(done, spent)| affordable_samples(done, Some(spent))), [1, 1, 8, 2, 0, 0, 0]);
    }
}
