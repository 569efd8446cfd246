//! Irradiance over the surfaces of instances.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use glam::{DVec2, DVec3, UVec2, Vec3};
use lampion_kernel::path::SitePatch;
use lampion_scene::Scene;
use lampion_scene::prepare::to_kernel;

use super::coverage::{Coverage, Fragment, Outline, area, corner_weights, unwrapped, unwrapped_area};
use super::dilation::dilate;
use super::placement::Placement;
use super::selection::{label, names, select};
use super::{Baker, Sites, Task};
use crate::settings::require;
use crate::{Error, Picture, Result};

/// How large each lightmap is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Resolution {
    /// This width and height.
    Size(UVec2),
    /// A square with about this many texels along a unit of the world, and at least the least side.
    Density(f32),
}

/// Which instances get lightmaps, and of what kind.
#[derive(Clone, Debug, PartialEq)]
pub struct LightmapOptions {
    /// Patterns for the names of nodes, meshes or materials, in which `*` stands for any text and `?` for one
    /// character. Without any, every instance that has the UV set is baked.
    pub only: Vec<String>,
    /// The UV set, from 0.
    pub uv_set: usize,
    /// The size of each.
    pub resolution: Resolution,
    /// The texels by which each chart is dilated.
    pub padding: u32,
}

impl Default for LightmapOptions {
    fn default() -> Self {
        Self { only: Vec::new(), uv_set: 1, resolution: Resolution::Size(UVec2::splat(256)), padding: 4 }
    }
}

impl LightmapOptions {
    /// The lengths that a side may have.
    pub const SIDES: std::ops::RangeInclusive<u32> = 2..=8192;
    /// The most texels in all lightmaps of one bake.
    pub const MAX_TEXELS: u64 = 1 << 27;
    /// The greatest padding.
    pub const MAX_PADDING: u32 = 64;

    fn size(&self, scene: &Scene, instance: usize) -> Result<UVec2> {
        let (least, most) = Self::SIDES.into_inner();
        let size = match self.resolution {
            Resolution::Size(size) => size,
            Resolution::Density(density) => {
                require(density > 0.0, format!("{density} texels per unit; there must be more than none"))?;
                let placement = Placement::new(scene, instance, true);
                let corners = (0..placement.mesh.triangles.len()).map(|triangle| placement.corners(triangle));
                let surface: f64 = corners.map(|[a, b, c]| 0.5 * (b - a).cross(c - a).length()).sum();
                let stretch = Some(surface / unwrapped_area(placement.mesh, self.uv_set)).filter(|it| it.is_finite());
                UVec2::splat(((f64::from(density) * stretch.unwrap_or(0.0).sqrt()).round() as u32).max(least))
            }
        };
        let UVec2 { x: width, y: height } = size;
        require(
            size.min_element() >= least && size.max_element() <= most,
            format!(
                "the lightmap of {} would be {width}x{height}; each side must be from {least} to {most}",
                label(scene, instance)
            ),
        )?;
        Ok(size)
    }
}

/// The texels to bake. Making it checks the UVs, and needs no renderer.
pub struct LightmapPlan<'a> {
    scene: &'a Scene,
    options: LightmapOptions,
    maps: Vec<PlannedMap<'a>>,
    notes: Vec<String>,
}

struct PlannedMap<'a> {
    instance: usize,
    placement: Placement<'a>,
    coverage: Arc<Coverage>,
}

impl<'a> LightmapPlan<'a> {
    /// Fails, naming the mesh, if a UV set overlaps itself or leaves the unit square, or if one that was asked for by
    /// name is missing.
    pub fn new(scene: &'a Scene, options: &LightmapOptions) -> Result<Self> {
        let LightmapOptions { uv_set, padding, .. } = *options;
        let most = LightmapOptions::MAX_PADDING;
        require(padding <= most, format!("the padding is {padding}; it must be at most {most}"))?;
        let mesh_of = |instance: usize| scene.instances[instance].mesh;
        let (instances, lacking): (Vec<_>, Vec<_>) = select(scene, &options.only)?.into_iter().partition(|&instance| {
            scene.meshes[mesh_of(instance)].uv_sets.get(uv_set).is_some_and(|uvs| !uvs.is_empty())
        });
        let mut notes = Vec::new();
        if !lacking.is_empty() {
            let lack = format!("UV set {uv_set} (TEXCOORD_{uv_set}) is missing from {}", listed(scene, &lacking));
            require(options.only.is_empty() && !instances.is_empty(), lack.clone())?;
            notes.push(format!("{lack}, so no lightmap is made there."));
        }

        let sizes = instances.iter().map(|&instance| options.size(scene, instance)).collect::<Result<Vec<_>>>()?;
        let texels: u64 = sizes.iter().map(|size| u64::from(size.element_product())).sum();
        let most = LightmapOptions::MAX_TEXELS;
        require(texels <= most, format!("the {} lightmaps have {texels} texels; the limit is {most}", sizes.len()))?;

        let mut uses = vec![0_usize; scene.meshes.len()];
        scene.instances.iter().for_each(|instance| uses[instance.mesh] += 1);
        let (mut coverages, mut maps, mut overlapping) = (HashMap::new(), Vec::new(), Vec::new());
        for (instance, size) in instances.into_iter().zip(sizes) {
            let placement = Placement::new(scene, instance, uses[mesh_of(instance)] > 1);
            let coverage = match coverages.get(&(mesh_of(instance), size)) {
                Some(known) => Arc::clone(known),
                None => {
                    let blame =
                        |fault| Error::Setting(format!("UV set {uv_set} of {} {fault}", label(scene, instance)));
                    let coverage = Arc::new(Coverage::new(placement.mesh, uv_set, size).map_err(blame)?);
                    overlapping.extend(coverage.overlaps.then_some(instance));
                    coverages.insert((mesh_of(instance), size), coverage.clone());
                    coverage
                }
            };
            maps.push(PlannedMap { instance, placement, coverage });
        }
        if !overlapping.is_empty() {
            let meshes = listed(scene, &overlapping);
            notes.push(format!("UV set {uv_set} overlaps itself slightly in {meshes}; texels there get the mean."));
        }
        Ok(Self { scene, options: options.clone(), maps, notes })
    }

    /// What is left out or approximated: one sentence each, for the user.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    fn texels(&self) -> impl Iterator<Item = (usize, &[Fragment])> {
        let maps = self.maps.iter().enumerate();
        maps.flat_map(|(index, map)| map.coverage.texels().map(move |texel| (index, texel)))
    }
}

/// The meshes of the first few of these instances.
fn listed(scene: &Scene, instances: &[usize]) -> String {
    const SHOWN: usize = 8;
    let mut seen = HashSet::new();
    let labels = instances.iter().map(|&instance| label(scene, instance));
    let labels: Vec<_> = labels.filter(|label| seen.insert(label.clone())).collect();
    let shown = labels[..labels.len().min(SHOWN)].join(", ");
    if labels.len() > SHOWN { format!("{shown} and {} more", labels.len() - SHOWN) } else { shown }
}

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
