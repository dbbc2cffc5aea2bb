//! Where a debugger looks for a returned value: by the system's rules for its source type.
//!
//! Our own calls return vectors and structs otherwise, so debug code leaves a second copy there for `finish` to print.

use kernel_ir::debug::{SourceType, SourceTypeData};
use kernel_ir::{Scalar, Type};

use super::types::Types;

/// Four doubles, on AArch64.
const MOST_BYTES_IN_REGISTERS: u64 = 32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Returned {
    /// The offset of each part, and a type that leads to the right kind of register.
    Registers(Vec<(u64, Type)>),
    /// In memory, with its address as the result.
    Memory,
}

impl Returned {
    pub(super) fn of(types: &Types, ty: SourceType) -> Self {
        let (bytes, mut scalars) = (types.size_of(ty), Vec::new());
        if bytes > MOST_BYTES_IN_REGISTERS {
            return Self::Memory;
        }
        flatten(types, ty, 0, &mut scalars);
        let words = |ty: &dyn Fn(u64) -> Type| Self::Registers((0..bytes).step_by(8).map(|at| (at, ty(at))).collect());
        if cfg!(windows) {
            return if matches!(bytes, 1 | 2 | 4 | 8) { words(&|_| Type::I64) } else { Self::Memory };
        }
        let is_arm = cfg!(target_arch = "aarch64");
        // There, up to four floats of one kind and with no padding take a register each.
        if let [(_, first), ..] = scalars[..]
            && is_arm
            && scalars.len() <= 4
            && scalars.len() as u64 * u64::from(first.bytes()) == bytes
            && scalars.iter().all(|&(_, scalar)| scalar == first && scalar.is_float())
        {
            let ty = if first == Scalar::F64 { Type::F64 } else { Type::F32 };
            return Self::Registers(scalars.iter().map(|&(offset, _)| (offset, ty)).collect());
        }
        let has_integer =
            |word: u64| scalars.iter().any(|&(offset, scalar)| offset / 8 == word / 8 && !scalar.is_float());
        if bytes > 16 {
            Self::Memory
        } else {
            words(&|at| if is_arm || has_integer(at) { Type::I64 } else { Type::F64 })
        }
    }
}

/// Lists each scalar within a value at `offset`. Whatever is no number counts as a pointer.
fn flatten(types: &Types, ty: SourceType, offset: u64, scalars: &mut Vec<(u64, Scalar)>) {
    let mut repeated = |of, count: u64| {
        (0..count.min(MOST_BYTES_IN_REGISTERS))
            .for_each(|at| flatten(types, of, offset + at * types.size_of(of), scalars))
    };
    match types.all[ty] {
        SourceTypeData::Scalar { scalar, .. } => scalars.push((offset, scalar)),
        SourceTypeData::Vector { lane, lanes, .. } => repeated(lane, lanes.into()),
        SourceTypeData::Array { of, length } => repeated(of, length),
        SourceTypeData::Typedef { of, .. } | SourceTypeData::Const(of) | SourceTypeData::Volatile(of) => {
            of.into_iter().for_each(|of| repeated(of, 1))
        }
        SourceTypeData::Record { ref members, .. } => {
            members.iter().for_each(|member| flatten(types, member.ty, offset + member.offset, scalars))
        }
        _ => scalars.push((offset, Scalar::Ptr)),
    }
}
