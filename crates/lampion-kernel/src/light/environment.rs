//! An equirectangular environment map, sampled by its brightness.
//!
//! [`Scene::environment_words`] holds the running sums over the rows of a grid of cells, then those over each row's
//! cells, and then the texels. Each run of sums starts at 0 and ends at [`ENVIRONMENT_PARTS`], and never stands still.

use bytemuck::{Pod, Zeroable};

use crate::arctangent::arctangent;
use crate::builtin::{max, min};
use crate::light::sample::{LightSample, power_heuristic};
use crate::math::{INV_PI, PI, unit_circle};
use crate::scene::Scene;
use crate::texture::{Texture, shared_exponent_color, tap_weight};
use crate::vector::{Frame, Rgb, Vec2, Vec3, vec2, vec3};

/// The chance of a row, and of a cell in its row, is a whole number of parts of this.
pub const ENVIRONMENT_PARTS: u32 = 1 << 18;

/// How an environment map lies in the world and in memory.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct EnvironmentMap {
    /// The image, whose texels share an exponent and lie in [`Scene::environment_words`].
    pub image: Texture,
    /// The map's axes in the world. The second is the top row's direction, and the first the middle's.
    pub axes: [Vec3; 3],
    /// The base-2 logarithm of the grid's rows. It has twice as many columns.
    pub row_bits: u32,
    /// Fills the record to a multiple of 16 bytes.
    pub padding: [u32; 2],
}

impl EnvironmentMap {
    #[inline]
    fn frame(self) -> Frame {
        Frame { tangent: self.axes[0], bitangent: self.axes[1], normal: self.axes[2] }
    }

    /// The index of the first sum over the cells of `row`. With the number of rows, that of the first texel.
    #[inline]
    pub fn first_sum(self, row: u32) -> u32 {
        (1_u32 << self.row_bits) + 1 + row * ((2_u32 << self.row_bits) + 1)
    }

    /// The solid-angle density in a cell with this chance, where the polar angle has this sine.
    #[inline]
    fn density(self, chance: f32, sine: f32) -> f32 {
        chance * (1_u32 << (2 * self.row_bits)) as f32 / (PI * PI * max(sine, 1.0e-9))
    }
}

/// The unit direction, in the map's space, of a place in the unit square.
#[inline]
pub fn equirectangular_direction(place: Vec2) -> Vec3 {
    let around = unit_circle(place.x - 0.5);
    let down = unit_circle(0.5 * place.y);
    vec3(around.x * down.y, down.x, around.y * down.y)
}

/// A direction towards the map, more likely where that is bright.
#[cold]
pub fn sample_environment_map(scene: &Scene, point: Vec2) -> LightSample {
    let map = scene.job.environment_map;
    let row = invert_sums(scene, 0, map.row_bits, point.x);
    let column = invert_sums(scene, map.first_sum(row.index), map.row_bits + 1, point.y);
    let place = vec2(column.place, row.place);
    let local = equirectangular_direction(place);
    let density = map.density(row.chance * column.chance, polar_sine(local));
    LightSample::distant(scene, map.frame().to_world(local), map_radiance(scene, place) * (1.0 / density), density)
}

/// The light from one direction of the map.
#[derive(Clone, Copy, Debug)]
pub struct EnvironmentValue {
    /// The radiance.
    pub radiance: Rgb,
    /// The solid-angle density with which [`sample_environment_map`] gives the direction.
    pub density: f32,
}

impl EnvironmentValue {
    /// The radiance, times the MIS weight of a ray with `ray_density` against `light_rate` light samples on the map.
    #[inline]
    pub fn weighted(self, ray_density: f32, light_rate: f32) -> Rgb {
        self.radiance * power_heuristic(ray_density, light_rate * self.density)
    }
}

/// What a ray with the unit `direction` sees of the map.
#[cold]
pub fn evaluate_environment_map(scene: &Scene, direction: Vec3) -> EnvironmentValue {
    let map = scene.job.environment_map;
    let local = map.frame().to_local(direction);
    let sine = polar_sine(local);
    let place = vec2(arctangent(local.z, local.x).mul_add(0.5 * INV_PI, 0.5), arctangent(sine, local.y) * INV_PI);
    let rows = (1_u32 << map.row_bits) as f32;
    let row = min(place.y * rows, rows - 1.0) as u32;
    let column = min(place.x * 2.0 * rows, 2.0 * rows - 1.0) as u32;
    let chance = chance_at(scene, row) * chance_at(scene, map.first_sum(row) + column);
    EnvironmentValue { radiance: map_radiance(scene, place), density: map.density(chance, sine) }
}

#[inline]
fn polar_sine(local: Vec3) -> f32 {
    local.x.mul_add(local.x, local.z * local.z).sqrt()
}

/// The chance of the interval that starts with the sum at `index`.
#[inline]
fn chance_at(scene: &Scene, index: u32) -> f32 {
    let parts = scene.environment_words.at(index + 1) - scene.environment_words.at(index);
    parts as i32 as f32 * (1.0 / ENVIRONMENT_PARTS as f32)
}

/// Where a uniform number falls in a run of sums.
#[derive(Clone, Copy, Debug)]
struct Inversion {
    index: u32,
    chance: f32,
    /// Between 0 at the first interval's start and 1 at the last one's end.
    place: f32,
}

/// Searches the `2^bits` intervals whose sums start at `first`.
#[inline]
fn invert_sums(scene: &Scene, first: u32, bits: u32, uniform: f32) -> Inversion {
    let parts = uniform * ENVIRONMENT_PARTS as f32;
    let whole = parts as i32 as u32;
    let mut index = 0_u32;
    for level in 0..bits {
        let middle = index + (1_u32 << (bits - 1 - level));
        if scene.environment_words.at(first + middle) <= whole {
            index = middle;
        }
    }
    let start = scene.environment_words.at(first + index) as i32 as f32;
    let chance = chance_at(scene, first + index);
    // Half a step of the 24-bit number keeps samples off the cells' edges, and so off the poles.
    let within = (parts - start + 1.0 / 128.0) / (chance * ENVIRONMENT_PARTS as f32);
    Inversion { index, chance, place: (index as i32 as f32 + within) / (1_u32 << bits) as i32 as f32 }
}

/// The interpolated radiance at a place in the unit square.
fn map_radiance(scene: &Scene, place: Vec2) -> Rgb {
    let image = scene.job.environment_map.image;
    let centred = place * image.size - vec2(0.5, 0.5);
    let corner = vec2(centred.x.floor(), centred.y.floor());
    let mut sum = Rgb::ZERO;
    for tap in 0..4_u32 {
        let step = vec2((tap & 1) as f32, (tap >> 1_u32) as f32);
        let texel = scene.environment_words.at(image.texel_index(corner.x + step.x, corner.y + step.y));
        sum = shared_exponent_color(texel).mul_add(tap_weight(step, centred - corner), sum);
    }
    sum * scene.job.environment
}
