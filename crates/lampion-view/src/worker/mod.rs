//! The thread that renders.

mod session;
mod side;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;

use eframe::egui::ColorImage;
use lampion::scene::Scene;
use lampion::scene::glam::Vec3;
use lampion::{Device, Settings, SharedGpu, ToneMap, Traversal};

/// What is rendered. Any change starts afresh.
#[derive(Clone)]
pub struct Job {
    pub scene: Arc<Scene>,
    /// One estimator, or two that get equal time. Their numbers of samples are not used.
    pub sides: Vec<Settings>,
    pub quality: Quality,
}

impl PartialEq for Job {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.scene, &other.scene) && self.quality == other.quality && self.sides == other.sides
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Quality {
    /// As `render` has it.
    Final,
    /// For a moving camera: with the cheaper samples of [`lampion::Renderer::draft`].
    Draft,
    /// The same, and as small as it must be to keep up.
    ScaledDraft,
}

/// How it is shown.
#[derive(Clone, Default, PartialEq)]
pub struct Look {
    pub layer: Option<String>,
    pub tone_map: ToneMap,
}

#[derive(Clone, PartialEq)]
pub struct Wish {
    pub job: Job,
    /// The samples per pixel at which to rest.
    pub samples: u32,
    pub look: Look,
    /// The column and row to inspect.
    pub pixel: Option<[u32; 2]>,
}

enum Message {
    Wish(Box<Wish>),
    Capture(PathBuf),
}

/// A tone-mapped picture.
pub enum Image {
    Gpu(wgpu::Texture),
    Cpu(ColorImage),
}

/// How far one estimator has come.
#[derive(Clone, Default)]
pub struct Progress {
    pub name: String,
    pub size: [u32; 2],
    pub samples: u32,
    pub seconds: f64,
    /// Unknown until the counts have first been read.
    pub rays_per_second: Option<f64>,
    /// In a split view: seconds, and the relative error by then.
    pub errors: Vec<[f64; 2]>,
    /// What the inspected pixel holds.
    pub readings: Vec<(String, Vec3)>,
}

/// What the thread has to tell.
#[derive(Default)]
pub struct Status {
    pub device: String,
    /// What it is doing that takes long.
    pub activity: Option<&'static str>,
    pub error: Option<String>,
    pub sides: Vec<Progress>,
    /// Each side's newest picture, until it is taken.
    pub images: [Option<Image>; 2],
    /// The wishes that had been made when those pictures were begun.
    pub wishes_shown: u64,
    /// How often the scene has been built.
    pub builds: u32,
    /// The captures that have been asked for, and are not written yet.
    pub captures_due: usize,
    /// How the last capture went, until it is taken.
    pub capture: Option<Result<String, String>>,
}

/// Where renderers are made.
#[derive(Clone)]
pub struct Hardware {
    pub gpu: Option<SharedGpu>,
    pub device: Device,
    pub traversal: Traversal,
}

pub struct Worker {
    messages: Sender<Message>,
    status: Arc<Mutex<Status>>,
    /// Cuts the pass in progress short.
    outdated: Arc<AtomicBool>,
    last_wish: Option<Wish>,
    thread: Option<JoinHandle<()>>,
}

impl Worker {
    /// `wake` is called whenever the status has changed.
    pub fn start(hardware: Hardware, wake: impl Fn() + Send + 'static) -> Self {
        let ((messages, inbox), status) = (mpsc::channel(), Arc::new(Mutex::default()));
        let outdated = Arc::<AtomicBool>::default();
        let session = session::Session::new(hardware, inbox, status.clone(), outdated.clone(), Box::new(wake));
        Self { messages, status, outdated, last_wish: None, thread: Some(std::thread::spawn(|| session.run())) }
    }

    /// Passes `wish` on, unless it is the same as the last.
    pub fn wish(&mut self, wish: Wish) {
        if self.last_wish.as_ref() == Some(&wish) {
            return;
        }
        if self.last_wish.replace(wish.clone()).is_some_and(|last| last.job != wish.job) {
            self.abandon_pass();
        }
        let _ = self.messages.send(Message::Wish(Box::new(wish)));
    }

    /// A film that is about to be saved is spared.
    fn abandon_pass(&self) {
        if self.status().captures_due == 0 {
            self.outdated.store(true, Ordering::Relaxed);
        }
    }

    /// Saves the first estimator's film, as soon as it is no draft.
    pub fn capture(&self, path: PathBuf) {
        self.status().captures_due += 1;
        let _ = self.messages.send(Message::Capture(path));
    }

    pub fn status(&self) -> MutexGuard<'_, Status> {
        lock(&self.status)
    }
}

impl Drop for Worker {
    /// Waits, so that a capture gets written and no driver is unloaded while it works.
    fn drop(&mut self) {
        self.abandon_pass();
        self.messages = mpsc::channel().0;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

fn lock(status: &Mutex<Status>) -> MutexGuard<'_, Status> {
    status.lock().unwrap_or_else(PoisonError::into_inner)
}
