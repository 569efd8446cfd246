//! An instance's triangles in the world.

use glam::{DAffine3, DMat3, DVec3};
use lampion_kernel::geometry::clearance;
use lampion_scene::prepare::to_kernel;
use lampion_scene::{Mesh, Scene};

#[derive(Clone, Copy)]
pub(super) struct Placement<'a> {
    pub mesh: &'a Mesh,
    transform: DAffine3,
    /// Carries normals, up to their sign and length, even where the transform is flat.
    cofactors: DMat3,
    /// Whether other instances use the mesh, so that rays meet it in its own space.
    is_shared: bool,
}

impl<'a> Placement<'a> {
    pub fn new(scene: &'a Scene, instance: usize, is_shared: bool) -> Self {
        let instance = &scene.instances[instance];
        let transform = instance.transform.as_daffine3();
        let DMat3 { x_axis, y_axis, z_axis } = transform.matrix3;
        let cofactors = DMat3::from_cols(y_axis.cross(z_axis), z_axis.cross(x_axis), x_axis.cross(y_axis));
        Self { mesh: &scene.meshes[instance.mesh], transform, cofactors, is_shared }
    }

    fn own_corners(&self, triangle: usize) -> [DVec3; 3] {
        self.mesh.triangles[triangle].map(|vertex| self.mesh.positions[vertex as usize].as_dvec3())
    }

    pub fn corners(&self, triangle: usize) -> [DVec3; 3] {
        self.own_corners(triangle).map(|corner| self.transform.transform_point3(corner))
    }

    /// The unit normal of the front of a triangle with these [`Placement::corners`], if it has an area.
    pub fn front(&self, [a, b, c]: [DVec3; 3]) -> Option<DVec3> {
        let normal = (b - a).cross(c - a).try_normalize()?;
        Some(if self.transform.matrix3.determinant() < 0.0 { -normal } else { normal })
    }

    /// The shading normals at a triangle's corners, if the mesh has any, up to a common factor.
    pub fn normals(&self, triangle: usize) -> Option<[DVec3; 3]> {
        let at = |vertex: u32| self.cofactors * self.mesh.normals[vertex as usize].as_dvec3();
        let normals = (!self.mesh.normals.is_empty()).then(|| self.mesh.triangles[triangle].map(at))?;
        let longest = normals.iter().map(|normal| normal.length()).fold(0.0, f64::max);
        (longest > 0.0).then(|| normals.map(|normal| normal / longest))
    }

    /// The step along its `front` that takes any point of a triangle clear of it, whatever the rounding.
    pub fn lift(&self, triangle: usize, front: DVec3) -> DVec3 {
        let own = self.own_corners(triangle).into_iter().map(DVec3::abs).fold(DVec3::ZERO, DVec3::max);
        let own = if self.is_shared { DVec3::splat(own.max_element()) } else { own };
        let magnitude = self.transform.matrix3.abs() * own + self.transform.translation.abs();
        front * 2.0 * f64::from(clearance(to_kernel(front.as_vec3()), to_kernel(magnitude.as_vec3())))
    }
}
