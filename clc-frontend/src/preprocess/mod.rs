//! The preprocessor: text in, one vector of tokens out.
//!
//! Tokens come from a stack of pending tokens, and from the innermost file when that is empty. Expanding a macro pushes
//! an end marker and then its replacement. The macro is disabled until the marker is popped, and its name, if met
//! meanwhile, is marked never to expand; that is why expansion terminates. It may still take exponential time, so all
//! copying is charged to one budget.

mod condition;
mod define;
mod directive;
mod expand;
mod include;
mod pragma;
mod predefined;

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Header;
use crate::diagnostic::{Checked, Diagnostics, Mark, Reported};
use crate::lexer::Lexer;
use crate::limits;
use crate::options::{MacroOption, Options};
use crate::source::{File, FileIndex, Place, SourceMap};
use crate::symbol::{Interner, Symbol, SymbolTable, sym};
use crate::token::{Pos, Pragma, Preprocessed, Token, TokenKind};
use define::{Binding, Macro};
pub use predefined::{EXTENSIONS, FEATURES};

pub(crate) fn preprocess(
    source: &[u8],
    options: &Options,
    headers: &[Header<'_>],
    diagnostics: &mut Diagnostics,
) -> Preprocessed {
    let mut preprocessor = Preprocessor {
        options,
        headers,
        diagnostics,
        symbols: Interner::new(),
        sources: SourceMap::default(),
        files: Vec::new(),
        conditionals: Vec::new(),
        bindings: SymbolTable::new(),
        macros: Vec::new(),
        disabled: SymbolTable::new(),
        pending: Vec::new(),
        spare_buffers: Vec::new(),
        argument_nesting: 0,
        work: 0,
        site: 0,
        counter: 0,
        loaded: FxHashMap::default(),
        read_once: FxHashSet::default(),
        pushed_macros: FxHashMap::default(),
        packing: vec![0],
        output: Vec::with_capacity(source.len().min(limits::TOKENS) / 3),
        pragmas: Vec::new(),
    };
    let end = preprocessor.run(source).unwrap_or(Token::end(Place::NOWHERE));
    let Preprocessor { mut output, pragmas, symbols, sources, .. } = preprocessor;
    output.push(end);
    Preprocessed { tokens: output, pragmas, symbols, sources }
}

struct OpenFile {
    lexer: Lexer,
    file: FileIndex,
    /// How many conditionals were open when the file began.
    outer_conditionals: usize,
    /// Where in the include paths `#include_next` goes on.
    next_include_path: usize,
}

/// Methods return `Err` only when preprocessing cannot go on, or to a caller that resumes at the end of the directive.
struct Preprocessor<'a> {
    options: &'a Options,
    headers: &'a [Header<'a>],
    diagnostics: &'a mut Diagnostics,
    symbols: Interner,
    sources: SourceMap,
    files: Vec<OpenFile>,
    conditionals: Vec<directive::Conditional>,
    bindings: SymbolTable<Binding>,
    macros: Vec<Arc<Macro>>,
    disabled: SymbolTable<bool>,
    /// Tokens to be read before the file's, the next one last.
    pending: Vec<Token>,
    spare_buffers: Vec<Vec<Token>>,
    argument_nesting: u32,
    work: usize,
    /// The offset of the token, read from a file, that began the current expansion.
    site: u32,
    counter: u32,
    loaded: FxHashMap<PathBuf, FileIndex>,
    read_once: FxHashSet<FileIndex>,
    pushed_macros: FxHashMap<Symbol, Vec<Binding>>,
    /// The stack of `#pragma pack`, with the value in force last.
    packing: Vec<u32>,
    output: Vec<Token>,
    pragmas: Vec<(Pos, Pragma)>,
}

impl Preprocessor<'_> {
    /// Returns the final token.
    fn run(&mut self, source: &[u8]) -> Checked<Token> {
        let start = Token::end(Place::NOWHERE);
        self.check_source_size(source.len() as u64, start)?;
        let name = self.options.source_path.as_ref().map_or("<source>".into(), |path| path.display().to_string());
        let main = self.sources.add_file(File::new(name, None, source.into()));
        self.open(main, start, 0)?;
        if !self.options.macros.is_empty() {
            let text = command_line(&self.options.macros);
            let file = self.sources.add_file(File::new("<command line>".into(), None, text.into()));
            self.open(file, start, 0)?;
        }
        loop {
            let token = self.next_expanded()?;
            if token.kind != TokenKind::End {
                self.emit(token)?;
            } else {
                self.close_file();
                if self.files.is_empty() {
                    return Ok(token);
                }
            }
        }
    }

    fn emit(&mut self, token: Token) -> Checked<()> {
        if self.output.len() >= limits::TOKENS {
            return Err(self.fatal(token, format!("macro expansion gives more than {} tokens", limits::TOKENS)));
        }
        self.output.push(Token { site: self.site, ..token });
        Ok(())
    }

    fn close_file(&mut self) {
        let file = self.files.pop().expect("a file is open");
        if let Some(place) = file.lexer.unterminated_comment {
            self.error(Token::end(place), "unterminated /* comment");
        }
        for conditional in self.conditionals.split_off(file.outer_conditionals) {
            self.error(conditional.start, "unterminated conditional directive");
        }
    }

    fn file(&mut self) -> &mut OpenFile {
        self.files.last_mut().expect("a file is open")
    }

    /// The file's next token, even if it begins a directive.
    fn lex(&mut self) -> Token {
        self.files.last_mut().expect("a file is open").lexer.next(&mut self.symbols)
    }

    /// The next token, with directives obeyed and no macro expanded.
    fn next_unexpanded(&mut self) -> Checked<Token> {
        while let Some(mut token) = self.pending.pop() {
            if token.kind == TokenKind::EndOfMacro {
                self.disabled.set(token.symbol, false);
            } else {
                token.never_expand |= self.disabled.get(token.symbol);
                return Ok(token);
            }
        }
        loop {
            let token = self.lex();
            if !(token.starts_line && token.symbol == sym::HASH) {
                return Ok(token);
            }
            self.directive()?;
        }
    }

    fn mark(&self, token: Token) -> Mark {
        Mark { place: token.place, length: self.symbols.bytes(token.symbol).len() as u32 }
    }

    fn error(&mut self, token: Token, text: impl Into<String>) -> Reported {
        self.diagnostics.error(self.mark(token), text.into())
    }

    fn fatal(&mut self, token: Token, text: String) -> Reported {
        self.diagnostics.fatal(self.mark(token), text)
    }

    fn warning(&mut self, name: &str, token: Token, text: impl Into<String>) {
        self.diagnostics.warning(name, self.mark(token), text.into());
    }

    /// The tokens' spellings, with one space wherever the source had any.
    fn spell(&self, tokens: &[Token]) -> Vec<u8> {
        let mut text = Vec::new();
        for token in tokens {
            if token.space_before && !text.is_empty() {
                text.push(b' ');
            }
            text.extend_from_slice(self.symbols.bytes(token.symbol));
        }
        text
    }

    /// Splits text that is in no file into tokens, all of them at `place`.
    fn tokenise(&mut self, text: &[u8], place: Place) -> Vec<Token> {
        let mut lexer = Lexer::new(text.into(), 0);
        std::iter::repeat_with(|| Token { place, starts_line: false, ..lexer.next(&mut self.symbols) })
            .take_while(|token| token.kind != TokenKind::End)
            .collect()
    }
}

/// The `-D` and `-U` options as directives.
fn command_line(macros: &[MacroOption]) -> Vec<u8> {
    let mut text = Vec::new();
    for option in macros {
        let parts: [&[u8]; 4] = match option {
            MacroOption::Undefine(name) => [b"#undef ", name, b"", b""],
            MacroOption::Define(definition) => match memchr::memchr(b'=', definition) {
                Some(equals) => [b"#define ", &definition[..equals], b" ", &definition[equals + 1..]],
                None => [b"#define ", definition, b" ", b"1"],
            },
        };
        text.extend(parts.concat().iter().map(|&byte| if matches!(byte, b'\n' | b'\r') { b' ' } else { byte }));
        // A value that ends in a backslash must not swallow the next line.
        text.extend_from_slice(if text.ends_with(b"\\") { b"/**/\n" } else { b"\n" });
    }
    text
}
