//! A graph's settings, with their ranges and values.

use lampion_kernel::graph::GraphSettings;

use super::document::{Declaration, SettingKind};
use super::source::{Place, listed};
use crate::Result;
use crate::backend::is_wgsl_name;

/// A constant of every pass of a graph.
#[derive(Clone, Debug)]
pub struct Setting {
    /// Its name, in WGSL and for `-D`.
    pub name: String,
    /// What it means.
    pub description: String,
    kind: SettingKind,
    choices: Vec<String>,
    range: [f64; 2],
    value: f64,
    /// The line that declares it.
    pub(super) line: usize,
}

impl Setting {
    pub(super) fn new(name: &str, declaration: &Declaration, place: &Place) -> Result<Self> {
        place.require_identifier(name)?;
        place.require(!is_wgsl_name(name), format_args!("`{name}` is a word of WGSL itself"))?;
        let Declaration { kind, default, min, max, choices, description } = declaration.clone();
        let range = match (kind, min, max, choices.len()) {
            (SettingKind::Choice, None, None, count @ 1..) => [0.0, (count - 1) as f64],
            (SettingKind::Choice, ..) => return Err(place.error("a choice has `choices`, and no `min` or `max`")),
            (_, Some(min), Some(max), 0) => [min, max],
            _ => return Err(place.error("an integer or a number has `min` and `max`, and no `choices`")),
        };
        let [least, most] = if kind == SettingKind::Number { [-3e38, 3e38] } else { [0.0, u32::MAX.into()] };
        let in_order = [least, range[0], range[1], most].is_sorted();
        place.require(in_order, format_args!("the range must ascend, within {least} to {most}"))?;
        let mut setting = Self { name: name.into(), description, kind, choices, range, value: 0.0, line: place.line() };
        let default = default.as_str().map_or_else(|| default.to_string(), str::to_owned);
        setting.set(&default).map_err(|cause| place.at("default").error(cause))?;
        Ok(setting)
    }

    /// Takes a number, or a choice's name or index.
    pub(super) fn set(&mut self, text: &str) -> std::result::Result<(), String> {
        let chosen = self.choices.iter().position(|choice| choice == text).map(|index| index as f64);
        let fits = |value: &f64| {
            (self.range[0]..=self.range[1]).contains(value)
                && (self.kind == SettingKind::Number || value.fract() == 0.0)
        };
        let value = chosen.or(text.trim().parse().ok()).filter(fits);
        self.value = value.ok_or_else(|| format!("{} cannot be {text:?}; it is {}", self.name, self.range()))?;
        Ok(())
    }

    /// Whether the value of `other` is within this one's range.
    pub(super) fn admits(&self, other: &Self) -> bool {
        (self.range[0]..=self.range[1]).contains(&other.value)
    }

    /// Its value, as `-D` takes it.
    pub fn value(&self) -> String {
        self.choices.get(self.value as usize).cloned().unwrap_or_else(|| self.value.to_string())
    }

    /// What it may be, in words.
    pub fn range(&self) -> String {
        let [min, max] = self.range;
        match self.kind {
            SettingKind::Integer => format!("an integer from {min} to {max}"),
            SettingKind::Number => format!("a number from {min} to {max}"),
            SettingKind::Choice => format!("one of {}", listed(&self.choices)),
        }
    }

    /// Its declaration in WGSL.
    pub(crate) fn wgsl(&self) -> String {
        match self.kind {
            SettingKind::Number => format!("const {} = {:e}f;\n", self.name, self.value as f32),
            _ => format!("const {} = {}u;\n", self.name, self.value),
        }
    }
}

/// The values that the built-in passes read on the CPU.
pub(crate) fn kernel_settings(settings: &[Setting]) -> GraphSettings {
    let value = |field: &str| {
        let found = settings.iter().find(|setting| setting.name == field.to_uppercase());
        found.map_or(0.0, |setting| setting.value)
    };
    macro_rules! by_name {
        ($($field:ident)*) => { GraphSettings { $($field: value(stringify!($field)) as _,)* padding: 0 } };
    }
    by_name! {
        ris_candidate_count ris_normalization_candidate_count ris_target ris_diffuse_albedo ris_ltc_step ris_shadow_rays
        projected_solid_angle_mis_visibility mis_heuristic light_selector restir_candidate_count restir_history
        restir_neighbour_count restir_radius tile_probes tile_floor
    }
}
