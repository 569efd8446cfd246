//! Light transport in `f64`, for a receiver on the plane y = 0. It shares nothing with the renderer.

use std::f64::consts::PI;

use lampion::scene::glam::{DVec2, DVec3, Vec3};
use lampion::scene::{Material, Mesh};

/// A parallelogram with corners at `centre ± u ± v`, facing along `u × v`.
#[derive(Clone, Copy, Debug)]
pub struct Panel {
    pub centre: Vec3,
    pub u: Vec3,
    pub v: Vec3,
}

impl Panel {
    /// A horizontal rectangle that faces down.
    pub fn overhead(centre: Vec3, half_x: f32, half_z: f32) -> Self {
        Self { centre, u: half_x * Vec3::X, v: half_z * Vec3::Z }
    }

    pub fn flipped(self) -> Self {
        Self { u: self.v, v: self.u, ..self }
    }

    /// One cell of an image that lies on the panel with `cells` on each side, counted from the top left.
    pub fn cell(self, column: u32, row: u32, cells: u32) -> Self {
        let offset = |index: u32| (2 * index + 1) as f32 / cells as f32 - 1.0;
        let centre = self.centre + offset(column) * self.u - offset(row) * self.v;
        Self { centre, u: self.u / cells as f32, v: self.v / cells as f32 }
    }

    pub fn mesh(self, material: usize) -> Mesh {
        Mesh::quad(material, self.centre, self.u, self.v)
    }

    fn at(self, place: DVec2) -> DVec3 {
        self.centre.as_dvec3() + place.x * self.u.as_dvec3() + place.y * self.v.as_dvec3()
    }

    /// As [`form_factor`].
    pub fn form_factor(self, point: DVec3) -> f64 {
        form_factor(&[(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)].map(|place| self.at(place.into())), point)
    }

    /// What a receiver reflects towards `outgoing` of the panel's unit radiance, by quadrature over its area.
    pub fn reflected(self, material: &Material, point: DVec3, outgoing: DVec3) -> DVec3 {
        let area_normal = self.u.cross(self.v).as_dvec3();
        let mirrored = outgoing * DVec3::new(-1.0, 1.0, -1.0);
        let (mut sum, mut cells) = (DVec3::ZERO, vec![(DVec2::ZERO, 1.0)]);
        while let Some((centre, half)) = cells.pop() {
            // Cells shrink towards the mirror direction, until they are smaller than the lobe.
            let towards = self.at(centre) - point;
            let angular_radius = half * f64::from((self.u + self.v).length()) / towards.length();
            let feature = towards.angle_between(mirrored) + f64::from(material.roughness).powi(2);
            if angular_radius > 0.3 * feature.min(0.5) {
                let quarters = [(-0.5, -0.5), (0.5, -0.5), (-0.5, 0.5), (0.5, 0.5)];
                cells.extend(quarters.map(|quarter| (centre + half * DVec2::from(quarter), 0.5 * half)));
                continue;
            }
            for (node, weight) in gauss_square() {
                let (incoming, distance) = (self.at(centre + half * node) - point).normalize_and_length();
                let solid_angle = weight * (2.0 * half / distance).powi(2) * area_normal.dot(-incoming).max(0.0);
                sum += brdf(material, outgoing, incoming) * incoming.y * solid_angle;
            }
        }
        sum
    }
}

/// The share of a Lambert receiver's view that the front of a convex polygon takes, by Lambert's formula.
pub fn form_factor(corners: &[DVec3], point: DVec3) -> f64 {
    let mut above = Vec::new();
    for (a, b) in edges(corners).map(|(a, b)| (a - point, b - point)) {
        above.extend((a.y > 0.0).then_some(a));
        above.extend(((a.y > 0.0) != (b.y > 0.0)).then(|| a.lerp(b, a.y / (a.y - b.y))));
    }
    let edge_term = |(a, b): (DVec3, DVec3)| {
        let normal = b.cross(a);
        normal.length().atan2(a.dot(b)) * normal.normalize_or_zero().y
    };
    (edges(&above).map(edge_term).sum::<f64>() / (2.0 * PI)).max(0.0)
}

fn edges(corners: &[DVec3]) -> impl Iterator<Item = (DVec3, DVec3)> {
    corners.iter().copied().zip(corners.iter().copied().cycle().skip(1))
}

/// The 3 × 3 Gauss-Legendre nodes on [−1, 1]², with weights that add up to one.
pub fn gauss_square() -> impl Iterator<Item = (DVec2, f64)> {
    let line = [(-0.6_f64.sqrt(), 5.0 / 18.0), (0.0, 8.0 / 18.0), (0.6_f64.sqrt(), 5.0 / 18.0)];
    line.into_iter().flat_map(move |(x, across)| line.map(|(y, down)| (DVec2::new(x, y), across * down)))
}

/// glTF 2.0's Appendix B, with `KHR_materials_specular`'s factor, about the normal +y.
pub fn brdf(material: &Material, outgoing: DVec3, incoming: DVec3) -> DVec3 {
    let base = material.base_color.truncate().as_dvec3();
    let alpha_squared = f64::from(material.roughness).powi(4);
    let half = (outgoing + incoming).normalize();
    let distribution = alpha_squared / (PI * (half.y * half.y * (alpha_squared - 1.0) + 1.0).powi(2));
    let smith = |a: f64, b: f64| a * (alpha_squared + (1.0 - alpha_squared) * b * b).sqrt();
    let specular = distribution * 0.5 / (smith(incoming.y, outgoing.y) + smith(outgoing.y, incoming.y));
    let schlick = (1.0 - outgoing.dot(half)).powi(5);
    let fresnel = f64::from(material.specular) * (0.04 + 0.96 * schlick);
    let dielectric = (base / PI).lerp(DVec3::splat(specular), fresnel);
    dielectric.lerp(specular * base.lerp(DVec3::ONE, schlick), material.metallic.into())
}
