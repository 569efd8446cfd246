//! Making and mending meshes, for the formats that describe more than triangles.

pub mod attributes;
pub mod polygons;
pub mod primitives;
pub mod subdivision;
pub mod transforms;
