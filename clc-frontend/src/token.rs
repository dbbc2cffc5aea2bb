//! Tokens, and the preprocessor's output.

use crate::diagnostic::Mark;
use crate::source::{Place, SourceMap};
use crate::symbol::{Interner, Symbol, sym};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TokenKind {
    Identifier,
    Number,
    Character,
    String,
    Punctuator,
    /// A stray byte, or a quote that is not closed.
    Other,
    /// The end of a file, of a directive's line, or of a macro argument that is being expanded.
    End,
    /// Within the preprocessor: the expansion of the macro named by the symbol ends here.
    EndOfMacro,
    /// Within the preprocessor: an empty operand of `##`.
    Placemarker,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub kind: TokenKind,
    pub space_before: bool,
    pub starts_line: bool,
    /// The name of a macro, met within that macro's own expansion.
    pub never_expand: bool,
    pub symbol: Symbol,
    /// Where the token is written.
    pub place: Place,
    /// The offset that a debugger shows: that of the outermost macro's use, if the token came from one.
    pub site: u32,
}

impl Token {
    pub fn new(kind: TokenKind, symbol: Symbol, place: Place) -> Self {
        Self { kind, space_before: false, starts_line: false, never_expand: false, symbol, place, site: place.offset }
    }

    pub fn end(place: Place) -> Self {
        Self::new(TokenKind::End, sym::EMPTY, place)
    }
}

/// The index of a token in [`Preprocessed::tokens`]: how the syntax tree refers to the source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Pos(pub u32);

/// A pragma that outlives preprocessing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pragma {
    FpContract(bool),
    /// The greatest alignment of struct members from here on; 0 for no limit.
    Pack(u32),
}

pub(crate) struct Preprocessed {
    /// Ends with a [`TokenKind::End`].
    pub tokens: Vec<Token>,
    /// Each with the token that it precedes, in order.
    pub pragmas: Vec<(Pos, Pragma)>,
    pub symbols: Interner,
    pub sources: SourceMap,
}

impl Preprocessed {
    pub fn token(&self, pos: Pos) -> &Token {
        &self.tokens[pos.0 as usize]
    }

    pub fn mark(&self, pos: Pos) -> Mark {
        let token = self.token(pos);
        Mark { place: token.place, length: self.symbols.bytes(token.symbol).len() as u32 }
    }

    /// Whether the token is not from a macro's body, where odd-looking code is often meant.
    pub fn is_written_out(&self, pos: Pos) -> bool {
        self.token(pos).place.expansion.is_none()
    }
}
