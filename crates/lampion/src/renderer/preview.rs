//! A render that is advanced a pass at a time, and shown in between.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::{KernelPasses, Renderer};
use crate::schedule::Passes;
use crate::{Error, Film, Picture, Result, Settings, SharedGpu, ToneMap};

/// A render in progress. Its samples are those of [`Renderer::render`].
pub struct Preview<'a> {
    passes: KernelPasses<'a>,
    /// It lacks what a GPU has not folded yet.
    film: Film,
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
            sample_time: Duration::MAX,
            abandoned: Arc::default(),
        })
    }
}

impl Preview<'_> {
    /// Lets another thread cut a long pass on the CPU short. Once it sets `flag`, which must then stay set for the
    /// rest of the pass, [`Preview::advance`] fails with [`Error::Abandoned`] and the preview is of no further use.
    pub fn abandon_on(&mut self, flag: Arc<AtomicBool>) {
        self.passes.renderer.backend.abandon_on(flag.clone());
        self.abandoned = flag;
    }

    /// Renders as many samples as are expected to fit into `time`, and at least one, unless it is complete. The count
    /// of samples passes through every power of two.
    pub fn advance(&mut self, time: Duration) -> Result<()> {
        let Some(gap) = self.film.sums.identity.sample_ranges.first_gap(self.film.settings.sample_range()) else {
            return Ok(());
        };
        let affordable = time.div_duration_f64(self.sample_time) as u32;
        let most = affordable.clamp(1, self.passes.most_samples()).min(gap.end - gap.start);
        let count = 1 << most.ilog2().min(gap.start.trailing_zeros());
        let start = Instant::now();
        self.passes.render(gap.start..gap.start + count, &mut self.film)?;
        self.passes.renderer.backend.wait()?;
        if self.abandoned.load(Ordering::Relaxed) {
            return Err(Error::Abandoned);
        }
        self.film.sums.identity.sample_ranges.insert(gap.start..gap.start + count);
        self.film.statistics.kernel_time += start.elapsed();
        self.sample_time = start.elapsed() / count;
        Ok(())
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
        Ok(match self.passes.renderer.backend.paint(&self.film, slots, tone_map)? {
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
        let settings = Settings { crop: sums.identity.crop, ..self.film.settings.clone() };
        Ok(Film { settings, sums, statistics: self.film.statistics, pass_times: Vec::new() })
    }

    /// The samples so far, as a finished render of that many. A GPU reads all its sums back for it.
    pub fn film(&mut self) -> Result<Film> {
        let mut film = self.passes.snapshot(&mut self.film)?.unwrap_or_else(|| self.film.clone());
        let samples = film.samples();
        film.settings.samples = film.sample_count();
        film.sums.identity.target_range = Some([samples.start, samples.end]);
        film.sums.identity.finished = true;
        Ok(film)
    }
}
