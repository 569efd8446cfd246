//! The directives that change the current transform.

use std::collections::HashMap;

use glam::{Affine3A, Vec3};

use super::tokens::Tokens;
use crate::error::Checked;
use crate::import::geometry::transforms::{from_columns, look_at};

/// Reads a directive's arguments and returns the new transform, or returns `None` if it is another kind of directive.
pub fn apply(
    directive: &str,
    tokens: &mut Tokens,
    current: Affine3A,
    named: &HashMap<String, Affine3A>,
) -> Checked<Option<Affine3A>> {
    Ok(Some(match directive {
        "Identity" => Affine3A::IDENTITY,
        "Translate" => current * Affine3A::from_translation(tokens.numbers()?.into()),
        "Scale" => current * Affine3A::from_scale(tokens.numbers()?.into()),
        "Rotate" => {
            let [degrees, axis @ ..] = tokens.numbers::<4>()?;
            let axis = Vec3::from(axis).try_normalize().or((degrees == 0.0).then_some(Vec3::Z));
            current * Affine3A::from_axis_angle(axis.ok_or("the rotation has no axis")?, degrees.to_radians())
        }
        "LookAt" => {
            let [eye, target, up]: [Vec3; 3] = bytemuck::cast(tokens.numbers::<9>()?);
            current * look_at(eye, target, up)?.inverse()
        }
        "Transform" => from_columns(tokens.numbers()?)?,
        "ConcatTransform" => current * from_columns(tokens.numbers()?)?,
        "CoordSysTransform" => {
            let name = tokens.string()?;
            *named.get(&name).ok_or_else(|| format!("the coordinate system {name:?} is not defined"))?
        }
        _ => return Ok(None),
    }))
}
