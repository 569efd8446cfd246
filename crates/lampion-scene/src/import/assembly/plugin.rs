//! pbrt's directives and Mitsuba's objects: both are a kind of thing with named parameters.

use std::cell::Cell;
use std::collections::HashMap;
use std::fmt::{self, Display};
use std::ptr::from_ref;
use std::rc::Rc;

use glam::{Affine3A, Vec3};

use super::spectra::Spectrum;
use crate::error::Checked;
use crate::import::notes::Notes;
use crate::import::text::Line;

pub struct Plugin {
    /// Such as `Material` or `bsdf`.
    pub class: String,
    /// Such as `diffuse`.
    pub kind: String,
    /// May be empty.
    pub id: String,
    pub line: Line,
    pub parameters: Vec<Parameter>,
}

#[derive(Clone)]
pub struct Parameter {
    /// Empty for a nested object that has none.
    pub name: String,
    pub value: Rc<Value>,
    pub is_read: Cell<bool>,
}

pub enum Value {
    /// Also the components of points and vectors.
    Numbers(Vec<f32>),
    Integers(Vec<i32>),
    Bool(bool),
    Texts(Vec<String>),
    Rgb(Vec3),
    Spectrum(Spectrum),
    Transform(Affine3A),
    /// The name of a texture or object that is defined elsewhere.
    Reference(String),
    Plugin(Rc<Plugin>),
}

impl Parameter {
    pub fn new(name: String, value: Value) -> Self {
        Self { name, value: Rc::new(value), is_read: false.into() }
    }
}

impl Display for Plugin {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} {:?}", self.class, self.kind)
    }
}

impl Plugin {
    /// What a file means by saying nothing.
    pub fn implied(class: &str, kind: &str, line: &Line) -> Self {
        Self { class: class.into(), kind: kind.into(), id: String::new(), line: line.clone(), parameters: Vec::new() }
    }

    /// A parameter's value, which now counts as read.
    pub fn get(&self, name: &str) -> Option<&Value> {
        let parameter = self.parameters.iter().find(|parameter| parameter.name == name)?;
        parameter.is_read.set(true);
        Some(&parameter.value)
    }

    /// Passes over parameters that do not change what the picture converges to.
    pub fn skip(&self, names: &[&str]) {
        names.iter().for_each(|name| _ = self.get(name));
    }

    /// Passes over all parameters, when another note covers the whole plugin.
    pub fn skip_all(&self) {
        self.parameters.iter().for_each(|parameter| parameter.is_read.set(true));
    }

    /// Says that something happens to the whole plugin, such as being "left out".
    pub fn note(&self, fate: &str, notes: &mut Notes) {
        notes.add(format!("The {self} is {fate}"), &self.line);
        self.skip_all();
    }

    pub fn note_unread(&self, notes: &mut Notes) {
        for parameter in self.parameters.iter().filter(|parameter| !parameter.is_read.replace(true)) {
            match &*parameter.value {
                Value::Plugin(nested) => nested.note("left out", notes),
                Value::Reference(name) if parameter.name.is_empty() => {
                    notes.add(format!("The reference to {name:?} in the {self} is ignored"), &self.line);
                }
                _ => notes.add(format!("The parameter {:?} of the {self} is ignored", parameter.name), &self.line),
            }
        }
    }

    /// An error that names the plugin and its line.
    pub fn error(&self, cause: impl Display) -> String {
        format!("{}: {self}: {cause}", self.line)
    }

    /// A parameter if it is present, or an error if `convert` refuses it for not being `what`.
    pub fn typed<'a, T>(
        &'a self,
        name: &str,
        what: &str,
        convert: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Checked<Option<T>> {
        let convert = |value| convert(value).ok_or_else(|| self.error(format_args!("{name:?} must be {what}")));
        self.get(name).map(convert).transpose()
    }

    /// Refuses the absence of a parameter that has no default.
    pub fn required<'a, T>(&'a self, name: &str, getter: fn(&'a Self, &str) -> Checked<Option<T>>) -> Checked<T> {
        getter(self, name)?.ok_or_else(|| self.error(format_args!("it needs {name:?}")))
    }

    pub fn optional_number(&self, name: &str) -> Checked<Option<f32>> {
        self.typed(name, "a number", Value::number)
    }

    pub fn number(&self, name: &str, default: f32) -> Checked<f32> {
        Ok(self.optional_number(name)?.unwrap_or(default))
    }

    pub fn integer(&self, name: &str, default: i32) -> Checked<i32> {
        Ok(self.typed(name, "an integer", Value::integer)?.unwrap_or(default))
    }

    pub fn count(&self, name: &str, default: u32) -> Checked<u32> {
        let positive = |value: &Value| value.integer().filter(|&count| count > 0).map(i32::cast_unsigned);
        Ok(self.typed(name, "a positive integer", positive)?.unwrap_or(default))
    }

    pub fn flag(&self, name: &str, default: bool) -> Checked<bool> {
        let flag = |value: &Value| if let Value::Bool(flag) = value { Some(*flag) } else { None };
        Ok(self.typed(name, "true or false", flag)?.unwrap_or(default))
    }

    pub fn text(&self, name: &str) -> Checked<Option<&str>> {
        self.typed(name, "a string", Value::text)
    }

    /// A list of points or vectors with `N` components each.
    pub fn vectors<const N: usize>(&self, name: &str) -> Checked<Option<&[[f32; N]]>> {
        self.typed(name, &format!("numbers in groups of {N}"), |value| match value {
            Value::Numbers(numbers) if numbers.len() % N == 0 => Some(numbers.as_chunks().0),
            _ => None,
        })
    }

    pub fn vector(&self, name: &str, default: Vec3) -> Checked<Vec3> {
        let vector = |value: &Value| match value {
            Value::Numbers(numbers) => <[f32; 3]>::try_from(&numbers[..]).ok(),
            _ => None,
        };
        Ok(self.typed(name, "three numbers", vector)?.map_or(default, Vec3::from))
    }
}

impl Value {
    pub fn number(&self) -> Option<f32> {
        match self {
            Self::Numbers(numbers) if numbers.len() == 1 => Some(numbers[0]),
            _ => self.integer().map(|integer| integer as f32),
        }
    }

    pub fn integer(&self) -> Option<i32> {
        match self {
            Self::Integers(integers) if integers.len() == 1 => Some(integers[0]),
            _ => None,
        }
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Texts(texts) if texts.len() == 1 => Some(&texts[0]),
            _ => None,
        }
    }
}

/// What plugins were converted to, so that each is converted once. They must outlive it.
pub struct Memo<T> {
    /// `None` while a conversion is under way.
    results: HashMap<*const Plugin, Option<T>>,
    depth: usize,
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self { results: HashMap::new(), depth: 0 }
    }
}

impl<T: Clone> Memo<T> {
    const DEEPEST: usize = 32;

    /// Converts a plugin unless the memo within `owner` knows it. Cycles and deep chains of references are refused.
    pub fn get<Owner>(
        owner: &mut Owner,
        memo: impl Fn(&mut Owner) -> &mut Self,
        plugin: &Plugin,
        convert: impl FnOnce(&mut Owner) -> Checked<T>,
    ) -> Checked<T> {
        let this = memo(owner);
        if let Some(known) = this.results.get(&from_ref(plugin)) {
            return known.clone().ok_or_else(|| plugin.error("it refers to itself"));
        }
        if this.depth == Self::DEEPEST {
            return Err(plugin.error(format_args!("references are nested more than {} deep", Self::DEEPEST)));
        }
        this.results.insert(plugin, None);
        this.depth += 1;
        let result = convert(owner)?;
        let this = memo(owner);
        this.depth -= 1;
        this.results.insert(plugin, Some(result.clone()));
        Ok(result)
    }
}
