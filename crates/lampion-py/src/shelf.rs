//! Keeps a scene's renderer from one render to the next.

use std::borrow::Cow;
use std::sync::{Arc, Mutex, PoisonError};

use lampion::{Device, Renderer, Traversal};

use crate::scene::Scene;

/// A renderer, and what it was built for.
struct Built {
    renderer: Renderer,
    /// As it was asked for.
    device: Device,
    traversal: Traversal,
    revision: u64,
    has_daylight: bool,
}

/// Holds a renderer while no render is using it.
#[derive(Clone, Default)]
pub struct Shelf(Arc<Mutex<Option<Built>>>);

impl Shelf {
    fn swap(&self, built: Option<Built>) -> Option<Built> {
        std::mem::replace(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner), built)
    }
}

impl Scene {
    /// Runs `work` with the scene's last renderer, brought up to date, or else with a new one.
    pub fn with_renderer<T>(
        &self,
        device: Device,
        traversal: Traversal,
        has_daylight: bool,
        work: impl FnOnce(&mut Renderer) -> lampion::Result<T>,
    ) -> lampion::Result<T> {
        let content = || {
            let mut content = Cow::Borrowed(&*self.content);
            if has_daylight {
                content.to_mut().add_daylight();
            }
            content
        };
        let revision = self.revision;
        let mut renderer =
            match self.shelf.swap(None).filter(|built| (built.device, built.traversal) == (device, traversal)) {
                None => Renderer::with_traversal(&content(), device, traversal)?,
                Some(built) if (built.revision, built.has_daylight) == (revision, has_daylight) => built.renderer,
                Some(Built { mut renderer, .. }) => renderer.update(&content()).map(|()| renderer)?,
            };
        let outcome = work(&mut renderer);
        // A device that has failed is opened again next time.
        if !matches!(outcome, Err(lampion::Error::Device(_))) {
            self.shelf.swap(Some(Built { renderer, device, traversal, revision, has_daylight }));
        }
        outcome
    }
}
