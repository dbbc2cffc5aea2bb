//! A unit as the payload of a program binary: its preprocessed tokens, and the options that still matter.
//!
//! Users keep binaries for ever, so [`Stored`] is a file format, written with `postcard`. It holds spellings and
//! words rather than the compiler's own numbering, and its fields never change.

use serde::{Deserialize, Serialize};

use crate::diagnostic::Diagnostics;
use crate::options::path_from_bytes;
use crate::source::{File, Place, SourceMap};
use crate::symbol::Interner;
use crate::token::{Pos, Pragma, Preprocessed, Token};
use crate::{Options, Outcome, Stage, Unit, lexer, limits};

#[derive(Serialize, Deserialize)]
struct Stored<'a> {
    /// As the API takes them.
    options: String,
    #[serde(borrow)]
    spellings: Vec<&'a [u8]>,
    /// Indexes into `spellings`.
    tokens: Vec<u32>,
    /// The index of the token that each precedes, its name and its value.
    pragmas: Vec<(u32, &'a str, u32)>,
    sources: Option<StoredSources<'a>>,
}

/// What a debugger needs.
#[derive(Serialize, Deserialize)]
struct StoredSources<'a> {
    source_path: Option<&'a [u8]>,
    /// The program's own text is the first.
    #[serde(borrow)]
    files: Vec<StoredFile<'a>>,
    /// For each token, an index into `files` and an offset in that file after line splicing.
    sites: Vec<Option<(u32, u32)>>,
}

#[derive(Serialize, Deserialize)]
struct StoredFile<'a> {
    name: &'a str,
    path: Option<&'a [u8]>,
    text: &'a [u8],
}

impl Unit {
    pub fn to_bytes(&self) -> Vec<u8> {
        let Preprocessed { tokens, pragmas, symbols, .. } = &self.input;
        let tokens = &tokens[..tokens.len() - 1];
        // Only the spellings that are still used, so that no macro's name or path is given away.
        let mut spellings = Vec::new();
        let mut indexes = vec![None; symbols.len()];
        let mut index_of = |token: &Token| {
            *indexes[token.symbol.index()].get_or_insert_with(|| {
                spellings.push(symbols.bytes(token.symbol));
                spellings.len() as u32 - 1
            })
        };
        let stored_pragma = |&(Pos(index), pragma)| match pragma {
            Pragma::FpContract(contracts) => (index, "FP_CONTRACT", contracts.into()),
            Pragma::Pack(packing) => (index, "pack", packing),
        };
        let stored = Stored {
            options: self.options.lasting(),
            tokens: tokens.iter().map(&mut index_of).collect(),
            spellings,
            pragmas: pragmas.iter().map(stored_pragma).collect(),
            sources: self.options.debug.then(|| self.stored_sources(tokens)),
        };
        postcard::to_stdvec(&stored).expect("a vector accepts any write")
    }

    fn stored_sources(&self, tokens: &[Token]) -> StoredSources<'_> {
        fn bytes(path: &Option<std::path::PathBuf>) -> Option<&[u8]> {
            path.as_ref().map(|path| path.as_os_str().as_encoded_bytes())
        }
        let sources = &self.input.sources;
        let site = |token: &Token| {
            let inclusion = &sources.inclusions[sources.position(token.site)?.inclusion];
            Some((inclusion.file as u32, token.site - inclusion.base))
        };
        StoredSources {
            source_path: bytes(&self.options.source_path),
            files: sources
                .files
                .iter()
                .map(|file| StoredFile { name: &file.name, path: bytes(&file.path), text: &file.original })
                .collect(),
            sites: tokens.iter().map(site).collect(),
        }
    }

    pub fn from_bytes(bytes: &[u8]) -> Outcome<Unit> {
        let Some((input, options)) = restore(bytes) else {
            return Outcome { value: None, log: "error: the program binary is damaged\n".into() };
        };
        let diagnostics = Diagnostics::new(&options);
        Self::check(input, options, false, diagnostics)
    }
}

impl Options {
    /// The options that a binary keeps: those whose effect is not in the tokens. Warnings have been given once already.
    pub fn lasting(&self) -> String {
        let flags = [
            (self.debug, " -g"),
            (!self.optimise, " -cl-opt-disable"),
            (self.kernel_arg_info, " -cl-kernel-arg-info"),
            (self.single_precision_constant, " -cl-single-precision-constant"),
            (self.denorms_are_zero, " -cl-denorms-are-zero"),
            (self.finite_math_only, " -cl-finite-math-only"),
            (self.unsafe_math, " -cl-unsafe-math-optimizations"),
            (self.uniform_work_group_size, " -cl-uniform-work-group-size"),
        ];
        let flags: String = flags.into_iter().filter_map(|(is_set, flag)| is_set.then_some(flag)).collect();
        let version = self.version.number();
        format!("-w -cl-std=CL{}.{}{flags}", version / 100, version / 10 % 10)
    }
}

fn restore(bytes: &[u8]) -> Option<(Preprocessed, Options)> {
    let (stored, rest) = postcard::take_from_bytes::<Stored>(bytes).ok()?;
    if !rest.is_empty() || stored.tokens.len() > limits::TOKENS || bytes.len() > 4 * limits::SOURCE_BYTES {
        return None;
    }
    let mut options = Options::parse(stored.options.as_bytes(), Stage::Compile).ok()?;
    let mut symbols = Interner::new();
    let scan = |spelling: &&[u8]| {
        let (kind, symbol, length) = lexer::scan(spelling, &mut symbols);
        (length == spelling.len() && length > 0).then_some(Token::new(kind, symbol, Place::NOWHERE))
    };
    let kinds = stored.spellings.iter().map(scan).collect::<Option<Vec<_>>>()?;
    let mut tokens =
        stored.tokens.iter().map(|&index| kinds.get(index as usize).copied()).collect::<Option<Vec<_>>>()?;
    let pragma = |&(index, name, value): &(u32, &str, u32)| match (name, value) {
        ("FP_CONTRACT", _) => Some((Pos(index), Pragma::FpContract(value != 0))),
        ("pack", 0 | 1 | 2 | 4 | 8 | 16) => Some((Pos(index), Pragma::Pack(value))),
        _ => None,
    };
    let pragmas = stored.pragmas.iter().map(pragma).collect::<Option<_>>()?;
    let mut sources = SourceMap::default();
    if let Some(stored) = stored.sources {
        options.source_path = stored.source_path.map(path_from_bytes);
        for file in stored.files {
            let file = sources.add_file(File::new(file.name.into(), file.path.map(path_from_bytes), file.text.into()));
            sources.include(file, None);
        }
        for (token, site) in tokens.iter_mut().zip(stored.sites) {
            let Some((file, offset)) = site else { continue };
            if offset as usize > sources.files.get(file as usize)?.spliced.len() {
                return None;
            }
            *token = Token::new(token.kind, token.symbol, Place::at(sources.inclusions[file as usize].base + offset));
        }
    }
    tokens.push(Token::end(Place::NOWHERE));
    Some((Preprocessed { tokens, pragmas, symbols, sources }, options))
}
