//! Shows the device the coordinates of each image access that is undefined outside the image.

use super::Check;
use super::abi::{ADDRESSING_BITS, Hook, Sink, UNSAMPLED_READ, UNSAMPLED_WRITE};
use super::rewrite::Rewriter;
use crate::{CastOp, Function, Op, Scalar, Type, Value};

const WRITE: &str = "write_image";

pub(super) fn is_access(function: &Function) -> bool {
    function.library && ["read_image", WRITE].iter().any(|name| function.name.starts_with(name))
}

impl Rewriter<'_, '_> {
    pub(super) fn check_image(&mut self, op: Op, args: &[Value]) {
        let Op::Call(callee) = op else { return };
        let callee = &self.shared.module.functions[callee];
        let (sampler, coordinates) = match *args {
            _ if !is_access(callee) => return,
            [_, at, _] if callee.name.starts_with(WRITE) => (self.word(UNSAMPLED_WRITE), at),
            [_, sampler, at] => (self.b.resize_int(sampler, Scalar::I64, false), at),
            _ => (self.word(UNSAMPLED_READ), args[1]),
        };
        let (object, ty) = (self.pointer(args[0]).object, self.b.ty(coordinates));
        let mut facts = vec![args[0], object, sampler];
        for lane in 0..ty.lanes.min(3) {
            let coordinate = self.b.extract(coordinates, lane);
            if self.has(Check::Uninitialised) {
                let marks = self.marks_of(coordinates);
                let marks = self.b.extract(marks, lane);
                self.report_marks(marks, Sink::Address, Some(object));
            }
            let wide = self.b.cast(if ty.is_float() { CastOp::FResize } else { CastOp::SToF }, Type::F64, coordinate);
            facts.push(self.b.bitcast(Type::I64, wide));
        }
        facts.resize(6, self.word(0));
        if self.has(Check::Bounds) {
            let is_defined = self.has_flag(sampler, ADDRESSING_BITS);
            let is_undefined = self.b.not(is_defined);
            self.when(is_undefined, false, |this| _ = this.hook(Hook::Image, &facts));
        }
    }
}
