//! Rendering other people's models: frames, choices, and what is added to them.

use serde_json::{Value, json};

use crate::sandbox::{QUICK, Sandbox, assert_mentions, wall};

/// The wall with only these of its nodes: 0 is its mesh, 1 a camera and 3 its light.
fn wall_with(nodes: &[usize]) -> Value {
    let mut file = wall();
    file["scenes"][0]["nodes"] = json!(nodes);
    file
}

/// Writes `moving.gltf`, in which the wall leaves every view in the course of one second.
fn write_moving_wall(sandbox: &Sandbox, nodes: &[usize]) {
    let keys: [f32; 8] = [0.0, 1.0, 0.0, 0.0, 0.0, 1000.0, 0.0, 0.0];
    sandbox.write("keys.bin", keys.map(f32::to_le_bytes).as_flattened());
    let mut file = wall_with(nodes);
    for (list, item) in [
        ("buffers", json!({ "uri": "keys.bin", "byteLength": 32 })),
        ("bufferViews", json!({ "buffer": 1, "byteLength": 32 })),
        ("accessors", json!({ "bufferView": 1, "componentType": 5126, "count": 2, "type": "SCALAR" })),
        ("accessors", json!({ "bufferView": 1, "byteOffset": 8, "componentType": 5126, "count": 2, "type": "VEC3" })),
    ] {
        file[list].as_array_mut().unwrap().push(item);
    }
    file["animations"] = json!([{
        "samplers": [{ "input": 1, "output": 2, "interpolation": "STEP" }],
        "channels": [{ "sampler": 0, "target": { "node": 0, "path": "translation" } }],
    }]);
    sandbox.write("moving.gltf", file.to_string());
}

#[test]
fn frames_have_their_own_file_moment_and_seed() {
    let sandbox = Sandbox::new();
    write_moving_wall(&sandbox, &[0, 1, 3]);
    let frames =
        sandbox.json(&format!("render moving.gltf -o a.exr -o b-##.png --frames 1-3 --fps 3 --seed 10 {QUICK}"));
    assert_eq!([&frames[2]["frame"], &frames[2]["seed"]], [3, 13]);
    assert_eq!(frames[2]["outputs"], json!(["a.0003.exr", "b-03.png"]));
    let [first, second, third] = [1, 2, 3].map(|frame| sandbox.picture(&format!("a.000{frame}.exr")));
    assert!(first != second && second.mean().x > 0.0 && third.mean().x == 0.0);
}

#[test]
fn finished_frames_are_skipped() {
    let sandbox = Sandbox::new();
    let line = format!("render wall.gltf -o a.exr -o a.png --frames 1-2 {QUICK}");
    sandbox.run(&line);
    let second = sandbox.picture("a.0002.exr");
    sandbox.write("a.0001.exr", "kept");
    std::fs::remove_file(sandbox.path("a.0002.exr")).unwrap();
    assert_mentions(&sandbox.run(&line).stderr, &["a.0001.exr, a.0001.png: skipped"]);
    assert_eq!((sandbox.text("a.0001.exr").as_str(), sandbox.picture("a.0002.exr")), ("kept", second));
    assert_eq!(sandbox.json(&line)[1]["skipped"], true);
}

#[test]
fn an_added_camera_stands_still_and_is_mentioned_once() {
    let sandbox = Sandbox::new();
    write_moving_wall(&sandbox, &[0, 3]);
    let printed = sandbox.run(&format!("render moving.gltf -o a.exr --frames 24-25 {QUICK}"));
    assert_eq!(printed.stderr.matches("no camera").count(), 1);
    assert_eq!(sandbox.picture("a.0024.exr").mean().x, 0.0);
}

#[test]
fn malformed_frames_are_refused() {
    let sandbox = Sandbox::new();
    for flags in [
        "--frames 3-2",
        "--frames 1-",
        "--frames x",
        "--frames 1 --fps 0",
        "--fps 30",
        "--frames 1 --at 1",
        "--animation 0",
    ] {
        sandbox.run_expecting(2, &format!("render wall.gltf -o a.exr {flags}"));
    }
}

#[test]
fn a_bare_model_gets_a_camera_and_light_unless_there_is_an_environment() {
    let sandbox = Sandbox::new();
    sandbox.write("bare.gltf", wall_with(&[0]).to_string());
    let printed = sandbox.run(&format!("render bare.gltf -o a.exr --strict {QUICK}"));
    for said in [&printed.stderr, &lampion::read_identity(sandbox.path("a.exr")).unwrap()["notes"]] {
        assert_mentions(said, &["no camera", "no light"]);
    }
    assert!(sandbox.picture("a.exr").pixels.iter().all(|pixel| (0.1..1.0).contains(&pixel.x)));
    assert_mentions(&sandbox.run("info bare.gltf").stdout, &["a sky and a sun are added"]);

    let printed = sandbox.run(&format!("render bare.gltf -o a.exr --env 0,0,0 {QUICK}"));
    assert!(!printed.stderr.contains("no light") && sandbox.picture("a.exr").mean().x == 0.0);
}

#[test]
fn a_glowing_texture_counts_as_light_only_for_a_chosen_view() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("render wall.gltf -o glow.png {QUICK}"));
    let mut file = wall_with(&[0]);
    (file["images"], file["textures"]) = (json!([{ "uri": "glow.png" }]), json!([{ "source": 0 }]));
    file["materials"][0] = json!({ "emissiveFactor": [1, 1, 1], "emissiveTexture": { "index": 0 } });
    sandbox.write("glow.gltf", file.to_string());
    let adds_light =
        |flags: &str| sandbox.run(&format!("render glow.gltf -o a.exr {flags} {QUICK}")).stderr.contains("a sun");
    assert_eq!(["", "--eye 0,0,3", "--eye 0,0,3 --daylight"].map(adds_light), [true, false, true]);
}

#[test]
fn choices_and_strictness_reach_the_importer() {
    let sandbox = Sandbox::new();
    let mut file = wall();
    file["meshes"][0]["primitives"][0]["mode"] = 1.into();
    sandbox.write("lines.gltf", file.to_string());
    for (flags, cause) in [
        ("--strict", "Points and lines are left out"),
        ("--scene 1", "no scene \"1\""),
        ("--variant Red", "no variant \"Red\""),
        ("--frames 1 --animation Run", "no animation \"Run\""),
    ] {
        assert_mentions(&sandbox.run_expecting(1, &format!("render lines.gltf -o a.exr {flags}")).stderr, &[cause]);
    }
}

#[test]
fn automatic_exposure_evens_out_a_png_and_leaves_the_exr_alone() {
    let sandbox = Sandbox::new();
    let render = |name: &str, flags: &str| {
        sandbox.json(&format!("render wall.gltf -o {name}.png -o {name}.exr {flags} {QUICK}"))
    };
    let stops = |summary: Value| summary["exposure"].as_f64().unwrap();
    let dim = stops(render("dim", "--exposure auto"));
    let bright = stops(render("bright", "--exposure auto --punctual-scale 1024"));
    assert!((dim - bright - 10.0).abs() < 0.01, "{dim} and {bright}");
    assert!((sandbox.picture("dim.png").mean() - sandbox.picture("bright.png").mean()).length() < 0.01);
    render("manual", "--exposure -2");
    assert_eq!(sandbox.picture("dim.exr"), sandbox.picture("manual.exr"));
}
