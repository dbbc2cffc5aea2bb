//! Reads debug information into [`kernel_ir::debug`], as far as the lowered code refers to it.
//!
//! Nothing here fails a build: what is malformed, or has no counterpart, is left out.

mod entry;
mod files;
mod scopes;
mod types;
mod variables;

use kernel_ir::Loc;
use kernel_ir::debug::{DebugInfo, File, Position, Scope, Subprogram};
use rspirv::spirv::NonsemanticShaderDebuginfo100Op::*;
use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use crate::Unit;
use crate::il::Il;
use crate::instruction::{Id, Instruction};
use crate::link::Role;
pub(crate) use entry::Dialect;
use entry::Entry;
pub(crate) use variables::{Binding, Expression};

/// How deep scopes or types may lie inside one another.
const DEPTH_LIMIT: u32 = 256;

/// A scope or a variable, and the `DebugInlinedAt` of the copy that is meant, or 0.
pub(crate) type Instance = (Id, Id);

/// Where in the source the instructions of a function have got to.
#[derive(Default)]
pub(crate) struct Cursor {
    /// The file, the line and the column.
    line: Option<(File, u32, u32)>,
    scope: Option<Scope>,
    inlined_at: Id,
    /// The scope of everything in a function that has lines and nothing more.
    only_scope: Option<Scope>,
    /// Whether code outside any scope is the compiler's own, and has no line.
    has_scopes: bool,
}

impl Cursor {
    pub fn forget(&mut self) {
        (self.line, self.scope, self.inlined_at) = (None, self.only_scope, 0);
    }
}

/// What is known of one unit.
pub(crate) struct Describer<'a> {
    il: &'a Il,
    /// Without this, only lines are wanted.
    is_for_debugging: bool,
    /// The entry that describes each function and each variable at program scope.
    entries: FxHashMap<Id, Id>,
    /// By the id of a file's name, where its text starts.
    texts: FxHashMap<Id, Instruction<'a>>,
    files: FxHashMap<Id, File>,
    /// Each with its depth.
    scopes: FxHashMap<Instance, (Scope, u32)>,
    types: types::Types<'a>,
}

impl<'a> Describer<'a> {
    pub fn new(unit: &'a Unit) -> Self {
        let (entries, texts, files, scopes, types) = Default::default();
        let mut this =
            Self { il: &unit.il, is_for_debugging: unit.options.debug, entries, texts, files, scopes, types };
        if this.is_for_debugging {
            unit.il.instructions().for_each(|instruction| _ = this.survey(instruction));
        }
        this
    }

    fn survey(&mut self, instruction: Instruction<'a>) -> Option<()> {
        if instruction.op == Op::Source && instruction.operands.len() > 3 {
            self.texts.insert(instruction.operands[2], instruction);
        }
        let entry = Entry::new(self.il, instruction)?;
        match entry.op? {
            DebugFunction if entry.dialect == Dialect::OpenCl => _ = self.entries.insert(entry.word(9)?, entry.id()),
            DebugFunctionDefinition => _ = self.entries.insert(entry.word(1)?, entry.word(0)?),
            DebugGlobalVariable => _ = self.entries.insert(entry.word(7)?, entry.id()),
            DebugSource if entry.text(1).is_some_and(|text| !text.starts_with(files::CHECKSUM)) => {
                self.texts.insert(entry.word(0)?, instruction);
            }
            _ => {}
        }
        Some(())
    }

    fn entry(&self, id: Id) -> Option<Entry<'a>> {
        Entry::new(self.il, self.il.definition(id).ok()?)
    }

    /// The function as the source declares it, and the name that it has there.
    pub fn subprogram(
        &mut self,
        info: &mut DebugInfo,
        function: Instruction<'a>,
        role: Role,
        cursor: &mut Cursor,
    ) -> Option<(Option<String>, Subprogram)> {
        let is_kernel = role == Role::Kernel;
        let Some(entry) = self.entries.get(&function.id).and_then(|&id| self.entry(id)) else {
            let first = self.il.body(function).take_while(|_| self.is_for_debugging).find(|it| it.op == Op::Line)?;
            let scope = *cursor.only_scope.insert(info.scopes.push(None));
            cursor.forget();
            let declared = self.advance(info, cursor, first)?;
            return Some((None, Subprogram { declared, scope, result: None, is_kernel, linkage_name: None }));
        };
        let scope = self.scope(info, (entry.id(), 0))?;
        cursor.has_scopes = true;
        let result = entry.entry(1).and_then(|signature| self.source_type(info, signature.word(1)?));
        let linkage_name = entry.text(6).filter(|name| name.starts_with("_Z"));
        info.is_cpp |= linkage_name.is_some();
        // That of a lambda spells out every function around it, and a debugger would print it at each stop.
        let linkage_name = linkage_name.filter(|name| !is_kernel && !name.starts_with("_ZZ"));
        let declared = self.declared(info, entry, Some(scope));
        let result = result.map(|described| described.ty);
        Some((entry.text(0), Subprogram { declared, scope, result, is_kernel, linkage_name }))
    }

    /// Where a function or a variable is declared.
    fn declared(&mut self, info: &mut DebugInfo, entry: Entry<'a>, scope: Option<Scope>) -> Loc {
        let line = entry.word(2).and_then(|source| self.file(info, source)).zip(entry.number(3));
        loc(info, line.map(|(file, line)| (file, line, entry.number(4).unwrap_or(0))), scope)
    }

    /// The location after `instruction`, if that is one which moves it.
    pub fn advance(&mut self, info: &mut DebugInfo, cursor: &mut Cursor, instruction: Instruction<'a>) -> Option<Loc> {
        let entry = Entry::new(self.il, instruction);
        match (instruction.op, entry.and_then(|entry| entry.op.zip(Some(entry)))) {
            (Op::Line, _) => {
                let [file, line, column] = instruction.words().ok()?;
                cursor.line = self.file(info, file).map(|file| (file, line, column));
            }
            (_, Some((DebugLine, entry))) => {
                let (line, column) = (entry.number(1)?, entry.number(3)?);
                cursor.line = self.file(info, entry.word(0)?).map(|file| (file, line, column));
            }
            (Op::NoLine, _) | (_, Some((DebugNoLine, _))) => cursor.line = None,
            (_, Some((DebugScope, entry))) if cursor.has_scopes => {
                cursor.inlined_at = entry.word(1).unwrap_or(0);
                cursor.scope = self.scope(info, (entry.word(0)?, cursor.inlined_at));
            }
            (_, Some((DebugNoScope, _))) => cursor.scope = cursor.only_scope,
            _ => return None,
        }
        Some(loc(info, cursor.line.filter(|_| cursor.scope.is_some() || !cursor.has_scopes), cursor.scope))
    }
}

/// Line 0 is no line, and column 0 is the whole line.
fn loc(info: &mut DebugInfo, line: Option<(File, u32, u32)>, scope: Option<Scope>) -> Loc {
    match line {
        Some((file, line @ 1.., column)) => info.add_position(Position { file, line, column: column.max(1), scope }),
        _ => Loc::NONE,
    }
}
