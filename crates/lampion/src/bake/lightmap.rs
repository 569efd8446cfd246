//! Irradiance over the surfaces of instances.

use glam::{DVec2, DVec3, UVec2, Vec3};
use lampion_kernel::path::SitePatch;
use lampion_scene::prepare::to_kernel;

use super::coverage::{Fragment, Outline, area, corner_weights, unwrapped};
use super::dilation::dilate;
use super::lightmap_plan::{LightmapPlan, PlannedMap};
use super::selection::names;
use super::{Baker, Sites, Task};
use crate::{Picture, Result};

impl PlannedMap<'_> {
    /// Appends the patches of a fragment, each with its area in the texel as its share.
    fn add_patches(&self, uv_set: usize, fragment: Fragment, patches: &mut Vec<SitePatch>) {
        let (triangle, texel) = (fragment.triangle as usize, self.coverage.place(fragment));
        let flat = unwrapped(self.placement.mesh, uv_set, self.coverage.size, triangle);
        let corners = self.placement.corners(triangle);
        let front = self.placement.front(corners).unwrap_or(DVec3::Y);
        let lift = self.placement.lift(triangle, front);
        let (corners, normals) = (corners.map(|at| at + lift), self.placement.normals(triangle).unwrap_or([front; 3]));
        let patch = |part: [DVec2; 3], share: f64, is_triangle: bool| {
            let weights = part.map(|point| corner_weights(flat, point));
            let [[corner, first, second], [normal, first_step, second_step]] = [corners, normals].map(|[a, b, c]| {
                let [start, first, second] = weights.map(|[u, v, w]| a * u + b * v + c * w);
                [start, first - start, second - start].map(|vector| to_kernel(vector.as_vec3()))
            });
            SitePatch {
                corner,
                edges: [first, second],
                normal,
                normal_steps: [first_step, second_step],
                front: to_kernel(front.as_vec3()),
                share_start: 0.0,
                share: share as f32,
                is_triangle: is_triangle.into(),
            }
        };
        let outline = Outline::within(flat, texel);
        if outline.area() > 1.0 - 1e-9 {
            patches.push(patch([DVec2::ZERO, DVec2::X, DVec2::Y].map(|step| texel.as_dvec2() + step), 1.0, false));
        } else {
            patches.extend(outline.fan().map(|part| patch(part, area(part), true)));
        }
    }
}

/// The light on the front of one instance. Its pictures have UV (0, 0) at their top left.
#[derive(Clone, Debug, PartialEq)]
pub struct Lightmap {
    /// The instance's index in the scene.
    pub instance: usize,
    /// The names of its node, its mesh and its material.
    pub names: [String; 3],
    /// The mean irradiance over the covered part of each texel, dilated into the others.
    pub irradiance: Picture,
    /// The standard error of each covered texel.
    pub error: Picture,
    /// Whether a triangle covers any of each texel.
    pub covered: Vec<bool>,
}

impl Baker<'_> {
    /// Bakes a lightmap for each instance of `plan`, which must be of the renderer's scene.
    pub fn lightmaps(&mut self, plan: &LightmapPlan) -> Result<Vec<Lightmap>> {
        self.begin();
        let blank = |map: &PlannedMap| {
            let UVec2 { x: width, y: height } = map.coverage.size;
            let black = Picture { width, height, pixels: vec![Vec3::ZERO; (width * height) as usize] };
            let (names, covered) = (names(plan.scene, map.instance).map(Into::into), vec![false; black.pixels.len()]);
            Lightmap { instance: map.instance, names, irradiance: black.clone(), error: black, covered }
        };
        let mut lightmaps: Vec<_> = plan.maps.iter().map(blank).collect();
        let (mut to_add, mut to_take, mut patches) = (plan.texels(), plan.texels(), Vec::new());
        let add = |_, sites: &mut Sites| {
            let (map, fragments) = to_add.next().expect("the texels were counted");
            fragments.iter().for_each(|&part| plan.maps[map].add_patches(plan.options.uv_set, part, &mut patches));
            sites.add(patches.drain(..));
        };
        let samples = self.settings.transport.samples;
        self.measure(Task { items: plan.texels().count(), sites_each: 1, samples, share: 1.0 }, add, |_, found| {
            let (map, fragments) = to_take.next().expect("the texels were counted");
            let (map, texel) = (&mut lightmaps[map], fragments[0].texel as usize);
            (map.irradiance.pixels[texel], map.error.pixels[texel]) = (found[0].value, found[0].error);
            map.covered[texel] = true;
        })?;
        for Lightmap { irradiance, covered, .. } in &mut lightmaps {
            let size = glam::UVec3::new(irradiance.width, irradiance.height, 1);
            dilate(&mut irradiance.pixels, covered.clone(), size, plan.options.padding);
        }
        Ok(lightmaps)
    }
}
