//! Reading scene files, and what all formats share.

mod assembly;
mod budget;
mod geometry;
mod gltf;
mod gzip;
mod images;
#[cfg(feature = "ktx2")]
mod ktx2;
mod mitsuba;
mod notes;
mod obj;
mod paths;
mod pbrt;
mod ply;
mod serialized;
mod source;
mod tangents;
mod text;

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
    /// Keys and values that override the `<default>`s of a Mitsuba file. Each must be used; the last for a key wins.
    pub definitions: Vec<(String, String)>,
    /// Whether to refuse a file of which anything would be approximated or left out.
    pub strict: bool,
}

/// Whether a scene's format takes [`LoadOptions::definitions`].
pub fn has_parameters(path: &Path) -> bool {
    paths::has_extension(&paths::without_gz(path), &["xml"])
}

impl LoadOptions {
    /// Refuses what cannot apply to the source.
    fn check(&self, path: &Path) -> Checked {
        ensure!(self.time.is_none_or(f32::is_finite), "the time must be finite");
        let is_gltf = paths::has_extension(path, &["gltf", "glb"]);
        ensure!(
            has_parameters(path) || self.definitions.is_empty(),
            "only Mitsuba files have parameters for -D to set"
        );
        for (kind, wanted) in [("scene", &self.scene), ("variant", &self.variant), ("animation", &self.animation)] {
            ensure!(is_gltf || wanted.is_none(), "only glTF files offer a choice of {kind}");
        }
        Ok(())
    }
}

/// Reads a glTF, OBJ, PLY, pbrt-v4 or Mitsuba 3 file, which its extension tells apart, or generates one of
/// [`BUILTIN_SCENES`](crate::BUILTIN_SCENES) from `builtin:NAME`.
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
    let mut scene = if paths::has_extension(path, &["gltf", "glb"]) {
        gltf::import(path, options, &mut choices)?
    } else {
        import_other_format(path, options)?
    };
    scene.check()?;
    ensure!(!options.strict || scene.notes.is_empty(), "it cannot be shown exactly: {}", scene.notes.join(" "));
    scene.notes.extend(choices.into_sentences());
    scene.notes.extend(scene.rounding_note());
    Ok(scene)
}

fn import_other_format(path: &Path, options: &LoadOptions) -> Checked<Scene> {
    let mut scene = match paths::without_gz(path).extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("obj") => obj::import(path)?,
        Some("ply") => ply::import(path)?,
        Some("pbrt") => pbrt::import(path)?,
        Some("xml") => mitsuba::import(path, &options.definitions)?,
        _ => return Err("unknown scene format: expected .gltf, .glb, .obj, .ply, .pbrt, .xml or builtin:NAME".into()),
    };
    scene.lights.iter_mut().for_each(|light| light.intensity *= options.punctual_scale.unwrap_or(1.0));
    Ok(scene)
}

#[cfg(not(feature = "ktx2"))]
mod ktx2 {
    pub use measure as decode;

    pub fn measure<T>(_: &[u8]) -> super::Checked<T> {
        Err("this build lacks the `ktx2` feature".into())
    }
}
