//! The embedded table of linearly transformed cosines. `data/ltc.md` records how it was fitted.

use lampion_kernel::ltc_table::{FittedLobe, LTC_TABLE_SIDE, LTC_TABLE_SLICES, LtcAlbedo, LtcFootprint};
use lampion_kernel::polygon::Ltc;

const ALBEDO_COUNT: usize = (LTC_TABLE_SIDE * LTC_TABLE_SIDE) as usize;
const TRANSFORM_BYTES: usize = LTC_TABLE_SLICES as usize * ALBEDO_COUNT * size_of::<Ltc>();
const _: () = assert!(cfg!(target_endian = "little"), "the table is read in place");

#[repr(C, align(64))]
struct Aligned([u8; TRANSFORM_BYTES + ALBEDO_COUNT * size_of::<LtcAlbedo>()]);

static TABLE: Aligned = Aligned(*include_bytes!("../data/ltc.bin"));

/// The lobes' shapes, laid out as [`lampion_kernel::ltc_table`] describes.
pub fn ltc_transforms() -> &'static [Ltc] {
    bytemuck::cast_slice(&TABLE.0[..TRANSFORM_BYTES])
}

/// The lobes' albedos, laid out like one slice of the shapes.
pub fn ltc_albedos() -> &'static [LtcAlbedo] {
    bytemuck::cast_slice(&TABLE.0[TRANSFORM_BYTES..])
}

/// The fit to glTF's specular lobe, where `reflectance` is the luminance of `F₀`.
///
/// ```
/// use lampion_kernel::vector::vec3;
///
/// let lobe = lampion_scene::fitted_lobe(0.2, 0.8, 1.0);
/// let (mirror_direction, view) = (vec3(-0.6, 0.0, 0.8), vec3(0.6, 0.0, 0.8));
/// assert!(lobe.shape.density(mirror_direction) > 1000.0 * lobe.shape.density(view));
/// assert!(lobe.albedo.at_reflectance(1.0) > 0.99);
/// ```
pub fn fitted_lobe(roughness: f32, view_cosine: f32, reflectance: f32) -> FittedLobe {
    let footprint = LtcFootprint::at(roughness, view_cosine, reflectance);
    footprint.interpolate([0, 1, 2, 3].map(|corner| FittedLobe {
        shape: ltc_transforms()[footprint.transform_index(corner) as usize],
        albedo: ltc_albedos()[footprint.albedo_index(corner) as usize],
    }))
}

#[cfg(test)]
mod tests {
    use lampion_kernel::bsdf::Bsdf;
    use lampion_kernel::material::Reflection;
    use lampion_kernel::math::INV_PI;
    use lampion_kernel::polygon::{ProjectedTriangle, RelativeTriangle};
    use lampion_kernel::random::{philox, unit_point};
    use lampion_kernel::vector::{Frame, Rgb, Vec3, vec3};

    use super::*;

    const SAMPLES: u32 = 20_000;

    /// The Monte Carlo integral of a metal's exact BRDF times the cosine, over the directions that `counts` accepts.
    fn integrate(metal: Bsdf, counts: impl Fn(Vec3) -> bool) -> f32 {
        let points = (0..SAMPLES).map(|i| philox([i, 0, 0, 0], [0, 0])).map(|words| unit_point(words[0], words[1]));
        let samples = points.filter_map(|point| metal.sample(0.0, point)).filter(|sample| counts(sample.incoming));
        samples.map(|sample| sample.weight.x / SAMPLES as f32).sum()
    }

    /// Surfaces and views that fall between the cells, each with its fit.
    fn metals() -> impl Iterator<Item = (Bsdf, FittedLobe)> {
        let views = [0.045, 0.1, 0.25, 0.5, 0.95].into_iter().flat_map(|r| [1.0, 0.9, 0.6, 0.3].map(|cos| (r, cos)));
        views.flat_map(|(roughness, cosine): (f32, f32)| {
            [0.04, 0.37, 1.0].map(|f0| {
                let reflection =
                    Reflection { base_color: Rgb::splat(f0), metallic: 1.0, roughness, ..Reflection::default() };
                let outgoing = vec3((1.0 - cosine * cosine).sqrt(), 0.0, cosine);
                (Bsdf::new(reflection, outgoing), fitted_lobe(roughness, cosine, f0))
            })
        })
    }

    #[test]
    fn every_cell_is_invertible_and_conserves_energy() {
        assert!(ltc_transforms().iter().all(|ltc| ltc.determinant().is_normal() && ltc.determinant() > 0.0));
        assert!(ltc_albedos().iter().all(|a| 0.0 <= a.of_black && a.of_black < a.of_white && a.of_white < 1.0001));
    }

    #[test]
    fn albedos_match_the_exact_brdf() {
        for (metal, fit) in metals() {
            let ratio = fit.albedo.at_reflectance(metal.f0.x) / integrate(metal, |_| true);
            assert!((ratio - 1.0).abs() < 0.02, "{ratio} for {metal:?}");
        }
    }

    #[test]
    fn integrals_over_triangles_match_the_exact_brdf() {
        let mut errors = Vec::new();
        for (metal, fit) in metals() {
            // Triangles as large as the lobe, with a vertex in the mirror direction.
            let mirror = Frame::around(vec3(-metal.outgoing.x, 0.0, metal.outgoing.z));
            for side in [4.0, -4.0].map(|widths| widths * metal.ggx.alpha) {
                let edge = |y: f32| mirror.to_world(vec3(side, side * y, 0.0));
                let light = RelativeTriangle { corner: mirror.normal, edge1: edge(1.0), edge2: edge(-0.7) };
                let covered = ProjectedTriangle::prepare(fit.shape.transform_triangle(light)).area() * INV_PI;
                let exact = integrate(metal, |direction| light.intersect(direction).is_some());
                errors.push((covered - exact / fit.albedo.at_reflectance(metal.f0.x)).abs());
            }
        }
        errors.sort_by(f32::total_cmp);
        let (median, worst) = (errors[errors.len() / 2], errors[errors.len() - 1]);
        assert!(median < 0.005 && worst < 0.06, "errors as shares of the albedo: {median} (median), {worst}");
    }

    #[test]
    fn lookups_beyond_the_table_are_clamped() {
        assert_eq!(fitted_lobe(0.0, 2.0, -1.0), fitted_lobe(0.045, 1.0, 0.0));
        assert_eq!(fitted_lobe(7.0, -1.0, 3.0), fitted_lobe(1.0, 0.0, 1.0));
        assert!(fitted_lobe(f32::NAN, f32::NAN, f32::NAN).shape.determinant() > 0.0);
    }
}
