//! Carries beside each pointer the bounds of the object that it came from.
//!
//! The bounds hold an offset rather than a base, so that they never take a variable's address and fold where indexes
//! are constant. A pointer that goes into memory other than a plain variable, or becomes an integer, leaves its bounds
//! with the device.

use std::mem::offset_of;

use rustc_hash::FxHashSet;

use super::Check;
use super::abi::{Bounds, GroupHeader, Hook, Item, object};
use super::rewrite::{PRIVATE, Rewriter, STATE, call_hook, load_field, store_field};
use crate::{Access, Builder, CastOp, EntityRef, Global, Op, Slot, Space, Type, Value};

/// Without the check for it, a variable up to this size still starts as zero, so that an index which was never set is
/// the same in the test as in the access.
const CLEARED_BYTES: u32 = 1024;

/// A [`Bounds`] as values.
#[derive(Clone, Copy)]
pub(super) struct Pointer {
    pub offset: Value,
    pub size: Value,
    pub object: Value,
    pub marks: Value,
}

impl Pointer {
    pub const TYPES: [Type; 4] = [Type::I64, Type::I64, Type::I64, Type::PTR];
    const OFFSETS: [usize; 4] =
        [offset_of!(Bounds, offset), offset_of!(Bounds, size), offset_of!(Bounds, object), offset_of!(Bounds, marks)];

    pub fn parts(self) -> [Value; 4] {
        [self.offset, self.size, self.object, self.marks]
    }

    pub fn from_parts([offset, size, object, marks]: [Value; 4]) -> Self {
        Self { offset, size, object, marks }
    }

    pub fn load(b: &mut Builder, address: Value, access: Access) -> Self {
        Self::from_parts(std::array::from_fn(|at| load_field(b, Self::TYPES[at], address, Self::OFFSETS[at], access)))
    }

    pub fn store(self, b: &mut Builder, address: Value) {
        self.parts().into_iter().zip(Self::OFFSETS).for_each(|(part, offset)| store_field(b, address, offset, part));
    }
}

impl Rewriter<'_, '_> {
    pub(super) fn find_pointer_variables(&self) -> FxHashSet<Slot> {
        let b = &self.b;
        let mut slots: FxHashSet<Slot> = b.slots.keys().filter(|&slot| b.slots[slot].bytes == 8).collect();
        let other_uses = b.insts().flat_map(|value| match (b.op(value), b.args(value)) {
            (Op::Load(_), _) if b.ty(value) == Type::PTR => &[],
            (Op::Unset, _) => &[],
            (Op::Store(_), args) if b.ty(args[1]) == Type::PTR => &args[1..],
            (_, args) => args,
        });
        for value in other_uses.copied().chain(b.blocks.values().flat_map(|block| block.terminator.uses())) {
            if let Op::SlotAddress(slot) = b.op(value) {
                slots.remove(&slot);
            }
        }
        slots
    }

    /// Gives each private object its bounds and its first contents.
    pub(super) fn prepare_slots(&mut self, pointer_variables: &FxHashSet<Slot>) {
        for slot in self.b.slots.keys() {
            let (data, address) = (self.b.slots[slot].clone(), self.b.slot_address(slot));
            let object = self.shared.catalogue.add_private(&self.shared.module.debug, data.variable.as_deref());
            let marks = self.fresh_marks(data.bytes, data.align);
            let pointer = self.start_of(data.bytes.into(), object, marks);
            self.pointers.insert(address, pointer);
            if data.bytes > 0 && (data.bytes <= CLEARED_BYTES || self.has(Check::Uninitialised)) {
                self.b.emit(Op::Zero { space: Space::Private, bytes: data.bytes }, Type::VOID, &[address]);
            }
            if pointer_variables.contains(&slot) {
                let (bounds, null) = (self.b.temporary(size_of::<Bounds>() as u32, 8), self.b.bits(Type::PTR, 0));
                self.pointer(null).store(&mut self.b, bounds);
                self.pointer_variables.insert(slot, bounds);
            }
        }
    }

    fn start_of(&mut self, size: u64, object: u64, marks: Value) -> Pointer {
        Pointer { offset: self.word(0), size: self.word(size), object: self.word(object), marks }
    }

    pub(super) fn group_field(&mut self, ty: Type, offset: usize) -> Value {
        let group = load_field(&mut self.b, Type::PTR, self.item, offset_of!(Item, group), PRIVATE);
        load_field(&mut self.b, ty, group, offset, STATE)
    }

    pub(super) fn pointer(&mut self, value: Value) -> Pointer {
        match self.b.op(value) {
            _ if let Some(&known) = self.pointers.get(&value) => known,
            Op::GlobalAddress(global) => {
                let marks = self.marks_of_global(global, value);
                self.start_of(
                    self.shared.module.globals[global].bytes,
                    self.shared.catalogue.global_object(global),
                    marks,
                )
            }
            _ => {
                let null = self.b.bits(Type::PTR, 0);
                self.start_of(0, object::NONE, null)
            }
        }
    }

    fn marks_of_global(&mut self, global: Global, address: Value) -> Value {
        if !self.has(Check::Uninitialised) {
            return self.b.bits(Type::PTR, 0);
        }
        if let Some(marks) = self.shared.catalogue.marks[global.index()] {
            return self.b.global_address(marks);
        }
        let distance = self.group_field(Type::I64, offset_of!(GroupHeader, to_local_marks));
        let start = self.b.bitcast(Type::I64, address);
        let marks = self.b.add(start, distance);
        self.b.bitcast(Type::PTR, marks)
    }

    /// Follows an instruction that touches no memory.
    pub(super) fn derive_bounds(&mut self, value: Value) {
        let (is_pointer, args) = (self.b.ty(value) == Type::PTR, self.b.values[value].args.clone());
        let pointer = match (self.b.op(value), &args[..]) {
            (Op::Cast(CastOp::Bitcast), &[from]) if self.b.ty(from) == Type::PTR && self.shared.forges_pointers => {
                let nowhere = self.b.bits(Type::PTR, 0);
                return self.remember(from, nowhere);
            }
            _ if !is_pointer => return,
            (Op::PtrAdd, &[base, bytes]) => {
                let base = self.pointer(base);
                let marks = if self.has(Check::Uninitialised) { self.b.ptr_add(base.marks, bytes) } else { base.marks };
                Pointer { offset: self.b.add(base.offset, bytes), marks, ..base }
            }
            (Op::Select, &[condition, x, y]) => {
                let (x, y) = (self.pointer(x).parts(), self.pointer(y).parts());
                Pointer::from_parts(std::array::from_fn(|at| self.b.select(condition, x[at], y[at])))
            }
            _ => {
                let nowhere = self.b.bits(Type::PTR, 0);
                self.recall(value, nowhere)
            }
        };
        self.pointers.insert(value, pointer);
    }

    fn bounds_of_variable(&self, address: Value) -> Option<Value> {
        let Op::SlotAddress(slot) = self.b.op(address) else { return None };
        self.pointer_variables.get(&slot).copied()
    }

    pub(super) fn load_bounds(&mut self, value: Value, address: Value) {
        if self.b.ty(value) == Type::PTR {
            let pointer = match self.bounds_of_variable(address) {
                Some(bounds) => Pointer::load(&mut self.b, bounds, PRIVATE),
                None => self.recall(value, address),
            };
            self.pointers.insert(value, pointer);
        }
    }

    pub(super) fn store_bounds(&mut self, value: Value, address: Value) {
        match self.bounds_of_variable(address) {
            _ if self.b.ty(value) != Type::PTR => {}
            Some(bounds) => self.pointer(value).store(&mut self.b, bounds),
            None => self.remember(value, address),
        }
    }

    fn remember(&mut self, value: Value, location: Value) {
        let args = [&[self.item, location, value][..], &self.pointer(value).parts()].concat();
        call_hook(&mut self.b, self.shared.module, Hook::Remember, &args);
    }

    fn recall(&mut self, value: Value, location: Value) -> Pointer {
        let bounds = call_hook(&mut self.b, self.shared.module, Hook::Recall, &[self.item, location, value]);
        Pointer::load(&mut self.b, bounds, STATE)
    }
}
