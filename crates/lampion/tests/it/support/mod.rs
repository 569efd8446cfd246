//! What the tests share: devices, statistics, and exact answers.

pub mod convergence;
pub mod exact;
pub mod floor;
pub mod statistics;

use std::io::Write;
use std::sync::LazyLock;

use lampion::scene::{LoadOptions, Scene};
use lampion::{Device, Film, Layer, LightSampling, Renderer, Settings};

/// One way to estimate a picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimator {
    pub mode: LightSampling,
    pub learning: bool,
}

impl Estimator {
    /// Every mode, and `adaptive` also without learning.
    pub const ALL: [Self; 5] = [
        Self::UNIFORM_AREA,
        Self { mode: LightSampling::ProjectedSolidAngle, learning: true },
        Self { mode: LightSampling::FormFactor, learning: true },
        Self::ADAPTIVE[0],
        Self::ADAPTIVE[1],
    ];
    pub const UNIFORM_AREA: Self = Self { mode: LightSampling::UniformArea, learning: true };
    pub const ADAPTIVE: [Self; 2] = [
        Self { mode: LightSampling::Adaptive, learning: true },
        Self { mode: LightSampling::Adaptive, learning: false },
    ];

    pub fn apply(self, settings: &Settings) -> Settings {
        Settings { light_sampling: self.mode, learning: self.learning, ..settings.clone() }
    }
}

/// One scene, ready on every device.
pub struct Studio {
    pub oracle: Renderer,
    pub cpu: Renderer,
    pub gpu: Option<Renderer>,
}

impl Studio {
    pub fn new(scene: &Scene) -> Self {
        let on = |device| Renderer::new(scene, device).unwrap();
        Self { oracle: on(Device::Oracle), cpu: on(Device::Cpu), gpu: has_gpu().then(|| on(Device::Gpu)) }
    }

    /// Visits every device with every estimator, giving a label for messages and `settings` for that estimator.
    pub fn for_each(&mut self, settings: &Settings, mut visit: impl FnMut(&str, &mut Renderer, &Settings)) {
        for renderer in [&mut self.oracle, &mut self.cpu].into_iter().chain(&mut self.gpu) {
            for estimator in Estimator::ALL {
                let settings = estimator.apply(settings);
                visit(&label(renderer, &settings), renderer, &settings);
            }
        }
    }
}

pub fn has_gpu() -> bool {
    static FOUND: LazyLock<bool> = LazyLock::new(|| {
        let found = lampion::devices().iter().any(|info| info.device == Device::Gpu && info.refusal.is_none());
        if !found {
            // Written directly, because the test harness would hide `eprintln!`.
            let _ = std::io::stderr().write_all(b"\nno usable GPU adapter: skipping the GPU in every test\n");
        }
        found
    });
    assert!(*FOUND || std::env::var_os("CI").is_none(), "CI is set, but there is no usable GPU adapter");
    *FOUND
}

/// Names a render in a failure's message.
pub fn label(renderer: &Renderer, settings: &Settings) -> String {
    let learning = if settings.learning { "" } else { " without learning" };
    format!("{}{learning} on {} at depth {}", settings.light_sampling.name(), renderer.device().name(), settings.depth)
}

pub fn builtin(name: &str) -> Scene {
    lampion::scene::load(format!("builtin:{name}"), &LoadOptions::default()).unwrap()
}

/// A square picture.
pub fn small(side: u32, samples: u32, depth: u32) -> Settings {
    Settings { width: side, height: side, samples, depth, ..Settings::default() }
}

/// Whether two films have the same bits in every layer and in the variance.
pub fn identical(a: &Film, b: &Film) -> bool {
    let bits = |film: &Film| -> Vec<u32> {
        let pictures = Layer::ALL.map(|layer| film.layer(layer)).into_iter().chain([film.variance()]);
        pictures.flat_map(|picture| picture.pixels).flat_map(|pixel| pixel.to_array().map(f32::to_bits)).collect()
    };
    bits(a) == bits(b)
}
