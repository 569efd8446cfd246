//! Statements, under masks.
//!
//! The function, every varying branch and every loop whose lanes may part has a mask variable of the lanes still in it.
//! `return`, `break` and `continue` clear their lanes from each mask that they leave.

use std::collections::{HashMap, HashSet};

use super::Conventions;
use super::types::zero;
use crate::analysis::{Exits, Summary};
use crate::ir::{Binding, Block, Expr, ExprKind, Function, Local, Statement, Type};
use crate::text::Text;

const RESULT: &str = "_result";

pub struct Body<'a> {
    text: &'a mut Text,
    pub(super) conventions: &'a Conventions<'a>,
    pub function: &'a Function,
    pub uniform_locals: HashSet<String>,
    /// The enclosing masks, innermost last.
    masks: Vec<String>,
    /// The enclosing loops, innermost last.
    loops: Vec<Loop>,
    /// The mask under which each local was declared. Lanes that have left that mask never read the local again.
    homes: HashMap<String, String>,
    /// The locals that each lane assigns at most once, and the result.
    single_assignments: HashMap<String, SingleAssignment>,
    names_made: usize,
}

struct Loop {
    /// The position of the mask of the lanes still looping. That of the lanes still in this iteration follows it.
    mask: usize,
    has_continue: bool,
}

struct SingleAssignment {
    loop_depth: usize,
    /// Whether no lane can have assigned it yet, apart from in an earlier iteration of a loop.
    is_fresh: bool,
}

pub(super) fn print(text: &mut Text, conventions: &Conventions, function: &Function, block: &Block) {
    let mut body = Body {
        text,
        conventions,
        function,
        uniform_locals: HashSet::new(),
        masks: Vec::new(),
        loops: Vec::new(),
        homes: HashMap::new(),
        single_assignments: HashMap::new(),
        names_made: 0,
    };
    let is_straight = block.iter().all(|statement| statement.blocks().is_empty());
    let entering = if function.summary.needs_mask { "active" } else { "Mask::splat(true)" };
    let mask = if is_straight { entering.to_owned() } else { body.new_mask(entering) };
    body.masks.push(mask);
    let has_result = function.result != Type::Unit && !is_straight;
    if has_result {
        body.declare(RESULT, &function.result);
    }
    body.block(block);
    if has_result {
        body.text.line(RESULT);
    }
}

impl Body<'_> {
    fn mask(&self) -> String {
        self.masks.last().expect("the function has a mask").clone()
    }

    fn here(&self, expr: &Expr) -> String {
        self.expr(expr, &self.mask())
    }

    fn new_name(&mut self, stem: &str) -> String {
        self.names_made += 1;
        format!("_{stem}{}", self.names_made)
    }

    fn bind(&mut self, stem: &str, value: &str) -> String {
        let name = self.new_name(stem);
        self.text.line(format!("let mut {name} = {value};"));
        name
    }

    fn new_mask(&mut self, lanes: &str) -> String {
        self.bind("mask", lanes)
    }

    fn declare(&mut self, name: &str, ty: &Type) {
        self.text.line(format!("let mut {name} = {};", zero(ty)));
        let state = SingleAssignment { loop_depth: self.loops.len(), is_fresh: true };
        self.single_assignments.insert(name.to_owned(), state);
    }

    fn block(&mut self, block: &[Statement]) {
        let mut open_braces = 0;
        for (position, statement) in block.iter().enumerate() {
            self.statement(statement);
            if statement.exits().any() && Summary::of_block(&block[position + 1..]).is_worth_skipping() {
                self.text.line(format!("if {}.any() {{", self.mask()));
                open_braces += 1;
            }
        }
        (0..open_braces).for_each(|_| self.text.line("}"));
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Let(local, value) => {
                let keyword = if local.can_change() { "let mut" } else { "let" };
                self.text.line(format!("{keyword} {} = {};", local.name, self.here(value)));
                self.homes.insert(local.name.clone(), self.mask());
                if !local.can_change() && self.is_uniform(value) {
                    self.uniform_locals.insert(local.name.clone());
                }
            }
            Statement::Declare(local) => {
                self.declare(&local.name, &local.ty);
                self.homes.insert(local.name.clone(), self.mask());
            }
            Statement::Assign { place, value } => self.assign(place, value),
            Statement::Call(call) => self.text.line(self.here(call) + ";"),
            Statement::If { condition, then, otherwise } => self.branch(condition, then, otherwise),
            Statement::For { counter, start, end, body } => self.counted_loop(counter, start, end, body),
            Statement::Loop(body) => {
                let looping = self.new_mask(&self.mask());
                self.text.line(format!("while {looping}.any() {{"));
                self.iteration(looping, body);
            }
            Statement::Break | Statement::Continue => self.leave_iteration(matches!(statement, Statement::Break)),
            Statement::Return(value) => self.leave_function(value.as_ref()),
        }
    }

    fn branch(&mut self, condition: &Expr, then: &Block, otherwise: &Block) {
        let holds = self.here(condition);
        if self.is_uniform(condition) {
            self.text.line(format!("if {holds}.any() {{"));
            self.block(then);
            if !otherwise.is_empty() {
                self.text.line("} else {");
                self.block(otherwise);
            }
            return self.text.line("}");
        }
        let taking = self.new_mask(&format!("{} & {holds}", self.mask()));
        let passing = (!otherwise.is_empty()).then(|| self.new_mask(&format!("{} & !{taking}", self.mask())));
        for (mask, arm) in [(taking, then)].into_iter().chain(passing.map(|mask| (mask, otherwise))) {
            let is_skipped = Summary::of_block(arm).is_worth_skipping();
            self.text.line(if is_skipped { format!("if {mask}.any() {{") } else { "{".to_owned() });
            self.masks.push(mask);
            self.block(arm);
            self.masks.pop();
            self.text.line("}");
        }
    }

    /// Lanes that start together share a counter, wherever each of them ends.
    fn counted_loop(&mut self, counter: &Local, start: &Expr, end: &Expr, body: &Block) {
        let (name, first, bound) = (&counter.name, self.here(start), self.here(end));
        let (scalar, lanes) = (&counter.ty, super::lane_type(&counter.ty));
        let parts_ways = !(self.is_uniform(start) && self.is_uniform(end));
        let looping = (parts_ways || Exits::of_block(body).any()).then(|| self.new_mask(&self.mask()));
        if self.is_uniform(start) {
            self.uniform_locals.insert(name.clone());
            let last = if parts_ways { format!("{scalar}::MAX") } else { format!("{bound}.lane(0)") };
            self.text.line(format!("for _count in {first}.lane(0)..{last} {{"));
            self.text.line(format!("let {name} = {lanes}::splat(_count);"));
        } else {
            self.text.line("for _count in 0..u32::MAX {");
            self.text.line(format!("let {name} = {first} + {lanes}::splat(_count as {scalar});"));
        }
        let Some(looping) = looping else {
            self.loops.push(Loop { mask: self.masks.len(), has_continue: false });
            self.block(body);
            self.loops.pop();
            return self.text.line("}");
        };
        if parts_ways {
            self.text.line(format!("{looping} &= {name}.lt({bound});"));
        }
        self.text.line(format!("if {looping}.none() {{ break; }}"));
        self.iteration(looping, body);
    }

    /// The rest of a loop whose lanes may part.
    fn iteration(&mut self, looping: String, body: &Block) {
        let iterating = self.new_mask(&looping);
        self.loops.push(Loop { mask: self.masks.len(), has_continue: Exits::of_block(body).continues });
        self.masks.extend([looping, iterating]);
        self.block(body);
        self.masks.truncate(self.masks.len() - 2);
        self.loops.pop();
        self.text.line("}");
    }

    fn leave_iteration(&mut self, leaves_loop: bool) {
        let Loop { mask, has_continue } = *self.loops.last().expect("rustc allows this only in a loop");
        let all_leave = self.masks.len() == mask + 2;
        match leaves_loop {
            true if all_leave && !has_continue => self.text.line("break;"),
            true => self.clear_masks_from(mask),
            false if all_leave => self.text.line("continue;"),
            false => self.clear_masks_from(mask + 1),
        }
    }

    fn leave_function(&mut self, value: Option<&Expr>) {
        let all_leave = self.masks.len() == 1;
        let is_only_result = self.single_assignments.get(RESULT).is_none_or(|result| result.is_fresh);
        match value {
            // Lanes that have returned `None` have not assigned the result, so they rely on the mask.
            Some(value) if all_leave && is_only_result && !self.returns_option_early() => {
                return self.text.line(format!("return {};", self.here(value)));
            }
            Some(value) => self.assign_once(RESULT, value),
            None => {}
        }
        match value {
            Some(_) if all_leave => self.text.line(format!("return {RESULT};")),
            None if all_leave => self.text.line("return;"),
            _ => self.clear_masks_from(0),
        }
    }

    fn returns_option_early(&self) -> bool {
        matches!(self.function.result, Type::Option(_)) && self.single_assignments.contains_key(RESULT)
    }

    fn clear_masks_from(&mut self, first: usize) {
        let leaving = self.mask();
        for mask in &self.masks[first..] {
            self.text.line(format!("{mask} &= !{leaving};"));
        }
    }

    /// The target starts as zero. Its first assignment can overwrite the other lanes, since they have theirs to come,
    /// and that of an `Option` keeps them `None`, so that assigning `None` takes no work.
    fn assign_once(&mut self, name: &str, value: &Expr) {
        let (mask, text) = (self.mask(), self.here(value));
        let is_option = matches!(value.ty, Type::Option(_));
        if is_option && value.value().is_some_and(|value| value.is_zero()) {
            return;
        }
        let state = self.single_assignments.get_mut(name).expect("it was declared");
        if std::mem::take(&mut state.is_fresh) && state.loop_depth == self.loops.len() {
            self.text.line(format!("{name} = {text};"));
            if is_option {
                self.text.line(format!("{name}.some &= {mask};"));
            }
        } else {
            self.text.line(format!("{name} = Select::select({mask}, {text}, {name});"));
        }
    }

    fn assign(&mut self, place: &Expr, value: &Expr) {
        let ExprKind::Local(local) = &place.base().kind else { unreachable!("a place lies in a local") };
        let is_home = local.binding != Binding::Exclusive && self.homes.get(&local.name) == self.masks.last();
        if !is_home && self.single_assignments.contains_key(&local.name) {
            return self.assign_once(&local.name, value);
        }
        let mut value = self.here(value);
        let mut masks = Vec::from_iter((!is_home).then(|| self.mask()));
        if place.any(&|expr| matches!(expr.kind, ExprKind::Index) && expr.operands[1].value().is_none()) {
            value = self.bind("value", &value);
        }
        let mut searches = Vec::new();
        let target = self.target(place, &mut searches, &mut masks);
        searches.iter().for_each(|search| self.text.line(search));
        self.text.line(match masks.is_empty() {
            true => format!("{target} = {value};"),
            false => format!("{target} = Select::select({}, {value}, {target});", masks.join(" & ")),
        });
        searches.iter().for_each(|_| self.text.line("}"));
    }

    /// The text of a place. Each varying index adds a loop over the elements, and a mask of the lanes that mean each.
    fn target(&mut self, place: &Expr, searches: &mut Vec<String>, masks: &mut Vec<String>) -> String {
        let [whole, rest @ ..] = &place.operands[..] else { return self.here(place) };
        let outer = self.target(whole, searches, masks);
        match rest {
            [] => self.field(place, &outer),
            [index] if self.is_uniform(index) => self.uniform_element(place, &outer, &self.mask()),
            [index, ..] => {
                let (index, position) = (self.bind("index", &self.here(index)), self.new_name("position"));
                searches.push(format!("for {position} in 0..{} {{", whole.ty.parts().len()));
                masks.push(format!("{index}.eq(U32::splat({position} as u32))"));
                format!("{outer}[{position}]")
            }
        }
    }
}
