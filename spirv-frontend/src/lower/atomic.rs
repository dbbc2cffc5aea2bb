//! Atomics, barriers and fences. Every atomic is sequentially consistent, whatever its scope and order.

use kernel_ir::{self as ir, BinaryOp, Comparison, Scalar, Value};
use rspirv::spirv::Op::{self, *};
use rspirv::spirv::{MemorySemantics, Scope};

use super::{Lowerer, Sign};
use crate::error::{Result, ensure};
use crate::instruction::{Id, Instruction};

/// How much higher the bits for local and global memory are in `MemorySemantics` than in `cl_mem_fence_flags`.
pub(super) const FENCE_SHIFT: i64 = 8;
const LOCAL_FENCE: i64 = 1;
const GLOBAL_FENCE: i64 = 2;

pub(super) fn is_atomic(op: Op) -> bool {
    (AtomicLoad as u32..=AtomicXor as u32).contains(&(op as u32))
        || matches!(op, AtomicFlagTestAndSet | AtomicFlagClear | AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT)
}

impl<'a> Lowerer<'a, '_> {
    pub(super) fn atomic(&mut self, at: Instruction<'a>) -> Result<Option<Value>> {
        let (name, operands): (_, &[usize]) = match at.op {
            AtomicLoad => ("load", &[]),
            AtomicStore => ("store", &[3]),
            AtomicExchange => ("exchange", &[3]),
            AtomicCompareExchange | AtomicCompareExchangeWeak => ("cmpxchg", &[5, 4]),
            AtomicIIncrement => ("inc", &[]),
            AtomicIDecrement => ("dec", &[]),
            AtomicIAdd | AtomicFAddEXT => ("fetch_add", &[3]),
            AtomicISub => ("fetch_sub", &[3]),
            AtomicSMin | AtomicUMin | AtomicFMinEXT => ("fetch_min", &[3]),
            AtomicSMax | AtomicUMax | AtomicFMaxEXT => ("fetch_max", &[3]),
            AtomicAnd => ("fetch_and", &[3]),
            AtomicOr => ("fetch_or", &[3]),
            AtomicXor => ("fetch_xor", &[3]),
            AtomicFlagTestAndSet => ("flag_test_and_set", &[]),
            _ => ("flag_clear", &[]),
        };
        let sign = if matches!(at.op, AtomicSMin | AtomicSMax) { Sign::Signed } else { Sign::Unsigned };
        // Those that only move values take pointers and floats as their bits.
        let is_arithmetic = name.starts_with("fetch");
        let passed = |ty: ir::Type| if is_arithmetic || ty.is_bool() { ty } else { ty.as_int() };
        let pointer = self.pointer(at.word(0)?)?;
        let mut arguments = vec![Self::pointer_argument(pointer.address, pointer.space)];
        for &index in operands {
            let value = self.operand(at.word(index)?)?;
            let ty = passed(self.b.ty(value));
            let value = self.b.bitcast(ty, value);
            arguments.push(self.number_argument(value, sign)?);
        }
        self.mark_hand_over(at.word(2)?)?;
        let name = format!("atomic_{name}");
        if at.ty == 0 {
            return self.perform(&name, &arguments, Some(ir::Type::VOID));
        }
        let ty = self.ty(at.ty)?;
        ensure!(ty.held() != ir::Type::VOID && !ty.is_aggregate(), "the result is not a number");
        let old = self.library(&name, &arguments, Some(passed(ty.stored())))?;
        let old = self.b.bitcast(ty.stored(), old);
        Ok(Some(self.held(old, &ty)))
    }

    /// An atomic that acquires or releases hands other memory over, which the race check learns from a fence.
    fn mark_hand_over(&mut self, semantics: Id) -> Result<()> {
        let ordering = MemorySemantics::ACQUIRE | MemorySemantics::RELEASE | MemorySemantics::ACQUIRE_RELEASE;
        let semantics = self.index(semantics, Scalar::I32, Sign::Unsigned)?;
        let may_order = self.b.constant(semantics).is_none_or(|bits| bits as u32 & ordering.bits() != 0);
        if may_order && self.linker.units[self.unit].options.debug {
            self.b.emit(ir::Op::Fence, ir::Type::VOID, &[]);
        }
        Ok(())
    }

    pub(super) fn barrier(&mut self, at: Instruction<'a>) -> Result<()> {
        let memory = usize::from(at.op == ControlBarrier);
        let flags = self.fence_flags(at.word(memory + 1)?)?;
        let arguments = [self.number_argument(flags, Sign::Unsigned)?];
        // A group runs on one thread, so only a wider scope needs a fence.
        let scope = self.index(at.word(memory)?, Scalar::I32, Sign::Unsigned)?;
        let is_wide = self.b.compare_imm(Comparison::ULe, scope, Scope::Device as i64);
        self.either(
            is_wide,
            |this, is_wide| if is_wide { this.perform("mem_fence", &arguments, None) } else { Ok(None) },
        )?;
        if at.op == ControlBarrier {
            let execution = self.index(at.word(0)?, Scalar::I32, Sign::Unsigned)?;
            let is_narrow = self.b.compare_imm(Comparison::Eq, execution, Scope::Subgroup as i64);
            self.either(is_narrow, |this, is_narrow| {
                this.perform(if is_narrow { "sub_group_barrier" } else { "barrier" }, &arguments, None)
            })?;
        }
        Ok(())
    }

    /// Images are in global memory.
    fn fence_flags(&mut self, semantics: Id) -> Result<Value> {
        let semantics = self.index(semantics, Scalar::I32, Sign::Unsigned)?;
        let image_shift = (i64::from(MemorySemantics::IMAGE_MEMORY.bits()) / GLOBAL_FENCE).ilog2().into();
        let parts = [(FENCE_SHIFT, LOCAL_FENCE | GLOBAL_FENCE), (image_shift, GLOBAL_FENCE)];
        let [buffers, images] = parts.map(|(shift, mask)| {
            let moved = self.b.binary_imm(BinaryOp::LShr, semantics, shift);
            self.b.binary_imm(BinaryOp::And, moved, mask)
        });
        Ok(self.b.or(buffers, images))
    }
}
