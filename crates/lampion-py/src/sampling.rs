//! The kernel's sampling primitives, over the rows of an array.

use lampion::kernel::polygon::{
    ConvexPolygon, Ltc, LtcPolygon, PolygonTechnique, RelativeTriangle, approximate_form_factor,
    clamped_optimal_weight, clip_shading_normal, supported_form_factor,
};
use lampion::kernel::random::{PICTURE_STREAM, Random, unit_float};
use lampion::kernel::reservoir::Reservoir;
use lampion::kernel::vector::{Vec2, Vec3};
use lampion::kernel::warp::{cosine_hemisphere, uniform_triangle};
use lampion::scene::fitted_lobe;
use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::errors::SettingError;

/// The arguments of one call, which are taken from the front.
struct Row<'a>(&'a [f32]);

impl Row<'_> {
    fn take<T: bytemuck::Pod>(&mut self) -> Option<T> {
        Some(bytemuck::pod_read_unaligned(bytemuck::cast_slice(self.0.split_off(..size_of::<T>() / 4)?)))
    }

    fn triangle(&mut self) -> Option<RelativeTriangle> {
        Some(RelativeTriangle::through(self.take()?, self.take()?, self.take()?))
    }

    /// A lobe, and all the rest as vertices.
    fn polygon(&mut self) -> Option<LtcPolygon> {
        let lobe = self.take()?;
        let polygon = std::iter::from_fn(|| self.take()).try_fold(ConvexPolygon::EMPTY, ConvexPolygon::with_vertex)?;
        Some(LtcPolygon::prepare(&polygon, lobe))
    }
}

fn numbers(value: impl bytemuck::Pod, out: &mut Vec<f32>) {
    out.extend_from_slice(bytemuck::cast_slice(&[value]));
}

/// Appends the results of one call, unless the primitive is unknown or the row does not fit it.
fn call(primitive: &str, mut row: Row, out: &mut Vec<f32>) -> Option<()> {
    match primitive {
        "polygon_integral" => out.push(row.polygon()?.integral()),
        "sample_polygon" => {
            let point: Vec2 = row.take()?;
            let sample = row.polygon()?.sample(point);
            numbers(sample.map_or(Vec3::ZERO, |sample| sample.direction), out);
            out.push(sample.map_or(0.0, |sample| sample.density));
        }
        "polygon_density" => {
            let direction = row.take()?;
            out.push(row.polygon()?.density(direction));
        }
        "approximate_form_factor" => out.push(approximate_form_factor(row.triangle()?)),
        "supported_form_factor" => out.push(supported_form_factor(row.triangle()?)),
        "fitted_lobe" => {
            let [roughness, view_cosine, reflectance] = row.take()?;
            let lobe = fitted_lobe(roughness, view_cosine, reflectance);
            numbers(lobe.shape, out);
            out.push(lobe.albedo.at_reflectance(reflectance));
        }
        "sample_lobe" => numbers(row.take::<Ltc>()?.sample(row.take()?), out),
        "lobe_density" => out.push(row.take::<Ltc>()?.density(row.take()?)),
        "clamped_optimal_weight" => {
            let [own, other] =
                row.take::<[[f32; 2]; 2]>()?.map(|[density, coefficient]| PolygonTechnique { density, coefficient });
            out.push(clamped_optimal_weight(own, other, row.take()?));
        }
        "clip_shading_normal" => numbers(clip_shading_normal(row.take()?, row.take()?), out),
        "reservoir_choice" => {
            let (mut reservoir, (weights, tickets)) = (Reservoir::EMPTY, row.0.split_at(row.0.len() / 2));
            for (item, (&weight, &ticket)) in (0..).zip(weights.iter().zip(tickets)) {
                reservoir.offer(item, weight, ticket);
            }
            out.extend(reservoir.chosen().map_or([-1.0, 0.0], |item| [item as f32, reservoir.probability()]));
        }
        "cosine_hemisphere" => numbers(cosine_hemisphere(row.take()?), out),
        "uniform_triangle" => numbers(uniform_triangle(row.take()?), out),
        _ => return None,
    }
    Some(())
}

/// The results for each row of arguments, one after another.
#[pyfunction]
pub fn apply_primitive<'py>(
    py: Python<'py>,
    primitive: &str,
    rows: PyReadonlyArray2<f32>,
) -> PyResult<Bound<'py, numpy::PyArray1<f32>>> {
    let (arguments, width) = (rows.as_slice()?, rows.shape()[1].max(1));
    let mut results = Vec::new();
    py.detach(|| arguments.chunks(width).try_for_each(|row| call(primitive, Row(row), &mut results)))
        .ok_or_else(|| SettingError::new_err(format!("{primitive} does not take these arguments")))?;
    Ok(results.into_pyarray(py))
}

/// The first points of a pixel's scrambled Sobol sequence for one pair of dimensions.
#[pyfunction]
pub fn sobol_points(py: Python<'_>, count: usize, seed: u64, pixel: u32, pair: u32) -> Bound<'_, PyArray2<f32>> {
    let random = Random { seed: [seed as u32, (seed >> 32) as u32], pixel, sample: 0, stream: PICTURE_STREAM };
    let value = |(sample, axis): (usize, usize)| {
        unit_float(Random { sample: sample as u32, ..random }.sobol(pair).point()[axis])
    };
    py.detach(|| Array2::from_shape_fn((count, 2), value)).into_pyarray(py)
}
