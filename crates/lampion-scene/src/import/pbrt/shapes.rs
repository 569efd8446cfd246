//! pbrt's shapes.

use std::f32::consts::TAU;

use glam::{Affine3A, Vec2, Vec3};

use super::directives::Shape;
use super::textures::Kind;
use super::{Importer, unknown};
use crate::Mesh;
use crate::error::{Checked, Within};
use crate::import::assembly::plugin::{Plugin, Value};
use crate::import::assembly::{Geometry, MeshFormat, Placed, Treatment};
use crate::import::geometry::attributes::{area, check_corners};
use crate::import::geometry::primitives::Primitive;
use crate::import::geometry::subdivision::subdivide;

impl Importer<'_> {
    /// `None` if it is left out or invisible.
    pub(super) fn convert_shape(&mut self, Shape { plugin: shape, style }: &Shape) -> Checked<Option<Placed>> {
        let (geometry, own_transform) = match &*shape.kind {
            "curve" => {
                shape.note("left out", &mut self.assembly.notes);
                return Ok(None);
            }
            "plymesh" => (Geometry::File(self.required_file(shape)?, MeshFormat::Ply), Affine3A::IDENTITY),
            "trianglemesh" | "bilinearmesh" | "loopsubdiv" => {
                (Geometry::Mesh(self.mesh(shape)?.into()), Affine3A::IDENTITY)
            }
            _ => quadric(shape).map(|(primitive, transform)| (Geometry::Primitive(primitive), transform))?,
        };
        let mut surface = self.surface(&style.material, shape)?;
        if let Some(alpha) = self.optional_paint(shape, "alpha", Kind::Float)? {
            let product = |[own, alpha]: [Vec3; 2]| (own * alpha).min(Vec3::ONE);
            surface.opacity = self.assembly.combine([&surface.opacity, &alpha], &shape.line, product);
        }
        if let Some(light) = &style.area_light {
            // pbrt gives the power to each triangle, and measures quadrics before they are transformed.
            let area = || match &geometry {
                Geometry::Mesh(mesh) => Some(area(mesh, style.transform) / mesh.triangles.len() as f32),
                Geometry::Primitive(primitive) => Some(area(&primitive.mesh(32), own_transform)),
                Geometry::File(..) => None,
            };
            self.add_emission(&mut surface, light, area)?;
        }
        shape.note_unread(&mut self.assembly.notes);
        let default_uvs = [Vec2::ZERO, Vec2::X, Vec2::ONE];
        let treatment = Treatment { inside_out: style.is_reversed, default_uvs, ..Treatment::default() };
        let mesh = self.assembly.shape(geometry, treatment, &surface, &shape.line)?;
        Ok(mesh.map(|mesh| Placed(mesh, style.transform * own_transform)))
    }

    fn mesh(&mut self, shape: &Plugin) -> Checked<Mesh> {
        let is_bilinear = shape.kind == "bilinearmesh";
        let corners_each = if is_bilinear { 4 } else { 3 };
        let positions: &[Vec3] = bytemuck::cast_slice(shape.required("P", Plugin::vectors::<3>)?);
        let normals: &[Vec3] = bytemuck::cast_slice(shape.vectors::<3>("N")?.unwrap_or_default());
        let uvs: &[Vec2] = bytemuck::cast_slice(shape.vectors::<2>("uv")?.unwrap_or_default());
        for (name, count) in [("N", normals.len()), ("uv", uvs.len())] {
            if count != 0 && count != positions.len() {
                return Err(shape.error(format_args!("it has {count} of {name:?} for {} positions", positions.len())));
            }
        }
        let corners =
            shape.typed("indices", &format!("integers in groups of {corners_each}"), |value| match value {
                Value::Integers(indices) if indices.len() % corners_each == 0 => Some(bytemuck::cast_slice(indices)),
                _ => None,
            })?;
        let implied = (positions.len() == corners_each).then_some(&[0, 1, 2, 3][..corners_each]);
        let corners: &[u32] = corners.or(implied).ok_or_else(|| shape.error("it needs \"indices\""))?;
        check_corners(corners, positions.len()).map_err(|cause| shape.error(cause))?;
        shape.skip(&["faceIndices"]);
        let bytes = size_of_val(positions) + size_of_val(normals) + size_of_val(uvs) + size_of_val(corners);
        self.assembly.budget.spend::<u8>(bytes as u64).within(&shape.line)?;
        let mut mesh = Mesh { positions: positions.into(), ..Mesh::default() };
        mesh.triangles =
            if is_bilinear { self.split_patches(shape, corners, positions) } else { corners.as_chunks().0.into() };
        if shape.kind == "loopsubdiv" {
            return subdivide(mesh, shape.integer("levels", 3)?.max(0) as u32, &self.assembly.budget)
                .within(&shape.line);
        }
        let uvs = if uvs.is_empty() && is_bilinear && positions.len() == 4 {
            &[Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE]
        } else {
            uvs
        };
        Ok(Mesh {
            normals: normals.into(),
            uv_sets: (!uvs.is_empty()).then(|| uvs.into()).into_iter().collect(),
            ..mesh
        })
    }

    /// A patch's corners are at (0, 0), (1, 0), (0, 1) and (1, 1).
    fn split_patches(&mut self, shape: &Plugin, corners: &[u32], positions: &[Vec3]) -> Vec<[u32; 3]> {
        let patches = corners.as_chunks::<4>().0;
        let is_curved = |patch: &[u32; 4]| {
            let [b, c, d] = [1, 2, 3].map(|corner| positions[patch[corner] as usize] - positions[patch[0] as usize]);
            b.cross(c).normalize_or_zero().dot(d).abs() > 1e-3 * d.length()
        };
        if patches.iter().any(is_curved) {
            self.assembly.notes.add("Curved bilinear patches are two flat triangles", &shape.line);
        }
        patches.iter().flat_map(|&[a, b, c, d]| [[a, b, d], [a, d, c]]).collect()
    }
}

/// The unit shape, and the transform that gives it its size.
fn quadric(shape: &Plugin) -> Checked<(Primitive, Affine3A)> {
    let radius = shape.number("radius", 1.0)?.abs();
    let sweep = shape.number("phimax", 360.0)?.to_radians().clamp(0.0, TAU);
    let heights = |default: f32| -> Checked<[f32; 2]> {
        let (one, other) = (shape.number("zmin", -default)?, shape.number("zmax", default)?);
        Ok([one.min(other), one.max(other)])
    };
    let relative = |length: f32| (length / radius.max(f32::MIN_POSITIVE)).clamp(-1.0, 1.0);
    let (primitive, length, base) = match &*shape.kind {
        "sphere" => (Primitive::Sphere { heights: heights(radius)?.map(relative), sweep }, radius, 0.0),
        "disk" => {
            let inner_radius = relative(shape.number("innerradius", 0.0)?.abs());
            (Primitive::Disk { inner_radius, sweep }, radius, shape.number("height", 0.0)?)
        }
        "cylinder" => heights(1.0).map(|[bottom, top]| (Primitive::Cylinder { sweep }, top - bottom, bottom))?,
        _ => return Err(unknown(shape)),
    };
    Ok((
        primitive,
        Affine3A::from_translation(base * Vec3::Z) * Affine3A::from_scale(Vec3::new(radius, radius, length)),
    ))
}
