//! Draws nodes and wires. The JSON is the only state beside the nodes' places.

use eframe::egui::emath::TSTransform;
use eframe::egui::{self, Color32, Id, Pos2, Rect, Ui, vec2};
use egui_snarl::ui::{BackgroundPattern, PinInfo, PinPlacement, SnarlPin, SnarlStyle, SnarlViewer, SnarlWidget};
use egui_snarl::{InPin, InPinId, NodeId, OutPin, OutPinId, Snarl};
use serde_json::Value;

use super::json::{place, remove};
use super::nodes::{self, Kind, Node, NodeKey, Pin, extended};

const COLUMN_WIDTH: f32 = 235.0;
const PIN_ROW_HEIGHT: f32 = 22.0;
/// A node's header, and the gap below it.
const NODE_EXTRA_HEIGHT: f32 = 62.0;
const WIRE_COLOR: Color32 = Color32::from_rgb(226, 170, 80);
const LEAST_ZOOM: f32 = 0.3;
/// A graph that would need less to fit opens at its left end.
const LEGIBLE_ZOOM: f32 = 0.65;

/// The main graph or one subgraph.
pub struct Canvas {
    /// Its keys in the JSON.
    pub body: Vec<String>,
    pub selected: Option<NodeKey>,
    snarl: Snarl<Node>,
    /// What to bring into view.
    unframed: Option<Rect>,
}

impl Canvas {
    pub fn new(json: &Value, body: Vec<String>) -> Self {
        let mut canvas = Self { body, selected: None, snarl: Snarl::new(), unframed: None };
        canvas.follow(json);
        canvas.arrange(json);
        canvas
    }

    pub fn show(&mut self, ui: &mut Ui, json: &mut Value) {
        self.follow(json);
        let style = SnarlStyle {
            collapsible: Some(false),
            pin_placement: Some(PinPlacement::Edge),
            bg_pattern: Some(BackgroundPattern::NoPattern),
            min_scale: Some(LEAST_ZOOM),
            header_drag_space: Some(vec2(0.0, 0.0)),
            ..SnarlStyle::new()
        };
        let framing = self.unframed.take().map(|nodes| (nodes, ui.available_rect_before_wrap()));
        let Self { body, selected, snarl, .. } = self;
        let widget = SnarlWidget::new().id(Id::new(("canvas", &*body))).style(style);
        widget.show(snarl, &mut Hands { json, body, selected, framing }, ui);
    }

    /// Renames the selected node, which keeps its place.
    pub fn rename_selected(&mut self, json: &mut Value, name: &str) {
        let Some(selected) = &mut self.selected else { return };
        let Some(node) = self.snarl.nodes_mut().find(|node| node.id == *selected) else { return };
        nodes::rename(json, &self.body, selected, name);
        node.id = selected.clone();
    }

    /// Puts each node into the column after those that feed it, and brings all into view.
    fn arrange(&mut self, json: &Value) {
        let is_history = |to: &InPinId| self.snarl[to.node].inputs[to.input].label.ends_with("(history)");
        let wires: Vec<_> = self.wires(json).into_iter().filter(|(_, to)| !is_history(to)).collect();
        let ids: Vec<_> = self.snarl.node_ids().map(|(id, _)| id).collect();
        let mut columns = vec![0; ids.iter().map(|id| id.0 + 1).max().unwrap_or(0)];
        for (from, to) in ids.iter().flat_map(|_| &wires) {
            columns[to.node.0] = columns[to.node.0].max(columns[from.node.0] + 1).min(ids.len());
        }
        let mut bounds = Rect::NOTHING;
        for column in 0..=ids.len() {
            let mut top = 0.0;
            // Nodes in the order of what feeds them cross the fewest wires.
            let height = |from: &OutPinId| {
                self.snarl.get_node_info(from.node).map_or(0.0, |node| node.pos.y) as usize + from.output
            };
            let mut members = Vec::from_iter(ids.iter().copied().filter(|id| columns[id.0] == column));
            members.sort_by_cached_key(|&id| {
                wires.iter().filter(|(_, to)| to.node == id).map(|(from, _)| height(from)).max()
            });
            for id in members {
                let Some(node) = self.snarl.get_node_info_mut(id) else { continue };
                let rows = node.value.inputs.len().max(node.value.outputs.len());
                let size = vec2(COLUMN_WIDTH, NODE_EXTRA_HEIGHT + PIN_ROW_HEIGHT * rows as f32);
                node.pos = Pos2::new(COLUMN_WIDTH * column as f32, top);
                top += size.y;
                bounds |= Rect::from_min_size(node.pos, size);
            }
        }
        self.unframed = bounds.is_finite().then(|| bounds.expand(20.0));
    }

    /// Makes the nodes and wires those of `json`.
    fn follow(&mut self, json: &Value) {
        let mut wanted = nodes::nodes(json, &self.body);
        self.selected.take_if(|selected| wanted.iter().all(|node| node.id != *selected));
        for (from, to) in Vec::from_iter(self.snarl.wires()) {
            self.snarl.disconnect(from, to);
        }
        for id in Vec::from_iter(self.snarl.node_ids().map(|(id, _)| id)) {
            match wanted.iter().position(|node| node.id == self.snarl[id].id) {
                Some(index) => self.snarl[id] = wanted.remove(index),
                None => drop(self.snarl.remove_node(id)),
            }
        }
        for (index, node) in wanted.into_iter().enumerate() {
            self.snarl.insert_node(Pos2::new(COLUMN_WIDTH * index as f32, -2.0 * NODE_EXTRA_HEIGHT), node);
        }
        for (from, to) in self.wires(json) {
            self.snarl.connect(from, to);
        }
    }

    fn wires(&self, json: &Value) -> Vec<(OutPinId, InPinId)> {
        let pins = |side: fn(&Node) -> &Vec<Pin>| {
            let of_node = move |(id, node)| side(node).iter().enumerate().map(move |(index, pin)| (id, index, pin));
            Vec::from_iter(self.snarl.node_ids().flat_map(of_node))
        };
        let (outputs, mut wires) = (pins(|node| &node.outputs), Vec::new());
        for (node, input, to) in pins(|node| &node.inputs) {
            let feeding = outputs.iter().filter(|(.., from)| nodes::are_wired(json, from, to));
            wires.extend(
                feeding.map(|&(source, output, _)| (OutPinId { node: source, output }, InPinId { node, input })),
            );
        }
        wires
    }
}

/// Turns what is done on the canvas into changes of the JSON.
struct Hands<'a> {
    json: &'a mut Value,
    body: &'a [String],
    selected: &'a mut Option<NodeKey>,
    /// The nodes' bounds, and where to show them.
    framing: Option<(Rect, Rect)>,
}

fn ends(from: OutPinId, to: InPinId, snarl: &Snarl<Node>) -> (&Pin, &Pin) {
    (&snarl[from.node].outputs[from.output], &snarl[to.node].inputs[to.input])
}

fn show_pin(ui: &mut Ui, pin: &Pin) -> PinInfo {
    ui.add(egui::Label::new(&pin.label).selectable(false));
    PinInfo::circle().with_fill(if pin.is_loose { Color32::RED } else { WIRE_COLOR })
}

impl Hands<'_> {
    fn cut(&mut self, from: OutPinId, to: InPinId, snarl: &Snarl<Node>) {
        let (from, to) = ends(from, to, snarl);
        nodes::unwire(self.json, from, to);
    }
}

impl SnarlViewer<Node> for Hands<'_> {
    fn title(&mut self, node: &Node) -> String {
        node.title.clone()
    }

    fn show_header(&mut self, node: NodeId, _: &[InPin], _: &[OutPin], ui: &mut Ui, snarl: &mut Snarl<Node>) {
        let Node { id, title, .. } = &snarl[node];
        let response = ui.selectable_label(self.selected.as_ref() == Some(id), title);
        if response.clicked() {
            *self.selected = Some(id.clone());
        }
        response.context_menu(|ui| self.show_node_menu(node, &[], &[], ui, snarl));
    }

    fn inputs(&mut self, node: &Node) -> usize {
        node.inputs.len()
    }

    fn outputs(&mut self, node: &Node) -> usize {
        node.outputs.len()
    }

    fn show_input(&mut self, pin: &InPin, ui: &mut Ui, snarl: &mut Snarl<Node>) -> impl SnarlPin + 'static {
        show_pin(ui, &snarl[pin.id.node].inputs[pin.id.input])
    }

    fn show_output(&mut self, pin: &OutPin, ui: &mut Ui, snarl: &mut Snarl<Node>) -> impl SnarlPin + 'static {
        show_pin(ui, &snarl[pin.id.node].outputs[pin.id.output])
    }

    fn connect(&mut self, from: &OutPin, to: &InPin, snarl: &mut Snarl<Node>) {
        let (from, to) = ends(from.id, to.id, snarl);
        nodes::wire(self.json, from, to);
    }

    fn disconnect(&mut self, from: &OutPin, to: &InPin, snarl: &mut Snarl<Node>) {
        self.cut(from.id, to.id, snarl);
    }

    fn drop_outputs(&mut self, pin: &OutPin, snarl: &mut Snarl<Node>) {
        pin.remotes.iter().for_each(|&to| self.cut(pin.id, to, snarl));
    }

    fn drop_inputs(&mut self, pin: &InPin, snarl: &mut Snarl<Node>) {
        pin.remotes.iter().for_each(|&from| self.cut(from, pin.id, snarl));
    }

    fn has_graph_menu(&mut self, _: Pos2, _: &mut Snarl<Node>) -> bool {
        true
    }

    fn show_graph_menu(&mut self, position: Pos2, ui: &mut Ui, snarl: &mut Snarl<Node>) {
        for kind in Kind::ALL {
            if ui.button(format!("Add {}", kind.name())).clicked() {
                let name = kind.name().replace(' ', "_");
                let id = nodes::add(self.json, self.body, kind, &name);
                let node = Node { id: id.clone(), title: name, inputs: Vec::new(), outputs: Vec::new() };
                snarl.insert_node(position, node);
                *self.selected = Some(id);
                ui.close();
            }
        }
    }

    fn has_node_menu(&mut self, _: &Node) -> bool {
        true
    }

    fn show_node_menu(&mut self, node: NodeId, _: &[InPin], _: &[OutPin], ui: &mut Ui, snarl: &mut Snarl<Node>) {
        if ui.button("Remove").clicked() {
            let wires = snarl.wires().filter(|(from, to)| from.node == node || to.node == node);
            wires.for_each(|(from, to)| self.cut(from, to, snarl));
            let NodeKey { kind, key } = &snarl[node].id;
            remove(place(self.json, &extended(self.body, &[kind.section()])), key);
            ui.close();
        }
    }

    fn current_transform(&mut self, to_screen: &mut TSTransform, _: &mut Snarl<Node>) {
        if let Some((nodes, screen)) = self.framing.take() {
            let scaling = (screen.size() / nodes.size()).min_elem().clamp(LEGIBLE_ZOOM, 1.0);
            let margin = (0.5 * (screen.size() - scaling * nodes.size())).max(egui::Vec2::ZERO);
            *to_screen = TSTransform::new(screen.min + margin - scaling * nodes.min, scaling);
        }
    }
}
