//! Expressions. A hint is the type that the context is likely to want, and settles that of literals and `None`.

use std::f32::consts;
use std::rc::Rc;

use syn::spanned::Spanned;
use syn::{BinOp, Expr as Syntax, Lit, UnOp};

use super::scope::{apply, folded, join, not};
use super::types::{primitive, variant_constant};
use super::{Lowered, Scope};
use crate::error::Result;
use crate::evaluate::from_word;
use crate::ir::{Expr, ExprKind, Op, Statement, Type, Value};
use crate::source::last_name;

impl Scope<'_, '_> {
    pub fn typed(&mut self, syntax: &Syntax, ty: &Type) -> Result<Expr> {
        let value = self.expr(syntax, Some(ty))?;
        self.coerce(value, ty, syntax)
    }

    pub fn expr(&mut self, syntax: &Syntax, hint: Option<&Type>) -> Result<Expr> {
        match syntax {
            Syntax::Paren(inner) => self.expr(&inner.expr, hint),
            Syntax::Reference(inner) if inner.mutability.is_none() => self.expr(&inner.expr, hint),
            Syntax::Lit(literal) => self.literal(&literal.lit, hint),
            Syntax::Path(path) => self.path(&path.path, hint),
            Syntax::Field(field) => {
                let whole = self.expr(&field.base, None)?;
                let position = self.field_position(&whole.ty, &field.member)?;
                Ok(folded(whole.part(position)))
            }
            Syntax::Index(index) => self.index(index),
            Syntax::Unary(unary) => self.unary(unary, hint),
            Syntax::Binary(binary) => self.binary(binary, hint),
            Syntax::Cast(cast) => self.cast(cast),
            Syntax::Struct(literal) => self.struct_literal(literal),
            Syntax::Array(array) => self.array_literal(array, hint),
            Syntax::Repeat(repeat) => {
                let element = self.expr(&repeat.expr, element_type(hint))?;
                let element = self.freeze("element", element);
                let ty = Type::Array(Rc::new(element.ty.clone()), self.array_length(&repeat.len)?);
                Ok(folded(Expr::new(ExprKind::Repeat, [element], ty)))
            }
            Syntax::Call(call) => self.call(call, hint),
            Syntax::MethodCall(call) => self.method_call(call, hint),
            Syntax::If(_) | Syntax::Match(_) => self.conditional(syntax, hint, "chosen"),
            Syntax::Let(test) => self.subject(&test.expr).and_then(|subject| self.pattern(&test.pat, subject)),
            Syntax::Try(option) => self.question_mark(option),
            Syntax::Assign(assign) => self.assignment(&assign.left, None, &assign.right),
            Syntax::Block(block) if block.label.is_none() => self.block_value(&block.block, hint),
            Syntax::ForLoop(syntax) => self.for_loop(syntax),
            Syntax::While(syntax) => self.open_loop(Some(&syntax.cond), &syntax.body),
            Syntax::Loop(syntax) => self.open_loop(None, &syntax.body),
            Syntax::Break(syn::ExprBreak { label: None, expr: None, .. }) => self.exit(Statement::Break),
            Syntax::Continue(syn::ExprContinue { label: None, .. }) => self.exit(Statement::Continue),
            Syntax::Return(exit) => {
                let result = self.result.clone();
                let value = exit.expr.as_ref().map(|value| self.typed(value, &result)).transpose()?;
                self.exit(Statement::Return(value.filter(|_| result != Type::Unit)))
            }
            Syntax::Tuple(unit) if unit.elems.is_empty() => Ok(Expr::zero(Type::Unit)),
            _ => self.refuse(syntax, refusal(syntax)),
        }
    }

    /// Two operands in order, the second hinted with the type of the first.
    pub fn pair(&mut self, left: &Syntax, right: &Syntax, hint: Option<&Type>) -> Result<[Expr; 2]> {
        let operands = self.in_order(2, |scope, earlier| match earlier {
            [first] => scope.expr(right, Some(&first.ty)),
            _ => scope.expr(left, hint),
        })?;
        Ok(operands.try_into().ok().expect("there are two operands"))
    }

    pub fn field_position(&self, ty: &Type, member: &syn::Member) -> Result<usize> {
        let name = match member {
            syn::Member::Named(name) => name.to_string(),
            syn::Member::Unnamed(position) => position.index.to_string(),
        };
        match ty.fields().iter().position(|field| field.name == name) {
            Some(position) => Ok(position),
            None => self.refuse(member, format!("`{ty}` has no field `{name}` in the subset")),
        }
    }

    fn literal(&self, literal: &Lit, hint: Option<&Type>) -> Result<Expr> {
        let (digits, ty) = match literal {
            Lit::Bool(value) => return Ok(Expr::boolean(value.value)),
            Lit::Float(number) if matches!(number.suffix(), "" | "f32") => (number.base10_digits(), Some(Type::F32)),
            Lit::Int(number) if number.suffix().is_empty() => {
                let is_signed = hint == Some(&Type::I32) || number.base10_digits().starts_with('-');
                (number.base10_digits(), Some(if is_signed { Type::I32 } else { Type::U32 }))
            }
            Lit::Int(number) => (number.base10_digits(), primitive(number.suffix())),
            _ => ("", None),
        };
        let value = ty.as_ref().and_then(|ty| match ty {
            Type::F32 => digits.parse().ok().map(Value::F32),
            _ => digits.parse::<i64>().ok().filter(|number| number >> 32 <= 0).map(|wide| from_word(wide as u32, ty)),
        });
        match value.zip(ty) {
            Some((value, ty)) => Ok(Expr::literal(value, ty)),
            None => self.refuse(literal, "literals must be `f32`, `u32`, `i32`, `usize` or `bool`"),
        }
    }

    /// The type that a path's last segment belongs to, unless what precedes that is a module.
    pub fn path_owner(&mut self, path: &syn::Path) -> Result<Option<Type>> {
        let owner = path.segments.iter().nth_back(1).map(|segment| segment.ident.to_string());
        owner.filter(|name| self.is_type_name(name)).map(|name| self.named_type(&name, path)).transpose()
    }

    fn path(&mut self, path: &syn::Path, hint: Option<&Type>) -> Result<Expr> {
        let name = last_name(path);
        if let Some((_, value)) = self.names.iter().rfind(|(bound, _)| path.is_ident(bound)) {
            return Ok(value.clone());
        }
        let owner = self.path_owner(path)?;
        if let Some(Type::Enum(declared)) = &owner
            && let Some(position) = declared.variants.iter().position(|(variant, _)| *variant == name)
        {
            let variant = Rc::new(variant_constant(declared, position));
            return Ok(Expr::new(ExprKind::Constant(variant), [], Type::Enum(declared.clone())));
        }
        let owner_name = owner.as_ref().map(ToString::to_string).unwrap_or_default();
        let is_standard = path.segments.iter().any(|segment| segment.ident == "consts");
        if let [id] = self.items.find(&owner_name, &name)[..]
            && !is_standard
            && let Lowered::Constant(constant) = self.member(id, path)?
        {
            return Ok(Expr::new(ExprKind::Constant(constant.clone()), [], constant.ty.clone()));
        }
        match (standard_constant(&owner_name, &name), hint) {
            (Some(constant), _) => Ok(constant),
            (None, Some(option @ Type::Option(_))) if name == "None" => Ok(Expr::zero(option.clone())),
            (None, _) if name == "None" => Ok(Expr::zero(Type::Option(Rc::new(Type::Never)))),
            _ => self.refuse(path, format!("`{name}` is not a variable or constant of the kernel")),
        }
    }

    fn index(&mut self, syntax: &syn::ExprIndex) -> Result<Expr> {
        // The array is read after the index has been evaluated.
        let operands = self.in_order_except(
            2,
            |position| position == 0,
            |scope, earlier| match earlier {
                [] => scope.expr(&syntax.expr, None),
                _ => scope.typed(&syntax.index, &Type::U32),
            },
        )?;
        match element_type(Some(&operands[0].ty)).cloned() {
            Some(ty) => Ok(folded(Expr::new(ExprKind::Index, operands, ty))),
            None => self.refuse(syntax, "only arrays can be indexed"),
        }
    }

    fn unary(&mut self, syntax: &syn::ExprUnary, hint: Option<&Type>) -> Result<Expr> {
        let is_negation = matches!(syntax.op, UnOp::Neg(_));
        let operand = self.expr(&syntax.expr, if is_negation { Some(&Type::I32) } else { hint })?;
        let ty = operand.ty.clone();
        match (&syntax.op, &ty) {
            (UnOp::Deref(_), _) => Ok(operand),
            (UnOp::Not(_), Type::Bool) => Ok(not(operand)),
            (UnOp::Not(_), Type::U32 | Type::I32) => Ok(apply(Op::Not, [operand], ty)),
            (UnOp::Neg(_), Type::F32 | Type::I32) => Ok(apply(Op::Neg, [operand], ty)),
            (UnOp::Neg(_), _) => self.operator_call(Op::Neg, vec![operand], syntax),
            _ => self.refuse(syntax, format!("this operator is not in the subset for `{ty}`")),
        }
    }

    fn binary(&mut self, syntax: &syn::ExprBinary, hint: Option<&Type>) -> Result<Expr> {
        let Some((op, assigns)) = binary_operator(&syntax.op) else {
            return self.refuse(&syntax.op, "this operator is not in the subset");
        };
        if assigns {
            return self.assignment(&syntax.left, Some(op), &syntax.right);
        }
        if matches!(op, Op::And | Op::Or) {
            let left = self.typed(&syntax.left, &Type::Bool)?;
            return self.short_circuit(op, left, &syntax.right);
        }
        let [left, right] = self.pair(&syntax.left, &syntax.right, hint.filter(|_| !op.is_comparison()))?;
        self.operation(op, left, right, syntax)
    }

    pub fn operation(&mut self, op: Op, left: Expr, right: Expr, at: &impl Spanned) -> Result<Expr> {
        if matches!(op, Op::Shl | Op::Shr) {
            let ty = left.ty.clone();
            return Ok(apply(op, [left, converted(right, Type::U32)], ty));
        }
        let are_primitive = left.ty.is_primitive() && right.ty.is_primitive();
        let is_arithmetic_on_enum = matches!(left.ty, Type::Enum(_)) && !op.is_comparison();
        if !matches!(op, Op::Eq | Op::Ne) && (!are_primitive || is_arithmetic_on_enum) {
            return self.operator_call(op, vec![left, right], at);
        }
        let is_open = right.ty == Type::I32 || !left.ty.all(&|ty| *ty != Type::Never);
        let ty = if is_open { right.ty.clone() } else { left.ty.clone() };
        let (left, right) = (self.coerce(left, &ty, at)?, self.coerce(right, &ty, at)?);
        match (op, &ty) {
            (Op::Rem, Type::F32) => self.refuse(at, "`%` on `f32` is not in the subset"),
            (Op::Lt | Op::Le | Op::Gt | Op::Ge, Type::Bool) => self.refuse(at, "booleans cannot be ordered"),
            (Op::Eq | Op::Ne, _) if !are_primitive => {
                if ty.parts().iter().chain([&ty]).any(|ty| !self.items.find(&ty.to_string(), "eq").is_empty()) {
                    return self.refuse(at, "`==` needs a derived `PartialEq`");
                }
                let equal = equality(self.freeze("left", left), self.freeze("right", right));
                Ok(if op == Op::Eq { equal } else { not(equal) })
            }
            _ => Ok(apply(op, [left, right], if op.is_comparison() { Type::Bool } else { ty })),
        }
    }

    fn cast(&mut self, syntax: &syn::ExprCast) -> Result<Expr> {
        let ty = self.ty(&syntax.ty)?;
        let value = self.expr(&syntax.expr, None)?;
        Ok(converted(value, ty))
    }

    fn struct_literal(&mut self, syntax: &syn::ExprStruct) -> Result<Expr> {
        let ty = self.named_type(&last_name(&syntax.path), syntax)?;
        if ty.is_handle() {
            return self.refuse(syntax, "only the back end builds resources");
        }
        let positions = syntax.fields.iter().map(|field| self.field_position(&ty, &field.member));
        let positions = positions.collect::<Result<Vec<_>>>()?;
        let parts = ty.parts();
        let written = syntax.fields.iter().zip(&positions).map(|(field, &position)| (&field.expr, &parts[position]));
        let written: Vec<_> = written.chain(syntax.rest.iter().map(|rest| (&**rest, &ty))).collect();
        let mut values = self.in_order(written.len(), |scope, earlier| {
            let (value, ty) = written[earlier.len()];
            scope.typed(value, ty)
        })?;
        let base = values.split_off(positions.len()).pop().map(|base| self.freeze("base", base));
        let field = |position| match positions.iter().position(|&written| written == position) {
            Some(order) => Some(values[order].clone()),
            None => base.clone().map(|base| folded(base.part(position))),
        };
        match (0..parts.len()).map(field).collect::<Option<Vec<_>>>() {
            Some(fields) => Ok(folded(Expr::new(ExprKind::Compose, fields, ty))),
            None => self.refuse(syntax, "a field is missing"),
        }
    }

    fn array_literal(&mut self, syntax: &syn::ExprArray, hint: Option<&Type>) -> Result<Expr> {
        let elements = self.in_order(syntax.elems.len(), |scope, earlier| {
            scope.expr(&syntax.elems[earlier.len()], earlier.first().map(|first| &first.ty).or(element_type(hint)))
        })?;
        let Some(ty) = elements.iter().find(|element| element.ty == Type::I32).or(elements.first()) else {
            return self.refuse(syntax, "arrays cannot be empty");
        };
        let ty = ty.ty.clone();
        let elements = elements.into_iter().map(|element| self.coerce(element, &ty, syntax));
        let elements = elements.collect::<Result<Vec<_>>>()?;
        Ok(folded(Expr::new(ExprKind::Compose, elements, Type::Array(Rc::new(ty), syntax.elems.len()))))
    }
}

/// `value as ty`.
pub fn converted(value: Expr, ty: Type) -> Expr {
    if value.ty == ty { value } else { apply(Op::Cast, [value], ty) }
}

fn element_type(array: Option<&Type>) -> Option<&Type> {
    if let Some(Type::Array(element, _)) = array { Some(element) } else { None }
}

/// What a derived `PartialEq` does.
fn equality(left: Expr, right: Expr) -> Expr {
    let parts_equal = |position| equality(folded(left.clone().part(position)), folded(right.clone().part(position)));
    match left.ty {
        Type::Option(_) => join(Op::And, [parts_equal(0), join(Op::Or, [not(left.clone().part(0)), parts_equal(1)])]),
        _ if left.ty.is_primitive() => apply(Op::Eq, [left, right], Type::Bool),
        _ => join(Op::And, (0..left.ty.parts().len()).map(parts_equal)),
    }
}

/// The operation, and whether its result is assigned.
fn binary_operator(operator: &BinOp) -> Option<(Op, bool)> {
    Some(match operator {
        BinOp::Add(_) => (Op::Add, false),
        BinOp::Sub(_) => (Op::Sub, false),
        BinOp::Mul(_) => (Op::Mul, false),
        BinOp::Div(_) => (Op::Div, false),
        BinOp::Rem(_) => (Op::Rem, false),
        BinOp::And(_) => (Op::And, false),
        BinOp::Or(_) => (Op::Or, false),
        BinOp::BitXor(_) => (Op::BitXor, false),
        BinOp::BitAnd(_) => (Op::BitAnd, false),
        BinOp::BitOr(_) => (Op::BitOr, false),
        BinOp::Shl(_) => (Op::Shl, false),
        BinOp::Shr(_) => (Op::Shr, false),
        BinOp::Eq(_) => (Op::Eq, false),
        BinOp::Lt(_) => (Op::Lt, false),
        BinOp::Le(_) => (Op::Le, false),
        BinOp::Ne(_) => (Op::Ne, false),
        BinOp::Ge(_) => (Op::Ge, false),
        BinOp::Gt(_) => (Op::Gt, false),
        BinOp::AddAssign(_) => (Op::Add, true),
        BinOp::SubAssign(_) => (Op::Sub, true),
        BinOp::MulAssign(_) => (Op::Mul, true),
        BinOp::DivAssign(_) => (Op::Div, true),
        BinOp::RemAssign(_) => (Op::Rem, true),
        BinOp::BitXorAssign(_) => (Op::BitXor, true),
        BinOp::BitAndAssign(_) => (Op::BitAnd, true),
        BinOp::BitOrAssign(_) => (Op::BitOr, true),
        BinOp::ShlAssign(_) => (Op::Shl, true),
        BinOp::ShrAssign(_) => (Op::Shr, true),
        _ => return None,
    })
}

/// The constants of `core`. Those of `f32::consts` have no owner.
fn standard_constant(owner: &str, name: &str) -> Option<Expr> {
    macro_rules! find {
        ($variant:ident, $module:ident: $($name:ident)*) => {
            match name {
                $(stringify!($name) => Some(Expr::literal(Value::$variant($module::$name), Type::$variant)),)*
                _ => None,
            }
        };
    }
    match owner {
        "f32" => find!(F32, f32: MAX MIN MIN_POSITIVE EPSILON INFINITY NEG_INFINITY NAN),
        "u32" => find!(U32, u32: MAX MIN BITS),
        "i32" => find!(I32, i32: MAX MIN),
        "" => find!(F32, consts: PI TAU E SQRT_2 LN_2 LN_10 LOG2_E LOG2_10 LOG10_E LOG10_2 FRAC_1_PI FRAC_2_PI
            FRAC_2_SQRT_PI FRAC_1_SQRT_2 FRAC_PI_2 FRAC_PI_3 FRAC_PI_4 FRAC_PI_6 FRAC_PI_8),
        _ => None,
    }
}

fn refusal(syntax: &Syntax) -> &'static str {
    match syntax {
        Syntax::Reference(_) => "`&mut` is only for arguments",
        Syntax::Tuple(_) => "tuples are not in the subset; use a struct",
        Syntax::Closure(_) => "closures are not in the subset",
        Syntax::Macro(_) => "macros are not in the subset",
        Syntax::Break(_) | Syntax::Continue(_) | Syntax::Block(_) => "labels and `break` values are not in the subset",
        _ => "this kind of expression is not in the subset",
    }
}
