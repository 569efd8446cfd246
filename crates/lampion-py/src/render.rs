//! Renders a scene with settings from keywords.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use lampion::graph::Graph;
use lampion::scene::{self as model, Filter};
use lampion::{
    Composition, Control, Crop, Device, Existing, Extra, Film, Identity, LightGroup, LightSampling, Progress, Recorder,
    SaveOptions, Settings, Shard, Traversal,
};
use pyo3::prelude::*;

use crate::arguments::{Keywords, choose};
use crate::capture::Capture;
use crate::errors::{SettingError, exception};
use crate::scene::Scene;
use crate::worker::{self, Supervision};

fn composition(keywords: &Keywords) -> PyResult<Composition> {
    Ok(Composition {
        size: keywords.get("size")?,
        camera: keywords.get("camera")?,
        eye: keywords.vector("eye")?,
        target: keywords.vector("target")?,
        fov: keywords.number("fov", "between 0 and 180", |fov| fov > 0.0 && fov < 180.0)?.map(f32::to_radians),
        aperture: keywords.number("aperture", "from zero up", |radius| radius >= 0.0)?,
        focus: keywords.number("focus", "above zero", |distance| distance > 0.0)?,
    })
}

/// The graph with its settings. It has its own depth and estimator.
fn graph(keywords: &Keywords) -> PyResult<Option<Graph>> {
    let definitions = keywords.get::<Vec<(String, String)>>("graph_settings")?.unwrap_or_default();
    let Some(source) = keywords.get::<PathBuf>("graph")? else {
        return if definitions.is_empty() {
            Ok(None)
        } else {
            Err(SettingError::new_err("graph_settings need a graph"))
        };
    };
    let set = |graph: Graph, (name, value): &(String, String)| graph.with_setting(name, value);
    let graph = Graph::open(source).and_then(|graph| definitions.iter().try_fold(graph, set)).map_err(exception)?;
    let (name, depth) = (graph.name(), graph.depth());
    if keywords.get::<String>("light_sampling")?.is_some()
        || keywords.get("depth")?.is_some_and(|own: u32| own != depth)
    {
        return Err(SettingError::new_err(format!(
            "the graph {name:?} has its own light_sampling, and the depth {depth}"
        )));
    }
    Ok(Some(graph))
}

/// `usual`, with the keywords that pictures and bakes share.
pub fn transport(keywords: &Keywords, usual: Settings) -> PyResult<Settings> {
    Ok(Settings {
        samples: keywords.get("spp")?.unwrap_or(usual.samples),
        depth: keywords.get("depth")?.unwrap_or(usual.depth),
        seed: keywords.get("seed")?.unwrap_or(usual.seed),
        light_sampling: keywords
            .choice("light_sampling", &LightSampling::ALL, LightSampling::name)?
            .unwrap_or_default(),
        learning: keywords.get("learning")?.unwrap_or(usual.learning),
        roulette_start: keywords.get("roulette_start")?.unwrap_or(usual.roulette_start),
        secondary_range: keywords.get("secondary_range")?.unwrap_or(usual.secondary_range),
        environment: keywords.vector("env")?,
        environment_strength: keywords.get("env_strength")?.unwrap_or(usual.environment_strength),
        environment_rotation: keywords.get("env_rotation")?.map_or(0.0, f32::to_radians),
        ..usual
    })
}

fn settings(keywords: &Keywords, scene: &model::Scene) -> PyResult<Settings> {
    let view = composition(keywords)?.settings(scene, None).map_err(exception)?;
    let layers = keywords.get::<Vec<String>>("layers")?.unwrap_or_default();
    let groups = keywords.get::<Vec<(String, Vec<String>)>>("light_groups")?.unwrap_or_default();
    let graph = graph(keywords)?;
    let samples = graph.as_ref().map_or(view.samples, Graph::sample_limit);
    Ok(Settings {
        graph,
        filter: keywords.choice("filter", &Filter::ALL, Filter::name)?.unwrap_or(view.filter),
        crop: keywords.get("crop")?.map(|[x, y, width, height]: [u32; 4]| Crop { x, y, width, height }),
        shard: keywords.get("shard")?.map(|[index, count]: [u32; 2]| Shard { index, count }),
        layers: layers.iter().map(|name| choose("layers", name, &Extra::ALL, Extra::name)).collect::<PyResult<_>>()?,
        light_groups: groups.into_iter().map(|(name, patterns)| LightGroup { name, patterns }).collect(),
        ..transport(keywords, Settings { samples, ..view })?
    })
}

/// Checks the settings without rendering, and returns their number of samples.
#[pyfunction]
pub fn planned_samples(scene: &Scene, keywords: Keywords) -> PyResult<u32> {
    let settings = settings(&keywords, &scene.content)?;
    settings.validate().map(|()| settings.samples).map_err(exception)
}

/// Everything that a render needs, free of Python objects.
struct Order {
    scene: Scene,
    has_daylight: bool,
    device: Device,
    traversal: Traversal,
    settings: Settings,
    samples: Option<u32>,
    time_limit: Option<Duration>,
    noise_target: Option<f32>,
    checkpoint_interval: Option<Duration>,
    output: Option<(PathBuf, Existing)>,
    earlier: Option<Arc<lampion::Capture>>,
}

#[pyfunction]
pub fn render_scene<'py>(scene: &Bound<'py, Scene>, keywords: Keywords<'py>) -> PyResult<Capture> {
    let existing = match (keywords.flag("resume")?, keywords.flag("force")?) {
        (true, true) => return Err(SettingError::new_err("resume and force exclude each other")),
        (true, false) => Existing::Resume,
        (false, true) => Existing::Replace,
        (false, false) => Existing::Protect,
    };
    // The borrow must end here, so that callbacks and other threads may change the scene.
    let own = scene.try_borrow()?.clone();
    let settings = settings(&keywords, &own.content)?;
    let order = Order {
        has_daylight: settings.environment.is_none() && composition(&keywords)?.needs_daylight(&own.content),
        scene: own,
        device: keywords.choice("device", &Device::ALL, Device::name)?.unwrap_or_default(),
        traversal: keywords.choice("traversal", &Traversal::ALL, Traversal::name)?.unwrap_or_default(),
        settings,
        samples: keywords.get("spp")?,
        time_limit: keywords.seconds("time")?,
        noise_target: keywords.get("noise")?,
        checkpoint_interval: keywords.seconds("checkpoint")?,
        output: keywords.get("output")?.map(|path| (path, existing)),
        earlier: keywords.get::<Bound<Capture>>("earlier")?.map(|capture| capture.get().0.clone()),
    };
    let supervision = Supervision {
        threads: keywords.get::<u16>("threads")?.map_or(0, usize::from),
        progress: keywords.get("progress")?,
        saves: order.output.is_some(),
    };
    worker::supervise(scene.py(), &supervision, |report| order.fulfil(report)).map(Capture::from)
}

impl Order {
    fn fulfil(self, mut report: &dyn Fn(Progress) -> ControlFlow<()>) -> lampion::Result<lampion::Capture> {
        let Self { time_limit, noise_target, checkpoint_interval, .. } = self;
        let control = Control { time_limit, noise_target, checkpoint_interval, ..Control::default() };
        let mut recorder =
            self.output.as_ref().map(|(path, existing)| Recorder::new(&[path], *existing)).transpose()?;
        let recorded: Option<Identity> = recorder.as_ref().map_or(Ok(None), Recorder::earlier)?;
        let earlier = recorded.as_ref().or(self.earlier.as_ref().and_then(|capture| capture.identity()));
        let mut settings = self.settings.clone();
        control.complete(&mut settings, self.samples, earlier);
        settings.validate()?;

        self.scene.with_renderer(self.device, self.traversal, self.has_daylight, |renderer| {
            let mut film = renderer.blank_film(&settings)?;
            recorder.as_mut().map(|recorder| recorder.begin(&mut film)).transpose()?;
            self.earlier.as_ref().map(|capture| film.resume(capture)).transpose()?;
            let mut save = recorder.as_mut().map(|to| |film: &Film| to.write_film(film, &SaveOptions::default()));
            let checkpoint = save.as_mut().map(|save| save as _);
            let control =
                Control { time_limit, noise_target, checkpoint_interval, progress: Some(&mut report), checkpoint };
            renderer.expose(&mut film, control)?;
            save.map(|mut save| save(&film)).transpose()?;
            Ok(film.capture())
        })
    }
}
