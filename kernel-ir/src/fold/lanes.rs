//! Moving lanes about: each lane is traced back to the instruction that computed it.

use smallvec::SmallVec;

use crate::{Access, Builder, Function, Op, Space, Type, Value, Values};

/// One lane of a value, which may be a scalar.
pub(crate) type Pick = (Value, u16);

/// How far a lane is traced through chains of insertions.
const TRACE_LIMIT: usize = 32;

pub(super) fn fold(b: &mut Builder, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
    match op {
        Op::Splat => match b.op(args[0]) {
            op @ (Op::Const(_) | Op::Undef) => Some(b.floating(op, ty, &[])),
            _ => None,
        },
        Op::Build if args.iter().all(|&arg| arg == args[0]) => Some(b.splat(args[0], ty.lanes)),
        Op::Build if b.simplifies() && args.iter().all(|&arg| matches!(b.op(arg), Op::Extract(_))) => {
            let picks: Vec<Pick> = args.iter().map(|&arg| (arg, 0)).collect();
            let sources: Vec<Value> = args.iter().map(|&arg| b.args(arg)[0]).collect();
            (distinct(&sources).len() <= 2).then(|| gather_lanes(b, &picks))
        }
        Op::Extract(lane) if b.simplifies() || b.is_floating(args[0]) => Some(gather_lanes(b, &[(args[0], lane)])),
        Op::Insert(lane)
            if b.simplifies() && matches!(b.op(args[0]), Op::Build | Op::Const(_) | Op::Undef | Op::Splat) =>
        {
            let lanes: Values =
                (0..ty.lanes).map(|at| if at == lane { args[1] } else { b.extract(args[0], at) }).collect();
            Some(b.build(&lanes))
        }
        Op::Shuffle(pattern) if b.simplifies() => Some(b.shuffle(args, &b.patterns[pattern].clone())),
        _ => None,
    }
}

fn distinct(values: &[Value]) -> Values {
    let mut seen = Values::new();
    for value in values {
        if !seen.contains(value) {
            seen.push(*value);
        }
    }
    seen
}

/// Where each of `sources` starts when they are laid end to end.
pub(crate) fn lane_starts(function: &Function, sources: &[Value]) -> SmallVec<[u16; 4]> {
    let advance = |next: &mut u16, &source| Some(std::mem::replace(next, *next + function.ty(source).lanes));
    sources.iter().scan(0, advance).collect()
}

pub(crate) fn pick(sources: &[Value], starts: &[u16], lane: u16) -> Pick {
    let source = starts.partition_point(|&start| start <= lane) - 1;
    (sources[source], lane - starts[source])
}

/// Follows a lane through shuffles and, if `to_scalars`, through the instructions that put scalars into vectors.
fn trace(function: &Function, mut pick_of: Pick, to_scalars: bool) -> Pick {
    for _ in 0..TRACE_LIMIT {
        let (value, lane) = pick_of;
        let args = function.args(value);
        pick_of = match function.op(value) {
            Op::Shuffle(pattern) => pick(args, &lane_starts(function, args), function.patterns[pattern][lane as usize]),
            Op::Extract(at) => (args[0], at),
            Op::Splat if to_scalars => (args[0], 0),
            Op::Build if to_scalars => (args[lane as usize], 0),
            Op::Insert(at) if to_scalars && at == lane => (args[1], 0),
            Op::Insert(_) if to_scalars => (args[0], lane),
            _ => break,
        };
    }
    pick_of
}

/// The value made of the picked lanes.
pub(crate) fn gather_lanes(b: &mut Builder, picks: &[Pick]) -> Value {
    let ty = b.ty(picks[0].0).with_lanes(picks.len() as u16);
    let traced = |b: &Builder, to_scalars| -> Vec<Pick> {
        picks.iter().map(|&pick| if b.simplifies() { trace(b, pick, to_scalars) } else { pick }).collect()
    };
    let is_scalar = |b: &Builder, &(value, _): &Pick| !b.ty(value).is_vector() || b.is_floating(value);
    let deepest = traced(b, true);
    if let Some(loaded) = as_one_load(b, ty, &deepest) {
        return loaded;
    }
    if deepest.iter().all(|&pick| pick == deepest[0]) {
        let scalar = scalar_of(b, deepest[0]);
        return b.splat(scalar, ty.lanes);
    }
    if deepest.iter().all(|pick| is_scalar(b, pick)) {
        let lanes: Values = deepest.iter().map(|&pick| scalar_of(b, pick)).collect();
        return b.build(&lanes);
    }
    let mut picks = traced(b, false);
    for (value, _) in &mut picks {
        if !b.ty(*value).is_vector() {
            *value = b.splat(*value, 2);
        }
    }
    let sources = distinct(&picks.iter().map(|&(value, _)| value).collect::<Vec<_>>());
    let starts = lane_starts(b, &sources);
    let start_of = |value| sources.iter().zip(&starts).find(|(source, _)| **source == value).map_or(0, |(_, &at)| at);
    let lanes: Vec<u16> = picks.iter().map(|&(value, lane)| start_of(value) + lane).collect();
    if b.ty(sources[0]) == ty && lanes.iter().copied().eq(0..ty.lanes) {
        return sources[0];
    }
    let pattern = b.pattern(&lanes);
    b.append(Op::Shuffle(pattern), ty, &sources)
}

/// Lanes of several loads that lie side by side in memory which never changes are one load.
fn as_one_load(b: &mut Builder, ty: Type, picks: &[Pick]) -> Option<Value> {
    let place = |&(value, lane): &Pick| match b.op(value) {
        Op::Load(access @ Access { space: Space::Constant, volatile: false, .. }) => {
            let (base, offset) = b.split_address(b.args(value)[0]);
            Some((access, base, offset.wrapping_add(i64::from(u32::from(lane) * ty.scalar.bytes()))))
        }
        _ => None,
    };
    let (access, base, start) =
        place(&picks[0]).filter(|_| b.simplifies() && picks.iter().any(|pick| pick.0 != picks[0].0))?;
    let mut offsets = (0..).map(|lane| start.wrapping_add(lane * i64::from(ty.scalar.bytes())));
    picks
        .iter()
        .all(|pick| place(pick).map(|(_, base, offset)| (base, offset)) == offsets.next().map(|offset| (base, offset)))
        .then(|| {
            let address = b.ptr_add_imm(base, start);
            b.load(ty, address, Access { align: 1, ..access })
        })
}

fn scalar_of(b: &mut Builder, (value, lane): Pick) -> Value {
    let ty = b.ty(value);
    match b.op(value) {
        _ if !ty.is_vector() => value,
        op @ (Op::Const(_) | Op::Undef) => b.floating(op, ty.lane(), &[]),
        Op::Build => b.args(value)[lane as usize],
        _ => b.append(Op::Extract(lane), ty.lane(), &[value]),
    }
}
