//! Cameras that look along +z, and the depth of paths.

use glam::{Affine3A, Vec3};

use super::Assembly;
use crate::error::{Checked, ensure};
use crate::import::text::Line;
use crate::{Camera, Lens, Preferred, Projection};

/// A camera that looks along its +z, with +y up and +x to the right.
pub struct View {
    pub name: String,
    /// It may scale and mirror.
    pub to_world: Affine3A,
    pub is_orthographic: bool,
    /// Half the height of the picture, at a distance of 1.
    pub half_height: f32,
    pub aspect: f32,
    pub lens: Option<Lens>,
}

impl Assembly {
    pub fn camera(&mut self, view: View, line: &Line) -> Checked {
        let [right, up, forward] = Vec3::AXES.map(|axis| view.to_world.transform_vector3(axis));
        let back = -forward.normalize();
        let upright = up.reject_from_normalized(back).normalize();
        let across = upright.cross(back) * upright.cross(back).dot(right).signum();
        ensure!(across.is_normalized(), "the camera's transform leaves no direction to face");
        let square = [(right, across), (up, upright)].map(|(axis, unit)| (axis / up.length()).abs_diff_eq(unit, 1e-2));
        if square != [true; 2] {
            self.notes.add("A camera's shear and uneven scale are ignored", line);
        }
        let half_height = view.half_height * up.length();
        let projection = if view.is_orthographic {
            Projection::Orthographic { height: 2.0 * half_height }
        } else {
            Projection::Perspective { vertical_fov: 2.0 * half_height.atan2(forward.length()) }
        };
        let scaled = |lens: Lens| Lens {
            radius: lens.radius * up.length(),
            focus_distance: lens.focus_distance * forward.length(),
        };
        self.scene.cameras.push(Camera {
            name: view.name,
            transform: Affine3A::from_cols(across.into(), upright.into(), back.into(), view.to_world.translation),
            projection,
            aspect: Some(view.aspect),
            lens: view.lens.filter(|lens| lens.radius > 0.0).map(scaled),
        });
        Ok(())
    }

    /// Sets the most scattering vertices on a path.
    pub fn prefer_depth(&mut self, depth: u32, line: &Line) {
        if depth > Preferred::MAX_DEPTH {
            self.notes.add(format!("Paths end after {} bounces", Preferred::MAX_DEPTH), line);
        }
        self.scene.preferred.depth = Some(depth.min(Preferred::MAX_DEPTH));
    }
}
