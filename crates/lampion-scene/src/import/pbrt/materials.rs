//! pbrt's materials.

use glam::Vec3;

use super::directives::MaterialName;
use super::textures::Kind;
use super::{Importer, unknown};
use crate::error::{Checked, Within};
use crate::import::assembly::plugin::{Memo, Plugin, Value};
use crate::import::assembly::{NormalMap, Paint, Reading, Surface, metals};
use crate::import::geometry::attributes::FLIP_V;
use crate::{Clearcoat, Material, Wrap};

/// Below this α, pbrt's surfaces are perfectly smooth.
const SMOOTH_ALPHA: f32 = 1e-3;
/// The colour of pbrt's default hair, roughly.
const BROWN: Vec3 = Vec3::new(0.2, 0.09, 0.03);

impl Importer<'_> {
    /// The material that a shape or another material names.
    pub(super) fn surface(&mut self, name: &MaterialName, user: &Plugin) -> Checked<Surface> {
        let definitions = self.definitions;
        let material = match name {
            MaterialName::Unnamed(index) => &definitions.unnamed_materials[*index],
            MaterialName::Named(name) => (definitions.materials.get(&**name))
                .ok_or_else(|| user.error(format_args!("the material {name:?} is not defined")))?,
        };
        Memo::get(self, |this| &mut this.surfaces, material, |this| this.convert_material(material))
    }

    fn convert_material(&mut self, material: &Plugin) -> Checked<Surface> {
        let mut surface = self.scattering(material)?;
        self.assembly.pay_for(&surface)?;
        surface.material.name = material.id.clone();
        if let Some(path) = self.file(material, "normalmap")? {
            let image = self.assembly.image(&path, Reading::LINEAR_COLOR).within(&material.line)?;
            let image = image.placed(FLIP_V, Wrap::Repeat, false);
            surface.normals = Some(NormalMap { image, scale: 1.0, may_be_heights: false });
        }
        if self.optional_paint(material, "displacement", Kind::Float)?.is_some() {
            self.assembly.notes.add("Bump maps of heights are ignored", &material.line);
        }
        material.note_unread(&mut self.assembly.notes);
        Ok(surface)
    }

    fn scattering(&mut self, material: &Plugin) -> Checked<Surface> {
        Ok(match &*material.kind {
            "" | "none" | "interface" => Surface::invisible(),
            "diffuse" => Surface::lambert(self.paint(material, "reflectance", Kind::Color, 0.5)?),
            "conductor" => self.conductor(material, "")?,
            "dielectric" => {
                let glass = Material::glass(self.ior(material, "eta", 1.5)?, 0.0);
                self.roughen(glass.into(), material, "")?
            }
            "thindielectric" => Surface::pane(self.ior(material, "eta", 1.5)?),
            "coateddiffuse" => {
                self.note_layers(material);
                self.coated_diffuse(material, 1.5)?
            }
            "coatedconductor" => {
                self.note_layers(material);
                let mut surface = self.conductor(material, "conductor.")?;
                let coat = self.roughen(Surface::lambert(0.0), material, "interface.")?.roughness;
                let roughness = self.assembly.flatten(&coat, "interface.roughness", &material.line).x;
                surface.material.clearcoat = Some(Clearcoat { strength: 1.0, roughness, ..Clearcoat::default() });
                surface
            }
            "diffusetransmission" => {
                let scale = material.number("scale", 1.0)?;
                let back = self.paint(material, "reflectance", Kind::Color, 0.25)?;
                let through = self.paint(material, "transmittance", Kind::Color, 0.25)?;
                material.note("a rough sheet of one colour", &mut self.assembly.notes);
                self.assembly.translucent(
                    &back.map(|color| scale * color),
                    &through.map(|color| scale * color),
                    &material.line,
                )
            }
            "mix" => {
                let pair = material.typed("materials", "two names", |value| match value {
                    Value::Texts(names) => names.as_array::<2>(),
                    _ => None,
                })?;
                let pair = pair.ok_or_else(|| material.error("it needs \"materials\""))?;
                let [from, to] = pair.each_ref().map(|name| MaterialName::Named(name.as_str().into()));
                let (from, to) = (self.surface(&from, material)?, self.surface(&to, material)?);
                let amount = self.paint(material, "amount", Kind::Float, 0.5)?;
                self.assembly.blend(from, to, &amount, &material.line)
            }
            "subsurface" => {
                material.note("a coated diffuse surface", &mut self.assembly.notes);
                self.coated_diffuse(material, 1.33)?
            }
            "hair" => {
                material.note("a diffuse surface", &mut self.assembly.notes);
                Surface::lambert(self.optional_paint(material, "reflectance", Kind::Color)?.unwrap_or(BROWN.into()))
            }
            "measured" => {
                material.note("plain grey", &mut self.assembly.notes);
                Surface::lambert(0.5)
            }
            _ => return Err(unknown(material)),
        })
    }

    fn note_layers(&mut self, material: &Plugin) {
        material.skip(&["maxdepth", "nsamples"]);
        self.assembly.notes.add("Coats are a closed-form model, not a walk through layers", &material.line);
    }

    fn coated_diffuse(&mut self, material: &Plugin, default_ior: f32) -> Checked<Surface> {
        let color = self.paint(material, "reflectance", Kind::Color, 0.5)?;
        let plastic = Surface::plastic(color, self.ior(material, "eta", default_ior)?, true);
        self.roughen(plastic, material, "")
    }

    fn conductor(&mut self, material: &Plugin, prefix: &str) -> Checked<Surface> {
        let surface = match self.optional_paint(material, "reflectance", Kind::Color)? {
            Some(Paint::Constant(color)) => {
                let color = color.clamp(Vec3::ZERO, Vec3::splat(0.9999));
                Surface::conductor(Vec3::ONE, 2.0 * (color / (1.0 - color)).map(f32::sqrt))
            }
            Some(color) => {
                self.assembly.notes.add("Textured conductors use Schlick's Fresnel approximation", &material.line);
                Surface { color, ..Material::default().into() }
            }
            None => {
                let [eta, k] = metals::find("Cu").expect("copper is listed");
                let mut part = |name: &str, copper: Vec3| -> Checked<Vec3> {
                    let paint = self.optional_paint(material, &format!("{prefix}{name}"), Kind::Color)?;
                    Ok(paint.map_or(copper, |paint| self.assembly.flatten(&paint, name, &material.line)))
                };
                Surface::conductor(part("eta", eta)?, part("k", k)?)
            }
        };
        self.roughen(surface, material, prefix)
    }

    /// Green stands for the whole spectrum, so glass does not disperse.
    fn ior(&mut self, material: &Plugin, name: &str, default: f32) -> Checked<f32> {
        let ior = self.paint(material, name, Kind::Float, default)?;
        Ok(self.assembly.flatten(&ior, name, &material.line).y)
    }

    fn roughen(&mut self, surface: Surface, material: &Plugin, prefix: &str) -> Checked<Surface> {
        let is_remapped = material.flag("remaproughness", true)?;
        let both = self.paint(material, &format!("{prefix}roughness"), Kind::Float, 0.0)?;
        let to_alpha = |roughness: f32| {
            let alpha = if is_remapped { roughness.sqrt() } else { roughness };
            if alpha >= SMOOTH_ALPHA { alpha } else { 0.0 }
        };
        let mut alpha = |axis: &str| -> Checked<Paint> {
            let own = self.optional_paint(material, &format!("{prefix}{axis}roughness"), Kind::Float)?;
            Ok(own.as_ref().unwrap_or(&both).map(|roughness| roughness.map(to_alpha)))
        };
        let alphas = [alpha("u")?, alpha("v")?];
        Ok(self.assembly.roughen(surface, alphas, &material.line))
    }
}
