//! Types, and the structs, enums and aliases that declare them.

use std::rc::Rc;

use heck::ToShoutySnakeCase;
use syn::spanned::Spanned;
use syn::{GenericArgument, Item, PathArguments, TypeParamBound};

use super::Scope;
use crate::error::Result;
use crate::ir::{Constant, Enum, Field, Struct, Type, Value};
use crate::source::{docs, has_argument, has_attribute, is_public, last_name};

/// The SIMD output imports these from `lampion-lanes`.
const LANE_NAMES: [&str; 9] = ["F32", "U32", "I32", "Mask", "Maybe", "Select", "Lanes", "Words", "Record"];

impl Scope<'_, '_> {
    /// A type, through any reference to it.
    pub fn referent_type(&mut self, ty: &syn::Type) -> Result<Type> {
        match ty {
            syn::Type::Reference(reference) => self.ty(&reference.elem),
            _ => self.ty(ty),
        }
    }

    pub fn ty(&mut self, ty: &syn::Type) -> Result<Type> {
        match ty {
            syn::Type::Paren(inner) => self.ty(&inner.elem),
            syn::Type::Array(array) => Ok(Type::Array(Rc::new(self.ty(&array.elem)?), self.array_length(&array.len)?)),
            syn::Type::ImplTrait(sink) => match sink.bounds.first() {
                Some(TypeParamBound::Trait(bound)) if sink.bounds.len() == 1 => {
                    self.named_type(&last_name(&bound.path), ty)
                }
                _ => self.refuse(ty, "`impl` must name one sink"),
            },
            syn::Type::Path(path) if path.qself.is_none() => {
                let argument = path.path.segments.last().and_then(type_argument);
                match (last_name(&path.path).as_str(), argument) {
                    ("Option", Some(value)) => Ok(Type::Option(Rc::new(self.ty(value)?))),
                    ("Buffer", Some(element)) => Ok(Type::Buffer(Rc::new(self.record(element)?))),
                    ("Output", None) if path.path.segments.len() == 2 => {
                        self.refuse(ty, "write the type itself, not `Self::Output`")
                    }
                    (name, None) => self.named_type(name, ty),
                    _ => self.refuse(ty, "generics are not in the subset"),
                }
            }
            syn::Type::Tuple(_) => self.refuse(ty, "tuples are not in the subset; use a struct"),
            syn::Type::Reference(_) => self.refuse(ty, "references cannot be stored or returned"),
            _ => self.refuse(ty, "this kind of type is not in the subset"),
        }
    }

    pub fn array_length(&mut self, length: &syn::Expr) -> Result<usize> {
        match self.constant_value(length, &Type::U32)?.words()[0] {
            0 => self.refuse(length, "arrays cannot be empty"),
            length => Ok(length as usize),
        }
    }

    pub fn is_type_name(&self, name: &str) -> bool {
        primitive(name).is_some() || name == "Self" || self.items.declarations.types.contains_key(name)
    }

    pub fn named_type(&mut self, name: &str, at: &impl Spanned) -> Result<Type> {
        if let Some(ty) = primitive(name).or_else(|| self.owner.clone().filter(|_| name == "Self")) {
            return Ok(ty);
        }
        let Some(declared) = self.items.declarations.types.get(name) else {
            return self.refuse(at, format!("the type `{name}` is not in the subset"));
        };
        match self.items.types.get(name) {
            Some(Some(ty)) => return Ok(ty.clone()),
            Some(None) => return self.refuse(at, format!("`{name}` is defined in terms of itself")),
            None => self.items.types.insert(name.to_owned(), None),
        };
        let mut scope = Scope::new(self.items, &declared.file);
        if LANE_NAMES.contains(&name) {
            return scope.refuse(&declared.syntax, format!("the name `{name}` is taken by the lane types"));
        }
        let ty = match &declared.syntax {
            Item::Struct(item) => scope.structure(item, &declared.module)?,
            Item::Enum(item) => scope.enumeration(item)?,
            Item::Type(alias) => scope.ty(&alias.ty)?,
            _ => Type::Sink(name.to_owned()),
        };
        if matches!(declared.syntax, Item::Struct(_) | Item::Enum(_)) {
            self.items.program.types.push(ty.clone());
        }
        self.items.types.insert(name.to_owned(), Some(ty.clone()));
        Ok(ty)
    }

    fn record(&mut self, syntax: &syn::Type) -> Result<Type> {
        let ty = self.ty(syntax)?;
        if !ty.is_record() {
            return self.refuse(syntax, format!("`{ty}` is not a record: numbers in structs that derive `Pod`"));
        }
        Ok(ty)
    }

    fn structure(&mut self, item: &syn::ItemStruct, module: &[String]) -> Result<Type> {
        let is_resource = item.generics.lifetimes().next().is_some();
        if item.generics.params.len() > usize::from(is_resource) {
            return self.refuse(&item.generics, "generics are not in the subset");
        }
        if item.fields.is_empty() {
            return self.refuse(&item.ident, "a struct needs a field");
        }
        let mut fields = Vec::new();
        for (position, field) in item.fields.iter().enumerate() {
            let (ty, is_borrowed) = match &field.ty {
                syn::Type::Reference(reference) if is_resource => (self.record(&reference.elem)?, true),
                ty => (self.ty(ty)?, false),
            };
            if is_resource && !(is_public(&field.vis) && (is_borrowed || ty.is_handle())) {
                return self.refuse(&field.ty, "a resource's fields are public, and `&T` or `Buffer<T>`");
            }
            let name = field.ident.as_ref().map_or(position.to_string(), ToString::to_string);
            fields.push(Field { name, docs: docs(&field.attrs), ty, is_public: is_public(&field.vis) });
        }
        let name = item.ident.to_string();
        let public_path = self.items.declarations.public_path(module, &name).filter(|_| is_public(&item.vis));
        if is_resource && public_path.is_none() {
            return self.refuse(&item.ident, "a resource must be public");
        }
        let is_pod = has_argument(&item.attrs, "derive", "Pod");
        let declared = Rc::new(Struct { name, docs: docs(&item.attrs), fields, public_path, is_pod });
        Ok(if is_resource { Type::Resource(declared) } else { Type::Struct(declared) })
    }

    fn enumeration(&mut self, item: &syn::ItemEnum) -> Result<Type> {
        let mut declared =
            Enum { name: item.ident.to_string(), docs: docs(&item.attrs), variants: Vec::new(), default: 0 };
        for variant in &item.variants {
            if !variant.fields.is_empty() {
                return self.refuse(&variant.fields, "enums with data are not in the subset");
            }
            let number = match &variant.discriminant {
                Some((_, number)) => self.constant_value(number, &Type::U32)?.words()[0],
                None => declared.variants.last().map_or(0, |(_, previous)| previous + 1),
            };
            if has_attribute(&variant.attrs, "default") {
                declared.default = number;
            }
            declared.variants.push((variant.ident.to_string(), number));
        }
        let declared = Rc::new(declared);
        for (position, variant) in item.variants.iter().enumerate() {
            let constant = Constant { docs: docs(&variant.attrs), ..variant_constant(&declared, position) };
            self.items.program.constants.push(Rc::new(constant));
        }
        Ok(Type::Enum(declared))
    }
}

pub fn variant_constant(declared: &Rc<Enum>, position: usize) -> Constant {
    let (variant, number) = &declared.variants[position];
    let name = format!("{}_{variant}", declared.name).to_shouty_snake_case();
    Constant { name, docs: Vec::new(), ty: Type::Enum(declared.clone()), value: Value::U32(*number) }
}

pub fn primitive(name: &str) -> Option<Type> {
    match name {
        "f32" => Some(Type::F32),
        "u32" | "usize" => Some(Type::U32),
        "i32" => Some(Type::I32),
        "bool" => Some(Type::Bool),
        _ => None,
    }
}

fn type_argument(segment: &syn::PathSegment) -> Option<&syn::Type> {
    let PathArguments::AngleBracketed(arguments) = &segment.arguments else { return None };
    arguments.args.iter().find_map(|argument| if let GenericArgument::Type(ty) = argument { Some(ty) } else { None })
}
