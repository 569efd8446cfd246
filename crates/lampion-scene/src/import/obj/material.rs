//! What the statements of an MTL material mean.

use std::collections::HashMap;
use std::f32::consts::TAU;
use std::path::PathBuf;

use glam::{Affine2, Vec2, Vec3};

use super::library::Definition;
use crate::error::{Checked, Within};
use crate::import::assembly::spectra::xyz_to_rgb;
use crate::import::assembly::{Assembly, Channel, NormalMap, Paint, Reading, Surface};
use crate::import::geometry::attributes::FLIP_V;
use crate::import::paths;
use crate::import::text::{Line, Words, expected};
use crate::{Anisotropy, Clearcoat, Material, Scattering, Sheen, Wrap};

const DEFAULT_ALBEDO: f32 = 0.8;
/// The top of the range of `Ns`, which stands for a perfectly smooth surface.
const SHARPEST_EXPONENT: f32 = 1000.0;
/// Ambient light is traced instead, and the others only steer a rasteriser.
const IRRELEVANT: [&str; 6] = ["ka", "map_ka", "sharpness", "map_aat", "tf", "ni"];

/// For faces without a material.
pub fn plain(has_colors: bool) -> Surface {
    Surface::lambert(if has_colors { 1.0 } else { DEFAULT_ALBEDO })
}

pub fn convert(definition: &Definition, assembly: &mut Assembly) -> Checked<Surface> {
    let unread = definition.statements.iter().map(|(keyword, rest, line)| (keyword.as_str(), (Words { rest }, line)));
    let mut reader = Reader { definition, unread: unread.collect(), assembly };
    let surface = reader.surface()?;
    for (keyword, (_, line)) in reader.unread.iter().filter(|(keyword, _)| !IRRELEVANT.contains(keyword)) {
        reader.assembly.notes.add(format!("The MTL statement {keyword:?} is ignored"), line);
    }
    Ok(surface)
}

struct Reader<'a> {
    definition: &'a Definition,
    unread: HashMap<&'a str, (Words<'a>, &'a Line)>,
    assembly: &'a mut Assembly,
}

impl Reader<'_> {
    fn surface(&mut self) -> Checked<Surface> {
        let mut surface = self.reflection()?;
        surface.emission = self.paint("ke", "map_ke", Reading::SRGB_COLOR)?.unwrap_or(0.0.into());
        surface.material.double_sided = self.definition.is_from_blender;
        let (dissolve, transparency) = (self.paint("d", "map_d", Reading::OPACITY)?, self.number("tr")?);
        if surface.material.scattering != Scattering::Dielectric {
            surface.opacity = dissolve.unwrap_or((1.0 - transparency.unwrap_or(0.0)).into());
        }
        for keyword in ["bump", "map_bump", "norm"] {
            if let Some((image, scale)) = self.map(keyword, Reading::LINEAR_COLOR)? {
                surface.normals = Some(NormalMap { image, scale, may_be_heights: keyword != "norm" });
            }
        }
        self.add_layers(&mut surface.material)?;
        Ok(surface)
    }

    fn reflection(&mut self) -> Checked<Surface> {
        let is_from_blender = self.definition.is_from_blender;
        let model = self.number("illum")?.unwrap_or(2.0) as u32;
        let color = self.paint("kd", "map_kd", Reading::SRGB_COLOR)?.unwrap_or(DEFAULT_ALBEDO.into());
        let specular = self.paint("ks", "map_ks", Reading::SRGB_COLOR)?;
        let ior = self.number("ni")?.filter(|&ior| ior > 1.0).unwrap_or(1.5);
        let exponent = self.number("ns")?;
        let mut roughness = self.paint("pr", "map_pr", Reading::NUMBER)?;
        let mut metallic = self.paint("pm", "map_pm", Reading::NUMBER)?;
        let is_physical = roughness.is_some() || metallic.is_some();
        if is_from_blender {
            roughness = self.map("map_ns", Reading::NUMBER)?.map(|(map, _)| map).or(roughness);
            let ambient = self.color("ka")?.filter(|_| matches!(model, 3 | 6)).map(Paint::from);
            metallic = self.map("map_refl", Reading::NUMBER)?.map(|(map, _)| map).or(metallic).or(ambient);
        }
        let is_phong = !is_physical && !is_from_blender;
        let roughness = roughness.unwrap_or_else(|| {
            Paint::from(match exponent.map(|exponent| exponent.max(0.0)) {
                Some(SHARPEST_EXPONENT..) => 0.0,
                Some(exponent) if is_from_blender => 1.0 - (exponent / SHARPEST_EXPONENT).sqrt(),
                // Walter et al. 2007, §5.2.
                Some(exponent) => (2.0 / (exponent + 2.0)).powf(0.25),
                None if model > 2 && is_phong => 0.0,
                None => 0.5,
            })
        });
        if matches!(model, 6 | 7) && !is_from_blender {
            let color = self.glass_color()?.into();
            return Ok(Surface { color, roughness, ..Material::glass(ior, 0.0).into() });
        }
        // Half is a dielectric's own reflection, as in Blender.
        let specular = specular.unwrap_or(if is_physical { 0.5 } else { 0.0 }.into());
        if metallic.is_none() && (specular.is_black() || model < 2 && !is_physical) {
            return Ok(Surface::lambert(color));
        }
        if is_phong {
            self.assembly.notes.add("Phong highlights are approximated by microfacets", &self.definition.line);
        }
        let (scattering, specular) = match model {
            3 | 5 | 8 if is_phong => (Scattering::SpecularGlossiness, specular),
            _ => (Scattering::MetallicRoughness, specular.map(|color| 2.0 * color)),
        };
        let material = Material { scattering, ior, specular: (!specular.is_black()).into(), ..Material::default() };
        Ok(Surface { color, specular, roughness, metallic: metallic.unwrap_or(0.0.into()), ..material.into() })
    }

    /// Some files, such as those of McGuire's archive, give what the glass stops instead of what it passes.
    fn glass_color(&mut self) -> Checked<Vec3> {
        let filter = self.color("tf")?.unwrap_or(Vec3::ONE);
        if filter.max_element() >= 0.5 {
            return Ok(filter);
        }
        self.assembly.notes.add("Glass whose Tf is below 0.5 passes 1 − Tf", &self.definition.line);
        Ok(1.0 - filter)
    }

    fn add_layers(&mut self, material: &mut Material) -> Checked {
        let mut fraction = |keyword| self.number(keyword).map(|number| number.unwrap_or(0.0).clamp(0.0, 1.0));
        let (sheen, coat, coat_roughness) = (fraction("ps")?, fraction("pc")?, fraction("pcr")?);
        let (strength, turns) = (fraction("aniso")?, fraction("anisor")?);
        material.sheen = (sheen > 0.0).then(|| Sheen { color: Vec3::splat(sheen), roughness: 0.5, ..Sheen::default() });
        material.clearcoat =
            (coat > 0.0).then(|| Clearcoat { strength: coat, roughness: coat_roughness, ..Clearcoat::default() });
        material.anisotropy = (strength > 0.0).then_some(Anisotropy { strength, rotation: TAU * turns, texture: None });
        Ok(())
    }

    fn number(&mut self, keyword: &str) -> Checked<Option<f32>> {
        Ok(self.color(keyword)?.map(|color| color.x))
    }

    /// One number or three.
    fn color(&mut self, keyword: &str) -> Checked<Option<Vec3>> {
        let Some((mut words, line)) = self.unread.remove(keyword) else { return Ok(None) };
        let is_number = words.clone().try_number().is_some();
        let prefix = if is_number { b"" } else { words.word() };
        match prefix {
            b"" | b"xyz" => {}
            b"spectral" | b"-halo" => {
                self.assembly.notes.add("Spectral colours and halos are ignored", line);
                return Ok(None);
            }
            other => return Err(expected("a number", other)).within(line),
        }
        let first = words.number().within(line)?;
        let color = match words.try_number() {
            Some(second) => Vec3::new(first, second, words.number().within(line)?),
            None => Vec3::splat(first),
        };
        Ok(Some(if prefix == b"xyz" { xyz_to_rgb(color) } else { color }))
    }

    /// A value times its map. Exporters write zero, and Blender anything, for a value that its map replaces.
    fn paint(&mut self, keyword: &str, map_keyword: &str, reading: Reading) -> Checked<Option<Paint>> {
        let value = self.color(keyword)?;
        let Some((map, _)) = self.map(map_keyword, reading)? else { return Ok(value.map(Paint::from)) };
        let is_replaced = |&value: &Vec3| value == Vec3::ZERO || self.definition.is_from_blender;
        let factor = value.filter(|value| !is_replaced(value)).unwrap_or(Vec3::ONE);
        Ok(Some(map.map(|texel| factor * texel)))
    }

    /// An image and its `-bm` option.
    fn map(&mut self, keyword: &str, reading: Reading) -> Checked<Option<(Paint, f32)>> {
        let Some((words, line)) = self.unread.remove(keyword) else { return Ok(None) };
        let options = MapOptions::parse(words, reading).within(line)?;
        if options.file.is_empty() {
            return Ok(None);
        }
        let path = self.find_texture(&options.file, line).within(line)?;
        let image = self.assembly.image(&path, options.reading).within(line)?;
        let transform = FLIP_V * Affine2::from_scale_angle_translation(options.scale, 0.0, options.offset) * FLIP_V;
        let image = image.placed(transform, options.wrap, false).map(|texel| options.base + options.gain * texel);
        Ok(Some((image, options.bump_scale)))
    }

    fn find_texture(&mut self, name: &str, line: &Line) -> Checked<PathBuf> {
        let folders = self.definition.folders.each_ref().map(PathBuf::as_path);
        let (path, moved) = paths::find_moved(&folders, name)?.ok_or_else(|| paths::missing(name))?;
        if moved {
            self.assembly.notes.add("Textures that are not at their path are taken from beside the model", line);
        }
        Ok(path)
    }
}

struct MapOptions {
    file: String,
    reading: Reading,
    scale: Vec2,
    offset: Vec2,
    wrap: Wrap,
    base: f32,
    gain: f32,
    bump_scale: f32,
}

impl MapOptions {
    fn parse(mut words: Words, mut reading: Reading) -> Checked<Self> {
        let (mut scale, mut offset, mut wrap) = (Vec2::ONE, Vec2::ZERO, Wrap::Repeat);
        let (mut base, mut gain, mut bump_scale) = (0.0, 1.0, 1.0);
        let vector = |words: &mut Words, default: f32| -> Checked<Vec2> {
            let vector = Vec2::new(words.number()?, words.try_number().unwrap_or(default));
            words.try_number();
            Ok(vector)
        };
        let file = loop {
            let before = words;
            match words.word() {
                b"-s" => scale = vector(&mut words, 1.0)?,
                b"-o" => offset = vector(&mut words, 0.0)?,
                b"-t" => _ = vector(&mut words, 0.0)?,
                b"-mm" => (base, gain) = (words.number()?, words.try_number().unwrap_or(1.0)),
                b"-bm" => bump_scale = words.number()?,
                b"-clamp" => wrap = if words.word() == b"on" { Wrap::Clamp } else { Wrap::Repeat },
                b"-imfchan" => {
                    reading.channel = match words.word() {
                        b"r" => Channel::One(0),
                        b"g" => Channel::One(1),
                        b"b" => Channel::One(2),
                        b"m" => Channel::One(3),
                        _ => Channel::Grey,
                    }
                }
                b"-blendu" | b"-blendv" | b"-boost" | b"-cc" | b"-texres" | b"-type" => _ = words.word(),
                _ => break before.name().trim_matches('"').to_owned(),
            }
        };
        Ok(Self { file, reading, scale, offset, wrap, base, gain, bump_scale })
    }
}
