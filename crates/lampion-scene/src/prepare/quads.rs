//! Packs placed meshes into quads, on all threads.

use std::collections::HashSet;
use std::ops::Range;

use glam::{Affine3A, Vec3};
use lampion_kernel::geometry::{Attribute, Corners, QUAD_BACK_EMITS, QUAD_FRONT_EMITS, QUAD_HAS_ALPHA, Quad};
use lampion_kernel::material::{MATERIAL_EMITS, MATERIAL_TWO_SIDED};
use lampion_kernel::scene::NONE;
use rayon::prelude::*;

use super::attributes::VertexLayout;
use super::face::Face;
use super::materials::{ANY_ALPHA, Materials, bits};
use super::{take, to_kernel, within_limit};
use crate::memory::zeroed;
use crate::{Mesh, SceneError};

/// Beyond this, the squares of areas overflow.
const MAX_COORDINATE: f32 = 5.0e8;
/// The triangles that a thread takes on at a time.
const RUN_TRIANGLES: usize = 1 << 14;

/// A run of quads with a BVH of its own.
#[derive(Clone, Debug, Default)]
pub(super) struct Part {
    pub quads: Range<usize>,
    /// The quads that emit.
    pub emissive_quads: Vec<u32>,
    pub emitter_count: u32,
    /// The emissive triangles of each of its meshes.
    pub mesh_emitters: Vec<Range<u32>>,
}

pub(super) struct Packed {
    /// Quad 0 has no area.
    pub quads: Vec<Quad>,
    pub corners: Vec<Corners>,
    pub attributes: Vec<Attribute>,
    pub parts: Vec<Part>,
}

/// Packs each list of placed meshes into a part.
pub(super) fn pack(lists: &[Vec<(&Mesh, Affine3A)>], materials: &Materials) -> Result<Packed, SceneError> {
    let (mut sources, mut attribute_count) = (Vec::new(), 0);
    for (part, list) in lists.iter().enumerate() {
        let mut fingerprints = HashSet::new();
        for &(mesh, place) in list {
            let layout = VertexLayout::new(mesh, attribute_count);
            let count = u64::from(attribute_count) + layout.map_or(0, |layout| layout.size(mesh)) as u64;
            attribute_count = within_limit(count, 1 << 29, "or more vertex attributes")?;
            let mut source = Source::new(mesh, place, part, layout, materials.flags(mesh.material));
            source.drop_repeated_emitters(&mut fingerprints);
            sources.push(source);
        }
    }
    let pairings: Vec<_> = sources.par_iter().map(Source::pair_faces).collect();
    let pairings = pairings.into_iter().collect::<Result<Vec<_>, _>>()?;

    let mut parts = vec![Part::default(); lists.len()];
    let (mut runs, mut quad_count, mut corner_count) = (Vec::new(), 1, 0);
    for (source, pairing) in sources.iter().zip(pairings) {
        let part = &mut parts[source.part];
        let earlier_emitters = part.emitter_count;
        for (pairs, faces) in pairing {
            let quads = quad_count..quad_count + pairs.len();
            let corners = corner_count..corner_count + source.layout.map_or(0, |_| faces);
            (part.quads, quad_count, corner_count) =
                (quads.start - part.quads.len()..quads.end, quads.end, corners.end);
            runs.push(Run { source, pairs, corners, first_emitter: part.emitter_count });
            if source.emits() {
                part.emissive_quads.extend(quads.map(|quad| quad as u32));
                part.emitter_count += faces as u32;
            }
        }
        part.mesh_emitters.push(earlier_emitters..part.emitter_count);
    }

    let (mut quads, mut corners) = (zeroed(quad_count), zeroed(corner_count));
    let (mut free_quads, mut free_corners) = (&mut quads[1..], &mut corners[..]);
    let claim = |run| {
        let Run { pairs, corners, .. } = &run;
        (take(&mut free_quads, pairs.len()), take(&mut free_corners, corners.len()), run)
    };
    Vec::from_iter(runs.into_iter().map(claim))
        .into_par_iter()
        .for_each(|(quads, corners, run)| run.write(quads, corners));
    Ok(Packed { quads, corners, attributes: pack_attributes(&sources, attribute_count as usize), parts })
}

fn pack_attributes(sources: &[Source], count: usize) -> Vec<Attribute> {
    let mut attributes = zeroed(count);
    let mut free = &mut attributes[..];
    let claim = |source: &Source| Some((source.layout?, take(&mut free, source.layout?.size(source.mesh))));
    let claims: Vec<_> = sources.iter().map(claim).collect();
    claims.into_par_iter().zip(sources).for_each(|(claim, source)| {
        if let Some((layout, slots)) = claim {
            layout.write(source.mesh, source.place.matrix3, slots);
        }
    });
    attributes
}

/// The vertices of a quad's halves.
type Pair = ([u32; 3], Option<[u32; 3]>);

/// One stored copy of a mesh.
struct Source<'a> {
    mesh: &'a Mesh,
    place: Affine3A,
    mirrored: bool,
    part: usize,
    layout: Option<VertexLayout>,
    quad_flags: u32,
    /// Whether each triangle is left out; empty if none can be.
    repeated: Vec<bool>,
}

impl<'a> Source<'a> {
    fn new(mesh: &'a Mesh, place: Affine3A, part: usize, layout: Option<VertexLayout>, material_flags: u32) -> Self {
        let [emits, two_sided, has_alpha] =
            [MATERIAL_EMITS, MATERIAL_TWO_SIDED, ANY_ALPHA].map(|bit| material_flags & bit != 0);
        let quad_flags =
            bits([(QUAD_HAS_ALPHA, has_alpha), (QUAD_FRONT_EMITS, emits), (QUAD_BACK_EMITS, emits && two_sided)]);
        Self {
            mesh,
            place,
            mirrored: place.matrix3.determinant() < 0.0,
            part,
            layout,
            quad_flags,
            repeated: Vec::new(),
        }
    }

    fn emits(&self) -> bool {
        self.quad_flags & QUAD_FRONT_EMITS != 0
    }

    #[inline]
    fn point(&self, vertex: u32) -> Vec3 {
        self.place.transform_point3(self.mesh.positions[vertex as usize])
    }

    /// The triangle with this index, unless it is left out.
    #[inline]
    fn face(&self, index: usize) -> Option<Face> {
        let [a, b, c] = self.mesh.triangles[index];
        let [a, b, c] = if self.mirrored { [a, c, b] } else { [a, b, c] };
        let face = Face { vertices: [a, b, c], points: [self.point(a), self.point(b), self.point(c)] };
        (face.has_area() && self.repeated.get(index) != Some(&true)).then_some(face)
    }

    /// Rays find one of two identical emitters, so light sampling must not find both.
    fn drop_repeated_emitters(&mut self, seen: &mut HashSet<u64>) {
        if self.emits() && self.quad_flags & QUAD_HAS_ALPHA == 0 {
            let two_sided = self.quad_flags & QUAD_BACK_EMITS != 0;
            seen.reserve(self.mesh.triangles.len());
            let repeats = |index| self.face(index).is_some_and(|face| !seen.insert(face.fingerprint(two_sided)));
            self.repeated = (0..self.mesh.triangles.len()).map(repeats).collect();
        }
    }

    /// Its quads in runs, each with its number of triangles.
    fn pair_faces(&self) -> Result<Vec<(Vec<Pair>, usize)>, SceneError> {
        let Mesh { name, positions, triangles, .. } = self.mesh;
        let reach = |points: &[Vec3]| {
            points.iter().fold(Vec3::ZERO, |reach, &point| reach.max(self.place.transform_point3(point).abs()))
        };
        let reach = positions.par_chunks(RUN_TRIANGLES).map(reach).reduce(|| Vec3::ZERO, Vec3::max).max_element();
        if reach > MAX_COORDINATE {
            let cause = format!("mesh {name:?} reaches {reach:e}, and the limit is {MAX_COORDINATE:e}");
            return Err(SceneError::Invalid(cause));
        }
        // A run ends between faces that cannot pair, so that the quads do not depend on the runs.
        let parts = |&index: &usize| {
            self.face(index - 1).zip(self.face(index)).is_some_and(|(first, second)| first.pair_with(second).is_none())
        };
        let count = triangles.len();
        let next =
            |&start: &usize| (start < count).then(|| (start + RUN_TRIANGLES..count).find(parts).unwrap_or(count));
        let starts: Vec<_> = std::iter::successors(Some(0), next).collect();
        Ok(starts.par_windows(2).map(|ends| self.pair_run(ends[0]..ends[1])).collect())
    }

    fn pair_run(&self, triangles: Range<usize>) -> (Vec<Pair>, usize) {
        let (mut pairs, mut count) = (Vec::with_capacity(triangles.len().div_ceil(2)), 0);
        let mut faces = triangles.filter_map(|index| self.face(index)).inspect(|_| count += 1).peekable();
        while let Some(face) = faces.next() {
            pairs.push(match faces.peek().and_then(|&next| face.pair_with(next)) {
                Some((first, second)) => (first.vertices, faces.next().map(|_| second.vertices)),
                None => (face.apex_first().vertices, None),
            });
        }
        (pairs, count)
    }
}

/// Consecutive quads of one mesh.
struct Run<'a> {
    source: &'a Source<'a>,
    pairs: Vec<Pair>,
    corners: Range<usize>,
    first_emitter: u32,
}

impl Run<'_> {
    fn write(self, quads: &mut [Quad], corners: &mut [Corners]) {
        let (source, mut faces) = (self.source, 0);
        let point = |vertex| to_kernel(source.point(vertex));
        for (quad, (first, second)) in quads.iter_mut().zip(self.pairs) {
            *quad = Quad {
                a: point(first[0]),
                b: point(first[1]),
                c: point(first[2]),
                d: point(second.unwrap_or(first)[2]),
                material: source.mesh.material as u32,
                flags: source.quad_flags,
                emitter: self.first_emitter + if source.emits() { faces as u32 } else { 0 },
                corners: source.layout.map_or(NONE, |_| (self.corners.start + faces) as u32),
            };
            for half in std::iter::once(first).chain(second) {
                if let Some(layout) = source.layout {
                    corners[faces] = layout.corners(half);
                }
                faces += 1;
            }
        }
    }
}
