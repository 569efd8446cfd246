//! What all cases share.

use bytemuck::{Pod, Zeroable};

use super::builtin::Buffer;
use super::vector::Vec3;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Input {
    pub a: u32,
    pub b: u32,
    pub signed: i32,
    /// Any bits at all.
    pub wild: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Settings {
    pub case: u32,
    pub small: u32,
    pub weights: [u32; 6],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Sample {
    pub position: Vec3,
    pub ids: [u32; 3],
    pub offset: i32,
}

#[derive(Clone, Copy)]
pub struct World<'a> {
    pub settings: &'a Settings,
    /// 64 of them.
    pub words: Buffer<'a, u32>,
    /// 16 of them.
    pub samples: Buffer<'a, Sample>,
    /// 4 of them.
    pub blocks: Buffer<'a, [[u32; 4]; 3]>,
    pub nothing: Buffer<'a, u32>,
}

/// Each path's calls must be the same, in the same order, on every target.
pub trait Log {
    fn word(&mut self, value: u32);
    /// Neither the sign of a zero nor the payload of a NaN counts.
    fn float(&mut self, value: f32);
    fn pair(&mut self, value: Pair);
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Pair {
    pub a: u32,
    pub b: u32,
}

impl Pair {
    pub fn mixed(self) -> u32 {
        self.a.wrapping_mul(31) ^ self.b
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Kind {
    Low,
    Middle = 4,
    #[default]
    High,
    Other,
}

pub const STEPS: [u32; 5] = [3, 1, 4, 1, 5];

pub fn kind_of(number: u32) -> Kind {
    match number % 5 {
        0 => Kind::Low,
        1 | 2 => Kind::Middle,
        3 => Kind::High,
        _ => Kind::Other,
    }
}

/// A float with so few bits that arithmetic on it is exact.
pub fn small(number: u32) -> f32 {
    ((number & 63) as f32 - 32.0) * 0.25
}

/// Changes `value`, and returns what it was.
pub fn bump(value: &mut u32) -> u32 {
    let old = *value;
    *value = old.wrapping_mul(747_796_405).wrapping_add(1).rotate_left(13);
    old
}

pub fn checked(number: u32) -> Option<Pair> {
    if number.is_multiple_of(5) {
        return None;
    }
    Some(Pair { a: number / 5, b: !number })
}

/// The back ends replace this one.
pub fn supplied(number: u32) -> u32 {
    number.swap_bytes().swap_bytes() ^ 77
}
