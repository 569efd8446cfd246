//! Point, spot and sun lights, as in `KHR_lights_punctual`.

use bytemuck::{Pod, Zeroable};

use crate::bsdf::DELTA_DENSITY;
use crate::builtin::max;
use crate::light::sample::LightSample;
use crate::math::{TINY, clamp, square};
use crate::path::{omits_punctual_light, punctual_plane};
use crate::scene::Scene;
use crate::vector::{Rgb, Vec3};

/// A light without area.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct PunctualLight {
    /// Where it is, unless it is a sun.
    pub position: Vec3,
    /// One over its squared range; 0 for none.
    pub inverse_range_squared: f32,
    /// The unit direction in which a sun or a spot shines.
    pub direction: Vec3,
    /// With `cone_offset`, maps the cosine from the axis to the root of the spot's falloff.
    pub cone_scale: f32,
    /// Radiant intensity, or a sun's irradiance.
    pub intensity: Rgb,
    /// See `cone_scale`; 1 for a point light.
    pub cone_offset: f32,
    /// 1 for a sun, else 0.
    pub is_sun: u32,
    /// Its index in [`Scene::lights`].
    pub index: u32,
    /// Fills the record to a multiple of 16 bytes.
    pub padding: [u32; 2],
}

impl PunctualLight {
    /// The light that reaches `origin`.
    #[inline]
    pub fn sample(self, scene: &Scene, origin: Vec3) -> LightSample {
        let plane = punctual_plane(scene, self.index);
        let intensity = if omits_punctual_light(scene) { Rgb::ZERO } else { self.intensity };
        if self.is_sun != 0 {
            return LightSample { plane, ..LightSample::distant(scene, -self.direction, intensity, DELTA_DENSITY) };
        }
        let offset = self.position - origin;
        let distance_squared = max(offset.dot(offset), TINY);
        let distance = distance_squared.sqrt();
        let direction = offset * (1.0 / distance);
        let cone = square(clamp((-direction.dot(self.direction)).mul_add(self.cone_scale, self.cone_offset), 0.0, 1.0));
        let window = max(1.0 - square(distance_squared * self.inverse_range_squared), 0.0);
        let falloff = if distance <= scene.job.secondary_range { cone * window / distance_squared } else { 0.0 };
        // Stopping short keeps a light that lies in a surface from being hidden by rounding.
        LightSample {
            direction,
            segment: offset,
            reach: 0.999_99,
            weight: intensity * falloff,
            density: DELTA_DENSITY,
            plane,
        }
    }
}
