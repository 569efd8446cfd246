//! A graph's JSON as it is edited, and its way to and from its file.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use lampion::OutputFile;
use lampion::graph::{GraphFile, Origin, Template};
use serde_json::Value;

use super::json;
use super::nodes::bodies;
use crate::command::flag;

pub struct Document {
    pub json: Value,
    /// As it was last read or written, and the same parsed.
    stored: (GraphFile, Value),
    /// What may be closed without asking: the stored JSON, with any settings from the command line.
    unedited: Value,
    /// Those settings, until they are saved.
    given_settings: Vec<(String, String)>,
}

/// What opens a template, even beside a folder of its name.
pub fn template_source(template: &Template) -> PathBuf {
    format!("builtin:{}", template.name).into()
}

impl Document {
    pub fn new(file: GraphFile, settings: &[(String, String)]) -> Result<Self> {
        let stored: Value = serde_json::from_str(&file.text).map_err(|cause| anyhow!("{}: {cause}", name(&file)))?;
        ensure!(stored.is_object(), "{}: it holds no graph", name(&file));
        let mut json = stored.clone();
        for (name, text) in settings.iter().filter(|(name, _)| stored["settings"].get(name).is_some()) {
            let declaration = json::place(&mut json, &["settings", name]);
            let number = text.parse().ok().filter(|_| declaration["type"] != "choice");
            *json::place(declaration, &["default"]) = number.map_or_else(|| text.as_str().into(), Value::Number);
        }
        Ok(Self { unedited: json.clone(), json, stored: (file, stored), given_settings: settings.into() })
    }

    /// Takes on `file`, and drops any edits.
    pub fn replace(&mut self, file: GraphFile) -> Result<()> {
        Self::new(file, &self.given_settings).map(|document| *self = document)
    }

    /// What opens it again.
    pub fn source(&self) -> PathBuf {
        match &self.stored.0.origin {
            Origin::File(path) => path.clone(),
            Origin::Template(template) => template_source(template),
        }
    }

    pub fn name(&self) -> String {
        name(&self.stored.0)
    }

    /// Its file, unless it is a template.
    pub fn path(&self) -> Option<&Path> {
        match &self.stored.0.origin {
            Origin::File(path) => Some(path),
            Origin::Template(_) => None,
        }
    }

    pub fn has_edits(&self) -> bool {
        self.json != self.unedited
    }

    /// Whether `file` is what was last read or written.
    pub fn is_stored_as(&self, file: &GraphFile) -> bool {
        file.text == self.stored.0.text
    }

    /// Whether someone else has written its file since.
    pub fn is_outdated(&self) -> bool {
        let has_changed = |path| !GraphFile::open(path).is_ok_and(|file| self.is_stored_as(&file));
        self.path().filter(|path| path.exists()).is_some_and(has_changed)
    }

    /// With the edits. Without any, it has the stored text, so that errors name the file's own lines.
    pub fn file(&self) -> GraphFile {
        let (file, stored) = &self.stored;
        let text = if self.json == *stored { file.text.clone() } else { json::write_like(&self.json, &file.text) };
        GraphFile { text, origin: file.origin.clone() }
    }

    /// Its file and those of its shaders.
    pub fn paths(&self) -> Vec<PathBuf> {
        let Some(path) = self.path() else { return Vec::new() };
        let sections = bodies(&self.json).into_iter().map(|body| &json::at(&self.json, &body)["passes"]);
        let passes = sections.filter_map(Value::as_object).flat_map(|passes| passes.values());
        let shaders = passes.filter_map(|pass| pass["shaders"].as_array()).flatten().filter_map(Value::as_str);
        shaders.map(|name| GraphFile::shader_path(path, name)).chain([path.into()]).collect()
    }

    /// Writes its file, even if the graph is not valid yet.
    pub fn save(&mut self) -> Result<()> {
        self.save_to(self.path().context("a template needs a folder to be saved in")?.into())
    }

    /// Writes a template with its shaders into a folder that has none of its files.
    pub fn export(&mut self, folder: &Path) -> Result<()> {
        let Origin::Template(template) = self.stored.0.origin else { return self.save() };
        template.export(folder)?;
        self.save_to(folder.join("graph.json"))
    }

    fn save_to(&mut self, path: PathBuf) -> Result<()> {
        let text = self.file().text;
        OutputFile::new(&path)?.write(text.as_bytes())?;
        self.stored = (GraphFile { origin: Origin::File(path), text }, self.json.clone());
        (self.unedited, self.given_settings) = (self.json.clone(), Vec::new());
        Ok(())
    }

    /// The flags with which `render` gets the same graph. Of unsaved edits, they can only carry settings.
    pub fn flags(&self) -> Result<Vec<OsString>> {
        let mut flags = vec![flag("graph", self.source())];
        let mut reached = self.stored.1.clone();
        for name in json::keys(&reached["settings"]) {
            let keys = ["settings", &name, "default"];
            let value = json::at(&self.json, &keys);
            if value != json::at(&reached, &keys) {
                flags.push(format!("-D{name}={}", json::plain(value)).into());
                *json::place(&mut reached, &keys) = value.clone();
            }
        }
        ensure!(reached == self.json, "Save the graph first, so that the command can name it.");
        Ok(flags)
    }
}

fn name(file: &GraphFile) -> String {
    match &file.origin {
        Origin::Template(template) => template.name.into(),
        Origin::File(path) => path.display().to_string(),
    }
}
