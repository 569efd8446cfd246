//! A viewer without a window, and a folder for its files.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use eframe::egui::accesskit::Role;
use eframe::egui::{Event, Key, Modifiers, OutputCommand, PointerButton, Pos2, Vec2};
use egui_kittest::kittest::{NodeT, Queryable};
use egui_kittest::{Harness, Node};
use lampion::scene::Scene;
use lampion::{Composition, Device, Picture, Renderer, Settings};
use lampion_view::{Launch, Viewer};
use tempfile::TempDir;

pub const SAMPLES: u32 = 8;

pub struct Desk {
    pub harness: Harness<'static, Option<Viewer>>,
    pub folder: TempDir,
}

pub fn load(source: &Path) -> anyhow::Result<(Scene, Settings)> {
    let scene = lampion::scene::load(source, &Default::default())?;
    let settings = Composition { size: Some((24, Some(16))), ..Composition::default() }.settings(&scene, None)?;
    Ok((scene, Settings { depth: 2, samples: SAMPLES, ..settings }))
}

pub fn launch(source: impl Into<PathBuf>) -> Launch {
    let source = source.into();
    let launch = Launch::new(source.clone(), Arc::new(move || load(&source)));
    Launch { device: Device::Cpu, keeps_size: true, samples: SAMPLES, ..launch }
}

/// Replaces a file in one step, so that the viewer cannot catch it half written.
pub fn rewrite(path: impl AsRef<Path>, text: impl AsRef<[u8]>) {
    lampion::OutputFile::new(path).unwrap().write(text.as_ref()).unwrap();
}

/// Fails unless `picture` is, up to rounding, what the library renders of `source` with changed settings.
#[track_caller]
pub fn assert_renders(picture: &Picture, source: impl AsRef<Path>, change: impl FnOnce(&Scene, Settings) -> Settings) {
    let (scene, settings) = load(source.as_ref()).unwrap();
    let expected = Renderer::new(&scene, Device::Cpu).unwrap().render(&change(&scene, settings)).unwrap().picture();
    assert!(expected.mean().max_element() > 0.0);
    let difference = picture.compare(&expected).unwrap().mape;
    assert!(difference < 1e-5, "the pictures differ by {difference}");
}

impl Desk {
    pub fn open(launch: impl FnOnce(&Path) -> Launch) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let launch = launch(folder.path());
        let harness = Harness::builder().with_size([1500.0, 1200.0]).with_step_dt(0.05).build_ui_state(
            move |ui, viewer: &mut Option<Viewer>| {
                viewer.get_or_insert_with(|| Viewer::new(launch.clone(), None, ui.ctx())).show(ui);
            },
            None,
        );
        Self { harness, folder }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn shows(&self, text: &str) -> bool {
        self.harness.query_all_by_label_contains(text).next().is_some()
    }

    /// Draws frames until `condition` holds. The limit only keeps a failure from hanging.
    #[track_caller]
    pub fn until(&mut self, what: &str, condition: impl Fn(&Self) -> bool) {
        for _ in 0..20_000 {
            self.harness.step();
            if condition(self) {
                return;
            }
            std::thread::sleep(Duration::from_millis(3));
        }
        panic!("never {what}:\n{}", self.labels().join("\n"));
    }

    #[track_caller]
    pub fn await_text(&mut self, text: &str) {
        self.until(&format!("shown {text:?}"), |desk| desk.shows(text));
    }

    pub fn labels(&self) -> Vec<String> {
        self.harness.query_all_by_role(Role::Label).filter_map(|node| node.value()).collect()
    }

    /// Does something to a widget, and lets the window settle.
    pub fn with(&mut self, act: impl FnOnce(&Harness<Option<Viewer>>)) {
        act(&self.harness);
        self.harness.run_steps(4);
    }

    #[track_caller]
    pub fn click(&mut self, label: &str) {
        self.harness.get_by_label(label).click_accesskit();
        self.harness.run_steps(4);
    }

    #[track_caller]
    pub fn choose(&mut self, list: &str, entry: &str) {
        self.with(|harness| harness.get_by_role_and_label(Role::ComboBox, list).click());
        self.with(|harness| harness.get_by_role_and_label(Role::Button, entry).click());
    }

    /// Replaces the text of the field that has the focus, and presses Enter.
    pub fn enter(&mut self, text: impl AsRef<Path>) {
        self.with(|harness| {
            harness.key_press_modifiers(Modifiers::COMMAND, Key::A);
            harness.event(Event::Text(text.as_ref().to_str().unwrap().into()));
            harness.key_press(Key::Enter);
        });
    }

    pub fn set_number(&mut self, label: &str, value: &str) {
        self.with(|harness| harness.get_by_role_and_label(Role::SpinButton, label).focus());
        self.enter(value);
    }

    pub fn right_click(&mut self, pos: Pos2) {
        self.with(|harness| {
            harness.hover_at(pos);
            for pressed in [true, false] {
                let (button, modifiers) = (PointerButton::Secondary, Modifiers::NONE);
                harness.event(Event::PointerButton { pos, button, pressed, modifiers });
            }
        });
    }

    pub fn drag(&mut self, from: Pos2, to: Pos2) {
        self.with(|harness| {
            harness.hover_at(from);
            harness.hover_at(from);
            harness.drag_at(from);
            [0.5, 1.0, 1.0].into_iter().for_each(|share| harness.hover_at(from.lerp(to, share)));
            harness.drop_at(to);
        });
    }

    pub fn drag_picture(&mut self, by: Vec2) {
        let middle = self.harness.get_by_label("Picture").rect().center();
        self.drag(middle, middle + by);
    }

    /// The text that the button puts on the clipboard.
    pub fn copy_command(&mut self) -> Option<String> {
        self.harness.get_by_label("Copy render command").click_accesskit();
        self.harness.step();
        let copied = self.harness.output().platform_output.commands.iter().find_map(|command| match command {
            OutputCommand::CopyText(text) => Some(text.clone()),
            _ => None,
        });
        self.harness.step();
        copied
    }

    /// Saves a capture of the newest view, as far as that has come, and gives its samples per pixel.
    pub fn capture(&mut self) -> (Picture, u32) {
        let path = self.path("capture.exr");
        let _ = std::fs::remove_file(&path);
        self.click("Save capture…");
        self.enter(&path);
        self.until("saved", |desk| path.exists() && !desk.shows("Saving"));
        (Picture::read(&path, None).unwrap(), lampion::Identity::read(&path).unwrap().unwrap().sample_ranges.count())
    }

    /// Saves captures until one has all its samples, since the status line may still be that of an earlier view.
    pub fn finished_capture(&mut self) -> Picture {
        loop {
            self.await_text(&format!(": {SAMPLES} spp, 24x16"));
            if let (picture, SAMPLES) = self.capture() {
                return picture;
            }
        }
    }

    /// Shows a subgraph or the main graph, and has egui forget the zoom of the others.
    pub fn show_tab(&mut self, name: &str) {
        self.click(name);
        self.harness.ctx.memory_mut(|memory| memory.to_global.clear());
        self.harness.run_steps(2);
    }

    /// Where a widget of the node editor lies in the window, allowing for the editor's zoom.
    pub fn on_canvas(&self, point: Pos2) -> Pos2 {
        let zoom = self.harness.ctx.memory(|memory| memory.to_global.values().next().copied());
        zoom.unwrap() * point
    }

    /// The pin with this label that lies nearest below the node's title.
    pub fn pin(&self, title: &str, label: &str, is_output: bool) -> Pos2 {
        let corner = self.harness.get_by_label(title).rect().left_bottom();
        let is_label = |node: &Node| node.accesskit_node().role() == Role::Label;
        let labels = self.harness.get_all_by_label(label).filter(is_label).map(|node| node.rect());
        let below = labels.filter(|rect| rect.top() > corner.y);
        let rect = below.min_by(|a, b| a.center().distance(corner).total_cmp(&b.center().distance(corner))).unwrap();
        const PIN_OFFSET: Vec2 = Vec2::new(14.0, 0.0);
        self.on_canvas(if is_output { rect.right_center() + PIN_OFFSET } else { rect.left_center() - PIN_OFFSET })
    }
}
