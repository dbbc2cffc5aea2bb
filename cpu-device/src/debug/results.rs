//! Where a debugger looks for a returned value: by the x86-64 rules for its source type.
//!
//! Our own calls return vectors and structs otherwise, so debug code leaves a second copy there for `finish` to print.

use kernel_ir::debug::{SourceType, SourceTypeData};

use super::types::Types;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Returned {
    /// For each 8 bytes, whether they go in a vector register.
    Registers(Vec<bool>),
    /// In memory, with its address as the result.
    Memory,
}

impl Returned {
    pub(super) fn of(types: &Types, ty: SourceType) -> Self {
        let bytes = types.size_of(ty);
        if cfg!(windows) {
            return if matches!(bytes, 1 | 2 | 4 | 8) { Self::Registers(vec![false]) } else { Self::Memory };
        }
        if bytes > 16 {
            return Self::Memory;
        }
        let mut are_floats = vec![true; bytes.div_ceil(8) as usize];
        mark_integers(types, ty, 0, &mut are_floats);
        Self::Registers(are_floats)
    }
}

fn mark_integers(types: &Types, ty: SourceType, offset: u64, are_floats: &mut [bool]) {
    let mut repeated = |of, count: u64| {
        (0..count.min(16)).for_each(|at| mark_integers(types, of, offset + at * types.size_of(of), are_floats))
    };
    match types.all[ty] {
        SourceTypeData::Scalar { scalar, .. } if scalar.is_float() => {}
        SourceTypeData::Vector { lane, lanes, .. } => repeated(lane, lanes.into()),
        SourceTypeData::Array { of, length } => repeated(of, length),
        SourceTypeData::Typedef { of, .. } | SourceTypeData::Const(of) | SourceTypeData::Volatile(of) => {
            of.into_iter().for_each(|of| repeated(of, 1))
        }
        SourceTypeData::Record { ref members, .. } => {
            members.iter().for_each(|member| mark_integers(types, member.ty, offset + member.offset, are_floats))
        }
        _ => are_floats.get_mut(offset as usize / 8).into_iter().for_each(|is_float| *is_float = false),
    }
}
