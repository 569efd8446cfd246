//! Fits every cell, and measures the result.

use argmin::core::Error;
use lampion_kernel::ltc_table::*;
use lampion_kernel::polygon::Ltc;
use lampion_kernel::vector::vec2;
use rayon::prelude::*;

use crate::fit::fit;
use crate::lobe::{SpecularLobe, lattice};

const ACCURACY_POINTS: usize = 1024;

/// The transforms and albedos, laid out by [`ltc_cell_index`].
pub struct Table {
    transforms: Vec<Ltc>,
    albedos: Vec<LtcAlbedo>,
}

impl Table {
    /// Each view is one chain of warm starts, so the result does not depend on the number of threads.
    pub fn fit() -> Result<Self, Error> {
        let columns: Vec<_> = (0..LTC_TABLE_SIDE).into_par_iter().map(fit_column).collect::<Result<_, _>>()?;
        let mut table = Self {
            transforms: vec![Ltc::COSINE; ltc_cell_index(LTC_TABLE_SLICES, 0, 0) as usize],
            albedos: vec![LtcAlbedo::default(); ltc_cell_index(1, 0, 0) as usize],
        };
        for (index, lobe) in columns.into_iter().flatten() {
            table.transforms[index] = lobe.shape;
            let per_slice = table.albedos.len();
            table.albedos[index % per_slice] = lobe.albedo;
        }
        Ok(table)
    }

    /// Little-endian floats: the transforms, then the albedos.
    pub fn to_bytes(&self) -> Vec<u8> {
        let parts: [&[f32]; 2] = [bytemuck::cast_slice(&self.transforms), bytemuck::cast_slice(&self.albedos)];
        parts.concat().into_iter().flat_map(f32::to_le_bytes).collect()
    }

    /// The total variation distance between the lobe and its interpolated LTC: the share of probability that the LTC
    /// misplaces, which bounds the error of its integral over any light.
    pub fn misplaced_share(&self, roughness: f32, view_cosine: f32, reflectance: f32) -> f32 {
        let footprint = LtcFootprint::at(roughness, view_cosine, reflectance);
        let cell = |corner| FittedLobe {
            shape: self.transforms[footprint.transform_index(corner) as usize],
            albedo: self.albedos[footprint.albedo_index(corner) as usize],
        };
        let ltc = footprint.interpolate([0, 1, 2, 3].map(cell)).shape;
        let lobe = SpecularLobe::new(roughness, view_cosine, reflectance);
        let directions = lattice(ACCURACY_POINTS).map(|u| ltc.sample(vec2(0.5 * u.x, u.y)));
        directions.map(|d| (1.0 - lobe.density(d) / ltc.density(d)).max(0.0)).sum::<f32>() / ACCURACY_POINTS as f32
    }
}

/// Fits one view's cells from rough to smooth, and at each roughness from `F₀ = 1` down.
fn fit_column(column: u32) -> Result<Vec<(usize, FittedLobe)>, Error> {
    let mut cells = Vec::new();
    let mut white = Ltc::COSINE;
    for row in (0..LTC_TABLE_SIDE).rev() {
        let mut lobe = SpecularLobe::new(ltc_row_roughness(row), ltc_column_view_cosine(column), 1.0);
        white = fit(&lobe, white)?;
        let mut shape = white;
        for slice in (0..LTC_TABLE_SLICES).rev() {
            lobe.reflectance = ltc_slice_reflectance(slice);
            shape = fit(&lobe, shape)?;
            cells.push((ltc_cell_index(slice, row, column) as usize, FittedLobe { shape, albedo: lobe.albedo }));
        }
    }
    Ok(cells)
}
