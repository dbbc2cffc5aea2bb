//! The operations, and what each one means. Arithmetic works lane by lane on scalars and vectors alike.

use crate::{Func, Global, Host, Pattern, Slot, Space, SubGroupOp};

/// Declares an enum together with each variant's name in the text form.
macro_rules! named_enum {
    ($(#[$meta:meta])* pub enum $name:ident { $($(#[$doc:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $name { $($(#[$doc])* $variant,)* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }

            pub fn from_name(text: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|variant| variant.name() == text)
            }
        }
    };
}
pub(crate) use named_enum;

named_enum! {
    /// One operand, of the result's type. Integer negation is `0 - x`, and `not` is an `xor` with ones.
    pub enum UnaryOp {
        /// The most negative integer stays as it is.
        Abs = "abs",
        /// Zero gives the width.
        Clz = "clz",
        /// Zero gives the width.
        Ctz = "ctz",
        Popcount = "popcount",
        FNeg = "fneg",
        FAbs = "fabs",
        Sqrt = "sqrt",
        Floor = "floor",
        Ceil = "ceil",
        FTrunc = "ftrunc",
        /// To the nearest integer, ties to even.
        Rint = "rint",
    }
}

named_enum! {
    /// Two operands of the result's type. Integers wrap. Floats follow IEEE 754, rounding to nearest even.
    ///
    /// There is no float minimum: `select(flt(a, b), a, b)` is exact, and back ends make one instruction of it.
    pub enum BinaryOp {
        Add = "add",
        Sub = "sub",
        Mul = "mul",
        SMulHigh = "smulhigh",
        UMulHigh = "umulhigh",
        /// The whole product of the low halves of two `I64`. Only in legalised code.
        SMulHalves = "smulhalves",
        UMulHalves = "umulhalves",
        /// Like the other divisions and remainders, divides by 1 where the divisor is 0 or the quotient overflows.
        SDiv = "sdiv",
        UDiv = "udiv",
        SRem = "srem",
        URem = "urem",
        /// Like `Or` and `Xor`, also takes `Bool`.
        And = "and",
        Or = "or",
        Xor = "xor",
        /// Like the other shifts and the rotation, takes the count modulo the width.
        Shl = "shl",
        LShr = "lshr",
        AShr = "ashr",
        Rotl = "rotl",
        SMin = "smin",
        SMax = "smax",
        UMin = "umin",
        UMax = "umax",
        SAddSat = "saddsat",
        UAddSat = "uaddsat",
        SSubSat = "ssubsat",
        USubSat = "usubsat",
        FAdd = "fadd",
        FSub = "fsub",
        FMul = "fmul",
        FDiv = "fdiv",
    }
}

named_enum! {
    /// Compares two integers, pointers or floats, giving a `Bool` for each lane. For "greater", swap the operands.
    pub enum Comparison {
        Eq = "eq",
        Ne = "ne",
        SLt = "slt",
        SLe = "sle",
        ULt = "ult",
        ULe = "ule",
        FEq = "feq",
        /// The only float comparison that is true when an operand is NaN.
        FNe = "fne",
        FLt = "flt",
        FLe = "fle",
    }
}

named_enum! {
    /// A conversion to the result's type. All but `Bitcast` keep the number of lanes.
    pub enum CastOp {
        /// To a narrower integer (not to `Bool`: compare instead).
        Trunc = "trunc",
        /// From a narrower integer or `Bool`.
        ZExt = "zext",
        /// From a narrower integer, or from `Bool` (true becomes -1).
        SExt = "sext",
        /// Between any two float types, rounding once to nearest even.
        FResize = "fresize",
        /// Signed integer to float, rounding once to nearest even.
        SToF = "stof",
        UToF = "utof",
        /// `F32` or `F64` to `I32` or `I64`, toward zero. NaN and values out of range give the most negative integer.
        /// [`Builder::float_to_int`](crate::Builder::float_to_int) builds every other conversion from this one.
        FToS = "ftos",
        /// Between any two types of the same size in bytes, but not `Bool`. Turns pointers into `I64` and back.
        Bitcast = "bitcast",
    }
}

named_enum! {
    /// A sequentially consistent access to an `I32` or `I64`. The operands are the address, then the value (for
    /// `CompareExchange`, the expected value and then the new one). All but `Store` give the old value.
    pub enum AtomicOp {
        Load = "load",
        Store = "store",
        Exchange = "exchange",
        CompareExchange = "compare_exchange",
        Add = "add",
        Sub = "sub",
        And = "and",
        Or = "or",
        Xor = "xor",
        SMin = "smin",
        SMax = "smax",
        UMin = "umin",
        UMax = "umax",
        /// On an `F32` or `F64` instead. No back end has it.
        FAdd = "fadd",
    }
}

named_enum! {
    /// A fact about the launch or the work-item, as an `I64`. Past the launch's last dimension, ids and offsets are
    /// 0 and sizes are 1.
    pub enum Query {
        GlobalId = "global_id",
        LocalId = "local_id",
        GroupId = "group_id",
        GlobalSize = "global_size",
        /// The size of this group, which is smaller than the enqueued size at the end of a non-uniform range.
        LocalSize = "local_size",
        EnqueuedLocalSize = "enqueued_local_size",
        NumGroups = "num_groups",
        GlobalOffset = "global_offset",
        /// The number of dimensions. Ask for it in dimension 0.
        WorkDim = "work_dim",
        /// The addresses of local memory: "dimension" 0 is the first, and 1 is one past the last.
        LocalBound = "local_bound",
        /// Likewise for addresses that hold this work-item's private memory and no local or global memory.
        PrivateBound = "private_bound",
        /// Its "dimensions" are [`LANE`](crate::sub_group::LANE) and the two constants after it.
        SubGroup = "sub_group",
    }
}

/// How memory is read or written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub space: Space,
    /// The alignment in bytes that the source promises. Code generation never relies on it.
    pub align: u16,
    pub volatile: bool,
}

impl Access {
    /// An ordinary access with no promise of alignment.
    pub const fn to(space: Space) -> Self {
        Self { space, align: 1, volatile: false }
    }
}

/// What an instruction does. Operands are listed in brackets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// The same bits in every lane, zero-extended to 64.
    Const(u64),
    /// Any value at all.
    Undef,
    SlotAddress(Slot),
    GlobalAddress(Global),
    /// The answer in one dimension, 0 to 2.
    Query(Query, u8),
    /// A parameter of a block. Those of the entry block are the function's.
    Param,

    Unary(UnaryOp),
    Binary(BinaryOp),
    /// (a, b, c): `a * b + c`, rounded once.
    Fma,
    Compare(Comparison),
    /// (condition, if true, if false). The condition is one `Bool`, or one for each lane.
    Select,
    Cast(CastOp),
    /// (pointer, `I64` number of bytes). The result points into the same object.
    PtrAdd,

    /// (scalar): copies it into every lane.
    Splat,
    /// (one scalar for each lane).
    Build,
    /// (vector): one lane.
    Extract(u16),
    /// (vector, scalar): replaces one lane.
    Insert(u16),
    /// (any number of vectors of one scalar type): picks lanes from the operands laid end to end.
    Shuffle(Pattern),
    /// (table, an index for each lane, as wide as the entries): the entries at the indexes, modulo the table's length,
    /// which is [`Target::table_lanes`](crate::legalise::Target::table_lanes). An index is less than four times that.
    LookUp,
    /// (`Bool` vector of at most 64 lanes): an `I64` with bit `n` set where lane `n` is true.
    MaskBits,
    /// (`Bool`): true only if it is true for every work-item that runs in step with this one. Only on the way into
    /// the vectoriser.
    AllLanes,
    /// (value): the value, which is known to be the same for every work-item that runs in step with this one.
    Agreed,
    /// (two vectors of signed integers): their lanes in order, saturated to half the width. Only in legalised code.
    Pack {
        signed: bool,
    },

    /// (address).
    Load(Access),
    /// (address, value).
    Store(Access),
    /// (address, vector): stores whole, aligned cache lines without reading them into the cache. Other threads see them
    /// once the function has returned.
    Stream,
    /// (address, mask). Lanes that are masked off touch no memory and are undefined.
    MaskedLoad(Access),
    /// (address, value, mask).
    MaskedStore(Access),
    /// (address): a hint that the memory will soon be used. Any address will do. Only in legalised code.
    Prefetch,
    /// (destination, source): copies bytes between ranges that are the same or do not overlap.
    Copy {
        to: Space,
        from: Space,
        bytes: u32,
    },
    /// (address): clears bytes.
    Zero {
        space: Space,
        bytes: u32,
    },
    /// (address of a slot): its variable is declared again, without a value. Only the checks read it, and
    /// [`checks::finish`](crate::checks::finish) removes it.
    Unset,
    Atomic(AtomicOp, Space),
    /// Orders this work-item's memory accesses as other groups and the host see them.
    Fence,
    /// (`I32` fence flags): waits for the rest of the group. Only the race checker reads the flags.
    Barrier,
    /// Depends on which work-items reach it together, so it never moves to another block.
    SubGroup(SubGroupOp),

    /// (arguments).
    Call(Func),
    /// (scalar arguments): calls a C function of the device.
    CallHost(Host),
}

impl Op {
    /// Whether the result depends on the operands alone, so that it may be computed anywhere, or not at all.
    pub fn is_pure(self) -> bool {
        !matches!(self, Self::Param | Self::AllLanes | Self::SubGroup(_)) && !self.reads_only() && !self.has_effect()
    }

    /// Whether this reads memory and does nothing else.
    pub fn reads_only(self) -> bool {
        matches!(self, Self::Load(access) | Self::MaskedLoad(access) if !access.volatile)
    }

    /// Whether this must run even if its result is unused.
    pub fn has_effect(self) -> bool {
        match self {
            Self::Load(access) | Self::MaskedLoad(access) => access.volatile,
            Self::Prefetch | Self::Stream => true,
            Self::Store(_) | Self::MaskedStore(_) | Self::Copy { .. } | Self::Zero { .. } => true,
            Self::Atomic(..) | Self::Fence | Self::Barrier | Self::Call(_) | Self::CallHost(_) => true,
            Self::Unset => true,
            Self::SubGroup(op) => op == SubGroupOp::Barrier,
            _ => false,
        }
    }

    /// Whether each lane of the result depends only on the same lane of the operands.
    pub fn is_lanewise(self) -> bool {
        match self {
            Self::Unary(_) | Self::Binary(_) | Self::Fma | Self::Compare(_) | Self::Select | Self::PtrAdd => true,
            Self::Cast(cast) => cast != CastOp::Bitcast,
            _ => false,
        }
    }
}

impl UnaryOp {
    pub fn is_float(self) -> bool {
        self >= Self::FNeg
    }
}

impl BinaryOp {
    pub fn is_float(self) -> bool {
        self >= Self::FAdd
    }

    pub fn is_bitwise(self) -> bool {
        matches!(self, Self::And | Self::Or | Self::Xor)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::LShr | Self::AShr | Self::Rotl)
    }

    pub fn is_division(self) -> bool {
        matches!(self, Self::SDiv | Self::UDiv | Self::SRem | Self::URem)
    }

    pub fn is_min_max(self) -> bool {
        matches!(self, Self::SMin | Self::SMax | Self::UMin | Self::UMax)
    }

    pub fn is_commutative(self) -> bool {
        use BinaryOp::*;
        self.is_bitwise()
            || self.is_min_max()
            || matches!(
                self,
                Add | Mul | SMulHigh | UMulHigh | SMulHalves | UMulHalves | SAddSat | UAddSat | FAdd | FMul
            )
    }
}

impl Comparison {
    pub fn is_float(self) -> bool {
        self >= Self::FEq
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::SLt | Self::SLe)
    }

    /// The comparison that, with the operands swapped, is true exactly when this one is false.
    pub fn swapped_inverse(self) -> Option<Self> {
        Some(match self {
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            Self::SLt => Self::SLe,
            Self::SLe => Self::SLt,
            Self::ULt => Self::ULe,
            Self::ULe => Self::ULt,
            Self::FEq => Self::FNe,
            Self::FNe => Self::FEq,
            Self::FLt | Self::FLe => return None,
        })
    }
}

impl AtomicOp {
    /// The operation that makes the new value from the old one and the operand.
    pub fn arithmetic(self) -> Option<BinaryOp> {
        BinaryOp::from_name(self.name())
    }
}
