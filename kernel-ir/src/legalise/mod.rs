//! Brings a function down to what a machine with vector registers of one size can do. Every back end takes this form.
//!
//! In legalised code:
//! - There is no `F16` (but for the operands of [`Target::half_casts`]), and no vector of `Bool` or `Ptr`. A mask is
//!   a vector of integers that are 0 or -1.
//! - Every vector is 16, 32 or 64 bytes, and at most [`Target::vector_bytes`]. A shorter one lies in the low lanes, and
//!   a conversion between lanes of different widths uses only the low lanes of its 16-byte side.
//! - Vectors have no division, `Rotl` or bit counts, no `MulHigh` but of `I32` where registers have 16 bytes and of
//!   `I16` where they have more, no `Mul` or shift of `I8`, no `AShr`, minimum, maximum or `Abs` of `I64`, and saturate
//!   only `I8` and `I16`. A shift count is in range, and a constant or a `Splat`, unless [`Target::lane_shifts`].
//!   Integers compare by `Eq` and `SLt` alone, and only `I32` converts to and from floats.
//!   [`Target::full_integers`] lifts much of this.
//! - `Extract` and `Insert` take 16-byte vectors, `Build` is constant, and `MaskBits` takes no `I16` without
//!   [`Target::mask_registers`].
//! - A `Shuffle` has one or two operands. Unless one of its vectors is 64 bytes, it moves whole 16-byte halves, or
//!   keeps each lane in its half, or has one operand with lanes of at least 4 bytes. Its pattern may hold [`ANY_LANE`].
//! - A scalar division cannot trap. There is no scalar saturation or `UToF`, and `SToF` takes `I32` or `I64`.
//! - A call passes a vector as its registers. A result of several registers goes through a last, pointer parameter.

mod division;
mod expand;
mod floats;
mod memory;
mod registers;
mod shuffles;
mod split;

pub use shuffles::byte_pattern;

use crate::passes::{checked, settle_ranges};
use crate::{BinaryOp, Function, Op, Scalar};

/// In a shuffle's pattern, a lane whose value does not matter.
pub const ANY_LANE: u16 = u16::MAX;

/// What a back end can do beyond the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// 16, 32 or 64. The last needs `mask_registers`.
    pub vector_bytes: u32,
    pub vector_registers: u32,
    /// A broadcast or an extension can take its operand from memory, which is cheaper than a shuffle.
    pub loads_in_place: bool,
    /// `MaskedLoad` and `MaskedStore` of lanes of 4 and 8 bytes.
    pub masked_memory: bool,
    /// A count for each lane in shifts of `I32` and `I64`.
    pub lane_shifts: bool,
    /// `FResize` between vectors of `F16` and `F32`.
    pub half_casts: bool,
    /// `Popcount` of vectors.
    pub bit_counts: bool,
    /// `MaskedLoad`, `MaskedStore` and `MaskBits` of any lanes.
    pub mask_registers: bool,
    /// Every comparison, minimum, maximum and `Abs`; `Mul` and the shifts of all but `I8`; `Rotl` and `Clz`
    /// of `I32` and `I64`, and their conversions to and from floats.
    pub full_integers: bool,
}

impl Target {
    /// 128-bit vectors and nothing more.
    pub const BASELINE: Self = Self {
        vector_bytes: 16,
        vector_registers: 16,
        loads_in_place: false,
        masked_memory: false,
        lane_shifts: false,
        half_casts: false,
        bit_counts: false,
        mask_registers: false,
        full_integers: false,
    };

    /// The length of a `LookUp`'s table, if it has one for such entries.
    pub fn table_lanes(&self, entry: Scalar) -> Option<u16> {
        match (self.vector_bytes, entry.bytes()) {
            (32, 1) => Some(16),
            (32, 4) | (64, _) => Some((self.vector_bytes / entry.bytes()) as u16),
            _ => None,
        }
    }

    /// The size of the vectors that the ends of rows are to use, where the widest would leave too much over.
    pub fn narrow_bytes(&self) -> u32 {
        self.vector_bytes.min(32)
    }
}

/// Blocks, slots and locations stay as they are, so this also serves code that is to be debugged.
pub fn legalise(mut function: Function, target: &Target) -> Function {
    let depends_on_range = |value| match (function.op(value), function.ty(value)) {
        (Op::Binary(op), ty) => ty.is_vector() && (op.is_division() || (op, ty.scalar) == (BinaryOp::Mul, Scalar::I64)),
        _ => false,
    };
    if function.insts().any(depends_on_range) {
        settle_ranges(&mut function);
    }
    function.facts.legalised = true;
    expand::expand(&mut function, target);
    let legal = split::split(&function, target);
    checked(&legal, "legalise");
    legal
}
