//! The limits past which a build is refused. `docs/language.md` lists them for users.

/// The stack on which callers run [`compile`](crate::compile), [`link`](crate::link) and
/// [`Unit::from_bytes`](crate::Unit::from_bytes). The nesting limits below fit it in an unoptimised build.
pub const STACK_BYTES: usize = 256 << 20;

/// Brackets, blocks, declarators, types and operands inside one another. Chains such as `a + b + c` and `else if` are
/// handled by loops and do not count.
pub(crate) const NESTING: u32 = 4096;

/// The depth of an expression's tree, in which one level of brackets may be several nodes.
pub(crate) const TREE_DEPTH: u32 = 4 * NESTING;

/// Macro calls inside the arguments of other macro calls.
pub(crate) const MACRO_ARGUMENT_NESTING: u32 = 1024;

pub(crate) const INCLUDE_NESTING: usize = 200;

pub(crate) const INCLUSIONS: usize = 100_000;

/// All text that is read, with a header counted each time that it is included.
pub(crate) const SOURCE_BYTES: usize = 256 << 20;

/// Tokens left after preprocessing, and tokens in the middle of expansion.
pub(crate) const TOKENS: usize = 16 << 20;

/// Tokens copied and bytes pasted by macro expansion, whether or not they reach the output.
pub(crate) const EXPANSION_WORK: usize = 64 << 20;

/// The size of a type.
pub(crate) const OBJECT_BYTES: u64 = 1 << 31;

/// The size of all program-scope, constant and local variables together.
pub(crate) const STATIC_BYTES: u64 = 512 << 20;

pub(crate) const ALIGNMENT: u64 = 4096;

/// Errors in one build, after which it stops.
pub(crate) const ERRORS: usize = 20;

/// Warnings in one log, after which they are only counted.
pub(crate) const WARNINGS: usize = 100;
