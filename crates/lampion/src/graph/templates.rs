//! The built-in graphs, and writing them out to be edited.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use lampion_kernel::graph::BuiltinPass;

use super::Graph;
use super::plan::{Pass, Plan};
use super::source::{Source, listed};
use crate::wgsl_words::words;
use crate::{Error, OutputFile, Result};

/// The JSON schema of graph files.
pub const SCHEMA: &str = include_str!("../../graphs/graph.schema.json");
/// The name of an exported graph's file.
pub(super) const GRAPH_FILE: &str = "graph.json";

/// A built-in graph.
#[derive(Clone, Copy, Debug)]
pub struct Template {
    /// The name that [`Graph::open`] knows it by.
    pub name: &'static str,
    pub(super) graph: &'static str,
    /// The name and the text of each WGSL file.
    shaders: &'static [(&'static str, &'static str)],
    /// Each entry with its kernel function and the names of its files.
    passes: &'static [(&'static str, BuiltinPass, &'static [&'static str])],
}

/// Every built-in graph.
pub const TEMPLATES: &[Template] = &include!(concat!(env!("OUT_DIR"), "/templates.rs"));

impl Template {
    /// The template of this name.
    pub fn named(name: &str) -> Result<Self> {
        TEMPLATES
            .iter()
            .find(|template| template.name == name)
            .copied()
            .ok_or_else(|| Error::Setting(format!("there is no template {name:?}; there are {}", Self::names())))
    }

    /// Its graph, with the default settings.
    pub fn open(self) -> Graph {
        static GRAPHS: [OnceLock<Graph>; TEMPLATES.len()] = [const { OnceLock::new() }; _];
        let index = TEMPLATES.iter().position(|own| own.graph == self.graph).expect("every template is listed");
        GRAPHS[index].get_or_init(|| self.resolve(self.graph).expect("the templates are valid")).clone()
    }

    /// The graph that `text` makes of this template's shaders.
    pub(super) fn resolve(&self, text: &str) -> Result<Graph> {
        let source = |name: &str, text: &str| Source { name: format!("{}/{name}", self.name), text: text.into() };
        let read_shader = |name: &str| {
            let text =
                self.shader(name).ok_or_else(|| Error::file(Path::new(name), "the template has no such shader"))?;
            Ok(source(name, text))
        };
        Graph::new(&source(GRAPH_FILE, text), &read_shader)
    }

    pub(super) fn names() -> String {
        listed(TEMPLATES.iter().map(|template| template.name))
    }

    fn shader(&self, name: &str) -> Option<&'static str> {
        self.shaders.iter().find(|(own, _)| *own == name).map(|&(_, text)| text)
    }

    /// Writes `graph.json`, its schema and its passes into `directory`, and returns their paths. If any of them is
    /// there already, it writes nothing.
    pub fn export(&self, directory: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
        let directory = directory.as_ref();
        let files =
            [(GRAPH_FILE, self.graph), ("graph.schema.json", SCHEMA)].into_iter().chain(self.shaders.iter().copied());
        let files: Vec<_> = files.map(|(name, text)| (directory.join(name), text)).collect();
        if let Some((taken, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
            return Err(Error::file(taken, "it is there already; choose another folder"));
        }
        std::fs::create_dir_all(directory).map_err(|cause| Error::file(directory, cause))?;
        files.into_iter().map(|(path, text)| OutputFile::new(&path)?.write(text.as_bytes()).map(|()| path)).collect()
    }
}

/// The kernel's function that `shaders` were exported from, if they are unedited.
pub(super) fn builtin_pass(entry: &str, shaders: &[Source]) -> Option<BuiltinPass> {
    let passes = TEMPLATES.iter().flat_map(|template| template.passes.iter().map(move |pass| (template, pass)));
    passes.filter(|(_, pass)| pass.0 == entry).find_map(|(template, &(_, builtin, files))| {
        let exported = files.iter().filter_map(|file| template.shader(file)).map(str::trim_end);
        exported.eq(shaders.iter().map(|shader| shader.text.trim_end())).then_some(builtin)
    })
}

/// Fails unless an unedited pass has what its template gives it: settings within their ranges, and cells as long.
pub(super) fn require_builtin_needs(plan: &Plan, pass: &Pass) -> Result<()> {
    let has_pass = |template: &&Template| template.passes.iter().any(|own| Some(own.1) == pass.builtin);
    let Some(template) = TEMPLATES.iter().find(has_pass) else { return Ok(()) };
    let original = template.open().plan;
    let used: HashSet<_> = pass.shaders.iter().flat_map(|shader| words(&shader.text)).map(|word| word.text).collect();
    for setting in plan.settings.iter().filter(|setting| used.contains(setting.name.as_str())) {
        if let Some(own) = original.settings.iter().find(|own| own.name == setting.name)
            && !own.admits(setting)
        {
            let cause = format!("the pass `{}` needs {} to be {}", pass.name, own.name, own.range());
            return Err(plan.source.error(setting.line, cause));
        }
    }
    for own in original.passes.iter().filter(|own| own.builtin == pass.builtin).flat_map(|own| &own.ports) {
        let length = original.buffers[own.buffer].length;
        if pass.ports.iter().any(|port| port.name == own.name && plan.buffers[port.buffer].length < length) {
            let cause = format!("the port `{}` of `{}` needs a buffer of length {length}", own.name, pass.name);
            return Err(plan.source.error(pass.line, cause));
        }
    }
    Ok(())
}
