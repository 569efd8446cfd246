//! The questions that the viewer asks, so that nothing is lost unasked.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use eframe::egui::{Id, Key, Modal, Modifiers, TextEdit, Ui, ViewportCommand};
use lampion::PictureOutput;

use super::Viewer;

/// What would lose the edits of a graph.
#[derive(Clone)]
pub enum Step {
    Open(PathBuf),
    CloseEditor,
    Quit,
}

#[derive(Clone)]
pub enum Question {
    UnsavedEdits(Step),
    /// Each way of saving may be followed by a step.
    TemplateFolder(Option<Step>),
    ReplaceChangedGraph(Option<Step>),
    GraphToOpen,
    CaptureFile,
    ReplaceCapture(PathBuf),
}

pub struct Dialog {
    question: Question,
    /// The path that is typed in.
    text: String,
    error: Option<String>,
    is_new: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Answer {
    Yes,
    Discard,
    Cancel,
}

impl Dialog {
    pub fn new(question: Question, text: &str) -> Self {
        Self { question, text: text.into(), error: None, is_new: true }
    }

    fn show(&mut self, ui: &mut Ui) -> Option<Answer> {
        let (prompt, yes, takes_path) = match &self.question {
            Question::UnsavedEdits(_) => ("The graph has unsaved edits.".into(), "Save them", false),
            Question::TemplateFolder(_) => ("A new folder for the graph and its shaders".into(), "Save here", true),
            Question::ReplaceChangedGraph(_) => {
                ("Another program has changed the graph's file.".into(), "Replace it", false)
            }
            Question::GraphToOpen => ("A graph's file, or its folder".into(), "Open", true),
            Question::CaptureFile => ("An .exr, .png or .luhdr file".into(), "Save here", true),
            Question::ReplaceCapture(path) => (format!("{} exists.", path.display()), "Replace it", false),
        };
        ui.set_width(380.0);
        let label = ui.label(prompt);
        let is_entered = takes_path && ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Enter));
        if takes_path {
            let field = ui.add(TextEdit::singleline(&mut self.text).desired_width(f32::INFINITY)).labelled_by(label.id);
            if std::mem::take(&mut self.is_new) {
                field.request_focus();
            }
            ui.weak(format!("Relative to {}", std::env::current_dir().unwrap_or_default().display()));
        }
        if let Some(error) = &self.error {
            ui.colored_label(ui.visuals().error_fg_color, error);
        }
        let discard = matches!(self.question, Question::UnsavedEdits(_)).then_some(("Discard them", Answer::Discard));
        let buttons = [Some((yes, Answer::Yes)), discard, Some(("Cancel", Answer::Cancel))].into_iter().flatten();
        let clicked = ui.horizontal(|ui| buttons.filter(|(text, _)| ui.button(*text).clicked()).last()).inner;
        clicked.map(|(_, answer)| answer).or(is_entered.then_some(Answer::Yes))
    }

    fn path(&self) -> Result<PathBuf> {
        ensure!(!self.text.trim().is_empty(), "Type a name.");
        let in_home = self.text.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
        Ok(in_home.unwrap_or_else(|| self.text.clone().into()))
    }
}

impl Viewer {
    pub(super) fn show_dialog(&mut self) {
        let Some(mut dialog) = self.dialog.take() else { return };
        let modal = Modal::new(Id::new("dialog")).show(&self.context, |ui| dialog.show(ui));
        match modal.inner.or(modal.should_close().then_some(Answer::Cancel)) {
            None => self.dialog = Some(dialog),
            Some(Answer::Cancel) => {}
            Some(answer) => {
                if let Err(error) = self.act(&dialog, answer) {
                    self.dialog = Some(Dialog { error: Some(error.to_string()), ..dialog });
                }
            }
        }
    }

    fn act(&mut self, dialog: &Dialog, answer: Answer) -> Result<()> {
        match dialog.question.clone() {
            Question::UnsavedEdits(step) if answer == Answer::Discard => self.take(step)?,
            Question::UnsavedEdits(step) => self.save_graph(Some(step)),
            Question::TemplateFolder(then) => self.write_graph(Some(&dialog.path()?), then)?,
            Question::ReplaceChangedGraph(then) => self.write_graph(None, then)?,
            Question::GraphToOpen if self.has_edits() => self.ask_before(Step::Open(dialog.path()?)),
            Question::GraphToOpen => self.take(Step::Open(dialog.path()?))?,
            Question::CaptureFile => {
                let path = dialog.path()?;
                PictureOutput::new(&path)?;
                match path.exists() {
                    true => self.dialog = Some(Dialog::new(Question::ReplaceCapture(path), "")),
                    false => self.worker.capture(path),
                }
            }
            Question::ReplaceCapture(path) => self.worker.capture(path),
        }
        Ok(())
    }

    fn has_edits(&self) -> bool {
        self.editor.as_ref().is_some_and(|editor| editor.document.has_edits())
    }

    /// Keeps the window open while there are unsaved edits, and brings it forward to ask.
    pub(super) fn guard_closing(&mut self) {
        if self.context.input(|input| input.viewport().close_requested()) && self.has_edits() && !self.may_close {
            for command in [ViewportCommand::CancelClose, ViewportCommand::Minimized(false), ViewportCommand::Focus] {
                self.context.send_viewport_cmd(command);
            }
            self.ask_before(Step::Quit);
        }
    }

    /// Takes `step` at once, unless it would lose edits.
    pub(super) fn ask_before(&mut self, step: Step) {
        if self.has_edits() {
            self.dialog = Some(Dialog::new(Question::UnsavedEdits(step), ""));
        } else if let Err(error) = self.take(step) {
            self.notice = Some(Err(error.to_string()));
        }
    }

    fn take(&mut self, step: Step) -> Result<()> {
        match step {
            Step::Open(graph) => self.open_graph(&graph, &[])?,
            Step::CloseEditor => self.close_editor(),
            Step::Quit => {
                self.may_close = true;
                self.context.send_viewport_cmd(ViewportCommand::Close);
            }
        }
        Ok(())
    }

    /// Saves the graph, after any questions, and only `then` goes on.
    pub(super) fn save_graph(&mut self, then: Option<Step>) {
        let Some(document) = self.editor.as_ref().map(|editor| &editor.document) else { return };
        if document.path().is_none() {
            self.dialog = Some(Dialog::new(Question::TemplateFolder(then), "my-graph"));
        } else if document.is_outdated() {
            self.dialog = Some(Dialog::new(Question::ReplaceChangedGraph(then), ""));
        } else if let Err(error) = self.write_graph(None, then) {
            self.notice = Some(Err(error.to_string()));
        }
    }

    fn write_graph(&mut self, folder: Option<&Path>, then: Option<Step>) -> Result<()> {
        let Some(editor) = &mut self.editor else { return Ok(()) };
        match folder {
            Some(folder) => editor.document.export(folder)?,
            None => editor.document.save()?,
        }
        editor.recheck();
        self.notice = Some(Ok(format!("Saved {}.", editor.document.name())));
        then.into_iter().for_each(|step| self.ask_before(step));
        Ok(())
    }
}
