//! A scene's size: its counts, its bounds and a camera that sees all of it. These need a valid scene.

use glam::Vec3;
use lampion_kernel::geometry::ROUNDING;

use crate::{Camera, Mesh, Scene};

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The corner with the least coordinates.
    pub min: Vec3,
    /// The corner with the greatest coordinates.
    pub max: Vec3,
}

impl Bounds {
    /// The smallest box around some points, or `None` without any.
    pub fn around(points: impl IntoIterator<Item = Vec3>) -> Option<Self> {
        let boxes = points.into_iter().map(|point| Self { min: point, max: point });
        boxes.reduce(|a, b| Self { min: a.min.min(b.min), max: a.max.max(b.max) })
    }

    /// The middle of the box.
    pub fn centre(self) -> Vec3 {
        self.min.midpoint(self.max)
    }

    /// The lengths of the edges.
    pub fn size(self) -> Vec3 {
        self.max - self.min
    }

    /// The eight corners.
    pub fn corners(self) -> [Vec3; 8] {
        let ends = [self.min, self.max];
        std::array::from_fn(|corner| Vec3::new(ends[corner & 1].x, ends[corner >> 1 & 1].y, ends[corner >> 2].z))
    }
}

impl Scene {
    /// The number of triangles in the world, with those of a shared mesh counted for each instance.
    pub fn triangle_count(&self) -> u64 {
        self.count_triangles(|_| true)
    }

    /// The part of [`Self::triangle_count`] whose material emits, whatever its texture shows.
    pub fn emissive_triangle_count(&self) -> u64 {
        self.count_triangles(|mesh| self.materials[mesh.material].emission != Vec3::ZERO)
    }

    fn count_triangles(&self, counts: impl Fn(&Mesh) -> bool) -> u64 {
        let placed = self.instances.iter().map(|instance| &self.meshes[instance.mesh]);
        placed.filter(|mesh| counts(mesh)).map(|mesh| mesh.triangles.len() as u64).sum()
    }

    /// A box around all geometry, or `None` without any. It is loose around rotated instances.
    pub fn bounds(&self) -> Option<Bounds> {
        let of_meshes: Vec<_> = self.meshes.iter().map(|mesh| Bounds::around(mesh.positions.iter().copied())).collect();
        let corners = self.instances.iter().filter_map(|instance| {
            Some(of_meshes[instance.mesh]?.corners().map(|corner| instance.transform.transform_point3(corner)))
        });
        Bounds::around(corners.flatten())
    }

    /// A note if all the geometry is so small, or so far from the origin, that `f32` changes its picture.
    pub(crate) fn rounding_note(&self) -> Option<String> {
        /// At this distance over size, a room's mean is about 0.5% off.
        const FAR: f32 = 4096.0;
        /// Below this size, the triangles of a fine mesh are dropped.
        const TINY: f32 = 1.0e-6;
        let measure = |bounds: Bounds| (bounds.size().max_element(), bounds.centre().abs().max_element());
        let is_affected = |&(size, distance): &(f32, f32)| size < (distance / FAR).max(TINY);
        let points = self.instances.iter().flat_map(|instance| {
            self.meshes[instance.mesh].positions.iter().map(|&position| instance.transform.transform_point3(position))
        });
        // The first few vertices clear nearly every scene.
        Bounds::around(points.take(4096)).map(measure).filter(is_affected)?;
        let (size, distance) = self.bounds().map(measure).filter(is_affected).filter(|&(size, _)| size > 0.0)?;
        Some(if size < distance / FAR {
            format!(
                "The scene is {size:.1e} units wide and {distance:.1e} from the origin, where rounding shifts shadows \
                 and light by about {:.0e} units; move it nearer.",
                distance * ROUNDING
            )
        } else {
            format!("The scene is {size:.1e} units wide, so its finer triangles are too small to show; scale it up.")
        })
    }

    /// A camera in front (+z), a little above and to the right, whose picture of this width over height holds all
    /// the geometry.
    pub fn framing_camera(&self, aspect: f32) -> Camera {
        Camera::framing(self.bounds(), aspect)
    }
}

impl Camera {
    /// The [`Scene::framing_camera`] of a scene with these bounds.
    pub fn framing(bounds: Option<Bounds>, aspect: f32) -> Self {
        const VERTICAL_FOV: f32 = 40.0_f32.to_radians();
        const MARGIN: f32 = 1.08;
        let back = Vec3::new(0.35, 0.3, 1.0).normalize();
        let mut camera = Camera::looking_at(back, Vec3::ZERO, VERTICAL_FOV);
        if let Some(bounds) = bounds {
            let to_camera_axes = camera.transform.matrix3.transpose();
            let distance_to_see = |corner: Vec3| {
                let offset = to_camera_axes * (corner - bounds.centre());
                offset.z + MARGIN * (offset.x.abs() / aspect).max(offset.y.abs()) / (0.5 * VERTICAL_FOV).tan()
            };
            let distance = bounds.corners().into_iter().map(distance_to_see).fold(0.0, f32::max);
            camera.transform.translation = (bounds.centre() + distance * back).into();
        }
        Camera { name: "automatic".into(), aspect: Some(aspect), ..camera }
    }
}
