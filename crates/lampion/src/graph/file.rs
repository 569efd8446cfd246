//! A graph's text before it is checked, and where its shaders come from.

use std::path::{Path, PathBuf};

use super::source::Source;
use super::templates::GRAPH_FILE;
use super::{Graph, TEMPLATES, Template};
use crate::{Error, Result};

/// A graph's JSON, which may be changed and need not be valid.
#[derive(Clone, Debug)]
pub struct GraphFile {
    /// Where it was read.
    pub origin: Origin,
    /// The JSON.
    pub text: String,
}

/// Where a graph and its shaders lie.
#[derive(Clone, Debug)]
pub enum Origin {
    /// In Lampion itself.
    Template(Template),
    /// In this file, and beside it.
    File(PathBuf),
}

impl GraphFile {
    /// Reads what [`Graph::open`] reads, without checking it.
    pub fn open(graph: impl AsRef<Path>) -> Result<Self> {
        let mut path = graph.as_ref().to_owned();
        if let Some(name) = path.to_str().and_then(|text| text.strip_prefix("builtin:")) {
            return Template::named(name).map(Self::of);
        }
        if let Some(&template) = TEMPLATES.iter().find(|template| path.as_os_str() == template.name) {
            let choice = format!("this is a template and a folder; write builtin:{0} or ./{0}", template.name);
            return if path.join(GRAPH_FILE).exists() {
                Err(Error::file(&path, choice))
            } else {
                Ok(Self::of(template))
            };
        }
        if path.is_dir() {
            path.push(GRAPH_FILE);
        } else if !path.exists() {
            return Err(Error::file(&path, format!("it is no file, nor one of the templates {}", Template::names())));
        }
        Ok(Self { text: Source::read(&path)?.text, origin: Origin::File(path) })
    }

    fn of(template: Template) -> Self {
        Self { origin: Origin::Template(template), text: template.graph.into() }
    }

    /// Reads its shaders, and checks it.
    pub fn graph(&self) -> Result<Graph> {
        match &self.origin {
            Origin::Template(template) if self.text == template.graph => Ok(template.open()),
            Origin::Template(template) => template.resolve(&self.text)?.checked(),
            Origin::File(path) => {
                let read_shader = |name: &str| Source::read(&Self::shader_path(path, name));
                Graph::new(&Source { name: path.display().to_string(), text: self.text.clone() }, &read_shader)?
                    .checked()
            }
        }
    }

    /// Where the shader lies that the graph in the file `graph` calls `name`.
    pub fn shader_path(graph: &Path, name: &str) -> PathBuf {
        graph.with_file_name(name.replace('\\', "/"))
    }
}
