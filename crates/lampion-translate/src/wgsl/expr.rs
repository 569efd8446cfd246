//! Expressions.

use super::{Module, names};
use crate::ir::{Binding, Expr, ExprKind, Function, Op, Type, Value};
use crate::text::comma_separated;

/// What WGSL has in place of one of the kernel's functions on vectors.
pub enum Native {
    Operator(Op),
    Function(String),
}

pub fn native(function: &Function) -> Option<Native> {
    let is_arithmetic = function.parameters.iter().all(|operand| operand.ty.is_vector() || operand.ty == Type::F32);
    let is_on_vector = function.owner.as_ref().is_some_and(Type::is_vector);
    match (function.operator, function.name.as_str()) {
        (Some(op), _) if is_arithmetic && function.result.is_vector() => Some(Native::Operator(op)),
        (_, "vec2" | "vec3") if function.owner.is_none() => Some(Native::Function(format!("{}f", function.name))),
        (_, "splat") if is_on_vector => Some(Native::Function(format!("vec{}f", function.result.words()))),
        (_, "cross") if !function.result.is_vector() => None,
        (_, "dot" | "cross" | "abs" | "min" | "max" | "length" | "normalize") if is_on_vector => {
            Some(Native::Function(function.name.clone()))
        }
        _ => None,
    }
}

pub fn is_finite(value: &Value) -> bool {
    match value {
        Value::F32(number) => number.is_finite(),
        Value::Parts(parts) => parts.iter().all(is_finite),
        _ => true,
    }
}

/// The operator that an expression is printed with, if any.
fn operator(expr: &Expr) -> Option<Op> {
    match &expr.kind {
        ExprKind::Apply(Op::BitXor) if expr.ty == Type::Bool => Some(Op::Ne),
        ExprKind::Apply(op) => op.symbol().map(|_| *op),
        ExprKind::Call(function) => match native(function)? {
            Native::Operator(op) => Some(op),
            Native::Function(_) => None,
        },
        _ => None,
    }
}

/// Whether an operand needs parentheses. WGSL orders only arithmetic, then comparisons, then one logical operator.
fn needs_parentheses(outer: Op, inner: Op, is_left: bool) -> bool {
    let rank = |op| match op {
        Op::Neg | Op::Not => Some(4),
        Op::Mul | Op::Div | Op::Rem => Some(3),
        Op::Add | Op::Sub => Some(2),
        Op::And | Op::Or => Some(0),
        _ => op.is_comparison().then_some(1),
    };
    match (rank(outer), rank(inner)) {
        (Some(0), Some(0)) => outer != inner || !is_left,
        (Some(outer), Some(inner)) => inner < outer || inner == outer && !(is_left && matches!(outer, 2 | 3)),
        (_, inner) => inner != Some(4),
    }
}

impl Module {
    pub(super) fn expr(&mut self, expr: &Expr) -> String {
        if let Some(op) = operator(expr) {
            return self.operation(op, expr);
        }
        let operands = &expr.operands[..];
        match (&expr.kind, operands) {
            (ExprKind::Literal(value), _) => self.literal(value, &expr.ty),
            (ExprKind::Constant(constant), _) => self.constant(constant),
            (ExprKind::Local(local), _) if local.binding == Binding::Exclusive => {
                format!("(*{})", names::local(&local.name))
            }
            (ExprKind::Local(local), _) => names::local(&local.name),
            (ExprKind::Field(position), [resource]) if resource.ty.is_handle() => {
                self.reader(&resource.ty, *position) + if expr.ty.is_handle() { "" } else { "()" }
            }
            (ExprKind::Field(position), _) => {
                format!("{}.{}", self.primary(&operands[0]), names::field(&operands[0].ty, *position))
            }
            (ExprKind::Index, [buffer, index]) if buffer.ty.is_handle() => {
                format!("{}({})", self.expr(buffer), self.expr(index))
            }
            (ExprKind::Index, _) => format!("{}[{}]", self.primary(&operands[0]), self.expr(&operands[1])),
            (ExprKind::Compose, _) => format!("{}({})", self.ty(&expr.ty), self.arguments(operands)),
            (ExprKind::Repeat, _) => {
                let copies = operands.iter().cycle().take(expr.ty.parts().len());
                format!("{}({})", self.ty(&expr.ty), self.arguments(copies))
            }
            (ExprKind::Apply(Op::Select), _) => format!("select({})", self.arguments(operands.iter().rev())),
            (ExprKind::Apply(op), _) => format!("{}({})", self.builtin(*op, expr), self.arguments(operands)),
            (ExprKind::Call(function), _) => self.call(function, operands),
        }
    }

    pub(super) fn literal(&mut self, value: &Value, ty: &Type) -> String {
        match value {
            Value::F32(number) if number.is_finite() => format!("{number:?}f"),
            Value::F32(number) => {
                let convert = self.helper("f32_from_bits", "(bits: u32) -> f32", "bitcast<f32>(bits)");
                format!("{convert}({:#x}u)", number.to_bits())
            }
            Value::U32(number) if *number > 0xffff => format!("{number:#x}u"),
            Value::U32(number) => format!("{number}u"),
            Value::I32(i32::MIN) => format!("i32({})", i32::MIN),
            Value::I32(number) => format!("{number}i"),
            Value::Bool(holds) => holds.to_string(),
            Value::Parts(_) if value.is_zero() => format!("{}()", self.ty(ty)),
            Value::Parts(parts) => {
                let parts = comma_separated(parts.iter().zip(ty.parts()).map(|(part, ty)| self.literal(part, &ty)));
                format!("{}({parts})", self.ty(ty))
            }
        }
    }

    fn parenthesised_if(&mut self, expr: &Expr, test: impl FnOnce(Op) -> bool) -> String {
        let text = self.expr(expr);
        if operator(expr).is_some_and(test) { format!("({text})") } else { text }
    }

    fn primary(&mut self, expr: &Expr) -> String {
        self.parenthesised_if(expr, |_| true)
    }

    /// WGSL would read `a < b, c > d` as a template.
    fn argument(&mut self, argument: &Expr) -> String {
        self.parenthesised_if(argument, |op| matches!(op, Op::Lt | Op::And | Op::Or))
    }

    fn arguments<'a>(&mut self, arguments: impl IntoIterator<Item = &'a Expr>) -> String {
        comma_separated(arguments.into_iter().map(|argument| self.argument(argument)))
    }

    fn operation(&mut self, op: Op, expr: &Expr) -> String {
        let symbol = if op == Op::Not && expr.ty != Type::Bool { "~" } else { op.symbol().unwrap_or_default() };
        let mut operand = |position: usize| {
            self.parenthesised_if(&expr.operands[position], |inner| needs_parentheses(op, inner, position == 0))
        };
        match expr.operands.len() {
            1 => format!("{symbol}{}", operand(0)),
            _ => format!("{} {symbol} {}", operand(0), operand(1)),
        }
    }

    fn call(&mut self, function: &Function, arguments: &[Expr]) -> String {
        let name = match native(function) {
            Some(Native::Function(name)) => name,
            _ => self.function(function),
        };
        let values = function.parameters.iter().zip(arguments).filter(|(parameter, _)| !parameter.ty.is_handle());
        let arguments = values.map(|(parameter, argument)| match (parameter.binding, &argument.kind) {
            (Binding::Exclusive, ExprKind::Local(local)) if local.binding == Binding::Exclusive => {
                names::local(&local.name)
            }
            (Binding::Exclusive, _) => format!("&{}", self.expr(argument)),
            _ => self.argument(argument),
        });
        format!("{name}({})", comma_separated(arguments))
    }

    /// The function that performs an operation without an operator.
    fn builtin(&mut self, op: Op, expr: &Expr) -> String {
        let name = match (op, &expr.operands[0].ty, &expr.ty) {
            // WGSL saturates to the largest integer that is also a float.
            (Op::Cast, Type::F32, Type::U32) => {
                return self.helper("f32_to_u32", "(x: f32) -> u32", "select(u32(x), 0xffffffffu, x >= 4294967296.0f)");
            }
            (Op::Cast, Type::F32, _) => {
                return self.helper("f32_to_i32", "(x: f32) -> i32", "select(i32(x), 0x7fffffffi, x >= 2147483648.0f)");
            }
            (Op::Cast, _, ty) => return ty.to_string(),
            (Op::Copysign, ..) => {
                let value = "bitcast<f32>((bitcast<u32>(x) & 0x7fffffffu) | (bitcast<u32>(y) & 0x80000000u))";
                return self.helper("f32_copysign", "(x: f32, y: f32) -> f32", value);
            }
            (Op::RotateLeft, ..) => {
                let value = "(x << (count & 31u)) | (x >> ((32u - count) & 31u))";
                return self.helper("u32_rotate_left", "(x: u32, count: u32) -> u32", value);
            }
            (Op::MulHigh, ..) => return self.mention("mul_high".to_owned()),
            (Op::MulAdd, ..) => "fma",
            (Op::ToBits, ..) => "bitcast<u32>",
            (Op::FromBits, ..) => "bitcast<f32>",
            (Op::ReverseBits, ..) => "reverseBits",
            (Op::LeadingZeros, ..) => "countLeadingZeros",
            (Op::TrailingZeros, ..) => "countTrailingZeros",
            (Op::CountOnes, ..) => "countOneBits",
            _ => return format!("{op:?}").to_lowercase(),
        };
        name.to_owned()
    }

    fn helper(&mut self, name: &str, signature: &str, value: &str) -> String {
        self.item(name.to_owned(), |_, text, name| {
            text.line(format!("fn {name}{signature} {{"));
            text.line(format!("return {value};"));
            text.line("}");
        })
    }
}
