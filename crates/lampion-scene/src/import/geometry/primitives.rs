//! The analytic shapes of pbrt and Mitsuba, in their unit forms, as triangles.

use std::f32::consts::TAU;

use glam::{Affine3A, Vec2, Vec3};

use super::attributes::{FLIP_V, area, transform_uvs};
use crate::Mesh;
use crate::shapes::QUAD_CORNERS;

/// Each faces outwards or along +z. The round ones turn about z through `sweep` radians, along which u grows.
#[derive(Clone, Copy, Debug)]
pub enum Primitive {
    /// From −1 to 1 in x and y, along which u and v grow.
    Rectangle,
    /// From −1 to 1, with Mitsuba's texture coordinates.
    Cube,
    /// Of radius 1, between two heights, from the lower of which v grows.
    Sphere { heights: [f32; 2], sweep: f32 },
    /// Of radius 1, from whose rim v grows.
    Disk { inner_radius: f32, sweep: f32 },
    /// An open tube of radius 1, with v = z from 0 to 1.
    Cylinder { sweep: f32 },
}

impl Primitive {
    pub fn is_round(self) -> bool {
        !matches!(self, Self::Rectangle | Self::Cube)
    }

    /// Round shapes have `segments` around. They reach a little beyond the true surface, so as to keep its area and
    /// with it a lamp's power.
    pub fn mesh(self, segments: u32) -> Mesh {
        let half_step = |sweep: f32| (0.5 * sweep / segments as f32).max(1e-4);
        let sinc = |angle: f32| angle.sin() / angle;
        match self {
            Self::Rectangle => {
                let mut mesh = Mesh::quad(0, Vec3::ZERO, Vec3::X, Vec3::Y);
                transform_uvs(&mut mesh, FLIP_V);
                mesh
            }
            Self::Cube => {
                let [x, y, z] = Vec3::AXES;
                let sides = [(z, -x), (-x, z), (y, z), (y, -x), (y, -z), (-y, -x)];
                Mesh::from_quads(0, sides.map(|(u, v)| QUAD_CORNERS.map(|(s, t)| u.cross(v) + s * u + t * v)))
            }
            Self::Sphere { heights, sweep } => {
                let [bottom, top] = heights.map(|height| height.clamp(-1.0, 1.0).acos());
                let mut mesh = revolve(sweep, segments, segments / 2, |v| {
                    // The rounding of π would leave a hole at the pole.
                    let (across, height) = (bottom * (1.0 - v) + top * v).sin_cos();
                    [Vec2::new(across.max(0.0), height); 2]
                });
                let growth = (sweep * (top.cos() - bottom.cos()) / area(&mesh, Affine3A::IDENTITY)).sqrt();
                if growth.is_normal() {
                    mesh.positions.iter_mut().for_each(|position| *position *= growth);
                }
                mesh
            }
            Self::Disk { inner_radius, sweep } => {
                let growth = sinc(2.0 * half_step(sweep)).sqrt().recip();
                // Several rings, since polar texture coordinates are not linear.
                revolve(sweep, segments, 4, |v| [growth * (1.0 - v + inner_radius * v) * Vec2::X, Vec2::Y])
            }
            Self::Cylinder { sweep } => {
                revolve(sweep, segments, 1, |v| [Vec2::new(sinc(half_step(sweep)).recip(), v), Vec2::X])
            }
        }
    }
}

/// Turns a profile, which gives a position and a normal as (radius, height) for each v, about z.
fn revolve(sweep: f32, segments: u32, rings: u32, profile: impl Fn(f32) -> [Vec2; 2]) -> Mesh {
    let mut mesh = Mesh { uv_sets: vec![Vec::new()], ..Mesh::default() };
    let has_girth = |ring: u32| profile(ring as f32 / rings as f32)[0].x > 0.0;
    for ring in 0..=rings {
        for segment in 0..=segments {
            let uv = Vec2::new(segment as f32 / segments as f32, ring as f32 / rings as f32);
            let outwards = Vec2::from_angle(uv.x * sweep % TAU);
            let [position, normal] = profile(uv.y).map(|planar| (planar.x * outwards).extend(planar.y));
            let here = mesh.positions.len() as u32;
            let above = here + segments + 1;
            mesh.positions.push(position);
            mesh.normals.push(normal);
            mesh.uv_sets[0].push(uv);
            if ring < rings && segment < segments {
                mesh.triangles.extend(has_girth(ring).then_some([here, here + 1, above + 1]));
                mesh.triangles.extend(has_girth(ring + 1).then_some([here, above + 1, above]));
            }
        }
    }
    mesh
}
