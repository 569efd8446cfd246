//! The node editor.

mod canvas;
mod checker;
mod document;
mod forms;
mod json;
mod nodes;

use std::path::Path;

use anyhow::Result;
use eframe::egui::util::undoer::Undoer;
use eframe::egui::{Button, CentralPanel, Context, Key, Modifiers, Panel, ScrollArea, Ui};
use lampion::graph::{Graph, GraphFile};
use serde_json::Value;

use self::canvas::Canvas;
use self::checker::{Checker, Report};
use self::document::Document;
pub use self::document::template_source;
use self::nodes::body_keys;

pub struct Editor {
    pub document: Document,
    /// The last version that was valid.
    pub graph: Option<Graph>,
    /// What is wrong with the JSON in the editor, or with a shader.
    check_error: Option<String>,
    /// Why the editor does not show what is in the file.
    file_error: Option<String>,
    checker: Checker,
    /// What the checker was last given, and the text of it while the outcome is unknown.
    checked: Value,
    pending: Option<String>,
    history: Undoer<Value>,
    canvases: Vec<Canvas>,
    shown: Vec<String>,
}

/// What the editor leaves to the viewer, which may have to ask first.
pub enum Request {
    Save,
    Revert,
    Close,
}

impl Editor {
    /// Opens a template or a file, which must be JSON but need not be a valid graph.
    pub fn open(graph: &Path, settings: &[(String, String)], context: &Context) -> Result<Self> {
        let context = context.clone();
        Ok(Self {
            document: Document::new(GraphFile::open(graph)?, settings)?,
            graph: None,
            check_error: None,
            file_error: None,
            checker: Checker::start(move || context.request_repaint()),
            checked: Value::Null,
            pending: None,
            history: Undoer::default(),
            canvases: Vec::new(),
            shown: body_keys(None),
        })
    }

    pub fn error(&self) -> Option<&str> {
        self.file_error.as_deref().or(self.check_error.as_deref())
    }

    /// Whether [`Editor::graph`] is what the editor shows.
    pub fn is_current(&self) -> bool {
        self.pending.is_none() && self.error().is_none()
    }

    /// Has the graph checked, and its files watched, as it is now.
    pub fn recheck(&mut self) {
        self.checker.check(&self.document);
        (self.checked, self.pending) = (self.document.json.clone(), Some(self.document.file().text));
    }

    /// Takes in what the checker has found, and hands it any edits.
    pub fn update(&mut self) {
        for report in Vec::from_iter(self.checker.reports.try_iter()) {
            match report {
                Report::Touched => self.file_error = self.follow_file().err().map(|error| error.to_string()),
                Report::Checked(text, outcome) => {
                    self.pending.take_if(|pending| *pending == text);
                    let explain = |error: &_| nodes::loose_end(&self.checked).unwrap_or_else(|| format!("{error}"));
                    self.check_error = outcome.as_ref().err().map(explain);
                    self.graph = outcome.ok().or(self.graph.take());
                }
            }
        }
        if self.document.json != self.checked {
            self.recheck();
        }
    }

    /// Takes on a changed file, unless that would lose edits.
    fn follow_file(&mut self) -> Result<()> {
        let Some(file) = self.document.path().map(GraphFile::open).transpose()? else { return Ok(()) };
        if !self.document.is_stored_as(&file) {
            let name = self.document.name();
            anyhow::ensure!(
                !self.document.has_edits(),
                "{name} has changed. Revert to load it, or save to replace it."
            );
            self.document.replace(file)?;
            self.recheck();
        }
        Ok(())
    }

    pub fn show(&mut self, ui: &mut Ui) -> Option<Request> {
        let request = ui.horizontal_wrapped(|ui| self.toolbar(ui)).inner;
        let json = &mut self.document.json;
        let index = self.canvases.iter().position(|canvas| canvas.body == self.shown).unwrap_or_else(|| {
            self.canvases.push(Canvas::new(json, self.shown.clone()));
            self.canvases.len() - 1
        });
        let canvas = &mut self.canvases[index];
        Panel::right("forms").exact_size(250.0).show(ui, |ui| {
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                forms::node(ui, json, canvas);
                ui.separator();
                forms::settings(ui, json);
            });
        });
        CentralPanel::no_frame().show(ui, |ui| canvas.show(ui, json));
        self.history.feed_state(ui.input(|input| input.time), json);
        if *json != self.checked {
            ui.ctx().request_repaint();
        }
        request
    }

    fn toolbar(&mut self, ui: &mut Ui) -> Option<Request> {
        let mark = if self.document.has_edits() { " (unsaved)" } else { "" };
        ui.strong(self.document.name() + mark);
        let is_typing = ui.ctx().text_edit_focused();
        let pressed = |ui: &Ui, modifiers, key| ui.input_mut(|input| input.consume_key(modifiers, key));
        let save = ui.button("Save").clicked() || pressed(ui, Modifiers::COMMAND, Key::S);
        let (revert, close) = (ui.button("Revert").clicked(), ui.button("Close").clicked());

        let json = &mut self.document.json;
        let undo = ui.add_enabled(self.history.has_undo(json), Button::new("Undo")).clicked();
        let redo = ui.add_enabled(self.history.has_redo(json), Button::new("Redo")).clicked();
        let restored = if redo || !is_typing && pressed(ui, Modifiers::COMMAND | Modifiers::SHIFT, Key::Z) {
            self.history.redo(json)
        } else if undo || !is_typing && pressed(ui, Modifiers::COMMAND, Key::Z) {
            self.history.undo(json)
        } else {
            None
        };
        if let Some(restored) = restored {
            json.clone_from(restored);
        }
        if ui.button("Arrange").clicked() {
            self.canvases.retain(|canvas| canvas.body != self.shown);
        }
        ui.separator();
        if json::at(json, &self.shown).is_null() {
            self.shown = body_keys(None);
        }
        ui.selectable_value(&mut self.shown, body_keys(None), "main");
        for name in json::keys(&json["subgraphs"]) {
            ui.selectable_value(&mut self.shown, body_keys(Some(&name)), name);
        }
        let requests = [(save, Request::Save), (revert, Request::Revert), (close, Request::Close)];
        requests.into_iter().find_map(|(is_made, request)| is_made.then_some(request))
    }
}
