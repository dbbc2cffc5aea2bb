//! Compiles every function of a program for debugging, and describes the result.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Mutex;

use corosensei::stack::DefaultStack;
use kernel_ir::debug::File;
use kernel_ir::{Func, Function, Module, SecondaryMap, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use super::blocks::Block;
use super::description::{Description, FunctionDescription, Role};
use super::item::Item;
use super::loader::Image;
use super::prepare::{self, Bodies};
use super::types::Types;
use super::{Returned, folder};
use crate::backend::Machine;
use crate::backend::cranelift::{self, Compiled, Mode};
use crate::program::Linked;
use crate::{Error, settings};

/// Runs some neighbours in a row, given the argument block, the first of them and their number.
pub(super) type Entry = unsafe extern "C" fn(*const u64, *mut Item<'_>, u64);

pub(crate) struct DebugCode {
    image: Image,
    /// With a focus, the same code where no breakpoint reaches it, for the rest of the chosen group.
    unfocused: Option<Image>,
    /// The code as it was before any debugger wrote to it.
    text: Vec<u8>,
    kernels: Vec<KernelCode>,
    pub(super) stack_bytes: usize,
    pub(super) spare_stacks: Mutex<Vec<DefaultStack>>,
}

/// Offsets in the text.
struct KernelCode {
    entry: usize,
    /// The kernel, and the user's functions that it calls.
    source_functions: Vec<Range<usize>>,
}

impl DebugCode {
    pub fn new(linked: &Linked) -> Result<Self, Error> {
        let module = &linked.library.module;
        let (files, paths) = folder::Files::temporary().with_sources(&module.debug);
        let (mut description, machines) = describe(linked, paths)?;
        let extent = |function: &FunctionDescription| function.code.start as usize..function.code.end as usize;
        let compiled = machines.iter().zip(&description.functions);
        let sources = compiled.filter(|(_, function)| matches!(function.role, Role::Source { .. }));
        let extents: FxHashMap<_, _> = sources.map(|(&(id, _), function)| (id, extent(function))).collect();
        let kernel_code = |(kernel, entry): (&kernel_ir::Kernel, _)| {
            let reached = module.callees_first([kernel.function]);
            let source_functions = reached.iter().filter_map(|&id| extents.get(&Some(id)).cloned()).collect();
            KernelCode { entry: extent(entry).start, source_functions }
        };
        let kernels = module.kernels.iter().zip(&description.functions).map(kernel_code).collect();
        let image = Image::load(&description, files)?;
        let unfocused = settings::get().focus.map(|_| {
            description.hide_from_breakpoints();
            Image::load(&description, folder::Files::temporary())
        });
        Ok(Self {
            image,
            unfocused: unfocused.transpose()?,
            text: description.text,
            kernels,
            stack_bytes: machines.iter().map(|(_, machine)| machine.frame_bytes).sum(),
            spare_stacks: Mutex::default(),
        })
    }

    /// The entry of a kernel, for a work-item that is in focus or for one that is not.
    pub(super) fn entry(&self, kernel: usize, is_in_focus: bool) -> Entry {
        let image = self.unfocused.as_ref().filter(|_| !is_in_focus).unwrap_or(&self.image);
        // SAFETY: an entry with this signature was compiled at that offset.
        unsafe { std::mem::transmute::<*const u8, Entry>(image.text().add(self.kernels[kernel].entry)) }
    }

    /// Whether a debugger has written a breakpoint into code that the kernel reaches.
    pub(super) fn has_breakpoint(&self, kernel: usize) -> bool {
        // SAFETY: the image holds this much readable code, which nothing in this process writes.
        let loaded = unsafe { std::slice::from_raw_parts(self.image.text(), self.text.len()) };
        self.kernels[kernel].source_functions.iter().any(|code| loaded[code.clone()] != self.text[code.clone()])
    }
}

type Machines = Vec<(Option<Func>, Machine)>;

/// Compiles and links the program, whose sources a debugger will find at `paths`.
pub(super) fn describe(
    linked: &Linked,
    paths: SecondaryMap<File, PathBuf>,
) -> Result<(Description<'_>, Machines), Error> {
    let module = &linked.library.module;
    let types = Types::new(&module.debug);
    let (machines, mut functions) = compile_all(linked, &types)?;
    let (text, starts) = Machine::link(&machines);
    for ((function, start), (_, machine)) in functions.iter_mut().zip(starts).zip(&machines) {
        function.code = start as u32..(start + machine.bytes.len()) as u32;
    }
    let globals = module.globals.iter().filter_map(|(global, data)| {
        let variable = data.variable.as_ref().filter(|variable| variable.scope.is_none())?;
        Some((variable, linked.globals.address(global)))
    });
    let (debug, globals) = (&module.debug, globals.collect());
    Ok((Description { debug, types, paths, text, functions, globals, takes_breakpoints: true }, machines))
}

/// The kernels' entries in order, then the helpers, then all that those call.
fn compile_all(linked: &Linked, types: &Types) -> Result<(Machines, Vec<FunctionDescription>), Error> {
    let module = &linked.library.module;
    let (helpers, mut bodies) = (prepare::helpers(module), Bodies::new(linked));
    let entries = module.kernels.iter().map(|kernel| (None, prepare::entry(module, kernel)));
    let mut work: Vec<(Option<Func>, Function)> =
        entries.chain(helpers.iter().map(|&id| (Some(id), bodies.get(id)))).collect();
    let (mut machines, mut functions, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
    while let Some((id, function)) = work.get(machines.len()) {
        let result = function.subprogram.as_ref().and_then(|subprogram| subprogram.result);
        let mode = id.map_or(Mode::DebugEntry, |id| Mode::Debug {
            returned: result.map(|ty| Returned::of(types, ty)),
            result: module.functions.get(id).map_or(Type::VOID, |declared| declared.result),
        });
        let compiled = cranelift::compile(function, linked, &mode)?;
        let machine = compiled.machine();
        let role = match id {
            Some(id) if helpers.contains(id) => Role::Query { takes_dimension: !function.params().is_empty() },
            _ => role(module, types, function, &compiled, &machine),
        };
        functions.push(FunctionDescription {
            name: function.name.clone(),
            code: 0..0,
            unwind: compiled.unwind(),
            prologue: compiled.prologue().into(),
            role,
        });
        machines.push((*id, machine));
        let callees: Vec<Func> = function.callees().filter(|&callee| seen.insert(callee)).collect();
        work.extend(callees.into_iter().map(|callee| (Some(callee), bodies.get(callee))));
    }
    Ok((machines, functions))
}

fn role(module: &Module, types: &Types, function: &Function, compiled: &Compiled, machine: &Machine) -> Role {
    let Some(subprogram) = function.subprogram.clone().filter(|_| !function.library) else { return Role::Hidden };
    let lines = machine.positions(module);
    let code_bytes = machine.bytes.len() as u32;
    let body = Block::new((&module.debug, types), subprogram.scope, &lines, code_bytes, compiled.variables());
    Role::Source { subprogram, lines, body }
}
