//! Tests of `lampion-scene` through its public interface.

mod builtin;
mod gltf_animation;
mod gltf_compression;
mod gltf_file;
mod gltf_geometry;
mod gltf_materials;
mod gltf_nodes;
mod gltf_refusals;
mod gltf_tangents;
mod mitsuba;
mod mutation;
mod obj;
mod pbrt;
mod ply;
mod public_scenes;
#[cfg(all(feature = "draco", feature = "ktx2", feature = "meshopt"))]
mod shared_folder;
mod text_files;
mod validation;
