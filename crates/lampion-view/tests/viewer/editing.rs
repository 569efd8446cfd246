//! Opening, changing and saving graphs.

use std::fs;

use eframe::egui::accesskit::Role;
use eframe::egui::{RawInput, ViewportCommand, ViewportEvent, ViewportId, vec2};
use egui_kittest::kittest::Queryable;
use lampion::Settings;
use lampion::graph::{Graph, GraphFile, Template};
use lampion_view::Launch;
use serde_json::Value;

use crate::desk::{Desk, assert_renders, launch, rewrite};

const CORNELL: &str = "builtin:cornell";

/// With the template exported to `mine`, and rendered.
fn editing(template: &str) -> Desk {
    let mut desk = Desk::open(|folder| {
        Template::named(template).unwrap().export(folder.join("mine")).unwrap();
        Launch { graph: Some(folder.join("mine")), ..launch(CORNELL) }
    });
    desk.await_text(&format!("{template}: 8 spp"));
    desk
}

fn json(graph: impl AsRef<std::path::Path>) -> Value {
    serde_json::from_str(&GraphFile::open(graph).unwrap().text).unwrap()
}

fn await_valid(desk: &mut Desk) {
    while desk.copy_command().is_none() && desk.shows("must be valid") {
        std::thread::yield_now();
    }
}

/// Clicks the window's close button, and tells whether the viewer has refused.
fn refuses_to_close(desk: &mut Desk) -> bool {
    desk.harness.input_mut().viewports.entry(ViewportId::ROOT).or_default().events.push(ViewportEvent::Close);
    desk.harness.step();
    let refuses =
        desk.harness.output().viewport_output[&ViewportId::ROOT].commands.contains(&ViewportCommand::CancelClose);
    desk.harness.run_steps(3);
    refuses
}

#[test]
fn a_template_from_the_catalogue_is_changed_and_saved_with_nothing_else_touched() {
    let mut desk = Desk::open(|_| launch(CORNELL));
    desk.click("Edit a graph");
    desk.with(|harness| harness.get_by_label("restir-di").click());
    desk.await_text("restir-di: 8 spp");
    desk.set_number("RESTIR_NEIGHBOUR_COUNT", "2");
    await_valid(&mut desk);
    assert!(desk.copy_command().unwrap().contains(" --graph=builtin:restir-di -DRESTIR_NEIGHBOUR_COUNT=2 "));
    let graph = Graph::open("restir-di").unwrap().with_setting("RESTIR_NEIGHBOUR_COUNT", "2").ok();
    assert_renders(&desk.finished_capture(), CORNELL, |_, settings| Settings { graph: graph.clone(), ..settings });

    desk.click("Save");
    desk.enter(desk.path("mine"));
    let mut expected = json("restir-di");
    expected["settings"]["RESTIR_NEIGHBOUR_COUNT"]["default"] = 2.into();
    assert_eq!(json(desk.path("mine")), expected);
    assert_eq!(Graph::open(desk.path("mine")).ok(), graph);
    let words = |graph| GraphFile::open(graph).unwrap().text.replace(|letter: char| !letter.is_alphabetic(), "");
    assert_eq!(words(desk.path("mine")), words("restir-di".into()), "the keys keep their order");
    assert!(!desk.shows("(unsaved)") && !refuses_to_close(&mut desk));
}

#[test]
fn wires_are_cut_and_drawn_and_an_error_keeps_the_last_picture() {
    let mut desk = editing("veach-guibas-mis");
    let before = desk.finished_capture();
    let input = desk.pin("color_mean (accumulate)", "input", false);
    desk.right_click(input);
    desk.await_text("color_mean (accumulate) needs a wire at `input`");
    assert_eq!(desk.finished_capture(), before);

    desk.drag(desk.pin("transport (call)", "bsdf_only", true), input);
    await_valid(&mut desk);
    assert!(desk.shows("Save the graph first"));
    desk.click("Save");
    assert_eq!(json(desk.path("mine"))["main"]["accumulate"]["color_mean"]["input"], "transport.bsdf_only");
    let (after, graph) = (desk.finished_capture(), Graph::open(desk.path("mine")).ok());
    assert_ne!(after, before);
    assert_renders(&after, CORNELL, |_, settings| Settings { graph, ..settings });
}

#[test]
fn a_renamed_node_keeps_its_wires_and_undo_takes_it_back() {
    let mut desk = editing("veach-guibas-mis");
    desk.click("transport (call)");
    desk.with(|harness| harness.get_by_role_and_label(Role::TextInput, "Rename").focus());
    desk.enter("lights");
    desk.click("Save");
    assert_eq!(json(desk.path("mine"))["main"]["accumulate"]["color_mean"]["input"], "lights.color");
    Graph::open(desk.path("mine")).unwrap();
    desk.click("Undo");
    desk.click("Save");
    assert_eq!(json(desk.path("mine")), json("veach-guibas-mis"));
}

#[test]
fn calls_follow_the_inputs_of_their_subgraph() {
    let mut desk = editing("veach-guibas-mis");
    let inputs = |desk: &Desk| json(desk.path("mine"))["main"]["calls"]["transport"]["inputs"].clone();
    desk.show_tab("VeachGuibasMis");
    desk.with(|harness| harness.get_by_role_and_label(Role::Button, "camera (input)").click_accesskit());
    desk.with(|harness| harness.get_by_role_and_label(Role::TextInput, "Rename").focus());
    desk.enter("eye");
    desk.click("Save");
    assert_eq!(inputs(&desk), serde_json::json!({ "eye": "camera", "scene": "scene", "size": "size" }));
    Graph::open(desk.path("mine")).unwrap();

    let title = desk.harness.get_by_role_and_label(Role::Button, "eye (input)").rect();
    desk.right_click(desk.on_canvas(title.center()));
    desk.click("Remove");
    desk.show_tab("main");
    desk.right_click(desk.pin("transport (call)", "eye", false));
    desk.click("Save");
    assert_eq!(inputs(&desk), serde_json::json!({ "scene": "scene", "size": "size" }));
    assert!(!json(desk.path("mine")).to_string().contains("\"eye\""));
}

#[test]
fn settings_from_the_command_line_outlast_a_change_of_the_file() {
    let mut desk = Desk::open(|folder| {
        Template::named("restir-di").unwrap().export(folder.join("mine")).unwrap();
        let graph_settings = vec![("RESTIR_NEIGHBOUR_COUNT".into(), "2".into())];
        Launch { graph: Some(folder.join("mine")), graph_settings, ..launch(CORNELL) }
    });
    desk.await_text("restir-di: 8 spp");
    rewrite(desk.path("mine/graph.json"), GraphFile::open("restir-di").unwrap().text.replace("restir-di", "second"));
    desk.await_text("second: 8 spp");
    await_valid(&mut desk);
    assert!(desk.copy_command().unwrap().contains(" -DRESTIR_NEIGHBOUR_COUNT=2 ") && !desk.shows("(unsaved)"));
}

#[test]
fn unsaved_edits_are_lost_only_on_request() {
    let mut desk = editing("restir-di");
    let radius = |desk: &Desk| json(desk.path("mine"))["settings"]["RESTIR_RADIUS"]["default"].as_f64();
    desk.set_number("RESTIR_RADIUS", "5");
    assert!(refuses_to_close(&mut desk));
    desk.click("Cancel");
    desk.click("Revert");
    desk.click("Cancel");
    desk.click("Edit a graph");
    desk.with(|harness| harness.get_by_label("tiled-vbuffer-nee").click());
    assert_eq!(radius(&desk), Some(16.0));
    desk.click("Save them");
    assert_eq!(radius(&desk), Some(5.0));
    desk.await_text("tiled-vbuffer-nee: 8 spp");

    desk.set_number("TILE_PROBES", "3");
    desk.click("Close");
    desk.click("Discard them");
    desk.await_text("adaptive: 8 spp");
    assert!(!refuses_to_close(&mut desk));
}

#[test]
fn a_window_that_is_not_drawn_also_asks_before_it_closes() {
    let mut desk = editing("restir-di");
    desk.set_number("RESTIR_RADIUS", "5");
    let (context, mut input) = (desk.harness.ctx.clone(), RawInput::default());
    input.viewports.entry(ViewportId::ROOT).or_default().events.push(ViewportEvent::Close);
    let viewer = desk.harness.state_mut().as_mut().unwrap();
    let output = context.run_logic(&input, |it| eframe::App::logic(viewer, it, &mut eframe::Frame::_new_kittest()));
    assert!(output.viewport_commands[&ViewportId::ROOT].contains(&ViewportCommand::CancelClose));
    desk.await_text("unsaved edits");
}

#[test]
fn a_changed_graph_file_is_followed_unless_edits_would_be_lost() {
    let mut desk = editing("restir-di");
    let path = desk.path("mine/graph.json");
    let named = |name: &str| GraphFile::open("restir-di").unwrap().text.replace("restir-di", name);
    rewrite(&path, named("second"));
    desk.await_text("second: 8 spp");
    rewrite(&path, "{ broken");
    desk.await_text("line 1");

    desk.set_number("RESTIR_RADIUS", "5");
    rewrite(&path, named("third"));
    desk.await_text("has changed");
    desk.click("Save");
    assert_eq!(json(&path)["name"], "third");
    desk.click("Replace it");
    assert_eq!(json(&path)["name"], "second");
    desk.until("cleared the error", |desk| !desk.shows("has changed"));
}

#[test]
fn a_broken_shader_is_named_with_its_line_until_it_is_mended() {
    let mut desk = editing("veach-guibas-mis");
    let path = desk.path("mine/veach_shade.wgsl");
    let shader = fs::read_to_string(&path).unwrap();
    rewrite(&path, format!("\nconst WRONG = missing;\n{shader}"));
    desk.await_text("veach_shade.wgsl:2");
    rewrite(&path, format!("const RIGHT = 1;\n{shader}"));
    desk.await_text("--device gpu");
    rewrite(&path, shader);
    desk.until("recovered", |desk| !desk.shows("--device gpu") && !desk.shows("veach_shade.wgsl:"));
}

#[test]
fn json_of_any_shape_opens_with_an_error_and_keeps_unknown_keys() {
    let odd = r#"{"version":1,"mine":[1],"settings":{"A":3,"B":{"default":1,"min":4,"max":2}},"subgraphs":[7],
        "main":{"passes":{"p":5,"q":{"reads":[1],"writes":"x"}},"calls":{"c":{}},"outputs":{"a":1},"buffers":[{}]}}"#;
    let mut desk = Desk::open(|folder| {
        fs::write(folder.join("odd.json"), odd).unwrap();
        Launch { graph: Some(folder.join("odd.json")), ..launch(CORNELL) }
    });
    desk.await_text("odd.json:1");
    for title in ["p (pass)", "q (pass)", "c (call)", "0 (buffer)", "null (output)"] {
        desk.with(|harness| harness.get_by_role_and_label(Role::Button, title).click_accesskit());
    }
    desk.set_number("B", "3");
    desk.click("Save");
    let mut expected: Value = serde_json::from_str(odd).unwrap();
    expected["settings"]["B"]["default"] = 3.0.into();
    assert_eq!(json(desk.path("odd.json")), expected);
}

#[test]
fn nodes_and_ports_are_added_and_removed() {
    let mut desk = editing("restir-di");
    desk.right_click(desk.harness.get_by_label("Arrange").rect().left_bottom() + vec2(0.0, 30.0));
    desk.click("Add pass");
    desk.with(|harness| harness.get_by_role_and_label(Role::TextInput, "Add to writes").focus());
    desk.enter("result");
    desk.with(|harness| harness.get_by_label("bsdf").click_accesskit());
    desk.await_text("pass (pass) needs a wire at `result`");
    desk.click("Save");
    let pass = &json(desk.path("mine"))["main"]["passes"]["pass"];
    assert!(pass["capabilities"][0] == "bsdf" && pass["writes"]["result"] == "", "{pass}");

    let title = desk.harness.get_by_role_and_label(Role::Button, "pass (pass)").rect();
    desk.right_click(desk.on_canvas(title.center()));
    desk.click("Remove");
    desk.click("Save");
    assert_eq!(json(desk.path("mine"))["main"]["passes"], serde_json::json!({}));
    Graph::open(desk.path("mine")).unwrap();
}
