//! Prints WGSL.

mod body;
mod expr;
mod names;
mod words;

use std::collections::{BTreeSet, HashSet};
use std::fmt::Write;

use heck::ToUpperCamelCase;

use crate::ir::{Binding, Constant, Function, Program, Type};
use crate::text::{Text, comma_separated};

/// A kernel in WGSL.
#[derive(Clone, Debug)]
pub struct Wgsl {
    /// The declarations, each after those that it uses.
    pub items: Vec<WgslItem>,
}

/// One function, struct or constant.
#[derive(Clone, Debug)]
pub struct WgslItem {
    /// Its name in WGSL.
    pub name: String,
    /// Its declaration, with comments.
    pub text: String,
    /// The names that it refers to directly, of other items and of functions that the back end supplies.
    pub uses: Vec<String>,
}

impl Wgsl {
    /// All the declarations.
    pub fn text(&self) -> String {
        self.items.iter().map(|item| item.text.as_str()).collect::<Vec<_>>().join("\n")
    }

    /// Rust for a build script to write and a crate to `include!`: an expression of the type
    /// `&[(&str, &str, &[&str])]`, with each item's name, text and uses.
    pub fn to_rust(&self) -> String {
        let mut rust = "&[\n".to_owned();
        for WgslItem { name, text, uses } in &self.items {
            writeln!(rust, "    ({name:?}, {text:?}, &{uses:?}),").expect("a string takes any text");
        }
        rust + "]\n"
    }
}

/// Collects items as they are first needed.
#[derive(Default)]
struct Module {
    items: Vec<WgslItem>,
    declared: HashSet<String>,
    /// What the item being printed has used so far.
    uses: BTreeSet<String>,
}

pub fn print(program: &Program) -> Wgsl {
    let mut module = Module::default();
    for method in program.sinks.iter().flat_map(|sink| &sink.methods) {
        method.parameters.iter().for_each(|parameter| module.export_type(&parameter.ty));
    }
    program.root_types.iter().for_each(|ty| module.export_type(ty));
    for constant in &program.constants {
        let is_root = program.root_constants.iter().any(|root| root.name == constant.name);
        if is_root || matches!(constant.ty, Type::Enum(_)) && program.root_types.contains(&constant.ty) {
            module.constant(constant);
        }
    }
    for function in program.root_functions.iter().filter(|function| expr::native(function).is_none()) {
        module.function(function);
    }
    Wgsl { items: module.items }
}

impl Module {
    /// Notes that the current item uses `name`, and has `print` declare it the first time.
    fn item(&mut self, name: String, print: impl FnOnce(&mut Self, &mut Text, &str)) -> String {
        if self.declared.insert(name.clone()) {
            let (outer_uses, mut text) = (std::mem::take(&mut self.uses), Text::default());
            print(self, &mut text, &name);
            let uses = std::mem::replace(&mut self.uses, outer_uses).into_iter().collect();
            self.items.push(WgslItem { name: name.clone(), text: text.finish(), uses });
        }
        self.mention(name)
    }

    /// Notes that the current item uses `name`, wherever that is declared.
    fn mention(&mut self, name: String) -> String {
        self.uses.insert(name.clone());
        name
    }

    /// Declares what a back end needs to handle a type.
    fn export_type(&mut self, ty: &Type) {
        match ty {
            Type::Resource(_) => (0..ty.fields().len()).for_each(|position| drop(self.reader(ty, position))),
            Type::Struct(_) => self.packing(ty),
            _ => drop(self.ty(ty)),
        }
    }

    fn ty(&mut self, ty: &Type) -> String {
        let (name, docs) = match ty {
            _ if ty.is_vector() => return format!("vec{}f", ty.words()),
            Type::Struct(declared) => (names::global(&declared.name), &declared.docs[..]),
            Type::Option(_) => (ty.to_string().to_upper_camel_case(), &[][..]),
            Type::Array(element, length) => return format!("array<{}, {length}>", self.ty(element)),
            Type::Enum(_) => return "u32".to_owned(),
            _ => return ty.to_string(),
        };
        self.item(name, |module, text, name| {
            text.comment(docs);
            text.line(format!("struct {name} {{"));
            for (position, field) in ty.fields().iter().enumerate() {
                text.comment(&field.docs);
                text.line(format!("{}: {},", names::field(ty, position), module.ty(&field.ty)));
            }
            text.line("}");
        })
    }

    fn constant(&mut self, constant: &Constant) -> String {
        if !expr::is_finite(&constant.value) {
            return self.literal(&constant.value, &constant.ty);
        }
        self.item(names::global(&constant.name), |module, text, name| {
            text.comment(&constant.docs);
            text.line(format!("const {name} = {};", module.literal(&constant.value, &constant.ty)));
        })
    }

    fn function(&mut self, function: &Function) -> String {
        let name = match function.owner {
            Some(Type::Sink(_)) => format!("sink_{}", function.name),
            _ => names::global(&function.flat_name),
        };
        let Some(block) = &function.body else {
            // The back end's text will name these types.
            for ty in function.parameters.iter().map(|parameter| &parameter.ty).chain([&function.result]) {
                self.ty(ty);
            }
            return self.mention(name);
        };
        self.item(name, |module, text, name| {
            let parameters = function.parameters.iter().filter(|parameter| !parameter.ty.is_handle());
            let parameters = comma_separated(parameters.map(|parameter| {
                let (name, ty) = (names::local(&parameter.name), module.ty(&parameter.ty));
                match parameter.binding {
                    Binding::Exclusive => format!("{name}: ptr<function, {ty}>"),
                    _ => format!("{name}: {ty}"),
                }
            }));
            text.comment(&function.docs);
            text.line(match &function.result {
                Type::Unit => format!("fn {name}({parameters}) {{"),
                result => format!("fn {name}({parameters}) -> {} {{", module.ty(result)),
            });
            module.function_body(text, block, &function.result);
            text.line("}");
        })
    }
}
