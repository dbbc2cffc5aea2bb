//! Variables, loads, stores, copies and the arithmetic of pointers.

use kernel_ir::{self as ir, Access, BinaryOp, Comparison, Edge, Scalar, Space, Value};
use rspirv::spirv::{MemoryAccess, Op};

use super::{Lowerer, Sign};
use crate::error::{Result, bail, ensure};
use crate::instruction::{Id, Instruction};
use crate::limits;
use crate::link::types::{Kind, Type};

pub(super) const PRIVATE: Access = Access::to(Space::Private);

#[derive(Clone, Copy)]
pub(super) struct Pointer {
    pub address: Value,
    pub to: Id,
    pub space: Space,
}

impl Pointer {
    /// `operands` are the memory operands of a load, a store or a copy.
    fn access(self, operands: &[u32]) -> Access {
        let flags = MemoryAccess::from_bits_retain(operands.first().copied().unwrap_or(0));
        let align = operands.get(1).filter(|align| flags.contains(MemoryAccess::ALIGNED) && align.is_power_of_two());
        let align = align.map_or(1, |&align| align.min(limits::ALIGNMENT) as u16);
        Access { space: self.space, align, volatile: flags.contains(MemoryAccess::VOLATILE) }
    }
}

impl<'a> Lowerer<'a, '_> {
    pub(super) fn pointer(&mut self, id: Id) -> Result<Pointer> {
        let Kind::Pointer { to, space } = self.type_of(id)?.kind else { bail!("%{id} is not a pointer") };
        let origin = self.locals.get(&id).and_then(|local| local.origin).filter(|_| space == Space::Generic);
        let address = self.operand(id)?;
        // DPC++ says that the built-in variables are in global memory.
        let is_slot = matches!(self.b.op(self.b.split_address(address).0), ir::Op::SlotAddress(_));
        Ok(Pointer { address, to, space: if is_slot { Space::Private } else { origin.unwrap_or(space) } })
    }

    /// The space that the result of `at` points into, if it is a generic pointer that shows where it came from.
    pub(super) fn origin(&mut self, at: Instruction<'_>) -> Option<Space> {
        use Op::*;
        let &source = at.operands.first()?;
        match at.op {
            PtrCastToGeneric if let Kind::Pointer { space, .. } = self.type_of(source).ok()?.kind => Some(space),
            AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain | Bitcast | CopyObject => {
                self.locals.get(&source)?.origin
            }
            _ => None,
        }
    }

    pub(super) fn memory(&mut self, at: Instruction<'a>) -> Result<Option<Value>> {
        match at.op {
            Op::Variable => return self.variable(at).map(Some),
            Op::Load => {
                let (pointer, ty) = (self.pointer(at.word(0)?)?, self.ty(at.ty)?);
                ensure!(ty.kind != Kind::Void, "the result is void");
                return Ok(Some(self.load(pointer.address, &ty, pointer.access(at.rest(1)))));
            }
            Op::Store => {
                let (pointer, id) = (self.pointer(at.word(0)?)?, at.word(1)?);
                let (value, ty) = (self.operand(id)?, self.type_of(id)?);
                self.store(pointer.address, value, &ty, pointer.access(at.rest(2)));
                self.variables.note_store(&self.b, pointer.address, value);
            }
            _ => {
                let (to, from) = (self.pointer(at.word(0)?)?, self.pointer(at.word(1)?)?);
                let bytes = match at.op {
                    Op::CopyMemory => self.ty(to.to).map(|ty| self.b.bits(ir::Type::I64, ty.bytes.into()))?,
                    _ => self.index(at.word(2)?, Scalar::I64, Sign::Unsigned)?,
                };
                match self.b.constant(bytes).filter(|&bytes| bytes < limits::OBJECT_BYTES) {
                    Some(bytes) => self.copy(to.address, to.space, from.address, from.space, bytes as u32),
                    None => self.copy_in_loop(to, from, bytes),
                }
            }
        }
        Ok(None)
    }

    fn variable(&mut self, at: Instruction<'a>) -> Result<Value> {
        let Kind::Pointer { to, space: Space::Private } = self.ty(at.ty)?.kind else {
            bail!("a variable in a function must have the storage class Function")
        };
        let ty = self.ty(to)?;
        let align = self.linker.alignment(self.unit, at.id, &ty)?;
        let address = self.b.temporary(ty.bytes, align);
        if let Some(&first) = at.operands.get(1) {
            let value = self.operand_like(first, &ty)?;
            self.store(address, value, &ty, PRIVATE);
        }
        Ok(address)
    }

    pub(super) fn temporary(&mut self, ty: &Type) -> Value {
        self.b.temporary(ty.bytes, ty.align)
    }

    /// The address of a private copy.
    pub(super) fn copy_of(&mut self, address: Value, space: Space, ty: &Type) -> Value {
        let copy = self.temporary(ty);
        self.copy(copy, Space::Private, address, space, ty.bytes);
        copy
    }

    fn copy(&mut self, target: Value, to: Space, source: Value, from: Space, bytes: u32) {
        if bytes > 0 {
            self.b.emit(ir::Op::Copy { to, from, bytes }, ir::Type::VOID, &[target, source]);
        }
    }

    fn copy_in_loop(&mut self, to: Pointer, from: Pointer, bytes: Value) {
        let (turn, end, zero) = (self.b.add_block(), self.b.add_block(), self.b.int(ir::Type::I64, 0));
        let (offset, has_any) = (self.b.add_param(turn, ir::Type::I64), self.b.compare(Comparison::Ne, bytes, zero));
        self.b.branch(has_any, Edge::new(turn, &[zero]), end);
        self.b.switch_to(turn);
        let [target, source] = [to, from].map(|pointer| self.b.ptr_add(pointer.address, offset));
        let byte = self.b.load(ir::Type::I8, source, Access::to(from.space));
        self.b.store(target, byte, Access::to(to.space));
        let next = self.b.binary_imm(BinaryOp::Add, offset, 1);
        let has_more = self.b.compare(Comparison::ULt, next, bytes);
        self.b.branch(has_more, Edge::new(turn, &[next]), end);
        self.b.switch_to(end);
    }

    pub(super) fn load(&mut self, address: Value, ty: &Type, access: Access) -> Value {
        if ty.is_aggregate() {
            return self.copy_of(address, access.space, ty);
        }
        let value = match short_size(ty) {
            None => self.b.load(ty.stored(), address, access),
            Some(bytes) => {
                let (whole, zero) = (self.temporary(ty), self.b.bits(ty.held(), 0));
                self.b.store(whole, zero, PRIVATE);
                self.copy(whole, Space::Private, address, access.space, bytes);
                self.b.load(ty.held(), whole, PRIVATE)
            }
        };
        let value = self.without_spare_bits(value, ty);
        self.held(value, ty)
    }

    pub(super) fn store(&mut self, address: Value, value: Value, ty: &Type, access: Access) {
        if ty.is_aggregate() {
            self.copy(address, access.space, value, Space::Private, ty.bytes);
        } else if let Some(bytes) = short_size(ty) {
            let whole = self.temporary(ty);
            self.b.store(whole, value, PRIVATE);
            self.copy(address, access.space, whole, Space::Private, bytes);
        } else {
            let value = self.stored(value);
            self.b.store(address, value, access);
        }
    }

    pub(super) fn access_chain(&mut self, at: Instruction<'a>) -> Result<Value> {
        let Pointer { mut address, to, .. } = self.pointer(at.word(0)?)?;
        let mut ty = self.ty(to)?;
        let starts_with_element = matches!(at.op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain);
        for (position, &id) in at.rest(1).iter().enumerate() {
            let index = self.index(id, Scalar::I64, Sign::Signed)?;
            match ty.kind {
                _ if position == 0 && starts_with_element => {}
                Kind::Struct(_) => {
                    let Some(index) = self.b.constant(index) else { bail!("the member %{id} is not a constant") };
                    let (member, offset) = self.linker.part(self.unit, &ty, index)?;
                    (ty, address) = (member, self.b.ptr_add_imm(address, offset.into()));
                    continue;
                }
                Kind::Array { of, .. } => ty = self.ty(of)?,
                _ => (ty, _) = self.linker.part(self.unit, &ty, 0)?,
            }
            let offset = self.b.binary_imm(BinaryOp::Mul, index, ty.bytes.into());
            address = self.b.ptr_add(address, offset);
        }
        Ok(address)
    }

    pub(super) fn about_pointers(&mut self, at: Instruction<'a>, ty: &Type) -> Result<Value> {
        let first = self.pointer(at.word(0)?)?;
        let wide = match at.op {
            Op::SizeOf => self.ty(first.to).map(|ty| self.b.bits(ir::Type::I64, ty.bytes.into()))?,
            Op::GenericPtrMemSemantics => {
                let flags =
                    self.library("get_fence", &[Self::pointer_argument(first.address, Space::Generic)], None)?;
                self.b.binary_imm(BinaryOp::Shl, flags, super::atomic::FENCE_SHIFT)
            }
            _ => {
                let second = self.pointer(at.word(1)?)?;
                if at.op != Op::PtrDiff {
                    let comparison = if at.op == Op::PtrEqual { Comparison::Eq } else { Comparison::Ne };
                    return Ok(self.b.compare(comparison, first.address, second.address));
                }
                let [end, start] = [first, second].map(|pointer| self.b.bitcast(ir::Type::I64, pointer.address));
                let (bytes, stride) = (self.b.sub(end, start), self.ty(first.to)?.bytes);
                self.b.binary_imm(BinaryOp::SDiv, bytes, stride.into())
            }
        };
        ensure!(ty.held().is_int(), "the result is not an integer");
        Ok(self.b.resize_int(wide, ty.held().scalar, true))
    }
}

/// The bytes that an access to an integer touches, if they are fewer than it is held in.
fn short_size(ty: &Type) -> Option<u32> {
    (ty.spare_bits() >= 8 && !ty.held().is_vector()).then(|| ty.bits().div_ceil(8))
}
