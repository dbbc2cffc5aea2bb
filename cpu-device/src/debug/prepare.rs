//! The IR that debug code is compiled from: the user's functions as written, and what stands around them.

use kernel_ir::abi::ItemContext;
use kernel_ir::legalise::{Target, legalise};
use kernel_ir::passes::{Effort, Inliner, copy, optimise};
use kernel_ir::workgroup::relax_local_atomics;
use kernel_ir::{
    Access, BinaryOp, Builder, Comparison, Edge, EntityRef, Func, Function, HostFunction, Module, Op, Query, Space,
    Type, Value,
};
use rustc_hash::FxHashMap;

use super::item::ANSWER;
use super::sub_groups;
use crate::backend::Backend;
use crate::launch::ArgumentLayout;
use crate::program::Linked;

/// The work-item functions that a debugger can call, say in a breakpoint's condition.
pub(super) const QUERIES: [(&str, Query); 9] = [
    ("get_global_id", Query::GlobalId),
    ("get_local_id", Query::LocalId),
    ("get_group_id", Query::GroupId),
    ("get_global_size", Query::GlobalSize),
    ("get_local_size", Query::LocalSize),
    ("get_enqueued_local_size", Query::EnqueuedLocalSize),
    ("get_num_groups", Query::NumGroups),
    ("get_global_offset", Query::GlobalOffset),
    ("get_work_dim", Query::WorkDim),
];

/// Adds the functions that are there only for a debugger to call.
pub(crate) fn add_helpers(module: &mut Module) {
    let answer = module.host_function(HostFunction {
        name: ANSWER.into(),
        params: vec![Type::I32; 2],
        result: Type::I64,
        pure: false,
    });
    sub_groups::declare(module);
    for (name, query) in QUERIES {
        let params: &[Type] = if query == Query::WorkDim { &[] } else { &[Type::I32] };
        let mut b = Builder::new(Function::new(name, params, Type::I64));
        let (query, first) = (b.int(Type::I32, query as i64), b.int(Type::I32, 0));
        let result = b.emit(Op::CallHost(answer), Type::I64, &[query, *b.params().first().unwrap_or(&first)]);
        b.ret(Some(result));
        module.functions.push(b.finish());
    }
}

pub(super) fn helpers(module: &Module) -> Vec<Func> {
    module.functions.keys().rev().take(QUERIES.len()).collect()
}

/// Takes the argument block, a work-item and a count. It calls the kernel that many times, and moves the work-item's
/// ids on along the row after each.
pub(super) fn entry(module: &Module, kernel: &kernel_ir::Kernel) -> Function {
    let mut b = Builder::new(Function::new("clift_run_work_items", &[Type::PTR, Type::PTR, Type::I64], Type::VOID));
    let (types, [block, item, count]) =
        (module.functions[kernel.function].param_types(), std::array::from_fn(|at| b.params()[at]));
    let (turn, end) = (b.add_block(), b.add_block());
    let left = b.add_param(turn, Type::I64);
    b.jump(Edge::new(turn, &[count]));
    b.switch_to(turn);
    let args = ArgumentLayout::new(kernel).unpack(&mut b, &types, block);
    b.emit(Op::Call(kernel.function), Type::VOID, &args);
    for query in [Query::GlobalId, Query::LocalId] {
        let address = b.ptr_add_imm(item, ItemContext::offset(query, 0) as i64);
        let id = b.load(Type::I64, address, Access::to(Space::Private));
        let next = b.binary_imm(BinaryOp::Add, id, 1);
        b.store(address, next, Access::to(Space::Private));
    }
    let left = b.binary_imm(BinaryOp::Add, left, -1);
    let is_done = b.compare_imm(Comparison::Eq, left, 0);
    b.branch(is_done, end, Edge::new(turn, &[left]));
    b.switch_to(end);
    b.ret(None);
    legalise(b.finish(), &Target::BASELINE)
}

/// Gives each function as it is compiled. The ids past the module's own are those of shields.
pub(super) struct Bodies<'a> {
    linked: &'a Linked,
    /// A shield makes one call out of the image, and has no lines. Without it, `step` would end up in the C library
    /// or in Clift wherever those have debug information.
    shields: Vec<Function>,
    shield_ids: FxHashMap<Op, Func>,
}

impl<'a> Bodies<'a> {
    pub fn new(linked: &'a Linked) -> Self {
        Self { linked, shields: Vec::new(), shield_ids: FxHashMap::default() }
    }

    /// A built-in is optimised, and the user's own function is left as written.
    pub fn get(&mut self, id: Func) -> Function {
        let library = &self.linked.library;
        let Some(function) = library.module.functions.get(id) else {
            return self.shields[id.index() - library.module.functions.len()].clone();
        };
        if function.library {
            let budget = Effort::Quick.inlining_budget() / 8;
            let mut function = copy(library.prepared(id), &mut Inliner { library, budget, others: &mut () });
            optimise(&mut function, Effort::Quick, &mut ());
            if library.summary(id).crosses_lanes {
                sub_groups::call_host_at_meetings(&mut function, library);
            }
            function.name.insert_str(0, "clift_builtin_");
            return Backend::Cranelift.prepare(function);
        }
        let mut function = function.clone();
        relax_local_atomics(&mut function);
        if library.summary(id).crosses_lanes {
            sub_groups::call_host_at_meetings(&mut function, library);
        }
        let mut function = legalise(function, &Target::BASELINE);
        let leaves = |&value: &Value| {
            matches!(function.op(value), Op::Barrier | Op::CallHost(_) | Op::Copy { .. } | Op::Zero { .. })
        };
        for value in function.insts().filter(leaves).collect::<Vec<_>>() {
            function.values[value].op = Op::Call(self.shield(&function, value));
        }
        function
    }

    fn shield(&mut self, function: &Function, value: Value) -> Func {
        let (op, result) = (function.op(value), function.ty(value));
        *self.shield_ids.entry(op).or_insert_with(|| {
            let name = if op == Op::Barrier { "clift_barrier" } else { "clift_call_out" };
            let params: Vec<Type> = function.args(value).iter().map(|&arg| function.ty(arg)).collect();
            let mut b = Builder::new(Function::new(name, &params, result));
            let args = b.params().to_vec();
            let returned = b.emit(op, result, &args);
            b.ret((result != Type::VOID).then_some(returned));
            self.shields.push(b.finish());
            Func::new(self.linked.library.module.functions.len() + self.shields.len() - 1)
        })
    }
}
