//! The node hierarchy, and the instances, cameras and lights that it places.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};

use bytemuck::Pod;
use glam::{Affine3A, Mat4, Quat, Vec3, Vec4};

use super::accessor::Accessor;
use super::file::GltfFile;
use super::{Importer, schema};
use crate::error::{Checked, Place, Within, ensure, item};
use crate::{Camera, Instance, Light, LightKind, Projection};

impl Importer<'_> {
    /// Walks the hierarchy without recursion, since it may be deep.
    pub(super) fn add_default_scene(&mut self) -> Checked {
        let document = &self.file.document;
        let mut pending: Vec<_> = self.roots()?.into_iter().rev().map(|root| (root, Affine3A::IDENTITY)).collect();
        let mut visited = vec![false; document.nodes.len()];
        let mut cameras = Vec::new();
        while let Some((index, parent)) = pending.pop() {
            let node = item(&document.nodes, "node", index)?;
            let place = Place("node", index, &node.name);
            ensure!(!visited[index], "{place} is its own ancestor or has two parents");
            visited[index] = true;
            let transform = parent * local_transform(node).within(place)?;
            ensure!(transform.is_finite(), "{place}: its transform is not finite");
            self.note_extensions(&node.extensions.others, place);
            if let Some(mesh) = node.mesh {
                self.add_instances(mesh, node, transform, place)?;
            }
            if let Some(camera) = node.camera {
                cameras.push((camera, self.camera(camera, node, transform).within(place)?));
            }
            if let Some(schema::NodeLight { light }) = node.extensions.punctual {
                let light = item(&document.extensions.punctual.lights, "light", light).within(place)?;
                self.scene.lights.push(convert_light(light, transform).within(place)?);
            }
            pending.extend(node.children.iter().rev().map(|&child| (child, transform)));
        }
        cameras.sort_by_key(|&(index, _)| index);
        self.scene.cameras = cameras.into_iter().map(|(_, camera)| camera).collect();
        Ok(())
    }

    fn roots(&mut self) -> Checked<Vec<usize>> {
        let document = &self.file.document;
        ensure!(!document.scenes.is_empty(), "it holds no scene");
        let index = document.scene.unwrap_or(0);
        let scene = item(&document.scenes, "scene", index)?;
        let place = Place("scene", index, &scene.name);
        if document.scenes.len() > 1 {
            self.notes.add(format!("Only one of the {} scenes is shown", document.scenes.len()), place);
        }
        self.note_extensions(&scene.extensions, place);
        Ok(scene.nodes.clone())
    }

    fn add_instances(&mut self, mesh: usize, node: &schema::Node, transform: Affine3A, place: Place) -> Checked {
        let meshes = self.meshes_of(mesh)?;
        if node.skin.is_some() {
            self.notes.add("Skins are ignored, so their meshes keep the bind pose", place);
        }
        let copies = match &node.extensions.instancing {
            Some(instancing) => instance_transforms(self.file, &instancing.attributes).within(place)?,
            None => vec![Affine3A::IDENTITY],
        };
        let count = (copies.len() as u64).saturating_mul(meshes.len() as u64);
        let bytes_each = (size_of::<Instance>() + node.name.len()) as u64;
        self.file.budget.spend::<u8>(count.saturating_mul(bytes_each)).within(place)?;
        self.scene.instances.reserve(count as usize);
        for transform in copies.into_iter().map(|copy| transform * copy) {
            let instances = meshes.clone().map(|mesh| Instance { name: node.name.clone(), mesh, transform });
            self.scene.instances.extend(instances);
        }
        Ok(())
    }

    fn camera(&self, index: usize, node: &schema::Node, transform: Affine3A) -> Checked<Camera> {
        let camera = item(&self.file.document.cameras, "camera", index)?;
        let (projection, aspect) = match (&camera.perspective, &camera.orthographic) {
            (Some(lens), None) => (Projection::Perspective { vertical_fov: lens.yfov }, lens.aspect_ratio),
            (None, Some(window)) => {
                (Projection::Orthographic { height: 2.0 * window.ymag.abs() }, Some((window.xmag / window.ymag).abs()))
            }
            _ => return Err(format!("camera {index} must be either perspective or orthographic")),
        };
        // A camera takes no scale or shear from its node.
        let back = -forward(transform)?;
        let right = unit(transform.transform_vector3(Vec3::Y).cross(back))?;
        let transform = Affine3A::from_cols(right.into(), back.cross(right).into(), back.into(), transform.translation);
        let name = if camera.name.is_empty() { &node.name } else { &camera.name };
        self.file.budget.spend::<u8>(name.len() as u64)?;
        Ok(Camera { name: name.clone(), transform, projection, aspect, lens: None })
    }
}

fn unit(axis: Vec3) -> Checked<Vec3> {
    axis.try_normalize().ok_or_else(|| "its transform leaves no direction to face".into())
}

/// Where a camera or light points.
fn forward(transform: Affine3A) -> Checked<Vec3> {
    unit(transform.transform_vector3(Vec3::NEG_Z))
}

fn compose(scale: Vec3, rotation: Vec4, translation: Vec3) -> Checked<Affine3A> {
    let rotation = rotation.try_normalize().ok_or_else(|| format!("{rotation} is not a rotation"))?;
    Ok(Affine3A::from_scale_rotation_translation(scale, Quat::from_vec4(rotation), translation))
}

fn local_transform(node: &schema::Node) -> Checked<Affine3A> {
    if let Some(matrix) = &node.matrix {
        return Ok(Affine3A::from_mat4(Mat4::from_cols_array(matrix)));
    }
    compose(
        node.scale.map_or(Vec3::ONE, Vec3::from),
        node.rotation.map_or(Vec4::W, Vec4::from),
        node.translation.into(),
    )
}

/// The copies that `EXT_mesh_gpu_instancing` asks for, in the node's space.
fn instance_transforms(file: &GltfFile, attributes: &schema::Attributes) -> Checked<Vec<Affine3A>> {
    fn read<T: Pod>(file: &GltfFile, accessor: Option<&usize>, count: u32, default: T) -> Checked<Vec<T>> {
        let Some(&accessor) = accessor else { return Ok(vec![default; count as usize]) };
        Accessor::open(file, accessor)?.vectors(0..count)
    }

    let counts = attributes.values().map(|&accessor| Ok(Accessor::open(file, accessor)?.count()));
    let count = counts.collect::<Checked<Vec<_>>>()?.into_iter().max().ok_or("its instancing has no attributes")?;
    file.budget.spend::<(Vec3, Vec4, Vec3, Affine3A)>(count.into())?;
    let scales = read(file, attributes.get("SCALE"), count, Vec3::ONE)?;
    let rotations = read(file, attributes.get("ROTATION"), count, Vec4::W)?;
    let translations = read(file, attributes.get("TRANSLATION"), count, Vec3::ZERO)?;
    (0..count as usize).map(|copy| compose(scales[copy], rotations[copy], translations[copy])).collect()
}

fn convert_light(light: &schema::Light, transform: Affine3A) -> Checked<Light> {
    let (position, range) = (transform.translation.into(), light.range);
    let kind = match light.kind {
        schema::LightKind::Directional => LightKind::Sun { direction: forward(transform)? },
        schema::LightKind::Point => LightKind::Point { position, range },
        schema::LightKind::Spot => {
            // Files round π/2 upwards.
            let outer_angle = light.spot.outer_cone_angle.unwrap_or(FRAC_PI_4).min(FRAC_PI_2);
            let inner_angle = light.spot.inner_cone_angle.min(outer_angle);
            LightKind::Spot { position, range, direction: forward(transform)?, inner_angle, outer_angle }
        }
    };
    Ok(Light { kind, intensity: light.intensity * light.color.map_or(Vec3::ONE, Vec3::from) })
}
