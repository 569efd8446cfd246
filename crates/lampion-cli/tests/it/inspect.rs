//! `lampion info`, `devices`, `diff`, `help` and `completions`.

use serde_json::json;

use crate::sandbox::{QUICK, Sandbox, assert_mentions};

#[test]
fn info_describes_a_scene() {
    let sandbox = Sandbox::new();
    assert_mentions(&sandbox.run("info wall.gltf").stdout, &["-9,-9,0 to 9,9,0", "1 \"tall\" at 0,0,3, 28.6°"]);
    let info = sandbox.json("info wall.gltf");
    assert_eq!(json!([info["triangles"], info["punctual_lights"], info["cameras"][0]["name"]]), json!([2, 1, "wide"]));
    assert_eq!(sandbox.json("info builtin:emitter-field")["emissive_triangles"], 3200);
}

#[test]
fn devices_include_the_cpu() {
    let sandbox = Sandbox::new();
    assert_mentions(&sandbox.run("devices").stdout, &["cpu"]);
    let devices = sandbox.json("devices");
    assert!(devices.as_array().unwrap().iter().any(|info| info["device"] == "cpu" && info["refusal"].is_null()));
}

#[test]
fn diff_measures_a_picture_or_a_layer_and_shows_where() {
    let sandbox = Sandbox::new();
    for sky in [1, 2] {
        sandbox.run(&format!("render wall.gltf --camera tall --env {sky},{sky},{sky} -o {sky}.exr {QUICK}"));
    }
    let printed = sandbox.run("diff 1.exr 2.exr -o where.png");
    assert_eq!(printed.stdout, "MAPE        0.498\nRMSE        1.00\nrelMSE      0.249\nmean ratio  0.50000\n");
    let too_dark = sandbox.picture("where.png").pixels[0];
    assert!(too_dark.x == 0.0 && too_dark.z > 0.99, "{too_dark}");
    let equal = json!({ "mape": 0.0, "rmse": 0.0, "rel_mse": 0.0, "tone_mapped_mse": 0.0, "mean_ratio": 1.0 });
    assert_eq!(sandbox.json("diff 1.exr 2.exr --layer direct"), equal);
}

#[test]
fn help_has_the_built_in_scenes() {
    let sandbox = Sandbox::new();
    assert_mentions(&sandbox.run("help render").stdout, &["emitter-field-metal", "projected-solid-angle"]);
}

#[test]
fn completions_know_the_commands_their_flags_and_their_values() {
    let sandbox = Sandbox::new();
    for shell in ["bash", "fish", "zsh"] {
        let script = sandbox.run(&format!("completions {shell}")).stdout;
        assert_mentions(&script, &["merge", "light-sampling", "form-factor"]);
    }
}
