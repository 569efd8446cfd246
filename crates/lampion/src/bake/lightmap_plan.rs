//! Which instances get lightmaps, how large those are, and which texels they cover.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use glam::UVec2;
use lampion_scene::Scene;

use super::coverage::{Coverage, Fragment, unwrapped_area};
use super::placement::Placement;
use super::selection::{label, select};
use crate::Result;
use crate::settings::require;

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
    pub(super) scene: &'a Scene,
    pub(super) options: LightmapOptions,
    pub(super) maps: Vec<PlannedMap<'a>>,
    notes: Vec<String>,
}

pub(super) struct PlannedMap<'a> {
    pub instance: usize,
    pub placement: Placement<'a>,
    pub coverage: Arc<Coverage>,
}

impl<'a> LightmapPlan<'a> {
    /// Fails, naming the meshes, if a UV set overlaps itself or leaves the unit square, or if one that was asked for by
    /// name is missing.
    pub fn new(scene: &'a Scene, options: &LightmapOptions) -> Result<Self> {
        let LightmapOptions { uv_set, padding, .. } = *options;
        let most = LightmapOptions::MAX_PADDING;
        require(padding <= most, format!("the padding is {padding}; it must be at most {most}"))?;
        let mesh_of = |instance: usize| scene.instances[instance].mesh;
        let (instances, lacking): (Vec<_>, Vec<_>) = select(scene, &options.only)?.into_iter().partition(|&instance| {
            scene.meshes[mesh_of(instance)].uv_sets.get(uv_set).is_some_and(|uvs| !uvs.is_empty())
        });
        let meshes = |instances: &[usize]| listed(instances.iter().map(|&instance| label(scene, instance)), ", ");
        let mut notes = Vec::new();
        if !lacking.is_empty() {
            let lack = format!("UV set {uv_set} (TEXCOORD_{uv_set}) is missing from {}", meshes(&lacking));
            require(options.only.is_empty() && !instances.is_empty(), lack.clone())?;
            notes.push(format!("{lack}, so no lightmap is made there."));
        }

        let sizes = instances.iter().map(|&instance| options.size(scene, instance)).collect::<Result<Vec<_>>>()?;
        let texels: u64 = sizes.iter().map(|size| u64::from(size.element_product())).sum();
        let most = LightmapOptions::MAX_TEXELS;
        require(texels <= most, format!("the {} lightmaps have {texels} texels; the limit is {most}", sizes.len()))?;

        let mut uses = vec![0_usize; scene.meshes.len()];
        scene.instances.iter().for_each(|instance| uses[instance.mesh] += 1);
        let (mut coverages, mut maps, mut faults) = (HashMap::new(), Vec::new(), Vec::new());
        for (instance, size) in instances.into_iter().zip(sizes) {
            let placement = Placement::new(scene, instance, uses[mesh_of(instance)] > 1);
            let cover = || Coverage::new(placement.mesh, uv_set, size).map(Arc::new);
            match coverages.entry((mesh_of(instance), size)).or_insert_with(cover) {
                Ok(coverage) => maps.push(PlannedMap { instance, placement, coverage: coverage.clone() }),
                Err(fault) => faults.push(format!("of {} {fault}", label(scene, instance))),
            }
        }
        require(faults.is_empty(), format!("UV set {uv_set} {}", listed(faults, "; that ")))?;
        let overlapping: Vec<_> = maps.iter().filter(|map| map.coverage.overlaps).map(|map| map.instance).collect();
        if !overlapping.is_empty() {
            let meshes = meshes(&overlapping);
            notes.push(format!("UV set {uv_set} overlaps itself slightly in {meshes}; texels there get the mean."));
        }
        Ok(Self { scene, options: options.clone(), maps, notes })
    }

    /// What is left out or approximated: one sentence each, for the user.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The fragments of each covered texel, after the index of its map.
    pub(super) fn texels(&self) -> impl Iterator<Item = (usize, &[Fragment])> {
        let maps = self.maps.iter().enumerate();
        maps.flat_map(|(index, map)| map.coverage.texels().map(move |texel| (index, texel)))
    }
}

/// The first few different items, and the number of the others.
fn listed(items: impl IntoIterator<Item = String>, separator: &str) -> String {
    const SHOWN: usize = 8;
    let mut seen = HashSet::new();
    let items: Vec<_> = items.into_iter().filter(|item| seen.insert(item.clone())).collect();
    let shown = items[..items.len().min(SHOWN)].join(separator);
    if items.len() > SHOWN { format!("{shown}, and {} more", items.len() - SHOWN) } else { shown }
}
