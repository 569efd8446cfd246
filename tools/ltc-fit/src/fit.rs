//! Fits one lobe by minimising the L3 error with Nelder-Mead (Heitz et al. 2016, §4).

use argmin::core::{CostFunction, Error, Executor};
use argmin::solver::neldermead::NelderMead;
use lampion_kernel::polygon::Ltc;
use lampion_kernel::vector::{Vec3, vec2};

use crate::lobe::{SpecularLobe, lattice};

/// Directions drawn from each of the two lobes, on one side of their plane of symmetry.
const POINTS_PER_LOBE: usize = 512;
/// Independent sums, which let the compiler vectorise without reordering any.
const LANES: usize = 8;
/// A correction this small leaves the quadrature points where the lobe is, so the fit is done.
const SETTLED_CORRECTION: f32 = 0.15;
const MAX_ROUNDS: usize = 8;
const MAX_ITERATIONS: u64 = 200;
const FIRST_STEP: f32 = 0.03;
/// The spread of the simplex's errors, relative to the starting error, at which a round ends.
const TOLERANCE: f32 = 1e-5;

/// The LTC nearest to `lobe`, starting from a neighbour's.
pub fn fit(lobe: &SpecularLobe, start: Ltc) -> Result<Ltc, Error> {
    let mut best = start;
    for _ in 0..MAX_ROUNDS {
        let correction = minimise(CubedError::around(lobe, best))?;
        best = corrected(best, &correction);
        if correction.iter().all(|parameter| parameter.abs() < SETTLED_CORRECTION) {
            break;
        }
    }
    Ok(best)
}

/// Searching for a correction that acts where `base` is a cosine makes every parameter's scale one, however narrow
/// the lobe. The parameters are the logarithms of two stretches, and two shears.
fn corrected(base: Ltc, correction: &[f32]) -> Ltc {
    let (stretch_x, stretch_z) = (correction[0].exp(), correction[1].exp());
    Ltc {
        xx: stretch_x * base.xx + correction[2] * base.zx,
        xz: stretch_x * base.xz + correction[2] * base.zz,
        zx: stretch_z * base.zx + correction[3] * base.xx,
        zz: stretch_z * base.zz + correction[3] * base.xz,
    }
}

fn minimise(error: CubedError) -> Result<Vec<f32>, Error> {
    let vertex = |axis| (0..4).map(|i| if i == axis { FIRST_STEP } else { 0.0 }).collect();
    let tolerance = TOLERANCE * error.of(Ltc::COSINE);
    let solver = NelderMead::new((0..=4).map(vertex).collect()).with_sd_tolerance(tolerance)?;
    let mut outcome = Executor::new(error, solver).configure(|state| state.max_iters(MAX_ITERATIONS)).run()?;
    outcome.state.take_best_param().ok_or_else(|| Error::msg("the error is not finite"))
}

/// Quadrature points side by side, in the space where the starting LTC is a cosine.
#[derive(Clone, Copy, Default)]
struct Points {
    x: [f32; LANES],
    y: [f32; LANES],
    z: [f32; LANES],
    /// The lobe's density times π.
    target: [f32; LANES],
    weight: [f32; LANES],
}

/// `∫ |f cos θ / albedo − D|³ dω` up to a factor, on points that stay fixed so that no step evaluates the BRDF.
struct CubedError(Vec<Points>);

impl CubedError {
    fn around(lobe: &SpecularLobe, start: Ltc) -> Self {
        let from_lobe = lattice(POINTS_PER_LOBE).map(|u| lobe.sample(u));
        let from_start = lattice(POINTS_PER_LOBE).map(|u| start.sample(vec2(0.5 * u.x, u.y)));
        let directions: Vec<Vec3> = from_lobe.chain(from_start).collect();
        // This folds the starting LTC's determinant into the points.
        let scale = start.determinant().abs().cbrt().recip();
        let mut blocks = vec![Points::default(); directions.len() / LANES];
        for (index, &direction) in directions.iter().enumerate() {
            let (block, lane) = (&mut blocks[index / LANES], index % LANES);
            let point = start.transform(direction) * scale;
            (block.x[lane], block.y[lane], block.z[lane]) = (point.x, point.y, point.z);
            block.target[lane] = lobe.density(direction) * std::f32::consts::PI;
            block.weight[lane] = (lobe.sampling_density(direction) + start.density(direction)).max(1e-9).recip();
        }
        Self(blocks)
    }

    /// [`Ltc::density`] is spelled out here because its fused multiply-adds are calls on baseline x86-64.
    fn of(&self, correction: Ltc) -> f32 {
        let determinant = correction.determinant().abs();
        let mut sums = [0.0_f32; LANES];
        for points in &self.0 {
            for (lane, sum) in sums.iter_mut().enumerate() {
                let x = correction.xx * points.x[lane] + correction.xz * points.z[lane];
                let z = correction.zx * points.x[lane] + correction.zz * points.z[lane];
                let length_squared = x * x + points.y[lane] * points.y[lane] + z * z;
                let density = z.max(0.0) * determinant / (length_squared * length_squared);
                let difference = (density - points.target[lane]).abs();
                *sum += difference * difference * difference * points.weight[lane];
            }
        }
        sums.iter().sum::<f32>().cbrt()
    }
}

impl CostFunction for CubedError {
    type Param = Vec<f32>;
    type Output = f32;

    fn cost(&self, correction: &Vec<f32>) -> Result<f32, Error> {
        Ok(self.of(corrected(Ltc::COSINE, correction)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_smooth_lobe_seen_head_on_is_a_cosine_narrowed_by_twice_alpha() {
        let fitted = fit(&SpecularLobe::new(0.1, 1.0, 1.0), Ltc { zz: 0.05, ..Ltc::COSINE }).unwrap();
        assert!((fitted.xx - 1.0).abs() < 0.01 && (fitted.zz - 0.02).abs() < 2e-4, "{fitted:?}");
        assert!(fitted.xz.abs() < 2e-4 && fitted.zx.abs() < 0.01, "{fitted:?}");
    }
}
