//! Building scenes in code.

use std::f32::consts::PI;

use glam::{Affine3A, Quat, Vec2, Vec3};

use crate::{Image, Instance, Material, Mesh, Scene};

impl Scene {
    /// Adds a material and returns its index.
    pub fn add_material(&mut self, material: Material) -> usize {
        append(&mut self.materials, material)
    }

    /// Adds an image and returns its index.
    pub fn add_image(&mut self, image: Image) -> usize {
        append(&mut self.images, image)
    }

    /// Adds a mesh, which stays unseen until it has an instance, and returns its index.
    pub fn add_mesh(&mut self, mesh: Mesh) -> usize {
        append(&mut self.meshes, mesh)
    }

    /// Places a mesh and returns the instance's index.
    pub fn add_instance(&mut self, mesh: usize, transform: Affine3A) -> usize {
        append(&mut self.instances, Instance { name: String::new(), mesh, transform })
    }

    /// Adds a mesh with one instance that leaves it where it is, and returns the instance's index.
    pub fn add_object(&mut self, mesh: Mesh) -> usize {
        let mesh = self.add_mesh(mesh);
        self.add_instance(mesh, Affine3A::IDENTITY)
    }

    /// Adds a [`Mesh::quad`], whose half-edges are `u` and `v`, and returns its instance's index.
    ///
    /// ```
    /// use lampion_scene::{Material, Scene, glam::Vec3};
    ///
    /// let mut scene = Scene::default();
    /// let grey = scene.add_material(Material::lambert(Vec3::splat(0.5)));
    /// let lamp = scene.add_material(Material::emitter(Vec3::splat(10.0)));
    /// scene.add_quad(grey, Vec3::ZERO, 5.0 * Vec3::Z, 5.0 * Vec3::X); // faces up
    /// scene.add_quad(lamp, Vec3::Y, 0.5 * Vec3::X, 0.5 * Vec3::Z); // faces down
    /// assert_eq!(scene.emissive_triangle_count(), 2);
    /// ```
    pub fn add_quad(&mut self, material: usize, centre: Vec3, u: Vec3, v: Vec3) -> usize {
        self.add_object(Mesh::quad(material, centre, u, v))
    }

    /// Adds a [`Mesh::cuboid`] and returns its instance's index.
    pub fn add_box(&mut self, material: usize, centre: Vec3, half_size: Vec3, rotation: Quat) -> usize {
        self.add_object(Mesh::cuboid(material, centre, half_size, rotation))
    }

    /// Adds a [`Mesh::sphere`] and returns its instance's index.
    pub fn add_sphere(&mut self, material: usize, centre: Vec3, radius: f32, rings: u32) -> usize {
        self.add_object(Mesh::sphere(material, centre, radius, rings))
    }
}

/// Pushes an item and returns its index.
pub(crate) fn append<T>(items: &mut Vec<T>, item: T) -> usize {
    items.push(item);
    items.len() - 1
}

/// The signs of a quad's half-edges at each corner, counter-clockwise from the bottom left.
pub(crate) const QUAD_CORNERS: [(f32, f32); 4] = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)];

impl Mesh {
    /// A parallelogram with corners at `centre ± u ± v`, facing along `u × v`. An image lies upright on it when
    /// `u` points right and `v` up.
    pub fn quad(material: usize, centre: Vec3, u: Vec3, v: Vec3) -> Self {
        Self::from_quads(material, [QUAD_CORNERS.map(|(x, y)| centre + x * u + y * v)])
    }

    /// A closed box that faces outwards, turned about its centre, with a whole image on each side.
    pub fn cuboid(material: usize, centre: Vec3, half_size: Vec3, rotation: Quat) -> Self {
        let [x, y, z] = Vec3::AXES;
        let sides = [(x, y), (-x, y), (-z, y), (z, y), (x, -z), (x, z)].map(|(u, v)| {
            // The unit cube's corners are exact, so sides meet in identical positions.
            QUAD_CORNERS.map(|(s, t)| centre + rotation * (half_size * (u.cross(v) + s * u + t * v)))
        });
        Self::from_quads(material, sides)
    }

    /// A closed, smoothly shaded sphere of `rings` bands (two or more) from pole to pole and twice as many around.
    /// Texture coordinates are longitude and latitude.
    pub fn sphere(material: usize, centre: Vec3, radius: f32, rings: u32) -> Self {
        let rings = rings.max(2);
        let segments = 2 * rings;
        let step = PI / rings as f32;
        let (mut normals, mut uvs, mut triangles) = (Vec::new(), Vec::new(), Vec::new());
        for ring in 0..=rings {
            for segment in 0..=segments {
                // The seam and the south pole avoid the rounding of π, which would leave cracks.
                let (across, height) = if ring == rings { (0.0, -1.0) } else { (ring as f32 * step).sin_cos() };
                let (sin, cos) = ((segment % segments) as f32 * step).sin_cos();
                let here = normals.len() as u32;
                let below = here + segments + 1;
                normals.push(Vec3::new(across * sin, height, across * cos));
                uvs.push(Vec2::new(segment as f32 / segments as f32, ring as f32 / rings as f32));
                if segment < segments && ring < rings {
                    triangles.extend((ring + 1 < rings).then_some([here, below, below + 1]));
                    triangles.extend((ring > 0).then_some([here, below + 1, here + 1]));
                }
            }
        }
        let positions = normals.iter().map(|&normal| centre + radius * normal).collect();
        Self { positions, normals, uv_sets: vec![uvs], triangles, material, ..Self::default() }
    }

    pub(crate) fn from_quads(material: usize, quads: impl IntoIterator<Item = [Vec3; 4]>) -> Self {
        let mut mesh = Self { uv_sets: vec![Vec::new()], material, ..Self::default() };
        for corners in quads {
            let first = mesh.positions.len() as u32;
            mesh.positions.extend(corners);
            mesh.uv_sets[0].extend(QUAD_CORNERS.map(|(x, y)| 0.5 * Vec2::new(1.0 + x, 1.0 - y)));
            mesh.triangles.extend([[first, first + 1, first + 2], [first, first + 2, first + 3]]);
        }
        mesh
    }
}

impl Material {
    /// A diffuse base under a dielectric's reflection: glTF's non-metal.
    pub fn dielectric(albedo: Vec3, roughness: f32) -> Self {
        Self { roughness, specular: 1.0, ..Self::lambert(albedo) }
    }
}

impl Image {
    /// An image whose texels come from a function of column and row.
    pub fn from_fn(width: u32, height: u32, mut texel: impl FnMut(u32, u32) -> [u8; 4]) -> Self {
        let places = (0..height).flat_map(|row| (0..width).map(move |column| (column, row)));
        Self {
            width,
            height,
            texels: places.map(|(column, row)| texel(column, row)).collect(),
            encoding: crate::Encoding::Bytes,
        }
    }
}
