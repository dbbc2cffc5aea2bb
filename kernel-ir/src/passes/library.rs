//! A module's functions as the optimiser sees them: who calls whom, and what inlining each one would bring.

use std::sync::OnceLock;

use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};

use super::{copy, make_reducible, promote, prune, rotate_loops};
use crate::{Access, Func, Function, Global, Module, Op, Query, Space};

/// What a function does, with everything that it calls.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// Its size with every call inlined.
    pub inlined_size: usize,
    /// The most private memory that it holds at once.
    pub private_bytes: u64,
    /// It has a barrier, or an operation across a sub-group.
    pub synchronises: bool,
    pub crosses_lanes: bool,
    pub has_loops: bool,
    /// It reads memory in a way that could be part of waiting for the host.
    pub may_wait: bool,
    /// It calls a host function that has an effect, such as printing.
    pub calls_host: bool,
    /// It asks a query or uses local memory, so it must know which work-item runs it.
    pub needs_context: bool,
    queries: u32,
}

impl Summary {
    pub fn asks(&self, query: Query) -> bool {
        self.queries & 1 << query as u32 != 0
    }
}

pub struct Library {
    pub module: Module,
    summaries: SecondaryMap<Func, Summary>,
    prepared: PrimaryMap<Func, OnceLock<Function>>,
}

impl Library {
    pub fn new(mut module: Module) -> Self {
        let mut summaries = SecondaryMap::new();
        for id in module.callees_first(module.functions.keys()) {
            summaries[id] = summarise(&module, &summaries, &module.functions[id]);
        }
        module.functions.shrink_to_fit();
        let prepared = module.functions.keys().map(|_| OnceLock::new()).collect();
        Self { module, summaries, prepared }
    }

    pub fn summary(&self, id: Func) -> &Summary {
        &self.summaries[id]
    }

    /// The function in SSA form with reducible flow, ready to be inlined.
    pub fn prepared(&self, id: Func) -> &Function {
        self.prepared[id].get_or_init(|| {
            let mut function = self.module.functions[id].clone();
            // No other thread sees private or local memory. Kernels make it volatile only to hold back a GPU's compiler.
            for inst in function.values.values_mut() {
                if let Op::Load(access) | Op::Store(access) = &mut inst.op {
                    access.volatile &= !matches!(access.space, Space::Private | Space::Local);
                }
            }
            make_reducible(&mut function);
            if self.summaries[id].crosses_lanes {
                crate::sub_group::pin_loops(&mut function, |callee| self.summaries[callee].crosses_lanes);
            } else {
                rotate_loops(&mut function);
            }
            make_reducible(&mut function);
            promote(&mut function);
            let mut function = copy(&function, &mut ());
            prune(&mut function);
            function
        })
    }
}

fn summarise(module: &Module, summaries: &SecondaryMap<Func, Summary>, function: &Function) -> Summary {
    let flow = crate::analysis::Flow::new(function);
    let goes_back = |&from: &_| function.edges(from).iter().any(|edge| flow.is_retreating(from, edge.block));
    let mut summary =
        Summary { inlined_size: function.size(), has_loops: flow.order.iter().any(goes_back), ..Summary::default() };
    for inst in function.values.values() {
        match inst.op {
            Op::Call(callee) => {
                let callee = &summaries[callee];
                summary.inlined_size = summary.inlined_size.saturating_add(callee.inlined_size);
                summary.private_bytes = summary.private_bytes.max(callee.private_bytes);
                summary.synchronises |= callee.synchronises;
                summary.crosses_lanes |= callee.crosses_lanes;
                summary.may_wait |= callee.may_wait;
                summary.has_loops |= callee.has_loops;
                summary.calls_host |= callee.calls_host;
                summary.needs_context |= callee.needs_context;
                summary.queries |= callee.queries;
            }
            Op::CallHost(host) => summary.calls_host |= !module.host_functions[host].pure,
            Op::Load(Access { space: Space::Global | Space::Generic, volatile: true, .. })
            | Op::Atomic(_, Space::Global | Space::Generic) => summary.may_wait = true,
            Op::Barrier => summary.synchronises = true,
            Op::SubGroup(_) => (summary.synchronises, summary.crosses_lanes) = (true, true),
            Op::Query(query, _) => summary.queries |= 1 << query as u32,
            Op::GlobalAddress(global) => summary.needs_context |= module.globals[global].space == Space::Local,
            _ => {}
        }
    }
    summary.needs_context |= summary.queries != 0;
    summary.private_bytes += function.slots.values().map(|slot| u64::from(slot.bytes)).sum::<u64>();
    summary
}

impl Function {
    pub fn callees(&self) -> impl Iterator<Item = Func> {
        self.insts().filter_map(|value| if let Op::Call(callee) = self.op(value) { Some(callee) } else { None })
    }
}

impl Module {
    /// `roots` and all that they call, each once and after its callees.
    pub fn callees_first(&self, roots: impl IntoIterator<Item = Func>) -> Vec<Func> {
        let (mut order, mut seen) = (Vec::new(), EntitySet::new());
        let mut stack: Vec<(Func, bool)> = roots.into_iter().map(|root| (root, false)).collect();
        while let Some((id, is_done)) = stack.pop() {
            if is_done {
                order.push(id);
            } else if seen.insert(id) {
                stack.push((id, true));
                stack.extend(self.functions[id].callees().map(|callee| (callee, false)));
            }
        }
        order
    }

    /// The objects in local memory that `root` and its callees use, in the order of their declaration.
    pub fn local_objects(&self, root: Func) -> Vec<Global> {
        let functions = self.callees_first([root]).into_iter().map(|id| &self.functions[id]);
        let used = functions.flat_map(|function| function.values.values()).filter_map(|inst| match inst.op {
            Op::GlobalAddress(global) if self.globals[global].space == Space::Local => Some(global),
            _ => None,
        });
        used.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }
}
