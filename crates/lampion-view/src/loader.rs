//! Loads the scene on a thread of its own, and again whenever its files change.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};

use lampion::Settings;
use lampion::scene::glam::Vec3;
use lampion::scene::{Bounds, Scene};

use crate::Launch;
use crate::stamps::{POLL, Stamps};

/// The kinds of file that a scene may refer to, without EXR, which renders keep rewriting.
const PART_EXTENSIONS: &[&str] = &[
    "bin",
    "bmp",
    "gz",
    "hdr",
    "jpeg",
    "jpg",
    "ktx2",
    "mtl",
    "obj",
    "pbrt",
    "ply",
    "png",
    "serialized",
    "tga",
    "webp",
    "xml",
];
/// The most entries that are looked at around a scene.
const MAX_ENTRIES: usize = 4096;

pub struct Loaded {
    pub scene: Arc<Scene>,
    pub settings: Settings,
    pub bounds: Option<Bounds>,
    /// What the first camera was told to look at.
    pub target: Option<Vec3>,
}

impl Loaded {
    /// Loads the scene. If it equals the `last`, it is that very `Arc`, so that nothing is built again.
    pub fn new(launch: &Launch, last: Option<&Arc<Scene>>) -> anyhow::Result<Self> {
        let (scene, settings) = (launch.load)()?;
        let scene = last.filter(|last| ***last == scene).cloned().unwrap_or_else(|| Arc::new(scene));
        Ok(Self { bounds: scene.bounds(), scene, settings, target: launch.target })
    }
}

pub enum Report {
    Started,
    Finished(anyhow::Result<Box<Loaded>>),
}

pub struct Loader {
    pub reports: Receiver<Report>,
    reloads: Sender<()>,
}

impl Loader {
    /// `wake` is called after each report.
    pub fn start(launch: &Launch, wake: impl Fn() + Send + 'static) -> Self {
        let ((report_sender, reports), (reloads, reload_receiver)) = (mpsc::channel(), mpsc::channel());
        let launch = launch.clone();
        std::thread::spawn(move || {
            let report = |report| {
                let _ = report_sender.send(report);
                wake();
            };
            let mut last = None;
            loop {
                // One load answers all the requests that came during the last.
                reload_receiver.try_iter().for_each(drop);
                let stamps = Stamps::of(files(&launch.source));
                report(Report::Started);
                let loaded = Loaded::new(&launch, last.as_ref()).inspect(|loaded| last = Some(loaded.scene.clone()));
                report(Report::Finished(loaded.map(Box::new)));
                if !await_change(&launch.source, &stamps, &reload_receiver) {
                    return;
                }
            }
        });
        Self { reports, reloads }
    }

    pub fn reload(&self) {
        let _ = self.reloads.send(());
    }
}

/// Waits until the files differ from `loaded` and have come to rest, or a reload is asked for. False means to end.
fn await_change(source: &Path, loaded: &Stamps, reloads: &Receiver<()>) -> bool {
    let mut before = None;
    loop {
        match reloads.recv_timeout(POLL) {
            Err(RecvTimeoutError::Timeout) => {}
            outcome => return outcome.is_ok(),
        }
        let now = Stamps::of(files(source));
        if now != *loaded && before.as_ref() == Some(&now) {
            return true;
        }
        before = Some(now);
    }
}

/// The scene's file, and those that may be parts of it: beside it, or one folder down.
fn files(source: &Path) -> Vec<PathBuf> {
    let is = |path: &Path, kind: &str| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(kind));
    if !source.is_file() || is(source, "glb") {
        return vec![source.into()];
    }
    let entries = |folder: &Path| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let beside: Vec<_> = entries(&source.with_file_name(".")).take(MAX_ENTRIES).collect();
    let near = beside.iter().cloned().chain(beside.iter().flat_map(|folder| entries(folder))).take(MAX_ENTRIES);
    near.filter(|path| PART_EXTENSIONS.iter().any(|kind| is(path, kind))).chain([source.into()]).collect()
}
