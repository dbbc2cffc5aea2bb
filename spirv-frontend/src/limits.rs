//! The limits past which a module is refused. `docs/spirv.md` lists them for users.

pub(crate) const MODULE_BYTES: usize = 1 << 30;

/// One more than the greatest id.
pub(crate) const ID_BOUND: u32 = 1 << 24;

/// Types or constants inside one another.
pub(crate) const NESTING: u32 = 1024;

/// The size of a type.
pub(crate) const OBJECT_BYTES: u64 = 1 << 31;

/// The size of all program-scope, constant and local variables together.
pub(crate) const STATIC_BYTES: u64 = 512 << 20;

pub(crate) const ALIGNMENT: u32 = 4096;

pub(crate) const LANES: u32 = 16;

/// A few words can name one long thing many times over. This is how many constants, decorations, operands and
/// characters a link may visit for each word of its modules, and how many on top of those.
pub(crate) const WORK_PER_WORD: u64 = 64;
pub(crate) const WORK: u64 = 1 << 22;
