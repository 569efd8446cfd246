//! `lampion view`, as far as it goes without a window.

use crate::sandbox::{Sandbox, assert_mentions};

#[cfg(target_os = "linux")]
#[test]
fn without_a_display_it_points_to_render() {
    let sandbox = Sandbox::new();
    let output =
        sandbox.command("view wall.gltf").env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_mentions(&String::from_utf8(output.stderr).unwrap(), &["no display", "lampion render"]);
}

#[test]
fn mistakes_are_told_before_a_window_opens() {
    let sandbox = Sandbox::new();
    assert_mentions(&sandbox.run_expecting(1, "view absent.glb").stderr, &["absent.glb"]);
    let line = "view wall.gltf --graph restir-di -D RESTIR_RADIUS=0";
    assert_mentions(&sandbox.run_expecting(1, line).stderr, &["RESTIR_RADIUS"]);
}

#[test]
fn the_preview_is_measured_offscreen() {
    let printed = Sandbox::new().run("view wall.gltf --measure 3 --size 12x8 --device cpu");
    let report: serde_json::Value = serde_json::from_str(&printed.stdout).unwrap();
    assert_eq!([&report["width"], &report["scene_builds"]], [12, 1]);
}
