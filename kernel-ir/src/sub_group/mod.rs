//! Operations across a sub-group: a run of work-items with consecutive local linear ids.
//!
//! Fast code runs a sub-group as one gang, so that these become vector operations. Debug code has the work-items wait
//! for each other, and calls [`SubGroupOp::evaluate`]. Both combine values by the same [`Step`]s.
//!
//! The lanes that take part are the *active* ones: those that reach the operation through the same calls, on the same
//! turn of every loop around it. `convergence` keeps that true in both forms.

mod convergence;

pub use convergence::{Meeting, meetings, pin_loops};

use crate::fold::{evaluate, float_bits};
use crate::op::named_enum;
use crate::{BinaryOp, Comparison, Op, Scalar};

/// The sizes that a kernel may ask for.
pub const SIZES: [u32; 5] = [4, 8, 16, 32, 64];
/// One register of AVX-512, and two of AVX2, whose chains of arithmetic then overlap.
pub const DEFAULT_SIZE: u32 = 16;

/// The "dimensions" of [`Query::SubGroup`](crate::Query): a work-item's place in its sub-group, that sub-group's place
/// in the work-group, and the size of a full one.
pub const LANE: u8 = 0;
pub const NUMBER: u8 = 1;
pub const SIZE: u8 = 2;

named_enum! {
    /// How two lanes become one.
    pub enum Combine {
        Add = "add",
        Mul = "mul",
        And = "and",
        Or = "or",
        Xor = "xor",
        SMin = "smin",
        SMax = "smax",
        UMin = "umin",
        UMax = "umax",
        FAdd = "fadd",
        FMul = "fmul",
        /// Like `FMax`, keeps the lower lane unless the higher one is strictly better.
        FMin = "fmin",
        FMax = "fmax",
    }
}

/// Values are scalars. In a reduction or a scan, the identity stands in for lanes that are not active.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SubGroupOp {
    /// (`I32` fence flags): orders the active lanes' accesses to memory. Only the race checker reads the flags.
    Barrier,
    /// (`Bool`): an `I64` with a bit for each active lane in which it is true.
    Ballot,
    /// (value, `I32` lane, modulo the size): that lane's value, or zero if it is not active.
    Shuffle,
    /// (value, `I32` power of two): combines each aligned cluster of that many lanes, or all if there are fewer.
    Reduce(Combine),
    /// (value): combines the lanes up to this one.
    Scan(Combine),
    /// (value): combines the lanes below this one.
    ExclusiveScan(Combine),
    /// (`Bool`): the operand, hidden from the optimiser.
    Opaque,
}

/// One round of a reduction or a scan, in which all lanes take their new values at once.
#[derive(Clone, Copy)]
pub(crate) enum Step {
    /// Each lane combines with the one whose number differs in this bit.
    Butterfly(u16),
    /// Each lane that has this bit takes in the last lane of the block before it (Sklansky, 1960).
    Carry(u16),
}

impl Step {
    /// Lanes that are far apart go first, which joins a gang's registers into one.
    pub fn of_reduction(size: u16) -> impl Iterator<Item = Self> {
        (0..size.ilog2()).rev().map(|bit| Self::Butterfly(1 << bit))
    }

    pub fn of_scan(size: u16) -> impl Iterator<Item = Self> {
        (0..size.ilog2()).map(|bit| Self::Carry(1 << bit))
    }

    /// The lower and the higher of the lanes that make this one's new value, if it gets one.
    pub fn sources(self, lane: u16) -> Option<[u16; 2]> {
        match self {
            Self::Butterfly(bit) => Some([lane & !bit, lane | bit]),
            Self::Carry(bit) => (lane & bit != 0).then(|| [(lane & !(bit - 1)) - 1, lane]),
        }
    }

    /// Whether a reduction of clusters of this size takes the step is whether that size is above this.
    pub fn reach(self) -> u16 {
        let (Self::Butterfly(bit) | Self::Carry(bit)) = self;
        bit
    }
}

impl Combine {
    pub fn is_float(self) -> bool {
        self >= Self::FAdd
    }

    /// All but the minimum and the maximum of floats are an operation of the IR, and commute.
    pub(crate) fn binary(self) -> Option<BinaryOp> {
        BinaryOp::from_name(self.name())
    }

    pub(crate) fn identity(self, scalar: Scalar) -> u64 {
        match self {
            Self::Add | Self::Or | Self::Xor | Self::UMax | Self::FAdd => 0,
            Self::Mul => 1,
            Self::And | Self::UMin => scalar.ones(),
            Self::SMin => scalar.sign_bit() - 1,
            Self::SMax => scalar.sign_bit(),
            Self::FMul => float_bits(scalar, 1.0),
            Self::FMin => float_bits(scalar, f64::INFINITY),
            Self::FMax => float_bits(scalar, f64::NEG_INFINITY),
        }
    }

    /// The operands of the `FLt` that says whether the higher lane wins a minimum or a maximum.
    pub(crate) fn contest<T>(self, lower: T, higher: T) -> [T; 2] {
        if self == Self::FMin { [higher, lower] } else { [lower, higher] }
    }

    fn evaluate(self, scalar: Scalar, [lower, higher]: [u64; 2]) -> u64 {
        let wins = || evaluate(Op::Compare(Comparison::FLt), scalar, Scalar::Bool, &self.contest(lower, higher)) == 1;
        match self.binary() {
            Some(op) => evaluate(Op::Binary(op), scalar, scalar, &[lower, higher]) & scalar.ones(),
            None if wins() => higher,
            None => lower,
        }
    }
}

impl SubGroupOp {
    pub fn all() -> impl Iterator<Item = Self> {
        let combining = |&combine| [Self::Reduce(combine), Self::Scan(combine), Self::ExclusiveScan(combine)];
        [Self::Barrier, Self::Ballot, Self::Shuffle, Self::Opaque]
            .into_iter()
            .chain(Combine::ALL.iter().flat_map(combining))
    }

    pub fn name(self) -> String {
        match self {
            Self::Reduce(combine) => format!("reduce_{}", combine.name()),
            Self::Scan(combine) => format!("scan_{}", combine.name()),
            Self::ExclusiveScan(combine) => format!("exclusive_scan_{}", combine.name()),
            _ => format!("{self:?}").to_lowercase(),
        }
    }

    /// The result in each lane of a full sub-group, given the bits of the operands in those that are active.
    pub fn evaluate(self, scalar: Scalar, lanes: &[Option<[u64; 2]>]) -> Vec<u64> {
        let size = lanes.len() as u16;
        let values_or =
            |absent: u64| lanes.iter().map(|lane| lane.map_or(absent, |[value, _]| value)).collect::<Vec<_>>();
        let second = |lane: u16| lanes[usize::from(lane)].map_or(0, |[_, second]| second);
        let take = |combine: Combine, step: Step, values: &[u64]| -> Vec<u64> {
            let at = |lane: u16| values[usize::from(lane)];
            (0..size)
                .map(|lane| step.sources(lane).map_or(at(lane), |pair| combine.evaluate(scalar, pair.map(at))))
                .collect()
        };
        match self {
            Self::Barrier | Self::Opaque => values_or(0),
            Self::Ballot => vec![values_or(0).iter().rfold(0, |bits, bit| bits << 1 | bit); size.into()],
            Self::Shuffle => {
                let values = values_or(0);
                (0..size).map(|lane| values[second(lane) as usize % values.len()]).collect()
            }
            Self::Reduce(combine) => {
                let cluster = lanes.iter().flatten().next().map_or(0, |&[_, cluster]| cluster);
                let steps = Step::of_reduction(size).filter(|step| u64::from(step.reach()) < cluster);
                steps.fold(values_or(combine.identity(scalar)), |values, step| take(combine, step, &values))
            }
            Self::Scan(combine) => Step::of_scan(size)
                .fold(values_or(combine.identity(scalar)), |values, step| take(combine, step, &values)),
            Self::ExclusiveScan(combine) => {
                let inclusive = Self::Scan(combine).evaluate(scalar, lanes);
                [&[combine.identity(scalar)], &inclusive[..lanes.len() - 1]].concat()
            }
        }
    }
}
