//! What debug code does differently: it finds its work-item through the pinned register, calls the host at barriers,
//! and leaves results where a debugger looks for them.

use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::{self, AbiParam, InstBuilder, InstructionData, MemFlagsData, types};
use kernel_ir::abi::ItemContext;
use kernel_ir::debug::Variable;
use kernel_ir::{Op, Query, Type, Value};

use super::translate::{MEMORY, Translator, machine_type};
use super::{Mode, STACK_ALIGN};
use crate::debug::{self, Place, Returned};

/// The stack slot that holds a variable or its address, and which of the two.
pub(super) struct Home {
    pub variable: Variable,
    pub slot: ir::StackSlot,
    pub place: fn(i32) -> Place,
}

impl Translator<'_> {
    /// Gives every variable a slot, even one that is never used. One that lies at no fixed distance from the frame
    /// pointer has its address there instead, since a PDB can describe nothing more involved.
    pub(super) fn house_variables(&mut self) -> Vec<Home> {
        let (source, module, mut homes) = (self.source, &self.linked.library.module, Vec::new());
        let Some(subprogram) = source.subprogram.as_ref().filter(|_| matches!(self.mode, Mode::Debug { .. })) else {
            return homes;
        };
        let pointed = |this: &mut Self, variable: &Variable, address| Home {
            variable: variable.clone(),
            slot: this.keep(address),
            place: Place::Pointed,
        };
        for (slot, data) in &source.slots {
            let Some(variable) = data.variable.as_deref() else { continue };
            homes.push(if data.align <= STACK_ALIGN {
                Home { variable: variable.clone(), slot: self.stack_slot(slot), place: Place::Frame }
            } else {
                let address = self.slot_address(slot);
                pointed(self, variable, address)
            });
        }
        for (global, data) in &module.globals {
            let Some(variable) = &data.variable else { continue };
            if std::iter::successors(variable.scope, |&at| module.debug.scopes[at]).last() == Some(subprogram.scope) {
                let address = self.global_address(global);
                homes.push(pointed(self, variable, address));
            }
        }
        homes
    }

    /// Stores a value in a new slot.
    fn keep(&mut self, value: ir::Value) -> ir::StackSlot {
        let bytes = self.at.func.dfg.value_type(value).bytes();
        let declaration = ir::StackSlotData::new(ir::StackSlotKind::ExplicitSlot, bytes, bytes.ilog2() as u8);
        let slot = self.at.func.create_sized_stack_slot(declaration);
        let address = self.at.ins().stack_addr(types::I64, slot, 0);
        self.at.ins().store(MEMORY, value, address, 0);
        slot
    }

    pub(super) fn answer(&mut self, query: Query, dimension: u8) -> ir::Value {
        let item = self.at.ins().get_pinned_reg(types::I64);
        self.at.ins().load(types::I64, MEMORY, item, ItemContext::offset(query, dimension) as i32)
    }

    pub(super) fn barrier(&mut self) {
        let item = self.at.ins().get_pinned_reg(types::I64);
        self.call_address(debug::barrier as *const () as u64, [Type::PTR], Type::VOID, &[item]);
    }

    /// Cranelift lays out a branch's second target first. Branching on the opposite keeps debug code in the order of
    /// the source, which gdb's `until` relies on.
    pub(super) fn opposite_for_debugger(&mut self, condition: ir::Value) -> Option<ir::Value> {
        if matches!(self.mode, Mode::Fast) || self.source.library {
            return None;
        }
        let dfg = &self.at.func.dfg;
        Some(match dfg.value_def(condition).inst().map(|inst| dfg.insts[inst]) {
            Some(InstructionData::IntCompare { cond, args: [x, y], .. }) => self.at.ins().icmp(cond.complement(), x, y),
            // Only this back end of Cranelift has the unordered comparisons.
            Some(InstructionData::FloatCompare { cond, args: [x, y], .. }) if cfg!(target_arch = "x86_64") => {
                self.at.ins().fcmp(cond.complement(), x, y)
            }
            _ => {
                let zero = self.int(types::I8, 0);
                self.at.ins().icmp(IntCC::Equal, condition, zero)
            }
        })
    }

    /// Folded into its user, the load of a variable gets its address from a register of its own. The CPU then misses
    /// that it follows a store to the same place, and a loop's counter takes several times as long.
    pub(super) fn keep_load_apart(&mut self, loaded: ir::Value, address: Value) -> ir::Value {
        let ty = self.at.func.dfg.value_type(loaded);
        let is_variable = matches!(self.source.op(self.source.split_address(address).0), Op::SlotAddress(_));
        if matches!(self.mode, Mode::Fast) || !ty.is_int() || !is_variable {
            return loaded;
        }
        self.at.ins().bitcast(ty, MemFlagsData::new(), loaded)
    }

    /// An entry pins its second parameter, and gives the value that its caller expects back in that register.
    pub(super) fn pin_item(&mut self) -> Option<ir::Value> {
        matches!(self.mode, Mode::DebugEntry).then(|| {
            let (callers, item) = (self.at.ins().get_pinned_reg(types::I64), self.value(self.source.params()[1]));
            self.at.ins().set_pinned_reg(item);
            callers
        })
    }

    /// Further results, after any real one, that make the registers hold what the C rules would. Callers ignore them.
    pub(super) fn results_for_debugger(&mut self, real: Option<ir::Value>) -> Vec<ir::Value> {
        let Mode::Debug { returned: Some(returned), result } = self.mode else { return Vec::new() };
        if !result.is_vector() && !matches!(*result, Type::VOID | Type::F16) {
            return Vec::new();
        }
        // A struct goes through the first parameter, and a long vector through the last.
        let params = self.source.params();
        let address = match real.map(|value| self.keep(value)) {
            Some(slot) => self.at.ins().stack_addr(types::I64, slot, 0),
            None => self.value(params[if *result == Type::VOID { 0 } else { params.len() - 1 }]),
        };
        let is_in_place =
            |&(offset, ty): &(u64, Type)| offset == 0 && ty.is_float() && real.is_some() && result.is_vector();
        let extras: Vec<ir::Value> = match returned {
            Returned::Memory => vec![address],
            Returned::Registers(parts) => {
                let load =
                    |&(offset, ty): &(u64, Type)| self.at.ins().load(machine_type(ty), MEMORY, address, offset as i32);
                parts.iter().filter(|part| !is_in_place(part)).map(load).collect()
            }
        };
        let types = real.iter().chain(&extras).map(|&value| AbiParam::new(self.at.func.dfg.value_type(value)));
        self.at.func.signature.returns = types.collect();
        extras
    }
}
