//! Answers a function's queries from an [`ItemContext`] in memory, and places the objects in local memory.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::edit::{Edit, edit, edit_uses, prepend, with_builder};
use super::library::Library;
use crate::abi::ItemContext;
use crate::{Access, Builder, Func, Function, Global, Module, Op, Query, Space, Type, Value};

/// Where each object in local memory lies, from the start of the group's local memory.
#[derive(Clone, Debug, Default)]
pub struct Locals {
    pub offsets: SecondaryMap<Global, Option<u64>>,
    /// The bytes that each kernel of the module needs for them.
    pub kernel_bytes: Vec<u64>,
}

impl Locals {
    /// An object that several kernels reach has one place for all of them.
    pub fn new(module: &Module) -> Self {
        let objects: Vec<_> = module.kernels.iter().map(|kernel| module.local_objects(kernel.function)).collect();
        let mut users: SecondaryMap<Global, u32> = SecondaryMap::new();
        objects.iter().flatten().for_each(|&object| users[object] += 1);
        let mut offsets: SecondaryMap<Global, Option<u64>> = SecondaryMap::new();
        let mut place = |end: u64, &object: &Global| {
            let data = &module.globals[object];
            let align = if data.bytes >= 64 { data.align.max(64) } else { data.align };
            end.max(offsets[object].get_or_insert(end.next_multiple_of(align.into())).saturating_add(data.bytes))
        };
        objects.iter().flatten().filter(|&&object| users[object] > 1).fold(0, &mut place);
        let end_of = |objects: &Vec<Global>| {
            let shared_end = objects.iter().filter(|&&object| users[object] > 1).fold(0, &mut place);
            objects.iter().fold(shared_end, &mut place)
        };
        let kernel_bytes = objects.iter().map(end_of).collect();
        Self { offsets, kernel_bytes }
    }
}

/// Makes `function` load its queries from the context at `context`, once, on entry. With `forward`, the calls for
/// which it says so pass the context on as their last argument.
pub fn bind_context(function: &mut Function, context: Value, locals: &Locals, forward: impl Fn(Func) -> bool) {
    let needs_binding = |op| match op {
        Op::GlobalAddress(global) => locals.offsets[global].is_some(),
        _ => matches!(op, Op::Query(..)),
    };
    let counts = function.use_counts();
    let floating: Vec<_> = function
        .values
        .iter()
        .filter(|&(value, inst)| counts[value] > 0 && needs_binding(inst.op))
        .map(|(value, _)| value)
        .collect();
    let answer = |b: &mut Builder, ty, query, dimension| {
        let address = b.ptr_add_imm(context, ItemContext::offset(query, dimension) as i64);
        b.load(ty, address, Access::to(Space::Constant))
    };
    let bind = |b: &mut Builder, value: Value| match b.op(value) {
        Op::Query(query, dimension) => {
            let loaded = answer(b, Type::I64, query, dimension);
            b.ranges[loaded] = Some(b.range(value));
            loaded
        }
        Op::GlobalAddress(global) => {
            let start = answer(b, Type::PTR, Query::LocalBound, 0);
            b.ptr_add_imm(start, locals.offsets[global].unwrap_or(0) as i64)
        }
        _ => value,
    };
    let bound: FxHashMap<Value, Value> = with_builder(function, |b| {
        prepend(b, Function::ENTRY, |b| floating.iter().map(|&value| (value, bind(b, value))).collect())
    });
    edit_uses(function, |_, value| *bound.get(&value).unwrap_or(&value));
    for inst in function.values.values_mut().filter(|inst| matches!(inst.op, Op::Call(callee) if forward(callee))) {
        inst.args.push(context);
    }
}

/// Gives each call that needs one a context of its own, filled with the caller's answers, as its last argument.
pub fn pass_context(function: &mut Function, library: &Library) {
    let mut context = None;
    edit(function, |b, value| {
        if let Op::Call(callee) = b.op(value)
            && let summary = library.summary(callee)
            && summary.needs_context
        {
            let context = *context.get_or_insert_with(|| b.temporary(size_of::<ItemContext>() as u32, 8));
            for &query in Query::ALL.iter().filter(|&&query| summary.asks(query) || query == Query::LocalBound) {
                for dimension in 0..3 {
                    let address = b.ptr_add_imm(context, ItemContext::offset(query, dimension) as i64);
                    let answer = b.query(query, dimension);
                    b.store(address, answer, Access::to(Space::Private));
                }
            }
            b.values[value].args.push(context);
        }
        Edit::Keep
    });
}
