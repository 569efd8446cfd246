//! Prints masked SIMD Rust over the types of `lampion-lanes`.

mod body;
mod expr;
mod types;

use std::collections::HashSet;

use crate::ir::{Binding, Function, Inlining, Local, Program, Sink, Type};
use crate::text::{Text, comma_separated};
use types::lane_type;

const LINTS: &str = "#[allow(unused, missing_docs, unreachable_code, clippy::all)]";

/// The costs up to which a function is always inlined, without and with `#[inline]`. Beyond them LLVM decides.
const TINY: usize = 16;
const SMALL: usize = 96;

/// How each function is declared, and so how it is called.
struct Conventions<'a> {
    scalar_path: &'a str,
    /// These have no target features, so they call only each other and end up within functions that do.
    always_inlined: HashSet<&'a str>,
}

pub fn print(program: &Program, scalar_path: &str) -> String {
    let conventions = Conventions::new(program, scalar_path);
    let mut text = Text::default();
    text.line("// Translated from the scalar kernel by lampion-translate.");
    program.types.iter().for_each(|ty| types::declare(&mut text, ty, scalar_path));
    program.sinks.iter().for_each(|sink| conventions.sink(&mut text, sink));
    program.functions.iter().for_each(|function| conventions.function(&mut text, function));
    text.finish()
}

impl<'a> Conventions<'a> {
    fn new(program: &'a Program, scalar_path: &'a str) -> Self {
        let mut always_inlined = HashSet::new();
        for function in program.functions.iter().filter(|function| function.body.is_some()) {
            let limit = match function.inlining {
                Inlining::Never | Inlining::Cold => continue,
                Inlining::Always => usize::MAX,
                _ if function.operator.is_some() => usize::MAX,
                Inlining::Wanted => SMALL,
                Inlining::Unstated => TINY,
            };
            let is_inlined = |callee: &Function| {
                always_inlined.contains(callee.flat_name.as_str()) || matches!(callee.owner, Some(Type::Sink(_)))
            };
            if function.summary.cost <= limit && function.callees().iter().all(|callee| is_inlined(callee)) {
                always_inlined.insert(function.flat_name.as_str());
            }
        }
        Self { scalar_path, always_inlined }
    }

    fn is_always_inlined(&self, function: &Function) -> bool {
        self.always_inlined.contains(function.flat_name.as_str())
    }

    /// Whether it stays an operator. A trait's method can take neither a mask nor target features.
    fn is_operator(&self, function: &Function) -> bool {
        function.operator.is_some()
            && self.is_always_inlined(function)
            && !function.summary.needs_mask
            && function.parameters.iter().all(|parameter| parameter.binding == Binding::Immutable)
            && function.parameters.iter().any(|parameter| matches!(parameter.ty, Type::Struct(_)))
    }

    /// Whether it stays in an `impl` block. Enums and resources have no lane type of their own to hold it.
    fn is_associated(function: &Function) -> bool {
        function.operator.is_none() && matches!(function.owner, Some(Type::Struct(_) | Type::Sink(_)))
    }

    /// What to call a local. Only associated functions and operators have a `self`.
    fn local_name<'l>(&self, function: &Function, local: &'l Local) -> &'l str {
        let has_self = Self::is_associated(function) || self.is_operator(function);
        if local.name == "self" && !has_self { "_self" } else { &local.name }
    }

    fn signature(&self, function: &Function) -> String {
        let parameter = |parameter: &Local| {
            let reference = match parameter.binding {
                Binding::Shared => "&",
                Binding::Exclusive => "&mut ",
                _ => "",
            };
            match (self.local_name(function, parameter), &parameter.ty) {
                ("self", _) => format!("{reference}self"),
                (name, Type::Resource(resource)) => {
                    format!("{name}: &{}::{}<'_>", self.scalar_path, resource.public_path.as_deref().unwrap_or(""))
                }
                (name, ty) => format!("{name}: {reference}{}", lane_type(ty)),
            }
        };
        let mask = function.summary.needs_mask.then(|| "active: Mask".to_owned());
        let parameters = comma_separated(function.parameters.iter().map(|local| parameter(local)).chain(mask));
        let keeps_name = Self::is_associated(function) || self.is_operator(function);
        let name = if keeps_name { &function.name } else { &function.flat_name };
        match &function.result {
            Type::Unit => format!("fn {name}({parameters})"),
            result => format!("fn {name}({parameters}) -> {}", lane_type(result)),
        }
    }

    fn sink(&self, text: &mut Text, sink: &Sink) {
        text.line("");
        text.comment(&sink.docs);
        text.line(LINTS);
        text.line(format!("pub trait {} {{", sink.name));
        for method in &sink.methods {
            text.comment(&method.docs);
            text.line(self.signature(method) + ";");
        }
        text.line("}");
    }

    fn function(&self, text: &mut Text, function: &Function) {
        let Some(body) = &function.body else { return };
        text.line("");
        let is_operator = self.is_operator(function);
        let mut open_braces = 1;
        if let Some(owner) = function.owner.as_ref().filter(|_| is_operator || Self::is_associated(function)) {
            open_braces += 1;
            match function.operator {
                Some(op) => {
                    let right = function.parameters.get(1).map(|right| lane_type(&right.ty)).unwrap_or_default();
                    text.line(format!("impl core::ops::{op:?}<{right}> for {} {{", lane_type(owner)));
                    text.line(format!("type Output = {};", lane_type(&function.result)));
                }
                None => text.line(format!("impl {owner} {{")),
            }
        }
        if self.is_always_inlined(function) {
            text.line("#[inline(always)]");
        } else {
            open_braces += 1;
            text.line("with_features! {");
            text.line(match function.inlining {
                Inlining::Cold => "#[cold] #[inline(never)]",
                Inlining::Never => "#[inline(never)]",
                _ => "#[inline]",
            });
        }
        text.line(LINTS);
        text.line(format!("{}{} {{", if is_operator { "" } else { "pub " }, self.signature(function)));
        body::print(text, self, function, body);
        (0..open_braces).for_each(|_| text.line("}"));
    }
}
