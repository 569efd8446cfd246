//! Splits lights in two where that removes the most variance in position, direction or colour.

use glam::{Vec3A, Vec4};

use super::pieces::PieceLight;
use crate::prepare::partition;

const BINS: usize = 16;
/// Groups are split by colour once their spread is under this share of the distance that light travels.
const COLOR_SPREAD: f32 = 0.35;
/// The variance of normals counts this much of a group's variance in position.
const NORMAL_WEIGHT: f32 = 0.2;

/// A light as the splits see it.
#[derive(Clone, Copy)]
pub(super) struct Item {
    /// Its position and its share of red, then its normal and its share of blue.
    features: [Vec4; 2],
    flux: f32,
    /// The index of its piece.
    pub piece: u32,
}

impl Item {
    pub fn new(light: &PieceLight, piece: u32) -> Self {
        let chroma = light.color / light.color.element_sum();
        let features = [light.moments.centre.extend(chroma.x), light.moments.normal.extend(chroma.z)];
        Self { features, flux: light.moments.flux, piece }
    }

    fn feature(&self, axis: usize) -> f32 {
        bytemuck::cast_ref::<_, [f32; 8]>(&self.features)[axis % 8]
    }
}

/// A run of items, with its flux-weighted statistics.
#[derive(Clone, Copy)]
pub(super) struct Group {
    pub start: usize,
    pub count: usize,
    flux: f32,
    means: [Vec4; 2],
    variances: [Vec4; 2],
}

impl Group {
    /// The group of `items`, which start at `start` among their node's.
    pub fn new(items: &[Item], start: usize) -> Self {
        let flux: f32 = items.iter().map(|item| item.flux).sum();
        let (base, inverse) = (items[0].features, flux.recip());
        let (mut sums, mut squares) = ([Vec4::ZERO; 2], [Vec4::ZERO; 2]);
        for item in &items[1..] {
            for half in 0..2 {
                let offset = item.features[half] - base[half];
                let weighted = offset * (item.flux * inverse);
                sums[half] += weighted;
                squares[half] += weighted * offset;
            }
        }
        let means = [0, 1].map(|half| base[half] + sums[half]);
        let variances = [0, 1].map(|half| (squares[half] - sums[half] * sums[half]).max(Vec4::ZERO));
        Self { start, count: items.len(), flux, means, variances }
    }

    fn spatial_variance(&self) -> f32 {
        Vec3A::from_vec4(self.variances[0]).element_sum()
    }

    /// How much is gained by showing a receiver its parts instead.
    pub fn urgency(&self) -> f32 {
        self.flux * self.spatial_variance().sqrt()
    }

    /// The two halves of a group of two or more, whose light typically travels as far as `scale`.
    pub fn split(&self, all_items: &mut [Item], scale: f32, balanced: bool) -> [Self; 2] {
        let items = &mut all_items[self.start..][..self.count];
        let middle = if self.count == 2 { 1 } else { self.reorder(items, scale, balanced) };
        [Self::new(&items[..middle], self.start), Self::new(&items[middle..], self.start + middle)]
    }

    fn reorder(&self, items: &mut [Item], scale: f32, balanced: bool) -> usize {
        // Once a group is small beside the distance to its receivers, colour varies more than anything else in it.
        let spatial = self.spatial_variance().max(1.0e-20);
        let color_weight = if spatial < (COLOR_SPREAD * scale).powi(2) { 100.0 * spatial } else { 0.0 };
        let weights = [Vec3A::ONE.extend(color_weight), Vec3A::splat(NORMAL_WEIGHT * spatial).extend(color_weight)];
        let [first, second] = [0, 1].map(|half| self.variances[half] * weights[half]);
        let axis =
            if first.max_element() >= second.max_element() { first.max_position() } else { 4 + second.max_position() };

        let plane = self.best_plane(items, axis);
        let middle = if balanced { 0 } else { partition(items, |item| item.feature(axis) < plane) };
        if middle == 0 || middle == self.count {
            items.select_nth_unstable_by(self.count / 2, |a, b| a.feature(axis).total_cmp(&b.feature(axis)));
            return self.count / 2;
        }
        middle
    }

    /// The plane along `axis` with the most variance between its sides (Otsu 1979).
    fn best_plane(&self, items: &[Item], axis: usize) -> f32 {
        let mean = self.means[axis / 4][axis % 4];
        let step = self.variances[axis / 4][axis % 4].sqrt() * (3.0 / BINS as f32);
        if items.len() <= 8 || step <= 0.0 {
            return mean;
        }
        let mut bins = [(0.0, 0.0); BINS];
        let (inverse_step, inverse_flux) = (step.recip(), self.flux.recip());
        for item in items {
            let (place, weight) = ((item.feature(axis) - mean) * inverse_step, item.flux * inverse_flux);
            let bin = &mut bins[((place + (BINS / 2) as f32) as usize).min(BINS - 1)];
            *bin = (bin.0 + weight, bin.1 + weight * place);
        }
        let (mut weight, mut moment, mut best) = (0.0, 0.0, (0.0, BINS / 2));
        for (bin, sums) in bins[..BINS - 1].iter().enumerate() {
            (weight, moment) = (weight + sums.0, moment + sums.1);
            let between = moment * moment / (weight * (1.0 - weight) + 1.0e-6);
            if between > best.0 {
                best = (between, bin + 1);
            }
        }
        mean + (best.1 as f32 - (BINS / 2) as f32) * step
    }
}
