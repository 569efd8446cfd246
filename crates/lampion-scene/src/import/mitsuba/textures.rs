//! Mitsuba's colours, spectra and textures.

use glam::{Affine2, Vec2, Vec3, Vec3Swizzles};

use super::{Importer, properties, transform};
use crate::Wrap;
use crate::error::{Checked, Within};
use crate::import::assembly::plugin::{Memo, Plugin, Value};
use crate::import::assembly::spectra::{self, LUMINANCE, Spectrum};
use crate::import::assembly::{Channel, Paint, Reading, Transfer};

/// What a texture is read as.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Reflectance,
    Emission,
    Number,
}

impl<'a> Importer<'a> {
    /// A parameter that is a value or a texture.
    pub(super) fn optional_paint(&mut self, plugin: &'a Plugin, name: &str, role: Role) -> Checked<Option<Paint>> {
        let Some(value) = plugin.get(name) else { return Ok(None) };
        if let Some(texture) = self.follow(value, plugin)? {
            return self.texture(texture, role).map(Some);
        }
        let color = match (value, value.number()) {
            (_, Some(number)) => Vec3::splat(number),
            (Value::Rgb(color), _) => *color,
            (Value::Spectrum(spectrum), _) => self.reduce(spectrum, role, plugin),
            _ => return Err(plugin.error(format_args!("{name:?} must be a number, a colour or a texture"))),
        };
        let is_grey = color.min_element() == color.max_element();
        Ok(Some(if role == Role::Number && !is_grey { color.dot(LUMINANCE).into() } else { color.into() }))
    }

    pub(super) fn paint(&mut self, plugin: &'a Plugin, name: &str, role: Role, default: f32) -> Checked<Paint> {
        Ok(self.optional_paint(plugin, name, role)?.unwrap_or(default.into()))
    }

    /// A parameter that the model cannot vary over a surface.
    pub(super) fn uniform(&mut self, plugin: &'a Plugin, name: &str, role: Role, default: f32) -> Checked<Vec3> {
        let paint = self.paint(plugin, name, role, default)?;
        Ok(self.assembly.flatten(&paint, name, &plugin.line))
    }

    pub(super) fn texture(&mut self, texture: &'a Plugin, role: Role) -> Checked<Paint> {
        Memo::get(self, |this| &mut this.paints[role as usize], texture, |this| this.convert_texture(texture, role))
    }

    fn reduce(&mut self, spectrum: &Spectrum, role: Role, user: &Plugin) -> Vec3 {
        if !matches!(spectrum, Spectrum::Flat(_)) {
            self.assembly.notes.add(spectra::REDUCED_TO_RGB, &user.line);
        }
        if role == Role::Emission { spectrum.emission() } else { spectrum.reflectance() }
    }

    fn convert_texture(&mut self, texture: &'a Plugin, role: Role) -> Checked<Paint> {
        self.assembly.budget.spend::<[Vec3; 256]>(1)?;
        let paint = match &*texture.kind {
            "bitmap" => self.bitmap(texture, role)?,
            "checkerboard" => {
                let squares = [self.paint(texture, "color0", role, 0.4)?, self.paint(texture, "color1", role, 0.2)?];
                self.assembly.checkerboard(squares.each_ref(), to_uv(texture)?, &texture.line)?
            }
            "uniform" => texture.number("value", 1.0)?.into(),
            "srgb" | "rgb" => self.paint(texture, "color", role, 1.0)?,
            "d65" => {
                let scale = texture.number("scale", 1.0)?;
                self.paint(texture, "color", Role::Reflectance, 1.0)?.map(|color| scale * color)
            }
            "blackbody" | "regular" | "irregular" => self.reduce(&spectrum(texture)?, role, texture).into(),
            _ => {
                texture.note("plain grey", &mut self.assembly.notes);
                0.5.into()
            }
        };
        texture.note_unread(&mut self.assembly.notes);
        Ok(paint)
    }

    fn bitmap(&mut self, texture: &Plugin, role: Role) -> Checked<Paint> {
        let reading = Reading {
            channel: if role == Role::Number { Channel::Luminance } else { Channel::Color },
            transfer: if texture.flag("raw", false)? { Transfer::LINEAR } else { Transfer::Srgb },
        };
        let wrap = match texture.text("wrap_mode")?.unwrap_or("repeat") {
            "repeat" => Wrap::Repeat,
            "mirror" => Wrap::Mirror,
            "clamp" => Wrap::Clamp,
            other => return Err(texture.error(format_args!("{other:?} is not a wrap mode"))),
        };
        texture.skip(&["accel", "format"]);
        let image = self.assembly.image(&self.file(texture)?, reading).within(&texture.line)?;
        Ok(image.placed(to_uv(texture)?, wrap, texture.text("filter_type")? == Some("nearest")))
    }

    /// Whether a BSDF, or the one inside it, takes its main colour from the mesh. Its texture then counts as white.
    pub(super) fn takes_vertex_colors(&mut self, mut bsdf: &'a Plugin) -> Checked<bool> {
        if bsdf.kind == "twosided" {
            bsdf = self.children(bsdf, "bsdf")?.first().unwrap_or(&bsdf);
        }
        let is_main = |name: &str| matches!(name, "reflectance" | "diffuse_reflectance" | "base_color");
        let Some(main) = bsdf.parameters.iter().find(|parameter| is_main(&parameter.name)) else { return Ok(false) };
        let Some(texture) = self.follow(&main.value, bsdf)?.filter(|texture| texture.kind == "mesh_attribute") else {
            return Ok(false);
        };
        if texture.text("name")? != Some("vertex_color") {
            return Ok(false);
        }
        let scale = texture.number("scale", 1.0)?;
        Memo::get(self, |this| &mut this.paints[Role::Reflectance as usize], texture, |_| Ok(scale.into()))?;
        Ok(true)
    }
}

/// Mitsuba 0.6 had scales and offsets in its place.
fn to_uv(texture: &Plugin) -> Checked<Affine2> {
    let to_uv = transform(texture, "to_uv")?;
    let scale = Vec2::new(texture.number("uscale", 1.0)?, texture.number("vscale", 1.0)?);
    let offset = Vec2::new(texture.number("uoffset", 0.0)?, texture.number("voffset", 0.0)?);
    Ok(Affine2::from_cols(to_uv.x_axis.xy(), to_uv.y_axis.xy(), to_uv.translation.xy())
        * Affine2::from_scale_angle_translation(scale, 0.0, offset))
}

fn spectrum(plugin: &Plugin) -> Checked<Spectrum> {
    let required = |name| plugin.required(name, Plugin::optional_number);
    let list = |name| properties::numbers(plugin.required(name, Plugin::text)?).within(&plugin.line);
    if plugin.kind == "blackbody" {
        return required("temperature").map(Spectrum::Blackbody);
    }
    let values = list("values")?;
    let wavelengths = if plugin.kind == "regular" {
        let (first, last) = (required("wavelength_min")?, required("wavelength_max")?);
        (0..values.len())
            .map(|index| first + (last - first) * index as f32 / (values.len().max(2) - 1) as f32)
            .collect()
    } else {
        list("wavelengths")?
    };
    let pairs: Vec<_> = wavelengths.into_iter().zip(values).flat_map(<[f32; 2]>::from).collect();
    Spectrum::sampled(&pairs).within(&plugin.line)
}
