//! A recursive-descent parser. It knows the grammar, and hands each construct to the [`Checker`].
//!
//! After an error, the enclosing statement, member or declaration skips to its own end, and parsing goes on.

mod attribute;
mod declaration;
mod expression;
mod initialiser;
mod special;
mod specifier;
mod statement;

use crate::check::{Checker, Name};
use crate::diagnostic::{Checked, Diagnostics, Mark, Reported};
use crate::limits;
use crate::options::Options;
use crate::source::Place;
use crate::symbol::{Symbol, keyword_synonym, sym};
use crate::token::{Pos, Pragma, Preprocessed, TokenKind};
use crate::tree::Tree;
pub(crate) use attribute::is_known_attribute;

pub(crate) fn parse(input: &Preprocessed, options: &Options, is_library: bool, diagnostics: &mut Diagnostics) -> Tree {
    let synonym = |symbol| keyword_synonym(input.symbols.bytes(symbol), options.version.has_generic_space());
    let mut parser = Parser {
        input,
        meanings: input.symbols.all().map(|symbol| synonym(symbol).unwrap_or(symbol)).collect(),
        at: 0,
        next: sym::EMPTY,
        pragmas: &input.pragmas,
        nesting: 0,
        repeated_entries: 0,
        check: Checker::new(input, options, is_library, diagnostics),
    };
    parser.move_to(0);
    parser.translation_unit();
    parser.check.tree
}

struct Parser<'a> {
    input: &'a Preprocessed,
    /// For each symbol, its usual spelling.
    meanings: Vec<Symbol>,
    at: usize,
    /// The meaning of the token at `at`.
    next: Symbol,
    /// Those not applied yet.
    pragmas: &'a [(Pos, Pragma)],
    nesting: u32,
    /// How many entries the ranges in initialisers have made.
    repeated_entries: u64,
    check: Checker<'a>,
}

impl Parser<'_> {
    fn translation_unit(&mut self) {
        while !self.at_end() {
            let start = self.at;
            self.apply_pragmas();
            if !self.take(sym::SEMICOLON) && self.declaration(&mut Vec::new()).is_err() {
                self.skip_construct(start);
                self.take(sym::R_BRACE);
            }
        }
    }

    fn move_to(&mut self, at: usize) {
        self.at = at.min(self.input.tokens.len() - 1);
        self.next = self.peek(0);
    }

    fn peek(&self, ahead: usize) -> Symbol {
        self.input.tokens.get(self.at + ahead).map_or(sym::EMPTY, |token| self.meanings[token.symbol.index()])
    }

    fn pos(&self) -> Pos {
        Pos(self.at as u32)
    }

    fn token_kind(&self) -> TokenKind {
        self.input.tokens[self.at].kind
    }

    fn at_end(&self) -> bool {
        self.next == sym::EMPTY || self.check.diagnostics.stopped()
    }

    /// Returns the position of the token that is passed.
    fn advance(&mut self) -> Pos {
        let pos = self.pos();
        self.move_to(self.at + 1);
        pos
    }

    fn take(&mut self, symbol: Symbol) -> bool {
        let found = self.next == symbol;
        if found {
            self.advance();
        }
        found
    }

    fn expect(&mut self, symbol: Symbol) -> Checked<Pos> {
        if self.next == symbol {
            Ok(self.advance())
        } else {
            Err(self.expected(&format!("'{}'", self.check.text(symbol))))
        }
    }

    /// Takes the bracket that matches the one at `open`.
    fn close(&mut self, symbol: Symbol, open: Pos) -> Checked<Pos> {
        self.expect(symbol).inspect_err(|Reported| {
            self.check.note(open, format!("to match this '{}'", self.check.text(self.input.token(open).symbol)));
        })
    }

    /// A semicolon that is missing at the end of a line is reported there, and assumed.
    fn semicolon(&mut self, after: &str) -> Checked<()> {
        if self.take(sym::SEMICOLON) {
            return Ok(());
        }
        let text = format!("expected ';' after {after}");
        let line = |at: usize| self.input.sources.position(self.input.tokens[at].site).map(|position| position.line);
        if line(self.at) == line(self.at - 1) && self.next != sym::R_BRACE {
            return self.check.fail(self.pos(), text);
        }
        let Mark { place, length } = self.input.mark(Pos(self.at as u32 - 1));
        let place =
            if place.expansion.is_none() && place != Place::NOWHERE { Place::at(place.offset + length) } else { place };
        self.check.diagnostics.error(Mark { place, length: 1 }, text);
        Ok(())
    }

    fn expected(&mut self, what: &str) -> Reported {
        let found = self.check.text(self.input.tokens[self.at].symbol);
        let text = match self.token_kind() {
            TokenKind::End => format!("expected {what} at the end of the source"),
            TokenKind::Other if found.contains(['"', '\'']) => "missing terminating quote".into(),
            TokenKind::Other => format!("unexpected character '{}'", found.escape_debug()),
            _ => format!("expected {what} before '{}'", found.chars().take(40).collect::<String>()),
        };
        self.check.error(self.pos(), text)
    }

    fn is_name(&self, ahead: usize) -> bool {
        self.input.tokens.get(self.at + ahead).is_some_and(|token| token.kind == TokenKind::Identifier)
            && !self.peek(ahead).is_keyword()
    }

    fn take_name(&mut self) -> Option<Name> {
        self.is_name(0).then(|| Name { symbol: self.next, pos: self.advance() })
    }

    fn name(&mut self) -> Checked<Name> {
        self.take_name().ok_or_else(|| self.expected("an identifier"))
    }

    /// Runs a rule that may contain itself.
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        if self.nesting == limits::NESTING {
            return Err(self.check.too_deep(self.pos(), "brackets, blocks or operators are"));
        }
        self.nesting += 1;
        let result = rule(self);
        self.nesting -= 1;
        result
    }

    fn scoped<T>(&mut self, rule: impl FnOnce(&mut Self) -> T) -> T {
        self.check.open_scope();
        let result = rule(self);
        self.check.close_scope();
        result
    }

    fn apply_pragmas(&mut self) {
        while let [(pos, pragma), rest @ ..] = self.pragmas
            && *pos <= self.pos()
        {
            match *pragma {
                Pragma::FpContract(contracts) => self.check.contracts = contracts,
                Pragma::Pack(packing) => self.check.packing = packing,
            }
            self.pragmas = rest;
        }
    }

    /// Skips the rest of the faulty statement or declaration that began at `start`: past its semicolon or its block, or
    /// up to the brace that closes the enclosing block.
    fn skip_construct(&mut self, start: usize) {
        let fault = self.at;
        let mut depth = 0usize;
        self.move_to(start);
        while !self.at_end() {
            let symbol = self.next;
            if symbol == sym::R_BRACE && depth == 0 && self.at >= fault {
                return;
            }
            depth = (depth + usize::from(symbol == sym::L_BRACE)).saturating_sub(usize::from(symbol == sym::R_BRACE));
            self.advance();
            let ends_block = symbol == sym::R_BRACE && !matches!(self.next, sym::SEMICOLON | sym::COMMA | sym::R_PAREN);
            if depth == 0 && self.at > fault && (symbol == sym::SEMICOLON || ends_block) {
                return;
            }
        }
    }

    /// Moves past the bracket that matches the one at `open`. Fails, without moving, if the statement ends first.
    fn skip_brackets(&mut self, open: Pos, may_hold_semicolons: bool) -> Checked<()> {
        let mut depth = 0usize;
        for (at, token) in self.input.tokens.iter().enumerate().skip(open.0 as usize) {
            match token.symbol {
                _ if self.check.diagnostics.stopped() => break,
                sym::L_PAREN => depth += 1,
                sym::R_PAREN if depth == 1 => {
                    self.move_to(at + 1);
                    return Ok(());
                }
                sym::R_PAREN => depth -= 1,
                sym::L_BRACE | sym::R_BRACE if depth == 1 => break,
                sym::SEMICOLON if depth == 1 && !may_hold_semicolons => break,
                _ => {}
            }
        }
        Err(Reported)
    }
}
