//! Compiles every function of a program for debugging, and describes the result.

use std::sync::{Mutex, OnceLock};

use corosensei::stack::DefaultStack;
use kernel_ir::legalise::{Target, legalise};
use kernel_ir::passes::{Effort, Inliner, copy, optimise};
use kernel_ir::{Builder, Func, Function, HostFunction, Module, Op, Query, Type};

use super::description::{Description, FunctionDescription, Place, Role};
use super::item::{ANSWER, Item};
use super::loader::Image;
use super::{Returned, folder};
use crate::Error;
use crate::backend::cranelift::{self, Compiled, Mode, STACK_ALIGN};
use crate::backend::{Backend, Code, Machine};
use crate::launch::ArgumentLayout;
use crate::program::Linked;

/// The work-item functions that a debugger can call, say in a breakpoint's condition.
const QUERIES: [(&str, Query); 9] = [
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

/// Runs one work-item, given the argument block.
pub(super) type Entry = unsafe extern "C" fn(*const u64, *const Item<'_>);

pub(crate) struct DebugCode {
    image: Image,
    /// The same code where no debugger knows of it, for the work-items that are not in focus.
    unseen: OnceLock<Result<Code, String>>,
    text: Vec<u8>,
    /// The offset of each kernel's entry.
    entries: Vec<usize>,
    pub(super) stack_bytes: usize,
    pub(super) spare_stacks: Mutex<Vec<DefaultStack>>,
}

/// Adds the functions that are there only for a debugger to call.
pub(crate) fn add_helpers(module: &mut Module) {
    let answer = module.host_function(HostFunction {
        name: ANSWER.into(),
        params: vec![Type::I32; 2],
        result: Type::I64,
        pure: false,
    });
    for (name, query) in QUERIES {
        let params: &[Type] = if query == Query::WorkDim { &[] } else { &[Type::I32] };
        let mut b = Builder::new(Function::new(name, params, Type::I64));
        let (query, first) = (b.int(Type::I32, query as i64), b.int(Type::I32, 0));
        let result = b.emit(Op::CallHost(answer), Type::I64, &[query, *b.params().first().unwrap_or(&first)]);
        b.ret(Some(result));
        module.functions.push(b.finish());
    }
}

fn entry(module: &Module, kernel: &kernel_ir::Kernel) -> Function {
    let mut b = Builder::new(Function::new("clift_run_work_item", &[Type::PTR; 2], Type::VOID));
    let (types, block) = (module.functions[kernel.function].param_types(), b.params()[0]);
    let args = ArgumentLayout::new(kernel).unpack(&mut b, &types, block);
    b.emit(Op::Call(kernel.function), Type::VOID, &args);
    b.finish()
}

/// A function as it is compiled: a built-in is optimised, and the user's own is left as written.
fn body(linked: &Linked, id: Func) -> Function {
    let (library, function) = (&linked.library, &linked.library.module.functions[id]);
    if !function.library {
        return legalise(function.clone(), &Target::BASELINE);
    }
    let mut function = copy(
        library.prepared(id),
        &mut Inliner { library, budget: Effort::Quick.inlining_budget() / 8, others: &mut () },
    );
    optimise(&mut function, Effort::Quick, &mut ());
    function.name.insert_str(0, "clift_builtin_");
    Backend::Cranelift.prepare(function)
}

impl DebugCode {
    pub fn new(linked: &Linked) -> Result<Self, Error> {
        let module = &linked.library.module;
        let helpers: Vec<Func> = module.functions.keys().rev().take(QUERIES.len()).collect();
        let entries = module.kernels.iter().map(|kernel| (None, legalise(entry(module, kernel), &Target::BASELINE)));
        let mut work: Vec<(Option<Func>, Function)> =
            entries.chain(helpers.iter().map(|&id| (Some(id), body(linked, id)))).collect();
        let mut seen = rustc_hash::FxHashSet::default();
        let (mut machines, mut functions) = (Vec::new(), Vec::new());
        while let Some((id, function)) = work.get(machines.len()) {
            let result = function.subprogram.as_ref().and_then(|subprogram| subprogram.result);
            let mode = match id {
                Some(id) => Mode::Debug {
                    returned: result.map(|ty| Returned::of(&module.debug, ty)),
                    result: module.functions[*id].result,
                },
                None => Mode::DebugEntry,
            };
            let compiled = cranelift::compile(function, linked, &mode)?;
            let machine = compiled.machine();
            let role = match id {
                Some(id) if helpers.contains(id) => Role::Query { takes_dimension: !function.params().is_empty() },
                _ => role(module, function, &compiled, &machine),
            };
            functions.push(FunctionDescription {
                name: function.name.clone(),
                code: 0..0,
                unwind: compiled.unwind(),
                role,
            });
            machines.push((*id, machine));
            let callees: Vec<Func> = function.callees().filter(|&callee| seen.insert(callee)).collect();
            work.extend(callees.into_iter().map(|callee| (Some(callee), body(linked, callee))));
        }
        let (text, starts) = Machine::link(&machines);
        for ((function, &start), (_, machine)) in functions.iter_mut().zip(&starts).zip(&machines) {
            function.code = start as u32..(start + machine.bytes.len()) as u32;
        }
        let place =
            |global| linked.locals.offsets[global].map_or(Place::Address(linked.globals.address(global)), Place::Local);
        let statics =
            module.globals.iter().filter_map(|(global, data)| Some((data.variable.as_ref()?, place(global)))).collect();
        let (files, paths) = folder::Files::temporary().with_sources(&module.debug);
        let description = Description { debug: &module.debug, paths, text, functions, statics };
        Ok(Self {
            image: Image::load(&description, files)?,
            unseen: OnceLock::new(),
            text: description.text,
            entries: starts[..module.kernels.len()].to_vec(),
            stack_bytes: machines.iter().map(|(_, machine)| machine.frame_bytes).sum(),
            spare_stacks: Mutex::default(),
        })
    }

    /// The entry of a kernel, in the copy of the code that breakpoints reach if `is_seen`.
    pub(super) fn entry(&self, kernel: usize, is_seen: bool) -> Result<Entry, Error> {
        let text = match is_seen {
            true => self.image.text(),
            false => {
                let _no_fork = crate::process::delay_forks();
                let unseen =
                    self.unseen.get_or_init(|| Code::from_text(&self.text, 0).map_err(|error| error.to_string()));
                unseen.as_ref().map_err(|reason| Error::out_of_memory("the kernel's code", reason))?.text()
            }
        };
        // SAFETY: an entry with this signature was compiled at that offset.
        Ok(unsafe { std::mem::transmute::<*const u8, Entry>(text.add(self.entries[kernel])) })
    }
}

fn role(module: &Module, function: &Function, compiled: &Compiled, machine: &Machine) -> Role {
    let Some(subprogram) = function.subprogram.clone().filter(|_| !function.library) else { return Role::Hidden };
    let lines = machine.positions(module);
    let layout = compiled.code.buffer.frame_layout();
    let variable = |(slot, data): (_, &kernel_ir::SlotData)| {
        let (layout, padding) = (layout?, data.align.saturating_sub(STACK_ALIGN));
        let offset =
            i64::from(layout.stackslots[compiled.slots[slot]?].offset + padding) - i64::from(layout.frame_to_fp_offset);
        Some((data.variable.clone()?, Place::Frame { offset, align: (padding > 0).then_some(data.align) }))
    };
    Role::Source { subprogram, lines, variables: function.slots.iter().filter_map(variable).collect() }
}
