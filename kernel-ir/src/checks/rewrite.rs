//! Walks a function, and has each check add its part around each instruction.
//!
//! A twin's parameters are the original's, then their companions, then the item, the place of the call, and where to
//! leave the companions of the result.

use rustc_hash::FxHashMap;

use super::abi::{Bounds, Hook, Sink, Touch, Use};
use super::catalogue::Place;
use super::entry::caller_offset;
use super::pointers::Pointer;
use super::{Check, Instrumenter};
use crate::analysis::Flow;
use crate::passes::prune;
use crate::{
    Access, AtomicOp, Block, Builder, Comparison, Func, Function, Loc, Module, Op, Slot, Space, Terminator, Type, Value,
};

pub(super) const PRIVATE: Access = Access::to(Space::Private);
/// For the device's own state.
pub(super) const STATE: Access = Access::to(Space::Generic);

pub(super) struct Rewriter<'a, 'm> {
    pub b: Builder,
    pub shared: &'a mut Instrumenter<'m>,
    original: Func,
    pub item: Value,
    /// A built-in has no places of its own, so all that it does happens where it was called.
    call_place: Value,
    results: Value,
    places: FxHashMap<Loc, u64>,
    pub pointers: FxHashMap<Value, Pointer>,
    /// The uninitialised bits of each value that may have any.
    pub marks: FxHashMap<Value, Value>,
    /// The slots that hold one pointer and are only loaded and stored, and the address at which each keeps its bounds.
    pub pointer_variables: FxHashMap<Slot, Value>,
}

pub(super) fn twin(shared: &mut Instrumenter<'_>, original: Func) -> Function {
    let mut function = shared.module.functions[original].clone();
    prune(&mut function);
    let order = Flow::new(&function).order;
    let mut b = Builder::new(function);
    let (unset, (places, pointers, marks, pointer_variables)) = (b.undef(Type::PTR), Default::default());
    let (item, call_place, results) = (unset, unset, unset);
    let mut this =
        Rewriter { b, shared, original, item, call_place, results, places, pointers, marks, pointer_variables };
    order.iter().for_each(|&block| this.add_companion_params(block));
    [this.item, this.call_place, this.results] =
        [Type::PTR, Type::I64, Type::PTR].map(|ty| this.b.add_param(Function::ENTRY, ty));
    let variables = this.find_pointer_variables();
    for block in order {
        let data = &mut this.b.blocks[block];
        let (insts, terminator, loc) = (std::mem::take(&mut data.insts), data.terminator.clone(), data.terminator_loc);
        this.b.switch_to(block);
        if block == Function::ENTRY {
            this.prepare_slots(&variables);
        }
        for value in insts {
            this.b.loc = this.b.values[value].loc;
            this.inst(value);
        }
        this.b.loc = loc;
        this.end_block(terminator);
    }
    this.b.finish()
}

pub(super) fn call_hook(b: &mut Builder, module: &mut Module, hook: Hook, args: &[Value]) -> Value {
    let declaration = hook.declaration(args.iter().map(|&arg| b.ty(arg)).collect());
    let result = declaration.result;
    b.emit(Op::CallHost(module.host_function(declaration)), result, args)
}

pub(super) fn load_field(b: &mut Builder, ty: Type, base: Value, offset: usize, access: Access) -> Value {
    let address = b.ptr_add_imm(base, offset as i64);
    b.load(ty, address, access)
}

/// Stores into private memory.
pub(super) fn store_field(b: &mut Builder, base: Value, offset: usize, value: Value) {
    let address = b.ptr_add_imm(base, offset as i64);
    b.store(address, value, PRIVATE);
}

impl Rewriter<'_, '_> {
    pub fn has(&self, check: Check) -> bool {
        self.shared.checks.has(check)
    }

    pub fn word(&mut self, bits: u64) -> Value {
        self.b.bits(Type::I64, bits)
    }

    /// The number of the place that is being rewritten.
    pub fn place(&mut self) -> Value {
        if self.b.library {
            return self.call_place;
        }
        let declared = self.b.subprogram.as_ref().map_or(Loc::NONE, |subprogram| subprogram.declared);
        let loc = if self.b.loc == Loc::NONE { declared } else { self.b.loc };
        let place = Place { loc, function: self.original, depth: self.shared.depths[self.original].unwrap_or(0) };
        let number = *self.places.entry(loc).or_insert_with(|| self.shared.catalogue.add_place(place));
        self.word(number)
    }

    /// Calls a hook with the item, the place and `args`.
    pub fn hook(&mut self, hook: Hook, args: &[Value]) -> Value {
        let args = [&[self.item, self.place()], args].concat();
        call_hook(&mut self.b, self.shared.module, hook, &args)
    }

    /// Runs what `then` builds only if `condition` holds.
    pub fn when(&mut self, condition: Value, is_rare: bool, then: impl FnOnce(&mut Self)) {
        match self.b.constant(condition) {
            Some(0) => {}
            Some(_) => then(self),
            None => {
                let [taken, rest] = self.b.fork(condition);
                self.b.blocks[taken].cold |= is_rare;
                self.b.switch_to(taken);
                then(self);
                self.b.jump(rest);
                self.b.switch_to(rest);
            }
        }
    }

    /// Whether any lane of a `Bool` is true.
    pub fn any_lane(&mut self, lanes: Value) -> Value {
        match self.b.constant(lanes) {
            Some(bits) => self.b.boolean(bits != 0),
            None if self.b.ty(lanes).is_vector() => {
                let bits = self.b.emit(Op::MaskBits, Type::I64, &[lanes]);
                self.b.compare_imm(Comparison::Ne, bits, 0)
            }
            None => lanes,
        }
    }

    /// Whether an object has one of `flags`.
    pub fn has_flag(&mut self, object: Value, flags: u64) -> Value {
        let set = self.b.binary_imm(crate::BinaryOp::And, object, flags as i64);
        self.b.compare_imm(Comparison::Ne, set, 0)
    }

    fn add_companion_params(&mut self, block: Block) {
        for param in self.b.blocks[block].params.clone() {
            let ty = self.b.ty(param);
            if ty == Type::PTR {
                let parts = Pointer::TYPES.map(|ty| self.b.add_param(block, ty));
                self.pointers.insert(param, Pointer::from_parts(parts));
            }
            if self.has(Check::Uninitialised) {
                self.marks.insert(param, self.b.add_param(block, ty.as_int()));
            }
        }
    }

    fn companions(&mut self, values: &[Value]) -> Vec<Value> {
        let mut companions = Vec::new();
        for &value in values {
            if self.b.ty(value) == Type::PTR {
                companions.extend(self.pointer(value).parts());
            }
            if self.has(Check::Uninitialised) {
                companions.push(self.marks_of(value));
            }
        }
        companions
    }

    fn end_block(&mut self, mut terminator: Terminator) {
        match terminator {
            Terminator::Branch(condition, _) => self.require_initialised(condition, Sink::Branch, None),
            Terminator::Return(Some(result)) => {
                if self.b.ty(result) == Type::PTR {
                    self.pointer(result).store(&mut self.b, self.results);
                }
                if self.has(Check::Uninitialised) {
                    let marks = self.marks_of(result);
                    store_field(&mut self.b, self.results, size_of::<Bounds>(), marks);
                }
            }
            _ => {}
        }
        for edge in terminator.edges_mut() {
            let companions = self.companions(&edge.args);
            edge.args.extend(companions);
        }
        self.b.terminate(terminator);
    }

    fn inst(&mut self, value: Value) {
        let (op, ty, args) = (self.b.op(value), self.b.ty(value), self.b.values[value].args.clone());
        let touch = |usage, bytes, align| Touch { usage, bytes, align };
        match op {
            Op::Load(access) => {
                let usage = if access.volatile { Use::AtomicRead } else { Use::Read };
                let from = self.access(value, 0, access.space, touch(usage, ty.bytes(), access.align), None);
                self.b.keep(value);
                self.load_marks(value, from, access.space);
                self.load_bounds(value, args[0]);
            }
            Op::Store(access) => {
                let touch = touch(Use::Write, self.b.ty(args[1]).bytes(), access.align);
                let to = self.access(value, 0, access.space, touch, Some(args[1]));
                self.store_marks(&args[1..], to, access.space);
                self.store_bounds(args[1], args[0]);
                self.b.keep(value);
            }
            Op::Atomic(atomic, space) => {
                let bytes = self.b.ty(*args.get(1).unwrap_or(&value)).bytes();
                let usage = if atomic == AtomicOp::Load { Use::AtomicRead } else { Use::AtomicWrite };
                let target = self.access(value, 0, space, touch(usage, bytes, bytes as u16), None);
                self.b.keep(value);
                if atomic != AtomicOp::Store {
                    self.load_marks(value, target, space);
                }
                match atomic {
                    AtomicOp::Load => {}
                    AtomicOp::Store | AtomicOp::Exchange => self.store_marks(&args[1..], target, space),
                    _ => self.store_marks(&[value, args[args.len() - 1]], target, space),
                }
            }
            Op::Copy { to, from, bytes } => {
                let source = self.access(value, 1, from, touch(Use::Read, bytes, 1), None);
                let target = self.access(value, 0, to, touch(Use::Write, bytes, 1), None);
                self.b.keep(value);
                self.move_marks(op, &[target, source]);
            }
            Op::Zero { space, bytes } => {
                let target = self.access(value, 0, space, touch(Use::Write, bytes, 1), None);
                self.b.keep(value);
                self.move_marks(op, &[target]);
            }
            Op::Unset => self.unset(args[0]),
            Op::Barrier => {
                self.check_barrier(args[0]);
                self.b.keep(value);
            }
            Op::SubGroup(op) => {
                self.check_sub_group_op(op, &args);
                self.b.keep(value);
                self.cross_marks(value, op);
            }
            Op::Call(callee) if let Some(twin) = self.shared.twins[callee] => self.call(value, callee, twin),
            _ => {
                self.check_division(op, &args);
                self.check_image(op, &args);
                self.b.keep(value);
                self.derive_bounds(value);
                self.derive_marks(value);
            }
        }
    }

    /// Checks the access through one operand of `value`, and gives the pointer that it ends up using.
    fn access(&mut self, value: Value, operand: usize, space: Space, touch: Touch, written: Option<Value>) -> Pointer {
        let address = self.b.args(value)[operand];
        let pointer = self.pointer(address);
        self.require_initialised(address, Sink::Address, Some(pointer.object));
        let (address, marks) = self.guard(address, pointer, space, touch);
        self.b.values[value].args[operand] = address;
        self.watch(pointer, space, touch, written);
        Pointer { marks, ..pointer }
    }

    fn call(&mut self, value: Value, callee: Func, twin: Func) {
        let (ty, args, place) = (self.b.ty(value), self.b.values[value].args.clone(), self.place());
        if self.shared.module.functions[callee].library {
            self.check_group_copy(callee, &args);
            self.check_sub_group_call(callee);
        } else {
            let caller = self.b.resize_int(place, crate::Scalar::I32, false);
            store_field(&mut self.b, self.item, caller_offset(self.shared.depths[callee].unwrap_or(0)), caller);
        }
        let results = self.b.temporary(size_of::<Bounds>() as u32 + ty.bytes(), 8);
        let companions = self.companions(&args);
        let call = &mut self.b.values[value];
        call.op = Op::Call(twin);
        call.args.extend(companions.into_iter().chain([self.item, place, results]));
        self.b.keep(value);
        if ty == Type::PTR {
            self.pointers.insert(value, Pointer::load(&mut self.b, results, PRIVATE));
        }
        if ty != Type::VOID && self.has(Check::Uninitialised) {
            self.marks.insert(value, load_field(&mut self.b, ty.as_int(), results, size_of::<Bounds>(), PRIVATE));
        }
    }
}
