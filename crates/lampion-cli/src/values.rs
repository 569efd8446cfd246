//! Parsers for the values of flags. clap names the flag and the value in front of their messages.

use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use lampion::scene::glam::Vec3;
use lampion::{Crop, Shard};

/// Accepts the names of `choices`, and lists them in the help.
pub fn one_of<T: Copy + Send + Sync + 'static>(
    choices: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().map(|&choice| name(choice)))
        .map(move |text| *choices.iter().find(|&&choice| name(choice) == text).expect("only names get this far"))
}

/// A picture's width, and its height unless that follows from the camera.
#[derive(Clone, Copy)]
pub struct Size {
    pub width: u32,
    pub height: Option<u32>,
}

pub fn size(text: &str) -> Result<Size, &'static str> {
    let side = |text: &str| text.parse().map_err(|_| "expected WIDTHxHEIGHT or WIDTH, such as 1920x1080");
    Ok(match text.split_once(['x', 'X', '×']) {
        Some((width, height)) => Size { width: side(width)?, height: Some(side(height)?) },
        None => Size { width: side(text)?, height: None },
    })
}

pub fn definition(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(key, value)| (key.to_owned(), value.to_owned())).ok_or("expected KEY=VALUE")
}

pub fn finite(text: &str) -> Result<f32, &'static str> {
    text.trim().parse().ok().filter(|value: &f32| value.is_finite()).ok_or("expected a finite number")
}

/// A PNG's exposure.
#[derive(Clone, Copy)]
pub enum Exposure {
    Stops(f32),
    Automatic,
}

pub fn exposure(text: &str) -> Result<Exposure, &'static str> {
    if text == "auto" {
        return Ok(Exposure::Automatic);
    }
    finite(text).map(Exposure::Stops).map_err(|_| "expected a finite number, or auto")
}

pub fn not_negative(text: &str) -> Result<f32, &'static str> {
    finite(text).ok().filter(|&value| value >= 0.0).ok_or("expected a number from zero up")
}

pub fn positive(text: &str) -> Result<f32, &'static str> {
    finite(text).ok().filter(|&value| value > 0.0).ok_or("expected a number above zero")
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    Duration::try_from_secs_f32(positive(text)?).map_err(|_| "that is too long")
}

/// Reads degrees and returns radians.
pub fn field_of_view(text: &str) -> Result<f32, &'static str> {
    let degrees = positive(text).ok().filter(|&degrees| degrees < 180.0);
    degrees.map(f32::to_radians).ok_or("expected degrees between 0 and 180")
}

pub fn vector(text: &str) -> Result<Vec3, &'static str> {
    match text.split(',').map(finite).collect::<Vec<_>>()[..] {
        [Ok(x), Ok(y), Ok(z)] => Ok(Vec3::new(x, y, z)),
        _ => Err("expected three finite numbers with commas between them, such as 0.2,0.3,0.45"),
    }
}

pub fn shard(text: &str) -> Result<Shard, &'static str> {
    let parse = || text.split_once('/').and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
    let shard = parse().map(|(index, count)| Shard { index, count });
    shard.filter(|shard| (1..=shard.count).contains(&shard.index)).ok_or("expected I/N with I from 1 to N, such as 3/8")
}

pub fn crop(text: &str) -> Result<Crop, &'static str> {
    match text.split(',').map(|number| number.trim().parse()).collect::<Vec<_>>()[..] {
        [Ok(x), Ok(y), Ok(width), Ok(height)] => Ok(Crop { x, y, width, height }),
        _ => Err("expected four whole numbers with commas between them, such as 100,50,640,480"),
    }
}
