//! `if`, `match`, `?`, `&&` and `||`.

use std::mem;

use super::Scope;
use super::scope::{apply, join, not};
use crate::analysis::{Summary, diverges};
use crate::error::Result;
use crate::ir::{Binding, Block, Expr, Op, Statement, Type};

/// Arms up to this cost are both evaluated, even on a GPU.
const SELECTABLE_COST: usize = 5;

/// One arm of a conditional.
struct Arm {
    /// What the condition needs, once the earlier arms have been passed over.
    preparation: Block,
    /// The last arm's is ignored.
    condition: Expr,
    body: Block,
    value: Expr,
}

impl Scope<'_, '_> {
    /// An `if` or `match`. If its value needs a local, that is called `name`.
    pub fn conditional(&mut self, syntax: &syn::Expr, hint: Option<&Type>, name: &str) -> Result<Expr> {
        let mut arms = match syntax {
            syn::Expr::Match(syntax) => self.match_arms(syntax, hint)?,
            _ => self.if_arms(syntax, hint)?,
        };
        let most_certain = arms.iter().map(|arm| &arm.value).max_by_key(|value| certainty(value));
        let ty = most_certain.map_or(Type::Never, |value| value.ty.clone());
        if ty.is_handle() {
            return self.refuse(syntax, "resources and buffers cannot be chosen at run time");
        }
        for arm in &mut arms {
            arm.value = self.coerce(arm.value.clone(), &ty, syntax)?;
        }
        mem::take(&mut arms[0].preparation).into_iter().for_each(|statement| self.emit(statement));
        if (ty.is_primitive() || ty.is_vector()) && is_selectable(&arms) {
            let last = arms.pop().expect("a conditional has an arm").value;
            let select = |otherwise, arm: Arm| apply(Op::Select, [arm.condition, arm.value, otherwise], ty.clone());
            return Ok(arms.into_iter().rfold(last, select));
        }
        let result = (ty.words() > 0 && ty.all(&|ty| *ty != Type::Never))
            .then(|| self.new_local(name, ty.clone(), Binding::Immutable));
        let mut chain: Option<Block> = None;
        for Arm { mut preparation, condition, mut body, value } in arms.into_iter().rev() {
            if let Some(result) = result.as_ref().filter(|_| !diverges(&body)) {
                body.push(Statement::Assign { place: Expr::local(result), value });
            }
            match chain {
                Some(otherwise) => preparation.push(Statement::If { condition, then: body, otherwise }),
                None => preparation.extend(body),
            }
            chain = Some(preparation);
        }
        let declaration = result.clone().map(Statement::Declare);
        declaration.into_iter().chain(chain.into_iter().flatten()).for_each(|statement| self.emit(statement));
        Ok(result.map_or_else(|| Expr::zero(ty), |result| Expr::local(&result)))
    }

    fn arm(
        &mut self,
        condition: impl FnOnce(&mut Self) -> Result<Expr>,
        body: impl FnOnce(&mut Self) -> Result<Expr>,
    ) -> Result<Arm> {
        self.scoped(|scope| {
            let (preparation, condition) = scope.capture(condition)?;
            let (body, value) = scope.capture(body)?;
            Ok(Arm { preparation, condition, body, value })
        })
    }

    fn if_arms(&mut self, syntax: &syn::Expr, hint: Option<&Type>) -> Result<Vec<Arm>> {
        let mut arms = Vec::new();
        let mut rest = Some(syntax);
        while let Some(syn::Expr::If(link)) = rest {
            let hint = hint_after(&arms, hint);
            let condition = |scope: &mut Self| scope.typed(&link.cond, &Type::Bool);
            arms.push(self.arm(condition, |scope| scope.block_value(&link.then_branch, hint.as_ref()))?);
            rest = link.else_branch.as_ref().map(|(_, rest)| &**rest);
        }
        let hint = hint_after(&arms, hint);
        let body = |scope: &mut Self| rest.map_or(Ok(Expr::zero(Type::Unit)), |rest| scope.expr(rest, hint.as_ref()));
        arms.push(self.arm(|_| Ok(Expr::boolean(true)), body)?);
        Ok(arms)
    }

    fn match_arms(&mut self, syntax: &syn::ExprMatch, hint: Option<&Type>) -> Result<Vec<Arm>> {
        let subject = self.subject(&syntax.expr)?;
        let mut arms = Vec::new();
        for arm in &syntax.arms {
            let hint = hint_after(&arms, hint);
            let condition = |scope: &mut Self| {
                let matches = scope.pattern(&arm.pat, subject.clone())?;
                match &arm.guard {
                    Some((_, guard)) => scope.short_circuit(Op::And, matches, guard),
                    None => Ok(matches),
                }
            };
            arms.push(self.arm(condition, |scope| scope.expr(&arm.body, hint.as_ref()))?);
        }
        Ok(arms)
    }

    /// A value that a pattern can take apart.
    pub fn subject(&mut self, syntax: &syn::Expr) -> Result<Expr> {
        let subject = self.expr(syntax, None)?;
        Ok(self.freeze(if matches!(subject.ty, Type::Option(_)) { "maybe" } else { "subject" }, subject))
    }

    pub fn question_mark(&mut self, syntax: &syn::ExprTry) -> Result<Expr> {
        let option = self.subject(&syntax.expr)?;
        let then = vec![Statement::Return(Some(Expr::zero(self.result.clone())))];
        self.emit(Statement::If { condition: not(option.clone().part(0)), then, otherwise: Block::new() });
        Ok(option.part(1))
    }

    /// `left && right` or `left || right`.
    pub fn short_circuit(&mut self, op: Op, left: Expr, right: &syn::Expr) -> Result<Expr> {
        let names = self.names.len();
        let (mut then, right) = self.capture(|scope| scope.typed(right, &Type::Bool))?;
        if then.is_empty() {
            return Ok(join(op, [left, right]));
        }
        let result = self.store("holds", left, Binding::Mutable);
        if self.names.len() != names {
            then = then.into_iter().filter_map(|statement| self.hoist_declaration(statement)).collect();
        }
        if !diverges(&then) {
            then.push(Statement::Assign { place: result.clone(), value: right });
        }
        let condition = if op == Op::And { result.clone() } else { not(result.clone()) };
        self.emit(Statement::If { condition, then, otherwise: Block::new() });
        Ok(result)
    }

    /// Declares a local here instead, because the names of a `let` chain are used beyond the statement's block.
    fn hoist_declaration(&mut self, statement: Statement) -> Option<Statement> {
        match statement {
            Statement::Let(local, value) => {
                let place = Expr::local(&local);
                let zero = Expr::zero(value.ty.clone());
                self.emit(if local.can_change() { Statement::Let(local, zero) } else { Statement::Declare(local) });
                Some(Statement::Assign { place, value })
            }
            Statement::Declare(_) => {
                self.emit(statement);
                None
            }
            _ => Some(statement),
        }
    }
}

/// How far a value's type can be trusted: `None` and integer literals yield to the other arms.
fn certainty(value: &Expr) -> u8 {
    match &value.ty {
        Type::Never => 0,
        Type::Option(open) if **open == Type::Never => 1,
        Type::U32 if value.value().is_some() => 1,
        _ => 2,
    }
}

fn hint_after(arms: &[Arm], hint: Option<&Type>) -> Option<Type> {
    arms.iter().find(|arm| certainty(&arm.value) == 2).map(|arm| &arm.value.ty).or(hint).cloned()
}

fn is_selectable(arms: &[Arm]) -> bool {
    let is_cheap = |expr| Summary::of_expr(expr).cost <= SELECTABLE_COST;
    arms.len() <= 3
        && arms.iter().all(|arm| arm.preparation.is_empty() && arm.body.is_empty() && is_cheap(&arm.value))
        && arms.iter().skip(1).all(|arm| is_cheap(&arm.condition))
}
