//! Mitsuba's shapes, groups and instances.

use std::f32::consts::TAU;
use std::rc::Rc;

use glam::{Affine2, Affine3A, Vec2, Vec3};

use super::bsdfs::one_sided;
use super::textures::Role;
use super::{Importer, transform};
use crate::error::{Checked, Within};
use crate::import::assembly::plugin::{Memo, Plugin};
use crate::import::assembly::{Geometry, MeshFormat, Normals, Placed, Surface, Treatment};
use crate::import::geometry::attributes::FLIP_V;
use crate::import::geometry::primitives::Primitive;
use crate::import::geometry::transforms::mirrors;

/// From a [`Primitive::Disk`]'s texture coordinates to radius and angle.
const TO_POLAR: Affine2 = Affine2::from_cols(Vec2::Y, Vec2::NEG_X, Vec2::X);

impl<'a> Importer<'a> {
    pub(super) fn add_shape(&mut self, shape: &'a Plugin) -> Checked {
        let (group, to_world) = match &*shape.kind {
            "shapegroup" => return Ok(()),
            "merge" => return self.members(shape)?.into_iter().try_for_each(|member| self.add_shape(member)),
            "instance" => {
                let group = self.child(shape, "shape")?.filter(|group| group.kind == "shapegroup");
                let group = self.group(group.ok_or_else(|| shape.error("it needs a shapegroup"))?)?;
                let to_world = transform(shape, "to_world")?;
                shape.note_unread(&mut self.assembly.notes);
                (group, to_world)
            }
            _ => (self.convert_shape(shape)?.into_iter().collect(), Affine3A::IDENTITY),
        };
        self.assembly.place(group, to_world, &shape.id).within(&shape.line)
    }

    fn members(&self, group: &'a Plugin) -> Checked<Vec<&'a Plugin>> {
        let members = self.children(group, "shape")?;
        match members.iter().find(|member| matches!(&*member.kind, "shapegroup" | "instance" | "merge")) {
            Some(member) => Err(member.error(format_args!("it may not be inside a {}", group.kind))),
            None => Ok(members),
        }
    }

    fn group(&mut self, group: &'a Plugin) -> Checked<Rc<[Placed]>> {
        let convert = |this: &mut Self| {
            let members = this.members(group)?;
            group.note_unread(&mut this.assembly.notes);
            members.into_iter().filter_map(|member| this.convert_shape(member).transpose()).collect()
        };
        Memo::get(self, |this| &mut this.groups, group, convert)
    }

    /// `None` if it is left out or invisible.
    fn convert_shape(&mut self, shape: &'a Plugin) -> Checked<Option<Placed>> {
        let mut to_world = transform(shape, "to_world")?;
        let mut treatment = Treatment {
            inside_out: shape.flag("flip_normals", false)?,
            default_uvs: [Vec2::ZERO, Vec2::X, Vec2::Y],
            ..Treatment::default()
        };
        let geometry = match &*shape.kind {
            "obj" | "ply" | "serialized" => self.mesh_file(shape, mirrors(to_world), &mut treatment)?,
            "rectangle" => Geometry::Primitive(Primitive::Rectangle),
            "cube" => Geometry::Primitive(Primitive::Cube),
            "disk" => {
                treatment.uv_transform = Some(TO_POLAR);
                Geometry::Primitive(Primitive::Disk { inner_radius: 0.0, sweep: TAU })
            }
            "sphere" => {
                to_world *= Affine3A::from_translation(shape.vector("center", Vec3::ZERO)?);
                to_world *= Affine3A::from_scale(Vec3::splat(shape.number("radius", 1.0)?));
                treatment.inside_out ^= mirrors(to_world);
                treatment.uv_transform = Some(FLIP_V);
                Geometry::Primitive(Primitive::Sphere { heights: [-1.0, 1.0], sweep: TAU })
            }
            "cylinder" => {
                let (start, radius) = (shape.vector("p0", Vec3::ZERO)?, shape.number("radius", 1.0)?);
                let axis = shape.vector("p1", Vec3::Z)? - start;
                let (x, y) = axis.normalize_or(Vec3::Z).any_orthonormal_pair();
                to_world *= Affine3A::from_cols((radius * x).into(), (radius * y).into(), axis.into(), start.into());
                Geometry::Primitive(Primitive::Cylinder { sweep: TAU })
            }
            _ => {
                shape.note("left out", &mut self.assembly.notes);
                return Ok(None);
            }
        };
        let bsdf = self.child(shape, "bsdf")?;
        treatment.keep_colors = bsdf.map_or(Ok(false), |bsdf| self.takes_vertex_colors(bsdf))?;
        let surface = self.dress(bsdf, self.child(shape, "emitter")?)?;
        shape.skip(&["face_normals", "silhouette_sampling_weight"]);
        self.note_media(shape)?;
        shape.note_unread(&mut self.assembly.notes);
        Ok(self.assembly.shape(geometry, treatment, &surface, &shape.line)?.map(|mesh| Placed(mesh, to_world)))
    }

    fn mesh_file(&self, shape: &Plugin, is_mirrored: bool, treatment: &mut Treatment) -> Checked<Geometry> {
        let format = match &*shape.kind {
            "obj" => MeshFormat::Obj,
            "ply" => MeshFormat::Ply,
            _ => MeshFormat::Serialized(shape.integer("shape_index", 0)?.cast_unsigned()),
        };
        // The OBJ reader flips them already, as Mitsuba does by default.
        let is_flipped = shape.kind == "obj";
        treatment.uv_transform = (shape.flag("flip_tex_coords", is_flipped)? != is_flipped).then_some(FLIP_V);
        treatment.normals = if shape.flag("face_normals", false)? { Normals::Flat } else { Normals::OwnOrSmooth };
        // Mitsuba derives normals from the winding after the transform.
        treatment.inside_out_without_normals = is_mirrored;
        Ok(Geometry::File(self.file(shape)?, format))
    }

    fn dress(&mut self, bsdf: Option<&'a Plugin>, emitter: Option<&'a Plugin>) -> Checked<Surface> {
        let mut surface = match bsdf {
            Some(bsdf) => self.surface(bsdf)?,
            None if emitter.is_some() => Surface::lambert(0.0),
            None => one_sided(Surface::lambert(0.5)),
        };
        match emitter {
            Some(emitter) if emitter.kind == "area" => {
                surface.emission = self.paint(emitter, "radiance", Role::Emission, 1.0)?;
                emitter.skip(&["sampling_weight"]);
                emitter.note_unread(&mut self.assembly.notes);
            }
            Some(emitter) => emitter.note("left out", &mut self.assembly.notes),
            None => {}
        }
        Ok(surface)
    }
}
