//! What of SPIR-V the device takes.

use std::ffi::CStr;

use rspirv::spirv::Capability::{self, *};
use rspirv::spirv::{AddressingModel, MemoryModel, Op};

use crate::debug::Dialect;
use crate::error::{Result, bail, ensure};
use crate::il::{Il, InstructionSet};

/// The versions that the device reports, as major and minor numbers.
pub const VERSIONS: [(u32, u32); 5] = [(1, 0), (1, 1), (1, 2), (1, 3), (1, 4)];

/// DPC++ writes a newer version where a kernel would gain by it, whatever the device reports.
const NEWEST_ACCEPTED: (u32, u32) = (1, 6);

/// The extensions of OpenCL that are about SPIR-V alone.
/// Khronos's test suite rejects the name `cl_khr_spirv_extended_debug_info`, so that one works without being listed.
pub const OPENCL_EXTENSIONS: [&str; 5] = [
    "cl_khr_il_program",
    "cl_khr_expect_assume",
    "cl_khr_spirv_linkonce_odr",
    "cl_khr_spirv_no_integer_wrap_decoration",
    "cl_khr_spirv_queries",
];

pub const INSTRUCTION_SETS: [&CStr; 4] =
    [c"OpenCL.std", c"OpenCL.DebugInfo.100", c"NonSemantic.Shader.DebugInfo.100", c"NonSemantic.Shader.DebugInfo.200"];

/// A module may name any extension: what counts is the capabilities and instructions that it uses.
pub const EXTENSIONS: [&CStr; 10] = [
    c"SPV_EXT_shader_atomic_float_add",
    c"SPV_EXT_shader_atomic_float_min_max",
    c"SPV_KHR_bit_instructions",
    c"SPV_KHR_expect_assume",
    c"SPV_KHR_integer_dot_product",
    c"SPV_KHR_linkonce_odr",
    c"SPV_KHR_no_integer_wrap_decoration",
    c"SPV_KHR_non_semantic_info",
    c"SPV_KHR_subgroup_rotate",
    c"SPV_KHR_uniform_group_instructions",
];

const CAPABILITIES: &[Capability] = &[
    Addresses,
    Linkage,
    Kernel,
    Vector16,
    Float16Buffer,
    Float16,
    Float64,
    Int8,
    Int16,
    Int64,
    Int64Atomics,
    GenericPointer,
    ImageBasic,
    ImageReadWrite,
    LiteralSampler,
    Sampled1D,
    Image1D,
    SampledBuffer,
    ImageBuffer,
    Groups,
    SubgroupDispatch,
    GroupNonUniform,
    GroupNonUniformVote,
    GroupNonUniformArithmetic,
    GroupNonUniformBallot,
    GroupNonUniformShuffle,
    GroupNonUniformShuffleRelative,
    GroupNonUniformClustered,
    GroupNonUniformRotateKHR,
    GroupUniformArithmeticKHR,
    AtomicFloat32AddEXT,
    AtomicFloat64AddEXT,
    AtomicFloat32MinMaxEXT,
    AtomicFloat64MinMaxEXT,
    BitInstructions,
    DotProduct,
    DotProductInput4x8Bit,
    DotProductInput4x8BitPacked,
    ExpectAssumeKHR,
];

/// Those that DPC++ uses without asking the device, and parts of extensions that are not supported as a whole.
const ALSO_ACCEPTED: &[Capability] = &[
    ArbitraryPrecisionIntegersALTERA,
    ArithmeticFenceEXT,
    CacheControlsINTEL,
    DebugInfoModuleINTEL,
    DenormFlushToZero,
    DenormPreserve,
    FPFastMathModeINTEL,
    GlobalVariableHostAccessINTEL,
    KernelAttributesINTEL,
    LongCompositesINTEL,
    MemoryAccessAliasingINTEL,
    OptNoneEXT,
    RoundingModeRTE,
    SignedZeroInfNanPreserve,
    SubgroupBufferBlockIOINTEL,
    SubgroupShuffleINTEL,
    UniformDecoration,
    UnstructuredLoopControlsINTEL,
    VectorAnyINTEL,
];

/// One more of those, which never entered the grammar. It gives the host names for variables.
const GLOBAL_VARIABLE_DECORATIONS_INTEL: u32 = 6146;

/// The numbers of the capabilities that the device reports.
pub fn capabilities() -> Vec<u32> {
    CAPABILITIES.iter().map(|&capability| capability as u32).collect()
}

pub(crate) fn instruction_set(name: &str) -> InstructionSet {
    match name {
        "OpenCL.std" => InstructionSet::OpenCl,
        "OpenCL.DebugInfo.100" | "SPIRV.debug" => InstructionSet::Debug(Dialect::OpenCl),
        "NonSemantic.Shader.DebugInfo.100" => InstructionSet::Debug(Dialect::NonSemantic100),
        "NonSemantic.Shader.DebugInfo.200" => InstructionSet::Debug(Dialect::NonSemantic200),
        _ if name.starts_with("NonSemantic.") || name == "DebugInfo" => InstructionSet::Ignored,
        _ => InstructionSet::Unknown,
    }
}

/// Refuses a module that declares a need which the device cannot meet.
pub(crate) fn check(il: &Il) -> Result<()> {
    let (major, minor) = il.version();
    ensure!((VERSIONS[0]..=NEWEST_ACCEPTED).contains(&(major, minor)), "SPIR-V {major}.{minor} is not supported");
    let mut has_memory_model = false;
    for instruction in il.preamble() {
        match instruction.op {
            Op::Capability if instruction.word(0)? == GLOBAL_VARIABLE_DECORATIONS_INTEL => {}
            Op::Capability => {
                let capability = instruction.named(0, Capability::from_u32)?;
                let is_supported = CAPABILITIES.contains(&capability) || ALSO_ACCEPTED.contains(&capability);
                ensure!(is_supported, "the capability {capability:?} is not supported");
            }
            Op::ExtInstImport if il.sets.get(&instruction.id) == Some(&InstructionSet::Unknown) => {
                bail!("the extended instruction set '{}' is not supported", instruction.string(0))
            }
            Op::MemoryModel => {
                let (addressing, memory) =
                    (instruction.named(0, AddressingModel::from_u32)?, instruction.named(1, MemoryModel::from_u32)?);
                ensure!(
                    (addressing, memory) == (AddressingModel::Physical64, MemoryModel::OpenCL),
                    "OpMemoryModel is {addressing:?} {memory:?}, and the device needs Physical64 OpenCL (spir64)"
                );
                has_memory_model = true;
            }
            _ => {}
        }
    }
    ensure!(has_memory_model, "the module has no OpMemoryModel");
    il.unknown_opcode.map_or(Ok(()), |opcode| bail!("the instruction with opcode {opcode} is unknown"))
}
