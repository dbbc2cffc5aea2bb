//! Macro expansion: arguments, `#`, `##` and rescanning.

use std::ops::Range;

use smallvec::SmallVec;

use super::Preprocessor;
use super::define::{Binding, BodyToken, Macro};
use crate::diagnostic::{Checked, Reported};
use crate::source::{Expansion, Place};
use crate::symbol::sym;
use crate::token::{Token, TokenKind};
use crate::{lexer, limits};

/// One use of a macro.
struct Call {
    name: Token,
    /// The arguments as written, then those that have been expanded.
    tokens: Vec<Token>,
    arguments: SmallVec<[Argument; 8]>,
}

struct Argument {
    written: Range<usize>,
    expanded: Option<Range<usize>>,
}

/// What starting an expansion costs, in tokens: it also takes an entry in the source map.
const EXPANSION_COST: usize = 4;

impl Preprocessor<'_> {
    pub(super) fn next_expanded(&mut self) -> Checked<Token> {
        let mut space_before = false;
        loop {
            let mut token = self.next_unexpanded()?;
            if token.place.expansion.is_none() && self.pending.is_empty() {
                self.site = token.place.offset;
            }
            token.space_before |= space_before;
            if token.kind != TokenKind::Identifier || token.never_expand {
                return Ok(token);
            }
            match self.binding(token.symbol) {
                Binding::Macro(index) => {
                    if !self.expand(token, index)? {
                        return Ok(token);
                    }
                }
                Binding::Computed(computed) => {
                    if let Some(result) = self.compute(computed, token)? {
                        return Ok(result);
                    }
                }
                Binding::Unseen | Binding::Undefined => return Ok(token),
            }
            space_before = token.space_before;
        }
    }

    /// Pushes the macro's replacement. Returns false for a function-like macro with no arguments after it.
    fn expand(&mut self, name: Token, index: u32) -> Checked<bool> {
        let definition = self.macros[index as usize].clone();
        if definition.parameters.is_some() && !self.take_open_bracket()? {
            return Ok(false);
        }
        let mut call = Call { name, tokens: self.spare_buffers.pop().unwrap_or_default(), arguments: SmallVec::new() };
        if let Some(count) = definition.parameters
            && !self.collect_arguments(&mut call, &definition, count)?
        {
            return Ok(true);
        }
        let mut replacement = self.spare_buffers.pop().unwrap_or_default();
        self.substitute(&definition, &mut call, &mut replacement)?;
        self.disabled.set(name.symbol, true);
        self.pending.push(Token { kind: TokenKind::EndOfMacro, ..name });
        if let Some(first) = replacement.first_mut() {
            first.space_before = false;
        }
        self.pending.extend(replacement.drain(..).rev().filter(|token| token.kind != TokenKind::Placemarker));
        call.tokens.clear();
        self.spare_buffers.extend([replacement, call.tokens]);
        Ok(true)
    }

    /// Counts `amount` against the budget; `held` tokens are in a buffer that is about to grow by as much.
    pub(super) fn charge(&mut self, amount: usize, held: usize, name: Token) -> Checked<()> {
        self.work += amount;
        if self.work > limits::EXPANSION_WORK || self.pending.len() + held + amount > limits::TOKENS {
            return Err(
                self.fatal(name, format!("expansion of macro '{}' is too large", self.symbols.text(name.symbol)))
            );
        }
        if self.diagnostics.stopped() { Err(Reported) } else { Ok(()) }
    }

    pub(super) fn take_open_bracket(&mut self) -> Checked<bool> {
        let next = self.next_unexpanded()?;
        if next.symbol != sym::L_PAREN {
            self.pending.push(next);
        }
        Ok(next.symbol == sym::L_PAREN)
    }

    /// Reads up to the closing bracket. Returns false, having reported it, if the arguments do not suit the macro.
    fn collect_arguments(&mut self, call: &mut Call, definition: &Macro, count: usize) -> Checked<bool> {
        let (mut depth, mut start) = (0usize, 0);
        loop {
            let token = self.next_unexpanded()?;
            let in_variadic = definition.variadic && call.arguments.len() + 1 == count;
            if token.kind == TokenKind::End {
                self.pending.push(token);
                self.error(call.name, "unterminated function-like macro invocation");
                return Ok(false);
            } else if depth == 0 && (token.symbol == sym::R_PAREN || token.symbol == sym::COMMA && !in_variadic) {
                call.arguments.push(Argument { written: start..call.tokens.len(), expanded: None });
                start = call.tokens.len();
                if token.symbol == sym::R_PAREN {
                    break;
                }
            } else {
                depth = depth + usize::from(token.symbol == sym::L_PAREN) - usize::from(token.symbol == sym::R_PAREN);
                call.tokens.push(token);
            }
        }
        self.charge(call.tokens.len(), 0, call.name)?;
        if definition.variadic && call.arguments.len() + 1 == count {
            call.arguments.push(Argument { written: 0..0, expanded: None });
        }
        let given =
            if count == 0 && call.arguments.len() == 1 && call.tokens.is_empty() { 0 } else { call.arguments.len() };
        if given != count {
            let name = self.symbols.text(call.name.symbol).into_owned();
            let amount = if given > count { "many" } else { "few" };
            self.error(call.name, format!("too {amount} arguments to macro '{name}', expected {count}, have {given}"));
            self.diagnostics.note(self.mark(definition.name), format!("macro '{name}' defined here"));
        }
        Ok(given == count)
    }

    fn expanded_argument(&mut self, call: &mut Call, index: usize) -> Checked<Range<usize>> {
        if let Some(expanded) = &call.arguments[index].expanded {
            return Ok(expanded.clone());
        }
        let written = call.arguments[index].written.clone();
        let has_macro = call.tokens[written.clone()]
            .iter()
            .any(|token| token.kind == TokenKind::Identifier && self.binding(token.symbol) != Binding::Undefined);
        let expanded = if has_macro {
            let start = call.tokens.len();
            self.pending.push(Token::end(call.name.place));
            self.pending.extend(call.tokens[written].iter().rev());
            self.expand_to_end(call.name, &mut call.tokens)?;
            start..call.tokens.len()
        } else {
            written
        };
        call.arguments[index].expanded = Some(expanded.clone());
        Ok(expanded)
    }

    /// Appends expanded tokens to `output` up to the next [`TokenKind::End`], which it drops.
    pub(super) fn expand_to_end(&mut self, context: Token, output: &mut Vec<Token>) -> Checked<()> {
        if self.argument_nesting == limits::MACRO_ARGUMENT_NESTING {
            let limit = limits::MACRO_ARGUMENT_NESTING;
            return Err(self.fatal(context, format!("macro calls are nested more than {limit} deep")));
        }
        self.argument_nesting += 1;
        let site = self.site;
        loop {
            let token = self.next_expanded()?;
            if token.kind == TokenKind::End {
                break;
            }
            self.charge(1, output.len(), context)?;
            output.push(token);
        }
        self.site = site;
        self.argument_nesting -= 1;
        Ok(())
    }

    fn substitute(&mut self, definition: &Macro, call: &mut Call, output: &mut Vec<Token>) -> Checked<()> {
        self.charge(definition.body.len() + EXPANSION_COST, 0, call.name)?;
        let expansion =
            Some(self.sources.add_expansion(Expansion { name: call.name.symbol, used_at: call.name.place }));
        let body = &definition.body;
        let mut pasting = false;
        // The index of the bracket that closes the `__VA_OPT__` being copied.
        let mut optional_end = None;
        let mut index = 0;
        while let Some(&BodyToken { token, parameter }) = body.get(index) {
            let token = Token { place: Place { expansion, ..token.place }, ..token };
            let placemarker = Token { kind: TokenKind::Placemarker, symbol: sym::EMPTY, ..token };
            let start = output.len();
            index += 1;
            if optional_end == Some(index - 1) {
                continue;
            } else if token.symbol == sym::HASH_HASH {
                pasting = true;
                continue;
            } else if token.symbol == sym::HASH && definition.parameters.is_some() {
                let operand = body[index].parameter.expect("the definition was checked");
                let written = call.arguments[operand as usize].written.clone();
                output.push(self.stringify(&call.tokens[written], token, call.name)?);
                index += 1;
            } else if token.symbol == sym::VA_OPT
                && definition.variadic
                && optional_end.is_none_or(|end| end < index)
                && let Some(end) = closing_bracket(body, index)
            {
                let last = call.arguments.len() - 1;
                if end > index + 1 && !self.expanded_argument(call, last)?.is_empty() {
                    (optional_end, index) = (Some(end), index + 1);
                    continue;
                }
                output.push(placemarker);
                index = end + 1;
            } else if let Some(parameter) = parameter.map(|parameter| parameter as usize) {
                let pasted = pasting || body.get(index).is_some_and(|next| next.token.symbol == sym::HASH_HASH);
                let range = if pasted {
                    call.arguments[parameter].written.clone()
                } else {
                    self.expanded_argument(call, parameter)?
                };
                let is_variadic = definition.variadic && parameter + 1 == call.arguments.len();
                if pasting && is_variadic && output.last().is_some_and(|last| last.symbol == sym::COMMA) {
                    // GNU C: `, ## __VA_ARGS__` pastes nothing, and drops the comma if nothing follows it.
                    pasting = false;
                    if range.is_empty() {
                        output[start - 1] = placemarker;
                    }
                }
                self.charge(range.len(), output.len(), call.name)?;
                if range.is_empty() {
                    output.push(placemarker);
                }
                output.extend_from_slice(&call.tokens[range]);
                output[start].space_before = token.space_before;
            } else {
                output.push(token);
            }
            if std::mem::take(&mut pasting) && start > 0 {
                self.paste(output, start, token.place, call.name)?;
            }
        }
        Ok(())
    }

    /// Joins `tokens[right]` to the token before it.
    fn paste(&mut self, tokens: &mut Vec<Token>, right: usize, place: Place, name: Token) -> Checked<()> {
        let (first, second) = (tokens[right - 1], tokens[right]);
        tokens[right - 1] = if first.kind == TokenKind::Placemarker {
            Token { space_before: first.space_before, ..second }
        } else if second.kind == TokenKind::Placemarker {
            first
        } else {
            let mut text = SmallVec::<[u8; 64]>::from_slice(self.symbols.bytes(first.symbol));
            text.extend_from_slice(self.symbols.bytes(second.symbol));
            self.charge(text.len(), 0, name)?;
            let (kind, symbol, length) = lexer::scan(&text, &mut self.symbols);
            let pasted = Token { space_before: first.space_before, ..Token::new(kind, symbol, place) };
            if length < text.len() {
                let text = String::from_utf8_lossy(&text);
                self.error(pasted, format!("pasting formed '{text}', an invalid preprocessing token"));
                return Ok(());
            }
            pasted
        };
        tokens.remove(right);
        Ok(())
    }

    fn stringify(&mut self, tokens: &[Token], hash: Token, name: Token) -> Checked<Token> {
        let mut text = vec![b'"'];
        for token in tokens {
            self.charge(self.symbols.bytes(token.symbol).len(), 0, name)?;
            if token.space_before && text.len() > 1 {
                text.push(b' ');
            }
            let is_literal = matches!(token.kind, TokenKind::String | TokenKind::Character);
            for &byte in self.symbols.bytes(token.symbol) {
                if byte == b'"' || byte == b'\\' && is_literal {
                    text.push(b'\\');
                }
                text.push(byte);
            }
        }
        text.push(b'"');
        let (kind, symbol, _) = lexer::scan(&text, &mut self.symbols);
        Ok(Token { kind, symbol, ..hash })
    }
}

/// The index of the bracket that closes the one at `open`.
fn closing_bracket(body: &[BodyToken], open: usize) -> Option<usize> {
    let mut depth = 0;
    for (index, part) in body.iter().enumerate().skip(open) {
        depth += i32::from(part.token.symbol == sym::L_PAREN) - i32::from(part.token.symbol == sym::R_PAREN);
        if depth <= 0 {
            return (index > open).then_some(index);
        }
    }
    None
}
