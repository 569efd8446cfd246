//! Checks the edited graph on a thread of its own, and again whenever its files change.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};

use lampion::Result;
use lampion::graph::{Graph, GraphFile, Origin};

use super::document::Document;
use crate::stamps::{POLL, Stamps};

pub enum Report {
    /// The outcome for this text.
    Checked(String, Result<Graph>),
    /// The graph's file or a shader may have changed.
    Touched,
}

pub struct Checker {
    requests: Sender<(GraphFile, Vec<PathBuf>)>,
    pub reports: Receiver<Report>,
}

impl Checker {
    /// `wake` is called after each report.
    pub fn start(wake: impl Fn() + Send + 'static) -> Self {
        let ((requests, inbox), (outbox, reports)) = (mpsc::channel::<(GraphFile, Vec<PathBuf>)>(), mpsc::channel());
        std::thread::spawn(move || {
            let Ok(mut request) = inbox.recv() else { return };
            let mut known = Stamps::default();
            loop {
                let (file, paths) = inbox.try_iter().last().unwrap_or(request);
                let stamps = Stamps::of(paths.clone());
                if stamps != known && matches!(file.origin, Origin::File(_)) {
                    let _ = outbox.send(Report::Touched);
                }
                known = stamps;
                let _ = outbox.send(Report::Checked(file.text.clone(), file.graph()));
                wake();
                request = loop {
                    match inbox.recv_timeout(POLL) {
                        Ok(newer) => break newer,
                        Err(RecvTimeoutError::Disconnected) => return,
                        Err(_) if Stamps::of(paths.clone()) != known => break (file, paths),
                        Err(_) => {}
                    }
                };
            }
        });
        Self { requests, reports }
    }

    pub fn check(&self, document: &Document) {
        let _ = self.requests.send((document.file(), document.paths()));
    }
}
