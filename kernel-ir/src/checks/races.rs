//! Shows the device each access to memory that work-items share and that one of them may write.

use super::Check;
use super::abi::{Hook, Touch, object};
use super::pointers::Pointer;
use super::rewrite::Rewriter;
use crate::{BinaryOp, Scalar, Space, Value};

impl Rewriter<'_, '_> {
    pub(super) fn watch(&mut self, pointer: Pointer, space: Space, touch: Touch, written: Option<Value>) {
        if !self.has(Check::Races) || matches!(space, Space::Private | Space::Constant) {
            return;
        }
        let is_watched = self.has_flag(pointer.object, object::WATCHED);
        self.when(is_watched, false, |this| {
            let digest = match written {
                Some(value) => this.digest(&[value]),
                None => this.word(0),
            };
            let touch = this.word(touch.to_word());
            this.hook(Hook::Watch, &[touch, pointer.object, pointer.offset, digest]);
        });
    }

    /// A word that is equal for equal values, and seldom otherwise. Its top bits are the best mixed.
    pub(super) fn digest(&mut self, values: &[Value]) -> Value {
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        let mut digest = self.word(GOLDEN_RATIO);
        for &value in values {
            let ty = self.b.ty(value);
            let bits = self.b.bitcast(ty.as_int(), value);
            for lane in 0..ty.lanes {
                let lane = self.b.extract(bits, lane);
                let word = self.b.resize_int(lane, Scalar::I64, false);
                let mixed = self.b.xor(digest, word);
                digest = self.b.binary_imm(BinaryOp::Mul, mixed, GOLDEN_RATIO as i64);
            }
        }
        digest
    }
}
