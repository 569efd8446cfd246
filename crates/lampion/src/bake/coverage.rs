//! Which parts of a mesh's triangles lie in each texel. The triangles are clipped exactly, so a texel counts as soon
//! as any of it is covered.

use glam::{DVec2, UVec2, Vec2};
use lampion_scene::Mesh;

/// Less of a texel than this is taken for rounding.
const LEAST_AREA: f64 = 1e-6;
/// How far coordinates may stray from the unit square.
const UV_TOLERANCE: f32 = 1e-3;
/// The side of the grid of points at which each texel is tested for overlaps.
const OVERLAP_GRID: u32 = 4;
/// Unwrapping tools leave slight overlaps. More than this share of the covered area is refused.
const MOST_OVERLAP: f64 = 0.01;

/// A convex polygon, in texels.
#[derive(Clone, Copy)]
pub(super) struct Outline {
    /// Four cuts of a triangle leave seven corners, or with rounding at most thirteen.
    corners: [DVec2; 13],
    count: usize,
}

impl Outline {
    const EMPTY: Self = Self { corners: [DVec2::ZERO; 13], count: 0 };

    fn new(triangle: [DVec2; 3]) -> Self {
        let mut outline = Self::EMPTY;
        triangle.into_iter().for_each(|corner| outline.push(corner));
        outline
    }

    /// The part of `triangle` that lies in `texel`.
    pub fn within(triangle: [DVec2; 3], texel: UVec2) -> Self {
        Self::new(triangle).slice(1, texel.y).slice(0, texel.x)
    }

    fn push(&mut self, corner: DVec2) {
        self.corners[self.count] = corner;
        self.count += 1;
    }

    /// The part in one row or column.
    fn slice(&self, axis: usize, index: u32) -> Self {
        let start = f64::from(index);
        self.cut(|corner| corner[axis] - start).cut(|corner| start + 1.0 - corner[axis])
    }

    /// The part where `height` is not negative (Sutherland and Hodgman 1974, "Reentrant Polygon Clipping").
    fn cut(&self, height: impl Fn(DVec2) -> f64) -> Self {
        let mut kept = Self::EMPTY;
        for index in 0..self.count {
            let (from, to) = (self.corners[index], self.corners[(index + 1) % self.count]);
            let (before, after) = (height(from), height(to));
            if before >= 0.0 {
                kept.push(from);
            }
            if before * after < 0.0 {
                kept.push(from.lerp(to, before / (before - after)));
            }
        }
        kept
    }

    /// The rows or columns that it touches, of this many.
    fn span(&self, axis: usize, count: u32) -> std::ops::Range<u32> {
        let values = || self.corners[..self.count].iter().map(|corner| corner[axis]);
        values().fold(f64::MAX, f64::min) as u32..(values().fold(0.0, f64::max).ceil() as u32).min(count)
    }

    /// Its triangles.
    pub fn fan(self) -> impl Iterator<Item = [DVec2; 3]> {
        (2..self.count).map(move |last| [self.corners[0], self.corners[last - 1], self.corners[last]])
    }

    pub fn area(self) -> f64 {
        self.fan().map(area).sum()
    }
}

pub(super) fn area([a, b, c]: [DVec2; 3]) -> f64 {
    0.5 * (b - a).perp_dot(c - a).abs()
}

/// The weights of a triangle's corners at `point`.
pub(super) fn corner_weights([a, b, c]: [DVec2; 3], point: DVec2) -> [f64; 3] {
    let whole = (b - a).perp_dot(c - a);
    [(b, c), (c, a), (a, b)].map(|(from, to)| (from - point).perp_dot(to - point) / whole)
}

/// A triangle's coordinates in one UV set, in texels of a lightmap of this size.
pub(super) fn unwrapped(mesh: &Mesh, uv_set: usize, size: UVec2, triangle: usize) -> [DVec2; 3] {
    mesh.triangles[triangle].map(|vertex| mesh.uv_sets[uv_set][vertex as usize].as_dvec2() * size.as_dvec2())
}

/// The share of the unit square that a mesh's triangles take, counting overlaps.
pub(super) fn unwrapped_area(mesh: &Mesh, uv_set: usize) -> f64 {
    (0..mesh.triangles.len()).map(|triangle| area(unwrapped(mesh, uv_set, UVec2::ONE, triangle))).sum()
}

/// Part of a triangle in a texel.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Fragment {
    /// Counted in rows from the top left.
    pub texel: u32,
    pub triangle: u32,
}

pub(super) struct Coverage {
    pub size: UVec2,
    /// In order.
    fragments: Vec<Fragment>,
    /// Whether some triangles overlap, though not enough to be refused.
    pub overlaps: bool,
}

impl Coverage {
    /// Fails with what is wrong with the UV set, which the mesh must have.
    pub fn new(mesh: &Mesh, uv_set: usize, size: UVec2) -> Result<Self, String> {
        let mut uvs = mesh.triangles.as_flattened().iter().map(|&vertex| mesh.uv_sets[uv_set][vertex as usize]);
        if let Some(stray) = uvs.find(|uv| !uv.abs_diff_eq(Vec2::splat(0.5), 0.5 + UV_TOLERANCE)) {
            return Err(format!("leaves the unit square, at {stray}"));
        }
        let total = unwrapped_area(mesh, uv_set);
        if total > 1.0 + MOST_OVERLAP {
            return Err(format!("overlaps itself: its triangles take {total:.2} times the unit square"));
        }

        let mut fragments = Vec::new();
        for (index, vertices) in mesh.triangles.iter().enumerate() {
            let [a, b, c] = vertices.map(|vertex| mesh.positions[vertex as usize].as_dvec3());
            if (b - a).cross(c - a) == glam::DVec3::ZERO {
                continue;
            }
            let whole = Outline::new(unwrapped(mesh, uv_set, size, index));
            for y in whole.span(1, size.y) {
                let row = whole.slice(1, y);
                let covered = row.span(0, size.x).filter(|&x| row.slice(0, x).area() > LEAST_AREA);
                fragments.extend(covered.map(|x| Fragment { texel: y * size.x + x, triangle: index as u32 }));
            }
        }
        if fragments.is_empty() {
            return Err("covers no area".into());
        }
        fragments.sort_unstable();

        let coverage = Self { size, fragments, overlaps: false };
        let overlaps = coverage.texels().filter_map(|texel| Some((texel[0], coverage.overlap(mesh, uv_set, texel)?)));
        let Some((first, overlap)) = overlaps.reduce(|(first, sum), (_, more)| (first, sum + more)) else {
            return Ok(coverage);
        };
        if overlap > MOST_OVERLAP * total * size.as_dvec2().element_product() {
            let place = (coverage.place(first).as_vec2() + 0.5) / size.as_vec2();
            return Err(format!("overlaps itself, first near {place:.3}"));
        }
        Ok(Self { overlaps: true, ..coverage })
    }

    /// The fragments of each texel that has any.
    pub fn texels(&self) -> impl Iterator<Item = &[Fragment]> {
        self.fragments.chunk_by(|a, b| a.texel == b.texel)
    }

    /// The column and row of a fragment.
    pub fn place(&self, fragment: Fragment) -> UVec2 {
        UVec2::new(fragment.texel % self.size.x, fragment.texel / self.size.x)
    }

    /// About how much of a texel is covered twice, if any is.
    fn overlap(&self, mesh: &Mesh, uv_set: usize, texel: &[Fragment]) -> Option<f64> {
        let is_covered_twice = |index: &u32| {
            let within =
                (UVec2::new(index % OVERLAP_GRID, index / OVERLAP_GRID).as_dvec2() + 0.5) / OVERLAP_GRID as f64;
            let point = self.place(texel[0]).as_dvec2() + within;
            let triangles = texel.iter().map(|part| unwrapped(mesh, uv_set, self.size, part.triangle as usize));
            triangles.filter(|&triangle| corner_weights(triangle, point).iter().all(|&it| it > 1e-6)).count() > 1
        };
        let points = OVERLAP_GRID * OVERLAP_GRID;
        let count = if texel.len() > 1 { (0..points).filter(is_covered_twice).count() } else { 0 };
        (count > 0).then(|| count as f64 / f64::from(points))
    }
}
