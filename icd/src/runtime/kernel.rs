//! Kernel objects: compiled code, and the arguments that the host has set for its next launch.

use std::sync::{Arc, Mutex};

use cpu_device::check::{self, Check};
use cpu_device::{NdRange, Rights};
use kernel_ir::abi::ImageDescriptor;
use kernel_ir::{ArgumentKind, ImageAccess, KernelArgument, Space};
use opencl_sys::{cl_command_type, cl_uint};
use smallvec::SmallVec;

use super::{Command, Context, Memory, Program, limits, lock, mistakes};
use crate::abi::{Kind, Object, Ref, WeakRef};
use crate::error::{ClResult, Code, ensure, error};

/// Memory objects are held weakly: setting an argument must not keep one alive.
#[derive(Clone)]
pub enum Argument {
    Unset,
    Value(SmallVec<[u8; 16]>),
    Buffer {
        owner: WeakRef<Memory>,
        address: usize,
        size: usize,
        rights: Rights,
    },
    /// Null, or shared virtual memory.
    Pointer(usize),
    Local(usize),
    Image {
        owner: WeakRef<Memory>,
        descriptor: ImageDescriptor,
    },
    Sampler(u32),
}

pub struct Kernel {
    pub program: Ref<Program>,
    pub code: Arc<cpu_device::Kernel>,
    arguments: Mutex<Vec<Argument>>,
    _attachment: Arc<()>,
}

impl Kernel {
    pub fn new(program: Ref<Program>, code: Arc<cpu_device::Kernel>) -> Ref<Self> {
        let arguments = Mutex::new(vec![Argument::Unset; code.info().arguments.len()]);
        Object::new(Self { _attachment: program.attached_kernels.clone(), program, code, arguments })
    }

    pub fn duplicate(&self) -> Ref<Self> {
        let copy = Self::new(self.program.clone(), self.code.clone());
        lock(&copy.arguments).clone_from(&lock(&self.arguments));
        copy
    }

    pub fn info(&self) -> &kernel_ir::Kernel {
        self.code.info()
    }

    pub fn parameter(&self, index: cl_uint) -> ClResult<&KernelArgument> {
        let kernel_ir::Kernel { name, arguments, .. } = self.info();
        arguments.get(index as usize).ok_or_else(|| error!(InvalidArgIndex, "`{name}` has no argument {index}"))
    }

    /// `argument` suits the parameter at `index`.
    pub fn set(&self, index: cl_uint, argument: Argument) {
        lock(&self.arguments)[index as usize] = argument;
    }

    /// What one group needs: the kernel's own variables, and the arguments as they are now.
    pub fn local_bytes(&self) -> usize {
        self.local_bytes_with(&lock(&self.arguments))
    }

    fn local_bytes_with(&self, arguments: &[Argument]) -> usize {
        let bytes = |argument: &Argument| if let Argument::Local(bytes) = argument { *bytes } else { 0 };
        arguments.iter().map(bytes).fold(self.code.local_bytes(), usize::saturating_add)
    }

    /// A command that runs the kernel with the arguments that it has now.
    pub fn launch(&self, kind: cl_command_type, range: &NdRange) -> ClResult<Command> {
        let arguments = lock(&self.arguments);
        let in_use = self.hold(&arguments)?;
        if range.global.contains(&0) {
            return Ok(Command::empty(kind));
        }
        if check::is_on(Check::Api) {
            self.report_mapped(&arguments);
        }
        let launch =
            self.code.launch(range, arguments.iter().map(|argument| argument.for_device(&self.program.context)))?;
        Ok(Command::new(kind, launch.prefers_caller(), move || {
            let _in_use = in_use;
            Ok(launch.run()?)
        }))
    }

    fn report_mapped(&self, arguments: &[Argument]) {
        for (argument, declared) in arguments.iter().zip(&self.info().arguments) {
            let (Argument::Buffer { owner, .. } | Argument::Image { owner, .. }) = argument else { continue };
            let only_reads = declared.is_const
                || matches!(
                    declared.kind,
                    ArgumentKind::Pointer(Space::Constant) | ArgumentKind::Image(_, ImageAccess::ReadOnly)
                );
            if owner
                .upgrade()
                .is_some_and(|memory| memory.is_mapped_against(!only_reads && memory.flags.kernel_writes()))
            {
                mistakes::used_while_mapped(&self.info().name, &declared.name);
            }
        }
    }

    pub fn check_arguments(&self) -> ClResult {
        self.hold(&lock(&self.arguments)).map(drop)
    }

    /// Checks that every argument is set, fits and still exists, and returns the memory objects among them.
    fn hold(&self, arguments: &[Argument]) -> ClResult<SmallVec<[Ref<Memory>; 6]>> {
        let (local, most) = (self.local_bytes_with(arguments), limits::LOCAL_BYTES);
        ensure!(local <= most, OutOfResources, "the kernel needs {local} bytes of local memory, and there are {most}");
        let mut held = SmallVec::new();
        for (argument, KernelArgument { name, .. }) in arguments.iter().zip(&self.info().arguments) {
            match argument {
                Argument::Unset => return Err(error!(InvalidKernelArgs, "argument `{name}` has not been set")),
                Argument::Buffer { owner, .. } | Argument::Image { owner, .. } => {
                    let released = || error!(InvalidKernelArgs, "the memory object in `{name}` has been released");
                    held.push(owner.upgrade().ok_or_else(released)?);
                }
                _ => {}
            }
        }
        Ok(held)
    }
}

impl Argument {
    fn for_device(&self, context: &Context) -> cpu_device::Argument<'_> {
        match *self {
            Self::Unset => unreachable!("checked before the launch"),
            Self::Value(ref bytes) => cpu_device::Argument::Value(bytes),
            Self::Buffer { address, size, rights, .. } => cpu_device::Argument::Buffer { address, size, rights },
            Self::Pointer(address) => {
                let allocation = context.shared_around(address).map(|shared| cpu_device::Allocation {
                    start: shared.addresses.start,
                    end: shared.addresses.end,
                    is_open_to_host: shared.unified.is_none_or(|unified| unified.is_open_to_host()),
                });
                cpu_device::Argument::Pointer(address, allocation)
            }
            Self::Local(bytes) => cpu_device::Argument::Local(bytes),
            Self::Image { ref descriptor, .. } => cpu_device::Argument::Image(descriptor),
            Self::Sampler(bits) => cpu_device::Argument::Sampler(bits),
        }
    }
}

impl Kind for Kernel {
    const NAME: &str = "kernel";
    const INVALID: Code = Code::InvalidKernel;

    fn context(this: &Object<Self>) -> Option<&Ref<Context>> {
        Some(&this.program.context)
    }
}
