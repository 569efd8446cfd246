//! Graphs that are exported and edited: what runs, and what is refused with its file and line.

use std::fs;
use std::path::PathBuf;

use lampion::graph::{Graph, TEMPLATES, Template};
use lampion::kernel::random::mix_bits;
use lampion::{Device, Error, Film, Renderer, Settings};
use tempfile::TempDir;

use crate::support::{builtin, has_gpu, small};

const GRAPH: &str = "graph.json";
const SHADE: &str = "veach_shade.wgsl";

struct Export(TempDir);

impl Export {
    fn of(template: &str) -> Self {
        let export = Self(tempfile::tempdir().unwrap());
        Template::named(template).unwrap().export(&export.0).unwrap();
        export
    }

    fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    fn text(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    /// Replaces the first `old`, and returns its line.
    #[track_caller]
    fn edit(&self, file: &str, old: &str, new: &str) -> usize {
        let text = self.text(file);
        let (before, after) = text.split_once(old).unwrap_or_else(|| panic!("{file} lacks {old}"));
        fs::write(self.path(file), [before, new, after].concat()).unwrap();
        1 + before.matches('\n').count()
    }

    fn open(&self) -> lampion::Result<Graph> {
        Graph::open(self.path(GRAPH))
    }
}

fn render(graph: Graph, device: Device) -> lampion::Result<Film> {
    Renderer::new(&builtin("cornell"), device)?.render(&Settings { graph: Some(graph), ..small(20, 2, 1) })
}

#[test]
fn an_export_runs_on_the_cpu_however_an_editor_saves_it() {
    for template in TEMPLATES {
        let export = Export::of(template.name);
        for file in fs::read_dir(&export.0).unwrap().map(|entry| entry.unwrap().path()) {
            let text = "\u{feff}".to_owned() + &fs::read_to_string(&file).unwrap().replace('\n', "\r\n");
            let wide = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
            fs::write(&file, if file.ends_with("primary.wgsl") { wide } else { text.into_bytes() }).unwrap();
        }
        let [own, builtin] = [export.open(), Graph::open(template.name)].map(Result::unwrap);
        assert!(own == builtin);
        assert!(render(own, Device::Cpu).unwrap().picture() == render(builtin, Device::Cpu).unwrap().picture());
    }
}

#[test]
fn graphs_differ_in_whatever_a_render_takes_from_them() {
    let changes = [
        (r#""depth": 1"#, r#""depth": 2"#),
        (r#""limit": 4096"#, r#""limit": 8"#),
        (r#""exposure": 0"#, r#""exposure": 1"#),
    ];
    for (old, new) in changes {
        let export = Export::of("restir-di");
        let before = export.open().unwrap();
        export.edit(GRAPH, old, new);
        assert!(export.open().unwrap() != before, "{new}");
    }
}

#[test]
fn an_export_overwrites_nothing() {
    let export = Export::of("restir-di");
    export.edit(GRAPH, r#""limit": 4096"#, r#""limit": 7"#);
    assert!(TEMPLATES[0].export(&export.0).unwrap_err().to_string().contains("there already"));
    assert_eq!(export.open().unwrap().sample_limit(), 7);
}

#[test]
fn editing_a_pass_changes_the_picture_and_needs_the_gpu() {
    let export = Export::of("veach-guibas-mis");
    export.edit(SHADE, "store_color(color)", "store_color(color.bgr * 0.5)");
    let refusal = render(export.open().unwrap(), Device::Cpu).unwrap_err().to_string();
    assert!(refusal.contains("`transport.shade` is edited") && refusal.contains("--device gpu"), "{refusal}");
    if has_gpu() {
        let [edited, original] =
            [export.open(), Graph::open("veach-guibas-mis")].map(|graph| render(graph.unwrap(), Device::Gpu).unwrap());
        let ratio = edited.picture().mean().z / original.picture().mean().x;
        assert!((ratio - 0.5).abs() < 1e-4, "{ratio}");
        assert!(edited.named_layer("light_only") == original.named_layer("light_only"));
    }
}

#[test]
fn an_edited_pass_stays_within_its_arrays_and_may_use_any_name() {
    let export = Export::of("tiled-vbuffer-nee");
    let pass = "
        var<private> cells = array(1.0, 2.0);
        fn trace(ray: f32) -> f32 { return ray; }
        fn pixel_at(main: u32) -> u32 { return main + 4000000000u; }
        fn tiled_shade(random: Random) {
            let far = pixel_at(random.pixel);
            if random.pixel % 2u == 0u { store_color(vec3f(trace(cells[far]), load_sums_at(far, 1u), -load_sums(far))); }
        }";
    fs::write(export.path("tiled_shade.wgsl"), pass).unwrap();
    let graph = export.open().unwrap();
    if has_gpu() {
        let pixels = render(graph, Device::Gpu).unwrap().picture().pixels;
        // The last element of the array, the end of the last tile's CDF, and an element that nothing has stored.
        assert!(pixels.chunks(2).all(|pair| pair[0].to_array() == [2.0, 1.0, 0.0] && pair[1].length() == 0.0));
    }
}

#[test]
fn mistakes_are_refused_with_file_and_line() {
    let reads = r#""reads": { "hits": "hits" }"#;
    let capabilities = r#""capabilities": ["surface-queries"]"#;
    let store = "store_color(color);";
    // The file, its text before and after, how many lines above that the error is, and what the error says.
    let mistakes = [
        (GRAPH, r#""version": 1"#, r#""version": 2, "novelty": 1"#, 0, "format 2 is unknown"),
        (GRAPH, r#""interface": 1"#, r#""interface": 2"#, 0, "interface 2 is unknown"),
        (GRAPH, r#""entry""#, r#""entrance""#, 0, "unknown field `entrance`"),
        (GRAPH, r#""depth": 1,"#, r#""depth": 1,,"#, 0, "key must be a string"),
        (GRAPH, r#""default": "power""#, r#""default": "square""#, 0, "one of `balance`"),
        (GRAPH, r#""limit": 4096"#, r#""limit": 0"#, 0, "limit must be"),
        (GRAPH, r#""element": "hit""#, r#""element": "hit", "tile": 3"#, 0, "power of two"),
        (GRAPH, reads, r#""reads": { "hits": "color" }"#, 6, "cycle"),
        (GRAPH, reads, r#""reads": { "hits": "camera" }"#, 0, "is a camera, but this takes a buffer"),
        (GRAPH, reads, r#""reads": { "hits": "hots" }"#, 0, "no node \"hots\""),
        (GRAPH, reads, r#""reads": { "hits": "hits", "hits": "hits" }"#, 0, "duplicate"),
        (GRAPH, reads, r#""reads": { "x() {} //": "hits" }"#, 0, "must be a letter"),
        (GRAPH, r#""color": "light_only""#, r#""color": "color""#, 0, "already has a writer"),
        (GRAPH, capabilities, r#""reads": { "back": "color" }, "capabilities": ["surface-queries"]"#, 4, "cycle"),
        (GRAPH, r#""input": "color_mean""#, r#""input": "color_display""#, 0, "cycle"),
        (GRAPH, r#""input": "transport.color""#, r#""input": "transport.hits""#, 0, "is no output"),
        (GRAPH, r#""from": "color_display""#, r#""from": "transport.color""#, 0, "is a buffer"),
        (GRAPH, r#""name": "light_only""#, r#""name": "alpha""#, 0, "of their own"),
        (GRAPH, r#""primary.wgsl""#, r#""missing.wgsl""#, 0, "missing.wgsl"),
        (GRAPH, r#""entry": "primary""#, r#""entry": "first""#, 2, "a function `first`"),
        (SHADE, store, "store_color(color) }", 0, "expected"),
        (SHADE, store, "store_color(colour);", 0, "colour"),
        (SHADE, store, "store_color(1u);", 0, "`color` of vec3f"),
        (SHADE, store, "store_color(vec3f(f32(emitter_count())));", 0, "capability `all-emitters`"),
        (SHADE, store, "store_color(primary_ray(random).origin);", 0, "a `camera` input"),
        (SHADE, store, "store_color(scene_quads_at(0u).a);", 0, "scene_quads_at"),
        (SHADE, "store_color(color);\n}", "store_color(color);", 0, "the file ends"),
        (SHADE, "fn veach_shade(", "fn length(a: RayHit) {} fn veach_shade(", 0, "a word of WGSL"),
        (SHADE, "fn veach_shade(", "fn veach_shade(count: u32, ", 0, "the entry must be"),
        (GRAPH, r#""LIGHT_SELECTOR""#, r#""filter""#, 0, "a word of WGSL"),
        (SHADE, store, "var huge: array<f32, 100000000>;", 0, "limited to 32 KiB"),
        (SHADE, store, "var some: array<vec4f, 1100>; var more: array<vec4f, 1100>;", 0, "limited to 32 KiB"),
        (SHADE, "fn veach_shade(", "var<private> huge: array<mat4x4f, 600>; fn veach_shade(", 0, "limited to 32 KiB"),
        (SHADE, "fn veach_shade(", "const HUGE = array<f32, 9000>(); fn veach_shade(", 0, "limited to 32 KiB"),
        (SHADE, store, "lampion_cells[0] = 1u;", 0, "reserved"),
        (
            SHADE,
            "fn veach_shade(",
            "@group(0) @binding(2) var<storage, read_write> every_cell: array<u32>; fn veach_shade(",
            0,
            "no bindings",
        ),
    ];
    for (file, old, new, above, words) in mistakes {
        let export = Export::of("veach-guibas-mis");
        let edited_line = export.edit(file, old, new);
        let error = export.open().expect_err(new);
        let Error::Graph { file: blamed, line, cause } = &error else { panic!("{error}") };
        assert!(blamed.ends_with(file) && cause.contains(words), "{new}: {error}");
        assert!(*line == edited_line - above, "{new}: {error}");
    }
}

#[test]
fn a_missing_capability_and_a_mistyped_port_name_the_pass() {
    let export = Export::of("ris-projected-solid-angle");
    export.edit(GRAPH, r#", "polygonal-lights""#, "");
    let error = export.open().unwrap_err().to_string();
    assert!(error.contains("shared.wgsl:") && error.contains("`polygonal-lights`, which the pass `shade`"), "{error}");

    let export = Export::of("restir-di");
    export.edit(GRAPH, r#""reservoirs": "spatial_reservoirs""#, r#""reservoirs": "hits""#);
    let error = export.open().unwrap_err().to_string();
    assert!(error.contains("graph.json:") && error.contains("`reservoirs` of RayHit"), "{error}");
}

#[test]
fn an_unedited_pass_is_refused_what_it_cannot_work_with() {
    let export = Export::of("tiled-vbuffer-nee");
    export.edit(GRAPH, r#""min": 1,"#, r#""min": 0,"#);
    let error = export.open().unwrap().with_setting("TILE_PROBES", "0").unwrap_err().to_string();
    assert!(error.contains("needs TILE_PROBES to be an integer from 1"), "{error}");
    export.edit(GRAPH, r#""length": 256"#, r#""length": 64"#);
    assert!(export.open().unwrap_err().to_string().contains("needs a buffer of length 256"));
}

#[test]
fn a_pass_may_fill_most_of_its_memory() {
    let export = Export::of("veach-guibas-mis");
    export.edit(SHADE, "store_color(color);", "var large: array<vec4f, 1900>; store_color(large[random.pixel].xyz);");
    assert!(export.open().unwrap().passes().any(|pass| pass.is_edited));
}

#[test]
fn settings_keep_to_their_ranges() {
    let set = |key, value| Graph::open("ris-projected-solid-angle").unwrap().with_setting(key, value);
    for value in ["0", "33", "2.5", "NaN", "", "8u; fn"] {
        assert!(set("RIS_CANDIDATE_COUNT", value).unwrap_err().to_string().contains("an integer from 1 to 32"));
    }
    assert!(set("CANDIDATES", "1").unwrap_err().to_string().contains("`RIS_TARGET`"));
    assert!(set("RIS_DIFFUSE_ALBEDO", "whole").unwrap() == set("RIS_DIFFUSE_ALBEDO", "1").unwrap());
}

#[test]
fn calls_that_recur_or_multiply_are_refused() {
    let export = Export::of("restir-di");
    let body = |callee: usize| {
        let call = serde_json::json!({ "subgraph": format!("s{callee}") });
        serde_json::json!({ "calls": { "a": call, "b": call }, "outputs": [] })
    };
    for (last, words) in [(body(0), "cycle"), (serde_json::json!({ "outputs": [] }), "more than")] {
        let bodies = (1..=40).map(body).chain([last]).enumerate().map(|(index, body)| (format!("s{index}"), body));
        let subgraphs: serde_json::Value = bodies.collect();
        let graph = serde_json::json!({ "version": 1, "name": "deep", "main": body(0), "subgraphs": subgraphs });
        fs::write(export.path(GRAPH), graph.to_string()).unwrap();
        assert!(export.open().unwrap_err().to_string().contains(words));
    }
}

#[test]
fn a_graph_with_one_word_swapped_renders_or_is_refused() {
    let export = Export::of("restir-di");
    let text = export.text(GRAPH);
    let pieces: Vec<_> = text.split('"').collect();
    let pick = |seed: u32| 1 + 2 * (mix_bits(seed) as usize % (pieces.len() / 2));
    let mut rendered = 0;
    for seed in 0..400 {
        let mut mutant = pieces.clone();
        mutant[pick(2 * seed)] = pieces[pick(2 * seed + 1)];
        fs::write(export.path(GRAPH), mutant.join("\"")).unwrap();
        rendered += usize::from(export.open().and_then(|graph| render(graph, Device::Oracle)).is_ok());
    }
    assert!((10..200).contains(&rendered), "{rendered}");
}
