//! Lexical scopes, and the calls that were inlined.

use kernel_ir::debug::{DebugInfo, InlinedCall, Scope};
use rspirv::spirv::NonsemanticShaderDebuginfo100Op::*;

use super::{DEPTH_LIMIT, Describer, Dialect, Instance, loc};

impl Describer<'_> {
    /// `None` for the program's own scope, or a namespace.
    pub(super) fn scope(&mut self, info: &mut DebugInfo, instance: Instance) -> Option<Scope> {
        self.nested_scope(info, instance, 0).map(|(scope, _)| scope)
    }

    /// `below` is how many scopes inside this one are waiting for it.
    fn nested_scope(&mut self, info: &mut DebugInfo, instance: Instance, below: u32) -> Option<(Scope, u32)> {
        if let Some(&known) = self.scopes.get(&instance) {
            return Some(known);
        }
        let ((id, inlined_at), below) = (instance, Some(below + 1).filter(|&below| below < DEPTH_LIMIT)?);
        let entry = self.entry(id)?;
        let inside = |info: &mut DebugInfo, (parent, depth): (Scope, u32)| {
            (depth < DEPTH_LIMIT).then(|| (info.scopes.push(Some(parent)), depth + 1))
        };
        let found = match entry.op? {
            DebugFunction if inlined_at == 0 => (info.scopes.push(None), 0),
            DebugFunction => {
                let call = self.entry(inlined_at).filter(|call| call.op == Some(DebugInlinedAt))?;
                let skipped = usize::from(call.dialect == Dialect::NonSemantic200);
                let (caller, outer_call) = (call.entry(1 + skipped)?, call.word(2 + skipped).unwrap_or(0));
                let parent = self.nested_scope(info, (caller.id(), outer_call), below)?;
                let file = self.file(info, caller.word(if caller.op == Some(DebugFunction) { 2 } else { 0 })?);
                let call = loc(info, file.zip(call.number(0)).map(|(file, line)| (file, line, 0)), Some(parent.0));
                let found = inside(info, parent)?;
                info.inlined[found.0] = entry.text(0).map(|name| InlinedCall { name, call });
                found
            }
            DebugLexicalBlock => {
                let parent = self.nested_scope(info, (entry.word(3)?, inlined_at), below)?;
                inside(info, parent)?
            }
            // It only moves to another file.
            DebugLexicalBlockDiscriminator => self.nested_scope(info, (entry.word(2)?, inlined_at), below)?,
            _ => return None,
        };
        self.scopes.insert(instance, found);
        Some(found)
    }
}
