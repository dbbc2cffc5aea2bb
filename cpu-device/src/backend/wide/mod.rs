//! The back end for hot launches on x86-64 with AVX2 or AVX-512, whose widths Cranelift cannot emit.
//!
//! It only selects instructions (`select`, with a table for each family), for the same legalised IR that Cranelift takes.
//! `regalloc2` assigns the registers, and `iced-x86` encodes.

mod encode;
mod forms;
mod instructions;
mod logic;
mod masks;
mod permutes;
mod reloads;
mod scalars;
mod select;
mod shuffles;
mod vectors;

use kernel_ir::legalise::Target;
use kernel_ir::{AtomicOp, BinaryOp, Function};

use super::Machine;
use crate::program::Linked;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Level {
    #[default]
    Avx2,
    Avx512,
}

impl Level {
    /// Whether this CPU can run the level's code.
    pub(super) fn is_available(self) -> bool {
        has_avx2() && (self == Self::Avx2 || has_avx512())
    }

    pub(super) fn target(self) -> Target {
        let avx2 = Target {
            vector_bytes: 32,
            loads_in_place: true,
            masked_memory: true,
            lane_shifts: true,
            half_casts: true,
            bit_counts: true,
            ..Target::BASELINE
        };
        match self {
            Self::Avx2 => avx2,
            Self::Avx512 => {
                Target { vector_bytes: 64, vector_registers: 32, mask_registers: true, full_integers: true, ..avx2 }
            }
        }
    }
}

#[cfg(target_arch = "x86_64")]
macro_rules! cpu_has {
    ($($feature:tt),*) => { $(std::arch::is_x86_feature_detected!($feature))&&* };
}

#[cfg(not(target_arch = "x86_64"))]
macro_rules! cpu_has {
    ($($feature:tt),*) => {
        false
    };
}

fn has_avx2() -> bool {
    cpu_has!("avx2", "fma", "f16c", "bmi1", "bmi2", "lzcnt", "popcnt")
}

/// As from Ice Lake and Zen 4 on. The CPUs before them lower their clock for 512-bit code.
fn has_avx512() -> bool {
    cpu_has!("avx512f", "avx512cd", "avx512vl", "avx512dq", "avx512bw", "avx512vbmi", "avx512bitalg", "avx512vpopcntdq")
}

/// Why a function is left to Cranelift.
#[derive(Debug)]
pub(crate) struct Unsupported(pub String);

/// Whether one instruction does an atomic operation, and gives the old value if that `is_used`.
pub(super) fn has_atomic(op: AtomicOp, is_used: bool) -> bool {
    op.arithmetic().is_none_or(|op| matches!(op, BinaryOp::Add | BinaryOp::Sub) || (op.is_bitwise() && !is_used))
}

/// Compiles the tidy, legalised entry of a variant.
pub(super) fn compile(function: &Function, linked: &Linked, level: Level) -> Result<Machine, Unsupported> {
    encode::encode(&select::select(function, linked, level)?)
}
