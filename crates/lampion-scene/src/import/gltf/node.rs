//! The node hierarchy, and the instances, cameras and lights that it places.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};

use bytemuck::Pod;
use glam::{Affine3A, Mat4, Quat, Vec3, Vec4};

use super::accessor::Accessor;
use super::animation::{NodePose, Pose};
use super::file::GltfFile;
use super::mesh::Shape;
use super::{Importer, choose, schema};
use crate::error::{Checked, Place, Within, ensure, item};
use crate::{Camera, Instance, Light, LightKind, Projection};

/// A node of the scene.
struct Placed {
    index: usize,
    /// From the node's space to the world.
    transform: Affine3A,
    /// Whether its mesh and its light are shown.
    visible: bool,
}

impl Importer<'_> {
    pub(super) fn add_scene(&mut self) -> Checked {
        let document = &self.file.document;
        let pose = self.pose()?;
        let mut cameras = Vec::new();
        for Placed { index, transform, visible } in self.place_nodes(&pose)? {
            let node = &document.nodes[index];
            let place = Place("node", index, &node.name);
            self.note_extensions(&node.extensions.others, place);
            if let Some(camera) = node.camera {
                cameras.push((camera, self.camera(camera, node, transform).within(place)?));
            }
            if !visible {
                continue;
            }
            if let Some(mesh) = node.mesh {
                let shape = self.shape(mesh, node, pose.get(&index))?;
                self.add_instances(shape, node, transform, place)?;
            }
            if let Some(schema::NodeLight { light }) = node.extensions.punctual {
                let light = item(&document.extensions.punctual.lights, "light", light).within(place)?;
                self.scene.light_names.insert(self.scene.lights.len(), node.name.clone());
                self.scene.lights.push(convert_light(light, transform).within(place)?);
            }
        }
        cameras.sort_by_key(|&(index, _)| index);
        self.scene.cameras = cameras.into_iter().map(|(_, camera)| camera).collect();
        Ok(())
    }

    /// Walks the hierarchy without recursion, since it may be deep. Skins need all of it before any mesh is made.
    fn place_nodes(&mut self, pose: &Pose) -> Checked<Vec<Placed>> {
        let nodes = &self.file.document.nodes;
        let mut pending: Vec<_> =
            self.roots()?.into_iter().rev().map(|root| (root, Affine3A::IDENTITY, true)).collect();
        let mut placed = Vec::new();
        while let Some((index, parent, parent_visible)) = pending.pop() {
            let node = item(nodes, "node", index)?;
            let place = Place("node", index, &node.name);
            let transform = parent * local_transform(node, pose.get(&index)).within(place)?;
            ensure!(
                self.placements[index].replace(transform).is_none(),
                "{place} is its own ancestor or has two parents"
            );
            ensure!(transform.is_finite(), "{place}: its transform is not finite");
            let visible = parent_visible && node.extensions.visibility.visible.unwrap_or(true);
            placed.push(Placed { index, transform, visible });
            pending.extend(node.children.iter().rev().map(|&child| (child, transform, visible)));
        }
        Ok(placed)
    }

    fn roots(&mut self) -> Checked<Vec<usize>> {
        let document = &self.file.document;
        ensure!(!document.scenes.is_empty(), "it holds no scene");
        let index = match &self.options.scene {
            Some(wanted) => choose("scene", wanted, document.scenes.iter().map(|scene| &scene.name))?,
            None => document.scene.unwrap_or(0),
        };
        let scene = item(&document.scenes, "scene", index)?;
        let place = Place("scene", index, &scene.name);
        if document.scenes.len() > 1 && self.options.scene.is_none() {
            self.choices.add(format!("One of {} scenes is shown; --scene chooses", document.scenes.len()), place);
        }
        self.note_extensions(&scene.extensions, place);
        Ok(scene.nodes.clone())
    }

    fn shape(&self, mesh: usize, node: &schema::Node, pose: Option<&NodePose>) -> Checked<Shape> {
        let default_weights = &item(&self.file.document.meshes, "mesh", mesh)?.weights;
        let weights = pose.and_then(|pose| pose.weights.as_ref()).or(node.weights.as_ref()).unwrap_or(default_weights);
        self.file.budget.spend::<f32>(weights.len() as u64)?;
        Ok(Shape { mesh, skin: node.skin, weights: weights.iter().map(|weight| weight.to_bits()).collect() })
    }

    fn add_instances(&mut self, shape: Shape, node: &schema::Node, transform: Affine3A, place: Place) -> Checked {
        // A skinned mesh follows its joints alone.
        let transform = if shape.skin.is_some() { Affine3A::IDENTITY } else { transform };
        let meshes = self.meshes_of(shape)?;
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

fn local_transform(node: &schema::Node, pose: Option<&NodePose>) -> Checked<Affine3A> {
    let animated = pose.map_or((None, None, None), |pose| (pose.scale, pose.rotation, pose.translation));
    let (scale, rotation, translation) = match node.matrix.as_ref().map(Mat4::from_cols_array) {
        Some(matrix) if animated == (None, None, None) => return Ok(Affine3A::from_mat4(matrix)),
        // glTF forbids animating a node that has a matrix, but viewers take the matrix apart.
        Some(matrix) => {
            let (scale, rotation, translation) = Affine3A::from_mat4(matrix).to_scale_rotation_translation();
            (scale, rotation.into(), translation)
        }
        None => (
            node.scale.map_or(Vec3::ONE, Vec3::from),
            node.rotation.map_or(Vec4::W, Vec4::from),
            node.translation.into(),
        ),
    };
    compose(animated.0.unwrap_or(scale), animated.1.unwrap_or(rotation), animated.2.unwrap_or(translation))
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
