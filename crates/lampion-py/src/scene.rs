//! A scene that can be changed.

use std::path::PathBuf;
use std::sync::Arc;

use lampion::scene::glam::{Mat3, Vec3};
use lampion::scene::{self as model, EnvironmentMap, Image, Instance, LoadOptions, Material};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::arguments::Keywords;
use crate::building::{self, require_valid};
use crate::errors::{SceneError, exception, in_python_terms};
use crate::shelf::Shelf;
use crate::worker;

/// It is always valid. A render that is under way keeps the content that it began with.
#[pyclass(module = "lampion._native")]
#[derive(Clone, Default)]
pub struct Scene {
    pub content: Arc<model::Scene>,
    /// Counts the changes.
    pub revision: u64,
    pub shelf: Shelf,
}

impl Scene {
    fn of(content: model::Scene) -> Self {
        Self { content: Arc::new(content), ..Self::default() }
    }

    fn edit(&mut self) -> &mut model::Scene {
        self.revision += 1;
        Arc::make_mut(&mut self.content)
    }
}

fn require_index(kind: &str, index: usize, count: usize) -> PyResult<()> {
    if index < count {
        Ok(())
    } else {
        Err(SceneError::new_err(format!("there is no {kind} {index}; there are {count}")))
    }
}

/// A radiance or an intensity.
fn brightness(color: [f32; 3]) -> PyResult<Vec3> {
    let valid = color.iter().all(|channel| (0.0..=f32::MAX).contains(channel));
    valid
        .then_some(color.into())
        .ok_or_else(|| SceneError::new_err(format!("{color:?} must be finite and not negative")))
}

#[pymethods]
impl Scene {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    #[staticmethod]
    fn load(py: Python, source: PathBuf, keywords: Keywords) -> PyResult<Self> {
        let options = LoadOptions {
            punctual_scale: keywords.get("punctual_scale")?,
            scene: keywords.get("scene")?,
            variant: keywords.get("variant")?,
            time: keywords.get("at")?,
            animation: keywords.get("animation")?,
            definitions: keywords.get("definitions")?.unwrap_or_default(),
            strict: keywords.flag("strict")?,
        };
        worker::run(py, move || Ok(model::load(source, &options)?)).map(Self::of)
    }

    #[staticmethod]
    fn from_bytes(py: Python, data: &[u8]) -> PyResult<Self> {
        py.detach(|| model::Scene::from_bytes(data)).map(Self::of).map_err(exception)
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, &self.content.to_bytes())
    }

    fn notes(&self) -> Vec<String> {
        self.content.notes.iter().map(|note| in_python_terms(note)).collect()
    }

    /// The triangles, and the emissive ones among them.
    fn triangle_counts(&self) -> (u64, u64) {
        (self.content.triangle_count(), self.content.emissive_triangle_count())
    }

    fn bounds(&self) -> Option<[[f32; 3]; 2]> {
        self.content.bounds().map(|bounds| [bounds.min.into(), bounds.max.into()])
    }

    fn cameras(&self) -> Vec<String> {
        self.content.cameras.iter().map(|camera| camera.name.clone()).collect()
    }

    /// The name and the emission of each.
    fn materials(&self) -> Vec<(String, [f32; 3])> {
        self.content.materials.iter().map(|material| (material.name.clone(), material.emission.into())).collect()
    }

    /// The name and the intensity of each.
    fn lights(&self) -> Vec<(String, [f32; 3])> {
        let name = |index| self.content.light_names.get(&index).cloned().unwrap_or_default();
        self.content.lights.iter().enumerate().map(|(index, light)| (name(index), light.intensity.into())).collect()
    }

    fn add_material(&mut self, keywords: Keywords) -> PyResult<usize> {
        let (material, images) = building::material(&keywords, self.content.images.len())?;
        self.edit().images.extend(images);
        Ok(self.edit().add_material(material))
    }

    fn add_mesh(&mut self, material: usize, keywords: Keywords) -> PyResult<()> {
        require_index("material", material, self.content.materials.len())?;
        let mesh = building::mesh(&keywords)?;
        let instance = |transform| Instance { name: mesh.name.clone(), mesh: 0, transform };
        let instances = building::transforms(&keywords)?.into_iter().map(instance).collect();
        let part =
            model::Scene { meshes: vec![mesh], instances, materials: vec![Material::default()], ..Default::default() };
        require_valid(&part)?;
        let scene = self.edit();
        scene.instances.extend(part.instances.into_iter().map(|own| Instance { mesh: scene.meshes.len(), ..own }));
        scene.meshes.extend(part.meshes.into_iter().map(|mesh| model::Mesh { material, ..mesh }));
        Ok(())
    }

    fn add_light(&mut self, name: String, keywords: Keywords) -> PyResult<usize> {
        let (light, index) = (building::light(&keywords)?, self.content.lights.len());
        self.edit().lights.push(light);
        self.edit().light_names.insert(index, name);
        Ok(index)
    }

    fn set_emission(&mut self, material: usize, radiance: [f32; 3]) -> PyResult<()> {
        require_index("material", material, self.content.materials.len())?;
        self.edit().materials[material].emission = brightness(radiance)?;
        Ok(())
    }

    fn set_intensity(&mut self, light: usize, intensity: [f32; 3]) -> PyResult<()> {
        require_index("light", light, self.content.lights.len())?;
        self.edit().lights[light].intensity = brightness(intensity)?;
        Ok(())
    }

    /// `map` is a path, an array or `None`.
    fn set_environment(&mut self, radiance: [f32; 3], map: Option<Bound<PyAny>>) -> PyResult<()> {
        let image = map.map(|map| match map.extract::<PathBuf>() {
            Ok(path) => worker::run(map.py(), move || Ok(Image::load(path)?)),
            Err(_) => building::image(&map),
        });
        let map = image.transpose()?.map(|image| EnvironmentMap { image, rotation: Mat3::IDENTITY });
        map.as_ref().map_or(Ok(()), EnvironmentMap::validate).map_err(exception)?;
        let radiance = brightness(radiance)?;
        let scene = self.edit();
        (scene.environment, scene.environment_map) = (radiance, map);
        Ok(())
    }
}
