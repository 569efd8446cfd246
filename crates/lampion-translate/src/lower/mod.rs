//! Lowers syntax to the typed form, on demand from the roots, and refuses what is outside the subset.

mod branch;
mod call;
mod expr;
mod item;
mod pattern;
mod scope;
mod statement;
mod types;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use heck::ToSnakeCase;
use syn::Item;

use crate::error::{Error, Result};
use crate::ir::{Constant, Function, Program, Type};
use crate::source::{Declarations, last_name};
use scope::Scope;

/// A position in [`Declarations::members`].
type MemberId = usize;

#[derive(Clone)]
enum Lowered {
    Function(Rc<Function>),
    Constant(Rc<Constant>),
}

/// The items lowered so far. An entry of `None` is being lowered, so meeting it again is recursion.
struct Items<'a> {
    declarations: &'a Declarations,
    /// By owner, which is empty for free items, and name. Only operators share both.
    index: HashMap<(String, String), Vec<MemberId>>,
    /// What no local may be called.
    global_names: HashSet<String>,
    replaced: HashSet<MemberId>,
    members: HashMap<MemberId, Option<Lowered>>,
    types: HashMap<String, Option<Type>>,
    program: Program,
}

pub fn program(declarations: &Declarations, roots: &[&str], replaced: &[&str]) -> Result<Program> {
    let mut items = Items::new(declarations);
    items.replaced = replaced.iter().map(|name| items.find_by_path(name)).collect::<Result<_>>()?;
    for declared in declarations.types.values() {
        if let Item::Trait(sink) = &declared.syntax {
            Scope::new(&mut items, &declared.file).sink(sink)?;
        }
    }
    roots.iter().try_for_each(|root| items.add_root(root))?;
    Ok(items.program)
}

impl<'a> Items<'a> {
    fn new(declarations: &'a Declarations) -> Self {
        let mut index = HashMap::<_, Vec<_>>::new();
        let mut global_names = HashSet::from(["active".to_owned()]);
        for (id, member) in declarations.members.iter().enumerate() {
            let owner = member.syntax.owner.as_ref().map(|ty| owner_name(declarations, ty)).unwrap_or_default();
            let name = member.syntax.name().to_string();
            global_names.insert(flat_name(&owner, &name));
            index.entry((owner, name)).or_default().push(id);
        }
        Self {
            declarations,
            index,
            global_names,
            replaced: HashSet::new(),
            members: HashMap::new(),
            types: HashMap::new(),
            program: Program::default(),
        }
    }

    fn find(&self, owner: &str, name: &str) -> Vec<MemberId> {
        self.index.get(&(owner.to_owned(), name.to_owned())).cloned().unwrap_or_default()
    }

    fn find_by_path(&self, path: &str) -> Result<MemberId> {
        let (owner, name) = path.rsplit_once("::").unwrap_or(("", path));
        self.find(owner, name).first().copied().ok_or_else(|| Error::UnknownItem(path.to_owned()))
    }

    fn add_root(&mut self, path: &str) -> Result<()> {
        let declarations = self.declarations;
        let members = if let Some(declared) = declarations.types.get(path) {
            let ty = Scope::new(self, &declared.file).named_type(path, &declared.syntax)?;
            self.program.root_types.push(ty.clone());
            item::OPERATORS.iter().flat_map(|(name, _)| self.find(&ty.to_string(), name)).collect()
        } else {
            vec![self.find_by_path(path)?]
        };
        for id in members {
            let member = &declarations.members[id];
            match Scope::new(self, &member.file).member(id, member.syntax.name())? {
                Lowered::Function(function) => self.program.root_functions.push(function),
                Lowered::Constant(constant) => self.program.root_constants.push(constant),
            }
        }
        Ok(())
    }
}

/// The name of the type of an `impl` block, with aliases followed.
fn owner_name(declarations: &Declarations, ty: &syn::Type) -> String {
    let syn::Type::Path(path) = ty else { return "_".to_owned() };
    let name = last_name(&path.path);
    match declarations.types.get(&name).map(|declared| &declared.syntax) {
        Some(Item::Type(alias)) => owner_name(declarations, &alias.ty),
        _ => name,
    }
}

fn flat_name(owner: &str, name: &str) -> String {
    if owner.is_empty() { name.to_owned() } else { format!("{}_{name}", owner.to_snake_case()) }
}
