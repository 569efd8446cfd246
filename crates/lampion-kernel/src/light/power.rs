//! The integer CDF that picks an emissive triangle by its power.

use bytemuck::{Pod, Zeroable};

use crate::builtin::mul_high;
use crate::scene::Scene;

/// The weights' total before each positive emitter is raised to one unit.
pub const POWER_RESOLUTION: u32 = 1 << 24;
/// The guide has an entry for each value of this many top bits of a ticket.
pub const POWER_GUIDE_BITS: u32 = 15;

/// What the tickets that share their top bits can pick.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct PowerGuide {
    /// The first emitter.
    pub first: u32,
    /// The last emitter.
    pub last: u32,
    /// The inclusive sums at `first` and the emitter after it, which settle most searches.
    pub sums: [u32; 2],
}

/// The emitter that a uniform `ticket` picks, with its `probability`. There must be one. The search starts from a
/// guide table (Chen and Asau 1974).
#[inline]
pub fn pick_by_power(scene: &Scene, ticket: u32) -> u32 {
    let unit = mul_high(ticket, scene.job.power_total);
    let guide = scene.power_guide.at(ticket >> (32 - POWER_GUIDE_BITS));
    let first = guide.first + (unit >= guide.sums[0]) as u32 + (unit >= guide.sums[1]) as u32;
    first_above(scene, first, if unit >= guide.sums[1] { guide.last } else { first }, unit)
}

/// The first index from `first` to `last` at which [`Scene::power_cdf`] is above `unit`, or else `last`.
#[inline]
pub fn first_above(scene: &Scene, first: u32, last: u32, unit: u32) -> u32 {
    let mut low = first;
    let mut high = last;
    while low < high {
        let middle = (low + high) >> 1_u32;
        if unit < scene.power_cdf.at(middle) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    low
}
