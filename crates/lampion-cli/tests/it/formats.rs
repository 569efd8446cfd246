//! Scenes that bring their own settings.

use lampion::Picture;

use crate::sandbox::Sandbox;
use crate::shared_folder::public_scenes;

#[test]
fn flags_override_definitions_which_override_defaults() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.xml",
        "<scene version='3.0.0'><default name='side' value='4'/><emitter type='constant'/><shape type='cube'/>
        <sensor type='perspective'><film type='hdrfilm'>
        <integer name='width' value='$side'/><integer name='height' value='3'/></film></sensor></scene>",
    );
    for (flags, width) in [("", 4), ("-D side=6", 6), ("-D side=6 --size 5x2", 5)] {
        sandbox.run(&format!("render a.xml -o a.exr --device cpu {flags}"));
        assert_eq!(sandbox.picture("a.exr").width, width);
    }
}

#[test]
fn a_pbrt_picture_has_x_to_the_right_from_any_eye() {
    let sandbox = Sandbox::new();
    sandbox.write("a.pbrt", r#"PixelFilter "box" WorldBegin AreaLightSource "diffuse" Translate 2 0 5 Shape "sphere""#);
    for flags in ["", "--eye 0,0,1 --target 0,0,5"] {
        sandbox.run(&format!("render a.pbrt -o a.exr --size 2x2 --spp 256 --depth 0 --device cpu {flags}"));
        let pixels = sandbox.picture("a.exr").pixels;
        assert!(pixels[0].x == 0.0 && pixels[1].x > 0.0, "{pixels:?}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn scenes_beyond_a_memory_cap_are_refused() {
    use crate::sandbox::{QUICK, assert_mentions};

    let sandbox = Sandbox::new();
    let lamp = r#"ObjectBegin "o" AreaLightSource "diffuse" Shape "loopsubdiv" "integer levels" 6
        "point3 P" [0 0 0 1 0 0 0 1 0] "integer indices" [0 1 2] ObjectEnd "#;
    let copies = r#"Translate 2 0 0 ObjectInstance "o" "#.repeat(8000);
    sandbox.write("lamps.pbrt", format!("WorldBegin {lamp}{copies}"));
    // Squashed instances are copied.
    sandbox.write("squashed.pbrt", format!("WorldBegin {lamp} Scale 1 1 1e-6 {copies}"));
    for (scene, cause) in [("lamps.pbrt", "emissive triangles"), ("squashed.pbrt", "stored triangles")] {
        let line =
            format!("ulimit -v 2097152 && RAYON_NUM_THREADS=2 \"$0\" render {scene} -o a.exr {QUICK} --threads 2");
        let mut shell = std::process::Command::new("sh");
        let output =
            shell.args(["-c", &line, env!("CARGO_BIN_EXE_lampion")]).current_dir(sandbox.path("")).output().unwrap();
        assert_mentions(&String::from_utf8_lossy(&output.stderr), &["not enough memory", "32768000", cause]);
        assert_eq!(output.status.code(), Some(1));
    }
}

#[test]
fn the_cornell_box_is_as_bright_as_tungstens() {
    let Some(folder) = public_scenes().map(|folder| folder.join("bitterli-mitsuba/cornell-box")) else { return };
    let sandbox = Sandbox::new();
    sandbox.write("box.xml", std::fs::read(folder.join("scene.xml")).unwrap());
    sandbox.run("render box.xml -o a.exr -D integrator=path --size 96x96 --spp 64 --device cpu");
    let ratio =
        sandbox.picture("a.exr").mean() / Picture::read(folder.join("TungstenRender.exr"), None).unwrap().mean();
    assert!((ratio - 1.0).abs().max_element() < 0.01, "{ratio}");
}
