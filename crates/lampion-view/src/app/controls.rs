//! The panel of choices beside the picture.

use eframe::egui::{ComboBox, DragValue, Grid, Slider, SliderClamping, Ui};
use lampion::graph::TEMPLATES;
use lampion::{LightSampling, Settings, View};

use super::dialogs::{Dialog, Question, Step};
use super::{Viewer, readouts};
use crate::choices::Estimator;
use crate::editor::template_source;
use crate::rig::Rig;

const LIST_WIDTH: f32 = 165.0;

impl Viewer {
    pub(super) fn controls(&mut self, ui: &mut Ui) {
        ui.add_space(6.0);
        ui.horizontal_wrapped(|ui| self.actions(ui));
        ui.separator();
        Grid::new("choices").num_columns(2).show(ui, |ui| {
            self.estimator_rows(ui);
            self.picture_rows(ui);
            self.camera_rows(ui);
        });
        ui.weak(match self.choices.is_flying {
            true => "Drag to look. W, A, S, D, Q and E fly, and Shift hurries.",
            false => "Drag to orbit, right-drag to pan, and scroll to come nearer.",
        });
        if self.choices.is_split {
            ui.separator();
            readouts::error_curves(ui, &self.progress);
        }
        ui.separator();
        readouts::inspector(ui, self.pixel, &self.progress);
        if let Some(loaded) = self.loaded.as_ref().filter(|loaded| !loaded.scene.notes.is_empty()) {
            ui.collapsing("Notes on the scene", |ui| ui.label(loaded.scene.notes.join("\n")));
        }
    }

    fn actions(&mut self, ui: &mut Ui) {
        ui.menu_button("Edit a graph", |ui| {
            for (index, template) in TEMPLATES.iter().enumerate() {
                if ui.button(template.name).clicked() {
                    self.ask_before(Step::Open(template_source(template)));
                }
                ui.weak(self.catalogue[index].description());
            }
            ui.separator();
            if ui.button("Open a file…").clicked() {
                self.dialog = Some(Dialog::new(Question::GraphToOpen, ""));
            }
        });
        if ui.button("Save capture…").clicked() {
            self.dialog = Some(Dialog::new(Question::CaptureFile, "capture.exr"));
        }
        if ui.button("Copy render command").clicked() {
            let copied = self.command().inspect(|command| ui.ctx().copy_text(command.clone()));
            self.notice = Some(copied.map(|command| format!("Copied: {command}")).map_err(|error| error.to_string()));
        }
        if ui.button("Reload").on_hover_text("Read the scene again (F5)").clicked() {
            self.loader.reload();
        }
    }

    fn estimator_rows(&mut self, ui: &mut Ui) {
        let modes = LightSampling::ALL.into_iter().rev().map(|mode| (Estimator::Mode(mode), mode.name()));
        let templates = TEMPLATES.iter().enumerate().map(|(index, it)| (Estimator::Template(index), it.name));
        let edited = self.editor.as_ref().map(|_| (Estimator::Edited, "the edited graph"));
        let all: Vec<_> = modes.chain(templates).chain(edited).collect();
        list(ui, "Estimator", &mut self.choices.estimators[0], &all);
        ui.label("");
        ui.checkbox(&mut self.choices.is_split, "Split at equal time");
        ui.end_row();
        if self.choices.is_split {
            list(ui, "Against", &mut self.choices.estimators[1], &all);
        }

        let (own, fixed) = (self.loaded.as_ref().map_or(0, |loaded| loaded.settings.depth), self.graph_depth());
        let mut depth = fixed.or(self.choices.depth).unwrap_or(own);
        let label = ui.label("Depth");
        let field =
            ui.add_enabled(fixed.is_none(), DragValue::new(&mut depth).range(0..=Settings::MAX_DEPTH).speed(0.05));
        if field.labelled_by(label.id).on_disabled_hover_text("A graph has a depth of its own").changed() {
            self.choices.depth = Some(depth);
        }
        ui.end_row();
        let label = ui.label("Stop at");
        let samples = DragValue::new(&mut self.choices.samples).range(1..=Settings::MAX_SAMPLES).suffix(" spp");
        ui.add(samples.update_while_editing(false)).labelled_by(label.id);
        ui.end_row();
    }

    fn picture_rows(&mut self, ui: &mut Ui) {
        let names = self.layers();
        let layers = names.iter().map(|name| (Some(name.clone()), name.as_str()));
        list(ui, "Layer", &mut self.choices.layer, &Vec::from_iter([(None, "picture")].into_iter().chain(layers)));
        let label = ui.label("Exposure");
        let stops = Slider::new(&mut self.choices.exposure, -12.0..=12.0).clamping(SliderClamping::Edits);
        ui.add(stops.max_decimals(2)).labelled_by(label.id);
        ui.end_row();
        let mut view = self.choices.tone_map(self.graph_of(self.choices.estimators[0])).view;
        if list(ui, "View", &mut view, &View::ALL.map(|view| (view, view.name()))) {
            self.choices.view = Some(view);
        }
        list(ui, "Resolution", &mut self.choices.resolution, &[(100, "full"), (50, "half"), (25, "quarter")]);
    }

    fn camera_rows(&mut self, ui: &mut Ui) {
        ui.label("Camera");
        ui.horizontal(|ui| {
            ui.selectable_value(&mut self.choices.is_flying, false, "Orbit");
            ui.selectable_value(&mut self.choices.is_flying, true, "Fly");
            if ui.button("Reset").clicked() {
                self.rig = self.first_rig();
            }
        });
        ui.end_row();
        let Some(loaded) = &self.loaded else { return };
        let mut rig = self.rig.unwrap_or_else(|| Rig::of(loaded));
        let mut has_changed = false;
        if let Some(fov) = &mut rig.fov {
            let label = ui.label("Field of view");
            let field = DragValue::new(fov)
                .range(1.0..=170.0)
                .clamp_existing_to_range(false)
                .max_decimals(1)
                .speed(0.2)
                .suffix("°");
            has_changed = ui.add(field).labelled_by(label.id).changed();
            ui.end_row();
        }
        if self.choices.is_flying {
            let mut speed = self.choices.speed.unwrap_or_else(|| Rig::usual_speed(loaded));
            let (label, step) = (ui.label("Speed"), 0.01 * speed);
            let field = DragValue::new(&mut speed).range(1e-6..=1e6).clamp_existing_to_range(false).speed(step);
            if ui.add(field).labelled_by(label.id).changed() {
                self.choices.speed = Some(speed);
            }
            ui.end_row();
        }
        if has_changed {
            self.move_camera(rig);
        }
    }
}

/// A row with a drop-down list. It tells whether an entry was picked.
fn list<T: PartialEq + Clone>(ui: &mut Ui, name: &str, value: &mut T, entries: &[(T, &str)]) -> bool {
    let label = ui.label(name);
    let current = entries.iter().find(|(entry, _)| entry == value).map_or("", |(_, text)| text);
    let list = ComboBox::from_id_salt(name).selected_text(current).width(LIST_WIDTH).height(400.0).truncate();
    let shown = list.show_ui(ui, |ui| {
        entries.iter().filter(|(entry, text)| ui.selectable_value(value, entry.clone(), *text).clicked()).count() > 0
    });
    shown.response.labelled_by(label.id);
    ui.end_row();
    shown.inner == Some(true)
}
