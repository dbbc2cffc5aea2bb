//! What a debugger is told about an image's code, in no particular format.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use cranelift_codegen::isa::unwind::UnwindInfo;
use kernel_ir::SecondaryMap;
use kernel_ir::debug::{DebugInfo, File, Position, Subprogram, Variable};

pub(super) struct Description<'a> {
    pub debug: &'a DebugInfo,
    /// Where a debugger can read each source file.
    pub paths: SecondaryMap<File, PathBuf>,
    pub text: Vec<u8>,
    pub functions: Vec<FunctionDescription>,
    /// The variables outside any frame.
    pub statics: Vec<(&'a Variable, Place)>,
    /// Whether its lines and kernels are listed, so that a breakpoint can find them.
    pub takes_breakpoints: bool,
}

impl Description<'_> {
    /// Leaves the variables visible, but no line or name that one of the user's breakpoints could match.
    pub fn hide_from_breakpoints(&mut self) {
        self.takes_breakpoints = false;
        self.statics.retain(|(variable, _)| variable.scope.is_some());
        self.functions.iter_mut().for_each(|function| function.name.insert_str(0, "unfocused_"));
    }
}

pub(super) struct FunctionDescription {
    pub name: String,
    /// Where it lies in the text.
    pub code: Range<u32>,
    pub unwind: Option<UnwindInfo>,
    pub role: Role,
}

pub(super) enum Role {
    /// A built-in or an entry, which has only a name.
    Hidden,
    /// A work-item function that a debugger may call, with a dimension or with nothing.
    Query { takes_dimension: bool },
    /// Fast code, which has lines and nothing else.
    Optimised { lines: Vec<(u32, Position)> },
    Source {
        subprogram: Arc<Subprogram>,
        /// The offset in the function at which the code of each position starts, in order, from the end of the prologue.
        lines: Vec<(u32, Position)>,
        variables: Vec<(Arc<Variable>, Place)>,
    },
}

#[derive(Clone, Copy)]
pub(super) enum Place {
    /// This far from the frame pointer, then rounded down to the alignment if there is one.
    Frame {
        offset: i64,
        align: Option<u32>,
    },
    /// This far into the group's local memory.
    Local(u64),
    Address(u64),
}
