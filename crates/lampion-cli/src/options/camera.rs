//! The flags that choose and move the camera.

use lampion::Composition;
use lampion::scene::glam::Vec3;

use crate::values::{self, Size};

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
    /// The view that these flags and --size ask for.
    pub fn composition(&self, size: Option<Size>) -> Composition {
        let Self { eye, target, fov, aperture, focus, .. } = *self;
        let size = size.map(|size| (size.width, size.height));
        Composition { size, camera: self.camera.clone(), eye, target, fov, aperture, focus }
    }
}
