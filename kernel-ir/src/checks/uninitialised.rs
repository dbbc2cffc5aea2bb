//! Follows uninitialised bits through values and memory, after Stepanov and Serebryany's MemorySanitizer (CGO 2015).
//!
//! A value's marks are an integer of the same shape. Moving marked bits about is no error, so padding draws no report.

use super::Check;
use super::abi::{Hook, Sink, object};
use super::pointers::Pointer;
use super::rewrite::Rewriter;
use crate::sub_group::Combine;
use crate::{Access, BinaryOp, CastOp, Comparison, Op, Space, SubGroupOp, Type, Value, Values};

impl Rewriter<'_, '_> {
    pub(super) fn marks_of(&mut self, value: Value) -> Value {
        self.marks.get(&value).copied().unwrap_or_else(|| self.b.bits(self.b.ty(value).as_int(), 0))
    }

    /// The address of the marks of a new private object, all set.
    pub(super) fn fresh_marks(&mut self, bytes: u32, align: u32) -> Value {
        if !self.has(Check::Uninitialised) || bytes == 0 {
            return self.b.bits(Type::PTR, 0);
        }
        let marks = self.b.temporary(bytes, align);
        self.set_marks(marks, bytes);
        marks
    }

    fn set_marks(&mut self, marks: Value, bytes: u32) {
        let ones = &mut self.shared.module.globals[self.shared.ones];
        ones.bytes = ones.bytes.max(bytes.into());
        ones.initial.resize(ones.bytes as usize, u8::MAX);
        let ones = self.b.global_address(self.shared.ones);
        self.b.emit(Op::Copy { to: Space::Private, from: Space::Constant, bytes }, Type::VOID, &[marks, ones]);
    }

    /// Forgets what a variable held on the last turn of its loop.
    pub(super) fn unset(&mut self, address: Value) {
        if let (Op::SlotAddress(slot), true) = (self.b.op(address), self.has(Check::Uninitialised)) {
            let (marks, bytes) = (self.pointer(address).marks, self.b.slots[slot].bytes);
            self.set_marks(marks, bytes);
        }
    }

    pub(super) fn require_initialised(&mut self, value: Value, sink: Sink, object: Option<Value>) {
        if let Some(&marks) = self.marks.get(&value) {
            self.report_marks(marks, sink, object);
        }
    }

    pub(super) fn report_marks(&mut self, marks: Value, sink: Sink, object: Option<Value>) {
        let lanes = self.marked_lanes(marks);
        let is_marked = self.any_lane(lanes);
        self.when(is_marked, true, |this| {
            let args = [this.word(sink as u64), object.unwrap_or_else(|| this.word(object::NONE))];
            this.hook(Hook::Uninitialised, &args);
        });
    }

    pub(super) fn load_marks(&mut self, value: Value, from: Pointer, space: Space) {
        if self.has(Check::Uninitialised) {
            let ty = self.b.ty(value).as_int();
            self.marks.insert(value, self.b.load(ty, from.marks, Access::to(space)));
        }
    }

    /// Marks what is stored, which is made of `sources`. Global memory gets a report instead.
    pub(super) fn store_marks(&mut self, sources: &[Value], to: Pointer, space: Space) {
        if !self.has(Check::Uninitialised) {
            return;
        }
        let ty = self.b.ty(sources[0]).as_int();
        let (mut marks, clean) = (self.mixed(sources, ty), self.b.bits(ty, 0));
        if matches!(space, Space::Global | Space::Generic) {
            let is_global = match space {
                Space::Global => self.b.boolean(true),
                _ => self.has_flag(to.object, object::GLOBAL),
            };
            let escaping = self.b.select(is_global, marks, clean);
            self.report_marks(escaping, Sink::GlobalMemory, Some(to.object));
            marks = self.b.select(is_global, clean, marks);
        }
        self.b.store(to.marks, marks, Access::to(space));
    }

    /// Does to the marks of some memory what a copy or a clearing does to the memory.
    pub(super) fn move_marks(&mut self, op: Op, operands: &[Pointer]) {
        if self.has(Check::Uninitialised) {
            let addresses: Values = operands.iter().map(|pointer| pointer.marks).collect();
            self.b.emit(op, Type::VOID, &addresses);
        }
    }

    /// Follows an instruction that touches no memory.
    pub(super) fn derive_marks(&mut self, value: Value) {
        let (op, args) = (self.b.op(value), self.b.values[value].args.clone());
        if self.b.ty(value) == Type::VOID || !args.iter().any(|arg| self.marks.contains_key(arg)) {
            return;
        }
        let ty = self.b.ty(value).as_int();
        let of: Values = args.iter().map(|&arg| self.marks_of(arg)).collect();
        let marks = match op {
            Op::Splat | Op::Build | Op::Extract(_) | Op::Insert(_) | Op::Shuffle(_) => self.b.emit(op, ty, &of),
            Op::Cast(cast @ (CastOp::Trunc | CastOp::ZExt | CastOp::SExt | CastOp::Bitcast)) => {
                self.b.cast(cast, ty, of[0])
            }
            Op::Select => {
                let (chosen, doubt) = (self.b.select(args[0], of[1], of[2]), self.smeared(of[0], ty));
                self.b.or(chosen, doubt)
            }
            Op::Binary(shift) if shift.is_shift() => {
                let (moved, doubt) = (self.b.binary(shift, of[0], args[1]), self.smeared(of[1], ty));
                self.b.or(moved, doubt)
            }
            // An initialised zero decides an `and`, and a one an `or`, as when bit fields are filled one by one.
            Op::Binary(logic @ (BinaryOp::And | BinaryOp::Or)) => {
                let [left, right] = [0, 1].map(|side| {
                    let open = if logic == BinaryOp::And { args[side] } else { self.b.not(args[side]) };
                    self.b.or(open, of[side])
                });
                let (open, either) = (self.b.and(left, right), self.b.or(of[0], of[1]));
                self.b.and(open, either)
            }
            _ => self.mixed(&args, ty),
        };
        self.marks.insert(value, marks);
    }

    /// Follows an operation across a sub-group: marks come from the lanes that values come from.
    pub(super) fn cross_marks(&mut self, value: Value, op: SubGroupOp) {
        let args = self.b.values[value].args.clone();
        if op == SubGroupOp::Barrier || !args.iter().any(|arg| self.marks.contains_key(arg)) {
            return;
        }
        let op = match op {
            SubGroupOp::Reduce(_) => SubGroupOp::Reduce(Combine::Or),
            SubGroupOp::Scan(_) => SubGroupOp::Scan(Combine::Or),
            SubGroupOp::ExclusiveScan(_) => SubGroupOp::ExclusiveScan(Combine::Or),
            _ => op,
        };
        let (ty, own) = (self.b.ty(value).as_int(), self.marks_of(args[0]));
        let moved = self.b.emit(Op::SubGroup(op), ty, &[&[own], &args[1..]].concat());
        let doubt = args.get(1).map(|&lane| self.marks_of(lane)).map(|marks| self.smeared(marks, ty));
        let marks = doubt.map_or(moved, |doubt| self.b.or(moved, doubt));
        self.marks.insert(value, marks);
    }

    /// The marks, of type `ty`, of a result that depends on all of `operands`.
    fn mixed(&mut self, operands: &[Value], ty: Type) -> Value {
        let clean = self.b.bits(ty, 0);
        operands.iter().fold(clean, |all, &operand| {
            let marks = self.marks_of(operand);
            let marks = if self.b.ty(marks) == ty { marks } else { self.smeared(marks, ty) };
            self.b.or(all, marks)
        })
    }

    /// Sets every bit of each lane that has a mark, or of all lanes if `ty` has another number of them.
    fn smeared(&mut self, marks: Value, ty: Type) -> Value {
        let mut lanes = self.marked_lanes(marks);
        if self.b.ty(lanes).lanes != ty.lanes {
            lanes = self.any_lane(lanes);
        } else if ty.is_bool() {
            return lanes;
        }
        let (all, none) = (self.b.int(ty, -1), self.b.int(ty, 0));
        self.b.select(lanes, all, none)
    }

    fn marked_lanes(&mut self, marks: Value) -> Value {
        if self.b.ty(marks).is_bool() { marks } else { self.b.compare_imm(Comparison::Ne, marks, 0) }
    }
}
