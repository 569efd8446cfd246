//! What a film can hold beside the picture.

use lampion_scene::prepare::LightSource;
use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use crate::{Error, Result};

/// A part of the picture. The parts add up to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layer {
    /// Emitters and environment that the camera sees.
    Emission,
    /// Light that scattered once.
    Direct,
    /// Light that scattered more than once.
    Indirect,
}

impl Layer {
    /// Every layer, in the kernel's order.
    pub const ALL: [Self; 3] = [Self::Emission, Self::Direct, Self::Indirect];

    /// The layer's name in an EXR file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Emission => "emission",
            Self::Direct => "direct",
            Self::Indirect => "indirect",
        }
    }
}

/// A layer that is only made on request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Extra {
    /// The share of the pixel that surfaces cover.
    Alpha,
    /// The reflectance of the first surface.
    Albedo,
    /// Its shading normal in the world, facing the camera.
    Normal,
    /// Its distance along the direction of view, or 0 where there is none. It brings [`Extra::Alpha`] along.
    Depth,
    /// [`Film::variance`](crate::Film::variance), which only a file with this layer keeps.
    Variance,
    /// The standard error of each pixel, allowing for stratification. It brings [`Extra::Variance`] along.
    Error,
}

impl Extra {
    /// Every choice.
    pub const ALL: [Self; 6] = [Self::Alpha, Self::Albedo, Self::Normal, Self::Depth, Self::Variance, Self::Error];

    /// The name on the command line, and of the layer.
    pub fn name(self) -> &'static str {
        match self {
            Self::Alpha => "alpha",
            Self::Albedo => "albedo",
            Self::Normal => "normal",
            Self::Depth => "depth",
            Self::Variance => "variance",
            Self::Error => "error",
        }
    }

    /// Whether it describes what the camera's rays find.
    pub(crate) fn is_guide(self) -> bool {
        self <= Self::Depth
    }
}

/// The EXR channels of a layer, or of the picture.
pub(crate) fn channel_names(layer: Option<&str>) -> Vec<String> {
    let color = ["R", "G", "B"];
    match layer {
        None => color.map(str::to_owned).into(),
        Some("alpha") => vec!["A".into()],
        Some("depth") => vec!["Z".into()],
        Some(layer) => color.map(|channel| format!("{layer}.{channel}")).into(),
    }
}

/// Lights whose share of the picture gets the layer `light_NAME`.
///
/// A light belongs to the first group that names it, or else to `light_other`, so the layers add up to the picture.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LightGroup {
    /// Up to 64 letters, digits, `_` and `-`.
    pub name: String,
    /// Names of materials or nodes, in which `*` stands for any text and `?` for one character. `@environment` and
    /// `@punctual` name those kinds of light.
    pub patterns: Vec<String>,
}

impl LightGroup {
    /// The most groups in a render, not counting `other`.
    pub const MAX_COUNT: usize = 32;
    const MAX_NAME_BYTES: usize = 64;
    const REST: &str = "other";

    /// The layers of `groups`, and that of the other lights.
    pub(crate) fn layer_names(groups: &[Self]) -> impl Iterator<Item = String> {
        let names = groups.iter().map(|group| group.name.as_str()).chain(groups.first().map(|_| Self::REST));
        names.map(|name| format!("light_{name}"))
    }

    pub(crate) fn validate(groups: &[Self]) -> Result<()> {
        if groups.len() > Self::MAX_COUNT {
            return Err(Error::Setting(format!("{} light groups; the limit is {}", groups.len(), Self::MAX_COUNT)));
        }
        for (index, Self { name, patterns }) in groups.iter().enumerate() {
            let is_word = name.chars().all(|letter| letter.is_alphanumeric() || "_-".contains(letter));
            let fault = if !is_word || !(1..=Self::MAX_NAME_BYTES).contains(&name.len()) {
                "needs a name of up to 64 letters, digits, _ and -"
            } else if name == Self::REST || groups[..index].iter().any(|earlier| earlier.name == *name) {
                "has a name that is taken"
            } else if patterns.is_empty() {
                "names no lights"
            } else {
                continue;
            };
            return Err(Error::Setting(format!("the light group {name:?} {fault}")));
        }
        Ok(())
    }

    /// The kernel's table of each light's group. A pattern that matches no light is an error.
    pub(crate) fn assign(groups: &[Self], sources: &[LightSource]) -> Result<Vec<u32>> {
        let mut table = vec![groups.len() as u32; sources.iter().map(|source| source.entries.end).max().unwrap_or(0)];
        for (index, group) in groups.iter().enumerate().rev() {
            for pattern in &group.patterns {
                let wildcard = WildMatch::new(pattern);
                // A name that itself begins with @ is rare, and `*` should not pull in the sky.
                let names = |name: &String| name.starts_with('@') == pattern.starts_with('@') && wildcard.matches(name);
                let mut members = sources.iter().filter(|source| source.names.iter().any(names)).peekable();
                if members.peek().is_none() {
                    return Err(Error::Setting(format!(
                        "no light is named {pattern:?}, which the light group {:?} asks for; the names are {}",
                        group.name,
                        known_names(sources)
                    )));
                }
                members.for_each(|source| table[source.entries.clone()].fill(index as u32));
            }
        }
        Ok(table)
    }
}

fn known_names(sources: &[LightSource]) -> String {
    const SHOWN: usize = 20;
    let names: std::collections::BTreeSet<_> =
        sources.iter().flat_map(|source| &source.names).filter(|name| !name.is_empty()).collect();
    let shown: Vec<_> = names.iter().take(SHOWN).map(|name| format!("{name:?}")).collect();
    shown.join(", ") + &if names.len() > SHOWN { format!(" and {} more", names.len() - SHOWN) } else { String::new() }
}
