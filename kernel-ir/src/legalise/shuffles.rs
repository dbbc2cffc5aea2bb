//! Gathers lanes from any number of registers into one, with shuffles of two.
//!
//! Whole 16-byte halves move first, so that the rest never crosses between halves; a machine with 64-byte registers has
//! no need of that. Where more than two registers feed a result, the early steps prefer standard interleavings, which sibling results then share: a transposition comes
//! out at its textbook cost.

use smallvec::SmallVec;

use super::ANY_LANE;
use crate::{Builder, Function, Op, Type, Value};

/// A register and a lane of it, or `None` where any value will do.
pub(super) type Source = Option<(Value, u16)>;

/// The byte that each byte of a legalised shuffle's result comes from, as an operand's number and an offset.
pub fn byte_pattern(function: &Function, shuffle: Value) -> SmallVec<[Option<(u8, u8)>; 32]> {
    let Op::Shuffle(pattern) = function.op(shuffle) else { unreachable!("{shuffle} is not a shuffle") };
    let (size, first) = (function.ty(shuffle).scalar.bytes() as u16, function.ty(function.args(shuffle)[0]).lanes);
    let byte = |lane: u16, within: u16| match lane {
        ANY_LANE => None,
        _ if lane < first => Some((0, (lane * size + within) as u8)),
        _ => Some((1, ((lane - first) * size + within) as u8)),
    };
    function.patterns[pattern].iter().flat_map(|&lane| (0..size).map(move |within| byte(lane, within))).collect()
}

fn distinct<T: Copy + Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.collect();
    items.sort_unstable();
    items.dedup();
    items
}

/// One instruction, or none, for lanes of at most two registers.
fn shuffle(b: &mut Builder, ty: Type, lanes: &[Source]) -> Value {
    let registers = distinct(lanes.iter().flatten().map(|&(register, _)| register));
    let Some(&first) = registers.first() else { return b.undef(ty) };
    let stays = |(at, source): (usize, &Source)| source.is_none_or(|source| source == (first, at as u16));
    if b.ty(first) == ty && lanes.iter().enumerate().all(stays) {
        return first;
    }
    let number = |(register, lane)| if register == first { lane } else { b.ty(first).lanes + lane };
    let pattern: Vec<u16> = lanes.iter().map(|source| source.map_or(ANY_LANE, number)).collect();
    let pattern = b.pattern(&pattern);
    b.append(Op::Shuffle(pattern), ty, &registers)
}

/// A register of type `ty` whose first lanes are `wanted`.
pub(super) fn assemble(b: &mut Builder, ty: Type, wanted: &[Source]) -> Value {
    let mut lanes = wanted.to_vec();
    lanes.resize(ty.lanes.into(), None);
    lanes.iter_mut().for_each(|source| _ = source.take_if(|&mut (register, _)| b.op(register) == Op::Undef));
    let registers = distinct(lanes.iter().flatten().map(|&(register, _)| register));
    if registers.iter().all(|&register| b.is_constant(register)) {
        let bits = |&source: &Source| source.and_then(|(register, lane)| b.constant_lane(register, lane.into()));
        let filler = lanes.iter().find_map(bits).unwrap_or(0);
        let bits: Vec<u64> = lanes.iter().map(|source| bits(source).unwrap_or(filler)).collect();
        return b.lane_bits(ty.scalar, bits);
    }
    if registers.iter().map(|&register| b.ty(register)).chain([ty]).any(|ty| ty.bytes() == 64) {
        return permute(b, ty, registers, lanes);
    }
    let per_half = (16 / ty.scalar.bytes()) as u16;
    let feeders: Vec<Vec<(Value, u16)>> = lanes
        .chunks(per_half.into())
        .map(|half| distinct(half.iter().flatten().map(|&(register, lane)| (register, lane / per_half))))
        .collect();
    let most = feeders.iter().map(Vec::len).max().unwrap_or(0);
    let crosses = most > 1 || feeders.iter().zip(0..).any(|(halves, at)| halves.iter().any(|&(_, half)| half != at));
    if registers.len() == 1 && crosses && ty.bytes() > 16 && ty.scalar.bytes() >= 4 {
        return shuffle(b, ty, &lanes);
    }
    let operands: Vec<Value> = (0..most)
        .map(|number| {
            let half_lanes = |halves: &Vec<(Value, u16)>| {
                let half = halves.get(number).copied();
                (0..per_half).map(move |lane| half.map(|(register, half)| (register, half * per_half + lane)))
            };
            shuffle(b, ty, &feeders.iter().flat_map(half_lanes).collect::<Vec<_>>())
        })
        .collect();
    for (at, source) in (0u16..).zip(&mut lanes) {
        let Some((register, lane)) = *source else { continue };
        let number = feeders[usize::from(at / per_half)].partition_point(|&half| half < (register, lane / per_half));
        *source = Some((operands[number], at / per_half * per_half + lane % per_half));
    }
    in_pairs(b, ty, operands, lanes, |b, pair, unit, lanes| combine(b, ty, per_half, pair, unit, lanes))
}

/// Combines `operands` two at a time until one shuffle gives `lanes`.
fn in_pairs(
    b: &mut Builder,
    ty: Type,
    mut operands: Vec<Value>,
    mut lanes: Vec<Source>,
    combine: impl Fn(&mut Builder, [Value; 2], u16, &mut [Source]) -> Value,
) -> Value {
    let mut unit = 1;
    while operands.len() > 2 {
        let combined = operands.chunks(2).map(|pair| match *pair {
            [x, y] => combine(b, [x, y], unit, &mut lanes),
            _ => pair[0],
        });
        operands = combined.collect();
        unit *= 2;
    }
    shuffle(b, ty, &lanes)
}

/// For a machine that can shuffle any lanes of two registers.
fn permute(b: &mut Builder, ty: Type, operands: Vec<Value>, lanes: Vec<Source>) -> Value {
    let widest = ty.with_lanes((64 / ty.scalar.bytes()) as u16);
    in_pairs(b, ty, operands, lanes, |b, pair, unit, lanes| {
        let each = pair.map(|register| b.ty(register).lanes);
        if each[0] != each[1] || each[0] == widest.lanes {
            return combine(b, widest, widest.lanes, pair, unit, lanes);
        }
        let joined = pair.into_iter().flat_map(|register| (0..each[0]).map(move |lane| Some((register, lane))));
        let layout: Vec<Source> = joined.collect();
        rearrange(b, ty.with_lanes(2 * each[0]), pair, Some(layout), lanes)
    })
}

/// Makes one register that holds all that `lanes` needs from `pair`, and points `lanes` at it. `unit` is how many
/// lanes earlier steps have brought together. No lane leaves its `per_half`.
fn combine(b: &mut Builder, ty: Type, per_half: u16, pair: [Value; 2], unit: u16, lanes: &mut [Source]) -> Value {
    let is_ours = |source: &(Value, u16)| pair.contains(&source.0);
    let interleaved = |unit: u16, upper: u16| -> Vec<Source> {
        let source = |at: u16| {
            let (start, within) = (at / per_half * per_half, at % per_half);
            let lane = start + upper * per_half / 2 + within / (2 * unit) * unit + within % unit;
            Some((pair[usize::from(within / unit % 2)], lane))
        };
        (0..ty.lanes).map(source).collect()
    };
    let holds_all = |layout: &Vec<Source>| {
        lanes.iter().flatten().copied().filter(is_ours).all(|source| layout.contains(&Some(source)))
    };
    let alternate = |odd: u16| -> Vec<Source> {
        (0..ty.lanes).map(|at| Some((pair[usize::from(2 * at / ty.lanes)], (2 * at + odd) % ty.lanes))).collect()
    };
    let interleavings = (0..2).filter(|_| unit < per_half).map(|upper| interleaved(unit, upper));
    let standard = interleavings.chain((0..2).filter(|_| ty.bytes() == 64).map(alternate)).find(holds_all);
    let is_level = pair.iter().all(|&register| b.ty(register) == ty);
    rearrange(b, ty, pair, standard.filter(|_| is_level), lanes)
}

/// Shuffles `pair` into the `standard` layout, or else each lane to where `lanes` wants it, and points `lanes` there.
fn rearrange(
    b: &mut Builder,
    ty: Type,
    pair: [Value; 2],
    standard: Option<Vec<Source>>,
    lanes: &mut [Source],
) -> Value {
    let (is_standard, is_ours) = (standard.is_some(), |source: &(Value, u16)| pair.contains(&source.0));
    let mut layout = standard.unwrap_or_else(|| lanes.iter().map(|source| source.filter(is_ours)).collect());
    layout.resize(ty.lanes.into(), None);
    let combined = shuffle(b, ty, &layout);
    for (at, source) in lanes.iter_mut().enumerate().filter(|(_, source)| source.as_ref().is_some_and(is_ours)) {
        let place = layout.iter().position(|held| held == source).filter(|_| is_standard).unwrap_or(at);
        *source = Some((combined, place as u16));
    }
    combined
}
