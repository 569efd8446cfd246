//! The viewer's state, and the layout of its window.

mod controls;
mod dialogs;
mod pane;
mod readouts;
mod steering;
mod textures;

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use eframe::egui::{CentralPanel, Context, Key, Panel, ScrollArea, Ui};
use lampion::graph::{Graph, TEMPLATES};
use lampion::{Settings, SharedGpu};

use self::dialogs::{Dialog, Step};
use self::textures::{Painter, Textures};
use crate::Launch;
use crate::choices::{Choices, Estimator, layer_names};
use crate::command::{camera_flags, flag, render_command};
use crate::editor::{Editor, Request, template_source};
use crate::loader::{Loaded, Loader, Report};
use crate::rig::Rig;
use crate::worker::{Hardware, Job, Look, Progress, Quality, Wish, Worker};

/// The seconds after the last movement at which drafts give way to the real render.
const SETTLING_TIME: f64 = 0.15;

/// The GPU that both renders and draws the window.
pub struct WindowGpu {
    /// The device.
    pub gpu: SharedGpu,
    /// egui's renderer on it.
    pub painter: Painter,
}

/// The whole of the viewer's window. Without a [`WindowGpu`] it renders on the CPU.
pub struct Viewer {
    launch: Launch,
    context: Context,
    loader: Loader,
    is_loading: bool,
    load_error: Option<String>,
    loaded: Option<Box<Loaded>>,
    worker: Worker,
    /// The worker's last word on each side.
    progress: Vec<Progress>,
    textures: Textures,
    choices: Choices,
    /// The camera, once it has left the scene's own.
    rig: Option<Rig>,
    /// Those that may steer it.
    held_keys: HashSet<Key>,
    /// When the camera or the picture's size last changed.
    last_movement: f64,
    size: [u32; 2],
    pixel: Option<[u32; 2]>,
    /// Where a split view is cut, from 0 to 1.
    divider: f32,
    catalogue: Vec<Graph>,
    editor: Option<Editor>,
    dialog: Option<Dialog>,
    may_close: bool,
    /// How the last action went.
    notice: Option<Result<String, String>>,
}

impl Viewer {
    /// Starts to load and render, and returns at once.
    pub fn new(launch: Launch, gpu: Option<WindowGpu>, context: &Context) -> Self {
        let wake = || {
            let context = context.clone();
            move || context.request_repaint()
        };
        let (gpu, painter) = gpu.map(|WindowGpu { gpu, painter }| (gpu, painter)).unzip();
        let mut viewer = Self {
            context: context.clone(),
            loader: Loader::start(&launch, wake()),
            is_loading: true,
            load_error: None,
            loaded: None,
            textures: Textures::new(gpu.as_ref().map(|gpu| gpu.handles().2).zip(painter)),
            worker: Worker::start(Hardware { gpu, device: launch.device, traversal: launch.traversal }, wake()),
            progress: Vec::new(),
            choices: Choices::new(&launch),
            rig: None,
            held_keys: HashSet::new(),
            last_movement: f64::NEG_INFINITY,
            size: [0; 2],
            pixel: None,
            divider: 0.5,
            catalogue: TEMPLATES.iter().map(|template| template.open()).collect(),
            editor: None,
            dialog: None,
            may_close: false,
            notice: None,
            launch,
        };
        if let Some(graph) = viewer.launch.graph.clone()
            && let Err(error) = viewer.open_graph(&graph, &viewer.launch.graph_settings.clone())
        {
            viewer.notice = Some(Err(error.to_string()));
        }
        viewer
    }

    /// Draws one frame of the window. It never waits for the other threads.
    pub fn show(&mut self, ui: &mut Ui) {
        self.attend();
        self.take_news();
        if ui.input(|input| input.key_pressed(Key::F5)) {
            self.loader.reload();
        }
        Panel::bottom("status").show(ui, |ui| self.status_line(ui));
        Panel::left("controls").exact_size(260.0).resizable(false).show(ui, |ui| {
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| self.controls(ui));
        });
        if let Some(editor) = &mut self.editor {
            let height = ui.available_height();
            let panel =
                Panel::bottom("editor").resizable(true).default_size(0.45 * height).size_range(120.0..=0.85 * height);
            match panel.show(ui, |ui| editor.show(ui)).inner {
                Some(Request::Save) => self.save_graph(None),
                Some(Request::Revert) => {
                    let source = editor.document.source();
                    self.ask_before(Step::Open(source));
                }
                Some(Request::Close) => self.ask_before(Step::CloseEditor),
                None => {}
            }
        }
        CentralPanel::no_frame().show(ui, |ui| self.pane(ui));
        self.show_dialog();
        self.make_wish(ui.input(|input| input.time));
    }

    /// How often the scene has been built for a device.
    pub fn scene_builds(&self) -> u32 {
        self.worker.status().builds
    }

    /// What must go on while the window is minimised or covered, and so is not drawn.
    pub(crate) fn attend(&mut self) {
        self.guard_closing();
        for report in self.loader.reports.try_iter() {
            self.is_loading = matches!(report, Report::Started);
            match report {
                Report::Started => {}
                Report::Finished(Ok(loaded)) => (self.loaded, self.load_error) = (Some(loaded), None),
                Report::Finished(Err(error)) => self.load_error = Some(error.to_string()),
            }
        }
        self.rig = self.rig.or_else(|| self.first_rig());
    }

    fn take_news(&mut self) {
        self.editor.iter_mut().for_each(Editor::update);
        let mut status = self.worker.status();
        self.progress.clone_from(&status.sides);
        self.notice = status.capture.take().or(self.notice.take());
        let images = std::mem::take(&mut status.images);
        drop(status);
        self.textures.update(&self.context, images);
    }

    /// `render` would frame a scene without cameras anew for each shape of the picture, so that view is spelt out.
    fn first_rig(&self) -> Option<Rig> {
        self.loaded.as_deref().filter(|loaded| self.launch.frames(&loaded.scene)).map(Rig::of)
    }

    fn open_graph(&mut self, graph: &Path, settings: &[(String, String)]) -> Result<()> {
        self.editor = Some(Editor::open(graph, settings, &self.context)?);
        if !self.choices.shown_estimators().contains(&Estimator::Edited) {
            self.choices.estimators[0] = Estimator::Edited;
        }
        self.context.request_repaint();
        Ok(())
    }

    fn close_editor(&mut self) {
        self.editor = None;
        for estimator in self.choices.estimators.iter_mut().filter(|estimator| **estimator == Estimator::Edited) {
            *estimator = Estimator::Mode(self.launch.light_sampling);
        }
    }

    fn graph_of(&self, estimator: Estimator) -> Option<&Graph> {
        match estimator {
            Estimator::Mode(_) => None,
            Estimator::Template(index) => self.catalogue.get(index),
            Estimator::Edited => self.editor.as_ref()?.graph.as_ref(),
        }
    }

    fn shown_graphs(&self) -> impl Iterator<Item = Option<&Graph>> {
        self.choices.shown_estimators().iter().map(|&estimator| self.graph_of(estimator))
    }

    /// The layers that every shown estimator has.
    fn layers(&self) -> Vec<String> {
        let mut names = layer_names(self.graph_of(self.choices.estimators[0]));
        names.retain(|name| self.shown_graphs().all(|graph| layer_names(graph).contains(name)));
        names.into_iter().map(str::to_owned).collect()
    }

    /// The depth of any shown graph, which the path integrator beside it must have too.
    fn graph_depth(&self) -> Option<u32> {
        self.shown_graphs().flatten().next().map(Graph::depth)
    }

    /// The settings of one side, once its scene and any graph are there.
    fn settings(&self, estimator: Estimator) -> Option<Settings> {
        let (loaded, [width, height]) = (self.loaded.as_ref()?, self.size);
        let (light_sampling, graph) = match estimator {
            Estimator::Mode(mode) => (mode, None),
            _ => (Default::default(), Some(self.graph_of(estimator)?.clone())),
        };
        let camera = match &self.rig {
            Some(rig) => Some(rig.camera(loaded).ok()?),
            None => loaded.settings.camera.clone(),
        };
        Some(Settings {
            width,
            height,
            depth: self.graph_depth().or(self.choices.depth).unwrap_or(loaded.settings.depth),
            layers: self.choices.guides(),
            light_sampling,
            graph,
            camera,
            ..loaded.settings.clone()
        })
    }

    /// Tells the worker what to render, if that has changed.
    fn make_wish(&mut self, time: f64) {
        let sides = self.choices.shown_estimators().iter().map(|&estimator| self.settings(estimator));
        let (Some(loaded), Some(sides)) = (&self.loaded, sides.collect::<Option<Vec<_>>>()) else { return };
        if self.choices.layer.as_ref().is_some_and(|layer| !self.layers().contains(layer)) {
            self.choices.layer = None;
            return self.make_wish(time);
        }
        let unsettled = self.last_movement + SETTLING_TIME - time;
        if unsettled > 0.0 {
            self.context.request_repaint_after_secs(unsettled as f32);
        }
        let quality = if unsettled > 0.0 { Quality::ScaledDraft } else { Quality::Final };
        let look = Look { layer: self.choices.layer.clone(), tone_map: self.choices.tone_map(sides[0].graph.as_ref()) };
        let job = Job { scene: loaded.scene.clone(), sides, quality };
        self.worker.wish(Wish { job, samples: self.choices.samples, look, pixel: self.pixel });
    }

    /// The `render` command for the first estimator.
    fn command(&self) -> Result<String> {
        let estimator = self.choices.estimators[0];
        let (loaded, settings) = self.loaded.as_ref().zip(self.settings(estimator)).context("There is no view yet.")?;
        let mut flags = self.rig.map_or_else(|| self.launch.camera_flags.clone(), |rig| camera_flags(&rig, loaded));
        // An eye of one's own would take the added daylight from a scene that only glows.
        let daylight = "--daylight".into();
        if self.launch.frames(&loaded.scene) && !self.launch.flags.contains(&daylight) {
            flags.push(daylight);
        }
        match (estimator, &self.editor) {
            (Estimator::Template(index), _) => flags.push(flag("graph", template_source(&TEMPLATES[index]))),
            (Estimator::Edited, Some(editor)) => {
                ensure!(editor.is_current(), "The graph must be valid first.");
                flags.extend(editor.document.flags()?);
            }
            _ => {}
        }
        render_command(&self.launch, &self.choices, &settings, flags)
    }
}
