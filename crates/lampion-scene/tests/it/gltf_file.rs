//! Small glTF files, assembled in memory.

use std::io::Cursor;

use base64::Engine;
use bytemuck::Pod;
use image::{DynamicImage, ImageFormat};
use lampion_scene::glam::Vec3;
use lampion_scene::{LoadOptions, Scene, SceneError, load};
use serde_json::{Value, json};

pub const I8: u32 = 5120;
pub const U8: u32 = 5121;
pub const I16: u32 = 5122;
pub const U16: u32 = 5123;
pub const U32: u32 = 5125;
pub const F32: u32 = 5126;

pub const TRIANGLE: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];

/// A document and its one buffer.
#[derive(Clone)]
pub struct GltfFile {
    pub json: Value,
    pub buffer: Vec<u8>,
}

impl GltfFile {
    /// One node whose mesh is [`TRIANGLE`], from accessor 0, in material 0.
    pub fn triangle() -> Self {
        let json = json!({
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0]}],
            "nodes": [{"mesh": 0}],
            "meshes": [{"name": "Roof", "primitives": [{"attributes": {}, "material": 0}]}],
            "materials": [{}],
        });
        let mut file = Self { json, buffer: Vec::new() };
        file.set_attribute("POSITION", &TRIANGLE, F32, "VEC3");
        file
    }

    /// The triangle, with a base colour texture whose image is `image`.
    pub fn textured(image: &[u8]) -> Self {
        let mut file = Self::triangle();
        file.json["images"] = json!([{"bufferView": file.add_view(image)}]);
        file.json["textures"] = json!([{"source": 0}]);
        file.json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"] = json!({"index": 0});
        file
    }

    #[cfg(all(feature = "draco", feature = "ktx2", feature = "meshopt"))]
    pub fn from_glb(glb: &[u8]) -> Self {
        let json_end = 20 + bytemuck::pod_read_unaligned::<u32>(&glb[12..16]) as usize;
        Self { json: serde_json::from_slice(&glb[20..json_end]).unwrap(), buffer: glb[json_end + 8..].to_vec() }
    }

    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    /// Adds an item to one of the document's lists and returns its index.
    pub fn add(&mut self, list: &str, item: Value) -> usize {
        let mut items = self.json[list].as_array().cloned().unwrap_or_default();
        let index = items.len();
        items.push(item);
        self.json[list] = items.into();
        index
    }

    pub fn add_view<T: Pod>(&mut self, values: &[T]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.buffer.len(), "byteLength": size_of_val(values)});
        self.buffer.extend(bytemuck::cast_slice(values));
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        self.json["buffers"] = json!([{"byteLength": self.buffer.len()}]);
        self.add("bufferViews", view)
    }

    pub fn add_accessor<T: Pod>(&mut self, elements: &[T], component: u32, shape: &str) -> usize {
        let view = self.add_view(elements);
        let count = elements.len();
        self.add("accessors", json!({"bufferView": view, "componentType": component, "type": shape, "count": count}))
    }

    /// Returns the new accessor.
    pub fn set_attribute<T: Pod>(&mut self, name: &str, elements: &[T], component: u32, shape: &str) -> &mut Value {
        let accessor = self.add_accessor(elements, component, shape);
        self.primitive()["attributes"][name] = accessor.into();
        &mut self.json["accessors"][accessor]
    }

    pub fn set_indices<T: Pod>(&mut self, indices: &[T], component: u32) {
        self.primitive()["indices"] = self.add_accessor(indices, component, "SCALAR").into();
    }

    pub fn to_glb(&self) -> Vec<u8> {
        let mut json = self.json.to_string().into_bytes();
        json.resize(json.len().next_multiple_of(4), b' ');
        let word = |number: usize| (number as u32).to_le_bytes();
        let header = [*b"glTF", word(2), word(28 + json.len() + self.buffer.len()), word(json.len()), *b"JSON"];
        [header.as_flattened(), &json, &word(self.buffer.len()), b"BIN\0", &self.buffer].concat()
    }

    /// The document as text, with its buffer at `uri`.
    pub fn to_gltf(&self, uri: &str) -> String {
        let mut json = self.json.clone();
        json["buffers"][0]["uri"] = uri.into();
        format!("{json:#}")
    }

    pub fn data_uri(&self) -> String {
        format!("data:application/octet-stream;base64,{}", base64::prelude::BASE64_STANDARD.encode(&self.buffer))
    }

    pub fn try_load(&self, options: &LoadOptions) -> Result<Scene, SceneError> {
        load_files(&[("scene.glb", &self.to_glb())], options)
    }

    #[track_caller]
    pub fn load(&self) -> Scene {
        self.try_load(&LoadOptions::default()).unwrap()
    }
}

/// Writes files into a new folder and loads the first.
pub fn load_files(files: &[(&str, &[u8])], options: &LoadOptions) -> Result<Scene, SceneError> {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    load(folder.path().join(files[0].0), options)
}

pub fn encode(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

/// A PNG whose texel in column x and row y is `[x, y, 7, 200]`.
pub fn png(width: u32, height: u32) -> Vec<u8> {
    encode(image::RgbaImage::from_fn(width, height, |x, y| [x as u8, y as u8, 7, 200].into()), ImageFormat::Png)
}

#[track_caller]
pub fn assert_near(actual: Vec3, expected: [f32; 3]) {
    assert!(actual.abs_diff_eq(expected.into(), 1e-5), "{actual} is not {expected:?}");
}
