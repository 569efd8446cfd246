//! What captures record, and `--resume`, `--shard`, `merge`, `convert` and `--denoise`.

use lampion::Picture;
use lampion::scene::glam::{Mat4, Vec3};
use serde_json::{Value, json};

use crate::errors::assert_refused;
use crate::sandbox::{Sandbox, assert_mentions};

const SMALL: &str = "render builtin:cornell --size 12x8 --depth 2 --device cpu";

/// One render, as each version of each format has stored it.
fn with_fixtures() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("1.exr", include_bytes!("../data/format-1.exr"));
    sandbox.write("2.exr", include_bytes!("../data/format-2.exr"));
    sandbox.write("1.luhdr", include_bytes!("../data/schema-1.luhdr"));
    sandbox
}

fn pick(info: &Value, names: &[&str]) -> Value {
    names.iter().map(|&name| info[name].clone()).collect()
}

#[track_caller]
pub fn assert_same_picture(sandbox: &Sandbox, a: &str, b: &str) {
    let error = sandbox.picture(a).compare(&sandbox.picture(b)).unwrap().mape;
    assert!(error < 1e-6, "{a} differs from {b} by {error}");
}

#[test]
fn every_format_version_still_opens() {
    let sandbox = with_fixtures();
    for (file, version) in [("1.exr", 1), ("2.exr", 2), ("1.luhdr", 1)] {
        let names = ["format_version", "light_sampling", "sampler_version", "device", "seed", "sample_ranges", "depth"];
        let info = sandbox.json(&format!("info {file}"));
        assert_eq!(pick(&info, &names), json!([version, "form-factor", 3, "cpu", 7, [[0, 4]], 2]), "{file}");
        sandbox.run(&format!("convert {file} -o copy.exr -o copy.luhdr -o copy.png"));
        assert!(["copy.exr", "copy.luhdr"].iter().all(|copy| sandbox.picture(copy) == sandbox.picture("1.exr")));
    }
    sandbox.run("merge 2.exr -o merged.exr");
    assert_eq!(sandbox.json("info merged.exr"), sandbox.json("info 2.exr"));
    assert_refused(&sandbox, 1, "merge 1.exr -o old.exr", &["1.exr", "format version 2"]);
    assert_refused(&sandbox, 1, &format!("{SMALL} -o 1.exr --resume"), &["1.exr", "format version 2"]);
}

#[test]
fn info_tells_the_camera_the_scene_and_the_layers() {
    let sandbox = Sandbox::new();
    let line = "render wall.gltf --size 8x4 --spp 6 --shard 2/3 --crop 1,2,3,2 --device cpu --layers depth";
    sandbox.run(&format!("{line} -o a.exr --light-group @punctual"));
    sandbox.run(&format!("{line} -o b.exr --punctual-scale 2"));
    let [a, b] = ["a", "b"].map(|name| sandbox.json(&format!("info {name}.exr")));
    assert_eq!(pick(&a, &["sample_ranges", "target_range", "width", "finished"]), json!([[[2, 4]], [0, 6], 8, true]));
    assert_eq!(pick(&a["camera"], &["eye", "opening"]), json!([[0.0, 0.0, 3.0], 0.5]));
    let layers = ["alpha", "depth", "direct", "emission", "indirect", "light_other", "light_punctual", "variance"];
    assert_eq!(a["layers"], json!(layers));
    assert_ne!(a["scene_digest"], b["scene_digest"]);
    assert_mentions(&sandbox.run("info a.exr").stdout, &["scene_digest", "adaptive"]);
    let depth = Picture::read(sandbox.path("a.exr"), Some("depth")).unwrap();
    assert!(depth.pixels.len() == 6 && depth.pixels.iter().all(|depth| (depth.x - 3.0).abs() < 1e-5));
}

fn word(bytes: &[u8], offset: usize) -> u32 {
    u32::from_le_bytes(bytes[offset..][..4].try_into().unwrap())
}

fn floats<const N: usize>(bytes: &[u8], offset: usize) -> [f32; N] {
    std::array::from_fn(|index| f32::from_bits(word(bytes, offset + 4 * index)))
}

#[test]
fn luhdr_has_its_fields_at_their_offsets_and_survives_an_exr() {
    let sandbox = Sandbox::new();
    sandbox.run(
        "render wall.gltf -o a.luhdr -o a.exr --size 4x2 --spp 3 --depth 5 --seed 4294967298 --env 1,2,3 \
         --light-sampling projected-solid-angle --secondary-range 7 --device cpu --crop 1,0,3,2",
    );
    let bytes = sandbox.read("a.luhdr");
    assert_eq!((&bytes[..8], bytes.len()), (&b"LUHDR01\0"[..], 256 + 8 * 16));
    let words: Vec<_> = (8..56).step_by(4).map(|offset| word(&bytes, offset)).collect();
    assert_eq!(words, [1, 1, 2, 256, 4, 2, 3, 5, 3, 1 + 8 + 16 + 32 + 128, 2, 1]);
    assert_eq!((floats(&bytes, 80), word(&bytes, 88)), ([7.0], 1));
    assert_eq!(floats(&bytes, 160), [0.0, 0.0, 3.0, 1.0, 2.0, 3.0]);
    let corner = Vec3::new(2.0, 1.0, 0.0) * 3.0 * 0.25_f32.tan();
    let projected = Mat4::from_cols_array(&floats(&bytes, 96)).project_point3(corner);
    assert!(projected.abs_diff_eq(Vec3::new(1.0, 1.0, 0.01 / 3.0), 1e-5), "{projected}");
    assert_eq!([word(&bytes, 256 + 12), word(&bytes, 272 + 12)], [0, 3]);
    assert_eq!(Vec3::from(floats(&bytes, 272)), sandbox.picture("a.exr").pixels[0]);

    sandbox.run("convert a.luhdr -o b.exr");
    sandbox.run("convert b.exr -o b.luhdr");
    sandbox.run("convert a.exr -o c.luhdr");
    assert!(sandbox.read("b.luhdr") == bytes && sandbox.read("c.luhdr") == bytes);
}

#[test]
fn unknown_versions_and_flags_are_refused() {
    let sandbox = with_fixtures();
    for (offset, value, words) in [
        (4, u32::from_le_bytes(*b"R02\0"), "signature"),
        (8, 2, "schema 2"),
        (12, 9, "profile version 9"),
        (16, 5, "sampler version 5"),
        (16, 1, "contradicts"),
        (20, 512, "header size"),
        (24, 5, "bytes"),
        (28, 20_000, "16384"),
        (44, 256 + 128, "flag 256"),
        (200, 1, "unused bytes"),
    ] {
        let mut bytes = sandbox.read("1.luhdr");
        bytes[offset..][..4].copy_from_slice(&u32::to_le_bytes(value));
        sandbox.write("bad.luhdr", bytes);
        assert_refused(&sandbox, 1, "convert bad.luhdr -o old.exr", &["bad.luhdr", words]);
    }
    for (from, to, words) in [
        ("format_version\0string\0\x01\0\0\x002", "format_version\0string\0\x01\0\0\x003", "format version 3"),
        ("sampler_version\0string\0\x01\0\0\x003", "sampler_version\0string\0\x01\0\0\x009", "sampler version 9"),
        ("lampion:learning", "lampion:teaching", "teaching"),
        ("[[0,4]]", "[[4,0]]", "sample_ranges"),
    ] {
        let mut bytes = sandbox.read("2.exr");
        let place = bytes.windows(from.len()).position(|window| window == from.as_bytes()).unwrap();
        bytes[place..][..to.len()].copy_from_slice(to.as_bytes());
        sandbox.write("bad.exr", bytes);
        for command in ["info bad.exr", "convert bad.exr -o old.exr", "merge bad.exr -o old.exr"] {
            assert_refused(&sandbox, 1, command, &["bad.exr", words]);
        }
    }
}

#[test]
fn convert_makes_the_png_that_render_does_and_labels_nothing_falsely() {
    let sandbox = Sandbox::new();
    let looks = "--exposure auto --view aces --transparent";
    sandbox.run(&format!("{SMALL} --spp 2 -o a.exr -o a.png --layers albedo {looks}"));
    sandbox.run(&format!("convert a.exr -o b.png {looks}"));
    assert!(sandbox.read("a.png") == sandbox.read("b.png"));
    assert_eq!(sandbox.json("convert a.png -o plain.exr")["layers"], json!(["alpha"]));
    assert_eq!(sandbox.picture("plain.exr"), sandbox.picture("a.png"));
    sandbox.run("convert a.exr -o albedo.png --layer albedo --view srgb");
    let albedo = Picture::read(sandbox.path("a.exr"), Some("albedo")).unwrap();
    assert!(sandbox.picture("albedo.png").compare(&albedo).unwrap().rmse < 0.005);
    assert_refused(&sandbox, 1, "convert a.png -o a.luhdr", &["a.luhdr", "sampler"]);
    assert_refused(&sandbox, 1, "convert a.exr -o c.png --layer normal", &["no layer \"normal\"", "albedo"]);
}

#[test]
fn resume_goes_on_to_more_samples_and_refuses_changes() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{SMALL} --spp 9 -o whole.exr"));
    assert_mentions(&sandbox.run(&format!("{SMALL} --spp 4 -o a.exr --resume")).stderr, &["afresh"]);
    let before = sandbox.read("a.exr");
    assert_refused(&sandbox, 1, &format!("{SMALL} -o a.exr --resume --seed 2 --fov 9"), &["a.exr", "seed", "camera"]);
    let other_scene = SMALL.replace("cornell", "cornell-glossy");
    assert_refused(&sandbox, 1, &format!("{other_scene} -o a.exr --resume"), &["its scene differs"]);
    assert!(sandbox.read("a.exr") == before);
    let report = sandbox.json(&format!("{SMALL} --spp 9 -o a.exr -o a.png --resume"));
    assert_eq!(pick(&report, &["resumed_samples", "samples", "finished"]), json!([4, 9, true]));
    assert_same_picture(&sandbox, "a.exr", "whole.exr");
    assert_eq!(sandbox.json(&format!("{SMALL} --spp 2 -o a.exr --resume"))["samples"], 9);
    assert_refused(&sandbox, 1, &format!("{SMALL} -o a.png --resume"), &["a.png", "only an EXR"]);
}

#[test]
fn shards_merge_in_any_order_and_gaps_are_unfinished() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{SMALL} --spp 10 -o whole.exr"));
    for index in 1..=3 {
        sandbox.run(&format!("{SMALL} --spp 10 --shard {index}/3 -o {index}.exr"));
    }
    sandbox.run("merge 1.exr 2.exr 3.exr -o a.exr");
    sandbox.run("merge 3.exr 1.exr 2.exr -o b.exr -o b.png");
    assert!(sandbox.read("a.exr") == sandbox.read("b.exr"));
    assert_same_picture(&sandbox, "a.exr", "whole.exr");
    assert_refused(&sandbox, 1, "merge 1.exr a.exr -o old.exr", &["a.exr", "0 to 2 overlap"]);
    assert_refused(&sandbox, 1, "merge 1.exr b.png -o old.exr", &["b.png", "does not record"]);

    assert_mentions(&sandbox.run("merge 1.exr 3.exr -o gap.exr").stderr, &["unfinished", "0 to 2, 6 to 9"]);
    sandbox.run("convert gap.exr -o gap.luhdr");
    assert_refused(&sandbox, 1, &format!("{SMALL} -o gap.luhdr"), &["gap.luhdr", "unfinished", "--force"]);
    for command in [&format!("{SMALL} --spp 1"), "convert a.exr", "merge a.exr"] {
        assert_refused(&sandbox, 1, &format!("{command} -o gap.exr"), &["gap.exr", "--resume", "--force"]);
    }
    assert_eq!(sandbox.json(&format!("{SMALL} -o gap.exr --resume"))["samples"], 10);
    assert_same_picture(&sandbox, "gap.exr", "whole.exr");
}

#[test]
fn impossible_requests_are_refused_before_rendering() {
    let sandbox = Sandbox::new();
    for (status, flags, words) in [
        (2, "-o old.exr --shard 0/2", "from 1"),
        (2, "-o old.exr --shard 1/2 --noise 0.1", "--shard"),
        (2, "-o old.exr --resume --force", "--force"),
        (2, "-o old.exr --crop 1,2,3", "four"),
        (1, "-o old.exr --spp 2 --shard 1/3", "3 shards"),
        (1, "-o old.exr --crop 10,0,3,1", "leaves the picture"),
        (1, "-o old.exr --light-group key=Lamp", "no light is named \"Lamp\""),
        (1, "-o old.exr --resume", "old.exr"),
        (1, "-o a.png --shard 1/2", "EXR"),
        (1, "-o a.png --layers normal", "EXR"),
        (1, "-o a.luhdr --denoise", "EXR or PNG"),
    ] {
        assert_refused(&sandbox, status, &format!("{SMALL} {flags}"), &[words]);
    }
}

#[test]
fn a_noise_target_is_met_or_its_miss_is_told() {
    let sandbox = Sandbox::new();
    let report = sandbox.json(&format!("{SMALL} -o a.exr --noise 0.05"));
    assert!(report["noise"].as_f64().unwrap() <= 0.05 && report["finished"] == true, "{report}");
    assert_mentions(&sandbox.run(&format!("{SMALL} -o a.exr --noise 1e-6 --spp 20")).stderr, &["noise target"]);
}

#[test]
fn without_the_denoiser_the_error_says_how_to_get_it() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("render missing.glb -o a.png --denoise");
    let output = command.env("LAMPION_OIDN", sandbox.path("absent.so")).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_mentions(&String::from_utf8_lossy(&output.stderr), &["Open Image Denoise", "conda install", "LAMPION_OIDN"]);
}

#[test]
fn denoising_lowers_the_error_and_is_marked_as_biased() {
    if let Err(absence) = lampion::Denoiser::load() {
        assert!(std::env::var_os("CI").is_none(), "CI is set, but {absence}");
        return eprintln!("skipped: {absence}");
    }
    let (sandbox, line) = (Sandbox::new(), "render builtin:cornell --size 48 --depth 2 --device cpu");
    sandbox.run(&format!("{line} --spp 64 --seed 1 -o reference.exr"));
    sandbox.run(&format!("{line} --spp 4 --light-sampling uniform-area -o plain.exr -o plain.png"));
    sandbox.run(&format!("{line} --spp 4 --light-sampling uniform-area -o a.exr -o a.png --denoise"));
    assert_eq!(sandbox.picture("a.exr"), sandbox.picture("plain.exr"));
    assert_eq!(sandbox.json("info a.exr")["biased_layers"], json!(["denoised"]));
    let [noisy, denoised] = [None, Some("denoised")].map(|layer| {
        Picture::read(sandbox.path("a.exr"), layer).unwrap().compare(&sandbox.picture("reference.exr")).unwrap().mape
    });
    assert!(denoised < 0.7 * noisy, "{denoised} against {noisy}");
    let is_marked = |name| sandbox.read(name).windows(6).any(|window| window == b"biased");
    assert!(is_marked("a.png") && !is_marked("plain.png"));
    sandbox.run("convert a.exr -o b.png --denoise");
    assert!(sandbox.read("b.png") == sandbox.read("a.png"));
}
