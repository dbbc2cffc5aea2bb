//! Replaces an access to a small private array, at an index that differs between work-items, with a selection for each
//! element that it can reach. That costs a gang less than a gather or a scatter.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::privatise::{element_sizes, owners};
use crate::BinaryOp::*;
use crate::passes::{Edit, Effort, edit, optimise};
use crate::{Access, Builder, CastOp, Comparison, Function, Op, Range, Scalar, Slot, Type, Value, Values};

/// So few selections are worth it even one work-item at a time.
pub(super) const FEW_ELEMENTS: usize = 8;
/// More are never worth it.
pub(super) const MANY_ELEMENTS: usize = 32;
/// The most selections that a function may gain.
const SELECTION_LIMIT: usize = 8000;

/// The elements that an access can reach, and the index that chooses among them.
struct Reach {
    /// The index is the sum of these.
    terms: Values,
    /// Each value that the index can have, and the bytes from the start of the array that it leads to.
    cases: Vec<(i64, i64)>,
}

impl Reach {
    /// `None` if it has more than `limit` cases, or none.
    fn of(function: &Function, mut address: Value, (size, bytes): (i64, i64), limit: usize) -> Option<Self> {
        let (mut terms, mut scale, mut offset) = (Values::new(), 1i64, 0i64);
        while let (Op::PtrAdd, &[base, step]) = (function.op(address), function.args(address)) {
            match function.signed_constant(step) {
                Some(constant) => offset = offset.checked_add(constant)?,
                None => terms.push(step),
            }
            address = base;
        }
        if let [index] = &mut terms[..] {
            while let Some((inner, factor, added)) = as_affine(function, *index) {
                offset = offset.checked_add(added.checked_mul(scale)?)?;
                (*index, scale) = (inner, scale.checked_mul(factor)?);
            }
        }
        let range = if let [index] = terms[..] { function.range(index) } else { Range::of_type(Scalar::I32) };
        let case = |at: i64| {
            let distance = at.checked_sub(offset)?;
            let index = distance.checked_div(scale).filter(|index| (range.min..=range.max).contains(index))?;
            (distance % scale == 0).then_some((index, at))
        };
        let elements = (0..=(bytes - size).min(1 << 12)).step_by(size as usize);
        let cases: Vec<_> = elements.filter_map(case).take(limit + 1).collect();
        (bytes <= 1 << 12 && (1..=limit).contains(&cases.len())).then_some(Self { terms, cases })
    }

    fn index(&self, b: &mut Builder, current: impl Fn(Value) -> Value) -> Value {
        if let [index] = self.terms[..] {
            return current(index);
        }
        self.terms.iter().fold(b.int(Type::I32, 0), |sum, &term| {
            let term = b.resize_int(current(term), Scalar::I32, false);
            b.add(sum, term)
        })
    }
}

/// An offset into a small array as another integer, times a constant and plus one, where that cannot wrap.
fn as_affine(function: &Function, value: Value) -> Option<(Value, i64, i64)> {
    let (inner, factor, added) = match (function.op(value), function.args(value)) {
        (Op::Cast(CastOp::SExt | CastOp::ZExt), &[inner]) if function.ty(inner) == Type::I32 => {
            return Some((inner, 1, 0));
        }
        (Op::Binary(op), &[inner, constant]) => match (op, function.signed_constant(constant)?) {
            (Add, added) => (inner, 1, added),
            (Mul, factor) => (inner, factor, 0),
            (Shl, count @ 0..31) => (inner, 1 << count, 0),
            _ => return None,
        },
        _ => return None,
    };
    let scalar = function.ty(value).scalar;
    let scaled = function.range(inner).corners(Range { min: factor, max: factor }, scalar, |x, y| x * y)?;
    scaled.offset(added, scalar).map(|_| (inner, factor, added))
}

/// Gives whether there was an array whose accesses each reach at most `limit` elements. `varies` tells whether a value
/// differs between work-items.
pub(super) fn dissolve(function: &mut Function, limit: usize, varies: impl Fn(Value) -> bool) -> bool {
    let owners = owners(function);
    let sizes = element_sizes(function, &owners);
    let (mut reaches, mut stays) = (FxHashMap::default(), SecondaryMap::<Slot, bool>::new());
    for value in function.insts() {
        let (Op::Load(access) | Op::Store(access)) = function.op(value) else { continue };
        let address = function.args(value)[0];
        let Some(slot) = owners[address].filter(|_| varies(address)) else { continue };
        let shape =
            sizes[slot].filter(|_| !access.volatile).map(|size| (size.into(), function.slots[slot].bytes.into()));
        match shape.and_then(|shape| Reach::of(function, address, shape, limit)) {
            Some(reach) => _ = reaches.insert(value, (slot, reach)),
            None => stays[slot] = true,
        }
    }
    reaches.retain(|_, (slot, _)| !stays[*slot]);
    if !(1..=SELECTION_LIMIT).contains(&reaches.values().map(|(_, reach)| reach.cases.len()).sum()) {
        return false;
    }
    let mut dissolver = Dissolver::default();
    edit(function, |b, value| match (reaches.get(&value), b.op(value)) {
        (Some((slot, reach)), Op::Load(access) | Op::Store(access)) => dissolver.access(b, value, *slot, reach, access),
        _ => Edit::Keep,
    });
    optimise(function, Effort::Full, &mut ());
    true
}

#[derive(Default)]
struct Dissolver {
    /// What each load has become.
    replaced: FxHashMap<Value, Value>,
    /// For each of those, its address and the elements that it chose from.
    loaded: FxHashMap<Value, (Value, Vec<(i64, Value)>)>,
}

impl Dissolver {
    fn access(&mut self, b: &mut Builder, value: Value, slot: Slot, reach: &Reach, access: Access) -> Edit {
        let (address, stored) = (b.args(value)[0], b.args(value).get(1).copied());
        let (ty, start) = (b.ty(stored.unwrap_or(value)), b.slot_address(slot));
        let index = reach.index(b, |term| *self.replaced.get(&term).unwrap_or(&term));
        let places: Values = reach.cases.iter().map(|&(_, at)| b.ptr_add_imm(start, at)).collect();
        let elements: Vec<_> =
            reach.cases.iter().zip(&places).map(|(&(case, _), &place)| (case, b.load(ty, place, access))).collect();
        let Some(stored) = stored else {
            let chosen = choose(b, index, &elements, MANY_ELEMENTS);
            self.replaced.insert(value, chosen);
            self.loaded.insert(chosen, (address, elements));
            return Edit::Replace(chosen);
        };
        // In `counts[i]++`, each element can be updated by itself, with no wait for the choice among them.
        let update = match (b.op(stored), b.args(stored)) {
            (Op::Binary(op @ (Add | Sub | FAdd)), &[old, operand]) => {
                self.loaded.get(&old).filter(|(from, _)| *from == address).map(|(_, olds)| (op, olds, operand))
            }
            _ => None,
        };
        for (number, (&place, (case, element))) in places.iter().zip(elements).enumerate() {
            let new = update.map_or(stored, |(op, olds, operand)| b.binary(op, olds[number].1, operand));
            let is_meant = b.compare_imm(Comparison::Eq, index, case);
            let new = b.select(is_meant, new, element);
            b.store(place, new, access);
        }
        Edit::Remove
    }
}

/// The element at `index`. Where a search keeps its best index so far, the same selections keep that element.
fn choose(b: &mut Builder, index: Value, elements: &[(i64, Value)], depth: usize) -> Value {
    if let (Op::Select, &[condition, x, y], 1..) = (b.op(index), b.args(index), depth)
        && (b.is_constant(x) || b.is_constant(y))
    {
        let [x, y] = [x, y].map(|index| choose(b, index, elements, depth - 1));
        return b.select(condition, x, y);
    }
    let range = b.range(index);
    let mut reached = elements.iter().filter(|(case, _)| (range.min..=range.max).contains(case));
    let first = reached.next().unwrap_or(&elements[0]).1;
    reached.fold(first, |earlier, &(case, element)| {
        let is_meant = b.compare_imm(Comparison::Eq, index, case);
        b.select(is_meant, element, earlier)
    })
}
