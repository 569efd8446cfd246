//! Finds the kernel's declarations, without looking inside them.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use syn::{Attribute, ImplItem, Item, Meta, UseTree, Visibility};

use crate::error::{Error, Result};

/// A piece of syntax and where it stands.
pub struct Declared<T> {
    pub syntax: T,
    pub file: Rc<Path>,
    pub module: Vec<String>,
}

/// A function or constant, free or in an `impl` block.
pub struct Member {
    pub item: ImplItem,
    pub owner: Option<syn::Type>,
    /// The name of the trait that the block implements.
    pub implements: Option<String>,
}

/// Every item of the kernel, in one namespace.
#[derive(Default)]
pub struct Declarations {
    /// Structs, enums, aliases and traits.
    pub types: BTreeMap<String, Declared<Item>>,
    pub members: Vec<Declared<Member>>,
    private_modules: HashSet<Vec<String>>,
    test_modules: Vec<Vec<String>>,
    /// The names in `pub use`, or for a glob that of the module.
    reexported: HashSet<String>,
}

impl Member {
    pub fn name(&self) -> &syn::Ident {
        match &self.item {
            ImplItem::Fn(function) => &function.sig.ident,
            ImplItem::Const(constant) => &constant.ident,
            _ => unreachable!("only functions and constants are members"),
        }
    }
}

impl Declarations {
    pub fn parse(files: impl IntoIterator<Item = (impl AsRef<Path>, impl AsRef<str>)>) -> Result<Self> {
        let mut files: Vec<_> = files.into_iter().map(|(path, text)| (module_of(path.as_ref()), path, text)).collect();
        // Parents come first, because they say which modules are tests.
        files.sort_by(|a, b| a.0.cmp(&b.0));
        let mut declarations = Self::default();
        for (module, path, text) in files {
            if module == ["builtin"] || declarations.test_modules.iter().any(|test| module.starts_with(test)) {
                continue;
            }
            let file: Rc<Path> = path.as_ref().into();
            let syntax = syn::parse_file(text.as_ref())
                .map_err(|error| Error::refused(&file, &error.span(), error.to_string()))?;
            if !is_test(&syntax.attrs) {
                syntax.items.into_iter().try_for_each(|item| declarations.add(item, &file, &module))?;
            }
        }
        Ok(declarations)
    }

    /// The path by which other crates can name a public item, if there is one.
    pub fn public_path(&self, module: &[String], name: &str) -> Option<String> {
        let visible = (0..module.len()).take_while(|&last| !self.private_modules.contains(&module[..=last])).count();
        let exported = |name: &str| self.reexported.contains(name);
        (visible == module.len() || exported(name) || module.last().is_some_and(|module| exported(module)))
            .then(|| module[..visible].iter().map(|module| format!("{module}::")).collect::<String>() + name)
    }

    fn add(&mut self, item: Item, file: &Rc<Path>, module: &[String]) -> Result<()> {
        let mut add_member = |item, owner, implements| {
            let syntax = Member { item, owner, implements };
            let name = syntax.name();
            let is_taken = |other: &Declared<Member>| other.syntax.owner.is_none() && other.syntax.name() == name;
            if syntax.owner.is_none() && name != "_" && self.members.iter().any(is_taken) {
                return Err(duplicate(file, name));
            }
            self.members.push(Declared { syntax, file: file.clone(), module: module.to_vec() });
            Ok(())
        };
        match &item {
            Item::Fn(syn::ItemFn { attrs, .. })
            | Item::Const(syn::ItemConst { attrs, .. })
            | Item::Impl(syn::ItemImpl { attrs, .. })
            | Item::Struct(syn::ItemStruct { attrs, .. })
            | Item::Enum(syn::ItemEnum { attrs, .. })
            | Item::Type(syn::ItemType { attrs, .. })
            | Item::Trait(syn::ItemTrait { attrs, .. })
            | Item::Static(syn::ItemStatic { attrs, .. })
            | Item::Macro(syn::ItemMacro { attrs, .. })
                if is_test(attrs) => {}
            Item::Fn(_) | Item::Const(_) => add_member(syn::parse_quote!(#item), None, None)?,
            Item::Impl(block) => {
                let implements = block.trait_.as_ref().map(|(_, path, _)| last_name(path));
                for member in &block.items {
                    if let ImplItem::Fn(syn::ImplItemFn { attrs, .. })
                    | ImplItem::Const(syn::ImplItemConst { attrs, .. }) = member
                        && !is_test(attrs)
                    {
                        add_member(member.clone(), Some((*block.self_ty).clone()), implements.clone())?;
                    }
                }
            }
            Item::Struct(syn::ItemStruct { ident, .. })
            | Item::Enum(syn::ItemEnum { ident, .. })
            | Item::Type(syn::ItemType { ident, .. })
            | Item::Trait(syn::ItemTrait { ident, .. }) => {
                let declared = Declared { syntax: item.clone(), file: file.clone(), module: module.to_vec() };
                if self.types.insert(ident.to_string(), declared).is_some() {
                    return Err(duplicate(file, ident));
                }
            }
            Item::Mod(inner) => {
                let path = [module, &[inner.ident.to_string()]].concat();
                if is_test(&inner.attrs) {
                    self.test_modules.push(path);
                    return Ok(());
                }
                for item in inner.content.iter().flat_map(|(_, items)| items) {
                    self.add(item.clone(), file, &path)?;
                }
                if !is_public(&inner.vis) {
                    self.private_modules.insert(path);
                }
            }
            Item::Use(import) if is_public(&import.vis) => self.reexport(&import.tree),
            Item::Use(_) => {}
            _ => return Err(Error::refused(file, &item, "this kind of item is not in the subset")),
        }
        Ok(())
    }

    fn reexport(&mut self, tree: &UseTree) {
        match tree {
            UseTree::Path(path) if matches!(*path.tree, UseTree::Glob(_)) => {
                self.reexported.insert(path.ident.to_string());
            }
            UseTree::Path(path) => self.reexport(&path.tree),
            UseTree::Name(name) => drop(self.reexported.insert(name.ident.to_string())),
            UseTree::Group(group) => group.items.iter().for_each(|tree| self.reexport(tree)),
            UseTree::Rename(_) | UseTree::Glob(_) => {}
        }
    }
}

fn duplicate(file: &Path, name: &syn::Ident) -> Error {
    Error::refused(file, name, format!("`{name}` is declared twice, and all modules share one namespace"))
}

fn module_of(file: &Path) -> Vec<String> {
    let stem: PathBuf = file.with_extension("");
    let mut module: Vec<_> = stem.iter().map(|part| part.to_string_lossy().into_owned()).collect();
    module.pop_if(|last| last == "lib" || last == "mod");
    module
}

pub fn last_name(path: &syn::Path) -> String {
    path.segments.last().map(|segment| segment.ident.to_string()).unwrap_or_default()
}

pub fn is_public(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Public(_))
}

fn is_test(attributes: &[Attribute]) -> bool {
    has_argument(attributes, "cfg", "test")
}

pub fn has_attribute(attributes: &[Attribute], name: &str) -> bool {
    attributes.iter().any(|attribute| attribute.path().is_ident(name))
}

/// Whether there is a `#[name(.., argument, ..)]`. A path counts as its last segment.
pub fn has_argument(attributes: &[Attribute], name: &str, argument: &str) -> bool {
    attributes.iter().any(|attribute| {
        matches!(&attribute.meta, Meta::List(list) if list.path.is_ident(name)
            && list.tokens.clone().into_iter().any(|token| token.to_string() == argument))
    })
}

/// The lines of the doc comment.
pub fn docs(attributes: &[Attribute]) -> Vec<String> {
    let text = |attribute: &Attribute| match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident("doc") => match &pair.value {
            syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }) => Some(text.value()),
            _ => None,
        },
        _ => None,
    };
    let texts: Vec<_> = attributes.iter().filter_map(text).collect();
    texts.iter().flat_map(|text| text.split('\n')).map(|line| line.trim().to_owned()).collect()
}
