//! Checks a pass's WGSL without a GPU, and finds the file and the line of what is wrong.

use lampion_kernel::scene::{FORM_FACTOR, Features};
use wgpu::naga::{self, AddressSpace, Span};

use super::pass_source::{PRIVATE, pass_shader};
use super::shaders::Target;
use crate::graph::{Pass, Plan, Source};
use crate::wgsl_words::words;
use crate::{Error, Result};

/// The most that a pass's variables may take together, and any one value. Drivers unroll the clearing of an array, and
/// take minutes to compile a much larger one.
const MAX_VARIABLE_BYTES: u64 = 32 << 10;

/// Fails unless `pass` compiles, and keeps to the scene interface.
pub(crate) fn check_pass(plan: &Plan, pass: &Pass) -> Result<()> {
    pass.shaders.iter().try_for_each(check_file)?;
    if entry_place(pass).is_none() {
        let cause = format!("no shader of `{}` has a function `{}`", pass.name, pass.entry);
        return Err(plan.source.error(pass.line, cause));
    }

    // The interface has the same signatures under all features.
    let features = Features { sampler: FORM_FACTOR, ..Features::default() };
    let source = pass_shader(Target { features, pages: 1, page_bits: 27, has_wide_integers: false }, plan, pass);
    let module = naga::front::wgsl::parse_str(&source).map_err(|error| {
        let labels =
            error.labels().map(|(_, label)| label).filter(|label| !label.is_empty() && *label != error.message());
        let cause = [error.message()].into_iter().chain(labels).collect::<Vec<_>>().join("; ");
        blame(plan, pass, error.labels().map(|(span, _)| span), &cause)
    })?;
    let is_entry = |function: &naga::Function| function.name.as_ref() == Some(&pass.entry);
    if module.functions.iter().any(|(_, own)| is_entry(own) && (own.arguments.len() != 1 || own.result.is_some())) {
        let cause = format!("the entry must be `fn {}(random: Random)`", pass.entry);
        return Err(blame(plan, pass, std::iter::empty(), &cause));
    }
    let shared = module.global_variables.iter().filter(|(_, variable)| variable.space != AddressSpace::Private);
    let spans = shared.map(|(variable, _)| module.global_variables.get_span(variable));
    let mut spans = spans.chain(module.overrides.iter().map(|(constant, _)| module.overrides.get_span(constant)));
    let foreign = spans.find(|&span| locate(pass, span).is_some());
    if foreign.is_some() || module.entry_points.len() > 1 {
        let cause = "a pass has no bindings, shared memory, overrides or entry points; it has ports and settings";
        return Err(blame(plan, pass, foreign.into_iter(), cause));
    }
    if let Some(span) = excess_memory(pass, &module) {
        let cause = format!("the variables and arrays of a pass are limited to {} KiB", MAX_VARIABLE_BYTES >> 10);
        return Err(blame(plan, pass, [span].into_iter(), &cause));
    }
    let mut validator =
        naga::valid::Validator::new(naga::valid::ValidationFlags::all(), naga::valid::Capabilities::default());
    validator.validate(&module).map(drop).map_err(|error| {
        let causes = std::iter::successors(Some(error.as_inner() as &dyn std::error::Error), |cause| cause.source());
        let spans: Vec<_> = error.spans().map(|&(span, _)| span).collect();
        blame(plan, pass, spans.into_iter().rev(), &causes.map(ToString::to_string).collect::<Vec<_>>().join(": "))
    })
}

/// Whether `name` is a keyword or is predeclared. Declaring the latter would change it for the library too.
pub(crate) fn is_wgsl_name(name: &str) -> bool {
    use naga::keywords::wgsl::{BUILTIN_IDENTIFIERS, RESERVED};
    RESERVED.contains(&name) || BUILTIN_IDENTIFIERS.contains(&name)
}

/// Where the pass goes beyond [`MAX_VARIABLE_BYTES`], if it does.
fn excess_memory(pass: &Pass, module: &naga::Module) -> Option<Span> {
    let bytes = |kind| module.types[kind].inner.try_size(module.to_ctx()).map_or(u64::from(u32::MAX), u64::from);
    let globals = module.global_variables.iter().map(|(handle, it)| (module.global_variables.get_span(handle), it.ty));
    let locals = module.functions.iter().flat_map(|(_, naga::Function { local_variables, .. })| {
        local_variables.iter().map(|(handle, it)| (local_variables.get_span(handle), it.ty))
    });
    let mut total = 0;
    let overflowing = globals.chain(locals).filter(|&(span, _)| locate(pass, span).is_some()).find(|&(_, kind)| {
        total += bytes(kind);
        total > MAX_VARIABLE_BYTES
    });
    // Constants, arguments and `let` values are no variables, but drivers copy them into some.
    let oversized = || module.types.iter().find(|&(kind, _)| bytes(kind) > MAX_VARIABLE_BYTES);
    overflowing.map(|(span, _)| span).or_else(|| oversized().map(|(kind, _)| module.types.get_span(kind)))
}

/// Fails on what would reach beyond `shader` once the library follows it.
fn check_file(shader: &Source) -> Result<()> {
    for word in words(&shader.text) {
        let cause = if word.text.starts_with(PRIVATE) {
            format!("names that start with `{PRIVATE}` are reserved")
        } else if word.is_declared && is_wgsl_name(word.text) {
            format!("`{}` is a word of WGSL itself; choose another name", word.text)
        } else {
            continue;
        };
        return Err(shader.error(shader.line(word.offset), cause));
    }
    let text = shader.text.trim_end();
    let Err(error) = naga::front::wgsl::parse_str(text) else { return Ok(()) };
    let at_end = error.labels().any(|(span, _)| span.to_range().is_some_and(|range| range.start >= text.len()));
    if at_end {
        Err(shader.error(shader.line(text.len()), "the file ends before its last declaration does"))
    } else {
        Ok(())
    }
}

/// The index of the file that declares the entry, and its line there.
fn entry_place(pass: &Pass) -> Option<(usize, usize)> {
    pass.shaders.iter().enumerate().find_map(|(index, shader)| {
        let entry = words(&shader.text).find(|word| word.is_declared && word.is_called && word.text == pass.entry)?;
        Some((index, shader.line(entry.offset)))
    })
}

/// The index of the file in which `span` starts, and its line there.
fn locate(pass: &Pass, span: Span) -> Option<(usize, usize)> {
    let mut offset = span.to_range()?.start;
    for (index, shader) in pass.shaders.iter().enumerate() {
        match offset.checked_sub(shader.text.len() + 1) {
            Some(rest) => offset = rest,
            None => return Some((index, shader.line(offset))),
        }
    }
    None
}

/// The error at the first of `spans` that is in the pass's files, or else at its entry. An unedited pass can only be
/// wired wrongly, so then the graph is to blame.
fn blame(plan: &Plan, pass: &Pass, mut spans: impl Iterator<Item = Span>, cause: &str) -> Error {
    let cause = cause.replace(PRIVATE, "");
    let ports =
        pass.ports.iter().map(|port| format!("`{}` of {}", port.name, plan.buffers[port.buffer].element.wgsl()));
    let ports = ports.collect::<Vec<_>>().join(", ");
    let place = spans.find_map(|span| locate(pass, span)).or_else(|| entry_place(pass));
    match place.map(|(index, line)| (&pass.shaders[index], line)) {
        Some((shader, line)) if pass.builtin.is_none() => {
            let text = shader.text.lines().nth(line - 1).unwrap_or_default();
            let uses_port = text.contains("load_") || text.contains("store_");
            shader.error(
                line,
                if uses_port { format!("{cause}; the ports of `{}` are {ports}", pass.name) } else { cause },
            )
        }
        Some((shader, line)) => plan.source.error(
            pass.line,
            format!(
                "the settings, or the ports of `{}` ({ports}), do not fit {}:{line}: {cause}",
                pass.name, shader.name
            ),
        ),
        None => plan.source.error(pass.line, format!("the pass `{}` does not compile: {cause}", pass.name)),
    }
}
