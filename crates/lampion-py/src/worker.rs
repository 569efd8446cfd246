//! Runs long work on a thread of its own, so that the caller releases the GIL and answers Ctrl-C at once.

use std::ops::ControlFlow;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use lampion::{Error, Progress};
use pyo3::prelude::*;

use crate::errors::{DeviceError, exception};

/// How often the caller looks for signals.
const POLL: Duration = Duration::from_millis(20);

enum Message<T> {
    /// With the way to answer whether to go on.
    Progress(Progress, Sender<bool>),
    Done(lampion::Result<T>),
}

/// How work is run, and who hears of its progress.
#[derive(Default)]
pub struct Supervision<'py> {
    /// 0 for all.
    pub threads: usize,
    /// Takes the samples and the fraction that are done. It returns False to stop.
    pub progress: Option<Bound<'py, PyAny>>,
    /// Whether work that is under way has something to save, so that a first Ctrl-C waits for its pass.
    pub saves: bool,
}

/// Runs work that reports no progress.
pub fn run<T: Send + 'static>(py: Python, work: impl FnOnce() -> lampion::Result<T> + Send + 'static) -> PyResult<T> {
    supervise(py, &Supervision::default(), |_| work())
}

/// Runs `work` on threads that are new, so that it also works in a forked process. Once the caller has left, the
/// work is told to stop at its next report.
pub fn supervise<T: Send + 'static>(
    py: Python,
    supervision: &Supervision,
    work: impl FnOnce(&dyn Fn(Progress) -> ControlFlow<()>) -> lampion::Result<T> + Send + 'static,
) -> PyResult<T> {
    let (sender, mut receiver) = mpsc::channel();
    let threads = supervision.threads;
    let no_threads = |cause: &dyn std::error::Error| Error::Device(format!("the threads cannot be started: {cause}"));
    let body = move || {
        let report = |progress| {
            let (answer, goes_on) = mpsc::channel();
            let _ = sender.send(Message::Progress(progress, answer));
            if goes_on.recv() == Ok(true) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let result = pool.map_err(|cause| no_threads(&cause)).and_then(|pool| pool.install(|| work(&report)));
        let _ = sender.send(Message::Done(result));
    };
    thread::Builder::new().spawn(body).map_err(|cause| exception(no_threads(&cause)))?;

    // An exception that waits until the work has saved what it has.
    let mut pending = None;
    loop {
        let waiting = &mut receiver;
        match py.detach(move || waiting.recv_timeout(POLL)) {
            Ok(Message::Done(result)) => {
                let value = result.map_err(exception)?;
                return pending.map_or(Ok(value), Err);
            }
            Ok(Message::Progress(progress, answer)) => {
                let goes_on = pending.is_none()
                    && supervision.tell(progress).unwrap_or_else(|raised| {
                        pending = Some(raised);
                        false
                    });
                let _ = answer.send(goes_on);
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                return Err(DeviceError::new_err("Lampion has panicked; this is a bug"));
            }
        }
        if let Err(signal) = py.check_signals() {
            if !supervision.saves || pending.is_some() {
                return Err(signal);
            }
            pending = Some(signal);
        }
    }
}

impl Supervision<'_> {
    /// Calls the callback, and returns whether to go on.
    fn tell(&self, progress: Progress) -> PyResult<bool> {
        let Some(callback) = &self.progress else { return Ok(true) };
        let answer = callback.call1((progress.samples_done, progress.fraction))?;
        Ok(answer.extract::<bool>().unwrap_or(true))
    }
}
