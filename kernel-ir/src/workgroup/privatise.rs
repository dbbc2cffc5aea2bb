//! Gives each of several work-items its own copy of the private objects that are still in memory.
//!
//! Where it can, it interleaves the copies element by element, so that a gang that uses one index reads a vector.

use cranelift_entity::SecondaryMap;

use crate::analysis::Flow;
use crate::passes::{Edit, edit, edit_uses};
use crate::{Access, BinaryOp, Builder, Function, Op, Scalar, Slot, Space, Type, Value};

/// The most elements that a copy or clearing may have and still be done element by element.
const ELEMENT_LIMIT: u32 = 256;

/// Makes every slot hold `copies` objects, and uses number `item` of them.
pub(super) fn privatise(function: &mut Function, item: Value, copies: u32) {
    if function.slots.is_empty() {
        return;
    }
    let mut owners = owners(function);
    let elements = element_sizes(function, &owners);
    let element_of = |owners: &Owners, address: Value| owners[address].and_then(|slot| elements[slot]);
    edit(function, |b, value| {
        let size = b.args(value).iter().filter_map(|&address| element_of(&owners, address)).min();
        size.and_then(|size| move_by_elements(b, value, size)).map_or(Edit::Keep, |()| Edit::Remove)
    });
    owners = self::owners(function);
    edit(function, |b, value| {
        if b.op(value) == Op::PtrAdd && element_of(&owners, value).is_some() {
            b.values[value].args[1] = b.binary_imm(BinaryOp::Mul, b.args(value)[1], copies.into());
        }
        Edit::Keep
    });
    let padded =
        |function: &Function, slot: Slot| function.slots[slot].bytes.next_multiple_of(function.slots[slot].align);
    edit_uses(function, |b, value| {
        let Op::SlotAddress(slot) = b.op(value) else { return value };
        let stride = elements[slot].unwrap_or(padded(b, slot));
        let offset = b.binary_imm(BinaryOp::Mul, item, stride.into());
        b.ptr_add(value, offset)
    });
    for slot in function.slots.keys() {
        function.slots[slot].bytes = padded(function, slot).saturating_mul(copies);
        function.slots[slot].align = function.slots[slot].align.max(32);
    }
}

/// The slot that each address is an offset from.
pub(super) type Owners = SecondaryMap<Value, Option<Slot>>;

pub(super) fn owners(function: &Function) -> Owners {
    let mut owners = Owners::new();
    for (value, inst) in &function.values {
        if let Op::SlotAddress(slot) = inst.op {
            owners[value] = Some(slot);
        }
    }
    for block in Flow::new(function).order {
        for &value in function.blocks[block].insts.iter().filter(|&&value| function.op(value) == Op::PtrAdd) {
            owners[value] = owners[function.args(value)[0]];
        }
    }
    owners
}

/// The largest power of two that an integer is known to be a multiple of, as its logarithm.
fn known_zeros(function: &Function, value: Value, depth: u32) -> u32 {
    let of = |index: usize| known_zeros(function, function.args(value)[index], depth - 1);
    match function.op(value) {
        Op::Const(bits) => bits.trailing_zeros(),
        _ if depth == 0 => 0,
        Op::Binary(BinaryOp::Add | BinaryOp::Sub) => of(0).min(of(1)),
        Op::Binary(BinaryOp::Mul) => of(0) + of(1),
        Op::Binary(BinaryOp::Shl) => of(0) + function.constant(function.args(value)[1]).unwrap_or(0) as u32,
        _ => 0,
    }
}

/// For each slot that is only ever accessed in whole elements of one size, that size.
pub(super) fn element_sizes(function: &Function, owners: &Owners) -> SecondaryMap<Slot, Option<u32>> {
    let mut sizes: SecondaryMap<Slot, Option<u32>> = SecondaryMap::new();
    let mut zeros: SecondaryMap<Slot, u32> = SecondaryMap::with_default(u32::MAX);
    let mut longest_move: SecondaryMap<Slot, u32> = SecondaryMap::new();
    for value in function.insts() {
        let args = function.args(value);
        for (at, slot) in args.iter().enumerate().filter_map(|(at, &arg)| Some((at, owners[arg]?))) {
            let allowed = match function.op(value) {
                Op::PtrAdd => known_zeros(function, args[1], 4),
                Op::Load(_) | Op::Store(_) if at == 0 => {
                    let size = function.ty(*args.get(1).unwrap_or(&value)).bytes();
                    if *sizes[slot].get_or_insert(size) == size { u32::MAX } else { 0 }
                }
                Op::Zero { bytes, .. } | Op::Copy { bytes, .. }
                    if args.iter().filter(|&&arg| owners[arg].is_some()).count() == 1 =>
                {
                    longest_move[slot] = longest_move[slot].max(bytes);
                    bytes.trailing_zeros()
                }
                _ => 0,
            };
            let escapes = allowed == 0 && !matches!(function.op(value), Op::PtrAdd | Op::Zero { .. });
            zeros[slot] = zeros[slot].min(allowed);
            longest_move[slot] |= if escapes { u32::MAX } else { 0 };
        }
    }
    for slot in function.blocks.values().flat_map(|block| block.terminator.uses()).filter_map(|value| owners[value]) {
        longest_move[slot] = u32::MAX;
    }
    for slot in function.slots.keys() {
        sizes[slot].take_if(|&mut size| {
            !size.is_power_of_two() || size.ilog2() > zeros[slot] || longest_move[slot] / size > ELEMENT_LIMIT
        });
    }
    sizes
}

fn move_by_elements(b: &mut Builder, value: Value, size: u32) -> Option<()> {
    let (to, from, bytes) = match b.op(value) {
        Op::Copy { to, from, bytes } => (to, Some(from), bytes),
        Op::Zero { space, bytes } => (space, None::<Space>, bytes),
        _ => return None,
    };
    let ty = Type::new(Scalar::int(size.min(4) * 8), size.div_ceil(4) as u16);
    for offset in (0..bytes.into()).step_by(size as usize) {
        let element = match from {
            Some(from) => {
                let address = b.ptr_add_imm(b.args(value)[1], offset);
                b.load(ty, address, Access::to(from))
            }
            None => b.int(ty, 0),
        };
        let address = b.ptr_add_imm(b.args(value)[0], offset);
        b.store(address, element, Access::to(to));
    }
    Some(())
}
