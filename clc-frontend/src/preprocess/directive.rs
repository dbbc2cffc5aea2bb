//! Dispatches directives, and handles conditional groups and `#line`.

use super::Preprocessor;
use super::define::Binding;
use crate::diagnostic::{Checked, Reported};
use crate::literal;
use crate::symbol::sym;
use crate::token::{Token, TokenKind};

pub(super) struct Conditional {
    pub start: Token,
    taken: bool,
    seen_else: bool,
}

impl Preprocessor<'_> {
    /// Obeys the directive whose `#` has just been read.
    pub(super) fn directive(&mut self) -> Checked<()> {
        let (level, site) = (self.files.len() - 1, self.site);
        self.file().lexer.in_directive = true;
        let name = self.lex();
        self.site = name.place.offset;
        // After an error, the next line is a good place to go on.
        _ = self.dispatch(name);
        let lexer = &mut self.files[level].lexer;
        lexer.rest_of_line();
        lexer.in_directive = false;
        self.site = site;
        if self.diagnostics.stopped() { Err(Reported) } else { Ok(()) }
    }

    fn dispatch(&mut self, name: Token) -> Checked<()> {
        match name.symbol {
            sym::EMPTY => {}
            sym::DEFINE => self.define_directive()?,
            sym::UNDEF => {
                let name = self.macro_name()?;
                self.bindings.set(name.symbol, Binding::Undefined);
            }
            sym::INCLUDE | sym::INCLUDE_NEXT => self.include_directive(name)?,
            sym::IF | sym::IFDEF | sym::IFNDEF => {
                let taken = self.test(name);
                self.conditionals.push(Conditional { start: name, taken, seen_else: false });
                if !taken {
                    self.skip_groups()?;
                }
            }
            sym::ELIF | sym::ELIFDEF | sym::ELIFNDEF | sym::ELSE | sym::ENDIF => {
                if !self.next_group(name)? {
                    self.skip_groups()?;
                }
            }
            sym::PRAGMA => {
                let tokens = self.unexpanded_line();
                self.pragma(&tokens);
            }
            sym::ERROR | sym::WARNING => {
                let text = String::from_utf8_lossy(self.file().lexer.rest_of_line()).into_owned();
                if name.symbol == sym::ERROR {
                    return Err(self.error(name, text));
                }
                self.warning("#warnings", name, text);
            }
            sym::LINE => self.line_directive(name, Vec::new())?,
            _ if name.kind == TokenKind::Number => self.line_directive(name, vec![name])?,
            _ if matches!(self.symbols.bytes(name.symbol), b"ident" | b"sccs") => {}
            _ => {
                return Err(
                    self.error(name, format!("invalid preprocessing directive '#{}'", self.symbols.text(name.symbol)))
                );
            }
        }
        Ok(())
    }

    pub(super) fn unexpanded_line(&mut self) -> Vec<Token> {
        std::iter::repeat_with(|| self.lex()).take_while(|token| token.kind != TokenKind::End).collect()
    }

    /// Whether the group that this directive starts is wanted. A faulty condition counts as false.
    fn test(&mut self, directive: Token) -> bool {
        let outcome = match directive.symbol {
            sym::ELSE => Ok(true),
            sym::IF | sym::ELIF => self.evaluate_line().map(|value| value != 0),
            _ => self.macro_name().map(|name| {
                let defined = self.binding(name.symbol) != Binding::Undefined;
                defined == matches!(directive.symbol, sym::IFDEF | sym::ELIFDEF)
            }),
        };
        outcome.unwrap_or(false)
    }

    /// Handles `#elif`, `#else` or `#endif`, and returns whether the lines after it are wanted.
    fn next_group(&mut self, directive: Token) -> Checked<bool> {
        let outer = self.file().outer_conditionals;
        let Some(&Conditional { start, taken, seen_else }) = self.conditionals[outer..].last() else {
            return Err(self.error(directive, format!("#{} without #if", self.symbols.text(directive.symbol))));
        };
        self.conditionals.pop();
        if directive.symbol == sym::ENDIF {
            return Ok(true);
        }
        if seen_else {
            self.error(directive, format!("#{} after #else", self.symbols.text(directive.symbol)));
        }
        let wanted = !taken && self.test(directive);
        self.conditionals.push(Conditional { start, taken: taken || wanted, seen_else: directive.symbol == sym::ELSE });
        Ok(wanted)
    }

    /// Skips to the next wanted group of the innermost conditional, or to its end.
    fn skip_groups(&mut self) -> Checked<()> {
        let mut depth = 0usize;
        while !self.diagnostics.stopped() && self.file().lexer.skip_to_directive() {
            let name = self.lex();
            match name.symbol {
                sym::IF | sym::IFDEF | sym::IFNDEF => depth += 1,
                sym::ENDIF if depth > 0 => depth -= 1,
                sym::ELIF | sym::ELIFDEF | sym::ELIFNDEF | sym::ELSE | sym::ENDIF
                    if depth == 0 && self.next_group(name)? =>
                {
                    break;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// `tokens` holds the number if it stood in place of the directive's name, as in a compiler's `-E` output.
    fn line_directive(&mut self, directive: Token, mut tokens: Vec<Token>) -> Checked<()> {
        self.expand_to_end(directive, &mut tokens)?;
        let Some(line) = tokens.first().and_then(|number| self.symbols.text(number.symbol).parse().ok()) else {
            return Err(self.error(directive, "#line requires a line number"));
        };
        let name = match tokens.get(1) {
            None => None,
            Some(name) if name.kind == TokenKind::String => {
                // Generators put Windows paths here without escaping them.
                let spelling = self.symbols.bytes(name.symbol);
                let name = literal::string(spelling).unwrap_or_else(|_| spelling[1..spelling.len() - 1].to_vec());
                Some(String::from_utf8_lossy(&name).replace(char::is_control, "?").into())
            }
            Some(&other) => return Err(self.error(other, "invalid file name for #line")),
        };
        let end = self.file().lexer.place().offset;
        self.sources.add_line_directive(end, line, name);
        Ok(())
    }
}
