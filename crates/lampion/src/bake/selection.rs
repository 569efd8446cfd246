//! Choosing instances by name, and naming them in messages.

use lampion_scene::Scene;
use wildmatch::WildMatch;

use crate::Result;
use crate::settings::require;

/// The names of an instance's node, mesh and material.
pub(super) fn names(scene: &Scene, instance: usize) -> [&str; 3] {
    let mesh = &scene.meshes[scene.instances[instance].mesh];
    [&scene.instances[instance].name, &mesh.name, &scene.materials[mesh.material].name]
}

/// An instance's mesh, for a message.
pub(super) fn label(scene: &Scene, instance: usize) -> String {
    let index = scene.instances[instance].mesh;
    match names(scene, instance) {
        ["", "", _] => format!("mesh {index}"),
        [node, "", _] => format!("mesh {index} of the node {node:?}"),
        [_, mesh, _] => format!("the mesh {mesh:?}"),
    }
}

/// The instances with a name that one of `patterns` matches, or all if there are no patterns; at least one.
pub(super) fn select(scene: &Scene, patterns: &[String]) -> Result<Vec<usize>> {
    scene.validate()?;
    let all = 0..scene.instances.len();
    require(!all.is_empty(), "the scene has no meshes".into())?;
    let wildcards: Vec<_> = patterns.iter().map(|pattern| WildMatch::new(pattern)).collect();
    let matches = |wildcard: &WildMatch, instance| names(scene, instance).iter().any(|name| wildcard.matches(name));
    for (wildcard, pattern) in wildcards.iter().zip(patterns) {
        let is_used = all.clone().any(|instance| matches(wildcard, instance));
        require(is_used, format!("no node, mesh or material is named {pattern:?}"))?;
    }
    Ok(all.filter(|&index| wildcards.is_empty() || wildcards.iter().any(|wildcard| matches(wildcard, index))).collect())
}
