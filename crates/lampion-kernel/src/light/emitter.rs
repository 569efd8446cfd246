//! Emissive triangles in the world.

use bytemuck::{Pod, Zeroable};

use crate::builtin::max;
use crate::geometry::{Hit, Quad, precise_cross};
use crate::light::sample::{EmitterPoint, LightSample};
use crate::material::{MATERIAL_ALPHA_BLEND, MATERIAL_ALPHA_MASK, MATERIAL_TWO_SIDED, coverage, emission_factor};
use crate::math::TINY;
use crate::path::emitter_plane;
use crate::scene::Scene;
use crate::surface::{SurfacePoint, instanced_magnitude};
use crate::vector::{Rgb, Vec2, Vec3};
use crate::warp::uniform_triangle;

/// One instance of an emissive triangle.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Emitter {
    /// The first corner.
    pub corner: Vec3,
    /// From there to the second. The front is along `first_edge × second_edge`, unless the instance is mirrored.
    pub first_edge: Vec3,
    /// From there to the third.
    pub second_edge: Vec3,
    /// Its probability under the power CDF.
    pub probability: f32,
    /// What it emits.
    pub glow: Glow,
}

/// [`Glow::flags`]: the instance is mirrored, so the corners run clockwise from the front.
pub const GLOW_MIRRORED: u32 = 1 << 16;

/// What a triangle emits.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Glow {
    /// Radiance where the texture is white, which bounds it elsewhere.
    pub radiance: Rgb,
    /// Its material's `MATERIAL_*` bits, and [`GLOW_MIRRORED`].
    pub flags: u32,
    /// As in [`Hit`].
    pub triangle: u32,
    /// As in [`Hit`].
    pub instance: u32,
}

impl Glow {
    /// Whether the back emits.
    #[inline]
    pub fn two_sided(self) -> bool {
        self.flags & MATERIAL_TWO_SIDED != 0
    }

    /// 1 if the corners run counter-clockwise from the front, else −1.
    #[inline]
    pub fn handedness(self) -> f32 {
        if self.flags & GLOW_MIRRORED == 0 { 1.0 } else { -1.0 }
    }
}

impl Emitter {
    /// The front normal, with twice the area as its length.
    #[inline]
    pub fn area_normal(self) -> Vec3 {
        precise_cross(self.first_edge, self.second_edge) * self.glow.handedness()
    }

    /// The point with these barycentrics, chosen with `share` times the density of area sampling, seen from `origin`.
    /// Texture, alpha, sidedness and range all apply.
    #[inline]
    pub fn sample_at(self, scene: &Scene, origin: Vec3, barycentric: Vec2, share: f32) -> LightSample {
        let hit = Hit { triangle: self.glow.triangle, instance: self.glow.instance, barycentric };
        let mut radiance = self.glow.radiance * emission_factor(scene, self.glow.flags, hit);
        if scene.features.alpha != 0 && self.glow.flags & (MATERIAL_ALPHA_MASK | MATERIAL_ALPHA_BLEND) != 0 {
            radiance = radiance * coverage(scene, hit);
        }
        let mut magnitude = self.corner.abs() + self.first_edge.abs().max(self.second_edge.abs());
        if scene.features.instances != 0 && hit.instance != 0 {
            let local = scene.quads.at(hit.triangle >> 1_u32).half(hit.triangle & 1 != 0).magnitude();
            magnitude = instanced_magnitude(scene, hit.instance, local) + Vec3::splat(origin.abs().max_component());
        }
        let area_normal = self.area_normal();
        let inverse_length = 1.0 / area_normal.length();
        let spot = EmitterPoint {
            offset: self
                .first_edge
                .mul_add(barycentric.x, self.second_edge.mul_add(barycentric.y, self.corner - origin)),
            normal: area_normal * inverse_length,
            magnitude,
            radiance,
            two_sided: self.glow.two_sided(),
            plane: emitter_plane(scene, hit),
        };
        LightSample::on_emitter(scene, origin, spot, 2.0 * inverse_length * share)
    }

    /// A point chosen by area.
    #[inline]
    pub fn sample_area(self, scene: &Scene, origin: Vec3, point: Vec2) -> LightSample {
        self.sample_at(scene, origin, uniform_triangle(point), 1.0)
    }
}

/// An emitter that a BSDF ray has found.
#[derive(Clone, Copy, Debug)]
pub struct EmitterHit {
    /// Its index among all emissive triangles.
    pub emitter: u32,
    /// Where it was hit.
    pub hit: Hit,
    /// The ray's unit direction.
    pub direction: Vec3,
    /// The solid-angle density of that direction, for a point chosen by area on the triangle.
    pub area_sampling_density: f32,
}

impl EmitterHit {
    /// The emitter at `point`, which a ray along the unit `direction` has found at this squared distance.
    #[inline]
    pub fn new(
        scene: &Scene,
        quad: Quad,
        hit: Hit,
        point: SurfacePoint,
        direction: Vec3,
        squared_distance: f32,
    ) -> Self {
        Self {
            emitter: scene.instances.at(hit.instance).first_emitter + quad.emitter + (hit.triangle & 1),
            hit,
            direction,
            area_sampling_density: squared_distance / max(direction.dot(point.normal).abs() * point.area, TINY),
        }
    }
}

/// What `quad` emits at `hit`, in a direction whose cosine with its front is `facing`.
#[inline]
pub fn emission_towards(scene: &Scene, quad: Quad, hit: Hit, facing: f32) -> Rgb {
    let flags = scene.materials.at(quad.material).reflection.flags;
    if facing <= 0.0 && flags & MATERIAL_TWO_SIDED == 0 {
        return Rgb::ZERO;
    }
    scene.materials.at(quad.material).emission.radiance * emission_factor(scene, flags, hit)
}
