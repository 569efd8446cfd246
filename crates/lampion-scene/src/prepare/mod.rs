//! Turns a [`Scene`] into the kernel's buffers.

mod attributes;
mod bvh;
mod environment;
mod face;
mod filter;
mod geometry;
mod layers;
mod lights;
mod materials;
mod plastic;
mod quads;
mod sources;
mod textures;

use bytemuck::{Pod, Zeroable};
use lampion_kernel::builtin::Buffer;
use lampion_kernel::geometry::{HAS_COLORS, HAS_NORMALS};
use lampion_kernel::light::punctual::PunctualLight;
use lampion_kernel::material::{MATERIAL_ABSORBS, MATERIAL_BLACK_BACK};
use lampion_kernel::scene::{self as kernel, Features, Job, Wave};
use lampion_kernel::vector;

pub use self::bvh::Bvh;
pub use self::environment::{PreparedEnvironment, Sky};
pub use self::filter::filter_spans;
use self::geometry::Geometry;
pub use self::lights::{ClusterLayout, GraphTables, LightTree, PowerTable};
use self::materials::{ANY_ALPHA, Materials};
pub use self::sources::LightSource;
use self::sources::light_sources;

use crate::{Bounds, Scene, SceneError};

/// A scene in the kernel's form, without what depends on the sampler or the view.
#[derive(Debug)]
pub struct Prepared {
    geometry: Geometry,
    materials: Materials,
    lights: Vec<PunctualLight>,
    sources: Vec<LightSource>,
    bvh: Bvh,
}

impl Prepared {
    /// Validates `scene` and builds its BVH, with 4, 8 or 16 children to a node.
    pub fn new(scene: &Scene, node_width: usize) -> Result<Self, SceneError> {
        scene.validate()?;
        let materials = Materials::new(scene)?;
        let mut geometry = Geometry::new(scene, &materials)?;
        let bvh = Bvh::new(&mut geometry, node_width)?;
        Ok(Self { sources: light_sources(scene, &geometry), geometry, materials, lights: punctual_lights(scene), bvh })
    }

    /// Takes on the materials and lights of `scene`, whose meshes and instances must be those that were prepared.
    /// Returns false and changes nothing if a material has changed its kind, which the geometry depends on.
    pub fn relight(&mut self, scene: &Scene) -> Result<bool, SceneError> {
        scene.validate()?;
        let materials = Materials::new(scene)?;
        let kinds = |all: &Materials| Vec::from_iter(all.records.iter().map(|material| material.reflection.flags));
        if kinds(&materials) != kinds(&self.materials) {
            return Ok(false);
        }
        (self.materials, self.lights) = (materials, punctual_lights(scene));
        self.sources = light_sources(scene, &self.geometry);
        Ok(true)
    }

    /// Everything that gives light.
    pub fn light_sources(&self) -> &[LightSource] {
        &self.sources
    }

    /// The BVH.
    pub fn bvh(&self) -> &Bvh {
        &self.bvh
    }

    /// The box around all geometry, if there is any.
    pub fn bounds(&self) -> Option<Bounds> {
        self.bvh.bounds
    }

    /// The number of punctual lights.
    pub fn light_count(&self) -> u32 {
        self.lights.len() as u32
    }

    /// The number of emissive triangles, counting each instance.
    pub fn emitter_count(&self) -> u32 {
        self.geometry.emitter_count
    }

    /// The number of instances that emit.
    pub fn emissive_instance_count(&self) -> u32 {
        self.geometry.emissive_placements.len() as u32
    }

    /// The code that the scene needs under this sampler version, without what the settings add.
    pub fn features(&self, sampler: u32) -> Features {
        Features {
            sampler,
            instances: (self.geometry.instances.len() > 1).into(),
            alpha: self.materials.any(ANY_ALPHA).into(),
            attributes: (self.geometry.corners.iter().any(|corners| corners.layout & (HAS_NORMALS | HAS_COLORS) != 0)
                || !self.materials.textures.is_empty())
            .into(),
            layers: (!self.materials.layers.is_empty()).into(),
            interiors: self.materials.any(MATERIAL_ABSORBS | MATERIAL_BLACK_BACK).into(),
            ..Features::default()
        }
    }

    /// The kernel's view of the scene, with the samplers' buffers left empty.
    pub fn view<'a>(&'a self, features: &'a Features, job: &'a Job, wave: &'a Wave) -> kernel::Scene<'a> {
        kernel::Scene {
            features,
            job,
            wave,
            node_rows: Buffer(bytemuck::cast_slice(&self.bvh.rows)),
            quads: Buffer(&self.geometry.quads),
            instances: Buffer(&self.geometry.instances),
            corners: Buffer(&self.geometry.corners),
            attributes: Buffer(&self.geometry.attributes),
            materials: Buffer(&self.materials.records),
            layers: Buffer(&self.materials.layers),
            textures: Buffer(&self.materials.textures),
            texels: Buffer(&self.materials.texels),
            environment_words: Buffer::default(),
            filter_spans: Buffer::default(),
            site_starts: Buffer::default(),
            site_patches: Buffer::default(),
            lights: Buffer(&self.lights),
            light_groups: Buffer::default(),
            emitters: Buffer::default(),
            power_cdf: Buffer::default(),
            power_guide: Buffer::default(),
            ltc_transforms: Buffer::default(),
            ltc_albedos: Buffer::default(),
            clusters: Buffer::default(),
            cluster_rows: Buffer::default(),
            cluster_links: Buffer::default(),
            pieces: Buffer::default(),
            piece_grids: Buffer::default(),
            routes: Buffer::default(),
            cells: Buffer::default(),
            corrections: Buffer::default(),
            correction_links: Buffer::default(),
        }
    }
}

fn punctual_lights(scene: &Scene) -> Vec<PunctualLight> {
    scene.lights.iter().zip(0..).map(lights::punctual).collect()
}

/// Sixteen words that one load fetches.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u32; 16]);

/// The kernel's form of a vector.
#[inline]
pub fn to_kernel(vector: impl Into<glam::Vec3>) -> vector::Vec3 {
    bytemuck::cast(vector.into())
}

/// The inverse of [`to_kernel`].
#[inline]
pub fn from_kernel(vector: vector::Vec3) -> glam::Vec3 {
    bytemuck::cast(vector)
}

/// Refuses more than `limit` things of one kind.
fn within_limit(count: u64, limit: u64, what: &str) -> Result<u32, SceneError> {
    if count > limit {
        return Err(SceneError::Invalid(format!("it has {count} {what}, and the limit is {limit}")));
    }
    Ok(count as u32)
}

/// Refuses a scene whose preparation would run out of memory, which aborts the process. No page is touched.
fn within_memory(count: u32, bytes_each: u64, what: &str) -> Result<(), SceneError> {
    let bytes = u64::from(count) * bytes_each;
    let mut trial = Vec::<u8>::new();
    let reserved = trial.try_reserve_exact(bytes.try_into().unwrap_or(usize::MAX));
    std::hint::black_box(trial);
    reserved.map_err(|_| SceneError::TooLarge(format!("its {count} {what} need about {} MiB", bytes >> 20)))
}

/// Takes the first `count` items off `free`, for a thread to fill.
fn take<'a, T>(free: &mut &'a mut [T], count: usize) -> &'a mut [T] {
    free.split_off_mut(..count).expect("room was made for all")
}

/// Moves the items that pass `test` to the front, without branching on it, and returns their number.
fn partition<T>(items: &mut [T], test: impl Fn(&T) -> bool) -> usize {
    let mut passed = 0;
    for index in 0..items.len() {
        let passes = test(&items[index]);
        items.swap(passed, index);
        passed += usize::from(passes);
    }
    passed
}
