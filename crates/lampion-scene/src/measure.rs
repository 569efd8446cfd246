//! A scene's size: its counts, its bounds and a camera that sees all of it. These need a valid scene.

use glam::Vec3;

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
