//! The values of Mitsuba's property elements.

use std::path::Path;

use glam::{Affine3A, Mat3, Mat4, Vec3};

use crate::error::{Checked, Within, ensure};
use crate::import::assembly::plugin::Value;
use crate::import::assembly::spectra::Spectrum;
use crate::import::budget::Budget;
use crate::import::geometry::transforms::{from_columns, look_at};
use crate::import::text::{Words, expected};

/// An XML element whose attributes have been substituted.
pub struct Element<'a> {
    pub tag: &'a str,
    pub attributes: Vec<(&'a str, String)>,
}

impl Element<'_> {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|attribute| attribute.0 == name).map(|attribute| attribute.1.as_str())
    }

    pub fn required(&self, name: &str) -> Checked<&str> {
        self.get(name).ok_or_else(|| format!("<{}> needs the attribute {name:?}", self.tag))
    }

    /// From `value`, or else from `x`, `y` and `z`.
    fn vector(&self, default: f32) -> Checked<Vec3> {
        let axis = |name| self.get(name).map_or(Ok(default), number);
        self.get("value").map_or_else(|| Ok(Vec3::new(axis("x")?, axis("y")?, axis("z")?)), vector)
    }
}

/// Separated by white space, commas or, in spectra, colons.
pub fn numbers(text: &str) -> Checked<Vec<f32>> {
    let words = text.split([' ', '\t', '\r', '\n', ',', ':']).filter(|word| !word.is_empty());
    words.map(|word| Words { rest: word.as_bytes() }.number()).collect()
}

fn number(text: &str) -> Checked<f32> {
    if let [number] = numbers(text)?[..] { Ok(number) } else { Err(format!("expected one number, but found {text:?}")) }
}

/// Three numbers, or one for all three.
fn vector(text: &str) -> Checked<Vec3> {
    match numbers(text)?[..] {
        [all] => Ok(Vec3::splat(all)),
        [x, y, z] => Ok(Vec3::new(x, y, z)),
        ref others => Err(format!("expected one number or three, but found {}", others.len())),
    }
}

pub fn value(element: &Element) -> Checked<Value> {
    let text = element.required("value");
    Ok(match element.tag {
        "float" => Value::Numbers(vec![number(text?)?]),
        "integer" => {
            let text = text?.trim();
            let integer: i64 = text.parse().map_err(|_| expected("an integer", text.as_bytes()))?;
            Value::Integers(vec![integer.clamp(i32::MIN.into(), i32::MAX.into()) as i32])
        }
        "boolean" => {
            let text = text?.to_ascii_lowercase();
            Value::Bool(text.parse().map_err(|_| expected("true or false", text.as_bytes()))?)
        }
        "string" => Value::Texts(vec![text?.into()]),
        "point" | "vector" => Value::Numbers(element.vector(0.0)?.to_array().into()),
        "rgb" => Value::Rgb(vector(text?)?),
        "spectrum" => Value::Spectrum(match numbers(text?)?[..] {
            [flat] => Spectrum::Flat(flat),
            ref pairs => Spectrum::sampled(pairs)?,
        }),
        "ref" => Value::Reference(element.required("id")?.into()),
        tag => return Err(format!("<{tag}> is not a property of Mitsuba 3, and has no type")),
    })
}

pub fn spectrum_file(path: &Path, budget: &Budget) -> Checked<Value> {
    Spectrum::read(path, budget).map(Value::Spectrum).within(path.display())
}

/// One step of a `<transform>`.
pub fn transform(step: &Element) -> Checked<Affine3A> {
    match step.tag {
        "translate" => step.vector(0.0).map(Affine3A::from_translation),
        "scale" => step.vector(1.0).map(Affine3A::from_scale),
        // Mitsuba does not normalise the axis, so a long one also stretches.
        "rotate" => Ok(Affine3A::from_axis_angle(step.vector(0.0)?, number(step.required("angle")?)?.to_radians())),
        "lookat" | "lookAt" => {
            let (eye, target) = (vector(step.required("origin")?)?, vector(step.required("target")?)?);
            let up = step.get("up").map(vector).transpose()?.filter(|&up| up != Vec3::ZERO);
            look_at(eye, target, up.unwrap_or_else(|| (target - eye).normalize_or(Vec3::Z).any_orthonormal_pair().0))
        }
        "matrix" => {
            let rows = numbers(step.required("value")?)?;
            if rows.len() == 9 {
                return Ok(Affine3A::from_mat3(Mat3::from_cols_slice(&rows).transpose()));
            }
            ensure!(rows.len() == 16, "a matrix needs 9 or 16 numbers, not {}", rows.len());
            from_columns(Mat4::from_cols_slice(&rows).transpose().to_cols_array())
        }
        tag => Err(format!("<{tag}> is not a transform")),
    }
}
