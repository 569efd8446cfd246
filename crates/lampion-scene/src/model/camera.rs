//! Cameras and pixel filters.

use glam::{Affine3A, Vec3};
use serde::{Deserialize, Serialize};

/// A view of the scene.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Camera {
    /// For choosing it; may be empty.
    pub name: String,
    /// From the camera's space, where it looks along −z with y up, to the world. Its axes have unit length.
    /// It may mirror, which mirrors the picture.
    pub transform: Affine3A,
    /// How the picture maps to rays.
    pub projection: Projection,
    /// The width over the height that the camera was made for.
    pub aspect: Option<f32>,
    /// Without one, everything is in focus.
    pub lens: Option<Lens>,
}

/// A thin lens with a round aperture.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lens {
    /// The aperture's radius, in the scene's units.
    pub radius: f32,
    /// How far the plane of focus lies along the direction of view.
    pub focus_distance: f32,
}

impl Camera {
    /// A pinhole at `eye`, upright about +y where it can be, with a vertical field of view in radians.
    pub fn looking_at(eye: Vec3, target: Vec3, vertical_fov: f32) -> Self {
        let back = (eye - target).normalize();
        let right = Vec3::Y.cross(back).try_normalize().unwrap_or(Vec3::X);
        let transform = Affine3A::from_cols(right.into(), back.cross(right).into(), back.into(), eye.into());
        Self {
            name: String::new(),
            transform,
            projection: Projection::Perspective { vertical_fov },
            aspect: None,
            lens: None,
        }
    }
}

/// How the picture maps to rays. Its width follows from its height and the picture's shape.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the variants describe their fields")]
pub enum Projection {
    /// A pinhole, with its field of view in radians.
    Perspective { vertical_fov: f32 },
    /// Parallel rays from a window of this height.
    Orthographic { height: f32 },
}

/// How a pixel weighs the picture around its centre: the product of this curve along x and along y, normalised.
/// Radii are in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the variants describe their fields")]
pub enum Filter {
    /// Constant. The default, with a radius of ½, covers exactly the pixel.
    Box { radius: f32 },
    /// Falls linearly.
    Tent { radius: f32 },
    /// A Gaussian, lowered to reach zero at the radius.
    Gaussian { radius: f32, sigma: f32 },
    /// The four-term Blackman-Harris window.
    BlackmanHarris { radius: f32 },
    /// The cubic of Mitchell and Netravali 1988, stretched from a radius of 2. Its negative lobes sharpen.
    Mitchell { radius: f32, b: f32, c: f32 },
    /// `sinc(x) sinc(x / lobes)`, cut off at the radius. Its negative lobes sharpen.
    Lanczos { radius: f32, lobes: f32 },
}

impl Default for Filter {
    fn default() -> Self {
        Self::Box { radius: 0.5 }
    }
}

impl Filter {
    /// Each kind, with its usual parameters.
    pub const ALL: [Self; 6] = [
        Self::Box { radius: 0.5 },
        Self::Tent { radius: 1.0 },
        Self::Gaussian { radius: 1.5, sigma: 0.5 },
        Self::BlackmanHarris { radius: 1.5 },
        Self::Mitchell { radius: 2.0, b: 1.0 / 3.0, c: 1.0 / 3.0 },
        Self::Lanczos { radius: 3.0, lobes: 3.0 },
    ];

    /// The kind's name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Box { .. } => "box",
            Self::Tent { .. } => "tent",
            Self::Gaussian { .. } => "gaussian",
            Self::BlackmanHarris { .. } => "blackman-harris",
            Self::Mitchell { .. } => "mitchell",
            Self::Lanczos { .. } => "lanczos",
        }
    }

    /// How far it reaches from the pixel's centre.
    pub fn radius(self) -> f32 {
        match self {
            Self::Box { radius }
            | Self::Tent { radius }
            | Self::Gaussian { radius, .. }
            | Self::BlackmanHarris { radius }
            | Self::Mitchell { radius, .. }
            | Self::Lanczos { radius, .. } => radius,
        }
    }
}
