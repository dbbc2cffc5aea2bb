//! Joins a work-item's accesses to neighbouring addresses, such as the members of a struct, into short vectors.
//! The gang then moves whole registers and transposes them, where it would have gathered lane by lane.

use rustc_hash::FxHashMap;

use super::Shapes;
use crate::analysis::{Objects, Place};
use crate::passes::{Edit, edit};
use crate::{Function, Op, Scalar, Type, Value, Values};

/// The most accesses that wait to be joined at once.
const WINDOW: usize = 128;

/// Accesses that become one, in the order of their addresses.
struct Run {
    members: Values,
    /// The member whose place the joined access takes: the first load, or the last store.
    leader: Value,
    ty: Type,
}

/// Says whether it joined any.
pub fn combine_accesses(function: &mut Function, shapes: &Shapes) -> bool {
    let runs = find_runs(function, shapes);
    let places: FxHashMap<Value, (usize, usize)> = runs
        .iter()
        .enumerate()
        .flat_map(|(run, data)| data.members.iter().enumerate().map(move |(at, &member)| (member, (run, at))))
        .collect();
    let mut loaded: FxHashMap<usize, Value> = FxHashMap::default();
    edit(function, |b, value| {
        let Some(&(number, at)) = places.get(&value) else { return Edit::Keep };
        let (run, each) = (&runs[number], b.ty(*b.args(value).get(1).unwrap_or(&value)));
        let start =
            (value == run.leader).then(|| b.ptr_add_imm(b.args(value)[0], -i64::from(at as u32 * each.bytes())));
        match (b.op(value), start) {
            (Op::Load(access), _) => {
                loaded.extend(start.map(|start| (number, b.load(run.ty, start, access))));
                let lanes: Vec<u16> = (0..each.lanes).map(|lane| at as u16 * each.lanes + lane).collect();
                return Edit::Replace(b.shuffle(&[loaded[&number]], &lanes));
            }
            (Op::Store(access), Some(start)) => {
                let parts: Values = run.members.iter().map(|&store| b.args(store)[1]).collect();
                let joined = b.concat(&parts);
                b.store(start, joined, access);
            }
            _ => {}
        }
        Edit::Remove
    });
    !runs.is_empty()
}

fn find_runs(function: &Function, shapes: &Shapes) -> Vec<Run> {
    let objects = Objects::new(function, &shapes.loops.order);
    let mut runs = Vec::new();
    for &block in &shapes.loops.order {
        // Accesses of one kind and type from one base, which nothing so far keeps apart.
        let mut groups: Vec<Vec<(Value, Place)>> = Vec::new();
        for &value in function.blocks[block].insts.iter().filter(|&&value| !function.op(value).is_pure()) {
            let (place, op) = (objects.place(function, value), function.op(value));
            let moved = |value: Value| function.ty(*function.args(value).get(1).unwrap_or(&value));
            let is_kin = |group: &[(Value, Place)]| {
                place.is_some_and(|place| place.base == group[0].1.base)
                    && op.reads_only() == function.op(group[0].0).reads_only()
                    && moved(value) == moved(group[0].0)
            };
            let ends = |group: &mut Vec<(Value, Place)>| match place {
                None => true,
                Some(_) if group.len() == WINDOW => true,
                // A later load would move above this store, wherever from the same base it reads.
                Some(place) if function.op(group[0].0).reads_only() => {
                    !op.reads_only() && place.may_share_object(&group[0].1)
                }
                Some(place) => group.iter().any(|(_, waiting)| waiting.may_overlap(&place)),
            };
            let ended: Vec<_> = groups.extract_if(.., ends).collect();
            runs.extend(ended.into_iter().flat_map(|group| runs_in(function, shapes, group)));
            let Some(place) = place.filter(|place| is_spread(function, shapes, value, place)) else { continue };
            match groups.iter().position(|group| is_kin(group)) {
                Some(at) => groups[at].push((value, place)),
                None if groups.len() < WINDOW => groups.push(vec![(value, place)]),
                None => {}
            }
        }
        runs.extend(groups.into_iter().flat_map(|group| runs_in(function, shapes, group)));
    }
    runs
}

/// Whether the work-items' accesses lie apart from each other.
fn is_spread(function: &Function, shapes: &Shapes, access: Value, place: &Place) -> bool {
    let scalar = function.ty(*function.args(access).get(1).unwrap_or(&access)).scalar;
    let is_apart = shapes.of(place.base).stride().is_none_or(|stride| stride.unsigned_abs() > place.bytes.into());
    is_apart && !matches!(scalar, Scalar::Bool | Scalar::Ptr)
}

fn runs_in(function: &Function, shapes: &Shapes, mut group: Vec<(Value, Place)>) -> Vec<Run> {
    let (first, place) = group[0];
    let (each, is_load) =
        (function.ty(*function.args(first).get(1).unwrap_or(&first)), function.op(first).reads_only());
    let order: FxHashMap<Value, usize> = group.iter().map(|&(value, _)| value).zip(0..).collect();
    // A run as long as the stride makes the gang's whole access contiguous.
    let stride = shapes.of(place.base).stride().filter(|stride| (1..=64).contains(stride));
    let longest = (stride.unwrap_or(16) as u32 / place.bytes).clamp(1, 16) as usize;
    group.sort_by_key(|(_, place)| place.offset);
    let adjacent = group.chunk_by(|(_, x), (_, y)| y.offset.wrapping_sub(x.offset) == x.bytes.into());
    let run = |members: &[(Value, Place)]| {
        let members: Values = members.iter().map(|&(value, _)| value).collect();
        let by_order = members.iter().copied().map(|value| (order[&value], value));
        let (_, leader) = if is_load { by_order.min() } else { by_order.max() }?;
        Some(Run { ty: each.with_lanes(each.lanes * members.len() as u16), members, leader })
    };
    adjacent.flat_map(|members| members.chunks(longest)).filter(|members| members.len() > 1).filter_map(run).collect()
}
