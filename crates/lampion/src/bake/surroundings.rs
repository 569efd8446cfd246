//! Where a probe stands among the geometry: on a surface, or buried behind some.

use std::f32::consts::TAU;

use glam::Vec3;
use lampion_kernel::geometry::{ROUNDING, Ray, clearance};
use lampion_kernel::surface::SurfacePoint;
use lampion_scene::prepare::{from_kernel, to_kernel};

use super::Probe;
use crate::{Renderer, Result};

/// The rays that tell whether a probe is buried.
const RAYS: usize = 64;
/// The probes whose rays are traced together.
const BATCH_PROBES: usize = 1 << 15;
/// A probe within this many clearances of a surface is meant to lie on it.
const ON_SURFACE: f32 = 16.0;

#[derive(Clone, Copy)]
pub(super) struct Standing {
    /// Where its rays start.
    pub origin: Vec3,
    pub normal: Option<Vec3>,
    /// Whether more than a quarter of its rays find the back of a triangle.
    pub buried: bool,
}

/// One of `count` directions on a Fibonacci spiral: over the sphere, or by the cosine about a unit `normal`.
pub(crate) fn spread_direction(normal: Option<Vec3>, index: u32, count: u32) -> Vec3 {
    let share = (index as f32 + 0.5) / count as f32;
    let height = if normal.is_some() { share.sqrt() } else { 2.0 * share - 1.0 };
    let (sine, cosine) = (TAU * (index as f32 * 0.618_034 + 0.1).fract()).sin_cos();
    let axis = normal.unwrap_or(Vec3::Y);
    let (across, along) = axis.any_orthonormal_pair();
    (across * cosine + along * sine) * (1.0 - height * height).sqrt() + axis * height
}

/// The standing of each valid probe.
pub(super) fn survey(renderer: &mut Renderer, probes: &[Probe]) -> Result<Vec<Standing>> {
    let mut standings = Vec::with_capacity(probes.len());
    for probes in probes.chunks(BATCH_PROBES) {
        let mut batch = lifted(renderer, probes)?;
        let rays_of = |&Standing { origin, normal, .. }: &Standing| {
            let direction = move |index| to_kernel(spread_direction(normal, index, RAYS as u32));
            (0..RAYS as u32).map(move |index| Ray::new(to_kernel(origin), direction(index), 1e30))
        };
        let rays: Vec<_> = batch.iter().flat_map(rays_of).collect();
        let points = renderer.surface_points(&rays)?;
        for ((standing, rays), points) in batch.iter_mut().zip(rays.chunks(RAYS)).zip(points.chunks(RAYS)) {
            let found =
                rays.iter().zip(points).filter_map(|(ray, point)| Some(point.as_ref()?.normal.dot(ray.direction)));
            standing.buried = 4 * found.filter(|&cosine| cosine > 0.0).count() > RAYS;
        }
        standings.append(&mut batch);
    }
    Ok(standings)
}

/// Moves each probe that lies on a surface, to within rounding, just clear of it on the side of its normal.
fn lifted(renderer: &mut Renderer, probes: &[Probe]) -> Result<Vec<Standing>> {
    let magnitude = renderer.geometry_bounds().map_or(0.0, |bounds| bounds.min.abs().max(bounds.max.abs()).length());
    let search = ON_SURFACE * ROUNDING * magnitude;
    let downwards = |probe: &Probe| {
        let normal = probe.unit_normal().unwrap_or(Vec3::Y);
        Ray::new(to_kernel(probe.position + search * normal), to_kernel(-normal), 2.0 * search)
    };
    let points = renderer.surface_points(&probes.iter().map(downwards).collect::<Vec<_>>())?;
    let standing = |(probe, point): (&Probe, Option<SurfacePoint>)| {
        let normal = probe.unit_normal();
        let lift = normal.zip(point).map(|(normal, point)| {
            let up = from_kernel(point.normal) * from_kernel(point.normal).dot(normal).signum();
            let gap = clearance(point.normal, point.magnitude);
            let height = (probe.position - from_kernel(point.position)).dot(up);
            let tolerance = ON_SURFACE * ROUNDING * point.magnitude.max_component();
            if height >= -tolerance { up * (2.0 * gap - height).max(0.0) } else { Vec3::ZERO }
        });
        Standing { origin: probe.position + lift.unwrap_or_default(), normal, buried: false }
    };
    Ok(probes.iter().zip(points).map(standing).collect())
}
