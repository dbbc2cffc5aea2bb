//! The function that a checked launch calls: it sets up the work-item's state, and calls the kernel's twin.

use std::mem::offset_of;

use super::abi::{Bounds, GroupHeader, Hook, Item};
use super::pointers::Pointer;
use super::rewrite::{STATE, call_hook, load_field, store_field};
use super::{Check, Instrumenter};
use crate::{Access, ArgumentKind, Builder, Comparison, Function, KernelArgument, Op, Query, Space, Type, Value};

/// Where an item holds the place that the function at `depth` was called from.
pub(super) fn caller_offset(depth: u32) -> usize {
    size_of::<Item>() + size_of::<u32>() * depth as usize
}

pub(super) fn wrap(shared: &mut Instrumenter<'_>, kernel: usize) {
    let original = shared.module.kernels[kernel].function;
    let mut types = shared.module.functions[original].param_types();
    types.extend([Type::PTR; 2]);
    let mut b = Builder::new(Function::new(shared.module.kernels[kernel].name.clone(), &types, Type::VOID));
    let mut args = b.params().to_vec();
    let hidden = args.split_off(args.len() - 2);

    let number = local_linear_id(&mut b);
    let is_first = b.compare_imm(Comparison::Eq, number, 0);
    let [first, rest] = b.fork(is_first);
    b.switch_to(first);
    let mut facts = vec![hidden[0], b.query(Query::LocalBound, 0)];
    facts.extend((0..3).map(|dimension| b.query(Query::GroupId, dimension)));
    let group = call_hook(&mut b, shared.module, Hook::Begin, &facts);
    let cell = Access { volatile: true, ..Access::to(Space::Local) };
    b.store(hidden[1], group, cell);
    b.jump(rest);
    b.switch_to(rest);
    let group = b.load(Type::PTR, hidden[1], cell);

    let deepest = shared.depths.values().flatten().max().map_or(0, |&depth| depth);
    let item = b.temporary(caller_offset(deepest + 1) as u32, 8);
    let (zero, nowhere) = (b.int(Type::I64, 0), b.int(Type::I32, 0));
    for (offset, value) in [
        (offset_of!(Item, group), group),
        (offset_of!(Item, number), number),
        (offset_of!(Item, meetings), zero),
        (offset_of!(Item, epochs), zero),
        (offset_of!(Item, sub_group_epochs), zero),
        (caller_offset(shared.depths[original].unwrap_or(0)), nowhere),
    ] {
        store_field(&mut b, item, offset, value);
    }

    let table = load_field(&mut b, Type::PTR, group, offset_of!(GroupHeader, arguments), STATE);
    for (index, &ty) in types[..args.len()].iter().enumerate() {
        if ty == Type::PTR {
            let address = b.ptr_add_imm(table, (index * size_of::<Bounds>()) as i64);
            args.extend(Pointer::load(&mut b, address, STATE).parts());
        }
        if shared.checks.has(Check::Uninitialised) {
            args.push(b.bits(ty.as_int(), 0));
        }
    }
    args.extend([item, zero, b.bits(Type::PTR, 0)]);
    b.emit(Op::Call(shared.twins[original].expect("every kernel has a twin")), Type::VOID, &args);
    if shared.traits[original].synchronises && shared.checks.has(Check::Barriers) {
        call_hook(&mut b, shared.module, Hook::Meet, &[item, zero, zero, zero]);
    }

    shared.catalogue.hands_over.push(shared.traits[original].hands_over);
    let function = shared.module.functions.push(b.finish());
    let kernel = &mut shared.module.kernels[kernel];
    // Optimised code would run work-items side by side.
    (kernel.function, kernel.may_optimise) = (function, false);
    kernel.arguments.extend([Space::Global, Space::Local].map(|space| KernelArgument {
        name: String::new(),
        type_name: String::new(),
        kind: ArgumentKind::Pointer(space),
        is_const: false,
        is_restrict: false,
        is_volatile: false,
    }));
}

fn local_linear_id(b: &mut Builder) -> Value {
    let zero = b.int(Type::I64, 0);
    (0..3).rev().fold(zero, |outer, dimension| {
        let (size, id) = (b.query(Query::LocalSize, dimension), b.query(Query::LocalId, dimension));
        let before = b.mul(outer, size);
        b.add(before, id)
    })
}
