//! Compiles every function of a program for debugging, and describes the result.

use std::ops::Range;
use std::sync::Mutex;

use corosensei::stack::DefaultStack;
use kernel_ir::{Func, Function, Module, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use super::description::{Description, FunctionDescription, Place, Role};
use super::item::Item;
use super::loader::Image;
use super::prepare::{self, Bodies};
use super::{Returned, folder};
use crate::backend::Machine;
use crate::backend::cranelift::{self, Compiled, Mode, STACK_ALIGN};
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
        let (machines, mut functions) = compile_all(linked)?;
        let (text, starts) = Machine::link(&machines);
        let mut extents = FxHashMap::default();
        for ((function, &start), (id, machine)) in functions.iter_mut().zip(&starts).zip(&machines) {
            let end = start + machine.bytes.len();
            function.code = start as u32..end as u32;
            extents.extend(id.filter(|_| matches!(function.role, Role::Source { .. })).map(|id| (id, start..end)));
        }
        let kernel_code = |(kernel, &entry): (&kernel_ir::Kernel, &usize)| {
            let reached = module.callees_first([kernel.function]);
            KernelCode { entry, source_functions: reached.iter().filter_map(|id| extents.get(id).cloned()).collect() }
        };
        let kernels = module.kernels.iter().zip(&starts).map(kernel_code).collect();
        let place =
            |global| linked.locals.offsets[global].map_or(Place::Address(linked.globals.address(global)), Place::Local);
        let statics =
            module.globals.iter().filter_map(|(global, data)| Some((data.variable.as_ref()?, place(global)))).collect();
        let (files, paths) = folder::Files::temporary().with_sources(&module.debug);
        let mut description =
            Description { debug: &module.debug, paths, text, functions, statics, takes_breakpoints: true };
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

/// The kernels' entries in order, then the helpers, then all that those call.
fn compile_all(linked: &Linked) -> Result<(Machines, Vec<FunctionDescription>), Error> {
    let module = &linked.library.module;
    let (helpers, mut bodies) = (prepare::helpers(module), Bodies::new(linked));
    let entries = module.kernels.iter().map(|kernel| (None, prepare::entry(module, kernel)));
    let mut work: Vec<(Option<Func>, Function)> =
        entries.chain(helpers.iter().map(|&id| (Some(id), bodies.get(id)))).collect();
    let (mut machines, mut functions, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
    while let Some((id, function)) = work.get(machines.len()) {
        let result = function.subprogram.as_ref().and_then(|subprogram| subprogram.result);
        let mode = id.map_or(Mode::DebugEntry, |id| Mode::Debug {
            returned: result.map(|ty| Returned::of(&module.debug, ty)),
            result: module.functions.get(id).map_or(Type::VOID, |declared| declared.result),
        });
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
        work.extend(callees.into_iter().map(|callee| (Some(callee), bodies.get(callee))));
    }
    Ok((machines, functions))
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
