//! `lampion info`.

use anyhow::Result;
use lampion::scene::glam::Vec3;
use lampion::scene::{Camera, Projection, Scene};
use lampion::{Capture, Composition, Format};
use serde_json::{Value, json};

use crate::console;
use crate::options::SceneOptions;

const EXAMPLES: &str = "\
Examples:
  lampion info city.glb
  lampion info builtin:emitter-field --json
  lampion info city.exr --json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Arguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    scene: SceneOptions,
}

pub fn run(arguments: &Arguments) -> Result<String> {
    if let Ok(format) = Format::of(&arguments.scene.source) {
        let mut info = capture_json(&Capture::read(&arguments.scene.source)?);
        info["format"] = format.name().into();
        return Ok(if arguments.json { console::json(&info) } else { capture_text(&info) });
    }
    let scene = arguments.scene.load()?;
    Ok(if arguments.json { console::json(&to_json(&scene)) } else { to_text(&scene) })
}

/// A picture's size and layers, and its identity if it has one.
pub fn capture_json(capture: &Capture) -> Value {
    let [width, height] = capture.size();
    let plain = || json!({ "width": width, "height": height });
    let mut info = capture.identity().map_or_else(plain, |identity| identity.to_json().into());
    info["layers"] = capture.layer_names().into();
    info
}

fn capture_text(info: &Value) -> String {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let entries = info.as_object().into_iter().flatten();
    console::fields(&entries.map(|(name, value)| (name.as_str(), text(value))).collect::<Vec<_>>())
}

fn counts(scene: &Scene) -> [(&'static str, u64); 7] {
    [
        ("triangles", scene.triangle_count()),
        ("emissive triangles", scene.emissive_triangle_count()),
        ("punctual lights", scene.lights.len() as u64),
        ("meshes", scene.meshes.len() as u64),
        ("instances", scene.instances.len() as u64),
        ("materials", scene.materials.len() as u64),
        ("images", scene.images.len() as u64),
    ]
}

fn to_text(scene: &Scene) -> String {
    let mut fields = Vec::from(counts(scene).map(|(label, count)| (label, count.to_string())));
    fields.extend(scene.bounds().map(|bounds| ("bounds", format!("{} to {}", triple(bounds.min), triple(bounds.max)))));
    fields.push(("environment", triple(scene.environment)));
    fields.extend(scene.cameras.iter().enumerate().map(|camera| ("camera", describe_camera(camera))));
    if scene.cameras.is_empty() {
        fields.push(("camera", "none; the whole scene is framed".to_owned()));
    }
    if scene.lacks_light() {
        fields.push(("light", "none; a sky and a sun are added unless --env is given".to_owned()));
    }
    fields.extend(scene.notes.iter().map(|note| ("note", note.clone())));
    console::fields(&fields)
}

fn describe_camera((index, camera): (usize, &Camera)) -> String {
    let lens = match camera.projection {
        Projection::Perspective { vertical_fov } => format!("{}°", console::number(vertical_fov.to_degrees().into())),
        Projection::Orthographic { height } => format!("orthographic, {height} high"),
    };
    format!("{} at {}, {lens}", Composition::camera_label((index, camera)), triple(camera.transform.translation.into()))
}

/// In the form that flags take.
fn triple(vector: Vec3) -> String {
    vector.to_array().map(|value| value.to_string()).join(",")
}

fn to_json(scene: &Scene) -> Value {
    let bounds = scene.bounds().map(|bounds| json!({ "min": bounds.min.to_array(), "max": bounds.max.to_array() }));
    let mut info = json!({
        "bounds": bounds,
        "environment": scene.environment.to_array(),
        "cameras": scene.cameras.iter().map(camera_json).collect::<Value>(),
        "notes": scene.notes,
    });
    for (label, count) in counts(scene) {
        info[label.replace(' ', "_")] = count.into();
    }
    info
}

fn camera_json(camera: &Camera) -> Value {
    let (lens, value) = match camera.projection {
        Projection::Perspective { vertical_fov } => ("fov", vertical_fov.to_degrees()),
        Projection::Orthographic { height } => ("orthographic_height", height),
    };
    json!({
        "name": camera.name,
        "eye": camera.transform.translation.to_array(),
        "direction": camera.transform.transform_vector3(Vec3::NEG_Z).to_array(),
        "aspect": camera.aspect,
        lens: value,
    })
}
