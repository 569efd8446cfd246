//! Light for models that bring none.

use glam::Vec3;

use crate::{Light, LightKind, Material, Scattering, Scene};

/// The sky's radiance and the sun's irradiance. A white surface that faces the sun has a pixel value of about 1.
const SKY: f32 = 0.15;
const SUN: f32 = 3.0;

impl Scene {
    /// Whether it has surfaces that need light, and no emitter, punctual light or environment to give them any.
    pub fn lacks_light(&self) -> bool {
        self.has_no_light_but(|_| false)
    }

    /// Whether it would [lack light](Self::lacks_light) but for emissive textures of radiance up to 1. Those are the
    /// dials and labels of models made for a viewer that brings its own light.
    pub fn at_most_glows(&self) -> bool {
        self.has_no_light_but(|material| material.emission_texture.is_some() && material.emission.max_element() <= 1.0)
    }

    fn has_no_light_but(&self, is_excused: impl Fn(&Material) -> bool) -> bool {
        let materials = || self.instances.iter().map(|instance| &self.materials[self.meshes[instance.mesh].material]);
        self.lights.is_empty()
            && self.environment == Vec3::ZERO
            && materials().all(|material| material.emission == Vec3::ZERO || is_excused(material))
            && materials().any(|material| material.scattering != Scattering::Unlit)
    }

    /// Sets a grey sky and adds a sun, above and to the left of the [framing camera](Self::framing_camera), and says
    /// so in the notes.
    pub fn add_daylight(&mut self) {
        let lack = if self.lacks_light() { "no light" } else { "no light but glowing textures" };
        let direction = Vec3::new(0.45, -0.7, -0.55).normalize();
        self.lights.push(Light { kind: LightKind::Sun { direction }, intensity: Vec3::splat(SUN) });
        (self.environment, self.environment_map) = (Vec3::splat(SKY), None);
        self.notes.push(format!(
            "The scene has {lack}, so a sky of radiance {SKY} and a sun of irradiance {SUN} were added; any --env \
             prevents this."
        ));
    }
}
