//! Deriving and changing a mesh's attributes. All but [`check_corners`] need its indices to be in range.

use glam::{Affine2, Affine3A, Vec2, Vec3, Vec3A};
use rayon::prelude::*;

use crate::Mesh;
use crate::error::{Checked, ensure};

/// Between texture coordinates that count from an image's bottom and those that count from its top.
pub const FLIP_V: Affine2 = Affine2::from_cols(Vec2::X, Vec2::NEG_Y, Vec2::Y);

/// Checks that every index names one of so many vertices.
pub fn check_corners(corners: &[u32], vertex_count: usize) -> Checked {
    let last = corners.iter().fold(0, |last, &corner| corner.max(last));
    ensure!(corners.is_empty() || (last as usize) < vertex_count, "index {last} is beyond its {vertex_count} vertices");
    Ok(())
}

pub fn area(mesh: &Mesh, transform: Affine3A) -> f32 {
    let corner = |index: u32| transform.transform_point3(mesh.positions[index as usize]);
    let corners = mesh.triangles.iter().map(|triangle| triangle.map(corner));
    corners.map(|[a, b, c]| f64::from(0.5 * (b - a).cross(c - a).length())).sum::<f64>() as f32
}

/// The mean of the normals of the faces around each vertex, weighted by their angles (Thürmer and Wüthrich 1998).
pub fn smooth_normals(positions: &[Vec3], triangles: impl Iterator<Item = [u32; 3]>) -> Vec<Vec3> {
    let mut normals = vec![Vec3::ZERO; positions.len()];
    for triangle in triangles {
        let [a, b, c] = triangle.map(|corner| Vec3A::from(positions[corner as usize]));
        let Some(normal) = (b - a).cross(c - a).try_normalize() else { continue };
        let (at_a, at_b) = ((b - a).angle_between(c - a), (c - b).angle_between(a - b));
        for (corner, angle) in triangle.into_iter().zip([at_a, at_b, std::f32::consts::PI - at_a - at_b]) {
            normals[corner as usize] += Vec3::from(angle * normal);
        }
    }
    normals.par_iter_mut().for_each(|normal| *normal = normal.normalize_or_zero());
    normals
}

/// Turns the mesh inside out.
pub fn flip(mesh: &mut Mesh) {
    mesh.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
    mesh.normals.iter_mut().for_each(|normal| *normal = -*normal);
}

/// Winds each triangle so that its front is the side that its shading normals point to.
pub fn wind_along_normals(mesh: &mut Mesh) {
    let Mesh { positions, normals, triangles, .. } = mesh;
    if normals.is_empty() {
        return;
    }
    triangles.par_iter_mut().with_min_len(1 << 14).for_each(|triangle| {
        let [a, b, c] = triangle.map(|corner| positions[corner as usize]);
        let shading: Vec3 = triangle.iter().map(|&corner| normals[corner as usize]).sum();
        if (b - a).cross(c - a).dot(shading) < 0.0 {
            triangle.swap(1, 2);
        }
    });
}

/// Sets tangents along growing u, with the bitangent `normal × tangent`: the frame of pbrt and Mitsuba.
pub fn set_tangents_along_u(mesh: &mut Mesh) {
    let Some(uvs) = mesh.uv_sets.first() else { return };
    let mut tangents = vec![Vec3::ZERO; mesh.positions.len()];
    for triangle in &mesh.triangles {
        let [a, b, c] = triangle.map(|corner| mesh.positions[corner as usize]);
        let [uv_a, uv_b, uv_c] = triangle.map(|corner| uvs[corner as usize]);
        let (to_b, to_c) = (uv_b - uv_a, uv_c - uv_a);
        let tangent = ((b - a) * to_c.y - (c - a) * to_b.y).normalize_or_zero() * to_b.perp_dot(to_c).signum();
        triangle.iter().for_each(|&corner| tangents[corner as usize] += tangent);
    }
    mesh.tangents = tangents.into_iter().map(|tangent| tangent.normalize_or(Vec3::X).extend(1.0)).collect();
}

/// Gives every corner a vertex of its own, with these texture coordinates.
pub fn set_corner_uvs(mesh: &mut Mesh, uvs: Vec<Vec2>) {
    fn spread<T: Copy>(values: &mut Vec<T>, corners: &[u32]) {
        if !values.is_empty() {
            *values = corners.iter().map(|&corner| values[corner as usize]).collect();
        }
    }

    let corners = mesh.triangles.as_flattened_mut();
    spread(&mut mesh.positions, corners);
    spread(&mut mesh.normals, corners);
    spread(&mut mesh.colors, corners);
    corners.iter_mut().zip(0..).for_each(|(corner, own)| *corner = own);
    mesh.uv_sets = vec![uvs];
}

pub fn transform_uvs(mesh: &mut Mesh, transform: Affine2) {
    mesh.uv_sets.iter_mut().flatten().for_each(|uv| *uv = transform.transform_point2(*uv));
}
