//! The passes of the built-in render graphs, and the scene interface that they and edited passes are written against.
//!
//! A pass runs once for each cell of the buffers that it writes, and traces its rays where it needs them. Whatever a
//! pass reaches outside `crates/lampion/graphs/interface.txt` is exported with it, for users to edit.

mod cells;
mod interface;
mod settings;
mod templates;

pub use cells::*;
pub use interface::*;
pub use settings::*;
pub use templates::*;

use crate::geometry::Ray;
use crate::intersection::Crossing;
use crate::vector::Rgb;

/// The rays and the buffers of a built-in pass. Without `_at`, a port is read at the pass's own pixel.
pub trait Ports {
    /// The first crossing of `ray`.
    fn first_crossing(&mut self, ray: Ray) -> Crossing;
    /// Whether `ray` crosses nothing.
    fn crosses_nothing(&mut self, ray: Ray) -> bool;
    /// Reads `hits`.
    fn load_hits(&mut self) -> RayHit;
    /// Reads `hits` at any pixel.
    fn load_hits_at(&mut self, pixel: u32) -> RayHit;
    /// Reads `previous_hits`.
    fn load_previous_hits(&mut self) -> RayHit;
    /// Reads `reservoirs`.
    fn load_reservoirs(&mut self) -> PointReservoir;
    /// Reads `reservoirs` at any pixel.
    fn load_reservoirs_at(&mut self, pixel: u32) -> PointReservoir;
    /// Reads `history`.
    fn load_history(&mut self) -> PointReservoir;
    /// Reads an element of `sums`.
    fn load_sums(&mut self, index: u32) -> f32;
    /// Writes `hits`.
    fn store_hits(&mut self, found: RayHit);
    /// Writes `result`.
    fn store_result(&mut self, reservoir: PointReservoir);
    /// Writes an element of `sums`.
    fn store_sums(&mut self, index: u32, sum: f32);
    /// Writes `color`.
    fn store_color(&mut self, color: Rgb);
    /// Writes an element of `colors`.
    fn store_colors(&mut self, index: u32, color: Rgb);
}
