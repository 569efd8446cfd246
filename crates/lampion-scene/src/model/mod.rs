//! What a scene is, whichever file it came from. Space is right-handed, and colours are scene-linear BT.709.

mod bulk;
mod camera;
mod image;
mod layers;
mod material;

use std::collections::BTreeMap;

use glam::{Affine3A, Mat3, Vec2, Vec3, Vec4};
use serde::{Deserialize, Serialize};

pub use self::camera::*;
pub use self::image::*;
pub use self::layers::*;
pub use self::material::*;

/// Everything that is rendered. Items refer to each other by their index in these lists.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scene {
    /// Geometry, which only appears through an instance.
    pub meshes: Vec<Mesh>,
    /// The placements of the meshes.
    pub instances: Vec<Instance>,
    /// The meshes' materials.
    pub materials: Vec<Material>,
    /// The materials' images.
    pub images: Vec<Image>,
    /// Punctual lights.
    pub lights: Vec<Light>,
    /// The node names of those punctual lights that have one, by their index.
    pub light_names: BTreeMap<usize, String>,
    /// The first one is the default.
    pub cameras: Vec<Camera>,
    /// Radiance that arrives from every unoccluded direction. With a map, it is the map's strength.
    pub environment: Vec3,
    /// A factor on `environment` for each direction.
    pub environment_map: Option<EnvironmentMap>,
    /// How the file asks to be rendered.
    pub preferred: Preferred,
    /// What the importer approximated, left out or added: one sentence each, for the user.
    pub notes: Vec<String>,
}

/// The settings that a scene file names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Preferred {
    /// The picture's width and height.
    pub size: Option<[u32; 2]>,
    /// Samples per pixel.
    pub samples: Option<u32>,
    /// The most scattering vertices on a path: 1 is emission plus direct light.
    pub depth: Option<u32>,
    /// The pixel filter.
    pub filter: Option<Filter>,
}

impl Preferred {
    /// The greatest depth that can be rendered.
    pub const MAX_DEPTH: u32 = 64;
}

/// Indexed triangles of one material. Each attribute is empty or has one value per position.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mesh {
    /// For messages; may be empty.
    pub name: String,
    /// Vertex positions.
    #[serde(with = "bulk")]
    pub positions: Vec<Vec3>,
    /// Shading normals. Without them, shading is flat.
    #[serde(with = "bulk")]
    pub normals: Vec<Vec3>,
    /// Tangents, with the bitangent's sign in `w`. Without them, a normal map follows each triangle's UV gradient.
    #[serde(with = "bulk")]
    pub tangents: Vec<Vec4>,
    /// Texture coordinates, with the origin at an image's top left.
    pub uv_sets: Vec<Vec<Vec2>>,
    /// Factors on the base colour and alpha.
    #[serde(with = "bulk")]
    pub colors: Vec<Vec4>,
    /// Corners run counter-clockwise seen from the front.
    #[serde(with = "bulk")]
    pub triangles: Vec<[u32; 3]>,
    /// An index into [`Scene::materials`].
    pub material: usize,
}

/// One placement of a mesh. A mirroring transform keeps the mesh's front on its outside, as in glTF.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Instance {
    /// The node's name; may be empty.
    pub name: String,
    /// An index into [`Scene::meshes`].
    pub mesh: usize,
    /// From the mesh's space to the world.
    pub transform: Affine3A,
}

/// A light without area, as in `KHR_lights_punctual`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Light {
    /// Its shape and place.
    pub kind: LightKind,
    /// Radiant intensity, or a sun's irradiance, in the units of emitted radiance.
    pub intensity: Vec3,
}

/// The shape and place of a punctual light. Directions are those in which the light travels.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the variants describe their fields")]
pub enum LightKind {
    /// Parallel light.
    Sun { direction: Vec3 },
    /// The same intensity all round, fading to nothing at `range` if there is one.
    Point { position: Vec3, range: Option<f32> },
    /// A point light that fades between two angles from its axis, in radians.
    Spot { position: Vec3, range: Option<f32>, direction: Vec3, inner_angle: f32, outer_angle: f32 },
}

/// An equirectangular picture of what lies beyond the scene.
///
/// In the map's space the top row looks along +y and the middle along +x, and +z is a quarter of the width to the
/// right of that: `u = ½ + atan2(z, x) / 2π` and `v = acos(y) / π`. Blender and three.js place a glTF scene alike.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EnvironmentMap {
    /// The picture, which is interpolated. Bytes are read as sRGB.
    pub image: Image,
    /// From the map's space to the world. It is orthonormal, and may mirror.
    pub rotation: Mat3,
}
