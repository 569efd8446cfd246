//! Calls of the kernel's functions, and of those that the translator knows by name.

use std::rc::Rc;

use syn::spanned::Spanned;

use super::expr::converted;
use super::item::OPERATORS;
use super::scope::{apply, folded, not};
use super::{Lowered, MemberId, Scope};
use crate::error::Result;
use crate::ir::{Binding, Block, Expr, ExprKind, Function, Op, Statement, Type, Value};
use crate::source::last_name;

/// What has already been lowered of a call's arguments, and the rest.
struct Arguments<'a> {
    receiver: Option<Expr>,
    rest: Vec<&'a syn::Expr>,
}

impl Scope<'_, '_> {
    pub fn call(&mut self, syntax: &syn::ExprCall, hint: Option<&Type>) -> Result<Expr> {
        let syn::Expr::Path(syn::ExprPath { path, qself: None, .. }) = &*syntax.func else {
            return self.refuse(&syntax.func, "only named functions can be called");
        };
        let (name, owner) = (last_name(path), self.path_owner(path)?);
        let arguments = Arguments { receiver: None, rest: syntax.args.iter().collect() };
        if let Some(function) = self.find_function(owner.as_ref(), &name, path)? {
            return self.invoke(function, arguments, syntax);
        }
        match (owner, name.as_str(), &arguments.rest[..]) {
            (None, "Some", [value]) => {
                let hint = if let Some(Type::Option(value)) = hint { Some(&**value) } else { None };
                let value = self.expr(value, hint)?;
                let ty = Type::Option(Rc::new(value.ty.clone()));
                Ok(folded(Expr::new(ExprKind::Compose, [Expr::boolean(true), value], ty)))
            }
            (None, "min", _) => self.intrinsic(Op::Min, arguments, &[Type::F32, Type::F32], Type::F32, syntax),
            (None, "max", _) => self.intrinsic(Op::Max, arguments, &[Type::F32, Type::F32], Type::F32, syntax),
            (None, "mul_high", _) => self.intrinsic(Op::MulHigh, arguments, &[Type::U32, Type::U32], Type::U32, syntax),
            (Some(Type::F32), "from_bits", _) => {
                self.intrinsic(Op::FromBits, arguments, &[Type::U32], Type::F32, syntax)
            }
            (Some(ty @ (Type::F32 | Type::U32 | Type::I32)), "from", [value]) => {
                Ok(converted(self.expr(value, None)?, ty))
            }
            (owner, "default" | "zeroed", []) => match owner.or(hint.cloned()) {
                Some(ty) if name == "zeroed" => Ok(Expr::zero(ty)),
                Some(ty) => self.default_value(ty, syntax),
                None => self.refuse(syntax, "name the type, as in `T::default()`"),
            },
            (None, _, _) if self.is_type_name(&name) => {
                let ty = self.named_type(&name, path)?;
                let fields = self.arguments(arguments, &ty.parts(), |_| false, syntax)?;
                Ok(folded(Expr::new(ExprKind::Compose, fields, ty)))
            }
            _ => self.refuse(path, format!("`{name}` is not a function of the kernel")),
        }
    }

    pub fn method_call(&mut self, syntax: &syn::ExprMethodCall, hint: Option<&Type>) -> Result<Expr> {
        let name = syntax.method.to_string();
        let receiver = self.expr(&syntax.receiver, hint.filter(|_| name.starts_with("wrapping_")))?;
        let ty = receiver.ty.clone();
        let arguments = Arguments { receiver: Some(receiver.clone()), rest: syntax.args.iter().collect() };
        if let Some(function) = self.find_function(Some(&ty), &name, &syntax.method)? {
            return self.invoke(function, arguments, syntax);
        }
        if let Some((op, count)) = primitive_method(&ty, &name) {
            let result = if op == Op::ToBits { Type::U32 } else { ty.clone() };
            return self.intrinsic(op, arguments, &vec![ty; count], result, syntax);
        }
        match (&ty, name.as_str()) {
            (Type::U32 | Type::I32, "cast_signed") => Ok(converted(receiver, Type::I32)),
            (Type::I32, "cast_unsigned") => Ok(converted(receiver, Type::U32)),
            (Type::I32, "unsigned_abs") => Ok(converted(apply(Op::Abs, [receiver], ty), Type::U32)),
            (Type::I32, "reverse_bits" | "leading_zeros" | "trailing_zeros" | "count_ones" | "rotate_left") => {
                self.refuse(&syntax.method, format!("`{name}` is in the subset only for `u32`"))
            }
            (Type::U32, "saturating_sub" | "is_multiple_of" | "div_ceil") => {
                let operands = self.arguments(arguments, &[Type::U32, Type::U32], |_| false, syntax)?;
                let [a, b] = [0, 1].map(|side| self.freeze("operand", operands[side].clone()));
                Ok(derived_method(&name, a, b))
            }
            (Type::Option(_), "is_some") => Ok(receiver.part(0)),
            (Type::Option(_), "is_none") => Ok(not(receiver.part(0))),
            (Type::Option(value), "unwrap_or") => {
                let operands = self.arguments(arguments, &[ty.clone(), (**value).clone()], |_| false, syntax)?;
                let option = self.freeze("maybe", operands[0].clone());
                let place = self.store("unwrapped", operands[1].clone(), Binding::Mutable);
                let then = vec![Statement::Assign { place: place.clone(), value: option.clone().part(1) }];
                self.emit(Statement::If { condition: option.part(0), then, otherwise: Block::new() });
                Ok(place)
            }
            (Type::Buffer(element), "at") => {
                let operands = self.arguments(arguments, &[ty.clone(), Type::U32], |_| false, syntax)?;
                Ok(Expr::new(ExprKind::Index, operands, (**element).clone()))
            }
            (Type::Array(_, length), "len") => Ok(Expr::literal(Value::U32(*length as u32), Type::U32)),
            (Type::F32, "min" | "max") => self.refuse(&syntax.method, format!("use `builtin::{name}` for `f32`")),
            _ => self.refuse(&syntax.method, format!("the method `{name}` of `{ty}` is not in the subset")),
        }
    }

    /// The kernel's `impl` of an operator for these operands.
    pub fn operator_call(&mut self, op: Op, operands: Vec<Expr>, at: &impl Spanned) -> Result<Expr> {
        let name = OPERATORS.iter().find(|(_, implemented)| *implemented == op).map_or("", |(name, _)| name);
        for id in self.items.find(&operands[0].ty.to_string(), name) {
            if self.is_operator_for(id, operands.get(1).map(|right| &right.ty))?
                && let Lowered::Function(function) = self.member(id, at)?
            {
                let ty = function.result.clone();
                return Ok(Expr::new(ExprKind::Call(function), operands, ty));
            }
        }
        let types: Vec<_> = operands.iter().map(|operand| format!("`{}`", operand.ty)).collect();
        self.refuse(at, format!("this operator is not in the subset for {}", types.join(" and ")))
    }

    /// Looks at the signature alone, because one operator's body may use another of the same name.
    fn is_operator_for(&mut self, id: MemberId, right: Option<&Type>) -> Result<bool> {
        let declared = &self.items.declarations.members[id];
        let (syn::ImplItem::Fn(item), Some(owner)) = (&declared.syntax.item, &declared.syntax.owner) else {
            return Ok(false);
        };
        let mut scope = Scope::new(self.items, &declared.file);
        scope.owner = Some(scope.ty(owner)?);
        let wanted = match item.sig.inputs.get(1) {
            Some(syn::FnArg::Typed(right)) => Some(scope.referent_type(&right.ty)?),
            _ => None,
        };
        Ok(declared.syntax.implements.is_some() && wanted.as_ref() == right)
    }

    fn find_function(&mut self, owner: Option<&Type>, name: &str, at: &impl Spanned) -> Result<Option<Rc<Function>>> {
        if let Some(Type::Sink(sink)) = owner {
            let sinks = self.items.program.sinks.iter().filter(|candidate| candidate.name == *sink);
            return Ok(sinks.flat_map(|sink| &sink.methods).find(|method| method.name == name).cloned());
        }
        let found = self.items.find(&owner.map(ToString::to_string).unwrap_or_default(), name);
        Ok(match found.first().map(|&id| self.member(id, at)).transpose()? {
            Some(Lowered::Function(function)) => Some(function),
            _ => None,
        })
    }

    /// What a derived `Default` gives.
    fn default_value(&mut self, ty: Type, at: &impl Spanned) -> Result<Expr> {
        if let Some(function) = self.find_function(Some(&ty), "default", at)? {
            return Ok(Expr::new(ExprKind::Call(function), [], ty));
        }
        Ok(match &ty {
            Type::Enum(declared) => Expr::literal(Value::U32(declared.default), ty),
            Type::Struct(_) | Type::Array(..) => {
                let parts = ty.parts().into_iter().map(|part| self.default_value(part, at));
                folded(Expr::new(ExprKind::Compose, parts.collect::<Result<Vec<_>>>()?, ty))
            }
            _ => Expr::zero(ty),
        })
    }

    fn intrinsic(&mut self, op: Op, given: Arguments, types: &[Type], ty: Type, at: &impl Spanned) -> Result<Expr> {
        Ok(apply(op, self.arguments(given, types, |_| false, at)?, ty))
    }

    fn arguments(
        &mut self,
        given: Arguments,
        types: &[Type],
        is_place: impl Fn(usize) -> bool,
        at: &impl Spanned,
    ) -> Result<Vec<Expr>> {
        let Arguments { mut receiver, rest } = given;
        if usize::from(receiver.is_some()) + rest.len() != types.len() {
            return self.refuse(at, format!("expected {} arguments", types.len()));
        }
        let mut rest = rest.into_iter();
        self.in_order_except(types.len(), &is_place, |scope, earlier| {
            let position = earlier.len();
            if let Some(receiver) = receiver.take() {
                return Ok(receiver);
            }
            match rest.next().expect("the count was checked") {
                syn::Expr::Reference(reference) if is_place(position) => scope.typed(&reference.expr, &types[position]),
                argument => scope.typed(argument, &types[position]),
            }
        })
    }

    fn invoke(&mut self, function: Rc<Function>, given: Arguments, at: &impl Spanned) -> Result<Expr> {
        let types: Vec<_> = function.parameters.iter().map(|parameter| parameter.ty.clone()).collect();
        let is_place = |position: usize| function.parameters[position].can_change();
        let mut arguments = self.arguments(given, &types, is_place, at)?;
        let places: Vec<_> = (0..types.len()).filter(|&position| is_place(position)).collect();
        let ty = function.result.clone();
        if places.is_empty() && ty != Type::Unit {
            return Ok(Expr::new(ExprKind::Call(function), arguments, ty));
        }
        let mut copies = Vec::new();
        for position in places {
            let argument = &mut arguments[position];
            let is_variable = matches!(&argument.base().kind, ExprKind::Local(local) if local.can_change());
            if !is_variable || !argument.operands.is_empty() {
                // Lanes may differ in an index, and naga cannot pass a pointer to part of a variable. Nothing else can
                // see the place during the call, so a copy behaves the same.
                self.freeze_indices(argument);
                let copy = self.store("borrowed", argument.clone(), Binding::Mutable);
                let place = std::mem::replace(argument, copy.clone());
                copies.extend(is_variable.then_some((place, copy)));
            }
        }
        self.writes += 1;
        let name = format!("{}_result", function.name);
        let call = Expr::new(ExprKind::Call(function), arguments, ty.clone());
        let result = if ty == Type::Unit {
            self.emit(Statement::Call(call));
            Expr::zero(ty)
        } else {
            self.store(&name, call, Binding::Immutable)
        };
        copies.into_iter().for_each(|(place, copy)| self.assign(place, copy));
        Ok(result)
    }
}

/// The operation and how many operands it has, all of the receiver's type.
fn primitive_method(ty: &Type, name: &str) -> Option<(Op, usize)> {
    Some(match (ty, name) {
        (Type::F32 | Type::I32, "abs") => (Op::Abs, 1),
        (Type::F32, "sqrt") => (Op::Sqrt, 1),
        (Type::F32, "floor") => (Op::Floor, 1),
        (Type::F32, "ceil") => (Op::Ceil, 1),
        (Type::F32, "trunc") => (Op::Trunc, 1),
        (Type::F32, "copysign") => (Op::Copysign, 2),
        (Type::F32, "mul_add") => (Op::MulAdd, 3),
        (Type::F32, "to_bits") => (Op::ToBits, 1),
        (Type::U32 | Type::I32, "min") => (Op::Min, 2),
        (Type::U32 | Type::I32, "max") => (Op::Max, 2),
        (Type::U32 | Type::I32, "wrapping_add") => (Op::Add, 2),
        (Type::U32 | Type::I32, "wrapping_sub") => (Op::Sub, 2),
        (Type::U32 | Type::I32, "wrapping_mul") => (Op::Mul, 2),
        (Type::U32, "reverse_bits") => (Op::ReverseBits, 1),
        (Type::U32, "leading_zeros") => (Op::LeadingZeros, 1),
        (Type::U32, "trailing_zeros") => (Op::TrailingZeros, 1),
        (Type::U32, "count_ones") => (Op::CountOnes, 1),
        (Type::U32, "rotate_left") => (Op::RotateLeft, 2),
        _ => return None,
    })
}

/// The methods of `u32` that clippy asks for, in terms of simpler operations.
fn derived_method(name: &str, a: Expr, b: Expr) -> Expr {
    let operation = |op, a: &Expr, b: &Expr| apply(op, [a.clone(), b.clone()], Type::U32);
    let is_multiple = || apply(Op::Eq, [operation(Op::Rem, &a, &b), Expr::zero(Type::U32)], Type::Bool);
    match name {
        "saturating_sub" => operation(Op::Sub, &operation(Op::Max, &a, &b), &b),
        "div_ceil" => operation(Op::Add, &operation(Op::Div, &a, &b), &converted(not(is_multiple()), Type::U32)),
        _ => is_multiple(),
    }
}
