//! Probes on a regular grid, and the ambient cubes of an irradiance volume.

use glam::{UVec3, Vec3};
use lampion_scene::Bounds;

use super::dilation::dilate;
use super::probes::require_count;
use super::surroundings::survey;
use super::{Baker, Probe};
use crate::Result;
use crate::settings::require;

/// A box that is cut into equal cells, with a probe in the middle of each.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    /// The box.
    pub bounds: Bounds,
    /// The cells along each axis.
    pub resolution: UVec3,
}

impl Grid {
    /// The most cells along an axis. Three times as many fit a 3D texture of wgpu's default limits.
    pub const MAX_SIDE: u32 = 682;

    /// Its probes, without normals. x runs fastest, then y.
    pub fn probes(&self) -> Result<Vec<Probe>> {
        let Self { bounds, resolution } = *self;
        require(
            resolution.min_element() >= 1 && resolution.max_element() <= Self::MAX_SIDE,
            format!("the grid is {resolution}; each side must be from 1 to {}", Self::MAX_SIDE),
        )?;
        require_count(resolution.element_product() as usize)?;
        require(
            bounds.size().is_finite() && bounds.size().min_element() > 0.0,
            format!("the grid's bounds run from {} to {}; they must grow along each axis", bounds.min, bounds.max),
        )?;
        let probe = |index: u32| {
            let row = index / resolution.x;
            let cell = UVec3::new(index % resolution.x, row % resolution.y, row / resolution.y);
            let position = bounds.min + bounds.size() * (cell.as_vec3() + 0.5) / resolution.as_vec3();
            Probe { position, ..Probe::default() }
        };
        let probes: Vec<_> = (0..resolution.element_product()).map(probe).collect();
        Probe::validate(&probes).map(|()| probes)
    }
}

/// An ambient cube at each probe of a grid (Mitchell, McTaggart and Green 2006, "Shading in Valve's Source Engine").
#[derive(Clone, Debug, PartialEq)]
pub struct Volume {
    /// Where the probes are.
    pub grid: Grid,
    /// For each of [`Volume::NORMALS`], the irradiance at each of [`Grid::probes`].
    pub sides: [Vec<Vec3>; 6],
    /// For each probe, as in [`BakedProbe`](super::BakedProbe).
    pub buried: Vec<bool>,
}

impl Volume {
    /// The ways that the sides face.
    pub const NORMALS: [Vec3; 6] = [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z];

    /// Gives buried probes the light of the nearest others, so that interpolation spreads no darkness.
    pub fn fill_buried(&mut self) {
        let known: Vec<_> = self.buried.iter().map(|buried| !buried).collect();
        self.sides.iter_mut().for_each(|side| dilate(side, known.clone(), self.grid.resolution, u32::MAX));
    }
}

impl Baker<'_> {
    /// Bakes the six sides of each probe of `grid`. Each side gets all the samples.
    pub fn volume(&mut self, grid: Grid) -> Result<Volume> {
        let standings = survey(self.renderer, &grid.probes()?)?;
        self.begin();
        let points = standings.iter().flat_map(|probe| Volume::NORMALS.map(|normal| (probe.origin, normal)));
        let found = self.irradiance(&points.collect::<Vec<_>>(), 1.0)?;
        let side = |side: usize| found.iter().skip(side).step_by(6).map(|estimate| estimate.value).collect();
        Ok(Volume { grid, sides: std::array::from_fn(side), buried: standings.iter().map(|it| it.buried).collect() })
    }
}
