//! `lampion render`.

use lampion::scene::glam::Vec3;
use lampion::scene::{Camera, Filter, Lens};
use lampion::{Device, LightSampling, Renderer, Settings};
use serde_json::json;

use crate::sandbox::{QUICK, Sandbox, assert_mentions, wall};

#[test]
fn writes_each_output_and_one_line() {
    let sandbox = Sandbox::new();
    let printed = sandbox.run(&format!("render builtin:cornell -o a.exr -o a.png {QUICK}"));
    assert_eq!((printed.stdout.as_str(), printed.stderr.lines().count()), ("", 1));
    assert_mentions(&printed.stderr, &["a.exr, a.png: 12x8, 2 spp, adaptive on cpu", "closest", "shadow rays"]);
    assert_eq!([sandbox.picture("a.exr").width, sandbox.picture("a.png").height], [12, 8]);
    assert_eq!(lampion::read_identity(sandbox.path("a.exr")).unwrap()["device"], "cpu");
}

#[test]
fn every_flag_reaches_the_library() {
    let sandbox = Sandbox::new();
    let scene = lampion::scene::load("builtin:cornell", &Default::default()).unwrap();
    for light_sampling in LightSampling::ALL {
        sandbox.run(&format!(
            "render builtin:cornell -o a.exr --size 9x7 --spp 9 --depth 3 --seed 77 --light-sampling {} \
             --env 0.2,0.3,0.45 --eye -0.5,1,3 --target -0.1,0.9,-1 --fov 45 --secondary-range 1.5 \
             --filter tent --env-strength 2 --env-rotation 90 --aperture 0.05 --focus 3 \
             --roulette-start 1 --no-learning --device oracle --threads 1",
            light_sampling.name()
        ));
        let settings = Settings {
            width: 9,
            height: 7,
            samples: 9,
            depth: 3,
            seed: 77,
            light_sampling,
            environment: Some(Vec3::new(0.2, 0.3, 0.45)),
            environment_strength: 2.0,
            environment_rotation: 90_f32.to_radians(),
            filter: Filter::Tent { radius: 1.0 },
            camera: Some(Camera {
                lens: Some(Lens { radius: 0.05, focus_distance: 3.0 }),
                ..Camera::looking_at(Vec3::new(-0.5, 1.0, 3.0), Vec3::new(-0.1, 0.9, -1.0), 45_f32.to_radians())
            }),
            secondary_range: 1.5,
            roulette_start: 1,
            learning: false,
            ..Settings::default()
        };
        let film = Renderer::new(&scene, Device::Oracle).unwrap().render(&settings).unwrap();
        assert_eq!(sandbox.picture("a.exr"), film.picture(), "{light_sampling:?}");
    }
}

#[test]
fn an_environment_map_is_read_turned_and_scaled() {
    let sandbox = Sandbox::new();
    // Radiance's format, with a red left half and a green right half. The camera looks at the middle of the right one.
    let texels = [[128, 0, 0, 131], [128, 0, 0, 131], [0, 128, 0, 131], [0, 128, 0, 131]];
    sandbox.write("sky.hdr", [b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 4\n", texels.as_flattened()].concat());
    sandbox.run(&format!("render wall.gltf --camera tall --env 3,5,7 -o sky.exr {QUICK}"));
    for (flags, expected) in [
        ("sky.hdr", [0.0, 4.0, 0.0]),
        ("sky.hdr --env-rotation -180 --env-strength 0.5", [2.0, 0.0, 0.0]),
        ("sky.exr", [3.0, 5.0, 7.0]),
    ] {
        sandbox.run(&format!("render wall.gltf --camera tall -o a.exr {QUICK} --env {flags}"));
        let mean = sandbox.picture("a.exr").mean();
        assert!(mean.abs_diff_eq(expected.into(), 1e-4), "{flags}: {mean}");
    }
}

#[test]
fn a_lens_focuses_on_the_middle_of_the_scene_unless_told() {
    let sandbox = Sandbox::new();
    let render = |flags: &str| {
        sandbox.run(&format!("render wall.gltf -o a.exr --aperture 0.5 {flags} {QUICK}"));
        sandbox.picture("a.exr")
    };
    assert_eq!(render(""), render("--focus 3"));
    assert_ne!(render(""), render("--focus 1"));
}

#[test]
fn the_file_is_the_same_on_any_number_of_threads() {
    let sandbox = Sandbox::new();
    for threads in [1, 3] {
        sandbox.run(&format!("render builtin:many-emitters -o {threads}.exr {QUICK} --threads {threads}"));
    }
    assert!(sandbox.read("1.exr") == sandbox.read("3.exr"));
}

#[test]
fn the_size_follows_the_chosen_camera() {
    let sandbox = Sandbox::new();
    for (flags, size, sky) in [
        ("", [1152, 576], 0.0),
        ("--camera tall", [288, 1152], 1.0),
        ("--camera 1 --size 3", [3, 12], 1.0),
        ("--camera tall --size 3 --target 0,0,-1", [3, 12], 0.0),
    ] {
        let report =
            sandbox.json(&format!("render wall.gltf -o a.png --spp 1 --depth 0 --env 1,0,0 --device cpu {flags}"));
        assert_eq!(json!([report["width"], report["height"], report["mean"][0]]), json!([size[0], size[1], sky]));
    }
}

#[test]
fn flags_override_what_the_scene_asks_for() {
    let sandbox = Sandbox::new();
    let scene = r#"<scene version="3.0.0">
        <default name="width" value="10"/>
        <integrator type="path"><integer name="max_depth" value="3"/></integrator>
        <sensor type="perspective">
            <float name="fov" value="40"/>
            <sampler type="independent"><integer name="sample_count" value="5"/></sampler>
            <film type="hdrfilm"><integer name="width" value="$width"/><integer name="height" value="7"/></film>
        </sensor>
        <shape type="rectangle"/>
    </scene>"#;
    sandbox.write("a.xml", scene);
    for (flags, expected) in
        [("", [10, 7, 5, 2]), ("-D width=3", [3, 7, 5, 2]), ("--size 20 --spp 1 --depth 4", [20, 14, 1, 4])]
    {
        let report = sandbox.json(&format!("render a.xml -o a.exr --device cpu {flags}"));
        assert_eq!(["width", "height", "samples", "depth"].map(|name| report[name].as_u64().unwrap()), expected);
    }
}

#[test]
fn a_time_limit_gives_whole_samples() {
    let report = Sandbox::new().json("render builtin:cornell -o a.exr --size 16 --time 0.001 --device cpu");
    assert!((1..Settings::MAX_SAMPLES.into()).contains(&report["samples"].as_u64().unwrap()));
}

#[test]
fn exposure_and_view_change_only_the_png() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!(
        "render wall.gltf --camera tall --env 2,2,2 -o a.exr -o a.png --view srgb --exposure -3 {QUICK}"
    ));
    assert_eq!(sandbox.picture("a.exr").pixels[0], Vec3::splat(2.0));
    assert!(sandbox.picture("a.png").pixels[0].abs_diff_eq(Vec3::splat(0.25), 0.002));
}

#[test]
fn notes_are_shown_once_and_recorded() {
    let (sandbox, mut scene) = (Sandbox::new(), wall());
    scene["asset"]["generator"] = "Khronos glTF Blender I/O v4.2".into();
    sandbox.write("blender.gltf", scene.to_string());
    let printed = sandbox.run(&format!("render blender.gltf -o a.exr {QUICK}"));
    assert_eq!(printed.stderr.lines().filter(|line| line.starts_with("note: ") && line.contains("683")).count(), 1);
    assert_mentions(&lampion::read_identity(sandbox.path("a.exr")).unwrap()["notes"], &["683"]);
    assert_mentions(&sandbox.run("info blender.gltf").stdout, &["683"]);

    sandbox.run(&format!("render blender.gltf -o b.exr {QUICK} --punctual-scale 1"));
    let ratio = sandbox.picture("b.exr").compare(&sandbox.picture("a.exr")).unwrap().mean_ratio;
    assert!((ratio - 683.0).abs() < 0.1, "{ratio}");
}

#[test]
fn invalid_samples_are_reported_with_json_too() {
    let line = "render wall.gltf -o a.exr --size 64 --spp 2 --depth 1 --device cpu --punctual-scale 5e37 --json";
    let printed = Sandbox::new().run(line);
    let count = serde_json::from_str::<serde_json::Value>(&printed.stdout).unwrap()["invalid_samples"].take();
    assert_mentions(&printed.stderr, &[&format!("warning: {count} invalid samples")]);
}

#[test]
fn every_instruction_set_gives_the_oracles_bits() {
    let sandbox = Sandbox::new();
    for mode in ["adaptive", "uniform-area", "projected-solid-angle", "form-factor"] {
        let line =
            format!("render builtin:emitter-field-textured --size 24x16 --spp 5 --depth 3 --light-sampling {mode}");
        sandbox.run(&format!("{line} --device oracle -o oracle.exr"));
        let mut tested = 0;
        for set in ["avx512", "avx2", "neon", "portable"] {
            let output =
                sandbox.command(&format!("{line} --device cpu -o cpu.exr")).env("LAMPION_SIMD", set).output().unwrap();
            if output.status.success() {
                assert!(sandbox.picture("cpu.exr") == sandbox.picture("oracle.exr"), "{mode} with {set}");
                tested += 1;
            } else {
                assert!(String::from_utf8_lossy(&output.stderr).contains("this processor has only"));
            }
        }
        assert!(tested > 0);
    }
}
