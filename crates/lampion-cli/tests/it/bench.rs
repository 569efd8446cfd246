//! `lampion bench`. Nothing here depends on how long a render takes.

use serde_json::Value;

use crate::sandbox::{Sandbox, assert_mentions};

const SMALL: &str = "--size 16x12 --depth 1 --device cpu";

fn number(value: &Value, path: &str) -> f64 {
    value.pointer(path).and_then(Value::as_f64).unwrap_or_else(|| panic!("{path} is missing from {value}"))
}

#[test]
fn measures_every_mode() {
    let sandbox = Sandbox::new();
    let line = format!("bench builtin:many-emitters {SMALL} --spp 16,1 --reference-spp 512 -o a.md -o a.json -o a.svg");
    let markdown = sandbox.run(&line).stdout;
    assert_eq!(markdown, sandbox.text("a.md"));
    assert_mentions(&markdown, &["## Cost of one sample", "## Equal samples", "## Equal time", "| form-factor "]);
    assert_mentions(&sandbox.text("a.svg"), &["<svg", "relMSE", "projected-solid-angle"]);

    let report: Value = serde_json::from_str(&sandbox.text("a.json")).unwrap();
    let modes = report["modes"].as_array().unwrap();
    assert_eq!(modes.len(), 4);
    for mode in modes {
        assert!(number(mode, "/readings/1/error/mape") < 0.6 * number(mode, "/readings/0/error/mape"), "{mode}");
        assert!(number(mode, "/closest_rays_per_pixel") >= 1.0 && number(mode, "/shadow_rays_per_pixel") > 0.1);
    }
    for mode in &modes[1..] {
        let affordable = number(mode, "/readings/1/seconds") / number(&modes[0], "/seconds_per_sample");
        assert!((number(mode, "/uniform_area_at_equal_time/1/samples") - affordable.max(1.0)).abs() < 0.51);
    }
    // The reference has 32 times the samples.
    let ratio = number(&modes[0], "/readings/1/error/rel_mse") / number(&report, "/reference_error/rel_mse");
    assert!((10.0..100.0).contains(&ratio), "{ratio}");
}

#[test]
fn takes_a_reference_file_only_if_it_can_judge() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("render builtin:penumbra {SMALL} --spp 256 -o truth.exr"));
    let line = "bench builtin:penumbra --device cpu --modes adaptive --spp 8 --reference truth.exr";
    let report = sandbox.json(&format!("{line} --size 16x12 --depth 1"));
    assert_eq!(report["modes"][1]["light_sampling"], "adaptive");
    assert!((number(&report, "/modes/1/readings/0/error/mean_ratio") - 1.0).abs() < 0.05);
    for (flags, cause) in
        [("--size 8x6 --depth 1", "16x12"), ("--size 16x12", "depth 1"), ("--size 16x12 --depth 1 --seed 0", "seed 0")]
    {
        assert_mentions(&sandbox.run_expecting(1, &format!("{line} {flags}")).stderr, &["truth.exr", cause]);
    }
}

#[cfg(unix)]
#[test]
fn a_scene_name_stays_text_and_a_black_picture_is_no_trouble() {
    let (sandbox, name) = (Sandbox::new(), "<b>`a`&*b*|.gltf");
    sandbox.write(name, sandbox.read("wall.gltf"));
    let printed = sandbox.run(&format!("bench {name} {SMALL} --camera tall --spp 1 --reference-spp 1 -o a.svg"));
    assert_mentions(&printed.stdout, &[&format!("`` {name} ``")]);
    assert_mentions(&sandbox.text("a.svg"), &["&lt;b&gt;`a`&amp;*b*|.gltf"]);
}
