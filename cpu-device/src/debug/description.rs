//! What a debugger is told about an image's code, in no particular format.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cranelift_codegen::isa::unwind::UnwindInfo;
use kernel_ir::SecondaryMap;
use kernel_ir::debug::{DebugInfo, File, Position, Subprogram, Variable};

use super::blocks::Block;
use super::types::Types;
use crate::backend::unwind::Prologue;

pub(super) const PRODUCER: &str = concat!("Clift ", env!("CARGO_PKG_VERSION"));
/// A second name of every kernel, so that one breakpoint stops in whichever runs next.
const KERNEL_LABEL: &str = "clift_kernel";

pub(super) struct Description<'a> {
    pub debug: &'a DebugInfo,
    pub types: Types,
    /// Where a debugger can read each source file.
    pub paths: SecondaryMap<File, PathBuf>,
    pub text: Vec<u8>,
    pub functions: Vec<FunctionDescription>,
    /// The variables at program scope, and their addresses.
    pub globals: Vec<(&'a Variable, u64)>,
    /// Whether its lines and kernels are listed, so that a breakpoint can find them.
    pub takes_breakpoints: bool,
}

impl Description<'_> {
    /// Leaves the variables visible, but no line or name that one of the user's breakpoints could match.
    pub fn hide_from_breakpoints(&mut self) {
        self.takes_breakpoints = false;
        self.globals.clear();
        self.functions.iter_mut().for_each(|function| function.name.insert_str(0, "unfocused_"));
    }

    fn kernels(&self) -> impl Iterator<Item = (&FunctionDescription, &Subprogram)> {
        self.functions.iter().filter_map(|function| match &function.role {
            Role::Source { subprogram, .. } if subprogram.is_kernel => Some((function, &**subprogram)),
            _ => None,
        })
    }

    /// The file of the first kernel, after which the unit is named.
    pub fn main_path(&self) -> &Path {
        let first = self.kernels().find_map(|(_, kernel)| self.debug.position(kernel.declared));
        first.map_or("/kernel.cl".as_ref(), |position| &self.paths[position.file])
    }

    pub fn linkage_name<'f>(&self, function: &'f FunctionDescription) -> Option<&'f str> {
        match &function.role {
            Role::Source { subprogram, .. } if self.takes_breakpoints => subprogram.linkage_name.as_deref(),
            _ => None,
        }
    }

    /// The name and extent of each symbol. A label has no length.
    pub fn symbols(&self) -> impl Iterator<Item = (&str, Range<u32>)> {
        let starts = self.kernels().filter(|_| self.takes_breakpoints).map(|(kernel, _)| kernel.code.start);
        let functions = self.functions.iter().map(|it| (self.linkage_name(it).unwrap_or(&it.name), it.code.clone()));
        starts.map(|start| (KERNEL_LABEL, start..start)).chain(functions)
    }

    /// The offset in `function` at which each line starts. The second row is the end of the prologue.
    pub fn rows(&self, function: &FunctionDescription) -> Vec<(u32, Position)> {
        let (declared, lines) = match &function.role {
            Role::Optimised { lines } => (None, lines),
            Role::Source { subprogram, lines, .. } if self.takes_breakpoints => {
                (self.debug.position(subprogram.declared), lines)
            }
            _ => return Vec::new(),
        };
        let mut rows = Vec::from_iter(declared.map(|position| (0, position)));
        for &(offset, position) in lines {
            // A second row for the same line would make a second stop on it.
            if !matches!(rows[..], [_, .., (_, last)] if (last.file, last.line) == (position.file, position.line)) {
                rows.push((offset, position));
            }
        }
        rows
    }
}

pub(super) struct FunctionDescription {
    pub name: String,
    /// Where it lies in the text.
    pub code: Range<u32>,
    /// How to find its caller, for DWARF.
    pub unwind: Option<UnwindInfo>,
    /// The same for Windows.
    pub prologue: Box<Prologue>,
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
        body: Block,
    },
}
