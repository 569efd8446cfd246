//! Interference in a thin film, integrated over the spectrum in closed form (Belcour and Barla 2017, "A Practical
//! Extension to Microfacet Theory for the Modeling of Varying Iridescence"), as `KHR_materials_iridescence` simplifies it.

use crate::builtin::min;
use crate::exponential::exponential;
use crate::ggx::schlick_weight;
use crate::layered::refracted_cosine;
use crate::math::{PI, clamp, lerp, square, unit_circle};
use crate::vector::{Rgb, Vec3, vec3};

/// The reflectance of a film with this index of refraction, at least 1, and this thickness in nanometres, on a base
/// that reflects `base` at normal incidence.
#[inline(never)]
pub fn thin_film_reflectance(cosine: f32, ior: f32, thickness: f32, base: Rgb) -> Rgb {
    let inner_cosine = refracted_cosine(cosine, ior);
    let path_difference = 2.0 * ior * thickness * inner_cosine;
    let first = spectral_response(path_difference);
    let second = spectral_response(2.0 * path_difference);
    let film = Film { ior, top: lerp(square((ior - 1.0) / (ior + 1.0)), 1.0, schlick_weight(cosine)), inner_cosine };
    vec3(
        film.reflectance(base.x, first.x, second.x),
        film.reflectance(base.y, first.y, second.y),
        film.reflectance(base.z, first.z, second.z),
    )
}

#[derive(Clone, Copy, Debug)]
struct Film {
    ior: f32,
    /// The reflectance of its upper face.
    top: f32,
    inner_cosine: f32,
}

impl Film {
    /// One channel of the Airy sum, up to the second order, given that channel's responses to both orders.
    #[inline]
    fn reflectance(self, base: f32, first_response: f32, second_response: f32) -> f32 {
        let amplitude = min(base, 0.9999).sqrt();
        let base_ior = (1.0 + amplitude) / (1.0 - amplitude);
        let bottom =
            lerp(square((base_ior - self.ior) / (base_ior + self.ior)), 1.0, schlick_weight(self.inner_cosine));
        let round_trip = clamp(self.top * bottom, 1.0e-5, 0.9999);
        let returned = square(1.0 - self.top) * bottom / (1.0 - round_trip);
        // A round trip flips the phase unless the base is thinner than the film.
        let step = round_trip.sqrt().copysign(self.ior - base_ior);
        let waves = step * step.mul_add(second_response, first_response);
        clamp((2.0 * (returned - (1.0 - self.top))).mul_add(waves, self.top + returned), 0.0, 1.0)
    }
}

/// The colour of a spectrum that is the cosine of the phase across `path_difference` nanometres. The colour-matching
/// functions are taken as Gaussians in the wave number, whose Fourier transforms are known.
fn spectral_response(path_difference: f32) -> Rgb {
    let xyz = vec3(
        gaussian_response(path_difference, 0.846_59, 1.681_0e-3, 4.327_8e-9)
            + gaussian_response(path_difference, 0.153_87, 2.239_9e-3, 4.528_2e-9),
        gaussian_response(path_difference, 1.000_22, 1.795_3e-3, 9.304_6e-9),
        gaussian_response(path_difference, 1.001_12, 2.208_4e-3, 6.612_1e-9),
    );
    xyz_to_bt709(xyz)
}

#[inline]
fn gaussian_response(path_difference: f32, area: f32, wave_number: f32, variance: f32) -> f32 {
    area * unit_circle(wave_number * path_difference).x * exponential(-variance * square(2.0 * PI * path_difference))
}

#[inline]
fn xyz_to_bt709(xyz: Vec3) -> Rgb {
    vec3(
        xyz.dot(vec3(3.240_454_2, -1.537_138_5, -0.498_531_4)),
        xyz.dot(vec3(-0.969_266, 1.876_010_8, 0.041_556)),
        xyz.dot(vec3(0.055_643_4, -0.204_025_9, 1.057_225_2)),
    )
}
