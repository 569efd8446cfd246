//! What OBJ, PLY, pbrt and Mitsuba share: the parts of a scene as those formats describe them, and their assembly
//! into the model. Mesh files and images are only read at the end, in parallel.

mod camera;
mod includes;
mod lights;
pub mod metals;
mod paint;
pub mod plugin;
mod shapes;
pub mod spectra;
mod surface;
mod textures;

pub use self::camera::View;
pub use self::includes::Includes;
pub use self::paint::{Channel, Paint, Reading, Transfer};
pub use self::shapes::{Geometry, MeshFormat, Normals, Placed, Treatment};
pub use self::surface::{NormalMap, Surface};
use super::budget::Budget;
use super::notes::Notes;
use crate::Scene;
use crate::error::Checked;

/// A scene in the making.
pub struct Assembly {
    pub scene: Scene,
    pub notes: Notes,
    pub budget: Budget,
    materials: surface::MaterialIndex,
    shapes: shapes::Shapes,
    textures: textures::Textures,
}

impl Assembly {
    pub fn new() -> Self {
        Self {
            scene: Scene::default(),
            notes: Notes::default(),
            budget: Budget::new(),
            materials: Default::default(),
            shapes: Default::default(),
            textures: Default::default(),
        }
    }

    pub fn finish(mut self) -> Checked<Scene> {
        self.scene.images = std::mem::take(&mut self.textures).bake(&self.budget)?;
        self.drop_height_maps();
        self.build_shapes()?;
        Ok(Scene { notes: self.notes.into_sentences(), ..self.scene })
    }
}
