//! Undoing what Blender's exporter does to punctual lights, so that they shine as they did in Cycles.

use super::Importer;
use crate::LightKind;

/// The lumens per watt by which the exporter multiplies punctual lights, but not emissive materials.
const LUMINOUS_EFFICACY: f32 = 683.0;

impl Importer<'_> {
    /// Applies the chosen scale, and the corrections if the file is Blender's.
    pub(super) fn correct_punctual_lights(&mut self) {
        let generator = self.file.document.asset.as_ref().map_or("", |asset| &asset.generator);
        let (from_blender, place) = (generator.contains("Blender"), format!("generator {generator:?}"));
        for light in &mut self.scene.lights {
            match self.options.punctual_scale {
                Some(scale) => light.intensity *= scale,
                None if from_blender => {
                    light.intensity /= LUMINOUS_EFFICACY;
                    let remark = format!(
                        "Punctual lights are divided by {LUMINOUS_EFFICACY}, which undoes Blender's default export \
                         units; --punctual-scale overrides this"
                    );
                    self.choices.add(remark, &place);
                }
                None => {}
            }
            if let (true, LightKind::Spot { inner_angle, outer_angle, .. }) = (from_blender, &mut light.kind) {
                [*inner_angle, *outer_angle] = refit_cone(*inner_angle, *outer_angle);
                self.choices.add("The edges of spot lights are fitted to those that Blender renders", &place);
            }
        }
    }
}

/// The inner and outer angles at which glTF's falloff is nearest to the one that was exported as these.
///
/// The exporter writes a spot's blend as a share of its angle. Cycles takes that share of the cosine's range and fades
/// across it by a smoothstep, where glTF fades by a square. The fit keeps the mean and variance of the fade's slope,
/// and with the mean the light's power.
fn refit_cone(inner_angle: f32, outer_angle: f32) -> [f32; 2] {
    let edge = outer_angle.cos();
    let blend = (1.0 - inner_angle / outer_angle) * (1.0 - edge);
    let width = 0.9_f32.sqrt() * blend;
    let start = edge + 0.5 * blend - 2.0 / 3.0 * width;
    // A cone too narrow for its cosine to resolve stays as it is.
    if blend > 0.0 {
        [start + width, start].map(|cosine| cosine.clamp(0.0, 1.0).acos())
    } else {
        [inner_angle, outer_angle]
    }
}
