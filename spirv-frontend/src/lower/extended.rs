//! `OpExtInst`. Those of OpenCL.std are built-ins of OpenCL C under slightly different names.

use kernel_ir::{self as ir, Scalar, Value};
use rspirv::spirv::OpenclStd100Op::{self as Std, clz, ctz, fclamp, fmax_common, fmin_common};
use rspirv::spirv::OpenclStd100Op::{nan, popcount, prefetch, rotate, shuffle, shuffle2};

use super::convert::rounding_suffix;
use super::{Lowerer, Sign};
use crate::error::{Result, bail, ensure};
use crate::il::InstructionSet;
use crate::instruction::Instruction;

impl<'a> Lowerer<'a, '_> {
    pub(super) fn extended(&mut self, at: Instruction<'a>) -> Result<Option<Value>> {
        match self.il.sets.get(&at.word(0)?) {
            Some(InstructionSet::OpenCl) => {
                let op = at.named(1, Std::from_u32)?;
                self.standard(op, at.skip(2)).map_err(|error| error.within(format!("OpenCL.std's {op:?}")))
            }
            Some(InstructionSet::Debug(_)) => {
                self.debug_instruction(at);
                Ok(None)
            }
            Some(_) => Ok(None),
            None => bail!("%{} is not an instruction set", at.word(0)?),
        }
    }

    fn standard(&mut self, op: Std, at: Instruction<'a>) -> Result<Option<Value>> {
        let ty = self.ty(at.ty)?;
        let spelling = format!("{op:?}");
        let (name, sign) = match (op, spelling.split_at_checked(2)) {
            (_, Some(("s_", name))) => (name, Sign::Signed),
            (_, Some(("u_", name))) => (name, Sign::Unsigned),
            (fclamp | fmax_common | fmin_common, _) => (spelling[1..].trim_end_matches("_common"), Sign::Signed),
            (nan | shuffle | shuffle2 | clz | ctz | popcount | rotate, _) => (&spelling[..], Sign::Unsigned),
            // The hardware's own prefetchers do better.
            (prefetch, _) => return Ok(None),
            _ if spelling.starts_with("vload") || spelling.starts_with("vstore") => {
                return self.vector_memory(&spelling, at, ty.held());
            }
            _ => (&spelling[..], Sign::Signed),
        };
        ensure!(ty.spare_bits() == 0 || matches!(name, "min" | "max" | "abs"), "the result has an odd width");
        let arguments = at.operands.iter().map(|&id| self.argument(id, sign)).collect::<Result<Vec<_>>>()?;
        let value = self.library(name, &arguments, Some(ty.held()))?;
        Ok(Some(self.without_spare_bits(value, &ty)))
    }

    /// `spelling` is such as `vloadn` or `vstorea_halfn_r`.
    fn vector_memory(&mut self, spelling: &str, at: Instruction<'a>, result: ir::Type) -> Result<Option<Value>> {
        let mut arguments = Vec::new();
        if spelling.starts_with("vstore") {
            arguments.push(self.argument(at.word(0)?, Sign::Unsigned)?);
        }
        let (first, moved) = (arguments.len(), arguments.first().map_or(result, |&(data, _)| self.b.ty(data)));
        arguments.push(self.index_argument(at.word(first)?, Scalar::I64)?);
        arguments.push(self.argument(at.word(first + 1)?, Sign::Unsigned)?);
        let (stem, rounding) = match spelling.strip_suffix("_r") {
            Some(stem) => (stem, rounding_suffix(at, 3)?),
            None => (spelling, ""),
        };
        let width = if moved.is_vector() { moved.lanes.to_string() } else { String::new() };
        self.perform(&format!("{}{width}{rounding}", stem.trim_end_matches('n')), &arguments, Some(result))
    }
}
