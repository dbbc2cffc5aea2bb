//! What memory is known to hold at one point of a function that is being copied.

use super::partition::read_part;
use crate::analysis::{Object, Place};
use crate::{Block, Builder, Op, Type, Value};

/// How many places are remembered. It keeps the cost of an access constant.
const CAPACITY: usize = 96;

#[derive(Clone, Copy, PartialEq)]
struct Known {
    place: Place,
    value: Value,
    is_stored: bool,
    /// The store that put it there and its block, while nothing may have read it.
    unread_store: Option<(Value, Block)>,
}

#[derive(Clone, Default)]
pub struct Memory(Vec<Known>);

impl Memory {
    pub fn forget(&mut self) {
        self.0.clear();
    }

    /// Keeps what also holds on another way to the same place.
    pub fn intersect(&mut self, other: &Self) {
        self.0.retain(|known| other.0.iter().any(|same| (same.place, same.value) == (known.place, known.value)));
    }

    /// Makes an instruction that is not pure, unless what is known makes it needless. `object` is what its first
    /// operand points into.
    pub fn emit(&mut self, b: &mut Builder, op: Op, ty: Type, args: &[Value], object: Object) -> Value {
        match (op, args) {
            (Op::Load(access), &[address]) if !access.volatile => {
                let place = Place::new(b, address, ty.bytes(), access.space, object);
                if let Some(known) = self.find(place).filter(|known| b.ty(known.value) == ty) {
                    return known.value;
                }
                // As in `p[i] = v; if (p[i].x < 0)`.
                let stored_around = |known: &Known| {
                    let is_lanes = known.is_stored && b.simplifies() && b.ty(known.value).scalar == ty.scalar;
                    Some((known.value, place.offset_in(&known.place).filter(|_| is_lanes)?))
                };
                if let Some((whole, offset)) = self.0.iter().rev().find_map(stored_around) {
                    return read_part(b, whole, offset, ty);
                }
                for known in self.0.iter_mut().filter(|known| known.unread_store.is_some()) {
                    known.unread_store.take_if(|_| known.place.may_overlap(&place));
                }
                let value = b.emit(op, ty, args);
                self.remember(Known { place, value, is_stored: false, unread_store: None });
                value
            }
            (Op::Store(access), &[address, value]) if !access.volatile => {
                let place = Place::new(b, address, b.ty(value).bytes(), access.space, object);
                let earlier = self.find(place);
                if b.op(value) == Op::Undef || earlier.is_some_and(|known| known.value == value) {
                    return b.undef(ty);
                }
                let block = b.block();
                if let Some((store, _)) = earlier.and_then(|known| known.unread_store).filter(|at| at.1 == block)
                    && let Some(at) = b.blocks[block].insts.iter().rposition(|&inst| inst == store)
                {
                    b.blocks[block].insts.remove(at);
                }
                self.0.retain(|known| !known.place.may_overlap(&place));
                let store = b.emit(op, ty, args);
                self.remember(Known { place, value, is_stored: true, unread_store: Some((store, block)) });
                store
            }
            _ => {
                if op.has_effect() {
                    self.forget();
                }
                self.0.iter_mut().for_each(|known| known.unread_store = None);
                b.emit(op, ty, args)
            }
        }
    }

    fn find(&self, place: Place) -> Option<Known> {
        let key = |place: Place| (place.base, place.offset, place.bytes);
        self.0.iter().rev().find(|known| key(known.place) == key(place)).copied()
    }

    fn remember(&mut self, known: Known) {
        if self.0.len() == CAPACITY {
            self.0.drain(..CAPACITY / 4);
        }
        self.0.push(known);
    }
}
