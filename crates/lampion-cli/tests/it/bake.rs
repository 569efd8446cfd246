//! `lampion bake`.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, assert_mentions, wall};

const PROBES: &str =
    "[{\"position\": [0, 0, 0], \"normal\": [0, 0, 1], \"name\": \"é\"},\n{\"position\": [0, 0, -1]}]\n";

fn read(sandbox: &Sandbox, name: &str) -> Value {
    serde_json::from_str(&sandbox.text(name)).unwrap()
}

#[test]
fn listed_probes_get_irradiance_or_harmonics_however_the_file_was_saved() {
    let sandbox = Sandbox::new();
    let line = "bake wall.gltf --probes probes.json -o out.json --spp 16 --device cpu";
    sandbox.write("probes.json", PROBES);
    assert_mentions(&sandbox.run(line).stderr, &["out.json: 2 probes (1 buried)"]);
    let baked = read(&sandbox, "out.json");
    assert!((baked[0]["irradiance"][1].as_f64().unwrap() - 400.0).abs() < 0.1, "{baked}");
    assert!(baked[0]["standard_error"][1].as_f64().unwrap() < 0.1);
    assert_eq!((&baked[0]["name"], &baked[0]["buried"]), (&json!("é"), &json!(false)));
    assert_eq!(baked[1]["harmonics"], json!(vec![[0.0; 3]; 9]));

    let windows = format!("\u{feff}{}", PROBES.replace('\n', "\r\n"));
    for bytes in [windows.encode_utf16().flat_map(u16::to_le_bytes).collect(), windows.into_bytes()] {
        sandbox.write("probes.json", bytes);
        sandbox.run(line);
        assert_eq!(read(&sandbox, "out.json"), baked);
    }
    sandbox.run(&format!("{line} --punctual none"));
    assert_eq!(read(&sandbox, "out.json")[0]["irradiance"], json!([0.0, 0.0, 0.0]));
}

#[test]
fn grids_triangles_and_lightmaps_are_written() {
    let sandbox = Sandbox::new();
    let bake = |flags: &str| sandbox.json(&format!("bake wall.gltf --device cpu {flags}"));
    bake("--grid 2x1x1 --bounds -2,-1,0,2,1,2 -o grid.json --spp 1");
    assert_eq!(read(&sandbox, "grid.json")[1]["position"], json!([1.0, 0.0, 1.0]));
    assert_eq!(bake("--grid 1x1x2 --bounds -1,-1,-1,1,1,1 -o v.ktx2 --fill-buried --time 0.01")["buried"], 1);
    assert_eq!(read(&sandbox, "v.ktx2.json")["scale"], json!([2.0, 2.0, 2.0]));
    bake("--per-triangle -o triangles.json --spp 1");
    assert_eq!(read(&sandbox, "triangles.json")[1]["triangle"], 1);

    let mut unwrapped = wall();
    sandbox.write("uv.bin", [0_f32, 1.0, 1.0, 1.0, 0.0, 0.0, 1.0, 0.0].map(f32::to_le_bytes).concat());
    let mut push = |list: &str, item| unwrapped[list].as_array_mut().unwrap().push(item);
    push("buffers", json!({ "uri": "uv.bin", "byteLength": 32 }));
    push("bufferViews", json!({ "buffer": 1, "byteLength": 32 }));
    push("accessors", json!({ "bufferView": 1, "componentType": 5126, "count": 4, "type": "VEC2" }));
    unwrapped["meshes"][0]["primitives"][0]["attributes"] = json!({ "POSITION": 0, "TEXCOORD_0": 1, "TEXCOORD_1": 1 });
    unwrapped["nodes"][0]["name"] = json!("../North wall");
    sandbox.write("wall.gltf", unwrapped.to_string());
    bake("--lightmaps -o maps --texels-per-unit 0.5 --only *North* --spp 1 --punctual none --env 1,1,1");
    assert_eq!(read(&sandbox, "maps/lightmaps.json")[0]["file"], "0-___North_wall.exr");
    let lightmap = sandbox.picture("maps/0-___North_wall.exr");
    assert!(lightmap.width == 9 && (lightmap.mean().x - std::f64::consts::PI).abs() < 0.05, "{}", lightmap.mean());
}

#[test]
fn mistakes_are_named_and_leave_no_file() {
    let sandbox = Sandbox::new();
    sandbox.write("zero.json", r#"[{"position": [0, 0, 1], "normal": [0, 0, 0]}]"#);
    sandbox.write("far.json", r#"[{"position": [0, 1e60, 1]}]"#);
    sandbox.write("typo.json", r#"[{"position": [0, 0, 1], "norml": [0, 0, 1]}]"#);
    let files = sandbox.file_count();
    for (status, flags, words) in [
        (1, "--probes zero.json -o o.json", "probe 0 has the normal"),
        (1, "--probes far.json -o o.json", "far.json"),
        (1, "--probes typo.json -o o.json", "unknown field `norml`"),
        (1, "--per-triangle -o o.exr", "must end in .json"),
        (1, "--per-triangle --only lamp -o o.json", "is named \"lamp\""),
        (1, "--per-triangle --light indirect --depth 1 -o o.json", "needs 2"),
        (1, "--grid 2x2x2 -o o.json", "must grow along each axis"),
        (1, "--grid 600x600x600 -o o.ktx2", "the limit is 4194304"),
        (1, "--lightmaps -o maps", "(TEXCOORD_1) is missing from mesh 0"),
        (2, "--per-triangle --size 64 -o o.json", "cannot be used with"),
        (2, "-o o.json", "--probes"),
    ] {
        assert_mentions(
            &sandbox.run_expecting(status, &format!("bake wall.gltf --device cpu {flags}")).stderr,
            &[words],
        );
    }
    assert_eq!(sandbox.file_count(), files);
}
