//! Morph targets and skins, baked into a mesh's vertices.

use std::ops::{AddAssign, Mul};

use bytemuck::Pod;
use glam::{Affine3A, Mat4, Vec3, Vec4};

use super::accessor::Accessor;
use super::file::GltfFile;
use super::vertices::Vertices;
use crate::Mesh;
use crate::error::{Checked, Place, Within, ensure, item};

/// Adds `weight` times a morph target's displacements to the attributes that the mesh has.
pub fn morph(mesh: &mut Mesh, target: &Vertices, weight: f32) -> Checked {
    fn displace<T: Pod + AddAssign + Mul<f32, Output = T>>(values: &mut [T], displacements: Vec<T>, weight: f32) {
        values.iter_mut().zip(displacements).for_each(|(value, displacement)| *value += displacement * weight);
    }

    displace(&mut mesh.positions, target.read("POSITION")?, weight);
    displace(&mut mesh.normals, target.read("NORMAL")?, weight);
    displace(&mut mesh.tangents, target.read_padded("TANGENT", 0.0)?, weight);
    displace(&mut mesh.colors, target.read_padded("COLOR_0", 0.0)?, weight);
    for (set, uvs) in mesh.uv_sets.iter_mut().enumerate() {
        displace(uvs, target.read(&format!("TEXCOORD_{set}"))?, weight);
    }
    Ok(())
}

/// A skin's joints in their present pose. Each matrix leads from the mesh's space to the world.
pub struct Skeleton(Vec<Mat4>);

impl Skeleton {
    /// `placements` holds the world transform of each node that is in the scene.
    pub fn new(file: &GltfFile, index: usize, placements: &[Option<Affine3A>]) -> Checked<Self> {
        let skin = item(&file.document.skins, "skin", index)?;
        let place = Place("skin", index, &skin.name);
        file.budget.spend::<Mat4>(skin.joints.len() as u64)?;
        let mut matrices = match skin.inverse_bind_matrices {
            Some(accessor) => Accessor::open(file, accessor)?.vectors(0..skin.joints.len() as u32).within(place)?,
            None => vec![Mat4::IDENTITY; skin.joints.len()],
        };
        for (matrix, &joint) in matrices.iter_mut().zip(&skin.joints) {
            let placement = item(placements, "node", joint).within(place)?;
            *matrix =
                placement.ok_or_else(|| format!("{place}: its joint, node {joint}, is not in the scene"))? * *matrix;
        }
        Ok(Self(matrices))
    }

    /// Moves the mesh into the world by linear blend skinning.
    pub fn deform(&self, mesh: &mut Mesh, vertices: &Vertices) -> Checked {
        let transforms = self.vertex_transforms(vertices)?;
        for (position, transform) in mesh.positions.iter_mut().zip(&transforms) {
            *position = transform.transform_point3(*position);
        }
        for (normal, transform) in mesh.normals.iter_mut().zip(&transforms) {
            let to_world = transform.matrix3.try_inverse().map(|inverse| inverse.transpose());
            *normal = to_world.map_or(Vec3::ZERO, |to_world| (to_world * *normal).normalize_or_zero());
        }
        // As under a mirroring node, the front stays outside.
        let handedness = |transform: &Affine3A| 1.0_f32.copysign(transform.matrix3.determinant());
        for (tangent, transform) in mesh.tangents.iter_mut().zip(&transforms) {
            let direction = transform.transform_vector3(tangent.truncate()).normalize_or_zero();
            *tangent = direction.extend(tangent.w * handedness(transform));
        }
        for triangle in &mut mesh.triangles {
            if triangle.iter().all(|&corner| handedness(&transforms[corner as usize]) < 0.0) {
                triangle.swap(1, 2);
            }
        }
        Ok(())
    }

    /// Weights are made to sum to 1, which quantized ones miss. A vertex without any stays where it is.
    fn vertex_transforms(&self, vertices: &Vertices) -> Checked<Vec<Affine3A>> {
        let mut sums = vertices.filled((Mat4::ZERO, 0.0))?;
        for set in 0.. {
            let joints: Vec<Vec4> = vertices.read(&format!("JOINTS_{set}"))?;
            let weights: Vec<Vec4> = vertices.read(&format!("WEIGHTS_{set}"))?;
            ensure!(joints.len() == weights.len(), "it has only one of JOINTS_{set} and WEIGHTS_{set}");
            if joints.is_empty() {
                break;
            }
            for ((matrix, total), (joints, weights)) in sums.iter_mut().zip(joints.iter().zip(weights)) {
                for (joint, weight) in joints.to_array().into_iter().zip(weights.to_array()) {
                    if weight != 0.0 {
                        *matrix += *item(&self.0, "joint", joint as usize)? * weight;
                        *total += weight;
                    }
                }
            }
        }
        let mean = |(matrix, total): (Mat4, f32)| if total == 0.0 { Mat4::IDENTITY } else { matrix / total };
        Ok(sums.into_iter().map(mean).map(Affine3A::from_mat4).collect())
    }
}
