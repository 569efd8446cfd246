//! How much a cluster of lights matters to a receiver, from the cluster's moments.
//!
//! Light trees go back to Conty Estevez and Kulla 2018, "Importance Sampling of Many Lights with Adaptive Tree
//! Splitting". Moments replace their cones: for a height `h` above a plane, `(E[h] + √E[h²]) / 2` bounds the mean of
//! its positive part.

use bytemuck::{Pod, Zeroable};

use crate::builtin::{max, min};
use crate::math::{TINY, square};
use crate::surface::Surface;
use crate::vector::Vec3;

/// The quadratic form `v ↦ vᵀ M v` of a symmetric matrix.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Quadratic {
    /// The coefficients of xx, yy and zz.
    pub squares: Vec3,
    /// The coefficients of xy, yz and zx, each twice the matrix's entry.
    pub products: Vec3,
}

impl Quadratic {
    /// The form's value.
    #[inline]
    pub fn at(self, v: Vec3) -> f32 {
        let x = self.squares.x.mul_add(v.x, self.products.x * v.y);
        let y = self.squares.y.mul_add(v.y, self.products.y * v.z);
        let z = self.squares.z.mul_add(v.z, self.products.z * v.x);
        x.mul_add(v.x, y.mul_add(v.y, z * v.z))
    }
}

/// The words of a [`Cluster`] before its padding, each of which is one of [`crate::scene::Scene::cluster_rows`].
pub const CLUSTER_ROWS: usize = 22;

/// The flux-weighted moments of some lights. A light that shines both ways counts as two back to back.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Cluster {
    /// The mean position.
    pub centre: Vec3,
    /// Radiance times area, in units that keep importances in range; 0 for an empty slot.
    pub flux: f32,
    /// The mean unit normal.
    pub normal: Vec3,
    /// The mean height of the centre above the lights' planes.
    pub centre_height: f32,
    /// The covariance of position.
    pub spread: Quadratic,
    /// The second moment of the normals.
    pub normal_spread: Quadratic,
    /// The trace of `spread`.
    pub variance: f32,
    /// The mean squared height of the centre above the lights' planes.
    pub height_moment: f32,
    /// Fills the record to a multiple of 16 bytes.
    pub padding: [u32; 2],
}

/// What the light tree knows of a vertex.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Receiver {
    /// Where it is.
    pub position: Vec3,
    /// The shading normal.
    pub normal: Vec3,
    /// The unit direction towards the viewer.
    pub outgoing: Vec3,
    /// The diffuse albedo.
    pub diffuse: f32,
    /// The specular albedo, times the view's masking over four times its cosine; 0 without a glossy lobe.
    pub specular: f32,
    /// GGX's α.
    pub alpha: f32,
}

impl Receiver {
    /// The receiver at `surface`.
    #[inline]
    pub fn new(surface: Surface) -> Self {
        let bsdf = surface.bsdf;
        let specular =
            bsdf.specular_albedo().luminance() * bsdf.ggx.reflection_density_factor(max(bsdf.outgoing.z, 0.0));
        Self {
            position: surface.origin,
            normal: surface.frame.normal,
            outgoing: surface.frame.to_world(bsdf.outgoing),
            diffuse: max(bsdf.diffuse.luminance(), 1.0e-4),
            specular: if bsdf.is_glossy() { specular } else { 0.0 },
            alpha: bsdf.ggx.alpha,
        }
    }

    /// An estimate of 4π times the light that `cluster` sends to the viewer by way of here, if nothing is in the way.
    /// With `glossy` false, it takes the receiver as diffuse.
    #[inline(always)]
    pub fn importance(self, cluster: Cluster, glossy: bool) -> f32 {
        let offset = cluster.centre - self.position;
        let variance = cluster.variance;
        let centre_squared = offset.dot(offset);
        let distance_squared = variance.mul_add(0.5, centre_squared) + TINY;
        let inverse_squared = 1.0 / distance_squared;
        let floor = distance_squared * square(COSINE_FLOOR);

        let above_receiver = self.normal.dot(offset);
        let receiver_moment = above_receiver.mul_add(above_receiver, cluster.spread.at(self.normal) + floor);
        let receiver_height = above_receiver + max(receiver_moment, 0.0).sqrt();

        let above_lights = cluster.centre_height - cluster.normal.dot(offset);
        let light_moment = cluster.normal_spread.at(offset) + cluster.height_moment + floor;
        let light_height = above_lights + max(light_moment, above_lights.mul_add(above_lights, floor)).sqrt();

        let mut reflectance = self.diffuse * receiver_height;
        if glossy {
            // GGX towards the centre, widened by the angle that the cluster spans.
            let inverse_centre = 1.0 / (centre_squared + floor).sqrt();
            let sum_squared = max((self.outgoing.dot(offset) * inverse_centre).mul_add(2.0, 2.0), 1.0e-4);
            let inverse_sum = 1.0 / sum_squared;
            let half_height = max(above_receiver.mul_add(inverse_centre, self.normal.dot(self.outgoing)), 0.0);
            let cosine_squared = min(square(half_height) * inverse_sum, 1.0);
            let widening = variance * square(inverse_centre) * inverse_sum;
            let width = min(widening.mul_add(0.5, square(self.alpha)), 1.0);
            let cosine = min(0.5 * receiver_height * inverse_centre, 1.0);
            let lobe = square(cosine_squared.mul_add(width - 1.0, 1.0) + 1.0e-7)
                * cosine.mul_add(2.0 - self.alpha, self.alpha);
            reflectance = (2.0 * self.specular * width / lobe).mul_add(receiver_height, reflectance);
        }
        (cluster.flux * inverse_squared) * (reflectance * light_height * inverse_squared)
    }
}

/// Softens both cosines near zero, where moments and shading normals mislead.
const COSINE_FLOOR: f32 = 0.01;
