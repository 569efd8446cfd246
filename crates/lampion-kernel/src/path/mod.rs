//! The path integrator, as stages that hand work to each other through a [`Sink`].
//!
//! A back end runs [`start_path`] for each sample of a wave. For each bounce it then traces the queued paths, and
//! runs [`arrive`], [`gather_emission`] and [`scatter`] on their queues. At the end, [`resolve_sample`] adds up each
//! sample's deposits.

mod film;
mod guides;
mod sites;
mod stages;
mod vertex;

use bytemuck::{Pod, Zeroable};
pub use film::*;
pub use guides::*;
pub use sites::*;
pub use stages::*;
pub use vertex::*;

use crate::geometry::{Hit, Ray};
use crate::light::learned::Lesson;
use crate::vector::{Rgb, Vec3};

/// A path whose next ray is yet to be traced.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Path {
    /// Where the ray starts.
    pub origin: Vec3,
    /// The path's sample in the wave, then its branch in the low bits.
    pub slot: u32,
    /// The ray's unit direction.
    pub direction: Vec3,
    /// The density of the ray, for MIS.
    pub density: f32,
    /// What the light that the ray finds is multiplied by.
    pub throughput: Rgb,
    /// The MIS weight of a constant environment, should the ray escape. A map's is only worked out then, and this is
    /// the number of light samples that it has competed with.
    pub environment_weight: f32,
    /// The last vertex, which MIS rebuilds in the rare case that the ray finds an emitter.
    pub previous_hit: Hit,
    /// The direction of the ray that found it.
    pub previous_direction: Vec3,
    /// How far the ray goes.
    pub reach: f32,
}

impl Path {
    /// The ray to trace.
    #[inline]
    pub fn ray(self) -> Ray {
        Ray::new(self.origin, self.direction, self.reach)
    }
}

/// A path at a surface that reflects.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Arrival {
    /// Where it arrived.
    pub hit: Hit,
    /// The unit direction in which it travelled.
    pub direction: Vec3,
    /// As in [`Path`].
    pub slot: u32,
    /// As in [`Path`].
    pub throughput: Rgb,
    /// Fills the record to a multiple of 16 bytes.
    pub padding: u32,
}

/// Which code an [`Arrival`] will mostly run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShadeKind {
    /// A diffuse lobe alone.
    Diffuse,
    /// The plain BSDF with its specular lobe.
    Glossy,
    /// The layered BSDF.
    Layered,
}

/// A path at a surface that emits.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Sighting {
    /// The path, with the ray that found it.
    pub path: Path,
    /// Where it arrived.
    pub hit: Hit,
}

/// Light that counts if a ray is clear.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct ShadowRay {
    /// The ray.
    pub ray: Ray,
    /// What to deposit.
    pub value: Rgb,
    /// Where to deposit it.
    pub target: u32,
}

/// The queues and the film, which each back end keeps in its own way.
pub trait Sink {
    /// Traces `path` in the next round, and runs [`arrive`] on it.
    fn extend(&mut self, path: Path);
    /// Runs [`gather_emission`] in this round.
    fn sight(&mut self, sighting: Sighting);
    /// Runs [`scatter`] in this round. Arrivals of different kinds are best kept apart.
    fn shade(&mut self, arrival: Arrival, kind: ShadeKind);
    /// Deposits the shadow ray's value if it is clear.
    fn connect(&mut self, shadow: ShadowRay);
    /// Hands `lesson` to the learner, with its estimate set to zero if `ray` is blocked.
    fn teach(&mut self, ray: Ray, lesson: Lesson);
    /// Adds `value` to the wave's deposit at `target`. No two paths share a target.
    fn deposit(&mut self, target: u32, value: Rgb);
}
