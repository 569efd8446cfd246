//! The transforms that pbrt and Mitsuba spell alike.

use glam::{Affine3A, Mat4, Vec3};

use crate::error::{Checked, ensure};

/// From a space that looks along +z, with +y up, to the world.
pub fn look_at(eye: Vec3, target: Vec3, up: Vec3) -> Checked<Affine3A> {
    let forward = (target - eye).try_normalize().ok_or("it looks at its own position")?;
    let side = up.cross(forward).try_normalize().ok_or("it looks along its up direction")?;
    Ok(Affine3A::from_cols(side.into(), forward.cross(side).into(), forward.into(), eye.into()))
}

pub fn from_columns(numbers: [f32; 16]) -> Checked<Affine3A> {
    let matrix = Mat4::from_cols_array(&numbers);
    let last_row = matrix.row(3);
    ensure!(last_row.truncate().abs().max_element() < 1e-4 * last_row.w.abs(), "the matrix is not affine");
    Ok(Affine3A::from_mat4(matrix / last_row.w))
}

pub fn mirrors(transform: Affine3A) -> bool {
    transform.matrix3.determinant() < 0.0
}
