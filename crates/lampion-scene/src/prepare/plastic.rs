//! How much light crosses the surface of plastic, by quadrature over its microfacets.

use std::f32::consts::PI;

use lampion_kernel::layered::{ENTRY_TERMS, Facets, dielectric_reflectance, mirror_about, refract_through};
use lampion_kernel::vector::{Vec3, vec2, vec3};

/// The points of the Fibonacci lattice over the facets, and its stride.
const LATTICE: [u32; 2] = [233, 144];
/// The evenly spaced cosines, both ends included, from which diffuse light strikes the inside. This rule is about 1% low,
/// but it makes rough plastic as bright as Mitsuba's.
const INNER_DIRECTIONS: u32 = 64;

/// The share of light that enters, as the Chebyshev series that [`lampion_kernel::layered::Finish`] holds.
pub(super) fn entry_curve(facets: Facets, ior: f32) -> [f32; ENTRY_TERMS] {
    let angles: [f32; ENTRY_TERMS] = std::array::from_fn(|node| PI * (node as f32 + 0.5) / ENTRY_TERMS as f32);
    let shares = angles.map(|angle| {
        mean_over_facets(facets, 0.5 + 0.5 * angle.cos(), |outgoing, normal| {
            let refracted = refract_through(outgoing, normal, ior);
            let share = 1.0 - dielectric_reflectance(outgoing.dot(normal), ior);
            if refracted.z < 0.0 { share * facets.weight(outgoing, refracted, normal) } else { 0.0 }
        })
    });
    std::array::from_fn(|term| {
        let sum: f32 = angles.iter().zip(shares).map(|(angle, share)| share * (term as f32 * angle).cos()).sum();
        sum * if term == 0 { 1.0 } else { 2.0 } / ENTRY_TERMS as f32
    })
}

/// The share of diffuse light inside that the surface turns back.
pub(super) fn inner_reflectance(facets: Facets, ior: f32) -> f32 {
    let reflectance = |cosine: f32| {
        mean_over_facets(facets, cosine, |outgoing, normal| {
            let mirrored = mirror_about(outgoing, normal);
            let share = dielectric_reflectance(outgoing.dot(normal), 1.0 / ior);
            if mirrored.z > 0.0 { share * facets.weight(outgoing, mirrored, normal) } else { 0.0 }
        })
    };
    // A smooth surface takes one point for each direction, and can afford to resolve the critical angle.
    let count = if facets.is_rough() { INNER_DIRECTIONS } else { INNER_DIRECTIONS * INNER_DIRECTIONS };
    let cosines = (1..count).map(|step| step as f32 / (count - 1) as f32);
    (cosines.map(|cosine| 2.0 * cosine * reflectance(cosine)).sum::<f32>() / count as f32).min(0.999)
}

/// The mean of `value`, given the view and a normal, over the facets that a view with this cosine samples.
fn mean_over_facets(facets: Facets, cosine: f32, value: impl Fn(Vec3, Vec3) -> f32) -> f32 {
    let outgoing = vec3((1.0 - cosine * cosine).sqrt(), 0.0, cosine);
    let [count, stride] = if facets.is_rough() { LATTICE } else { [1, 0] };
    let coordinate = |step: u32| ((step % count) as f32 + 0.5) / count as f32;
    let normals = (0..count).map(|step| facets.sample(outgoing, vec2(coordinate(step), coordinate(step * stride))));
    normals.filter(|normal| normal.dot(outgoing) > 0.0).map(|normal| value(outgoing, normal)).sum::<f32>()
        / count as f32
}
