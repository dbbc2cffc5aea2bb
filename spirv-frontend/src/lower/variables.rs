//! Gives instructions their locations, and source variables their slots.

use std::sync::Arc;

use kernel_ir::debug::{SourceTypeData, Variable};
use kernel_ir::{self as ir, Function, Loc, Slot, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Lowerer;
use super::memory::PRIVATE;
use crate::debug::{Binding, Expression, Instance};
use crate::instruction::Instruction;
use crate::link::Role;

#[derive(Default)]
pub(super) struct Variables {
    /// For a slot that holds a pointer, the last that was stored there.
    pointers: FxHashMap<Slot, Value>,
    slots: FxHashMap<Instance, Slot>,
    /// The slots that only follow the value of a variable, which optimised code keeps nowhere.
    shadows: FxHashSet<Slot>,
    /// Those whose slots would at some point hold a wrong value.
    lost: FxHashSet<Instance>,
    parameters: u32,
}

impl Variables {
    pub fn note_store(&mut self, function: &Function, address: Value, value: Value) {
        if let (ir::Op::SlotAddress(slot), ir::Type::PTR) = (function.op(address), function.ty(value)) {
            self.pointers.insert(slot, value);
        }
    }
}

impl<'a> Lowerer<'a, '_> {
    pub(super) fn start_describing(&mut self, function: Instruction<'a>, role: Role) {
        let (describer, info) = (&mut self.linker.debug[self.unit], &mut self.linker.joint.module().debug);
        let Some((name, subprogram)) = describer.subprogram(info, function, role, &mut self.cursor) else { return };
        if let Some(name) = name.filter(|_| role == Role::Callee) {
            self.b.name = name;
        }
        self.b.subprogram = Some(Arc::new(subprogram));
    }

    pub(super) fn finish_describing(&mut self) {
        for slot in self.variables.lost.iter().filter_map(|lost| self.variables.slots.get(lost)) {
            self.b.slots[*slot].variable = None;
        }
    }

    /// Lines and scopes end with their block.
    pub(super) fn forget_location(&mut self) {
        self.cursor.forget();
        self.b.loc = Loc::NONE;
    }

    /// Follows an instruction that may move the location.
    pub(super) fn locate(&mut self, at: Instruction<'a>) {
        let (describer, info) = (&mut self.linker.debug[self.unit], &mut self.linker.joint.module().debug);
        self.b.loc = describer.advance(info, &mut self.cursor, at).unwrap_or(self.b.loc);
    }

    /// Debug information that makes no sense is passed over, since the code means the same without it.
    pub(super) fn debug_instruction(&mut self, at: Instruction<'a>) {
        self.locate(at);
        let (describer, info) = (&mut self.linker.debug[self.unit], &mut self.linker.joint.module().debug);
        if let Some(binding) = describer.binding(info, &self.cursor, at) {
            let loc = std::mem::take(&mut self.b.loc);
            if self.bind(&binding).is_none() {
                self.variables.lost.insert(binding.instance);
            }
            self.b.loc = loc;
        }
    }

    fn bind(&mut self, binding: &Binding) -> Option<()> {
        let value = self.plain_operand(binding.operand)?;
        let slot_at = |this: &Self, address| match this.b.op(address) {
            ir::Op::SlotAddress(slot) => Some(slot),
            _ => None,
        };
        let address = match binding.expression? {
            Expression::Value { offset } => return self.follow_value(binding, value, offset),
            _ if self.b.ty(value) != ir::Type::PTR => return None,
            Expression::Address => value,
            Expression::AddressOfAddress => *self.variables.pointers.get(&slot_at(self, value)?)?,
        };
        // An unrolled loop declares its variables again.
        if self.variables.slots.contains_key(&binding.instance) {
            return Some(());
        }
        match slot_at(self, address).filter(|&slot| self.b.slots[slot].variable.is_none()) {
            Some(slot) if u64::from(self.b.slots[slot].bytes) >= binding.bytes => {
                self.attach(slot, binding, binding.variable.clone())
            }
            // It lives in another frame, as a result that is built in place does, so it is shown as a reference.
            _ if binding.expression == Some(Expression::Address) => {
                let (slot, to) = (self.b.add_slot(8, 8), binding.variable.ty);
                let place = self.b.slot_address(slot);
                self.b.store(place, address, PRIVATE);
                let ty = self.linker.module().debug.types.push(SourceTypeData::Reference { to });
                self.attach(slot, binding, Variable { ty, ..binding.variable.clone() });
            }
            _ => return None,
        }
        Some(())
    }

    /// An operand that is at hand, or a simple constant.
    fn plain_operand(&mut self, id: u32) -> Option<Value> {
        use rspirv::spirv::Op::*;
        let is_plain = self.locals.contains_key(&id)
            || matches!(self.il.definition(id).ok()?.op, Constant | ConstantTrue | ConstantFalse | ConstantNull);
        (is_plain && !self.type_of(id).ok()?.is_aggregate()).then(|| self.operand(id).ok())?
    }

    fn follow_value(&mut self, binding: &Binding, value: Value, offset: u64) -> Option<()> {
        let (value, bytes) = (self.stored(value), u32::try_from(binding.bytes).ok().filter(|&bytes| bytes <= 1024)?);
        if offset + u64::from(self.b.ty(value).bytes()) > binding.bytes {
            return None;
        }
        if !self.variables.slots.contains_key(&binding.instance) {
            let slot = self.b.add_slot(bytes, 16);
            self.variables.shadows.insert(slot);
            self.attach(slot, binding, binding.variable.clone());
        }
        let slot =
            Some(self.variables.slots[&binding.instance]).filter(|slot| self.variables.shadows.contains(slot))?;
        let start = self.b.slot_address(slot);
        let address = self.b.ptr_add_imm(start, offset as i64);
        self.b.store(address, value, PRIVATE);
        Some(())
    }

    /// Parameters are declared in their order, and producers disagree on how to write their numbers.
    fn attach(&mut self, slot: Slot, binding: &Binding, variable: Variable) {
        let parameter = binding.is_parameter.then_some(self.variables.parameters);
        self.variables.parameters += 1;
        self.variables.slots.insert(binding.instance, slot);
        self.b.slots[slot].variable = Some(Arc::new(Variable { parameter, ..variable }));
    }
}
