//! Orbits and flies the camera.

use std::f32::consts::FRAC_PI_2;

use lampion::Composition;
use lampion::scene::glam::{Quat, Vec2, Vec3};
use lampion::scene::{Camera, Projection};

use crate::loader::Loaded;

/// Short of straight up, where +y no longer tells which way is right.
const MAX_PITCH: f32 = FRAC_PI_2 - 0.01;
/// The eye stays this share of its coordinates away from the target, so that rounding leaves it a direction.
const LEAST_RELATIVE_DISTANCE: f32 = 1e-4;
const MAX_DISTANCE: f32 = 1e9;

/// An upright camera and the point that it orbits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rig {
    pub eye: Vec3,
    pub target: Vec3,
    /// In degrees. An orthographic camera has none.
    pub fov: Option<f32>,
    /// −1 if the picture is mirrored.
    handedness: f32,
}

impl Rig {
    /// The scene's first view, with the target that it was given, or else one as deep as the middle of the scene.
    pub fn of(loaded: &Loaded) -> Self {
        let camera = first_camera(loaded);
        let (eye, forward) = (camera.transform.translation.into(), -Vec3::from(camera.transform.matrix3.z_axis));
        let (centre, size) = loaded.bounds.map_or((eye, 1.0), |bounds| (bounds.centre(), bounds.size().length()));
        let usual = (centre - eye).dot(forward).max(0.05 * size);
        let distance = loaded.target.map_or(usual, |target| eye.distance(target)).max(least_distance(eye));
        let fov = match camera.projection {
            Projection::Perspective { vertical_fov } => Some(vertical_fov.to_degrees()),
            Projection::Orthographic { .. } => None,
        };
        let handedness = camera.transform.matrix3.determinant().signum();
        Self { eye, target: eye + distance * forward, fov, handedness }
    }

    /// The distance that a second of flight covers, unless the user has chosen one.
    pub fn usual_speed(loaded: &Loaded) -> f32 {
        let first = Self::of(loaded);
        0.5 * first.eye.distance(first.target)
    }

    /// The changes that turn the first view into this one.
    pub fn composition(&self, loaded: &Loaded) -> Composition {
        Composition {
            eye: Some(self.eye),
            target: Some(self.target),
            fov: self.fov.map(f32::to_radians),
            focus: first_camera(loaded).lens.map(|lens| lens.focus_distance),
            ..Composition::default()
        }
    }

    pub fn camera(&self, loaded: &Loaded) -> lampion::Result<Camera> {
        self.composition(loaded).adjust(first_camera(loaded), &loaded.scene)
    }

    /// Swings the eye around the target. The angles are in radians, to the right and down.
    pub fn orbit(&mut self, angles: Vec2) {
        self.eye = self.target - self.turned(angles);
    }

    /// Turns the camera where it stands.
    pub fn look(&mut self, angles: Vec2) {
        self.target = self.eye + self.turned(angles);
    }

    /// Drags the picture by this share of its height.
    pub fn pan(&mut self, drag: Vec2) {
        let height = 2.0 * self.eye.distance(self.target) * self.fov.map_or(0.5, |fov| (0.5 * fov).to_radians().tan());
        let [right, up, _] = self.axes();
        self.shift(height * (drag.y * up - drag.x * right));
    }

    /// Multiplies the distance to the target.
    pub fn dolly(&mut self, factor: f32) {
        let distance = (factor * self.eye.distance(self.target)).max(least_distance(self.target)).min(MAX_DISTANCE);
        self.eye = self.target - distance * self.axes()[2];
    }

    /// Moves this far to the right, up and forwards.
    pub fn fly(&mut self, step: Vec3) {
        let [right, _, forward] = self.axes();
        self.shift(step.x * right + step.y * Vec3::Y + step.z * forward);
    }

    fn shift(&mut self, step: Vec3) {
        let (forward, distance) = (self.axes()[2], self.eye.distance(self.target));
        self.eye += step;
        self.target = self.eye + distance.max(least_distance(self.eye)) * forward;
    }

    /// The picture's right and up, and the direction of view.
    fn axes(&self) -> [Vec3; 3] {
        let axes = Camera::looking_at(self.eye, self.target, 1.0).transform.matrix3;
        [self.handedness * axes.x_axis, axes.y_axis, -axes.z_axis].map(Into::into)
    }

    /// The step from the eye to the target, after a turn.
    fn turned(&self, angles: Vec2) -> Vec3 {
        let [right, _, forward] = self.axes();
        let pitch = forward.y.clamp(-1.0, 1.0).asin();
        let rise = (pitch - angles.y).clamp(-MAX_PITCH, MAX_PITCH) - pitch;
        Quat::from_rotation_y(-self.handedness * angles.x)
            * Quat::from_axis_angle(self.handedness * right, rise)
            * (self.target - self.eye)
    }
}

fn least_distance(point: Vec3) -> f32 {
    (LEAST_RELATIVE_DISTANCE * point.length()).max(1e-9)
}

fn first_camera(loaded: &Loaded) -> Camera {
    loaded.settings.camera.clone().unwrap_or_else(|| Camera::framing(loaded.bounds, 1.0))
}
