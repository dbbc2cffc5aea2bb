//! The back end for hot launches on x86-64 with AVX2, which Cranelift cannot emit.
//!
//! It only selects instructions (`select` and its three tables), for the same legalised IR that Cranelift takes.
//! `regalloc2` assigns the registers, and `iced-x86` encodes.

mod encode;
mod instructions;
mod scalars;
mod select;
mod shuffles;
mod vectors;

use kernel_ir::legalise::Target;
use kernel_ir::{AtomicOp, BinaryOp, Function};

use super::Machine;
use crate::program::Linked;

pub(super) const TARGET: Target =
    Target { vector_bytes: 32, vector_registers: 16, masked_memory: true, lane_shifts: true, half_casts: true };

/// Why a function is left to Cranelift.
#[derive(Debug)]
pub(crate) struct Unsupported(pub String);

/// The code follows the System V calling convention.
pub(super) fn is_available() -> bool {
    #[cfg(all(target_arch = "x86_64", unix))]
    {
        use std::arch::is_x86_feature_detected as has;
        has!("avx2") && has!("fma") && has!("f16c") && has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt")
    }
    #[cfg(not(all(target_arch = "x86_64", unix)))]
    false
}

/// Whether one instruction does an atomic operation, and gives the old value if that `is_used`.
pub(super) fn has_atomic(op: AtomicOp, is_used: bool) -> bool {
    op.arithmetic().is_none_or(|op| matches!(op, BinaryOp::Add | BinaryOp::Sub) || (op.is_bitwise() && !is_used))
}

/// Compiles the tidy, legalised entry of a variant.
pub(super) fn compile(function: &Function, linked: &Linked) -> Result<Machine, Unsupported> {
    encode::encode(&select::select(function, linked)?)
}
