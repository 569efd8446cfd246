//! Cases aimed at the ways in which a translation goes wrong. Every `pub fn` is one.

use core::ops::{Add, Div, Mul, Neg};

use super::builtin::{max, min, mul_high};
use super::common::*;
use super::vector::{Frame, Vec3, vec2, vec3};

pub fn evaluation_order(_: &World, input: Input, out: &mut impl Log) {
    let mut x = input.a;
    out.pair(Pair { b: bump(&mut x), a: x });
    out.pair(Pair { b: x, a: bump(&mut x) });
    out.word(x ^ (bump(&mut x) >> 1) ^ x.wrapping_add(bump(&mut x)));
    let mut row = [0_u32; 4];
    row[(bump(&mut x) & 3) as usize] = x;
    row[(x & 3) as usize] ^= bump(&mut x);
    row[(row[0] & 3) as usize] = 9;
    for i in 0..row.len() {
        out.word(row[i]);
    }
    let mut end = input.b & 7;
    for i in 0..end {
        end += 1;
        out.word(i + end);
    }
}

pub fn untaken_arms(world: &World, input: Input, out: &mut impl Log) {
    let mut x = input.a;
    let chosen = if input.b & 1 == 0 { bump(&mut x) } else { 5 };
    out.word(chosen ^ x);
    out.word(if input.a < 64 { world.words.at(input.a) } else { 1 });
    out.word(u32::from(input.b < 16 && world.samples.at(input.b).offset > 0));
    if input.a == 12_345 {
        out.word(world.nothing.at(input.b) ^ world.nothing.at(0));
    }
    let divisor = input.b & 3;
    out.word(if divisor > 0 { input.a / divisor } else { 0 });
    let row = [input.a, input.b];
    for i in 0..4 {
        x ^= if i < (input.a & 1) as usize + 1 { row[i] } else { 3 };
    }
    out.word(x);
}

pub fn exits_inside_match(_: &World, input: Input, out: &mut impl Log) {
    for i in 0..6 {
        match kind_of(input.a >> i) {
            Kind::Low => break,
            Kind::Middle => continue,
            Kind::High if i == 4 => return,
            Kind::High | Kind::Other => out.word(i),
        }
        out.word(100);
    }
    for i in 0..4 {
        if input.b >> i & 1 == 0 {
            continue;
        }
        if i == 2 {
            break;
        }
        out.word(i);
    }
}

fn half(number: u32) -> Option<u32> {
    if number & 1 == 0 && number != 0 { Some(number >> 1) } else { None }
}

fn quarter(number: u32) -> Option<Option<u32>> {
    Some(half(half(number)?))
}

fn first_odd_word(world: &World, start: u32) -> Option<u32> {
    for i in start..start + 2 {
        let word = world.words.at(i & 63);
        if word & 1 == 1 {
            return Some(word);
        }
    }
    None
}

pub fn options(world: &World, input: Input, out: &mut impl Log) {
    out.word(match quarter(input.a) {
        None => 1,
        Some(None) => 2,
        Some(Some(value)) => value,
    });
    let mut number = input.b;
    while let Some(next) = half(number) {
        number = next;
    }
    out.word(number);
    if let Some(a) = half(input.a)
        && let Some(mut b) = first_odd_word(world, a & 63)
        && b > a
    {
        b ^= 1;
        out.word(b);
    }
    let mut best: Option<Pair> = None;
    for i in 0..3 {
        if best.is_none() {
            best = checked(input.a >> i & 5);
        }
    }
    out.word(u32::from(best == checked(input.b & 5)) + 2 * u32::from(best != None));
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Weight(f32);

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub kind: Kind,
    pub last: Option<Kind>,
    pub counts: [usize; 2],
    pub point: Vec3,
}

impl Weight {
    const ONE: Self = Self(1.0);
}

impl Add for Weight {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl Mul<u32> for Weight {
    type Output = Self;
    fn mul(self, count: u32) -> Self {
        let mut sum = Weight::default();
        for _ in 0..count {
            sum = sum + self;
        }
        sum
    }
}

impl Mul<Weight> for f32 {
    type Output = Weight;
    fn mul(self, weight: Weight) -> Weight {
        Weight(self * weight.0)
    }
}

impl Div<f32> for Weight {
    type Output = Self;
    fn div(self, divisor: f32) -> Self {
        Self(self.0 / divisor)
    }
}

impl Neg for Weight {
    type Output = Self;
    fn neg(mut self) -> Self {
        self.0 = -self.0;
        self
    }
}

impl Kind {
    fn is_extreme(self) -> bool {
        self == Self::Low || self == Self::High
    }
}

impl Tally {
    fn note(&mut self, kind: Kind) {
        if kind == self.kind {
            return;
        }
        self.last = Some(kind);
        self.counts[usize::from(kind.is_extreme())] += 1;
        raise(&mut self.point.y, self.counts[0] as f32);
    }

    fn total(&self) -> u32 {
        (self.counts[0] + 8 * self.counts[1]) as u32
    }
}

fn raise(value: &mut f32, amount: f32) {
    *value += amount;
}

impl World<'_> {
    fn weight(&self, index: u32) -> u32 {
        self.settings.weights[index as usize % 6]
    }
}

pub fn methods_and_operators(world: &World, input: Input, out: &mut impl Log) {
    let mut tallies = [Tally::default(); 2];
    for i in 0..4 {
        tallies[(input.b >> i & 1) as usize].note(kind_of(input.a >> i));
    }
    let [mut first, second] = tallies;
    first.note(kind_of(first.total()));
    out.word(first.total() ^ (second.total() << 8) ^ (first.last.unwrap_or(Kind::Other) as u32) << 16);
    out.float(first.point.y);
    let weight = -(0.5 * (Weight(small(input.a)) + Weight::ONE) * (input.b & 3)) / 4.0;
    out.float(weight.0);
    out.word(world.weight(input.a) ^ supplied(input.b));
}

const fn triangle(count: u32) -> u32 {
    let mut sum = 0;
    let mut i = 1;
    while i <= count {
        sum += i;
        i += 1;
    }
    sum
}

const SIZE: usize = triangle(3) as usize - 1;
const GRID: [[i32; SIZE]; 4] = [[1, -2, 3, -4, 5], [6; SIZE], [i32::MIN, i32::MAX, 0, -1, 1], [0; SIZE]];
const CORNERS: [Vec3; 2] = [Vec3::ONE, vec3(0.5, -2.0, 3.0)];
const FLAGS: [bool; 3] = [true, false, true];
const UNBOUNDED: f32 = f32::INFINITY;

pub fn constants(_: &World, input: Input, out: &mut impl Log) {
    out.word(GRID[(input.a & 3) as usize][input.b as usize % SIZE] as u32);
    out.float(CORNERS[(input.a & 1) as usize].y + core::f32::consts::PI.floor());
    out.word(u32::from(FLAGS[input.a as usize % 3]));
    out.word(u32::MAX.wrapping_add(2) ^ 0x8000_0000_u32.wrapping_mul(6) ^ 1.5_f32.to_bits() ^ UNBOUNDED.to_bits());
    out.word((-7_i32 / 2 + -7_i32 % 2) as u32 ^ (-1.0_f32 as u32) ^ (1e20_f32 as u32 >> 4));
}

pub fn integers(_: &World, input: Input, out: &mut impl Log) {
    let Input { a, b, signed, .. } = input;
    out.word(a.reverse_bits() ^ a.leading_zeros() ^ (b.trailing_zeros() << 8) ^ (a.count_ones() << 16));
    out.word(a.rotate_left(b) ^ mul_high(a, b) ^ a.saturating_sub(b) ^ a.div_ceil(b | 1));
    out.word((signed >> (b & 31)).max(-5).wrapping_mul(-3) as u32 ^ signed.unsigned_abs());
    out.word((signed / 7 - (signed & 0xffff) % 5) as u32 ^ (if signed < 0 { 1 } else { signed }) as u32);
    out.word(u32::from(picks_first(a < b, b > a >> 1)));
    for i in -2..signed & 3 {
        out.float(i as f32);
    }
    let large = small(a) * 1_073_741_824.0;
    out.pair(Pair { a: large as u32, b: large as i32 as u32 });
}

fn picks_first(first: bool, second: bool) -> bool {
    first == (first ^ second) | !second & first
}

pub fn records(world: &World, input: Input, out: &mut impl Log) {
    let sample = world.samples.at(input.a & 15);
    out.float(sample.position.cross(world.samples.at(input.b & 15).position).dot(Vec3::splat(2.0)));
    out.word(sample.ids[2] ^ sample.offset as u32);
    let block = world.blocks.at(input.a & 3);
    for i in 0..3 {
        out.word(block[i][(input.b & 3) as usize] ^ world.blocks.at(i as u32)[2][i]);
    }
    let settings = world.settings;
    out.word(world.samples.at(settings.small).ids[(input.b % 3) as usize]);
}

#[derive(Clone, Copy)]
struct Reserved {
    target: u32,
    filter: u32,
}

fn step(select: u32, active: u32) -> Reserved {
    let dot = select;
    Reserved { target: dot, filter: if active > 3 { active } else { 1 } }
}

pub fn names(_: &World, input: Input, out: &mut impl Log) {
    let x = input.a;
    let x = {
        let bump = x >> 1;
        let x = bump ^ 1;
        x >> 1
    } ^ x;
    let mut _mask1 = x;
    let step = step(bump(&mut _mask1), input.b & 7);
    let length = vec2(small(x), 1.0).dot(vec2(1.0, 1.0));
    out.word(step.target ^ step.filter ^ _mask1);
    out.float(length);
}

/// A GPU need not agree on this one.
pub fn inexact(_: &World, input: Input, out: &mut impl Log) {
    let [wild, other] = [input.wild, f32::from_bits(input.a)];
    out.float(wild / other + other.sqrt() * wild.ceil());
    out.float(wild.mul_add(other, 0.1).copysign(other) - wild.trunc());
    out.float(min(wild, other) - max(wild, 0.3));
    out.word(wild as u32 ^ other as i32 as u32 ^ (input.b as f32).to_bits() ^ u32::from(wild != other));
    let frame = Frame::around(vec3(small(input.a), small(input.b), 0.1).normalize());
    out.float(frame.to_world(vec3(0.3, 0.4, 0.5)).luminance());
}
