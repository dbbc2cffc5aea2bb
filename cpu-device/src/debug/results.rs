//! Where a debugger looks for a returned value: by the x86-64 System V rules for its source type.
//!
//! Our own calls return vectors and structs otherwise, so debug code leaves a second copy there for `finish` to print.

use kernel_ir::debug::{DebugInfo, SourceType, SourceTypeData};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Returned {
    /// For each 8 bytes, whether they go in a vector register.
    Registers(Vec<bool>),
    /// In memory, with its address as the result.
    Memory,
}

impl Returned {
    pub(super) fn of(debug: &DebugInfo, ty: SourceType) -> Self {
        let bytes = size_of_type(debug, ty);
        if bytes > 16 {
            return Self::Memory;
        }
        let mut are_floats = vec![true; bytes.div_ceil(8) as usize];
        mark_integers(debug, ty, 0, &mut are_floats);
        Self::Registers(are_floats)
    }
}

pub(super) fn size_of_type(debug: &DebugInfo, ty: SourceType) -> u64 {
    match debug.types[ty] {
        SourceTypeData::Scalar { scalar, .. } => scalar.bytes().into(),
        SourceTypeData::Vector { lane, lanes, .. } => size_of_type(debug, lane) * u64::from(lanes.next_power_of_two()),
        SourceTypeData::Pointer { .. } | SourceTypeData::Image { .. } => 8,
        SourceTypeData::Array { of, length } => size_of_type(debug, of) * length,
        SourceTypeData::Record { bytes, .. } => bytes.unwrap_or(0),
        SourceTypeData::Enum { base, .. } => size_of_type(debug, base),
        SourceTypeData::Typedef { of, .. } | SourceTypeData::Const(of) | SourceTypeData::Volatile(of) => {
            of.map_or(0, |of| size_of_type(debug, of))
        }
        SourceTypeData::Sampler => 4,
    }
}

fn mark_integers(debug: &DebugInfo, ty: SourceType, offset: u64, are_floats: &mut [bool]) {
    let mut repeated = |of, count: u64| {
        (0..count.min(16)).for_each(|at| mark_integers(debug, of, offset + at * size_of_type(debug, of), are_floats))
    };
    match debug.types[ty] {
        SourceTypeData::Scalar { scalar, .. } if scalar.is_float() => {}
        SourceTypeData::Vector { lane, lanes, .. } => repeated(lane, lanes.into()),
        SourceTypeData::Array { of, length } => repeated(of, length),
        SourceTypeData::Typedef { of, .. } | SourceTypeData::Const(of) | SourceTypeData::Volatile(of) => {
            of.into_iter().for_each(|of| repeated(of, 1))
        }
        SourceTypeData::Record { ref members, .. } => {
            members.iter().for_each(|member| mark_integers(debug, member.ty, offset + member.offset, are_floats))
        }
        _ => are_floats.get_mut(offset as usize / 8).into_iter().for_each(|is_float| *is_float = false),
    }
}
