//! Conversions between numbers, and between pointers.

use builtins::Number;
use kernel_ir::{self as ir, BinaryOp, CastOp, Comparison, Scalar, Space, Value, Values};
use rspirv::spirv::{Decoration, FPRoundingMode, Op};

use super::memory::PRIVATE;
use super::{Lowerer, Sign};
use crate::error::{Result, bail, ensure};
use crate::instruction::{Id, Instruction};
use crate::link::types::{Kind, Type};

pub(super) fn is_conversion(op: Op) -> bool {
    (Op::ConvertFToU as u32..=Op::Bitcast as u32).contains(&(op as u32))
}

/// The end of the name of a built-in that rounds so.
pub(super) fn rounding_suffix(at: Instruction<'_>, index: usize) -> Result<&'static str> {
    Ok(["_rte", "_rtz", "_rtp", "_rtn"][at.named(index, FPRoundingMode::from_u32)? as usize])
}

impl<'a> Lowerer<'a, '_> {
    pub(super) fn convert(&mut self, at: Instruction<'a>, ty: &Type) -> Result<Value> {
        use Op::*;
        let id = at.word(0)?;
        match at.op {
            PtrCastToGeneric | GenericCastToPtr => Ok(self.pointer(id)?.address),
            GenericCastToPtrExplicit => {
                let pointer = Self::pointer_argument(self.pointer(id)?.address, Space::Generic);
                let space = crate::link::types::space(at, 1)?;
                self.library(&format!("to_{}", space.name()), &[pointer], None)
            }
            ConvertPtrToU if ty.held().is_int() => {
                let address = self.operand_of(id, ir::Type::PTR)?;
                let address = self.b.bitcast(ir::Type::I64, address);
                Ok(self.b.resize_int(address, ty.held().scalar, false))
            }
            ConvertUToPtr => {
                self.index(id, Scalar::I64, Sign::Unsigned).map(|bits| self.b.bitcast(ir::Type::PTR, bits))
            }
            Bitcast => self.reinterpret(id, ty),
            ConvertFToU | ConvertUToF | UConvert | FConvert => self.convert_number(at, [Sign::Unsigned; 2], ty),
            ConvertFToS | ConvertSToF | SConvert => self.convert_number(at, [Sign::Signed; 2], ty),
            SatConvertSToU => self.convert_number(at, [Sign::Signed, Sign::Unsigned], ty),
            SatConvertUToS => self.convert_number(at, [Sign::Unsigned, Sign::Signed], ty),
            _ => Err(at.unsupported()),
        }
    }

    fn convert_number(&mut self, at: Instruction<'a>, [from, to]: [Sign; 2], ty: &Type) -> Result<Value> {
        let id = at.word(0)?;
        let (source, target) = (self.type_of(id)?.held(), ty.held());
        let value = if source.is_float() { self.operand(id)? } else { self.integer(id, from)? };
        ensure!(source.lanes == target.lanes, "{source} cannot become {target}");
        let saturates = from != to || self.il.decoration(at.id, Decoration::SaturatedConversion).is_some();
        let rounding = self.il.decoration(at.id, Decoration::FPRoundingMode).map(|mode| rounding_suffix(mode, 0));
        let (saturates, rounding) = (saturates && target.is_int(), rounding.transpose()?);
        if saturates || rounding.is_some() {
            let result: Number = to.number(target)?;
            let name = format!("convert_{result}{}{}", if saturates { "_sat" } else { "" }, rounding.unwrap_or(""));
            return self.library(&name, &[self.number_argument(value, from)?], Some(target));
        }
        let signed = from == Sign::Signed;
        Ok(match (source.is_float(), target.is_float()) {
            _ if !target.is_float() && !target.is_int() => bail!("the result is not a number"),
            (true, true) => self.b.cast(CastOp::FResize, target, value),
            (true, false) => self.b.float_to_int(value, target.scalar, signed),
            (false, true) => self.b.cast(if signed { CastOp::SToF } else { CastOp::UToF }, target, value),
            (false, false) => self.b.resize_int(value, target.scalar, signed),
        })
    }

    fn reinterpret(&mut self, id: Id, ty: &Type) -> Result<Value> {
        let (value, own) = (self.operand(id)?, self.type_of(id)?);
        let (from, to) = (own.held(), ty.held());
        let bits = |ty: &Type| ty.bits() * u32::from(ty.held().lanes);
        let is_plain = |ty: &Type| !ty.is_aggregate() && ty.kind != Kind::Void;
        ensure!(is_plain(&own) && is_plain(ty) && bits(&own) == bits(ty), "{from} and {to} differ in size");
        let is_whole = |ty: &Type| ty.spare_bits() == 0 && !ty.held().is_bool();
        if from == to || is_whole(&own) && is_whole(ty) {
            return Ok(self.b.bitcast(to, value));
        }
        // LLVM packs a vector of booleans into the bits of an integer.
        if from.is_bool() && to.is_int() && !to.is_vector() {
            let (bytes, zero) = (self.stored(value), self.b.int(to, 0));
            return Ok((0..from.lanes).fold(zero, |packed, lane| {
                let byte = self.b.extract(bytes, lane);
                let bit = self.b.resize_int(byte, to.scalar, false);
                let bit = self.b.binary_imm(BinaryOp::Shl, bit, lane.into());
                self.b.or(packed, bit)
            }));
        }
        if to.is_bool() && from.is_int() && !from.is_vector() {
            let bits: Values = (0..to.lanes).map(|lane| self.b.binary_imm(BinaryOp::And, value, 1 << lane)).collect();
            let bits = self.b.build(&bits);
            return Ok(self.b.compare_imm(Comparison::Ne, bits, 0));
        }
        let has_bytes = |ty: &Type| is_whole(ty) || !ty.held().is_vector() && ty.bits().is_multiple_of(8);
        ensure!(has_bytes(&own) && has_bytes(ty), "{from} cannot become {to}");
        let place = self.temporary(&own);
        self.store(place, value, &own, PRIVATE);
        Ok(self.load(place, ty, PRIVATE))
    }
}
