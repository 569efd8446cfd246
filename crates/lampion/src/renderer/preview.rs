//! A render that is advanced a pass at a time, and shown in between.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::{KernelPasses, Renderer};
use crate::schedule::Passes;
use crate::{Device, Error, Film, Picture, Result, Settings, SharedGpu, ToneMap};

/// The fewest pixels that are worth a pass of their own.
const LEAST_SLICE: u32 = 1 << 15;

/// A render in progress. Its samples are those of [`Renderer::render`].
pub struct Preview<'a> {
    passes: KernelPasses<'a>,
    /// It lacks what a GPU has not folded yet.
    film: Film,
    /// The pixels, from the first on, that have the next sample already.
    ahead: u32,
    /// What a sample took in the last pass.
    sample_time: Duration,
    abandoned: Arc<AtomicBool>,
}

/// What a [`Preview`] shows.
pub enum Frame {
    /// From a GPU: sRGB pixels in `Rgba8Unorm`, which have never left it. Later frames may reuse the texture.
    Texture(crate::backend::Texture),
    /// From the CPU: radiance that is yet to be tone-mapped.
    Picture(Picture),
}

impl Renderer {
    /// Builds `scene` on a GPU that others use too.
    pub fn sharing(scene: &lampion_scene::Scene, gpu: &SharedGpu) -> Result<Self> {
        let opened = crate::backend::open_shared(scene, gpu)?;
        Ok(Self { traversal: gpu.traversal(), ..Self::on(opened, scene, scene.digests())? })
    }

    /// Starts a preview. A new camera or size builds and compiles nothing.
    pub fn preview(&mut self, settings: &Settings) -> Result<Preview<'_>> {
        if settings.makes(crate::Extra::Error) {
            return Err(Error::Setting("a preview has no error layer".into()));
        }
        let film = self.blank_film(settings)?;
        Ok(Preview {
            passes: KernelPasses::new(self, &film)?,
            film,
            ahead: 0,
            sample_time: Duration::MAX,
            abandoned: Arc::default(),
        })
    }

    /// Starts a preview for a moving camera. `adaptive` then takes cheaper and noisier samples than
    /// [`Renderer::render`]: without a pilot, and with one path each.
    pub fn draft(&mut self, settings: &Settings) -> Result<Preview<'_>> {
        let mut preview = self.preview(&Settings { learning: false, ..settings.clone() })?;
        let picture = &mut preview.passes.picture;
        (picture.light_bits, picture.branch_bits) = (picture.light_bits.min(2), 0);
        Ok(preview)
    }
}

impl Preview<'_> {
    /// Lets another thread cut a long pass on the CPU short. Once it sets `flag`, which must then stay set for the
    /// rest of the pass, [`Preview::advance`] fails with [`Error::Abandoned`] and the preview is of no further use.
    pub fn abandon_on(&mut self, flag: Arc<AtomicBool>) {
        self.passes.renderer.backend.abandon_on(flag.clone());
        self.abandoned = flag;
    }

    /// Renders as many samples as are expected to fit into `time`, unless it is complete. That is at least one, except
    /// that a GPU spreads each sample after the first over as many calls as it needs. The count of samples passes
    /// through every power of two.
    pub fn advance(&mut self, time: Duration) -> Result<()> {
        let Some(gap) = self.film.sums.identity.sample_ranges.first_gap(self.film.settings.sample_range()) else {
            return Ok(());
        };
        let affordable = time.div_duration_f64(self.sample_time);
        let most = if self.ahead > 0 { 1 } else { (affordable as u32).clamp(1, self.passes.most_samples()) };
        let count = 1 << most.min(gap.end - gap.start).ilog2().min(gap.start.trailing_zeros());
        let has_slices = self.passes.renderer.device() == Device::Gpu
            && self.film.settings.graph.is_none()
            && self.sample_count() > 0;
        let pixels = if has_slices { (affordable * f64::from(self.passes.window_pixels)) as u32 } else { u32::MAX };
        self.render(gap.start..gap.start + count, pixels.max(LEAST_SLICE))
    }

    /// Adds `samples` to at most this many of the pixels that lack them.
    fn render(&mut self, samples: Range<u32>, most_pixels: u32) -> Result<()> {
        let (start, window) = (Instant::now(), self.passes.window_pixels);
        let pixels = self.ahead..self.ahead.saturating_add(most_pixels).min(window);
        self.passes.render_pixels(samples.clone(), pixels.clone(), &mut self.film)?;
        self.passes.renderer.backend.wait()?;
        if self.abandoned.load(Ordering::Relaxed) {
            return Err(Error::Abandoned);
        }
        self.film.statistics.kernel_time += start.elapsed();
        self.sample_time = start.elapsed().mul_f64(f64::from(window) / (pixels.len() * samples.len()) as f64);
        self.ahead = pixels.end % window;
        if self.ahead == 0 {
            self.film.sums.identity.sample_ranges.insert(samples);
        }
        Ok(())
    }

    fn next_sample(&self) -> Range<u32> {
        self.film.samples().end..self.film.samples().end + 1
    }

    /// Changes the samples of its settings, and keeps those that it has, even if they are more.
    pub fn set_samples(&mut self, samples: u32) -> Result<()> {
        if samples != self.film.settings.samples {
            let settings = Settings { samples, ..self.film.settings.clone() };
            settings.validate()?;
            if settings.shard.is_some() {
                return Err(Error::Setting("a shard's samples cannot be changed".into()));
            }
            self.film.settings = settings;
        }
        Ok(())
    }

    /// The samples in every pixel so far.
    pub fn sample_count(&self) -> u32 {
        self.film.sample_count()
    }

    /// Whether it has all the samples of its settings.
    pub fn is_complete(&self) -> bool {
        self.sample_count() as usize >= self.film.settings.sample_range().len()
    }

    /// The time that its passes have taken.
    pub fn time(&self) -> Duration {
        self.film.statistics.kernel_time
    }

    /// The picture so far, or a layer that is a plain mean, such as `direct`, `albedo` or a graph's output.
    pub fn frame(&mut self, layer: Option<&str>, tone_map: ToneMap) -> Result<Frame> {
        let missing = || Error::Setting(format!("there is no layer {:?} to show", layer.unwrap_or_default()));
        let slots = self.film.sums.slots_of(layer).ok_or_else(missing)?;
        Ok(match self.passes.renderer.backend.paint(&self.film, self.ahead, slots, tone_map)? {
            Some(texture) => Frame::Texture(texture),
            None => Frame::Picture(match layer {
                Some(name) => self.film.named_layer(name).ok_or_else(missing)?,
                None => self.film.picture(),
            }),
        })
    }

    /// A film of the one pixel nearest to this column and row, with the statistics of the whole.
    pub fn pixel(&mut self, x: u32, y: u32) -> Result<Film> {
        let (index, mut sums) = self.film.sums.of_pixel(x, y);
        self.passes.renderer.backend.peek(&mut self.film, index, &mut sums.totals)?;
        if index < self.ahead as usize {
            sums.identity.sample_ranges.insert(self.next_sample());
        }
        let settings = Settings { crop: sums.identity.crop, ..self.film.settings.clone() };
        Ok(Film { settings, sums, statistics: self.film.statistics, pass_times: Vec::new() })
    }

    /// The samples so far, as a finished render of that many. A GPU completes the sample that it is in, and reads
    /// all its sums back.
    pub fn film(&mut self) -> Result<Film> {
        if self.ahead > 0 {
            self.render(self.next_sample(), u32::MAX)?;
        }
        let mut film = self.passes.snapshot(&mut self.film)?.unwrap_or_else(|| self.film.clone());
        let samples = film.samples();
        film.settings.samples = film.sample_count();
        film.sums.identity.target_range = Some([samples.start, samples.end]);
        film.sums.identity.finished = true;
        Ok(film)
    }
}
