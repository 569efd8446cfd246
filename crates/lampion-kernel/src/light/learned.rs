//! What a pilot render has learned about each region of the scene, and the lessons that it learns from.

use bytemuck::{Pod, Zeroable};

use crate::builtin::max;
use crate::light::tree::{LEARNED_DEPTH, TREE_WIDTH};
use crate::math::TINY;
use crate::random::mix_bits;
use crate::scene::Scene;
use crate::surface::Surface;

/// The slots of the cells' hash table.
pub const CELL_SLOTS: u32 = 1 << 14;
/// The slots beside its own in which a cell may lie. Together they fill a cache line.
pub const CELL_PROBES: u32 = 3;

/// A cell's side is at most this share of its distance from the camera, or of an orthographic one's height.
pub const CELL_SIZE: f32 = 0.2;
/// Out of view, few pilot paths arrive. There, cells are sized as if they were this many times as far, and no nearer
/// than light travels.
const UNSEEN_DISTANCE: f32 = 2.5;
/// Half of the view, with a margin.
const HALF_VIEW: f32 = 0.55;

/// A region of space, for surfaces that face one way.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Cell {
    /// Its [`cell_key`], or 0 for a free slot.
    pub key: u32,
    /// The index of its correction at the root. Correction 0 changes nothing.
    pub correction: u32,
    /// How often to trace a path's last ray, which only serves MIS.
    pub last_ray_rate: f32,
    /// Fills the record to 16 bytes.
    pub padding: u32,
}

/// What one cell has learned about one node of the light tree.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Correction {
    /// Multiplies each child's importance.
    pub factors: [f32; TREE_WIDTH],
}

/// One light sample of the pilot.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Lesson {
    /// The receiver's [`cell_key`].
    pub cell: u32,
    /// The children taken, a nibble for each level from the lowest.
    pub turns: u32,
    /// The estimate's length as a colour; 0 if the light was hidden.
    pub estimate: f32,
    /// The MIS weight that a BSDF sample would have had in its direction.
    pub bsdf_share: f32,
    /// At each level reached, the probability of its node over the sum of that node's weights; else 0.
    pub trail: [f32; LEARNED_DEPTH],
    /// 1 if the vertex traces its BSDF rays anyway, to go on; 0 at a path's last vertex.
    pub continues: u32,
    /// Fills the record to a multiple of 16 bytes.
    pub padding: u32,
}

impl Lesson {
    /// The lesson once its shadow ray is known to be `clear` or not.
    #[inline]
    pub fn after_test(self, clear: bool) -> Self {
        Self { estimate: if clear { self.estimate } else { 0.0 }, ..self }
    }
}

/// Names the cell of `surface`, never with 0. Cells grow in powers of two with their distance from the camera.
#[inline]
pub fn cell_key(scene: &Scene, surface: Surface) -> u32 {
    let camera = scene.job.camera;
    let offset = surface.origin - camera.eye;
    let mut footprint =
        if camera.orthographic == 0 { offset.length() } else { camera.down.length() * camera.height as f32 };
    let extent = offset.dot(camera.forward) * camera.down.dot(camera.down) * HALF_VIEW;
    let unseen = (offset.dot(camera.right).abs() > extent * camera.width as f32)
        | (offset.dot(camera.down).abs() > extent * camera.height as f32);
    if scene.features.sites == 0 && camera.orthographic == 0 && unseen {
        footprint = UNSEEN_DISTANCE * max(footprint, scene.job.light_reach);
    }
    let size_bits = max(footprint * CELL_SIZE, TINY).to_bits() & 0x7f80_0000;
    let place = offset * (1.0 / f32::from_bits(size_bits));
    let facing = surface.frame.normal;
    let bin = (facing.x.mul_add(1.25, 1.5) as u32 * 3 + facing.y.mul_add(1.25, 1.5) as u32) * 3
        + facing.z.mul_add(1.25, 1.5) as u32;
    let kind = size_bits | bin << 1_u32 | surface.bsdf.is_glossy() as u32;
    let packed = (grid_index(place.x) << 10_u32 | grid_index(place.y)) << 10_u32 | grid_index(place.z);
    mix_bits(mix_bits(kind) ^ packed).max(1)
}

#[inline]
fn grid_index(coordinate: f32) -> u32 {
    // The odd shift keeps walls at round coordinates off the cells' faces.
    (coordinate + 0.371).floor() as i32 as u32 & 1023
}

/// The cell with this key, or one that has learned nothing.
#[inline]
pub fn find_cell(scene: &Scene, key: u32) -> Cell {
    for probe in 0..=CELL_PROBES {
        let cell = scene.cells.at((key ^ probe) & (CELL_SLOTS - 1));
        if cell.key == key {
            return cell;
        }
        if cell.key == 0 {
            break;
        }
    }
    Cell { key, correction: 0, last_ray_rate: 1.0, padding: 0 }
}
