//! Macro definitions.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Preprocessor;
use super::predefined::{self, Computed, Predefined};
use crate::diagnostic::Checked;
use crate::source::Place;
use crate::symbol::{Symbol, sym};
use crate::token::{Token, TokenKind};

/// What an identifier means to the preprocessor.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Binding {
    /// Not met yet. Predefined macros are only defined when their name is.
    #[default]
    Unseen,
    Undefined,
    Macro(u32),
    Computed(Computed),
}

pub(super) struct Macro {
    pub name: Token,
    /// `None` for an object-like macro. The count includes a variadic parameter.
    pub parameters: Option<usize>,
    pub variadic: bool,
    pub body: Vec<BodyToken>,
}

#[derive(Clone, Copy)]
pub(super) struct BodyToken {
    pub token: Token,
    pub parameter: Option<u32>,
}

type Parameters = FxHashMap<Symbol, u32>;

impl Macro {
    fn is_same_as(&self, other: &Macro) -> bool {
        let key = |(index, part): (usize, &BodyToken)| {
            (part.parameter.ok_or(part.token.symbol), index > 0 && part.token.space_before)
        };
        (self.parameters, self.variadic) == (other.parameters, other.variadic)
            && self.body.iter().enumerate().map(key).eq(other.body.iter().enumerate().map(key))
    }
}

impl Preprocessor<'_> {
    pub(super) fn binding(&mut self, name: Symbol) -> Binding {
        match self.bindings.get(name) {
            Binding::Unseen => self.bind_predefined(name),
            binding => binding,
        }
    }

    #[cold]
    fn bind_predefined(&mut self, name: Symbol) -> Binding {
        let binding = match predefined::look_up(&self.symbols.text(name), self.options) {
            None => Binding::Undefined,
            Some(Predefined::Computed(computed)) => Binding::Computed(computed),
            Some(Predefined::Text(definition)) => {
                let tokens = self.tokenise(definition.as_bytes(), Place::NOWHERE);
                let name = Token::new(TokenKind::Identifier, name, Place::NOWHERE);
                self.parse_definition(name, &tokens).map_or(Binding::Undefined, |parsed| self.add_macro(parsed))
            }
        };
        self.bindings.set(name, binding);
        binding
    }

    fn add_macro(&mut self, definition: Macro) -> Binding {
        self.macros.push(Arc::new(definition));
        Binding::Macro(self.macros.len() as u32 - 1)
    }

    pub(super) fn macro_name(&mut self) -> Checked<Token> {
        let name = self.lex();
        match name.kind {
            TokenKind::Identifier if name.symbol != sym::DEFINED => Ok(name),
            TokenKind::Identifier => Err(self.error(name, "'defined' cannot be used as a macro name")),
            TokenKind::End => Err(self.error(name, "macro name missing")),
            _ => Err(self.error(name, "macro name must be an identifier")),
        }
    }

    pub(super) fn define_directive(&mut self) -> Checked<()> {
        let name = self.macro_name()?;
        let tokens = self.unexpanded_line();
        let definition = self.parse_definition(name, &tokens)?;
        if let Binding::Macro(index) = self.binding(name.symbol) {
            let previous = self.macros[index as usize].clone();
            // Programs define M_PI and the like for implementations that lack them, which is no mistake.
            if previous.name.place != Place::NOWHERE && !previous.is_same_as(&definition) {
                self.warning("macro-redefined", name, format!("'{}' macro redefined", self.symbols.text(name.symbol)));
                self.diagnostics.note(self.mark(previous.name), "previous definition is here".into());
            }
        }
        let binding = self.add_macro(definition);
        self.bindings.set(name.symbol, binding);
        Ok(())
    }

    /// Parses what follows a macro's name in its definition.
    fn parse_definition(&mut self, name: Token, mut tokens: &[Token]) -> Checked<Macro> {
        let mut parameters = Parameters::default();
        let function_like = matches!(tokens, [open, ..] if open.symbol == sym::L_PAREN && !open.space_before);
        let variadic = function_like && self.parse_parameters(&mut tokens, &mut parameters)?;
        let body: Vec<_> = tokens
            .iter()
            .map(|&token| BodyToken { token, parameter: parameters.get(&token.symbol).copied() })
            .collect();
        for (index, &token) in tokens.iter().enumerate() {
            let next = body.get(index + 1);
            if token.symbol == sym::HASH_HASH && (index == 0 || next.is_none()) {
                return Err(self.error(token, "'##' cannot appear at either end of a macro expansion"));
            }
            if token.symbol == sym::HASH && function_like && next.is_none_or(|next| next.parameter.is_none()) {
                return Err(self.error(token, "'#' is not followed by a macro parameter"));
            }
        }
        Ok(Macro { name, parameters: function_like.then_some(parameters.len()), variadic, body })
    }

    /// Takes the bracketed list from the front of `tokens`, and returns whether it is variadic.
    fn parse_parameters(&mut self, tokens: &mut &[Token], parameters: &mut Parameters) -> Checked<bool> {
        let end = Token::end(tokens[tokens.len() - 1].place);
        let mut next = || tokens.split_off_first().copied().unwrap_or(end);
        next();
        loop {
            let token = next();
            let name = match token.symbol {
                sym::R_PAREN if parameters.is_empty() => return Ok(false),
                sym::ELLIPSIS => sym::VA_ARGS,
                name if token.kind == TokenKind::Identifier => name,
                _ => return Err(self.error(token, "expected a name in the macro's parameter list")),
            };
            if parameters.insert(name, parameters.len() as u32).is_some() {
                return Err(self.error(token, format!("duplicate macro parameter '{}'", self.symbols.text(name))));
            }
            let mut after = next();
            let named_variadic = token.symbol != sym::ELLIPSIS && after.symbol == sym::ELLIPSIS;
            if named_variadic {
                after = next();
            }
            let variadic = named_variadic || token.symbol == sym::ELLIPSIS;
            match after.symbol {
                sym::R_PAREN => return Ok(variadic),
                sym::COMMA if !variadic => {}
                _ => return Err(self.error(after, "missing ')' in the macro's parameter list")),
            }
        }
    }
}
