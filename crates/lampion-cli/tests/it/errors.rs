//! Every mistake gets a message that names it and a failing status, and changes no file.

use std::process::Stdio;

use crate::sandbox::{QUICK, Sandbox, assert_mentions};

#[track_caller]
pub fn assert_refused(sandbox: &Sandbox, status: i32, line: &str, words: &[&str]) {
    sandbox.write("old.exr", "precious");
    let files = sandbox.file_count();
    let printed = sandbox.run_expecting(status, line);
    assert!(printed.stderr.starts_with("error: ") && printed.stdout.is_empty(), "{}", printed.stderr);
    assert_mentions(&printed.stderr, words);
    assert_eq!((sandbox.text("old.exr").as_str(), sandbox.file_count()), ("precious", files));
}

#[test]
fn bad_scenes() {
    let sandbox = Sandbox::new();
    sandbox.write("cut.gltf", &sandbox.read("wall.gltf")[..200]);
    sandbox.write("cut.glb", b"glTF\x02\0\0\0\xff\0\0\0");
    sandbox.write("lost.gltf", sandbox.text("wall.gltf").replace("wall.bin", "lost.bin"));
    for words in [
        &["missing.glb", "os error 2"][..],
        &["cut.gltf", "EOF"],
        &["cut.glb"],
        &["lost.gltf", "lost.bin"],
        &["wall.bin", "unknown scene format"],
    ] {
        assert_refused(&sandbox, 1, &format!("render {} -o old.exr", words[0]), words);
        assert_refused(&sandbox, 1, &format!("info {}", words[0]), words);
    }
    assert_refused(&sandbox, 1, "render builtin:nothing -o old.exr", &["nothing", "cornell"]);
}

#[test]
fn malformed_flags() {
    let sandbox = Sandbox::new();
    for flags in [
        "--spp many",
        "--spp -1",
        "--spp 4 --time 1",
        "--time 0",
        "--time 1e30",
        "--size 12x",
        "--env 1,2",
        "--env-strength -1",
        "--filter soft",
        "--focus 0",
        "--eye 1,nan,2",
        "--fov 180",
        "--threads 0",
        "--exposure inf",
        "--secondary-range -1",
        "--punctual-scale -1",
        "--light-sampling best",
        "--device abacus",
        "--bounces 3",
    ] {
        let flag = flags.split(' ').next().unwrap();
        assert_refused(&sandbox, 2, &format!("render wall.gltf -o old.exr {flags}"), &[flag]);
    }
}

#[test]
fn impossible_settings() {
    let sandbox = Sandbox::new();
    for (flags, words) in [
        ("--spp 0", &["0 samples"][..]),
        ("--size 0x5", &["size", "0x5"]),
        ("--size 20000", &["size", "16384"]),
        ("--depth 65", &["depth", "64"]),
        ("--env -1,0,0", &["environment"]),
        ("--env missing.hdr", &["missing.hdr"]),
        ("--env wall.bin", &["wall.bin", "not a valid"]),
        ("--env 1e30,1,1 --env-strength 1e30", &["environment", "too bright"]),
        ("--focus 2", &["--aperture"]),
        ("--camera tall --aperture 1", &["behind the camera", "--focus"]),
        ("--camera 2", &["camera \"2\"", "0 \"wide\", 1 \"tall\""]),
        ("--scene attic", &["wall.gltf", "attic"]),
        ("--variant teal", &["wall.gltf", "teal"]),
        ("--at 1 --animation waltz", &["wall.gltf", "waltz"]),
        ("--eye 1,2,3 --target 1,2,3", &["eye", "target"]),
    ] {
        assert_refused(&sandbox, 1, &format!("render wall.gltf -o old.exr {flags}"), words);
    }
}

#[test]
fn bad_outputs_are_found_before_the_scene_is_read() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("folder.exr")).unwrap();
    for words in
        [["a.jpg", ".exr or .png"], ["nowhere/a.exr", "cannot be written"], ["folder.exr", "not a regular file"]]
    {
        assert_refused(&sandbox, 1, &format!("render missing.glb -o old.exr -o {}", words[0]), &words);
    }
    assert_refused(&sandbox, 1, "bench missing.glb -o old.exr", &["old.exr", ".md, .json or .svg"]);
}

#[test]
fn bad_pictures() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("render wall.gltf -o a.exr -o a.png {QUICK}"));
    sandbox.run("render wall.gltf -o small.exr --size 2x2 --device cpu");
    for (files, words) in [
        ("a.exr missing.exr", &["missing.exr"][..]),
        ("old.exr a.exr", &["old.exr"]),
        ("a.exr small.exr", &["a.exr", "small.exr", "12x8", "2x2"]),
        ("a.exr a.png --layer direct", &["a.png", "direct"]),
    ] {
        assert_refused(&sandbox, 1, &format!("diff {files} -o old.exr"), words);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn without_an_adapter_gpu_is_an_error_and_auto_is_the_cpu() {
    let sandbox = Sandbox::new();
    let render_on = |device| {
        let mut command = sandbox.command(&format!("render wall.gltf -o {device}.exr --size 4 --device {device}"));
        let none = sandbox.path("no-driver.json");
        command.env("VK_ICD_FILENAMES", &none).env("VK_DRIVER_FILES", &none).output().unwrap()
    };
    let [gpu, auto] = ["gpu", "auto"].map(render_on);
    assert_eq!([gpu.status.code(), auto.status.code()], [Some(1), Some(0)]);
    assert_mentions(&String::from_utf8_lossy(&gpu.stderr), &["error: ", "GPU"]);
    assert_mentions(&String::from_utf8_lossy(&auto.stderr), &["on cpu"]);
    assert!(!sandbox.path("gpu.exr").exists());
}

#[test]
fn closed_pipes_are_no_error() {
    let sandbox = Sandbox::new();
    let closed = || Stdio::from(std::io::pipe().unwrap().1);
    for line in ["info wall.gltf", "--help", &format!("render wall.gltf -o a.exr {QUICK}")] {
        let status = sandbox.command(line).stdout(closed()).stderr(closed()).status().unwrap();
        assert_eq!(status.code(), Some(0), "{line}");
    }
}
