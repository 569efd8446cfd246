//! Functions, constants and sinks.

use std::mem;
use std::rc::Rc;

use syn::spanned::Spanned;
use syn::{Attribute, FnArg, ImplItem, ReturnType, Signature, TraitItem};

use super::{Lowered, MemberId, Scope, flat_name};
use crate::analysis::Summary;
use crate::error::Result;
use crate::evaluate::evaluate;
use crate::ir::{Binding, Constant, Expr, ExprKind, Function, Inlining, Local, Op, Sink, Statement, Type, Value};
use crate::source::{Member, docs, has_argument, has_attribute};

/// The operators that a struct may implement, by the name of the method.
pub const OPERATORS: [(&str, Op); 5] =
    [("add", Op::Add), ("sub", Op::Sub), ("mul", Op::Mul), ("div", Op::Div), ("neg", Op::Neg)];

impl Scope<'_, '_> {
    /// The function or constant, which is lowered at its first use.
    pub(super) fn member(&mut self, id: MemberId, used_at: &impl Spanned) -> Result<Lowered> {
        let declared = &self.items.declarations.members[id];
        let mut scope = Scope::new(self.items, &declared.file);
        match scope.items.members.get(&id) {
            Some(Some(lowered)) => return Ok(lowered.clone()),
            Some(None) => return self.refuse(used_at, "recursion is not in the subset"),
            None => {}
        }
        scope.owner = declared.syntax.owner.as_ref().map(|owner| scope.ty(owner)).transpose()?;
        scope.items.members.insert(id, None);
        let lowered = match &declared.syntax.item {
            ImplItem::Const(item) => Lowered::Constant(scope.constant(item)?),
            ImplItem::Fn(item) => Lowered::Function(scope.function(id, &declared.syntax, item)?),
            _ => unreachable!("only functions and constants are members"),
        };
        self.items.members.insert(id, Some(lowered.clone()));
        Ok(lowered)
    }

    pub fn constant_value(&mut self, syntax: &syn::Expr, ty: &Type) -> Result<Value> {
        // As the body of a function, it may hold statements.
        let (mut body, value) = self.capture(|scope| scope.typed(syntax, ty))?;
        body.push(Statement::Return(Some(value)));
        let function = Function { body: Some(body), ..self.signature(&syn::parse_quote!(fn constant()), &[])? };
        match evaluate(&Expr::new(ExprKind::Call(Rc::new(function)), [], ty.clone())) {
            Some(value) => Ok(value),
            None => self.refuse(syntax, "this cannot be evaluated at translation time"),
        }
    }

    pub fn sink(&mut self, item: &syn::ItemTrait) -> Result<()> {
        self.owner = Some(Type::Sink(item.ident.to_string()));
        let mut methods = Vec::new();
        for member in &item.items {
            let TraitItem::Fn(method @ syn::TraitItemFn { default: None, .. }) = member else {
                return self.refuse(member, "a sink holds only methods without bodies");
            };
            let function = self.signature(&method.sig, &method.attrs)?;
            let takes_values = function.parameters.iter().skip(1).all(|value| value.binding != Binding::Exclusive);
            if !(function.has_receiver && takes_values) {
                return self.refuse(&method.sig, "a sink's methods take `&mut self` and values");
            }
            methods.push(Rc::new(function));
            self.forget_locals();
        }
        self.items.program.sinks.push(Sink { name: item.ident.to_string(), docs: docs(&item.attrs), methods });
        Ok(())
    }

    fn owned_name(&self, name: &syn::Ident) -> String {
        flat_name(&self.owner.as_ref().map(ToString::to_string).unwrap_or_default(), &name.to_string())
    }

    fn constant(&mut self, item: &syn::ImplItemConst) -> Result<Rc<Constant>> {
        let ty = self.ty(&item.ty)?;
        let value = self.constant_value(&item.expr, &ty)?;
        let name = self.owned_name(&item.ident).to_uppercase();
        let constant = Rc::new(Constant { name, docs: docs(&item.attrs), ty, value });
        self.items.program.constants.push(constant.clone());
        Ok(constant)
    }

    /// The function without its body.
    fn signature(&mut self, signature: &Signature, attributes: &[Attribute]) -> Result<Function> {
        if signature.generics.params.len() > signature.generics.lifetimes().count() {
            return self.refuse(&signature.generics, "generics are not in the subset");
        }
        let result = match &signature.output {
            ReturnType::Default => Type::Unit,
            ReturnType::Type(_, ty) => self.ty(ty)?,
        };
        if result.is_handle() {
            return self.refuse(&signature.output, "resources and buffers cannot be returned");
        }
        Ok(Function {
            name: signature.ident.to_string(),
            flat_name: self.owned_name(&signature.ident),
            docs: docs(attributes),
            owner: self.owner.clone(),
            operator: None,
            inlining: inlining(attributes),
            has_receiver: signature.receiver().is_some(),
            parameters: signature.inputs.iter().map(|input| self.parameter(input)).collect::<Result<_>>()?,
            result,
            body: None,
            summary: Summary::OPAQUE,
        })
    }

    fn parameter(&mut self, input: &FnArg) -> Result<Rc<Local>> {
        let (name, syntax) = match input {
            FnArg::Receiver(receiver) => ("self".to_owned(), &*receiver.ty),
            FnArg::Typed(typed) => match &*typed.pat {
                syn::Pat::Ident(name) => (name.ident.to_string(), &*typed.ty),
                _ => ("parameter".to_owned(), &*typed.ty),
            },
        };
        let ty = self.referent_type(syntax)?;
        let binding = match (syntax, &ty) {
            (_, Type::Buffer(_)) => return self.refuse(syntax, "pass the resource, not one of its buffers"),
            (_, Type::Resource(_)) => Binding::Shared,
            (syn::Type::Reference(reference), _) if reference.mutability.is_some() => Binding::Exclusive,
            (syn::Type::Reference(_), _) => Binding::Shared,
            _ => Binding::Immutable,
        };
        Ok(self.new_local(&name, ty, binding))
    }

    fn function(&mut self, id: MemberId, member: &Member, item: &syn::ImplItemFn) -> Result<Rc<Function>> {
        let mut function = self.signature(&item.sig, &item.attrs)?;
        if member.implements.is_some() {
            function.operator = OPERATORS.iter().find(|(name, _)| *name == function.name).map(|(_, op)| *op);
        }
        if let (Some(_), [_, right]) = (function.operator, &function.parameters[..]) {
            function.flat_name = format!("{}_{}", function.flat_name, heck::AsSnakeCase(right.ty.to_string()));
        }
        if !self.items.replaced.contains(&id) {
            self.body(&function, item)?;
            function.summary = Summary::of_block(&self.block);
            function.summary.needs_mask |= function.parameters.iter().any(|parameter| parameter.can_change());
            function.body = Some(mem::take(&mut self.block));
        }
        let function = Rc::new(function);
        self.items.program.functions.push(function.clone());
        Ok(function)
    }

    fn body(&mut self, function: &Function, item: &syn::ImplItemFn) -> Result<()> {
        self.result = function.result.clone();
        for (input, parameter) in item.sig.inputs.iter().zip(&function.parameters) {
            let mut value = Expr::local(parameter);
            match input {
                FnArg::Typed(typed) => drop(self.pattern(&typed.pat, value)?),
                FnArg::Receiver(receiver) => {
                    if receiver.mutability.is_some() && receiver.reference.is_none() {
                        value = self.store("this", value, Binding::Mutable);
                    }
                    self.names.push(("self".to_owned(), value));
                }
            }
        }
        let value = self.block_value(&item.block, Some(&function.result))?;
        if function.result != Type::Unit {
            let value = self.coerce(value, &function.result, &item.block.stmts.last())?;
            self.emit(Statement::Return(Some(value)));
        }
        Ok(())
    }
}

fn inlining(attributes: &[Attribute]) -> Inlining {
    if has_attribute(attributes, "cold") {
        Inlining::Cold
    } else if has_argument(attributes, "inline", "never") {
        Inlining::Never
    } else if has_argument(attributes, "inline", "always") {
        Inlining::Always
    } else if has_attribute(attributes, "inline") {
        Inlining::Wanted
    } else {
        Inlining::Unstated
    }
}
