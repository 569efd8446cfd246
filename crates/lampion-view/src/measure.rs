//! Times the preview's render loop without a window.

use std::sync::mpsc;
use std::time::Instant;

use anyhow::{Result, bail};
use lampion::graph::Graph;
use lampion::scene::glam::Vec2;
use lampion::{Settings, SharedGpu};

use crate::Launch;
use crate::loader::Loaded;
use crate::rig::Rig;
use crate::worker::{Hardware, Job, Look, Quality, Wish, Worker};

/// The radians that the camera turns in each frame.
const TURN: Vec2 = Vec2::new(0.001, 0.0);

/// How fast the preview is, at the full size of its settings.
#[derive(Clone, Debug)]
pub struct FrameRates {
    /// The adapter's or the instruction set's name.
    pub device: String,
    /// The picture's width and height.
    pub size: [u32; 2],
    /// Frames a second while the camera moves in every one.
    pub moving: f64,
    /// Frames a second while it rests, and samples accumulate.
    pub still: f64,
    /// The samples per pixel after the still frames.
    pub still_samples: u32,
    /// How often the scene was built.
    pub builds: u32,
}

/// Runs the window's render loop for `frames` with a moving camera, and for at least as many with a still one. The
/// first of each kind is not timed.
pub fn measure(launch: &Launch, graph: Option<Graph>, frames: u32) -> Result<FrameRates> {
    let loaded = Loaded::new(launch, None)?;
    let gpu = SharedGpu::open(launch.device, launch.traversal)?;
    let (wake, wakes) = mpsc::channel();
    let hardware = Hardware { gpu, device: launch.device, traversal: launch.traversal };
    let mut worker = Worker::start(hardware, move || wake.send(()).unwrap_or_default());

    let settings = Settings { light_sampling: launch.light_sampling, graph, ..loaded.settings.clone() };
    let size = [settings.width, settings.height];
    let mut rig = Rig::of(&loaded);
    let mut turn = |worker: &mut Worker, quality| {
        rig.look(TURN);
        let sides = vec![Settings { camera: Some(rig.camera(&loaded)?), ..settings.clone() }];
        // Each moving frame is one sample.
        let samples = if quality == Quality::Final { Settings::MAX_SAMPLES } else { 1 };
        let job = Job { scene: loaded.scene.clone(), sides, quality };
        worker.wish(Wish { job, samples, look: Look::default(), pixel: None });
        anyhow::Ok(())
    };
    let await_frame = |worker: &Worker, wishes: u32| loop {
        wakes.recv()?;
        let mut status = worker.status();
        if let Some(error) = &status.error {
            bail!("{error}");
        }
        let is_full = status.sides.first().is_some_and(|side| side.size == size);
        if status.wishes_shown == u64::from(wishes) && is_full && status.images[0].take().is_some() {
            return Ok(Instant::now());
        }
    };
    let rate = |frame: &mut dyn FnMut(u32) -> Result<Instant>| {
        let start = frame(0)?;
        let end = (1..=frames).try_fold(start, |_, index| frame(index))?;
        anyhow::Ok(f64::from(frames) / (end - start).as_secs_f64())
    };
    let moving = rate(&mut |index| turn(&mut worker, Quality::Draft).and_then(|()| await_frame(&worker, index + 1)))?;
    turn(&mut worker, Quality::Final)?;
    let still = rate(&mut |_| await_frame(&worker, frames + 2))?;
    let status = worker.status();
    let still_samples = status.sides[0].samples;
    Ok(FrameRates { device: status.device.clone(), size, moving, still, still_samples, builds: status.builds })
}
