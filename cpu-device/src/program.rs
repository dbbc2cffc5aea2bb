//! A linked program on the device, and its kernels.

use std::sync::Arc;

use kernel_ir::passes::{Library, Locals, Summary};
use kernel_ir::{Function, Host, Module, Op, PrimaryMap, Query, Space};

use crate::check::{self, CheckedProgram};
use crate::debug::{self, DebugCode};
use crate::globals::Globals;
use crate::launch::ArgumentLayout;
use crate::{Error, fast, settings, support};

/// The most private memory that a work-item may declare.
const PRIVATE_BYTES_LIMIT: u64 = 256 << 20;

/// Which kind of code a program becomes. Every form computes the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Fast,
    Debug,
}

pub struct Program {
    linked: Arc<Linked>,
    kernels: Vec<Arc<Kernel>>,
}

/// What all of a program's code is made from and refers to.
pub(crate) struct Linked {
    pub library: Library,
    pub locals: Locals,
    pub globals: Globals,
    pub host_addresses: PrimaryMap<Host, u64>,
    pub checked: Option<CheckedProgram>,
}

pub struct Kernel {
    pub(crate) linked: Arc<Linked>,
    pub(crate) index: usize,
    pub(crate) debug: Option<Arc<DebugCode>>,
    pub(crate) layout: ArgumentLayout,
    pub(crate) variants: fast::Variants,
}

impl Program {
    /// Needs a stack as deep as the front end's.
    pub fn new(mut module: Module, form: Form) -> Result<Self, Error> {
        let may_flush = module.kernels.iter().any(|kernel| kernel.flushes_denormals);
        module.functions.values_mut().for_each(|function| function.facts.may_flush = may_flush);
        let checks = settings::get().checks;
        let checked = checks.in_kernels().then(|| CheckedProgram::new(&mut module, checks));
        kernel_ir::checks::finish(&mut module);
        // Checks build everything as if for debugging, but only for the names.
        let form = if checked.is_some() && !debug::is_debugger_attached() { Form::Fast } else { form };
        // Checked code runs one work-item at a time, and only debug code can do that with sub-groups.
        let crosses_lanes =
            |function: &Function| function.values.values().any(|inst| matches!(inst.op, Op::SubGroup(_)));
        let has_debug_code = form == Form::Debug || checked.is_some() && module.functions.values().any(crosses_lanes);
        if has_debug_code {
            debug::add_helpers(&mut module);
        }
        if cfg!(debug_assertions) {
            kernel_ir::verify(&module)
                .map_err(|error| Error::CodeGeneration { function: error.function, reason: error.problem })?;
        }
        let address = |name: &String| {
            support::lookup(name)
                .or_else(|| debug::host_function(name))
                .or_else(|| check::host_function(name))
                .map(|code| code as u64)
                .ok_or_else(|| Error::UnknownHostFunction(name.clone()))
        };
        let host_addresses =
            module.host_functions.values().map(|host| address(&host.name)).collect::<Result<_, _>>()?;
        let (globals, locals) = (Globals::new(&module)?, Locals::new(&module));
        let linked = Arc::new(Linked { library: Library::new(module), locals, globals, host_addresses, checked });
        for info in &linked.library.module.kernels {
            let bytes = linked.library.summary(info.function).private_bytes;
            if bytes > PRIVATE_BYTES_LIMIT {
                return Err(Error::PrivateMemory { kernel: info.name.clone(), bytes, limit: PRIVATE_BYTES_LIMIT });
            }
        }
        // Loaded now, so that a debugger can place its breakpoints as soon as the program is built.
        let debug = has_debug_code.then(|| DebugCode::new(&linked).map(Arc::new)).transpose()?;
        let kernel = |(index, info): (usize, &kernel_ir::Kernel)| {
            let is_debug_code = form == Form::Debug || linked.library.summary(info.function).crosses_lanes;
            let debug = debug.clone().filter(|_| is_debug_code);
            let (linked, layout) = (linked.clone(), ArgumentLayout::new(info));
            Arc::new(Kernel { linked, index, debug, layout, variants: Default::default() })
        };
        let kernels = linked.library.module.kernels.iter().enumerate().map(kernel).collect();
        Ok(Self { linked, kernels })
    }

    pub fn kernels(&self) -> &[Arc<Kernel>] {
        &self.kernels
    }

    /// The addresses of a variable that the host may read and write.
    pub fn variable(&self, name: &str) -> Option<std::ops::Range<usize>> {
        let module = &self.linked.library.module;
        let &(_, global) = module.host_variables.iter().find(|(own, _)| own == name)?;
        let start = self.linked.globals.address(global) as usize;
        Some(start..start + module.globals[global].bytes as usize)
    }

    /// The size of the program's variables in global memory.
    pub fn global_bytes(&self) -> usize {
        let globals = self.linked.library.module.globals.values();
        globals.filter(|global| global.space == Space::Global).map(|global| global.bytes as usize).sum()
    }
}

impl Kernel {
    pub fn info(&self) -> &kernel_ir::Kernel {
        &self.linked.checked.as_ref().map_or(&self.linked.library.module.kernels, |checked| &checked.declared)
            [self.index]
    }

    pub(crate) fn summary(&self) -> &Summary {
        self.linked.library.summary(self.info().function)
    }

    /// The local memory that the kernel declares itself.
    pub fn local_bytes(&self) -> usize {
        self.linked.locals.kernel_bytes[self.index] as usize
    }

    pub fn private_bytes(&self) -> usize {
        self.summary().private_bytes as usize
    }

    /// Whether the work-items of a group work together.
    pub(crate) fn cooperates(&self) -> bool {
        self.summary().synchronises || self.local_bytes() > 0 || self.layout.has_local_memory
    }

    /// Whether a work-item can tell which group it is in.
    pub(crate) fn sees_groups(&self) -> bool {
        self.cooperates()
            || [Query::LocalId, Query::GroupId, Query::LocalSize, Query::SubGroup]
                .into_iter()
                .any(|query| self.summary().asks(query))
    }

    /// The local size for a launch that gives none. It divides the global size, and depends on nothing else.
    pub fn default_local_size(&self, dimensions: usize, global: [usize; 3]) -> [usize; 3] {
        if let Some(required) = self.info().required_local_size {
            return required;
        }
        let mut room = 256;
        std::array::from_fn(|dimension| {
            let most = if dimension == 0 && dimensions > 1 { 64 } else { room };
            let size = match global[dimension] {
                size if size <= most => size.max(1),
                size if size % most == 0 => most,
                size => (1..most).rev().find(|divisor| size % divisor == 0).unwrap_or(1),
            };
            room /= size;
            size
        })
    }
}
