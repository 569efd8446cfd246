//! Widgets for a graph's settings, and for the values of one node.

use std::sync::LazyLock;

use eframe::egui::{Button, ComboBox, DragValue, Id, Key, TextEdit, Ui};
use lampion::View;
use serde_json::Value;

use super::canvas::Canvas;
use super::json::{at, keys, place, plain, remove};
use super::nodes::{Kind, extended};

const PORT_GROUPS: [&str; 3] = ["reads", "history", "writes"];

/// Changes the default of each setting.
pub fn settings(ui: &mut Ui, json: &mut Value) {
    for name in keys(&json["settings"]) {
        let declaration = at(json, &["settings", &name]).clone();
        let label = ui.label(&name).on_hover_text(declaration["description"].as_str().unwrap_or_default());
        let changed = match (declaration["choices"].as_array(), declaration["default"].as_f64()) {
            (Some(choices), _) => choice(ui, &name, &declaration["default"], choices.iter().map(plain).collect()),
            (None, Some(value)) => {
                let range = ["min", "max"].map(|end| declaration[end].as_f64().unwrap_or(value));
                number(ui, label.id, value, range, declaration["type"] == "integer")
            }
            (None, None) => text(ui, label.id, &plain(&declaration["default"])).map(Into::into),
        };
        if let Some(value) = changed {
            *place(json, &["settings", &name, "default"]) = value;
        }
    }
}

/// Changes the selected node's name, its ports and the values that are no wires.
pub fn node(ui: &mut Ui, json: &mut Value, canvas: &mut Canvas) {
    let Some(id) = canvas.selected.clone() else {
        ui.weak("Click a node's title to change it. Right-click to add or remove nodes and wires.");
        return;
    };
    ui.strong(format!("{} ({})", id.key, id.kind.name()));
    let own_keys = extended(&canvas.body, &[id.kind.section(), &id.key]);
    let blank = id.kind.blank(&id.key);
    let fields = if id.kind == Kind::Input { vec![None] } else { keys(&blank).into_iter().map(Some).collect() };
    for field in fields.iter().map(Option::as_deref) {
        if field.is_some_and(|key| id.kind.references().contains(&key) || PORT_GROUPS.contains(&key)) {
            continue;
        }
        let keys = extended(&own_keys, field.as_slice());
        let default = at(&blank, field.as_slice());
        let current = Some(at(json, &keys)).filter(|value| !value.is_null()).unwrap_or(default);
        if let Some(value) = value(ui, json, field.unwrap_or("type"), current, default) {
            *place(json, &keys) = value;
        }
    }
    if id.kind == Kind::Pass {
        PORT_GROUPS.iter().for_each(|group| ports(ui, json, &extended(&own_keys, &[group]), group));
    }
    if id.kind != Kind::Output
        && let Some(name) = new_name(ui, "Rename")
    {
        canvas.rename_selected(json, &name);
    }
}

/// One of a node's values, which is of the same type as its `default`.
fn value(ui: &mut Ui, json: &Value, key: &str, current: &Value, default: &Value) -> Option<Value> {
    let label = ui.label(key).id;
    let items = || Vec::from_iter(current.as_array().into_iter().flatten().map(plain));
    match (key, default) {
        ("type", _) => choice(ui, key, current, schema_names("InputKind")),
        ("element", _) => choice(ui, key, current, schema_names("Element")),
        ("subgraph", _) => choice(ui, key, current, keys(&json["subgraphs"])),
        ("view", _) => choice(ui, key, current, View::ALL.map(|view| view.name().to_owned()).into()),
        ("capabilities", _) => {
            let (before, mut after) = (items(), items());
            for name in schema_names("Capability") {
                if ui.checkbox(&mut before.contains(&name), &name).changed() {
                    if before.contains(&name) { after.retain(|own| *own != name) } else { after.push(name) }
                }
            }
            (after != before).then(|| after.into())
        }
        (_, Value::Array(_)) => text(ui, label, &items().join(",")).map(|list| list.split(',').collect()),
        (_, Value::Number(default)) => {
            let range = if default.is_f64() { [-64.0, 64.0] } else { [0.0, u32::MAX.into()] };
            number(ui, label, current.as_f64().unwrap_or_default(), range, !default.is_f64())
        }
        _ => text(ui, label, &plain(current)).map(Into::into),
    }
}

fn ports(ui: &mut Ui, json: &mut Value, group_keys: &[String], group: &str) {
    ui.label(group);
    ui.horizontal_wrapped(|ui| {
        for port in keys(at(json, group_keys)) {
            if ui.small_button(format!("{port} ×")).on_hover_text("Remove the port").clicked() {
                remove(place(json, group_keys), &port);
            }
        }
    });
    if let Some(port) = new_name(ui, &format!("Add to {group}")).filter(|port| at(json, group_keys).get(port).is_none())
    {
        *place(json, &extended(group_keys, &[&port])) = "".into();
    }
}

/// A field for a name, and a button that hands it over.
fn new_name(ui: &mut Ui, action: &str) -> Option<String> {
    let id = Id::new(("new name", action));
    let mut name: String = ui.data(|data| data.get_temp(id)).unwrap_or_default();
    let row = ui.horizontal(|ui| {
        let field = ui.add(TextEdit::singleline(&mut name).hint_text("name").desired_width(90.0));
        let button = ui.add_enabled(!name.is_empty(), Button::new(action));
        let is_entered = field.labelled_by(button.id).lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        !name.is_empty() && (button.clicked() || is_entered)
    });
    let given = row.inner.then(|| std::mem::take(&mut name));
    ui.data_mut(|data| data.insert_temp(id, name));
    given
}

fn choice(ui: &mut Ui, name: &str, current: &Value, choices: Vec<String>) -> Option<Value> {
    let current = plain(current);
    let list = |ui: &mut Ui| choices.into_iter().filter(|it| ui.selectable_label(*it == current, it).clicked()).last();
    ComboBox::from_id_salt(name).selected_text(&current).show_ui(ui, list).inner.flatten().map(Into::into)
}

fn number(ui: &mut Ui, label: Id, before: f64, [min, max]: [f64; 2], is_integer: bool) -> Option<Value> {
    let mut value = before;
    let field = DragValue::new(&mut value).range(min..=max).clamp_existing_to_range(false).update_while_editing(false);
    let speed = ((max - min) / 400.0).clamp(1e-6, 1.0);
    ui.add(if is_integer { field.speed(speed).max_decimals(0) } else { field.speed(speed) }).labelled_by(label);
    (value != before).then(|| if is_integer { (value.round() as i64).into() } else { value.into() })
}

fn text(ui: &mut Ui, label: Id, before: &str) -> Option<String> {
    let mut text = before.to_owned();
    ui.text_edit_singleline(&mut text).labelled_by(label).changed().then_some(text)
}

/// The values of one of the graph format's enumerations.
fn schema_names(kind: &str) -> Vec<String> {
    static SCHEMA: LazyLock<Value> =
        LazyLock::new(|| serde_json::from_str(lampion::graph::SCHEMA).expect("the schema is JSON"));
    SCHEMA["$defs"][kind]["oneOf"].as_array().into_iter().flatten().map(|variant| plain(&variant["const"])).collect()
}
