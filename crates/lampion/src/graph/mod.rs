//! Render graphs: estimators made of passes over buffers, which can be inspected, edited and compared.
//!
//! `docs/graphs.md` is the guide.
//!
//! ```
//! use lampion::graph::Graph;
//! use lampion::{Device, Renderer, Settings};
//!
//! let graph = Graph::open("ris-projected-solid-angle")?.with_setting("RIS_CANDIDATE_COUNT", "16")?;
//! let scene = lampion::scene::load("builtin:cornell", &Default::default())?;
//! let settings = Settings { width: 32, height: 32, samples: 4, graph: Some(graph), ..Settings::default() };
//! let film = Renderer::new(&scene, Device::Cpu)?.render(&settings)?;
//! assert!(film.named_layer("light_only").is_some());
//! # Ok::<(), lampion::Error>(())
//! ```

mod document;
mod file;
mod interface;
mod plan;
mod resolve;
mod setting;
mod source;
mod templates;

use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;

use self::document::Document;
pub(crate) use self::document::{Capability, Element};
pub use self::file::{GraphFile, Origin};
pub(crate) use self::interface::Scan;
pub(crate) use self::plan::{Access, Buffer, Pass, Plan, Port};
pub use self::setting::Setting;
pub(crate) use self::setting::kernel_settings;
pub(crate) use self::source::Source;
use self::source::{Place, listed};
pub use self::templates::{SCHEMA, TEMPLATES, Template};
use crate::{Result, ToneMap};

/// The version of the graph format.
pub const FORMAT_VERSION: u32 = 1;

/// A graph that has passed every check, with values for its settings.
#[derive(Clone, Debug)]
pub struct Graph {
    name: String,
    description: String,
    depth: u32,
    pub(crate) plan: Arc<Plan>,
}

/// A pass of a [`Graph`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PassInfo<'a> {
    /// Its name, after those of the calls that lead to it.
    pub name: &'a str,
    /// Whether it differs from every built-in pass, and so needs the GPU.
    pub is_edited: bool,
}

impl Graph {
    /// Reads and checks the template of this name, or else a graph's file or the folder that holds its `graph.json`.
    /// `builtin:NAME` is always a template.
    pub fn open(graph: impl AsRef<Path>) -> Result<Self> {
        GraphFile::open(graph)?.graph()
    }

    fn new(source: &Source, read_shader: resolve::ReadShader) -> Result<Self> {
        // A later format may have other keys, so its version is looked at first.
        #[derive(Deserialize)]
        #[serde(expecting = "a graph")]
        struct Header {
            version: u32,
        }
        let Header { version } = source.parse()?;
        Place::top(source).at("version").require(
            version == FORMAT_VERSION,
            format_args!("graph format {version} is unknown; this Lampion reads {FORMAT_VERSION}"),
        )?;
        let document: Document = source.parse()?;
        let plan = Arc::new(resolve::resolve(source, &document, read_shader)?);
        Ok(Self { name: document.name, description: document.description, depth: document.depth, plan })
    }

    fn checked(self) -> Result<Self> {
        self.plan.passes.iter().try_for_each(|pass| crate::backend::check_pass(&self.plan, pass))?;
        self.with_builtin_needs()
    }

    fn with_builtin_needs(self) -> Result<Self> {
        self.plan.passes.iter().try_for_each(|pass| templates::require_builtin_needs(&self.plan, pass))?;
        Ok(self)
    }

    /// The graph with another value for a setting: a number, or the name of a choice.
    pub fn with_setting(mut self, name: &str, value: &str) -> Result<Self> {
        let Plan { source, settings, .. } = Arc::make_mut(&mut self.plan);
        let Some(setting) = settings.iter_mut().find(|setting| setting.name == name) else {
            let known = listed(settings.iter().map(|setting| &setting.name));
            let place = Place::top(source).at("settings");
            return Err(place.error(format!("there is no setting {name:?}; there are {known}")));
        };
        setting.set(value).map_err(|cause| source.error(setting.line, cause))?;
        // A constant's value can make WGSL invalid, as by a division by zero.
        if self.passes().any(|pass| pass.is_edited) { self.checked() } else { self.with_builtin_needs() }
    }

    /// The graph with only its first output, and without the passes that only the others need.
    pub fn picture_only(mut self) -> Self {
        Arc::make_mut(&mut self.plan).outputs.truncate(1);
        self
    }

    /// The passes that the outputs need.
    pub(crate) fn pruned_plan(&self) -> Plan {
        Plan { passes: self.plan.needed_passes().cloned().collect(), ..Plan::clone(&self.plan) }
    }

    /// The name that it gives itself.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it says of itself.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// The scattering vertices that its picture covers.
    pub fn depth(&self) -> u32 {
        self.depth
    }

    /// Its settings, by name.
    pub fn settings(&self) -> &[Setting] {
        &self.plan.settings
    }

    /// The names of its outputs. The first is the picture, and the others are layers.
    pub fn outputs(&self) -> impl Iterator<Item = &str> {
        self.plan.outputs.iter().map(|output| output.name.as_str())
    }

    /// Its passes, in the order in which they run.
    pub fn passes(&self) -> impl Iterator<Item = PassInfo<'_>> {
        self.plan.passes.iter().map(|pass| PassInfo { name: &pass.name, is_edited: pass.builtin.is_none() })
    }

    /// The samples per pixel that its outputs are accumulated to, unless the caller asks for others.
    pub fn sample_limit(&self) -> u32 {
        self.plan.outputs[0].mean.limit
    }

    /// How its picture is shown.
    pub fn tone_map(&self) -> ToneMap {
        self.plan.outputs[0].mean.tone_map.unwrap_or_default()
    }

    /// Whether a sample depends on the one before, so that samples cannot be shared out.
    pub fn has_history(&self) -> bool {
        self.plan.needed_passes().any(|pass| pass.buffers(Access::History).next().is_some())
    }

    /// Its name, a digest of its wiring and its shaders, and its settings.
    pub(crate) fn identity(&self) -> String {
        let plan = &self.plan;
        let ports = |pass: &Pass| {
            let port = |port: &Port| {
                let Buffer { name, element, length, tile_bits } = &plan.buffers[port.buffer];
                format!("{} {:?} {name} {element:?} {length} {tile_bits}\n", port.name, port.access)
            };
            pass.ports.iter().map(port).collect::<String>()
        };
        let pass = |pass: &Pass| {
            pass.shaders.iter().map(|shader| shader.text.as_str()).collect::<String>() + &pass.entry + &ports(pass)
        };
        let output =
            |output: &plan::Output| format!("{} {}\n", plan.buffers[output.mean.buffer].name, output.mean.index);
        let content: String = plan.needed_passes().map(pass).chain(plan.outputs.iter().map(output)).collect();
        let settings = plan.settings.iter().map(|setting| format!(" {}={}", setting.name, setting.value()));
        let digest = xxhash_rust::xxh3::xxh3_64(content.as_bytes());
        format!("{} {digest:016x}{}", self.name, settings.collect::<String>())
    }
}

impl PartialEq for Graph {
    fn eq(&self, other: &Self) -> bool {
        let traits = |graph: &Self| (graph.identity(), graph.depth, graph.sample_limit(), graph.tone_map());
        Arc::ptr_eq(&self.plan, &other.plan) || traits(self) == traits(other) && self.outputs().eq(other.outputs())
    }
}

/// Fails unless the project's file at `path` holds `text`. With `LAMPION_REWRITE` set, it is first made to.
#[cfg(test)]
fn require_current(path: &str, text: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if std::env::var_os("LAMPION_REWRITE").is_some() {
        std::fs::write(&path, text).unwrap();
    }
    let is_current = std::fs::read_to_string(&path).unwrap() == text;
    assert!(is_current, "{} is out of date; rerun with LAMPION_REWRITE=1, and review the change", path.display());
}
