//! The render loop: follows the newest wish, a short pass at a time.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, TryRecvError};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use lampion::scene::Scene;
use lampion::{Device, Error, Renderer, Result, Settings};

use super::side::Side;
use super::{Hardware, Job, Message, Quality, Status, Wish, lock};

/// The time that a scaled draft may take to appear.
const DRAFT_TIME: Duration = Duration::from_millis(33);
/// The most that a draft's sides are divided by.
const MAX_SHRINK: u32 = 16;

pub struct Session {
    hardware: Hardware,
    inbox: Receiver<Message>,
    is_closed: bool,
    status: Arc<Mutex<Status>>,
    outdated: Arc<AtomicBool>,
    wake: Box<dyn Fn() + Send>,
    wish: Option<Wish>,
    wishes: u64,
    captures: Vec<PathBuf>,
    /// What the next scaled draft's sides are divided by.
    shrink: u32,
}

/// A scene, built once for each side.
#[derive(Default)]
struct Stage {
    scene: Option<Arc<Scene>>,
    renderers: Vec<Renderer>,
}

impl Session {
    pub fn new(
        hardware: Hardware,
        inbox: Receiver<Message>,
        status: Arc<Mutex<Status>>,
        outdated: Arc<AtomicBool>,
        wake: Box<dyn Fn() + Send>,
    ) -> Self {
        let (captures, shrink) = (Vec::new(), MAX_SHRINK / 2);
        Self { hardware, inbox, is_closed: false, status, outdated, wake, wish: None, wishes: 0, captures, shrink }
    }

    pub fn run(mut self) {
        let (mut stage, mut failed) = (Stage::default(), None);
        while !self.is_closed || !self.captures.is_empty() {
            let Some(wish) = self.wish.clone().filter(|wish| Some(&wish.job) != failed.as_ref()) else {
                self.finish_captures(|_| Err("There is no render to save.".into()));
                self.listen(true);
                continue;
            };
            failed = None;
            match self.build(&mut stage, &wish.job).and_then(|()| self.render(&mut stage, &wish)) {
                Ok(()) => {}
                Err(Error::Abandoned) => self.listen(false),
                Err(error) => {
                    self.tell(|status| (status.activity, status.error) = (None, Some(error.to_string())));
                    failed = Some(wish.job);
                }
            }
        }
    }

    fn finish_captures(&mut self, mut save: impl FnMut(&Path) -> std::result::Result<String, String>) {
        for path in std::mem::take(&mut self.captures) {
            let outcome = save(&path);
            self.tell(|status| (status.capture, status.captures_due) = (Some(outcome), status.captures_due - 1));
        }
    }

    fn tell(&self, change: impl FnOnce(&mut Status)) {
        change(&mut lock(&self.status));
        (self.wake)();
    }

    /// Takes in all messages, and if it `waits`, at least one. A capture holds up the wishes after it, so that it is of
    /// the view that it was asked of.
    fn listen(&mut self, mut waits: bool) {
        while self.captures.is_empty() || self.wish.as_ref().is_some_and(|wish| wish.job.quality != Quality::Final) {
            let awaited = || self.inbox.recv().map_err(TryRecvError::from);
            match if std::mem::take(&mut waits) { awaited() } else { self.inbox.try_recv() } {
                Ok(Message::Wish(wish)) => (self.wish, self.wishes) = (Some(*wish), self.wishes + 1),
                Ok(Message::Capture(path)) => self.captures.push(path),
                Err(error) => {
                    self.is_closed = error == TryRecvError::Disconnected;
                    break;
                }
            }
        }
        self.outdated.store(false, Ordering::Relaxed);
    }

    fn build(&self, stage: &mut Stage, job: &Job) -> Result<()> {
        if !stage.scene.as_ref().is_some_and(|scene| Arc::ptr_eq(scene, &job.scene)) {
            *stage = Stage { scene: Some(job.scene.clone()), renderers: Vec::new() };
        }
        stage.renderers.truncate(job.sides.len());
        while stage.renderers.len() < job.sides.len() {
            self.tell(|status| status.activity = Some("Building the scene"));
            let Hardware { gpu, device, traversal } = &self.hardware;
            let renderer = match gpu {
                Some(gpu) => Renderer::sharing(&job.scene, gpu)?,
                None if *device == Device::Oracle => Renderer::with_traversal(&job.scene, *device, *traversal)?,
                None => Renderer::with_traversal(&job.scene, Device::Cpu, *traversal)?,
            };
            self.tell(|status| (status.device, status.builds) = (renderer.device_name(), status.builds + 1));
            stage.renderers.push(renderer);
        }
        Ok(())
    }

    /// Starts each side, and renders its first sample.
    fn begin<'a>(&mut self, stage: &'a mut Stage, job: &Job, quality: Quality) -> Result<Vec<Side<'a>>> {
        let start = Instant::now();
        let shrink = if quality == Quality::ScaledDraft { self.shrink } else { 1 };
        let is_final = quality == Quality::Final;
        let begin = |(renderer, side): (&'a mut Renderer, &Settings)| {
            let (width, height) = (side.width.div_ceil(shrink), side.height.div_ceil(shrink));
            let settings = Settings { width, height, samples: 1, ..side.clone() };
            let mut side = Side::new(renderer, &settings, is_final, job.sides.len() > 1)?;
            // A draft is always finished, or a camera that keeps moving would never be seen.
            if is_final {
                side.preview.abandon_on(self.outdated.clone());
            }
            side.advance().map(|()| side)
        };
        let sides = stage.renderers.iter_mut().zip(&job.sides).map(begin).collect();
        if quality == Quality::ScaledDraft {
            let fitting = f64::from(shrink) * start.elapsed().div_duration_f64(DRAFT_TIME).sqrt();
            self.shrink = (fitting.ceil() as u32).min(2 * shrink).clamp(1, MAX_SHRINK);
        }
        sides
    }

    /// Renders the job of `wish` for as long as it is wished for.
    fn render(&mut self, stage: &mut Stage, wish: &Wish) -> Result<()> {
        let (job, mut wish) = (&wish.job, wish.clone());
        let is_final = job.quality == Quality::Final;
        if is_final {
            let announce = |status: &mut Status| status.activity = Some("Preparing the first sample");
            self.tell(announce);
            if self.shrink > 1 {
                let mut sketches = self.begin(stage, job, Quality::ScaledDraft)?;
                self.show(&mut sketches, &Wish { pixel: None, ..wish.clone() })?;
                self.tell(announce);
            }
        }
        let mut sides = self.begin(stage, job, job.quality)?;
        let aim = |sides: &mut [Side], samples| sides.iter_mut().try_for_each(|side| side.preview.set_samples(samples));
        aim(&mut sides, wish.samples)?;
        loop {
            self.show(&mut sides, &wish)?;
            self.listen(next_side(&mut sides).is_none() && (self.captures.is_empty() || !is_final));
            let newest = self.wish.clone().filter(|newest| newest.job == *job);
            let Some(newest) = newest else { return Ok(()) };
            if is_final || self.is_closed {
                self.finish_captures(|path| sides[0].save(path, &newest.look).map_err(|error| error.to_string()));
            }
            if self.is_closed {
                return Ok(());
            }
            wish = newest;
            aim(&mut sides, wish.samples)?;
            next_side(&mut sides).map_or(Ok(()), Side::advance)?;
        }
    }

    fn show(&self, sides: &mut [Side], wish: &Wish) -> Result<()> {
        let pixel = wish.pixel.filter(|_| wish.job.quality == Quality::Final);
        let is_last = next_side(sides).is_none();
        let images = sides.iter_mut().map(|side| side.new_image(&wish.look)).collect::<Result<Vec<_>>>()?;
        let progress = sides.iter_mut().map(|side| side.progress(pixel, is_last)).collect::<Result<_>>()?;
        self.tell(|status| {
            for (slot, image) in status.images.iter_mut().zip(images) {
                *slot = image.or(slot.take());
            }
            (status.sides, status.wishes_shown) = (progress, self.wishes);
            (status.activity, status.error) = (None, None);
        });
        Ok(())
    }
}

/// The side that has had the least time. Once that is complete all rest, so that their times stay equal.
fn next_side<'a, 'b>(sides: &'a mut [Side<'b>]) -> Option<&'a mut Side<'b>> {
    sides.iter_mut().min_by_key(|side| side.preview.time()).filter(|side| !side.preview.is_complete())
}
