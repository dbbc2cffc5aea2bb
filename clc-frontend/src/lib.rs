//! OpenCL C to [`kernel_ir`]. It knows neither OpenCL handles nor any machine.
//!
//! [`compile`] preprocesses, parses and checks one source into a [`Unit`], which keeps its checked tree. [`link`] then
//! lowers only what the kernels reach, together with the bodies of the built-ins that they call.
//!
//! ```
//! let source = b"kernel void twice(global int *p) { p[get_global_id(0)] *= 2; }";
//! let unit = clc_frontend::compile(source, &Default::default(), &[]).value.unwrap();
//! let module = clc_frontend::link(&[unit.into()]).value.unwrap();
//! assert_eq!(module.kernels[0].name, "twice");
//! ```
#![forbid(unsafe_code)]

mod arena;
mod binary;
mod check;
mod diagnostic;
mod fold;
mod gnu;
mod lexer;
mod library;
mod limits;
mod link;
mod literal;
mod lower;
mod operator;
mod options;
mod parse;
mod preprocess;
mod source;
mod symbol;
mod token;
mod tree;
mod types;

use diagnostic::Diagnostics;
pub use limits::STACK_BYTES;
pub use link::{Definition, JointLink, link};
pub use options::{MacroOption, OptionError, Options, Stage, Version};
pub use preprocess::{EXTENSIONS, FEATURES};
use token::Preprocessed;

/// A header that `#include` finds by name, before it looks on the disk.
#[derive(Clone, Copy, Debug)]
pub struct Header<'a> {
    pub name: &'a [u8],
    pub text: &'a [u8],
}

/// A result, unless there were errors, and the build log.
#[derive(Debug)]
pub struct Outcome<T> {
    pub value: Option<T>,
    pub log: String,
}

/// A compiled source.
pub struct Unit {
    options: Options,
    input: Preprocessed,
    tree: tree::Tree,
    /// Whether this is the body of a built-in.
    is_library: bool,
}

impl Unit {
    pub fn options(&self) -> &Options {
        &self.options
    }

    fn build(source: &[u8], options: &Options, headers: &[Header<'_>], is_library: bool) -> Outcome<Unit> {
        let mut diagnostics = Diagnostics::new(options);
        let input = preprocess::preprocess(source, options, headers, &mut diagnostics);
        let mut options = options.clone();
        options.source_path = options.source_path.and_then(|path| std::path::absolute(path).ok());
        Self::check(input, options, is_library, diagnostics)
    }

    fn check(input: Preprocessed, options: Options, is_library: bool, mut diagnostics: Diagnostics) -> Outcome<Unit> {
        let tree = parse::parse(&input, &options, is_library, &mut diagnostics);
        let log = diagnostics.render(&input.sources, &input.symbols);
        Outcome { value: (diagnostics.error_count() == 0).then_some(Unit { options, input, tree, is_library }), log }
    }

    fn text(&self, symbol: symbol::Symbol) -> std::borrow::Cow<'_, str> {
        self.input.symbols.text(symbol)
    }
}

impl std::fmt::Debug for Unit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Unit").field("tokens", &self.input.tokens.len()).finish_non_exhaustive()
    }
}

pub fn compile(source: &[u8], options: &Options, headers: &[Header<'_>]) -> Outcome<Unit> {
    Unit::build(source, options, headers, false)
}
