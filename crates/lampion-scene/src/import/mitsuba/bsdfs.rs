//! Mitsuba's BSDFs. Those that transmit nothing are black from behind unless they are inside a `twosided`.

use super::Importer;
use super::textures::Role;
use crate::error::Checked;
use crate::import::assembly::plugin::{Memo, Plugin};
use crate::import::assembly::{NormalMap, Surface, metals};
use crate::{Material, Microfacets};

const AIR: f32 = 1.000_277;
const BK7: f32 = 1.5046;
const POLYPROPYLENE: f32 = 1.49;

const INDICES_OF_REFRACTION: [(&str, f32); 23] = [
    ("vacuum", 1.0),
    ("helium", 1.000_036),
    ("hydrogen", 1.000_132),
    ("air", AIR),
    ("carbon dioxide", 1.000_45),
    ("water", 1.333),
    ("acetone", 1.36),
    ("ethanol", 1.361),
    ("carbon tetrachloride", 1.461),
    ("glycerol", 1.4729),
    ("benzene", 1.501),
    ("silicone oil", 1.520_45),
    ("bromine", 1.661),
    ("water ice", 1.31),
    ("fused quartz", 1.458),
    ("pyrex", 1.47),
    ("acrylic glass", 1.49),
    ("polypropylene", POLYPROPYLENE),
    ("bk7", BK7),
    ("sodium chloride", 1.544),
    ("amber", 1.55),
    ("pet", 1.575),
    ("diamond", 2.419),
];

pub fn one_sided(mut surface: Surface) -> Surface {
    surface.material.black_back = true;
    surface
}

impl<'a> Importer<'a> {
    pub(super) fn surface(&mut self, bsdf: &'a Plugin) -> Checked<Surface> {
        let convert = |this: &mut Self| {
            let mut surface = this.convert_bsdf(bsdf)?;
            this.assembly.pay_for(&surface)?;
            if !bsdf.id.is_empty() {
                surface.material.name = bsdf.id.clone();
            }
            bsdf.note_unread(&mut this.assembly.notes);
            Ok(surface)
        };
        Memo::get(self, |this| &mut this.surfaces, bsdf, convert)
    }

    fn convert_bsdf(&mut self, bsdf: &'a Plugin) -> Checked<Surface> {
        let smooth = match &*bsdf.kind {
            "null" => return Ok(Surface::invisible()),
            "twosided" | "mask" | "normalmap" | "bumpmap" | "blendbsdf" => return self.adapter(bsdf),
            "principled" | "principledthin" => return self.principled(bsdf),
            "diffuse" => one_sided(Surface::lambert(self.paint(bsdf, "reflectance", Role::Reflectance, 0.5)?)),
            "conductor" | "roughconductor" => one_sided(self.conductor(bsdf)?),
            "dielectric" | "roughdielectric" => self.tint(Material::glass(ior(bsdf, BK7)?, 0.0).into(), bsdf)?,
            "thindielectric" => self.tint(Surface::pane(ior(bsdf, BK7)?), bsdf)?,
            "plastic" | "roughplastic" | "pplastic" => {
                if bsdf.kind == "pplastic" {
                    self.assembly.notes.add("Polarised plastic is ordinary rough plastic", &bsdf.line);
                }
                let color = self.paint(bsdf, "diffuse_reflectance", Role::Reflectance, 0.5)?;
                let plastic = Surface::plastic(color, ior(bsdf, POLYPROPYLENE)?, bsdf.flag("nonlinear", false)?);
                one_sided(Surface {
                    specular: self.paint(bsdf, "specular_reflectance", Role::Reflectance, 1.0)?,
                    ..plastic
                })
            }
            _ => {
                bsdf.note("a grey diffuse surface", &mut self.assembly.notes);
                return Ok(Surface::lambert(0.5));
            }
        };
        if bsdf.kind.starts_with("rough") || bsdf.kind == "pplastic" { self.roughen(smooth, bsdf) } else { Ok(smooth) }
    }

    /// A BSDF that changes or mixes those inside it.
    fn adapter(&mut self, bsdf: &'a Plugin) -> Checked<Surface> {
        let inner = self.children(bsdf, "bsdf")?;
        let mut surface = self.surface(inner.first().ok_or_else(|| bsdf.error("it needs a BSDF inside it"))?)?;
        match (&*bsdf.kind, &inner[1..]) {
            ("twosided", back) => {
                surface.material.black_back = false;
                if back.iter().any(|&back| !std::ptr::eq(back, inner[0])) {
                    self.assembly.notes.add("Both sides of a surface show the BSDF of its front", &bsdf.line);
                }
            }
            ("mask", []) => {
                let mask = self.paint(bsdf, "opacity", Role::Number, 0.5)?;
                surface.opacity =
                    self.assembly.combine([&surface.opacity, &mask], &bsdf.line, |[own, mask]| own * mask);
            }
            ("normalmap", []) => {
                if bsdf.flag("flip_invalid_normals", true)? | bsdf.flag("use_shadowing_function", true)? {
                    self.assembly.notes.add("Normal maps lack Mitsuba's flipping and extra shadowing", &bsdf.line);
                }
                let image = self.paint(bsdf, "normalmap", Role::Reflectance, 0.5)?;
                surface.normals = Some(NormalMap { image, scale: 1.0, may_be_heights: false });
            }
            ("bumpmap", []) => {
                for heights in self.children(bsdf, "texture")? {
                    self.texture(heights, Role::Number)?;
                }
                bsdf.skip_all();
                self.assembly.notes.add("Bump maps of heights are ignored", &bsdf.line);
            }
            ("blendbsdf", [second]) => {
                let (second, weight) = (self.surface(second)?, self.paint(bsdf, "weight", Role::Number, 0.5)?);
                surface = self.assembly.blend(surface, second, &weight, &bsdf.line);
            }
            _ => return Err(bsdf.error(format_args!("it cannot hold {} BSDFs", inner.len()))),
        }
        Ok(surface)
    }

    fn conductor(&mut self, bsdf: &'a Plugin) -> Checked<Surface> {
        let [eta, k] = match bsdf.text("material")?.filter(|&name| name != "none") {
            Some(name) => {
                metals::find(name).ok_or_else(|| bsdf.error(format_args!("{name:?} is not a known metal")))?
            }
            None => {
                [self.uniform(bsdf, "eta", Role::Reflectance, 0.0)?, self.uniform(bsdf, "k", Role::Reflectance, 1.0)?]
            }
        };
        let color = self.paint(bsdf, "specular_reflectance", Role::Reflectance, 1.0)?;
        Ok(Surface { color, ..Surface::conductor(eta, k) })
    }

    fn tint(&mut self, glass: Surface, bsdf: &'a Plugin) -> Checked<Surface> {
        let specular = self.paint(bsdf, "specular_reflectance", Role::Reflectance, 1.0)?;
        Ok(Surface { specular, color: self.paint(bsdf, "specular_transmittance", Role::Reflectance, 1.0)?, ..glass })
    }

    fn roughen(&mut self, mut surface: Surface, bsdf: &'a Plugin) -> Checked<Surface> {
        surface.material.microfacets = match &*bsdf.text("distribution")?.unwrap_or("beckmann").to_ascii_lowercase() {
            "beckmann" => Microfacets::Beckmann,
            "ggx" => Microfacets::SeparableGgx,
            other => return Err(bsdf.error(format_args!("{other:?} is not a distribution"))),
        };
        bsdf.skip(&["sample_visible"]);
        let both = self.paint(bsdf, "alpha", Role::Number, 0.1)?;
        let mut alpha = |name| self.optional_paint(bsdf, name, Role::Number).map(|own| own.unwrap_or(both.clone()));
        let alphas = [alpha("alpha_u")?, alpha("alpha_v")?];
        Ok(self.assembly.roughen(surface, alphas, &bsdf.line))
    }
}

/// The interior's index over the exterior's. Each is a number or a name.
fn ior(bsdf: &Plugin, default_interior: f32) -> Checked<f32> {
    let named = |name: &str| INDICES_OF_REFRACTION.iter().find(|known| known.0.eq_ignore_ascii_case(name));
    let side = |name| {
        bsdf.typed(name, "a positive number or a known material", |value| {
            value.number().filter(|&ior| ior > 0.0).or_else(|| Some(named(value.text()?)?.1))
        })
    };
    Ok(side("int_ior")?.unwrap_or(default_interior) / side("ext_ior")?.unwrap_or(AIR))
}
