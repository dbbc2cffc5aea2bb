//! Source variables, and the expressions that say where they are.

use kernel_ir::debug::{DebugInfo, Variable};
use rspirv::spirv::NonsemanticShaderDebuginfo100Op::*;

use super::entry::Entry;
use super::{Cursor, Describer, Instance};
use crate::instruction::{Id, Instruction};

const DEREF: u32 = 0;
const SWAP: u32 = 5;
const XDEREF: u32 = 6;
const STACK_VALUE: u32 = 7;
const CONSTU: u32 = 8;
const FRAGMENT: u32 = 9;

/// No expression that is understood has more operations.
const OPERATIONS: usize = 6;

/// What an operand is to a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Expression {
    Address,
    AddressOfAddress,
    /// The value of the part that starts so many bytes in.
    Value {
        offset: u64,
    },
}

/// A `DebugDeclare` or a `DebugValue`.
pub(crate) struct Binding {
    pub instance: Instance,
    pub variable: Variable,
    pub bytes: u64,
    pub is_parameter: bool,
    pub operand: Id,
    /// `None` if it is too intricate.
    pub expression: Option<Expression>,
}

impl<'a> Describer<'a> {
    pub fn describes_variable(&self, id: Id) -> bool {
        self.entries.contains_key(&id)
    }

    pub fn global_variable(&mut self, info: &mut DebugInfo, id: Id) -> Option<Variable> {
        let entry = self.entry(*self.entries.get(&id)?)?;
        let (variable, _) = self.variable(info, entry, 0)?;
        Some(variable)
    }

    /// The variable and its size.
    fn variable(&mut self, info: &mut DebugInfo, entry: Entry<'a>, inlined_at: Id) -> Option<(Variable, u64)> {
        let (name, described) = (entry.text(0)?, self.source_type(info, entry.word(1)?)?);
        let scope = self.scope(info, (entry.word(5)?, inlined_at));
        let declared = self.declared(info, entry, scope);
        Some((Variable { name, ty: described.ty, declared, scope, parameter: None }, described.bytes))
    }

    pub fn binding(&mut self, info: &mut DebugInfo, cursor: &Cursor, at: Instruction<'a>) -> Option<Binding> {
        let entry = Entry::new(self.il, at).filter(|entry| matches!(entry.op, Some(DebugDeclare | DebugValue)))?;
        let local = entry.entry(0).filter(|local| cursor.has_scopes && local.op == Some(DebugLocalVariable))?;
        let (variable, bytes) = self.variable(info, local, cursor.inlined_at)?;
        variable.scope?;
        Some(Binding {
            instance: (local.id(), cursor.inlined_at),
            variable,
            bytes,
            is_parameter: local.len() > 7,
            operand: entry.word(1)?,
            expression: expression(entry),
        })
    }
}

fn expression(binding: Entry<'_>) -> Option<Expression> {
    let expression = binding.entry(2).filter(|expression| expression.len() <= OPERATIONS && binding.len() == 3)?;
    let operations = (0..expression.len()).map(|index| expression.entry(index)).collect::<Option<Vec<_>>>()?;
    let mut codes = operations.iter().map(|operation| operation.number(0)).collect::<Option<Vec<_>>>()?;
    // Clang names the address space so.
    if let Some(at) = codes.windows(3).position(|codes| codes == [CONSTU, SWAP, XDEREF]) {
        codes.drain(at..at + 3);
    }
    match (binding.op?, &codes[..]) {
        (DebugDeclare, []) | (DebugValue, [DEREF]) => Some(Expression::Address),
        (DebugDeclare, [DEREF]) => Some(Expression::AddressOfAddress),
        (DebugValue, [] | [STACK_VALUE]) => Some(Expression::Value { offset: 0 }),
        (DebugValue, [FRAGMENT] | [STACK_VALUE, FRAGMENT]) => {
            Some(Expression::Value { offset: (operations.last()?.number(1)? / 8).into() })
        }
        _ => None,
    }
}
