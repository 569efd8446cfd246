//! A folder to run the command in, with a small scene.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use lampion::Picture;
use serde_json::{Value, json};
use tempfile::TempDir;

/// Flags for a render that takes no time.
pub const QUICK: &str = "--size 12x8 --spp 2 --depth 2 --device cpu";

pub struct Sandbox(TempDir);

/// What a run printed.
pub struct Printed {
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    /// Holds `wall.gltf`: a Lambert square around the origin, facing +z, with a point light in front. Its camera
    /// `wide` looks at it, and `tall` away from it.
    pub fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        let corners: [[f32; 3]; 4] = [[-9.0, -9.0, 0.0], [9.0, -9.0, 0.0], [-9.0, 9.0, 0.0], [9.0, 9.0, 0.0]];
        sandbox
            .write("wall.bin", corners.as_flattened().iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>());
        sandbox.write("wall.gltf", wall().to_string());
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn picture(&self, name: &str) -> Picture {
        Picture::read(self.path(name), None).unwrap()
    }

    pub fn file_count(&self) -> usize {
        fs::read_dir(&self.0).unwrap().count()
    }

    /// `line` is split at its spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lampion"));
        command.args(line.split_whitespace()).current_dir(&self.0);
        command
    }

    #[track_caller]
    pub fn run_expecting(&self, status: i32, line: &str) -> Printed {
        let output = self.command(line).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(status), "lampion {line}\n{stderr}");
        Printed { stdout, stderr }
    }

    #[track_caller]
    pub fn run(&self, line: &str) -> Printed {
        self.run_expecting(0, line)
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json")).stdout).unwrap()
    }
}

pub fn wall() -> Value {
    let camera = |name, aspect| json!({ "name": name, "type": "perspective", "perspective": { "yfov": 0.5, "znear": 0.1, "aspectRatio": aspect } });
    json!({
        "asset": { "version": "2.0" },
        "extensionsUsed": ["KHR_lights_punctual", "KHR_materials_specular"],
        "extensions": { "KHR_lights_punctual": { "lights": [{ "type": "point", "intensity": 4 }] } },
        "scenes": [{ "nodes": [0, 1, 2, 3] }],
        "nodes": [
            { "mesh": 0 },
            { "camera": 0, "translation": [0, 0, 3] },
            { "camera": 1, "translation": [0, 0, 3], "rotation": [0, 1, 0, 0] },
            { "translation": [0, 0, 0.1], "extensions": { "KHR_lights_punctual": { "light": 0 } } },
        ],
        "cameras": [camera("wide", 2.0), camera("tall", 0.25)],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "mode": 5, "material": 0 }] }],
        "materials": [{
            "pbrMetallicRoughness": { "baseColorFactor": [0.5, 0.5, 0.5, 1], "metallicFactor": 0 },
            "extensions": { "KHR_materials_specular": { "specularFactor": 0 } },
        }],
        "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3" }],
        "bufferViews": [{ "buffer": 0, "byteLength": 48 }],
        "buffers": [{ "uri": "wall.bin", "byteLength": 48 }],
    })
}

#[track_caller]
pub fn assert_mentions(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "\"{word}\" is missing from:\n{text}");
    }
}
