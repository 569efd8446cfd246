//! Statements.

use super::{Module, names};
use crate::ir::{Block, Expr, ExprKind, Op, Statement, Type};
use crate::text::Text;

impl Module {
    pub(super) fn function_body(&mut self, text: &mut Text, block: &Block, result: &Type) {
        self.block(text, block);
        // Validators do not all see that a `loop` or an `if` always returns.
        if *result != Type::Unit && !matches!(block.last(), Some(Statement::Return(_))) {
            text.line(format!("return {}();", self.ty(result)));
        }
    }

    fn block(&mut self, text: &mut Text, block: &[Statement]) {
        block.iter().for_each(|statement| self.statement(text, statement));
    }

    fn statement(&mut self, text: &mut Text, statement: &Statement) {
        let line = match statement {
            Statement::Let(local, value) => {
                let keyword = if local.can_change() { "var" } else { "let" };
                format!("{keyword} {} = {};", names::local(&local.name), self.expr(value))
            }
            Statement::Declare(local) => format!("var {}: {};", names::local(&local.name), self.ty(&local.ty)),
            Statement::Assign { place, value } => format!("{} = {};", self.expr(place), self.expr(value)),
            Statement::Call(call) => self.expr(call) + ";",
            Statement::If { condition, then, otherwise } => return self.branch(text, "if", condition, then, otherwise),
            Statement::For { counter, start, end, body } => {
                let (name, start, end) = (names::local(&counter.name), self.expr(start), self.expr(end));
                text.line(format!("for (var {name} = {start}; {name} < {end}; {name}++) {{"));
                self.block(text, body);
                "}".to_owned()
            }
            Statement::Loop(body) => {
                let condition = while_condition(body);
                text.line(condition.map_or("loop {".to_owned(), |holds| format!("while {} {{", self.expr(holds))));
                self.block(text, &body[usize::from(condition.is_some())..]);
                "}".to_owned()
            }
            Statement::Break => "break;".to_owned(),
            Statement::Continue => "continue;".to_owned(),
            Statement::Return(Some(value)) => format!("return {};", self.expr(value)),
            Statement::Return(None) => "return;".to_owned(),
        };
        text.line(line);
    }

    fn branch(&mut self, text: &mut Text, keyword: &str, condition: &Expr, then: &Block, otherwise: &Block) {
        text.line(format!("{keyword} {} {{", self.expr(condition)));
        self.block(text, then);
        match &otherwise[..] {
            [] => {}
            [Statement::If { condition, then, otherwise }] => {
                return self.branch(text, "} else if", condition, then, otherwise);
            }
            _ => {
                text.line("} else {");
                self.block(text, otherwise);
            }
        }
        text.line("}");
    }
}

/// The condition of a loop that begins with `if !condition { break; }`.
fn while_condition(body: &Block) -> Option<&Expr> {
    let Some(Statement::If { condition, then, otherwise }) = body.first() else { return None };
    let is_test =
        matches!((&condition.kind, &then[..], &otherwise[..]), (ExprKind::Apply(Op::Not), [Statement::Break], []));
    is_test.then(|| &condition.operands[0])
}
