//! The JSON of the main graph or of a subgraph, seen as nodes with pins.

use serde_json::{Value, json};

use super::json::{at, keys, place, plain, remove};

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
    end: End,
    /// Whether it needs a wire, and has none.
    pub is_loose: bool,
}

/// A wire is a reference that holds a name.
#[derive(Clone, Debug, PartialEq)]
enum End {
    /// The keys of the reference, from the top of the file.
    Reference(Vec<String>, Role),
    Name(String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Role {
    /// Its key makes the pin, and so stays without a wire.
    Port,
    /// A call's input, whose pin comes from the subgraph.
    Argument,
    /// A pass's scene or camera, which it may do without.
    Optional,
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

/// The keys of each subgraph, and of the main graph.
pub fn bodies(json: &Value) -> Vec<Vec<String>> {
    keys(&json["subgraphs"]).iter().map(|name| body_keys(Some(name))).chain([body_keys(None)]).collect()
}

/// `start`, and then `more`.
pub fn extended(start: &[String], more: &[&str]) -> Vec<String> {
    start.iter().cloned().chain(more.iter().map(|&key| key.into())).collect()
}

pub fn nodes(json: &Value, body: &[String]) -> Vec<Node> {
    let of_kind = |kind: Kind| keys(&at(json, body)[kind.section()]).into_iter().map(move |key| NodeKey { kind, key });
    let mut nodes: Vec<_> = Kind::ALL.into_iter().flat_map(of_kind).map(|id| node(json, body, id)).collect();
    let names: Vec<_> = nodes.iter().flat_map(|node| &node.outputs).map(|pin| pin.end.clone()).collect();
    for pin in nodes.iter_mut().flat_map(|node| node.inputs.iter_mut().chain(&mut node.outputs)) {
        if let End::Reference(keys, role) = &pin.end {
            pin.is_loose = match at(json, keys) {
                Value::Null => *role != Role::Optional,
                value => !names.contains(&End::Name(plain(value))),
            };
        }
    }
    nodes
}

fn node(json: &Value, body: &[String], id: NodeKey) -> Node {
    let own_keys = extended(body, &[id.kind.section(), &id.key]);
    let own = at(json, &own_keys);
    let pin = |label: String, end| Pin { label, end, is_loose: false };
    let reference = |label: String, more: &[&str], role| pin(label, End::Reference(extended(&own_keys, more), role));
    let named = |label: &str, name: String| pin(label.into(), End::Name(name));
    let ports = |group: &'static str, names: Vec<String>| {
        let suffix = if group == "history" { " (history)" } else { "" };
        let role = if id.kind == Kind::Call { Role::Argument } else { Role::Port };
        names.into_iter().map(move |port| reference(format!("{port}{suffix}"), &[group, &port], role))
    };
    let role = if id.kind == Kind::Pass { Role::Optional } else { Role::Port };
    let mut inputs: Vec<_> = id.kind.references().iter().map(|&key| reference(key.into(), &[key], role)).collect();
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
            // An input that the subgraph has lost keeps its pin, so that its wire can be cut.
            let lost = keys(&own["inputs"]).into_iter().filter(|input| subgraph["inputs"].get(input).is_none());
            inputs.extend(ports("inputs", keys(&subgraph["inputs"]).into_iter().chain(lost).collect()));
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
fn joint<'a>(from: &'a Pin, to: &'a Pin) -> Option<(&'a [String], Role, &'a str)> {
    match (&from.end, &to.end) {
        (End::Reference(keys, role), End::Name(name)) | (End::Name(name), End::Reference(keys, role)) => {
            Some((keys, *role, name))
        }
        _ => None,
    }
}

pub fn are_wired(json: &Value, from: &Pin, to: &Pin) -> bool {
    joint(from, to).is_some_and(|(keys, _, name)| at(json, keys) == name)
}

pub fn wire(json: &mut Value, from: &Pin, to: &Pin) {
    if let Some((keys, _, name)) = joint(from, to) {
        *place(json, keys) = name.into();
    }
}

pub fn unwire(json: &mut Value, from: &Pin, to: &Pin) {
    match joint(from, to) {
        Some((keys, Role::Port, _)) => *place(json, keys) = "".into(),
        Some(([owner @ .., key], ..)) => remove(place(json, owner), key),
        _ => {}
    }
}

/// Names a port whose wire has been cut or not yet drawn, in any of the graph's bodies.
pub fn loose_end(json: &Value) -> Option<String> {
    let is_blank = |pin: &&Pin| matches!(&pin.end, End::Reference(keys, _) if at(json, keys) == "");
    bodies(json).into_iter().find_map(|body| {
        nodes(json, &body).into_iter().find_map(|node| {
            let pin = node.inputs.iter().chain(&node.outputs).find(is_blank)?;
            Some(format!("{}: {} needs a wire at `{}`", body.last()?, node.title, pin.label))
        })
    })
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
pub fn rename(json: &mut Value, body: &[String], id: &mut NodeKey, name: &str) {
    let all = nodes(json, body);
    if all.iter().any(|node| node.id.key == name) {
        return;
    }
    for pin in all.iter().flat_map(|node| node.inputs.iter().chain(&node.outputs)) {
        if let End::Reference(keys, _) = &pin.end
            && let Some(rest) = at(json, keys).as_str().and_then(|text| text.strip_prefix(&id.key))
            && (rest.is_empty() || rest.starts_with('.'))
        {
            *place(json, keys) = format!("{name}{rest}").into();
        }
    }
    let mut owners = vec![extended(body, &[id.kind.section()])];
    if let (Kind::Input, [_, subgraph]) = (id.kind, body) {
        owners.extend(call_inputs(json, subgraph));
    }
    for owner in owners {
        if let Some(value) = at(json, &owner).get(&id.key).cloned() {
            *place(json, &extended(&owner, &[name])) = value;
            remove(place(json, &owner), &id.key);
        }
    }
    id.key = name.into();
}

/// The keys of the inputs of each call of `subgraph`.
fn call_inputs(json: &Value, subgraph: &str) -> Vec<Vec<String>> {
    let sections = bodies(json).into_iter().map(|body| extended(&body, &[Kind::Call.section()]));
    let calls = sections.flat_map(|calls| keys(at(json, &calls)).into_iter().map(move |it| extended(&calls, &[&it])));
    calls.filter(|call| at(json, call)["subgraph"] == subgraph).map(|call| extended(&call, &["inputs"])).collect()
}
