//! Packs an environment map, and tabulates where it is bright.

use std::f32::consts::PI;

use glam::{Mat3, Vec3};
use lampion_kernel::builtin::Buffer;
use lampion_kernel::light::environment::{self as kernel, ENVIRONMENT_PARTS, equirectangular_direction};
use lampion_kernel::scene::{Job, Scene};
use lampion_kernel::texture::{Texture, WRAP_CLAMP, WRAP_REPEAT, shared_exponent_color, srgb_to_linear};
use lampion_kernel::vector::vec2;
use rayon::prelude::*;

use super::{from_kernel, to_kernel, within_limit};
use crate::{Encoding, EnvironmentMap, Image, SceneError};

/// The grid has at most 2⁹ rows, so that its cells are a little smaller than the sun.
const MOST_ROW_BITS: u32 = 9;

/// An environment map in the kernel's form, at a strength of 1.
#[derive(Debug)]
pub struct PreparedEnvironment {
    record: kernel::EnvironmentMap,
    words: Vec<u32>,
    /// The factor on the texels.
    scale: f32,
    sky: Sky,
}

/// An environment's light, in brief.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sky {
    /// The mean radiance over all directions.
    pub radiance: Vec3,
    /// The mean of the unit directions towards it, weighted by brightness.
    pub direction: Vec3,
    /// The mean of their outer products.
    pub second_moment: Mat3,
}

impl From<Vec3> for Sky {
    /// The same `radiance` from all round.
    fn from(radiance: Vec3) -> Self {
        Self { radiance, direction: Vec3::ZERO, second_moment: Mat3::IDENTITY / 3.0 }
    }
}

impl PreparedEnvironment {
    /// Validates and packs `map`.
    pub fn new(map: &EnvironmentMap) -> Result<Self, SceneError> {
        map.validate()?;
        within_limit(map.image.texels.len() as u64, 1 << 30, "texels in its environment map")?;
        let linear = (map.image.encoding == Encoding::Bytes).then(|| linearized(&map.image));
        let image = linear.as_ref().unwrap_or(&map.image);
        let row_bits = image.height.max(image.width / 2).next_power_of_two().ilog2().clamp(4, MOST_ROW_BITS);
        let rows = 1_usize << row_bits;
        let cells: Vec<Vec<Vec3>> = (0..rows).into_par_iter().map(|row| cell_powers(image, row, rows)).collect();

        let mut words = running_parts(cells.iter().map(|row| row.iter().map(|power| power.element_sum()).sum()));
        for row in &cells {
            words.extend(running_parts(row.iter().map(|power| power.element_sum())));
        }
        let texture = Texture {
            size: vec2(image.width as f32, image.height as f32),
            first_texel: words.len() as u32,
            wrap: [WRAP_REPEAT, WRAP_CLAMP],
            ..Texture::default()
        };
        words.extend(image.texels.iter().copied().map(u32::from_le_bytes));
        let axes = Vec3::AXES.map(|axis| to_kernel((map.rotation * axis).normalize()));
        let sky = summarize(&cells, map.rotation);
        Ok(Self {
            record: kernel::EnvironmentMap { image: texture, axes, row_bits, padding: [0; 2] },
            words,
            scale: image.scale(),
            sky: Sky { radiance: sky.radiance * image.scale(), ..sky },
        })
    }

    /// Puts the map into `job`, times `strength` and turned by `turn`, and says what light that gives.
    pub fn place(&self, job: &mut Job, strength: Vec3, turn: Mat3) -> Sky {
        let axes = self.record.axes.map(|axis| to_kernel(turn * from_kernel(axis)));
        job.environment_map = kernel::EnvironmentMap { axes, ..self.record };
        job.environment = to_kernel(strength * self.scale);
        Sky {
            radiance: self.sky.radiance * strength,
            direction: turn * self.sky.direction,
            second_moment: turn * self.sky.second_moment * turn.transpose(),
        }
    }

    /// Lends its buffer to the kernel.
    pub fn lend<'a>(&'a self, scene: &mut Scene<'a>) {
        scene.environment_words = Buffer(&self.words);
    }
}

fn linearized(srgb: &Image) -> Image {
    let decode = |texel: &[u8; 4]| Vec3::from_slice(&texel.map(|byte| srgb_to_linear(f32::from(byte) / 255.0)));
    Image::from_linear(srgb.width, srgb.height, &srgb.texels.iter().map(decode).collect::<Vec<_>>())
}

/// For each cell in one of the grid's `rows`, its mean texel times its share of the sphere.
fn cell_powers(image: &Image, row: usize, rows: usize) -> Vec<Vec3> {
    let (width, height) = (i64::from(image.width), i64::from(image.height));
    let mut band = vec![Vec3::ZERO; width as usize];
    for (y, weight) in footprint(row, rows, image.height) {
        let texels = &image.texels[(y.clamp(0, height - 1) * width) as usize..];
        for (sum, &texel) in band.iter_mut().zip(texels) {
            *sum += from_kernel(shared_exponent_color(u32::from_le_bytes(texel))) * weight;
        }
    }
    let [top, bottom] = [row, row + 1].map(|edge| (PI * edge as f32 / rows as f32).cos());
    let share = (top - bottom) / (4 * rows) as f32;
    let mean = |column: usize| -> Vec3 {
        footprint(column, 2 * rows, image.width).map(|(x, weight)| band[x.rem_euclid(width) as usize] * weight).sum()
    };
    (0..2 * rows).map(|column| mean(column) * share).collect()
}

/// The texels along one axis that interpolation spreads into one of its `cells`, with their weights in its mean.
fn footprint(cell: usize, cells: usize, texels: u32) -> impl Iterator<Item = (i64, f32)> {
    let [low, high] = [cell, cell + 1].map(|edge| edge as f64 * f64::from(texels) / cells as f64 - 0.5);
    let tent_integral = |x: f64| x.clamp(-1.0, 1.0) * (1.0 - 0.5 * x.abs().min(1.0));
    let weight = move |centre: f64| (tent_integral(high - centre) - tent_integral(low - centre)) / (high - low);
    (low.floor() as i64..=high.ceil() as i64).map(move |texel| (texel, weight(texel as f64) as f32))
}

/// The running sums of `weights`, from 0 to [`ENVIRONMENT_PARTS`], with at least one part for each.
fn running_parts(weights: impl Iterator<Item = f32>) -> Vec<u32> {
    let mut sums = vec![0.0];
    for weight in weights {
        sums.push(sums[sums.len() - 1] + f64::from(weight) + f64::MIN_POSITIVE);
    }
    let count = sums.len() - 1;
    let spare = f64::from(ENVIRONMENT_PARTS - count as u32);
    (0..).zip(&sums).map(|(index, sum)| index + (sum / sums[count] * spare).round() as u32).collect()
}

fn summarize(cells: &[Vec<Vec3>], rotation: Mat3) -> Sky {
    let zero = Sky { radiance: Vec3::ZERO, direction: Vec3::ZERO, second_moment: Mat3::ZERO };
    let add = |a: Sky, b: Sky| Sky {
        radiance: a.radiance + b.radiance,
        direction: a.direction + b.direction,
        second_moment: a.second_moment + b.second_moment,
    };
    let cell = |column: usize, row: usize| {
        let place = vec2(0.5 * (column as f32 + 0.5), row as f32 + 0.5) * (1.0 / cells.len() as f32);
        let unit = rotation * from_kernel(equirectangular_direction(place));
        let direction = unit * cells[row][column].element_sum();
        let second_moment = Mat3::from_cols(direction * unit.x, direction * unit.y, direction * unit.z);
        Sky { radiance: cells[row][column], direction, second_moment }
    };
    let rows = (0..cells.len()).map(|row| (0..2 * cells.len()).map(|column| cell(column, row)).fold(zero, add));
    let sum = rows.fold(zero, add);
    let total = sum.radiance.element_sum().max(f32::MIN_POSITIVE);
    Sky { direction: sum.direction / total, second_moment: sum.second_moment / total, ..sum }
}
