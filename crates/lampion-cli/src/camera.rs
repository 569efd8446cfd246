//! Choosing and moving the camera.

use anyhow::{Context, Result, ensure};
use lampion::scene::glam::Vec3;
use lampion::scene::{Bounds, Camera, Lens, Projection, Scene};

use crate::values;

#[derive(clap::Args)]
#[command(next_help_heading = "Camera")]
pub struct CameraOptions {
    /// One of the scene's cameras, counted from 0 [default: the first, or a view of the whole scene]
    #[arg(long, value_name = "NAME|INDEX")]
    camera: Option<String>,
    /// Move the camera here; it looks at --target, or at the middle of the scene
    #[arg(long, value_name = "X,Y,Z", value_parser = values::vector, allow_hyphen_values = true)]
    eye: Option<Vec3>,
    /// Turn the camera to this point, with +y up
    #[arg(long, value_name = "X,Y,Z", value_parser = values::vector, allow_hyphen_values = true)]
    target: Option<Vec3>,
    /// The vertical field of view
    #[arg(long, value_name = "DEGREES", value_parser = values::field_of_view)]
    fov: Option<f32>,
    /// The lens's radius in the scene's units, for depth of field; 0 is a pinhole [default: the camera's]
    #[arg(long, value_name = "RADIUS", value_parser = values::not_negative)]
    aperture: Option<f32>,
    /// The distance to the plane of focus [default: the camera's, or that of --target or the scene's middle]
    #[arg(long, value_name = "DISTANCE", value_parser = values::positive)]
    focus: Option<f32>,
}

impl CameraOptions {
    /// The scene's camera that is asked for, if it has any.
    pub fn chosen<'a>(&self, scene: &'a Scene) -> Result<Option<&'a Camera>> {
        let Some(wanted) = &self.camera else { return Ok(scene.cameras.first()) };
        let by_name = scene.cameras.iter().find(|camera| camera.name == *wanted);
        let found = by_name.or_else(|| scene.cameras.get(wanted.parse::<usize>().ok()?));
        found.map(Some).with_context(|| {
            let known: Vec<_> = scene.cameras.iter().enumerate().map(label).collect();
            let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
            format!("there is no camera \"{wanted}\"; the scene has {known}")
        })
    }

    /// Whether the view is the framing camera's, since neither the scene nor --eye gives one.
    pub fn is_automatic(&self, scene: &Scene) -> bool {
        scene.cameras.is_empty() && self.eye.is_none()
    }

    /// `camera`, as the other flags change it.
    pub fn adjust(&self, mut camera: Camera, scene: &Scene) -> Result<Camera> {
        if let Some(vertical_fov) = self.fov {
            camera.projection = Projection::Perspective { vertical_fov };
        }
        let target = || self.target.unwrap_or_else(|| scene.bounds().map_or(Vec3::ZERO, Bounds::centre));
        if self.eye.is_some() || self.target.is_some() {
            let eye = self.eye.unwrap_or(camera.transform.translation.into());
            let target = target();
            ensure!(
                (eye - target).try_normalize().is_some(),
                "no direction leads from the eye {eye} to the target {target}"
            );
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
            ensure!(
                self.focus.is_none() || self.aperture.is_some(),
                "--focus needs --aperture, as the camera has no lens"
            );
            return Ok(None);
        };
        let known = self.focus.or(camera.lens.map(|lens| lens.focus_distance).filter(|_| self.target.is_none()));
        let focus_distance = known.unwrap_or_else(|| -camera.transform.inverse().transform_point3(target()).z);
        ensure!(focus_distance > 0.0, "the middle of the scene is behind the camera; give --focus");
        Ok(Some(Lens { radius, focus_distance }))
    }
}

/// A camera's index, and its name if it has one.
pub fn label((index, camera): (usize, &Camera)) -> String {
    if camera.name.is_empty() { index.to_string() } else { format!("{index} \"{}\"", camera.name) }
}
