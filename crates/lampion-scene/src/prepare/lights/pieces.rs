//! Cuts emitters into the light tree's leaves: long ones by their length, and textured ones by their texture.

use std::collections::HashMap;

use glam::{Vec2, Vec3};
use lampion_kernel::geometry::Hit;
use lampion_kernel::light::emitter::Glow;
use lampion_kernel::light::piece::{PIECE_OF_QUAD, PIECE_OF_TRIANGLE, Piece, PieceGrid};
use lampion_kernel::material::{MATERIAL_EMISSION_MAPPED, interpolator_at};
use lampion_kernel::scene::Scene;
use lampion_kernel::texture::Texture;

use super::EmissiveQuad;
use super::brightness::Brightness;
use super::moments::Moments;
use crate::memory::with_room;
use crate::prepare::{Prepared, from_kernel, to_kernel};

/// A piece's side is at most this share of the distance that light travels.
const LONGEST_SIDE: f32 = 0.025;
/// Cutting may add this many cells, and as many again as there are emitters.
const CELL_BUDGET: f32 = 32_768.0;
/// A cell of a texture spans at least this many texels each way.
const LEAST_TEXELS: f32 = 4.0;
/// The most cells along one side of an emitter.
const MAX_CELLS: f32 = 256.0;

/// The leaves, and the way from an emissive triangle to them.
pub(super) struct Pieces {
    pub pieces: Vec<Piece>,
    pub lights: Vec<PieceLight>,
    pub grids: Vec<PieceGrid>,
    pub route_count: u32,
}

/// What the tree's builder needs of a piece.
#[derive(Clone, Copy)]
pub(super) struct PieceLight {
    pub moments: Moments,
    /// Its mean radiance, for sorting by colour.
    pub color: Vec3,
    /// The index of its route, or `NONE` if no ray can hit it.
    pub route: u32,
}

/// How much a colour counts. Errors in each channel matter alike.
pub(super) fn strength(color: Vec3) -> f32 {
    color.length()
}

impl Pieces {
    /// Cuts the emitters of `prepared`, whose light typically travels as far as `scale`.
    pub fn new(prepared: &Prepared, view: &Scene, scale: f32) -> Self {
        let longest = scale * LONGEST_SIDE;
        let sources = || prepared.emissive_quads().flat_map(|quad| Source::of(quad, view));
        // Over the budget, every grid is coarsened alike.
        let (count, wanted) = sources().fold((0, 0.0), |(count, cells), source| {
            (count + 1, cells + f64::from(source.wanted_cells(longest).element_product()) - 1.0)
        });
        let allowed = ((f64::from(CELL_BUDGET) + f64::from(count)) / wanted).min(1.0) as f32;

        let expected = count as usize + (wanted * f64::from(allowed)) as usize + 1;
        let grids = with_room(prepared.geometry.emitter_count as usize);
        let mut cut = Self { pieces: with_room(expected), lights: with_room(expected), grids, route_count: 0 };
        let mut tables = HashMap::new();
        for source in sources() {
            let mut cells = coarsen(source.wanted_cells(longest), allowed);
            let table = source.texture.map(|(texture, _)| {
                &*tables.entry(texture.first_texel).or_insert_with(|| Brightness::new(&texture, view.texels.0))
            });
            if table.is_some() && source.is_even(cells, table) {
                cells = cells.min(source.cells_by_length(longest));
            }
            cut.add(&source, cells, table);
        }
        cut
    }

    fn add(&mut self, source: &Source, cells: Vec2, table: Option<&Brightness>) {
        let grid = PieceGrid { first_route: self.route_count, kind: source.kind, cells: bytemuck::cast(cells) };
        self.grids.extend(std::iter::repeat_n(grid, if source.kind == PIECE_OF_QUAD { 2 } else { 1 }));
        for (low, size) in rectangles(cells) {
            let color = from_kernel(source.glow.radiance) * source.texture_mean(low, size, table);
            if color != Vec3::ZERO {
                self.lights.push(PieceLight {
                    moments: source.moments(low, size, strength(color)),
                    color,
                    route: self.route_count,
                });
                self.pieces.push(Piece {
                    corner: to_kernel(source.corner),
                    edges: source.edges.map(to_kernel),
                    low: bytemuck::cast(low),
                    size: bytemuck::cast(size),
                    glow: source.glow,
                    kind: source.kind,
                    padding: 0,
                });
            }
            self.route_count += 1;
        }
    }
}

/// A grid with about `share` of the cells.
fn coarsen(cells: Vec2, share: f32) -> Vec2 {
    if share >= 1.0 {
        return cells;
    }
    let target = (cells.element_product() * share).max(1.0);
    let x = (cells.x * share.sqrt()).clamp(1.0, target).floor();
    Vec2::new(x, (target / x).clamp(1.0, cells.y).floor())
}

/// The lowest corner and the size of each cell, in the order of the routes.
fn rectangles(cells: Vec2) -> impl Iterator<Item = (Vec2, Vec2)> {
    let size = cells.recip();
    (0..cells.y as u32)
        .flat_map(move |row| (0..cells.x as u32).map(move |column| (Vec2::new(column as f32, row as f32) * size, size)))
}

/// A quad or a triangle that is cut by one grid.
struct Source {
    kind: u32,
    corner: Vec3,
    edges: [Vec3; 3],
    /// Those of its two halves, with their areas as lengths.
    area_normals: [Vec3; 2],
    glow: Glow,
    /// The emission texture, and where in it, in texels, lie the corners `a` to `d`.
    texture: Option<(Texture, [Vec2; 4])>,
}

impl Source {
    /// One source for a flat, even quad with one texture chart; else one for each half.
    fn of(quad: EmissiveQuad, view: &Scene) -> impl Iterator<Item = Self> {
        let triangle = |half: usize| {
            let glow = quad.half(half).glow;
            let edges = [quad.edges[half], quad.edges[half + 1], quad.edges[half + 1]];
            Self {
                kind: PIECE_OF_TRIANGLE,
                corner: quad.corner,
                edges,
                area_normals: [0.5 * quad.area_normal(half); 2],
                glow,
                texture: texture_chart(view, glow),
            }
        };
        let (mut first, mut second) = (triangle(0), (quad.halves == 2).then(|| triangle(1)));
        if let Some(other) = second.take_if(|other| first.matches(other)) {
            first.kind = PIECE_OF_QUAD;
            first.edges = quad.edges;
            first.area_normals = [0, 1].map(|half| quad.area_normal(half));
            if let (Some((_, chart)), Some((_, other_chart))) = (&mut first.texture, other.texture) {
                chart[3] = other_chart[2];
            }
        }
        std::iter::once(first).chain(second)
    }

    fn matches(&self, second: &Self) -> bool {
        let seamless = self
            .texture
            .zip(second.texture)
            .is_none_or(|((_, one), (_, other))| one[0] == other[0] && one[2] == other[1]);
        seamless
            && (self.area_normals[0] - second.area_normals[0]).length_squared()
                < 0.1 * (self.area_normals[0] + second.area_normals[0]).length_squared()
    }

    /// The weights of the corners `b`, `c` and `d` at `(s, t)`.
    fn weights(&self, place: Vec2) -> Vec3 {
        match self.kind {
            PIECE_OF_QUAD => Vec3::new(place.x, 0.0, place.y) + place.min_element() * Vec3::new(-1.0, 1.0, -1.0),
            _ => Vec3::new(1.0 - place.y, place.y, 0.0) * place.x,
        }
    }

    fn offset(&self, place: Vec2) -> Vec3 {
        let weights = self.weights(place);
        self.edges[0] * weights.x + self.edges[1] * weights.y + self.edges[2] * weights.z
    }

    fn cells_by_length(&self, longest: f32) -> Vec2 {
        let [b, c, _] = self.edges;
        (Vec2::new(b.length(), b.distance(c)) / longest).ceil().clamp(Vec2::ONE, Vec2::splat(MAX_CELLS))
    }

    fn wanted_cells(&self, longest: f32) -> Vec2 {
        let by_texture =
            self.texture.map_or(Vec2::ONE, |(_, [a, b, c, _])| Vec2::new(a.distance(b), b.distance(c)) / LEAST_TEXELS);
        by_texture.floor().min(Vec2::splat(MAX_CELLS)).max(self.cells_by_length(longest))
    }

    /// Whether the texture is much the same in all these cells.
    fn is_even(&self, cells: Vec2, table: Option<&Brightness>) -> bool {
        let means = rectangles(cells).map(|(low, size)| self.texture_mean(low, size, table));
        let (least, most) =
            means.fold((Vec3::MAX, Vec3::ZERO), |(least, most), mean| (least.min(mean), most.max(mean)));
        strength(most - least) <= 0.3 * strength(most)
    }

    /// The texture's mean over the box around a cell's texels.
    fn texture_mean(&self, low: Vec2, size: Vec2, table: Option<&Brightness>) -> Vec3 {
        let Some(((texture, [a, b, c, d]), table)) = self.texture.zip(table) else { return Vec3::ONE };
        let high = low + size;
        // A quad's chart bends at its diagonal, so the ends of that within the cell count as corners.
        let on_diagonal = |end: f32| Vec2::splat(end).clamp(low, high);
        let places = [
            low,
            low.with_x(high.x),
            low.with_y(high.y),
            high,
            on_diagonal(low.max_element()),
            on_diagonal(high.min_element()),
        ];
        let texels = places
            .map(|place| self.weights(place))
            .map(|weights| a + (b - a) * weights.x + (c - a) * weights.y + (d - a) * weights.z);
        let (least, most) =
            texels.into_iter().fold((Vec2::MAX, Vec2::MIN), |(least, most), texel| (least.min(texel), most.max(texel)));
        table.mean(&texture, least, most)
    }

    fn moments(&self, low: Vec2, size: Vec2, radiance: f32) -> Moments {
        let mut middle = low + 0.5 * size;
        let mut share = size.element_product();
        if self.kind == PIECE_OF_TRIANGLE {
            share *= 2.0 * middle.x;
            middle.x += size.x * size.x / (12.0 * middle.x);
        }
        let side = |axis: Vec2| self.offset(middle + 0.5 * size * axis) - self.offset(middle - 0.5 * size * axis);
        let area = self.area_normals[0].length() + self.area_normals[1].length();
        let normals = self.area_normals.map(Vec3::normalize_or_zero);
        Moments::patch(
            self.corner + self.offset(middle),
            [side(Vec2::X), side(Vec2::Y)],
            normals,
            radiance * area * share,
            self.glow.two_sided(),
        )
    }
}

/// The emission texture of a triangle, and its corners in texels, with the last one twice.
fn texture_chart(view: &Scene, glow: Glow) -> Option<(Texture, [Vec2; 4])> {
    if glow.flags & MATERIAL_EMISSION_MAPPED == 0 {
        return None;
    }
    let texture = view.textures.at(view.materials.at(view.quads.at(glow.triangle / 2).material).emission.texture);
    let uvs = interpolator_at(view, Hit { triangle: glow.triangle, ..Hit::default() }).corner_uvs(view, texture.uv_set);
    Some((texture, [0, 1, 2, 2].map(|corner| bytemuck::cast(texture.position(uvs[corner])))))
}
