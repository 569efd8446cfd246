//! What the viewer starts with.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use lampion::scene::Scene;
use lampion::scene::glam::Vec3;
use lampion::{Device, LightSampling, Settings, Traversal, View};

/// Reads the scene, and gives the settings of its first view, with a camera. It is called again when a file changes.
pub type LoadScene = Arc<dyn Fn() -> anyhow::Result<(Scene, Settings)> + Send + Sync>;

/// What the viewer starts with.
#[derive(Clone)]
pub struct Launch {
    /// The scene's file, which is watched, or `builtin:NAME`.
    pub source: PathBuf,
    /// How to read it.
    pub load: LoadScene,
    /// Where to render.
    pub device: Device,
    /// How rays find their hits.
    pub traversal: Traversal,
    /// Whether the picture keeps the size of its settings, or else fills the window.
    pub keeps_size: bool,
    /// The samples per pixel at which rendering rests.
    pub samples: u32,
    /// The first estimator, unless there is a graph.
    pub light_sampling: LightSampling,
    /// A template or a graph's file, to render and edit.
    pub graph: Option<PathBuf>,
    /// Values for its settings.
    pub graph_settings: Vec<(String, String)>,
    /// In stops, on top of a graph's own.
    pub exposure: f32,
    /// Replaces a graph's own, or the default.
    pub view: Option<View>,
    /// The flags that `render` needs for the same scene and settings, apart from those that the window controls.
    pub flags: Vec<OsString>,
    /// The flags that place the first camera.
    pub camera_flags: Vec<OsString>,
    /// The point that those turn it to, which it then orbits.
    pub target: Option<Vec3>,
}

impl Launch {
    /// The scene at `source`, which `load` reads, with every choice at its default.
    pub fn new(source: PathBuf, load: LoadScene) -> Self {
        Self {
            source,
            load,
            device: Device::default(),
            traversal: Traversal::default(),
            keeps_size: false,
            samples: Self::DEFAULT_SAMPLES,
            light_sampling: LightSampling::default(),
            graph: None,
            graph_settings: Vec::new(),
            exposure: 0.0,
            view: None,
            flags: Vec::new(),
            camera_flags: Vec::new(),
            target: None,
        }
    }

    /// Whether the view of `scene` is one that was chosen to show all of it.
    pub(crate) fn frames(&self, scene: &Scene) -> bool {
        scene.cameras.is_empty() && !self.camera_flags.iter().any(|flag| flag.as_encoded_bytes().starts_with(b"--eye"))
    }

    /// The default of [`Launch::samples`].
    pub const DEFAULT_SAMPLES: u32 = 4096;
}
