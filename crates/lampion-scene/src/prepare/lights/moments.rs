//! The moments of single lights, and of clusters of them.

use std::f32::consts::PI;

use glam::{Vec3, Vec3A, Vec3Swizzles};
use lampion_kernel::light::cluster::{Cluster, Quadratic};
use lampion_kernel::light::punctual::PunctualLight;

use crate::prepare::{Sky, from_kernel, to_kernel};

/// A symmetric matrix.
#[derive(Clone, Copy, Default)]
struct Symmetric {
    diagonal: Vec3A,
    /// The entries xy, yz and zx.
    mixed: Vec3A,
}

impl Symmetric {
    fn outer(v: Vec3A) -> Self {
        Self { diagonal: v * v, mixed: v * v.yzx() }
    }

    fn sum_of_outers(vectors: [Vec3; 2], weight: f32) -> Self {
        vectors.into_iter().fold(Self::default(), |sum, vector| sum.plus(Self::outer(vector.into()), weight))
    }

    fn isotropic(value: f32) -> Self {
        Self { diagonal: Vec3A::splat(value), mixed: Vec3A::ZERO }
    }

    fn plus(self, other: Self, weight: f32) -> Self {
        Self { diagonal: self.diagonal + other.diagonal * weight, mixed: self.mixed + other.mixed * weight }
    }

    /// The trace of the product.
    fn contract(self, other: Self) -> f32 {
        self.diagonal.dot(other.diagonal) + 2.0 * self.mixed.dot(other.mixed)
    }

    fn form(self) -> Quadratic {
        Quadratic { squares: to_kernel(self.diagonal), products: to_kernel(2.0 * self.mixed) }
    }
}

/// A [`Cluster`] while the tree is built.
#[derive(Clone, Copy, Default)]
pub(super) struct Moments {
    pub centre: Vec3A,
    pub normal: Vec3A,
    spread: Symmetric,
    normal_spread: Symmetric,
    pub flux: f32,
    centre_height: f32,
    height_moment: f32,
}

impl Moments {
    /// A light that fills the parallelogram with these `sides`, half of it with each of the `normals`.
    pub fn patch(centre: Vec3, sides: [Vec3; 2], normals: [Vec3; 2], flux: f32, two_sided: bool) -> Self {
        Self {
            centre: centre.into(),
            normal: if two_sided { Vec3A::ZERO } else { (0.5 * (normals[0] + normals[1])).into() },
            spread: Symmetric::sum_of_outers(sides, 1.0 / 12.0),
            normal_spread: Symmetric::sum_of_outers(normals, 0.5),
            flux: usable(if two_sided { 2.0 * flux } else { flux }),
            ..Self::default()
        }
    }

    /// A punctual light of this `intensity`. A sun stands at `far` from `middle`.
    pub fn punctual(light: &PunctualLight, intensity: f32, middle: Vec3, far: f32) -> Self {
        let (position, direction) = (from_kernel(light.position), from_kernel(light.direction));
        if light.is_sun != 0 {
            Self::patch(middle - far * direction, [Vec3::ZERO; 2], [direction; 2], intensity * far * far, false)
        } else if light.cone_scale > 0.0 {
            // A cosine lobe is too wide for most spots. The cone's sine errs as much inside it as outside.
            let outer_cosine = (-light.cone_offset / light.cone_scale).max(0.0);
            Self::patch(
                position,
                [Vec3::ZERO; 2],
                [direction; 2],
                intensity * (1.0 - outer_cosine * outer_cosine).max(0.01).sqrt(),
                false,
            )
        } else {
            let flux = usable(2.0 * 3.0_f32.sqrt() * intensity);
            Self { centre: position.into(), normal_spread: Symmetric::isotropic(1.0 / 3.0), flux, ..Self::default() }
        }
    }

    /// A sky with this mean `radiance`, as lights that face `middle` from a sphere with the radius `far`.
    pub fn environment(sky: &Sky, radiance: f32, middle: Vec3, far: f32) -> Self {
        let (mean, matrix) = (Vec3A::from(sky.direction), sky.second_moment);
        let mixed = Vec3A::new(matrix.x_axis.y, matrix.y_axis.z, matrix.z_axis.x);
        let normal_spread = Symmetric { diagonal: matrix.diagonal().into(), mixed };
        let variance = (1.0 - mean.length_squared()).max(0.0);
        // By this factor, importances overrate lights that surround the receiver.
        let excess = (1.0 + 0.155 * variance) / (1.0 - 0.5 * variance).powi(2);
        Self {
            centre: Vec3A::from(middle) + far * mean,
            normal: -mean,
            spread: Symmetric::default().plus(normal_spread.plus(Symmetric::outer(mean), -1.0), far * far),
            normal_spread,
            flux: usable(4.0 * PI * radiance * far * far / excess),
            centre_height: far * variance,
            height_moment: far * far * (2.0 * variance - 1.0 + normal_spread.contract(Symmetric::outer(mean))).max(0.0),
        }
    }

    /// The moments of all these together.
    pub fn merge(parts: &[Self]) -> Self {
        let flux = usable(parts.iter().map(|part| part.flux).sum());
        let base = parts[0].centre;
        let centre = base + parts.iter().map(|part| (part.centre - base) * (part.flux / flux)).sum::<Vec3A>();
        let mut sum = Self { centre, flux, ..Self::default() };
        for part in parts {
            let (weight, shift) = (part.flux / flux, centre - part.centre);
            let shift_squared = Symmetric::outer(shift);
            let rise = part.normal.dot(shift);
            sum.normal += part.normal * weight;
            sum.spread = sum.spread.plus(part.spread.plus(shift_squared, 1.0), weight);
            sum.normal_spread = sum.normal_spread.plus(part.normal_spread, weight);
            sum.centre_height += (part.centre_height + rise) * weight;
            let height_moment =
                part.height_moment + part.normal_spread.contract(shift_squared) + 2.0 * part.centre_height * rise;
            sum.height_moment += height_moment.max(0.0) * weight;
        }
        sum
    }

    pub fn variance(&self) -> f32 {
        self.spread.diagonal.element_sum()
    }

    pub fn cluster(&self) -> Cluster {
        Cluster {
            centre: to_kernel(self.centre),
            flux: self.flux,
            normal: to_kernel(self.normal),
            centre_height: self.centre_height,
            spread: self.spread.form(),
            normal_spread: self.normal_spread.form(),
            variance: self.variance(),
            height_moment: self.height_moment,
            padding: [0; 2],
        }
    }
}

/// Keeps a flux positive and finite, since zero marks an empty slot.
fn usable(flux: f32) -> f32 {
    lampion_kernel::math::clamp(flux, 1.0e-30, 1.0e37)
}
