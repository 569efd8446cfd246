//! Values that may vary over a surface. The formats build them from graphs of textures; since an image's texel has
//! only 256 levels, a graph over one image folds into a table.

use std::fmt::Display;
use std::rc::Rc;

use glam::{Affine2, Vec3};

use super::Assembly;
use super::spectra::srgb_to_linear;
use crate::{Texture, Wrap};

/// A colour, or a number repeated three times.
#[derive(Clone)]
pub enum Paint {
    Constant(Vec3),
    Mapped(Rc<Map>),
}

#[derive(Clone)]
pub struct Map {
    /// Its image is an index into the assembly's sources.
    pub texture: Texture,
    pub channel: Channel,
    /// What each byte stands for, in each component.
    pub levels: [Vec3; 256],
}

/// Which bytes of a texel are read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Channel {
    Color,
    /// Red, green, blue or alpha.
    One(usize),
    /// The mean of the colour.
    Grey,
    Luminance,
    /// Alpha, or grey if the whole image is opaque.
    AlphaOrGrey,
}

/// How bytes stand for light. Images of floats are always linear.
#[derive(Clone, Copy, PartialEq)]
pub enum Transfer {
    Srgb,
    Gamma(f32),
}

impl Transfer {
    pub const LINEAR: Self = Self::Gamma(1.0);

    pub fn decode(self, byte: usize) -> f32 {
        let encoded = byte as f32 / 255.0;
        match self {
            Self::Srgb if byte < 255 => srgb_to_linear(encoded),
            Self::Srgb => 1.0,
            Self::Gamma(gamma) => encoded.powf(gamma),
        }
    }
}

/// How an image becomes a paint.
#[derive(Clone, Copy)]
pub struct Reading {
    pub channel: Channel,
    pub transfer: Transfer,
}

impl Reading {
    pub const SRGB_COLOR: Self = Self { channel: Channel::Color, transfer: Transfer::Srgb };
    pub const LINEAR_COLOR: Self = Self { channel: Channel::Color, transfer: Transfer::LINEAR };
    pub const NUMBER: Self = Self { channel: Channel::Grey, transfer: Transfer::LINEAR };
    pub const OPACITY: Self = Self { channel: Channel::AlphaOrGrey, transfer: Transfer::LINEAR };
}

impl From<Vec3> for Paint {
    fn from(color: Vec3) -> Self {
        Self::Constant(color)
    }
}

impl From<f32> for Paint {
    fn from(number: f32) -> Self {
        Self::Constant(Vec3::splat(number))
    }
}

impl Paint {
    pub(super) fn of_source(source: usize, Reading { channel, transfer }: Reading) -> Self {
        let levels = std::array::from_fn(|byte| Vec3::splat(transfer.decode(byte)));
        Self::Mapped(Rc::new(Map { texture: Texture::new(source), channel, levels }))
    }

    /// Applies a function that treats each component on its own.
    pub fn map(&self, function: impl Fn(Vec3) -> Vec3) -> Self {
        match self {
            Self::Constant(value) => function(*value).into(),
            Self::Mapped(map) => Self::Mapped(Rc::new(Map { levels: map.levels.map(function), ..**map })),
        }
    }

    /// Lays the image on the surface. The transform leads to coordinates from the image's top left.
    pub fn placed(mut self, transform: Affine2, wrap: Wrap, nearest: bool) -> Self {
        if let Self::Mapped(map) = &mut self {
            let texture = &mut Rc::make_mut(map).texture;
            *texture = Texture { transform, wrap: [wrap; 2], nearest, ..*texture };
        }
        self
    }

    pub fn constant(&self) -> Option<Vec3> {
        match self {
            Self::Constant(value) => Some(*value),
            Self::Mapped(_) => None,
        }
    }

    pub fn is_black(&self) -> bool {
        self.constant() == Some(Vec3::ZERO)
    }

    /// The value where the image is mid-grey.
    pub fn typical(&self) -> Vec3 {
        match self {
            Self::Constant(value) => *value,
            Self::Mapped(map) => map.levels[127].midpoint(map.levels[128]),
        }
    }
}

impl Assembly {
    /// Applies a function of several paints that treats each component on its own.
    pub fn combine<const N: usize>(
        &mut self,
        paints: [&Paint; N],
        place: impl Display,
        function: impl Fn([Vec3; N]) -> Vec3,
    ) -> Paint {
        let maps = paints.map(|paint| if let Paint::Mapped(map) = paint { Some(map) } else { None });
        let Some(&first) = maps.iter().flatten().next() else { return function(paints.map(Paint::typical)).into() };
        let is_alike = |map: &&Rc<Map>| (map.texture, map.channel) == (first.texture, first.channel);
        if !maps.iter().flatten().all(is_alike) {
            self.notes.add("Where textures are multiplied or mixed, all images but one count as mid-grey", place);
        }
        let input = |index: usize, byte: usize| match maps[index].filter(is_alike) {
            Some(map) => map.levels[byte],
            None => paints[index].typical(),
        };
        let levels = std::array::from_fn(|byte| function(std::array::from_fn(|index| input(index, byte))));
        Paint::Mapped(Rc::new(Map { levels, ..**first }))
    }

    /// `from` where the amount is 0, and `to` where it is 1.
    pub fn mix(&mut self, from: &Paint, to: &Paint, amount: &Paint, place: impl Display) -> Paint {
        self.combine([from, to, amount], place, |[from, to, amount]| from + (to - from) * amount)
    }

    /// For a parameter that the model cannot vary.
    pub fn flatten(&mut self, paint: &Paint, what: &str, place: impl Display) -> Vec3 {
        if paint.constant().is_none() {
            self.notes.add(format!("Textures on {what:?} count as mid-grey"), place);
        }
        paint.typical()
    }
}
