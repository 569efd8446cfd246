//! Reading scene files, and what all formats share.

mod budget;
mod gltf;
mod images;
#[cfg(feature = "ktx2")]
mod ktx2;
mod notes;
mod source;
mod tangents;

use std::path::Path;

use self::notes::Notes;
use crate::error::{Checked, ensure};
use crate::{Scene, SceneError, builtin};

/// Choices about how a file is read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LoadOptions {
    /// A factor on the intensities of a file's punctual lights. Without one it is 1, or 1/683 for files from
    /// Blender's exporter, which by default multiplies those lights, but not emissive materials, by 683.
    pub punctual_scale: Option<f32>,
    /// The name or index of the glTF scene to show, instead of the file's default.
    pub scene: Option<String>,
    /// The name or index of the glTF material variant to apply.
    pub variant: Option<String>,
    /// The moment to show, in seconds. Without one, animated nodes are at rest.
    pub time: Option<f32>,
    /// The name or index of the one glTF animation to play. Without one, each animation plays unless it drives
    /// something that an earlier one does.
    pub animation: Option<String>,
    /// Whether to refuse a file of which anything would be approximated or left out.
    pub strict: bool,
}

impl LoadOptions {
    /// Refuses what cannot apply to the source.
    fn check(&self, path: &Path) -> Checked {
        ensure!(self.time.is_none_or(f32::is_finite), "the time must be finite");
        let is_gltf =
            ["gltf", "glb"].iter().any(|kind| path.extension().unwrap_or_default().eq_ignore_ascii_case(kind));
        for (kind, wanted) in [("scene", &self.scene), ("variant", &self.variant), ("animation", &self.animation)] {
            ensure!(is_gltf || wanted.is_none(), "only glTF files offer a choice of {kind}");
        }
        Ok(())
    }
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
    let in_file = |cause| SceneError::File { path: path.into(), cause };
    options.check(path).map_err(in_file)?;
    match path.to_str().and_then(|text| text.strip_prefix("builtin:")) {
        Some(name) => builtin::build(name),
        None => load_file(path, options).map_err(in_file),
    }
}

fn load_file(path: &Path, options: &LoadOptions) -> Checked<Scene> {
    let mut choices = Notes::default();
    let mut scene = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("gltf" | "glb") => gltf::import(path, options, &mut choices)?,
        _ => return Err("unknown scene format: expected a .gltf or .glb file, or builtin:NAME".into()),
    };
    scene.check()?;
    ensure!(!options.strict || scene.notes.is_empty(), "it cannot be shown exactly: {}", scene.notes.join(" "));
    scene.notes.extend(choices.into_sentences());
    Ok(scene)
}

#[cfg(not(feature = "ktx2"))]
mod ktx2 {
    pub use measure as decode;

    pub fn measure<T>(_: &[u8]) -> super::Checked<T> {
        Err("this build lacks the `ktx2` feature".into())
    }
}
