//! Function bodies: labels, the targets of `break` and `continue`, cases and returns.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::convert::promoted;
use super::{Checker, Entity, Name, Parameter, Purpose, flow};
use crate::arena::Id;
use crate::diagnostic::{Checked, Reported};
use crate::fold;
use crate::symbol::Symbol;
use crate::token::Pos;
use crate::tree::{Body, Case, ExprId, ExprKind, Function, Label, Local, Stmt, StmtId, StmtKind, Switch};
use crate::types::{Kind, Type};

pub(super) struct FunctionState {
    id: Id<Function>,
    parameters: Vec<Id<Local>>,
    errors_before: usize,
    jumps: Jumps,
}

#[derive(Default)]
struct Jumps {
    label_count: u32,
    /// How many named labels and cases have been defined.
    entry_points: u32,
    named: FxHashMap<Symbol, NamedLabel>,
    gotos: Vec<Name>,
    breaks: Vec<Label>,
    continues: Vec<Label>,
    switches: Vec<OpenSwitch>,
    /// The statement expressions that are open, by their first token. No jump may enter one.
    statement_exprs: Vec<Pos>,
    /// The last token of each closed statement expression, by its first.
    closed_exprs: FxHashMap<Pos, Pos>,
}

struct NamedLabel {
    label: Label,
    /// Where it is defined, and the innermost statement expression around that.
    definition: Option<(Pos, Option<Pos>)>,
}

struct OpenSwitch {
    value: ExprId,
    is_on_enum: bool,
    /// By the first value: the last one, the label and where it is written.
    cases: BTreeMap<i128, (i128, Label, Pos)>,
    default: Option<(Label, Pos)>,
    statement_exprs: usize,
}

impl Checker<'_> {
    pub fn current_function(&self) -> Option<Id<Function>> {
        self.function.as_ref().map(|state| state.id)
    }

    fn jumps(&mut self) -> &mut Jumps {
        &mut self.function.as_mut().expect("statements are only parsed in functions").jumps
    }

    /// Opens the scope of the parameters, which is also that of the body's outermost block.
    pub fn begin_function(&mut self, id: Id<Function>, name: Name, ty: Type, parameters: &[Parameter]) {
        let function = &self.tree.functions[id];
        if function.body.is_some() {
            self.redefinition(name, function.pos);
        } else if self.tree.signature(id).parameters.len() != parameters.len() {
            self.error(name.pos, format!("conflicting types for '{}'", self.text(name.symbol)));
        }
        (self.tree.functions[id].pos, self.tree.functions[id].ty) = (name.pos, ty);
        let result = self.tree.signature(id).result;
        if !self.types().is_void(result) {
            _ = self.complete_size(result, name.pos, "the result");
        }
        self.open_scope();
        let errors_before = self.diagnostics.error_count();
        let parameters = parameters.iter().map(|parameter| self.declare_parameter(id, parameter)).collect();
        self.function = Some(FunctionState { id, parameters, errors_before, jumps: Jumps::default() });
    }

    fn declare_parameter(&mut self, function: Id<Function>, parameter: &Parameter) -> Id<Local> {
        let &Parameter { name, ty, pos } = parameter;
        _ = self.complete_size(ty, pos, "parameter");
        if self.tree.functions[function].is_kernel {
            self.check_kernel_parameter(parameter);
        }
        let id = self.tree.locals.push(Local::new(name, ty, self.types().align(ty), pos));
        if let Some(symbol) = name {
            self.declare_name(Name { symbol, pos }, Entity::Local(id));
        }
        id
    }

    pub fn end_function(&mut self, statements: Vec<StmtId>, end: Pos) {
        self.close_scope();
        let FunctionState { id, parameters, errors_before, jumps } = self.function.take().expect("a function is open");
        for goto in &jumps.gotos {
            match jumps.named[&goto.symbol].definition {
                None => _ = self.error(goto.pos, format!("use of undeclared label '{}'", self.text(goto.symbol))),
                Some((_, Some(start)))
                    if jumps.closed_exprs.get(&start).is_some_and(|&end| !(start..end).contains(&goto.pos)) =>
                {
                    self.error(goto.pos, "cannot jump into a statement expression");
                }
                Some(_) => {}
            }
        }
        let returns_value = !self.types().is_void(self.tree.signature(id).result);
        if returns_value
            && self.diagnostics.error_count() == errors_before
            && flow::reaches_end(&self.tree, &statements)
        {
            self.warning("return-type", end, "non-void function does not return a value on all paths");
        }
        self.tree.functions[id].body = Some(Body { parameters, statements, end });
    }

    pub fn statement(&mut self, kind: StmtKind, pos: Pos) -> StmtId {
        self.tree.stmts.push(Stmt { kind, pos })
    }

    /// An expression whose value is dropped.
    pub fn discard(&mut self, expr: ExprId) -> Checked<ExprId> {
        let value = self.value(expr)?;
        if let ExprKind::Binary(op, ..) = self.kind(value)
            && self.input.is_written_out(self.pos(value))
        {
            let (name, what) =
                if op.is_comparison() { ("unused-comparison", "comparison") } else { ("unused-value", "expression") };
            self.warning(name, self.pos(value), format!("{what} result unused"));
        }
        Ok(value)
    }

    fn new_label(&mut self) -> Label {
        let jumps = self.jumps();
        jumps.label_count += 1;
        Label(jumps.label_count - 1)
    }

    /// A count that grows with each place that a jump can land on from afar.
    pub fn entry_points(&mut self) -> u32 {
        self.jumps().entry_points
    }

    fn named_label(&mut self, name: Symbol) -> &mut NamedLabel {
        let label = self.new_label();
        self.jumps().named.entry(name).or_insert(NamedLabel { label, definition: None })
    }

    pub fn define_label(&mut self, name: Name) -> Checked<StmtKind> {
        self.jumps().entry_points += 1;
        let within = self.jumps().statement_exprs.last().copied();
        let named = self.named_label(name.symbol);
        let label = named.label;
        match named.definition.replace((name.pos, within)) {
            Some((previous, _)) => Err(self.redefinition(name, previous)),
            None => Ok(StmtKind::Label { label, is_named: true }),
        }
    }

    pub fn goto(&mut self, name: Name) -> StmtKind {
        self.jumps().gotos.push(name);
        StmtKind::Goto(self.named_label(name.symbol).label)
    }

    pub fn break_statement(&mut self, pos: Pos) -> Checked<StmtKind> {
        let target = self.jumps().breaks.last().copied();
        target.map(StmtKind::Goto).ok_or_else(|| self.error(pos, "'break' is not in a loop or switch"))
    }

    pub fn continue_statement(&mut self, pos: Pos) -> Checked<StmtKind> {
        let target = self.jumps().continues.last().copied();
        target.map(StmtKind::Goto).ok_or_else(|| self.error(pos, "'continue' is not in a loop"))
    }

    pub fn begin_loop(&mut self) {
        let (next, exit) = (self.new_label(), self.new_label());
        self.jumps().continues.push(next);
        self.jumps().breaks.push(exit);
    }

    /// Returns the targets of `continue` and `break`.
    pub fn end_loop(&mut self) -> (Label, Label) {
        self.jumps().continues.pop().zip(self.jumps().breaks.pop()).expect("a loop is open")
    }

    pub fn begin_switch(&mut self, value: ExprId) {
        let (ty, pos) = (self.ty(value), self.pos(value));
        let converted = match self.types().scalar(ty).filter(|scalar| !scalar.is_float()) {
            Some(scalar) => self.convert(value, Type::scalar(promoted(scalar))),
            None => self.fail(pos, format!("a switch needs an integer, not {}", self.show(ty))),
        };
        let value = converted.unwrap_or_else(|Reported| self.constant(0, Type::LONG, pos));
        let (is_on_enum, exit) = (matches!(self.types().kind(ty), Kind::Enum(_)), self.new_label());
        let jumps = self.jumps();
        let statement_exprs = jumps.statement_exprs.len();
        jumps.switches.push(OpenSwitch { value, is_on_enum, cases: BTreeMap::new(), default: None, statement_exprs });
        jumps.breaks.push(exit);
    }

    pub fn end_switch(&mut self, body: StmtId) -> StmtKind {
        let (open, exit) = self.jumps().switches.pop().zip(self.jumps().breaks.pop()).expect("a switch is open");
        let cases = open
            .cases
            .iter()
            .map(|(&first, &(last, label, _))| Case { first: first as u64, last: last as u64, label })
            .collect();
        let default = open.default.map(|(label, _)| label);
        StmtKind::Switch(Box::new(Switch {
            value: open.value,
            body,
            cases,
            default,
            exit,
            is_on_enum: open.is_on_enum,
        }))
    }

    /// `range` is `None` for `default`.
    pub fn case(&mut self, range: Option<(i128, i128)>, pos: Pos) -> Checked<StmtKind> {
        let label = self.new_label();
        let jumps = &mut self.function.as_mut().expect("statements are only parsed in functions").jumps;
        jumps.entry_points += 1;
        let Some(switch) =
            jumps.switches.last_mut().filter(|switch| switch.statement_exprs == jumps.statement_exprs.len())
        else {
            return self.fail(pos, "a 'case' or 'default' label must be in a switch");
        };
        let clash = match range {
            None => switch
                .default
                .replace((label, pos))
                .map(|(_, previous)| ("multiple default labels in one switch".into(), previous)),
            Some((first, last)) => {
                let scalar =
                    self.tree.types.scalar(self.tree.exprs[switch.value].ty).expect("a switch is on an integer");
                let [first, last] = [first, last].map(|value| fold::integer(scalar, fold::wrap(scalar, value as u64)));
                let overlapping =
                    switch.cases.range(..=last).next_back().filter(|(_, case)| case.0 >= first && first <= last);
                let clash =
                    overlapping.map(|(&start, case)| (format!("duplicate case value {}", start.max(first)), case.2));
                if clash.is_none() && first <= last {
                    switch.cases.insert(first, (last, label, pos));
                }
                clash
            }
        };
        if let Some((text, previous)) = clash {
            self.error(pos, text);
            self.note(previous, "previous case is here");
        }
        Ok(StmtKind::Label { label, is_named: false })
    }

    pub fn return_statement(&mut self, value: Option<ExprId>, pos: Pos) -> Checked<StmtKind> {
        let id = self.current_function().expect("statements are only parsed in functions");
        let (result, name) = (self.tree.signature(id).result, self.text(self.tree.functions[id].name));
        let value = match (value, self.types().is_void(result)) {
            (None, true) => return Ok(StmtKind::Return(None)),
            (None, false) => return self.fail(pos, format!("non-void function '{name}' should return a value")),
            (Some(value), true) if self.types().is_void(self.ty(value)) => self.value(value)?,
            (Some(_), true) => return self.fail(pos, format!("void function '{name}' should not return a value")),
            (Some(value), false) => self.coerce(value, result, Purpose::Return)?,
        };
        let address = if let ExprKind::Convert(inner) = self.kind(value) { inner } else { value };
        if let ExprKind::AddressOf(place) = self.kind(address)
            && let ExprKind::Local(_) = self.kind(place)
            && self.types().pointee(result).is_some()
        {
            self.warning("return-stack-address", self.pos(place), "returning the address of a private variable");
        }
        Ok(StmtKind::Return(Some(value)))
    }

    /// Returns what [`Self::end_statement_expr`] needs.
    pub fn begin_statement_expr(&mut self, pos: Pos) -> Checked<u32> {
        let Some(state) = &mut self.function else {
            return self.fail(pos, "a statement expression is only allowed in a function");
        };
        state.jumps.statement_exprs.push(pos);
        Ok(std::mem::take(&mut self.deepest))
    }

    pub fn end_statement_expr(&mut self, mut body: Vec<StmtId>, end: Pos, outer_deepest: u32) -> Checked<ExprId> {
        let start = self.jumps().statement_exprs.pop().expect("a statement expression is open");
        self.jumps().closed_exprs.insert(start, end);
        let value = body
            .last()
            .and_then(|&last| if let StmtKind::Expr(value) = self.tree.stmts[last].kind { Some(value) } else { None });
        body.truncate(body.len() - usize::from(value.is_some()));
        let block = self.statement(StmtKind::Block { body, end }, start);
        let expr =
            self.add(ExprKind::Statements(block, value), value.map_or(Type::VOID, |value| self.ty(value)), start);
        self.deepest = self.deepest.max(outer_deepest);
        expr
    }
}
