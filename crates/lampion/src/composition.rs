//! From what a user asks of the view, and what the scene prefers, to settings.

use glam::Vec3;
use lampion_scene::{Bounds, Camera, Lens, Projection, Scene};

use crate::settings::require;
use crate::{Error, Result, Settings};

/// Changes to the scene's own view. Whatever is absent stays as the scene has it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Composition {
    /// The picture's width, and its height unless that is to follow from the camera's shape.
    pub size: Option<(u32, Option<u32>)>,
    /// The name or index of one of the scene's cameras.
    pub camera: Option<String>,
    /// Moves the camera. It looks at `target`, or at the middle of the scene.
    pub eye: Option<Vec3>,
    /// Turns the camera to this point, with +y up.
    pub target: Option<Vec3>,
    /// The vertical field of view, in radians.
    pub fov: Option<f32>,
    /// The lens's radius; 0 is a pinhole.
    pub aperture: Option<f32>,
    /// The distance to the plane of focus.
    pub focus: Option<f32>,
}

impl Composition {
    /// The default settings, with this view and with what the scene prefers. Without a size, the picture has
    /// `default_side` as its longer side, or else the scene's size.
    pub fn settings(&self, scene: &Scene, default_side: Option<u32>) -> Result<Settings> {
        let (defaults, preferred) = (Settings::default(), scene.preferred);
        let chosen = self.chosen(scene)?;
        let [width, height] = preferred.size.unwrap_or([defaults.width, defaults.height]);
        let aspect = chosen.and_then(|camera| camera.aspect).unwrap_or(width as f32 / height as f32);
        let (width, height) = self.picture_size(aspect, default_side.unwrap_or(width.max(height)));
        let camera = chosen.cloned().unwrap_or_else(|| scene.framing_camera(width as f32 / height as f32));
        Ok(Settings {
            width,
            height,
            samples: preferred.samples.unwrap_or(defaults.samples),
            depth: preferred.depth.unwrap_or(defaults.depth),
            filter: preferred.filter.unwrap_or_default(),
            camera: Some(self.adjust(camera, scene)?),
            ..defaults
        })
    }

    /// Whether the view is the framing camera's, since neither the scene nor `eye` gives one.
    pub fn is_automatic(&self, scene: &Scene) -> bool {
        scene.cameras.is_empty() && self.eye.is_none()
    }

    /// Whether the picture would be black, or nearly so, without [`Scene::add_daylight`].
    pub fn needs_daylight(&self, scene: &Scene) -> bool {
        // Whoever placed a camera may mean the glow to be the only light.
        if self.is_automatic(scene) { scene.at_most_glows() } else { scene.lacks_light() }
    }

    /// A camera's index, and its name if it has one.
    pub fn camera_label((index, camera): (usize, &Camera)) -> String {
        if camera.name.is_empty() { index.to_string() } else { format!("{index} \"{}\"", camera.name) }
    }

    fn picture_size(&self, aspect: f32, default_side: u32) -> (u32, u32) {
        let scaled = |side: u32, factor: f32| ((side as f32 * factor).round() as u32).max(1);
        match self.size {
            Some((width, height)) => (width, height.unwrap_or(scaled(width, aspect.recip()))),
            None if aspect < 1.0 => (scaled(default_side, aspect), default_side),
            None => (default_side, scaled(default_side, aspect.recip())),
        }
    }

    /// The scene's camera that is asked for, if it has any.
    fn chosen<'a>(&self, scene: &'a Scene) -> Result<Option<&'a Camera>> {
        let Some(wanted) = &self.camera else { return Ok(scene.cameras.first()) };
        let by_name = scene.cameras.iter().find(|camera| camera.name == *wanted);
        let found = by_name.or_else(|| scene.cameras.get(wanted.parse::<usize>().ok()?));
        found.map(Some).ok_or_else(|| {
            let known: Vec<_> = scene.cameras.iter().enumerate().map(Self::camera_label).collect();
            let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
            Error::Setting(format!("there is no camera \"{wanted}\"; the scene has {known}"))
        })
    }

    /// `camera`, with the changes.
    pub fn adjust(&self, mut camera: Camera, scene: &Scene) -> Result<Camera> {
        if let Some(vertical_fov) = self.fov {
            camera.projection = Projection::Perspective { vertical_fov };
        }
        let target = || self.target.unwrap_or_else(|| scene.bounds().map_or(Vec3::ZERO, Bounds::centre));
        if self.eye.is_some() || self.target.is_some() {
            let eye = self.eye.unwrap_or(camera.transform.translation.into());
            let target = target();
            require(
                (eye - target).try_normalize().is_some(),
                format!("no direction leads from the eye {eye} to the target {target}"),
            )?;
            // A pbrt scene's camera mirrors, and must go on doing so.
            let handedness = camera.transform.matrix3.determinant().signum();
            camera.transform = Camera::looking_at(eye, target, 1.0).transform;
            camera.transform.matrix3.x_axis *= handedness;
        }
        camera.lens = self.lens(&camera, target)?;
        Ok(camera)
    }

    fn lens(&self, camera: &Camera, target: impl Fn() -> Vec3) -> Result<Option<Lens>> {
        let Some(radius) = self.aperture.or(camera.lens.map(|lens| lens.radius)).filter(|&radius| radius > 0.0) else {
            require(
                self.focus.is_none() || self.aperture.is_some(),
                "--focus needs --aperture, as the camera has no lens".into(),
            )?;
            return Ok(None);
        };
        let known = self.focus.or(camera.lens.map(|lens| lens.focus_distance).filter(|_| self.target.is_none()));
        let focus_distance = known.unwrap_or_else(|| -camera.transform.inverse().transform_point3(target()).z);
        require(focus_distance > 0.0, "the middle of the scene is behind the camera; give --focus".into())?;
        Ok(Some(Lens { radius, focus_distance }))
    }
}
