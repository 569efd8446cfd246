//! The parts of a scene, from keywords and arrays.

use bytemuck::Pod;
use lampion::scene::glam::{Affine3A, Mat4, Vec3, Vec4};
use lampion::scene::{Encoding, Image, Light, LightKind, Material, Mesh, Scene, Texture, Volume};
use numpy::{Element, PyReadonlyArray3, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::arguments::Keywords;
use crate::errors::SceneError;

/// The records of a contiguous array whose shape the package has checked.
pub fn records<Number: Element + Pod, Record: Pod>(keywords: &Keywords, name: &str) -> PyResult<Vec<Record>> {
    let Some(array) = keywords.get::<PyReadonlyArrayDyn<Number>>(name)? else { return Ok(Vec::new()) };
    Ok(bytemuck::pod_collect_to_vec(array.as_slice()?))
}

pub fn mesh(keywords: &Keywords) -> PyResult<Mesh> {
    let (uvs, lightmap_uvs) = (records::<f32, _>(keywords, "uvs")?, records::<f32, _>(keywords, "lightmap_uvs")?);
    let uv_sets = match (uvs.is_empty(), lightmap_uvs.is_empty()) {
        (true, true) => Vec::new(),
        (false, true) => vec![uvs],
        (true, false) => vec![lightmap_uvs.clone(), lightmap_uvs],
        (false, false) => vec![uvs, lightmap_uvs],
    };
    Ok(Mesh {
        name: keywords.get("name")?.unwrap_or_default(),
        positions: records::<f32, _>(keywords, "positions")?,
        normals: records::<f32, _>(keywords, "normals")?,
        colors: records::<f32, _>(keywords, "colors")?,
        uv_sets,
        triangles: records::<u32, _>(keywords, "triangles")?,
        ..Mesh::default()
    })
}

/// From matrices that are stored by rows.
pub fn transforms(keywords: &Keywords) -> PyResult<Vec<Affine3A>> {
    let matrices = records::<f32, Mat4>(keywords, "transforms")?;
    Ok(matrices.iter().map(|matrix| Affine3A::from_mat4(matrix.transpose())).collect())
}

/// An image from RGBA bytes or from linear RGB floats.
pub fn image(array: &Bound<PyAny>) -> PyResult<Image> {
    if let Ok(bytes) = array.extract::<PyReadonlyArray3<u8>>() {
        let (width, height) = (bytes.shape()[1] as u32, bytes.shape()[0] as u32);
        let texels = bytemuck::pod_collect_to_vec(bytes.as_slice()?);
        return Ok(Image { width, height, texels, encoding: Encoding::Bytes });
    }
    let floats: PyReadonlyArray3<f32> = array.extract()?;
    let colors: Vec<Vec3> = bytemuck::pod_collect_to_vec(floats.as_slice()?);
    let (width, height) = (floats.shape()[1] as u32, floats.shape()[0] as u32);
    crate::worker::run(array.py(), move || Ok(Image::from_linear(width, height, &colors)))
}

/// A valid material and its images, whose indices start at `first_image`.
pub fn material(keywords: &Keywords, first_image: usize) -> PyResult<(Material, Vec<Image>)> {
    let mut images = Vec::new();
    let mut texture = |name| -> PyResult<_> {
        let Some(array) = keywords.get::<Bound<PyAny>>(name)? else { return Ok(None) };
        images.push(image(&array)?);
        Ok(Some(Texture::new(first_image + images.len() - 1)))
    };
    let number = |name| keywords.get::<f32>(name).map(Option::unwrap_or_default);
    let transmission = number("transmission")?;
    let material = Material {
        name: keywords.get("name")?.unwrap_or_default(),
        base_color: keywords.vector("color")?.map_or(Vec4::ONE, |color| color.extend(1.0)),
        base_color_texture: texture("color_texture")?,
        emission: keywords.vector("emission")?.unwrap_or_default(),
        emission_texture: texture("emission_texture")?,
        metallic: number("metallic")?,
        roughness: number("roughness")?,
        specular: number("specular")?,
        ior: number("ior")?,
        transmission,
        volume: (transmission > 0.0).then(Volume::default),
        double_sided: keywords.flag("double_sided")?,
        ..Material::default()
    };
    let alone = Material { base_color_texture: None, emission_texture: None, ..material.clone() };
    let part = Scene { materials: vec![alone], images, ..Scene::default() };
    require_valid(&part)?;
    Ok((material, part.images))
}

/// A sun if it has only a direction, a point light if it has only a position, and else a spot.
pub fn light(keywords: &Keywords) -> PyResult<Light> {
    let direction = keywords.vector("direction")?.map(Vec3::normalize_or_zero);
    let [inner_angle, outer_angle] = keywords.get::<[f32; 2]>("cone")?.unwrap_or_default().map(f32::to_radians);
    let kind = match (keywords.vector("position")?, direction) {
        (None, None) => return Err(SceneError::new_err("a light needs a position, a direction or both")),
        (None, Some(direction)) => LightKind::Sun { direction },
        (Some(position), None) => LightKind::Point { position, range: None },
        (Some(position), Some(direction)) => {
            LightKind::Spot { position, range: None, direction, inner_angle, outer_angle }
        }
    };
    let light = Light { kind, intensity: keywords.vector("intensity")?.unwrap_or_default() };
    require_valid(&Scene { lights: vec![light.clone()], ..Scene::default() }).map(|()| light)
}

/// Validates a scene that holds only a new part, so that a mistake is found where it is made.
pub fn require_valid(part: &Scene) -> PyResult<()> {
    // The part's index in that scene would mislead.
    part.validate().map_err(|cause| {
        SceneError::new_err(cause.to_string().replacen("invalid scene:", "invalid", 1).replacen(" 0", "", 1))
    })
}
