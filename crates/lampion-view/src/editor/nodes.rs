//! The JSON of the main graph or of a subgraph, seen as nodes with pins.

use serde_json::{Value, json};

use super::json::{at, keys, place, plain};

/// The kinds of node, in the order in which data flows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Input,
    Buffer,
    Pass,
    Call,
    Accumulate,
    ToneMap,
    Output,
}

impl Kind {
    pub const ALL: [Self; 7] =
        [Self::Input, Self::Buffer, Self::Pass, Self::Call, Self::Accumulate, Self::ToneMap, Self::Output];

    /// Its key in the file.
    pub fn section(self) -> &'static str {
        ["inputs", "buffers", "passes", "calls", "accumulate", "tone_map", "outputs"][self as usize]
    }

    pub fn name(self) -> &'static str {
        ["input", "buffer", "pass", "call", "accumulate", "tone map", "output"][self as usize]
    }

    /// The keys that each hold a reference to another node.
    pub fn references(self) -> &'static [&'static str] {
        match self {
            Self::Input | Self::Call => &[],
            Self::Buffer => &["size"],
            Self::Pass => &["scene", "camera"],
            Self::Accumulate | Self::ToneMap => &["input"],
            Self::Output => &["from"],
        }
    }

    /// A node without wires, with every key that has a default.
    pub fn blank(self, name: &str) -> Value {
        match self {
            Self::Input => json!("buffer"),
            Self::Buffer => json!({ "size": "", "element": "color", "length": 1, "tile": 1 }),
            Self::Pass => json!({
                "shaders": [format!("{name}.wgsl")], "entry": name, "interface": 1, "capabilities": [], "writes": {}
            }),
            Self::Call => json!({ "subgraph": "" }),
            Self::Accumulate => json!({ "input": "", "index": 0, "limit": 4096 }),
            Self::ToneMap => json!({ "input": "", "exposure": 0.0, "view": "agx" }),
            Self::Output => json!({ "name": name, "from": "" }),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct NodeKey {
    pub kind: Kind,
    /// Its name, or an output's index.
    pub key: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pin {
    pub label: String,
    pub end: End,
}

/// A wire is a reference that holds a name.
#[derive(Clone, Debug, PartialEq)]
pub enum End {
    /// The keys of the reference, from the top of the file.
    Reference(Vec<String>),
    Name(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub id: NodeKey,
    pub title: String,
    pub inputs: Vec<Pin>,
    pub outputs: Vec<Pin>,
}

/// The keys of the main graph, or of a subgraph.
pub fn body_keys(subgraph: Option<&str>) -> Vec<String> {
    subgraph.map_or_else(|| vec!["main".into()], |name| vec!["subgraphs".into(), name.into()])
}

/// `start`, and then `more`.
pub fn extended(start: &[String], more: &[&str]) -> Vec<String> {
    start.iter().cloned().chain(more.iter().map(|&key| key.into())).collect()
}

pub fn nodes(json: &Value, body: &[String]) -> Vec<Node> {
    let of_kind = |kind: Kind| keys(&at(json, body)[kind.section()]).into_iter().map(move |key| NodeKey { kind, key });
    Kind::ALL.into_iter().flat_map(of_kind).map(|id| node(json, body, id)).collect()
}

fn node(json: &Value, body: &[String], id: NodeKey) -> Node {
    let own_keys = extended(body, &[id.kind.section(), &id.key]);
    let own = at(json, &own_keys);
    let reference = |label: String, more: &[&str]| Pin { label, end: End::Reference(extended(&own_keys, more)) };
    let named = |label: &str, name: String| Pin { label: label.into(), end: End::Name(name) };
    let ports = |group: &'static str, names: Vec<String>| {
        let suffix = if group == "history" { " (history)" } else { "" };
        names.into_iter().map(move |port| reference(format!("{port}{suffix}"), &[group, &port]))
    };
    let mut inputs: Vec<_> = id.kind.references().iter().map(|&key| reference(key.into(), &[key])).collect();
    let outputs = match id.kind {
        Kind::Input => vec![named(&plain(own), id.key.clone())],
        Kind::Buffer => {
            inputs.push(named("writer", id.key.clone()));
            vec![named(&plain(&own["element"]), id.key.clone())]
        }
        Kind::Pass => {
            inputs.extend(["reads", "history"].into_iter().flat_map(|group| ports(group, keys(&own[group]))));
            ports("writes", keys(&own["writes"])).collect()
        }
        Kind::Call => {
            let subgraph = &json["subgraphs"][plain(&own["subgraph"])];
            inputs.extend(ports("inputs", keys(&subgraph["inputs"])));
            let names = subgraph["outputs"].as_array().into_iter().flatten().map(|output| plain(&output["name"]));
            names.map(|name| named(&name, format!("{}.{name}", id.key))).collect()
        }
        Kind::Accumulate => vec![named("mean", id.key.clone())],
        Kind::ToneMap => vec![named("shown", id.key.clone())],
        Kind::Output => Vec::new(),
    };
    let name = if id.kind == Kind::Output { plain(&own["name"]) } else { id.key.clone() };
    Node { title: format!("{name} ({})", id.kind.name()), id, inputs, outputs }
}

/// The reference and the name that a wire between these pins would join, if there can be one.
fn joint<'a>(from: &'a Pin, to: &'a Pin) -> Option<(&'a [String], &'a str)> {
    match (&from.end, &to.end) {
        (End::Reference(keys), End::Name(name)) | (End::Name(name), End::Reference(keys)) => Some((keys, name)),
        _ => None,
    }
}

pub fn are_wired(json: &Value, from: &Pin, to: &Pin) -> bool {
    joint(from, to).is_some_and(|(keys, name)| at(json, keys) == name)
}

pub fn wire(json: &mut Value, from: &Pin, to: &Pin) {
    if let Some((keys, name)) = joint(from, to) {
        *place(json, keys) = name.into();
    }
}

/// A port stays, without a buffer; a pass's scene and camera, which it can do without, go.
pub fn unwire(json: &mut Value, from: &Pin, to: &Pin) {
    match joint(from, to) {
        Some(([node @ .., key], _)) if node.len() >= 2 && node[node.len() - 2] == Kind::Pass.section() => {
            super::json::remove(place(json, node), key);
        }
        Some((keys, _)) => *place(json, keys) = "".into(),
        None => {}
    }
}

/// Names a pin that needs a wire, in any of the graph's bodies.
pub fn loose_end(json: &Value) -> Option<String> {
    let subgraphs = keys(&json["subgraphs"]).into_iter().map(|name| body_keys(Some(&name)));
    subgraphs.chain([body_keys(None)]).find_map(|body| {
        nodes(json, &body).into_iter().find_map(|node| {
            let pin = node.inputs.iter().chain(&node.outputs).find(|pin| is_loose(json, pin))?;
            Some(format!("{}: {} needs a wire at `{}`", body.last()?, node.title, pin.label))
        })
    })
}

pub fn is_loose(json: &Value, pin: &Pin) -> bool {
    matches!(&pin.end, End::Reference(keys) if at(json, keys) == "")
}

/// Adds a node under `name`, or under the first free name like it.
pub fn add(json: &mut Value, body: &[String], kind: Kind, name: &str) -> NodeKey {
    let taken: Vec<_> = nodes(json, body).into_iter().map(|node| node.id.key).collect();
    let mut names = [name.to_owned()].into_iter().chain((2..).map(|number| format!("{name}{number}")));
    let free = names.find(|name| !taken.contains(name)).expect("the numbers do not end");
    let section = place(json, &extended(body, &[kind.section()]));
    if kind != Kind::Output {
        *place(section, &[&free]) = kind.blank(&free);
        return NodeKey { kind, key: free };
    }
    let mut outputs = section.as_array().cloned().unwrap_or_default();
    let key = outputs.len().to_string();
    outputs.push(kind.blank(name));
    *section = outputs.into();
    NodeKey { kind, key }
}

/// Gives a node another name and keeps its wires, unless the name is taken. An output's name is one of its values.
pub fn rename(json: &mut Value, body: &[String], id: &mut NodeKey, name: &str) -> bool {
    let all = nodes(json, body);
    if all.iter().any(|node| node.id.key == name) {
        return false;
    }
    for pin in all.iter().flat_map(|node| node.inputs.iter().chain(&node.outputs)) {
        if let End::Reference(keys) = &pin.end
            && let Some(rest) = at(json, keys).as_str().and_then(|text| text.strip_prefix(&id.key))
            && (rest.is_empty() || rest.starts_with('.'))
        {
            *place(json, keys) = format!("{name}{rest}").into();
        }
    }
    let section = place(json, &extended(body, &[id.kind.section()]));
    *place(section, &[name]) = section[&id.key].clone();
    super::json::remove(section, &std::mem::replace(&mut id.key, name.into()));
    true
}
