//! Statements.

use super::Parser;
use crate::check::Attributes;
use crate::diagnostic::{Checked, Reported};
use crate::symbol::sym;
use crate::token::Pos;
use crate::tree::{ExprId, ExprKind, Loop, StmtId, StmtKind};
use crate::types::Type;

impl Parser<'_> {
    /// block: "{" (declaration | statement)* "}"
    ///
    /// The caller opens the scope. Returns the statements and the closing brace.
    pub(super) fn block_body(&mut self) -> (Vec<StmtId>, Pos) {
        let (open, contracts) = (self.advance(), self.check.contracts);
        let mut body = Vec::new();
        loop {
            self.apply_pragmas();
            if self.next == sym::R_BRACE || self.at_end() {
                break;
            }
            let start = self.at;
            if self.block_item(&mut body).is_err() {
                self.skip_construct(start);
            }
        }
        self.check.contracts = contracts;
        let end = self.pos();
        _ = self.close(sym::R_BRACE, open);
        (body, end)
    }

    fn block_item(&mut self, body: &mut Vec<StmtId>) -> Checked<()> {
        if let Some(label) = self.label()? {
            body.push(label);
            return Ok(());
        }
        while self.take(sym::EXTENSION) {}
        if self.starts_declaration()? {
            return self.declaration(body);
        }
        body.push(self.unlabelled_statement()?);
        Ok(())
    }

    /// Skips the attributes in front of a statement, but not those in front of a declaration.
    fn starts_declaration(&mut self) -> Checked<bool> {
        let start = self.at;
        while self.next == sym::ATTRIBUTE
            && self.peek(1) == sym::L_PAREN
            && self.skip_brackets(Pos(self.at as u32 + 1), false).is_ok()
        {}
        let declares = self.next == sym::STATIC_ASSERT || self.starts_type(0) || self.at_unknown_type();
        self.move_to(start);
        if !declares {
            self.attributes(&mut Attributes::default())?;
        }
        Ok(declares)
    }

    /// label: name ":" | "case" constant ("..." constant)? ":" | "default" ":"
    fn label(&mut self) -> Checked<Option<StmtId>> {
        let pos = self.pos();
        let kind = if self.take(sym::CASE) {
            let range = self.constant_range("a case")?;
            self.check.case(Some(range), pos)?
        } else if self.take(sym::DEFAULT) {
            self.check.case(None, pos)?
        } else if self.peek(1) == sym::COLON
            && let Some(name) = self.take_name()
        {
            self.check.define_label(name)?
        } else {
            return Ok(None);
        };
        self.expect(sym::COLON)?;
        Ok(Some(self.check.statement(kind, pos)))
    }

    /// The body of an `if`, a loop or a `switch`. A faulty one is skipped.
    fn substatement(&mut self) -> StmtId {
        let (start, pos) = (self.at, self.pos());
        let parsed = self.nested(|parser| {
            let mut sequence = Vec::new();
            while let Some(label) = parser.label()? {
                sequence.push(label);
            }
            parser.attributes(&mut Attributes::default())?;
            let statement = parser.unlabelled_statement()?;
            if sequence.is_empty() {
                return Ok(statement);
            }
            sequence.push(statement);
            Ok(parser.check.statement(StmtKind::Sequence(sequence), pos))
        });
        parsed.unwrap_or_else(|Reported| {
            self.skip_construct(start);
            self.check.statement(StmtKind::Sequence(Vec::new()), pos)
        })
    }

    fn unlabelled_statement(&mut self) -> Checked<StmtId> {
        let pos = self.pos();
        let kind = match self.next {
            sym::L_BRACE => {
                let (body, end) = self.nested(|parser| Ok(parser.scoped(Self::block_body)))?;
                StmtKind::Block { body, end }
            }
            sym::IF => self.if_statement()?,
            sym::SWITCH => self.switch_statement()?,
            sym::WHILE => self.while_statement()?,
            sym::DO => self.do_statement()?,
            sym::FOR => self.scoped(Self::for_statement)?,
            _ => self.simple_statement()?,
        };
        Ok(self.check.statement(kind, pos))
    }

    /// A statement that ends with a semicolon.
    fn simple_statement(&mut self) -> Checked<StmtKind> {
        let pos = self.pos();
        let is_plain_asm =
            self.input.symbols.bytes(self.next) == b"asm" && matches!(self.peek(1), sym::VOLATILE | sym::L_PAREN);
        let (kind, what) = if self.next == sym::SEMICOLON {
            (StmtKind::Sequence(Vec::new()), "statement")
        } else if self.take(sym::GOTO) {
            (self.name().map(|name| self.check.goto(name))?, "goto")
        } else if self.take(sym::BREAK) {
            (self.check.break_statement(pos)?, "break")
        } else if self.take(sym::CONTINUE) {
            (self.check.continue_statement(pos)?, "continue")
        } else if self.take(sym::RETURN) {
            let value = if self.next == sym::SEMICOLON { None } else { Some(self.expression()?) };
            (self.check.return_statement(value, pos)?, "return statement")
        } else if self.next == sym::ASM || is_plain_asm {
            return self.check.fail(pos, "inline assembly is not supported");
        } else {
            let expr = self.expression()?;
            let gives_value = (self.peek(1), self.peek(2)) == (sym::R_BRACE, sym::R_PAREN);
            (
                StmtKind::Expr(if gives_value { self.check.value(expr)? } else { self.check.discard(expr)? }),
                "expression",
            )
        };
        self.semicolon(what).map(|()| kind)
    }

    fn condition(&mut self) -> Checked<ExprId> {
        let is_bracketed = self.next == sym::L_PAREN;
        let expr = self.expression()?;
        if !is_bracketed && matches!(self.check.kind(expr), ExprKind::Assign(..)) {
            self.check.warning(
                "parentheses",
                self.check.pos(expr),
                "using the result of an assignment as a condition; did you mean '=='?",
            );
        }
        self.check.condition(expr)
    }

    /// "(" rule ")". After an error inside, the statement is still parsed, with a stand-in for the expression.
    fn bracketed(&mut self, rule: fn(&mut Self) -> Checked<ExprId>) -> Checked<ExprId> {
        let open = self.expect(sym::L_PAREN)?;
        rule(self).and_then(|expr| self.close(sym::R_PAREN, open).map(|_| expr)).or_else(|Reported| {
            self.skip_brackets(open, false)?;
            Ok(self.check.constant(0, Type::LONG, open))
        })
    }

    /// An `else if` continues the same statement, so that long chains need no recursion. An arm that cannot run is
    /// dropped, so what it calls need not be defined.
    fn if_statement(&mut self) -> Checked<StmtKind> {
        let (mut arms, mut otherwise) = (Vec::new(), None);
        let entry_points = self.check.entry_points();
        loop {
            self.advance();
            let condition = self.bracketed(Self::condition)?;
            if self.next == sym::SEMICOLON && self.peek(1) != sym::ELSE && self.directly_follows() {
                self.check.warning("empty-body", self.pos(), "if statement has empty body");
            }
            arms.push((condition, self.substatement()));
            if !self.take(sym::ELSE) {
                break;
            }
            if self.next != sym::IF {
                otherwise = Some(self.substatement());
                break;
            }
        }
        if self.check.entry_points() == entry_points {
            arms.retain(|&(condition, _)| self.check.truth(condition) != Some(false));
            if let Some(certain) = arms.iter().position(|&(condition, _)| self.check.truth(condition).is_some()) {
                otherwise = Some(arms[certain].1);
                arms.truncate(certain);
            }
        }
        Ok(StmtKind::If { arms, otherwise })
    }

    /// Whether the next token is written right behind the one-byte token before it.
    fn directly_follows(&self) -> bool {
        let [previous, next] = [self.at - 1, self.at].map(|at| self.input.tokens[at].place);
        next.expansion.is_none() && next.offset == previous.offset + 1
    }

    fn switch_statement(&mut self) -> Checked<StmtKind> {
        self.advance();
        let value = self.bracketed(|parser| parser.expression().and_then(|expr| parser.check.value(expr)))?;
        self.check.begin_switch(value);
        let body = self.substatement();
        Ok(self.check.end_switch(body))
    }

    fn loop_body(&mut self, condition: Option<ExprId>, step: Option<ExprId>) -> Loop {
        self.check.begin_loop();
        let body = self.substatement();
        let (next, exit) = self.check.end_loop();
        Loop { condition, step, body, tests_first: true, next, exit }
    }

    fn while_statement(&mut self) -> Checked<StmtKind> {
        self.advance();
        let condition = self.bracketed(Self::condition)?;
        Ok(StmtKind::Loop(self.loop_body(Some(condition), None)))
    }

    fn do_statement(&mut self) -> Checked<StmtKind> {
        self.advance();
        let cycle = self.loop_body(None, None);
        self.expect(sym::WHILE)?;
        let condition = Some(self.bracketed(Self::condition)?);
        self.semicolon("do/while statement")?;
        Ok(StmtKind::Loop(Loop { condition, tests_first: false, ..cycle }))
    }

    /// Gives a block that holds the first clause and the loop.
    fn for_statement(&mut self) -> Checked<StmtKind> {
        let (pos, open) = (self.advance(), self.expect(sym::L_PAREN)?);
        let mut body = Vec::new();
        let clauses = self.for_clauses(open, &mut body);
        let (condition, step) = clauses.or_else(|Reported| self.skip_brackets(open, true).map(|()| (None, None)))?;
        let cycle = self.loop_body(condition, step);
        body.push(self.check.statement(StmtKind::Loop(cycle), pos));
        Ok(StmtKind::Block { body, end: Pos(self.at as u32 - 1) })
    }

    fn for_clauses(&mut self, open: Pos, first: &mut Vec<StmtId>) -> Checked<(Option<ExprId>, Option<ExprId>)> {
        if self.starts_declaration()? {
            self.declaration(first)?;
        } else if !self.take(sym::SEMICOLON) {
            let (pos, expr) = (self.pos(), self.discarded_expression()?);
            first.push(self.check.statement(StmtKind::Expr(expr), pos));
            self.expect(sym::SEMICOLON)?;
        }
        let condition = if self.next == sym::SEMICOLON { None } else { Some(self.condition()?) };
        self.expect(sym::SEMICOLON)?;
        let step = if self.next == sym::R_PAREN { None } else { Some(self.discarded_expression()?) };
        self.close(sym::R_PAREN, open).map(|_| (condition, step))
    }

    fn discarded_expression(&mut self) -> Checked<ExprId> {
        let expr = self.expression()?;
        self.check.discard(expr)
    }
}
