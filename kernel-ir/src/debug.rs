//! How a module relates to its source: positions always, and for debugging also scopes, variables and types.

use std::path::PathBuf;
use std::sync::Arc;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use crate::function::entity;
use crate::{Scalar, Space};

entity!(File, "file");
entity!(Scope, "scope");
entity!(SourceType, "type");

/// An index into a module's positions, or [`Loc::NONE`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loc(pub u32);

impl Loc {
    pub const NONE: Self = Self(0);
}

#[derive(Clone, Debug, Default)]
pub struct DebugInfo {
    pub files: PrimaryMap<File, SourceFile>,
    /// Each lexical scope's parent. A function's outermost scope has none.
    pub scopes: PrimaryMap<Scope, Option<Scope>>,
    /// The scopes that are the bodies of functions which another compiler has inlined.
    pub inlined: SecondaryMap<Scope, Option<InlinedCall>>,
    pub types: PrimaryMap<SourceType, SourceTypeData>,
    /// For a record that a C++ template made. Pretty-printers ask for these.
    pub template_arguments: SecondaryMap<SourceType, Vec<TemplateArgument>>,
    /// Some of the source is C++, in which a function sees the members of `this`.
    pub is_cpp: bool,
    positions: Vec<Position>,
}

impl DebugInfo {
    pub fn add_position(&mut self, position: Position) -> Loc {
        if self.positions.last() != Some(&position) {
            self.positions.push(position);
        }
        Loc(self.positions.len() as u32)
    }

    pub fn position(&self, loc: Loc) -> Option<Position> {
        self.positions.get(loc.0.checked_sub(1)? as usize).copied()
    }
}

#[derive(Clone, Debug)]
pub struct SourceFile {
    /// What messages call it.
    pub name: String,
    /// The absolute path of the file that held `text` at the build. Without one, a debugger is shown a copy of `text`.
    pub path: Option<PathBuf>,
    /// The bytes that were built. May be empty unless the module is for debugging.
    pub text: Arc<[u8]>,
}

/// Lines and columns count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    pub file: File,
    pub line: u32,
    pub column: u32,
    /// The innermost scope around it, in a module built for debugging.
    pub scope: Option<Scope>,
}

#[derive(Clone, Debug)]
pub struct InlinedCall {
    pub name: String,
    pub call: Loc,
}

/// A function as the source declares it.
///
/// The code that stores the parameters into their slots comes first and has no location, so that a breakpoint on the
/// function's name lands after it. A function that returns an aggregate takes a pointer to it as its first parameter.
#[derive(Clone, Debug)]
pub struct Subprogram {
    pub declared: Loc,
    /// The outermost scope, which holds the parameters.
    pub scope: Scope,
    pub result: Option<SourceType>,
    pub is_kernel: bool,
    /// The mangled name of a C++ function.
    pub linkage_name: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub ty: SourceType,
    pub declared: Loc,
    /// None at program scope.
    pub scope: Option<Scope>,
    /// Its place among the function's parameters, from 0, if it is one.
    pub parameter: Option<u32>,
}

/// A type as the source spells it. `None` in place of a type means `void`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SourceTypeData {
    /// `Scalar::Bool` is one byte.
    Scalar {
        name: String,
        scalar: Scalar,
        signed: bool,
    },
    /// Three lanes take the room of four.
    Vector {
        name: String,
        lane: SourceType,
        lanes: u32,
    },
    Pointer {
        to: Option<SourceType>,
        space: Space,
    },
    Reference {
        to: SourceType,
    },
    Array {
        of: SourceType,
        length: u64,
    },
    /// A struct or union. `bytes` is `None` if it is never completed.
    Record {
        name: Option<String>,
        is_union: bool,
        bytes: Option<u64>,
        members: Vec<Member>,
    },
    Enum {
        name: Option<String>,
        base: SourceType,
        values: Vec<(String, i64)>,
    },
    Typedef {
        name: String,
        of: Option<SourceType>,
    },
    Const(Option<SourceType>),
    Volatile(Option<SourceType>),
    /// A pointer to an [`ImageDescriptor`](crate::abi::ImageDescriptor).
    Image {
        name: String,
    },
    /// 32 bits.
    Sampler,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    pub name: Option<String>,
    pub ty: SourceType,
    pub offset: u64,
    /// It is a base class, and has no name.
    pub is_base: bool,
    pub bits: Option<BitField>,
}

/// A type or, with a `value`, a constant of that type.
#[derive(Clone, Debug)]
pub struct TemplateArgument {
    pub name: String,
    pub ty: SourceType,
    pub value: Option<u64>,
}

impl Member {
    /// One that is neither a base class nor a bit-field.
    pub fn new(name: Option<String>, ty: SourceType, offset: u64) -> Self {
        Self { name, ty, offset, is_base: false, bits: None }
    }
}

/// The bits of a member's type that the member takes, from the lowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BitField {
    pub start: u8,
    pub width: u8,
}
