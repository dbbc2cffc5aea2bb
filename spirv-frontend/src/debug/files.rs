//! Source files. A debugger is sent to the file that the module names, unless the module holds another text of it.

use std::path::{Path, PathBuf};

use kernel_ir::debug::{DebugInfo, File, SourceFile};
use rspirv::spirv::{NonsemanticShaderDebuginfo100Op as DebugOp, Op};

use super::Describer;
use super::entry::{self, Entry};
use crate::instruction::{Id, Instruction};

/// How LLVM's translator starts a checksum that stands in place of a file's text.
pub(super) const CHECKSUM: &str = "//__CS";

/// The largest file that is read for reports to quote, and how many are.
const FILE_BYTES: u64 = 4 << 20;
const FILES: usize = 256;

impl<'a> Describer<'a> {
    /// `id` is a `DebugSource`, or the string in one.
    pub(super) fn file(&mut self, info: &mut DebugInfo, id: Id) -> Option<File> {
        let id = self.entry(id).map_or(Some(id), |source| source.word(0))?;
        if let Some(&file) = self.files.get(&id) {
            return Some(file);
        }
        let name = entry::text(self.il.definition(id).ok()?)?;
        let path = std::path::absolute(&name).ok().map(|path| without_detours(&path));
        let has_text = self.is_for_debugging && self.files.len() < FILES;
        let saved = path.as_deref().filter(|_| has_text).and_then(read);
        let built = self.texts.get(&id).filter(|_| has_text).map(|&first| self.embedded_text(first));
        let path = path.filter(|_| built.is_none() || built == saved);
        let file = info.files.push(SourceFile { name, path, text: built.or(saved).unwrap_or_default().into() });
        self.files.insert(id, file);
        Some(file)
    }

    /// The text in an `OpSource` or a `DebugSource`, and in those that continue it.
    fn embedded_text(&self, first: Instruction<'a>) -> Vec<u8> {
        let piece = |instruction: Instruction<'a>| {
            let (is_first, entry) = (instruction.at == first.at, Entry::new(self.il, instruction));
            let string = |id| Some(self.il.expect(id, Op::String).ok()?.bytes(0));
            match (instruction.op, entry.and_then(|entry| entry.op)) {
                (Op::Source, _) if is_first => Some(instruction.bytes(3)),
                (Op::SourceContinued, _) => Some(instruction.bytes(0)),
                (_, Some(DebugOp::DebugSource)) if is_first => string(entry?.word(1)?),
                (_, Some(DebugOp::DebugSourceContinued)) => string(entry?.word(0)?),
                _ => None,
            }
        };
        self.il.from(first.at).map_while(piece).flatten().take(FILE_BYTES as usize).collect()
    }
}

fn read(path: &Path) -> Option<Vec<u8>> {
    let is_readable = path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() <= FILE_BYTES);
    is_readable.then(|| std::fs::read(path).ok())?
}

/// Compilers reach their own headers through `..`, and an IDE sets breakpoints by the plain path.
fn without_detours(path: &Path) -> PathBuf {
    let has_detour = path.components().any(|part| part == std::path::Component::ParentDir);
    has_detour.then(|| path.canonicalize().ok()).flatten().unwrap_or_else(|| path.into())
}
