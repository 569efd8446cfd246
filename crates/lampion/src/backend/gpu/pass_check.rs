//! Checks a pass's WGSL without a GPU, and finds the file and the line of what is wrong.

use lampion_kernel::scene::{FORM_FACTOR, Features};
use wgpu::naga::{self, AddressSpace, Span};

use super::pass_source::{PRIVATE, pass_shader};
use super::shaders::Target;
use crate::graph::{Pass, Plan};
use crate::wgsl_words::words;
use crate::{Error, Result};

/// Fails unless `pass` compiles, and keeps to the scene interface.
pub(crate) fn check_pass(plan: &Plan, pass: &Pass) -> Result<()> {
    for shader in &pass.shaders {
        if let Some(word) = words(&shader.text).find(|word| word.text.starts_with(PRIVATE)) {
            return Err(
                shader.error(shader.line(word.offset), format!("names that start with `{PRIVATE}` are reserved"))
            );
        }
    }
    let declares_entry =
        |text: &str| words(text).any(|word| word.is_declared && word.is_called && word.text == pass.entry);
    if !pass.shaders.iter().any(|shader| declares_entry(&shader.text)) {
        return Err(plan
            .source
            .error(pass.line, format!("no shader of `{}` has a function `{}`", pass.name, pass.entry)));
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
    let shared = module.global_variables.iter().filter(|(_, variable)| variable.space != AddressSpace::Private);
    let spans = shared.map(|(variable, _)| module.global_variables.get_span(variable));
    let mut spans = spans.chain(module.overrides.iter().map(|(constant, _)| module.overrides.get_span(constant)));
    let foreign = spans.find(|&span| locate(pass, span).is_some());
    if foreign.is_some() || module.entry_points.len() > 1 {
        let cause = "a pass has no bindings, shared memory, overrides or entry points; it has ports and settings";
        return Err(blame(plan, pass, foreign.into_iter(), cause));
    }
    let mut validator =
        naga::valid::Validator::new(naga::valid::ValidationFlags::all(), naga::valid::Capabilities::default());
    validator.validate(&module).map(drop).map_err(|error| {
        let causes = std::iter::successors(Some(error.as_inner() as &dyn std::error::Error), |cause| cause.source());
        let spans: Vec<_> = error.spans().map(|&(span, _)| span).collect();
        blame(plan, pass, spans.into_iter().rev(), &causes.map(ToString::to_string).collect::<Vec<_>>().join(": "))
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

/// The error at the first of `spans` that is in the pass's files. An unedited pass can only be wired wrongly, so then
/// the graph is to blame.
fn blame(plan: &Plan, pass: &Pass, mut spans: impl Iterator<Item = Span>, cause: &str) -> Error {
    let cause = cause.replace(PRIVATE, "");
    let ports =
        pass.ports.iter().map(|port| format!("`{}` of {}", port.name, plan.buffers[port.buffer].element.wgsl()));
    let ports = ports.collect::<Vec<_>>().join(", ");
    match spans.find_map(|span| locate(pass, span)).map(|(index, line)| (&pass.shaders[index], line)) {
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
