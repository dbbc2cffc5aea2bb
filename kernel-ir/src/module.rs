//! A linked program: functions, the objects at program scope, and the kernels that the host can launch.

use cranelift_entity::{PrimaryMap, entity_impl};

use crate::debug::{DebugInfo, Variable};
use crate::function::entity;
use crate::{Function, Space, Type};

entity!(Func, "f");
entity!(Global, "g");
entity!(Host, "host");

/// No function in a module calls itself, directly or through others.
#[derive(Clone, Debug, Default)]
pub struct Module {
    pub functions: PrimaryMap<Func, Function>,
    pub globals: PrimaryMap<Global, GlobalData>,
    pub host_functions: PrimaryMap<Host, HostFunction>,
    pub kernels: Vec<Kernel>,
    /// The variables that the host may read and write, with the names that it knows them by.
    pub host_variables: Vec<(String, Global)>,
    pub debug: DebugInfo,
}

impl Module {
    /// Declares a host function, or finds it if it is already declared.
    pub fn host_function(&mut self, function: HostFunction) -> Host {
        let known = self.host_functions.iter().find(|(_, known)| **known == function).map(|(host, _)| host);
        known.unwrap_or_else(|| self.host_functions.push(function))
    }
}

/// An object outside any frame. One in `Space::Local` exists once per group, and starts undefined.
#[derive(Clone, Debug)]
pub struct GlobalData {
    pub name: String,
    pub space: Space,
    pub bytes: u64,
    /// A power of two.
    pub align: u32,
    /// The first bytes of its first value. The rest are zero.
    pub initial: Vec<u8>,
    pub relocations: Vec<Relocation>,
    /// The source variable that this is, in a module built for debugging.
    pub variable: Option<Variable>,
}

/// A pointer inside a global's first value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u64,
    pub target: Global,
    pub addend: i64,
}

/// A C function that the device supplies. Parameters and the result are `I32`, `I64`, `F32`, `F64` or `Ptr`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostFunction {
    pub name: String,
    pub params: Vec<Type>,
    pub result: Type,
    /// It touches no memory and has no effect.
    pub pure: bool,
}

#[derive(Clone, Debug)]
pub struct Kernel {
    pub name: String,
    /// Has one parameter for each argument, and returns nothing.
    pub function: Func,
    pub arguments: Vec<KernelArgument>,
    pub required_local_size: Option<[usize; 3]>,
    pub local_size_hint: Option<[usize; 3]>,
    /// One of [`sub_group::SIZES`](crate::sub_group::SIZES).
    pub required_sub_group_size: Option<u32>,
    /// The answer to `CL_KERNEL_ATTRIBUTES`.
    pub attributes: String,
    /// The local size must divide the global size.
    pub uniform_groups: bool,
    /// It runs with denormal operands and results of arithmetic taken as zero.
    pub flushes_denormals: bool,
    /// The user has not turned optimisation off.
    pub may_optimise: bool,
}

impl Kernel {
    /// The size of all but the last sub-group of each group, in every form and on every machine.
    pub fn sub_group_size(&self) -> u32 {
        self.required_sub_group_size.unwrap_or(crate::sub_group::DEFAULT_SIZE)
    }
}

#[derive(Clone, Debug)]
pub struct KernelArgument {
    pub name: String,
    /// The answer to `CL_KERNEL_ARG_TYPE_NAME`.
    pub type_name: String,
    pub kind: ArgumentKind,
    /// The qualifiers of a pointer argument: of what it points to, but for `restrict`.
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentKind {
    /// A scalar or vector, which is the parameter itself. The host passes `bytes` bytes: four lanes for three.
    Value { bytes: u32 },
    /// A struct or union. The parameter points to a copy that must not be written and may be unaligned.
    Aggregate { bytes: u32 },
    /// A pointer into global, constant or local memory.
    Pointer(Space),
    /// The parameter points to an [`ImageDescriptor`](crate::abi::ImageDescriptor) in constant memory.
    Image(ImageKind, ImageAccess),
    /// The parameter is an `I32` of the bits that a sampler constant has in the source.
    Sampler,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageKind {
    Image1d,
    Image1dBuffer,
    Image1dArray,
    Image2d,
    Image2dArray,
    Image2dDepth,
    Image2dArrayDepth,
    Image3d,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageAccess {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}
