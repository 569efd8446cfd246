//! What a piece of code costs, needs and can leave by.

use std::rc::Rc;

use crate::ir::{Block, Expr, ExprKind, Function, Op, Statement, Type};

/// Above this cost, it pays to test whether any lane needs the code.
const WORTH_SKIPPING: usize = 24;

#[derive(Clone, Copy, Default)]
pub struct Summary {
    /// Roughly the number of vector instructions.
    pub cost: usize,
    /// Whether it matters which lanes are active.
    pub needs_mask: bool,
}

impl Summary {
    /// Of a loop, a sink or a function of the back end, none of which may run without an active lane.
    pub const OPAQUE: Self = Self { cost: 200, needs_mask: true };

    pub fn is_worth_skipping(self) -> bool {
        self.cost > WORTH_SKIPPING
    }

    fn costing(cost: usize) -> Self {
        Self { cost, needs_mask: false }
    }

    fn and(self, other: Self) -> Self {
        Self { cost: self.cost.saturating_add(other.cost), needs_mask: self.needs_mask || other.needs_mask }
    }

    /// Of the same code in a branch, which can be skipped only if it is known that no active lane takes it.
    fn in_branch(self) -> Self {
        Self { needs_mask: self.needs_mask || self.is_worth_skipping(), ..self }
    }

    pub fn of_expr(expr: &Expr) -> Self {
        let own = match &expr.kind {
            ExprKind::Index if matches!(expr.operands[0].ty, Type::Buffer(_)) => {
                Self { cost: 2 * WORTH_SKIPPING, needs_mask: true }
            }
            ExprKind::Index if expr.operands[1].value().is_none() => Self::costing(expr.operands[0].ty.words()),
            ExprKind::Apply(Op::And | Op::Or) => {
                let [left, right] = [0, 1].map(|side| Self::of_expr(&expr.operands[side]));
                return left.and(right.in_branch()).and(Self::costing(1));
            }
            ExprKind::Apply(Op::Div | Op::Rem) if expr.ty.is_integer() => Self::costing(2 * WORTH_SKIPPING),
            ExprKind::Apply(Op::Div | Op::Sqrt) => Self::costing(6),
            ExprKind::Apply(_) => Self::costing(expr.ty.words()),
            ExprKind::Call(function) => function.summary,
            _ => Self::default(),
        };
        expr.operands.iter().map(Self::of_expr).fold(own, Self::and)
    }

    pub fn of_block(block: &[Statement]) -> Self {
        block.iter().rev().fold(Self::default(), |rest, statement| {
            let own = match statement {
                Statement::For { .. } | Statement::Loop(_) => Self::OPAQUE,
                Statement::Assign { place, .. } => Self::costing(place.ty.words()),
                _ => Self::default(),
            };
            let rest = if statement.exits().any() { rest.in_branch() } else { rest };
            let expressions = statement.expressions().into_iter().map(Self::of_expr);
            let blocks = statement.blocks().into_iter().map(|block| Self::of_block(block).in_branch());
            expressions.chain(blocks).fold(own.and(rest), Self::and)
        })
    }
}

/// The ways in which control may leave a piece of code, other than through its end.
#[derive(Clone, Copy, Default)]
pub struct Exits {
    pub breaks: bool,
    pub continues: bool,
    pub returns: bool,
}

impl Exits {
    pub fn of_block(block: &[Statement]) -> Self {
        block.iter().map(Statement::exits).fold(Self::default(), Self::or)
    }

    pub fn any(self) -> bool {
        self.breaks || self.continues || self.returns
    }

    fn or(self, other: Self) -> Self {
        Self {
            breaks: self.breaks || other.breaks,
            continues: self.continues || other.continues,
            returns: self.returns || other.returns,
        }
    }
}

impl Statement {
    pub fn exits(&self) -> Exits {
        let none = Exits::default();
        match self {
            Self::Break => Exits { breaks: true, ..none },
            Self::Continue => Exits { continues: true, ..none },
            Self::Return(_) => Exits { returns: true, ..none },
            Self::If { then, otherwise, .. } => Exits::of_block(then).or(Exits::of_block(otherwise)),
            Self::For { body, .. } | Self::Loop(body) => Exits { returns: Exits::of_block(body).returns, ..none },
            _ => none,
        }
    }

    /// Those that it holds directly.
    pub fn expressions(&self) -> Vec<&Expr> {
        match self {
            Self::Let(_, value) | Self::Call(value) | Self::Return(Some(value)) => vec![value],
            Self::If { condition, .. } => vec![condition],
            Self::Assign { place, value } => vec![place, value],
            Self::For { start, end, .. } => vec![start, end],
            _ => Vec::new(),
        }
    }

    /// Those that it holds directly.
    pub fn blocks(&self) -> Vec<&Block> {
        match self {
            Self::If { then, otherwise, .. } => vec![then, otherwise],
            Self::For { body, .. } | Self::Loop(body) => vec![body],
            _ => Vec::new(),
        }
    }
}

/// Whether control never reaches the end of the block.
pub fn diverges(block: &[Statement]) -> bool {
    block.last().is_some_and(|last| match last {
        Statement::Break | Statement::Continue | Statement::Return(_) => true,
        Statement::If { then, otherwise, .. } => diverges(then) && diverges(otherwise),
        Statement::Loop(body) => !Exits::of_block(body).breaks,
        _ => false,
    })
}

impl Function {
    /// The functions that it calls directly, with repeats.
    pub fn callees(&self) -> Vec<Rc<Function>> {
        let mut statements: Vec<&Statement> = self.body.iter().flatten().collect();
        let mut expressions = Vec::new();
        while let Some(statement) = statements.pop() {
            statements.extend(statement.blocks().into_iter().flatten());
            expressions.extend(statement.expressions());
        }
        let mut callees = Vec::new();
        while let Some(expr) = expressions.pop() {
            expressions.extend(&expr.operands);
            if let ExprKind::Call(callee) = &expr.kind {
                callees.push(callee.clone());
            }
        }
        callees
    }
}
