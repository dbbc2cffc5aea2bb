//! Tests each access against its object's size and rights, and against the alignment that its type promises.
//!
//! The test is there whichever checks are on, since the others index their own memory by the same offset.

use std::mem::offset_of;

use super::Check;
use super::abi::{GroupHeader, Hook, Touch, object};
use super::pointers::Pointer;
use super::rewrite::Rewriter;
use crate::{BinaryOp, Comparison, Edge, Space, Type, Value};

impl Rewriter<'_, '_> {
    /// Gives the address to access and that of its marks. For a bad access, the device supplies harmless ones.
    pub(super) fn guard(&mut self, address: Value, pointer: Pointer, space: Space, touch: Touch) -> (Value, Value) {
        let is_good = self.is_good(pointer, space, touch);
        if self.b.constant(is_good) == Some(1) {
            return (address, pointer.marks);
        }
        let (doubt, rest) = (self.b.add_block(), self.b.add_block());
        self.b.blocks[doubt].cold = true;
        self.b.branch(is_good, Edge::new(rest, &[address, pointer.marks]), doubt);
        self.b.switch_to(doubt);
        let args = [&[self.word(touch.to_word()), address][..], &pointer.parts()].concat();
        let instead = self.hook(Hook::Fault, &args);
        let marks = match self.has(Check::Uninitialised) {
            true => self.group_field(Type::PTR, offset_of!(GroupHeader, fault_marks)),
            false => pointer.marks,
        };
        self.b.jump(Edge::new(rest, &[instead, marks]));
        self.b.switch_to(rest);
        (self.b.add_param(rest, Type::PTR), self.b.add_param(rest, Type::PTR))
    }

    fn is_good(&mut self, pointer: Pointer, space: Space, touch: Touch) -> Value {
        // All but the last comparison is the same for every access to the object, so it leaves loops.
        let last = self.word(u64::from(touch.bytes) - 1);
        let room = self.b.binary(BinaryOp::UMax, pointer.size, last);
        let mut limit = self.b.sub(room, last);
        if !matches!(space, Space::Private | Space::Local) {
            let right = if touch.usage.writes() { object::NO_WRITING } else { object::NO_READING };
            let (is_forbidden, none) = (self.has_flag(pointer.object, right), self.word(0));
            limit = self.b.select(is_forbidden, none, limit);
        }
        let is_inside = self.b.compare(Comparison::ULt, pointer.offset, limit);
        let excess = self.b.binary_imm(BinaryOp::And, pointer.offset, i64::from(touch.align.max(1)) - 1);
        let is_aligned = self.b.compare_imm(Comparison::Eq, excess, 0);
        self.b.and(is_inside, is_aligned)
    }
}
