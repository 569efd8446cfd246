//! What the user has chosen to see.

use lampion::graph::Graph;
use lampion::{Extra, Layer, LightSampling, Settings, ToneMap, View};

use crate::Launch;

/// The layers that cost extra, and are only made while they are shown.
const GUIDES: [Extra; 2] = [Extra::Albedo, Extra::Normal];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Estimator {
    Mode(LightSampling),
    /// An index into the catalogue.
    Template(usize),
    /// The graph in the editor.
    Edited,
}

pub struct Choices {
    /// The left one, and the right one of a split view.
    pub estimators: [Estimator; 2],
    pub is_split: bool,
    pub layer: Option<String>,
    pub exposure: f32,
    pub view: Option<View>,
    /// Replaces the scene's.
    pub depth: Option<u32>,
    pub samples: u32,
    /// The picture's side, in hundredths of that of its place in the window.
    pub resolution: u32,
    pub is_flying: bool,
    /// The distance that a second of flight covers.
    pub speed: Option<f32>,
}

impl Choices {
    pub fn new(launch: &Launch) -> Self {
        let first = if launch.graph.is_some() { Estimator::Edited } else { Estimator::Mode(launch.light_sampling) };
        Self {
            estimators: [first, Estimator::Mode(LightSampling::UniformArea)],
            is_split: false,
            layer: None,
            exposure: launch.exposure,
            view: launch.view,
            depth: None,
            samples: launch.samples,
            resolution: 100,
            is_flying: false,
            speed: None,
        }
    }

    pub fn shown_estimators(&self) -> &[Estimator] {
        &self.estimators[..1 + usize::from(self.is_split)]
    }

    /// The extra layers that the shown one needs.
    pub fn guides(&self) -> Vec<Extra> {
        GUIDES.into_iter().filter(|guide| self.layer.as_deref() == Some(guide.name())).collect()
    }

    /// As `render` combines its flags with a graph's own tone map.
    pub fn tone_map(&self, graph: Option<&Graph>) -> ToneMap {
        let own = graph.map(Graph::tone_map).unwrap_or_default();
        ToneMap { exposure: own.exposure + self.exposure, view: self.view.unwrap_or(own.view) }
    }
}

/// The layers that can be shown of a graph, or of the path integrator.
pub fn layer_names(graph: Option<&Graph>) -> Vec<&str> {
    match graph {
        Some(graph) => graph.outputs().skip(1).collect(),
        None => Layer::ALL.map(Layer::name).into_iter().chain(GUIDES.map(Extra::name)).collect(),
    }
}

pub fn estimator_name(settings: &Settings) -> &str {
    settings.graph.as_ref().map_or(settings.light_sampling.name(), Graph::name)
}
