//! pbrt's textures.

use glam::{Affine2, Vec2, Vec3};

use super::{Importer, unknown};
use crate::Wrap;
use crate::error::{Checked, Within};
use crate::import::assembly::plugin::{Memo, Plugin, Value};
use crate::import::assembly::{Channel, Paint, Reading, Transfer};
use crate::import::geometry::attributes::FLIP_V;

/// The two kinds of texture, whose names are separate.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Float,
    Color,
}

impl Importer<'_> {
    /// A parameter that is a value or a texture.
    pub(super) fn optional_paint(&mut self, plugin: &Plugin, name: &str, kind: Kind) -> Checked<Option<Paint>> {
        let Some(Value::Reference(texture)) = plugin.get(name) else {
            return Ok(self.color(plugin, name)?.map(Paint::from));
        };
        let definitions = self.definitions;
        let textures = if kind == Kind::Float { &definitions.float_textures } else { &definitions.color_textures };
        let texture = textures
            .get(texture)
            .ok_or_else(|| plugin.error(format_args!("the texture {texture:?} is not defined")))?;
        Memo::get(self, |this| &mut this.paints, texture, |this| this.convert_texture(texture, kind)).map(Some)
    }

    pub(super) fn paint(&mut self, plugin: &Plugin, name: &str, kind: Kind, default: f32) -> Checked<Paint> {
        Ok(self.optional_paint(plugin, name, kind)?.unwrap_or(default.into()))
    }

    fn convert_texture(&mut self, texture: &Plugin, kind: Kind) -> Checked<Paint> {
        self.assembly.budget.spend::<[[f32; 3]; 256]>(1)?;
        let line = &texture.line;
        let paint = match &*texture.kind {
            "constant" => self.paint(texture, "value", kind, 1.0)?,
            "imagemap" => self.image_map(texture, kind)?,
            "scale" => {
                let factors = [self.paint(texture, "tex", kind, 1.0)?, self.paint(texture, "scale", Kind::Float, 1.0)?];
                self.assembly.combine(factors.each_ref(), line, |[paint, scale]| paint * scale)
            }
            "mix" | "directionmix" => {
                if texture.kind == "directionmix" {
                    texture.note("an even mixture", &mut self.assembly.notes);
                }
                let (from, to) = (self.paint(texture, "tex1", kind, 0.0)?, self.paint(texture, "tex2", kind, 1.0)?);
                let amount = self.paint(texture, "amount", Kind::Float, 0.5)?;
                self.assembly.mix(&from, &to, &amount, line)
            }
            "checkerboard" => {
                let squares = [self.paint(texture, "tex1", kind, 1.0)?, self.paint(texture, "tex2", kind, 0.0)?];
                if texture.integer("dimension", 2)? == 3 {
                    self.assembly.notes.add("Solid checkerboards follow the texture coordinates", line);
                }
                let transform = Affine2::from_scale(Vec2::splat(0.5)) * self.mapping(texture)?;
                self.assembly.checkerboard(squares.each_ref(), transform, line)?
            }
            "dots" => {
                texture.note("plain", &mut self.assembly.notes);
                self.paint(texture, "outside", kind, 0.0)?
            }
            "bilerp" | "fbm" | "wrinkled" | "windy" | "marble" | "ptex" => {
                self.file(texture, "filename")?;
                texture.note("plain grey", &mut self.assembly.notes);
                0.5.into()
            }
            _ => return Err(unknown(texture)),
        };
        texture.note_unread(&mut self.assembly.notes);
        Ok(paint)
    }

    fn image_map(&mut self, texture: &Plugin, kind: Kind) -> Checked<Paint> {
        let path = self.required_file(texture)?;
        let transfer = match texture.text("encoding")? {
            Some("sRGB") | None => Transfer::Srgb,
            Some("linear") => Transfer::LINEAR,
            Some(other) => {
                let gamma = other.strip_prefix("gamma").and_then(|gamma| gamma.trim().parse().ok());
                let gamma = gamma.filter(|gamma| (0.01..100.0).contains(gamma));
                Transfer::Gamma(gamma.ok_or_else(|| texture.error(format_args!("{other:?} is not an encoding")))?)
            }
        };
        let wrap = match texture.text("wrap")?.unwrap_or("repeat") {
            "repeat" => Wrap::Repeat,
            "clamp" => Wrap::Clamp,
            other => {
                self.assembly.notes.add(format!("Textures that wrap as {other:?} are clamped"), &texture.line);
                Wrap::Clamp
            }
        };
        texture.skip(&["maxanisotropy"]);
        let (scale, is_inverted) = (texture.number("scale", 1.0)?, texture.flag("invert", false)?);
        let channel = if kind == Kind::Float { Channel::AlphaOrGrey } else { Channel::Color };
        let image = self.assembly.image(&path, Reading { channel, transfer }).within(&texture.line)?;
        let image = image.placed(FLIP_V * self.mapping(texture)?, wrap, texture.text("filter")? == Some("point"));
        Ok(image.map(|texel| if is_inverted { (1.0 - scale * texel).max(Vec3::ZERO) } else { scale * texel }))
    }

    fn mapping(&mut self, texture: &Plugin) -> Checked<Affine2> {
        if let Some(mapping) = texture.text("mapping")?.filter(|&mapping| mapping != "uv") {
            self.assembly
                .notes
                .add(format!("Textures mapped as {mapping:?} follow the texture coordinates"), &texture.line);
            texture.skip(&["v1", "v2"]);
        }
        let scale = Vec2::new(texture.number("uscale", 1.0)?, texture.number("vscale", 1.0)?);
        let offset = Vec2::new(texture.number("udelta", 0.0)?, texture.number("vdelta", 0.0)?);
        Ok(Affine2::from_scale_angle_translation(scale, 0.0, offset))
    }
}
