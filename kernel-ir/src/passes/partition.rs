//! Finds the slots whose addresses go nowhere, and cuts each into parts that can be values.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;

use super::edit::{Edit, edit};
use crate::{Access, Builder, Function, Op, Scalar, Slot, Space, Type, Value};

/// The longest copy that is made into loads and stores.
const COPY_LIMIT: u32 = 1024;
/// The largest part that overlapping accesses may be merged into: a `double16`.
const PART_LIMIT: u32 = 128;
/// How many copies in a row the types of a struct's members are carried through.
const COPY_CHAIN_LIMIT: usize = 8;

/// A range of a slot, and the type that it is read or held as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Part {
    pub offset: u32,
    scalar: Scalar,
    lanes: u16,
}

impl Part {
    fn new(offset: u32, ty: Type) -> Self {
        Self { offset, scalar: ty.scalar, lanes: ty.lanes }
    }

    pub fn ty(self) -> Type {
        Type::new(self.scalar, self.lanes)
    }

    pub fn end(self) -> u32 {
        self.offset + self.ty().bytes()
    }
}

/// The slot and the constant offset that an address is.
pub fn locate(function: &Function, mut address: Value) -> Option<(Slot, i64)> {
    let mut total = 0i64;
    loop {
        if let Op::SlotAddress(slot) = function.op(address) {
            return Some((slot, total));
        }
        let (base, offset) = function.split_address(address);
        if base == address {
            return None;
        }
        (address, total) = (base, total.wrapping_add(offset));
    }
}

#[derive(Default)]
struct Survey {
    escapes: SecondaryMap<Slot, bool>,
    accesses: SecondaryMap<Slot, BTreeSet<Part>>,
    block_moves: Vec<Value>,
}

impl Survey {
    fn new(function: &Function) -> Self {
        let mut this = Self::default();
        for value in function.insts() {
            let (op, args) = (function.op(value), function.args(value));
            for (at, &arg) in args.iter().enumerate().filter(|&(_, &arg)| function.ty(arg) == Type::PTR) {
                let Some((slot, offset)) = locate(function, arg) else { continue };
                let holds =
                    |bytes: u32| (0..=i64::from(function.slots[slot].bytes) - i64::from(bytes)).contains(&offset);
                let ty = if matches!(op, Op::Store(_)) { function.ty(args[1]) } else { function.ty(value) };
                match op {
                    Op::Load(access) | Op::Store(access) if at == 0 && !access.volatile && holds(ty.bytes()) => {
                        this.accesses[slot].insert(Part::new(offset as u32, ty));
                    }
                    Op::Copy { bytes, .. } | Op::Zero { bytes, .. } if bytes <= COPY_LIMIT && holds(bytes) => {
                        this.block_moves.push(value);
                    }
                    Op::PtrAdd if function.split_address(value).0 != value => {}
                    _ => this.escapes[slot] = true,
                }
            }
        }
        for value in function.blocks.values().flat_map(|block| block.terminator.uses()) {
            if let Some((slot, _)) = locate(function, value) {
                this.escapes[slot] = true;
            }
        }
        this
    }

    fn candidate(&self, function: &Function, address: Value) -> Option<(Slot, u32)> {
        locate(function, address).filter(|&(slot, _)| !self.escapes[slot]).map(|(slot, offset)| (slot, offset as u32))
    }

    /// The accesses that lie inside a range, measured from its start.
    fn within(&self, (slot, start): (Slot, u32), bytes: u32) -> impl Iterator<Item = Part> {
        let parts = self.accesses[slot].range(Part::new(start, Type::VOID)..Part::new(start + bytes, Type::VOID));
        parts
            .filter(move |part| part.end() <= start + bytes)
            .map(move |&part| Part { offset: part.offset - start, ..part })
    }

    /// Lets each side of a copy learn the types that the other is accessed as.
    fn share_types(&mut self, function: &Function) {
        for _ in 0..COPY_CHAIN_LIMIT {
            let mut learned = false;
            for &value in &self.block_moves {
                let (Op::Copy { bytes, .. }, &[to, from]) = (function.op(value), function.args(value)) else {
                    continue;
                };
                let (Some(to), Some(from)) = (self.candidate(function, to), self.candidate(function, from)) else {
                    continue;
                };
                for (teacher, (slot, start)) in [(to, from), (from, to)] {
                    for part in self.within(teacher, bytes).collect::<Vec<_>>() {
                        learned |= self.accesses[slot].insert(Part { offset: part.offset + start, ..part });
                    }
                }
            }
            if !learned {
                break;
            }
        }
    }

    /// Parts that tile a range, following its accesses where it has any.
    fn tiling(&self, start: (Slot, u32), bytes: u32) -> Vec<Part> {
        let mut tiles: Vec<Part> = Vec::new();
        let fill_to = |tiles: &mut Vec<Part>, end: u32| loop {
            let at = tiles.last().map_or(0, |part| part.end());
            let Some(size) =
                [4, 2, 1].into_iter().find(|&size| (start.1 + at).is_multiple_of(size) && at + size <= end)
            else {
                break;
            };
            tiles.push(Part::new(at, Scalar::int(size * 8).into()));
        };
        for part in merge(self.within(start, bytes)).unwrap_or_default() {
            fill_to(&mut tiles, part.offset);
            tiles.push(part);
        }
        fill_to(&mut tiles, bytes);
        tiles
    }

    fn expand(&self, b: &mut Builder, value: Value) -> Option<()> {
        let (to, from, bytes) = match b.op(value) {
            Op::Copy { to, from, bytes } => (to, Some(from), bytes),
            Op::Zero { space, bytes } => (space, None, bytes),
            _ => return None,
        };
        let args = b.values[value].args.clone();
        let start = args.iter().find_map(|&address| self.candidate(b, address))?;
        let tiles = self.tiling(start, bytes);
        let read = |b: &mut Builder, part: &Part, from: Space| {
            let address = b.ptr_add_imm(args[1], part.offset.into());
            b.load(part.ty(), address, Access::to(from))
        };
        let values: Vec<Value> = tiles
            .iter()
            .map(|part| if let Some(from) = from { read(b, part, from) } else { b.bits(part.ty(), 0) })
            .collect();
        for (part, value) in tiles.iter().zip(values) {
            let address = b.ptr_add_imm(args[0], part.offset.into());
            b.store(address, value, Access::to(to));
        }
        Some(())
    }
}

/// Joins sorted accesses that overlap. `None` if a part would be too large.
fn merge(accesses: impl Iterator<Item = Part>) -> Option<Vec<Part>> {
    let mut parts: Vec<Part> = Vec::new();
    for access in accesses {
        let Some(last) = parts.last_mut().filter(|last| access.offset < last.end()) else {
            parts.push(access);
            continue;
        };
        if access.end() <= last.end() {
            continue;
        }
        let bytes = access.end() - last.offset;
        let scalar =
            if bytes % access.scalar.bytes() == 0 && access.scalar != Scalar::Ptr { access.scalar } else { Scalar::I8 };
        if access.offset == last.offset {
            *last = access;
        } else if bytes <= PART_LIMIT {
            *last = Part::new(last.offset, Type::new(scalar, (bytes / scalar.bytes()) as u16));
        } else {
            return None;
        }
    }
    Some(parts)
}

/// The parts of each slot that can be promoted, in order. Copies to and from those slots become loads and stores.
pub fn partition(function: &mut Function) -> SecondaryMap<Slot, Vec<Part>> {
    let mut survey = Survey::new(function);
    if !survey.block_moves.is_empty() {
        survey.share_types(function);
        edit(function, |b, value| survey.expand(b, value).map_or(Edit::Keep, |()| Edit::Remove));
        survey = Survey::new(function);
    }
    let mut parts = SecondaryMap::new();
    for slot in function.slots.keys().filter(|&slot| !survey.escapes[slot]) {
        parts[slot] = merge(survey.accesses[slot].iter().copied()).unwrap_or_default();
    }
    parts
}

/// The lane type through which `ty` at `offset` can be picked out of `whole`.
fn common_lane(whole: Type, offset: u32, ty: Type) -> Scalar {
    let divides = |scalar: &Scalar| [offset, ty.bytes(), whole.bytes()].iter().all(|size| size % scalar.bytes() == 0);
    let choices = [whole.scalar, ty.scalar, Scalar::I32, Scalar::I16];
    choices.into_iter().filter(|&scalar| scalar != Scalar::Ptr).find(divides).unwrap_or(Scalar::I8)
}

fn as_lanes(b: &mut Builder, value: Value, lane: Scalar) -> Value {
    b.bitcast(Type::new(lane, (b.ty(value).bytes() / lane.bytes()) as u16), value)
}

/// What a load of `ty` at `offset` into `whole` gives.
pub fn read_part(b: &mut Builder, whole: Value, offset: u32, ty: Type) -> Value {
    if b.ty(whole).bytes() == ty.bytes() {
        return b.bitcast(ty, whole);
    }
    let lane = common_lane(b.ty(whole), offset, ty);
    let lanes = as_lanes(b, whole, lane);
    let picks: Vec<u16> =
        (offset..offset + ty.bytes()).step_by(lane.bytes() as usize).map(|at| (at / lane.bytes()) as u16).collect();
    let picked = b.shuffle(&[lanes], &picks);
    b.bitcast(ty, picked)
}

/// What `whole` is after a store of `value` at `offset` into it.
pub fn write_part(b: &mut Builder, whole: Value, offset: u32, value: Value) -> Value {
    let (whole_ty, ty) = (b.ty(whole), b.ty(value));
    if whole_ty.bytes() == ty.bytes() {
        return b.bitcast(whole_ty, value);
    }
    let lane = common_lane(whole_ty, offset, ty);
    let [old, new] = [whole, value].map(|value| as_lanes(b, value, lane));
    let (total, first) = (b.ty(old).lanes, (offset / lane.bytes()) as u16);
    let written = first..first + b.ty(new).lanes;
    let merged = if written.len() == 1 {
        b.insert(old, first, new)
    } else {
        let picks: Vec<u16> =
            (0..total).map(|at| if written.contains(&at) { total + at - first } else { at }).collect();
        b.shuffle(&[old, new], &picks)
    };
    b.bitcast(whole_ty, merged)
}
