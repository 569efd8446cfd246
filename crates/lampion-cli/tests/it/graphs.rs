//! `lampion graph`, `--graph`, and the example in `docs/graphs.md`.

use lampion::{Device, Picture};

use crate::sandbox::{Sandbox, assert_mentions};

const SMALL: &str = "--size 12x8 --device cpu";

#[test]
fn the_list_shows_every_template_with_its_settings() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.json("graph list").as_array().unwrap().len(), 5);
    assert_mentions(
        &sandbox.run("graph list").stdout,
        &["restir-di", "-D RIS_CANDIDATE_COUNT=8 (an integer from 1 to 32)"],
    );
    assert_mentions(&sandbox.run("graph schema").stdout, &["\"subgraphs\""]);
}

#[test]
fn an_exr_has_the_outputs_before_tone_mapping_and_a_png_after() {
    let sandbox = Sandbox::new();
    sandbox.run("graph new veach-guibas-mis mine");
    let graph = sandbox.text("mine/graph.json").replace("4096", "3");
    sandbox.write("mine/graph.json", graph.replacen(r#""exposure": 0"#, r#""exposure": 2, "view": "srgb""#, 1));
    let own = sandbox.json(&format!("render builtin:cornell {SMALL} --graph mine -o a.exr -o a.png"));
    assert_eq!((own["samples"].as_u64(), own["depth"].as_u64()), (Some(3), Some(1)));
    assert!(own["seconds"]["passes"]["transport.shade_bsdf"].is_f64());
    sandbox.run(&format!(
        "render builtin:cornell {SMALL} --graph veach-guibas-mis --spp 3 -o b.exr -o b.png --exposure 2 --view srgb"
    ));
    assert!(
        sandbox.picture("a.exr") == sandbox.picture("b.exr") && sandbox.picture("a.png") == sandbox.picture("b.png")
    );
    assert!(Picture::read(sandbox.path("a.exr"), Some("light_only")).unwrap().mean().x > 0.0);
    assert_mentions(&sandbox.run("info a.exr").stdout, &["veach-guibas-mis", "MIS_HEURISTIC=power"]);
}

#[test]
fn a_folder_with_a_templates_name_must_be_told_from_it() {
    let sandbox = Sandbox::new();
    sandbox.run("graph new restir-di restir-di");
    sandbox.write("restir-di/primary.wgsl", "");
    assert_mentions(&sandbox.run_expecting(1, "graph check restir-di").stderr, &["builtin:restir-di or ./restir-di"]);
    sandbox.run_expecting(1, "graph check ./restir-di");
    sandbox.run("graph check builtin:restir-di");
    sandbox.run("graph list");
}

#[test]
fn history_survives_in_the_file_that_is_resumed() {
    let sandbox = Sandbox::new();
    for flags in ["--spp 6 -o whole.exr", "--spp 3 -o parts.exr", "--spp 6 -o parts.exr --resume"] {
        sandbox.run(&format!("render builtin:many-emitters {SMALL} --graph restir-di {flags}"));
    }
    assert!(sandbox.picture("parts.exr").compare(&sandbox.picture("whole.exr")).unwrap().mape < 1e-6);
}

#[test]
fn requests_that_a_graph_cannot_meet_are_refused_before_rendering() {
    let sandbox = Sandbox::new();
    for (flags, words) in [
        ("--graph restir", "`restir-di`"),
        ("--graph restir-di --shard 1/2", "has history"),
        ("--graph restir-di --noise 0.1", "correlated"),
        ("--graph restir-di --depth 4", "has depth 1"),
        ("--graph restir-di -D RESTIR_RADIUS=0", "graph.json:"),
        ("--graph restir-di -D RADIUS=1", "`RESTIR_RADIUS`"),
        ("--graph restir-di --layers albedo", "its own outputs"),
        ("--graph restir-di -o out.luhdr", "LUHDR"),
        ("--traversal native-query", "ray queries"),
    ] {
        let printed = sandbox.run_expecting(1, &format!("render builtin:cornell {SMALL} --spp 2 -o out.exr {flags}"));
        assert_mentions(&printed.stderr, &[words]);
        assert!(!sandbox.path("out.exr").exists());
    }
}

#[test]
fn bench_sweeps_the_graphs_that_have_a_setting() {
    let sandbox = Sandbox::new();
    let graphs =
        "--graph veach-guibas-mis,ris-projected-solid-angle --sweep RIS_CANDIDATE_COUNT=1,32 --sweep RIS_TARGET=0,1";
    let report = sandbox
        .json(&format!("bench builtin:many-emitters {SMALL} --spp 16 --reference-spp 512 {graphs} -o r.md -o r.svg"));
    let rows = report["modes"].as_array().unwrap();
    assert_eq!(rows.len(), 5);
    assert_eq!(rows[4]["name"], "ris-projected-solid-angle RIS_CANDIDATE_COUNT=32 RIS_TARGET=1");
    assert_eq!(rows[4]["pass_seconds"].as_object().unwrap().len(), 2);
    let mape = |row: usize| rows[row]["readings"][0]["error"]["mape"].as_f64().unwrap();
    assert!(mape(4) < mape(2) && mape(4) < mape(0));
    assert_mentions(&sandbox.text("r.md"), &["Passes of one sample", "`veach-guibas-mis` (samples)"]);
}

/// Runs the commands, writes the shaders and applies the changes, as the guide shows them.
#[test]
fn the_guides_example_gives_a_better_estimator_of_the_same_picture() {
    if !lampion::devices().iter().any(|info| info.device == Device::Gpu && info.refusal.is_none()) {
        assert!(std::env::var_os("CI").is_none(), "CI is set, but there is no usable GPU adapter");
        return eprintln!("no usable GPU adapter: skipped");
    }
    let guide = include_str!("../../../../docs/graphs.md").replace("\r\n", "\n");
    let example = guide.split("\n## ").find(|section| section.starts_with("Your own estimator")).unwrap();
    let sandbox = Sandbox::new();
    for (language, block) in example.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
        let side = |other: char| {
            let lines = block.lines().filter(|line| !line.starts_with(other));
            lines.map(|line| line[1..].to_owned() + "\n").collect::<String>()
        };
        match language {
            "sh" => block.replace("\\\n", "").lines().for_each(|line| drop(sandbox.run(&line["lampion".len()..]))),
            "wgsl" => sandbox.write("mine/veach_shade.wgsl", block),
            "diff" => {
                let graph = sandbox.text("mine/graph.json");
                assert_mentions(&graph, &[&side('+')]);
                sandbox.write("mine/graph.json", graph.replacen(&side('+'), &side('-'), 1));
            }
            _ => panic!("the example has a block of {language}"),
        }
    }
    let report: serde_json::Value = serde_json::from_str(&sandbox.text("report.json")).unwrap();
    let error = |row: usize, kind: &str| report["modes"][row]["readings"][0]["error"][kind].as_f64().unwrap();
    assert!((error(2, "mean_ratio") - 1.0).abs() < 0.02 && error(2, "mape") < 0.6 * error(0, "mape"), "{report}");
}
