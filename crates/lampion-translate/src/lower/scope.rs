//! The state of lowering one item: its names, and the statements emitted so far.

use std::collections::HashSet;
use std::mem;
use std::path::Path;
use std::rc::Rc;

use syn::spanned::Spanned;

use super::Items;
use crate::analysis::diverges;
use crate::error::{Error, Result};
use crate::evaluate::{evaluate, from_word};
use crate::ir::{Binding, Block, Expr, ExprKind, Local, Op, Statement, Type};

pub struct Scope<'a, 'b> {
    pub(super) items: &'b mut Items<'a>,
    file: &'a Path,
    /// What `Self` means.
    pub owner: Option<Type>,
    pub result: Type,
    /// The names in scope, innermost last. Patterns bind them to parts of other values.
    pub names: Vec<(String, Expr)>,
    taken_names: HashSet<String>,
    pub block: Block,
    /// Counts the emitted statements that change a variable.
    pub writes: usize,
}

impl<'a, 'b> Scope<'a, 'b> {
    pub(super) fn new(items: &'b mut Items<'a>, file: &'a Path) -> Self {
        Self {
            items,
            file,
            owner: None,
            result: Type::Unit,
            names: Vec::new(),
            taken_names: HashSet::new(),
            block: Block::new(),
            writes: 0,
        }
    }

    pub fn refuse<T>(&self, at: &impl Spanned, reason: impl Into<String>) -> Result<T> {
        Err(Error::refused(self.file, at, reason))
    }

    /// Appends a statement, unless it cannot be reached.
    pub fn emit(&mut self, statement: Statement) {
        if !diverges(&self.block) {
            self.block.push(statement);
        }
    }

    /// Collects what `lower` emits in a block of its own.
    pub fn capture<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<(Block, T)> {
        let outer = mem::take(&mut self.block);
        let value = lower(self)?;
        Ok((mem::replace(&mut self.block, outer), value))
    }

    /// Forgets the names that `lower` binds.
    pub fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.names.len();
        let value = lower(self)?;
        self.names.truncate(outer);
        Ok(value)
    }

    pub fn forget_locals(&mut self) {
        self.taken_names.clear();
    }

    pub fn new_local(&mut self, wanted: &str, ty: Type, binding: Binding) -> Rc<Local> {
        let stem = match wanted.trim_start_matches("r#").trim_start_matches('_') {
            stem if stem.starts_with(char::is_alphabetic) && !wanted.starts_with("r#") => stem.to_owned(),
            stem => format!("local{stem}"),
        };
        let mut name = stem.clone();
        for count in 2.. {
            if !self.items.global_names.contains(&name) && self.taken_names.insert(name.clone()) {
                break;
            }
            name = format!("{stem}_{count}");
        }
        Rc::new(Local { name, ty, binding })
    }

    /// Evaluates `value` now, into a new local.
    pub fn store(&mut self, name: &str, value: Expr, binding: Binding) -> Expr {
        let local = self.new_local(name, value.ty.clone(), binding);
        let stored = Expr::local(&local);
        self.emit(Statement::Let(local, value));
        stored
    }

    /// An expression for the present value that is free to repeat, and that later statements do not change.
    pub fn freeze(&mut self, name: &str, value: Expr) -> Expr {
        let is_work = |expr: &Expr| match expr.kind {
            ExprKind::Literal(_) | ExprKind::Constant(_) | ExprKind::Field(_) => false,
            ExprKind::Local(_) => can_change(expr),
            _ => true,
        };
        if value.any(&is_work) { self.store(name, value, Binding::Immutable) } else { value }
    }

    /// Lowers `count` operands from left to right. One that reads a variable is saved if a later one changes any.
    pub fn in_order(
        &mut self,
        count: usize,
        mut lower: impl FnMut(&mut Self, &[Expr]) -> Result<Expr>,
    ) -> Result<Vec<Expr>> {
        self.in_order_except(count, |_| false, &mut lower)
    }

    /// [`Self::in_order`], where the operands at some positions are places, and only their indices are saved.
    pub fn in_order_except(
        &mut self,
        count: usize,
        is_place: impl Fn(usize) -> bool,
        mut lower: impl FnMut(&mut Self, &[Expr]) -> Result<Expr>,
    ) -> Result<Vec<Expr>> {
        let mut operands: Vec<Expr> = Vec::new();
        for _ in 0..count {
            let writes = self.writes;
            let (statements, operand) = self.capture(|scope| lower(scope, &operands))?;
            if self.writes != writes {
                for (position, earlier) in operands.iter_mut().enumerate() {
                    if is_place(position) {
                        self.freeze_indices(earlier);
                    } else if earlier.any(&can_change) {
                        *earlier = self.store("operand", earlier.clone(), Binding::Immutable);
                    }
                }
            }
            statements.into_iter().for_each(|statement| self.emit(statement));
            operands.push(operand);
        }
        Ok(operands)
    }

    /// Makes a place stay the same one.
    pub fn freeze_indices(&mut self, place: &mut Expr) {
        if let (ExprKind::Field(_) | ExprKind::Index, [whole, index @ ..]) = (&place.kind, &mut place.operands[..]) {
            self.freeze_indices(whole);
            for index in index {
                *index = self.freeze("index", index.clone());
            }
        }
    }

    /// Gives a literal or `None` the type that its context turned out to want.
    pub fn coerce(&self, value: Expr, ty: &Type, at: &impl Spanned) -> Result<Expr> {
        match (&value.kind, &value.ty, ty) {
            (_, found, _) if found == ty => Ok(value),
            (_, Type::Never, _) => Ok(Expr::zero(ty.clone())),
            (_, Type::Option(open), Type::Option(_)) if **open == Type::Never => Ok(Expr::zero(ty.clone())),
            (ExprKind::Literal(number), Type::U32, Type::I32) => {
                Ok(Expr::literal(from_word(number.words()[0], ty), Type::I32))
            }
            (_, found, _) => {
                self.refuse(at, format!("expected `{ty}` but inferred `{found}`; add a type or a literal suffix"))
            }
        }
    }
}

fn can_change(expr: &Expr) -> bool {
    matches!(&expr.kind, ExprKind::Local(local) if local.can_change() && !local.ty.is_handle())
}

/// The literal that an operation on constants amounts to. WGSL would evaluate it too, but refuses overflow.
pub fn folded(expr: Expr) -> Expr {
    let is_constant = expr.operands.iter().all(|operand| operand.value().is_some());
    match is_constant.then(|| evaluate(&expr)).flatten() {
        Some(value) => Expr::literal(value, expr.ty),
        None => expr,
    }
}

pub fn apply(op: Op, operands: impl Into<Vec<Expr>>, ty: Type) -> Expr {
    folded(Expr::new(ExprKind::Apply(op), operands, ty))
}

pub fn not(condition: Expr) -> Expr {
    match condition.kind {
        ExprKind::Apply(Op::Not) => condition.operands[0].clone(),
        _ => apply(Op::Not, [condition], Type::Bool),
    }
}

/// Joins conditions with `&&` or `||`, and leaves out those that make no difference.
pub fn join(op: Op, conditions: impl IntoIterator<Item = Expr>) -> Expr {
    let neutral = Expr::boolean(op == Op::And);
    let conditions = conditions.into_iter().filter(|condition| condition.value() != neutral.value());
    conditions.reduce(|left, right| apply(op, [left, right], Type::Bool)).unwrap_or(neutral)
}
