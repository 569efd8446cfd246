//! How a facet divides light between reflection and whatever lies beneath it.

use crate::builtin::{max, min};
use crate::ggx::schlick_weight;
use crate::layered::{Finish, MODEL_CONDUCTOR, MODEL_GLASS, MODEL_GLTF, thin_film_reflectance};
use crate::math::{TINY, safe_sqrt, square};
use crate::vector::{Rgb, Vec3, vec3};

/// The two shares of the light that strikes a facet.
#[derive(Clone, Copy, Debug)]
pub struct Split {
    /// What the facet reflects.
    pub reflected: Rgb,
    /// What goes on to diffuse or to pass through.
    pub entering: f32,
}

impl Finish {
    /// The split at a facet that is struck with this `cosine`, where `eta` is the index of refraction beyond it over
    /// that before it.
    #[inline(never)]
    pub fn split(&self, cosine: f32, eta: f32) -> Split {
        if self.model == MODEL_GLTF {
            return self.gltf_split(cosine, eta);
        }
        if self.model == MODEL_CONDUCTOR {
            let reflectance = vec3(
                conductor_reflectance(cosine, self.eta.x, self.k.x),
                conductor_reflectance(cosine, self.eta.y, self.k.y),
                conductor_reflectance(cosine, self.eta.z, self.k.z),
            );
            return Split { reflected: self.base_color * reflectance, entering: 0.0 };
        }
        let mut reflectance = dielectric_reflectance(cosine, eta);
        if self.model == MODEL_GLASS && self.solid == 0 {
            // The geometric series of the reflections between a pane's faces.
            reflectance = 2.0 * reflectance / (1.0 + reflectance);
        }
        Split { reflected: self.specular_color * reflectance, entering: 1.0 - reflectance }
    }

    /// As in `KHR_materials_specular`, `KHR_materials_volume` and `KHR_materials_iridescence`.
    #[inline]
    fn gltf_split(&self, cosine: f32, eta: f32) -> Split {
        let from_denser = self.solid != 0 && eta < 1.0;
        // Schlick's approximation holds for the angle in the thinner medium.
        let outer_cosine = if from_denser { refracted_cosine(cosine, eta) } else { cosine };
        let f0 = self.specular_color.min(Rgb::ONE) * self.specular;
        let mut dielectric = mix_colors(f0, Rgb::splat(self.specular), schlick_weight(outer_cosine));
        let mut metal = mix_colors(self.base_color, Rgb::ONE, schlick_weight(cosine));
        if self.film > 0.0 && self.film_thickness > 0.0 {
            if self.metallic < 1.0 {
                let film = thin_film_reflectance(outer_cosine, self.film_ior, self.film_thickness, f0);
                dielectric = mix_colors(dielectric, film, self.film);
            }
            if self.metallic > 0.0 {
                let film = thin_film_reflectance(cosine, self.film_ior, self.film_thickness, self.base_color);
                metal = mix_colors(metal, film, self.film);
            }
        }
        if from_denser && outer_cosine == 0.0 {
            dielectric = Rgb::ONE;
        }
        Split {
            reflected: mix_colors(dielectric, metal, self.metallic).max(Rgb::ZERO),
            entering: (1.0 - self.metallic) * max(1.0 - dielectric.max_component(), 0.0),
        }
    }
}

/// `a` at `t = 0` and `b` at `t = 1`.
#[inline]
pub fn mix_colors(a: Rgb, b: Rgb, t: f32) -> Rgb {
    b.mul_add(t, a * (1.0 - t))
}

/// The cosine beyond a surface with the relative index of refraction `eta`, by Snell's law; 0 if nothing gets there.
#[inline]
pub fn refracted_cosine(cosine: f32, eta: f32) -> f32 {
    safe_sqrt((square(eta) - 1.0) + square(cosine)) / eta
}

/// The unit direction beyond the surface with this `normal` from which light is bent towards `outgoing`, if any is.
#[inline]
pub fn refract_through(outgoing: Vec3, normal: Vec3, eta: f32) -> Vec3 {
    let cosine = outgoing.dot(normal);
    normal.mul_add(cosine / eta - refracted_cosine(cosine, eta), outgoing * (-1.0 / eta))
}

/// The exact reflectance of a dielectric for unpolarised light.
#[inline]
pub fn dielectric_reflectance(cosine: f32, eta: f32) -> f32 {
    let beyond = refracted_cosine(cosine, eta);
    let perpendicular = (cosine - eta * beyond) / max(cosine + eta * beyond, TINY);
    let parallel = (eta * cosine - beyond) / max(eta * cosine + beyond, TINY);
    if beyond > 0.0 { 0.5 * (square(perpendicular) + square(parallel)) } else { 1.0 }
}

/// The exact reflectance, for unpolarised light, of a metal with the index of refraction `eta + ik` (Born and Wolf,
/// "Principles of Optics", in real arithmetic).
pub fn conductor_reflectance(cosine: f32, eta: f32, k: f32) -> f32 {
    let cosine_squared = square(cosine);
    let sine_squared = max(1.0 - cosine_squared, 0.0);
    let real = square(eta) - square(k) - sine_squared;
    let modulus = (square(real) + square(2.0 * eta * k)).sqrt();
    let cross = 2.0 * cosine * safe_sqrt(0.5 * (modulus + real));
    let perpendicular = difference_over_sum(modulus + cosine_squared, cross);
    let parallel_share =
        difference_over_sum(modulus.mul_add(cosine_squared, square(sine_squared)), cross * sine_squared);
    min(0.5 * perpendicular * (1.0 + parallel_share), 1.0)
}

#[inline]
fn difference_over_sum(a: f32, b: f32) -> f32 {
    if a + b > TINY { max(a - b, 0.0) / (a + b) } else { 1.0 }
}
