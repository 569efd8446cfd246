//! Automatic exposure.

use glam::Vec3;

use crate::Picture;

const MIDDLE_GREY: f64 = 0.18;
const LUMINANCE: Vec3 = Vec3::new(0.2126, 0.7152, 0.0722);

/// The percentiles of luminance that are metered. Deep shadows lie below them, and lamps and highlights above.
const METERED_PERCENTILES: [usize; 2] = [40, 95];

impl Picture {
    /// The exposure, in stops, that shows the geometric mean of the mid-tones as middle grey. Black pixels, such as an
    /// empty background, do not count, and a black picture gets 0.
    pub fn automatic_exposure(&self) -> f32 {
        let luminances = self.pixels.iter().map(|pixel| pixel.dot(LUMINANCE));
        let mut lit: Vec<_> = luminances.filter(|luminance| luminance.is_normal() && *luminance > 0.0).collect();
        if lit.is_empty() {
            return 0.0;
        }
        let [first, last] = METERED_PERCENTILES.map(|percentile| (lit.len() - 1) * percentile / 100);
        lit.select_nth_unstable_by(last, f32::total_cmp);
        lit[..=last].select_nth_unstable_by(first, f32::total_cmp);
        let stops = lit[first..=last].iter().map(|luminance| f64::from(luminance.log2()));
        (MIDDLE_GREY.log2() - stops.sum::<f64>() / (last - first + 1) as f64) as f32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn exposure(runs: &[(f32, usize)]) -> f32 {
        let pixels: Vec<_> = runs.iter().flat_map(|&(value, count)| vec![Vec3::splat(value); count]).collect();
        Picture { width: pixels.len() as u32, height: 1, pixels }.automatic_exposure()
    }

    #[test]
    fn only_the_mid_tones_count() {
        let stops = exposure(&[(0.0, 500), (1e6, 4), (0.18 / 8.0, 66), (1e-6, 30), (f32::NAN, 9)]);
        assert!((stops - 3.0).abs() < 1e-4, "{stops}");
        assert!((exposure(&[(0.36, 1)]) + 1.0).abs() < 1e-4);
        assert_eq!(exposure(&[(0.0, 4)]), 0.0);
    }
}
