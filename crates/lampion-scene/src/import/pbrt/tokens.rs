//! The syntax of pbrt files: directives, numbers, strings and typed parameter lists.

use glam::{Mat3, Vec3};

use crate::error::{Checked, Within, ensure};
use crate::import::assembly::plugin::{Parameter, Value};
use crate::import::assembly::spectra::Spectrum;
use crate::import::text::{self, Line, Words, expected};

const MOST_PARAMETERS: usize = 256;

pub struct Tokens<'a> {
    words: Words<'a>,
    /// The text from the start of `line` on.
    uncounted: &'a [u8],
    line: Line,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a [u8], line: Line) -> Self {
        Self { words: Words { rest: text }, uncounted: text, line }
    }

    /// The line of the next token.
    pub fn line(&mut self) -> Line {
        self.peek();
        let passed;
        (passed, self.uncounted) = self.uncounted.split_at(self.uncounted.len() - self.words.rest.len());
        self.line.number += memchr::memchr_iter(b'\n', passed).count();
        self.line.clone()
    }

    /// Skips white space and comments, and returns the byte after them.
    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        while self.words.peek_any_line()? == b'#' {
            let rest = self.words.rest;
            self.words.rest = &rest[memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())..];
        }
        self.words.peek()
    }

    #[inline]
    fn skip(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        self.words.rest = &self.words.rest[is_next.into()..];
        is_next
    }

    /// A word without quotes.
    pub fn keyword(&mut self) -> Checked<&'a str> {
        self.peek();
        let rest = self.words.rest;
        let word;
        (word, self.words.rest) = rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_alphabetic()).count());
        str::from_utf8(word).ok().filter(|word| !word.is_empty()).ok_or_else(|| expected("a directive", rest))
    }

    /// Only `\\` and `\"` are escapes, so that a path from Windows keeps its backslashes.
    pub fn string(&mut self) -> Checked<String> {
        ensure!(self.skip(b'"'), "{}", expected("a string in quotes", self.words.rest));
        let mut bytes = Vec::new();
        loop {
            self.words.rest = match self.words.rest {
                [b'"', rest @ ..] => {
                    self.words.rest = rest;
                    return Ok(text::decode(&bytes));
                }
                [] | [b'\n', ..] => return Err("a string has no end".into()),
                [b'\\', byte @ (b'\\' | b'"'), rest @ ..] | [byte, rest @ ..] => {
                    bytes.push(*byte);
                    rest
                }
            };
        }
    }

    #[inline]
    fn number(&mut self) -> Checked<f32> {
        self.peek();
        self.words.number()
    }

    #[inline]
    fn integer(&mut self) -> Checked<i32> {
        self.peek();
        let written = self.words.rest;
        let integer = self.words.digits().filter(|_| self.words.is_between_words());
        integer.and_then(|integer| integer.try_into().ok()).ok_or_else(|| expected("an integer", written))
    }

    fn flag(&mut self) -> Checked<bool> {
        let word = if self.peek() == Some(b'"') { self.string()? } else { self.keyword().unwrap_or("").into() };
        word.parse().map_err(|_| expected("true or false", word.as_bytes()))
    }

    /// So many numbers, perhaps in brackets.
    pub fn numbers<const N: usize>(&mut self) -> Checked<[f32; N]> {
        let is_bracketed = self.skip(b'[');
        let mut numbers = [0.0; N];
        for number in &mut numbers {
            *number = self.number()?;
        }
        ensure!(!is_bracketed || self.skip(b']'), "{}", expected("]", self.words.rest));
        Ok(numbers)
    }

    /// One item, or any number in brackets.
    #[inline]
    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Checked<T>) -> Checked<Vec<T>> {
        if !self.skip(b'[') {
            return Ok(vec![item(self)?]);
        }
        let mut items = Vec::new();
        while !self.skip(b']') {
            items.try_reserve(1).within("a list")?;
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Whether the next value, or the first in brackets, is a string.
    fn is_at_string(&mut self) -> bool {
        let before = self.words;
        self.skip(b'[');
        let is_string = self.peek() == Some(b'"');
        self.words = before;
        is_string
    }

    /// The value of an `Option`, whose name carries no type.
    pub fn skip_value(&mut self) -> Checked {
        self.list(|tokens| match tokens.peek() {
            Some(b'"') => tokens.string().map(drop),
            Some(b't' | b'f') => tokens.flag().map(drop),
            _ => tokens.number().map(drop),
        })?;
        Ok(())
    }

    /// `to_rgb` converts from the current colour space.
    pub fn parameters(&mut self, to_rgb: Mat3) -> Checked<Vec<Parameter>> {
        let mut parameters = Vec::new();
        while self.peek() == Some(b'"') {
            ensure!(parameters.len() < MOST_PARAMETERS, "there are more than {MOST_PARAMETERS} parameters");
            let declaration = self.string()?;
            let [kind, name] = declaration.split_whitespace().collect::<Vec<_>>()[..] else {
                return Err(format!("expected a type and a name, but found {declaration:?}"));
            };
            let value = self.value(kind, to_rgb).within(format_args!("{declaration:?}"))?;
            parameters.push(Parameter::new(name.into(), value));
        }
        Ok(parameters)
    }

    fn value(&mut self, kind: &str, to_rgb: Mat3) -> Checked<Value> {
        fn exactly<T, const N: usize>(items: Vec<T>) -> Checked<[T; N]> {
            items.try_into().map_err(|items: Vec<T>| format!("it has {} values and needs {N}", items.len()))
        }

        Ok(match kind {
            "integer" => Value::Integers(self.list(Self::integer)?),
            "float" | "point2" | "vector2" | "point3" | "vector3" | "normal3" | "point" | "vector" | "normal" => {
                Value::Numbers(self.list(Self::number)?)
            }
            "bool" => exactly(self.list(Self::flag)?).map(|[flag]| Value::Bool(flag))?,
            "string" => Value::Texts(self.list(Self::string)?),
            "texture" => exactly(self.list(Self::string)?).map(|[name]| Value::Reference(name))?,
            "rgb" | "color" => Value::Rgb(to_rgb * Vec3::from_array(exactly(self.list(Self::number)?)?)),
            "blackbody" => {
                exactly(self.list(Self::number)?).map(|[kelvins]| Value::Spectrum(Spectrum::Blackbody(kelvins)))?
            }
            "spectrum" if self.is_at_string() => Value::Texts(self.list(Self::string)?),
            "spectrum" => Value::Spectrum(Spectrum::sampled(&self.list(Self::number)?)?),
            _ => return Err(format!("{kind:?} is not a type")),
        })
    }
}
