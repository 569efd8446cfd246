//! Expressions.
//!
//! A **uniform** expression is known to be the same in all lanes, active or not. It is held in lanes like any other,
//! and lane 0 is read where a scalar is wanted; LLVM sees through that.

use heck::ToSnakeCase;

use super::Conventions;
use super::body::Body;
use super::types::{compose, lane_type, literal, type_path};
use crate::analysis::Summary;
use crate::ir::{Binding, Expr, ExprKind, Function, Op, Type};
use crate::text::comma_separated;

/// Where in a buffer, a resource's record or a constant table a value lies.
struct Address<'a> {
    /// The field of the resource, or the constant.
    memory: &'a Expr,
    /// In words, as are the strides.
    offset: usize,
    indices: Vec<(&'a Expr, usize)>,
}

impl<'a> Address<'a> {
    fn of(expr: &'a Expr) -> Option<Self> {
        let whole = Self { memory: expr, offset: 0, indices: Vec::new() };
        match (&expr.kind, &expr.operands[..]) {
            (ExprKind::Literal(_) | ExprKind::Constant(_), _) if expr.ty.is_numeric() => Some(whole),
            (ExprKind::Field(_), [resource]) if matches!(resource.ty, Type::Resource(_)) => {
                (!matches!(expr.ty, Type::Resource(_))).then_some(whole)
            }
            (ExprKind::Field(position), [record]) => {
                Self::of(record).map(|outer| Self { offset: outer.offset + record.ty.offset_of(*position), ..outer })
            }
            (ExprKind::Index, [array, index]) => {
                let mut address = Self::of(array)?;
                match index.value() {
                    Some(position) => address.offset += position.words()[0] as usize * expr.ty.words(),
                    None => address.indices.push((index, expr.ty.words())),
                }
                Some(address)
            }
            _ => None,
        }
    }
}

impl Body<'_> {
    pub fn is_uniform(&self, expr: &Expr) -> bool {
        !expr.any(&|expr| match &expr.kind {
            ExprKind::Local(local) => !local.ty.is_handle() && !self.uniform_locals.contains(&local.name),
            // What is computed under a mask is unspecified outside it.
            ExprKind::Call(function) => function.summary.needs_mask,
            _ => false,
        })
    }

    /// The text of an expression that is right in the lanes of `mask`. It can be an operand or a receiver as it is.
    pub fn expr(&self, expr: &Expr, mask: &str) -> String {
        let operand = |position: usize| self.expr(&expr.operands[position], mask);
        if expr.value().is_none()
            && let Some(address) = Address::of(expr)
        {
            return self.load(&address, &expr.ty, mask);
        }
        match &expr.kind {
            ExprKind::Literal(value) => literal(value, &expr.ty),
            ExprKind::Constant(constant) => literal(&constant.value, &expr.ty),
            ExprKind::Local(local) => match (local.binding, self.conventions.local_name(self.function, local)) {
                (Binding::Shared | Binding::Exclusive, name) => format!("(*{name})"),
                (_, name) => name.to_owned(),
            },
            ExprKind::Field(_) => self.field(expr, &operand(0)),
            ExprKind::Index if self.is_uniform(&expr.operands[1]) => self.uniform_element(expr, &operand(0), mask),
            ExprKind::Index => format!("Select::pick(&{}, {})", operand(0), operand(1)),
            ExprKind::Compose => compose(&expr.ty, (0..expr.operands.len()).map(operand)),
            ExprKind::Repeat => format!("[{}; {}]", operand(0), expr.ty.parts().len()),
            ExprKind::Apply(op @ (Op::And | Op::Or)) => self.short_circuit(*op, &expr.operands, mask),
            ExprKind::Apply(op) => self.operation(*op, expr, mask),
            ExprKind::Call(function) => self.call(function, &expr.operands, mask),
        }
    }

    pub fn field(&self, field: &Expr, whole: &str) -> String {
        let ExprKind::Field(position) = field.kind else { unreachable!("not a field") };
        format!("{whole}.{}", field.operands[0].ty.fields()[position].name)
    }

    /// The index is clamped, because code that no lane takes may still run.
    pub fn uniform_element(&self, element: &Expr, array: &str, mask: &str) -> String {
        let last = element.operands[0].ty.parts().len() - 1;
        match element.operands[1].value() {
            Some(position) => format!("{array}[{}]", last.min(position.words()[0] as usize)),
            None => format!("{array}[({}.lane(0) as usize).min({last})]", self.expr(&element.operands[1], mask)),
        }
    }

    fn load(&self, address: &Address, ty: &Type, mask: &str) -> String {
        let Address { memory, offset, indices } = address;
        let words = match memory.value() {
            Some(table) => format!("&{:?}", table.words()),
            None => {
                let field = self.field(memory, &self.expr(&memory.operands[0], mask));
                match memory.ty {
                    Type::Buffer(_) => format!("bytemuck::cast_slice({field}.0)"),
                    _ => format!("bytemuck::cast_slice(core::slice::from_ref({field}))"),
                }
            }
        };
        let indexed = indices.iter().map(|(index, stride)| (self.expr(index, mask), stride));
        let ty = type_path(ty);
        if indices.iter().all(|(index, _)| self.is_uniform(index)) {
            let terms: String =
                indexed.map(|(index, stride)| format!(" + {index}.lane(0) as usize * {stride}")).collect();
            return format!("{ty}::broadcast_words({words}, {offset}{terms})");
        }
        let terms: String = indexed.map(|(index, stride)| format!(" + {index} * U32::splat({stride})")).collect();
        match memory.ty {
            Type::Buffer(_) => format!("{ty}::gather_words({words}, U32::splat({offset}){terms}, {mask})"),
            _ if memory.value().is_some() => format!("{ty}::look_up({words}, U32::splat({offset}){terms})"),
            _ => format!("{ty}::gather_words({words}, U32::splat({offset}){terms}, Mask::splat(true))"),
        }
    }

    fn short_circuit(&self, op: Op, operands: &[Expr], mask: &str) -> String {
        let (symbol, undecided) = if op == Op::And { ("&", "_left") } else { ("|", "!_left") };
        let (left, summary) = (self.expr(&operands[0], mask), Summary::of_expr(&operands[1]));
        if !summary.needs_mask && !summary.is_worth_skipping() {
            return format!("({left} {symbol} {})", self.expr(&operands[1], mask));
        }
        // A uniform result must be right in the inactive lanes too.
        let is_uniform = operands.iter().all(|operand| self.is_uniform(operand));
        let lanes = if is_uniform { undecided.to_owned() } else { format!("{mask} & {undecided}") };
        let right = self.expr(&operands[1], "_open");
        format!(
            "({{ let _left = {left}; let _open = {lanes}; if _open.any() {{ _left {symbol} {right} }} else {{ _left }} }})"
        )
    }

    fn operation(&self, op: Op, expr: &Expr, mask: &str) -> String {
        let operands: Vec<_> = expr.operands.iter().map(|operand| self.expr(operand, mask)).collect();
        let (first, source) = (&operands[0], &expr.operands[0].ty);
        match (op, &operands[1..]) {
            (Op::Eq, [other]) if *source == Type::Bool => format!("(!({first} ^ {other}))"),
            (Op::Ne, [other]) if *source == Type::Bool => format!("({first} ^ {other})"),
            (Op::Select, [set, clear]) => {
                format!("<{} as Select>::select({first}, {set}, {clear})", lane_type(&expr.ty))
            }
            (Op::FromBits, _) => format!("F32::from_bits({first})"),
            (Op::Cast, _) => match (source, &expr.ty) {
                (Type::Enum(_), Type::U32) => first.clone(),
                (Type::Bool, Type::I32 | Type::F32) => format!("{first}.to_u32().to_{}()", expr.ty),
                _ => format!("{first}.to_{}()", expr.ty),
            },
            (_, rest) => match op.symbol().filter(|_| !op.is_comparison()) {
                Some(symbol) => infix(symbol, &operands),
                // The lane types call their methods as the operations are called.
                None => format!("{first}.{}({})", format!("{op:?}").to_snake_case(), rest.join(", ")),
            },
        }
    }

    fn call(&self, function: &Function, arguments: &[Expr], mask: &str) -> String {
        let pass = |binding, argument| match binding {
            Binding::Shared => format!("&{}", self.expr(argument, mask)),
            Binding::Exclusive => format!("&mut {}", self.expr(argument, mask)),
            _ => self.expr(argument, mask),
        };
        let pairs = function.parameters.iter().zip(arguments);
        let mut texts: Vec<_> = pairs.map(|(parameter, argument)| pass(parameter.binding, argument)).collect();
        if let Some(symbol) = function.operator.and_then(Op::symbol).filter(|_| self.conventions.is_operator(function))
        {
            return infix(symbol, &texts);
        }
        texts.extend(function.summary.needs_mask.then(|| mask.to_owned()));
        let path = match function.owner.as_ref().filter(|_| Conventions::is_associated(function)) {
            Some(owner) => format!("{owner}::{}", function.name),
            None => function.flat_name.clone(),
        };
        // An argument may read what an earlier one borrows mutably, so the values come first.
        let is_value = |position: &usize| function.parameters[*position].binding == Binding::Immutable;
        let mut preamble = String::new();
        if function.parameters.iter().any(|parameter| parameter.can_change()) {
            for position in (0..arguments.len()).filter(is_value) {
                let value = std::mem::replace(&mut texts[position], format!("_argument{position}"));
                preamble += &format!("let _argument{position} = {value}; ");
            }
        }
        let call = format!("{path}({})", comma_separated(texts));
        if preamble.is_empty() { call } else { format!("({{ {preamble}{call} }})") }
    }
}

fn infix(symbol: &str, operands: &[String]) -> String {
    match operands {
        [operand] => format!("({symbol}{operand})"),
        _ => format!("({})", operands.join(&format!(" {symbol} "))),
    }
}
