//! Reading scene files, and what all formats share.

mod budget;
mod gltf;
mod images;
mod notes;
mod source;

use std::path::Path;

use crate::error::Checked;
use crate::{Scene, SceneError, builtin};

/// Choices about how a file is read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LoadOptions {
    /// A factor on the intensities of a file's punctual lights. Without one it is 1, or 1/683 for files from
    /// Blender's exporter, which by default multiplies those lights, but not emissive materials, by 683.
    pub punctual_scale: Option<f32>,
}

/// Reads a `.gltf` or `.glb` file, or generates one of [`BUILTIN_SCENES`](crate::BUILTIN_SCENES) from `builtin:NAME`.
///
/// The scene is valid, and its [`notes`](Scene::notes) name whatever was approximated or left out.
///
/// ```
/// let scene = lampion_scene::load("builtin:emitter-field", &Default::default())?;
/// assert_eq!(scene.emissive_triangle_count(), 3200);
/// # Ok::<(), lampion_scene::SceneError>(())
/// ```
pub fn load(source: impl AsRef<Path>, options: &LoadOptions) -> Result<Scene, SceneError> {
    let path = source.as_ref();
    match path.to_str().and_then(|text| text.strip_prefix("builtin:")) {
        Some(name) => builtin::build(name),
        None => load_file(path, options).map_err(|cause| SceneError::File { path: path.into(), cause }),
    }
}

fn load_file(path: &Path, options: &LoadOptions) -> Checked<Scene> {
    let scene = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("gltf" | "glb") => gltf::import(path, options)?,
        _ => return Err("unknown scene format: expected a .gltf or .glb file, or builtin:NAME".into()),
    };
    scene.check()?;
    Ok(scene)
}
