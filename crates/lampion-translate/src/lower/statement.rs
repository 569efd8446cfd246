//! Blocks, `let`, assignment and loops.

use syn::{Pat, RangeLimits, Stmt};

use super::Scope;
use super::scope::{apply, not};
use crate::analysis::diverges;
use crate::error::Result;
use crate::evaluate::from_word;
use crate::ir::{Binding, Block, Expr, ExprKind, Op, Statement, Type};
use crate::source::last_name;

impl Scope<'_, '_> {
    /// Emits the statements into the current block; locals have unique names, so it needs no braces.
    pub fn block_value(&mut self, block: &syn::Block, hint: Option<&Type>) -> Result<Expr> {
        self.scoped(|scope| {
            let mut value = Expr::zero(Type::Unit);
            for (position, statement) in block.stmts.iter().enumerate() {
                match statement {
                    Stmt::Expr(tail, None) if position + 1 == block.stmts.len() => value = scope.expr(tail, hint)?,
                    Stmt::Expr(expr, _) => drop(scope.expr(expr, None)?),
                    Stmt::Local(local) => scope.local(local)?,
                    Stmt::Macro(call) if last_name(&call.mac.path).starts_with("debug_assert") => {}
                    Stmt::Macro(call) => return scope.refuse(call, "macros are not in the subset"),
                    Stmt::Item(syn::Item::Use(_)) => {}
                    Stmt::Item(syn::Item::Const(item)) => {
                        let ty = scope.ty(&item.ty)?;
                        let value = scope.constant_value(&item.expr, &ty)?;
                        scope.names.push((item.ident.to_string(), Expr::literal(value, ty)));
                    }
                    Stmt::Item(item) => return scope.refuse(item, "move this item out of the function"),
                }
            }
            Ok(if diverges(&scope.block) { Expr::zero(Type::Never) } else { value })
        })
    }

    fn local(&mut self, local: &syn::Local) -> Result<()> {
        let Some(init) = &local.init else { return self.refuse(local, "`let` needs an initialiser") };
        let (pattern, ty) = match &local.pat {
            Pat::Type(typed) => (&*typed.pat, Some(self.referent_type(&typed.ty)?)),
            pattern => (pattern, None),
        };
        let name = if let Pat::Ident(name) = pattern { Some(name) } else { None };
        let wanted = name.map_or("value".to_owned(), |name| name.ident.to_string());
        let mut value = match &*init.expr {
            syn::Expr::If(_) | syn::Expr::Match(_) => self.conditional(&init.expr, ty.as_ref(), &wanted)?,
            syntax => self.expr(syntax, ty.as_ref())?,
        };
        if let Some(ty) = &ty {
            value = self.coerce(value, ty, &init.expr)?;
        }
        if !value.ty.all(&|ty| !matches!(ty, Type::Never | Type::Unit)) {
            return self.refuse(local, "the type of this variable is not known; write it");
        }
        if let ExprKind::Local(source) = &value.kind
            && source.binding == Binding::Exclusive
            && matches!(*init.expr, syn::Expr::Path(_))
            && !value.ty.is_handle()
        {
            return self.refuse(local, "`&mut` references cannot be stored");
        }
        // A call that has just been stored goes straight into the variable.
        if let (Some(_), syn::Expr::Call(_) | syn::Expr::MethodCall(_), ExprKind::Local(stored)) =
            (name, &*init.expr, &value.kind)
            && let Some(Statement::Let(_, call)) = self.block.pop_if(|last| {
                matches!(last, Statement::Let(local, Expr { kind: ExprKind::Call(_), .. }) if local.name == stored.name)
            })
        {
            value = call;
        }
        // A variable keeps its name, unless it only renames something.
        let is_alias = value.ty.is_handle() || matches!(value.kind, ExprKind::Local(_));
        let value = match name {
            Some(name) if name.mutability.is_some() => value,
            Some(_) if !is_alias => self.store(&wanted, value, Binding::Immutable),
            _ => self.freeze(&wanted, value),
        };
        let otherwise = init.diverge.as_ref().map(|(_, body)| self.capture(|scope| scope.expr(body, None)));
        let matches = self.pattern(pattern, value)?;
        if let Some((then, _)) = otherwise.transpose()? {
            self.emit(Statement::If { condition: not(matches), then, otherwise: Block::new() });
        }
        Ok(())
    }

    /// `place = value`, or with an operator `place += value` and its like.
    pub fn assignment(&mut self, left: &syn::Expr, op: Option<Op>, right: &syn::Expr) -> Result<Expr> {
        // Rust evaluates the right side first, but its type comes from the left.
        let writes = self.writes;
        let (preparation, place) = self.capture(|scope| scope.place(left))?;
        let left_writes = self.writes != writes;
        let mut value = match op {
            Some(Op::Shl | Op::Shr) => self.expr(right, None)?,
            _ => self.typed(right, &place.ty)?,
        };
        if left_writes {
            value = self.freeze("value", value);
        }
        preparation.into_iter().for_each(|statement| self.emit(statement));
        if let Some(op) = op {
            if !place.ty.is_primitive() {
                return self.refuse(left, "on structs, write `a = a + b` for `a += b`");
            }
            value = self.operation(op, place.clone(), value, left)?;
        }
        self.assign(place, value);
        Ok(Expr::zero(Type::Unit))
    }

    pub fn assign(&mut self, place: Expr, value: Expr) {
        self.writes += 1;
        self.emit(Statement::Assign { place, value });
    }

    /// A variable, or part of one.
    pub fn place(&mut self, syntax: &syn::Expr) -> Result<Expr> {
        let place = self.expr(syntax, None)?;
        match &place.base().kind {
            ExprKind::Local(local) if local.can_change() => Ok(place),
            _ => self.refuse(syntax, "only variables and their fields and elements can be changed"),
        }
    }

    pub fn for_loop(&mut self, syntax: &syn::ExprForLoop) -> Result<Expr> {
        let syn::Expr::Range(syn::ExprRange { start: Some(start), end: Some(end), limits, .. }) = &*syntax.expr else {
            return self.refuse(&syntax.expr, "`for` runs over a range `a..b` or `a..=b`");
        };
        let [start, mut end] = self.pair(start, end, None)?;
        let ty = if end.ty == Type::I32 { Type::I32 } else { start.ty.clone() };
        let start = self.coerce(start, &ty, &syntax.expr)?;
        end = self.coerce(end, &ty, &syntax.expr)?;
        if matches!(limits, RangeLimits::Closed(_)) {
            end = apply(Op::Add, [end, Expr::literal(from_word(1, &ty), ty.clone())], ty.clone());
        }
        let (start, end) = (self.freeze("start", start), self.freeze("end", end));
        let name = if let Pat::Ident(name) = &*syntax.pat { name.ident.to_string() } else { "count".to_owned() };
        let counter = self.new_local(&name, ty, Binding::Immutable);
        let body = self.loop_body(&syntax.body, |scope| scope.pattern(&syntax.pat, Expr::local(&counter)).map(drop))?;
        self.emit(Statement::For { counter, start, end, body });
        Ok(Expr::zero(Type::Unit))
    }

    /// `while`, or without a condition `loop`.
    pub fn open_loop(&mut self, condition: Option<&syn::Expr>, body: &syn::Block) -> Result<Expr> {
        let body = self.loop_body(body, |scope| {
            if let Some(condition) = condition {
                let condition = not(scope.typed(condition, &Type::Bool)?);
                scope.emit(Statement::If { condition, then: vec![Statement::Break], otherwise: Block::new() });
            }
            Ok(())
        })?;
        self.emit(Statement::Loop(body));
        Ok(Expr::zero(Type::Unit))
    }

    fn loop_body(&mut self, body: &syn::Block, begin: impl FnOnce(&mut Self) -> Result<()>) -> Result<Block> {
        let lower = |scope: &mut Self| begin(scope).and_then(|()| scope.block_value(body, None));
        Ok(self.capture(|scope| scope.scoped(lower))?.0)
    }

    pub fn exit(&mut self, statement: Statement) -> Result<Expr> {
        self.emit(statement);
        Ok(Expr::zero(Type::Never))
    }
}
