//! Sub-groups in debug code, whose work-items take turns. Each waits at a meeting until none of its sub-group is running.
//! Those at the earliest meeting then go on together, which keeps the same lanes together as a gang's masks do.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use kernel_ir::passes::{Edit, Library, edit, make_reducible, prepend, with_builder};
use kernel_ir::sub_group::{self, Meeting};
use kernel_ir::{Builder, Comparison, Function, Host, HostFunction, Module, Op, Scalar, SubGroupOp, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Takes a meeting's rank in its function, a [`Request`] and the bits of two operands, and gives those of the result.
pub(super) const MEET: &str = "clift_meet";

#[derive(Clone, Copy)]
pub(super) enum Request {
    /// A call with meetings in it starts, or has returned. Neither waits.
    Enter,
    Leave,
    Operate(SubGroupOp, Scalar),
}

impl Request {
    fn to_word(self) -> u64 {
        match self {
            Self::Enter => 0,
            Self::Leave => 1,
            Self::Operate(op, scalar) => {
                (SubGroupOp::all().take_while(|&other| other != op).count() as u64) << 16 | (scalar as u64) << 8 | 2
            }
        }
    }

    pub fn from_word(word: u64) -> Self {
        match (word, SubGroupOp::all().nth((word >> 16) as usize)) {
            (0, _) => Self::Enter,
            (2.., Some(op)) => Self::Operate(op, Scalar::ALL[usize::from((word >> 8) as u8)]),
            _ => Self::Leave,
        }
    }
}

pub(super) fn declare(module: &mut Module) {
    module.host_function(HostFunction {
        name: MEET.into(),
        params: vec![Type::I64; 4],
        result: Type::I64,
        pure: false,
    });
}

/// Turns each of a function's meetings into calls of the host.
pub(super) fn call_host_at_meetings(function: &mut Function, library: &Library) {
    let mut hosts = library.module.host_functions.iter();
    let host: Host = hosts.find(|(_, host)| host.name == MEET).expect("debug code has its helpers").0;
    let meet = |b: &mut Builder, rank: usize, request: Request, operands: &[Value]| {
        let mut args = [rank as u64, request.to_word(), 0, 0].map(|word| b.bits(Type::I64, word));
        for (arg, &operand) in args[2..].iter_mut().zip(operands) {
            let bits = b.bitcast(b.ty(operand).as_int(), operand);
            *arg = b.resize_int(bits, Scalar::I64, false);
        }
        b.emit(Op::CallHost(host), Type::I64, &args)
    };
    make_reducible(function);
    let mut ranks = FxHashMap::default();
    for (rank, meeting) in sub_group::meetings(function, |id| library.summary(id).crosses_lanes).into_iter().enumerate()
    {
        match meeting {
            Meeting::At(value) => _ = ranks.insert(value, rank),
            Meeting::Turn(header) => with_builder(function, |b| {
                let block = &b.blocks[header];
                b.loc = block.insts.first().map_or(block.terminator_loc, |&first| b.values[first].loc);
                prepend(b, header, |b| meet(b, rank, Request::Operate(SubGroupOp::Barrier, Scalar::Void), &[]));
            }),
        }
    }
    edit(function, |b, value| {
        let Some(&rank) = ranks.get(&value) else { return Edit::Keep };
        let (op, ty, args) = (b.op(value), b.ty(value), b.values[value].args.clone());
        let Op::SubGroup(op) = op else {
            meet(b, rank, Request::Enter, &[]);
            let result = b.emit(op, ty, &args);
            meet(b, rank, Request::Leave, &[]);
            return Edit::Replace(result);
        };
        let bits = meet(b, rank, Request::Operate(op, ty.scalar), &args);
        Edit::Replace(match ty {
            Type::VOID => bits,
            Type::BOOL => b.compare_imm(Comparison::Ne, bits, 0),
            _ => {
                let bits = b.resize_int(bits, ty.as_int().scalar, false);
                b.bitcast(ty, bits)
            }
        })
    });
}

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Running,
    Meeting(SubGroupOp, Scalar, [u64; 2]),
    AtBarrier,
    Returned,
}

#[derive(Clone, Default)]
struct Lane {
    state: State,
    /// The rank of each call that it is in, and then that of its meeting.
    path: SmallVec<[u64; 4]>,
    result: u64,
}

/// Where the work-items of one group are. Each method takes a work-item's local linear id.
pub(super) struct Roll {
    size: usize,
    lanes: Mutex<Vec<Lane>>,
}

impl Roll {
    pub fn new(sub_group_size: u32) -> Self {
        Self { size: sub_group_size as usize, lanes: Mutex::default() }
    }

    fn lanes(&self) -> MutexGuard<'_, Vec<Lane>> {
        self.lanes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn begin(&self, items: usize) {
        *self.lanes() = vec![Lane::default(); items];
    }

    /// `pass` lets the others have a turn.
    pub fn meet(&self, item: usize, rank: u64, request: Request, operands: [u64; 2], pass: impl Fn()) -> u64 {
        match request {
            Request::Enter => self.lanes()[item].path.push(rank),
            Request::Leave => _ = self.lanes()[item].path.pop(),
            Request::Operate(op, scalar) => {
                self.lanes()[item].path.push(rank);
                self.wait(item, State::Meeting(op, scalar, operands), pass);
                let lane = &mut self.lanes()[item];
                lane.path.pop();
                return lane.result;
            }
        }
        0
    }

    /// Other sub-groups may have any number of meetings on their way here, so one turn is not enough.
    pub fn barrier(&self, item: usize, pass: impl Fn()) {
        self.wait(item, State::AtBarrier, pass);
    }

    pub fn end(&self, item: usize) {
        self.stop(item, State::Returned);
    }

    /// Even the last to arrive passes, so that work-items go on in their order.
    fn wait(&self, item: usize, state: State, pass: impl Fn()) {
        self.stop(item, state);
        pass();
        while !matches!(self.lanes()[item].state, State::Running) {
            pass();
        }
    }

    fn stop(&self, item: usize, state: State) {
        let mut lanes = self.lanes();
        lanes[item].state = state;
        let start = item / self.size * self.size;
        let own: Range<usize> = start..lanes.len().min(start + self.size);
        self.release_earliest(&mut lanes[own]);
        if lanes.iter().rev().all(|lane| matches!(lane.state, State::AtBarrier | State::Returned)) {
            lanes
                .iter_mut()
                .filter(|lane| matches!(lane.state, State::AtBarrier))
                .for_each(|lane| lane.state = State::Running);
        }
    }

    fn release_earliest(&self, lanes: &mut [Lane]) {
        if lanes.iter().rev().any(|lane| matches!(lane.state, State::Running)) {
            return;
        }
        let waiting = lanes.iter().filter(|lane| matches!(lane.state, State::Meeting(..)));
        let Some(Lane { state: State::Meeting(op, scalar, _), path, .. }) =
            waiting.min_by_key(|lane| &lane.path).cloned()
        else {
            return;
        };
        let operands_of = |lane: &Lane| match lane.state {
            State::Meeting(.., operands) if lane.path == path => Some(operands),
            _ => None,
        };
        let operands: Vec<_> = (0..self.size).map(|at| lanes.get(at).and_then(operands_of)).collect();
        for ((lane, result), operands) in lanes.iter_mut().zip(op.evaluate(scalar, &operands)).zip(&operands) {
            if operands.is_some() {
                (lane.state, lane.result) = (State::Running, result);
            }
        }
    }
}
