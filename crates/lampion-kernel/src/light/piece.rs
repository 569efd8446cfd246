//! The light tree's leaves: rectangles in the unit square that parametrises an emissive quad or triangle.
//!
//! On a quad, `(s, t)` are `(1, 0)` at `b`, `(1, 1)` at `c` and `(0, 1)` at `d`, and each half is affine. On a lone
//! triangle, `s` runs from the first corner to the far edge and `t` along that edge.

use bytemuck::{Pod, Zeroable};

use crate::builtin::{max, min};
use crate::light::emitter::{Emitter, Glow};
use crate::light::sample::LightSample;
use crate::math::{TINY, lerp, square};
use crate::scene::Scene;
use crate::surface::Surface;
use crate::vector::{Vec2, Vec3, vec2};

/// [`Piece::kind`]: part of both halves of a quad.
pub const PIECE_OF_QUAD: u32 = 0;
/// [`Piece::kind`]: part of one triangle, whose edges are the first two.
pub const PIECE_OF_TRIANGLE: u32 = 1;
/// [`Piece::kind`]: the punctual light whose index is in [`Glow::triangle`].
pub const PIECE_OF_PUNCTUAL: u32 = 2;
/// [`Piece::kind`]: the environment.
pub const PIECE_OF_ENVIRONMENT: u32 = 3;

/// A leaf of the light tree.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Piece {
    /// The corner `a`, in the world.
    pub corner: Vec3,
    /// From there to `b`, `c` and `d`.
    pub edges: [Vec3; 3],
    /// The rectangle's lowest `(s, t)`.
    pub low: Vec2,
    /// The rectangle's size.
    pub size: Vec2,
    /// What the (first) triangle emits.
    pub glow: Glow,
    /// A `PIECE_OF_*` value.
    pub kind: u32,
    /// Fills the record to a multiple of 16 bytes.
    pub padding: u32,
}

impl Piece {
    /// A point of the piece, as `surface` sees it.
    #[inline]
    pub fn sample(self, scene: &Scene, surface: Surface, point: Vec2) -> LightSample {
        if self.kind == PIECE_OF_PUNCTUAL {
            return scene.lights.at(self.glow.triangle).sample(scene, surface.origin);
        }
        if self.kind == PIECE_OF_ENVIRONMENT {
            return LightSample::environment(scene, surface, point);
        }
        let place = self.low + self.size * point;
        let second = self.kind == PIECE_OF_QUAD && place.y > place.x;
        let mut barycentric = if second { vec2(place.x, place.y - place.x) } else { vec2(place.x - place.y, place.y) };
        if self.kind == PIECE_OF_TRIANGLE {
            let s = lerp(square(self.low.x), square(self.low.x + self.size.x), point.x).sqrt();
            barycentric = vec2(1.0 - place.y, place.y) * s;
        }
        let emitter = Emitter {
            corner: self.corner,
            first_edge: if second { self.edges[1] } else { self.edges[0] },
            second_edge: if second { self.edges[2] } else { self.edges[1] },
            probability: 1.0,
            glow: Glow { triangle: self.glow.triangle + second as u32, ..self.glow },
        };
        emitter.sample_at(scene, surface.origin, barycentric, concentration(self.kind, self.low.x, self.size))
    }
}

/// The density of points in a piece, over that of points anywhere on the triangle.
#[inline]
fn concentration(kind: u32, low_s: f32, size: Vec2) -> f32 {
    1.0 / (size.x * size.y * (if kind == PIECE_OF_QUAD { 2.0 } else { low_s.mul_add(2.0, size.x) }))
}

/// How an emissive triangle is cut into pieces. The halves of a quad that is cut as one share their grid.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct PieceGrid {
    /// The index of the [`Route`] to its first cell; the others follow, `s` fastest.
    pub first_route: u32,
    /// [`PIECE_OF_QUAD`] or [`PIECE_OF_TRIANGLE`].
    pub kind: u32,
    /// The cells along `s` and `t`.
    pub cells: Vec2,
}

/// The cell of a [`PieceGrid`] that holds some point.
#[derive(Clone, Copy, Debug)]
pub struct GridCell {
    /// The index of its [`Route`].
    pub route: u32,
    /// The density of points in it, over that of points anywhere on the triangle.
    pub concentration: f32,
}

impl PieceGrid {
    /// The cell that holds these barycentrics of `triangle`.
    #[inline]
    pub fn locate(self, triangle: u32, barycentric: Vec2) -> GridCell {
        let sum = barycentric.x + barycentric.y;
        let mut place = if triangle & 1 == 0 { vec2(sum, barycentric.y) } else { vec2(barycentric.x, sum) };
        if self.kind == PIECE_OF_TRIANGLE {
            place = vec2(sum, barycentric.y / max(sum, TINY));
        }
        let column = min((place.x * self.cells.x).floor(), self.cells.x - 1.0);
        let row = min((place.y * self.cells.y).floor(), self.cells.y - 1.0);
        let size = vec2(1.0 / self.cells.x, 1.0 / self.cells.y);
        GridCell {
            route: self.first_route + row.mul_add(self.cells.x, column) as u32,
            concentration: concentration(self.kind, column * size.x, size),
        }
    }
}

/// The way from the root to a piece: the child to take at each level, a nibble each from the lowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Route {
    /// Levels 0 to 7, then 8 to 15.
    pub turns: [u32; 2],
}

impl Route {
    /// For a cell that is black, and so not in the tree. The builder never gives it to a piece.
    pub const DARK: Self = Self { turns: [u32::MAX, u32::MAX] };

    /// Whether this is [`Route::DARK`].
    #[inline]
    pub fn is_dark(self) -> bool {
        self.turns[0] & self.turns[1] == u32::MAX
    }

    /// The child to take at `level`.
    #[inline]
    pub fn turn(self, level: u32) -> u32 {
        (if level < 8 { self.turns[0] } else { self.turns[1] }) >> (4 * (level & 7)) & 15
    }
}
