//! Evaluates constant expressions as rustc does, so that neither target has to.

use std::collections::HashMap;

use crate::ir::{Binding, Expr, ExprKind, Function, Op, Statement, Type, Value};

/// The value of an expression, unless it depends on run time or would panic.
pub fn evaluate(expr: &Expr) -> Option<Value> {
    Frame::default().expr(expr)
}

/// The locals of one call.
#[derive(Default)]
struct Frame {
    locals: HashMap<String, Value>,
}

enum Flow {
    Next,
    Break,
    Continue,
    Return(Value),
}

impl Frame {
    fn expr(&mut self, expr: &Expr) -> Option<Value> {
        let operands = &expr.operands;
        Some(match &expr.kind {
            ExprKind::Literal(_) | ExprKind::Constant(_) => expr.value()?.clone(),
            ExprKind::Local(local) => self.locals.get(&local.name)?.clone(),
            ExprKind::Field(_) | ExprKind::Index => {
                let position = self.position(expr)?;
                part(&mut self.expr(&operands[0])?, position)?.clone()
            }
            ExprKind::Compose => Value::Parts(self.all(operands)?),
            ExprKind::Repeat => Value::Parts(vec![self.expr(&operands[0])?; expr.ty.parts().len()]),
            ExprKind::Apply(op @ (Op::And | Op::Or | Op::Select)) => match (op, self.is_true(&operands[0])?) {
                (Op::And, false) => Value::Bool(false),
                (Op::Or, true) => Value::Bool(true),
                (Op::Select, false) => self.expr(&operands[2])?,
                _ => self.expr(&operands[1])?,
            },
            ExprKind::Apply(op) => apply(*op, &self.all(operands)?, &expr.ty)?,
            ExprKind::Call(function) => self.call(function, operands)?,
        })
    }

    fn all(&mut self, operands: &[Expr]) -> Option<Vec<Value>> {
        operands.iter().map(|operand| self.expr(operand)).collect()
    }

    fn is_true(&mut self, condition: &Expr) -> Option<bool> {
        Some(self.expr(condition)? == Value::Bool(true))
    }

    fn position(&mut self, part: &Expr) -> Option<usize> {
        match part.kind {
            ExprKind::Field(position) => Some(position),
            _ => Some(self.expr(&part.operands[1])?.words()[0] as usize),
        }
    }

    fn place(&mut self, place: &Expr) -> Option<&mut Value> {
        if let ExprKind::Local(local) = &place.kind {
            return self.locals.get_mut(&local.name);
        }
        let position = self.position(place)?;
        part(self.place(&place.operands[0])?, position)
    }

    fn call(&mut self, function: &Function, arguments: &[Expr]) -> Option<Value> {
        let names = function.parameters.iter().map(|parameter| parameter.name.clone());
        let mut callee = Self { locals: names.zip(self.all(arguments)?).collect() };
        let flow = callee.block(function.body.as_ref()?)?;
        for (parameter, argument) in function.parameters.iter().zip(arguments) {
            if parameter.binding == Binding::Exclusive {
                *self.place(argument)? = callee.locals.remove(&parameter.name)?;
            }
        }
        Some(if let Flow::Return(value) = flow { value } else { Value::zero(&Type::Unit) })
    }

    fn block(&mut self, block: &[Statement]) -> Option<Flow> {
        for statement in block {
            match self.statement(statement)? {
                Flow::Next => {}
                exit => return Some(exit),
            }
        }
        Some(Flow::Next)
    }

    fn statement(&mut self, statement: &Statement) -> Option<Flow> {
        match statement {
            Statement::Let(local, value) => {
                let value = self.expr(value)?;
                self.locals.insert(local.name.clone(), value);
            }
            Statement::Declare(local) => drop(self.locals.insert(local.name.clone(), Value::zero(&local.ty))),
            Statement::Assign { place, value } => *self.place(place)? = self.expr(value)?,
            Statement::Call(call) => drop(self.expr(call)?),
            Statement::If { condition, then, otherwise } => {
                let taken = if self.is_true(condition)? { then } else { otherwise };
                return self.block(taken);
            }
            Statement::For { counter, start, end, body } => {
                let (mut next, end) = (self.expr(start)?, self.expr(end)?);
                while apply(Op::Lt, &[next.clone(), end.clone()], &Type::Bool)? == Value::Bool(true) {
                    self.locals.insert(counter.name.clone(), next.clone());
                    if let Some(flow) = after_loop(self.block(body)?) {
                        return Some(flow);
                    }
                    next = from_word(next.words()[0].wrapping_add(1), &counter.ty);
                }
            }
            Statement::Loop(body) => loop {
                if let Some(flow) = after_loop(self.block(body)?) {
                    return Some(flow);
                }
            },
            Statement::Break => return Some(Flow::Break),
            Statement::Continue => return Some(Flow::Continue),
            Statement::Return(Some(value)) => return Some(Flow::Return(self.expr(value)?)),
            Statement::Return(None) => return Some(Flow::Return(Value::zero(&Type::Unit))),
        }
        Some(Flow::Next)
    }
}

/// How a loop ends, if an iteration that ends with `flow` is its last.
fn after_loop(flow: Flow) -> Option<Flow> {
    match flow {
        Flow::Next | Flow::Continue => None,
        Flow::Break => Some(Flow::Next),
        Flow::Return(_) => Some(flow),
    }
}

fn part(whole: &mut Value, position: usize) -> Option<&mut Value> {
    if let Value::Parts(parts) = whole { parts.get_mut(position) } else { None }
}

/// The primitive with these bits.
pub fn from_word(word: u32, ty: &Type) -> Value {
    match ty {
        Type::F32 => Value::F32(f32::from_bits(word)),
        Type::I32 => Value::I32(word as i32),
        Type::Bool => Value::Bool(word & 1 != 0),
        _ => Value::U32(word),
    }
}

fn apply(op: Op, operands: &[Value], ty: &Type) -> Option<Value> {
    let operand = |position: usize| operands.get(position).unwrap_or(&operands[0]);
    let (Value::F32(a), Value::F32(b), Value::F32(c)) = (operand(0), operand(1), operand(2)) else {
        let wide = |value: &Value| if let Value::I32(value) = *value { value.into() } else { value.words()[0].into() };
        return apply_to_integers(op, wide(operand(0)), wide(operand(1)), ty);
    };
    Some(Value::F32(match op {
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a * b,
        Op::Div => a / b,
        Op::Neg => -a,
        Op::Abs => a.abs(),
        Op::Sqrt => a.sqrt(),
        Op::Floor => a.floor(),
        Op::Ceil => a.ceil(),
        Op::Trunc => a.trunc(),
        Op::Copysign => a.copysign(*b),
        Op::MulAdd => a.mul_add(*b, *c),
        Op::Min => *if a < b { a } else { b },
        Op::Max => *if a > b { a } else { b },
        Op::ToBits => return Some(Value::U32(a.to_bits())),
        Op::Cast if *ty == Type::I32 => return Some(Value::I32(*a as i32)),
        Op::Cast => return Some(Value::U32(*a as u32)),
        _ => return compare(op, a, b),
    }))
}

/// Integers and booleans are widened with their signs, and the result is cut to its type.
fn apply_to_integers(op: Op, a: i64, b: i64, ty: &Type) -> Option<Value> {
    let bits = a as u32;
    let wide = match op {
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a.wrapping_mul(b),
        Op::Div => a.checked_div(b)?,
        Op::Rem => a.checked_rem(b)?,
        Op::BitAnd => a & b,
        Op::BitOr => a | b,
        Op::BitXor => a ^ b,
        Op::Shl => a << (b & 31),
        Op::Shr => a >> (b & 31),
        Op::Neg => -a,
        Op::Not => !a,
        Op::Abs => a.abs(),
        Op::Min => a.min(b),
        Op::Max => a.max(b),
        Op::MulHigh => a.wrapping_mul(b) >> 32,
        Op::ReverseBits => bits.reverse_bits().into(),
        Op::LeadingZeros => bits.leading_zeros().into(),
        Op::TrailingZeros => bits.trailing_zeros().into(),
        Op::CountOnes => bits.count_ones().into(),
        Op::RotateLeft => bits.rotate_left(b as u32).into(),
        Op::Cast if *ty == Type::F32 => return Some(Value::F32(a as f32)),
        Op::Cast | Op::FromBits => a,
        _ => return compare(op, a, b),
    };
    Some(from_word(wide as u32, ty))
}

fn compare<T: PartialOrd>(op: Op, a: T, b: T) -> Option<Value> {
    Some(Value::Bool(match op {
        Op::Eq => a == b,
        Op::Ne => a != b,
        Op::Lt => a < b,
        Op::Le => a <= b,
        Op::Gt => a > b,
        Op::Ge => a >= b,
        _ => return None,
    }))
}
