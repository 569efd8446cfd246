//! Sampling a layered BSDF.

use crate::bsdf::{BsdfSample, DELTA_DENSITY};
use crate::layered::{LayeredBsdf, mirror_about, refract_through};
use crate::math::square;
use crate::vector::{Rgb, Vec2, Vec3, vec3};
use crate::warp::{cosine_hemisphere, uniform_hemisphere};

/// A sample must leave the triangle's plane at least this steeply, so that rounding cannot change its side.
const LEAST_DEPARTURE: f32 = 1.0e-5;

impl LayeredBsdf {
    /// A direction from the lobe that `choice` picks. One that passes through the surface has [`DELTA_DENSITY`], since
    /// no light sample competes with it. `None` if it leaves on the wrong side of its lobe or of the triangle.
    #[cold]
    pub fn sample(&self, choice: f32, point: Vec2) -> Option<BsdfSample> {
        let chances = self.chances;
        let on_facets = choice < chances.facets;
        let on_coat = !on_facets && choice < chances.facets + chances.coat;
        let frame = if on_coat { self.encounter.coat_frame } else { self.encounter.frame };
        let outgoing = frame.to_local(self.encounter.outgoing);
        let mut incoming = cosine_hemisphere(point);
        let mut mirror_weight: Option<Rgb> = None;
        if on_facets || on_coat {
            let facets = if on_coat { self.coat_facets() } else { self.facets() };
            let normal = facets.sample(outgoing, point);
            if normal.dot(outgoing) <= 0.0 {
                return None;
            }
            incoming = mirror_about(outgoing, normal);
            let mut reflectance = Rgb::splat(self.coat_share);
            let mut chance = chances.coat;
            if on_facets {
                let split = self.finish.split(normal.dot(outgoing), self.eta);
                reflectance = split.reflected * self.base_share;
                chance = chances.facets * self.reflection_chance(split);
                if choice >= chance {
                    return self.pass_through(
                        outgoing,
                        normal,
                        self.passing(split) * (1.0 / (chances.facets - chance)),
                    );
                }
            }
            if !facets.is_rough() {
                mirror_weight = Some(reflectance * (1.0 / chance));
            }
        } else if choice < chances.facets + chances.coat + chances.sheen {
            incoming = uniform_hemisphere(point);
        }

        let direction = frame.to_world(incoming);
        if incoming.z <= 0.0 || direction.dot(self.encounter.geometric_normal) < LEAST_DEPARTURE {
            return None;
        }
        if let Some(weight) = mirror_weight {
            return Some(BsdfSample { incoming: direction, weight, density: DELTA_DENSITY });
        }
        let result = self.reflection(direction);
        if result.density <= 1.0e-30 {
            return None;
        }
        let density = if self.lit { result.density } else { DELTA_DENSITY };
        Some(BsdfSample { incoming: direction, weight: result.value * (1.0 / result.density), density })
    }

    /// The sample that passes through the facet with this `normal`, and counts `weight` before masking.
    #[inline]
    fn pass_through(&self, outgoing: Vec3, normal: Vec3, weight: Rgb) -> Option<BsdfSample> {
        let mirrored = mirror_about(outgoing, normal);
        let mut incoming = vec3(mirrored.x, mirrored.y, -mirrored.z);
        if self.finish.solid != 0 {
            incoming = refract_through(outgoing, normal, self.eta);
        }
        let direction = self.encounter.frame.to_world(incoming);
        if incoming.z >= 0.0 || direction.dot(self.encounter.geometric_normal) > -LEAST_DEPARTURE {
            return None;
        }
        let scale = self.facets().weight(outgoing, incoming, normal) / self.compression();
        Some(BsdfSample { incoming: direction, weight: weight * scale, density: DELTA_DENSITY })
    }

    /// An estimate of the albedo, times the [`Self::roulette_gain`] of the path that has arrived.
    #[inline]
    pub fn roulette_albedo(&self) -> Rgb {
        self.albedo * self.roulette_gain(self.encounter.geometric_normal)
    }

    /// What roulette must multiply a path's throughput by, so as not to count the compression of radiance that the
    /// path will undo when it leaves the solid. `direction` says which side of the surface the path is on.
    #[inline]
    pub fn roulette_gain(&self, direction: Vec3) -> f32 {
        let behind = (direction.dot(self.encounter.geometric_normal) < 0.0) != self.encounter.from_behind;
        if behind && self.finish.solid != 0 { square(self.finish.ior) } else { 1.0 }
    }
}
