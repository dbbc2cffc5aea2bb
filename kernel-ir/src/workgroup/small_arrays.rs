//! Turns a small private array that work-items index differently into values, since a selection for each element costs
//! a gang less than a gather or a scatter.

use cranelift_entity::SecondaryMap;

use super::privatise::{element_sizes, owners};
use crate::passes::{Edit, Effort, edit, optimise};
use crate::{BinaryOp, Builder, Comparison, Function, Op, Scalar, Slot, Type, Value};

const ELEMENT_LIMIT: u32 = 8;

/// Gives whether there was such an array. `varies` tells whether an offset differs between work-items.
pub(super) fn dissolve(function: &mut Function, varies: impl Fn(Value) -> bool) -> bool {
    let owners = owners(function);
    let sizes = element_sizes(function, &owners);
    let mut counts: SecondaryMap<Slot, u32> = SecondaryMap::new();
    for value in function.insts().filter(|&value| function.op(value) == Op::PtrAdd) {
        let Some(slot) = owners[value].filter(|_| varies(function.args(value)[1])) else { continue };
        let count = sizes[slot].map(|size| function.slots[slot].bytes / size);
        if let Some(count @ 1..=ELEMENT_LIMIT) = count {
            counts[slot] = count;
        }
    }
    if counts.is_empty() {
        return false;
    }
    edit(function, |b, value| {
        let (Op::Load(access) | Op::Store(access)) = b.op(value) else { return Edit::Keep };
        let (address, stored) = (b.args(value)[0], b.args(value).get(1).copied());
        let count = owners[address].map_or(0, |slot| counts[slot]);
        if count == 0 || access.volatile {
            return Edit::Keep;
        }
        let (ty, (start, offset)) = (b.ty(stored.unwrap_or(value)), start_and_offset(b, address));
        let mut loaded = None;
        for at in (0..count).map(|element| i64::from(element * ty.bytes())) {
            let (place, is_meant) = (b.ptr_add_imm(start, at), b.compare_imm(Comparison::Eq, offset, at));
            let element = b.load(ty, place, access);
            match stored {
                Some(stored) => {
                    let new = b.select(is_meant, stored, element);
                    b.store(place, new, access);
                }
                None => loaded = Some(loaded.map_or(element, |earlier| b.select(is_meant, element, earlier))),
            }
        }
        loaded.map_or(Edit::Remove, Edit::Replace)
    });
    optimise(function, Effort::Full, &mut ());
    true
}

/// An address in a slot as the slot's own, and the bytes from there.
fn start_and_offset(b: &mut Builder, mut address: Value) -> (Value, Value) {
    let mut offset = b.int(Type::I32, 0);
    while let (Op::PtrAdd, &[base, step]) = (b.op(address), b.args(address)) {
        let step = b.resize_int(step, Scalar::I32, false);
        (address, offset) = (base, b.binary(BinaryOp::Add, offset, step));
    }
    (address, offset)
}
