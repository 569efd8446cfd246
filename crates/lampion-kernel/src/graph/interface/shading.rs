//! A surface that a pass shades, and its BSDF.

use crate::bsdf::BsdfValue;
use crate::geometry::{Hit, Ray};
use crate::graph::RayHit;
use crate::graph::interface::rays::passage_of;
use crate::layered::LayeredBsdf;
use crate::light::resampled_target::TwoLobes;
use crate::light::sample::{LightSample, Reflected, reflect_light};
use crate::path::{Arrival, Vertex, departure};
use crate::polygon::clip_shading_normal;
use crate::random::Random;
use crate::scene::Scene;
use crate::surface::Surface;
use crate::vector::{Frame, Rgb, Vec2, Vec3};

/// A surface, as the ray that found it sees it. Its values include what a volume absorbed on the way.
#[derive(Clone, Copy, Debug)]
pub struct Shading {
    pub(super) vertex: Vertex,
    pub(super) layers: LayeredBsdf,
}

/// A ray that the BSDF has chosen.
#[derive(Clone, Copy, Debug)]
pub struct Bounce {
    /// The ray.
    pub ray: Ray,
    /// The BSDF times the cosine, over the density.
    pub weight: Rgb,
    /// Its solid-angle density, or `DELTA_DENSITY` where no light sample can go.
    pub density: f32,
}

/// The surface of a hit that `scatters`. With `clip`, its shading normal is tilted until it faces the viewer (Peters
/// 2021, §6.1), which the reference integrator does not do.
#[inline]
pub fn shading_at(scene: &Scene, found: RayHit, random: Random, clip: bool) -> Shading {
    let mut surface = Surface::new(scene, found.hit, found.direction);
    if clip {
        let frame = Frame::around(clip_shading_normal(surface.frame.normal, -found.direction));
        if surface.bsdf.diffuse_normal.z < 1.0 {
            surface.bsdf.diffuse_normal = frame.to_local(surface.frame.to_world(surface.bsdf.diffuse_normal));
        }
        surface.bsdf = surface.bsdf.seen_from(frame.to_local(-found.direction));
        surface.frame = frame;
    }
    let throughput = passage_of(scene, found, Hit::nowhere()).transmittance;
    let arrival = Arrival { hit: found.hit, direction: found.direction, throughput, ..Arrival::default() };
    let vertex =
        Vertex { arrival, surface, throughput, random, bounce: 0, light_target: 0, reach: scene.job.secondary_range };
    if scene.features.layers == 0 {
        return Shading { vertex, layers: LayeredBsdf::default() };
    }
    let mut layers = LayeredBsdf::default();
    layers.load(scene, &vertex);
    Shading { vertex, layers }
}

impl Shading {
    /// Where reflected rays start.
    #[inline]
    pub fn position(&self) -> Vec3 {
        self.vertex.surface.origin
    }

    /// The unit shading normal, on the viewer's side.
    #[inline]
    pub fn normal(&self) -> Vec3 {
        self.vertex.surface.frame.normal
    }

    /// The albedo of the diffuse lobe, before Fresnel reflection takes its share.
    #[inline]
    pub fn diffuse_albedo(&self) -> Rgb {
        self.vertex.surface.bsdf.diffuse
    }

    /// An estimate of the specular lobe's albedo.
    #[inline]
    pub fn specular_albedo(&self) -> Rgb {
        self.vertex.surface.bsdf.specular_albedo()
    }

    /// What `light` sends to the viewer by way of here, if nothing is in the way.
    #[inline]
    pub fn reflect(&self, scene: &Scene, light: LightSample) -> Reflected {
        let reflected = reflect_light(scene, self.vertex.surface, &self.layers, light);
        Reflected { value: reflected.value * self.vertex.throughput, ..reflected }
    }

    /// The BSDF times the cosine for a unit direction on the viewer's side, and the density of sampling it.
    #[inline]
    pub fn evaluate(&self, scene: &Scene, direction: Vec3) -> BsdfValue {
        let reflected = self.reflect(scene, LightSample::distant(scene, direction, Rgb::ONE, 1.0));
        BsdfValue { value: reflected.value, density: reflected.bsdf_density }
    }

    /// Samples the BSDF: `choice` picks a lobe, and `point` a direction in it.
    #[inline]
    pub fn sample(&self, scene: &Scene, choice: f32, point: Vec2) -> Option<Bounce> {
        let sample = if self.layers.applies(scene) {
            self.layers.sample(choice, point)
        } else {
            self.vertex.surface.bsdf.sample(choice, point)
        }?;
        let ray = departure(scene, &self.vertex, &self.layers, sample.incoming)?;
        Some(Bounce { ray, weight: sample.weight * self.vertex.throughput, density: sample.density })
    }

    /// The surface as a cosine and an LTC, from every `table_step`-th cell of the LTC table.
    #[inline]
    pub fn lobes(&self, scene: &Scene, table_step: u32) -> TwoLobes {
        TwoLobes::from_table(scene, self.vertex.surface, table_step.max(1))
    }
}
