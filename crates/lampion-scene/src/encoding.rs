//! A scene as bytes, to send it to another process or to recognise it again.

use std::io::BufWriter;

use serde::Serialize;
use xxhash_rust::xxh3::Xxh3Default;

use crate::{Scene, SceneError};

impl Scene {
    /// The whole scene, textures included, for [`Scene::from_bytes`] of the same version of Lampion.
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("a scene has only lists of known length")
    }

    /// The valid scene that [`Scene::to_bytes`] gave.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, SceneError> {
        let scene: Self = postcard::from_bytes(bytes).map_err(|cause| SceneError::Invalid(cause.to_string()))?;
        scene.validate()?;
        Ok(scene)
    }

    /// An XXH3 hash of the geometry, materials, textures, lights and environment. Cameras and notes do not count.
    pub fn digest(&self) -> u128 {
        self.digests()[1]
    }

    /// The hash of the meshes and their instances alone, and [`Scene::digest`].
    pub fn digests(&self) -> [u128; 2] {
        let Self { meshes, instances, materials, images, lights, light_names, environment, environment_map, .. } = self;
        let mut hasher = Xxh3Default::new();
        let rest = (materials, images, lights, light_names, environment, environment_map);
        [feed(&mut hasher, &(meshes, instances)), feed(&mut hasher, &rest)]
    }
}

/// Adds `value` to the hash, and returns that so far.
fn feed(hasher: &mut Xxh3Default, value: &impl Serialize) -> u128 {
    postcard::to_io(value, BufWriter::new(&mut *hasher)).expect("hashing does not fail");
    hasher.digest128()
}
