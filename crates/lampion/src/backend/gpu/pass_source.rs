//! Assembles the shaders of a graph: a pass's own files, then its settings, its ports and the scene interface.

use std::collections::HashSet;

use super::shaders::Target;
use crate::graph::{Access, Buffer, Element, Pass, Plan, Port, Scan};
use crate::wgsl_words::words;

/// Begins every name that is not a pass's to use, so that none of its own can clash.
pub(super) const PRIVATE: &str = "lampion_";

/// What `graph.wgsl` works on. The buffers take the place of the path integrator's first queue.
const STATE: &str = "@group(0) @binding(2) var<storage, read_write> cells: array<u32>;
var<private> own_index: u32;
var<private> own_random: Random;
var<private> closest_rays: u32;
";

/// Stands for the pass's entry until the library's own names are hidden.
const ENTRY: &str = "ENTRY_OF_THE_PASS";

/// The whole shader of `pass`. It starts with the pass's files, each with a line feed after it, unless `target` has
/// directives.
pub(super) fn pass_shader(target: Target, plan: &Plan, pass: &Pass) -> String {
    let imports = Scan::new(&pass.shaders).imports();
    let (mut roots, mut public) =
        (STATE.to_owned(), HashSet::<String>::from_iter(imports.iter().map(|&name| name.into())));
    let mut clearing = String::new();
    for port in &pass.ports {
        let buffer = &plan.buffers[port.buffer];
        let functions = port_functions(port, buffer, plan.spans_picture());
        public.extend(words(&functions).filter(|word| word.is_declared).map(|word| word.text.to_owned()));
        roots += &functions;
        if port.access == Access::Write {
            let (start, words) =
                (start(port, buffer, own_cell(port, buffer, plan.spans_picture())), buffer.words_per_cell());
            clearing += &format!("for (var word = 0u; word < {words}u; word++) {{ cells[{start} + word] = 0u; }}\n");
        }
    }
    roots += &format!("const TILE_BITS = {}u;\n", plan.target(pass).tile_bits);
    roots += &format!("fn run_pass() {{\n{clearing}{ENTRY}(own_random);\n}}\n// {}\n", imports.join(" "));
    let library = hide_names(&target.library(&roots, "pass_stage"), &public).replace(ENTRY, &pass.entry);
    let files = pass.shaders.iter().map(|shader| shader.text.clone() + "\n");
    let settings = plan.settings.iter().map(|setting| setting.wgsl());
    [target.directives().to_owned()].into_iter().chain(files).chain(settings).chain([library]).collect()
}

/// The shader that adds the outputs to the film.
pub(super) fn accumulation_shader(target: Target, plan: &Plan) -> String {
    let (mut roots, mut loads) = (format!("{STATE}const OUTPUTS = {}u;\n", plan.outputs.len()), String::new());
    for (index, output) in plan.outputs.iter().enumerate() {
        let buffer = &plan.buffers[output.mean.buffer];
        let port =
            Port { name: format!("output{index}"), buffer: output.mean.buffer, access: Access::Read, reaches: false };
        roots += &port_functions(&port, buffer, plan.spans_picture());
        let element = if buffer.length > 1 { format!("{}u", output.mean.index) } else { String::new() };
        loads += &format!("load_output{index}({element}), ");
    }
    roots += &format!("fn load_outputs() -> array<vec3f, OUTPUTS> {{ return array({loads}); }}\n");
    target.directives().to_owned() + &target.library(&roots, "accumulate_stage")
}

/// `library` with [`PRIVATE`] before each name that it declares, unless that is `public`.
fn hide_names(library: &str, public: &HashSet<String>) -> String {
    let declared = words(library).filter(|word| word.is_declared && !public.contains(word.text));
    let private: HashSet<_> = declared.map(|word| word.text).collect();
    let (mut hidden, mut copied) = (String::new(), 0);
    for word in words(library).filter(|word| private.contains(word.text)) {
        hidden.extend([&library[copied..word.offset], PRIVATE]);
        copied = word.offset;
    }
    hidden + &library[copied..]
}

impl Element {
    pub(super) fn wgsl(self) -> &'static str {
        match self {
            Self::Color => "vec3f",
            Self::Hit => "RayHit",
            Self::Reservoir => "PointReservoir",
            Self::Float => "f32",
            Self::Vec4f => "vec4f",
            Self::Vec4u => "vec4u",
        }
    }

    /// The expressions that turn `quads` into an element, and `value` into an array of quads.
    fn conversions(self) -> [&'static str; 2] {
        match self {
            Self::Color => ["bitcast<vec3f>(quads[0].xyz)", "array(vec4u(bitcast<vec3u>(value), 0u))"],
            Self::Hit => ["unpack_ray_hit(quads)", "pack_ray_hit(value)"],
            Self::Reservoir => ["unpack_point_reservoir(quads)", "pack_point_reservoir(value)"],
            Self::Float => ["bitcast<f32>(quads[0].x)", "array(vec4u(bitcast<u32>(value)))"],
            Self::Vec4f => ["bitcast<vec4f>(quads[0])", "array(bitcast<vec4u>(value))"],
            Self::Vec4u => ["quads[0]", "array(value)"],
        }
    }
}

fn own_cell(port: &Port, buffer: &Buffer, spans_picture: bool) -> String {
    match port.access {
        _ if !spans_picture => "own_index".into(),
        Access::Write => "scene_wave().first_pixel + own_index".into(),
        _ => format!("cell_at({}u, own_random.pixel)", buffer.tile_bits),
    }
}

/// The expression for the first word of a cell.
fn start(port: &Port, buffer: &Buffer, cell: String) -> String {
    let age = u32::from(port.access == Access::History);
    format!("cell_start({}u, {age}u, {cell}, {}u)", port.buffer, buffer.words_per_cell())
}

/// `store_PORT`, or `load_PORT` and if the pass calls it `load_PORT_at`. An index stays within the cell.
fn port_functions(port: &Port, buffer: &Buffer, spans_picture: bool) -> String {
    let (name, element, words) = (&port.name, buffer.element.wgsl(), buffer.element.words());
    let [unpack, pack] = buffer.element.conversions();
    let (index, offset) = match buffer.length {
        1 => ("", String::new()),
        length => ("index: u32, ", format!(" + min(index, {}u) * {words}u", length - 1)),
    };
    let own_start = start(port, buffer, own_cell(port, buffer, spans_picture));
    if port.access == Access::Write {
        let stores: String =
            (0..words).map(|word| format!("cells[at + {word}u] = quads[{}][{}]; ", word / 4, word % 4)).collect();
        return format!(
            "fn store_{name}({index}value: {element}) {{ let at = {own_start}{offset}; let quads = {pack}; {stores}}}\n"
        );
    }
    let word = |word: u32| if word < words { format!("cells[at + {word}u], ") } else { "0u, ".into() };
    let quads: String = (0..words)
        .step_by(4)
        .map(|first| format!("vec4u({}), ", (first..first + 4).map(word).collect::<String>()))
        .collect();
    let load = |signature: String, start: String| {
        format!(
            "fn {signature} -> {element} {{ let at = {start}{offset}; let quads = array({quads}); return {unpack}; }}\n"
        )
    };
    let anywhere = start(port, buffer, format!("cell_at({}u, pixel)", buffer.tile_bits));
    let gather = port.reaches.then(|| load(format!("load_{name}_at(pixel: u32, {index})"), anywhere));
    load(format!("load_{name}({index})"), own_start) + &gather.unwrap_or_default()
}
