//! MikkTSpace tangents, against which normal maps are baked.

use std::collections::HashMap;

use bevy_mikktspace::{Geometry, TangentSpace};
use glam::{Vec2, Vec4};
use rayon::prelude::*;

use super::budget::Budget;
use super::notes::Notes;
use crate::error::{Checked, Place, ensure};
use crate::{Material, Mesh, Scene};

/// A generous bound on the working memory for each triangle.
const WORKING_BYTES_PER_TRIANGLE: u64 = 320;

/// The most comparisons for each corner, on average, that MikkTSpace is left to make.
const MAX_COMPARISONS: u64 = 256;

/// Gives tangents to the smoothly shaded meshes that need some and have none.
pub fn generate_missing(scene: &mut Scene, budget: &Budget, notes: &mut Notes) -> Checked {
    let mut jobs = Vec::new();
    for (index, mesh) in scene.meshes.iter_mut().enumerate() {
        let Some(uv_set) = tangent_uv_set(&scene.materials[mesh.material]) else { continue };
        if !mesh.tangents.is_empty() || mesh.normals.is_empty() || uv_set >= mesh.uv_sets.len() {
            continue;
        }
        let place = Place("mesh", index, &mesh.name);
        let is_finite =
            mesh.positions.iter().all(|at| at.is_finite()) && mesh.uv_sets[uv_set].iter().all(|uv| uv.is_finite());
        ensure!(is_finite, "{place}: positions and texture coordinates must be finite");
        if budget.spend::<u8>(WORKING_BYTES_PER_TRIANGLE * mesh.triangles.len() as u64).is_err() || is_crowded(mesh) {
            notes.add("Tangents follow each triangle's UV gradient where MikkTSpace would cost too much", place);
        } else {
            jobs.push((mesh, uv_set));
        }
    }
    jobs.into_par_iter().for_each(|(mesh, uv_set)| generate(mesh, uv_set));
    Ok(())
}

/// The UV set whose tangents a material needs, if it needs any.
fn tangent_uv_set(material: &Material) -> Option<usize> {
    let normal_map = material.normal_texture.or(material.clearcoat.and_then(|coat| coat.normal_texture));
    let of_anisotropy = material.anisotropy.map(|anisotropy| anisotropy.texture.map_or(0, |texture| texture.uv_set));
    normal_map.map(|texture| texture.uv_set).or(of_anisotropy)
}

/// Whether too many corners meet in the same places. MikkTSpace compares each of them with all the others.
fn is_crowded(mesh: &Mesh) -> bool {
    let mut corners_of_vertex = vec![0_u64; mesh.positions.len()];
    mesh.triangles.as_flattened().iter().for_each(|&vertex| corners_of_vertex[vertex as usize] += 1);
    let mut corners_at = HashMap::<_, u64>::new();
    for (position, corners) in mesh.positions.iter().zip(corners_of_vertex) {
        *corners_at.entry((position + 0.0).to_array().map(f32::to_bits)).or_default() += corners;
    }
    let comparisons = corners_at.into_values().map(|corners| u128::from(corners).pow(2)).sum::<u128>();
    comparisons > u128::from(MAX_COMPARISONS * 3 * mesh.triangles.len() as u64)
}

/// Gives a mesh with normals the tangents of one of its UV sets, and splits the vertices whose triangles disagree.
fn generate(mesh: &mut Mesh, uv_set: usize) {
    let mut corners = Corners { mesh, uvs: &mesh.uv_sets[uv_set], tangents: vec![[Vec4::W; 3]; mesh.triangles.len()] };
    bevy_mikktspace::generate_tangents(&mut corners).expect("its error type has no values");
    let corner_tangents = corners.tangents;

    let mut tangents = vec![None; mesh.positions.len()];
    let mut copies = HashMap::new();
    let mut originals = Vec::new();
    for (vertex, &tangent) in mesh.triangles.as_flattened_mut().iter_mut().zip(corner_tangents.as_flattened()) {
        if *tangents[*vertex as usize].get_or_insert(tangent) != tangent {
            *vertex = *copies.entry((*vertex, tangent.to_array().map(f32::to_bits))).or_insert_with(|| {
                originals.push(*vertex);
                tangents.push(Some(tangent));
                tangents.len() as u32 - 1
            });
        }
    }
    append_copies(&mut mesh.positions, &originals);
    append_copies(&mut mesh.normals, &originals);
    append_copies(&mut mesh.colors, &originals);
    mesh.uv_sets.iter_mut().for_each(|uvs| append_copies(uvs, &originals));
    mesh.tangents = tangents.into_iter().map(|tangent| tangent.unwrap_or(Vec4::W)).collect();
}

fn append_copies<T: Copy>(attribute: &mut Vec<T>, originals: &[u32]) {
    if !attribute.is_empty() {
        attribute.reserve_exact(originals.len());
        originals.iter().for_each(|&original| attribute.push(attribute[original as usize]));
    }
}

/// A mesh as MikkTSpace sees it, and the tangents that it returns for each triangle's corners.
struct Corners<'a> {
    mesh: &'a Mesh,
    uvs: &'a [Vec2],
    tangents: Vec<[Vec4; 3]>,
}

impl Corners<'_> {
    fn vertex(&self, triangle: usize, corner: usize) -> usize {
        self.mesh.triangles[triangle][corner] as usize
    }
}

impl Geometry for Corners<'_> {
    fn num_faces(&self) -> usize {
        self.mesh.triangles.len()
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, triangle: usize, corner: usize) -> [f32; 3] {
        self.mesh.positions[self.vertex(triangle, corner)].into()
    }

    fn normal(&self, triangle: usize, corner: usize) -> [f32; 3] {
        self.mesh.normals[self.vertex(triangle, corner)].normalize_or_zero().into()
    }

    /// MikkTSpace's v, like a normal map's y, points up the image.
    fn tex_coord(&self, triangle: usize, corner: usize) -> [f32; 2] {
        let uv = self.uvs[self.vertex(triangle, corner)];
        [uv.x, 1.0 - uv.y]
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, triangle: usize, corner: usize) {
        let tangent = Vec4::from(space.unwrap_or_default().tangent_encoded());
        if tangent.is_finite() {
            self.tangents[triangle][corner] = tangent;
        }
    }
}
