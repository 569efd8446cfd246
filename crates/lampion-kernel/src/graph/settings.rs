//! The settings that built-in passes read. In exported WGSL each is a constant, with its name in capitals.

use bytemuck::{Pod, Zeroable};

/// The values of a graph's settings.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct GraphSettings {
    /// `M`, the triangles from which one is resampled.
    pub ris_candidate_count: u32,
    /// `K`, the further ones that normalise the surrogate density.
    pub ris_normalization_candidate_count: u32,
    /// 0 for the exact target, and 1 for the approximate form factor.
    pub ris_target: u32,
    /// Which albedo the diffuse lobe is taken to have.
    pub ris_diffuse_albedo: u32,
    /// The LTC table is read at every this many cells.
    pub ris_ltc_step: u32,
    /// 2 for one to each lobe, and 1 for a random lobe.
    pub ris_shadow_rays: u32,
    /// Peters' `v`.
    pub projected_solid_angle_mis_visibility: f32,
    /// How light and BSDF samples are weighted.
    pub mis_heuristic: u32,
    /// 0 picks lights uniformly, and 1 by power.
    pub light_selector: u32,
    /// The new points for each sample.
    pub restir_candidate_count: u32,
    /// The most candidates that history counts as.
    pub restir_history: u32,
    /// The pixels that are reused.
    pub restir_neighbour_count: u32,
    /// How far those may be, in pixels.
    pub restir_radius: f32,
    /// The pixels along each side of a tile that weigh the emitters.
    pub tile_probes: u32,
    /// The least weight, as a share of the mean.
    pub tile_floor: f32,
    /// Fills the record to a multiple of 16 bytes.
    pub padding: u32,
}
