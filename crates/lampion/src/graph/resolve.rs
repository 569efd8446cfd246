//! Follows a graph's references, checks their types, and flattens its calls into a [`Plan`].

use std::collections::BTreeMap;

use super::document::{
    AccumulateNode, Body, BufferNode, CallNode, Document, Element, InputKind, PassNode, ToneMapNode,
};
use super::interface::{self, Scan};
use super::plan::{Access, Buffer, MAX_PASSES, Mean, Output, Pass, Plan, Port};
use super::setting::Setting;
use super::source::{Place, Source, listed};
use super::templates::builtin_pass;
use crate::{Result, Settings, ToneMap, View};

/// The most nodes in a graph, with those of a subgraph counted for each call.
const MAX_NODES: usize = 512;
const MAX_SETTINGS: usize = 256;
const MAX_OUTPUTS: usize = 32;
/// The most ports of a pass, and the most files.
const MAX_PORTS: usize = 32;
/// Layers that a capture has for other purposes.
const RESERVED_LAYERS: [&str; 6] = ["alpha", "depth", "variance", "error", "denoised", "block"];

/// Reads a shader that a graph names.
pub(super) type ReadShader<'a> = &'a dyn Fn(&str) -> Result<Source>;

/// What a node gives.
#[derive(Clone, Debug)]
enum Value {
    Input(InputKind),
    Buffer(usize),
    Mean(Mean),
    Call(Vec<(String, Value)>),
    Pass,
}

impl Value {
    fn kind(&self) -> Option<InputKind> {
        match self {
            Self::Input(kind) => Some(*kind),
            Self::Buffer(_) => Some(InputKind::Buffer),
            _ => None,
        }
    }

    fn describe(&self) -> &'static str {
        match self {
            Self::Input(InputKind::Scene) => "a scene",
            Self::Input(InputKind::Camera) => "a camera",
            Self::Input(InputKind::Size) => "a size",
            Self::Input(InputKind::Buffer) | Self::Buffer(_) => "a buffer",
            Self::Mean(Mean { tone_map: None, .. }) => "an accumulate node",
            Self::Mean(_) => "a tone-map node",
            Self::Call(_) => "a call",
            Self::Pass => "a pass",
        }
    }
}

/// One copy of a body.
struct Scope<'a> {
    body: &'a Body,
    place: Place<'a>,
    /// The calls that lead here, each with a dot after it.
    prefix: String,
    /// `None` while the node is being resolved.
    values: BTreeMap<String, Option<Value>>,
}

struct Resolver<'a> {
    document: &'a Document,
    top: Place<'a>,
    read_shader: ReadShader<'a>,
    plan: Plan,
    /// Where each buffer is declared.
    buffer_places: Vec<Place<'a>>,
    /// The subgraphs that are being called.
    callers: Vec<&'a str>,
    nodes: usize,
}

pub(super) fn resolve(source: &Source, document: &Document, read_shader: ReadShader) -> Result<Plan> {
    let top = Place::top(source);
    let (declared, main) = (top.at("settings"), top.at("main"));
    top.at("depth").require(document.depth <= Settings::MAX_DEPTH, "the depth is above the limit")?;
    declared.require(document.settings.len() <= MAX_SETTINGS, format_args!("the limit is {MAX_SETTINGS} settings"))?;
    let settings = document.settings.iter().map(|(name, setting)| Setting::new(name, setting, &declared.at(name)));
    let settings = settings.collect::<Result<_>>()?;
    let plan = Plan { source: source.clone(), settings, buffers: Vec::new(), passes: Vec::new(), outputs: Vec::new() };
    let mut resolver =
        Resolver { document, top, read_shader, plan, buffer_places: Vec::new(), callers: Vec::new(), nodes: 0 };

    let mut inputs = BTreeMap::new();
    for (name, &kind) in &document.main.inputs {
        main.at("inputs").at(name).require(kind != InputKind::Buffer, "only a subgraph's input can be a buffer")?;
        inputs.insert(name.clone(), Some(Value::Input(kind)));
    }
    let outputs =
        resolver.body(Scope { body: &document.main, place: main.clone(), prefix: "".into(), values: inputs })?;
    resolver.take_outputs(outputs, &main.at("outputs"))?;
    resolver.require_writers()?;
    resolver.plan.order_passes()?;
    Ok(resolver.plan)
}

impl<'a> Resolver<'a> {
    /// Resolves every node of a body, and returns its outputs.
    fn body(&mut self, mut scope: Scope<'a>) -> Result<Vec<(String, Value)>> {
        let mut sections = BTreeMap::new();
        for (section, name) in node_names(scope.body) {
            let place = scope.place.at(section).at(name);
            place.require_identifier(name)?;
            if let Some(other) = sections.insert(name, section) {
                return Err(place.error(format!("`{name}` is already the name of one of the `{other}`")));
            }
        }
        for (section, name) in node_names(scope.body) {
            let place = scope.place.at(section).at(name);
            self.node(&mut scope, name, &place)?;
        }
        let mut outputs: Vec<(String, Value)> = Vec::new();
        for (index, output) in scope.body.outputs.iter().enumerate() {
            let place = scope.place.at("outputs").at(index);
            place.require(index < MAX_OUTPUTS, format_args!("the limit is {MAX_OUTPUTS} outputs"))?;
            place.require_identifier(&output.name)?;
            place.require(outputs.iter().all(|(name, _)| *name != output.name), "another output has this name")?;
            outputs.push((output.name.clone(), self.follow(&mut scope, &output.from, &place.at("from"))?));
        }
        Ok(outputs)
    }

    /// The value of a `reference`, which is written at `place`.
    fn follow(&mut self, scope: &mut Scope<'a>, reference: &str, place: &Place) -> Result<Value> {
        let (name, output) = reference.split_once('.').map_or((reference, None), |(name, rest)| (name, Some(rest)));
        match (self.node(scope, name, place)?, output) {
            (Value::Call(outputs), _) => {
                let found = outputs.iter().find(|(own, _)| Some(own.as_str()) == output);
                let known = || listed(outputs.iter().map(|(output, _)| format!("{name}.{output}")));
                let missing = || place.error(format!("{reference:?} is no output; the call has {}", known()));
                found.map(|(_, value)| value.clone()).ok_or_else(missing)
            }
            (value, None) => Ok(value),
            (value, Some(_)) => Err(place.error(format!("`{name}` is {}, and has no outputs", value.describe()))),
        }
    }

    fn follow_to(&mut self, kind: InputKind, scope: &mut Scope<'a>, reference: &str, place: &Place) -> Result<Value> {
        let value = self.follow(scope, reference, place)?;
        let (found, wanted) = (value.describe(), Value::Input(kind).describe());
        place.require(value.kind() == Some(kind), format_args!("`{reference}` is {found}, but this takes {wanted}"))?;
        Ok(value)
    }

    fn follow_to_buffer(&mut self, scope: &mut Scope<'a>, reference: &str, place: &Place) -> Result<usize> {
        let Value::Buffer(buffer) = self.follow_to(InputKind::Buffer, scope, reference, place)? else {
            unreachable!("an input that is a buffer has that buffer as its value")
        };
        Ok(buffer)
    }

    fn node(&mut self, scope: &mut Scope<'a>, name: &str, used_at: &Place) -> Result<Value> {
        if let Some(value) = scope.values.get(name) {
            return value.clone().ok_or_else(|| used_at.error(format!("a cycle runs through `{name}`")));
        }
        self.nodes += 1;
        used_at.require(self.nodes <= MAX_NODES, format_args!("the graph has more than {MAX_NODES} nodes"))?;
        scope.values.insert(name.into(), None);
        let (body, outer) = (scope.body, scope.place.clone());
        let place = |section: &str| outer.at(section).at(name);
        let value = if let Some(node) = body.buffers.get(name) {
            self.buffer(scope, name, node, place("buffers"))?
        } else if let Some(node) = body.passes.get(name) {
            self.pass(scope, name, node, &place("passes"))?
        } else if let Some(node) = body.calls.get(name) {
            self.call(scope, name, node, &place("calls"))?
        } else if let Some(node) = body.accumulate.get(name) {
            self.accumulate(scope, node, &place("accumulate"))?
        } else if let Some(node) = body.tone_map.get(name) {
            self.tone_map(scope, node, &place("tone_map"))?
        } else {
            let known = listed(node_names(body).map(|(_, name)| name));
            return Err(used_at.error(format!("there is no node {name:?}; there are {known}")));
        };
        scope.values.insert(name.into(), Some(value.clone()));
        Ok(value)
    }

    fn buffer(&mut self, scope: &mut Scope<'a>, name: &str, node: &BufferNode, place: Place<'a>) -> Result<Value> {
        self.follow_to(InputKind::Size, scope, &node.size, &place.at("size"))?;
        place.at("length").require((1..=1024).contains(&node.length), "the length must be from 1 to 1024")?;
        place
            .at("tile")
            .require(node.tile.is_power_of_two() && node.tile <= 256, "a tile is a power of two, up to 256")?;
        place.require(self.plan.buffers.len() < MAX_PASSES, format_args!("the limit is {MAX_PASSES} buffers"))?;
        let name = format!("{}{name}", scope.prefix);
        self.plan.buffers.push(Buffer {
            name,
            element: node.element,
            length: node.length,
            tile_bits: node.tile.ilog2(),
        });
        self.buffer_places.push(place);
        Ok(Value::Buffer(self.plan.buffers.len() - 1))
    }

    fn pass(&mut self, scope: &mut Scope<'a>, name: &str, node: &PassNode, place: &Place) -> Result<Value> {
        place.require(self.plan.passes.len() < MAX_PASSES, format_args!("the limit is {MAX_PASSES} passes"))?;
        place.at("interface").require(
            node.interface == interface::VERSION,
            format_args!("scene interface {} is unknown; this Lampion has {}", node.interface, interface::VERSION),
        )?;
        place.at("entry").require_identifier(&node.entry)?;
        for (key, reference, kind) in
            [("scene", &node.scene, InputKind::Scene), ("camera", &node.camera, InputKind::Camera)]
        {
            reference.as_ref().map(|reference| self.follow_to(kind, scope, reference, &place.at(key))).transpose()?;
        }
        let files = place.at("shaders");
        files.require((1..=MAX_PORTS).contains(&node.shaders.len()), format_args!("name 1 to {MAX_PORTS} shaders"))?;
        let read =
            |(index, file): (usize, &String)| (self.read_shader)(file).map_err(|cause| files.at(index).error(cause));
        let shaders = node.shaders.iter().enumerate().map(read).collect::<Result<Vec<_>>>()?;
        let scan = Scan::new(&shaders);
        scan.require_capabilities(name, node)?;
        let ports = self.ports(scope, node, &scan, place)?;
        self.plan.passes.push(Pass {
            name: format!("{}{name}", scope.prefix),
            line: place.line(),
            builtin: builtin_pass(&node.entry, &shaders),
            shaders,
            entry: node.entry.clone(),
            capabilities: node.capabilities.clone(),
            ports,
        });
        Ok(Value::Pass)
    }

    fn ports(&mut self, scope: &mut Scope<'a>, node: &PassNode, scan: &Scan, place: &Place) -> Result<Vec<Port>> {
        place.at("writes").require(!node.writes.is_empty(), "a pass must write a buffer")?;
        let mut ports: Vec<Port> = Vec::new();
        for (key, access, wires) in [
            ("writes", Access::Write, &node.writes),
            ("reads", Access::Read, &node.reads),
            ("history", Access::History, &node.history),
        ] {
            for (name, reference) in wires {
                let place = place.at(key).at(name);
                place.require_identifier(name)?;
                place.require(ports.len() < MAX_PORTS, format_args!("the limit is {MAX_PORTS} ports"))?;
                place.require(ports.iter().all(|port| port.name != *name), "another port has this name")?;
                let buffer = self.follow_to_buffer(scope, reference, &place)?;
                let mut function = format!("load_{name}_at");
                if access == Access::Write {
                    function = format!("store_{name}");
                    let all_ports = self.plan.passes.iter().flat_map(|pass| &pass.ports).chain(&ports);
                    let is_free = all_ports.filter(|port| port.access == access).all(|port| port.buffer != buffer);
                    place.require(is_free, format_args!("`{reference}` already has a writer"))?;
                    let tile = |buffer: usize| self.plan.buffers[buffer].tile_bits;
                    let fits = ports.iter().all(|port| tile(port.buffer) == tile(buffer));
                    place.require(fits, "the buffers that a pass writes must have the same tile")?;
                }
                ports.push(Port { name: name.clone(), buffer, access, reaches: scan.calls(&function) });
            }
        }
        Ok(ports)
    }

    fn call(&mut self, scope: &mut Scope<'a>, name: &str, node: &'a CallNode, place: &Place) -> Result<Value> {
        let subgraphs = &self.document.subgraphs;
        let Some(body) = subgraphs.get(&node.subgraph) else {
            let cause = format!("there is no subgraph {:?}; there are {}", node.subgraph, listed(subgraphs.keys()));
            return Err(place.at("subgraph").error(cause));
        };
        let is_new = !self.callers.contains(&node.subgraph.as_str());
        place.at("subgraph").require(is_new, format_args!("a cycle runs through the subgraph {:?}", node.subgraph))?;
        if let Some(missing) = body.inputs.keys().find(|input| !node.inputs.contains_key(*input)) {
            return Err(place.at("inputs").error(format!("the subgraph's input {missing:?} is not connected")));
        }
        let mut values = BTreeMap::new();
        for (input, reference) in &node.inputs {
            let place = place.at("inputs").at(input);
            let unknown =
                || place.error(format!("there is no input {input:?}; there are {}", listed(body.inputs.keys())));
            let kind = *body.inputs.get(input).ok_or_else(unknown)?;
            values.insert(input.clone(), Some(self.follow_to(kind, scope, reference, &place)?));
        }
        self.callers.push(&node.subgraph);
        let (place, prefix) = (self.top.at("subgraphs").at(&node.subgraph), format!("{}{name}.", scope.prefix));
        let outputs = self.body(Scope { body, place, prefix, values })?;
        self.callers.pop();
        Ok(Value::Call(outputs))
    }

    fn accumulate(&mut self, scope: &mut Scope<'a>, node: &AccumulateNode, place: &Place) -> Result<Value> {
        let buffer = self.follow_to_buffer(scope, &node.input, &place.at("input"))?;
        let Buffer { element, length, tile_bits, .. } = self.plan.buffers[buffer];
        let fits = element == Element::Color && tile_bits == 0;
        place.at("input").require(fits, format_args!("`{}` must hold a color for each pixel", node.input))?;
        place.at("index").require(node.index < length, format_args!("the index must be below the length, {length}"))?;
        let most = Settings::MAX_SAMPLES - 1;
        place
            .at("limit")
            .require((1..=most).contains(&node.limit), format_args!("the limit must be from 1 to {most}"))?;
        Ok(Value::Mean(Mean { buffer, index: node.index, limit: node.limit, tone_map: None }))
    }

    fn tone_map(&mut self, scope: &mut Scope<'a>, node: &ToneMapNode, place: &Place) -> Result<Value> {
        let input = self.follow(scope, &node.input, &place.at("input"))?;
        let Value::Mean(mean @ Mean { tone_map: None, .. }) = input else {
            let cause = format!("`{}` is {}, but this takes an accumulate node", node.input, input.describe());
            return Err(place.at("input").error(cause));
        };
        place.at("exposure").require(node.exposure.is_finite(), "the exposure must be finite")?;
        let named = |name: &String| View::ALL.into_iter().find(|view| view.name() == name);
        let view = node.view.as_ref().map_or(Some(View::default()), named);
        let view =
            view.ok_or_else(|| place.at("view").error(format!("the views are {}", listed(View::ALL.map(View::name)))))?;
        Ok(Value::Mean(Mean { tone_map: Some(ToneMap { exposure: node.exposure, view }), ..mean }))
    }

    fn take_outputs(&mut self, outputs: Vec<(String, Value)>, list: &Place) -> Result<()> {
        list.require(!outputs.is_empty(), "the main graph needs an output")?;
        for (index, (name, value)) in outputs.into_iter().enumerate() {
            let place = list.at(index);
            let Value::Mean(mean) = value else {
                let cause = format!("this is {}, but an output takes an accumulate or tone-map node", value.describe());
                return Err(place.at("from").error(cause));
            };
            let is_free = index == 0 || !RESERVED_LAYERS.contains(&name.trim_end_matches(char::is_numeric));
            place.require(is_free, format_args!("captures have a layer `{name}` of their own"))?;
            let same_limit = self.plan.outputs.iter().all(|output| output.mean.limit == mean.limit);
            place.require(same_limit, "all outputs must be accumulated to the same limit")?;
            self.plan.outputs.push(Output { name, mean });
        }
        Ok(())
    }

    fn require_writers(&self) -> Result<()> {
        for (buffer, place) in self.buffer_places.iter().enumerate() {
            let is_written = self.plan.passes.iter().any(|pass| pass.writes(buffer));
            let is_read = self.plan.uses(buffer) || self.plan.outputs.iter().any(|output| output.mean.buffer == buffer);
            place.require(is_written || !is_read, "this buffer is read, but no pass writes it")?;
        }
        Ok(())
    }
}

/// Each node's section and name.
fn node_names(body: &Body) -> impl Iterator<Item = (&'static str, &String)> {
    let sections: [(_, Vec<_>); 6] = [
        ("inputs", body.inputs.keys().collect()),
        ("buffers", body.buffers.keys().collect()),
        ("passes", body.passes.keys().collect()),
        ("calls", body.calls.keys().collect()),
        ("accumulate", body.accumulate.keys().collect()),
        ("tone_map", body.tone_map.keys().collect()),
    ];
    sections.into_iter().flat_map(|(section, names)| names.into_iter().map(move |name| (section, name)))
}
