//! The rules that a scene must keep before it is prepared for rendering.

use std::f32::consts::{FRAC_PI_2, PI};
use std::ops::RangeInclusive;

use bytemuck::Pod;
use glam::{Mat3, Vec3};

use crate::error::{Checked, Place, Within, ensure, item};
use crate::{
    AlphaMode, Camera, EnvironmentMap, Filter, Image, Instance, Light, LightKind, Material, Mesh, Projection,
    Scattering, Scene, SceneError,
};

const FINITE: RangeInclusive<f32> = f32::MIN..=f32::MAX;
const NOT_NEGATIVE: RangeInclusive<f32> = 0.0..=f32::MAX;
const POSITIVE: RangeInclusive<f32> = f32::MIN_POSITIVE..=f32::MAX;
pub(crate) const FRACTION: RangeInclusive<f32> = 0.0..=1.0;

impl Scene {
    /// Checks that indices are in range, that attributes match their positions, and that numbers are finite and
    /// in their ranges. Triangles without area, zero normals and transforms that flatten a mesh are all valid.
    pub fn validate(&self) -> Result<(), SceneError> {
        self.check().map_err(SceneError::Invalid)
    }

    pub(crate) fn check(&self) -> Checked {
        for (index, mesh) in self.meshes.iter().enumerate() {
            check_mesh(mesh, self).within(Place("mesh", index, &mesh.name))?;
        }
        for (index, instance) in self.instances.iter().enumerate() {
            check_instance(instance, self).within(Place("instance", index, &instance.name))?;
        }
        for (index, material) in self.materials.iter().enumerate() {
            check_material(material, self).within(Place("material", index, &material.name))?;
        }
        for (index, image) in self.images.iter().enumerate() {
            check_image(image).within(Place("image", index, ""))?;
        }
        for (index, light) in self.lights.iter().enumerate() {
            check_light(light).within(Place("light", index, ""))?;
        }
        for (index, camera) in self.cameras.iter().enumerate() {
            check_camera(camera).within(Place("camera", index, &camera.name))?;
        }
        if let Some(map) = &self.environment_map {
            check_environment_map(map).within("the environment map")?;
        }
        if let Some(filter) = self.preferred.filter {
            check_filter(filter)?;
        }
        check_numbers("the environment", &[self.environment], NOT_NEGATIVE)
    }
}

impl EnvironmentMap {
    /// Checks its image and its rotation.
    pub fn validate(&self) -> Result<(), SceneError> {
        check_environment_map(self).within("the environment map").map_err(SceneError::Invalid)
    }
}

impl Filter {
    /// Names the first parameter that is out of range.
    pub fn validate(self) -> Result<(), String> {
        check_filter(self)
    }
}

/// The first value that `accepts` refuses. The usual case, none, takes one vectorised pass without branches.
fn first_refused<T: Copy>(values: &[T], accepts: impl Fn(T) -> bool) -> Option<T> {
    let all_accepted = values.iter().fold(true, |so_far, &value| so_far & accepts(value));
    if all_accepted { None } else { values.iter().copied().find(|&value| !accepts(value)) }
}

/// Checks every `f32` in `values`.
fn check_numbers<T: Pod>(what: &str, values: &[T], range: RangeInclusive<f32>) -> Checked {
    let (low, high) = range.into_inner();
    match first_refused(bytemuck::cast_slice(values), |number: f32| (number >= low) & (number <= high)) {
        None => Ok(()),
        Some(number) if !number.is_finite() => Err(format!("{what} must be finite, not {number}")),
        Some(number) if number > high => Err(format!("{what} must be at most {high}, not {number}")),
        Some(number) if low > 0.0 => Err(format!("{what} must be positive, not {number}")),
        Some(number) => Err(format!("{what} must be at least {low}, not {number}")),
    }
}

fn check_direction(what: &str, direction: Vec3) -> Checked {
    ensure!((direction.length() - 1.0).abs() < 1e-3, "{what} must have unit length, which {direction} has not");
    Ok(())
}

fn check_attribute<T: Pod>(what: &str, values: &[T], mesh: &Mesh, range: RangeInclusive<f32>) -> Checked {
    let (count, positions) = (values.len(), mesh.positions.len());
    ensure!(count == 0 || count == positions, "it has {count} {what} for {positions} positions");
    check_numbers(what, values, range)
}

fn check_mesh(mesh: &Mesh, scene: &Scene) -> Checked {
    item(&scene.materials, "material", mesh.material)?;
    check_numbers("positions", &mesh.positions, FINITE)?;
    check_attribute("normals", &mesh.normals, mesh, FINITE)?;
    check_attribute("tangents", &mesh.tangents, mesh, FINITE)?;
    check_attribute("colours", &mesh.colors, mesh, FRACTION)?;
    for uvs in &mesh.uv_sets {
        check_attribute("texture coordinates", uvs, mesh, FINITE)?;
    }
    let vertices = u32::try_from(mesh.positions.len()).within("the number of positions")?;
    if let Some(corner) = first_refused(mesh.triangles.as_flattened(), |corner| corner < vertices) {
        item(&mesh.positions, "vertex", corner as usize)?;
    }
    Ok(())
}

fn check_instance(instance: &Instance, scene: &Scene) -> Checked {
    item(&scene.meshes, "mesh", instance.mesh)?;
    check_numbers("the transform", &instance.transform.to_cols_array(), FINITE)
}

fn check_material(material: &Material, scene: &Scene) -> Checked {
    check_numbers("the base colour", &[material.base_color], FRACTION)?;
    check_numbers("metallic", &[material.metallic], FRACTION)?;
    check_numbers("roughness", &[material.roughness], FRACTION)?;
    check_numbers("specular", &[material.specular], FRACTION)?;
    check_numbers("the normal scale", &[material.normal_scale], FINITE)?;
    check_numbers("emission", &[material.emission], NOT_NEGATIVE)?;
    if let AlphaMode::Mask(cutoff) = material.alpha_mode {
        check_numbers("the alpha cutoff", &[cutoff], NOT_NEGATIVE)?;
    }
    check_layers(material)?;
    for texture in material.textures() {
        item(&scene.images, "image", texture.image)?;
        check_numbers("a texture transform", &texture.transform.to_cols_array(), FINITE)?;
    }
    Ok(())
}

fn check_layers(material: &Material) -> Checked {
    check_numbers("the specular colour", &[material.specular_color], NOT_NEGATIVE)?;
    check_numbers("the index of refraction", &[material.ior], NOT_NEGATIVE)?;
    check_numbers("transmission", &[material.transmission], FRACTION)?;
    if let Scattering::Conductor { eta, k } = material.scattering {
        check_numbers("the complex index of refraction", &[eta, k], 0.0..=1e4)?;
    }
    if let Some(volume) = material.volume {
        check_numbers("absorption", &[volume.absorption], NOT_NEGATIVE)?;
    }
    if let Some(coat) = material.clearcoat {
        check_numbers("the clearcoat's strength and roughness", &[coat.strength, coat.roughness], FRACTION)?;
        check_numbers("the clearcoat's normal scale", &[coat.normal_scale], FINITE)?;
    }
    if let Some(sheen) = material.sheen {
        check_numbers("the sheen's colour and roughness", &[sheen.color.extend(sheen.roughness)], FRACTION)?;
    }
    if let Some(anisotropy) = material.anisotropy {
        check_numbers("the anisotropy's strength", &[anisotropy.strength], FRACTION)?;
        check_numbers("the anisotropy's rotation", &[anisotropy.rotation], FINITE)?;
    }
    if let Some(film) = material.iridescence {
        check_numbers("the iridescence's strength", &[film.strength], FRACTION)?;
        check_numbers("the iridescence's index of refraction", &[film.ior], 1.0..=1e4)?;
        check_numbers("the iridescence's thickness", &film.thickness, 0.0..=1e9)?;
    }
    Ok(())
}

fn check_environment_map(map: &EnvironmentMap) -> Checked {
    let product = map.rotation * map.rotation.transpose();
    ensure!(product.abs_diff_eq(Mat3::IDENTITY, 1e-3), "its rotation must be orthonormal");
    check_image(&map.image)
}

fn check_filter(filter: Filter) -> Checked {
    check_numbers("the filter's radius", &[filter.radius()], 0.0..=16.0)?;
    match filter {
        Filter::Gaussian { sigma, .. } => check_numbers("the filter's sigma", &[sigma], 0.01..=100.0),
        Filter::Mitchell { b, c, .. } => check_numbers("the filter's B and C", &[b, c], FRACTION),
        Filter::Lanczos { lobes, .. } => check_numbers("the filter's lobes", &[lobes], 1.0..=16.0),
        _ => Ok(()),
    }
}

fn check_image(image: &Image) -> Checked {
    let &Image { width, height, ref texels, .. } = image;
    check_numbers("its scale", &[image.scale()], POSITIVE)?;
    let count = texels.len() as u64;
    ensure!(count > 0, "it has no texels");
    ensure!(count == u64::from(width) * u64::from(height), "it has {count} texels for a size of {width} × {height}");
    Ok(())
}

fn check_light(light: &Light) -> Checked {
    let check_place = |position: Vec3, range: Option<f32>| {
        check_numbers("the position", &[position], FINITE)?;
        check_numbers("the range", range.as_slice(), POSITIVE)
    };
    check_numbers("the intensity", &[light.intensity], NOT_NEGATIVE)?;
    match light.kind {
        LightKind::Sun { direction } => check_direction("the direction", direction),
        LightKind::Point { position, range } => check_place(position, range),
        LightKind::Spot { position, range, direction, inner_angle, outer_angle } => {
            check_place(position, range)?;
            check_direction("the direction", direction)?;
            check_numbers("the outer angle", &[outer_angle], f32::MIN_POSITIVE..=FRAC_PI_2)?;
            check_numbers("the inner angle", &[inner_angle], 0.0..=outer_angle)
        }
    }
}

fn check_camera(camera: &Camera) -> Checked {
    check_numbers("the transform", &camera.transform.to_cols_array(), FINITE)?;
    for axis in Vec3::AXES {
        check_direction("each axis", camera.transform.transform_vector3(axis))?;
    }
    check_numbers("the aspect ratio", camera.aspect.as_slice(), POSITIVE)?;
    if let Some(lens) = camera.lens {
        check_numbers("the aperture", &[lens.radius], NOT_NEGATIVE)?;
        check_numbers("the focus distance", &[lens.focus_distance], POSITIVE)?;
    }
    match camera.projection {
        Projection::Perspective { vertical_fov } => {
            check_numbers("the field of view in radians", &[vertical_fov], f32::MIN_POSITIVE..=PI.next_down())
        }
        Projection::Orthographic { height } => check_numbers("the height", &[height], POSITIVE),
    }
}
