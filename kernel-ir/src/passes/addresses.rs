//! Passes that use what a launch shows about its buffers.

use rustc_hash::FxHashSet;

use super::edit::{Edit, edit};
use crate::analysis::{Flow, Object, Objects};
use crate::{Access, AtomicOp, BinaryOp, Builder, CastOp, Function, Op, Space, Type, Value};

/// The largest constant, in elements or bytes, that is taken out of an index. [`Facts::small_objects`](crate::Facts)
/// leaves room for it.
const CONSTANT_LIMIT: u64 = 1 << 24;
/// With more stores than this, writing past the cache is slower.
const STREAM_LIMIT: usize = 4;

/// Turns `p[i + 1]` into `(p + i)[1]` for a 32-bit `i`, so that neighbouring accesses share their address. That is
/// exact if the access is in bounds and the object is small.
pub fn peel_index_constants(function: &mut Function) {
    if !function.facts.small_objects {
        return;
    }
    edit(function, |b, value| {
        if matches!(b.op(value), Op::Load(_) | Op::Store(_))
            && let Some(element) = Element::at(b, b.args(value)[0])
        {
            b.values[value].args[0] = element.address(b);
        }
        Edit::Keep
    });
}

/// An address as `array + index * scale + offset`, with any constant taken out of its signed 32-bit index.
pub(super) struct Element {
    pub array: Value,
    pub index: Value,
    pub scale: i64,
    pub offset: i64,
}

impl Element {
    pub fn at(function: &Function, address: Value) -> Option<Self> {
        let (moved, bytes) = function.facts.small_objects.then(|| function.split_address(address))?;
        let (Op::PtrAdd, &[array, offset]) = (function.op(moved), function.args(moved)) else { return None };
        let shifted = function.as_binary_imm(BinaryOp::Shl, offset).map(|(index, count)| (index, 1 << count));
        let (extended, scale) = shifted.or(function.as_binary_imm(BinaryOp::Mul, offset)).unwrap_or((offset, 1));
        let (Op::Cast(CastOp::SExt | CastOp::ZExt), &[index]) = (function.op(extended), function.args(extended)) else {
            return None;
        };
        let (index, constant) = function.as_binary_imm(BinaryOp::Add, index).unwrap_or((index, 0));
        let is_small = [bytes, constant, scale].iter().all(|size| size.unsigned_abs() < CONSTANT_LIMIT);
        (function.ty(index) == Type::I32 && is_small).then(|| Self {
            array,
            index,
            scale,
            offset: bytes + constant * scale,
        })
    }

    pub fn address(&self, b: &mut Builder) -> Value {
        let index = b.cast(CastOp::SExt, Type::I64, self.index);
        let bytes = b.binary_imm(BinaryOp::Mul, index, self.scale);
        let moved = b.ptr_add(self.array, bytes);
        b.ptr_add_imm(moved, self.offset)
    }
}

/// Moves loads from buffers that the kernel never writes into constant memory, where nothing gets in their way.
pub fn mark_unwritten(function: &mut Function) {
    let objects = Objects::new(function, &Flow::new(function).order);
    let mut written = FxHashSet::default();
    for value in function.insts() {
        match function.op(value) {
            Op::Store(Access { space, .. })
            | Op::Atomic(_, space)
            | Op::Zero { space, .. }
            | Op::Copy { to: space, .. } => {
                if matches!(space, Space::Global | Space::Generic) {
                    written.insert(objects.of(function, function.args(value)[0]));
                }
            }
            Op::Call(_) => return,
            _ => {}
        }
    }
    // Atomics and fences may be waiting for the host to write.
    let synchronises = |value| matches!(function.op(value), Op::Fence | Op::Atomic(_, Space::Global | Space::Generic));
    if written.contains(&Object::Unknown) || function.insts().any(synchronises) {
        return;
    }
    for value in function.insts().collect::<Vec<_>>() {
        if let Op::Load(access @ Access { space: Space::Global | Space::Generic, volatile: false, .. }) =
            function.op(value)
            && let object @ Object::Param(_) = objects.of(function, function.args(value)[0])
            && !written.contains(&object)
        {
            function.values[value].op = Op::Load(Access { space: Space::Constant, ..access });
        }
    }
}

/// Which of the parameters in the bit set `candidates` point to buffers that the kernel does nothing with but store to.
pub fn streamable(function: &Function, candidates: u64) -> u64 {
    let is_output = |&value: &Value| matches!(function.op(value), Op::Store(access) if access.space == Space::Global);
    if function.insts().filter(is_output).count() > STREAM_LIMIT {
        return 0;
    }
    let objects = Objects::new(function, &Flow::new(function).order);
    let read_by = |value: Value| match function.op(value) {
        Op::Load(Access { space: Space::Private | Space::Local | Space::Constant, .. }) => 0,
        Op::Load(_) => match objects.of(function, function.args(value)[0]) {
            Object::Unknown => u64::MAX,
            object => {
                (0..64).zip(function.params()).map(|(at, &it)| u64::from(object == Object::Param(it)) << at).sum()
            }
        },
        Op::Store(_) | Op::CallHost(_) | Op::Zero { .. } | Op::Copy { from: Space::Private, .. } => 0,
        op if op.is_pure() => 0,
        _ => u64::MAX,
    };
    function.insts().fold(candidates, |left, value| left & !read_by(value))
}

/// Finds which of the `candidates` among the parameters point to buffers that the kernel only adds 32-bit integers
/// to, never looking at the sums. Those additions then need no lock, if each thread is given a buffer of its own.
pub fn unshare_tallies(function: &mut Function, candidates: impl Fn(usize) -> bool) -> Vec<usize> {
    let (objects, uses) = (Objects::new(function, &Flow::new(function).order), function.use_counts());
    let (mut additions, mut otherwise_used) = (Vec::new(), FxHashSet::default());
    for value in function.insts() {
        let pointers = function.args(value).iter().filter(|&&arg| function.ty(arg) == Type::PTR);
        let targets = pointers.map(|&pointer| objects.of(function, pointer));
        match function.op(value) {
            Op::Atomic(AtomicOp::Add | AtomicOp::Sub, _) if uses[value] == 0 && function.ty(value) == Type::I32 => {
                additions.extend(targets.map(|object| (value, object)))
            }
            Op::PtrAdd | Op::Select => {}
            Op::Load(access) | Op::Store(access)
                if access.space == Space::Local
                    && function.ty(*function.args(value).get(1).unwrap_or(&value)) != Type::PTR => {}
            _ => otherwise_used.extend(targets),
        }
    }
    let is_lost = |&(value, object): &(Value, Object)| {
        object == Object::Unknown && !matches!(function.op(value), Op::Atomic(_, Space::Local))
    };
    if otherwise_used.contains(&Object::Unknown) || additions.iter().any(is_lost) {
        return Vec::new();
    }
    let mut tallies = Vec::new();
    for (value, object) in additions.into_iter().filter(|(_, object)| !otherwise_used.contains(object)) {
        let param = function
            .params()
            .iter()
            .position(|&param| object == Object::Param(param))
            .filter(|&param| candidates(param));
        if let (Some(param), Op::Atomic(op, _)) = (param, function.op(value)) {
            function.values[value].op = Op::Atomic(op, Space::Local);
            tallies.push(param);
        }
    }
    tallies.sort_unstable();
    tallies.dedup();
    tallies
}
