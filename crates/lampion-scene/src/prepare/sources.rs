//! The names of a scene's lights, by which they are sorted into groups.

use std::ops::Range;

use super::geometry::Geometry;
use crate::Scene;

/// The environment, a punctual light, or one instance of an emissive mesh.
#[derive(Clone, Debug)]
pub struct LightSource {
    /// Its node's name and its material's, or else its own and that of its kind. The first may be empty.
    pub names: [String; 2],
    /// Its entries in [`lampion_kernel::scene::Scene::light_groups`].
    pub entries: Range<usize>,
}

/// Every source of light in `scene`. Their entries tile the kernel's table.
pub(super) fn light_sources(scene: &Scene, geometry: &Geometry) -> Vec<LightSource> {
    let environment = LightSource { names: [String::new(), "@environment".into()], entries: 0..1 };
    let punctual = (0..scene.lights.len()).map(|index| LightSource {
        names: [scene.light_names.get(&index).cloned().unwrap_or_default(), "@punctual".into()],
        entries: index + 1..index + 2,
    });
    let emissive = geometry.emissive_placements.iter().map(|placement| {
        let instance = &scene.instances[placement.scene_instance];
        let index = scene.meshes[instance.mesh].material;
        let material = Some(scene.materials[index].name.clone()).filter(|name| !name.is_empty());
        let first = 1 + scene.lights.len() + geometry.instances[placement.instance].first_emitter as usize;
        LightSource {
            names: [instance.name.clone(), material.unwrap_or_else(|| format!("material-{index}"))],
            entries: first + placement.emitters.start as usize..first + placement.emitters.end as usize,
        }
    });
    [environment].into_iter().chain(punctual).chain(emissive).collect()
}
