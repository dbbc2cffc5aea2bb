//! Constants. Outside a function they are worked out by lowering them, since the builder folds as it goes.

use kernel_ir::{self as ir, CastOp, Function, Global, Space, Value};
use rspirv::spirv::{Decoration, Op, SamplerFilterMode};
use smallvec::SmallVec;

use super::Lowerer;
use crate::error::{Result, bail, ensure};
use crate::instruction::{Id, Instruction, literal};
use crate::link::types::{Kind, Type};
use crate::link::{Linker, UnitIndex};

/// A constant that is no aggregate, as it is in memory.
pub(crate) enum Known {
    Bytes(SmallVec<[u8; 8]>),
    Address(Global, i64),
}

pub(crate) fn evaluate(linker: &mut Linker<'_>, unit: UnitIndex, id: Id) -> Result<Known> {
    let mut scratch = Lowerer::new(linker, unit, Function::new("", &[], ir::Type::VOID));
    let value = scratch.operand(id)?;
    let (b, ty) = (&scratch.b, scratch.b.ty(value));
    let pointer = if b.op(value) == ir::Op::Cast(CastOp::Bitcast) { b.args(value)[0] } else { value };
    let (base, addend) = b.split_address(pointer);
    if let ir::Op::GlobalAddress(global) = b.op(base) {
        return Ok(Known::Address(global, addend));
    }
    let mut bytes = SmallVec::new();
    for lane in 0..ty.lanes.into() {
        let is_undefined =
            b.op(if b.op(value) == ir::Op::Build { b.args(value)[lane] } else { value }) == ir::Op::Undef;
        let Some(bits) = b.constant_lane(value, lane).or(is_undefined.then_some(0)) else {
            bail!("%{id} cannot be worked out before the kernel runs")
        };
        bytes.extend_from_slice(&bits.to_le_bytes()[..ty.scalar.bytes() as usize]);
    }
    Ok(Known::Bytes(bytes))
}

pub(crate) fn integer_constant(linker: &mut Linker<'_>, unit: UnitIndex, id: Id) -> Result<u64> {
    match evaluate(linker, unit, id)? {
        Known::Bytes(bytes) if bytes.len() <= 8 => {
            Ok(bytes.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte)))
        }
        _ => bail!("%{id} is not a constant integer"),
    }
}

impl<'a> Lowerer<'a, '_> {
    /// The value of a definition that belongs to no block.
    pub(super) fn constant(&mut self, at: Instruction<'a>) -> Result<Value> {
        ensure!(at.ty != 0, "{at} is not a value");
        self.linker.enter(at)?;
        let ty = self.ty(at.ty)?;
        ensure!(ty.kind != Kind::Void, "{at} is void");
        let value = self.constant_of(at, &ty)?;
        ensure!(self.b.ty(value) == ty.held(), "{at} does not suit its type");
        self.linker.leave();
        Ok(value)
    }

    fn constant_of(&mut self, at: Instruction<'a>, ty: &Type) -> Result<Value> {
        use Op::*;
        let held = ty.held();
        Ok(match at.op {
            Undef if ty.is_aggregate() => self.temporary(ty),
            // Compilers leave lanes and paths undefined that nothing reads. Zero is the same in every form.
            Undef | ConstantNull if !ty.is_aggregate() => self.b.bits(held, 0),
            ConstantNull => {
                let address = self.temporary(ty);
                self.b.emit(ir::Op::Zero { space: Space::Private, bytes: ty.bytes }, ir::Type::VOID, &[address]);
                address
            }
            ConstantTrue | ConstantFalse => self.b.boolean(at.op == ConstantTrue),
            SpecConstantTrue | SpecConstantFalse => {
                self.b.boolean(self.chosen(at).map_or(at.op == SpecConstantTrue, |bits| bits != 0))
            }
            Constant | SpecConstant if matches!(ty.kind, Kind::Number { .. }) && !held.is_vector() => {
                let bits = self.chosen(at).unwrap_or(literal(at.operands));
                self.b.bits(held, bits & u64::MAX >> (64 - ty.bits()))
            }
            ConstantComposite | SpecConstantComposite if ty.is_aggregate() => {
                let table = self.linker.table(self.unit, at.id, ty)?;
                let table = self.b.global_address(table);
                self.copy_of(table, Space::Constant, ty)
            }
            ConstantComposite | SpecConstantComposite => self.construct(at.operands, ty)?,
            ConstantSampler => {
                let [addressing, normalised, filter] = at.words()?;
                // A source that names no filter leaves LLVM's translator with none to write.
                let filter = CL_FILTER_NEAREST + u32::from(filter == SamplerFilterMode::Linear as u32);
                let bits =
                    builtins::image::sampler_bits(normalised != 0, addressing.saturating_add(CL_ADDRESS_NONE), filter);
                self.b.bits(ir::Type::I32, bits.ok_or_else(|| at.unsupported())?.into())
            }
            SpecConstantOp => {
                let op = at.named(0, Op::from_u32)?;
                self.compute(Instruction { op, ..at.skip(1) })?
            }
            Variable if self.il.decoration(at.id, Decoration::BuiltIn).is_some() => self.built_in_variable(at)?,
            Variable => {
                let global = self.linker.global(self.unit, at.id)?;
                self.b.global_address(global)
            }
            _ => bail!("{at} is not a constant, and is not defined on every way to its use"),
        })
    }

    /// What the host has set a specialisation constant to.
    fn chosen(&self, at: Instruction<'_>) -> Option<u64> {
        let number = self.il.decoration(at.id, Decoration::SpecId)?.word(0).ok()?;
        self.linker.units[self.unit].specialisation.get(&number).copied()
    }
}

/// SPIR-V lists the modes of a sampler in the order of the API, from these.
const CL_ADDRESS_NONE: u32 = 0x1130;
const CL_FILTER_NEAREST: u32 = 0x1140;
